"""Any file, split any way and cut off anywhere, gives the same output. Each seed draws one of each."""

import csv
import io
import json
import random

import pytest
from jobxml import auto_mapper, chunk, classes, listeners, processor, ref, step

SCRAPS = ["a", "Zoë", ",", '"', "\n", "\r\n", " ", "7,b", "long" * 300]

# The first to reach a row that has a mark takes it away, and does what it says.
OBEY_MARK = """local mark = row.n .. '.'
               if os.remove(mark .. 'fail') then error('cut off') end
               if os.remove(mark .. 'kill') then os.execute('kill -KILL $PPID') end"""


def random_rows(chance):
    """One in twenty has no number."""
    return [
        ("bad" if chance.random() < 0.05 else str(number), "".join(chance.choices(SCRAPS, k=chance.randrange(4))))
        for number in range(chance.choice([5, 50, 500]))
    ]


def encode(rows, chance):
    text = io.StringIO()
    line_end = chance.choice(["\n", "\r\n"])
    writer = csv.writer(text, lineterminator=line_end, quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer.writerows([("n", "t"), *rows])
    whole = text.getvalue()
    return chance.choice([whole, whole.removesuffix(line_end)]).encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


def write_job(yard, name, to_table, item_count, *partition):
    reader = ref("reader", "csvReader", file="in.csv", columns="n:int, t", trim="false")
    to_file = ref("writer", "csvWriter", file=f"{name}.csv")
    writer = ref("writer", "sqlWriter", url="sqlite:out.db", table=name, create="true") if to_table else to_file
    work = chunk(reader, processor(OBEY_MARK), writer, classes("skippable", "batch.data"), item_count=item_count)
    yard.job(step(listeners(ref("listener", "rejectListener", file=f"{name}.jsonl")), work, *partition), id=name)


@pytest.mark.parametrize("seed", range(12))
def test_the_output_is_that_of_one_undisturbed_pass(yard, seed):
    chance = random.Random(seed)
    rows, to_table = random_rows(chance), seed % 2
    good = [row for row in rows if row[0] != "bad"]
    yard.write("in.csv", encode(rows, chance))
    write_job(yard, "calm", to_table, 1000)
    yard.run()

    marks = [yard.write(f"{row[0]}.{chance.choice(['fail', 'kill'])}", "") for row in chance.sample(good, 4)]
    write_job(yard, "cut", to_table, chance.randint(1, 20), chance.choice(["", *map(auto_mapper, [2, 3, 7])]))
    assert any(yard.ctl("run", "job.xml", code=None).returncode == 0 for _ in range(len(marks) + 1))
    assert not any(mark.exists() for mark in marks)

    if to_table:
        assert yard.sqlite("select cast(n as text), t from cut order by n") == good
    else:
        assert yard.read("cut.csv") == yard.read("calm.csv")
        assert [tuple(row) for row in csv.reader(io.StringIO(yard.read("cut.csv"), newline=""))][1:] == good
    assert yard.read("cut.jsonl") == yard.read("calm.jsonl")
    assert len([json.loads(line) for line in yard.read("cut.jsonl").splitlines()]) == len(rows) - len(good)
    assert yard.hidden_files() == []
