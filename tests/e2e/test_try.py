"""batchctl try: what it shows, and that it leaves nothing behind."""

import json
import signal

import pytest
from foreground import ARRIVE, finish, on_terminal, started
from jobxml import auto_mapper, batchlet, chunk, classes, element, job, listeners, lua, processor, properties, ref, step
from yard import wait_for

LEAVE_A_TRACE = "io.open('trace', 'w'):close()"
ENDLESS = lua("reader", "n = 0 function readItem() n = n + 1 return n end")
TO_CSV = ref("writer", "csvWriter", file="out.csv")


def reading(file="in.csv"):
    return ref("reader", "csvReader", file=file, columns="id:int, pay:decimal")


def copy(source, target, **attributes):
    return step(chunk(reading(source), ref("writer", "csvWriter", file=target)), **attributes)


@pytest.fixture
def yard(yard):
    yard.write("in.csv", "id,pay\n" + "".join(f"{number},{number}.50\n" for number in range(1, 13)))
    (yard.dir / "tmp").mkdir()
    yard.env["TMPDIR"] = str(yard.dir / "tmp")
    return yard


def tried(yard, *words, code=0):
    """The steps of job.xml's dry run, which must change no file."""
    before = sorted(yard.dir.rglob("*"))
    steps = yard.json("try", "job.xml", *words, code=code)["steps"]
    assert sorted(yard.dir.rglob("*")) == before
    return steps


def test_it_prints_the_first_items_as_processed(yard):
    doubling = processor("if row.id == 2 then return nil end row.pay = row.pay * 2 row.who = job.parameters.who")
    yard.job(step(chunk(reading("#{jobParameters['input']}"), doubling, TO_CSV)))
    assert yard.ctl("try", "job.xml", "input=in.csv", "who=給与", "--limit", 2).stdout.splitlines()[:5] == [
        "Step s",
        "id   pay  who",
        " 1  3.00  給与",
        " 3  7.00  給与",
        "3 read, 1 filtered, 2 to write. For more, raise --limit.",
    ]
    [found] = tried(yard, "input=in.csv", "who=me")
    assert [item["id"] for item in found["items"]] == [1, *range(3, 12)]
    assert (found["outcome"], found["inputEnded"]) == ("TRIED", False)
    assert tried(yard, "input=in.csv", "who=me", "--limit", 50)[0]["inputEnded"]
    assert tried(yard, "input=in.csv", "--limit", 0)[0]["items"] == []


def test_cells_hide_nothing_and_wide_items_become_json_lines(yard):
    source = "function readItem() if not done then done = true return {a = '', b = batch.null, c = 'null'} end end"
    yard.job(step(chunk(lua("reader", source), TO_CSV)))
    assert yard.ctl("try", "job.xml").stdout.splitlines()[2] == '""  null  "null"'
    with on_terminal(yard, "try", "job.xml", columns=12) as screen:
        assert screen.exit_code() == 0
        assert '{"a":"","b":null,"c":"null"}' in screen.text()


WRITERS = {
    "file": ref("writer", "csvWriter", file="new/out.csv"),
    "table": ref("writer", "sqlWriter", url="sqlite:out.db", table="t", create="true"),
    "command": ref("writer", "commandWriter", command="touch trace"),
    "script": lua("writer", LEAVE_A_TRACE),
}


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS.keys())
def test_nothing_that_has_effects_runs(yard, writer):
    own = lua("listener", LEAVE_A_TRACE)
    parts = [lua(role, LEAVE_A_TRACE) for role in ("collector", "analyzer", "reducer")]
    yard.job(
        listeners(own),
        step(batchlet(LEAVE_A_TRACE), id="first", next="s"),
        step(
            listeners(own, ref("listener", "rejectListener", file="rejects.jsonl")),
            chunk(reading(), writer),
            auto_mapper(3, *parts),
        ),
    )
    first, second = tried(yard)
    assert (first["outcome"], second["outcome"], len(second["items"])) == ("NOT_TRIED", "TRIED", 10)


def test_a_download_is_left_out(yard):
    urls = lua("reader", "function readItem() return 'http://127.0.0.1:1/a' end")
    yard.job(step(chunk(urls, ref("processor", "downloadProcessor", directory="got"), ref("writer", "logWriter"))))
    [found] = tried(yard, "--limit", 1)
    assert found["items"] == ["http://127.0.0.1:1/a"]
    assert "downloadProcessor" in found["notes"][0]


def test_skips_and_errors_are_those_of_a_run(yard):
    yard.write("in.csv", "id,pay\n1,1\n2,n/a\n3,3\n4,4\n5,none\n6,6\n")
    picky = processor("if row.id == 3 then batch.raise('batch.data.odd', 'no threes') end")
    yard.job(step(chunk(reading(), picky, TO_CSV, classes("skippable", "batch.data"), skip_limit=2)))
    [found] = tried(yard, code=1)
    assert [item["id"] for item in found["items"]] == [1, 4]
    assert [(skip["line"], skip["record"]) for skip in found["skips"]] == [(3, "2,n/a"), (4, "3,3")]
    done = yard.ctl("try", "job.xml", code=1)
    assert "Step s would fail" in done.stdout and "no threes" in done.stdout and "in.csv:6" in done.stderr
    assert tried(yard, "--limit", 2)[0]["error"] is None
    assert found["error"] == yard.run(code=1)["steps"][0]["error"]


