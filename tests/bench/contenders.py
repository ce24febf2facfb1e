"""Batchyard and its peers: how each is built, and the command that gives it a job."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from cases import CORES, SMALL
from jobs import job_xml
from measuring import Failure

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PEERS = HERE / "peers"


@dataclass(frozen=True)
class Launch:
    command: list
    env: dict = field(default_factory=dict)
    stop: list | None = None  # the command that ends its daemons


class Contender:
    title: str

    def build(self):
        """Makes it ready to run, and returns its version."""
        raise NotImplementedError

    def launch(self, trial):
        """Writes what the job needs into the trial's folder, and returns its Launch."""
        raise NotImplementedError

    def wants_rehearsal(self, work):
        """Whether it should first do this work once on a small input, unmeasured."""
        return False

    def completed(self, work, output):
        """How many steps or partitions completed, going by what a job without rows printed."""
        raise NotImplementedError


class Batchyard(Contender):
    title = "Batchyard"

    def __init__(self):
        self.batchctl = Path(os.environ.get("BATCH_BIN", BUILD / "bin")).resolve() / "batchctl"

    def build(self):
        if not self.batchctl.exists():
            raise Failure(f"{self.batchctl} is not built: run make")
        try:
            return _output_of("git", "-C", HERE, "describe", "--always", "--dirty")
        except Failure:
            return "(not from a Git clone)"

    def launch(self, trial):
        (trial.folder / "job.xml").write_text(job_xml(trial, self.batchctl.parents[1]))
        return Launch(
            [self.batchctl, "--json", "--slots", CORES, "run", "job.xml"],
            env={"BATCH_STATE": str(trial.folder / "state")},
            stop=[self.batchctl, "down"],
        )

    def completed(self, work, output):
        steps = json.loads(output)["steps"]
        parts = steps[0]["partitions"] if work.kind == "partitions" else steps
        return sum(part["batchStatus"] == "COMPLETED" for part in parts)


class JavaPeer(Contender):
    profile: str  # in pom.xml, and also the package of its Main
    library: str  # the jar whose version is the peer's

    @property
    def folder(self):
        return BUILD / "bench" / "java" / self.profile

    def arguments(self, trial):
        raise NotImplementedError

    def build(self):
        java = _output_of("java", "--version").splitlines()[0]
        sources = sorted(path for path in (PEERS / "java").rglob("*") if path.is_file())
        digest = hashlib.sha256(b"".join([java.encode(), bytes(self.folder), *map(Path.read_bytes, sources)]))
        stamp = self.folder / f"built-{digest.hexdigest()}"
        if not stamp.exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            pom = PEERS / "java" / "pom.xml"
            _output_of("mvn", "-B", "-q", "-f", pom, "-P", self.profile, f"-Doutput={self.folder}", "package")
            stamp.touch()
        (jar,) = self.folder.glob(f"dependency/{self.library}-*.jar")
        return f"{jar.stem.removeprefix(f'{self.library}-')} on {java}"

    def wants_rehearsal(self, work):
        return not self._class_archive(work).exists()

    def launch(self, trial):
        # The rehearsal saves the classes that it loaded, and later runs map them in: a much quicker start.
        sharing = "ArchiveClassesAtExit" if self.wants_rehearsal(trial.work) else "SharedArchiveFile"
        options = ["-XX:+UseSerialGC", "-Xmx64m", "-XX:-UsePerfData", "-Xlog:disable"]
        options.append(f"-XX:{sharing}={self._class_archive(trial.work)}")
        if not trial.work.has_rows or trial.work.size <= SMALL:
            options.append("-XX:TieredStopAtLevel=1")  # A short job ends before the optimising compiler pays off.
        jars = [self.folder / "peer.jar", *sorted(self.folder.glob("dependency/*.jar"))]
        main = f"bench.{self.profile}.Main"
        return Launch(["java", *options, "-cp", ":".join(map(str, jars)), main, *self.arguments(trial)])

    def _class_archive(self, work):
        return self.folder / f"{work.source}-{work.kind}.jsa"


class SpringBatch(JavaPeer):
    title, profile, library = "Spring Batch", "spring", "spring-batch-core"

    def arguments(self, trial):
        work = trial.work
        if not work.has_rows:
            return [work.kind, work.size, CORES]
        threads = CORES if work.parallel else 1
        return [work.kind, work.item_count, threads, trial.target.place, work.source, trial.source.place]

    def completed(self, work, output):
        # The step that manages the partitions has an execution of its own.
        return int(output) - (work.kind == "partitions")


class JBeret(JavaPeer):
    title, profile, library = "JBeret", "jberet", "jberet-core"

    def arguments(self, trial):
        return [trial.data.path, trial.work.item_count, trial.target.place]


class DuckDB(Contender):
    def __init__(self, threads):
        self.threads = threads
        self.title = f"DuckDB, {threads} thread{'s' if threads > 1 else ''}"

    def build(self):
        return _output_of(sys.executable, "-c", "import duckdb; print(duckdb.__version__)")

    def launch(self, trial):
        return Launch([sys.executable, PEERS / "payroll_duckdb.py", trial.data.path, trial.target.place, self.threads])


class Mawk(Contender):
    title = "mawk"

    def build(self):
        return _output_of("mawk", "-W", "version").splitlines()[0].removeprefix("mawk ")

    def launch(self, trial):
        script = 'exec mawk -f "$1" "$2" > "$3"'
        return Launch(["sh", "-c", script, "sh", PEERS / "payroll.awk", trial.data.path, trial.target.place])


class Loader(Contender):
    """A database's own client, which loads the finished rows and computes nothing."""

    program: str

    def build(self):
        return _output_of(self.program, "--version").removeprefix("psql (PostgreSQL) ").split()[0]


class SqliteImport(Loader):
    title, program = "sqlite3 .import", "sqlite3"

    def launch(self, trial):
        load = f'.import --csv --skip 1 "{trial.data.answer}" payroll'
        return Launch([self.program, trial.target.path, "PRAGMA synchronous = NORMAL", load])


class PsqlCopy(Loader):
    title, program = "psql \\copy", "psql"

    def launch(self, trial):
        load = f"\\copy payroll FROM '{trial.data.answer}' (FORMAT csv, HEADER)"
        return Launch([self.program, "-X", trial.target.url, "-c", load], env={"PGCLIENTENCODING": "UTF8"})


def _output_of(*command):
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise Failure(f"{command[0]} is not installed") from None
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed: {(done.stdout + done.stderr).strip()[:1500]}")
    return done.stdout.strip()


OURS = "batchyard"
CONTENDERS = {
    OURS: Batchyard(),
    "spring": SpringBatch(),
    "jberet": JBeret(),
    "mawk": Mawk(),
    "sqlite3": SqliteImport(),
    "psql": PsqlCopy(),
    "duckdb-1": DuckDB(threads=1),
    "duckdb-2": DuckDB(threads=CORES),
}
