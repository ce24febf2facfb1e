"""The last line of a summary names a command that helps."""

import pytest
from jobxml import auto_mapper, batchlet, chunk, listeners, lua, processor, ref, step

ROWS = ref("reader", "csvReader", file="in.csv", columns="n:int", sum="n")
TO_FILE = ref("writer", "csvWriter", file="out.csv")
TO_TABLE = ref("writer", "sqlWriter", url="sqlite:out.db", table="t", create="true")


@pytest.fixture
def yard(quick_yard):
    quick_yard.write("in.csv", "n\n1\n2\n")
    return quick_yard


def failure(yard):
    return yard.ctl("run", "job.xml", code=1).stderr


@pytest.mark.parametrize(
    ("writer", "mapper"), [(TO_FILE, ""), (TO_TABLE, ""), (TO_FILE, auto_mapper(2))], ids=["file", "table", "parts"]
)
def test_a_failed_control_total_points_to_a_new_instance(yard, writer, mapper):
    check = listeners(lua("listener", "function afterStep() assert(step.totals.n == 6) end"))
    yard.job(step(check, chunk(ROWS, writer), mapper))
    assert "mend the input and launch with --new" in failure(yard)
    yard.write("in.csv", "n\n1\n2\n3\n")
    yard.run("--new")


def test_a_failure_in_the_last_chunk_points_to_a_restart(yard):
    yard.job(step(chunk(ROWS, processor("assert(row.n < 2)"), TO_FILE)))
    assert "--new" not in failure(yard)


def test_a_superseded_execution_points_to_the_latest(yard):
    yard.job(step(batchlet("error('no')")))
    first, _, last = (yard.run(code=1)["executionId"] for _ in range(3))
    assert yard.ctl("wait", first, code=1).stderr.endswith(f" status {last}\n")
    assert yard.ctl("status", first).stdout.endswith(f" status {last}\n")
    assert yard.ctl("wait", last, code=1).stderr.endswith(f" restart {last}\n")
