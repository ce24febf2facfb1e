"""The operations manual's Sentinel settings, on three hosts."""

import re

import guides
from jobxml import batchlet, job, step
from yard import ROOT, wait_for

MANUAL = "docs/operations.md"
COORDINATORS = "--coordinator tcp://head:5555,tcp://node1:5555"


def start_redis(host):
    [durable] = guides.blocks(MANUAL, "Redis", "")
    [sentinel] = guides.blocks(MANUAL, "Sentinel", "")
    role = "" if host.name == "head" else "replicaof head 6379\n"
    host.write("/redis/redis.conf", f"{durable}{role}requirepass PASSWORD\nmasterauth PASSWORD\n")
    host.write("/redis/sentinel.conf", sentinel)
    host.sh(
        "cd /redis; redis-server ./redis.conf --daemonize yes; redis-server ./sentinel.conf --sentinel --daemonize yes"
    )


def knows_the_others(host):
    facts = host.sh("REDISCLI_AUTH=PASSWORD redis-cli -p 26379 info sentinel", code=None)
    return "slaves=2,sentinels=3" in facts


def test_jobs_run_on_after_the_loss_of_the_leader_and_its_redis(network, image):
    shared = network.folder / "shared"
    shared.mkdir()
    (shared / "job.xml").write_text(job(step(batchlet(""))))
    head, node1, node2 = hosts = [
        network.add(name, image.layers, mounts=[(shared, "/data", "rw")]) for name in ("head", "node1", "node2")
    ]
    for host in hosts:
        start_redis(host)
    wait_for(lambda: all(map(knows_the_others, hosts)), "the Sentinels")

    head.sh("batchctl keygen /data")
    setting = re.search(r"`(BATCH_REDIS=redis\+sentinel.*)`", (ROOT / MANUAL).read_text())[1]
    coordinator = f"{setting} batch-coordinator --listen tcp://0.0.0.0:5555 --key /data/coordinator.key >/log 2>&1 &"
    batchctl = f"cd /data && batchctl {COORDINATORS} --key operator.key"
    head.sh(coordinator)
    node2.sh(f"batch-worker {COORDINATORS} --key /data/worker.key >/log 2>&1 &")
    node2.sh(f"{batchctl} run job.xml night=1")
    node1.sh(coordinator)

    head.close()
    wait_for(lambda: "leading" in node1.sh("cat /log"), "the standby to lead")
    node2.sh(f"{batchctl} run job.xml night=1", code=6)
    node2.sh(f"{batchctl} run job.xml night=2")
