"""A cluster over TCP: keys, workers that come and go, coordinators that take over, and Redis's settings."""

import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlparse
from uuid import uuid4

import pytest
from jobxml import auto_mapper, batchlet, chunk, listeners, lua, processor, properties, ref, step
from servers import free_port
from yard import BIN, PATIENCE, descendants, signal_all, wait_for

ROWS = 4000
NUMBERS = "n\n" + "".join(f"{number}\n" for number in range(ROWS))
AWAIT_GATE = "while not io.open('gate') do batch.sleep(0.01) end"
MARK = "local f = io.open('marks', 'a'); f:write('x'); f:close()"


def gated_copy(yard):
    """Submits a copy in eight partitions, which hold still in their middles until the file `gate` exists."""
    yard.write("in.csv", NUMBERS)
    reader = ref("reader", "csvReader", file="in.csv", columns="n:int")
    hold = processor(f"if row.n % 500 == 250 then {MARK} {AWAIT_GATE} end")
    yard.job(step(chunk(reader, hold, ref("writer", "csvWriter", file="out.csv")), auto_mapper(8)))
    execution = yard.submit()
    await_marks(yard, 1)
    return execution


def gated_batchlet(yard):
    yard.job(step(batchlet(f"{MARK} {AWAIT_GATE}")))
    execution = yard.submit()
    await_marks(yard, 1)
    return execution


def await_marks(yard, count):
    wait_for(lambda: yard.exists("marks") and len(yard.read("marks")) >= count, f"{count} marks")


def finish(yard, execution):
    yard.write("gate", "")
    return yard.json("wait", execution)


def state_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def redis_says(yard, *words):
    port = str(urlparse(yard.redis_url).port)
    return subprocess.run(["redis-cli", "-p", port, *words], capture_output=True, text=True, check=True).stdout


def test_a_worker_that_joins_in_mid_job_takes_partitions(yard):
    yard.start_cluster(workers=1, lease="10s")
    execution = gated_copy(yard)
    yard.start_worker("late")
    await_marks(yard, 2)
    partitions = finish(yard, execution)["steps"][0]["partitions"]
    assert {partition["worker"] for partition in partitions} == {"w1", "late"}
    assert yard.read("out.csv") == NUMBERS


@pytest.mark.parametrize("how", ["command", "signal"])
def test_a_drained_worker_finishes_what_it_has_and_leaves(yard, how):
    yard.start_cluster(lease="10s")
    execution = gated_copy(yard)
    await_marks(yard, 2)
    if how == "command":
        yard.ctl("drain", "w1")
    else:
        yard.daemons["w1"].terminate()
    wait_for(lambda: [worker["name"] for worker in yard.json("workers") if worker["draining"]] == ["w1"])
    partitions = finish(yard, execution)["steps"][0]["partitions"]
    assert [partition["worker"] for partition in partitions].count("w1") == 1
    assert {partition["attempts"] for partition in partitions} == {1}
    assert yard.daemons["w1"].wait(PATIENCE) == 0
    wait_for(lambda: yard.worker_names() == ["w2"])
    assert "w9" in yard.ctl("drain", "w9", code=4).stderr


def test_a_lost_workers_partition_moves_within_the_execution(yard):
    yard.start_cluster()
    execution = gated_copy(yard)
    await_marks(yard, 2)
    yard.kill("w1")
    done = finish(yard, execution)
    assert max(partition["attempts"] for partition in done["steps"][0]["partitions"]) >= 2
    assert done["steps"][0]["metrics"]["writeCount"] == ROWS
    assert yard.read("out.csv") == NUMBERS
    assert yard.hidden_files() == []


def test_a_worker_replaces_its_namesake(yard):
    yard.start_cluster(workers=1)
    first = yard.daemons.pop("w1")
    yard.start("w1")
    assert first.wait(PATIENCE) == 1
    assert "another worker has started under this name" in yard.read("w1.log")
    assert yard.worker_names() == ["w1"]


def test_an_idle_worker_leaves(yard):
    yard.start_cluster(workers=0)
    wait_for(lambda: yard.ctl("workers", code=None).returncode == 0)
    yard.start_worker("brief", "--idle-exit", "2s")
    assert yard.daemons["brief"].wait(PATIENCE) == 0


