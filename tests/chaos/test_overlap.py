"""Faults while sqlWriter commits behind the chunk loop, which takes thousands of good rows in a row."""

import errno
import json
import signal

import pytest
from crew import Zombie
from database import Database
from faults import FOR_EVER, is_frozen
from jobxml import chunk, classes, listeners, lua, processor, ref, step
from yard import signal_all, wait_for

GROUPS, REFUSED = 12000, (4000, 4300, 9000)
COUNT = "step.persistent = (step.persistent or 0) + 1; row[1].seen, row[2].seen = step.persistent, step.persistent"
ANNOUNCE = "function afterStep() step.exitStatus = step.persistent .. ' ' .. tostring(step.totals.n) end"
SESSIONS = "FROM pg_stat_activity WHERE application_name = 'batchyard'"
# Before the courier's transaction, inside it, and after it. The first ten commits are never deferred.
MOMENTS = [("courier.before", 1), ("courier.before", 3), ("sql.commit", 11), ("sql.commit", 12), ("courier.after", 2)]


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


def finish(yard, db, first, error_class="batch.io"):
    """Restarts the execution unless it has completed, checks the outcome, and empties the table."""
    executions = [first]
    if first["batchStatus"] != "COMPLETED":
        assert first["batchStatus"] == "STOPPED" or first["error"]["class"] == error_class, first["error"]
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


def has_frozen(yard, execution, point):
    wait_for(lambda: point.victims() or yard.json("status", execution, code=None)["endTime"], "the freeze, or the end")
    return point.victims() and wait_for(lambda: is_frozen(point.victims()[0][0]), "the freeze")


def freeze_at(yard, db, moment, action="freeze"):
    """Runs the job until it freezes there, since on a slow machine a run may defer too few commits."""
    for _ in range(20):
        point = yard.faults.arm(moment[0], action, nth=moment[1])
        execution = yard.submit("--new")
        if has_frozen(yard, execution, point):
            return execution, point
        finish(yard, db, yard.json("wait", execution))
    raise AssertionError(f"no run came to {moment}")


def end_sessions(db):
    db.sql(f"SELECT pg_terminate_backend(pid) {SESSIONS}")
    wait_for(lambda: not db.sql(f"SELECT pid {SESSIONS}"), "the end of the sessions")


@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize("moment", MOMENTS, ids=str)
def test_a_zombie_commits_nothing_that_it_had_deferred(yard, db, moment):
    yard.start_cluster()
    execution, point = freeze_at(yard, db, moment, "freeze-worker")
    zombie = Zombie(yard, point)
    zombie.await_loss()
    # Nobody can take SQLite's lock from it.
    if db.server or moment[0] != "sql.commit":
        yard.ctl("wait", execution)
    zombie.wake("attempt.asking")
    finish(yard, db, yard.json("wait", execution))


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize("stopping", [False, True], ids=["running", "stopping"])
def test_a_lost_connection_changes_nothing(yard, db, stopping):
    for moment in MOMENTS:
        execution, point = freeze_at(yard, db, moment)
        end_sessions(db)
        if stopping:
            yard.ctl("stop", execution)
        point.thaw()
        ended = yard.json("wait", execution, code=None)
        assert ended["batchStatus"] in ("COMPLETED", "STOPPED" if stopping else "")
        finish(yard, db, ended)


@pytest.mark.quick
@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
def test_a_stopped_step_reports_its_end_after_its_last_claim(yard, db, gate):
    yard.write("job.xml", yard.read("job.xml").replace(COUNT, f"if row[1].n == 4100 then {gate.lua} end {COUNT}"))
    execution = yard.submit()
    gate.await_arrivals()
    yard.ctl("stop", execution)
    gate.open()
    stopped = yard.json("wait", execution, code=None)
    assert stopped["steps"][0]["exitStatus"] != "STOPPED", "afterStep went unheard"
    finish(yard, db, stopped)


@pytest.mark.quick
@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_commit_whose_reply_is_lost_is_not_repeated(yard, db):
    for nth in range(13, 25, 2):
        yard.faults.arm("postgres.reply", "fail", nth=nth)
        finish(yard, db, yard.run("--new"))


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_server_that_crashes_loses_nothing(yard, db):
    for moment in MOMENTS:
        execution, point = freeze_at(yard, db, moment)
        db.server.crash()
        point.thaw()
        db.server.start()
        finish(yard, db, yard.json("wait", execution))


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize("moment", [("courier.before", 1), ("sql.commit", 11)], ids=str)
def test_a_frozen_session_is_given_up(yard, db, moment):
    """What it was sent, COMMIT and all, runs when it wakes."""
    yard.write("job.xml", yard.read("job.xml").replace(db.writer(table="t"), db.writer(table="t", timeout="1s")))
    execution, point = freeze_at(yard, db, moment)
    sessions = [int(pid) for pid in db.column(f"SELECT pid {SESSIONS}")]
    claims = yard.faults.arm("claim.before", "count", times=FOR_EVER)
    signal_all(sessions, signal.SIGSTOP)
    try:
        point.thaw()
        claims.await_strike()
    finally:
        signal_all(sessions, signal.SIGCONT)
    finish(yard, db, yard.json("wait", execution, code=None), "batch.transient.lock")


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_session_that_dies_between_two_partitions_is_replaced(yard, db):
    db.sql("DROP TABLE t; CREATE TABLE t (id integer)")
    db.load("id\n" + "".join(f"{n}\n" for n in range(1, 201)), "id:int", parts=20, table="t")
    execution, point = freeze_at(yard, db, ("task.taken", 10))
    end_sessions(db)
    point.thaw()
    yard.ctl("wait", execution)
    db.assert_each_id_once(200)
