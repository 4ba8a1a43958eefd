import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.spatial.distance import cdist
from skimage import data

from lookalike.descriptors import SPECS
from lookalike.errors import BadInput, NotFound
from lookalike.schemas.images import ImageEdit, ManifestEntry
from lookalike.storage.vectors import Vectors
from tests.support.pictures import encoded, jpeg, scene
from tests.support.stack import WITHOUT_MODEL, Stack, eventually

STRATEGIES = ("auto", "exact", "nearest-cluster")


def ids(found):
    return [result.id for result in found.results]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_tiny_collection_is_searched_before_and_after_a_refit(stack, collection, count):
    if count:
        stack.upload(collection, [jpeg(seed) for seed in range(count)])
    for strategy in STRATEGIES:
        assert len(collection.search(jpeg(0), strategy=strategy).results) == count
    stack.client.wait(collection.recluster(k=10))
    assert len(collection.search(jpeg(0)).results) == count
    assert len(collection.search(jpeg(0), strategy="nearest-cluster").results) == min(count, 1)
    assert [cluster.size for cluster in collection.clusters().clusters] == [1] * count


def test_an_image_finds_its_kind_and_gets_its_tag(collection, colours):
    found = collection.search(jpeg(99, "blue"), k=8)
    assert set(ids(found)) == set(colours["blue"])
    scores = [result.score for result in found.results]
    assert scores == sorted(scores, reverse=True)
    assert [annotation.tag for annotation in found.annotations] == ["blue"]
    by_paper = collection.search(jpeg(99, "blue"), k=10, annotate={"method": "adaptive-threshold"})
    assert [(it.tag, it.confidence) for it in by_paper.annotations] == [("blue", 0.8)]
    assert collection.search(jpeg(99), annotate=False).annotations == []
    assert len(collection.search(jpeg(99), annotate={"top": 3}).annotations) == 3


def test_a_refit_publishes_a_version_whose_clusters_are_searched(stack, collection, colours):
    assert collection.clusters().version == 0
    stack.client.wait(collection.recluster(k=3))
    listed = collection.clusters()
    assert listed.version == 1
    assert sorted((it.tags, it.size) for it in listed.clusters) == [
        ([colour], 8) for colour in sorted(colours)
    ]
    for cluster in listed.clusters:
        members = {image.id for image in collection.images(cluster=cluster.id).images}
        assert {image.id for image in cluster.typical} <= members == set(colours[cluster.tags[0]])
    nearest = collection.search(like=colours["red"][:1], k=100, strategy="nearest-cluster")
    assert set(ids(nearest)) == set(colours["red"][1:])


def test_filtered_grouped_and_paged_search_equals_brute_force(stack, collection):
    chance = np.random.default_rng(7)
    entries = [
        ManifestEntry(
            tags=[
                tag
                for tag, share in (("a", 0.6), ("B", 0.3), ("c", 0.1))
                if chance.random() < share
            ],
            attributes={"shelf": int(chance.integers(3))}
            | ({"product": f"p{chance.integers(25)}"} if chance.random() < 0.8 else {}),
        )
        for _ in range(120)
    ]
    files = [jpeg(seed, chance.choice(["red", "blue"]), (64, 48)) for seed in range(120)]
    items = stack.upload(collection, files, entries)
    stack.client.wait(collection.recluster())
    collection.delete(*(item.id for item in items[:10]))
    stored = stack.store.collections.get(collection.name)
    records = list(stored.scan())
    assert len(records) == 110

    for _ in range(40):
        descriptor, metric = (
            chance.choice(stored.descriptors),
            chance.choice(["euclidean", "cityblock"]),
        )
        vectors = Vectors(stored, SPECS[descriptor]).fetch(np.array([it.row for it in records]))
        at = chance.integers(len(records))
        wanted, unwanted = ({tag for tag in "abc" if chance.random() < 0.2} for _ in range(2))
        shelves = chance.permutation(3)[: chance.integers(1, 4)].tolist()
        group_by = ["product", "shelf", None][chance.integers(3)]

        expected, groups = [], set()
        for place in np.argsort(cdist(vectors[[at]], vectors, metric)[0], kind="stable"):
            record = records[place]
            tags, attributes = {tag.lower() for tag in record.tags}, dict(record.attributes)
            group = attributes.get(group_by, record.id)
            passes = wanted <= tags and not unwanted & tags and attributes["shelf"] in shelves
            if place != at and passes and group not in groups:
                groups.add(group)
                expected.append(record.id)

        k, found = int(chance.integers(5, 60)), []
        for offset in range(0, len(expected) + 1, k):
            page = collection.search(
                like=[records[at].id],
                descriptor=str(descriptor),
                metric=str(metric),
                tags=list(wanted),
                without_tags=list(unwanted),
                where={"shelf": shelves},
                group_by=group_by,
                k=k,
                offset=offset,
                annotate=False,
            )
            found += ids(page)
        assert found == expected