def test_a_standby_adopts_a_running_batchlet(yard):
    yard.start_cluster(workers=1, coordinators=("a", "b"), lease="2s")
    execution = gated_batchlet(yard)
    yard.kill("a" if "leading" in yard.read("a.log") else "b")
    assert finish(yard, execution)["batchStatus"] == "COMPLETED"
    assert yard.read("marks") == "x"


def test_job_listeners_run_beside_the_coordinator_and_keep_their_globals(yard):
    yard.start_cluster(workers=1, lease="10s")
    listener = "function beforeJob() seen = 'kept' end function afterJob() job.exitStatus = seen print('bye') end"
    yard.job(listeners(lua("listener", listener)), step(batchlet("")))
    done = yard.run()
    assert done["exitStatus"] == "kept"
    assert [line["worker"] for line in yard.json("logs", done["executionId"])] == ["(coordinator)"]
    assert yard.worker_names() == ["w1"]


def test_attempts_that_resolve_different_targets_fail_before_writing(yard):
    yard.start_cluster(workers=0, lease="10s")
    for name in ("east", "west"):
        yard.env["TARGET"] = f"{name}.csv"
        yard.start_worker(name)
    yard.write("in.csv", NUMBERS)
    writer = ref("writer", "csvWriter", file="#{systemProperties['TARGET']}")
    yard.job(step(chunk(ref("reader", "csvReader", file="in.csv"), writer), auto_mapper(2)))
    message = yard.run(code=1)["error"]["message"]
    assert all(word in message for word in ('"file"', "worker east", "worker west"))
    assert not yard.exists("east.csv") and not yard.exists("west.csv")


@pytest.mark.parametrize("command", [["run", "job.xml"], ["stop", 1], ["abandon", 1], ["restart", 1], ["drain", "w1"]])
def test_a_viewer_may_only_look(yard, command):
    yard.start_cluster(workers=1)
    yard.job(step(batchlet("")))
    yard.use_key("keys/viewer.key")
    assert "not allowed" in yard.ctl(*command, code=4).stderr
    assert yard.json("executions") == []
    yard.use_key("keys/worker.key")
    yard.ctl("executions", code=4)


@pytest.mark.parametrize("role", ["worker", "operator", "coordinator"])
def test_a_key_is_replaced_and_revoked_under_a_running_job(yard, role):
    yard.start_cluster(workers=1, lease="10s")
    execution = gated_batchlet(yard)
    shutil.copytree(yard.dir / "keys", yard.dir / "old")
    yard.ctl("keygen", "keys", "--replace", role, "--revoke", role)
    wait_for(lambda: "now applies" in yard.read("coordinator.log"))
    assert finish(yard, execution)["batchStatus"] == "COMPLETED"
    assert yard.read("marks") == "x"
    if role == "worker":
        yard.start("thief", BIN / "batch-worker", "--coordinator", yard.endpoints, "--key", yard.dir / "old/worker.key")
        wait_for(lambda: "does not accept this key" in yard.read("thief.log"))
        assert yard.worker_names() == ["w1"]
    else:
        yard.use_key("old/operator.key")
        yard.ctl("workers", code=5)


def test_a_port_is_never_opened_without_a_key(yard):
    port = free_port()
    command = [BIN / "batch-coordinator", "--listen", f"tcp://127.0.0.1:{port}", "--redis", "redis://127.0.0.1:1"]
    done = subprocess.run(command, env=yard.env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2 and "--key" in done.stderr
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (["--appendonly", "no"], "appendonly yes"),
        (["--appendfsync", "everysec"], "appendfsync always"),
        (["--maxmemory-policy", "allkeys-lru"], "maxmemory-policy noeviction"),
        (["--no-appendfsync-on-rewrite", "yes"], "no-appendfsync-on-rewrite no"),
        (["--requirepass", "unknown"], "NOAUTH"),
    ],
)
def test_an_unfit_redis_is_refused_by_name(yard, settings, named):
    yard.ctl("keygen", "keys")
    yard.start_redis(*settings)
    yard.start_coordinator("coordinator", f"tcp://127.0.0.1:{free_port()}")
    assert yard.daemons["coordinator"].wait(PATIENCE) == 2
    assert named in yard.read("coordinator.log")


