from lookalike.library import audit
from lookalike.schemas.audit import Audit, Decided, Decisions, FindingPage, StartAudit
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.context import store
from lookalike_gateway.routing import Api, accepted

api = Api("audit", "/api/v1/collections/<collection>")


@api.route("POST /audit", 202)
def start_audit(collection: Collection, body: StartAudit) -> Accepted:
    """Look for wrong and missing tags, leaks, outliers, and blurred and blank pictures"""
    return accepted(store().submit(collection, "audit", **body.model_dump()))


@api.route("GET /audit")
def list_findings(collection: Collection, asked: FindingPage) -> Audit:
    """List the findings of the last audit that still hold"""
    return audit.listing(collection, asked)


@api.route("POST /audit/decisions")
def decide_findings(collection: Collection, body: Decisions) -> Decided:
    """Fix or dismiss findings, as one step that can be undone"""
    return audit.decide(collection, body)
