"""Restarts after something has changed: each resumes correctly, or is refused by name."""

import pytest
from jobxml import batchlet, chunk, element, lua, ref, step
from ledger import WRITERS, entries

FAIL_LATE = "assert(row.n ~= 95)"


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("partitions", [0, 3])
def test_a_mended_row_resumes_even_through_a_crash(yard, ledger_for, undisturbed, writer, partitions):
    ledger = ledger_for(writer, partitions=partitions)
    ledger.describe(process="assert(row.note ~= 'a longer, broken entry')")
    yard.write("in.csv", entries(120).replace("entry 64\n", '"a longer, broken entry"\n'))
    failed = yard.run(code=1)
    yard.write("in.csv", entries(120))
    point = yard.faults.arm("commit.after", "kill")
    assert ledger.outcome(failed, yard.run()) == undisturbed(writer, partitions=partitions)
    assert point.victims()


@pytest.mark.parametrize("writer", [pytest.param("file", marks=pytest.mark.quick), "sqlite"])
@pytest.mark.parametrize("partitions", [0, 3])
def test_a_change_in_what_was_consumed_is_refused(yard, ledger_for, undisturbed, writer, partitions):
    ledger = ledger_for(writer, partitions=partitions)
    ledger.describe(process=FAIL_LATE)
    failed = yard.run(code=1)
    ledger.describe()
    yard.write("in.csv", entries(120).replace("entry 12\n", "entry 21\n"))
    refused = yard.run(code=1)
    assert "in.csv" in refused["error"]["message"]
    yard.write("in.csv", entries(120))
    assert ledger.outcome(failed, refused, yard.run()) == undisturbed(writer, partitions=partitions)


@pytest.mark.parametrize(
    ("writer", "change"),
    [("sqlite", {"url": "sqlite:other.db"}), ("postgres", {"table": "other"}), ("file", {"file": "other.csv"})],
)
@pytest.mark.parametrize("partitions", [0, 3])
def test_another_target_is_refused_until_the_change_is_undone(
    yard, ledger_for, undisturbed, writer, change, partitions
):
    ledger = ledger_for(writer, partitions=partitions)
    ledger.describe(process=FAIL_LATE)
    failed = yard.run(code=1)
    ledger.describe(writer=change)
    refused = yard.run(code=1)
    assert all(word in refused["error"]["message"] for word in (*change, "other"))
    assert not yard.exists("other.db") and not yard.exists("other.csv")
    ledger.describe()
    assert ledger.outcome(failed, refused, yard.run()) == undisturbed(writer, partitions=partitions)


def test_another_database_under_the_same_url_is_refused(yard, ledger_for):
    ledger = ledger_for("sqlite")
    ledger.describe(process=FAIL_LATE)
    yard.run(code=1)
    yard.ctl("down")
    for file in yard.dir.glob("out.db*"):
        file.unlink()
    ledger.describe()
    assert "has no checkpoint of them" in yard.run(code=1)["error"]["message"]
    assert ledger.rows() == []


def test_a_database_put_back_to_an_earlier_state_is_resumed_from_there(yard, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=1)
    ledger.describe(process="assert(row.n ~= 35)")
    first = yard.run(code=1)
    yard.sqlite(f"VACUUM INTO '{yard.dir}/backup.db'")
    ledger.describe(process=FAIL_LATE)
    yard.run(code=1)
    yard.ctl("down")
    for file in yard.dir.glob("out.db*"):
        file.unlink()
    (yard.dir / "backup.db").rename(yard.dir / "out.db")
    ledger.describe()
    assert ledger.outcome(first, yard.run()) == undisturbed("sqlite", partitions=1)


# Deliberate fresh starts. Partition k of n writes the numbers up to 60 that leave k when divided by n.

READER = """
function open(last) n = last or tonumber(properties.first) - tonumber(properties.stride) end
function readItem() n = n + tonumber(properties.stride); assert(n ~= 55 or io.open('mended'))
  return n < 60 and {n = n} or nil end
function checkpointInfo() return n end"""
TARGETS = {
    "file": ref("writer", "csvWriter", file="out.csv"),
    "sqlite": ref("writer", "sqlWriter", url="sqlite:out.db", table="numbers", create="true"),
}


def numbers_step(writer, partitions, override="false", **attributes):
    reader = lua("reader", READER, first="#{partitionPlan['first']}", stride="#{partitionPlan['stride']}")
    shares = ", ".join(f"{{first = '{first}', stride = '{partitions}'}}" for first in range(partitions))
    mapper = lua("mapper", f"function mapPartitions() return {{override = {override}, properties = {{{shares}}}}} end")
    return step(chunk(reader, TARGETS[writer], item_count=4), element("partition", mapper), **attributes)


def take_numbers(yard, writer):
    """Empties the target, as whoever starts afresh must."""
    if writer == "sqlite":
        return sorted(n for (n,) in yard.sqlite("DELETE FROM numbers RETURNING n"))
    lines = yard.read("out.csv").split()[1:] if yard.exists("out.csv") else []
    yard.write("out.csv", "")
    return sorted(map(int, lines))


@pytest.mark.parametrize("writer", TARGETS)
@pytest.mark.parametrize("partitions", [2, 3])
def test_another_plan_is_refused_unless_it_overrides(yard, writer, partitions):
    yard.job(numbers_step(writer, 2))
    yard.run(code=1)
    yard.write("mended", "")
    yard.job(numbers_step(writer, 4))
    assert "its partition plan has changed" in yard.run(code=1)["error"]["message"]
    take_numbers(yard, writer)
    yard.job(numbers_step(writer, partitions, override="true"))
    point = yard.faults.arm("commit.after", "kill", nth=3)
    assert yard.run()["steps"][0]["metrics"]["writeCount"] == 60
    assert take_numbers(yard, writer) == list(range(60))
    assert point.victims() and yard.hidden_files() == []


@pytest.mark.parametrize("writer", ["file", pytest.param("sqlite", marks=pytest.mark.quick)])
def test_a_step_that_may_start_again_does_so_from_its_first_item(yard, writer):
    last = step(batchlet("assert(io.open('ready'))"), id="last")
    yard.job(numbers_step(writer, 2, allow_start_if_complete="true", next="last"), last)
    yard.write("mended", "")
    yard.run(code=1)
    assert take_numbers(yard, writer) == list(range(60))

    # The second start fails part of the way, and the third must resume it: it is no fresh start.
    yard.remove("mended")
    yard.run(code=1)
    yard.write("mended", "")
    yard.write("ready", "")
    point = yard.faults.arm("commit.after", "kill")
    yard.run()
    assert take_numbers(yard, writer) == list(range(60))
    assert point.victims() and yard.hidden_files() == []

    yard.run("--new")
    assert take_numbers(yard, writer) == list(range(60))
