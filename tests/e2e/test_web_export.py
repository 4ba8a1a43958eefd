from playwright.sync_api import expect

from tests.support.exiftool import packet, tags_of
from tests.support.stack import eventually
from tests.support.watching import photo, write
from tests.support.web import answer, look_at


def test_a_watched_folder_is_previewed_exported_to_and_kept_in_step(
    stack, collection, visit, tmp_path
):
    write(tmp_path, {"a.jpg": photo(1), "b.jpg": photo(2), "b.xmp": packet(["<b>quay"])})
    stack.client.wait(collection.watch(tmp_path))
    ids = {image.name: image.id for image in collection.export()}
    collection.edit(ids["a.jpg"], add_tags=["Birds|Wren"])
    collection.edit(ids["b.jpg"], remove_tags=["<b>quay"])
    page = visit(collection, "/export")
    page.get_by_role("button", name="Preview").click()
    answer(page, "Preview")
    changes = page.get_by_role("list", name="Changes")
    expect(changes).to_contain_text("a.jpg.xmp: +Birds|Wren")
    expect(changes).to_contain_text("b.xmp: −<b>quay")
    assert not (tmp_path / "a.jpg.xmp").exists()
    look_at(page, "export")

    page.get_by_role("button", name="Export now").click()
    page.get_by_label("Allow Lookalike to change this folder").check()
    answer(page, "Export")
    expect(page.get_by_text("2 files written")).to_be_visible()
    assert tags_of(tmp_path / "a.jpg.xmp")["HierarchicalSubject"] == "Birds|Wren"

    page.get_by_role("button", name="Keep in step").click()
    page.get_by_label("Write the tags").select_option("embed")
    answer(page, "Save")
    expect(page.get_by_text("written into the files as they change")).to_be_visible()
    eventually(lambda: "Subject" in tags_of(tmp_path / "a.jpg"))


def test_the_hierarchy_of_flat_tags_is_restored_and_undone(collection, visit, tmp_path):
    write(tmp_path, {"a.jpg": photo(1, "Birds|Wren")})
    collection.add(tmp_path)
    [image] = collection.export()
    collection.edit(image.id, remove_tags=["Birds|Wren"], add_tags=["Birds", "Wren"])
    page = visit(collection, "/export")
    page.get_by_role("button", name="Restore their hierarchy").click()
    expect(page.get_by_text("Restored the paths of 1 image")).to_be_visible()
    assert collection.get(image.id).tags == ["Birds|Wren"]
    page.get_by_role("button", name="Undo").click()
    eventually(lambda: collection.get(image.id).tags == ["Birds", "Wren"])
