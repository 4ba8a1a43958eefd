"""The only two routes that serve a shop's visitors."""

import time

from flask import Response, current_app, g, request, url_for
from itsdangerous import BadData, URLSafeSerializer

from lookalike import limits
from lookalike.errors import Forbidden, LookalikeError, TooLarge
from lookalike.library import storefront
from lookalike.schemas.search import Results
from lookalike.schemas.storefront import StorefrontQuery, StorefrontResults
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.api.search import bodies_of, read_query
from lookalike_gateway.context import ask, store
from lookalike_gateway.problems import problem
from lookalike_gateway.routing import Api

api = Api("storefront")


@api.route(
    "POST /collections/<collection>/storefront",
    access="storefront",
    takes=bodies_of(StorefrontQuery),
)
def search_storefront(collection: Collection) -> StorefrontResults:
    """Search from a shop's page, with a storefront key"""
    key = caller().storefront
    assert key and key.storefront
    terms, visitor = key.storefront, request.remote_addr or ""
    storefront.admit(store().broker, key.id, terms, visitor, 1)  # before its body is read
    request.max_content_length = limits.MAX_STOREFRONT_BYTES
    if (request.content_length or 0) > limits.MAX_STOREFRONT_BYTES:
        raise TooLarge(f"The image is larger than {limits.MAX_STOREFRONT_BYTES >> 20} MiB.")
    asked, image = read_query(StorefrontQuery)
    query = storefront.query_for(terms, asked, image is not None)
    if further := storefront.cost(asked) - 1:
        storefront.admit(store().broker, key.id, terms, visitor, further)
    found = Results.model_validate_json(ask("search", collection, query, image))
    expires = storefront.expiry(terms)

    def address_of(image_id: str) -> str:
        ticket = _tickets().dumps([key.id, image_id, expires])
        return url_for(".get_storefront_thumbnail", ticket=ticket, _external=True)

    return StorefrontResults(results=storefront.shown(terms, asked, found.results, address_of))


@api.route("GET /storefront/thumbnails/<ticket>", access="open", media=("image/jpeg",))
def get_storefront_thumbnail(ticket: str) -> Response:
    """Get a thumbnail by the address in a storefront's result"""
    refusal = Forbidden("This address has expired. Search again for a new one.")
    try:
        key_id, image_id, expires = _tickets().loads(ticket)
    except BadData as error:
        raise refusal from error
    key = next((it for it in store().keys.all().values() if it.id == key_id), None)
    if not (key and key.collection and expires > time.time()):
        raise refusal
    collection = store().collections.get(key.collection)
    [record] = collection.require([image_id])
    headers = {
        "Cache-Control": f"private, max-age={int(expires - time.time())}",
        "Cross-Origin-Resource-Policy": "cross-origin",
    }
    return Response(collection.thumbnail(record.row), mimetype="image/jpeg", headers=headers)


@api.blueprint.errorhandler(LookalikeError)
def without_inner_causes(error: LookalikeError) -> Response:
    """They name the stores' addresses."""
    is_inner = error.status >= 500
    return problem(error.status, "The search is not available now." if is_inner else str(error))


@api.blueprint.after_request
def let_listed_origins_read(response: Response) -> Response:
    """A browser's question beforehand carries no key, so any key's origin is told yes."""
    if request.method == "OPTIONS":
        wanted = (request.view_args or {}).get("collection")
        keys = [it for it in store().keys.all().values() if it.collection == wanted]
        response.access_control_allow_headers = ["Authorization", "Content-Type"]  # type: ignore[assignment]
        response.access_control_allow_methods = ["POST"]  # type: ignore[assignment]
        response.access_control_max_age = 600
    else:
        keys = [*filter(None, [caller().storefront])] if "caller" in g else []
    if any(key.storefront and request.origin in key.storefront.origins for key in keys):
        response.access_control_allow_origin = request.origin
        response.headers["Access-Control-Expose-Headers"] = "Retry-After"
    response.vary.add("Origin")
    return response


def _tickets() -> URLSafeSerializer:
    assert current_app.secret_key
    return URLSafeSerializer(current_app.secret_key, "storefront thumbnails")
