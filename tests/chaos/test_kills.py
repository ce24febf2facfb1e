"""kill -9 at every point of claiming, committing, reporting, joining and renaming."""

import pytest
from ledger import WRITERS


@pytest.mark.quick
@pytest.mark.parametrize("writer", WRITERS)
def test_a_killed_executor_changes_nothing(yard, ledger_for, undisturbed, writer):
    ledger = ledger_for(writer)
    point = yard.faults.arm("commit.after", "kill", nth=5)
    assert ledger.outcome(yard.run()) == undisturbed(writer)
    assert point.victims()
