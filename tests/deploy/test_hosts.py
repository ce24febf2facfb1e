"""The multi-host guide on three hosts that boot systemd, and then the units and the operations manual."""

import json
import re

import guides
import pytest
import roots
from hosts import SYSTEMD, run
from jobxml import batchlet, job, step
from yard import wait_for

UNITS = [f"batchyard-{name}.service" for name in ("redis", "coordinator", "worker", "web", "nightly@x")]
NIGHTLY = "batchyard-nightly@payroll.service"

# Unlike a container, these hosts let a package start its service.
A_SERVER = """
useradd --create-home --shell /bin/bash ann
echo 'ann ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ann
runuser --login ann -c 'mkdir .ssh && ssh-keygen -q -N "" -f .ssh/id_rsa'
cp -p ~ann/.ssh/id_rsa.pub ~ann/.ssh/authorized_keys
echo 'StrictHostKeyChecking accept-new' >/etc/ssh/ssh_config.d/new-hosts.conf
rm /usr/sbin/policy-rc.d
"""

# Holds every writer of the table to come after its first chunk, until there is a row in "gate".
HOLD_WRITERS = """
create table gate (open bool);
create function await_gate() returns trigger language plpgsql security definer as $$ begin
    while exists (select from payroll) and not exists (select from gate) loop perform pg_sleep(0.1); end loop;
    return null;
end $$;
create function guard() returns event_trigger language plpgsql as $$ begin
    if exists (select from pg_event_trigger_ddl_commands() where object_identity = 'public.payroll') then
        create trigger held before insert on payroll for each statement execute function await_gate();
    end if;
end $$;
create event trigger guard on ddl_command_end when tag in ('CREATE TABLE') execute function guard();
"""


@pytest.fixture(scope="module")
def hosts(network, deb, depends):
    """With no network, they find what the package depends on in apt's cache."""
    layers = roots.with_packages(roots.fresh(), "systemd dbus sudo openssh-server curl")
    download = f"apt-get update -qq && apt-get satisfy -qq --download-only '{depends}, ca-certificates'"
    layers = roots.extend(roots.extend(layers, download), A_SERVER)
    shared = network.folder / "shared"
    shared.mkdir()
    mounts = [(shared, "/srv/batchyard", "rw"), (deb, f"/home/ann/{deb.name}", "ro")]
    return {name: network.add(name, layers, SYSTEMD, mounts) for name in ("head", "node1", "node2")}


def follow(hosts, heading, instead=None):
    for block in guides.blocks("docs/cluster.md", heading):
        for name in instead or guides.hosts_of(block):
            hosts[name].sh(block, "ann")


def ctl(hosts, words, code=0):
    return json.loads(hosts["head"].sh(f"cd /srv/batchyard && batchctl --json {words}", "ann", code))


def workers_of(hosts, execution):
    steps = ctl(hosts, f"status {execution}")["steps"]
    return {partition["worker"] for each in steps for partition in each["partitions"]} - {None}


def show(host, unit, name):
    return host.sh(f"systemctl show --value --property={name} {unit}")


@pytest.fixture(scope="module")
def installed(hosts):
    """Returns the units that were active or enabled on head after the first step."""
    follow(hosts, "1. Install")
    return hosts["head"].sh("systemctl list-units --type=service,timer && systemctl list-unit-files --state=enabled")


@pytest.fixture(scope="module")
def cluster(hosts, installed, db):
    db.sql(HOLD_WRITERS)
    follow(hosts, "2. Start the coordinator")
    follow(hosts, "3. Start a worker")
    follow(hosts, "4. Launch payroll")
    wait_for(
        lambda: db.sql("select count(*) from pg_stat_activity where wait_event = 'PgSleep'") != "0", "a held writer"
    )
    assert workers_of(hosts, 1) == {"node1"}
    follow(hosts, "3. Start a worker", instead=["node2"])
    wait_for(lambda: "node2" in workers_of(hosts, 1), "node2 to take a partition")
    db.sql("insert into gate values (true)")
    follow(hosts, "5. Add a worker")
    return hosts


def test_installing_starts_nothing(installed):
    assert "ssh.service" in installed and not re.search(
        r"(batchyard|redis)\S*\.(service|timer) +(loaded|enabled)", installed
    )


def test_the_guide_runs_payroll_and_a_worker_joins_in_mid_job(cluster, db):
    assert workers_of(cluster, 1) == {"node1", "node2"}
    paid = db.sql("select count(*), count(distinct id), min(net), max(net) from payroll where id > 0")
    assert paid == "2000000|2000000|3080.44|3080.44"


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_finds_a_unit_sound_and_hardened(hosts, installed, unit):
    assert hosts["head"].sh(f"systemd-analyze verify --man=no {unit} batchyard-nightly@x.timer 2>&1") == ""
    hosts["head"].sh(f"systemd-analyze security --threshold=20 {unit}")


def test_the_watchdog_replaces_a_daemon_that_hangs(cluster):
    node, unit = cluster["node2"], "batchyard-worker"
    node.write(f"/run/systemd/system/{unit}.service.d/quick.conf", "[Service]\nWatchdogSec=3\nWatchdogSignal=KILL\n")
    node.sh(f"systemctl daemon-reload && systemctl restart {unit} && systemctl kill --kill-whom=main -s STOP {unit}")
    wait_for(lambda: show(node, unit, "NRestarts") != "0" and show(node, unit, "StatusText") == "taking work")
    assert "Watchdog timeout" in node.sh(f"journalctl -u {unit}")
    node.sh(f"rm -r /run/systemd/system/{unit}.service.d && systemctl daemon-reload && systemctl restart {unit}")


