"""The vocabulary and its suggestions."""

from collections.abc import Sequence
from typing import Any

from lookalike.client.requests import Requests, listed
from lookalike.schemas import tagging
from lookalike.schemas.base import Changed
from lookalike.schemas.images import (
    Image,
    Images,
)
from lookalike.schemas.tasks import Accepted


class TagRequests(Requests):
    def tags(self) -> list[tagging.TagCount]:
        return self._call("GET /tags", tagging.TagCounts).tags

    def declare_tags(self, tags: Sequence[str]) -> str:
        return self._call("POST /tags", Accepted, tagging.TagList(tags=listed(tags))).task_id

    def rename_tags(self, tags: Sequence[str], to: str) -> int:
        return self._call(
            "POST /tags/rename", Changed, tagging.Rename(tags=listed(tags), to=to)
        ).images

    def delete_tags(self, tags: Sequence[str]) -> int:
        return self._call("POST /tags/delete", Changed, tagging.TagList(tags=listed(tags))).images

    def suggest(self) -> str:
        return self._call("POST /suggestions", Accepted).task_id

    def suggestions(self, **page: Any) -> tagging.Suggestions:
        return self._call("GET /suggestions", tagging.Suggestions, tagging.SuggestionPage(**page))

    def to_review(self, k: int = 20) -> list[Image]:
        return self._call("GET /suggestions/review", Images, tagging.ReviewSize(k=k)).images

    def accept_suggestions(self, min_confidence: float, tag: str | None = None) -> tagging.BulkStep:
        body = tagging.BulkAccept(tag=tag, min_confidence=min_confidence)
        return self._call("POST /suggestions/steps", tagging.BulkStep, body, repeatable=False)

    def bulk_steps(self) -> list[tagging.BulkStep]:
        return self._call("GET /suggestions/steps", tagging.BulkSteps).steps
