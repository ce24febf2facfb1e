"""Follows the README of examples/db-export."""

import gzip
import shutil

from database import only_postgres
from yard import ROOT


@only_postgres
def test_db_export(yard, db):
    shutil.copytree(ROOT / "examples/db-export", yard.dir, ignore=shutil.ignore_patterns("*.csv*"), dirs_exist_ok=True)
    db.sql(yard.read("shop.sql"))
    execution = yard.json("--slots", 1, "run", "db-export.xml", f"db={db.url}", "since=2027-02-01")
    counts = [partition["metrics"]["readCount"] for partition in execution["steps"][0]["partitions"]]
    assert len(counts) > 1 and max(counts) - min(counts) <= 1

    lines = gzip.decompress((yard.dir / "orders-2027-02-01.csv.gz").read_bytes()).decode().splitlines(keepends=True)
    stored = db.sql("SELECT region, number, placed, amount FROM shop.orders WHERE placed > '2027-01-31' ORDER BY 1, 2")
    assert [tuple(line.split(",")[:4]) for line in lines[1:]] == stored
    shown = f"{''.join(lines[:3])}$ cat totals-2027-02-01.csv\n{yard.read('totals-2027-02-01.csv')}```"
    assert shown in yard.read("README.md")
