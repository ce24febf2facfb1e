"""Twenty local runs race the idle exit and kill -9."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from foreground import local_processes
from ledger import Ledger
from yard import Yard, descendants, signal_all

RUNS = 20
KILLS = 8
IDLE_EXIT = 5


def run_to_the_end(launcher, number, delay):
    """A run that a crash cuts off fails, and the same command resumes it."""
    time.sleep(delay)
    executions = [launcher.run(f"n={number}", "--slots", 4, code=None)]
    while executions[-1]["batchStatus"] == "FAILED" and executions[-1]["error"]["class"] == "batch.lost":
        executions.append(launcher.run(f"n={number}", "--slots", 4, code=None))
    return executions


def kill_one(yard, rng):
    daemons = local_processes(yard)
    victim, which = rng.choice(["keeper", "batch-coordinator", "redis-server", "batch-worker", None]), rng.random()
    executors = descendants(daemons["batch-worker"]) if "batch-worker" in daemons else []
    named = [pid for name, pid in daemons.items() if name == victim]
    signal_all(named if victim else executors[int(which * len(executors)) :][:1], signal.SIGKILL)


@pytest.mark.parametrize("seed", [1, 2, 3], ids="seed{}".format)
def test_each_run_happens_exactly_once(yard, undisturbed, seed):
    rng = random.Random(seed)
    ledgers = []
    for number in range(RUNS):
        launcher = Yard(yard.dir / f"run{number}")
        launcher.env = yard.env
        ledgers.append(Ledger(launcher, rng.choice(["file", "sqlite"])))
        ledgers[-1].describe(process="batch.sleep(0.003)")

    yard.ctl("jobs", "--slots", 4)
    with ThreadPoolExecutor(RUNS) as pool:
        delays = [IDLE_EXIT + rng.uniform(-0.02, 0.2) for _ in ledgers]
        runs = pool.map(run_to_the_end, [ledger.yard for ledger in ledgers], range(RUNS), delays)
        time.sleep(IDLE_EXIT)
        for _ in range(KILLS):
            time.sleep(rng.uniform(0, 0.6))
            kill_one(yard, rng)
        runs = list(runs)

    for ledger, executions in zip(ledgers, runs, strict=True):
        assert ledger.outcome(*executions) == undisturbed(ledger.writer)
    seen = {execution["executionId"]: execution["batchStatus"] for executions in runs for execution in executions}
    assert {row["executionId"]: row["batchStatus"] for row in yard.json("executions", "--limit", 1000)} == seen
    assert len(yard.json("instances", "--limit", 1000)) == RUNS
