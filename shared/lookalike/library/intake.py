"""Reading the files that a scan has queued: their hashes, keywords and facts, but no pixels."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lookalike import limits, metadata
from lookalike.errors import BadInput, TooLarge
from lookalike.files.clutter import reason_to_pass_over
from lookalike.files.formats import HEAD_BYTES
from lookalike.files.sidecars import read_packet
from lookalike.files.stamps import own_part, real_name, stamp_of, unescape
from lookalike.files.walking import as_text
from lookalike.library.arrivals import Arrival, take_in
from lookalike.library.extracted import stage_unreadable
from lookalike.library.identity import holders, with_same_bytes
from lookalike.records import FileRecord, FolderRecord, Place
from lookalike.records.base import blind
from lookalike.storage import folders
from lookalike.storage.collection import Collection
from lookalike.storage.folders import Due, Failure
from lookalike.storage.originals import open_regular
from lookalike.storage.queues import Priority
from lookalike.storage.reservations import take_rows
from lookalike.storage.write import Write
from lookalike.tags import distinct


@dataclass
class _Reading:
    """What came of one file. With no arrival and no failure, it has changed since its scan."""

    folder: str
    name: str
    due: Due | None
    arrival: Arrival | None = None
    failure: Failure | None = None
    problems: list[str] = field(default_factory=list)  # that do not keep it out
    complete: bool = True  # False if some of its keywords may be unread


def take_in_files(collection: Collection, members: Sequence[str]) -> None:
    """Each member is a folder's id, a slash and a name."""
    watched = folders.folders(collection).all()
    readings = [_read(collection, watched, *member.split("/", 1)) for member in members]
    rows = _rows(collection, len(members))

    def plan(write: Write) -> None:
        write.priority = Priority.NEXT  # while its bytes are still in the system's cache
        for reading in readings:
            table = folders.due(collection, reading.folder)
            member = collection.reference(f"{reading.folder}/{reading.name}")
            collection.extraction.finish(write, member)
            if (due := table.get(reading.name, write)) == reading.due:
                table.drop(write, reading.name)
                _stage(collection, write, reading, rows)
            elif due:  # a later scan has found it changed again
                collection.extraction.add(write, member, Priority.NEXT)

    collection.transact(plan)


def _rows(collection: Collection, count: int) -> Iterator[int]:
    """Taken only when one is needed."""
    while True:
        yield from take_rows(collection, count)


def _read(
    collection: Collection, watched: dict[str, FolderRecord], folder: str, name: str
) -> _Reading:
    reading = _Reading(folder, name, due := folders.due(collection, folder).get(name))
    if due and folder in watched:
        try:
            _read_file(Path(watched[folder].path, real_name(name, due.escaped)), due, reading)
        except TooLarge as error:
            reading.failure = Failure(stamp=due.stamp, cause=str(error))
        except OSError as error:  # it may pass, so with no stamp each scan tries again
            if not isinstance(error, FileNotFoundError):
                reading.failure = Failure(stamp="", cause=error.strerror or str(error))
    return reading


def _read_file(path: Path, due: Due, reading: _Reading) -> None:
    with open_regular(path) as opened:
        if reason_to_pass_over(path.name, opened.read(HEAD_BYTES)):
            reading.failure = Failure(stamp=due.stamp)
            return
        limits.check_file_size(size := path.stat().st_size)
        opened.seek(0)
        sha256 = hashlib.file_digest(opened, "sha256").hexdigest()  # type: ignore[call-overload]
    packets = []
    for sidecar in map(path.with_name, map(unescape, due.sidecars)):
        try:
            packets.append(read_packet(sidecar))
        except (OSError, BadInput) as error:
            reading.problems.append(f"{as_text(sidecar.name)} cannot be read: {error}")
    said = metadata.read(path, packets)
    if stamp_of(path.stat()) == own_part(due.stamp):
        reading.complete = said.complete and not reading.problems
        reading.problems += said.problems
        file = FileRecord(
            name=reading.name,
            sha256=sha256,
            size=size,
            key=due.key,
            place=Place(folder=reading.folder, stamp=due.stamp, escaped=due.escaped),
            attributes=due.attributes,
            keywords=tuple(said.keywords),
        )
        reading.arrival = Arrival(file, due.tags, said.guesses, said.facts, bulk_tags=due.guesses)


def _is_missed(collection: Collection, write: Write, file: FileRecord) -> bool:
    """Such as the keeper of an erased spare copy, when it is moved."""
    record = with_same_bytes(collection, write, file.sha256)
    return bool(record and any(it.missing and not it.deleted for it in record.files))


def _stage(collection: Collection, write: Write, reading: _Reading, rows: Iterator[int]) -> None:
    failures, name = folders.failures(collection, reading.folder), reading.name
    if (failure := reading.failure) and failure.stamp:
        place = Place(folder=reading.folder, stamp=failure.stamp)
        file = FileRecord(name=name, sha256="", size=0, place=place)
        stage_unreadable(collection, write, file, failure.cause)
    elif failure:
        failures.put(write, name, failure)
    if not ((arrival := reading.arrival) and reading.due):
        return
    file, erased = arrival.file, folders.erased(collection, reading.folder)
    failures.drop(write, name)
    folders.passed_over(collection, reading.folder).drop(write, name)
    if (
        (mark := erased.get(blind(name)))
        and mark.sha256 == file.sha256
        and not _is_missed(collection, write, file)
    ):
        erased.put(write, blind(name), mark.but(stamp=reading.due.stamp))
        return
    if not reading.complete:  # what cannot be read has not been removed
        had = (keyword for _, held in holders(collection, write, file) for keyword in held.keywords)
        arrival = replace(arrival, file=file.but(keywords=distinct([*file.keywords, *had])))
    try:
        take_in(collection, write, arrival, lambda: next(rows))
        cause = "It is shown, but " + "; ".join(reading.problems) if reading.problems else None
    except BadInput as error:
        cause = str(error)
    if cause:
        failures.put(write, name, Failure(stamp=reading.due.stamp, cause=cause))
