"""Times the coordinator, on a cluster over TCP with CURVE, and prints a Markdown table. README.md gives the method."""

import argparse
import http.client
import json
import os
import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.extend(str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "e2e"))

import data
import report
import sources
import targets
from cases import CORES, LARGE, MOST_GROWTH, SMALL, Work
from jobs import job_xml
from jobxml import auto_mapper, batchlet, chunk, element, job, processor, ref, step
from servers import free_port
from trials import SCRATCH, Trial
from yard import BIN, Yard, wait_for

LEASE = "10s"
TOKEN = "a-token-for-the-benchmark"
WORKERS, PARTITIONS, JOBS, STEPS = 1000, 100_000, 1000, 1000
MOST_UNEVENNESS = 1.2


class Rig(Yard):
    """A cluster with the console, whose workers each case adds."""

    def start_all(self):
        self.start_cluster(workers=0, lease=LEASE)
        self.port = free_port()
        self.env["BATCH_TOKEN"] = TOKEN
        self.start("web", *self.command("web", "--listen", f"127.0.0.1:{self.port}"))
        self.await_log("web", str(self.port))

    def rest(self, path, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
            connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
            answer = connection.getresponse()
            text = answer.read()
        assert answer.status < 300, text
        return json.loads(text)

    def deploy(self, name, xml):
        self.ctl("deploy", self.write(f"{name}.xml", xml))

    def launch(self, name, number):
        return self.rest(f"/api/jobs/{name}/executions", {"parameters": {"n": str(number)}})["executionId"]

    def finish(self, execution_id):
        while not (execution := self.rest(f"/api/executions/{execution_id}/wait"))["endTime"]:
            pass
        assert execution["batchStatus"] == "COMPLETED", execution["error"]
        return execution

    def start_light_workers(self, count, millis=0):
        program = BIN.parent / "tests/light_workers"
        self.start("light", program, self.endpoints, self.dir / "keys/worker.key", count, millis)
        wait_for(lambda: len(self.json("workers", "--limit", count)) == count, "the light workers")

    def processor_seconds(self, name):
        fields = Path(f"/proc/{self.daemons[name].pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self, name):
        status = Path(f"/proc/{self.daemons[name].pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000


@contextmanager
def cluster(slots=CORES):
    folder = SCRATCH / "cluster"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with closing(Rig(folder)) as rig:
        rig.start_all()
        if slots:
            rig.start_worker("w", "--slots", slots)
        yield rig


def timed(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def idle_job(kind, size):
    if kind == "partitions":
        return job(step(batchlet(""), element("partition", element("plan", partitions=size))), id=kind)
    return job_xml(Trial(Work(kind, size), None), BIN.parent)


def growth(name, unit, size, measure):
    """`measure` gives the seconds that so many take."""
    tenth, whole = measure(size // 10), measure(size)
    yield f"{name}: {size // 10:,} {unit}", f"{tenth:.3f} s", ""
    verdict = report.verdict(f"{whole / tenth:.1f}x the time, of at most {MOST_GROWTH}x", whole <= MOST_GROWTH * tenth)
    yield f"{name}: {size:,} {unit}", f"{whole:.3f} s", verdict


def interfaces():
    """The same jobs through batchctl and through REST, on a cluster that is already up."""
    with cluster() as rig:
        for title, work in (
            ("empty job", Work("steps", 1)),
            *((f"{n:,} rows", Work("csv", n)) for n in (SMALL, LARGE)),
        ):
            trial = Trial(work, rig.dir)
            if work.has_rows:
                dataset = data.dataset(SCRATCH / "data", work.shape, work.size)
                source, target = sources.prepare("csv", dataset, None), targets.prepare(work, dataset, rig.dir, None)
                trial = Trial(work, rig.dir, dataset, source, target)
            name = f"job{work.size}"
            rig.deploy(name, job_xml(trial, BIN.parent).replace('id="bench"', f'id="{name}"'))
            ways = {
                "batchctl": lambda n, name=name: rig.ctl("run", name, f"run={n}"),
                "REST": lambda n, name=name: rig.finish(rig.launch(name, n)),
            }
            for way, run in ways.items():
                seconds = []
                for number in range(5):
                    seconds.append(timed(run, number))
                    if work.has_rows:
                        trial.target.check(trial.data, "")
                        trial.target.place.unlink()
                yield f"{title}, through {way}", f"{statistics.median(seconds):.3f} s", ""


def launch_many(rig, name, count):
    with ThreadPoolExecutor(16) as launchers:
        return list(launchers.map(lambda number: rig.launch(name, number), range(count)))


def many_jobs():
    def measure(count):
        with cluster() as rig:
            rig.deploy("one", idle_job("steps", 1))
            return timed(lambda: [rig.finish(each) for each in launch_many(rig, "one", count)])

    return growth("at once, through REST", "jobs", JOBS, measure)


def many_steps():
    def measure(count):
        with cluster() as rig:
            rig.deploy("steps", idle_job("steps", count))
            return timed(rig.ctl, "run", "steps")

    return growth("one job", "steps", STEPS, measure)


def many_workers():
    costs = []

    def measure(count):
        with cluster(slots=0) as rig:
            rig.start_light_workers(WORKERS)
            rig.deploy("parts", idle_job("partitions", count))
            before = [rig.processor_seconds(name) for name in ("coordinator", "redis")]
            seconds = timed(rig.ctl, "run", "parts")
            spent = [rig.processor_seconds(name) for name in ("coordinator", "redis")]
            costs[:] = [(after - then) / count * 1e6 for then, after in zip(before, spent, strict=True)]
            costs.append(rig.peak_megabytes("coordinator"))
            return seconds

    yield from growth(f"{WORKERS:,} light workers", "partitions", PARTITIONS, measure)
    yield "processor time for a partition: coordinator; Redis", f"{costs[0]:.0f} µs; {costs[1]:.0f} µs", ""
    yield "the coordinator's peak memory meanwhile", f"{costs[2]:.0f} MB", ""
    with cluster(slots=0) as rig:
        yield f"{WORKERS:,} light workers join", f"{timed(rig.start_light_workers, WORKERS):.3f} s", ""
        before, span = rig.processor_seconds("coordinator"), 10
        time.sleep(span)
        each = (rig.processor_seconds("coordinator") - before) / span / WORKERS * 1e6
        yield "the coordinator's processor time for an idle worker", f"{each:.0f} µs a second", ""


def recovery():
    """The coordinator is killed with everything in flight, and started again in its place."""
    with cluster(slots=0) as rig:
        rig.start_light_workers(WORKERS, millis=100)
        rig.deploy("parts", idle_job("partitions", PARTITIONS))
        rig.deploy("steps", idle_job("steps", STEPS))
        rig.deploy("one", idle_job("steps", 100).replace('id="bench"', 'id="one"'))
        parts, steps = rig.launch("parts", 0), rig.launch("steps", 0)
        jobs = launch_many(rig, "one", JOBS)

        def completed():
            return rig.rest(f"/api/executions/{parts}?brief=true")["steps"][0]["partitionsCompleted"]

        def restart():
            rig.start("coordinator")
            wait_for(lambda: len(rig.json("workers", "--limit", WORKERS)) == WORKERS, "the light workers")
            first = completed()
            wait_for(lambda: completed() > first, "another partition")

        running = len(rig.json("executions", "--status", "STARTED", "--limit", 2 * JOBS))
        left = PARTITIONS - completed()
        rig.kill("coordinator")
        seconds = timed(restart)
        for each in (parts, *jobs):
            rig.finish(each)
        rig.ctl("stop", steps, code=None)
        yield f"work resumes, with {running:,} executions and {left:,} partitions in flight", f"{seconds:.3f} s", ""


def evenness():
    """Items wait rather than compute, so that the cores do not limit four slots."""
    rows, slots = 40_000, 4

    def measure(title, pause, slowness):
        with cluster(slots=0) as rig:
            for number, factor in enumerate(slowness):
                rig.env["SLOWNESS"] = str(factor)
                rig.start_worker(f"w{number}")
            rig.write("in.csv", "n,text\n" + "".join(f"{n},{n:030}\n" for n in range(rows)))
            wait = f"if row.n % 100 == 0 then batch.sleep(({pause[0]}) * os.getenv('SLOWNESS')) end"
            reader = ref("reader", "csvReader", file="in.csv", columns="n:int, text")
            rig.job(step(chunk(reader, processor(wait), ref("writer", "csvWriter", file="out.csv")), auto_mapper()))
            seconds = timed(rig.run)
            assert rig.read("out.csv") == rig.read("in.csv")
        even = sum(map(pause[1], range(0, rows, 100))) / sum(1 / factor for factor in slowness)
        goal = f"{seconds / even:.2f}x an even share, of at most {MOST_UNEVENNESS}x"
        return title, f"{seconds:.3f} s", report.verdict(goal, seconds <= MOST_UNEVENNESS * even)

    def skewed(tenth):
        lua = f"math.floor(row.n * 10 / {rows}) == {tenth} and 0.2 or 0.02"
        return lua, lambda n: 0.2 if n * 10 // rows == tenth else 0.02

    for tenth, name in (0, "first"), (1, "second"), (9, "last"):
        yield measure(f"autoMapper: the {name} tenth is ten times as slow", skewed(tenth), [1] * slots)
    yield measure("autoMapper: one of four workers is five times as slow", ("0.03", lambda n: 0.03), [5, 1, 1, 1])


CASES = {case.__name__: case for case in (interfaces, many_jobs, many_steps, many_workers, recovery, evenness)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    rows = []
    for name in parser.parse_args().cases:
        for row in CASES[name]():
            print(": ".join(filter(None, row)), file=sys.stderr, flush=True)
            rows.append(row)
    text = "\n".join(report.table(("Case", "Result", "Target"), ("---", "--:", "---"), rows))
    (SCRATCH / "control.md").write_text(text + "\n")
    print(text)


if __name__ == "__main__":
    main()
