"""Pages of suggestions and duplicates neither repeat nor skip, even as they are settled."""

from tests.support.pictures import COLOURS, encoded, jpeg, scene


def in_pages(read, k):
    found = []
    while len(page := read(offset=len(found), k=k)) == k:
        found += page
    return found + page


def test_suggestions_page_through_ties_and_verdicts(stack, collection, colours):
    stack.upload(collection, [jpeg([seed, 99], it) for it in COLOURS for seed in range(7)])
    stack.client.wait(collection.suggest())

    def read(**page):
        return [(it.image.id, it.tag) for it in collection.suggestions(**page).suggestions]

    whole = read()
    assert len(set(whole)) == len(whole) == collection.suggestions(k=1).total >= 21
    assert in_pages(read, 4) == whole

    collection.edit(whole[0][0], add_tags=[whole[0][1]])
    collection.edit(whole[5][0], reject_tags=[whole[5][1]])
    collection.delete(whole[9][0])
    left = [it for it in whole if it not in (whole[0], whole[5]) and it[0] != whole[9][0]]
    assert in_pages(read, 4) == left
    assert collection.suggestions(k=1, offset=len(left)).total == len(left)
    red = [it for it in left if it[1] == "red"]
    assert in_pages(lambda **page: read(tag="red", **page), 3) == red


def test_duplicates_page_past_groups_that_were_settled(stack, collection):
    pictures = [scene(seed, list(COLOURS)[seed % 3], (480, 360)) for seed in range(7)]
    sizes = [(480, 360), (320, 240)]
    stack.upload(collection, [encoded(it.resize(size)) for it in pictures for size in sizes])
    stack.client.wait(collection.find_duplicates())

    def read(**page):
        groups = collection.duplicates(kind="copies", **page).groups
        return [[image.id for image in group.images] for group in groups]

    whole = read()
    assert len(whole) == 7
    assert in_pages(read, 2) == whole

    collection.not_duplicates(whole[0])
    collection.delete(whole[3][1])
    assert in_pages(read, 2) == [*whole[1:3], *whole[4:]]
    assert collection.duplicates(kind="copies").total == 5
