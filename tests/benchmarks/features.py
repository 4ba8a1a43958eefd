"""Each feature through HTTP, the client, the command and the page, at two sizes.

A collection holds synthetic images, and a watched folder of drawn pictures and their copies.
"""

import io
import shutil
from functools import partial

from lookalike.schemas.images import ImageEdit, ManifestEntry
from tests.benchmarks.bench import report, settle
from tests.benchmarks.filling import real_vectors, synthetic_collection, synthetic_id
from tests.benchmarks.interfaces import Feature, interfaces
from tests.benchmarks.scale import refit
from tests.support.pictures import COLOURS, encoded, jpeg, scene

SIZES = (1_000, 100_000)
PAIRS = 24
TILES, GROUPS, TOAST = (".tile", ""), (".group", ""), (".toast", "")


def features(bench):
    real, root = real_vectors(bench), _folder_of_pairs(bench.work / "pairs")
    with bench.fresh_stack(refit_seconds=86_400) as stack:
        for size in sorted({min(size, bench.million) for size in SIZES}):
            collection = synthetic_collection(bench, stack, real, size)
            refit(stack, collection)
            stack.client.wait(collection.watch(root))
            stack.client.wait(collection.suggest())
            settle(stack)
            report(f"ms, among {size:,} images", "  HTTP client command   page")
            with interfaces(stack, collection) as ways:
                _report("the app's first load", [None, None, None, ways.first_load()])
                for group in (_finding, _duplicates, _files, _vocabulary):
                    for feature in group(stack, collection, root):
                        _report(feature.title, ways.measure(feature))
            settle(stack)


def _report(title, times):
    report(title, " ".join(f"{ms:6.0f}" if ms else f"{'-':>6}" for ms in times))


def _folder_of_pairs(root):
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("large", "small", "again"):
        (root / folder).mkdir(parents=True)
    for seed in range(PAIRS):
        picture = scene(seed, list(COLOURS)[seed % len(COLOURS)], (640, 480))
        (root / f"large/{seed}.jpg").write_bytes(encoded(picture, quality=95))
        (root / f"small/{seed}.jpg").write_bytes(encoded(picture.resize((320, 240))))
    shutil.copy(root / "large/0.jpg", root / "again")
    return root


def _button(name, within=""):
    """The gesture of a single click."""

    def gesture(page, _):
        scope = page.locator(within) if within else page
        (button := scope.get_by_role("button", name=name, exact=True).first).wait_for()
        return button.click

    return gesture


def _asked(opener, agree, label=None, value=None):
    """The gesture of a button that opens a question."""

    def gesture(page, number):
        page.get_by_role("button", name=opener.format(number), exact=True).first.click()
        if label:
            page.locator(".question").get_by_label(label).first.fill(value.format(number))
        return _button(agree, ".question")(page, number)

    return gesture


def _finding(stack, collection, root):
    def year(number):
        return 1996 + number % 20

    large = {it.name: it.id for it in collection.find(folder="large")}
    yield Feature(
        "the library by date",
        lambda n: collection.search(sort="-taken", k=100, offset=n),
        lambda n: ("search", "--sort", "-taken", "-k", 100, "--offset", n),
        lambda n: f"/?at={year(n)}-06",
        shows=TILES,
    )
    yield Feature(
        "a list by date, place and folder",
        lambda n: collection.search(
            facts={"taken": {"gte": year(n) - 9}, "country": "Denmark"}, folder="Scans"
        ),
        lambda n: (
            *("search", "--fact", f"taken>={year(n) - 9}"),
            *("--fact", "country=Denmark", "--folder", "Scans"),
        ),
        lambda n: f"/?from={year(n) - 9}&country=Denmark&folder=Scans",
        shows=TILES,
    )
    yield Feature(
        "counts by camera, from a year on",
        lambda n: collection.facets("camera", facts={"taken": {"gte": year(n)}}),
        lambda n: ("facets", "camera", "--fact", f"taken>={year(n)}"),
        lambda n: f"/?from={year(n)}",
        lambda page, n: page.locator("#main").get_by_text("Camera", exact=True).first.click,
        ("#main", "Maker Model"),
    )
    yield Feature(
        "a search by new words",
        lambda n: collection.search(text=f"a tiger {collection.name} {n}"),
        lambda n: ("search", "--looser", f"a tiger {collection.name} {n}"),
        lambda n: f"/?looser&q=a tiger {collection.name} {n}",
        shows=TILES,
    )
    yield Feature(
        "a search by id",
        lambda n: collection.search(like=[synthetic_id(n)]),
        lambda n: ("search", "--like", synthetic_id(n)),
        lambda n: f"/?looser&like={synthetic_id(n)}",
        shows=TILES,
    )
    yield Feature(
        "a search for copies",
        lambda n: collection.search(like=[large[f"large/{n % PAIRS}.jpg"]], copies=True),
        lambda n: ("search", "--copies", "--like", large[f"large/{n % PAIRS}.jpg"]),
        lambda n: f"/?copies&like={large[f'large/{n % PAIRS}.jpg']}",
        shows=TILES,
    )
    yield Feature(
        "named clusters",
        lambda n: collection.clusters(k=20),
        lambda n: ("clusters", "-k", 20),
        lambda n: "/explore",
    )


