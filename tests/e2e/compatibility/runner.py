"""What a case is, and how it is checked."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

SCRIPTS = Path(__file__).with_name("scripts")
COMPLETED, FAILED, STOPPED, REFUSED = "COMPLETED", "FAILED", "STOPPED", "REFUSED"
EXIT_CODES = {COMPLETED: 0, FAILED: 1, REFUSED: 2, STOPPED: 3}


@dataclass
class Run:
    """A case's first run launches its job, and each later one restarts it. What is None is not compared."""

    status: str
    exit_status: str | None = None
    _: KW_ONLY
    given: str = ""  # words for batchctl; "name=" takes back a parameter that would carry over
    new: bool = False  # makes another instance, and does not restart
    ran: str | set | None = None  # the steps' names: in order as words, or in any order as a set
    steps: dict = field(default_factory=dict)  # members and metrics, by step name or under "*" for every step
    log: str | None = None  # all the lines of the job's log, joined by "; "
    lines: dict = field(default_factory=dict)  # by first word, the rest of those lines: joined by "; ", or as a set
    error: str | None = None  # a part of the job's error message, or of the refusal
    meanwhile: Callable | None = None  # called with the yard and the execution's id, before the wait
    then: Callable | None = None  # called with the yard and all the executions so far


class Case:
    """`job` is the children of <job>. The job's id is the name's last part, so no two cases share a history."""

    def __init__(self, name, job, *runs, **attributes):
        self.name = name
        self.job_id = name.rpartition(".")[2]
        self.job = job
        self.runs = runs
        self.attributes = attributes

    def __str__(self):
        return self.name


def check(yard, case):
    yard.job(case.job, id=case.job_id, **case.attributes)
    history = []
    for run in case.runs:
        earlier = history[-1] if history and not run.new else None
        command = ["restart", earlier["executionId"]] if earlier else ["submit", "job.xml", "--new", "--path", SCRIPTS]
        command += run.given.split() + (["--no-wait"] if earlier else [])
        if run.status == REFUSED:
            assert run.error in yard.ctl(*command, code=EXIT_CODES[REFUSED]).stderr
            continue
        execution_id = yard.json(*command)["executionId"]
        if run.meanwhile:
            intervene(yard, run.meanwhile, execution_id)
        history.append(yard.json("wait", execution_id, code=EXIT_CODES[run.status]))
        check_records(case, history, earlier)
        check_results(run, history[-1])
        if run.log is not None or run.lines:
            check_log(run, yard.log(history[-1]))
        if run.then:
            run.then(yard, history)


def intervene(yard, action, execution_id):
    try:
        action(yard, execution_id)
    except BaseException:
        # What is left waiting would hold the slots that later cases need.
        for execution in yard.json("executions", "job.xml"):
            yard.ctl("stop", execution["executionId"], "--force", code=None)
        raise


def check_records(case, history, earlier):
    """What holds for every execution."""
    execution = history[-1]
    assert execution["jobName"] == case.job_id
    if earlier:
        assert execution["instanceId"] == earlier["instanceId"]
    else:
        assert execution["instanceId"] not in [other["instanceId"] for other in history[:-1]]
    step_ids = [step["stepExecutionId"] for other in history for step in other["steps"]]
    assert len(step_ids) == len(set(step_ids))
    assert execution["createTime"] <= execution["startTime"] <= execution["lastUpdatedTime"]
    for step in execution["steps"]:
        assert execution["startTime"] <= step["startTime"] <= step["endTime"] <= execution["endTime"]


def check_results(run, execution):
    assert execution["batchStatus"] == run.status
    assert run.exit_status is None or execution["exitStatus"] == run.exit_status
    assert run.error is None or run.error in execution["error"]["message"]
    names = [step["stepName"] for step in execution["steps"]]
    if run.ran is not None:
        check_words(names, run.ran, " ")
    for name, expected in run.steps.items():
        chosen = [step | step["metrics"] for step in execution["steps"] if name in ("*", step["stepName"])]
        assert chosen, f"step {name} did not run"
        for step in chosen:
            assert {member: step[member] for member in expected} == expected


def check_log(run, log):
    if run.log is not None:
        assert "; ".join(log) == run.log
    for word, expected in run.lines.items():
        found = [rest for first, _, rest in (line.partition(" ") for line in log) if first == word]
        check_words(found, expected, "; ")


def check_words(found, expected, separator):
    if isinstance(expected, set):
        assert sorted(found) == sorted(expected)
    else:
        assert separator.join(found) == expected
