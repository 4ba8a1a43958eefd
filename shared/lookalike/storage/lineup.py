"""Which descriptors answer for a collection, and how it changes over to others with no gap.

What served before a change goes on serving, and new images get its vectors too, until every image
has the vectors of all that are wanted. The same holds for a new version of a descriptor.
"""

import time
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace

from lookalike.descriptors import Spec
from lookalike.storage.collection import Collection
from lookalike.storage.collections import keys_of_identity
from lookalike.storage.models import Models
from lookalike.storage.vectors import Vectors
from lookalike.storage.write import Write

GRACE_SECONDS = 150  # longer than a question that began before a change-over can last


@dataclass(frozen=True)
class Lineup:
    collection: Collection
    serving: list[Spec]  # one for each name; the first is the default
    wanted: list[Spec]
    incoming: list[Spec]  # wanted, and not yet known to be complete
    unknown: list[str]  # wanted, but neither built in nor added to this stack
    held: list[str]  # the identities that anything is stored under
    changed: float  # when it last changed over

    @classmethod
    def of(cls, collection: Collection) -> Lineup:
        fields = ("descriptors", "before", "identities", "changed")
        stored = collection.database.call("HMGET", collection.key("state"), *fields)
        names, before, held, changed = ((it or b"").decode().split() for it in stored)
        names = names or collection.descriptors
        leading = [name for name in names[:1] if name in before]
        models = Models(collection.database, collection.objects)
        versions = {name: models.versions(name) for name in (*leading, *before, *names)}
        known = {spec.identity: spec for specs in versions.values() for spec in specs}
        first_held = {known[it].name: known[it] for it in reversed(held) if it in known}
        serving = [first_held.get(name, specs[-1]) for name, specs in versions.items() if specs]
        wanted = [versions[name][-1] for name in names if versions[name]]
        incoming = [it for it in wanted if it not in serving or it.name not in (before or names)]
        unknown = [name for name in names if not versions[name]]
        return cls(collection, serving, wanted, incoming, unknown, held, float(*changed))

    @property
    def kept(self) -> list[Spec]:
        """Those whose vectors each image should have."""
        return list(dict.fromkeys([*self.serving, *self.wanted]))

    def lacking(self, specs: Iterable[Spec]) -> int:
        """How many images lack a vector of the least complete of these."""
        described = self.collection.counts().described
        return max([0, *(described - Vectors(self.collection, spec).count() for spec in specs)])

    def change_over(self) -> None:
        """Let the incoming ones serve, if they are complete."""

        def plan(write: Write) -> None:
            self.collection.watch_descriptors(write)
            held = self.collection.watch_identities(write)
            if (now := Lineup.of(self.collection)).incoming and not now.lacking(now.incoming):
                wanted, state = {it.identity for it in now.wanted}, self.collection.key("state")
                identities = " ".join(dict.fromkeys([*sorted(wanted), *held]))
                write.do("HSET", state, "identities", identities, "changed", time.time())
                write.do("HDEL", state, "before")

        if self.incoming:
            self.collection.transact(plan)

    def drop_unused(self, measures: Container[str]) -> None:
        """Remove what is stored for descriptors that have gone. `measures` are no descriptors."""

        def plan(write: Write) -> None:
            self.collection.watch_descriptors(write)
            held = self.collection.watch_identities(write)
            if unused := Lineup.of(self.collection)._unused(measures):
                for identity in unused:
                    for key in keys_of_identity(self.collection, identity):
                        write.do("UNLINK", key)
                left = " ".join(identity for identity in held if identity not in unused)
                write.do("HSET", self.collection.key("state"), "identities", left)

        if self._unused(measures):
            self.collection.transact(plan, frees_memory=True)

    def _unused(self, measures: Container[str]) -> list[str]:
        if self.incoming or time.time() - self.changed < GRACE_SECONDS:
            return []
        kept = {spec.identity for spec in self.kept}
        others = [it for it in self.held if it not in kept and it not in measures]
        # Another version's vectors, even if nothing here can use them, outlast the need for them.
        awaited = self.unknown + [it.name for it in self.wanted if others and self.lacking([it])]
        return [identity for identity in others if identity.partition("@")[0] not in awaited]


def lacks_vectors(collection: Collection, built_in: Container[str]) -> bool:
    """Of the descriptors on offer, as when one has been added or has a new version."""
    lineup = Lineup.of(collection)
    return lineup.lacking(spec for spec in lineup.kept if spec.is_offered(built_in)) > 0


def want(collection: Collection, names: list[str]) -> Collection:
    def plan(write: Write) -> None:
        state = collection.key("state")
        present, before = collection.watch_descriptors(write), collection.state().get("before")
        write.expect_field(state, "before", before)
        complete = before.decode().split() if before else present
        write.do("HSET", state, "descriptors", " ".join(names))
        if collection.counts().described and not set(names) <= set(complete):
            write.do("HSET", state, "before", " ".join(complete))
        else:
            write.do("HDEL", state, "before")

    collection.transact(plan)
    return replace(collection, descriptors=names)