def test_stopping_a_worker_drains_it_and_its_jobs_are_confined(cluster):
    head = cluster["head"]
    body = """assert(not io.open("/home/ann/.profile") and not io.open("/etc/batchyard/keys/mine", "w"))
        io.open("begun", "w"):close() while not io.open("go") do batch.sleep(0.05) end"""
    head.write("/srv/batchyard/slow.xml", job(step(batchlet(body))))
    execution = ctl(cluster, "submit slow.xml")["executionId"]
    wait_for(lambda: "begun" in head.sh("ls /srv/batchyard"), "the batchlet")
    [node] = [cluster[worker["name"]] for worker in ctl(cluster, "workers") if worker["busy"]]
    node.sh("systemctl stop --no-block batchyard-worker")
    wait_for(lambda: show(node, "batchyard-worker", "StatusText") == "draining")
    head.sh("touch /srv/batchyard/go")
    ctl(cluster, f"wait {execution}")
    wait_for(lambda: show(node, "batchyard-worker", "ActiveState") == "inactive")
    node.sh("systemctl start batchyard-worker")


def test_a_confined_worker_loads_a_plugin(cluster, stages, network):
    [include] = stages["build"].find("/src/build/include")
    cluster["head"].sh("cd /srv/batchyard && cp -r /usr/share/batchyard/examples/plugin . && chmod g+w plugin", "ann")
    folder = network.folder / "shared/plugin"
    run("cc", "-shared", "-fPIC", f"-I{include}", folder / "iban.c", "-o", folder / "iban.so")
    script = "cd /srv/batchyard/plugin && batchctl run accounts.xml input=accounts.csv && cat checked.csv"
    assert "4,NL91ABNA0417164300,NL" in cluster["head"].sh(script, "ann")


def test_a_failed_night_waits_resumes_and_is_not_run_twice(cluster, db):
    head = cluster["head"]
    head.sh(*guides.blocks("deploy/systemd/README.md", "A nightly job"), "ann")
    assert "04:00" in show(head, "batchyard-nightly@payroll.timer", "NextElapseUSecRealtime")
    today = "/srv/batchyard/salaries-$(date +%F).csv"
    head.sh(f"printf 'id,base\\n-1,100\\n-2,none\\n' >{today} && ! systemctl start {NIGHTLY}")
    assert (show(head, NIGHTLY, "ActiveState"), show(head, NIGHTLY, "ExecMainStatus")) == ("failed", "1")
    head.sh(f"sed -i s/none/200/ {today} && systemctl start {NIGHTLY} && systemctl start {NIGHTLY}")
    assert (show(head, NIGHTLY, "Result"), show(head, NIGHTLY, "ExecMainStatus")) == ("success", "6")
    assert db.sql("select count(*) from payroll where id < 0") == "2"


def test_a_night_with_no_coordinator_is_tried_again(cluster):
    head, unit = cluster["head"], "batchyard-nightly@empty.service"
    head.write("/srv/batchyard/empty.xml", job(step(batchlet("")), id="empty"))
    ctl(cluster, "deploy empty.xml")
    head.write(f"/run/systemd/system/{unit}.d/quick.conf", "[Service]\nRestartSec=1\n")
    head.sh(f"systemctl daemon-reload && systemctl stop batchyard-coordinator && systemctl start --no-block {unit}")
    wait_for(lambda: show(head, unit, "NRestarts") != "0", "another try")
    head.sh("systemctl start batchyard-coordinator")
    wait_for(lambda: show(head, unit, "ActiveState") == "inactive", "the job")
    [execution] = ctl(cluster, "executions empty")
    assert (execution["batchStatus"], execution["parameters"]) == ("COMPLETED", {"day": head.sh("date +%F")})


def test_the_console_takes_its_token_and_keeps_it_out_of_the_journal(cluster):
    head = cluster["head"]
    head.sh(*guides.blocks("deploy/systemd/README.md", "The console"), "ann")
    token = head.sh("cut -d = -f 2 /etc/batchyard/web.env")
    fetch = f"curl -sf -H 'Authorization: Bearer {token}' http://127.0.0.1:8080/metrics"
    wait_for(lambda: "batchyard_workers 2" in head.sh(fetch, code=None), "the metrics")
    assert token not in head.sh("journalctl -u batchyard-web")


def test_a_backup_restores_the_history(cluster):
    head = cluster["head"]
    back_up, restore = guides.blocks("docs/operations.md", "Backup and restore")
    history = ctl(cluster, "executions")
    head.sh(back_up, "ann")
    head.sh("systemctl stop batchyard-coordinator batchyard-redis && rm -r /var/lib/batchyard-redis/*")
    head.sh(restore, "ann")
    head.sh("systemctl start batchyard-coordinator")
    assert ctl(cluster, "executions") == history != []


def test_removing_the_package_stops_its_units(cluster):
    node = cluster["node2"]
    node.sh("dpkg --purge batchyard")
    assert node.sh("systemctl list-units --state=running 'batchyard-*' --no-legend") == ""
    assert node.sh("find /etc/systemd -name 'batchyard*'") == ""
