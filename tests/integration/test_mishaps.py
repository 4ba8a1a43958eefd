"""A full disk and a power cut."""

import json
import random
import shutil
import subprocess

import pytest

from lookalike.errors import NoRoom
from lookalike.maintenance import daily
from lookalike.programs import install
from lookalike.settings import Settings
from lookalike_cli.stack.redis_log import find_damage
from tests.faults import mishaps
from tests.integration.test_generations import texts_in
from tests.support.pictures import jpeg
from tests.support.stack import Stack, eventually


def command(*words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(it), it) for it in words)


def test_only_damage_with_no_write_after_it_counts_as_unfinished(tmp_path):
    chance, programs = random.Random(1), install(Settings().cache)
    (tmp_path / "redis/appendonlydir").mkdir(parents=True)
    log = tmp_path / "redis/appendonlydir/appendonly.aof.1.incr.aof"
    log.with_name("appendonly.aof.manifest").write_text(f"file {log.name} seq 1 type i\n")

    def write():
        sets = [command(b"SET", b"k", chance.randbytes(40)) for _ in range(chance.randint(1, 3))]
        return b"".join(sets if len(sets) == 1 else [command(b"MULTI"), *sets, command(b"EXEC")])

    def damage_in(content):
        log.write_bytes(content)
        return find_damage(tmp_path / "redis", programs)

    for _ in range(30):
        sound, last = b"".join(write() for _ in range(chance.randint(0, 3))), write()
        assert damage_in(sound) is None
        written = last[: chance.randrange(len(last))]
        missing = len(last) - len(written)
        rest = chance.choice([bytes(missing), bytes(4_096), b"\xff" * missing])

        assert damage_in(sound + written + rest + write()).holds_writes
        damage = damage_in(sound + written + rest)
        assert not damage.holds_writes
        aside = damage.set_aside()
        assert (log.read_bytes(), aside.read_bytes()) == (sound, written + rest)
        aside.unlink()


def test_a_watched_folders_tags_outlive_a_torn_log_and_a_damaged_one(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for seed in range(2):
        (photos / f"{seed}.jpg").write_bytes(jpeg(seed))
    options = {"descriptors": "haar", "refit_seconds": 0.5}
    stack = Stack(tmp_path / "my data", "--searchers=0", photos, **options)
    assert "is a file" in stack.cli("up", photos / "0.jpg", check=False).stderr

    def tags():
        return [image.tags for image in stack.client.collection().export()]

    with stack:
        images = stack.client.collection()
        kept, secret = eventually(lambda: images.info().images == 2 and list(images.export()))
        images.edit(kept.id, add_tags=["stays"])
        images.edit(secret.id, add_tags=["a secret"])
        eventually(lambda: daily.folders(stack.data / "backups"))
        images.delete(secret.id)
        images.empty_trash()
        texts = texts_in(stack.data / "backups")
        assert (b"a secret" in texts, b"stays" in texts) == (False, True)
        mishaps.cut_power(stack)

    mishaps.tear_log(stack.data)
    stack.arguments = ("--searchers=0", "--extractors=0")
    with stack:
        assert "unfinished write" in stack.output.read_text()
        middle = mishaps.redis_log(stack.data).stat().st_size
        for tag in ("damaged", "after"):
            stack.client.collection().edit(kept.id, add_tags=[tag])
        assert tags() == [["stays", "damaged", "after"]]
        mishaps.cut_power(stack)

    with mishaps.redis_log(stack.data).open("r+b") as log:
        log.seek(middle)
        log.write(bytes(50))
    damaged = mishaps.redis_log(stack.data).read_bytes()
    refusal = stack.cli("up", "--port", stack.port, check=False).stderr
    assert "acknowledged" in refusal
    assert mishaps.redis_log(stack.data).read_bytes() == damaged
    subprocess.run(refusal.partition("with: ")[2], shell=True, check=True)
    assert mishaps.redis_log(stack.data).read_bytes() == damaged[:middle]

    (stack.data / "redis").rename(stack.data / "redis-before")
    with stack:
        [listed] = json.loads(stack.cli("backups", "--json").stdout)
        stack.cli("restore", listed["folder"])
        assert tags() == [["stays"]]
        assert stack.client.collection().folders()[0].files == 1


@pytest.fixture
def disk(tmp_path):
    try:
        with mishaps.small_disk(tmp_path, 300) as mounted:
            yield mounted
    except mishaps.NoSmallDisk as cause:
        pytest.skip(str(cause))


def test_a_full_disk_stops_uploads_and_neither_searches_nor_deletions_nor_a_start(disk):
    stack = Stack(disk / "data", descriptors="haar")

    def serves(item):
        assert str(stack.data) in stack.client.status().problems[0]
        with pytest.raises(NoRoom, match=f"nearly full: {stack.data} has"):
            stack.client.collection().upload([jpeg(9)])
        assert stack.client.collection().search(jpeg(0)).results[0].id == kept.id
        assert stack.client.collection().delete(item.id) == 1

    with stack:
        kept, *items = stack.upload(stack.client.collection(), [jpeg(seed) for seed in range(4)])
        before = stack.pids()
        mishaps.fill(disk, leaving=20_000_000)
        serves(items[0])
        stack.client.collection().empty_trash()
        eventually(lambda: len(list(stack.store.objects.names())) == 2 * 3)
        assert stack.pids() == before
        mishaps.fill(disk)
        eventually(lambda: shutil.disk_usage(disk).free)
        serves(items[1])

    filler = mishaps.fill(disk)
    stack.output.unlink()
    with stack:
        serves(items[2])
        filler.unlink()
        assert stack.client.status().problems == []
        assert [it.outcome for it in stack.upload(stack.client.collection(), [jpeg(9)])] == [
            "added"
        ]

    (stack.data / "run/ballast").unlink()
    shutil.rmtree(stack.data / "logs")
    for conf in stack.data.glob("*/redis.conf"):
        conf.unlink()
    mishaps.fill(disk)
    assert (
        f"holds {stack.data} is full" in stack.cli("up", "--port", stack.port, check=False).stderr
    )
