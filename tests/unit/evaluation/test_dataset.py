import pytest

from lookalike.errors import BadInput
from lookalike.evaluation.dataset import read_dataset


def make(folder, *names, **sheets):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    for name, text in sheets.items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def facts(dataset):
    return {item.path.name: (list(item.tags), item.is_test) for item in dataset.items}


@pytest.mark.parametrize("under", ["", "images/", "pets/images/"])
def test_the_first_subfolder_is_the_class(tmp_path, under):
    names = "Cat/a.jpg", "Cat/2019/b.jpg", "dog/c.jpg", "loose.jpg"
    dataset = read_dataset(make(tmp_path, *(under + name for name in names)))
    cat, dog = (["cat"], False), (["dog"], False)
    assert facts(dataset) == {"a.jpg": cat, "b.jpg": cat, "c.jpg": dog}
    assert dataset.unlabelled == 1


@pytest.mark.parametrize("layout", ["{}", "{}/images", "{}ing", "pets/{}"])
def test_train_and_test_folders_are_a_split_and_no_classes(tmp_path, layout):
    train, test, other = map(layout.format, ("train", "test", "unlabeled"))
    names = f"{train}/cat/a.jpg", f"{test}/dog/b.jpg", f"{other}/c.jpg"
    dataset = read_dataset(make(tmp_path, *names))
    assert facts(dataset) == {"a.jpg": (["cat"], False), "b.jpg": (["dog"], True)}


def test_a_train_may_be_a_class(tmp_path):
    dataset = read_dataset(make(tmp_path, "train/a.jpg", "bus/b.jpg"))
    assert facts(dataset) == {"a.jpg": (["train"], False), "b.jpg": (["bus"], False)}


def test_a_sheet_beside_the_images_gives_tags_and_the_split(tmp_path):
    sheet = "\ufefffile,tags,split\r\na.jpg,Sky;sea,train\r\nx/b.jpg,SKY, Test\r\ngone.jpg,sky,\r\n"
    dataset = read_dataset(make(tmp_path, "images/a.jpg", "images/x/b.jpg", labels=sheet))
    assert facts(dataset) == {"a.jpg": (["sky", "sea"], False), "b.jpg": (["sky"], True)}
    assert dataset.problems == [f"{tmp_path / 'labels.csv'}: line 4: no image is named 'gone.jpg'"]


def test_an_image_may_have_several_captions(tmp_path):
    sheet = 'image,caption\na.jpg,A dog\na.jpg,"A dog, running"\nb.jpg,\n'
    dataset = read_dataset(make(tmp_path, "images/a.jpg", "images/b.jpg", captions=sheet))
    assert [(it.captions, it.tags) for it in dataset.items] == [(["A dog", "A dog, running"], ())]


@pytest.mark.parametrize(
    ("names", "sheets", "cause"),
    [
        ([], {}, "no images"),
        (["cat/a.jpg", "cat/b.jpg"], {}, "one class, 'cat'"),
        (["a.jpg"], {}, "needs a labels.csv, a captions.csv or a subfolder"),
        (["a.jpg"], {"labels": "file,tags\na.jpg,"}, "labels.csv gives no tag"),
        (["a.jpg"], {"captions": "file,text\na.jpg,cat"}, "should be: file,caption"),
        (["a.jpg"], {"captions": b"file,caption\na.jpg,caf\xe9"}, "not UTF-8"),
    ],
)
def test_a_folder_that_says_nothing_is_refused_with_the_cause(tmp_path, names, sheets, cause):
    with pytest.raises(BadInput, match=cause):
        read_dataset(make(tmp_path, *names, **sheets))
