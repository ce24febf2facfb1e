import pytest
from servers import Postgres
from yard import Yard


@pytest.fixture
def yard(tmp_path):
    """A folder with its own local mode."""
    made = Yard(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server
