"""Measures how soon work resumes after a death, at the default lease, and fails if that is over the lease plus 10%.

    make && PYTHONPATH=tests:tests/e2e python3 tests/chaos/recovery_times.py [TRIALS]

The trials mostly wait, so each kind runs its own side by side. Their deaths are spread over a heartbeat's interval."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gates import Gate
from jobxml import auto_mapper, batchlet, chunk, processor, ref, step
from yard import Yard

LEASE = 10
HEARTBEAT = LEASE / 4


def since(start, gate, arrivals):
    gate.await_arrivals(arrivals)
    return time.monotonic() - start


def worker_dies(yard, phase):
    """Until another worker is at the rows of its step."""
    yard.start_cluster(workers=2, lease=f"{LEASE}s")
    gate = Gate(yard, "rows")
    yard.write("in.csv", "n\n1\n")
    reader, writer = ref("reader", "csvReader", file="in.csv"), ref("writer", "csvWriter", file="out.csv")
    yard.job(step(chunk(reader, processor(gate.lua), writer), auto_mapper(1)))
    execution = yard.submit()
    gate.await_arrivals()
    victim = yard.json("status", execution)["steps"][0]["partitions"][0]["worker"]
    time.sleep(phase)
    start = time.monotonic()
    yard.kill(victim)
    return since(start, gate, 2)


def until_the_next_step(yard, phase, coordinators, harm):
    """A step ends just after the harm, and only a coordinator that leads can start the next."""
    yard.start_cluster(workers=1, coordinators=coordinators, lease=f"{LEASE}s")
    first, second = Gate(yard, "first"), Gate(yard, "second")
    yard.job(step(batchlet(first.lua), id="a", next="b"), step(batchlet(second.lua), id="b"))
    yard.submit()
    first.await_arrivals()
    time.sleep(phase)
    start = time.monotonic()
    harm()
    first.open()
    return since(start, second, 1)


def standby_takes_over(yard, phase):
    return until_the_next_step(yard, phase, "ab", lambda: yard.kill("a" if "leading" in yard.read("a.log") else "b"))


def restart(yard, name):
    yard.kill(name)
    yard.start(name)


def coordinator_restarts(yard, phase):
    return until_the_next_step(yard, phase, "a", lambda: restart(yard, "a"))


def redis_restarts(yard, phase):
    return until_the_next_step(yard, phase, "a", lambda: restart(yard, "redis"))


def measure(trial, phase):
    with tempfile.TemporaryDirectory() as folder:
        yard = Yard(Path(folder))
        try:
            return trial(yard, phase)
        finally:
            yard.close()


def main(trials=5):
    slowest = 0
    for trial in (worker_dies, standby_takes_over, coordinator_restarts, redis_restarts):
        with ThreadPoolExecutor(trials) as pool:
            times = sorted(pool.map(measure, [trial] * trials, [HEARTBEAT * n / trials for n in range(trials)]))
        print(f"{trial.__name__.replace('_', ' '):22}", *(f"{seconds:6.2f}" for seconds in times), "s", flush=True)
        slowest = max(slowest, times[-1])
    return 0 if slowest <= 1.1 * LEASE else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
