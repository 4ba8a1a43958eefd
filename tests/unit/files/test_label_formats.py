"""Labels as data sets and other programs write them, from the file to the gathered images."""

import datetime
import json
import subprocess

import pyarrow
import pyarrow.parquet
import pytest

from lookalike.errors import BadInput
from lookalike.files.gather import gather
from tests.support import exiftool
from tests.support.pictures import jpeg

MEANING = {
    "train/1.jpg": (["cat", "no"], {"split": "train"}),
    "train/2.jpg": ([], {"split": "train"}),
    "val/1.jpg": (["traffic light"], {"split": "val"}),
}
CLASSES = ["cat", "no", "traffic light"]
BOX = "0.5 0.5 0.1 0.1"
YOLO_LINES = {"train/1": f"0 {BOX}\r\n1.0 {BOX}\r\n\r\n0 {BOX}", "val/1": f"2 {BOX} 0.2 0.3\n"}


def write(root, files):
    for name, contents in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(contents if isinstance(contents, str) else json.dumps(contents))


def gathered(folder, labels):
    found = gather([folder], labels)
    assert (found.problems, found.unmatched) == ([], [])
    return {image.name: (image.tags, image.attributes) for image in found.images}


@pytest.fixture
def images(tmp_path):
    write(tmp_path / "images", dict.fromkeys(MEANING, ""))
    return tmp_path / "images"


def coco(objects, panoptic=False):
    """`objects` are each file's class numbers."""
    annotations = [
        {"image_id": 10 + at, "category_id": number + 1, "segmentation": [[1.5, 2]]}
        for at, numbers in enumerate(objects.values())
        for number in numbers
    ]
    if panoptic:
        annotations = [
            {"image_id": it["image_id"], "file_name": "mask.png", "segments_info": [it]}
            for it in annotations
        ]
    return {
        "images": [{"id": 10 + at, "file_name": name} for at, name in enumerate(objects)],
        "annotations": annotations,
        "categories": [{"id": at + 1, "name": name} for at, name in enumerate(CLASSES)],
    }


@pytest.mark.parametrize("panoptic", [False, True])
def test_coco_files_give_categories_and_splits(tmp_path, images, panoptic):
    write(
        tmp_path / "annotations",
        {
            "instances_train2017.json": coco({"1.jpg": [0, 1, 0], "2.jpg": []}, panoptic),
            "instances_val2017.json": json.dumps(coco({"1.jpg": [2]}, panoptic), indent=2),
        },
    )
    assert gathered(images, tmp_path / "annotations") == MEANING
    one = gathered(images, tmp_path / "annotations/instances_val2017.json")
    assert one == dict.fromkeys(MEANING, ([], {})) | {"val/1.jpg": MEANING["val/1.jpg"]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"categories": []}, "annotation 1: no category has the id 1"),
        ({"images": []}, "annotation 1: no image has the id 10"),
        ({"images": [{"id": 10}]}, "images.0.file_name: “file_name” is missing"),
        ({"images": [{"id": 10, "file_name": "a"}] * 2}, "two of the 'images' have one id"),
        ({"images": [{"id": 10, "file_name": "9.jpg"}]}, "for other pictures.*'9.jpg'"),
    ],
)
def test_a_coco_file_that_does_not_fit_names_the_cause(tmp_path, images, change, cause):
    write(tmp_path, {"coco.json": coco({"train/1.jpg": [0]}) | change})
    with pytest.raises(BadInput, match=f"coco.json: .*{cause}"):
        gather([images], tmp_path / "coco.json")


@pytest.mark.parametrize(
    "description",
    [
        "train: images/train\nval: images/val\nnames:\n  0: cat\n  1: no\n  2: traffic light",
        "path: /not/here\ntrain: [images/train]\nval: images/val\ntest:\nnames: " + str(CLASSES),
        "train: ../images/train\nval: val.txt\ntest: images/test\nnames: " + str(CLASSES),
    ],
)
def test_a_yolo_data_set_gives_classes_and_splits(tmp_path, images, description):
    write(tmp_path, {"set.yaml": description, "val.txt": "./images/val/1.jpg\n"})
    write(tmp_path / "labels", {f"{name}.txt": text for name, text in YOLO_LINES.items()})
    assert gathered(images, tmp_path) == gathered(images, tmp_path / "set.yaml") == MEANING


@pytest.mark.parametrize("folder", ["images", "labels"])
def test_yolo_files_need_only_a_list_of_names(tmp_path, images, folder):
    files = {f"{name}.txt": text for name, text in YOLO_LINES.items()}
    write(tmp_path / folder, files | {"classes.txt": "\n".join(CLASSES)})
    expected = {name: (tags, {}) for name, (tags, _) in MEANING.items()}
    assert gathered(images, tmp_path / folder) == expected