def _duplicates(stack, collection, root):
    ids = {it.name: it.id for folder in ("large", "small") for it in collection.find(folder=folder)}
    seeds = iter(range(1, PAIRS))

    def pair():
        seed = next(seeds)
        return ids[f"large/{seed}.jpg"], ids[f"small/{seed}.jpg"]

    def listed(_):
        return "/duplicates?kind=copies"

    yield Feature(
        "the groups of duplicates",
        lambda n: collection.duplicates(),
        lambda n: ("duplicates", "--last"),
        listed,
        shows=GROUPS,
    )
    yield Feature(
        "copied folders",
        lambda n: collection.copied_folders(),
        lambda n: ("duplicates", "folders"),
        lambda n: "/duplicates?kind=identical",
        shows=("#main", "all in"),
    )
    yield Feature(
        "the differences of two pictures",
        lambda n: collection.differences(ids["large/0.jpg"], ids["small/0.jpg"]),
        None,
        listed,
        _button("Compare"),
        (".sheet", ""),
    )
    yield Feature(
        "a preview of settling in bulk",
        lambda n: collection.settling_plan("copies"),
        lambda n: ("duplicates", "clear", "copies"),
    )
    yield Feature(
        "settle a group",
        lambda n: collection.settle(*pair()),
        lambda n: ("duplicates", "settle", *pair()),
        listed,
        _asked("Delete 1, keep 1", "Delete"),
        TOAST,
    )
    yield Feature(
        "not duplicates",
        lambda n: collection.not_duplicates([it.id for it in _first_group(collection)]),
        lambda n: ("duplicates", "dismiss", *(it.id for it in _first_group(collection))),
        listed,
        _button("Not duplicates"),
        TOAST,
    )


def _first_group(collection):
    return collection.duplicates(kind="copies", k=1).groups[0].images


def _files(stack, collection, root):
    [folder] = collection.folders()
    in_folder = next(collection.find(folder="large")).id

    def newest(_=None):
        return collection.images(k=1).images[0].id

    def new_file(number):
        (path := root.with_name("new.jpg")).write_bytes(jpeg([number, len(collection.name)]))
        return path

    def choose_file(page, number):
        page.get_by_label("Files to import").set_input_files(new_file(number))
        return _button("Start the import")(page, number)

    def restore_first(page, number):
        page.locator(f".tile[data-id='{synthetic_id(number)}']").hover()
        return page.get_by_role("button", name=f"IMG_{number:07}.jpg").first.click

    def type_tag(page, number):
        (field := page.get_by_role("combobox", name="Add a tag")).fill(f"typed{number}")
        return partial(field.press, "Enter")

    yield Feature(
        "add a picture, until it is searchable",
        lambda n: stack.upload(collection, [new_file(n)], [ManifestEntry(key=str(n))]),
        lambda n: ("add", new_file(n)),
        lambda n: "/import",
        choose_file,
        ("#main", "1 added"),
    )
    yield Feature(
        "the folders", lambda n: collection.folders(), lambda n: ("folders",), lambda n: "/folders"
    )
    yield Feature(
        f"a scan of {2 * PAIRS + 1} files",
        lambda n: stack.client.wait(collection.scan()),
        lambda n: ("scan",),
    )
    yield Feature(
        "tag an image",
        lambda n: collection.edit(in_folder, add_tags=[f"typed{n}"]),
        lambda n: ("edit", in_folder, "--add", f"typed{n}"),
        lambda n: f"/?image={in_folder}",
        type_tag,
        ("dialog[open]", "typed{}"),
    )
    yield Feature(
        "delete an image",
        lambda n: collection.delete(newest()),
        lambda n: ("delete", newest()),
        lambda n: f"/?image={newest()}",
        _asked("Delete", "Delete"),
        TOAST,
    )
    yield Feature(
        "the trash", lambda n: collection.trash(), lambda n: ("trash",), lambda n: "/trash"
    )
    yield Feature(
        "restore an image",
        lambda n: collection.restore(synthetic_id(n)),
        lambda n: ("trash", "restore", synthetic_id(n)),
        lambda n: "/trash",
        restore_first,
        TOAST,
        before=lambda n: collection.delete(synthetic_id(n)),
    )
    yield Feature(
        "a preview of the folder's sidecars",
        lambda n: stack.client.wait(collection.export_watched(folder.id, dry_run=True)),
        lambda n: ("export", root, "--dry-run"),
        lambda n: "/export",
        _asked("Preview", "Preview"),
        ("#main", ".xmp"),
        turns=1,
    )
    yield Feature(
        "export all as CSV",
        lambda n: collection.export_as("csv", io.BytesIO()),
        lambda n: ("export", "--format", "csv"),
        turns=1,
    )


