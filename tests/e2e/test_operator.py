"""What an operator can do to a job, and the batch.* properties that govern its runs.

What a stop does to each kind of step is in compatibility/rules_stops.py.
"""

import pytest
from compatibility.parts import (
    KIT,
    SCRIPTED,
    SIGNS,
    WRITER,
    await_arrivals,
    chain,
    copies,
    decision,
    listening,
    numbers,
    on,
    parameter,
    reader,
    script,
)
from compatibility.runner import SCRIPTS
from jobxml import chunk, element, job, lua, processor, properties, ref, step
from yard import wait_for

HOLDS = script("kit.holdUntilGo()")
ONE_AT_A_TIME = properties({"batch.concurrency": 1})


@pytest.fixture
def op(sharing_yard, request):
    """A folder in the shared local mode, whose job has the test's name and so a history of its own."""
    return Operator(sharing_yard, request.node.name.replace("[", "-").rstrip("]"))


class Operator:
    def __init__(self, yard, job_id):
        self.yard = yard
        self.job_id = job_id

    def job(self, *children, **attributes):
        self.yard.job(*children, id=self.job_id, **attributes)

    def run(self, *words, code=0):
        return self.yard.run("--path", SCRIPTS, *words, code=code)

    def submit(self, *words):
        return self.yard.json("submit", "job.xml", "--path", SCRIPTS, *words)

    def ask(self, command, execution, *words, code=0):
        return self.yard.json(command, execution["executionId"], *words, code=code)

    def refusal(self, command, execution):
        return self.yard.ctl(command, execution["executionId"], code=4).stderr

    def launch_refusal(self, *words, code=4):
        return self.yard.ctl("run", "job.xml", "--path", SCRIPTS, *words, code=code).stderr

    def status(self, execution):
        return self.ask("status", execution)["batchStatus"]

    def let_go(self):
        self.yard.write("go", "")


def ran(execution):
    return " ".join(each["stepName"] for each in execution["steps"])


# Stopping


def test_a_busy_step_stays_stopping_until_it_is_forced(op):
    op.job(step(script("kit.arrive() while true do end")))
    busy = op.submit()
    await_arrivals(op.yard)
    for _ in range(2):
        stopping = op.ask("stop", busy)
        assert [stopping["batchStatus"], stopping["steps"][0]["batchStatus"]] == ["STOPPING"] * 2
    assert "still running" in op.refusal("abandon", busy)
    assert "already running" in op.refusal("restart", busy)
    op.ask("stop", busy, "--force")
    assert op.ask("wait", busy, code=3)["steps"][0]["batchStatus"] == "STOPPED"
    assert "not running" in op.refusal("stop", busy)


def test_a_stop_reaches_a_batchlet_that_never_sleeps(op):
    op.job(
        step(
            lua(
                "batchlet",
                KIT + "function process() kit.arrive() repeat until done end function stop() done = true end",
            )
        )
    )
    busy = op.submit()
    await_arrivals(op.yard)
    op.ask("stop", busy)
    op.ask("wait", busy, code=3)


def test_a_stopped_job_that_was_queued_calls_nothing(op):
    op.job(ONE_AT_A_TIME, listening("function afterJob() print('afterJob') end"), step(HOLDS))
    first, queued = op.submit("n=1"), op.submit("n=2")
    stopped = op.ask("stop", queued)
    assert (stopped["batchStatus"], stopped["steps"], op.yard.log(queued)) == ("STOPPED", [], [])
    op.let_go()
    op.ask("wait", first)
    assert op.run("n=2")["instanceId"] == queued["instanceId"]


def test_a_step_that_waits_for_a_worker_can_be_stopped(op):
    op.job(step(properties({"batch.workers": parameter("needs")}), SIGNS))
    waiting = op.submit("needs=tape")
    assert "tape" in wait_for(lambda: op.ask("status", waiting)["steps"])[0]["waitingFor"]
    op.ask("stop", waiting)
    assert op.ask("wait", waiting, code=3)["exitStatus"] == "STOPPED"
    assert op.ask("restart", waiting, "needs=")["exitStatus"] == "s"


# Restarting and abandoning


