"""Local mode: how it starts, is shared, ends, and recovers."""

import fcntl
import os
import random
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from foreground import finish, held_step, local_processes, slow_copy, started
from jobxml import batchlet, step
from yard import signal_all, wait_for

NOTHING = step(batchlet(""))


def is_down(yard):
    with (yard.state / "local.lock").open() as lock, suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def test_it_starts_on_demand_and_goes_when_idle(yard):
    yard.job(NOTHING)
    yard.run()
    assert set(local_processes(yard)) == {"keeper", "redis-server", "batch-coordinator", "batch-worker"}
    wait_for(lambda: is_down(yard), "the idle exit")
    assert local_processes(yard) == {}
    yard.ctl("run", "job.xml", code=6)


def test_it_is_private_and_keeps_nothing_of_its_starter(yard):
    yard.state.mkdir(mode=0o755)
    yard.env["TOKEN"] = "hush-hush"
    yard.job(NOTHING)
    reading, writing = os.pipe()
    with started(yard, "run", "job.xml", "-D", "key=hush-hush", pass_fds=[writing]) as run:
        os.close(writing)
        finish(run, 0)
    os.set_blocking(reading, False)
    assert os.read(reading, 1) == b""
    os.close(reading)
    assert stat.S_IMODE(yard.state.stat().st_mode) == 0o700
    for pid in local_processes(yard).values():
        assert os.getsid(pid) != os.getsid(0)
        assert b"hush-hush" not in Path(f"/proc/{pid}/environ").read_bytes()
        assert b"hush-hush" not in Path(f"/proc/{pid}/cmdline").read_bytes()
    yard.ctl("down")
    assert not [file for file in yard.state.rglob("*") if file.is_file() and b"hush-hush" in file.read_bytes()]


def test_each_job_has_its_launchers_environment_and_umask(yard):
    yard.job(step(batchlet("io.open(job.parameters.file, 'w'):close() return os.getenv('COLOUR') or 'none'")))
    for file, colour, umask in [("a", "red", 0o027), ("b", None, 0o002)]:
        yard.env.pop("COLOUR", None)
        yard.env.update({"COLOUR": colour} if colour else {})
        with started(yard, "--json", "run", "job.xml", f"file={file}", umask=umask) as run:
            assert f'"exitStatus":"{colour or "none"}"' in finish(run, 0)[0]
        assert stat.S_IMODE((yard.dir / file).stat().st_mode) == 0o666 & ~umask


@pytest.mark.parametrize("name", ["/".join(["deep" * 20] * 6), "odd, 100%s 'ü'\n\"#?*", "-dash"])
def test_the_state_may_have_any_path(yard, name):
    yard.env["BATCH_STATE"] = name
    yard.job(NOTHING)
    yard.run()
    yard.ctl("down")
    yard.ctl("run", "job.xml", code=6)
    assert (yard.dir / name / "local.log").exists()


def test_the_default_state_follows_xdg(yard):
    del yard.env["BATCH_STATE"]
    yard.env["XDG_STATE_HOME"] = str(yard.dir / "xdg")
    assert yard.json("jobs") == []
    assert yard.exists("xdg/batchyard/local.lock")


def test_down_stops_jobs_and_never_starts_anything(yard):
    yard.ctl("down")
    assert not yard.state.exists()
    yard.job(held_step())
    yard.submit()
    wait_for(lambda: yard.exists("arrived"))
    yard.ctl("down")
    assert is_down(yard)
    log = yard.read("state/local.log")
    yard.ctl("down")
    assert yard.read("state/local.log") == log
    assert yard.json("status", 1)["batchStatus"] == "STOPPED"


def test_slots_change_only_while_it_is_idle(yard):
    assert yard.json("workers")[0]["slots"] in (os.cpu_count(), len(os.sched_getaffinity(0)))
    assert yard.json("workers", "--slots", 77)[0]["slots"] == 77
    yard.job(held_step())
    yard.submit()
    assert "--slots 3 has no effect" in yard.ctl("jobs", "--slots", 3).stderr
    yard.write("go", "")
    yard.ctl("wait", 1)


