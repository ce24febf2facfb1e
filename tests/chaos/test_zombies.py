"""Frozen processes, which wake when the world has moved on."""

import signal
import subprocess
import time

import pytest
from crew import Zombie, occupy_a_slot
from faults import has_died
from ledger import entries
from yard import signal_all, wait_for

# A chunk that is sent with its COMMIT holds no lock while it is frozen. With a collector, it has written its rows.
BEFORE_COMMIT = [("sqlite", 0, "commit.synced"), ("postgres", 0, "commit.synced"), ("postgres", 1, "sql.commit")]
# It has committed, or it waits to hear whether it still stands.
AFTER_ITS_TRY = ["commit.after", "attempt.asking"]


def quick_if(condition, *values):
    return pytest.param(*values, marks=[pytest.mark.quick] * condition)


@pytest.mark.parametrize(
    ("writer", "partitions", "name", "nth", "goals"),
    [
        *(quick_if(case[0] == "sqlite", *case, 4, AFTER_ITS_TRY) for case in BEFORE_COMMIT),
        quick_if(True, "sqlite", 0, "claim.before", 1, AFTER_ITS_TRY),
        ("postgres", 1, "claim.before", 1, AFTER_ITS_TRY),
        ("file", 1, "commit.before", 4, ["task.done"]),
    ],
)
@pytest.mark.parametrize("successor", ["running", "done"])
def test_a_zombie_wakes_after_a_takeover(
    yard, gate, ledger_for, undisturbed, writer, partitions, name, nth, goals, successor
):
    ledger = ledger_for(writer, partitions=partitions)
    hold = f"if row.n == 75 and not io.open('gate.marks') then {gate.lua} end"
    ledger.describe(process=hold)
    yard.start_cluster()
    point = yard.faults.arm(name, "freeze-worker", nth)
    execution = yard.submit()
    zombie = Zombie(yard, point)
    gate.await_arrivals()
    if successor == "done":
        gate.open()
        yard.ctl("wait", execution)
    zombie.wake(*goals)
    gate.open()
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed(writer, partitions=partitions)


@pytest.mark.parametrize(("writer", "partitions", "name"), BEFORE_COMMIT)
@pytest.mark.parametrize("ending", [quick_if(True, "stop"), "abandon", "purge"])
def test_a_zombie_commits_nothing_once_its_execution_has_ended(
    yard, ledger_for, undisturbed, writer, partitions, name, ending
):
    ledger = ledger_for(writer, partitions=partitions)
    yard.start_cluster()
    occupy_a_slot(yard)
    point = yard.faults.arm(name, "freeze-worker", nth=4)
    execution = yard.submit()
    zombie = Zombie(yard, point)
    yard.ctl("stop", execution)
    stopped = yard.json("wait", execution, code=None)
    rows = ledger.rows()
    assert stopped["batchStatus"] == "STOPPED"
    assert stopped["steps"][0]["metrics"]["writeCount"] == len(rows) > 0
    if ending != "stop":
        yard.ctl("abandon", execution)
        wait_for(lambda: not yard.hidden_files(), "the removal of the staged rejects")
    if ending == "purge":
        wait_for(lambda: yard.json("purge", "--older-than", "0s")["executions"], "the purge")

    zombie.wake(*AFTER_ITS_TRY)
    assert ledger.rows() == rows
    if ending == "stop":
        assert ledger.outcome(stopped, yard.run()) == undisturbed(writer, partitions=partitions)
    assert yard.hidden_files() == []


def freeze_publisher(yard, name="rename.before", nth=2):
    """The rejects are published first, so by default it is about to rename out.csv."""
    point = yard.faults.arm(name, "freeze-worker", nth)
    return yard.submit("day=1"), Zombie(yard, point)


def publish_newer(yard, ledger):
    yard.write("in.csv", entries(200))
    return yard.run("day=2")


@pytest.mark.parametrize(
    ("name", "nth"), [quick_if(True, "rename.before", 2), ("join.piece", 5), ("hidden.confirmed", 2)]
)
def test_a_replaced_publisher_leaves_a_newer_file_alone(yard, ledger_for, undisturbed, name, nth):
    ledger = ledger_for("file")
    yard.start_cluster()
    execution, zombie = freeze_publisher(yard, name, nth)
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed("file")
    newer = publish_newer(yard, ledger)
    zombie.wake("task.done")
    assert ledger.outcome(newer) == undisturbed("file", rows=200)


