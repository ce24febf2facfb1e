"""deploy/cluster"""

import re
import shlex
import socket
import subprocess

import pytest
from jobxml import batchlet, step
from servers import free_port
from yard import BIN, PATIENCE, ROOT, wait_for

FOLDER = "it's a cluster"


def start(yard, *words):
    command = [ROOT / "deploy/cluster", "--dir", FOLDER, *map(str, words)]
    environment = {**yard.env, "BATCH_BIN": str(BIN)}
    return subprocess.Popen(
        command, cwd=yard.dir, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.fixture
def cluster(yard):
    def command(*words, code=0):
        process = start(yard, *words)
        printed, _ = process.communicate(timeout=3 * PATIENCE)
        assert process.returncode == code, printed
        return printed

    yield command
    yard.write("go", "")
    command("down")
    yard.env.pop("BATCH_COORDINATOR", None)


def bring_up(yard, cluster, workers, address="127.0.0.1"):
    printed = cluster("--listen", f"tcp://{address}:{free_port()}", "up", workers)
    yard.env.update(word.split("=", 1) for word in shlex.split(re.search("export (.*)", printed)[1]))
    return printed


def numbers(yard):
    return sorted(name.rpartition("-")[2] for name in yard.worker_names())


def test_up_scale_down_and_up_again(yard, cluster):
    printed = bring_up(yard, cluster, 2)
    assert numbers(yard) == ["1", "2"]
    yard.job(step(batchlet("")))
    yard.run()
    cluster("scale", 3)
    assert numbers(yard) == ["1", "2", "3"]
    cluster("scale", 1)
    wait_for(lambda: numbers(yard) == ["1"])

    assert "join" not in printed

    cluster("down")
    assert list((yard.dir / FOLDER).glob("*.pid")) == []
    assert "the cluster is down" in cluster("scale", 1, code=4)
    cluster("up", 0)
    yard.ctl("run", "job.xml", code=6)


def test_scaling_down_waits_for_running_work(yard, cluster):
    bring_up(yard, cluster, 1)
    yard.job(step(batchlet('io.open("begun", "w"):close() while not io.open("go") do batch.sleep(0.01) end')))
    execution = yard.submit()
    wait_for(lambda: yard.exists("begun"))
    with start(yard, "scale", 0) as scaling:
        wait_for(lambda: yard.json("workers")[0]["draining"])
        assert scaling.poll() is None
        yard.write("go", "")
        scaling.communicate()
    assert scaling.returncode == 0
    assert yard.json("wait", execution)["batchStatus"] == "COMPLETED"


def test_a_port_in_use_is_named_and_leaves_nothing_running(yard, cluster):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        printed = cluster("--listen", f"tcp://127.0.0.1:{taken.getsockname()[1]}", "up", 1, code=1)
    assert "Address already in use" in printed
    assert list((yard.dir / FOLDER).glob("*.pid")) == []


@pytest.mark.parametrize("words", ["", "up", "up -1", "up two", "up 1 2", "up 1000", "down 1", "start 1", "--listen"])
def test_bad_usage_makes_nothing(yard, cluster, words):
    assert "Usage:" in cluster(*words.split(), code=2)
    assert not yard.exists(FOLDER)


def test_another_worker_joins_as_told(yard, cluster):
    """The script does not know this spelling of loopback, and so takes it for an address that other hosts reach."""
    printed = bring_up(yard, cluster, 0, "0x7f.0.0.1")
    key = shlex.split(re.search("scp (.*)", printed)[1])[0].partition(":")[2]
    _, *options, _ = re.search("batch-worker .*", printed)[0].split()
    yard.start("guest", BIN / "batch-worker", *options, key, "--name", "guest", "--scratch", yard.dir)
    wait_for(lambda: "guest" in yard.worker_names())
