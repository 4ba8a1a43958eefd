"""The round trip between tags here and keywords on disk, with ExifTool as the other program."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from lookalike import metadata
from lookalike.errors import BadInput, Conflict
from lookalike.schemas.images import ImageEdit, ManifestEntry
from lookalike.storage.migration import upgraded_record
from tests.support.exiftool import edit, exiftool, packet, tags_of
from tests.support.pictures import jpeg
from tests.support.stack import eventually

VOCABULARY = [
    *("People|Family|Rose", "Nature|Plants|Rose", "Places|Dänemark|Odense", "Places|Italy"),
    *("AC/DC", "Smith, John", "東京", "R&D <1>", "quay"),
]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for seed, name in enumerate("ab"):
        (folder / f"{name}.jpg").write_bytes(jpeg(seed))
    return folder


def by_name(collection):
    return {name: image for image in collection.export() for name in image.names}


def tags(collection, name="a.jpg"):
    return set(by_name(collection)[name].tags)


def change(collection, name="a.jpg", **edits):
    collection.edit(by_name(collection)[name].id, **edits)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed(value):
    return set(value) if isinstance(value, list) else {value} - {None}


def set_keywords(path, keywords):
    """ExifTool's arguments to save them as darktable and Lightroom do."""
    words = {word for keyword in keywords for word in keyword.split("|")}
    return [
        *(f"-HierarchicalSubject={it}" for it in sorted(keywords) or [""]),
        *(f"-Subject={it}" for it in sorted(words) or [""]),
        *("-overwrite_original", path, "-execute"),
    ]


@pytest.mark.parametrize("way_in", ["add", "watch"])
def test_after_random_edits_on_both_sides_they_agree(stack, collection, tmp_path, way_in):
    """The other program edits the file, as Lightroom does, or the sidecar, as darktable does."""
    chance, names = random.Random(way_in), [f"{number}.jpg" for number in range(10)]

    def on_disk():
        found = json.loads(exiftool("-json", "-HierarchicalSubject", tmp_path))
        return {Path(it["SourceFile"]).name: listed(it.get("HierarchicalSubject")) for it in found}

    def save(keywords):
        exiftool(*(it for name in keywords for it in set_keywords(tmp_path / name, keywords[name])))

    def read_again():
        if way_in == "watch":
            stack.client.wait(collection.watch(tmp_path))
        else:
            assert collection.add(tmp_path).complete

    agreed = {name: set(chance.sample(VOCABULARY, 2)) for name in names}
    for seed, name in enumerate(names):
        (tmp_path / name).write_bytes(jpeg(seed))
    save({name + chance.choice(["", ".xmp"]): agreed[name] for name in names})
    read_again()
    held = on_disk()
    for turn, embed in enumerate([False, True, False, False, True, True]):
        images, edits, saved = by_name(collection), [], {}
        for name, last in agreed.items():
            picked = chance.sample(VOCABULARY, 4)
            ours, theirs = (set(picked[at : at + chance.randint(0, 2)]) for at in (0, 2))
            taken_off = {chance.choice(["remove_tags", "reject_tags"]): sorted(ours & last)}
            edits.append(ImageEdit(id=images[name].id, add_tags=sorted(ours - last), **taken_off))
            place = chance.choice([it for it in (name, f"{name}.xmp") if it in held])
            if theirs:
                saved[place] = held[place] ^ theirs
            agreed[name] = ((last ^ ours) - (theirs & held[place])) | (theirs - held[place])
        save(saved)
        collection.edit_many(edits)
        if turn in (0, 3, 4):
            read_again()

        before = contents(tmp_path)
        planned = collection.export_to(tmp_path, embed, dry_run=True)
        assert contents(tmp_path) == before
        report = collection.export_to(tmp_path, embed)
        assert report.problems == []
        assert way_in == "watch" or report.changes == planned.changes  # a scan may come between
        assert {name: set(it.tags) for name, it in by_name(collection).items()} == agreed
        held = on_disk()
        for name, keywords in agreed.items():
            assert held.get(f"{name}.xmp", held[name]) == keywords
            assert held[name] == keywords or not embed

        before = contents(tmp_path)
        assert collection.export_to(tmp_path, embed).changes == []
        assert contents(tmp_path) == before


