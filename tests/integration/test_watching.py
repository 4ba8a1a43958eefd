"""Watched folders through the running service."""

import json
import os

from tests.faults.shuffling import Shuffler
from tests.support.stack import eventually
from tests.support.watching import photo, write


def test_the_library_follows_random_changes_and_unmounts(stack, collection, tmp_path):
    folder = Shuffler(tmp_path / "photos", int(os.environ.get("TEST_SEED", 0)))
    stack.client.wait(collection.watch(folder.root))
    for number in range(int(os.environ.get("TEST_ROUNDS", 3))):
        assert folder.differences(list(collection.export())) == [], folder.log[-12:]
        folder.curate(collection.edit)
        if number % 4 == 1:
            folder.unmount()
            stack.client.wait(collection.scan())
            assert folder.differences(list(collection.export())) == []
            assert any("is offline" in problem for problem in stack.client.status().problems)
            like = next(iter(folder.present.values())).id
            assert len(collection.search(like=[like], k=100).results) == len(folder.present) - 1
            assert collection.download(like, "preview")
        folder.change(5)
        stack.client.wait(collection.scan())
    assert folder.differences(list(collection.export())) == [], folder.log[-12:]


def test_changes_show_with_no_scan_and_the_folder_is_never_written(stack, collection, tmp_path):
    write(tmp_path, {"old/a.jpg": photo(1), "broken.jpg": b"\xff\xd8\xff"})
    watched = stack.cli("watch", tmp_path, "-c", collection.name, "--json", check=False)
    [folder] = json.loads(watched.stdout)
    assert (watched.returncode, folder["files"], folder["online"]) == (1, 1, True)
    assert "Failed: broken.jpg" in watched.stderr

    write(tmp_path, {"new/deep/b.jpg": photo(2, "sea")})
    (tmp_path / "old").rename(tmp_path / "2019")
    (tmp_path / "broken.jpg").unlink()

    def found():
        return [it.name for it in collection.search(photo(2)).results]

    eventually(lambda: found() == ["new/deep/b.jpg", "2019/a.jpg"])
    assert "2 files" in stack.cli("scan", "-c", collection.name).stdout

    stack.cli("delete", tmp_path / "2019/a.jpg", "-c", collection.name)
    stack.client.wait(collection.scan())
    assert found() == ["new/deep/b.jpg"]
    files = {it: it.read_bytes() for it in tmp_path.rglob("*") if it.is_file()}
    assert list(files.values()) in ([photo(1), photo(2, "sea")], [photo(2, "sea"), photo(1)])


def test_only_the_owner_adds_a_folder_and_not_the_data_folder(stack, collection, tmp_path):
    path, writer = f"/api/v1/collections/{collection.name}/folders", stack.client.issue_key("app")
    assert stack.http_with(writer.key).post(path, json={"path": str(tmp_path)}).status_code == 403
    stack.client.revoke_key(writer.id)
    refused = stack.http.post(path, json={"path": str(stack.data / "objects")})
    assert (refused.status_code, "data folder" in refused.json()["detail"]) == (422, True)
    assert "absolute" in stack.http.post(path, json={"path": "photos"}).json()["detail"]
    assert collection.folders() == []