FAULTS = {
    "no-input": (copy("absent.csv", "out.csv"), "batch.io"),
    "overwrites-its-input": (copy("in.csv", "./in.csv"), "batch.config"),
    "cannot-split": (step(chunk(ENDLESS, TO_CSV), auto_mapper()), "batch.config"),
    "bad-plan": (
        step(chunk(ENDLESS, TO_CSV), element("partition", lua("mapper", "function mapPartitions() return 3 end"))),
        "batch.script",
    ),
    "crash": (step(chunk(ENDLESS, processor("os.execute('kill -9 $PPID')"), TO_CSV)), "batch.crash"),
    "retry": (step(chunk(ENDLESS, processor("batch.raise('a.b', 'x')"), TO_CSV, classes("retryable", "a"))), "a.b"),
}


@pytest.mark.parametrize(("faulty", "error_class"), FAULTS.values(), ids=FAULTS.keys())
def test_a_step_that_would_fail_is_exit_code_1(yard, faulty, error_class):
    yard.job(faulty)
    [found] = tried(yard, code=1)
    assert (found["outcome"], found["error"]["class"]) == ("FAILED", error_class)


def test_a_bad_launch_is_refused_and_starts_nothing(yard):
    yard.job(element("parameters", element("parameter", name="day", required="true")), copy("in.csv", "out.csv"))
    assert '"day" is required' in yard.ctl("try", "job.xml", code=2).stderr
    assert 'Did you mean "job.xml"' in yard.ctl("try", "job", code=2).stderr
    assert not yard.state.exists()


def test_a_deployed_job_is_tried_and_no_execution_recorded(yard):
    yard.write("nightly.xml", job(copy("in.csv", "out.csv")))
    yard.ctl("deploy", "nightly.xml")
    assert yard.json("try", "nightly", "--limit", 1)["steps"][0]["items"] == [{"id": 1, "pay": 1.5}]
    assert yard.json("executions") == []


PLANS = {
    "plan": element("plan", *(properties({"tag": tag}, partition=n) for n, tag in enumerate("abc")), partitions=3),
    "mapper": lua("mapper", "function mapPartitions() return {properties = {{tag='a'}, {tag='b'}, {tag='c'}}} end"),
}


@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS.keys())
def test_partitions_are_read_in_order_until_there_is_enough(yard, plan):
    source = "n = 0 function readItem() n = n + 1 if n <= 2 then return properties.tag .. step.partition end end"
    yard.job(step(chunk(lua("reader", source, tag="#{partitionPlan['tag']}"), TO_CSV), element("partition", plan)))
    [found] = tried(yard, "--limit", 3)
    assert (found["items"], found["notes"]) == (["a0", "a0", "b1"], ["Partitions read: 2 of 3."])
    assert tried(yard)[0]["items"] == ["a0", "a0", "b1", "b1", "c2", "c2"]


def test_steps_come_in_running_order_and_know_who_makes_their_input(yard):
    flows = [element("flow", copy("mid-*.csv", f"{name}.csv", id=name), id=f"flow-{name}") for name in "xy"]
    yard.job(
        copy("in.csv", "mid-1.csv", id="first", next="both"),
        copy("absent.csv", "last.csv", id="last"),
        element("split", *flows, id="both", next="last"),
    )
    steps = tried(yard, code=1)
    assert [(each["stepName"], each["outcome"]) for each in steps] == [
        ("first", "TRIED"),
        ("x", "NOT_TRIED"),
        ("y", "NOT_TRIED"),
        ("last", "FAILED"),
    ]
    assert steps[1]["notes"] == ['Step "first" would write its input first.']
    yard.write("mid-0.csv", "id,pay\n99,1\n")
    stale = tried(yard, code=1)[1]
    assert stale["items"] == [{"id": 99, "pay": 1}] and "what is there now" in stale["notes"][0]


UNREADY = {
    "file": reading("fetched.csv"),
    "context": reading("#{jobContext['file']}"),
    "table": ref("reader", "sqlReader", url="sqlite:new.db", query="select * from t", key="id"),
    "script": lua("reader", "function open() assert(io.open('fetched.csv')) end"),
}


@pytest.mark.parametrize("reader", UNREADY.values(), ids=UNREADY.keys())
def test_input_that_a_batchlet_may_make_is_no_failure(yard, reader):
    yard.job(step(batchlet(""), id="fetch", next="s"), step(chunk(reader, TO_CSV)))
    assert tried(yard)[1]["outcome"] == "NOT_TRIED"
    assert "Step s was not tried" in yard.ctl("try", "job.xml").stdout


def test_an_endless_input_is_given_up(yard):
    yard.job(step(chunk(ENDLESS, processor("if row > 1 then return nil end"), TO_CSV)))
    [found] = tried(yard)
    assert (found["items"], found["inputEnded"]) == ([1], False)
    assert 1 < found["metrics"]["readCount"] <= 1_000_000


def test_secrets_are_masked(yard):
    telling = processor(
        "print(job.parameters.pin) if row > 1 then error(job.parameters.pin) end return {{job.parameters.pin}}"
    )
    yard.job(
        element("parameters", element("parameter", name="pin", secret="true")), step(chunk(ENDLESS, telling, TO_CSV))
    )
    done = yard.ctl("try", "job.xml", 'pin=hush"7', "--json", code=1)
    assert "hush" not in done.stdout + done.stderr
    assert json.loads(done.stdout)["steps"][0]["items"] == [[["****"]]]


def test_an_interrupt_leaves_nothing_behind(yard):
    yard.job(step(chunk(ENDLESS, processor(f"{ARRIVE} batch.sleep(1000)"), TO_CSV)))
    with started(yard, "try", "job.xml") as trial:
        wait_for(lambda: yard.exists("arrived"))
        trial.send_signal(signal.SIGTERM)
        finish(trial, 130)
    assert list((yard.dir / "tmp").iterdir()) == []
