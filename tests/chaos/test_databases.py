"""A database that loses an answer, or the commits that it had not synced."""

import signal
from pathlib import Path

import pytest
from jobxml import classes
from ledger import Ledger
from servers import Postgres
from yard import descendants, signal_all, wait_for

RETRY = classes("retryable", "batch.transient", "batch.io", "batch.sql")


@pytest.mark.parametrize("partitions", [pytest.param(0, marks=pytest.mark.quick), 2])
def test_a_commit_whose_reply_is_lost_is_not_repeated(yard, ledger_for, undisturbed, partitions):
    shape = {"rows": 30, "partitions": partitions}
    ledger = ledger_for("postgres", **shape)
    ledger.describe(RETRY)
    for _ in yard.faults.sweep("postgres.reply", "fail"):
        assert ledger.outcome(yard.run("--new")) == undisturbed("postgres", **shape)
        ledger.clear()


@pytest.fixture(scope="module")
def forgetful():
    """Nothing but a commit that asks for it writes this server's log, once its log writer is frozen."""
    with Postgres({"bgwriter_lru_maxpages": 0, "autovacuum": "off"}) as server:
        yield server


def freeze_log_writer(server):
    def find():
        return [pid for pid in descendants(server.pid) if b"walwriter" in command_line(pid)]

    def command_line(pid):
        try:
            return Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return b""

    writers = wait_for(find, "the log writer")
    signal_all(writers, signal.SIGSTOP)
    return writers


def crash(server, log_writer):
    signal_all(log_writer, signal.SIGKILL)
    server.crash()
    server.start()


@pytest.mark.parametrize("partitions", [0, 1])
@pytest.mark.parametrize("executor", [pytest.param("survives", marks=pytest.mark.quick), "dies"])
def test_an_unsynced_tail_is_written_again(yard, gate, forgetful, undisturbed, partitions, executor):
    ledger = Ledger(yard, "postgres", forgetful, partitions=partitions)
    ledger.describe(process=f"if row.n == 95 then {gate.lua} end")
    lost = 0
    # On a slow machine, the very last commit may happen to be one that syncs.
    while not lost:
        ledger.clear()
        log_writer = freeze_log_writer(forgetful)
        yard.faults.arm("sync.due", "fail", nth=3)
        execution = yard.submit("--new")
        gate.await_arrivals()
        committed = len(ledger.rows())
        crash(forgetful, log_writer)
        lost = committed - len(ledger.rows())
        if executor == "dies":
            yard.faults.arm("commit.before", "kill")
        gate.open()
        assert ledger.outcome(yard.json("wait", execution)) == undisturbed("postgres", partitions=partitions)


@pytest.mark.parametrize("ending", ["COMPLETED", "STOPPED", "FAILED"])
def test_what_an_ended_step_has_counted_survives_a_crash(yard, gate, forgetful, undisturbed, ending):
    ledger = Ledger(yard, "postgres", forgetful, partitions=1)
    ledger.describe(process=f"if row.n == 95 then {gate.lua} assert(not io.open('fail')) end")
    log_writer = freeze_log_writer(forgetful)
    execution = yard.submit()
    gate.await_arrivals()
    if ending == "STOPPED":
        yard.ctl("stop", execution)
    if ending == "FAILED":
        yard.write("fail", "")
    gate.open()
    executions = [yard.json("wait", execution, code=None)]
    crash(forgetful, log_writer)
    assert executions[0]["steps"][0]["metrics"]["writeCount"] == len(ledger.rows())
    ledger.describe()
    if executions[0]["batchStatus"] != "COMPLETED":
        executions.append(yard.run())
    assert ledger.outcome(*executions) == undisturbed("postgres", partitions=1)


def test_a_server_that_stays_away_fails_the_step_and_a_restart_goes_on(yard, gate, forgetful, undisturbed):
    ledger = Ledger(yard, "postgres", forgetful, partitions=0)
    ledger.describe(
        process=f"if row.n == 95 then {gate.lua} assert(not io.open('fail')) end", writer={"timeout": "100ms"}
    )
    log_writer = freeze_log_writer(forgetful)
    yard.faults.arm("sync.due", "fail", nth=3)
    execution = yard.submit()
    gate.await_arrivals()
    signal_all(log_writer, signal.SIGKILL)
    forgetful.crash()
    yard.write("fail", "")
    gate.open()
    failed = yard.json("wait", execution, code=1)
    forgetful.start()
    ledger.describe()
    assert ledger.outcome(failed, yard.run()) == undisturbed("postgres", partitions=0)
