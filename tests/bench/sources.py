"""Where a job's input comes from: a data set in another form, made once, and the reader for it."""

import csv
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from xml.sax.saxutils import escape

from jobxml import element, lua, ref

FIXED_WIDTHS = (10, 30, 3, 12)
FILES = 10_000
QUERY = "SELECT id, name, dept, base FROM {}"
LUA_READER = """
function open() file = io.open(properties.file) file:read() end
function readItem()
  local line = file:read()
  if line then
    local id, code, qty = line:match("(%d+),(%u),(%d+)")
    return {id = tonumber(id), code = code, qty = tonumber(qty)}
  end
end
function close() file:close() end
"""


@dataclass(frozen=True)
class Source:
    reader: str  # job XML
    place: str  # for a peer: a path, or a JDBC URL and a table
    size: int  # in bytes, as the reader parses them


def _rows(data):
    with data.path.open(newline="", encoding="utf-8") as file:
        yield from islice(csv.reader(file), 1, None)


def _made(data, suffix, make):
    path = data.path.with_suffix(suffix)
    if not path.exists():
        partial = path.with_name(f"partial-{path.name}")
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
        make(partial)
        partial.rename(path)
    return path


def _text_file(data, suffix, pieces):
    def make(path):
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)

    return _made(data, suffix, make)


def _file(name, path, data, size=None, **properties):
    return Source(ref("reader", name, file=path, columns=data.columns, **properties), path, size or path.stat().st_size)


def _json_objects(data):
    for number, name, dept, base in _rows(data):
        yield f'{{"id":{number},"name":{json.dumps(name, ensure_ascii=False)},"dept":"{dept}","base":{base}}}'


def _json_lines(data):
    return _text_file(data, ".jsonl", (f"{each}\n" for each in _json_objects(data)))


def _json_array(data):
    for number, each in enumerate(_json_objects(data)):
        yield f"{',' if number else '['}\n{each}"
    yield "\n]\n"


def _xml(data):
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<items>\n'
    for number, name, dept, base in _rows(data):
        yield f"<row><id>{number}</id><name>{escape(name)}</name><dept>{dept}</dept><base>{base}</base></row>\n"
    yield "</items>\n"


def _fixed(data):
    layout = "{{:>{}}}{{:<{}}}{{:<{}}}{{:>{}}}\n".format(*FIXED_WIDTHS)
    return (layout.format(*row) for row in _rows(data))


def _flawed(data):
    """One more row in every hundred, which is to be skipped."""
    with data.path.open(encoding="utf-8") as file:
        for number, line in enumerate(file):
            yield line if number % 100 else f"{line}0,Nobody,000,n/a\n"


def _compressed(data, suffix, program):
    def make(path):
        with path.open("wb") as file:
            subprocess.run([program, "-c", data.path], stdout=file, check=True)

    return _file("csvReader", _made(data, suffix, make), data, data.path.stat().st_size)


def _files(data):
    def make(folder):
        folder.mkdir()
        with data.path.open("rb") as file:
            header, each = file.readline(), max(data.rows // FILES, 200)
            for number, block in enumerate(iter(lambda: b"".join(islice(file, each)), b"")):
                (folder / f"{number:06}.csv").write_bytes(header + block)

    return _file("csvReader", _made(data, ".parts", make) / "*.csv", data, data.path.stat().st_size)


def _table(data, url, jdbc_url, table, paging):
    query = QUERY.format(table) + ("" if paging else " ORDER BY id")
    reader = ref("reader", "sqlReader", url=url, query=query, key="id" if paging else "")
    return Source(reader, f"{jdbc_url} {table}", data.path.stat().st_size)


def _sqlite(data, paging):
    def make(path):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, dept TEXT, base TEXT)")
            db.executemany("INSERT INTO staff VALUES (?, ?, ?, ?)", _rows(data))

    path = _made(data, ".db", make)
    return _table(data, f"sqlite:{path}", f"jdbc:sqlite:{path}", "staff", paging)


def _postgres(data, server, paging):
    table = f"inputs.staff_{data.rows}"
    if server.sql(f"SELECT to_regclass('{table}') IS NULL") == [("t",)]:
        server.sql(
            f"CREATE SCHEMA IF NOT EXISTS inputs; CREATE TABLE {table} (id BIGINT, name TEXT, dept TEXT, base NUMERIC)"
        )
        with data.path.open("rb") as file:
            server.sql(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)", stdin=file)
        server.sql(f"ALTER TABLE {table} ADD PRIMARY KEY (id)")
        server.sql(f"VACUUM (FREEZE, ANALYZE) {table}")
    return _table(data, server.url, server.jdbc_url, table, paging)


def prepare(name, data, postgres):
    """`postgres` is a function that gives the server."""
    size = data.path.stat().st_size
    match name:
        case "csv":
            grouping = {"group_by": "customer", "sum": "amount"} if data.shape == "groups" else {}
            return _file("csvReader", data.path, data, **grouping)
        case "flawed":
            return _file("csvReader", _text_file(data, ".flawed.csv", _flawed(data)), data)
        case "gzip":
            return _compressed(data, ".csv.gz", "gzip")
        case "zstd":
            return _compressed(data, ".csv.zst", "zstd")
        case "files":
            return _files(data)
        case "fixed":
            widths = ",".join(map(str, FIXED_WIDTHS))
            return _file("fixedReader", _text_file(data, ".txt", _fixed(data)), data, widths=widths)
        case "json":
            return _file("jsonReader", _text_file(data, ".json", _json_array(data)), data)
        case "jsonl":
            return _file("jsonReader", _json_lines(data), data)
        case "xml":
            return _file("xmlReader", _text_file(data, ".xml", _xml(data)), data, element="row")
        case "command":
            path = _json_lines(data)
            return Source(ref("reader", "commandReader", command=f"cat '{path}'"), path, path.stat().st_size)
        case "lines":
            return Source(ref("reader", "lineReader", file=data.path), data.path, size)
        case "list":
            items = element("properties", element("property", data.path.read_text(), name="items"))
            return Source(element("reader", items, ref="listReader"), data.path, size)
        case "lua":
            return Source(lua("reader", LUA_READER, file=data.path), data.path, size)
    database, _, way = name.partition("-")
    return _sqlite(data, way == "paging") if database == "sqlite" else _postgres(data, postgres(), way == "paging")
