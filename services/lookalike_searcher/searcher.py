"""Keeps a mirror of each collection in its share, and hands each question to its answerer."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, BinaryIO

from pydantic import BaseModel

from lookalike.errors import LookalikeError, NotFound, StillLoading, Unavailable, Withdrawn
from lookalike.mirror.collection import Mirror
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.mirror.snapshots import Snapshots
from lookalike.mirror.upkeep import Upkeep
from lookalike.schemas.collections import ClusterPage
from lookalike.schemas.duplicates import ImagePair
from lookalike.schemas.filters import FacetQuery, Filter
from lookalike.schemas.images import Browse
from lookalike.schemas.questions import Branches, Nothing, Question, Step, StepPage
from lookalike.schemas.search import Batch, Query
from lookalike.schemas.tagging import BulkAccept, ReviewSize, SuggestionPage, TagChoice
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.workers.descriptors import Descriptors
from lookalike.workers.share import Share
from lookalike.workers.watchdog import Watchdog
from lookalike_searcher import batch, browsing, listing, suggestions, vocabulary
from lookalike_searcher.copies import differences
from lookalike_searcher.recent import RecentAnswers
from lookalike_searcher.search import search

log = logging.getLogger(__name__)

_ANSWERS: dict[Question, tuple[type[BaseModel], Callable[[Mirror, Any], BaseModel]]] = {
    "facets": (FacetQuery, listing.facets),
    "rows-passing": (Filter, listing.rows_passing),
    "browse": (Browse, browsing.images),
    "clusters": (ClusterPage, browsing.clusters),
    "tags": (Nothing, vocabulary.counts),
    "keyword-list": (Nothing, vocabulary.keyword_list),
    "trust": (TagChoice, vocabulary.trust),
    "mentions": (Branches, vocabulary.mentions),
    "images-of-step": (StepPage, suggestions.images_of_step),
    "suggestions": (SuggestionPage, suggestions.listing),
    "steps": (Nothing, suggestions.steps),
    "review": (ReviewSize, suggestions.review),
    "rows-suggested": (BulkAccept, suggestions.rows_suggested),
    "rows-of-step": (Step, suggestions.rows_of_step),
}
_INDEX_PATIENCE_SECONDS = 0.002  # other questions wait meanwhile, so the gateway asks again
_AT_ONCE = 64  # further questions stay in the broker, for any searcher


class Searcher:
    """Each question has a thread. Those about one collection take turns: see `lookalike.turns`."""

    def __init__(
        self,
        store: Store,
        descriptors: Descriptors,
        watchdog: Watchdog,
        snapshots: Snapshots,
        share: Share,
        suggest_seconds: float = 0,
    ) -> None:
        self._store = store
        self._watchdog = watchdog
        self._descriptors = descriptors
        self._snapshots = snapshots
        self._share = share
        self._fingerprints = Fingerprints(store.objects)
        self._builder = ThreadPoolExecutor(1)
        self._mirrors: dict[str, Mirror] = {}
        self._warm = set(descriptors.offered())
        self._upkeep: defaultdict[str, Upkeep] = defaultdict(lambda: Upkeep(suggest_seconds))
        self._recent = RecentAnswers()
        self._answering = ThreadPoolExecutor(_AT_ONCE)
        self._room = threading.Semaphore(_AT_ONCE)

    def handle(self, *message: Any) -> None:
        self._room.acquire()
        self._answering.submit(self._reply, *message).add_done_callback(
            lambda _: self._room.release()
        )

    def warm_up(self) -> None:
        """Load its share's first indexes and the models, so that no query waits for them."""
        for collection in self._store.collections.all():
            if not self._share.includes(collection.name):
                continue
            mirror = self._mirror(collection)
            if mirror.position is None:
                self._snapshots.restore(mirror)
            for spec in self._descriptors.of(mirror.collection)[:1]:
                if not mirror.has_space(spec):
                    mirror.prepare(spec)
        for spec in self._descriptors.offered():
            self._descriptors.warm_up(spec)
        for uid, mirror in list(self._mirrors.items()):
            if not self._share.includes(mirror.collection.name):  # another has started meanwhile
                del self._mirrors[uid]
                continue
            with suppress(NotFound):
                mirror.catch_up()
                mirror.await_indexes()

    def keep_up(self) -> None:
        """Follow the logs and the centroids between queries, so that a query has little to do."""
        mirrored = set(self._mirrors)
        collections = {it.uid: it for it in self._store.collections.all()}
        for uid in mirrored:
            if uid not in collections or self._share.is_handed_over(collections[uid].name):
                del self._mirrors[uid]
                self._upkeep.pop(uid, None)
        self._share.loaded &= {it.name for it in collections.values() if it.uid in self._mirrors}
        self._snapshots.keep_only(collections)
        for collection in collections.values():
            if collection.uid not in self._mirrors and not self._share.includes(collection.name):
                self._snapshots.drop_if_erased(collection)
                continue
            mirror, specs = self._mirror(collection), self._descriptors.of(collection)
            for spec in set(specs) - self._warm:  # an own model, before it takes over
                self._warm.add(spec)
                self._answering.submit(self._descriptors.warm_up, spec)
            with mirror.turns.taken(), suppress(NotFound):
                self._catch_up(mirror)
                mirror.hold_only(specs)
                if all(map(mirror.has_space, specs)):
                    self._share.loaded |= {collection.name}
                self._ask_for_names(mirror)
                if self._upkeep[collection.uid].is_due(mirror):
                    self._store.submit_once(collection, "suggest", periodic=True)
                self._snapshots.save_if_due(mirror)

    def _reply(
        self, reply_to: str, question: Question, name: str, body: str, attached: str | None
    ) -> None:
        answer: str | LookalikeError
        try:
            still_wanted = partial(self._store.broker.require_wanted, reply_to)
            answer = self._answer(question, name, body, attached, still_wanted)
        except Withdrawn:
            self._store.broker.count("withdrawn")
            return
        except LookalikeError as error:
            answer = error
        except Exception:
            log.exception("a question failed", extra={"question": question})
            answer = LookalikeError("The searcher failed. Its log has the cause.")
        with suppress(Unavailable):
            self._store.broker.reply(reply_to, answer)

    def _answer(
        self,
        question: Question,
        name: str,
        body: str,
        attached: str | None,
        still_wanted: Callable[[], None],
    ) -> str:
        collection = self._store.collections.get(name)
        if collection.uid not in self._mirrors and self._share.is_served_elsewhere(name):
            raise StillLoading("The collection is moving to another searcher.")
        mirror = self._mirror(collection)
        borrowed = self._store.broker.borrow(attached) if attached else nullcontext()
        with borrowed as upload, mirror.turns.taken(still_wanted):
            still_wanted()
            self._catch_up(mirror)
            if question == "search":
                return self._search(mirror, body, upload)
            found: BaseModel
            if question == "search-batch" and upload:
                queries = Batch.model_validate_json(upload.read())
                found = batch.search_all(mirror, queries, self._fingerprints)
            else:
                found = self._work_out(mirror, question, body)
        return found.model_dump_json()

    def _search(self, mirror: Mirror, body: str, upload: BinaryIO | None) -> str:
        query = Query.model_validate_json(body)

        def work_out() -> str:
            with self._watchdog.watching():
                return search(mirror, query, upload, self._fingerprints).model_dump_json()

        reads_picture = upload or query.crop or query.copies or query.regions
        return work_out() if reads_picture else self._recent.get(mirror, body, work_out)

    def _work_out(self, mirror: Mirror, question: Question, body: str) -> BaseModel:
        if question == "differences":
            pair = ImagePair.model_validate_json(body)
            with self._watchdog.watching():
                return differences(self._store, mirror.collection, pair, self._fingerprints)
        schema, answer = _ANSWERS[question]
        return answer(mirror, schema.model_validate_json(body))

    def _mirror(self, collection: Collection) -> Mirror:
        mirror = self._mirrors.get(collection.uid) or self._mirrors.setdefault(
            collection.uid,
            Mirror(collection, self._descriptors, self._builder, _INDEX_PATIENCE_SECONDS),
        )
        mirror.collection = collection  # its descriptors may have changed
        return mirror

    def _catch_up(self, mirror: Mirror) -> None:
        if mirror.position is None:
            self._snapshots.restore(mirror)
        mirror.catch_up()

    def _ask_for_names(self, mirror: Mirror) -> None:
        for spec in self._descriptors.of(mirror.collection):
            if (
                spec.reads_text
                and mirror.has_space(spec)
                and (tags := mirror.annotator(spec).book.lacking)
            ):
                self._store.submit_once(mirror.collection, "vocabulary", tags=tags)
