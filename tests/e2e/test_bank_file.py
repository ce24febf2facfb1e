"""Follows the README of the example bank-file."""

import shutil

import pytest
from yard import ROOT


@pytest.fixture
def sample(yard):
    leftovers = shutil.ignore_patterns("*.dat", "short.csv", "statement.csv")
    shutil.copytree(ROOT / "examples/bank-file", yard.dir, ignore=leftovers, dirs_exist_ok=True)
    yard.ctl("run", "make-sample.xml")
    return (yard.dir / "march.dat").read_bytes()


def test_the_statement_gives_back_the_bookings(yard, sample):
    assert sample[-50:] == "T000004".encode("cp273") + bytes.fromhex("000000001230335c") + b"\x40" * 35
    execution = yard.json("run", "bank-file.xml", "input=march.dat")
    assert yard.read("statement.csv") == yard.read("bookings.csv")
    assert "statement of EXAMPLE BANK, issued 2024-03-31" in yard.log(execution)


def test_a_wrong_total_publishes_nothing(yard, sample):
    for name, stored, message in [
        ("short", sample[:100] + sample[150:], "add up to -196.65, but the trailer says 12303.35"),
        ("unfinished", sample[:-50], "add up to 12303.35, but the trailer says 0"),
    ]:
        yard.write(f"{name}.dat", stored)
        for _ in ("the run", "its restart"):
            assert message in yard.ctl("run", "bank-file.xml", f"input={name}.dat", f"output={name}.csv", code=1).stderr
            assert not yard.exists(f"{name}.csv")
