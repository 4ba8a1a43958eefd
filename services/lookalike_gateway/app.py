"""Wires the gateway together."""

from flask import Flask, Response
from werkzeug.middleware.proxy_fix import ProxyFix

from lookalike.settings import Settings
from lookalike_gateway import access, monitoring, pages, problems, repeats, sign_in
from lookalike_gateway.api import (
    audit,
    collections,
    descriptors,
    duplicates,
    exchange,
    folders,
    images,
    pictures,
    search,
    service,
    storefront,
    tagging,
    tasks,
    trash,
    vocabulary,
)
from lookalike_gateway.context import Gateway
from lookalike_gateway.openapi import serve_description
from lookalike_gateway.spooling import SpoolingRequest

_APIS = [
    collections.api,
    descriptors.api,
    images.api,
    folders.api,
    pictures.api,
    search.api,
    storefront.api,
    vocabulary.api,
    tagging.api,
    duplicates.api,
    audit.api,
    exchange.api,
    trash.api,
    tasks.api,
    service.api,
]
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def create_app(settings: Settings) -> Flask:
    app = Flask(__name__)
    app.request_class = SpoolingRequest
    app.url_map.merge_slashes = False
    app.extensions["lookalike"] = Gateway(settings)
    if settings.behind_proxy:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_host=1)  # type: ignore[method-assign]

    monitoring.install(app)
    problems.install(app)
    access.install(app, settings.required("api_key"))
    repeats.install(app)
    for api in _APIS:
        app.register_blueprint(api.blueprint)
    app.register_blueprint(sign_in.blueprint)
    app.register_blueprint(pages.blueprint)
    serve_description(app, [operation for api in _APIS for operation in api.operations])
    app.after_request(_protect)
    return app


def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cross-Origin-Resource-Policy", "same-origin")
    return response
