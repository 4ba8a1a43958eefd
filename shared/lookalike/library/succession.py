"""New bytes that are no new image: a file whose metadata or whose pixels have been edited."""

from collections.abc import Callable

from lookalike.library.arrivals import departed, forked, living_first, with_facts
from lookalike.library.identity import continued, free_id, holders, retired, same_slot, vacate
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.tagged import GUESSED, KEYWORDS
from lookalike.storage import index
from lookalike.storage.collection import Collection
from lookalike.storage.write import Write

_TWINS = 50  # looked at; only blank frames come in greater numbers


def twins_of(collection: Collection, pixels: str) -> list[int]:
    return collection.rows_under([index.of_pixels(pixels)], _TWINS)[0]


def slot_holders(collection: Collection, write: Write, new: ImageRecord) -> list[ImageRecord]:
    """The images whose place it takes."""
    found = (it for file in new.present_files for it, _ in holders(collection, write, file))
    return list(
        {it.row: it for it in found if it.row != new.row and it.stage != "accepted"}.values()
    )


def settle(
    collection: Collection, write: Write, new: ImageRecord, is_edit_of: Callable[[int], bool]
) -> ImageRecord:
    """Stage an image that has just been decoded, as the successor of an earlier one if it is that.

    `is_edit_of(row)` says whether it still shows the picture of that row.
    """
    rivals = slot_holders(collection, write, new)
    same = next((it for it in rivals if it.pixels == new.pixels), None)
    if earlier := same or _wanderer(collection, write, new):
        write.erase(new)
        settled = _absorbing(collection, earlier, new)
    elif earlier := next((it for it in rivals if is_edit_of(it.row)), None):
        settled = _succeeding(collection, write, earlier, new)
    else:
        settled = new
    write.put(settled)
    for file in new.present_files:
        vacate(collection, write, settled, file)
    return settled


def _wanderer(collection: Collection, write: Write, new: ImageRecord) -> ImageRecord | None:
    """The image with these very pixels, if the file is one of its own, moved or sent again."""
    if not new.pixels or (new.facts.frames or 1) > 1:  # the digest is of the first frame
        return None
    twins = collection.watch(write, twins_of(collection, new.pixels)).values()
    for twin in sorted((it for it in twins if it.row != new.row), key=lambda it: it.trashed):
        for file in new.present_files:
            if _old_entry(twin, new, file) or departed(collection, twin, file):
                return twin
    return None


def _old_entry(earlier: ImageRecord, new: ImageRecord, file: FileRecord) -> FileRecord | None:
    def is_former_self(old: FileRecord) -> bool:
        if file.place:  # moved as well
            return old.missing
        # Cameras reuse names, and a lens cap makes the same picture every time.
        is_resent = old.present and old.name == file.name and earlier.facts.taken == new.facts.taken
        return is_resent and not (file.key or old.key or old.place)

    in_slot = (old for old in earlier.files if same_slot(file, old))
    return next(in_slot, None) or next(filter(is_former_self, living_first(earlier.files)), None)


def _absorbing(collection: Collection, earlier: ImageRecord, new: ImageRecord) -> ImageRecord:
    """`earlier` with the files of `new` in place of their former selves."""
    guesses = [tag for tag, origin in new.tags.items() if origin == GUESSED]
    for file in new.files:
        old = _old_entry(earlier, new, file)
        if file.place and not old:
            earlier, old = forked(collection, earlier, file)
        earlier = continued(with_facts(earlier, old, new.facts), old, file, guesses)
    return earlier.gaining(new.withdrawn(new.tags, KEYWORDS, GUESSED))


def _succeeding(
    collection: Collection, write: Write, earlier: ImageRecord, new: ImageRecord
) -> ImageRecord:
    """`new` with the tags of `earlier`; and with its id, unless another file still shows that."""
    olds = [old for old in earlier.files if any(same_slot(file, old) for file in new.files)]
    bare = [old.but(stored=None) for old in olds]  # stored bytes stay with the pixels they show
    own = {name: getattr(new, name) for name in ("row", "stage", "task", "media_type", "pixels")}
    heir = _absorbing(collection, earlier.but(**own, files=bare, suggested=()), new)
    earlier = earlier.with_files(lambda it: retired(it) if any(it is old for old in olds) else it)
    if earlier.shown:
        heir = heir.but(id=new.id, added=new.added)
    elif not earlier.trashed:  # it waits for a missing file, under an id of its own
        write.put(heir)
        earlier = earlier.but(id=free_id(collection, write, earlier.file.sha256, earlier.row))
    write.put(earlier)
    return heir
