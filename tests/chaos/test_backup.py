"""Redis is restored from an older backup."""

import shutil

import pytest
from gates import Gate
from jobxml import batchlet, step
from ledger import WRITERS
from yard import wait_for

SHAPE = {"rows": 400, "partitions": 2}
# When the backup is taken, and when it is restored.
SPANS = [("before", "late"), ("before", "after"), ("early", "late"), ("early", "after")]


def back_up(yard):
    shutil.copytree(yard.dir / "appendonlydir", yard.dir / "backup")


def restore(yard):
    yard.kill("redis")
    shutil.rmtree(yard.dir / "appendonlydir")
    (yard.dir / "backup").rename(yard.dir / "appendonlydir")
    yard.start("redis")


def run_past_a_backup(yard, ledger, taken, restored):
    """Returns the gate at which the job stands, or that it has passed."""
    yard.start_cluster(lease="2s")
    early, late = Gate(yard, "early"), Gate(yard, "late")
    ledger.describe(process="batch.sleep(0.005) " + early.at_rows(200, 71) + late.at_rows(200, 181))
    if taken == "before":
        back_up(yard)
    yard.submit()
    early.await_arrivals(2)
    if taken == "early":
        back_up(yard)
    early.open()
    late.await_arrivals(2)
    if restored == "after":
        late.open()
        yard.ctl("wait", 1)
    return late


@pytest.mark.parametrize(("taken", "restored"), SPANS)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_coordinator_that_lives_makes_good_the_loss(yard, ledger_for, undisturbed, writer, taken, restored):
    ledger = ledger_for(writer, **SHAPE)
    gate = run_past_a_backup(yard, ledger, taken, restored)
    restore(yard)
    yard.await_log("coordinator", "writing back")
    gate.open()
    assert ledger.outcome(yard.json("wait", 1)) == undisturbed(writer, **SHAPE)
    yard.ctl("run", "job.xml", code=6)


@pytest.mark.parametrize(("taken", "restored"), SPANS)
@pytest.mark.parametrize("writer", WRITERS)
def test_no_row_is_written_twice_when_the_coordinator_is_lost_too(
    yard, ledger_for, undisturbed, writer, taken, restored
):
    ledger = ledger_for(writer, **SHAPE)
    gate = run_past_a_backup(yard, ledger, taken, restored)
    yard.kill("coordinator")
    restore(yard)
    yard.start("coordinator")
    gate.open()
    done = yard.run(code=None) if taken == "before" else yard.json("wait", 1, code=None)
    expected = undisturbed(writer, **SHAPE)
    if done["batchStatus"] == "COMPLETED":
        assert ledger.outcome(done) == expected
    else:
        # What was collected since the backup was in Redis alone. A wrong total must not pass for a right one.
        assert "the analyzer's result is incomplete" in done["error"]["message"]
        assert ledger.outcome(done, yard.run()) | {"total": None} == expected | {"total": None}


def test_a_batchlet_whose_end_was_lost_is_not_run_again(yard):
    yard.start_cluster(workers=0, lease="2s")
    yard.start_worker("solo", "--label", "solo")
    gate = Gate(yard, "once")
    execution = gate.submit_batchlet("solo")
    gate.await_arrivals()
    # That it has begun may be known only from a heartbeat, and a new coordinator lists no worker before one.
    yard.kill("coordinator")
    yard.start("coordinator")
    wait_for(yard.worker_names, "the worker's heartbeat")
    back_up(yard)
    gate.open()
    yard.ctl("wait", execution)
    yard.kill("coordinator")
    restore(yard)
    yard.start("coordinator")
    assert "not run again unasked" in yard.ctl("wait", execution, code=1).stderr
    assert gate.arrivals() == 1


def forget_a_half_finished_run(yard, ledger):
    yard.start_cluster(workers=1, lease="2s")
    back_up(yard)
    ledger.describe(process="assert(row.n ~= 95)")
    yard.run(code=1)
    yard.kill("coordinator")
    restore(yard)
    yard.start("coordinator")


def test_rows_are_found_again_under_another_id(yard, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=0)
    forget_a_half_finished_run(yard, ledger)
    yard.job(step(batchlet("")), id="other")
    yard.run()
    ledger.describe()
    assert ledger.outcome(yard.run()) | {"counts": None} == undisturbed("sqlite", partitions=0) | {"counts": None}


@pytest.mark.parametrize(("writer", "partitions"), [("sqlite", 2), ("sqlite", 5), ("postgres", 5)])
def test_rows_of_a_forgotten_plan_are_not_written_under_another(yard, ledger_for, writer, partitions):
    ledger = ledger_for(writer, partitions=3)
    forget_a_half_finished_run(yard, ledger)
    rows = ledger.rows()
    ledger.partitions = partitions
    ledger.describe()
    assert "from another partition plan" in yard.run(code=1)["error"]["message"]
    assert ledger.rows() == rows
