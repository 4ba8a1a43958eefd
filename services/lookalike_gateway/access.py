"""Who is asking, and whether they may. A route is closed unless it is marked otherwise."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from flask import Flask, current_app, g, request, session

from lookalike.errors import Forbidden, Unauthorized
from lookalike.schemas.service import Key
from lookalike.storage.access_keys import digest
from lookalike.storage.sessions import LIFETIME, Sessions
from lookalike_gateway.context import gateway, store

# open: anyone. storefront: a storefront key, which nothing else is open to. read: any other key.
# write: any key that is not read-only. owner: the owner's key.
Access = Literal["open", "storefront", "read", "write", "owner"]

OWNER = "owner"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True)
class Caller:
    owner: bool = False
    read_only: bool = False
    collection: str | None = None
    storefront: Key | None = None  # the key, if it is one of a storefront

    def may_see(self, collection: str) -> bool:
        return self.collection in (None, collection)

    def require(self, collection: str) -> None:
        if not self.may_see(collection):
            raise Forbidden(f"This key is limited to the collection {self.collection!r}.")

    def refuse_storefront(self) -> None:
        if self.storefront:
            path = f"/api/v1/collections/{self.collection}/storefront"
            raise Forbidden(f"A storefront key can only search, with POST {path}.")

    def require_listed_origin(self) -> None:
        if not (self.storefront and (terms := self.storefront.storefront)):
            raise Forbidden("This route is for storefront keys. Any other key searches at /search.")
        if request.origin not in terms.origins:
            raise Forbidden("This key is not for pages of this origin.")

    def require_all_collections(self) -> None:
        if self.collection is not None:
            raise Forbidden(f"This key is limited to the images of {self.collection!r}.")


def needs[View: Callable[..., object]](access: Access) -> Callable[[View], View]:
    """Without this, a GET needs `read` and anything else `write`."""

    def mark(view: View) -> View:
        view.__dict__["access"] = access
        return view

    return mark


def caller() -> Caller:
    found: Caller = g.caller
    return found


def credential(key: str) -> str:
    """What stands for a key in a session. Sessions end when the owner's key changes."""
    is_owner = hmac.compare_digest(digest(key), digest(gateway().settings.required("api_key")))
    return OWNER if is_owner else digest(key)


def identify(held: str) -> Caller:
    if held == OWNER:
        return Caller(owner=True)
    if key := store().keys.find(held):
        storefront = key if key.storefront else None
        return Caller(read_only=key.read_only, collection=key.collection, storefront=storefront)
    raise Unauthorized("The key is not known here, or has been revoked.")


def begin_session(held: str) -> None:
    end_session()
    session["token"], session.permanent = Sessions(store().database).begin(held), True


def end_session() -> None:
    if token := session.get("token"):
        Sessions(store().database).end(token)
    session.clear()


def require_same_origin() -> None:
    """A browser sends its cookie along from other sites, and from other ports of this host."""
    site = request.headers.get("Sec-Fetch-Site")
    if site != "same-origin" and (site or request.origin != request.host_url.rstrip("/")):
        raise Forbidden("A signed-in browser may change things only from Lookalike's own pages.")


def install(app: Flask, owner_key: str) -> None:
    app.secret_key = secret = hmac.digest(owner_key.encode(), b"sessions", "sha256")
    app.config.update(
        # Cookies ignore ports, so two stacks on one host need different names.
        SESSION_COOKIE_NAME=f"lookalike-{digest(secret.hex())[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=app.extensions["lookalike"].settings.behind_proxy,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=LIFETIME,
    )
    app.before_request(_guard)


def _guard() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    access = getattr(view, "access", "read" if request.method in _SAFE_METHODS else "write")
    # A browser asks with OPTIONS whether it may send a key, and so cannot bring one.
    if access == "open" or (access, request.method) == ("storefront", "OPTIONS"):
        return
    g.caller = asking = _authenticate()
    if access == "storefront":
        asking.require_listed_origin()
    else:
        asking.refuse_storefront()
    if view is None:  # the answer is a 404 or a 405
        return
    if access == "owner" and not asking.owner:
        raise Forbidden("Only the owner's key may do this.")
    if access == "write" and asking.read_only:
        raise Forbidden("This key is read-only.")
    if name := (request.view_args or {}).get("collection"):
        asking.require(name)


def _authenticate() -> Caller:
    if header := request.headers.get("Authorization"):
        scheme, _, key = header.partition(" ")
        if scheme.lower() == "bearer":
            return identify(credential(key.strip()))
    token = session.get("token")
    if not (held := token and Sessions(store().database).credential(token)):
        raise Unauthorized("Send the header `Authorization: Bearer KEY`, or sign in.")
    if request.method not in _SAFE_METHODS:
        require_same_origin()
    return identify(held)
