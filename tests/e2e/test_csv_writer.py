"""What csvWriter and rejectListener write."""

import pytest
from jobxml import auto_mapper, chunk, classes, listeners, processor, reader_of, ref, step

REJECTS = listeners(ref("listener", "rejectListener", file="rejects.jsonl"))
SKIP = classes("skippable", "batch.data")


def writer(**values):
    return ref("writer", "csvWriter", file="out.csv", **values)


WRITTEN = {
    "tables by name": ("{b = 1, a = 'x,y'}, {b = 2}", {}, 'a,b\n"x,y",1\n,2\n'),
    "columns choose and order": ("{a = 1, b = 2, c = 3}, {a = 4}", {"columns": "c, a"}, "c,a\n3,1\n,4\n"),
    "lists have no header": ("{1, 2}, {3}", {}, "1,2\n3\n"),
    "lists by position": ("{1, 2}, {3}", {"columns": "a, b"}, "a,b\n1,2\n3,\n"),
    "scalars": ("'a', 1.5, true, batch.decimal('1.50')", {}, "a\n1.5\ntrue\n1.50\n"),
    "a table in a field": ("{a = {1, 'x'}}", {}, 'a\n"[1,""x""]"\n'),
    "an empty row": ("{a = '', b = ''}", {}, 'a,b\n"",""\n'),
    "no header": ("{a = 1, b = 2}", {"header": "false", "delimiter": "tab"}, "1\t2\n"),
    "types": ("{'007', '2027-03-04'}, {'', ''}", {"columns": "n:int, d:date(%d.%m.%Y)"}, 'n,d\n7,04.03.2027\n"",""\n'),
    "formats": (
        "{'1969-12-31T23:59:58', '2027-03-04'}",
        {"columns": "t:timestamp(%y%m%d %H:%M:%S), d:date(%d %b %Y)", "header": "false"},
        "691231 23:59:58,04 Mar 2027\n",
    ),
    "excel": ("{a = '=1+1', b = -2}", {"dialect": "excel"}, "\ufeffa,b\r\n'=1+1,-2\r\n"),
    "no rows": ("", {}, ""),
    "no rows, but columns": ("", {"columns": "a, b"}, "a,b\n"),
}


@pytest.mark.parametrize(("listed", "values", "text"), WRITTEN.values(), ids=WRITTEN)
def test_items_are_written(yard, listed, values, text):
    yard.job(step(chunk(reader_of(listed), writer(**values))))
    yard.run()
    assert yard.read("out.csv") == text


REFUSED = {
    "outside the encoding": ("{a = '日'}, {b = 'x'}", {"encoding": "latin1"}, "b\nx\n", "U+65E5"),
    "not UTF-8": ("{a = 'x'}, {a = '\\235'}, {a = 'y'}", {}, "a\nx\ny\n", "UTF-8"),
    "of another type": ("{1}, {1.5}, {2}", {"columns": "n:int"}, "n\n1\n2\n", 'column "n"'),
    "a new field": ("{a = 1}, {a = 2, b = 3}, {a = 4}", {}, "a\n1\n4\n", '"columns"'),
    "too long a list": ("{1, 2}, {3}", {"columns": "a"}, "a\n3\n", "2 values"),
}


