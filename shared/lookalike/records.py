"""What is stored about an image, and every way in which that changes."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.schemas.base import Value
from lookalike.schemas.images import Annotation, Edit, Image
from lookalike.tags import distinct, tag_key, without


class ImageRecord(BaseModel, frozen=True):
    id: str
    row: int  # its number in the collection; never reused, even for the same bytes
    names: tuple[str, ...]
    size: int
    added: int
    task: str | None = None  # the upload that is waiting for it; None once it is extracted
    width: int = 0
    height: int = 0
    media_type: str = "application/octet-stream"
    tags: tuple[str, ...] = ()  # given by a person; the only ones that teach
    bulk: tuple[tuple[str, str], ...] = ()  # (tag, the bulk step that accepted it)
    rejected: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # keys of tags that it has lost, for no sidecar to bring back
    suggested: tuple[tuple[str, int], ...] = ()  # (tag, confidence in percent), best first
    attributes: tuple[tuple[str, Value], ...] = ()
    distinct_marks: tuple[str, ...] = ()  # images that share a mark are not duplicates

    @property
    def ready(self) -> bool:
        return self.task is None

    @property
    def all_tags(self) -> list[str]:
        return [*self.tags, *(tag for tag, _ in self.bulk)]

    @property
    def settled_keys(self) -> frozenset[str]:
        """The tags that it has or was denied, which are therefore not to be suggested."""
        return frozenset(map(tag_key, (*self.all_tags, *self.rejected)))

    @property
    def open_suggestions(self) -> list[tuple[str, int]]:
        settled = self.settled_keys if self.suggested else ()
        return [(tag, percent) for tag, percent in self.suggested if tag_key(tag) not in settled]

    def but(self, **fields: Any) -> Self:
        """A copy with other values; lists are stored as tuples."""
        frozen = {key: tuple(new) if isinstance(new, list) else new for key, new in fields.items()}
        return self.model_copy(update=frozen)

    def differs_from(self, other: Self) -> bool:
        return self.model_dump_json() != other.model_dump_json()  # with ==, True would equal 1

    def edited(self, edit: Edit) -> Self:
        """Removals come before additions, and a rejection wins over an addition."""
        keywords = without(edit.add_keywords, [*self.removed, *self.rejected, *self.all_tags])
        tags = distinct([*without([*self.tags, *keywords], edit.remove_tags), *edit.add_tags])
        rejected = without(self.rejected, [*edit.unreject_tags, *edit.add_tags])
        decided = {*map(tag_key, (*edit.add_tags, *edit.remove_tags, *edit.reject_tags))}
        kept = dict(self.attributes)
        respelt = [name for name in edit.set_attributes if name not in kept]
        names = without(kept, [*edit.remove_attributes, *respelt])
        attributes = {name: kept[name] for name in names} | edit.set_attributes
        if len(tags) > max(limits.MAX_TAGS_PER_IMAGE, len(self.tags)):
            raise BadInput(f"An image can have at most {limits.MAX_TAGS_PER_IMAGE} tags.")
        if len(attributes) > limits.MAX_ATTRIBUTES_PER_IMAGE:
            raise BadInput(
                f"An image can have at most {limits.MAX_ATTRIBUTES_PER_IMAGE} attributes."
            )
        return self._retagged(
            names=list(dict.fromkeys([*self.names, *edit.add_names])),
            tags=without(tags, edit.reject_tags),
            bulk=[(tag, step) for tag, step in self.bulk if tag_key(tag) not in decided],
            rejected=distinct([*rejected, *edit.reject_tags]),
            attributes=list(attributes.items()),
        )

    def renamed(self, keys: frozenset[str], to: str | None) -> Self:
        """Give the tags with these keys a new spelling, or with None delete them."""

        def rename(pairs: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
            first: dict[str, tuple[str, Any]] = {}
            for tag, detail in pairs:
                if new := (to if tag_key(tag) in keys else tag):
                    first.setdefault(tag_key(new), (new, detail))
            return list(first.values())

        tags = [tag for tag, _ in rename((tag, None) for tag in self.tags)]
        owned = {*map(tag_key, tags)}
        bulk = [pair for pair in rename(self.bulk) if tag_key(pair[0]) not in owned]
        rejected = [tag for tag, _ in rename((tag, None) for tag in self.rejected)]
        return self._retagged(
            tags=tags,
            bulk=bulk,
            rejected=without(rejected, [*tags, *dict(bulk)]),
            suggested=rename(self.suggested),
        )

    def accepted_in_bulk(self, step: str, key: str | None, least_percent: int) -> Self:
        accepted = [
            (tag, step)
            for tag, percent in self.open_suggestions
            if percent >= least_percent and key in (None, tag_key(tag))
        ]
        return self.but(bulk=[*self.bulk, *accepted])

    def undone(self, step: str) -> Self:
        return self._retagged(bulk=[pair for pair in self.bulk if pair[1] != step])

    def _retagged(self, **fields: Any) -> Self:
        new = self.but(**fields)
        lost = without(
            [*self.removed, *map(tag_key, self.all_tags)], [*new.all_tags, *new.rejected]
        )
        return new.but(removed=distinct(lost)[-limits.MAX_TAGS_PER_IMAGE :])

    def public_fields(self) -> Mapping[str, Any]:
        return {
            "id": self.id,
            "name": self.names[0],
            "names": self.names,
            "tags": self.all_tags,
            "attributes": dict(self.attributes),
            "bulk_tags": [tag for tag, _ in self.bulk],
            "rejected_tags": self.rejected,
            "suggestions": [
                Annotation(tag=tag, confidence=percent / 100)
                for tag, percent in self.open_suggestions
            ],
            "ready": self.ready,
            "width": self.width,
            "height": self.height,
            "size": self.size,
            "media_type": self.media_type,
            "added": self.added,
        }

    def public(self) -> Image:
        return Image(**self.public_fields())