@pytest.mark.parametrize(
    ("name", "nth"),
    [quick_if(True, "rename.before", 2), pytest.param("disk.link", 3, id="before it has a temporary file")],
)
def test_a_stopped_publisher_publishes_nothing(yard, ledger_for, name, nth):
    ledger_for("file")
    yard.start_cluster()
    occupy_a_slot(yard)
    execution, zombie = freeze_publisher(yard, name, nth)
    yard.ctl("stop", execution)
    assert yard.json("wait", execution, code=None)["batchStatus"] == "STOPPED"
    zombie.wake("task.done", "attempt.asking")
    assert not yard.exists("out.csv")


def start_only_fit_worker(yard, ledger):
    """With a label, so that the coordinator's host cannot stand in for it."""
    ledger.describe(settings={"batch.workers": "fit"})
    yard.start_cluster(workers=0)
    yard.start_worker("w1", "--label", "fit")


def stop_unsealed(yard, execution, zombie):
    yard.ctl("stop", execution)
    stopped = yard.json("wait", execution, code=3)
    assert any("could not shut out" in line for line in yard.log(stopped))
    assert has_died(zombie.executor)
    signal_all([zombie.supervisor], signal.SIGCONT)
    return stopped


def test_a_publisher_that_nobody_could_shut_out_is_dead_when_its_step_ends(yard, ledger_for):
    start_only_fit_worker(yard, ledger_for("file"))
    stop_unsealed(yard, *freeze_publisher(yard))
    assert not yard.exists("out.csv")


@pytest.mark.parametrize("writer", [quick_if(True, "sqlite"), "postgres"])
def test_a_writer_that_nobody_could_shut_out_is_dead_when_its_step_ends(yard, ledger_for, undisturbed, writer):
    ledger = ledger_for(writer, partitions=0)
    start_only_fit_worker(yard, ledger)
    point = yard.faults.arm("commit.synced", "freeze-worker", nth=4)
    execution = yard.submit()
    stop_unsealed(yard, execution, Zombie(yard, point))
    done = yard.run()
    assert ledger.outcome(yard.json("status", execution), done) == undisturbed(writer, partitions=0)


def test_abandoning_seals_what_stopping_could_not(yard, ledger_for):
    ledger = ledger_for("postgres", partitions=0)
    start_only_fit_worker(yard, ledger)
    point = yard.faults.arm("commit.synced", "freeze-worker", nth=4)
    execution = yard.submit()
    stop_unsealed(yard, execution, Zombie(yard, point))
    wait_for(yard.worker_names, "the worker's return")
    yard.ctl("abandon", execution)
    wait_for(lambda: not yard.hidden_files(), "the removal of the staged rejects")
    assert yard.json("status", execution)["steps"][0]["metrics"]["writeCount"] == len(ledger.rows())


@pytest.mark.quick
def test_such_a_writer_outlives_an_outage_if_it_has_paused(yard, gate, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=0)
    ledger.describe(settings={"batch.workers": "fit"}, process=f"if row.n == 75 then {gate.lua} end")
    yard.start_cluster(workers=0)
    yard.start_worker("w1", "--label", "fit")
    execution = yard.submit()
    gate.await_arrivals()
    signal_all([yard.daemons["coordinator"].pid], signal.SIGSTOP)
    yard.await_log("w1", "no coordinator answers")
    gate.open()
    time.sleep(2)  # until its timer would have run out
    signal_all([yard.daemons["coordinator"].pid], signal.SIGCONT)
    done = yard.json("wait", execution)
    assert ledger.outcome(done) == undisturbed("sqlite", partitions=0)
    assert not any("will resume" in line for line in yard.log(done))


def under_another_host_name(yard):
    """Words to put before a command."""
    source = "int gethostname(char *name, unsigned long size) { name[0] = '_'; name[1] = 0; return 0; }"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "host.so", yard.write("host.c", source)], cwd=yard.dir, check=True)
    return ["env", f"LD_PRELOAD={yard.dir / 'host.so'}"]


