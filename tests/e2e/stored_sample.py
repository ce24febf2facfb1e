"""The samples in stored/: a half-finished job as a release left it. Run this file to add one:

    PYTHONPATH=tests python3 tests/e2e/stored_sample.py NAME

Never make a sample again to get a test to pass. Users have such data too, and it must resume or be refused by name."""

import fcntl
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from jobxml import auto_mapper, chunk, classes, element, listeners, processor, ref, step
from yard import Yard

SAMPLES = Path(__file__).parent / "stored"
# A job's records name the folder that it was launched from, and those of a job with a secret are encrypted.
FOLDER = Path("/tmp/batchyard-stored-sample")
SECRET = "open-sesame"
ROWS, ROWS_IN_A_FILE, BAD_ROW, STUCK_ROW = 60, 4, 23, 33
PRINTED = 1000  # long lines, which fill a block of the log


def empty_folder():
    for file in FOLDER.iterdir():
        file.unlink()


@contextmanager
def sample_yard(state):
    """Takes turns at FOLDER with other runs and other users, any of whom may clear away what a killed one left."""
    FOLDER.mkdir(exist_ok=True)
    lock = os.open(FOLDER, os.O_DIRECTORY | os.O_NOFOLLOW)
    yard = Yard(FOLDER)
    yard.state = state
    yard.env["BATCH_STATE"] = str(state)
    try:
        if os.fstat(lock).st_uid == os.getuid():
            os.fchmod(lock, 0o777)
        fcntl.flock(lock, fcntl.LOCK_EX)
        empty_folder()
        yield yard
    finally:
        try:
            yard.close()
            empty_folder()
        finally:
            os.close(lock)


def flow(name, writer, *others):
    """Of three partitions, the second is stuck half-way until there is a file named go."""
    body = f"""assert(row.n ~= {STUCK_ROW} or io.open('go'), 'stuck')
               if row.n == 0 then for n = 1, {PRINTED} do print('{name} ' .. n .. string.rep('.', 40)) end end
               step.persistent = (step.persistent or 0) + 1
               row.seen = step.persistent
               row.key = #job.parameters.password"""
    reader = ref("reader", "csvReader", file="in-*.csv", columns="n:int, pay:decimal")
    work = chunk(reader, processor(body), writer, classes("skippable", "batch.data"), item_count=5)
    return element("flow", step(*others, work, auto_mapper(3), id=name), id=f"{name}-flow")


def run_half(yard):
    rows = [f"{number:02},{'bad!' if number == BAD_ROW else '1.50'}\n" for number in range(ROWS)]
    for first in range(0, ROWS, ROWS_IN_A_FILE):
        yard.write(f"in-{first:02}.csv", "n,pay\n" + "".join(rows[first : first + ROWS_IN_A_FILE]))
    rejects = listeners(ref("listener", "rejectListener", file="rejects.jsonl"))
    to_file = flow("file", ref("writer", "csvWriter", file="out.csv", trailer="{count} rows,{sum.pay}"), rejects)
    to_table = flow("table", ref("writer", "sqlWriter", url="sqlite:out.db", table="t", create="true"))
    parameters = element("parameters", element("parameter", name="password", secret="true"))
    yard.job(parameters, element("split", to_file, to_table, id="both"))
    yard.run("--slots", 1, f"password={SECRET}", code=1)  # so that each partition follows the one before
    yard.ctl("down")


def save(yard, sample):
    shutil.copytree(FOLDER, sample / "folder", ignore=shutil.ignore_patterns("out.db*"))
    for name in "appendonlydir", "local-keys":
        shutil.copytree(yard.state / name, sample / "state" / name)
    with closing(sqlite3.connect(FOLDER / "out.db")) as database:
        (sample / "out.sql").write_text("\n".join(database.iterdump()) + "\n")


def restore(yard, sample):
    for file in (sample / "folder").iterdir():
        shutil.copyfile(file, FOLDER / file.name)
    shutil.copytree(sample / "state", yard.state)
    with closing(sqlite3.connect(FOLDER / "out.db")) as database:
        database.executescript((sample / "out.sql").read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sample_yard(Path(scratch) / "state") as fresh:
        run_half(fresh)
        save(fresh, SAMPLES / sys.argv[1])
