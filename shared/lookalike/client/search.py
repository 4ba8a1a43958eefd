"""Searching."""

from contextlib import ExitStack
from typing import Any

from lookalike.client.requests import File, Requests, as_part, listed
from lookalike.schemas.search import Query, Results


class SearchRequests(Requests):
    def search(self, image: File | None = None, **query: Any) -> Results:
        body = Query(**{name: listed(value) for name, value in query.items()})
        if image is None:
            return self._call("POST /search", Results, body)
        with ExitStack() as opened:
            fields = {"query": body.model_dump_json(exclude_defaults=True)}
            return self._call(
                "POST /search", Results, files={"image": as_part(image, opened)}, data=fields
            )
