"""What the daemons tell the systems that run them: log lines, systemd's notifications, and answers to probes."""

import json
import signal
import socket
import subprocess
import threading
from datetime import datetime

import pytest
from jobxml import batchlet, listeners, lua, step
from servers import free_port
from yard import BIN, PATIENCE, wait_for


def ask(yard, program, *words):
    return subprocess.run(
        [BIN / program, *map(str, words)], env=yard.env, capture_output=True, text=True, timeout=PATIENCE
    )


def probe(yard, question, program="batch-worker"):
    done = ask(yard, program, "--health-socket", yard.dir / "health", "--probe", question)
    return done.returncode, done.stdout.strip()


def json_lines(text):
    lines = [json.loads(line) for line in text.splitlines()]
    assert all(datetime.fromisoformat(line["time"].replace("Z", "+00:00")) for line in lines)
    return {(line["program"], line["level"], line["message"]) for line in lines}


def test_every_line_is_json_when_asked(yard):
    yard.env["BATCH_LOG_FORMAT"] = "json"
    yard.start_cluster(workers=0, lease="10s")
    yard.start_worker("w1")
    yard.start_worker('say "hi"\n')
    yard.job(listeners(lua("listener", "function beforeJob() end")), step(batchlet("")))
    yard.run()
    lines = json_lines(yard.read("coordinator.log"))
    assert ("batch-coordinator", "info", "execution 1 of j is COMPLETED") in lines
    assert ("batch-worker", "info", f"working for {yard.endpoints} as (coordinator)") in lines
    assert any(message.startswith('worker say "hi"\n joined') for _, _, message in lines)
    assert ("batch-worker", "info", f"working for {yard.endpoints} as w1") in json_lines(yard.read("w1.log"))


def test_a_name_cannot_start_a_line_of_the_text_log(yard):
    yard.start_cluster(workers=0)
    yard.start_worker("w\nforged\x1b")
    assert "worker w\\nforged\\u001b joined" in yard.read("coordinator.log")


def test_a_fatal_error_is_json_too(yard):
    done = ask(yard, "batch-worker", "--log-format", "json", "--coordinator", "ipc://x", "--slots", "many")
    assert done.returncode == 2
    assert json_lines(done.stderr) == {("batch-worker", "error", '--slots must be from 1 to 4096, not "many"')}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--log-format", "xml"], '--log-format must be text or json, not "xml"'),
        (["--probe", "well"], '--probe must be live or ready, not "well"'),
        (["--probe", "live"], "--probe needs the --health-socket"),
        (["--probe", "live", "--health-socket", "x" * 108], "longer than the 107 bytes"),
    ],
)
def test_mistakes_are_named(yard, words, message):
    done = ask(yard, "batch-coordinator", *words)
    assert done.returncode == 2 and message in done.stderr


def test_a_variable_for_workers_does_not_end_the_coordinator(yard):
    yard.env["BATCH_IDLE_EXIT"] = "1ms"
    yard.start_cluster(workers=0)
    yard.await_log("coordinator", "leading")
    assert (
        ask(yard, "batch-worker", "--coordinator", yard.endpoints, "--key", yard.dir / "keys/worker.key").returncode
        == 0
    )
    assert yard.json("executions") == []


class Systemd:
    """The socket on which systemd hears from a service. A daemon would block if it were not read at once."""

    def __init__(self, path):
        self.wrapper = ["env", f"NOTIFY_SOCKET={path}", "WATCHDOG_USEC=400000"]
        self.heard = []
        self._path = str(path)
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(self._path)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self):
        while message := self._socket.recv(4096):
            self.heard.append(message.decode())

    def close(self):
        """Returns all that it has heard."""
        self._socket.sendto(b"", self._path)
        self._listener.join()
        self._socket.close()
        return self.heard


