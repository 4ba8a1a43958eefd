import pytest
from playwright.sync_api import expect

from tests.support.pictures import encoded, scene
from tests.support.web import look_at


def test_the_part_of_the_query_that_matched_is_framed(stack, collection, colours, visit):
    room = scene(99, "red", (640, 480))
    room.paste(scene([5, len("blue")], "blue").resize((260, 195)), (330, 60))
    [stored] = stack.upload(collection, [encoded(room, quality=90)])
    page = visit(collection, "/", like=stored.id, tag="blue")
    page.get_by_label("Look in parts").check()
    expect(page.locator(".tile").first).to_have_attribute("data-id", colours["blue"][5])
    expect(frame := page.locator(".matched")).to_be_visible()
    box, whole = frame.bounding_box(), page.locator(".cropper").bounding_box()
    place = [(box["x"] - whole["x"]) / whole["width"], box["width"] / whole["width"]]
    assert place == pytest.approx([330 / 640, 260 / 640], abs=0.03)
    look_at(page, "regions")
