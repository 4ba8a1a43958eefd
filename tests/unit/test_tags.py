import pytest

from lookalike import tags


def test_a_path_is_matched_whatever_its_case_and_spaces():
    assert tags.tag_key(" Places | DÄNEMARK|| ") == tags.tag_key("places|da\u0308nemark")
    assert tags.tag_key("People|Family|Rose") != tags.tag_key("Nature|Plants|Rose")
    assert tags.levels("|") == ["|"]


def test_a_tag_implies_its_ancestors():
    assert tags.with_ancestors(["A|b|c", "a|B|d", "e"]) == ["A", "A|b", "A|b|c", "a|B|d", "e"]
    assert tags.most_specific(["a", "A|b|c", "a|b", "c"]) == ["A|b|c", "c"]


@pytest.mark.parametrize(
    ("wanted", "is_covered"),
    [
        ("people", True),
        ("People | Family", True),
        ("People|Family|Rose", True),
        ("family", True),
        ("Rose", True),
        ("Nature|Plants|Rose", False),
        ("People|Fam", False),
        ("People|Family|Rose|young", False),
    ],
)
def test_a_filter_names_a_path_or_any_level(wanted, is_covered):
    assert tags.covers(wanted, "People|Family|Rose") is is_covered


def test_flat_copies_of_levels_make_no_further_tags():
    found = ["birds", "Wren", "garden", "Birds|Wren", "Birds|Wren|young"]
    assert tags.without_flat_copies(found) == ["garden", "Birds|Wren", "Birds|Wren|young"]


def test_a_branch_moves_with_all_below_it_and_nothing_beside_it():
    before = ["bird", "Bird|Wren", "birds|Wren", "Toys|bird"]
    after = [tags.moved(tag, "bird", "Animals | Bird") for tag in before]
    assert after == ["Animals|Bird", "Animals|Bird|Wren", "birds|Wren", "Toys|bird"]
