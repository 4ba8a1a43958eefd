"""Auditing a collection, and deciding on what was found."""

from collections.abc import Iterable
from itertools import batched
from typing import Any

from lookalike.client.requests import Requests
from lookalike.limits import MAX_PAGE_SIZE
from lookalike.schemas.audit import (
    Audit,
    AuditFinding,
    Decided,
    Decision,
    Decisions,
    FindingName,
    FindingPage,
    StartAudit,
)
from lookalike.schemas.tasks import Accepted


class AuditRequests(Requests):
    def audit(self, **options: Any) -> str:
        return self._call("POST /audit", Accepted, StartAudit(**options)).task_id

    def findings(self, k: int | None = 100, offset: int = 0, **asked: Any) -> Audit:
        """Worst first. With `k=None`, all of them."""

        def page(held: int) -> Audit:
            size = MAX_PAGE_SIZE if k is None else min(k - held, MAX_PAGE_SIZE)
            wanted = FindingPage(k=size, offset=offset + held, **asked)
            return self._call("GET /audit", Audit, wanted)

        found = last = page(0)
        while last.findings and len(found.findings) < min(k or found.total, found.total - offset):
            found.findings += (last := page(len(found.findings))).findings
        return found

    def decide(self, decision: Decision, findings: Iterable[AuditFinding]) -> list[Decided]:
        """Each 1,000 findings are one step, for `undo`."""
        names = (FindingName(kind=it.kind, id=it.id, tag=it.tag) for it in findings)
        bodies = (
            Decisions(decision=decision, findings=list(it)) for it in batched(names, MAX_PAGE_SIZE)
        )
        return [self._call("POST /audit/decisions", Decided, body) for body in bodies]