@pytest.mark.parametrize("name", ["coordinator", "w1"])
def test_systemd_hears_of_start_life_and_end(yard, name):
    systemd = Systemd(yard.dir / "notify")
    yard.wrappers[name] = systemd.wrapper
    yard.start_cluster(workers=1)
    wait_for(lambda: systemd.heard.count("WATCHDOG=1") >= 2, "the watchdog to be fed")
    yard.daemons[name].terminate()
    assert yard.daemons[name].wait(PATIENCE) == 0
    heard = systemd.close()
    assert heard[0].startswith("STATUS=") and heard[1] == "READY=1" and heard[-1] == "STOPPING=1"


def test_a_coordinator_that_refuses_its_redis_was_never_ready(yard):
    yard.ctl("keygen", "keys")
    yard.start_redis("--appendonly", "no")
    yard.await_log("redis", "Ready to accept")
    systemd = Systemd(yard.dir / "notify")
    yard.wrappers["coordinator"] = systemd.wrapper
    yard.start_coordinator("coordinator", f"tcp://127.0.0.1:{free_port()}")
    assert yard.daemons["coordinator"].wait(PATIENCE) == 2
    assert systemd.close() == []


def test_a_standby_is_ready_while_it_reaches_redis(yard):
    yard.start_cluster(workers=0, lease="1h")
    yard.await_log("coordinator", "leading")
    yard.env["BATCH_HEALTH_SOCKET"] = str(yard.dir / "health")
    yard.start_coordinator("standby", f"tcp://127.0.0.1:{free_port()}")
    wait_for(lambda: probe(yard, "ready", "batch-coordinator") == (0, "standing by: another coordinator leads"))
    yard.kill("redis")
    wait_for(lambda: probe(yard, "ready", "batch-coordinator")[0] == 1)
    assert probe(yard, "live", "batch-coordinator")[0] == 0


def test_a_worker_is_live_while_it_runs_and_ready_while_it_has_a_coordinator(yard):
    yard.start_cluster(workers=0)
    yard.start_worker("w1", "--health-socket", yard.dir / "health")
    wait_for(lambda: probe(yard, "ready") == (0, "taking work"))
    yard.kill("coordinator")
    wait_for(lambda: probe(yard, "ready") == (1, "waiting for a coordinator"))
    assert probe(yard, "live") == (0, "waiting for a coordinator")
    yard.kill("w1")
    assert probe(yard, "live") == (1, "")
    yard.start("w1")
    wait_for(lambda: probe(yard, "live")[0] == 0, "a worker on the socket that the killed one left")

    rival = ask(yard, "batch-worker", "--coordinator", f"ipc://{yard.dir}/none", "--health-socket", yard.dir / "health")
    assert rival.returncode == 2 and "Address already in use" in rival.stderr
    assert probe(yard, "live")[0] == 0
    yard.daemons["w1"].terminate()
    assert yard.daemons["w1"].wait(PATIENCE) == 0
    assert not yard.exists("health")


def test_a_health_socket_never_replaces_a_file(yard):
    path = yard.write("health", "mine")
    assert ask(yard, "batch-worker", "--coordinator", f"ipc://{yard.dir}/none", "--health-socket", path).returncode == 2
    assert yard.read("health") == "mine"


def test_the_first_signal_spares_the_work_of_a_worker_that_was_told_to_drain(yard):
    yard.start_cluster(workers=0, lease="10s")
    yard.start_worker("w1", "--health-socket", yard.dir / "health")
    yard.job(step(batchlet('io.open("begun", "w"):close() while not io.open("go") do batch.sleep(0.01) end')))
    execution = yard.submit()
    wait_for(lambda: yard.exists("begun"))
    yard.ctl("drain", "w1")
    wait_for(lambda: probe(yard, "live") == (0, "draining"))
    yard.daemons["w1"].send_signal(signal.SIGTERM)
    yard.await_log("w1", "finishing 1 tasks")
    yard.write("go", "")
    assert yard.json("wait", execution)["batchStatus"] == "COMPLETED"
    assert yard.daemons["w1"].wait(PATIENCE) == 0
