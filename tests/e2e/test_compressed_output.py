"""Outputs whose name ends in .gz or .zst."""

import json
import os
import subprocess
import zlib

import pytest
from jobxml import auto_mapper, chunk, classes, listeners, lua, processor, ref, step

ROWS = 3000
PADDING = "x" * 1500  # so that a segment has several parcels
TEXT = "id,text\n" + "".join(f"{n},{PADDING}\n" for n in range(1, ROWS + 1))
FAIL_NEAR_THE_END = f"if row.id == {ROWS - 5} and job.executionId == 1 then batch.raise('test.fault', 'now') end "

each_suffix = pytest.mark.parametrize("suffix", ["gz", "zst"])


def unpack(yard, name):
    stored = (yard.dir / name).read_bytes()
    if name.lower().endswith(".gz"):
        # Unlike gzip's own, this reader stops at the end of the first member.
        return zlib.decompress(stored, zlib.MAX_WBITS | 16).decode()
    assert stored[4] & 4, "the frame has no checksum"
    return subprocess.run(["zstd", "-dc"], input=stored, capture_output=True, check=True).stdout.decode()


def copy_job(yard, file, body="", partitions=0, rules="", listening=""):
    yard.write("in.csv", "id\n" + "".join(f"{n}\n" for n in range(1, ROWS + 1)))
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int")
    parts = chunk(reader, processor(f"{body} row.text = '{PADDING}'"), ref("writer", "csvWriter", file=file), rules)
    yard.job(step(listening, parts, auto_mapper(partitions) if partitions else ""))


def expect_text(yard, name):
    same = unpack(yard, name) == TEXT  # a diff of so much text would take minutes
    assert same
    assert yard.hidden_files() == []


@each_suffix
@pytest.mark.parametrize("partitions", [0, 7])
def test_a_restart_goes_on_in_a_small_file(yard, suffix, partitions):
    copy_job(yard, f"out.csv.{suffix}", FAIL_NEAR_THE_END, partitions)
    yard.run(code=1)
    assert sum((yard.dir / name).stat().st_size for name in yard.hidden_files()) < len(TEXT) / 50
    assert yard.run()["steps"][0]["metrics"]["readCount"] < 20
    expect_text(yard, f"out.csv.{suffix}")


@each_suffix
def test_a_retry_goes_back_to_its_commit(yard, suffix):
    flaky = "if row.id % 400 == 3 and retried ~= row.id then retried = row.id; error('once') end"
    copy_job(yard, f"out.csv.{suffix}", flaky, rules=classes("retryable", "batch.script"))
    assert yard.run()["steps"][0]["metrics"]["rollbackCount"] > 5
    expect_text(yard, f"out.csv.{suffix}")


def test_a_chunk_whose_commit_failed_is_left_out(yard):
    copy_job(yard, "out.csv.gz", partitions=1)
    once = "n = (n or 0) + 1; assert(n < 100 or job.executionId > 1)"
    collector = lua("collector", f"function collectPartitionData() {once} end")
    yard.write("job.xml", yard.read("job.xml").replace("</partition>", collector + "</partition>"))
    yard.run(code=1)
    assert yard.run()["steps"][0]["metrics"]["readCount"] == ROWS - 990
    expect_text(yard, "out.csv.gz")


def flip(path, offset):
    stored = bytearray(path.read_bytes())
    stored[offset] ^= 1
    path.write_bytes(stored)


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "cut": lambda path: os.truncate(path, path.stat().st_size - 1),
    "changed in a label": lambda path: flip(path, 36),
    "changed in a piece": lambda path: flip(path, -9),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_segment_is_computed_again(yard, damage):
    copy_job(yard, "out.csv.zst", FAIL_NEAR_THE_END, partitions=3)
    yard.run(code=1)
    damage(yard.dir / yard.hidden_files()[1])
    assert yard.run()["steps"][0]["metrics"]["readCount"] > 500
    expect_text(yard, "out.csv.zst")


@pytest.mark.parametrize("name", ["out.GZ", "out.zst"])
def test_no_rows_make_a_sound_file(yard, name):
    copy_job(yard, name, "do return nil end")
    yard.run()
    assert unpack(yard, name) == ""


def test_rejects_can_be_compressed(yard):
    rejects = listeners(ref("listener", "rejectListener", file="rejects.jsonl.gz"))
    odd = "if row.id % 1000 == 0 then batch.raise('batch.data.odd', 'odd') end"
    copy_job(yard, "out.csv", odd, 2, classes("skippable", "batch.data"), rejects)
    yard.run()
    lines = unpack(yard, "rejects.jsonl.gz").splitlines()
    assert [json.loads(line)["record"] for line in lines] == ["1000", "2000", "3000"]
