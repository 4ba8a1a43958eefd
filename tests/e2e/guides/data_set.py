import pyarrow.parquet
from PIL import Image

from tests.support.pictures import scene

CLASSES = ["red", "blue"]


def prepare(folder):
    def put(name, picture, number):
        for part in ("images", "labels"):
            (folder / "pets" / part / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(folder / f"pets/images/{name}.jpg")
        (folder / f"pets/labels/{name}.txt").write_text(f"{number} 0.5 0.5 0.2 0.2\n")

    for seed in range(24):
        put(f"{'val' if seed < 4 else 'train'}/{seed}", scene(seed, CLASSES[seed % 2]), seed % 2)
    put("train/leaked", scene(0, "red"), 0)
    put("train/blank", Image.new("RGB", (64, 64), "red"), 0)
    put("train/wrong", scene(99, "red"), 1)
    description = f"train: images/train\nval: images/val\nnames: {CLASSES}\n"
    (folder / "pets/data.yaml").write_text(description)


def check(client, folder):
    kept = {f"train/{name}.jpg" for name in (*range(4, 24), "wrong")}
    assert set((folder / "train.txt").read_text().splitlines()) == kept
    rows = pyarrow.parquet.read_table(folder / "pets.parquet").to_pylist()
    assert {row["file"]: row["tags"] for row in rows}["train/wrong.jpg"] == ["red"]
