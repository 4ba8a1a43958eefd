import json
import secrets

import numpy as np
import pytest
from PIL import Image, ImageOps

from lookalike.errors import BadInput
from lookalike.schemas.images import ImageEdit, ManifestEntry
from tests.support.archive import fill_archive, sample
from tests.support.pictures import encoded, jpeg


def stems(results):
    return [it.name.rpartition("/")[2].removesuffix(".jpg") for it in results]


@pytest.fixture(scope="module")
def archive(stack):
    collection = stack.client.create_collection(secrets.token_hex(4), ["semantic", "classic"])
    collection.ids = fill_archive(stack, collection)
    others = {
        "mirrored-cat": ImageOps.mirror(sample("cat")),
        "cropped-cat": sample("cat").crop((30, 0, 220, 170)),
        "black": Image.new("RGB", (200, 150), (4, 3, 6)),
        "white": Image.new("RGB", (200, 150), "white"),
    }
    manifest = [ManifestEntry(name=f"x{at}.jpg") for at in range(len(others))]
    items = stack.upload(collection, [*map(encoded, others.values())], manifest)
    collection.ids |= {name: item.id for name, item in zip(others, items, strict=True)}
    yield collection
    collection.drop()


def test_a_date_a_place_and_a_folder_narrow_a_listing_a_search_and_the_counts(archive):
    danish = {"facts": {"country": "denmark", "taken": {"gte": 2008, "lte": "2012"}}}
    assert stems(archive.find(**danish, sort="taken", k=1)) == ["b", "d"]
    assert stems(archive.search(text="a drink", folder="Scans", **danish).results) == ["b"]
    counted = archive.facets("year", "city", "folder", **danish)
    assert counted.total == 2
    assert {by: [(it.value, it.count) for it in each] for by, each in counted.facets.items()} == {
        "year": [("2012", 1), ("2008", 1)],
        "city": [("Odense", 2)],
        "folder": [("Scans", 1), ("Trips", 1)],
    }


def test_the_command_compares_counts_and_names_a_misspelt_attribute(stack, archive):
    def run(*arguments):
        return stack.cli(*arguments, "-c", archive.name)

    listed = run("search", "--where", "price>=9.9", "--taken", "..2010", "--sort", "-taken").stdout
    assert [line.split()[1] for line in listed.splitlines()] == [
        "Scans/b.jpg",
        "Scans/1998/a.jpg",
        "of",
    ]
    misspelt = run("search", "--where", "prize=4", "--group-by", "rating")
    assert "No image has the attribute prize. Did you mean price?" in misspelt.stderr
    assert "use --fact" in misspelt.stderr
    counted = json.loads(run("facets", "sizes", "--fact", "camera!=G9", "--json").stdout)
    assert counted["facets"] == {"sizes": [{"value": "M", "count": 1}, {"value": "S", "count": 1}]}
    assert run("search", "piano").stdout == "No matches. For looser matches, add --looser.\n"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"facts": {"taken": {"gte": "17/05/2012"}}}, "taken needs a date such as 2012, 2012-05"),
        ({"facts": {"taken": "2012-02-30"}}, "taken needs a date"),
        ({"facts": {"cuntry": "Denmark"}}, "no fact 'cuntry'. Try country"),
        ({"facts": {"rating": {"gte": "good"}}}, "rating is a number"),
        ({"where": {"price": {"over": 4}}}, "where.price: Write a value, a list"),
        ({"cursor": "abc"}, "cursor: Send the `cursor` of the page before"),
        ({"text": "cat", "sort": "taken"}, "sort and cursor are for listings"),
        ({"vector": [1, 2]}, "It has 2 values, and semantic has 768"),
        ({"vector": [0] * 768}, "all zeros"),
        ({"vector": [float("nan")] * 768}, "must be a finite number"),
    ],
)
def test_a_malformed_query_names_its_field(stack, archive, query, cause):
    answer = stack.http.post(
        f"/api/v1/collections/{archive.name}/search",
        content=json.dumps(query),
        headers={"Content-Type": "application/json"},
    )
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BRENHOLT", "d"),
        ("sondergade", "Søndergade"),
        ("Kyoto", "c"),
        ("photo of Brenholt at home", "d"),
    ],
)
def test_a_rare_word_of_a_caption_a_name_or_a_place_comes_first(archive, text, expected):
    results = archive.search(text=text).results
    assert stems(results)[0] == expected
    assert results[0].relevance > 0.99
    assert [it.score for it in results] == sorted((it.score for it in results), reverse=True)
    assert len(results) == len(archive.ids)
    assert archive.search(text=text, text_in=[], min_relevance=0.9).results == []


