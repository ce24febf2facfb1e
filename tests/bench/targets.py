"""Where a job's output goes: making the place ready, and checking what arrived."""

import hashlib
import sqlite3
from contextlib import closing

from data import AMOUNTS
from measuring import Failure

CREATE_TABLE = f"CREATE TABLE payroll (id BIGINT, name TEXT, dept TEXT, {', '.join(f'{a} NUMERIC' for a in AMOUNTS)})"
SELECT_TOTALS = (
    "SELECT count(*), sum(id), sum(length(name)), sum(length(dept)), "
    + ", ".join(f"sum(CAST(round({amount} * 100) AS BIGINT))" for amount in AMOUNTS)
    + " FROM payroll"
)


def expect(what, got, wanted):
    if got != wanted:
        raise Failure(f"wrong output: {what} is {got}, not {wanted}")


class CsvFile:
    def __init__(self, folder):
        self.path = folder / "out.csv"

    def check(self, payroll):
        if not self.path.exists():
            raise Failure(f"wrong output: there is no {self.path.name}")
        with self.path.open("rb") as file:
            expect("the file's SHA-256", hashlib.file_digest(file, "sha256").hexdigest(), payroll.digest)


class SqliteTable:
    def __init__(self, folder):
        self.path = folder / "out.db"
        self.url = f"sqlite:{self.path}"
        self.jdbc_url = f"jdbc:sqlite:{self.path}?journal_mode=WAL&synchronous=NORMAL&jdbc.get_generated_keys=false"
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(f"PRAGMA journal_mode = WAL; {CREATE_TABLE}")

    def check(self, payroll):
        with closing(sqlite3.connect(self.path)) as db:
            expect("the table's totals", list(db.execute(SELECT_TOTALS).fetchone()), payroll.totals)


class PostgresTable:
    def __init__(self, server):
        self.server = server
        self.url = server.url
        # Batchyard doesn't wait for the disk at each chunk. Nor need a peer whose checkpoint is in the same commit.
        self.jdbc_url = (
            f"jdbc:postgresql://127.0.0.1:{server.port}/postgres?user=postgres&sslmode=disable"
            "&reWriteBatchedInserts=true&options=-c%20synchronous_commit=off"
        )
        server.sql(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {CREATE_TABLE}")
        server.sql("CHECKPOINT")

    def check(self, payroll):
        (totals,) = self.server.sql(SELECT_TOTALS)
        expect("the table's totals", [int(total or 0) for total in totals], payroll.totals)
