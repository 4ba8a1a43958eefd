"""The vocabulary and its suggestions."""

from collections.abc import Sequence
from typing import Any

from lookalike.client.requests import Requests, listed
from lookalike.client.transport import segment
from lookalike.schemas import tagging
from lookalike.schemas.base import Changed, Page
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

    def import_keywords(self, text: str) -> tagging.Declared:
        """Declare a keyword list in the tab-indented form of Lightroom and darktable."""
        return self._call("POST /tags/list", tagging.Declared, tagging.KeywordList(text=text))

    def export_keywords(self) -> str:
        return self._call("GET /tags/list", tagging.ExportedKeywords).text

    def set_synonyms(self, tag: str, synonyms: Sequence[str]) -> None:
        body = tagging.Synonyms(tag=tag, synonyms=listed(synonyms))
        self._call("POST /tags/synonyms", Changed, body)

    def move_tags(self, tags: Sequence[str], under: str | None = None) -> int:
        body = tagging.Move(tags=listed(tags), under=under)
        return self._call("POST /tags/move", Changed, body).images

    def trust(self, tag: str | None = None) -> list[tagging.Trust]:
        return self._call("GET /tags/trust", tagging.Trusts, tagging.TagChoice(tag=tag)).tags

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

    def images_of_bulk_step(self, step: str, **page: Any) -> Images:
        return self._call(f"GET /suggestions/steps/{segment(step)}", Images, Page(**page))
