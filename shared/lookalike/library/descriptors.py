"""The descriptors on offer, and adding and removing the owner's own models."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO

from lookalike.descriptors import OWN, SPECS, Spec
from lookalike.descriptors.own import layout
from lookalike.descriptors.own.trial import try_apart
from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.schemas.descriptors import DescriptorInfo
from lookalike.storage import Store
from lookalike.storage.lineup import Lineup
from lookalike.storage.models import Models


def on_offer(store: Store, built_in: list[str]) -> list[Spec]:
    return [*(SPECS[name] for name in built_in), *Models.of(store).newest()]


def describe(spec: Spec) -> DescriptorInfo:
    return DescriptorInfo(
        name=spec.name,
        version=spec.version,
        width=spec.width,
        reads_text=spec.reads_text,
        own=spec.module == OWN,
        warning=spec.warning,
    )


def check_name(name: str) -> None:
    if not re.fullmatch("[a-z0-9][a-z0-9._-]{0,63}", name):
        raise BadInput(
            "A model's name has up to 64 lower-case letters, digits, dots, hyphens and "
            "underscores, and begins with a letter or a digit."
        )
    if name in SPECS:
        raise Conflict(f"The descriptor {name} is built in. Choose another name.")


def add(store: Store, name: str, archive: BinaryIO) -> Spec:
    """Under a known name it is a new version, to which the collections change over."""
    check_name(name)
    with TemporaryDirectory() as folder, TemporaryFile() as repacked:
        layout.unpack(archive, Path(folder))
        spec = try_apart(name, Path(folder))
        layout.pack(Path(folder), repacked)
        size = repacked.tell()
        repacked.seek(0)
        Models.of(store).add(spec, repacked, size)
    for collection in store.collections.all():
        if name in collection.descriptors:
            store.submit(collection, "extract")
    return spec


def remove(store: Store, name: str) -> None:
    if name in SPECS:
        raise Conflict(f"The descriptor {name} is built in. LOOKALIKE_DESCRIPTORS leaves it out.")
    if not Models.of(store).versions(name):
        raise NotFound(f"There is no model named {name[:80]!r}.")
    trashed = store.collections.handles(list(store.collections.trashed()))
    for collection in (*store.collections.all(), *trashed):
        if any(spec.name == name for spec in Lineup.of(collection).kept):
            where = ", which is in the trash," if collection in trashed else ""
            raise Conflict(f"The collection {collection.name!r}{where} still uses {name}.")
    Models.of(store).remove(name)
