"""An image's tags, and the one rule on what a change of them may override."""

from collections.abc import Callable, Iterable
from typing import Self

from pydantic import Field

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.records.base import Record, blind
from lookalike.tags import distinct, is_within, outside, tag_key, with_ancestors, without

Origin = str  # one of the three below, or the id of the bulk step that accepted the tag

PERSON = "person"
SHEET = "sheet"  # a label sheet, a folder's name, or the tags given with an import
KEYWORDS = "keywords"  # of a file or its sidecars
GUESSED = "0-file"  # the bulk step of tags that a file marks as accepted in bulk elsewhere

_RANKS = {KEYWORDS: 1, SHEET: 2, PERSON: 3}


def teaches(origin: Origin) -> bool:
    return origin in _RANKS


class Tagged(Record, frozen=True):
    tags: dict[str, Origin] = Field(default_factory=dict)
    rejected: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # blinded keys of tags it has lost, for no file to bring back
    suggested: tuple[tuple[str, int], ...] = ()  # (tag, confidence in percent), best first

    @property
    def taught(self) -> list[str]:
        return [tag for tag, origin in self.tags.items() if teaches(origin)]

    @property
    def bulk(self) -> list[tuple[str, str]]:
        """(tag, the step that accepted it)."""
        return [(tag, origin) for tag, origin in self.tags.items() if not teaches(origin)]

    @property
    def all_tags(self) -> list[str]:
        return [*self.taught, *(tag for tag, _ in self.bulk)]

    @property
    def open_suggestions(self) -> list[tuple[str, int]]:
        return [(tag, percent) for tag, percent in self.suggested if not self.is_settled(tag)]

    def is_settled(self, tag: str) -> bool:
        """Whether a tag of its own implies this one, or it lies in a branch that it was denied."""
        return not outside(without([tag], with_ancestors(self.tags)), self.rejected)

    def has_lost(self, tag: str) -> bool:
        return bool(self.removed) and blind(tag_key(tag)) in self.removed

    def tagged(self, tags: Iterable[str], origin: Origin) -> Self:
        """Add tags, as far as their origin may override what was decided here.

                           rejected   accepted in bulk   removed
            a person         yes           yes             yes
            a sheet          no            no              yes
            a bulk step      no            no              yes
            a file           no            no              no

        A tag that is there already keeps its spelling, and takes the weightier origin.
        """
        held = dict(self.tags)
        spellings = {tag_key(tag): tag for tag in held}
        for tag in distinct(tags):
            if spelling := spellings.get(tag_key(tag)):
                before = held[spelling]
                if origin == PERSON or _RANKS.get(origin, 0) > _RANKS.get(before, _RANKS[PERSON]):
                    held[spelling] = origin
            elif origin == PERSON or (
                outside([tag], self.rejected)
                and not (origin in (KEYWORDS, GUESSED) and self.has_lost(tag))
            ):
                held[tag] = origin
        if len(held) > max(limits.MAX_TAGS_PER_IMAGE, len(self.tags)):
            if origin in (PERSON, SHEET):
                raise BadInput(f"An image can have at most {limits.MAX_TAGS_PER_IMAGE} tags.")
            held = dict(list(held.items())[: max(limits.MAX_TAGS_PER_IMAGE, len(self.tags))])
        return self._retagged(
            held, without(self.rejected, with_ancestors(held)) if self.rejected else ()
        )

    def untagged(self, tags: Iterable[str]) -> Self:
        """Take tags off at a person's word, so that no file brings them back."""
        return self._retagged(self._held_without(tags), self.rejected)

    def withdrawn(self, tags: Iterable[str], *origins: Origin) -> Self:
        """Take tags off that their source no longer gives, unless another has confirmed them."""
        unconfirmed = {tag_key(tag) for tag, origin in self.tags.items() if origin in origins}
        return self.but(tags=self._held_without(unconfirmed.intersection(map(tag_key, tags))))

    def forgiving(self, tags: Iterable[str]) -> Self:
        """Forget that these were removed, as when someone has typed them into the file since."""
        keys = {blind(tag_key(tag)) for tag in tags}
        return self.but(removed=[key for key in self.removed if key not in keys])

    def rejecting(self, tags: Iterable[str]) -> Self:
        rejected = distinct([*self.rejected, *tags])
        return self._retagged(
            {tag: self.tags[tag] for tag in outside(self.tags, rejected)}, rejected
        )

    def unrejecting(self, tags: Iterable[str]) -> Self:
        return self.but(rejected=without(self.rejected, tags))

    def renamed(self, rename: Callable[[str], str | None]) -> Self:
        """Give each tag, rejection and suggestion its new name, or with None delete it."""
        held: dict[str, tuple[str, Origin]] = {}
        for tag, origin in self.tags.items():
            if new := rename(tag):
                # The file still has the old name, and must not take the new one away.
                origin = PERSON if origin == KEYWORDS and tag_key(new) != tag_key(tag) else origin
                spelling, other = held.get(tag_key(new), (new, origin))
                held[tag_key(new)] = spelling, max(other, origin, key=lambda it: _RANKS.get(it, 0))
        suggested: dict[str, tuple[str, int]] = {}
        for tag, percent in self.suggested:
            if new := rename(tag):
                suggested.setdefault(tag_key(new), (new, percent))
        tags = dict(held.values())
        rejected = without(distinct(filter(None, map(rename, self.rejected))), with_ancestors(tags))
        return self._retagged(tags, rejected).but(suggested=list(suggested.values()))

    def accepted_in_bulk(self, step: str, branch: str | None, least_percent: int) -> Self:
        accepted = [
            tag
            for tag, percent in self.open_suggestions
            if percent >= least_percent and (branch is None or is_within(tag, branch))
        ]
        return self.tagged(accepted, step)

    def without_bulk_step(self, step: str) -> Self:
        return self.untagged(tag for tag, origin in self.tags.items() if origin == step)

    def gaining(self, other: Tagged) -> Self:
        """With the other's tags and corrections too, each weighed by its origin."""
        merged = self.but(removed=list(dict.fromkeys([*self.removed, *other.removed])))
        confirmed = [tag for tag, origin in self.tags.items() if origin == PERSON]
        merged = merged.rejecting(without(other.rejected, confirmed))
        for origin in dict.fromkeys(other.tags.values()):
            merged = merged.tagged((tag for tag, it in other.tags.items() if it == origin), origin)
        return merged

    def _held_without(self, tags: Iterable[str]) -> dict[str, Origin]:
        return {tag: self.tags[tag] for tag in without(self.tags, tags)}

    def _retagged(self, tags: dict[str, Origin], rejected: Iterable[str]) -> Self:
        new = self.but(tags=tags, rejected=list(rejected))
        lost = [blind(tag_key(tag)) for tag in without(self.tags, [*tags, *new.rejected])]
        if not (lost or self.removed):
            return new
        removed = list(dict.fromkeys([*self.removed, *lost]))[-limits.MAX_TAGS_PER_IMAGE :]
        return new.but(removed=removed).forgiving([*tags, *new.rejected])