def test_a_skipped_step_stays_skipped(op):
    op.job(chain(SCRIPTED, "a b c"))
    first = op.run("b=raise", "c=raise", code=1)
    second = op.ask("restart", first, "--skip-step", "b", code=1)
    assert ran(second) == "c" and "skipped, as" in op.yard.log(second)[0]
    assert ran(op.ask("restart", second, "c=")) == "c"


def test_a_rerun_step_starts_from_its_beginning_whatever_its_limit(op):
    op.job(step(numbers(), start_limit=1))
    first = op.run("read=25", code=1)
    second = op.ask("restart", first, "read=", code=1)
    assert "start-limit" in second["error"]["message"]
    assert op.ask("restart", second, "--rerun-step", "s")["steps"][0]["metrics"]["writeCount"] == 30


def test_a_rerun_step_does_not_add_to_its_earlier_total(op):
    count = "step.persistent = (step.persistent or 0) + 1; step.exitStatus = tostring(step.persistent)"
    op.job(step(chunk(reader(), processor(count), ref("writer", "csvWriter", file="out.csv"))))
    first = op.run("read=25", code=1)
    assert op.ask("restart", first, "read=", "--rerun-step", "s")["steps"][0]["exitStatus"] == "30"


def test_a_step_before_the_restart_position_can_be_rerun(op):
    op.job(step(SCRIPTED, on("halt", "stop", restart="b"), id="a", next="b"), step(SIGNS, id="b"))
    stopped = op.run("a=halt", code=3)
    assert ran(op.ask("restart", stopped, "a=", "--rerun-step", "a")) == "a b"


def test_a_job_that_is_not_restartable_needs_a_new_instance(op):
    op.job(step(SCRIPTED), restartable=parameter("restartable"))
    failed = op.run("s=raise", "restartable=false", code=1)
    assert "not restartable" in op.refusal("restart", failed)
    assert "--new" in op.launch_refusal("s=raise", "restartable=false")
    assert op.run("s=raise", "restartable=false", "--new", code=1)["instanceId"] != failed["instanceId"]


def test_a_job_that_ended_on_a_failed_step_cannot_be_restarted(op):
    op.job(step(SCRIPTED, on("FAILED", "end")))
    assert "already completed" in op.refusal("restart", op.run("s=raise"))


def test_no_execution_is_abandoned_while_its_instance_runs(op):
    op.job(step(script("assert(job.parameters.mended) kit.holdUntilGo() error('again')")))
    first = op.run(code=1)
    second = op.ask("restart", first, "mended=yes", "--no-wait")
    assert "still running" in op.refusal("abandon", first)
    op.let_go()
    op.ask("wait", second, code=1)
    for _ in range(2):
        assert op.ask("abandon", second)["batchStatus"] == "ABANDONED"
    assert op.status(first) == "FAILED"
    assert "was abandoned" in op.launch_refusal()
    assert "not running" in op.refusal("stop", second)


def test_abandoning_removes_the_staged_files(op):
    op.job(step(chunk(reader(), ref("writer", "csvWriter", file="out.csv", header="false"))))
    failed = op.run("read=25", code=1)
    assert op.yard.hidden_files()
    op.ask("abandon", failed)
    wait_for(lambda: not op.yard.hidden_files(), "the staged files to go")
    assert not op.yard.exists("out.csv")


# Instances


def test_a_launch_resumes_or_refuses_its_instance(op):
    op.job(step(script("kit.holdUntilGo() assert(io.open('mended'))")))
    first = op.submit()
    assert f"batchctl wait {first['executionId']}" in op.launch_refusal()
    op.let_go()
    op.ask("wait", first, code=1)
    op.yard.write("mended", "")
    assert op.run()["instanceId"] == first["instanceId"]
    assert "--new" in op.launch_refusal(code=6)


def test_after_new_the_name_means_the_new_instance(op):
    op.job(step(script("assert(io.open('mended'))")))
    old, new = op.run(code=1), op.run("--new", code=1)
    op.yard.write("mended", "")
    assert op.ask("restart", old)["instanceId"] == old["instanceId"]
    assert op.run()["instanceId"] == new["instanceId"] != old["instanceId"]


def test_another_file_with_the_same_id_does_not_resume_the_instance(op):
    op.job(step(SCRIPTED))
    failed = op.run("s=raise", code=1)
    op.yard.write("copy.xml", op.yard.read("job.xml"))
    refused = op.yard.ctl("run", "copy.xml", "--path", SCRIPTS, "s=raise", code=4)
    assert f"batchctl restart {failed['executionId']}" in refused.stderr


