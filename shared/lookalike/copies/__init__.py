"""Decides whether two pictures are copies: propose a placement, align, then compare the pixels.

A copy query takes the `POOL` images nearest by descriptor, orders them with `screen`, and gives the
first `SHORTLIST` to `find_copies`. Screening reads a `signature` for each image of the pool, so the
extractor makes that once and stores it. A `Fingerprint` is needed only for the shortlist, and is
made from the stored thumbnail; in a cache, allow about 125 kB for each. See docs/methods/copies.md.
"""

from lookalike.copies.finder import SHORTLIST, CopyFinder, find_copies, is_same_picture
from lookalike.copies.fingerprint import Fingerprint
from lookalike.copies.match import Match, Relation
from lookalike.copies.screening import POOL, SIGNATURE_BYTES, gaps, screen, signature

__all__ = [
    "POOL",
    "SHORTLIST",
    "SIGNATURE_BYTES",
    "CopyFinder",
    "Fingerprint",
    "Match",
    "Relation",
    "find_copies",
    "gaps",
    "is_same_picture",
    "screen",
    "signature",
]
