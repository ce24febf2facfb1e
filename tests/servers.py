"""Private servers on loopback, for the end-to-end tests and the benchmark."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from pathlib import Path

START_SECONDS = 60

_recent_ports = deque(maxlen=100)


def free_port():
    """A loopback TCP port that nothing is listening on, and that was not just given to a server yet to start."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _recent_ports:
            _recent_ports.append(port)
            return port


def _postgres_programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = packaged[-1] if packaged else shutil.which("initdb")
    if not initdb:
        raise RuntimeError("PostgreSQL's server is not installed (Debian's package is postgresql)")
    return Path(initdb).resolve().parent


def _server_account():
    """Popen's arguments for running as the server's user: PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    account = pwd.getpwnam("postgres")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Postgres:
    """A throwaway PostgreSQL server, from `with` to the end of the block.

    `settings` are extra server settings, such as {"max_connections": 20}. The data goes in a new folder under
    `parent`, or under the system's temporary folder if there is none or the server's user can't reach it.
    `url` stays the same across stop(), crash() and start().
    """

    def __init__(self, settings=None, parent=None):
        self.settings = dict(settings or {})
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.jdbc_url = f"jdbc:postgresql://127.0.0.1:{self.port}/postgres?user=postgres&sslmode=disable"
        self.folder = None
        self._parent = parent and Path(parent).resolve()
        self._programs = _postgres_programs()
        self._account = _server_account()
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        self._process = None

    def __enter__(self):
        reachable = self._parent and subprocess.call(["test", "-x", self._parent], **self._account) == 0
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-", dir=self._parent if reachable else None))
        try:
            if self._account:
                os.chown(self.folder, self._account["user"], self._account["group"])
            self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.crash()  # The data is about to go, so a shutdown checkpoint would be wasted.
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        """The process id of the postmaster, or None while it is down."""
        return self._process and self._process.pid

    def start(self):
        """Starts the server, if it is down, and returns once it accepts connections."""
        if self._process:
            return
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", **self.settings}
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [self._programs / "postgres", "-D", "data", *(f"--{name}={value}" for name, value in settings.items())],
                cwd=self.folder,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **self._account,
            )
        deadline = time.monotonic() + START_SECONDS
        while subprocess.call([self._programs / "pg_isready", "-q", "-d", self.url], env=self._env) != 0:
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.crash()
                raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.02)

    def stop(self):
        """Shuts down cleanly, ending every connection."""
        self._end(signal.SIGINT)

    def crash(self):
        """Dies without a checkpoint: commits not yet written are lost, and start() goes through recovery."""
        self._end(signal.SIGQUIT)

    def sql(self, statements, stdin=subprocess.DEVNULL):
        """Runs SQL and returns the rows that it gives, as tuples of text. Null is the empty string."""
        output = self._run("psql", "-XqAt", "-F", "\x1f", "-0", "-d", self.url, "-c", statements, stdin=stdin)
        return [tuple(row.split("\x1f")) for row in output.split("\0")[:-1]]

    def _end(self, number):
        if self._process:
            self._process.send_signal(number)
            self._process.wait()
            self._process = None

    def _run(self, program, *arguments, stdin=subprocess.DEVNULL):
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self.folder,
            env=self._env | {"PGCLIENTENCODING": "UTF8"},
            stdin=stdin,
            capture_output=True,
            check=False,
            **self._account,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{program} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode()
