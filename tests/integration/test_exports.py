import io
import json

import numpy as np
import pyarrow.parquet
import pytest

from lookalike.errors import BadInput
from lookalike.files.parquet_export import write_parquet
from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import jpeg

FILES = {"a.jpg": jpeg(1), "é/b.jpg": jpeg(2, "blue"), "c.jpg": jpeg(1)}


@pytest.fixture
def stocked(stack, collection):
    """Three files, of which the first and the last are one image."""
    manifest = [
        ManifestEntry(name=name, key=f"K{at}", tags=["A|b;c"], attributes={"n": at, "sizes": ["S"]})
        for at, name in enumerate(FILES)
    ]
    stack.upload(collection, list(FILES.values()), manifest)
    return collection


def test_parquet_has_each_file_and_reads_back_as_labels(stack, stocked, tmp_path):
    stack.cli("export", target := tmp_path / "all.parquet", "-c", stocked.name, "-d", "haar")
    table = pyarrow.parquet.read_table(target)
    assert table.schema.metadata[b"descriptor"].startswith(b"haar@")
    first, twin, other = table.to_pylist()
    assert (twin["file"], twin["key"], twin["tags"], twin["width"]) == (
        "c.jpg",
        "K2",
        ["A|b;c"],
        192,
    )
    assert json.loads(twin["attributes"]) == {"n": 2, "sizes": ["S"]}
    found = stocked.search(vector=other["vector"], descriptor="haar", with_vectors=True).results
    assert [it.vector for it in found] == [other["vector"], first["vector"]]

    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    copy = stack.client.create_collection(f"{stocked.name}-copy", ["haar"])
    assert copy.add(tmp_path, labels=target).complete
    told = [{it.id: (it.tags, it.files) for it in each.export()} for each in (stocked, copy)]
    assert told[0] == told[1]
    copy.drop()


def test_vectors_come_as_a_matrix_or_with_each_image(stocked):
    ids, vectors = stocked.vectors()
    images = list(stocked.export(with_vectors=True))
    assert ids == [image.id for image in images] and vectors.shape == (2, 64)
    assert vectors.tolist() == [image.vector for image in images]
    assert [image.vector for image in stocked.export()] == [None, None]
    assert stocked.vectors(where={"n": 1})[0] == ids[1:]
    assert stocked.vectors(tags=["absent"])[0] == []
    with pytest.raises(BadInput, match="no descriptor 'sift'"):
        stocked.vectors(descriptor="sift")


def test_an_image_that_awaits_its_vector_has_none(stocked):
    images, vectors = list(stocked.export()), np.array([[np.nan] * 2, [1, 2]], np.float16)
    content = b"".join(write_parquet([(images, vectors), (images[1:], vectors[1:])], "x", 2))
    column = pyarrow.parquet.read_table(io.BytesIO(content))["vector"]
    assert column.to_pylist() == [None, None, [1, 2], [1, 2]]


def test_the_list_of_files_follows_the_trash_and_the_filter(stack, stocked):
    def listed(*options):
        return stack.cli("export", "--format", "txt", "-c", stocked.name, *options).stdout

    assert listed("--where", "n>0") == "c.jpg\né/b.jpg\n"
    stocked.delete(keys=["K2"])
    assert listed() == "a.jpg\né/b.jpg\n"
    with pytest.raises(BadInput, match=r"No image has the attribute 'size'\. Near names: sizes"):
        stocked.export_as("txt", io.BytesIO(), where={"size": "S"})
