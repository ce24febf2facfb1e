"""Runs contenders on their work: a fresh folder each time, one measurement, and a check of the output."""

import os
import shutil
import statistics
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import data
import sources
import targets
from cases import PLAIN, Work
from contenders import BUILD, CONTENDERS, OURS
from measuring import Failure, Meter
from servers import Postgres
from targets import expect

SCRATCH = BUILD / "bench"
REHEARSAL_ROWS = 2000
# With the default of 1 GB a checkpoint would fall into some runs and not others.
POSTGRES_SETTINGS = {"max_wal_size": "8GB", "checkpoint_timeout": "1h", "autovacuum": "off"}


@dataclass(frozen=True)
class Trial:
    """One run's surroundings. A job without rows has no data, source or target."""

    work: Work
    folder: Path
    data: "data.Dataset | None" = None
    source: sources.Source | None = None
    target: object = None


@dataclass
class Result:
    contender: str
    work: Work
    role: str = "contender"  # or, for Batchyard, "tenth" of the work or "plain" payroll
    bytes_moved: int = 0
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
        self._bytes_moved = {}
        self._postgres = None

    def run_case(self, case, names, repeats):
        """The named contenders' results. They take turns, so that a slow spell of the machine falls on all."""
        results = [Result(name, case.work) for name in names]
        if case.checks_growth and OURS in names:
            results.append(Result(OURS, replace(case.work, size=max(1, case.work.size // 10)), "tenth"))
        if case.compares_cost and OURS in names:
            results.append(Result(OURS, PLAIN, "plain"))
        for measure in [self._sample] + [self._time] * (0 if case.compares_memory else repeats):
            for result in results:
                if result.failure:
                    continue
                try:
                    figure = measure(result)
                except Failure as failure:
                    result.failure = str(failure)
                    figure = f"FAILED: {failure}"
                print(f"{case.name}: {result.contender}, {result.work.size}: {figure}", file=sys.stderr, flush=True)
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
            # Several short runs, so that a brief peak is about as likely to be sampled as in one long run.
            runs = range(5 if result.role == "tenth" else 1)
            self._peaks[key] = max(self._run(key[0], *self.set_up(*key), self._meter.peak_bytes) for _ in runs)
        result.bytes_moved = self._bytes_moved.get(key, 0)
        result.peak_bytes = self._peaks[key]
        return f"{result.peak_bytes / 1e6:.1f} MB"

    def _time(self, result):
        name = result.contender
        result.seconds.append(self._run(name, *self.set_up(name, result.work), self._meter.seconds))
        return f"{result.seconds[-1]:.3f} s"

    def _fresh(self, name, work):
        folder = SCRATCH / "jobs" / f"{name}-{work.source}-{work.kind}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        trial = Trial(work, folder)
        if work.has_rows:
            dataset = data.dataset(SCRATCH / "data", work.shape, work.size)
            source = sources.prepare(work.source, dataset, self._postgres_server)
            trial = Trial(work, folder, dataset, source, targets.prepare(work, dataset, folder, self._postgres_server))
        return trial, CONTENDERS[name].launch(trial)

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
            output = (trial.folder / "run.out").read_text()
            if trial.work.has_rows:
                trial.target.check(trial.data, output)
                self._bytes_moved[name, trial.work] = trial.source.size + trial.target.size(trial.data)
            else:
                completed = CONTENDERS[name].completed(trial.work, output)
                expect(f"the number of completed {trial.work.kind}", completed, trial.work.size)
        except Failure as failure:
            raise Failure(f"{failure} (see {trial.folder})") from None
        shutil.rmtree(trial.folder)
        return figure