def test_an_attribute_matches_whether_it_came_as_text_or_as_a_number(collection, colours):
    values = ["2017", 2017, 2017.0, 2018, True]
    edits = zip(colours["red"], values, strict=False)
    collection.edit_many([ImageEdit(id=it, set_attributes={"year": value}) for it, value in edits])
    assert set(ids(collection.search(jpeg(1), where={"year": 2017}))) == set(colours["red"][:3])
    assert ids(collection.search(jpeg(1), where={"year": 1})) == []


def test_feedback_moves_the_query_and_leaves_its_images_out(collection, colours):
    liked, unliked = colours["blue"][:4], colours["red"][:2]
    found = collection.search(jpeg(99, "red"), like=liked, unlike=unliked, k=100)
    assert set(ids(found)[:4]) == set(colours["blue"][4:])
    assert len(found.results) == 24 - 6


def test_a_crop_searches_with_that_region_alone(stack, collection, colours):
    halves = Image.new("RGB", (384, 144))
    halves.paste(scene(98, "green"), (0, 0))
    halves.paste(scene(99, "blue"), (192, 0))
    left = collection.search(encoded(halves), crop=[0, 0, 0.5, 1], k=8)
    assert set(ids(left)) == set(colours["green"])
    [item] = stack.upload(collection, [encoded(halves)])
    right = collection.search(like=[item.id], crop=[0.5, 0, 1, 1], k=8)
    assert set(ids(right)) == set(colours["blue"])


def test_copies_are_verified_and_the_original_is_named(stack, collection, colours):
    photo = Image.fromarray(data.coffee())
    small, cropped = photo.reduce(2), photo.crop((0, 0, 450, 300))
    names = [ManifestEntry(name=name) for name in ("small", "original", "cropped")]
    stack.upload(collection, [encoded(it) for it in (small, photo, cropped)], names)
    found = collection.search(encoded(ImageOps.mirror(small), quality=40), copies=True)
    assert {
        it.name: (it.match.relation, it.match.mirrored, it.match.likely_original)
        for it in found.results
    } == {
        "small": ("same", True, False),
        "original": ("same", True, True),
        "cropped": ("result-is-crop", True, False),
    }
    assert collection.search(encoded(Image.fromarray(data.rocket())), copies=True).results == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"copies": True}, "needs an image, text"),
        ({"text": "a cat", "descriptor": "haar"}, "haar descriptor cannot search by words"),
        ({"text": "a cat", "descriptor": "semantic"}, "has no descriptor 'semantic'"),
        ({"text": "a cat", "crop": [0.5, 0, 0.5, 1]}, "crop is empty"),
        ({"text": "a cat", "k": 1001}, "k: "),
        ({"text": "a cat", "limit": 5}, "limit: "),
    ],
)
def test_a_query_that_cannot_be_served_says_why(stack, collection, query, cause):
    answer = stack.http.post(f"/api/v1/collections/{collection.name}/search", json=query)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def test_a_bad_query_image_or_id_is_named(collection):
    with pytest.raises(BadInput, match="not an image"):
        collection.search(b"plain text")
    with pytest.raises(BadInput, match="less than one pixel"):
        collection.search(jpeg(1), crop=[0.5, 0.5, 0.5001, 1])
    with pytest.raises(NotFound, match="no image 0000"):
        collection.search(like=["0" * 64])


def test_a_query_image_is_not_kept(stack, collection):
    marker = b"only-in-the-query-image"
    collection.search(encoded(scene(5), comment=marker))
    assert not any(marker in path.read_bytes() for path in stack.data.glob("redis/*/*"))
    assert stack.store.broker._redis.call("KEYS", "attachment:*") == []
    assert collection.info().images == 0


