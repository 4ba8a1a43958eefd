import secrets

import pytest

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import COLOURS, jpeg
from tests.support.stack import WITHOUT_MODEL, Stack


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One stack with every descriptor, for all the tests that do not disturb it."""
    with Stack(tmp_path_factory.mktemp("stack"), refit_seconds=3_600) as running:
        yield running


@pytest.fixture
def collection(stack):
    """An empty collection that costs no model time."""
    created = stack.client.create_collection(secrets.token_hex(4), WITHOUT_MODEL.split(","))
    yield created
    created.drop()


@pytest.fixture
def colours(stack, collection):
    """Eight tagged pictures of each colour in `collection`. Gives their ids by colour."""
    wanted = [(colour, seed) for colour in COLOURS for seed in range(8)]
    items = stack.upload(
        collection,
        [jpeg([seed, len(colour)], colour) for colour, seed in wanted],
        [ManifestEntry(name=f"{colour}/{seed}.jpg", tags=[colour]) for colour, seed in wanted],
    )
    return {colour: [it.id for it in items if it.name.startswith(colour)] for colour in COLOURS}
