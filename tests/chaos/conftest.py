import functools

import pytest
from faults import Faults
from gates import Gate
from ledger import Ledger
from yard import Yard


@pytest.fixture
def yard(tmp_path):
    """A folder, whose programs heed `yard.faults`."""
    made = Yard(tmp_path)
    made.faults = Faults(tmp_path / "faults")
    made.env["FAULTS_FOLDER"] = str(made.faults.folder)
    yield made
    made.close()


@pytest.fixture
def gate(yard):
    return Gate(yard, "gate")


@pytest.fixture
def ledger_for(request, yard):
    """Makes a Ledger for a kind of writer."""

    def make(writer, **shape):
        return Ledger(yard, writer, request.getfixturevalue("postgres") if writer == "postgres" else None, **shape)

    return make


@pytest.fixture(scope="session")
def undisturbed(request, tmp_path_factory):
    """Gives the outcome of such a Ledger when nothing goes wrong."""

    @functools.cache
    def run(writer, **shape):
        yard = Yard(tmp_path_factory.mktemp("calm"))
        try:
            ledger = Ledger(
                yard, writer, request.getfixturevalue("postgres") if writer == "postgres" else None, **shape
            )
            return ledger.outcome(yard.run())
        finally:
            yard.close()

    return run