@pytest.mark.parametrize(("listed", "values", "text", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_item_costs_only_itself(yard, listed, values, text, cause):
    yard.job(step(REJECTS, chunk(reader_of(listed), writer(**values), SKIP)))
    assert yard.run()["steps"][0]["metrics"]["writeSkipCount"] == 1
    assert yard.read("out.csv") == text
    [reject] = yard.rejects()
    assert reject["class"] == "batch.data.value" and cause in reject["message"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("delimiter", "||"), ("encoding", "klingon"), ("dialect", "exel")],
)
def test_a_bad_property_is_named(yard, name, value):
    yard.job(step(chunk(reader_of("1"), ref("writer", "csvWriter", **{"file": "out.csv", name: value}))))
    error = yard.run(code=1)["steps"][0]["error"]
    assert error["class"] == "batch.config" and value in error["message"]


def test_a_column_that_items_lack_is_logged_once(yard):
    yard.job(step(chunk(reader_of("{name = 'a'}, {name = 'b'}"), writer(columns="name, nett"))))
    assert sum('"nett"' in line for line in yard.log(yard.run())) == 1


def test_columns_that_match_nothing_are_refused(yard):
    yard.write("in.csv", "id,name\n1,Ada\n")
    yard.job(step(chunk(ref("reader", "csvReader", file="in.csv"), writer(columns="Number, Person"))))
    assert "only: id, name" in yard.run(code=1)["steps"][0]["error"]["message"]


def numbered(yard, body, output, *others):
    """A job of five partitions over the ids 1 to 500."""
    yard.write("in.csv", "id\n" + "".join(f"{n}\n" for n in range(1, 501)))
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int")
    yard.job(step(REJECTS, chunk(reader, processor(body), output, *others), auto_mapper(5)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp037"])
def test_the_head_is_written_once_when_partitions_are_empty(yard, encoding):
    numbered(yard, "if row.id < 250 or row.id > 400 then return nil end row.name = 'Zoë'", writer(encoding=encoding))
    yard.run()
    text = "id,name\n" + "".join(f"{n},Zoë\n" for n in range(250, 401))
    assert (yard.dir / "out.csv").read_bytes() == text.encode(encoding)


@pytest.mark.parametrize("first", [1, 150], ids=["in partition 0", "in a later one"])
def test_partitions_follow_the_first_item_of_all(yard, first):
    body = f"""if row.id < {first} then return nil end
        return {{id = row.id, a = (row.id == {first} or row.id % 40 == 0) and 1 or nil, b = row.id == 333 or nil}}"""
    numbered(yard, body, writer(trailer="{count}"), SKIP)
    metrics = yard.run()["steps"][0]["metrics"]
    lines = [f"{1 if n == first or n % 40 == 0 else ''},{n}\n" for n in range(first, 501) if n != 333]
    assert yard.read("out.csv") == "a,id\n" + "".join(lines) + f"{len(lines)}\n"
    assert (metrics["readCount"], metrics["writeCount"], metrics["writeSkipCount"]) == (500, len(lines), 1)
    assert ([reject["record"] for reject in yard.rejects()], yard.hidden_files()) == (["333"], [])


def test_a_field_that_the_first_item_lacks_fails_in_any_partition(yard):
    numbered(yard, "if step.partition == 3 then row.b = 1 else row.a = 1 end", writer())
    assert '"columns"' in yard.run(code=1)["steps"][0]["error"]["message"]
    assert not yard.exists("out.csv")


def test_a_restart_keeps_the_first_items_fields(yard):
    yard.write("in.csv", "id\n1\n2\n")
    body = "if row.id == '1' then return {a = 1, b = 2} end assert(job.executionId > 1) return {b = 3}"
    yard.job(step(chunk(ref("reader", "csvReader", file="in.csv"), processor(body), writer(), item_count=1)))
    yard.run(code=1)
    yard.run()
    assert yard.read("out.csv") == "a,b\n1,2\n,3\n"


def test_rejects_name_their_place_and_cause(yard):
    body = "if row.id == 120 then batch.raise('batch.data.odd', 'too odd') end if row.id == 330 then row.id = 'x' end"
    numbered(yard, body, writer(columns="id:int"), SKIP)
    yard.write("in.csv", yard.read("in.csv").replace("\n7\n", "\n7,extra\n"))
    yard.run()
    found = yard.rejects()
    assert [(reject["line"], reject["record"], reject["class"]) for reject in found] == [
        (8, "7,extra", "batch.data.parse"),
        (121, "120", "batch.data.odd"),
        (331, "330", "batch.data.value"),
    ]
    assert all(reject["file"].endswith("in.csv") for reject in found)
    assert "too odd" in found[1]["message"]


def test_a_reject_with_no_raw_text_is_its_value(yard):
    yard.job(step(REJECTS, chunk(reader_of("{n = 'x'}"), writer(columns="n:int"), SKIP)))
    yard.run()
    [reject] = yard.rejects()
    assert (reject["file"], reject["line"], reject["record"]) == (None, None, '{"n":"x"}')


def test_no_rejects_make_an_empty_file(yard):
    yard.write("rejects.jsonl", "of an earlier run\n")
    yard.job(step(REJECTS, chunk(reader_of("1"), writer())))
    yard.run()
    assert yard.read("rejects.jsonl") == ""
