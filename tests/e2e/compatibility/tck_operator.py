"""The compatibility kit's tests of the operator's interface, which is batchctl here."""

from jobxml import ref, step

from .parts import (
    SCRIPTED,
    SIGNS,
    await_arrivals,
    chain,
    listening,
    numbers,
    reader,
    script,
    stop_after_arrivals,
)
from .runner import COMPLETED, FAILED, SCRIPTS, STOPPED, Case, Run

FAILS_ONCE = step(numbers(source=reader(spared_run=2), item_count=5))
FIRST = Run(FAILED, FAILED, given="read=12")
TWO_PATIENT = chain(ref("batchlet", "patient"), "a b")
LINGERS = step(listening("afterStep = kit.holdUntilGo"), SIGNS)


def refused(yard, *words):
    return yard.ctl(*words, code=4).stderr


def submit_another(yard, *words):
    return yard.submit("--new", "--path", SCRIPTS, *words)


def last_has_completed(yard, history):
    assert "already completed" in refused(yard, "restart", history[-1]["executionId"])


def first_is_not_the_latest(yard, history):
    assert "not the latest" in refused(yard, "restart", history[0]["executionId"])


def cannot_abandon(yard, execution_id):
    assert "still running" in refused(yard, "abandon", execution_id)
    yard.write("go", "")


def abandon(yard, history):
    yard.ctl("abandon", history[-1]["executionId"])
    assert yard.json("status", history[-1]["executionId"])["batchStatus"] == "ABANDONED"


def job_is_listed(yard, _):
    assert "testJobOpGetJobNames" in [job["jobName"] for job in yard.json("jobs")]


def unknown_job_is_refused(*command):
    def ask(yard, _):
        assert '"unheard-of"' in refused(yard, *command, "unheard-of")

    return ask


def ten_instances_are_listed(yard, _):
    others = [submit_another(yard) for _ in range(9)]
    name = "testJobOpgetJobInstances"
    assert [job["instanceCount"] for job in yard.json("jobs") if job["jobName"] == name] == [10]
    assert len(yard.json("instances", name, "--limit", 10)) == 10
    for other in others:
        yard.ctl("wait", other)


def each_has_its_own_parameters(yard, history):
    stored = [yard.json("status", execution["executionId"])["parameters"] for execution in history]
    assert stored == [{"read": "12"}, {"read": "12", "a": "1", "b": "2"}]


def with_a_second_running(ask):
    def meanwhile(yard, execution_id):
        both = [submit_another(yard), execution_id]
        await_arrivals(yard)
        ask(yard, both)
        yard.write("go", "")
        yard.ctl("wait", both[0])

    return meanwhile


def both_are_running(yard, both):
    assert [each["executionId"] for each in yard.json("executions", "job.xml", "--status", "STARTED")] == both


def last_is_stored(yard, history):
    assert yard.json("status", history[-1]["executionId"]) == history[-1]


def instance_lists_both(yard, history):
    ids = [execution["executionId"] for execution in history]
    (instance,) = yard.json("instances", "testJobOperatorGetJobExecutions")
    assert (instance["instanceId"], instance["executionIds"]) == (history[0]["instanceId"], ids)
    assert [each["executionId"] for each in yard.json("executions", instance["jobName"])] == ids[::-1]


def stop_once_seen_running(yard, execution_id):
    await_arrivals(yard)
    assert yard.json("status", execution_id)["batchStatus"] == "STARTED"
    yard.ctl("stop", execution_id)


