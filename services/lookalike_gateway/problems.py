"""Every failure, as `application/problem+json`."""

import logging
from collections.abc import Sequence
from http import HTTPStatus

from flask import Flask, Response, make_response, render_template, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from lookalike import limits
from lookalike.errors import LookalikeError
from lookalike.schemas.base import Fault, Problem, explain, faults_of

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


def problem(status: int, detail: str, errors: Sequence[Fault] = ()) -> Response:
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors)
    )
    response = Response(body.model_dump_json(), status, mimetype=MEDIA_TYPE)
    if status == 503:
        response.headers["Retry-After"] = "2"
    if status == 429:
        response.headers["Retry-After"] = "60"
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def wants_page() -> bool:
    """True for a person in a browser, who is better served by HTML."""
    return not request.path.startswith("/api/") and "text/html" in request.headers.get("Accept", "")


def install(app: Flask) -> None:
    @app.errorhandler(LookalikeError)
    def expected(error: LookalikeError) -> Response:
        return problem(error.status, str(error))

    @app.errorhandler(ValidationError)
    def invalid(error: ValidationError) -> Response:
        return problem(422, explain(error), faults_of(error))

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(_: RequestEntityTooLarge) -> Response:
        return problem(
            413,
            f"A request holds at most {limits.MAX_FILES_PER_REQUEST} files, "
            f"{limits.MAX_REQUEST_BYTES >> 30} GiB in all, "
            f"and {limits.MAX_JSON_BYTES >> 20} MiB of JSON.",
        )

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        if error.code == 404 and wants_page():
            return make_response(
                render_template("failure.html", cause="There is no such page."), 404
            )
        response = problem(error.code or 500, error.description or "")
        response.headers.extend(pair for pair in error.get_headers() if pair[0] == "Allow")
        return response

    @app.errorhandler(Exception)
    def unexpected(error: Exception) -> Response:
        log.error("a request failed", exc_info=error)
        return problem(500, "The gateway failed. Its log has the cause.")
