"""Every built-in reader and writer goes through the same trials, and must give the same output each time."""

import csv
import gzip
import io
import subprocess
from collections import Counter
from dataclasses import dataclass, field

import pytest
from database import Database
from jobxml import auto_mapper, chunk, processor, ref, step

COLUMNS = "id:int, name, amount:decimal, day:date"
NAMES = ("plain", 'a "quote"', "a, comma", "Zoë <&> Müller", "back\\slash", "it's")
ROWS, MISHAP_AT, CHUNK = 300, 205, 10
FIXED = {"columns": COLUMNS, "widths": "20,16,24,10"}
TABLE = 'select id, name, amount, day from "t"'
# A line holds one text, so a row goes there and back as four parts.
TO_LINE = "return table.concat({tostring(row.id), row.name, tostring(row.amount or ''), tostring(row.day or '')}, '|')"
FROM_LINE = """local id, name, amount, day = row:match('(.*)|(.*)|(.*)|(.*)')
               return {id = id, name = name, amount = amount, day = day}"""


def seed(rows):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["id", "name", "amount", "day"])
    for n in range(rows):
        amount = "" if n % 7 == 3 else f"{'-' * (n % 2)}{n + 1}2345678901234567.{n % 100:02}"
        writer.writerow([2**53 + n, NAMES[n % len(NAMES)], amount, "" if n % 5 == 2 else f"2027-02-{n % 28 + 1:02}"])
    return text.getvalue()


@dataclass(frozen=True)
class Part:
    """A reader or a writer. `place` is a file, or a kind of database."""

    ref: str
    place: str | None
    properties: dict = field(default_factory=dict)
    lua: str = ""  # turns a row into its item, or back
    limited: bool = False  # a plain writer, or a reader that cannot split

    @property
    def title(self):
        return "-".join(filter(None, (self.ref, self.place, self.properties.get("key"))))


def file_pair(stem, file, reader=None, **shared):
    return Part(f"{stem}Writer", file, shared), Part(
        f"{stem}Reader", file, {"columns": COLUMNS, **shared, **(reader or {})}
    )


def table_pair(kind, **reader):
    writer = Part("sqlWriter", kind, {"table": "t", "create": "true"})
    query = TABLE if reader else f"{TABLE} order by id"
    return writer, Part("sqlReader", kind, {"query": query, "fetch_size": 32, **reader}, limited=not reader)


LINE_WRITER = Part("lineWriter", "m.txt", lua=TO_LINE)
# Each writer, and a reader of what it writes.
PAIRS = (
    file_pair("csv", "m.csv"),
    file_pair("csv", "m.csv.gz"),
    file_pair("csv", "m.csv.zst", encoding="UTF-16"),
    file_pair("fixed", "m.txt", **FIXED),
    file_pair("fixed", "m.dat", **FIXED, encoding="IBM037", record_length=70),
    file_pair("json", "m.jsonl"),
    file_pair("json", "m.json"),
    file_pair("json", "m.json.gz"),
    file_pair("xml", "m.xml", element="row"),
    (LINE_WRITER, Part("lineReader", "m.txt", lua=FROM_LINE)),
    (LINE_WRITER, Part("listReader", None, {"items": "#{systemProperties['items']}"}, FROM_LINE)),
    table_pair("sqlite", key="id"),
    table_pair("sqlite"),
    table_pair("postgres", key="id"),
    table_pair("postgres"),
    (
        Part("commandWriter", None, {"command": "cat >>m.jsonl"}, limited=True),
        Part("commandReader", None, {"command": "cat m.jsonl"}, limited=True),
    ),
)
WRITERS = {part.title: part for part in (*(writer for writer, _ in PAIRS), Part("logWriter", None, limited=True))}
READERS = {reader.title: (writer, reader) for writer, reader in PAIRS}

# The pause lets a checkpoint be reported, so that the next attempt resumes and does not start over.
MISHAPS = {
    "failure": "if io.open('armed') then error('a mishap') end",
    "kill": "if os.remove('armed') then os.execute('kill -9 $PPID') end",
}
MISHAP = f"""seen = (seen or 0) + 1
             if seen == {MISHAP_AT - 5 * CHUNK} and io.open('armed') then batch.sleep(0.3) end
             if seen == {MISHAP_AT} then %s end"""


