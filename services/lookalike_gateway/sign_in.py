"""Sessions for browsers, from the printed link or from a key."""

import re
import secrets

from flask import Blueprint, Response, make_response, redirect, render_template, request
from werkzeug.wrappers import Response as Redirect

from lookalike.errors import Unauthorized
from lookalike.sign_in_link import check_token
from lookalike_gateway import access
from lookalike_gateway.context import gateway
from lookalike_gateway.problems import problem, wants_page

blueprint = Blueprint("sign_in", __name__)

_OWN_PAGE = re.compile(r"/\w*(\?.*)?")


@blueprint.get("/sign-in")
@access.needs("open")
def by_link() -> Redirect:
    check_token(gateway().settings.required("api_key"), request.args.get("token", ""))
    return _begin_session(access.OWNER)


@blueprint.post("/sign-in")
@access.needs("open")
def by_key() -> Redirect:
    request.max_content_length = 4_096
    credential = access.credential(request.form.get("key", "").strip())
    access.identify(credential).refuse_storefront()
    access.require_same_origin()
    return _begin_session(credential)


@blueprint.post("/sign-out")
@access.needs("read")
def sign_out() -> Redirect:
    access.end_session()
    response = redirect("/", 303)
    response.headers["Clear-Site-Data"] = '"cache"'  # it holds the pictures that were shown
    return response


@blueprint.app_errorhandler(Unauthorized)
def ask_to_sign_in(error: Unauthorized) -> Response:
    if not wants_page():
        return problem(error.status, str(error))
    # Static files are closed too, so this page brings its own style.
    nonce, cause = secrets.token_urlsafe(12), error if request.blueprint == "sign_in" else None
    page = render_template("sign_in.html", nonce=nonce, cause=cause, wanted=_wanted_page())
    response = make_response(page, 401)
    response.headers["Content-Security-Policy"] = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    )
    return response


def _begin_session(credential: str) -> Redirect:
    access.begin_session(credential)
    return redirect(_wanted_page(), 303)


def _wanted_page() -> str:
    """The page that asked for the sign-in, so that a link to a search still leads there."""
    wanted = request.args.get("next", "") if request.blueprint == "sign_in" else request.full_path
    return wanted.removesuffix("?") if _OWN_PAGE.fullmatch(wanted) else "/"
