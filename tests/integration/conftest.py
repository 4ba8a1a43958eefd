import pytest

from tests.faults.stores import running_stores


@pytest.fixture(scope="session")
def new_bench(tmp_path_factory):
    with running_stores(tmp_path_factory.mktemp("stores")) as make:
        yield make


@pytest.fixture
def bench(new_bench):
    """Empty stores, with no service running on them."""
    return new_bench()
