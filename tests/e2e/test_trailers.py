"""The property `trailer` of the file writers, and lineWriter."""

import gzip

import pytest
from jobxml import auto_mapper, chunk, classes, lua, processor, ref, step

SKIP = classes("skippable", "batch.data")


def write(yard, listed, name="csvWriter", *rules, **values):
    """A job that writes these Lua values to the file "out"."""
    reader = lua("reader", f"local all, n = {{{listed}}}, 0; function readItem() n = n + 1; return all[n] end")
    yard.job(step(chunk(reader, ref("writer", name, file="out", **values), *rules)))


SUM = "{count};{sum.a}"
WRITTEN = {
    "text, floats and null": ("{a = '1.50'}, {a = 0.1}, {a = ''}, {a = -2}", {}, SUM, "4;-0.40\n"),
    "lists by position": ("{1, 2}, {3}", {"columns": "b, a"}, SUM, "2;2\n"),
    "scalars": ("1, 2", {"columns": "a"}, SUM, "2;3\n"),
    "no rows": ("", {"columns": "a"}, SUM, "a\n0;0\n"),
    "padded": ("{a = -1.5}", {}, "T{count:3}{sum.a:6}{sum.a:6:decimal(2)}", "T001-001.5-00150\n"),
    "zoned": ("{a = -1.5}", {}, "{count:2:zoned}{sum.a:4:zoned(2)}", "0A015}\n"),
    "JSON": ("{a = 1}", {}, '{"n": {count}, "sums": {"a": {sum.a}}}', '{"n": 1, "sums": {"a": 1}}\n'),
    "Excel's line end": ("{a = 1}", {"dialect": "excel"}, "END", "1\r\nEND\r\n"),
}


@pytest.mark.parametrize(("listed", "values", "trailer", "ending"), WRITTEN.values(), ids=WRITTEN)
def test_a_trailer_is_filled_in(sharing_yard, listed, values, trailer, ending):
    write(sharing_yard, listed, trailer=trailer, **values)
    sharing_yard.run("--new")
    assert sharing_yard.read("out").endswith(ending)


@pytest.mark.parametrize(
    ("trailer", "cause"),
    [
        ("{cont}", "{cont} is not a placeholder"),
        ("{count", "{count is not a placeholder"),
        ("{sum.b}", "{sum.b} names no column"),
        ("{count:0}", "the width 0"),
        ("{count:3:date}", '"date" is not like'),
    ],
)
def test_a_bad_placeholder_is_refused_at_the_launch(yard, trailer, cause):
    write(yard, "1", columns="a", trailer=trailer)
    assert cause in yard.ctl("validate", "job.xml", code=2).stderr


HUGE = "{a = batch.decimal('9' .. string.rep('0', 37))}"


@pytest.mark.parametrize(
    ("listed", "trailer", "cause"),
    [("{a = 1}", "{sum.b}", "no item had"), ("{a = 100}", "{sum.a:2}", "too wide"), (f"{HUGE}, {HUGE}", SUM, "38")],
)
def test_nothing_is_published_with_a_wrong_trailer(sharing_yard, listed, trailer, cause):
    write(sharing_yard, listed, "csvWriter", SKIP, trailer=trailer)
    assert cause in sharing_yard.run("--new", code=1)["steps"][0]["error"]["message"]
    assert not sharing_yard.exists("out")


def amounts_job(yard, trailer, file="out", partitions=0):
    """Of 700 amounts, it filters, skips and retries some, and fails once."""
    yard.write("in.csv", "id,a\n" + "".join(f"{n},{n}.25\n" for n in range(1, 701)))
    body = """
        if row.id % 7 == 0 then return nil end
        if row.id % 50 == 0 then row.a = 'none' end
        if row.id % 90 == 0 and retried ~= row.id then retried = row.id; batch.raise('test.flaky', 'once') end
        assert(row.id ~= 555 or job.executionId > 1)"""
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int, a:decimal")
    writer = ref("writer", "csvWriter", file=file, trailer=trailer)
    parts = chunk(reader, processor(body), writer, SKIP, classes("retryable", "test.flaky"))
    yard.job(step(parts, auto_mapper(partitions) if partitions else ""))


@pytest.mark.parametrize(("file", "partitions"), [("out", 0), ("out.gz", 7)])
def test_totals_are_of_what_was_written(yard, file, partitions):
    amounts_job(yard, SUM, file, partitions)
    yard.run(code=1)
    yard.run()
    kept = [n for n in range(1, 701) if n % 7 and n % 50]
    text = "id,a\n" + "".join(f"{n},{n}.25\n" for n in kept) + f"{len(kept)};{sum(kept) + len(kept) / 4:.2f}\n"
    stored = (yard.dir / file).read_bytes()
    assert (gzip.decompress(stored) if partitions else stored).decode() == text


def test_a_restart_may_change_the_text_but_not_the_sums(yard):
    amounts_job(yard, SUM)
    yard.run(code=1)
    amounts_job(yard, "{sum.id}")
    assert "were not kept" in yard.run(code=1)["steps"][0]["error"]["message"]
    amounts_job(yard, "{sum.a} in {count:4}")
    yard.run()
    assert yard.read("out").endswith(" in 0588\n")


LINES = {
    "any item": ("'a, \"b\"', '', 1.5, {n = 1}", {}, b'a, "b"\n\n1.5\n{"n":1}\n'),
    "CRLF": ("'a'", {"line_end": "crlf", "trailer": "{count}"}, b"a\r\n1\r\n"),
    "EBCDIC": ("'A', 'ä'", {"line_end": "NL", "encoding": "cp037"}, b"\xc1\x15\x43\x15"),
    "not UTF-8": ("'a', '\\235', 'ë'", {}, "a\në\n".encode()),
}


@pytest.mark.parametrize(("listed", "values", "stored"), LINES.values(), ids=LINES)
def test_items_are_written_as_lines(sharing_yard, listed, values, stored):
    write(sharing_yard, listed, "lineWriter", SKIP, **values)
    sharing_yard.run("--new")
    assert (sharing_yard.dir / "out").read_bytes() == stored
