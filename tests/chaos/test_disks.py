"""Full disks, I/O errors and power cuts."""

import errno
import os

import pytest
from jobxml import classes
from ledger import entries
from yard import wait_for

SMALL = {"rows": 50, "partitions": 2}
OLD = "what stood here before\n"


def finish(yard, error):
    """Runs job.xml, and restarts it if it fails as it should. Returns the executions."""
    first = yard.run("--new", code=None)
    if first["batchStatus"] == "COMPLETED":
        return [first]
    assert first["error"]["class"] == "batch.io", first["error"]
    assert any(words in first["error"]["message"] for words in (os.strerror(error), "disk is full", "disk I/O error"))
    return [first, yard.json("restart", first["executionId"])]


@pytest.mark.parametrize(
    ("writer", "name", "error", "retry"),
    [
        pytest.param("file", "disk.sync", errno.EIO, False, marks=pytest.mark.quick),
        ("file", "disk.sync", errno.ENOSPC, True),
        ("file", "disk.write", errno.ENOSPC, False),
        ("file", "disk.write", errno.EIO, True),
        ("file", "disk.truncate", errno.EIO, False),
        ("file", "disk.link", errno.ENOSPC, False),
        ("file", "disk.rename", errno.ENOSPC, False),
        ("sqlite", "disk.sync", errno.EIO, False),
        ("sqlite", "disk.sync", errno.EIO, True),
        ("sqlite", "disk.write", errno.ENOSPC, False),
        ("postgres", "disk.write", errno.ENOSPC, False),
        ("postgres", "disk.sync", errno.EIO, True),
    ],
)
@pytest.mark.parametrize("partitions", [0, 2])
def test_a_failing_disk_loses_nothing(yard, ledger_for, undisturbed, writer, name, error, retry, partitions):
    shape = {"rows": 30, "partitions": partitions}
    ledger = ledger_for(writer, **shape)
    if retry:
        ledger.describe(classes("retryable", "batch.io"))
    for point in yard.faults.sweep(name, "fail", error=error):
        yard.faults.arm("sync.due", "fail", nth=2)
        executions = finish(yard, error)
        assert ledger.outcome(*executions) == undisturbed(writer, **shape)
        # A second try might claim success for bytes that the first has dropped.
        if point.victims() and writer != "sqlite" and name in ("disk.write", "disk.sync"):
            assert executions[0]["batchStatus"] == "FAILED"
        ledger.clear()


@pytest.mark.parametrize("name", ["disk.write", "disk.sync", "disk.rename"])
def test_a_failing_disk_leaves_the_old_file_or_the_whole_new_one(yard, ledger_for, name):
    """With rows that fill several blocks, which are written in another way than a last one."""
    ledger = ledger_for("file", **SMALL)
    yard.write("in.csv", entries(SMALL["rows"]).replace("entry", "entry" * 12000))
    whole = ledger.outcome(yard.run())["rows"]
    for _ in yard.faults.sweep(name, "fail", error=errno.ENOSPC):
        yard.write("out.csv", OLD)
        first = yard.run("--new", code=None)
        assert ledger.rows() == whole or (yard.read("out.csv") == OLD and first["batchStatus"] == "FAILED")
        if first["batchStatus"] == "FAILED":
            yard.ctl("restart", first["executionId"])
        assert ledger.rows() == whole and yard.hidden_files() == []


def strikes(yard, point, execution):
    """Asking for the status last gives the coordinator time to hear the frozen executor's last report."""
    wait_for(lambda: any([point.victims(), yard.json("status", execution)["endTime"]]), "the fault, or the end")
    return point.victims()


def cut_power(yard, *patterns):
    yard.kill("w1")
    yard.faults.cut_power(yard.dir, ".*", "out.csv", "rejects.jsonl", *patterns)
    yard.start("w1")


@pytest.mark.parametrize(
    ("writer", "name", "database"),
    [
        # The database keeps all that it committed, while the rejects lose what they can.
        pytest.param("sqlite", "commit.after", [], marks=pytest.mark.quick),
        ("postgres", "commit.after", []),
        ("sqlite", "report.after", ["out.db-wal"]),
        ("file", "report.after", []),
        ("file", "rename.after", []),
        ("file", "task.taken", []),
    ],
)
def test_a_power_cut_loses_only_what_will_be_written_again(yard, ledger_for, undisturbed, writer, name, database):
    shape = {"rows": 50, "partitions": 0}
    ledger = ledger_for(writer, **shape)
    yard.start_cluster(workers=1, lease="10s")
    for point in yard.faults.sweep(name, "freeze"):
        yard.faults.arm("sync.due", "fail", nth=3)
        execution = yard.submit("--new")
        if strikes(yard, point, execution):
            cut_power(yard, *database)
        done = yard.json("wait", execution)
        cut_power(yard)
        assert ledger.outcome(done) == undisturbed(writer, **shape)
        assert not any("again, because" in line for line in yard.log(done))
        ledger.clear()


def test_rejects_that_were_removed_after_their_rows_committed_are_never_published_short(yard, ledger_for, undisturbed):
    ledger = ledger_for("sqlite", partitions=0)
    ledger.describe(process="assert(row.n ~= 95)")
    yard.run(code=1)
    [segment] = yard.hidden_files()
    yard.remove(segment)
    ledger.describe()
    message = yard.run(code=1)["error"]["message"]
    assert "rejects.jsonl" in message and "missing or damaged" in message
    assert not yard.exists("rejects.jsonl")
    assert ledger.rows() == undisturbed("sqlite", partitions=0)["rows"]
    yard.ctl("restart", 2, "--skip-step", "s")
