"""Random kills and freezes of a whole cluster, while it runs one job after another."""

import json
import random
import signal
import time

from foreground import started
from yard import PATIENCE, descendants, signal_all

WORKERS = ["w1", "w2", "w3"]
COORDINATORS = ["c1", "c2"]
LEASE = 1.0
LONGEST_LULL = 1.0
MOST_AT_ONCE = 2  # with more, the cluster is mostly down, and faults find nothing going on


class Storm:
    """Strikes `faults` times in all. Faults overlap, and some outlast the lease."""

    def __init__(self, yard, seed, faults):
        self.yard, self.faults_left = yard, faults
        self._rng = random.Random(seed)
        self._next_fault = 0
        self._repairs = []  # (when, what)
        yard.start_cluster(workers=len(WORKERS), coordinators=COORDINATORS, lease=f"{int(LEASE * 1000)}ms")

    def run(self, *words):
        """Runs job.xml in the storm, and returns the execution and its restarts."""
        executions = [self._run_once(words)]
        # So many attempts can be lost in a row that the step gives up. Nothing else may fail it.
        while executions[-1]["batchStatus"] == "FAILED" and executions[-1]["error"]["class"] == "batch.lost":
            self._note(executions[-1]["error"]["message"])
            executions.append(self._run_once(words))
        return executions

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """After a failure too, since an executor that is left frozen cannot notice that its worker has gone."""
        while self._repairs:
            self._repairs.pop()[1]()

    def _run_once(self, words):
        with (
            (self.yard.dir / "run.json").open("w") as output,
            started(self.yard, "--json", "run", "job.xml", *words, stdout=output) as run,
        ):
            while run.poll() is None:
                self._blow()
                assert time.monotonic() < self._next_fault + PATIENCE, "the execution is stranded"
                time.sleep(0.01)
            assert run.returncode in (0, 1), run.stderr.read()
        return json.loads(self.yard.read("run.json"))

    def _blow(self):
        now = time.monotonic()
        for repair in [repair for repair in self._repairs if repair[0] <= now]:
            self._repairs.remove(repair)
            repair[1]()
        for name, daemon in self.yard.daemons.items():
            assert daemon.poll() is None, f"{name} has exited by itself, with {daemon.returncode}"
        if self.faults_left and now >= self._next_fault and len(self._repairs) < MOST_AT_ONCE:
            self._next_fault = now + self._rng.uniform(0, LONGEST_LULL)
            self.faults_left -= self._strike()

    def _strike(self):
        """Returns whether there was a victim. It draws the same numbers either way, so that a seed repeats its plan."""
        rng = self._rng
        name = rng.choice(rng.choice([WORKERS, WORKERS, COORDINATORS, COORDINATORS, ["redis"]]))
        scope = rng.choice(["daemon", "family", "child"])
        kills, seconds, which = rng.random() < 0.5, 2.5 * LEASE * rng.random() ** 2, rng.random()
        if name not in self.yard.daemons:
            return False
        daemon = self.yard.daemons[name].pid
        children = descendants(daemon)
        if scope == "child" and not children:
            scope = "daemon"
        victims = {
            "daemon": [daemon],
            "family": [daemon, *children],
            "child": children[int(which * len(children)) :][:1],
        }
        self._note(f"{'kill' if kills else 'freeze'} {name} {scope} for {seconds:.2f} s")
        signal_all(victims[scope], signal.SIGKILL if kills else signal.SIGSTOP)
        if not kills:
            self._repair_after(seconds, lambda: signal_all(victims[scope], signal.SIGCONT))
        elif scope != "child":
            self.yard.daemons.pop(name).wait()
            self._repair_after(seconds, lambda: self.yard.start(name))
        return True

    def _repair_after(self, seconds, repair):
        self._repairs.append((time.monotonic() + seconds, repair))

    def _note(self, text):
        with (self.yard.dir / "storm.log").open("a") as log:
            print(f"{time.time():.3f} {text}", file=log)
