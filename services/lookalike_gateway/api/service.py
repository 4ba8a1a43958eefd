from lookalike.errors import Unavailable
from lookalike.schemas.service import Health, IssuedKey, Keys, NewKey, Status
from lookalike_gateway import health
from lookalike_gateway.access import caller
from lookalike_gateway.context import store
from lookalike_gateway.routing import Api

api = Api("service")


@api.route("GET //healthz", access="open")
def alive() -> Health:
    """Is the gateway alive?"""
    return Health()


@api.route("GET //readyz", access="open")
def ready() -> Health:
    """Will uploads and searches be served?"""
    if obstacles := health.obstacles():
        # Anyone may ask, so the stores' addresses, which follow the colon, are left out.
        raise Unavailable(" ".join(f"{it.partition(':')[0].rstrip('.')}." for it in obstacles))
    return Health()


@api.route("GET /status")
def status() -> Status:
    """Get counts, queues, workers and problems"""
    return health.status(caller())


@api.route("GET /keys", access="owner")
def list_keys() -> Keys:
    """List the further keys"""
    return Keys(keys=sorted(store().keys.all().values(), key=lambda key: key.created))


@api.route("POST /keys", 201, access="owner")
def issue_key(body: NewKey) -> IssuedKey:
    """Make a key"""
    if body.collection:
        store().collections.get(body.collection)
    return store().keys.issue(body)


@api.route("DELETE /keys/<key_id>", 204, access="owner")
def revoke_key(key_id: str) -> None:
    """Revoke a key, and end its sessions"""
    store().keys.revoke(key_id)
