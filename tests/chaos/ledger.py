"""The job that the scenarios disturb, and all that must come out the same."""

import sqlite3
import uuid
from contextlib import closing
from unittest.mock import ANY

from jobxml import auto_mapper, chunk, classes, listeners, lua, processor, properties, ref, step

WRITERS = ["file", "sqlite", "postgres"]
COUNTS = ["readCount", "writeCount", "filterCount", "readSkipCount", "processSkipCount", "writeSkipCount"]

# The running total lives in persistent data, and the collector hands on what each chunk has added to it.
PROCESS = """
if row.n % 17 == 0 then return nil end
if row.n % 29 == 0 then error({class = 'ledger.refused', message = 'entry ' .. row.n}) end
step.persistent = (step.persistent or 0) + row.n"""
COLLECT = "function collectPartitionData() local n = step.persistent or 0; step.persistent = 0; return n end"
ANALYZE = "function analyzeCollectorData(n) step.persistent = (step.persistent or 0) + n\n%s end"
ANNOUNCE = "function afterStep() step.exitStatus = 'total ' .. tostring(step.persistent) end"


def entries(rows):
    """Every 23rd is unreadable."""
    return "n,note\n" + "".join(f"{n if n % 23 else f'#{n}'},entry {n}\n" for n in range(1, rows + 1))


def new_table():
    return f"entries_{uuid.uuid4().hex}"


class Ledger:
    """Writes in.csv and job.xml. With no partitions, the step has no mapper, collector or analyzer."""

    def __init__(self, yard, writer, postgres=None, rows=120, partitions=3):
        self.yard, self.writer, self.postgres, self.partitions = yard, writer, postgres, partitions
        self.table = new_table()
        yard.write("in.csv", entries(rows))
        self.describe()

    def clear(self):
        """Empties the targets, for a launch with --new."""
        self.yard.write("job.xml", self.yard.read("job.xml").replace(self.table, table := new_table()))
        self.table = table
        for name in ("out.csv", "rejects.jsonl", "gate.marks", "gate.open"):
            (self.yard.dir / name).unlink(missing_ok=True)

    def describe(self, *in_chunk, process="", analyze="", writer=None, settings=None, **attributes):
        """Writes job.xml anew. `process` and `analyze` are more Lua for each call, and `writer` more properties."""
        work = chunk(
            ref("reader", "csvReader", file="in.csv", columns="n:int,note"),
            processor(process + PROCESS),
            self._writer(writer or {}),
            classes("skippable", "batch.data", "ledger.refused"),
            *in_chunk,
        )
        rejects = listeners(lua("listener", ANNOUNCE), ref("listener", "rejectListener", file="rejects.jsonl"))
        mapper = auto_mapper(self.partitions, lua("collector", COLLECT), lua("analyzer", ANALYZE % analyze))
        self.yard.job(step(properties(settings or {}), rejects, work, mapper if self.partitions else "", **attributes))

    def _writer(self, more):
        if self.writer == "file":
            return ref("writer", "csvWriter", **{"file": "out.csv"} | more)
        url = self.postgres.url if self.writer == "postgres" else "sqlite:out.db"
        return ref("writer", "sqlWriter", **{"url": url, "table": self.table, "create": "true"} | more)

    def rows(self):
        """What the target holds just now. The table has no key, so that a repeated row would show."""
        if self.writer == "file":
            return self.yard.read("out.csv").splitlines() if self.yard.exists("out.csv") else []
        query = f"SELECT n, note FROM {self.table} ORDER BY n"
        if self.writer == "postgres":
            exists = self.postgres.sql(f"SELECT to_regclass('{self.table}')") != [("",)]
            return self.postgres.sql(query) if exists else []
        with closing(sqlite3.connect(self.yard.dir / "out.db")) as database:
            exists = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [self.table]).fetchall()
            return database.execute(query).fetchall() if exists else []

    def outcome(self, *executions):
        """Of one execution, or of one and its restarts. Equal outcomes are what "a crash changes nothing" means."""
        steps = [step for execution in executions for step in execution["steps"]]
        assert executions[-1]["batchStatus"] == "COMPLETED", executions[-1].get("error")
        counts = {name: sum(step["metrics"][name] for step in steps) for name in COUNTS}
        # The standard keeps counting the skips of a chunk that fails its step. The rejects still show each one once.
        if any(step["metrics"]["rollbackCount"] and step["batchStatus"] == "FAILED" for step in steps):
            counts |= {name: ANY for name in COUNTS if "Skip" in name}
        return {
            "counts": counts,
            "total": steps[-1]["exitStatus"],
            "rows": self.rows(),
            "rejects": self.yard.read("rejects.jsonl").replace(str(self.yard.dir), "").splitlines(),
            "left behind": self.yard.hidden_files(),
        }