def test_a_removal_on_disk_is_reported_and_can_be_undone(collection, folder):
    collection.add(folder, tags=["cat", "dog"])
    collection.export_to(folder)
    edit("-Subject-=cat", "-Subject+=lynx", folder / "a.jpg.xmp")
    report = collection.export_to(folder)
    [changed] = report.changes
    assert (changed.name, changed.added_here, changed.removed_here) == ("a.jpg", ["lynx"], ["cat"])
    collection.undo(report.step)
    collection.export_to(folder)
    assert tags(collection) == {"cat", "dog"} == set(tags_of(folder / "a.jpg.xmp")["Subject"])


def test_a_lost_sidecar_an_old_copy_or_a_stripped_file_takes_no_tag_away(collection, folder):
    (folder / "a.jpg.xmp").write_bytes(packet(["old"]))
    collection.add(folder)
    copy = shutil.copytree(folder, folder.with_name("copy"))
    change(collection, add_tags=["new"])
    change(collection, "b.jpg", add_tags=["mine"])
    collection.export_to(folder, embed=True)
    (folder / "a.jpg.xmp").unlink()
    edit("-all=", folder / "b.jpg")
    for each in (folder, copy, folder):
        assert collection.export_to(each).problems == []
        assert (tags(collection), tags(collection, "b.jpg")) == ({"old", "new"}, {"mine"})
        assert tags_of(each / "b.jpg.xmp")["Subject"] == "mine"


def test_a_keyword_in_the_file_that_was_removed_here_stays_away_elsewhere(
    stack, collection, folder
):
    edit("-Subject=wrong", "-Subject=right", folder / "a.jpg")
    collection.add(folder)
    change(collection, remove_tags=["wrong"])
    original = (folder / "a.jpg").read_bytes()
    collection.export_to(folder)
    assert (folder / "a.jpg").read_bytes() == original
    other = stack.client.create_collection(f"{collection.name}-2", ["classic"])
    other.add(folder)
    assert tags(other) == tags(collection) == {"right"}
    other.drop()


def test_a_keyword_taken_out_of_a_file_that_was_then_added_again_is_not_put_back(
    collection, folder
):
    edit("-Subject=wrong", "-Subject=right", folder / "a.jpg")
    collection.add(folder)
    edit("-Subject-=wrong", folder / "a.jpg")
    collection.add(folder)
    collection.export_to(folder)
    assert tags(collection) == {"right"} == {tags_of(folder / "a.jpg.xmp")["Subject"]}


def test_a_keyword_typed_anew_returns_although_the_file_has_older_notes(collection, folder):
    collection.add(folder, tags=["cat", "dog"])
    collection.export_to(folder, embed=True)
    change(collection, remove_tags=["cat"])
    collection.export_to(folder)
    edit("-Subject+=cat", folder / "a.jpg.xmp")
    collection.export_to(folder)
    assert tags(collection) == {"cat", "dog"}


def test_identical_files_are_kept_alike(collection, folder):
    shutil.copy(folder / "a.jpg", folder / "twin.jpg")
    collection.add(folder, tags=["cat"])
    collection.export_to(folder)
    edit("-Subject=lynx", folder / "twin.jpg.xmp")
    collection.export_to(folder)
    assert tags(collection) == {"lynx"} == {tags_of(folder / "a.jpg.xmp")["Subject"]}


@pytest.mark.parametrize("form", ["sidecars", "embedded", "csv", "jsonl"])
def test_a_guess_comes_back_as_a_guess(stack, collection, folder, form):
    entry = ManifestEntry(name="a.jpg", tags=["Birds"], bulk_tags=["Birds|Wren", "hedge"])
    stack.upload(collection, [jpeg(0)], [entry])
    labels = folder.with_name(f"labels.{form}") if form in ("csv", "jsonl") else None
    if labels:
        stack.cli("export", labels, "-c", collection.name)
    else:
        collection.export_to(folder, embed=form == "embedded")
    other = stack.client.create_collection(f"{collection.name}-2", ["classic"])
    assert other.add(folder, labels=labels).complete
    image = by_name(other)["a.jpg"]
    assert (image.tags, image.bulk_tags) == (entry.tags + entry.bulk_tags, entry.bulk_tags)
    other.drop()


def test_what_cannot_be_done_safely_is_reported_and_stops_nothing_else(collection, folder):
    for seed, name in enumerate(["broken.jpg", "gone.jpg", "linked.jpg"], 2):
        (folder / name).write_bytes(jpeg(seed))
    collection.add(folder, tags=["cat"])
    (folder / "b.jpg").write_bytes(jpeg(9))
    (folder / "gone.jpg").unlink()
    (folder / "broken.xmp").write_bytes(packet(["cat"])[:-30])
    (outside := folder.with_name("outside.xmp")).write_bytes(packet())
    (folder / "linked.jpg.xmp").symlink_to(outside)
    before = contents(folder)
    report = collection.export_to(folder)
    assert (report.written, report.elsewhere) == (1, 1)
    assert [problem[:48] for problem in sorted(report.problems)] == [
        "b.jpg: the file of that name is another image, o",
        "broken.jpg: its sidecar broken.xmp is not valid ",
        "linked.jpg: a link leads out of the folder, or t",
    ]
    assert contents(folder).items() - before.items() == {
        (folder / "a.jpg.xmp", (folder / "a.jpg.xmp").read_bytes())
    }