class Course:
    """Runs one reader into one writer, in a folder of its own."""

    def __init__(self, yard, request):
        self.yard, self._request, self._databases = yard, request, {}

    def database(self, kind):
        if kind not in self._databases:
            server = self._request.getfixturevalue("postgres") if kind == "postgres" else None
            self._databases[kind] = Database(self.yard, server)
        return self._databases[kind]

    def xml(self, role, part):
        place = {"url": self.database(part.place).url} if part.ref.startswith("sql") else {"file": part.place}
        return ref(role, part.ref, **(place if part.place else {}), **part.properties)

    def run(self, reader, writer, trial="", code=0):
        lua = (MISHAP % MISHAPS[trial] if trial in MISHAPS else "") + f"\n{reader.lua}{writer.lua}"
        work = chunk(self.xml("reader", reader), processor(lua), self.xml("writer", writer), item_count=CHUNK)
        self.yard.job(step(work, auto_mapper(7) if trial == "partitions" else ""))
        if trial in MISHAPS:
            self.yard.write("armed", "")
        items = ["-D", f"items={self.yard.read('m.txt')}"] if reader.ref == "listReader" else []
        return self.yard.run("--new", *items, code=code)

    def restart(self, execution):
        (self.yard.dir / "armed").unlink(missing_ok=True)
        return self.yard.json("restart", execution["executionId"])

    def take_output(self, writer, executions):
        """Its lines, or rows. It is then removed."""
        if writer.ref == "logWriter":
            return [line for each in executions for line in self.yard.log(each) if line.startswith("{")]
        if writer.ref == "sqlWriter":
            rows = self.database(writer.place).sql(f"{TABLE} order by id")
            self.database(writer.place).sql('drop table "t"')
            return rows
        path = self.yard.dir / (writer.place or "m.jsonl")
        content = path.read_bytes()
        path.unlink()
        if path.suffix == ".zst":
            content = subprocess.run(["zstd", "-dc"], input=content, capture_output=True, check=True).stdout
        return (gzip.decompress(content) if path.suffix == ".gz" else content).splitlines(keepends=True)


SEED = Part("csvReader", "seed.csv", {"columns": COLUMNS})
RESULT = Part("csvWriter", "result.csv", {"columns": "id, name, amount, day"})


@pytest.fixture
def course(quick_yard, request):
    quick_yard.write("seed.csv", seed(ROWS))
    return Course(quick_yard, request)


def count(execution, metric):
    return execution["steps"][0]["metrics"][metric]


def test_the_table_has_every_built_in(course):
    listed = {each["ref"] for each in course.yard.json("artifacts") if each["ref"].endswith(("Reader", "Writer"))}
    assert listed == {part.ref for part in (*WRITERS.values(), *(reader for _, reader in PAIRS))}


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer_gives_the_same_output_after_any_trial(course, name):
    writer = WRITERS[name]
    wanted = course.take_output(writer, [course.run(SEED, writer)])
    assert wanted

    failed = course.run(SEED, writer, "failure", code=1)
    assert writer.limited or not course.yard.exists(writer.place), "a half-written file stands under its name"
    resumed = course.restart(failed)
    assert count(resumed, "writeCount") == ROWS - MISHAP_AT // CHUNK * CHUNK
    assert course.take_output(writer, [failed, resumed]) == wanted

    killed = course.run(SEED, writer, "kill", code=int(writer.limited))
    if writer.limited:
        assert "is not run again unasked" in killed["error"]["message"]
        lines = Counter(course.take_output(writer, [killed, course.restart(killed)]))
        assert set(lines) == set(wanted) and lines.total() <= ROWS + CHUNK
    else:
        assert count(killed, "writeCount") == ROWS
        assert course.take_output(writer, [killed]) == wanted

    spread = course.run(SEED, writer, "partitions")
    assert len(spread["steps"][0]["partitions"]) == 7
    in_any_order = sorted if writer.limited else list
    assert in_any_order(course.take_output(writer, [spread])) == in_any_order(wanted)
    assert course.yard.hidden_files() == []


@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_back_what_was_written_after_any_trial(course, name):
    writer, reader = READERS[name]
    course.run(SEED, writer)

    def result():
        return b"".join(course.take_output(RESULT, [])).decode()

    course.run(reader, RESULT)
    assert result() == seed(ROWS)

    resumed = course.restart(course.run(reader, RESULT, "failure", code=1))
    assert count(resumed, "readCount") == ROWS - MISHAP_AT // CHUNK * CHUNK
    assert result() == seed(ROWS)

    assert count(course.run(reader, RESULT, "kill"), "readCount") == ROWS
    assert not course.yard.exists("armed")
    assert result() == seed(ROWS)

    spread = course.run(reader, RESULT, "partitions", code=int(reader.limited))
    if reader.limited:
        assert spread["error"]["class"] == "batch.config" and "autoMapper" in spread["error"]["message"]
    else:
        assert len(spread["steps"][0]["partitions"]) == 7
        assert result() == seed(ROWS)


@pytest.mark.parametrize("name", READERS)
def test_no_rows_go_there_and_back(course, name):
    writer, reader = READERS[name]
    if writer.ref == "sqlWriter":
        course.run(SEED, writer)  # With no item, there is nothing to make a table from.
        course.database(writer.place).sql('delete from "t"')
    course.yard.write("seed.csv", seed(0))
    for trial in ("", *([] if reader.limited else ["partitions"])):
        assert count(course.run(SEED, writer, trial), "writeCount") == 0
        assert count(course.run(reader, RESULT, trial), "readCount") == 0
        assert course.yard.read("result.csv") == seed(0)
