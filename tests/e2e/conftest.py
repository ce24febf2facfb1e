from uuid import uuid4

import pytest
from database import Database
from yard import Yard

pytest.register_assert_rewrite("compatibility")


@pytest.fixture
def yard(tmp_path):
    """A folder with its own local mode."""
    made = Yard(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="module")
def shared_local_mode(tmp_path_factory):
    made = Yard(tmp_path_factory.mktemp("shared"))
    made.env["BATCH_SLOTS"] = "4"
    yield made
    made.close()


@pytest.fixture
def sharing_yard(shared_local_mode, tmp_path):
    """A folder of its own, with the module's one local mode of four slots."""
    made = Yard(tmp_path)
    made.state, made.env = shared_local_mode.state, dict(shared_local_mode.env)
    return made


@pytest.fixture
def quick_yard(sharing_yard):
    """The same, with a job id that no other test has, so that its instances are its own."""
    sharing_yard.job_id = f"j{uuid4().hex}"
    return sharing_yard


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, yard):
    return Database(yard, request.getfixturevalue("postgres") if request.param == "postgres" else None)
