"""Faults in a partition that goes on in the file of the one before. With one slot, each does."""

import pytest
from crew import Zombie
from test_kills import sweep

SHAPE = {"rows": 60, "partitions": 3}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("follow.taken", marks=pytest.mark.quick),
        "disk.link",
        "disk.write",
        "disk.sync",
        "commit.after",
        "task.done",
    ],
)
def test_a_killed_follower_changes_nothing(yard, ledger_for, undisturbed, name):
    ledger = ledger_for("file", **SHAPE)
    for _ in sweep(yard, ledger, name, "kill"):
        assert ledger.outcome(yard.run("--slots", 1, "--new")) == undisturbed("file", **SHAPE)


@pytest.mark.parametrize(
    ("name", "nth"),
    [
        ("disk.link", 1),
        ("follow.taken", 1),
        pytest.param("commit.before", 4, marks=pytest.mark.quick),
        ("commit.before", 5),
    ],
)
def test_a_follower_that_wakes_cannot_write_into_the_published_file(yard, ledger_for, undisturbed, name, nth):
    ledger = ledger_for("file", **SHAPE)
    yard.start_cluster(workers=1)
    point = yard.faults.arm(name, "freeze-worker", nth)
    execution = yard.submit()
    zombie = Zombie(yard, point)
    assert any(name.endswith(".taken") for name in yard.hidden_files()) == (name != "disk.link")
    yard.start_worker("w2")
    published = ledger.outcome(yard.json("wait", execution))
    zombie.wake("attempt.asking", "task.done")
    assert (published, ledger.rows()) == (undisturbed("file", **SHAPE), published["rows"])
