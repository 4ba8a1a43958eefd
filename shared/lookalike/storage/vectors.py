"""What a collection stores under one descriptor identity: vectors, centroids and tag names."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Rows
from lookalike.descriptors import Spec
from lookalike.storage import index
from lookalike.storage.collection import Collection
from lookalike.storage.connection import Command
from lookalike.storage.write import Write, stage_log

Halves = NDArray[np.float16]

_CHUNK = 2_000  # small enough that Redis keeps answering queries in between
_TWINS = 50  # looked at in each collection; only blank frames come in greater numbers


def encode(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def is_sound(stored: bytes, spec: Spec) -> bool:
    return len(stored) == 2 * spec.width and bool(np.isfinite(np.frombuffer(stored, "<f2")).all())


@dataclass(frozen=True)
class Clustering:
    version: int
    centroids: Floats


@dataclass(frozen=True)
class Vectors:
    collection: Collection
    spec: Spec

    def count(self) -> int:
        return int(self.collection.database.call("HLEN", self._key("vectors")))

    def fetch(self, rows: Rows) -> Halves:
        """(len(rows), width); NaN where a row has no vector."""
        missing = encode(np.full(self.spec.width, np.nan, np.float32))
        stored: list[bytes | None] = []
        for start in range(0, len(rows), _CHUNK):
            fields = rows[start : start + _CHUNK].tolist()
            stored += self.collection.database.call("HMGET", self._key("vectors"), *fields)
        return self._decode([vector or missing for vector in stored])

    def present(self, rows: Rows) -> tuple[Rows, Halves]:
        """Those of the rows that have a vector, and their vectors."""
        vectors = self.fetch(rows)
        found = ~np.isnan(vectors[:, 0])
        return (rows, vectors) if found.all() else (rows[found], vectors[found])

    def scan(self, chunk: int = 10_000) -> Iterator[tuple[Rows, Halves]]:
        end = self.collection.counts().rows + 1
        for start in range(1, end, chunk):
            yield self.present(np.arange(start, min(start + chunk, end)))

    def missing(self, rows: Sequence[int]) -> list[int]:
        asked: list[Command] = [("HEXISTS", self._key("vectors"), row) for row in rows]
        held = self.collection.database.pipeline(asked)
        return [row for row, there in zip(rows, held, strict=True) if not there]

    def sample(self, count: int) -> Floats:
        """A seeded sample, so that the same collection gives the same clusters."""
        rows = np.random.default_rng(0).permutation(self.collection.counts().rows) + 1
        sample = np.empty((min(count, len(rows)), self.spec.width), np.float32)
        filled = 0
        for start in range(0, len(rows), _CHUNK):
            vectors = self.present(rows[start : start + _CHUNK])[1][: len(sample) - filled]
            sample[filled : filled + len(vectors)] = vectors
            if (filled := filled + len(vectors)) == len(sample):
                break
        return sample[:filled]

    def clustering(self) -> Clustering | None:
        stored = self.collection.database.hash(self._key("clusters"))
        if not stored:
            return None
        centroids = np.frombuffer(stored["centroids"], "<f4").reshape(-1, self.spec.width)
        return Clustering(int(stored["version"]), centroids.copy())

    def has_clustering(self) -> bool:
        return bool(self.collection.database.call("EXISTS", self._key("clusters")))

    def named_texts(self) -> set[str]:
        stored = self.collection.database.call("HKEYS", self._key("names"))
        return {text.decode() for text in stored}

    def damaged_names(self) -> set[str]:
        stored = self.collection.database.scan(self._key("names"))
        return {text.decode() for text, vector in stored if not is_sound(vector, self.spec)}

    def forget_names(self, texts: Iterable[str], *, damaged: bool = False) -> None:
        write = Write(commands=[("HDEL", self._key("names"), text) for text in texts])
        if damaged:  # searchers may hold them
            self.collection.count(write, generation=1)
        self.collection.commit(write)

    def forget_clustering(self) -> None:
        self.collection.write(("UNLINK", self._key("clusters")))

    def names(self, texts: Sequence[str]) -> dict[str, Floats]:
        """The vectors of those texts that have been embedded."""
        stored = self.collection.database.call("HMGET", self._key("names"), *texts) if texts else []
        return {
            text: self._decode([vector])[0].astype(np.float32)
            for text, vector in zip(texts, stored, strict=True)
            if vector
        }

    def put_names(self, vectors: Mapping[str, Floats]) -> None:
        while True:
            write = Write()
            for text, vector in vectors.items():
                write.do("HSET", self._key("names"), text, encode(vector))
            self.collection.use_identities(write, [self.spec.identity])
            self.collection.count(write, vocabulary=1)
            if self.collection.commit(write):
                return

    def _key(self, part: str) -> str:
        return self.collection.key(f"{part}:{self.spec.identity}")

    def _decode(self, stored: Sequence[bytes]) -> Halves:
        return np.frombuffer(b"".join(stored), "<f2").reshape(-1, self.spec.width)


def stage_vectors(collection: Collection, write: Write, row: int, by: Mapping[str, bytes]) -> None:
    """The write must also `use_identities`."""
    for identity, vector in by.items():
        write.do("HSET", collection.key(f"vectors:{identity}"), row, vector)
    if by and (record := write.before.get(row)) and record.ready:
        stage_log(collection, write, [row])  # its record stays the same, and indexes must know


def stored_vectors(collection: Collection, row: int, identities: Sequence[str]) -> dict[str, bytes]:
    """Those that the row has, by identity."""
    reads: list[Command] = [("HGET", collection.key(f"vectors:{it}"), row) for it in identities]
    found = zip(identities, collection.database.pipeline(reads), strict=True)
    return {identity: vector for identity, vector in found if vector}


def vectors_of_twins(
    collections: Sequence[Collection], pixels: str, identities: Sequence[str]
) -> dict[str, bytes]:
    """What any image with these pixels has, by identity, so that no model sees them twice."""
    bounds = (*index.span(index.of_pixels(pixels)), "LIMIT", 0, _TWINS)
    reads: list[Command] = [("ZRANGEBYLEX", it.key("index"), *bounds) for it in collections]
    twins = collections[0].database.pipeline(reads) if reads else []
    found: dict[str, bytes] = {}
    for collection, entries in zip(collections, twins, strict=True):
        for row in map(index.row_of, entries):
            if lacking := [identity for identity in identities if identity not in found]:
                found |= stored_vectors(collection, row, lacking)
    return found


@dataclass(frozen=True)
class Refit:
    """The last refit of a collection."""

    version: int = 0
    at: int | None = None
    k: int | None = None  # as the owner asked; periodic refits keep it
    images: int = 0
    turnover: int = 0
    asked: float = 0  # when the owner asked for that k

    @classmethod
    def of(cls, state: Mapping[str, bytes]) -> Refit:
        if "refit" not in state:
            return cls()
        version, at, k, images, turnover = map(int, state["refit"].split())
        return cls(version, at, k or None, images, turnover, float(state.get("asked", 0)))

    @classmethod
    def last(cls, collection: Collection) -> Refit:
        return cls.of(collection.state())


def publish(
    collection: Collection,
    centroids: Mapping[str, Floats],
    k: int | None,
    images: int,
    turnover: int,
    asked: float = 0,
) -> int:
    """Replace the centroids of every identity given, as one new version. Returns the version.

    A refit that was `asked` for before the one in place changes nothing.
    """
    while True:
        write, state = Write(), collection.state()
        last = Refit.of(state)
        if asked < last.asked:
            return last.version
        version = last.version + 1
        write.expect_field(collection.key("state"), "refit", state.get("refit"))
        collection.use_identities(write, centroids)
        for identity, matrix in centroids.items():
            key = collection.key(f"clusters:{identity}")
            write.do("HSET", key, "version", version, "centroids", matrix.astype("<f4").tobytes())
        refit = f"{version} {int(time.time())} {k or 0} {images} {turnover}"
        write.do("HSET", collection.key("state"), "refit", refit, "asked", asked)
        stage_log(collection, write, [])
        if collection.commit(write):
            return version
