"""Where a job's output goes: making the place ready, the writer for it, and checking what arrived."""

import hashlib
import json
import sqlite3
import subprocess
from contextlib import closing
from decimal import Decimal
from itertools import accumulate, pairwise
from xml.etree import ElementTree

from data import AMOUNTS
from jobxml import lua, ref
from measuring import Failure

NAMES = ("id", "name", "dept", *AMOUNTS)
FIXED_WIDTHS = (10, 30, 3, 12, 12, 12, 12)
SELECT_TOTALS = (
    "SELECT count(*), sum(id), sum(length(name)), sum(length(dept)), "
    + ", ".join(f"sum(CAST(round({amount} * 100) AS BIGINT))" for amount in AMOUNTS)
    + " FROM payroll"
)
LUA_WRITER = """
function open() file = io.open(properties.file, "w") file:write("id,code,qty\\n") end
function writeItems(rows)
  for _, row in ipairs(rows) do file:write(row.id, ",", row.code, ",", row.qty, "\\n") end
end
function close() file:close() end
"""


def expect(what, got, wanted):
    if got != wanted:
        raise Failure(f"wrong output: {what} is {got}, not {wanted}")


def _create_table(upsert):
    amounts = ", ".join(f"{amount} NUMERIC" for amount in AMOUNTS)
    return f"CREATE TABLE payroll (id BIGINT{' PRIMARY KEY' if upsert else ''}, name TEXT, dept TEXT, {amounts})"


class File:
    """It must be the data set's answer, byte for byte, once `unpacker` has read it."""

    def __init__(self, path, writer, unpacker=("cat",)):
        self.place, self.writer, self._unpacker = path, writer, unpacker

    def size(self, data):
        return self.place.stat().st_size if self._unpacker == ("cat",) else data.answer.stat().st_size

    def check(self, data, output):
        expect("the file's SHA-256", self._digest(), data.digest)

    def _digest(self):
        if not self.place.exists():
            raise Failure(f"wrong output: there is no {self.place.name}")
        with subprocess.Popen([*self._unpacker, self.place], stdout=subprocess.PIPE) as unpacking:
            return hashlib.file_digest(unpacking.stdout, "sha256").hexdigest()


class ParsedFile(File):
    """Contenders lay it out in their own ways, so its rows are added up: slowly, and once for each content."""

    _totals = {}

    def __init__(self, path, writer, rows_of):
        super().__init__(path, writer)
        self._rows_of = rows_of

    def check(self, data, output):
        digest = self._digest()
        if digest not in self._totals:
            totals = [0] * (1 + len(NAMES))
            for number, name, dept, *amounts in self._rows_of(self.place):
                row = (1, int(number), len(name), len(dept), *(int(Decimal(amount) * 100) for amount in amounts))
                totals = list(map(int.__add__, totals, row))
            self._totals[digest] = totals
        expect("the file's totals", self._totals[digest], data.totals)


def _json_rows(path):
    """Both contenders put each object on a line of its own."""
    with path.open(encoding="utf-8") as file:
        for line in file:
            if text := line.strip("[], \n"):
                yield map(json.loads(text, parse_float=str).get, NAMES)


def _xml_rows(path):
    events = ElementTree.iterparse(path, ("start", "end"))
    _, root = next(events)
    for event, row in events:
        if event == "end" and row.tag == "row":
            yield [row.findtext(name) for name in NAMES]
            root.clear()


def _fixed_rows(path):
    cuts = list(pairwise(accumulate(FIXED_WIDTHS, initial=0)))
    with path.open(encoding="utf-8") as file:
        yield from ([line[start:end].strip() for start, end in cuts] for line in file)


class Log:
    writer = ref("writer", "logWriter")

    def size(self, data):
        return data.answer.stat().st_size

    def check(self, data, output):
        expect("the count of items written", json.loads(output)["steps"][0]["metrics"]["writeCount"], data.rows)


class Table:
    def __init__(self, url, upsert):
        self.url = url
        self.writer = ref("writer", "sqlWriter", url=url, table="payroll", upsert_key="id" if upsert else "")

    def size(self, data):
        return data.answer.stat().st_size


class SqliteTable(Table):
    def __init__(self, folder, upsert):
        self.path = folder / "out.db"
        super().__init__(f"sqlite:{self.path}", upsert)
        self.place = f"jdbc:sqlite:{self.path}?journal_mode=WAL&synchronous=NORMAL&jdbc.get_generated_keys=false"
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(f"PRAGMA journal_mode = WAL; {_create_table(upsert)}")

    def check(self, data, output):
        with closing(sqlite3.connect(self.path)) as db:
            expect("the table's totals", list(db.execute(SELECT_TOTALS).fetchone()), data.totals)


class PostgresTable(Table):
    def __init__(self, server, upsert):
        super().__init__(server.url, upsert)
        self.server = server
        # Batchyard doesn't wait for the disk at each chunk. Nor need a peer whose checkpoint is in the same commit.
        self.place = f"{server.jdbc_url}&reWriteBatchedInserts=true&options=-c%20synchronous_commit=off"
        server.sql(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {_create_table(upsert)}")
        server.sql("CHECKPOINT")

    def check(self, data, output):
        (totals,) = self.server.sql(SELECT_TOTALS)
        expect("the table's totals", [int(total or 0) for total in totals], data.totals)


def _file(name, path, unpacker=("cat",), **properties):
    return File(path, ref("writer", name, file=path, **properties), unpacker)


def _parsed(name, path, rows_of, **properties):
    return ParsedFile(path, ref("writer", name, file=path, **properties), rows_of)


def prepare(work, data, folder, postgres):
    """`postgres` is a function that gives the server."""
    match work.kind:
        case "csv":
            # A fresh Lua table has its fields in name order, and dates go out as ISO 8601 unless they have a format.
            own = work.source == "lua" or work.shape in ("dates", "groups")
            columns = ", ".join(NAMES) if work.logic == "tables" else data.columns if own else ""
            return _file("csvWriter", folder / "out.csv", columns=columns)
        case "gzip":
            return _file("csvWriter", folder / "out.csv.gz", ("gzip", "-dc"))
        case "zstd":
            return _file("csvWriter", folder / "out.csv.zst", ("zstd", "-dc"))
        case "lines":
            return _file("lineWriter", folder / "out.txt")
        case "lua":
            return File(folder / "out.csv", lua("writer", LUA_WRITER, file=folder / "out.csv"))
        case "json" | "jsonl":
            return _parsed("jsonWriter", folder / f"out.{work.kind}", _json_rows)
        case "command":
            return ParsedFile(
                folder / "out.jsonl", ref("writer", "commandWriter", command="cat >out.jsonl"), _json_rows
            )
        case "xml":
            return _parsed("xmlWriter", folder / "out.xml", _xml_rows, element="row")
        case "fixed":
            layout = {"columns": ", ".join(NAMES), "widths": ",".join(map(str, FIXED_WIDTHS))}
            return _parsed("fixedWriter", folder / "out.txt", _fixed_rows, **layout)
        case "log":
            return Log()
    database, _, upsert = work.kind.partition("-")
    return SqliteTable(folder, upsert) if database == "sqlite" else PostgresTable(postgres(), upsert)
