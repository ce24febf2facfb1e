"""Kills at every passage, for what files add to a checkpoint: parcels, a trailer's tally, a glob, groups and totals."""

import gzip
import subprocess
from decimal import Decimal
from itertools import groupby

import pytest
from jobxml import auto_mapper, chunk, classes, listeners, lua, processor, ref, step

LAYOUTS = pytest.mark.parametrize("partition", ["", auto_mapper(3)], ids=["whole", "partitioned"])
CHUNK = ["commit.after", "report.after"]
SALES = [(n // 4, Decimal(n * 37) / 100) for n in range(1, 41)]
TOTAL = sum(amount for _, amount in SALES)


def lines(rows):
    return "".join(f"{shop},{amount:.2f}\n" for shop, amount in rows)


def runs_with_a_kill(yard, name):
    for _ in yard.faults.sweep(name, "kill"):
        # So that some commits are made durable and reported, and others are not.
        yard.faults.arm("sync.due", "fail", nth=2, times=2)
        yield yard.run("--new")["steps"][0]
        assert yard.hidden_files() == []


def points(names, quick):
    return pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.quick] * (n == quick)) for n in names])


@LAYOUTS
@points([*CHUNK, "disk.write", "disk.sync", "join.piece", "rename.after"], quick="report.after")
@pytest.mark.parametrize(("suffix", "program"), [("gz", "gzip"), ("zst", "zstd")], ids=["gz", "zst"])
def test_a_compressed_file_and_its_trailer_survive_a_kill(yard, partition, name, suffix, program):
    yard.write("in.csv", "shop,amount\n" + lines(SALES))
    reader = ref("reader", "csvReader", file="in.csv", columns="shop, amount:decimal")
    writer = ref("writer", "csvWriter", file=f"out.csv.{suffix}", trailer="{count},{sum.amount}")
    yard.job(step(chunk(reader, writer), partition))
    for _ in runs_with_a_kill(yard, name):
        text = subprocess.check_output([program, "-dc", yard.dir / f"out.csv.{suffix}"], text=True)
        assert text == f"shop,amount\n{lines(SALES)}40,{TOTAL:.2f}\n"
        yard.remove(f"out.csv.{suffix}")


@LAYOUTS
@points([*CHUNK, "task.done"], quick="report.after")
def test_groups_and_totals_over_a_glob_survive_a_kill(yard, partition, name):
    """Groups span files, and one has a row that is skipped."""
    yard.write("in/a.csv", "shop,amount\n" + lines(SALES[:9]) + "2,much\n")
    yard.write("in/b.csv", "")
    yard.write("in/c.csv.gz", gzip.compress(("SHOP,AMOUNT\n" + lines(SALES[9:21])).encode()))
    yard.write("in/d.csv", "shop,amount\n" + lines(SALES[21:]))
    work = chunk(
        ref("reader", "csvReader", file="in/*", columns="shop:int, amount:decimal", group_by="shop", sum="amount"),
        processor("return row[1].shop .. ' has ' .. #row"),
        ref("writer", "lineWriter", file="out.txt"),
        classes("skippable", "batch.data"),
        item_count=2,
    )
    announce = lua("listener", "function afterStep() step.exitStatus = tostring(step.totals.amount) end")
    yard.job(step(listeners(announce), work, partition))
    groups = [f"{shop} has {len(list(rows))}" for shop, rows in groupby(shop for shop, _ in SALES)]
    for ended in runs_with_a_kill(yard, name):
        assert yard.read("out.txt").splitlines() == groups
        counts = ended["metrics"]["readCount"], ended["metrics"]["readSkipCount"]
        assert (ended["exitStatus"], counts) == (f"{TOTAL:.2f}", (len(groups), 1))
        yard.remove("out.txt")
