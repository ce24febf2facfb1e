"""The rules of Jakarta Batch that its compatibility kit leaves untested, and where the built-ins depart from them."""

from itertools import pairwise

import pytest
from compatibility import rules_chunks, rules_jobs, rules_partitions, rules_stops
from compatibility.runner import check
from jobxml import auto_mapper, chunk, classes, element, listeners, lua, processor, properties, ref, step

CASES = rules_chunks.CASES + rules_jobs.CASES + rules_partitions.CASES + rules_stops.CASES
READER = ref("reader", "csvReader", file="in.csv", columns="id:int")
WRITERS = {
    "file": ref("writer", "csvWriter", file="out.csv"),
    "table": ref("writer", "sqlWriter", url="sqlite:out.db", table="t", create="true"),
}


@pytest.fixture
def yard(sharing_yard):
    return sharing_yard


def write_ids(yard, count, bad=()):
    yard.write("in.csv", "id\n" + "".join("bad\n" if n in bad else f"{n}\n" for n in range(1, count + 1)))


def written_ids(yard, writer):
    if writer == "table":
        return [row[0] for row in yard.sqlite("select id from t order by id")]
    return [int(line) for line in yard.read("out.csv").split()[1:]]


def metrics(execution, *names):
    return [execution["steps"][0]["metrics"][name] for name in names]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_rule(yard, case):
    check(yard, case)


def test_waits_double_between_retries(yard):
    source = """local attempts = 0
        function processItem(item)
          attempts = attempts + 1
          print("attempt", batch.now() - batch.timestamp(2020, 1, 1, 0, 0, 0))
          if attempts < 5 then batch.raise("batch.transient.busy", "busy") end
          return item
        end"""
    write_ids(yard, 1)
    work = chunk(READER, lua("processor", source), WRITERS["file"], classes("retryable", "batch.transient"))
    yard.job(step(properties({"batch.retry-delay": "20ms"}), work))
    times = [float(line.split()[1]) for line in yard.log(yard.run("--new")) if line.startswith("attempt")]
    # A slow machine can only lengthen a wait.
    for (before, after), least in zip(pairwise(times), [0.019, 0.039, 0.079, 0.159], strict=True):
        assert after - before >= least


@pytest.mark.parametrize("limit, code", [(3, 1), (4, 0)])
def test_under_auto_mapper_the_skip_limit_is_for_the_whole_step(yard, limit, code):
    write_ids(yard, 400, bad={50, 150, 250, 350})
    work = chunk(READER, WRITERS["file"], classes("skippable", "batch.data"), skip_limit=limit)
    yard.job(step(work, auto_mapper(4)))
    execution = yard.run("--new", code=code)
    assert len(execution["steps"][0]["partitions"]) == 4
    if code:
        assert "skip-limit of 3" in execution["error"]["message"]
        assert metrics(execution, "readSkipCount") <= [3]
    else:
        assert metrics(execution, "readSkipCount", "writeCount") == [4, 396]


@pytest.mark.parametrize("writer", WRITERS)
def test_with_a_built_in_writer_a_retry_takes_back_persistent_data_and_skips(yard, writer):
    write_ids(yard, 20, bad={12})
    adds_up = processor(
        """step.persistent = (step.persistent or 0) + row.id
        if row.id == 15 and not tried then tried = true batch.raise("batch.transient.busy", "busy") end"""
    )
    rules = classes("skippable", "batch.data") + classes("retryable", "batch.transient")
    tells = listeners(lua("listener", "function afterStep() job.exitStatus = tostring(step.persistent) end"))
    yard.job(step(tells, chunk(READER, adds_up, WRITERS[writer], rules, skip_limit=1)))
    execution = yard.run("--new")
    expected = [n for n in range(1, 21) if n != 12]
    assert (written_ids(yard, writer), execution["exitStatus"]) == (expected, str(sum(expected)))
    assert metrics(execution, "readSkipCount", "rollbackCount", "commitCount") == [1, 1, 7]


def test_a_built_in_writer_skips_each_bad_row_and_writes_the_rest(yard):
    write_ids(yard, 10)
    yard.sqlite("create table t (id integer check (id % 4 != 0))")
    yard.job(step(chunk(READER, WRITERS["table"], classes("skippable", "batch.data"))))
    assert metrics(yard.run("--new"), "writeSkipCount", "writeCount") == [2, 8]
    assert written_ids(yard, "table") == [1, 2, 3, 5, 6, 7, 9, 10]


def test_a_built_in_writers_failure_as_a_whole_is_never_skipped(yard):
    write_ids(yard, 10)
    yard.sqlite("create table t (id integer)")
    yard.sqlite("create trigger broken after insert on t begin insert into missing values (1); end")
    yard.job(step(chunk(READER, WRITERS["table"], classes("skippable", "java.lang.Exception"))))
    assert metrics(yard.run("--new", code=1), "writeSkipCount") == [0]


def test_with_a_built_in_writer_a_changed_plan_is_refused(yard):
    write_ids(yard, 20, bad={15})
    yard.write("other.csv", "id\n21\n")
    reader = ref("reader", "csvReader", file="#{partitionPlan['file']}", columns="id:int")
    files = [properties({"file": name}) for name in ("in.csv", "#{jobParameters['second']}?:other.csv;")]
    yard.job(step(chunk(reader, WRITERS["table"]), element("partition", element("plan", *files, partitions=2))))
    first = yard.run("--new", code=1)["executionId"]
    write_ids(yard, 20)
    yard.write("third.csv", "id\n22\n")
    refused = yard.json("restart", first, "second=third.csv", code=1)
    assert "plan has changed" in refused["error"]["message"]
    yard.ctl("restart", refused["executionId"], "second=")
    assert written_ids(yard, "table") == list(range(1, 22))


def test_a_time_limit_holds_for_a_built_in_reader(yard):
    write_ids(yard, 1000)
    slow_once = processor("if row.id == 1 then batch.sleep(1.05) end")
    yard.job(step(chunk(READER, slow_once, WRITERS["file"], item_count=5000, time_limit=1)))
    assert metrics(yard.run("--new"), "commitCount", "writeCount") == [2, 1000]