def test_words_find_pictures_in_several_languages_and_mix_with_an_image(stack):
    photos = {"cat": data.chelsea(), "coffee": data.coffee(), "rocket": data.rocket()}
    photos["astronaut"] = data.astronaut()
    files = {name: encoded(Image.fromarray(pixels)) for name, pixels in photos.items()}
    collection = stack.client.create_collection("words")
    stack.upload(collection, list(files.values()), [ManifestEntry(name=name) for name in files])
    for text, name in [("a cat", "cat"), ("eine Tasse Kaffee", "coffee"), ("ракета", "rocket")]:
        assert collection.search(text=text).results[0].name == name
    mixed = collection.search(files["rocket"], text="a cat")
    assert {result.name for result in mixed.results[:2]} == {"rocket", "cat"}
    half = encoded(Image.open(io.BytesIO(files["cat"])).reduce(2))
    assert collection.search(half).results[0].name == "cat"

    stack.client.wait(collection.declare_tags(["cat", "bicycle", "zebra", "PRJ-4471", "2017"]))
    assert [it.tag for it in collection.search(files["cat"]).annotations] == ["cat"]


def test_two_extractors_and_two_searchers_answer_as_one_of_each(
    stack, collection, colours, tmp_path
):
    images = collection.images().images
    files = [collection.download(image.id) for image in images]
    entries = [ManifestEntry(name=image.name, tags=image.tags) for image in images]
    twice = ("--extractors", "2", "--searchers", "2")
    with Stack(tmp_path, *twice, descriptors=WITHOUT_MODEL, refit_seconds=0.5) as scaled:
        other = scaled.client.collection()
        scaled.upload(other, files, entries)
        eventually(lambda: other.clusters().version)  # nobody asked for this refit
        for image in images:
            one, two = (it.search(like=[image.id]) for it in (collection, other))
            assert [(it.id, it.score) for it in one.results] == [
                (it.id, it.score) for it in two.results
            ]
            assert [it.tag for it in one.annotations] == [it.tag for it in two.annotations]
        for number, image in enumerate(images):  # whichever searcher answers has seen the write
            other.edit(image.id, add_tags=["new"])
            assert other.images(tag="new").total == number + 1


def test_annotations_are_the_same_on_every_page(collection, colours):
    query = {"like": colours["red"][:1], "k": 3, "annotate": {"method": "adaptive-threshold"}}
    query["annotate"]["top"] = 3
    first, later = (collection.search(**query, offset=offset).annotations for offset in (0, 15))
    assert first == later
    assert [it.tag for it in first] == ["red", "blue", "green"]


def test_attributes_match_as_a_spreadsheet_spells_them(collection, colours):
    one, other = colours["red"][:2]
    collection.edit(one, set_attributes={"stock": "TRUE", "price": "9.90", "Year": "1970"})
    collection.edit(other, set_attributes={"stock": False, "price": "9.09", "year": 1970})

    def found(**query):
        return {it.id for it in collection.search(like=colours["blue"][:1], k=50, **query).results}

    assert found(where={"Stock": True}) == found(where={"price": 9.9}) == {one}
    assert found(where={"price": "9.9"}) == set()
    assert found(where={"YEAR": 1970}) == {one, other}
    assert len(found(group_by="yEar") & {one, other}) == 1
    assert collection.edit(one, set_attributes={"year": 1}).attributes.keys() == {
        "stock",
        "price",
        "year",
    }


@pytest.mark.parametrize(
    ("path", "sent", "cause"),
    [
        ("search", {"files": {"image": jpeg(1)}, "data": {"k": "1"}}, "no part 'k'"),
        ("search", {"content": jpeg(1)}, "as multipart/form-data"),
        ("search", {"json": {"like": ["abc"]}}, "like.0: An image's id is 64 hexadecimal"),
        ("search", {"json": {"where": {"a": None}}}, "where.a: Write a value, a list"),
        ("images", {"files": {"files": jpeg(1)}, "data": {"tags": "sea"}}, "no part 'tags'"),
        ("images", {"files": {"files": jpeg(1)}, "data": {"manifest": "{}"}}, "The manifest"),
    ],
)
def test_a_request_that_would_be_misread_names_the_cause(stack, collection, path, sent, cause):
    answer = stack.http.post(f"/api/v1/collections/{collection.name}/{path}", **sent)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