def test_resuming_an_old_instance_does_not_wind_next_back(op):
    op.job(step(script("assert(job.parameters.n ~= '1' or io.open('mended'))")))
    op.run("--next", "n", code=1)
    op.run("--next", "n")
    op.yard.write("mended", "")
    op.run("n=1")
    assert op.run("--next", "n")["parameters"] == {"n": "3"}


def test_a_running_execution_keeps_the_deployment_that_it_began_with(op):
    def deploy(word):
        op.yard.write("src/last.lua", f"function process() job.exitStatus = '{word}' end")
        op.yard.write("src/daily.xml", job(step(HOLDS, id="a", next="s"), step(ref("batchlet", "last")), id=op.job_id))
        op.yard.ctl("deploy", "src/daily.xml", "--path", SCRIPTS)

    deploy("old")
    assert op.yard.json("executions", op.job_id) == []
    running = op.yard.json("submit", "daily")
    deploy("new")
    op.let_go()
    assert op.ask("wait", running)["exitStatus"] == "old"
    assert op.yard.json("run", "daily", "--new")["exitStatus"] == "new"


def test_each_execution_has_its_own_log_which_says_where_a_line_is_from(op):
    says = script("print(job.executionId) assert(job.parameters.mended or step.partition == 0)")
    op.job(listening("function beforeJob() print('begun') end"), step(says, copies(2, threads=1)))
    first = op.run(code=1)
    second = op.ask("restart", first, "mended=yes")
    places = [(line["stepName"], line["partition"], line["text"]) for line in op.ask("logs", second)]
    assert places == [(None, None, "begun"), ("s", 1, str(second["executionId"]))]
    assert op.yard.log(first)[:3] == ["begun", *[str(first["executionId"])] * 2]


# batch.* properties


def test_executions_past_the_concurrency_start_in_turn(op):
    op.job(properties({"batch.concurrency": 2}), step(script("kit.awaitFile('go' .. job.parameters.n)")))
    launched = [op.submit(f"n={number}") for number in range(4)]
    assert [op.status(each) for each in launched] == ["STARTED", "STARTED", "STARTING", "STARTING"]
    op.yard.write("go1", "")
    op.ask("wait", launched[1])
    assert [op.status(each) for each in launched] == ["STARTED", "COMPLETED", "STARTED", "STARTING"]
    for number, each in enumerate(launched):
        op.yard.write(f"go{number}", "")
        op.ask("wait", each)


def test_a_queue_holds_up_no_other_job(op):
    op.job(ONE_AT_A_TIME, step(HOLDS))
    launched = [op.submit("--new") for _ in range(2)]
    op.yard.write("other.xml", job(ONE_AT_A_TIME, step(script("io.open('go', 'w'):close()")), id="lets-go"))
    op.yard.ctl("run", "other.xml", "--path", SCRIPTS)
    op.ask("wait", launched[1])


TIMEOUT = {"batch.timeout": "200ms"}
HEEDS = script("kit.holdUntilStop()")
STUCK_STEPS = {
    "heeding": properties(TIMEOUT) + HEEDS,
    "partitioned": properties(TIMEOUT) + HEEDS + copies(3, threads=2),
    "deaf": properties(TIMEOUT) + HOLDS,
    "waiting": properties(TIMEOUT | {"batch.workers": "tape"}) + SIGNS,
}


@pytest.mark.parametrize("kind", STUCK_STEPS)
def test_a_step_that_outlasts_its_timeout_fails(op, kind):
    op.job(step(STUCK_STEPS[kind], on("FAILED", "next", to="d")), decision("d", "return steps[1].error.class"))
    assert op.run()["exitStatus"] == "batch.timeout"


def test_a_chunk_that_timed_out_resumes_from_its_checkpoint(op):
    slow = processor(KIT + "if row == 13 and job.parameters.limit ~= '' then kit.holdUntilStop() end")
    op.job(step(properties({"batch.timeout": parameter("limit")}), chunk(reader(), slow, WRITER)))
    first = op.run("limit=300ms", code=1)
    assert "batch.timeout of 0.3 s" in first["error"]["message"]
    second = op.ask("restart", first, "limit=")
    assert sum(each["steps"][0]["metrics"]["writeCount"] for each in (first, second)) == 30


