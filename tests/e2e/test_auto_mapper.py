"""autoMapper over csvReader. tests/unit/test_csv_split.c tries many more files and mends."""

import pytest
from jobxml import auto_mapper, chunk, processor, ref, step

TEXTS = ["plain", '"a,b"', '"two\nlines"', '"7,looks\n8,like rows"', '"say ""hi"""', "Zoë"]
CSV = ref("writer", "csvWriter", file="out.csv")
SQLITE = ref("writer", "sqlWriter", url="sqlite:out.db", table="t", create="true")


def rows(count):
    return [f"{number},{TEXTS[number % len(TEXTS)]}\n" for number in range(count)]


def text(lines):
    return "n,t\n" + "".join(lines)


def copy(yard, partitions="", writer=CSV, between="", **reader):
    source = ref("reader", "csvReader", file="in.csv", columns="n:int, t", **reader)
    yard.job(step(chunk(source, between, writer, item_count=7), auto_mapper(partitions)))


@pytest.mark.parametrize("count, partitions, encoding", [(3000, 13, "utf-8"), (2, 5, "utf-8"), (3000, 3, "cp1252")])
def test_partitions_give_the_same_bytes(yard, count, partitions, encoding):
    yard.write("in.csv", text(rows(count)).encode(encoding))
    copy(yard, partitions, encoding=encoding)
    done = yard.run()["steps"][0]
    assert (len(done["partitions"]), done["metrics"]["readCount"]) == (partitions, count)
    assert yard.read("out.csv") == text(rows(count))


@pytest.mark.parametrize("count, partitions", [(100, 1), (30_000, 64)])
def test_the_default_follows_size_and_slots(yard, count, partitions):
    yard.write("in.csv", text(rows(count)))
    copy(yard)
    assert len(yard.json("--slots", 2, "run", "job.xml")["steps"][0]["partitions"]) == partitions
    assert yard.read("out.csv") == text(rows(count))


@pytest.mark.parametrize("writer", [CSV, SQLITE], ids=["csv", "sqlite"])
def test_each_mend_lets_the_same_command_go_on(yard, writer):
    good = rows(600)
    mends = {0: "", 150: "1,\n", 299: f"2,{'long' * 500}\n", 480: "3,split\n4,in two\n", 599: "5,last\n"}
    lines = ["bad,row\n" if number in mends else line for number, line in enumerate(good)]
    yard.write("in.csv", text(lines))
    copy(yard, 6, writer)
    while mends:
        error = yard.run(code=1)["steps"][0]["error"]
        (number,) = (number for number in mends if text(lines[:number]).count("\n") + 1 == error["line"])
        lines[number] = mends.pop(number)
        yard.write("in.csv", text(lines))
    assert yard.run()["steps"][0]["metrics"]["readCount"] < len(good)
    if writer == CSV:
        assert yard.read("out.csv") == text(lines)
    else:
        numbers = [int(line.split(",")[0]) for line in lines if line] + [4]
        assert yard.sqlite("select n from t order by n") == [(number,) for number in sorted(numbers)]


def test_a_change_in_a_completed_partition_is_refused(yard):
    good = rows(300)
    yard.write("in.csv", text([*good, "bad,row\n"]))
    copy(yard, 3)
    yard.ctl("--slots", 1, "run", "job.xml", code=1)
    yard.write("in.csv", text(good[1:]))
    assert '"in.csv" has changed' in yard.ctl("run", "job.xml", code=1).stderr
    yard.write("in.csv", text(good))
    yard.run()
    assert yard.read("out.csv") == text(good)


def test_a_file_that_changes_under_the_step_fails_it(yard):
    yard.write("in.csv", text(rows(300)))
    append = "if row.n == 5 then local f = io.open('in.csv', 'a'); f:write('1,late\\n'); f:close() end"
    copy(yard, 3, between=processor(append))
    error = yard.json("--slots", 1, "run", "job.xml", code=1)["steps"][0]["error"]
    assert error["class"] == "batch.io" and '"in.csv"' in error["message"]
    assert not yard.exists("out.csv")
