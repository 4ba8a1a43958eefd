"""What a label file says of one image file, in whatever format it was written."""

from dataclasses import dataclass, field, replace

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.tags import distinct, without

Scalar = str | int | float | bool
Attributes = dict[str, Scalar | list[Scalar]]

SPLIT = "split"


@dataclass(frozen=True, slots=True)
class Label:
    """`id` is set in exports, where names need not be unique. `line` counts in `unit`s."""

    file: str
    tags: list[str]
    attributes: Attributes
    line: int
    id: str = ""
    key: str = ""
    unit: str = "line"
    guesses: list[str] = field(default_factory=list)  # further tags, accepted in bulk

    def guessing(self, guesses: list[str]) -> Label:
        """For an export, which lists these among its tags too. One taken out of those is gone."""
        certain = without(self.tags, guesses)
        return replace(self, tags=certain, guesses=without(self.tags, certain))

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}"

    def merged_with(self, other: Label) -> Label:
        for name, value in other.attributes.items():
            if self.attributes.get(name, value) != value:
                raise BadInput(
                    f"{self.unit}s {self.line} and {other.line} give {self.file!r} two values for "
                    f"{name!r}: {self.attributes[name]!r} and {value!r}"
                )
        tags = distinct(self.tags + other.tags)
        guesses = without(distinct(self.guesses + other.guesses), tags)
        attributes = self.attributes | other.attributes
        return replace(self, tags=tags, guesses=guesses, attributes=attributes).checked()

    def checked(self) -> Label:
        if not self.file:
            raise BadInput(f"{self.place}: the row names no file")
        lists = [it if isinstance(it, list) else [it] for it in self.attributes.values()]
        longest_tag = max(map(len, self.tags), default=0)
        longest_value = max((len(str(value)) for it in lists for value in it), default=0)
        longest_name = max(map(len, self.attributes), default=0)
        for what, size, limit in (
            ("characters in an attribute's name", longest_name, limits.MAX_TAG_LENGTH),
            ("tags", len(self.tags), limits.MAX_TAGS_PER_IMAGE),
            ("characters in a tag", longest_tag, limits.MAX_TAG_LENGTH),
            ("attributes", len(self.attributes), limits.MAX_ATTRIBUTES_PER_IMAGE),
            ("characters in an attribute", longest_value, limits.MAX_ATTRIBUTE_LENGTH),
        ):
            if size > limit:
                raise BadInput(f"{self.place}: {size:,} {what}; the limit is {limit:,}")
        return self
