"""The portable tests of the Jakarta Batch compatibility kit, rebuilt in Lua. See docs/compatibility.md."""

import pytest
from compatibility import tck_chunks, tck_contexts, tck_operator, tck_partitions, tck_transitions
from compatibility.runner import check

CASES = tck_chunks.CASES + tck_contexts.CASES + tck_operator.CASES + tck_partitions.CASES + tck_transitions.CASES


@pytest.mark.parametrize("case", CASES, ids=str)
def test_kit(sharing_yard, case):
    check(sharing_yard, case)


def test_the_cases_are_as_many_as_the_docs_say():
    assert len({case.job_id for case in CASES}) == len(CASES) == 139
