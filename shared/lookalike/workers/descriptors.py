"""The descriptors of one process."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial

from joblib import cpu_count
from PIL import Image

from lookalike.arrays import Floats
from lookalike.descriptors import OWN, SPECS, Spec
from lookalike.descriptors.base import Descriptor, ReadsText
from lookalike.descriptors.own import layout, model
from lookalike.descriptors.sessions import Lazy
from lookalike.errors import BadInput, NotFound, Unavailable
from lookalike.finding.bearings import Bearings
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.lineup import Lineup
from lookalike.storage.models import Models
from lookalike.turns import aside

_REMEMBERED_QUERIES = 2_048


def cores(settings: Settings) -> int:
    return settings.threads or int(cpu_count())


class Descriptors:
    def __init__(self, settings: Settings, threads: int) -> None:
        self._settings, self._runtime = settings, settings.runtime(threads)
        self._loaded: dict[Spec, Lazy[Descriptor]] = {}
        for spec in self.offered():
            self[spec]
        self._bearings: dict[Spec, Bearings] = {}
        self._slot: Callable[[Hashable], list[Floats]] = lru_cache(_REMEMBERED_QUERIES)(
            lambda _: []
        )

    def __getitem__(self, spec: Spec) -> Descriptor:
        return self._loaded.setdefault(spec, Lazy(partial(self._load, spec)))()

    def offered(self) -> list[Spec]:
        """The built-in ones."""
        return [SPECS[name] for name in self._settings.descriptors]

    def of(self, collection: Collection) -> list[Spec]:
        """Those whose vectors the collection keeps and this stack offers. The default is first."""
        return [
            it for it in Lineup.of(collection).kept if it.is_offered(self._settings.descriptors)
        ]

    def choose(self, collection: Collection, name: str | None) -> Spec:
        for spec in self.of(collection):
            if name in (None, spec.name):
                return spec
        if name is None or name in collection.descriptors:
            wanted = name or collection.descriptors[0]
            remedy = "to LOOKALIKE_DESCRIPTORS" if wanted in SPECS else "as a model again"
            raise BadInput(f"This stack does not offer {wanted}. Add it {remedy}.")
        raise BadInput(
            f"The collection {collection.name!r} has no descriptor {name[:80]!r}. "
            f"It has: {', '.join(collection.descriptors)}."
        )

    def warm_up(self, spec: Spec) -> None:
        """Load its models, which would otherwise wait for the first query."""
        self[spec].describe(Image.new("RGB", (8, 8)))
        if spec.reads_text:
            self.describe_texts(spec, ["a"])
        self.bearings(spec)

    def bearings(self, spec: Spec) -> Bearings:
        """Steps `aside` the first time."""
        if spec not in self._bearings:
            with aside():
                self._bearings[spec] = Bearings.kept_in(
                    self._runtime.cache, spec.identity, self[spec]
                )
        return self._bearings[spec]

    def describe_texts(self, spec: Spec, texts: Sequence[str]) -> Floats:
        descriptor = self[spec]
        if not isinstance(descriptor, ReadsText):
            raise BadInput(f"The {spec.name} descriptor cannot search by words.")
        return descriptor.describe_texts(texts)

    def describe_query(self, spec: Spec, query: str | Image.Image) -> Floats:
        """Steps `aside`. A text or picture that came lately, as for a next page, runs no model."""
        if isinstance(query, str):
            slot = self._slot((spec, query))
        else:
            slot = self._slot((spec, query.size, hashlib.sha256(query.tobytes()).digest()))
        if not slot:
            with aside():
                if isinstance(query, str):
                    slot.append(self.describe_texts(spec, [query])[0])
                else:
                    slot.append(self[spec].describe(query))
        return slot[0].copy()

    def _load(self, spec: Spec) -> Descriptor:
        if spec.module != OWN:
            spec.prepare(self._runtime)  # `lookalike prepare` may have run on another device
            return spec.load(self._runtime)
        folder = self._runtime.cache / "own" / spec.version
        try:
            if not folder.exists():
                with Models.of(Store.connect(self._settings)).archive(spec) as archive:
                    layout.install(archive, folder)
        except (NotFound, BadInput, OSError) as error:  # no fault of the image or query at hand
            raise Unavailable(f"The model {spec.name} cannot be fetched: {error}") from error
        return model.load(folder, self._runtime.threads)
