"""Drives the built programs as a user does."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import jobxml
from servers import free_port

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("BATCH_BIN", ROOT / "build/bin")).resolve()
PATIENCE = 60


def wait_for(condition, what="a condition"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found += [child, *descendants(child)]
    return found


def signal_all(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Yard:
    """A folder to launch jobs from, in local mode until start_cluster()."""

    def __init__(self, folder):
        self.dir = folder
        self.state = folder / "state"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("BATCH_")}
        self.env["BATCH_STATE"] = str(self.state)
        self.job_id = "j"
        self.daemons = {}
        self.wrappers = {}  # words to put before a daemon's command, by its name, or before "batchctl"
        self._commands = {}
        self._remote = []

    # Files

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.dir / name).read_bytes().decode()

    def exists(self, name):
        return (self.dir / name).exists()

    def remove(self, name):
        (self.dir / name).unlink()

    def rejects(self):
        return [json.loads(line) for line in self.read("rejects.jsonl").splitlines()]

    def hidden_files(self):
        return sorted(path.name for path in self.dir.glob(".*"))

    def sqlite(self, statement, file="out.db"):
        with closing(sqlite3.connect(self.dir / file, timeout=PATIENCE)) as database, database:
            return database.execute(statement).fetchall()

    def job(self, *children, **attributes):
        """Writes job.xml."""
        self.write("job.xml", jobxml.job(*children, **{"id": self.job_id, **attributes}))

    # batchctl

    def command(self, *words):
        return [str(word) for word in (*self.wrappers.get("batchctl", []), BIN / "batchctl", *self._remote, *words)]

    def ctl(self, *words, code=0):
        """Asserts the exit code, unless `code` is None."""
        done = subprocess.run(
            self.command(*words),
            cwd=self.dir,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        assert code in (None, done.returncode), f"{words} exited with {done.returncode}:\n{done.stderr}"
        return done

    def json(self, *words, code=0):
        return json.loads(self.ctl("--json", *words, code=code).stdout)

    def run(self, *words, code=0):
        """Runs job.xml, and returns the execution."""
        return self.json("run", "job.xml", *words, code=code)

    def submit(self, *words):
        return self.json("submit", "job.xml", *words)["executionId"]

    def written(self, execution_id):
        return sum(step["metrics"]["writeCount"] for step in self.json("status", execution_id)["steps"])

    def log(self, execution):
        """The text of each line of an execution's log."""
        return [line["text"] for line in self.json("logs", execution["executionId"])]

    # A cluster on loopback

    def start(self, name, *command):
        """Starts a daemon, or starts it again with the command that it had."""
        if command:
            self._commands[name] = [str(word) for word in (*self.wrappers.get(name, []), *command)]
        with (self.dir / f"{name}.log").open("ab") as log:
            self.daemons[name] = subprocess.Popen(
                self._commands[name], cwd="/", env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def await_log(self, name, text):
        wait_for(lambda: text in self.read(f"{name}.log"), f'"{text}" from {name}')

    def processes(self, name):
        return [self.daemons[name].pid, *descendants(self.daemons[name].pid)]

    def kill(self, name):
        signal_all(self.processes(name), signal.SIGKILL)
        self.daemons.pop(name).wait()

    def start_redis(self, *settings):
        port = free_port()
        self.redis_url = f"redis://127.0.0.1:{port}"
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        self.start(
            "redis", "redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", self.dir, *durable, *settings
        )

    def start_coordinator(self, name, endpoint, lease="1s"):
        options = ["--listen", endpoint, "--redis", self.redis_url, "--lease", lease]
        self.start(name, BIN / "batch-coordinator", *options, "--key", self.dir / "keys/coordinator.key")

    def start_worker(self, name, *options):
        key = self.dir / "keys/worker.key"
        common = ["--coordinator", self.endpoints, "--key", key, "--name", name, "--scratch", self.dir / "scratch"]
        self.start(name, BIN / "batch-worker", *common, "--slots", 1, *options)
        wait_for(lambda: name in self.worker_names(), f"worker {name}")

    def worker_names(self):
        done = self.ctl("--json", "workers", code=None)
        return [worker["name"] for worker in json.loads(done.stdout)] if done.returncode == 0 else []

    def use_key(self, file):
        self._remote = ["--coordinator", self.endpoints, "--key", self.dir / file]

    def start_cluster(self, workers=2, coordinators=("coordinator",), lease="1s"):
        """Redis, the coordinators, and workers w1, w2... of one slot each."""
        self.ctl("keygen", "keys")
        self.start_redis()
        endpoints = [f"tcp://127.0.0.1:{free_port()}" for _ in coordinators]
        for name, endpoint in zip(coordinators, endpoints, strict=True):
            self.start_coordinator(name, endpoint, lease)
        self.endpoints = ",".join(endpoints)
        self.use_key("keys/operator.key")
        for number in range(1, workers + 1):
            self.start_worker(f"w{number}")

    def close(self):
        for name in list(self.daemons):
            self.kill(name)
        self._remote = []
        self.ctl("down")
        logs = [*self.dir.glob("*.log"), *self.state.glob("*.log")]
        for text in (log.read_text(errors="replace") for log in logs):
            assert "Sanitizer" not in text and "runtime error:" not in text and "-CRITICAL" not in text, text
