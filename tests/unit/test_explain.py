"""Invalid input is explained in words that a page can show as they are."""

import pytest
from pydantic import ValidationError

from lookalike import limits
from lookalike.schemas.base import explain, faults_of
from lookalike.schemas.images import Edits

LONGEST = limits.MAX_TAG_LENGTH


@pytest.mark.parametrize(
    ("edit", "field", "detail"),
    [
        ({"add_tags": [" "]}, "add_tags.0", "A tag cannot be empty"),
        ({"add_tags": ["x" * 999]}, "add_tags.0", f"A tag has at most {LONGEST} characters"),
        ({"add_tags": "sea"}, "add_tags", "“add_tags” must be a valid list"),
        (
            {"set_attributes": {"": 1}},
            "set_attributes..[key]",
            "An attribute's name cannot be empty",
        ),
        ({"ad_tags": []}, "ad_tags", "There is no field “ad_tags”"),
        ({"id": "7"}, "id", "An image's id is 64 hexadecimal digits in lower case"),
    ],
)
def test_a_fault_is_a_plain_sentence_and_a_place(edit, field, detail):
    with pytest.raises(ValidationError) as raised:
        Edits.model_validate({"edits": [{"id": "0" * 64} | edit]})
    assert [(it.field, it.detail) for it in faults_of(raised.value)] == [
        (f"edits.0.{field}", detail)
    ]
    assert explain(raised.value) == f"edits.0.{field}: {detail}"
