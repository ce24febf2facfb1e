"""kill -9 at every passage of every point of claiming, committing, reporting, joining, renaming and saving."""

import pytest
from crew import run_and_revive
from jobxml import batchlet, element, listeners, lua, step
from ledger import WRITERS

SMALL = {"rows": 50, "partitions": 2}
CHUNK = ["commit.before", "commit.after", "report.before", "report.after"]
TRANSACTION = ["claim.before", "claim.taken", "commit.synced", "sql.commit"]
TASK = ["task.taken", "attempt.confirmed", "task.done"]
PUBLISHING = ["disk.link", "hidden.listed", "hidden.confirmed", "join.piece", "rename.before", "rename.after"]
POINTS = {
    "file": [*CHUNK, *TASK, *PUBLISHING, "disk.write", "disk.sync"],
    "sqlite": [*CHUNK, *TRANSACTION, "disk.sync"],
    "postgres": [*CHUNK, *TRANSACTION, "postgres.reply", "task.done", "rename.after"],
}
QUICK = [("file", "report.after"), ("file", "rename.after"), ("sqlite", "commit.after"), ("postgres", "sql.commit")]
CASES = [
    pytest.param(writer, name, marks=[pytest.mark.quick] * ((writer, name) in QUICK))
    for writer, names in POINTS.items()
    for name in names
]


def sweep(yard, ledger, name, action):
    for point in yard.faults.sweep(name, action):
        # So that some commits are made durable and reported, and others are not.
        yard.faults.arm("sync.due", "fail", nth=2, times=2)
        yield point
        ledger.clear()


@pytest.mark.parametrize(("writer", "name"), CASES)
def test_a_killed_executor_changes_nothing(yard, ledger_for, undisturbed, writer, name):
    ledger = ledger_for(writer, **SMALL)
    for _ in sweep(yard, ledger, name, "kill"):
        assert ledger.outcome(yard.run("--new")) == undisturbed(writer, **SMALL)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", ["commit.after", "task.done"])
def test_a_killed_worker_changes_nothing_in_a_step_without_partitions(yard, ledger_for, undisturbed, writer, name):
    shape = SMALL | {"partitions": 0}
    ledger = ledger_for(writer, **shape)
    yard.start_cluster(workers=1, lease="10s")
    for _ in sweep(yard, ledger, name, "kill-worker"):
        assert ledger.outcome(run_and_revive(yard, "--new")) == undisturbed(writer, **shape)


@pytest.mark.parametrize(("writer", "name"), [("file", "save.before"), ("sqlite", "save.after")])
def test_a_killed_coordinator_changes_nothing(yard, ledger_for, undisturbed, writer, name):
    ledger = ledger_for(writer, **SMALL)
    yard.start_cluster(workers=1, lease="500ms")
    for _ in sweep(yard, ledger, name, "kill"):
        assert ledger.outcome(run_and_revive(yard, "--new")) == undisturbed(writer, **SMALL)


@pytest.mark.parametrize("writer", [pytest.param("file", marks=pytest.mark.quick), "sqlite", "postgres"])
def test_a_coordinator_killed_in_mid_analysis_counts_each_chunk_once(yard, gate, ledger_for, undisturbed, writer):
    ledger = ledger_for(writer)
    ledger.describe(analyze=f"calls = (calls or 0) + 1 if calls == 7 then {gate.lua} end")
    yard.start_cluster()
    execution = yard.submit()
    gate.await_arrivals()
    yard.kill("coordinator")
    gate.open()
    yard.start("coordinator")
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed(writer)


def test_attempts_that_keep_dying_fail_the_step_and_a_restart_goes_on(yard, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=0)
    point = yard.faults.arm("commit.before", "kill", nth=4, times=100)
    failed = yard.run(code=1)
    assert "3 attempts in a row were lost with no progress" in failed["error"]["message"]
    assert failed["steps"][0]["metrics"]["writeCount"] == len(ledger.rows()) > 0
    point.disarm()
    assert ledger.outcome(failed, yard.run()) == undisturbed("sqlite", partitions=0)


def test_calls_that_have_ended_are_not_made_again_by_the_next_coordinator(yard, gate):
    def noting(*methods):
        note = "function %s() local f = io.open('calls', 'a'); f:write('%s '); f:close() return {partitions = 2} end "
        return "".join(note % (method, method) for method in methods)

    before = ["beforeJob", "beforeStep", "beginPartitionedStep", "mapPartitions"]
    after = ["beforePartitionedStepCompletion", "afterStep", "afterJob"]
    source = noting(*before, *after)
    calls = listeners(lua("listener", source))
    yard.job(
        calls, step(calls, batchlet(gate.lua), element("partition", lua("mapper", source), lua("reducer", source)))
    )
    yard.start_cluster(lease="10s")
    execution = yard.submit()
    gate.await_arrivals(2)
    yard.kill("coordinator")
    yard.start("coordinator")
    gate.open()
    yard.ctl("wait", execution)
    assert yard.read("calls").split() == before + after
    assert gate.arrivals() == 2