@pytest.mark.parametrize(
    ("settings", "login"),
    [
        (["--requirepass", "p@ss/w0rd"], ":p%40ss%2Fw0rd"),
        (
            ["--user", "default", "off", "--user", "batch", "on", ">w0rd", "~batchyard:*", "+@all", "-config"],
            "batch:w0rd",
        ),
    ],
)
def test_redis_passwords_and_users_work_and_are_never_logged(yard, settings, login):
    yard.ctl("keygen", "keys")
    yard.start_redis(*settings)
    yard.redis_url = yard.redis_url.replace("//", f"//{login}@") + "/3"
    yard.endpoints = f"tcp://127.0.0.1:{free_port()}"
    yard.start_coordinator("coordinator", yard.endpoints)
    yard.use_key("keys/operator.key")
    yard.start_worker("w1")
    yard.job(step(batchlet("")))
    yard.run()
    yard.kill("redis")
    wait_for(lambda: "Redis at redis://" in yard.read("coordinator.log"))
    assert "w0rd" not in yard.read("coordinator.log")


def test_what_scripts_make_of_a_secret_reaches_redis_only_encrypted(yard):
    yard.start_cluster(workers=1, lease="10s")
    mapper = lua("mapper", "function mapPartitions() return {properties = {{p = job.parameters.token}}} end")
    keep = "step.persistent = job.parameters.token -- postgresql://u:inthefile@h/d"
    yard.job(
        '<parameters><parameter name="token" secret="true"/></parameters>',
        step(batchlet("job.persistent.t = job.parameters.token"), id="a", next="b"),
        step(batchlet(keep), f"<partition>{mapper}</partition>", id="b", next="c"),
        step(batchlet("assert(io.open('gate')) return tostring(#job.persistent.t)"), id="c"),
    )
    failed = yard.run("token=opensesame", code=1)
    yard.write("gate", "")
    assert yard.json("restart", failed["executionId"])["steps"][0]["exitStatus"] == "10"
    stored = b"".join(file.read_bytes() for file in (yard.dir / "appendonlydir").iterdir())
    assert b"batchyard:execution:2" in stored
    assert b"opensesame" not in stored and b"inthefile" not in stored


def test_purge_spares_what_can_be_restarted_and_remembers_what_completed(yard):
    yard.start_cluster(workers=1, lease="10s")
    yard.job(step(batchlet("print('hello') assert(job.parameters.day ~= 'bad' or io.open('gate'))")))
    good, bad = yard.run("day=good"), yard.run("day=bad", code=1)
    assert yard.json("purge", "--older-than", "1h") == {"instances": 0, "executions": 0}
    assert yard.json("purge", "--older-than", "0s") == {"instances": 1, "executions": 1}
    assert [execution["executionId"] for execution in yard.json("executions")] == [bad["executionId"]]
    yard.ctl("status", good["executionId"], code=4)
    yard.ctl("run", "job.xml", "day=good", code=6)

    yard.write("gate", "")
    yard.remove("job.xml")
    yard.ctl("restart", bad["executionId"])
    assert yard.json("purge", "--older-than", "0s") == {"instances": 1, "executions": 2}
    assert yard.json("instances") == []
    kinds = {key.split(":")[1] for key in redis_says(yard, "keys", "*").split()}
    assert kinds <= {"repository", "leader", "lease", "mark", "instance", "names", "jobs"}


def test_what_redis_has_lost_is_written_back(yard):
    yard.start_cluster(workers=1, lease="10s")
    yard.job(step(batchlet(MARK)))
    yard.run("day=1")
    shutil.copytree(yard.dir / "appendonlydir", yard.dir / "backup")
    yard.run("day=2")
    yard.kill("redis")
    shutil.rmtree(yard.dir / "appendonlydir")
    (yard.dir / "backup").rename(yard.dir / "appendonlydir")
    yard.start("redis")
    wait_for(lambda: "writing back" in yard.read("coordinator.log"))
    yard.ctl("run", "job.xml", "day=2", code=6)
    assert yard.read("marks") == "xx"


def test_a_piped_run_says_which_worker_it_waits_for(yard):
    yard.start_cluster(workers=1, lease="10s")
    yard.job(step(properties({"batch.workers": "gpu"}), batchlet("")))
    command = yard.command("run", "job.xml")
    with subprocess.Popen(command, cwd=yard.dir, env=yard.env, stderr=subprocess.PIPE, text=True) as run:
        note = run.stderr.readline()
        yard.start_worker("big", "--label", "gpu")
    assert 'waiting for a worker labelled "gpu"' in note
    assert run.returncode == 0