def test_an_empty_folder_gets_every_sidecar_and_no_name_leads_out(stack, collection, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "link").symlink_to(tmp_path)
    good = ["x/é.jpg", "same.jpg"]
    bad = ["same.jpg", "../a.jpg", "x/../../a.jpg", f"{tmp_path}/a.jpg", "link/a.jpg", "x" * 300]
    entries = [ManifestEntry(name=name, tags=[f"tag {at}"]) for at, name in enumerate(good + bad)]
    stack.upload(collection, [jpeg(seed) for seed in range(len(entries))], entries)
    report = collection.export_to(out)
    assert (report.written, len(report.problems)) == (len(good), len(bad))
    assert [tags_of(out / f"{name}.xmp")["Subject"] for name in good] == ["tag 0", "tag 1"]
    assert list(tmp_path.iterdir()) == [out]


def test_a_name_that_is_not_utf8_gets_its_sidecar(collection, tmp_path):
    (photo := tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(jpeg(0))
    collection.add(tmp_path, tags=["cat"])
    assert collection.export_to(tmp_path).changes[0].written == ["caf%E9.jpg.xmp"]
    assert metadata.read(None, [Path(f"{photo}.xmp").read_bytes()]).keywords == ["cat"]


def test_flat_tags_get_their_hierarchy_back_as_one_step(collection, folder):
    (folder / "a.jpg.xmp").write_bytes(packet(["quay"], ["Places|Italy|Arezzo", "quay"]))
    collection.add(folder)
    flat = ["Places", "Italy", "Arezzo"]
    change(collection, remove_tags=["Places|Italy|Arezzo"], add_tags=flat)
    assert collection.restore_hierarchy(dry_run=True).images == 1
    assert tags(collection) == {*flat, "quay"}
    restored = collection.restore_hierarchy()
    assert tags(collection) == {"Places|Italy|Arezzo", "quay"}
    collection.undo(restored.step)
    assert tags(collection) == {*flat, "quay"}


def test_an_image_from_format_1_does_not_spread_its_flat_tags(stack, collection, folder):
    paths = ["Places|Italy|Arezzo", "People|Rose"]
    (folder / "a.jpg.xmp").write_bytes(packet(["unwanted", "quay"], paths))
    stack.upload(collection, [jpeg(0)], [ManifestEntry(name="a.jpg")])
    stored = stack.store.collections.get(collection.name)
    [record] = stored.scan()
    old = {"id": record.id, "row": record.row, "added": 0, "size": 1, "names": ["a.jpg"]}
    old |= {
        "tags": ["Places", "Italy", "Arezzo", "quay"],
        "removed": ["unwanted", "people", "rose"],
    }
    stored.update([record.row], lambda _: upgraded_record(json.dumps(old)))
    assert collection.export_to(folder).problems == []
    expected = {"Places|Italy|Arezzo", "quay"}
    assert tags(collection) == set(tags_of(folder / "a.jpg.xmp")["HierarchicalSubject"]) == expected


def test_the_command_shows_what_it_would_do_and_what_it_did(stack, collection, folder):
    def export(*options):
        return stack.cli("export", folder, "-c", collection.name, *options).stdout.splitlines()

    collection.add(folder)
    change(collection, add_tags=["Birds|Wren"])
    (folder / "b.xmp").write_bytes(packet(["quay"]))
    assert export("--dry-run", "--embed") == [
        "a.jpg: to a.jpg: +Birds|Wren",
        "b.jpg: here: +quay",
        "b.jpg: to b.jpg and b.xmp: the same keywords",
        "2 to write, 0 unchanged, 0 untagged, 0 not in this folder",
    ]
    taken_in, summary, undo = export()
    assert (taken_in, summary[:22]) == ("b.jpg: here: +quay", "1 written, 1 unchanged")
    stack.cli(*undo.partition("lookalike ")[2].split())
    assert tags(collection, "b.jpg") == set()


def test_the_service_exports_to_a_watched_folder_only_where_it_may(stack, collection, folder):
    stack.client.wait(collection.watch(folder))
    [watched], before = collection.folders(), contents(folder)
    change(collection, add_tags=["cat"])
    with pytest.raises(Conflict, match="Make it writable"):
        collection.export_watched(watched.id)
    with pytest.raises(BadInput, match="Only a writable folder"):
        collection.change_folder(watched.id, keep_in_step="sidecars")
    stack.client.wait(collection.export_watched(watched.id, dry_run=True))
    [planned] = collection.exports()
    assert (planned.dry_run, planned.changes[0].added_on_disk) == (True, ["cat"])
    assert contents(folder) == before
    collection.change_folder(watched.id, writable=True)
    stack.client.wait(collection.export_watched(watched.id))
    assert collection.exports()[0].changes == planned.changes
    assert tags_of(folder / "a.jpg.xmp")["Subject"] == "cat"
    collection.delete(by_name(collection)["a.jpg"].id)
    collection.empty_trash()
    assert collection.exports() == []


def test_a_watched_folder_that_is_away_gets_no_sidecars(stack, collection, folder):
    stack.client.wait(collection.watch(folder, tags_from_folder=True))
    folder.rename(folder.with_name("unmounted"))
    folder.mkdir()
    assert (collection.export_to(folder).written, contents(folder)) == (0, {})


@pytest.mark.parametrize(("where", "holder"), [("sidecars", "a.jpg.xmp"), ("embed", "a.jpg")])
def test_a_folder_is_kept_in_step_by_itself(stack, collection, folder, where, holder):
    def on_disk():
        return (folder / holder).exists() and listed(tags_of(folder / holder).get("Subject"))

    edit("-Subject=its own", folder / "b.jpg")
    untouched = (folder / "b.jpg").read_bytes()
    stack.client.wait(collection.watch(folder, writable=True, keep_in_step=where))
    image_id = by_name(collection)["a.jpg"].id
    change(collection, add_tags=["cat", "dog"])
    eventually(lambda: on_disk() == {"cat", "dog"})
    edit("-Subject-=cat", "-Subject+=lynx", folder / holder)
    eventually(lambda: tags(collection) == {"dog", "lynx"})
    change(collection, remove_tags=["dog"])
    eventually(lambda: on_disk() == {"lynx"})
    edit("-Subject+=cat", folder / holder)
    eventually(lambda: tags(collection) == {"cat", "lynx"})
    assert by_name(collection)["a.jpg"].id == image_id
    assert {path.name for path in folder.glob("[!.]*")} == {"a.jpg", "b.jpg", holder}
    assert (folder / "b.jpg").read_bytes() == untouched


@pytest.mark.skipif(not shutil.which("darktable-cli"), reason="needs darktable")
def test_darktable_sees_an_exported_hierarchy_and_keeps_its_own_work(
    stack, collection, folder, tmp_path
):
    def darktable(run):
        """Opens the picture in a new library, which also saves the sidecar. Gives its tags."""
        settings = tmp_path / run
        core = ["--configdir", settings, "--cachedir", settings, "--library", settings / "l.db"]
        core += ["--conf", "write_sidecar_files=on import"]
        settings.mkdir()
        command = ["darktable-cli", folder / "a.jpg", settings / "out.jpg", "--core", *core]
        subprocess.run(command, check=True, capture_output=True)
        with sqlite3.connect(settings / "l.db") as library:
            library.execute("ATTACH ? AS data", [str(settings / "data.db")])
            attached = "SELECT name FROM data.tags JOIN tagged_images ON tagid = id"
            return {name for (name,) in library.execute(attached) if "darktable|" not in name}

    sidecar = Path(f"{folder}/a.jpg.xmp")
    assert darktable("first") == set()
    history = tags_of(sidecar, "-XMP-darktable:all")
    assert len(history) > 5
    collection.add(folder)
    assert tags(collection) == set()
    entry = ManifestEntry(name="a.jpg", tags=["Places|Dänemark|Odense"], bulk_tags=["quay"])
    stack.upload(collection, [jpeg(0)], [entry])
    collection.export_to(folder)
    assert tags_of(sidecar, "-XMP-darktable:all") == history
    exported = sidecar.read_bytes()
    assert darktable("second") == {"Places|Dänemark|Odense", "quay"}
    assert sidecar.read_bytes() != exported
    assert metadata.read(folder / "a.jpg", [sidecar.read_bytes()]).guesses == ["quay"]
    assert collection.export_to(folder).step is None
    assert tags(collection) == {"Places|Dänemark|Odense", "quay"}
