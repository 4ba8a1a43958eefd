"""The descriptors of one process."""

from collections.abc import Sequence

from joblib import cpu_count

from lookalike.arrays import Floats
from lookalike.descriptors import SPECS, Spec
from lookalike.descriptors.base import Descriptor, ReadsText
from lookalike.errors import BadInput
from lookalike.settings import Settings
from lookalike.storage.collection import Collection


def cores(settings: Settings) -> int:
    return settings.threads or int(cpu_count())


class Descriptors:
    def __init__(self, settings: Settings, threads: int) -> None:
        runtime = settings.runtime(threads)
        for name in settings.descriptors:  # `lookalike prepare` may have run on another device
            SPECS[name].prepare(runtime)
        self._loaded = {name: SPECS[name].load(runtime) for name in settings.descriptors}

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

    def describe_texts(self, spec: Spec, texts: Sequence[str]) -> Floats:
        descriptor = self[spec]
        if not isinstance(descriptor, ReadsText):
            raise BadInput(f"The {spec.name} descriptor cannot search by words; only semantic can.")
        return descriptor.describe_texts(texts)
