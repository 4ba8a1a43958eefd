"""What an extractor has found makes an image browsable, searchable or a failure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from lookalike.library import succession
from lookalike.library.identity import holders
from lookalike.metadata import Metadata
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import blind
from lookalike.schemas.facts import Facts
from lookalike.storage import folders
from lookalike.storage.collection import Collection
from lookalike.storage.queues import FEW, Priority
from lookalike.storage.tasks import note_failure
from lookalike.storage.vectors import stage_vectors
from lookalike.storage.write import Write
from lookalike.tags import distinct


@dataclass(frozen=True)
class Look:
    """What decoding an original tells."""

    pixels: str
    media_type: str
    size: Facts  # width, height and frames
    embedded: Metadata | None  # None if it has been read already
    is_edit_of: Callable[[int], bool]  # whether it still shows the picture of another row


@dataclass(frozen=True)
class Extracted:
    row: int
    look: Look | None  # None: the original was out of reach, and the thumbnail stood in
    vectors: Mapping[str, bytes]  # by identity, as `vectors.encode` gives them
    is_described: bool  # or the model is left for the second pass


def may_wait_for_model(collection: Collection, record: ImageRecord) -> bool:
    """A watched picture does while others are not even browsable, unless it replaces one."""
    return (
        record.stage == "accepted"
        and not record.task
        and collection.extraction.ahead_of(Priority.TAGGED) > FEW
        and not succession.slot_holders(collection, Write(), record)
    )


def finish(collection: Collection, batch: Sequence[Extracted]) -> bool:
    """Doing it twice does no harm. False, with nothing done, if the descriptors have changed."""

    def plan(write: Write) -> bool:
        if set(collection.watch_descriptors(write)) != set(collection.descriptors):
            return False
        collection.watch(write, [extracted.row for extracted in batch])
        collection.use_identities(write, {name: None for it in batch for name in it.vectors})
        for extracted in batch:
            _stage_extracted(collection, write, extracted)
        return True

    return collection.transact(plan) if batch else True


def fail(collection: Collection, row: int, cause: str | None) -> bool:
    """Give up on a new file; with no cause, until the next scan. Any other image keeps all it has.

    False if the image is gone, which is no failure.
    """

    def plan(write: Write) -> bool:
        record = _leave_queue(collection, write, row)
        if record and record.stage == "accepted" and record.shown:
            write.erase(record)
            if cause:
                _stage_failure(collection, write, record, cause)
        return bool(record and record.shown)

    return collection.transact(plan)


def pass_over(collection: Collection, row: int) -> None:
    """For a new file that was deleted before its turn. Restoring it queues it again."""

    def plan(write: Write) -> None:
        if (record := _leave_queue(collection, write, row)) and record.pending:
            collection.extraction.add(write, collection.reference(row))

    collection.transact(plan)


def _leave_queue(collection: Collection, write: Write, row: int) -> ImageRecord | None:
    collection.extraction.finish(write, collection.reference(row))
    if not (record := collection.watch(write, [row]).get(row)):
        collection.garbage.add(write, "thumbnails", row)  # it may have been written since
    return record


def _stage_extracted(collection: Collection, write: Write, extracted: Extracted) -> None:
    if not (record := _leave_queue(collection, write, extracted.row)):
        return
    look, is_new = extracted.look, record.stage == "accepted"
    if extracted.is_described or is_new:
        record = record.but(stage="ready" if extracted.is_described else "browsable", task=None)
    elif record.pending:  # another extractor has made the first pass as well
        collection.extraction.add(write, collection.reference(record.row), Priority.UNTAGGED)
    stage_vectors(collection, write, record.row, extracted.vectors)
    if look:
        record = _with_look(record, look, is_new)
    if look and is_new:
        record = _without_erased(collection, write, record)
    if look and is_new and record.files:
        succession.settle(collection, write, record, look.is_edit_of)
    else:
        write.put(record)


def _with_look(record: ImageRecord, look: Look, is_new: bool) -> ImageRecord:
    facts = record.facts
    if embedded := look.embedded:
        facts = embedded.facts.updated(facts)  # a sidecar outranks the file
        if is_new:  # a later look must not bring back keywords that were removed
            record = record.with_keywords(embedded.keywords, embedded.guesses)
        record = record.with_files(
            lambda file: file.but(keywords=distinct([*embedded.keywords, *file.keywords]))
        )
    return record.but(
        unread=False, pixels=look.pixels, media_type=look.media_type, facts=facts.updated(look.size)
    )


def _without_erased(collection: Collection, write: Write, record: ImageRecord) -> ImageRecord:
    """A picture that was erased from the trash stays out when its metadata is edited."""
    for file in record.files:
        if place := file.place:
            erased = folders.erased(collection, place.folder)
            if (mark := erased.get(blind(file.name))) and mark.pixels == record.pixels:
                erased.put(write, blind(file.name), mark.but(stamp=place.stamp, sha256=file.sha256))
                record = record.replacing(file, None)
    return record


def _stage_failure(collection: Collection, write: Write, record: ImageRecord, cause: str) -> None:
    if record.task:
        note_failure(collection, write, record.row, cause)
    for file in record.present_files:
        if file.place:
            stage_unreadable(collection, write, file, cause)


def stage_unreadable(collection: Collection, write: Write, file: FileRecord, cause: str) -> None:
    """A watched file is broken, or with no cause is no picture. Its image waits for it."""
    assert file.place
    failure = folders.Failure(stamp=file.place.stamp, cause=cause)
    table = folders.failures if cause else folders.passed_over
    table(collection, file.place.folder).put(write, file.name, failure)
    for holder, held in holders(collection, write, file):
        write.put(holder.replacing(held, held.gone_missing()))
