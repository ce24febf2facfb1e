"""batchctl's commands: what they print, and how they exit."""

import json
import re
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from foreground import ARRIVE, AWAIT_GO, finish, held_step, on_terminal, slow_copy, started, stubborn_step
from jobxml import batchlet, job, properties, step
from servers import free_port
from yard import wait_for

NOTHING = step(batchlet(""))
FAILS_UNLESS_MENDED = batchlet("if job.parameters.mended ~= 'yes' then batch.raise('test.fault', 'not yet') end")


def returning(text):
    return step(batchlet(f"return '{text}'"))


def ids(executions):
    return [execution["executionId"] for execution in executions]


# The command line


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "no command"),
        ("rnu", 'Did you mean "run"'),
        ("run job.xml --nwe", 'Did you mean "--new"'),
        ("--new run job.xml", "go after it"),
        ("job.xml", 'Did you mean "run job.xml"'),
        ("purge --older", 'Did you mean "--older-than"'),
        ("executions --status faild", 'Did you mean "FAILED"'),
        ("run", "too few arguments"),
        ("run missing.xml", 'no job file "missing.xml"'),
        ("run job.xml --next n n=4", "both a value and --next"),
        ("run job.xml --slots 0", "--slots takes a whole number"),
        ("run job.xml --state ''", "--state is empty"),
        ("status 1 2", "too many arguments"),
        ("status seven", '"seven" is not an execution id'),
        ("executions --status DONE", '"DONE" is not a batch status'),
        ("jobs --limit -1", "--limit takes a whole number"),
        ("down --coordinator tcp://127.0.0.1:1", "local mode"),
        ("jobs --coordinator tcp://127.0.0.1:1", "needs a key"),
    ],
)
def test_bad_usage_is_explained_and_starts_nothing(yard, words, complaint):
    yard.job(NOTHING)
    done = yard.ctl(*shlex.split(words), code=2)
    assert complaint in done.stderr
    assert done.stdout == ""
    assert not yard.state.exists()


def test_every_command_has_help_with_an_example(yard):
    names = re.findall(r"^  ([a-z]+)  +[A-Z]", yard.ctl("--help").stdout, re.MULTILINE)
    assert {"run", "down"} < set(names)
    for name in names:
        text = yard.ctl(name, "--help").stdout
        assert re.search(f"Examples?:\n  batchctl {name}", text)
        assert max(map(len, text.splitlines())) <= 80
    assert yard.ctl("help", "run").stdout == yard.ctl("run", "--help").stdout
    assert re.fullmatch(r"batchctl \d+\.\d+\.\d+\n", yard.ctl("--version").stdout)


def test_options_stand_anywhere(yard):
    settings = properties({"both": "#{systemProperties['a']}#{systemProperties['b']}"})
    yard.job(settings, step(batchlet("return job.properties.both .. job.parameters.c")))
    for words in ("--json run --new -D a=1 -Db=2 job.xml c=3", "run job.xml -Da=1 c=3 --json -D b=2 --new"):
        assert json.loads(yard.ctl(*words.split()).stdout)["steps"][0]["exitStatus"] == "123"
    yard.env["BATCH_JSON"] = "1"
    assert ids(json.loads(yard.ctl("executions").stdout)) == [2, 1]


@pytest.mark.parametrize("command", ["status", "wait", "stop", "abandon", "restart", "logs"])
def test_an_unknown_id_is_refused(yard, command):
    for number in (0, 99):
        done = yard.ctl("--json", command, number, code=4)
        assert (done.stdout, done.stderr) == ("", f"batchctl: there is no execution {number}\n")


# Launching


def test_run_prints_a_summary_and_submit_an_id(yard):
    yard.write("go", "")
    slow_copy(yard, 1234)
    done = yard.ctl("run", "job.xml")
    heading, row, _, headline, advice = done.stdout.splitlines()[-5:]
    assert heading.split() == ["STEP", "STATUS", "READ", "WRITTEN", "COMMITS", "TIME"]
    assert row.split()[:5] == ["s", "COMPLETED", "1,234", "1,234", "124"]
    assert heading.index("WRITTEN") + len("WRITTEN") == row.rindex("1,234") + len("1,234")
    assert headline.startswith("Execution 1 of j: COMPLETED")
    assert advice.endswith(": batchctl logs 1")
    assert done.stderr == ""
    assert "--new" in yard.ctl("submit", "job.xml", code=6).stderr
    assert yard.ctl("submit", "job.xml", "--new").stdout == "2\n"
    assert yard.json("wait", 2)["batchStatus"] == "COMPLETED"


