from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lookalike.storage.objects import object_name
from tests.faults import harness
from tests.faults.ledger import audit
from tests.faults.soak import keeps_growing
from tests.support.pictures import jpeg
from tests.support.stack import Stack, eventually

SHORT = harness.Plan(
    images=200,
    kills=7,
    pauses=1,
    power_cuts=0,
    stalls=0,
    full_disks=0,
    longest_pause=2.5,
    refit_seconds=1,
)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(
        tmp_path_factory.mktemp("faults"),
        environment={"PYTHONPATH": str(Path(harness.__file__).parent / "planted")},
        descriptors="classic,haar",
        lease_seconds=2,
        decode_seconds=3,
    ) as running:
        yield running


@pytest.fixture(scope="module")
def outcome(stack):
    return harness.run(stack, SHORT)


def test_nothing_acknowledged_is_lost_when_each_process_is_killed(stack, outcome):
    # How soon work resumes depends on the machine, so only the long run judges that.
    assert [it for it in outcome.violations if not it.startswith("slow")] == []
    figures = outcome.figures()
    assert figures["kills"] == dict.fromkeys(stack.pids(), 1)
    assert figures["images"] >= SHORT.images
    assert all(figures[event] for event in ("edits", "deletes", "searches", "refits"))


def test_the_audit_notices_what_is_changed_behind_its_back(stack, outcome):
    collection, ledger = outcome.traffic.collection, outcome.traffic.ledger
    lost, retagged, overwritten, undead, *_ = (
        picture for picture in ledger.pictures.values() if not picture.deleted
    )
    collection.delete(lost.id)
    collection.edit(retagged.id, add_tags=["nobody's"])
    stored = stack.store.collections.get(collection.name)
    name = object_name(stored.uid, "originals", stored.require([overwritten.id])[0].file.stored)
    stack.store.objects.put_bytes(name, bytes(len(overwritten.content)))
    undead.deleted = True

    found = audit(stack, collection, ledger)

    for kind, picture in [
        ("lost", lost),
        ("tags", retagged),
        ("changed", overwritten),
        ("check", overwritten),
        ("not deleted", undead),
    ]:
        assert any(it.startswith(kind) and picture.id in it for it in found), kind


def test_a_file_that_hangs_or_crashes_the_decoder_fails_alone(stack):
    collection, poison = stack.client.collection(), b"POISON" + jpeg(0)
    with ThreadPoolExecutor(1) as pool:  # as a query too, since both take a while
        path = "/api/v1/collections/default/search"
        query = pool.submit(stack.http.post, path, files={"image": poison})
        items = stack.upload(collection, [jpeg(1), poison, *map(jpeg, range(2, 10))])

    assert [item.outcome for item in items] == ["added", "failed", *["added"] * 8]
    assert "crashed or hung" in items[1].error
    attempts = (stack.data / "lookalike_extractor.poisoned").read_text().split()
    assert attempts == ["hung", "crashed", "crashed"]

    assert query.result().status_code == 503
    assert len((stack.data / "lookalike_searcher.poisoned").read_text().split()) <= 2
    eventually(lambda: stack.http.get("/readyz").is_success)
    assert collection.search(jpeg(1)).results[0].id == items[0].id


def test_the_soak_tells_growth_from_warming_up():
    assert keeps_growing([100, 110, 120, 130, 140])
    assert not keeps_growing([100, 130, 140, 141, 142])