def _vocabulary(stack, collection, root):
    def tag_a_hundred(number):
        rows = range(501, 601)
        collection.edit_many(
            [ImageEdit(id=synthetic_id(it), add_tags=[f"a{number}"]) for it in rows]
        )

    def found(gesture, page, number):
        page.get_by_label("Find a tag").fill(f"a{number}")
        return gesture(page, number)

    def tree(_):
        return "/vocabulary"

    yield Feature("the tags", lambda n: collection.tags(), lambda n: ("tags",), tree)
    yield Feature(
        "the keyword list", lambda n: collection.export_keywords(), lambda n: ("tags", "export")
    )
    yield Feature(
        "suggestions of a tag",
        lambda n: collection.suggestions(tag="sky", k=20),
        lambda n: ("tags", "suggestions", "sky"),
        lambda n: "/review?tag=sky",
    )
    yield Feature(
        "images to review",
        lambda n: collection.to_review(),
        lambda n: ("tags", "review"),
        lambda n: "/?teaching",
        shows=TILES,
    )
    yield Feature(
        "how far a tag can be trusted",
        lambda n: collection.trust("sky"),
        lambda n: ("tags", "trust", "sky"),
    )
    for title, call, command, gesture in (
        (
            "rename a tag of 100 images",
            lambda n: collection.rename_tags([f"a{n}"], f"b{n}"),
            lambda n: ("tags", "rename", f"a{n}", f"b{n}"),
            _asked("Rename or merge a{}", "Rename", "New name", "b{}"),
        ),
        (
            "move it below another",
            lambda n: collection.move_tags([f"a{n}"], "c"),
            lambda n: ("tags", "move", f"a{n}", "--under", "c"),
            _asked("Move a{}", "Move", "Below", "c"),
        ),
        (
            "give it a synonym",
            lambda n: collection.set_synonyms(f"a{n}", [f"d{n}"]),
            lambda n: ("tags", "synonyms", f"a{n}", f"d{n}"),
            _asked("Synonyms of a{}", "Save", "Synonyms, one a line", "d{}"),
        ),
    ):
        yield Feature(title, call, command, tree, partial(found, gesture), TOAST, tag_a_hundred)
    yield Feature(
        "undo such a change",
        lambda n: collection.undo(collection.steps(k=1).steps[0].step),
        lambda n: ("undo", collection.steps(k=1).steps[0].step),
        lambda n: "/trash?show=changes",
        lambda page, n: page.get_by_role("button", name=f"Undo “a{n}”").click,
        TOAST,
        before=lambda n: (tag_a_hundred(n), collection.rename_tags([f"a{n}"], f"b{n}")),
    )
    yield Feature(
        "rename a tag of 15% of all",
        lambda n: collection.rename_tags(["water"], "sea water"),
        turns=1,
    )
    yield Feature(
        "accept all suggestions from 50%", lambda n: collection.accept_suggestions(0.5), turns=1
    )
