import json
from typing import get_args

import pytest
from PIL import Image, ImageFilter, ImageOps

from lookalike.schemas.audit import FindingKind
from lookalike.schemas.images import ManifestEntry
from lookalike.storage.audit import CLARITY
from lookalike_cli.audit import KINDS
from tests.benchmarks.pairs import invoice
from tests.support.data_set import flawed_data_set
from tests.support.pictures import encoded, jpeg, scene

PLANTED = {
    ("wrong-tag", "wrong.jpg", "blue", "Red", "Change to “Red”"),
    ("missing-tag", "bare.jpg", "green", None, "Add “green”"),
    ("blurred", "blurred.jpg", None, None, "Move to the trash"),
    ("blank", "blank.jpg", None, None, "Move to the trash"),
    ("leak", "small-copy.jpg", None, None, "Keep only in “test”"),
    ("leak", "green/0.jpg", None, None, "Keep only in “test”"),
    ("wrong-tag", "blue/1.jpg", "green", "blue", "Change to “blue”"),
}


@pytest.fixture
def flawed(stack, collection):
    stack.upload(collection, *flawed_data_set())
    stack.client.wait(collection.audit())
    return collection


def serious(collection):
    return [it for it in collection.findings(k=None).findings if it.kind != "outlier"]


def told(findings):
    return {(it.kind, it.image.name, it.tag, it.likelier, it.fix) for it in findings}


def test_planted_faults_are_found_fixed_and_back_after_an_undo(stack, flawed):
    found = serious(flawed)
    assert told(found) == PLANTED
    assert [it.score for it in found] == sorted((it.score for it in found), reverse=True)
    conflicts = flawed.findings(kind="conflict").findings  # listed once among all kinds
    assert told(conflicts) == {("conflict", "blue/1.jpg", "green", "blue", "Change to “blue”")}
    leaks = flawed.findings(kind="leak", k=1, offset=1)
    [leak] = leaks.findings
    assert (leaks.total, leaks.counts["blank"]) == (2, 1)
    assert (leak.splits, leak.other.name) == (["test", "train"], "red/0.jpg")

    before = list(flawed.export())
    [decided] = flawed.decide("fix", found)
    assert decided.findings == len(PLANTED) and serious(flawed) == []
    after = {name: image for image in flawed.export() for name in image.names}
    lost = {name for image in before for name in image.names} - after.keys()
    assert lost == {"blurred.jpg", "blank.jpg", "small-copy.jpg", "green/again.jpg"}
    assert (after["wrong.jpg"].tags, after["wrong.jpg"].rejected_tags) == (["Red"], ["blue"])
    assert (after["bare.jpg"].tags, after["blue/1.jpg"].tags) == (["green"], ["blue"])
    assert flawed.decide("fix", found)[0].step is None

    flawed.undo(decided.step)
    assert told(serious(flawed)) == PLANTED


def test_a_dismissal_outlasts_audits_until_it_is_undone_or_forgotten(stack, flawed):
    def blurred():
        return flawed.findings(kind="blurred").findings

    [decided] = flawed.decide("dismiss", blurred())
    stack.client.wait(flawed.audit())
    assert blurred() == []
    flawed.undo(decided.step)
    assert flawed.decide("dismiss", blurred())[0].findings == 1
    stack.client.wait(flawed.audit(afresh=True))
    assert len(blurred()) == 1


def test_findings_follow_other_edits_and_keep_no_tag_of_their_own(stack, flawed):
    flawed.rename_tags(["Red"], "crimson")
    assert ("wrong-tag", "wrong.jpg", "blue", None, "Remove “blue”") in told(serious(flawed))
    flawed.delete(flawed.findings(kind="leak").findings[1].other.id)
    assert [it.other for it in flawed.findings(kind="leak").findings] == [None]
    stored = stack.store.collections.get(flawed.name)
    assert b"green" not in stored.database.call("HGET", stored.key("audit"), "last")


def test_pictures_from_before_the_audit_are_measured_from_their_thumbnails(stack, collection):
    assert collection.findings().audited is None
    stack.client.wait(collection.audit())
    assert (collection.findings().total, bool(collection.findings().audited)) == (0, True)

    soft = encoded(scene(1).filter(ImageFilter.GaussianBlur(3)))
    in_both = ManifestEntry(attributes={"Fold": ["A", "B"]})
    files = [soft, encoded(Image.new("RGB", (99, 99))), jpeg(2)]
    stack.upload(collection, files, [ManifestEntry(), ManifestEntry(), in_both])
    stored = stack.store.collections.get(collection.name)
    assert stored.database.call("UNLINK", stored.key(f"vectors:{CLARITY}")) == 1
    stack.client.wait(collection.audit(split="fold"))
    assert {it.kind for it in collection.findings().findings} == {"blank", "blurred", "leak"}
    assert stored.database.call("HLEN", stored.key(f"vectors:{CLARITY}")) == 3

    [leak] = collection.findings(kind="leak").findings
    collection.decide("fix", [leak])
    assert collection.get(leak.id).attributes == {"Fold": "A"}


def test_two_documents_of_one_form_are_no_leak_and_a_scaled_copy_is(stack, collection):
    pages = [invoice(1, "2041"), invoice(1, "7368")]
    files = [encoded(it, "PNG") for it in (*pages, ImageOps.scale(pages[0], 0.8))]
    manifest = [ManifestEntry(attributes={"split": it}) for it in ("test", "val", "train")]
    original, _, copy = stack.upload(collection, files, manifest)
    stack.client.wait(collection.audit())
    leaks = collection.findings(kind="leak").findings
    assert [(it.id, it.other.id) for it in leaks] == [(copy.id, original.id)]


def test_the_command_lists_fixes_and_dismisses(stack, flawed):
    assert get_args(FindingKind) == KINDS
    name = ("-c", flawed.name)
    assert "blue -> Red" in stack.cli("audit", "--last", *name).stdout
    assert "fixed: 2" in stack.cli("audit", "fix", "--kind", "leak", *name).stdout
    stack.cli("audit", *name, "dismiss", "blank.jpg")
    counts = json.loads(stack.cli("audit", "--json", *name).stdout)["counts"]
    assert (counts["leak"], counts["blank"], counts["blurred"]) == (0, 0, 1)
