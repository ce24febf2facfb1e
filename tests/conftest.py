"""Fixtures that the end-to-end and the chaos tests share."""

import pytest
from servers import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server
