"""Sentinel promotes a lagging replica while a zombie and a batchlet run."""

import signal

import pytest
from gates import Gate
from ledger import WRITERS
from sentinels import PASSWORD, Sentinels
from servers import free_port
from yard import signal_all

SHAPE = {"rows": 400, "partitions": 2}
BOTH = ["redis", "sentinel"]
REPLICAS = ["redis2", "redis3"]


def send(yard, number, *names):
    signal_all([pid for name in names for pid in yard.processes(name)], number)


def start(yard, locked=()):
    """A leader and a standby, workers w1 and w2, and a worker for batchlets."""
    sentinels = Sentinels(yard, locked=locked)
    yard.ctl("keygen", "keys")
    leader, standby = (f"tcp://127.0.0.1:{free_port()}" for _ in range(2))
    yard.endpoints = f"{leader},{standby}"
    yard.use_key("keys/operator.key")
    yard.start_coordinator("leader", leader, lease="2s")
    yard.await_log("leader", "leading")
    yard.start_coordinator("standby", standby, lease="2s")
    yard.start_worker("w1", "--label", "rows")
    yard.start_worker("w2", "--label", "rows")
    yard.start_worker("solo", "--label", "solo", "--slots", 3)
    return sentinels


def make_replicas_lag(yard, sentinels):
    """With the connections closed, nothing waits in their buffers for them to wake."""
    send(yard, signal.SIGSTOP, *REPLICAS)
    assert sentinels.say("redis1", "client", "kill", "type", "replica") == "2\n"


def run_batchlets_into_a_lag(yard, sentinels, ending, lasting, late):
    """One ends while the replicas lag, one runs all through, and one is launched meanwhile. Returns their ids."""
    batchlets = {gate: gate.submit_batchlet("solo") for gate in (ending, lasting)}
    for gate in batchlets:
        gate.await_arrivals()
    make_replicas_lag(yard, sentinels)
    ending.open()
    yard.ctl("wait", batchlets[ending])
    batchlets[late] = late.submit_batchlet("solo")
    yard.await_log("leader", "no replica of Redis is in step")
    return batchlets


def lose_primary(yard):
    yard.kill("redis1")
    send(yard, signal.SIGCONT, *REPLICAS)


def submit_ledger(yard, ledger):
    """Its two partitions hold still in their middles."""
    gate = Gate(yard, "rows")
    ledger.describe(process="batch.sleep(0.005) " + gate.at_rows(200, 101), settings={"batch.workers": "rows"})
    execution = yard.submit()
    gate.await_arrivals(2)
    return gate, execution


def make_zombie(yard):
    send(yard, signal.SIGSTOP, "w1")
    yard.await_log("leader", "worker w1 stopped answering")


def wake_zombie(yard, gate):
    """The executors go first, and get as far as they can before their supervisor hears that they are fenced."""
    gate.open()
    signal_all(reversed(yard.processes("w1")), signal.SIGCONT)


@pytest.mark.parametrize(("writer", "locked"), [("file", ["redis"]), ("sqlite", []), ("postgres", BOTH)])
def test_the_leader_writes_back_what_the_replica_lacks(yard, ledger_for, undisturbed, writer, locked):
    sentinels, ledger = start(yard, locked), ledger_for(writer, **SHAPE)
    rows, execution = submit_ledger(yard, ledger)
    ending, lasting, late = (Gate(yard, name) for name in ("ending", "lasting", "late"))
    batchlets = run_batchlets_into_a_lag(yard, sentinels, ending, lasting, late)
    make_zombie(yard)
    assert late.arrivals() == 0

    lose_primary(yard)
    yard.await_log("leader", "writing back")
    wake_zombie(yard, rows)
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed(writer, **SHAPE)
    for gate, batchlet in batchlets.items():
        gate.open()
        yard.ctl("wait", batchlet)
        assert gate.arrivals() == 1
    assert "leading" not in yard.read("standby.log")
    assert PASSWORD not in yard.read("leader.log") + yard.read("standby.log")


@pytest.mark.parametrize("writer", WRITERS)
def test_nothing_runs_twice_when_the_leader_is_lost_too(yard, ledger_for, undisturbed, writer):
    sentinels, ledger = start(yard, BOTH), ledger_for(writer, **SHAPE)
    rows, execution = submit_ledger(yard, ledger)
    ending, lasting, late = (Gate(yard, name) for name in ("ending", "lasting", "late"))
    batchlets = run_batchlets_into_a_lag(yard, sentinels, ending, lasting, late)
    make_zombie(yard)

    yard.kill("leader")
    lose_primary(yard)
    yard.await_log("standby", "leading")
    wake_zombie(yard, rows)
    assert ledger.outcome(yard.json("wait", execution)) == undisturbed(writer, **SHAPE)
    lasting.open()
    yard.ctl("wait", batchlets[lasting])
    assert "not run again unasked" in yard.ctl("wait", batchlets[ending], code=1).stderr
    yard.ctl("status", batchlets[late], code=4)
    assert [gate.arrivals() for gate in (ending, lasting, late)] == [1, 1, 0]


def test_work_goes_on_with_one_sentinel_and_every_replica_gone(yard, ledger_for, undisturbed):
    start(yard)
    ledger = ledger_for("file", **SHAPE)
    for name in (*REPLICAS, "sentinel1"):
        yard.kill(name)
    assert ledger.outcome(yard.run()) == undisturbed("file", **SHAPE)
    held = Gate(yard, "held")
    held.open()
    batchlet = held.submit_batchlet("solo")
    yard.await_log("leader", "no replica of Redis is in step")
    assert held.arrivals() == 0
    yard.start("redis2")
    yard.ctl("wait", batchlet)
    assert held.arrivals() == 1
