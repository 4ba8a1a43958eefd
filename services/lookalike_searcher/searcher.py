"""Keeps a mirror of each collection, and hands each question to the code that answers it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any

from PIL import Image
from pydantic import BaseModel

from lookalike.errors import LookalikeError, NotFound, Unavailable
from lookalike.mirror.collection import Mirror
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.schemas.collections import ClusterPage
from lookalike.schemas.images import Browse
from lookalike.schemas.questions import Nothing, Question, Step
from lookalike.schemas.search import Query
from lookalike.schemas.tagging import BulkAccept, ReviewSize, SuggestionPage, TagList
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.workers.descriptors import Descriptors
from lookalike.workers.watchdog import Watchdog
from lookalike_searcher import browsing, suggestions
from lookalike_searcher.search import search

log = logging.getLogger(__name__)

_ANSWERS: dict[Question, tuple[type[BaseModel], Callable[[Mirror, Any], BaseModel]]] = {
    "browse": (Browse, browsing.images),
    "clusters": (ClusterPage, browsing.clusters),
    "tags": (Nothing, browsing.tags),
    "rows-mentioning": (TagList, browsing.rows_mentioning),
    "suggestions": (SuggestionPage, suggestions.listing),
    "steps": (Nothing, suggestions.steps),
    "review": (ReviewSize, suggestions.review),
    "rows-suggested": (BulkAccept, suggestions.rows_suggested),
    "rows-of-step": (Step, suggestions.rows_of_step),
}
_INDEX_PATIENCE_SECONDS = 0.002  # other questions wait meanwhile, so the gateway asks again


class Searcher:
    def __init__(self, store: Store, descriptors: Descriptors, watchdog: Watchdog) -> None:
        self._store = store
        self._watchdog = watchdog
        self._descriptors = descriptors
        self._fingerprints = Fingerprints(store.objects)
        self._builder = ThreadPoolExecutor(1)
        self._mirrors: dict[str, Mirror] = {}
        self._turn = threading.Lock()

    def handle(
        self, reply_to: str, question: Question, name: str, body: str, image: str | None
    ) -> None:
        answer: str | LookalikeError
        try:
            with self._turn:
                answer = self._answer(question, name, body, image).model_dump_json()
        except LookalikeError as error:
            answer = error
        except Exception:
            log.exception("a question failed", extra={"question": question})
            answer = LookalikeError("The searcher failed. Its log has the cause.")
        with suppress(Unavailable):
            self._store.broker.reply(reply_to, answer)

    def warm_up(self) -> None:
        """Load each collection's first index and the models, so that no query waits for them."""
        collections = self._store.collections.all()
        for collection in collections:
            for spec in self._descriptors.of(collection)[:1]:
                self._mirror(collection).prepare(spec)
        for spec in self._descriptors.offered():
            self._descriptors[spec].describe(Image.new("RGB", (8, 8)))
            if spec.reads_text:
                self._descriptors.describe_texts(spec, ["a"])
        for collection in collections:
            with suppress(NotFound):
                mirror = self._mirror(collection)
                mirror.catch_up()
                mirror.await_indexes()

    def keep_up(self) -> None:
        """Follow the logs and the centroids between queries, so that a query has little to do."""
        collections = self._store.collections.all()
        for collection in collections:
            with self._turn, suppress(NotFound):
                mirror = self._mirror(collection)
                mirror.catch_up()
                for spec in self._descriptors.of(collection):
                    mirror.prepare(spec)
                self._ask_for_names(mirror)
        with self._turn:
            for uid in self._mirrors.keys() - {it.uid for it in self._store.collections.all()}:
                del self._mirrors[uid]

    def _answer(self, question: Question, name: str, body: str, image: str | None) -> BaseModel:
        mirror = self._mirror(self._store.collections.get(name))
        mirror.catch_up()
        if question == "search":
            borrowed = self._store.broker.borrow(image) if image else nullcontext()
            with borrowed as upload, self._watchdog.watching():
                return search(mirror, Query.model_validate_json(body), upload, self._fingerprints)
        schema, answer = _ANSWERS[question]
        return answer(mirror, schema.model_validate_json(body))

    def _mirror(self, collection: Collection) -> Mirror:
        if collection.uid not in self._mirrors:
            self._mirrors[collection.uid] = Mirror(
                collection, self._descriptors, self._builder, _INDEX_PATIENCE_SECONDS
            )
        mirror = self._mirrors[collection.uid]
        mirror.collection = collection  # its descriptors may have changed
        return mirror

    def _ask_for_names(self, mirror: Mirror) -> None:
        for spec in self._descriptors.of(mirror.collection):
            if (
                spec.reads_text
                and mirror.has_space(spec)
                and (tags := mirror.annotator(spec).unnamed())
            ):
                self._store.submit_once(mirror.collection, "vocabulary", tags=tags)