def test_a_failure_ends_with_a_command_that_works(yard):
    yard.job(step(FAILS_UNLESS_MENDED))
    state = yard.env.pop("BATCH_STATE")
    done = yard.ctl("--state", state, "--json", "run", "job.xml", "month=3", code=1)
    yard.env["BATCH_STATE"] = state
    assert json.loads(done.stdout)["error"]["class"] == "test.fault"
    assert done.stderr.count("not yet") == 1
    suggested = shlex.split(done.stderr.splitlines()[-1].partition("with: ")[2])
    assert suggested == ["batchctl", "--state", state, "restart", "1"]
    second = yard.json(*suggested[1:], "mended=yes")
    assert (second["instanceId"], second["parameters"]) == (1, {"mended": "yes", "month": "3"})
    yard.ctl("restart", 2, code=4)


def test_restart_skips_and_reruns_steps(yard):
    yard.job(step(batchlet(""), id="first", next="second"), step(FAILS_UNLESS_MENDED, id="second"))
    yard.run(code=1)
    yard.ctl("restart", 1, "--skip-step", "third", code=2)
    assert yard.ctl("restart", 1, "--no-wait", "--rerun-step", "first", "--skip-step", "second").stdout == "2\n"
    second = yard.json("wait", 2)
    assert second["steps"][0]["stepName"] == "first"
    assert (second["rerunSteps"], second["skippedSteps"]) == (["first"], ["second"])
    assert second["launchedBy"] in yard.ctl("status", 2).stdout


def test_restart_uses_the_stored_job_if_its_file_is_gone(yard):
    yard.job(step(FAILS_UNLESS_MENDED))
    yard.run(code=1)
    yard.remove("job.xml")
    yard.ctl("restart", 1, "mended=yes")


def test_an_abandoned_execution_stays_ended(yard):
    yard.job(step(FAILS_UNLESS_MENDED))
    yard.run(code=1)
    assert yard.json("abandon", 1)["batchStatus"] == "ABANDONED"
    yard.ctl("wait", 1, code=1)
    yard.ctl("restart", 1, code=4)


def test_launches_at_once_get_their_own_next_number(yard):
    yard.job(NOTHING)
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: yard.run("--next", "n"), range(8)))
    assert sorted(int(run["parameters"]["n"]) for run in runs) == list(range(1, 9))
    yard.run("n=41")
    assert yard.run("--next", "n")["parameters"] == {"n": "42"}


def test_a_deployed_job_restarts_as_it_is_deployed_now(yard):
    yard.write("src/nightly.xml", job(step(FAILS_UNLESS_MENDED)))
    assert "no job is deployed" in yard.ctl("run", "nightly", code=2).stderr
    assert yard.json("deploy", "src/nightly.xml") == ["nightly"]
    yard.ctl("run", "nightly", code=1)
    yard.write("src/nightly.xml", job(returning("mended")))
    yard.ctl("deploy", "src/nightly.xml")
    yard.remove("src/nightly.xml")
    assert yard.json("restart", 1)["steps"][0]["exitStatus"] == "mended"
    assert yard.ctl("graph", "nightly", "--dot").stdout.startswith("digraph")


def test_one_faulty_file_fails_validate_and_deploys_nothing(yard):
    yard.job(NOTHING)
    yard.write("bad.xml", job(step(batchlet(""), next="nowhere")))
    done = yard.ctl("--json", "validate", "job.xml", "bad.xml", code=2)
    assert [verdict["valid"] for verdict in json.loads(done.stdout)] == [True, False]
    assert done.stderr.startswith("bad.xml:1: ")
    assert not yard.state.exists()
    yard.ctl("deploy", "job.xml", "bad.xml", code=2)
    assert yard.json("jobs") == []


# Looking


def test_listings_are_filtered_and_paged(yard):
    yard.job(step(FAILS_UNLESS_MENDED))
    for number, mended in enumerate(["yes", "no", "yes"]):
        yard.run(f"n={number}", f"mended={mended}", code=None)
    yard.write("other.xml", job(NOTHING, id="other"))
    yard.ctl("run", "other.xml")
    assert ids(yard.json("executions")) == [4, 3, 2, 1]
    assert ids(yard.json("executions", "job.xml", "--offset", 1, "--limit", 1)) == [2]
    assert ids(yard.json("executions", "j", "--status", "completed")) == [3, 1]
    assert [instance["instanceId"] for instance in yard.json("instances", "j", "--limit", 2)] == [3, 2]
    assert {row["jobName"]: row["instanceCount"] for row in yard.json("jobs")} == {"j": 3, "other": 1}
    assert [worker["name"] for worker in yard.json("workers")] == ["local"]
    assert yard.json("workers", "--offset", 1) == []
    heading, *rows = yard.ctl("executions").stdout.splitlines()
    assert [row[heading.index("STATUS") :].split()[0] for row in rows] == ["COMPLETED"] * 2 + ["FAILED", "COMPLETED"]


