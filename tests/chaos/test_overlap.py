"""Faults while sqlWriter commits behind the chunk loop, which takes thousands of good rows in a row."""

import errno
import json

import pytest
from database import Database
from jobxml import chunk, classes, listeners, lua, processor, ref, step

GROUPS, REFUSED = 12000, (4000, 4300, 9000)
COUNT = "step.persistent = (step.persistent or 0) + 1; row[1].seen, row[2].seen = step.persistent, step.persistent"
ANNOUNCE = "function afterStep() step.exitStatus = step.persistent .. ' ' .. tostring(step.totals.n) end"


@pytest.fixture
def db(request, yard):
    """A job that loads groups of two rows, of which the table refuses a few."""
    made = Database(yard, request.getfixturevalue("postgres") if request.param == "postgres" else None)
    made.sql(f"CREATE TABLE t (n integer CHECK (n NOT IN {REFUSED}), half integer, seen integer, UNIQUE (n, half))")
    yard.write("in.csv", "n,half\n" + "".join(f"{n},1\n{n},2\n" for n in range(1, GROUPS + 1)))
    reader = ref("reader", "csvReader", file="in.csv", columns="n:int,half:int", group_by="n", sum="n")
    work = chunk(reader, processor(COUNT), made.writer(table="t"), classes("skippable", "batch.data"), item_count=200)
    yard.job(step(listeners(lua("listener", ANNOUNCE), ref("listener", "rejectListener", file="rejects.jsonl")), work))
    return made


def finish(yard, db, first):
    """Restarts the execution unless it has completed, checks the outcome, and empties the table."""
    executions = [first]
    if first["batchStatus"] != "COMPLETED":
        assert first["error"]["class"] == "batch.io", first["error"]
        assert db.column("SELECT count(DISTINCT n) FROM t") == [str(first["steps"][0]["metrics"]["writeCount"])]
        executions.append(yard.json("restart", first["executionId"]))
    steps = [execution["steps"][0] for execution in executions]
    written = GROUPS - len(REFUSED)
    assert [sum(each["metrics"][name] for each in steps) for name in ("readCount", "writeCount")] == [GROUPS, written]
    assert len(steps) > 1 or steps[0]["metrics"]["writeSkipCount"] == len(REFUSED)
    assert steps[-1]["exitStatus"] == f"{GROUPS} {GROUPS * (GROUPS + 1)}"
    assert db.column("SELECT count(*) FROM t WHERE seen = n") == [str(2 * written)]
    assert [json.loads(line)["line"] for line in yard.read("rejects.jsonl").splitlines()] == [2 * n for n in REFUSED]
    db.sql("DELETE FROM t")


@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize("name", ["sql.commit", "commit.after"])
def test_a_kill_changes_nothing(yard, db, name):
    for nth in range(11, 60, 4):
        yard.faults.arm(name, "kill", nth=nth)
        finish(yard, db, yard.run("--new"))


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_full_disk_loses_nothing(yard, db):
    for nth in range(30, 200, 13):
        yard.faults.arm("disk.write", "fail", nth=nth, error=errno.ENOSPC)
        finish(yard, db, yard.run("--new", code=None))
