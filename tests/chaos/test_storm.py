"""Seeded storms. A case's name has its seed; STORM_SEEDS="7 8" and STORM_FAULTS=100 ask for others."""

import itertools
import os

import pytest
from ledger import WRITERS
from storm import Storm

SEEDS = [int(seed) for seed in os.environ.get("STORM_SEEDS", "1 2").split()]
FAULTS = int(os.environ.get("STORM_FAULTS", 40))
SHAPE = {"rows": 480, "partitions": 6}


def weather(yard, ledger_for, undisturbed, writer, seed, faults):
    expected = undisturbed(writer, **SHAPE)
    with Storm(yard, seed, faults) as storm:
        for number in itertools.takewhile(lambda _: storm.faults_left, itertools.count()):
            ledger = ledger_for(writer, **SHAPE)
            ledger.describe(process="batch.sleep(0.01)")
            assert ledger.outcome(*storm.run(f"round={number}")) == expected, f"seed {seed}, round {number}"
            for output in ("out.csv", "rejects.jsonl"):
                (yard.dir / output).unlink(missing_ok=True)
    assert {execution["batchStatus"] for execution in yard.json("executions")} <= {"COMPLETED", "FAILED"}


@pytest.mark.quick
@pytest.mark.parametrize(("writer", "seed"), [(writer, 101 + number) for number, writer in enumerate(WRITERS)])
def test_a_squall_changes_nothing(yard, ledger_for, undisturbed, writer, seed):
    weather(yard, ledger_for, undisturbed, writer, seed, faults=8)


@pytest.mark.parametrize("seed", SEEDS, ids="seed{}".format)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_storm_changes_nothing(yard, ledger_for, undisturbed, writer, seed):
    weather(yard, ledger_for, undisturbed, writer, f"{writer} {seed}", FAULTS)
