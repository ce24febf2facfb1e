"""Runs contenders on their work: a fresh folder each time, one measurement, and a check of the output."""

import os
import shutil
import statistics
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import data
from cases import Work
from contenders import BUILD, CONTENDERS, OURS
from measuring import Failure, Meter
from servers import Postgres
from targets import CsvFile, PostgresTable, SqliteTable, expect

SCRATCH = BUILD / "bench"
REHEARSAL_ROWS = 2000
# With the default of 1 GB a checkpoint would fall into some runs and not others.
POSTGRES_SETTINGS = {"max_wal_size": "8GB", "checkpoint_timeout": "1h", "autovacuum": "off"}


@dataclass(frozen=True)
class Trial:
    """One run's surroundings. A job without rows has no payroll and no target."""

    work: Work
    folder: Path
    payroll: data.Payroll | None
    target: CsvFile | SqliteTable | PostgresTable | None


@dataclass
class Result:
    contender: str
    work: Work
    samplings: int = 1
    peak_bytes: int = 0
    seconds: list = field(default_factory=list)
    failure: str | None = None

    @property
    def median(self):
        return statistics.median(self.seconds)


class Bench(ExitStack):
    """A context manager, as it starts PostgreSQL when a case first needs it."""

    def __init__(self):
        super().__init__()
        self.versions = {}  # by title, of everything that took part
        self._meter = Meter()
        self._peaks = {}
        self._postgres = None

    def run_case(self, case, names, repeats):
        """The named contenders' results. They take turns, so that a slow spell of the machine falls on all."""
        results = [Result(name, case.work) for name in names]
        if case.compares_memory and OURS in names:
            # Ten runs, so that a brief peak is as likely to be sampled as in the one long run.
            results.append(Result(OURS, case.work.with_rows(max(1, case.work.size // 10)), samplings=10))
        for measure in [self._sample] + [self._time] * (0 if case.compares_memory else repeats):
            for result in results:
                if result.failure:
                    continue
                try:
                    figure = measure(result)
                except Failure as failure:
                    result.failure = str(failure)
                    figure = f"FAILED: {failure}"
                print(f"{case.name}: {result.contender}: {figure}", file=sys.stderr, flush=True)
        return results

    def set_up(self, name, work):
        """Makes everything ready for one run, and returns its Trial and Launch."""
        contender = CONTENDERS[name]
        if contender.title not in self.versions:
            self.versions[contender.title] = contender.build()
        if contender.wants_rehearsal(work):
            self._run(name, *self._fresh(name, work.with_rows(REHEARSAL_ROWS)), self._meter.seconds)
        return self._fresh(name, work)

    def _sample(self, result):
        key = (result.contender, result.work)
        if key not in self._peaks:
            runs = (
                self._run(result.contender, *self.set_up(*key), self._meter.peak_bytes) for _ in range(result.samplings)
            )
            self._peaks[key] = max(runs)
        result.peak_bytes = self._peaks[key]
        return f"{result.peak_bytes / 1e6:.1f} MB"

    def _time(self, result):
        name = result.contender
        result.seconds.append(self._run(name, *self.set_up(name, result.work), self._meter.seconds))
        return f"{result.seconds[-1]:.3f} s"

    def _fresh(self, name, work):
        folder = SCRATCH / "jobs" / f"{name}-{work.kind}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        payroll = data.payroll(SCRATCH / "data", work.size) if work.has_rows else None
        trial = Trial(work, folder, payroll, self._target(work, folder))
        return trial, CONTENDERS[name].launch(trial)

    def _target(self, work, folder):
        match work.kind:
            case "csv":
                return CsvFile(folder)
            case "sqlite":
                return SqliteTable(folder)
            case "postgres":
                return PostgresTable(self._postgres_server())
        return None

    def _postgres_server(self):
        if not self._postgres:
            self._postgres = self.enter_context(Postgres(POSTGRES_SETTINGS, parent=SCRATCH))
            self._meter.spared.add(self._postgres.pid)
            self.versions["PostgreSQL"] = self._postgres.sql("SHOW server_version")[0][0].split()[0]
        return self._postgres

    def _run(self, name, trial, launch, measure):
        """Measures one run and checks its output. The folder of a run that fails is kept."""
        os.sync()
        try:
            try:
                figure = measure(launch.command, trial.folder, launch.env)
            finally:
                self._meter.stop_daemons(launch.stop, trial.folder, launch.env)
            if trial.work.has_rows:
                trial.target.check(trial.payroll)
            else:
                completed = CONTENDERS[name].completed(trial.work, (trial.folder / "run.out").read_text())
                expect(f"the number of completed {trial.work.kind}", completed, trial.work.size)
        except Failure as failure:
            raise Failure(f"{failure} (see {trial.folder})") from None
        shutil.rmtree(trial.folder)
        return figure