CASES = [
    Case("JobOperatorTests.testJobOperatorStart", step(SIGNS), Run(COMPLETED)),
    Case(
        "JobOperatorTests.testJobOperatorRestart",
        FAILS_ONCE,
        FIRST,
        Run(COMPLETED, COMPLETED, lines={"write": "11-15; 16-20; 21-25; 26-30"}),
    ),
    Case(
        "JobOperatorTests.testJobOperatorRestartAlreadyCompleteException",
        FAILS_ONCE,
        FIRST,
        Run(COMPLETED, COMPLETED, then=last_has_completed),
    ),
    Case(
        "JobOperatorTests.testJobOperatorAbandonJobDuringARestart",
        step(script("assert(job.parameters.mended) kit.holdUntilGo()")),
        Run(FAILED, FAILED),
        Run(COMPLETED, given="mended=yes", meanwhile=cannot_abandon),
    ),
    Case(
        "JobOperatorTests.testInvokeJobWithUserStop",
        TWO_PATIENT,
        Run(STOPPED, given="wait=a", meanwhile=stop_after_arrivals(), ran="a"),
    ),
    Case(
        "JobOperatorTests.testJobOperatorGetStepExecutions",
        step(SIGNS),
        Run(COMPLETED, ran="s", steps={"s": {"batchStatus": COMPLETED}}, then=last_is_stored),
    ),
    Case("JobOperatorTests.testJobOpGetJobNames", chain(SIGNS, "a b"), Run(COMPLETED, meanwhile=job_is_listed)),
    Case("JobOperatorTests.testAbandoned", chain(SIGNS, "a b c d"), Run(COMPLETED, then=abandon)),
    Case(
        "JobOperatorTests.testJobOpgetJobInstanceCountException",
        FAILS_ONCE,
        Run(FAILED, FAILED, given="read=12", then=unknown_job_is_refused("instances")),
    ),
    Case(
        "JobOperatorTests.testJobOpgetJobInstances", step(numbers()), Run(COMPLETED, meanwhile=ten_instances_are_listed)
    ),
    Case(
        "JobOperatorTests.testJobOpgetJobInstancesException",
        FAILS_ONCE,
        Run(FAILED, FAILED, given="read=12", then=unknown_job_is_refused("instances", "--offset", 0, "--limit", 12)),
    ),
    Case(
        "JobOperatorTests.testJobOperatorGetParameters",
        FAILS_ONCE,
        FIRST,
        Run(COMPLETED, COMPLETED, given="read=12 a=1 b=2", then=each_has_its_own_parameters),
    ),
    Case(
        "JobOperatorTests.testJobOperatorGetRunningJobExecutions",
        LINGERS,
        Run(COMPLETED, meanwhile=with_a_second_running(both_are_running)),
    ),
    Case(
        "JobOperatorTests.testJobOperatorGetRunningJobInstancesException",
        LINGERS,
        Run(COMPLETED, meanwhile=with_a_second_running(unknown_job_is_refused("executions", "--status", "STARTED"))),
    ),
    Case(
        "JobOperatorTests.testJobOperatorGetJobExecution",
        FAILS_ONCE,
        FIRST,
        Run(COMPLETED, COMPLETED, then=last_is_stored),
    ),
    Case(
        "JobOperatorTests.testJobOperatorGetJobExecutions",
        FAILS_ONCE,
        FIRST,
        Run(COMPLETED, COMPLETED, then=instance_lists_both),
    ),
    Case(
        "RestartNotMostRecentTests.testRestartNotMostRecentException",
        step(SCRIPTED),
        Run(FAILED, given="s=raise"),
        Run(COMPLETED, given="s=", then=first_is_not_the_latest),
    ),
    Case(
        "StopOrFailOnExitStatusWithRestartTests.testInvokeJobWithUserStopAndRestart",
        TWO_PATIENT,
        Run(STOPPED, "interrupted", given="wait=a", meanwhile=stop_once_seen_running),
        Run(COMPLETED, "a,b", given="wait="),
    ),
    Case(
        "StopOrFailOnExitStatusWithRestartTests.testInvokeJobWithUncaughtExceptionFailAndRestart",
        TWO_PATIENT,
        Run(FAILED, FAILED, given="raise=a"),
        Run(COMPLETED, "a,b", given="raise="),
    ),
]
