import secrets

import pytest
from playwright.sync_api import expect

from tests.support.archive import fill_archive
from tests.support.web import expect_tiles, look_at, tile


@pytest.fixture(scope="module")
def archive(stack):
    collection = stack.client.create_collection(secrets.token_hex(4), ["semantic"])
    collection.ids = fill_archive(stack, collection)
    yield collection
    collection.drop()


def shows(page, archive, *names):
    expect_tiles(page, [archive.ids[name] for name in names])


def choose(page, where, name):
    page.get_by_label(where, exact=True).get_by_role("link", name=name).click()


def test_the_library_runs_by_date_and_the_scrubber_leads_anywhere(visit, archive):
    page = visit(archive)
    shows(page, archive, "Søndergade", "c", "d", "b", "a", "e")
    choose(page, "Go to a date", "2012")
    shows(page, archive, "c", "d", "b", "a", "e")
    choose(page, "Go to a date", "May")
    shows(page, archive, "d", "b", "a", "e")
    look_at(page, "timeline")
    choose(page, "Go to a date", "No date")
    shows(page, archive, "e")
    page.get_by_label("Order").select_option("taken")
    shows(page, archive, "a", "b", "d", "c", "Søndergade", "e")


def test_filters_are_chosen_by_their_counts_and_stay_in_the_address(visit, archive):
    page = visit(archive)
    choose(page, "Filter by", "Place")
    choose(page, "Country", "Denmark 3")
    shows(page, archive, "d", "b", "a")
    look_at(page, "places")
    choose(page, "Filter by", "Folder")
    choose(page, "Folders", "Scans 2")
    expect(page.get_by_label("Scans", exact=True).get_by_role("link")).to_have_text("19981")
    look_at(page, "folders")
    choose(page, "Filter by", "Date")
    page.get_by_label("From", exact=True).fill("2008")
    page.keyboard.press("Enter")
    shows(page, archive, "b")
    page.reload()
    shows(page, archive, "b")
    page.get_by_label("Remove the filter from 2008").click()
    shows(page, archive, "b", "a")

    page.get_by_label("Search", exact=True).fill("cat")
    page.keyboard.press("Enter")
    shows(page, archive, "a")
    page.get_by_role("button", name="Show looser matches").click()
    shows(page, archive, "a", "b")
    expect(tile(page, archive.ids["b"])).to_contain_text("Looser match")


def test_attributes_are_compared_and_a_misspelt_one_is_named(visit, archive):
    page = visit(archive, show="attributes")
    choose(page, "Attribute", "price 3")
    expect(page.get_by_role("link", name="9.90 1")).to_be_visible()
    page.get_by_label("Comparison").select_option("gte")
    page.get_by_placeholder("Value").first.fill("9")
    page.keyboard.press("Enter")
    shows(page, archive, "b", "a")
    look_at(page, "attributes")
    page = visit(archive, where='["prize","is","4"]')
    expect(page.locator("main")).to_contain_text("attribute “prize”. Did you mean “price”?")


def test_a_search_says_when_nothing_matches_and_the_viewer_shows_the_facts(visit, archive):
    page = visit(archive, q="piano")
    expect(page.get_by_role("heading", name="No matches")).to_be_visible()
    page = visit(archive, q="brenholt", image=archive.ids["d"])
    facts = page.locator(".fact-list")
    for text in ("Mrs Brenholt", "17 May 2012 09:00", "Odense", "D90"):
        expect(facts).to_contain_text(text)
    look_at(page, "facts")
    facts.get_by_role("link", name="Denmark", exact=True).click()
    shows(page, archive, "d", "b", "a")
