"""The descriptors of one process."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

from joblib import cpu_count
from PIL import Image

from lookalike.arrays import Floats
from lookalike.descriptors import SPECS, Spec
from lookalike.descriptors.base import Descriptor, ReadsText
from lookalike.errors import BadInput
from lookalike.finding.bearings import Bearings
from lookalike.settings import Settings
from lookalike.storage.collection import Collection
from lookalike.turns import aside

_REMEMBERED_QUERIES = 2_048


def cores(settings: Settings) -> int:
    return settings.threads or int(cpu_count())


class Descriptors:
    def __init__(self, settings: Settings, threads: int) -> None:
        runtime = settings.runtime(threads)
        for name in settings.descriptors:  # `lookalike prepare` may have run on another device
            SPECS[name].prepare(runtime)
        self._loaded = {name: SPECS[name].load(runtime) for name in settings.descriptors}
        self._cache = runtime.cache
        self._bearings: dict[Spec, Bearings] = {}
        self._slot: Callable[[Hashable], list[Floats]] = lru_cache(_REMEMBERED_QUERIES)(
            lambda _: []
        )

    def __getitem__(self, spec: Spec) -> Descriptor:
        return self._loaded[spec.name]

    def offered(self) -> list[Spec]:
        return [SPECS[name] for name in self._loaded]

    def of(self, collection: Collection) -> list[Spec]:
        """Those that the collection holds and this stack offers."""
        return [SPECS[name] for name in collection.descriptors if name in self._loaded]

    def choose(self, collection: Collection, name: str | None) -> Spec:
        usable = self.of(collection)
        for spec in usable:
            if name in (None, spec.name):
                return spec
        if name is None or name in collection.descriptors:
            wanted = name or collection.descriptors[0]
            raise BadInput(f"This stack does not offer {wanted}. Add it to LOOKALIKE_DESCRIPTORS.")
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
                self._bearings[spec] = Bearings.kept_in(self._cache, spec.identity, self[spec])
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
