"""Searching, listing and counting."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from lookalike.client.requests import File, Requests, as_part, listed
from lookalike.limits import MAX_PAGE_SIZE
from lookalike.schemas.filters import FacetQuery, Facets
from lookalike.schemas.search import Answers, Batch, Query, Result, Results


class SearchRequests(Requests):
    def search(self, image: File | None = None, **query: Any) -> Results:
        body = Query(**_fields(query))
        if image is None:
            return self._call("POST /search", Results, body)
        with ExitStack() as opened:
            fields = {"query": body.model_dump_json(exclude_defaults=True)}
            return self._call(
                "POST /search", Results, files={"image": as_part(image, opened)}, data=fields
            )

    def search_many(self, queries: Iterable[Mapping[str, Any]]) -> list[Results]:
        """In one request. Each query is what `search` takes, but for an image."""
        body = Batch.model_validate({"queries": [*map(_fields, queries)]})
        return self._call("POST /search/batch", Answers, body).answers

    def find(self, **query: Any) -> Iterator[Result]:
        """Every image that passes a filter, in the order of `sort`."""
        cursor = None
        while True:
            page = self.search(**{"k": MAX_PAGE_SIZE, **query, "cursor": cursor})
            yield from page.results
            if not (cursor := page.cursor):
                return

    def facets(self, *by: str, **query: Any) -> Facets:
        """How many of the images that pass a filter have each value."""
        return self._call("POST /facets", Facets, FacetQuery(by=list(by), **_fields(query)))


def _fields(query: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: listed(value) for name, value in query.items()}
    if hasattr(fields.get("vector"), "tolist"):  # an array of NumPy or PyTorch
        fields["vector"] = fields["vector"].tolist()
    return fields