def test_results_stop_where_the_matches_end(archive):
    cats = {archive.ids[name] for name in ("a", "mirrored-cat", "cropped-cat")}
    assert {it.id for it in archive.search(text="a cat", min_relevance=0.5).results} == cats
    assert {
        it.id for it in archive.search(encoded(sample("cat")), min_relevance=0.5).results
    } == cats
    sentence = archive.search(text="a tabby cat looks at the camera", min_relevance=0.5)
    assert {it.id for it in sentence.results} == cats
    for text in ("piano", "xkqzwv", "blarn dofik"):
        results = archive.search(text=text).results
        assert results[0].relevance < 0.5
        assert not {it.id for it in results[:5]} & {archive.ids["black"], archive.ids["white"]}


@pytest.mark.parametrize("name", ["Mirko", "Biscuit"])
def test_a_pets_name_finds_its_pictures_and_then_their_like(archive, name):
    tagged = [archive.ids["a"], archive.ids["mirrored-cat"]]
    archive.edit_many([ImageEdit(id=it, add_tags=[f"Pets|{name}"]) for it in tagged])
    found = [it.id for it in archive.search(text=name.lower(), min_relevance=0.5).results]
    archive.edit_many([ImageEdit(id=it, remove_tags=[f"Pets|{name}"]) for it in tagged])
    assert (set(found[:2]), found[2:]) == (set(tagged), [archive.ids["cropped-cat"]])


def test_a_batch_of_vectors_gets_the_answers_of_single_queries(collection, colours):
    stored = list(collection.find(with_vectors=True))
    queries = [{"vector": np.array(it.vector), "k": 5} for it in stored[:6]]
    queries += [{"like": [stored[0].id], "tags": ["red"]}, {"sort": "name", "k": 3}]
    answers = collection.search_many(queries)
    assert answers == [collection.search(**query) for query in queries]
    assert [it.results[0].id for it in answers[:6]] == [it.id for it in stored[:6]]
    by_id = collection.search(like=[stored[0].id], k=4).results
    assert [(it.id, it.score) for it in answers[0].results[1:]] == [
        (it.id, it.score) for it in by_id
    ]
    with pytest.raises(BadInput, match=r"queries\.1: vector: It has 1 values"):
        collection.search_many([queries[0], {"vector": [1.0]}])


def test_a_filter_deletes_only_the_files_that_pass_and_can_be_undone(stack, collection):
    products = [("A", 1, True), ("B", 1, False), ("C", 2, False), ("D", 3, True)]
    stack.upload(
        collection,
        [jpeg(seed) for _, seed, _ in products],
        [ManifestEntry(name=key, key=key, attributes={"stocked": it}) for key, _, it in products],
    )

    def names():
        return sorted(name for image in collection.find() for name in image.names)

    [shared] = collection.search(jpeg(1), where={"stocked": False}, k=1).results
    assert (shared.name, shared.attributes) == ("B", {"stocked": False})
    with pytest.raises(BadInput, match=r"'stoked', so nothing was deleted\. Near names: stocked"):
        collection.delete_where({"stoked": {"not": True}})
    path = f"/api/v1/collections/{collection.name}"
    for everything in ({"where": {}}, {"folder": "/"}):
        assert stack.http.post(f"{path}/delete", json=everything).status_code == 422
    assert names() == ["A", "B", "C", "D"]

    deleted = stack.http.post(f"{path}/delete", json={"where": {"stocked": False}}).json()
    assert (deleted["images"], names()) == (2, ["A", "D"])
    collection.undo(deleted["step"])
    assert names() == ["A", "B", "C", "D"]


def test_the_model_names_a_cluster(stack, archive):
    stack.client.wait(archive.recluster(k=7))
    names = {
        it.id: cluster.name for cluster in archive.clusters().clusters for it in cluster.typical
    }
    assert "cats" in names[archive.ids["a"]]