def test_what_is_logged_while_no_coordinator_is_there_is_kept(yard):
    yard.start_cluster(workers=1)
    yard.job(step(batchlet(f"print('before') {MARK} {AWAIT_GATE} print('meanwhile') {MARK}")))
    execution = {"executionId": yard.submit()}
    wait_for(lambda: yard.log(execution) == ["before"])
    yard.kill("coordinator")
    yard.daemons["w1"].terminate()
    wait_for(lambda: "no coordinator answers" in yard.read("w1.log"))
    yard.write("gate", "")
    await_marks(yard, 2)
    yard.start("coordinator")
    yard.ctl("wait", execution["executionId"])
    assert yard.log(execution)[-1] == "meanwhile"
    assert yard.daemons["w1"].wait(PATIENCE) == 0


def test_a_frozen_executor_ends_with_its_worker(yard):
    yard.start_cluster(workers=1, lease="60s")
    gated_batchlet(yard)
    executors = descendants(yard.daemons["w1"].pid)
    signal_all(executors, signal.SIGSTOP)
    wait_for(lambda: {state_of(pid) for pid in executors} == {"T"})
    yard.daemons["w1"].kill()
    wait_for(lambda: {state_of(pid) for pid in executors} <= {"Z", None}, "the executors to end")


def test_the_last_worker_is_shut_out_when_it_freezes(yard):
    yard.start_cluster(workers=1)
    yard.write("in.csv", NUMBERS)
    reader = ref("reader", "csvReader", file="in.csv", columns="n:int")
    writer = ref("writer", "sqlWriter", url="sqlite:out.db", table="t", create="true")
    yard.job(step(chunk(reader, processor(f"if row.n == 25 then {MARK} {AWAIT_GATE} end"), writer)))
    execution = yard.submit()
    await_marks(yard, 1)
    supervisor, *executors = yard.processes("w1")
    signal_all([supervisor], signal.SIGSTOP)
    yard.ctl("stop", execution)
    stopped = yard.json("wait", execution, code=3)
    assert stopped["steps"][0]["metrics"]["writeCount"] == 20
    assert not any("could not shut out" in line for line in yard.log(stopped))
    yard.write("gate", "")
    signal_all([supervisor], signal.SIGCONT)
    wait_for(lambda: any(state_of(pid) in (None, "Z") for pid in executors), "the end of the lost attempt")
    assert yard.sqlite("SELECT count(*) FROM t") == [(20,)]


@pytest.mark.parametrize("url", ["redis://w0rd@127.0.0.1:1", "redis://127.0.0.1:1?db=3&pass=w0rd"])
def test_no_part_of_a_redis_url_is_ignored(yard, url):
    yard.ctl("keygen", "keys")
    yard.redis_url = url
    yard.start_coordinator("coordinator", f"tcp://127.0.0.1:{free_port()}")
    assert yard.daemons["coordinator"].wait(PATIENCE) == 2
    assert "not a URL of Redis" in yard.read("coordinator.log") and "w0rd" not in yard.read("coordinator.log")


@pytest.mark.parametrize("endpoint", ["tcp://127.0.0.1:109999", "tcp://127.0.0.1:5O55", "ipc://{}/mine"])
def test_a_mistyped_endpoint_is_refused(yard, endpoint):
    yard.ctl("keygen", "keys")
    yard.write("mine", "mine")
    yard.redis_url = f"unix:{yard.dir}/none"
    yard.start_coordinator("coordinator", endpoint.format(yard.dir))
    assert yard.daemons["coordinator"].wait(PATIENCE) == 2
    assert endpoint.format(yard.dir) in yard.read("coordinator.log")
    assert yard.read("mine") == "mine"


def test_an_abstract_socket_needs_a_key(yard):
    yard.ctl("keygen", "keys")
    yard.start_redis()
    yard.endpoints = f"ipc://@batchyard-{uuid4().hex}"
    yard.start_coordinator("coordinator", yard.endpoints)
    assert "needs a key" in yard.ctl("--coordinator", yard.endpoints, "jobs", code=2).stderr
    yard.use_key("keys/viewer.key")
    assert yard.json("jobs") == []
    assert "not allowed" in yard.ctl("purge", "--older-than", "1d", code=4).stderr
