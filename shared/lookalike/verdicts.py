"""What has been found about two images. `copies/` reaches verdicts; the library acts on them."""

from dataclasses import dataclass, replace
from typing import Literal, Self

Kind = Literal["copies", "versions", "similar"]
Loss = Literal["smaller", "enlarged", "softer", "compressed", "resaved", "palette", "flattened"]
Own = Literal["mirrored", "turned", "wider", "transparent"]  # what a lesser copy alone has
Version = Literal["crop", "bordered", "grey", "retoned", "marked", "developed", "still"]
Difference = Literal["exposure", "relit", "detail", "frames", "overlap", "unread", "tiny"]
Trait = Loss | Own | Version | Difference


@dataclass(frozen=True, slots=True)
class Verdict:
    """`kind` is None for unrelated pictures. `better` is 0 or 1, the one to keep, if the pixels
    tell; `traits` say how the other differs from it. A slight advantage yields to camera data."""

    kind: Kind | None
    better: int | None = None
    traits: tuple[Trait, ...] = ()
    is_slight: bool = False

    @property
    def is_kin(self) -> bool:
        """Whether both are files of one picture."""
        return self.kind in ("copies", "versions")

    @property
    def are_distinct(self) -> bool:
        """Whether two whose thumbnails match are two pictures, or may well be."""
        return self.kind == "similar" and {"overlap", "tiny"}.isdisjoint(self.traits)

    def swapped(self) -> Self:
        return self if self.better is None else replace(self, better=1 - self.better)


UNRELATED = Verdict(None)
