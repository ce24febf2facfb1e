"""The Slurm guide, on a host with Debian's Slurm."""

import json

import guides
import pytest
import roots
from jobxml import batchlet, element, job, step
from yard import wait_for

# The node claims two processors, whatever this machine has, and Slurm keeps away from its cgroups.
SETTINGS = """ClusterName=test
SlurmctldHost=login
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmctldLogFile=/var/log/slurm/slurmctld.log
SlurmdLogFile=/var/log/slurm/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=login CPUs=2
PartitionName=all Nodes=login Default=YES
"""
ASK = "export BATCH_COORDINATOR=tcp://login:5555 BATCH_KEY=~/cluster/keys/operator.key; batchctl --json"

# Each partition waits for the other, so one worker alone cannot finish.
MEET = """io.open("here-" .. step.partition, "w"):close()
    while not io.open("here-" .. 1 - step.partition) do batch.sleep(0.05) end"""


@pytest.fixture(scope="module")
def login(network, deb, depends):
    layers = roots.with_packages(roots.fresh(), "slurm-wlm munge")
    layers = roots.extend(layers, f"apt-get update -qq && apt-get satisfy -qq --no-install-recommends '{depends}'")
    host = network.add("login", layers, mounts=[(deb, f"/mnt/{deb.name}", "ro")])
    host.write("/etc/slurm/slurm.conf", SETTINGS)
    host.write("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    host.sh("dpkg -i /mnt/*.deb && useradd --create-home ann && service munge start && slurmctld && slurmd")
    wait_for(lambda: host.sh("sinfo --noheader --format=%T", code=None) == "idle", "Slurm's node")
    return host


def test_an_array_of_workers_runs_a_job_and_leaves_when_idle(login):
    login.write("/home/ann/job.xml", job(step(batchlet(MEET), element("partition", element("plan", partitions=2)))))
    [guide] = guides.blocks("deploy/slurm/README.md", "Slurm")
    login.sh(f"export BATCH_IDLE_EXIT=10s\n{guide}", "ann")
    partitions = json.loads(login.sh(f"{ASK} status 1", "ann"))["steps"][0]["partitions"]
    assert {partition["worker"] for partition in partitions} == {"slurm-1-1", "slurm-1-2"}

    wait_for(lambda: login.sh("squeue --noheader") == "", "the workers to leave")
    assert login.sh("squeue --noheader --states=all --format=%T").split() == ["COMPLETED", "COMPLETED"]
    assert json.loads(login.sh(f"{ASK} workers", "ann")) == []