def test_a_step_runs_only_on_workers_with_all_its_labels(yard):
    yard.start_cluster(workers=1, lease="10s")
    yard.start_worker("tape", "--label", "tape")
    needs_both = step(properties({"batch.workers": "tape, gpu"}), SIGNS, copies(4), id="b")
    yard.job(step(properties({"batch.workers": "tape"}), SIGNS, id="a", next="b"), needs_both)
    execution_id = yard.submit("--path", SCRIPTS)
    wait_for(lambda: any("gpu" in (each["waitingFor"] or "") for each in yard.json("status", execution_id)["steps"]))
    yard.start_worker("both", "--label", "gpu", "--label", "tape")
    first, second = yard.json("wait", execution_id)["steps"]
    assert (first["worker"], {each["worker"] for each in second["partitions"]}) == ("tape", {"both"})


# Secrets

TOKEN, PASSWORD, SETTING, VARIABLE = "token-4f9a", "password-77c1", "setting-0be3", "variable-d52e"
TELLS_ALL = "job.parameters.token .. ' ' .. job.parameters.db"
INDISCREET_STEPS = {
    "batchlet": step(
        lua(
            "batchlet",
            f"""function process()
              assert(#properties.setting + #properties.variable == {len(SETTING + VARIABLE)})
              print({TELLS_ALL})
              step.exitStatus, job.exitStatus = {TELLS_ALL}, {TELLS_ALL}
              batch.raise("app", {TELLS_ALL})
            end""",
            setting="#{systemProperties['setting']}",
            variable="#{systemProperties['VARIABLE']}",
        )
    ),
    "partition": step(script(f"step.exitStatus = {TELLS_ALL} error({TELLS_ALL})"), copies(2)),
    "decider": step(SIGNS, next="d") + decision("d", f"return {TELLS_ALL}", on("*", "fail")),
    "transition": step(SIGNS, on("*", "fail", exit_status=parameter("token"))),
    "attribute": step(numbers(item_count="#{partitionPlan['none']}?:" + parameter("token") + ";"), copies(1)),
    "path": step(chunk(ref("reader", "csvReader", file=parameter("token") + ".csv"), WRITER)),
    "target": step(chunk(reader(faults=15), ref("writer", "csvWriter", file=parameter("token") + ".csv"))),
    "label": step(properties({"batch.workers": parameter("token"), "batch.timeout": "100ms"}), SIGNS),
}


@pytest.mark.parametrize("kind", INDISCREET_STEPS)
def test_secrets_are_never_shown_or_stored_in_the_clear(op, kind):
    declared = element("parameter", name="token", secret="true") + element("parameter", name="db")
    op.job(element("parameters", declared), INDISCREET_STEPS[kind])
    op.yard.write("site.properties", f"token={TOKEN}\ndb=postgresql://pay:{PASSWORD}@db.invalid/hr\n")
    op.yard.env["VARIABLE"] = VARIABLE
    options = ["--path", SCRIPTS, "--params", "site.properties", "-D", f"setting={SETTING}"]
    outputs = [op.yard.ctl("run", "job.xml", *options, code=1)]
    (failed,) = op.yard.json("executions", "job.xml")
    assert failed["parameters"] == {"token": "****", "db": "postgresql://pay:****@db.invalid/hr"}
    commands = [
        ["status", failed["executionId"]],
        ["logs", failed["executionId"]],
        ["executions"],
        ["instances"],
        ["jobs"],
    ]
    outputs += [op.yard.ctl(*view, *command) for command in commands for view in ([], ["--json"])]
    outputs.append(op.yard.ctl("restart", failed["executionId"], code=1))

    shown = "".join(done.stdout + done.stderr for done in outputs)
    files = [*op.yard.state.glob("appendonlydir/*"), op.yard.state / "local.log"]
    stored = "".join(file.read_text("latin-1") for file in files)
    assert op.job_id in stored
    for secret in (TOKEN, PASSWORD, SETTING, VARIABLE):
        assert [line for line in shown.splitlines() if secret in line] == []
        assert stored.count(secret) == 0