def test_yolo_files_that_do_not_fit_name_the_cause(tmp_path, images):
    with pytest.raises(BadInput, match="holds no COCO or Parquet file"):
        gather([images], tmp_path)
    write(tmp_path, {"data.yaml": "train: images/train\nnames: [cat]"})
    with pytest.raises(BadInput, match=r"no picture has a \.txt file"):
        gather([images], tmp_path)
    write(tmp_path, {"labels/train/1.txt": f"0 {BOX}", "labels/train/9.txt": f"0 {BOX}"})
    assert [it.file for it in gather([images], tmp_path).unmatched] == ["labels/train/9.txt"]
    write(tmp_path, {"labels/train/2.txt": f"0 {BOX}\n1 {BOX}"})
    with pytest.raises(BadInput, match=r"2\.txt, line 2: '1' is not the number of a class"):
        gather([images], tmp_path)


def test_parquet_columns_are_read_as_a_sheet_s(tmp_path, images):
    columns = {
        "File Name": list(MEANING),
        "labels": [tags for tags, _ in MEANING.values()],
        "split": pyarrow.array(["train", "train", "val"]).dictionary_encode(),
        "price": [3.0, float("nan"), 2.5],
        "since": [datetime.date(2024, 1, 2), None, None],
        "sizes": [None, ["S", "M"], []],
        "embedding": [[0.5, 1.0]] * 3,
        "mask": [b"\xff"] * 3,
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "labels.parquet")
    assert gathered(images, tmp_path / "labels.parquet") == {
        "train/1.jpg": (["cat", "no"], {"split": "train", "price": 3, "since": "2024-01-02"}),
        "train/2.jpg": ([], {"split": "train", "sizes": ["S", "M"]}),
        "val/1.jpg": (["traffic light"], {"split": "val", "price": 2.5}),
    }


def test_parquet_from_hugging_face_gives_the_names_of_its_classes(tmp_path, images):
    features = {"image": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": CLASSES}}
    table = pyarrow.table(
        {"image": [{"bytes": b"\xff", "path": name} for name in MEANING], "label": [0, -1, 2]},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    pyarrow.parquet.write_table(table, path := tmp_path / "train-00000.parquet")
    assert [tags for tags, _ in gathered(images, path).values()] == [["cat"], [], ["traffic light"]]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(BadInput, match="not a whole Parquet file"):
        gather([images], path)


@pytest.mark.parametrize("fields", [[], ["-G1"], ["-Subject", "-HierarchicalSubject"]])
def test_exiftool_s_own_output_is_a_sheet(tmp_path, fields):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).write_bytes(jpeg(1))
    keywords = ["-Subject=quay", "-Subject=Rose", "-Subject=cranes"]
    keywords += ["-HierarchicalSubject=Plants|Rose", "-overwrite_original"]
    subprocess.run([*exiftool.command(), "-q", *keywords, "a.jpg"], cwd=tmp_path, check=True)
    with (tmp_path / "sheet.csv").open("wb") as sheet:
        command = [*exiftool.command(), "-q", "-csv", *fields, "a.jpg", "b.jpg"]
        subprocess.run(command, cwd=tmp_path, stdout=sheet, check=True)
    assert gathered(tmp_path, tmp_path / "sheet.csv") == {
        "a.jpg": (["Plants|Rose", "quay", "cranes"], {}),
        "b.jpg": ([], {}),
    }


def keyed(tmp_path, images, sheet):
    write(tmp_path, {"sheet.csv": sheet})
    found = gather([images], tmp_path / "sheet.csv")
    return [(it.name, it.key, it.tags, it.attributes) for it in found.images], found.notes


def test_two_products_that_share_a_picture_keep_their_own_keys(tmp_path, images):
    sheet = "file,key,tags\ntrain/1.jpg,,hat\ntrain/1.jpg,A,red\ntrain/1.jpg,B,\nval/1.jpg,,cap"
    assert keyed(tmp_path, images, sheet)[0] == [
        ("train/1.jpg", "A", ["red", "hat"], {"key": "A"}),
        ("train/1.jpg", "B", ["hat"], {"key": "B"}),
        ("train/2.jpg", None, [], {}),
        ("val/1.jpg", None, ["cap"], {}),
    ]


def test_a_key_column_whose_values_repeat_replaces_no_file(tmp_path, images):
    sheet = "file,key,tags\ntrain/1.jpg,C major,a\ntrain/2.jpg,C major,b\nval/1.jpg,D minor,c"
    files, [note] = keyed(tmp_path, images, sheet)
    assert [key for _, key, _, _ in files] == [None] * 3
    assert files[2][3] == {"key": "D minor"} and "plain attribute" in note