def test_such_a_writer_goes_on_under_a_coordinator_that_can_reach_its_file(yard, gate, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=0)
    ledger.describe(process=f"if row.n == 75 then {gate.lua} end")
    yard.wrappers["coordinator"] = under_another_host_name(yard)
    yard.start_cluster(workers=1)
    execution = yard.submit()
    gate.await_arrivals()
    yard.kill("coordinator")
    yard.await_log("w1", "no coordinator answers")
    gate.open()
    time.sleep(1)  # until its timer would have run out
    yard.start_coordinator("successor", yard.endpoints)
    wait_for(lambda: yard.json("status", execution)["endTime"], "the end")
    assert ledger.outcome(yard.json("status", execution)) == undisturbed("sqlite", partitions=0)


def test_two_running_steps_cannot_hold_one_output(yard, gate, ledger_for, undisturbed):
    ledger = ledger_for("file", partitions=0)
    ledger.describe(process=f"if row.n == 75 and job.parameters.day == '1' then {gate.lua} end")
    yard.start_cluster(lease="10s")
    first = yard.submit("day=1")
    gate.await_arrivals()
    assert "is being written by" in yard.run("day=2", code=1)["error"]["message"]
    gate.open()
    assert ledger.outcome(yard.json("wait", first)) == undisturbed("file", partitions=0)


def test_a_worker_that_hears_no_coordinator_pauses_before_its_next_commit(yard, gate, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=0)
    ledger.describe(process=f"if row.n == 75 then {gate.lua} io.open('released', 'w'):close() end")
    yard.start_cluster(workers=1)
    execution = yard.submit()
    gate.await_arrivals()
    rows, pauses = ledger.rows(), yard.read("w1.log").count("pausing")
    yard.kill("coordinator")
    wait_for(lambda: yard.read("w1.log").count("pausing") > pauses, "the pause")
    # The heartbeats are a clock that runs no faster than the worker does.
    beats = yard.faults.arm("FromWorker.heartbeat", "count")
    wait_for(lambda: beats.passages() > 4)
    gate.open()
    wait_for(lambda: yard.exists("released") and beats.passages() > 14)
    assert ledger.rows() == rows
    yard.start("coordinator")
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed("sqlite", partitions=0)


# SQLite's lock, held by one of four partitions


def freeze_lock_holder(yard, ledger_for, action, timeout):
    ledger = ledger_for("sqlite", partitions=4)
    ledger.describe(writer={"timeout": timeout})
    yard.start_cluster(workers=4)
    point = yard.faults.arm("sql.commit", action, nth=5)
    return ledger, yard.submit(), point


@pytest.mark.quick
def test_a_frozen_executor_is_killed_by_its_supervisor(yard, ledger_for, undisturbed):
    ledger, execution, point = freeze_lock_holder(yard, ledger_for, "freeze", "60s")
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed("sqlite", partitions=4)
    assert point.victims()


@pytest.mark.parametrize("number", [signal.SIGCONT, signal.SIGKILL], ids=["woken", "killed"])
def test_a_frozen_holder_of_the_lock_is_waited_for(yard, ledger_for, undisturbed, number):
    ledger, execution, point = freeze_lock_holder(yard, ledger_for, "freeze-worker", "60s")
    zombie = Zombie(yard, point)
    zombie.await_loss()
    signal_all([zombie.executor, zombie.supervisor], number)
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed("sqlite", partitions=4)


@pytest.mark.parametrize("number", [signal.SIGCONT, signal.SIGKILL], ids=["woken", "killed"])
def test_the_wait_for_a_frozen_holder_ends_and_loses_nothing(yard, ledger_for, undisturbed, number):
    ledger, execution, point = freeze_lock_holder(yard, ledger_for, "freeze-worker", "300ms")
    zombie = Zombie(yard, point)
    failed = yard.json("wait", execution, code=1)
    assert "kept the file locked" in failed["error"]["message"]
    signal_all([zombie.executor, zombie.supervisor], number)
    ledger.describe()
    done = yard.run()
    assert ledger.outcome(yard.json("status", execution), done) == undisturbed("sqlite", partitions=4)
