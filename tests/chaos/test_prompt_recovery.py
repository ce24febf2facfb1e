"""What comes back in place is at work again at once. The lease is so long that waiting for it would fail the test."""

import pytest
from gates import Gate
from jobxml import batchlet, step
from yard import PATIENCE

pytestmark = pytest.mark.quick


def start_two_steps(yard):
    yard.start_cluster(workers=1, lease="1h")
    first, second = Gate(yard, "first"), Gate(yard, "second")
    yard.job(step(batchlet(first.lua), id="a", next="b"), step(batchlet(second.lua), id="b"))
    second.open()
    yard.submit()
    first.await_arrivals()
    return first, second


def test_a_task_that_was_saved_but_never_sent_is_sent(yard):
    first, second = start_two_steps(yard)
    yard.faults.arm("save.after", "kill")
    first.open()
    yard.daemons["coordinator"].wait(PATIENCE)
    yard.start("coordinator")
    yard.ctl("wait", 1)
    assert (first.arrivals(), second.arrivals()) == (1, 1)


def test_workers_are_called_when_redis_is_back(yard):
    first, second = start_two_steps(yard)
    yard.kill("redis")
    first.open()
    yard.await_log("coordinator", "cannot reach Redis")
    yard.start("redis")
    yard.ctl("wait", 1)
    assert (first.arrivals(), second.arrivals()) == (1, 1)
