"""Finding and settling duplicates."""

from collections.abc import Sequence
from typing import Any

from lookalike.client.requests import Requests, listed
from lookalike.schemas import duplicates
from lookalike.schemas.base import Changed
from lookalike.schemas.tasks import Accepted


class DuplicateRequests(Requests):
    def find_duplicates(self, against: str | None = None) -> str:
        body = duplicates.FindDuplicates(against=against)
        return self._call("POST /duplicates", Accepted, body).task_id

    def duplicates(self, **page: Any) -> duplicates.Duplicates:
        return self._call(
            "GET /duplicates", duplicates.Duplicates, duplicates.DuplicatePage(**page)
        )

    def not_duplicates(self, ids: Sequence[str], against: str | None = None) -> None:
        body = duplicates.NotDuplicates(ids=listed(ids), against=against)
        self._call("POST /duplicates/dismiss", Changed, body)
