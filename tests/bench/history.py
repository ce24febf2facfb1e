"""Compares listings, /metrics and the console's pages over a long history and a short one.

Two clusters are filled through the REST API, and then asked in turn, so that other load slows both alike.
Exits with 1 if anything is more than twice as slow over the long one. TMPDIR=/dev/shm makes the filling quicker.
"""

import argparse
import http.client
import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.extend(str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "e2e"))

import jobxml as x
from web import Web
from yard import Yard

SHORT = 100
REAL_RUNS = 60
ROUNDS = 41
FILLERS = 8
MOST_RATIO = 2

# Each case is the requests, or the command, that it takes. Every one of them has 25 rows in both histories.
PAGE = "limit=25"
CASES = {
    "executions": [f"/api/executions?{PAGE}"],
    "executions of a job": [f"/api/executions?job=nightly&{PAGE}"],
    "executions by status": [f"/api/executions?status=FAILED&{PAGE}"],
    "executions by both": [f"/api/executions?job=filler&status=STOPPED&{PAGE}"],
    "executions, last page": [f"/api/executions?offset={{last_page}}&{PAGE}"],
    "instances": [f"/api/instances?{PAGE}"],
    "jobs": ["/api/jobs"],
    "/metrics": ["/metrics"],
    "page of executions": [f"/api/executions?{PAGE}", "/api/overview", "/api/jobs"],
    "page of one execution": [f"/api/executions/1{part}" for part in ("", "/outline", "/activity", "/logs")],
    "page of workers": ["/api/workers", "/api/overview"],
    "batchctl executions": ("executions", "--limit", 25),
    "batchctl executions --status": ("executions", "nightly", "--status", "FAILED", "--limit", 25),
}


class Connection:
    """Stays open, and checks no schemas, so that the time is the server's."""

    def __init__(self, web):
        self.http = http.client.HTTPConnection("127.0.0.1", web.port)
        self.headers = {"Authorization": f"Bearer {web.token}"}

    def call(self, method, target):
        self.http.request(method, target, headers=self.headers)
        response = self.http.getresponse()
        body = response.read()
        assert response.status < 300, body
        return body

    def close(self):
        self.http.close()


def add_stopped(web, count):
    """No worker has the filler's label, so each costs the coordinator's work and no process."""
    with closing(Connection(web)) as connection:
        for _ in range(count):
            launched = json.loads(connection.call("POST", "/api/jobs/filler/executions?new=true"))
            connection.call("POST", f"/api/executions/{launched['executionId']}/stop")


class History:
    def __init__(self, cleanup, size):
        self.size = size
        self.yard = yard = Yard(Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        cleanup.callback(yard.close)
        yard.start_cluster(workers=1, lease="30s")
        yard.write("nightly.xml", x.job(x.step(x.batchlet("assert(job.instanceId % 2 == 0)")), id="nightly"))
        yard.write("filler.xml", x.job(x.step(x.properties({"batch.workers": "absent"}), x.batchlet("")), id="filler"))
        yard.ctl("deploy", "nightly.xml", "filler.xml")
        web = cleanup.enter_context(Web(yard))
        for number in range(REAL_RUNS):
            web.wait(web.launch("nightly", number=number))
        shares = [len(range(filler, size - REAL_RUNS, FILLERS)) for filler in range(FILLERS)]
        with ThreadPoolExecutor(FILLERS) as fillers:
            list(fillers.map(add_stopped, [web] * FILLERS, shares))
        assert sum(each["count"] for each in web.get("/api/overview")["executions"]) == size
        self.connection = cleanup.enter_context(closing(Connection(web)))

    def seconds_for(self, case):
        start = time.perf_counter()
        if isinstance(case, tuple):
            self.yard.ctl(*case)
        else:
            for target in case:
                self.connection.call("GET", target.format(last_page=self.size - 25))
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executions", type=int, default=100_000, help="in the long history")
    size = parser.parse_args().executions
    with ExitStack() as cleanup:
        long, short = History(cleanup, size), History(cleanup, SHORT)
        print(f"| | {SHORT} executions | {size:,} | Ratio |\n|---|---|---|---|")
        worst = 0
        for name, case in CASES.items():
            rounds = [(short.seconds_for(case), long.seconds_for(case)) for _ in range(ROUNDS)]
            few, many = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
            print(f"| {name} | {few:.2f} ms | {many:.2f} ms | {many / few:.2f} |")
            worst = max(worst, many / few)
    return worst > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
