import json
import subprocess
import sys

import pytest

from tests.support.pictures import jpeg
from tests.support.stack import COMMAND, environment_for


@pytest.fixture
def folder(tmp_path):
    photos = tmp_path / "photos"
    for seed, name in enumerate(["sea/a.jpg", "hill/a.jpg", "hill/été 🌊 'x'.JPG"]):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        (photos / name).write_bytes(jpeg(seed, "blue" if "sea" in name else "green"))
    (photos / ".DS_Store").write_bytes(b"junk")
    return photos


def run(stack, collection, *arguments, check=True):
    return stack.cli(*arguments, "-c", collection.name, check=check)


def contents(collection):
    return {it.name: (it.tags, it.attributes) for it in collection.export()}


def test_add_names_what_failed_and_exits_non_zero(stack, collection, folder):
    (folder / "broken.jpg").write_bytes(jpeg(9)[:700])
    (folder / "labels.csv").write_text("file,tags\nsea/a.jpg,boat;sky\ngone.jpg,x\n")
    done = run(stack, collection, "add", folder, "--labels", folder / "labels.csv", check=False)
    assert done.returncode == 1
    assert "3 added, 0 already there, 1 failed" in done.stdout
    assert "broken.jpg" in done.stderr and "truncated" in done.stderr
    assert "Line 3 of the labels matches no image: gone.jpg" in done.stderr
    assert contents(collection) == {
        "sea/a.jpg": (["boat", "sky"], {}),
        "hill/a.jpg": ([], {}),
        "hill/été 🌊 'x'.JPG": ([], {}),
    }


def test_a_renamed_folder_sends_nothing_and_keeps_its_tags(stack, collection, folder):
    collection.add(folder, tags_from_folder=True)
    stored = stack.store.collections.get(collection.name)
    (folder / "sea").rename(folder / "coast")
    report = json.loads(run(stack, collection, "add", folder, "--tag", "2017", "--json").stdout)
    assert (report["added"], report["duplicates"]) == (0, 3)
    assert stored.counts().rows == 3, "no original was stored again"
    [image] = collection.images(tag="sea").images
    assert (image.names, image.tags) == (["sea/a.jpg", "coast/a.jpg"], ["sea", "2017"])


def test_search_prints_results_and_keeps_tags_from_steering_the_terminal(stack, collection, folder):
    collection.add(folder, tags=["a\x1b[2Jb"])
    printed = run(stack, collection, "search", folder / "sea/a.jpg", "-k", 1).stdout
    assert printed.split()[:3] == ["1.000", "sea/a.jpg", "a\\x1b[2Jb"]
    assert "no file typo.jpg" in run(stack, collection, "search", "typo.jpg", check=False).stderr


@pytest.mark.parametrize("name", ["tags.csv", "tags.jsonl"])
def test_an_export_imports_again_unchanged(stack, collection, folder, tmp_path, name):
    collection.add(folder, tags=["=1+1", "a;b", "line\u2028break"])
    collection.edit(collection.images().images[0].id, set_attributes={"year": 2017, "@": "-x"})
    run(stack, collection, "export", tmp_path / name)
    assert "exists" in run(stack, collection, "export", tmp_path / name, check=False).stderr
    served = stack.http.get(f"/api/v1/collections/{collection.name}/export?format={name[5:]}")
    assert served.content == (tmp_path / name).read_bytes()

    copy = stack.client.create_collection(name, ["haar"])
    assert copy.add(folder, labels=tmp_path / name).complete
    assert contents(copy) == contents(collection)


def test_sidecars_go_out_and_come_in_again(stack, collection, folder):
    collection.add(folder, tags_from_folder=True)
    assert "3 written" in run(stack, collection, "export", folder).stdout
    copy = stack.client.create_collection("from sidecars", ["haar"])
    copy.add(folder)
    assert contents(copy) == contents(collection)


def without_keywords(images):
    return [it.model_dump(exclude={"files": {"__all__": {"keywords"}}}) for it in images]


def test_adding_a_folder_again_undoes_no_correction(stack, collection, folder):
    collection.add(folder, tags=["wrong", "tpyo", "unwanted", "kept"])
    run(stack, collection, "export", folder)
    collection.rename_tags(["tpyo"], "typo")
    collection.delete_tags(["unwanted"])
    run(stack, collection, "edit", folder / "sea/a.jpg", "--reject", "wrong")
    before = without_keywords(collection.export())
    assert collection.add(folder, tags=["wrong"]).duplicates == 3
    assert without_keywords(collection.export()) == before
    collection.add(folder, tags=["unwanted"])
    assert collection.images(tag="unwanted").total == 3


@pytest.mark.parametrize("target", ["tags.xlsx", "tags.json", "mistyped/"])
def test_an_export_does_not_guess_its_format(stack, collection, tmp_path, target):
    done = run(stack, collection, "export", f"{tmp_path}/{target}", check=False)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "--format" in done.stderr


def test_the_listing_commands_print_json(stack, collection, colours):
    def printed(*arguments):
        return json.loads(run(stack, collection, *arguments, "--json").stdout)

    assert printed("recluster", "-k", 3) == [
        {"collection": collection.name, "version": 1, "clusters": 3}
    ]
    stack.cli("tags", "-c", collection.name, "merge", "green", "blue", "--into", "cool")
    assert [(it["tag"], it["images"]) for it in printed("tags")] == [("cool", 16), ("red", 8)]
    assert printed("duplicates")["found"]
    assert json.loads(stack.cli("status", "--json").stdout)["problems"] == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "No stack is running"), ({"descriptors": "sift"}, "choose from semantic, classic")],
)
def test_a_command_that_cannot_start_says_why(tmp_path, settings, cause):
    environment = environment_for(tmp_path, **settings)
    done = subprocess.run([*COMMAND, "status"], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


def test_help_loads_no_heavy_library():
    script = "import sys, lookalike_cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pydantic", "httpx2", "PIL", "redis"} & set(loaded)