def test_users_text_never_acts_as_a_control_character(yard):
    hostile = "\x1b[2J\x07\r\x9b\u202e\x7f"
    yard.job(step(batchlet("local p = job.parameters.p print(p) step.exitStatus = p batch.raise('test.fault', p)")))
    commands = [("run", "job.xml", f"p={hostile}"), ("status", 1), ("logs", 1), ("executions",), ("instances",)]
    for words in [*commands, ("--json", "status", 1), (hostile,)]:
        done = yard.ctl(*words, code=None)
        assert "\\u001b[2J" in done.stdout + done.stderr
        assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    assert yard.json("status", 1)["parameters"] == {"p": hostile}


def test_logs_follow_to_the_end(yard):
    yard.job(step(batchlet(f"print('first') {AWAIT_GO} for n = 1, 5000 do print(n) end")))
    with started(yard, "logs", "-f", yard.submit()) as logs:
        assert logs.stdout.readline().endswith(" [local s] first\n")
        yard.write("go", "")
        lines = finish(logs, 0)[0].splitlines()
    assert [line.split()[-1] for line in lines] == [str(number) for number in range(1, 5001)]
    assert len(yard.json("logs", 1)) == 5001


# Waiting and stopping


def test_a_terminal_shows_progress_and_ctrl_c_stops_the_job(yard):
    slow_copy(yard, 20_000)
    with on_terminal(yard, "run", "job.xml") as screen:
        wait_for(lambda: re.search(r"\d+%  [\d,]+ rows  \d+/s  \S+ left", screen.text()), "the progress line")
        screen.press_ctrl_c()
        assert screen.exit_code() == 3
        assert "\x1b[33mSTOPPED" in screen.text()
        assert screen.text().endswith("batchctl restart 1\x1b[0m\r\n")
    yard.write("go", "")
    assert 0 < yard.run()["steps"][0]["metrics"]["readCount"] < 20_000
    assert yard.read("out.csv") == yard.read("in.csv")


def test_a_second_signal_forces_the_stop(yard):
    yard.job(stubborn_step())
    with started(yard, "--json", "run", "job.xml") as run:
        wait_for(lambda: yard.exists("arrived"))
        run.send_signal(signal.SIGTERM)
        wait_for(lambda: yard.json("status", 1)["batchStatus"] == "STOPPING")
        run.send_signal(signal.SIGTERM)
        output, errors = finish(run, 3)
    assert json.loads(output)["batchStatus"] == "STOPPED"
    assert "\x1b" not in errors


def test_ctrl_c_only_leaves_a_wait(yard):
    yard.job(held_step())
    with on_terminal(yard, "wait", yard.submit()) as screen:
        wait_for(lambda: "STARTED for" in screen.text() and yard.exists("arrived"))
        screen.press_ctrl_c()
        assert screen.exit_code() == 130
    assert yard.json("status", 1)["batchStatus"] == "STARTED"
    refusal = yard.ctl("run", "job.xml", "--state", "state", code=4)
    assert refusal.stderr.endswith(": batchctl --state state wait 1\n")
    yard.ctl("stop", 1)
    yard.ctl("wait", 1, code=3)
    yard.ctl("stop", 1, code=4)


# On a cluster


def test_run_rides_out_the_loss_of_its_coordinator(yard):
    yard.job(step(batchlet(f"{ARRIVE} {AWAIT_GO}")))
    yard.start_cluster(workers=1)
    with started(yard, "run", "job.xml") as run:
        wait_for(lambda: yard.exists("arrived"))
        yard.kill("coordinator")
        assert "waiting for it to come back" in run.stderr.readline()
        yard.start("coordinator")
        yard.write("go", "")
        assert finish(run, 0)[1] == ""


def test_a_standby_answers_once_the_leader_is_gone(yard):
    yard.job(NOTHING)
    yard.start_cluster(workers=1, coordinators=("one", "two"))
    yard.kill("one" if "leading" in yard.read("one.log") else "two")
    assert yard.run()["executionId"] == 1


def test_a_strange_key_is_told_apart_from_an_absent_coordinator(yard):
    yard.start_cluster(workers=1)
    yard.ctl("keygen", "keys", code=4)
    yard.use_key(yard.json("keygen", "others")["operator"])
    assert "does not accept this key" in yard.ctl("jobs", code=5).stderr
    yard.endpoints = f"tcp://127.0.0.1:{free_port()}"
    yard.use_key("keys/operator.key")
    assert f"no coordinator answers at {yard.endpoints}" in yard.ctl("jobs", code=5).stderr
