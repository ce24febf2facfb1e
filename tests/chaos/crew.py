"""Steps that scenarios on a cluster share."""

import json
import signal
import subprocess

from faults import FOR_EVER, is_frozen
from gates import Gate
from jobxml import batchlet, job, properties, step
from yard import PATIENCE, signal_all, wait_for


def run_and_revive(yard, *words):
    """Runs job.xml to its end, and starts each daemon again that dies meanwhile."""

    def has_ended():
        for name, daemon in list(yard.daemons.items()):
            if daemon.poll() is not None:
                yard.start(name)
        return run.poll() is not None

    with (yard.dir / "run.json").open("w") as output:
        run = subprocess.Popen(
            yard.command("--json", "run", "job.xml", *words), cwd=yard.dir, env=yard.env, stdout=output
        )
    try:
        wait_for(has_ended, "the end of the run")
    finally:
        run.kill()
        run.wait(PATIENCE)
    return json.loads(yard.read("run.json"))


def occupy_a_slot(yard):
    """Its worker can then still seal, which needs no slot, but can take nothing over."""
    gate = Gate(yard, "lodger")
    yard.write("lodger.xml", job(step(properties({"batch.idempotent": "true"}), batchlet(gate.lua)), id="lodger"))
    yard.ctl("submit", "lodger.xml")
    gate.await_arrivals()


class Zombie:
    """An executor that a fault point has frozen together with its supervisor."""

    def __init__(self, yard, point):
        self.yard, self.point = yard, point
        self.executor, self.supervisor = point.await_strike()
        self.worker = next(name for name, daemon in yard.daemons.items() if daemon.pid == self.supervisor)
        wait_for(lambda: is_frozen(self.executor), "the freeze")

    def await_loss(self):
        wait_for(lambda: self.worker not in self.yard.worker_names(), "the loss of the frozen worker")

    def wake(self, *goals):
        """The executor goes first, until it passes one of these points. Then its supervisor, which will end it."""
        points = {name: self.yard.faults.arm(name, "count", times=FOR_EVER) for name in {*goals, "task.done"}}

        def has_passed(*names):
            return any(pid == self.executor for name in names for pid, _ in points[name].victims())

        self.point.thaw()
        wait_for(lambda: has_passed(*goals), "the zombie")
        signal_all([self.supervisor], signal.SIGCONT)
        wait_for(lambda: has_passed("task.done") or self.executor not in self.yard.processes(self.worker), "its end")
