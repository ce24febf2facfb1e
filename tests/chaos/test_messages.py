"""Each kind of message is dropped once."""

import pytest
from jobxml import batchlet, chunk, lua, step
from yard import PATIENCE, wait_for

SMALL = {"rows": 30, "partitions": 1}
LEASE = "500ms"


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        ("file", "ToWorker.task"),
        pytest.param("file", "ToWorker.acks", marks=pytest.mark.quick),
        ("sqlite", "ToWorker.acks"),
        ("file", "FromWorker.reports"),
        ("sqlite", "FromWorker.reports"),
    ],
)
def test_each_task_report_and_ack_may_be_dropped(yard, ledger_for, undisturbed, writer, name):
    ledger = ledger_for(writer, **SMALL)
    yard.start_cluster(workers=1, lease=LEASE)
    for _ in yard.faults.sweep(name, "fail"):
        assert ledger.outcome(yard.run("--new")) == undisturbed(writer, **SMALL)
        ledger.clear()


@pytest.mark.parametrize(
    "name",
    [
        "FromWorker.heartbeat",
        "FromWorker.wanted_bundles",
        "FromWorker.log",
        "ToWorker.bundles",
        "ToWorker.ended_executions",
        "Request.launch",
        "Response.execution",
    ],
)
def test_any_other_message_may_be_dropped(yard, ledger_for, undisturbed, name):
    ledger = ledger_for("sqlite", **SMALL)
    yard.start_cluster(workers=1, lease=LEASE)
    point = yard.faults.arm(name, "fail")
    done = yard.run("--new")
    point.await_strike()
    assert ledger.outcome(done) == undisturbed("sqlite", **SMALL)
    assert len(yard.json("executions")) == 1


MARK = "local marks = io.open('marks', 'a'); marks:write('x'); marks:close()"
COUNT_TO_TWO = (
    "function open(at) n = at or 0 end function checkpointInfo() return n end "
    "function readItem() n = n + 1 return n <= 2 and n or nil end"
)


@pytest.mark.parametrize("name", ["ToWorker.task", "ToWorker.acks", "FromWorker.reports"])
def test_no_dropped_message_repeats_a_batchlet_or_a_plain_writers_chunk(yard, name):
    plain = chunk(lua("reader", COUNT_TO_TWO), lua("writer", f"function writeItems() {MARK} end"), item_count=1)
    yard.job(step(batchlet(MARK), id="a", next="b"), step(plain, id="b"))
    yard.start_cluster(workers=1, lease="1500ms")
    for _ in yard.faults.sweep(name, "fail"):
        yard.write("marks", "")
        yard.run("--new")
        assert yard.read("marks") == "xxx"


@pytest.mark.parametrize("name", ["Request", "Response", "ToWorker.acks"])
def test_a_stop_gets_through(yard, gate, name):
    stop = "function stop() io.open('gate.open', 'w'):close() end"
    yard.job(step(lua("batchlet", f"{stop} function process() {gate.lua} end")))
    yard.start_cluster(workers=1, lease="2s")
    execution = yard.submit()
    gate.await_arrivals()
    point = yard.faults.arm(name, "fail")
    yard.ctl("stop", execution)
    assert yard.json("wait", execution, code=None)["batchStatus"] == "STOPPED"
    assert point.victims()


@pytest.mark.parametrize("name", ["ToWorker.drain", "FromWorker.heartbeat"])
def test_a_drain_gets_through(yard, name):
    yard.start_cluster(workers=1, lease="2s")
    point = yard.faults.arm(name, "fail")
    yard.ctl("drain", "w1")
    assert yard.daemons["w1"].wait(PATIENCE) == 0
    wait_for(lambda: yard.worker_names() == [])
    assert point.victims()


def test_a_dismissal_gets_through(yard):
    yard.start_cluster(workers=1, lease="2s")
    point = yard.faults.arm("ToWorker.dismissal", "fail")
    first = yard.daemons["first"] = yard.daemons["w1"]
    yard.start("w1")
    assert first.wait(PATIENCE) == 1
    assert point.victims() and yard.worker_names() == ["w1"]
