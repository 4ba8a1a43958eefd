"""An upgrade from format 1, on data that the release itself wrote, with kills on the way."""

import json
import os
import random
import signal
import subprocess
import time

from tests.support.released import ReleasedStack, unpack
from tests.support.stack import COMMAND, WITHOUT_MODEL, Stack, eventually

# What a user of the release would have, made through its own client.
FILL = """
import sys
from lookalike import Client
from itertools import batched
from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import COLOURS, encoded, jpeg, scene
from PIL import Image

client = Client()
client.create_collection("deleted", ["haar"]).upload([jpeg(1)])
client.collection("deleted").drop()
photos = client.create_collection("Фото 2024")
wanted = [(seed, list(COLOURS)[seed % 3]) for seed in range(int(sys.argv[1]))]
items = []
for batch in batched(wanted, 500):
    manifest = [
        ManifestEntry(name=f"{it}/{n}", tags=[it] * (n % 4 > 0), attributes={"n": n, "x": "9.90"})
        for n, it in batch
    ]
    items += client.wait(photos.upload([jpeg(*it, (96, 72)) for it in batch], manifest)).items
exif = Image.Exif()
exif[0x0110] = "Pinhole 1"
files = [encoded(scene(1), exif=exif), encoded(scene(1).reduce(2)), b"not an image"]
original, copy, _ = client.wait(photos.upload(files)).items
photos.edit(items[1].id, reject_tags=["blue"], add_names=["other name.jpg"], add_tags=["gone"])
photos.edit(items[1].id, remove_tags=["gone"], set_attributes={"sold": True})
photos.delete(items[2].id)
photos.not_duplicates([items[3].id, items[5].id])
for task in (photos.declare_tags(["Unused"]), photos.recluster(3), photos.suggest()):
    client.wait(task)
assert photos.accept_suggestions(0.3, "red").images
print(client.issue_key("shop", read_only=True, collection=photos.name).key)
"""
PHOTOS = "/api/v1/collections/Фото 2024"
_FIELDS = (
    "id name names tags attributes bulk_tags rejected_tags suggestions ready width height size"
)


def answers(stack):
    """What must not change, in the fields that the release had."""

    def get(path):
        return stack.http.get(path).raise_for_status().json()

    lines = stack.http.get(f"{PHOTOS}/export").raise_for_status().text.splitlines()
    images = [{it: image[it] for it in _FIELDS.split()} for image in map(json.loads, lines)]
    query = {"like": [images[0]["id"]], "where": {"x": 9.9}, "annotate": False}
    searches = [
        stack.http.post(f"{PHOTOS}/search", json=query | {"descriptor": it}).json()["results"]
        for it in WITHOUT_MODEL.split(",")
    ]
    return {
        "images": images,
        "searches": [[(it["id"], it["score"]) for it in results] for results in searches],
        "tags": {it["tag"]: (it["images"], it["declared"]) for it in get(f"{PHOTOS}/tags")["tags"]},
        "clusters": [it["size"] for it in get(f"{PHOTOS}/clusters")["clusters"]],
        "steps": [(it["step"], it["images"]) for it in get(f"{PHOTOS}/suggestions/steps")["steps"]],
        "counts": [(it["name"], it["images"]) for it in get("/api/v1/collections")["collections"]],
        "keys": [it["id"] for it in get("/api/v1/keys")["keys"]],
        "original": stack.http.get(f"{PHOTOS}/images/{images[1]['id']}/original").content,
    }


def run(folder, images, kills, seed, say=lambda _: None):
    """Returns how many kills hit the upgrade, and the names of the answers that then differed."""
    settings, chance = {"descriptors": WITHOUT_MODEL, "refit_seconds": 3_600}, random.Random(seed)
    with ReleasedStack(folder / "data", unpack(folder / "release"), **settings) as old:
        old.run(FILL, images)
        expected = answers(old)
    hits = 0
    for _ in range(kills):
        past = hits * images // (kills + 1)
        if not (progress := _kill_upgrade(Stack(folder / "data", **settings), past, chance)):
            break
        hits += 1
        say(f"killed the stack at {progress}")
    with Stack(folder / "data", **settings) as new:
        found = answers(new)
        wrong = [name for name in expected if found[name] != expected[name]]
        eventually(lambda: new.client.status().queued_images == 0, 600)
        return hits, wrong + json.loads(new.cli("check", "--json", check=False).stdout)["problems"]


def _kill_upgrade(stack, past, chance):
    """Every process at once, when so many images are through. None if the upgrade ends first."""
    for log in stack.data.glob("logs/*"):
        log.unlink()

    def progress():
        lines = (it for log in stack.data.glob("logs/*.log") for it in log.read_text().splitlines())
        said = [json.loads(it) for it in lines if it.startswith("{") and it.endswith("}")]
        for done in (it["done"] for it in said if it.get("done", "").startswith("Фото")):
            if int(done.split()[2].replace(",", "")) >= past:
                return done
        return any(it["message"] == "ready" for it in said) and "ended"

    command = [*COMMAND, "up", "--port", str(stack.port)]
    with subprocess.Popen(command, env=stack.environment, stderr=subprocess.DEVNULL) as launcher:
        try:
            reached = eventually(progress, 300)
            time.sleep(chance.random() / 20)
            for pid in stack.pids().values():
                os.killpg(pid, signal.SIGKILL)
        finally:
            launcher.kill()
    return None if reached == "ended" else reached