@pytest.mark.parametrize("victim", ["keeper", "batch-coordinator"])
def test_a_run_that_was_cut_off_fails_and_then_resumes(yard, victim):
    slow_copy(yard, 20_000)
    yard.ctl("jobs")
    pid = local_processes(yard)[victim]
    with started(yard, "run", "job.xml") as run:
        wait_for(lambda: yard.json("executions") and yard.written(1), "the first rows")
        os.kill(pid, signal.SIGKILL)
        assert "batchctl restart 1" in finish(run, 1)[1]
    yard.write("go", "")
    assert yard.run()["instanceId"] == 1
    assert yard.read("out.csv") == yard.read("in.csv")


@pytest.mark.parametrize("victim", ["redis-server", "batch-worker"])
def test_a_run_outlives_redis_or_the_worker(yard, victim):
    slow_copy(yard, 20_000)
    yard.submit()
    wait_for(lambda: yard.written(1), "the first rows")
    os.kill(local_processes(yard)[victim], signal.SIGKILL)
    yard.write("go", "")
    yard.ctl("wait", 1)
    assert yard.read("out.csv") == yard.read("in.csv")


def test_twenty_commands_share_one_start(yard):
    yard.job(NOTHING)
    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda number: yard.run(f"n={number}"), range(20)))
    assert sorted(run["executionId"] for run in runs) == list(range(1, 21))
    assert yard.read("state/local.log").count("leading") == 1


def test_launches_that_race_kills_and_shutdowns_each_count_once(yard):
    yard.job(NOTHING)
    rng = random.Random(1)
    with ThreadPoolExecutor(10) as pool:
        launches = [pool.submit(yard.submit, "--new", f"n={number}") for number in range(60)]
        for launch in launches[:48:6]:
            launch.result()
            if victim := rng.choice(["keeper", "batch-coordinator", "redis-server", None]):
                signal_all([pid for name, pid in local_processes(yard).items() if name == victim], signal.SIGKILL)
            else:
                yard.ctl("down")
    wanted = {launch.result(): str(number) for number, launch in enumerate(launches)}
    assert len(wanted) == 60
    assert {row["executionId"]: row["parameters"]["n"] for row in yard.json("executions")} == wanted


def appended_file(yard):
    """Redis 6 has only the one."""
    return next(yard.state.glob("appendonlydir/*.incr.aof"), yard.state / "appendonly.aof")


def test_zeros_left_by_a_power_cut_are_mended(yard):
    yard.job(NOTHING)
    yard.run()
    yard.ctl("down")
    with appended_file(yard).open("ab") as file:
        file.write(b"*3\r\n$3\r\nSE" + bytes(10_000))
    yard.ctl("run", "job.xml", code=6)


def test_leftovers_do_not_pile_up(yard):
    leftovers = ["state/local-scratch/bundle/job.xml", "state/temp-rewriteaof-bg-1.aof"]
    for name in [*leftovers, "state/local.log"]:
        yard.write(name, bytes(2**20))
    yard.ctl("jobs")
    yard.ctl("down")
    assert [name for name in leftovers if yard.exists(name)] == []
    assert len(yard.read("state/local.log")) < 2**20 < len(yard.read("state/local.log.old"))


def test_a_start_that_fails_says_why(yard):
    path, yard.env["PATH"] = yard.env["PATH"], str(yard.dir)
    assert "no redis-server on the PATH" in yard.ctl("jobs", code=5).stderr
    yard.env["PATH"] = path
    yard.ctl("jobs")
    yard.ctl("down")
    appended_file(yard).write_text("not what Redis wrote\r\n")
    complaint = yard.ctl("jobs", code=5).stderr
    assert complaint.count("redis-server exited") == 1
    assert "redis-check-aof" in complaint
    assert is_down(yard)
    yard.write("file", "")
    assert "cannot create the state folder" in yard.ctl("jobs", "--state", "file/state", code=5).stderr
