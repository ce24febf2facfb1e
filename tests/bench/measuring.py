"""Wall time and peak memory of a command, together with the daemons that it leaves behind. Linux only."""

import ctypes
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.01
RUN_SECONDS = 1800
EXIT_SECONDS = 15


class Failure(Exception):
    """A contender could not be built, did not finish, or gave a wrong answer."""


class Meter:
    """Runs commands. Every descendant of this process counts as theirs, except the trees rooted in `spared`."""

    def __init__(self):
        self.spared = set()
        # A daemon that detaches is then handed to us rather than to init, so it stays a descendant.
        if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0) != 0:
            raise OSError(ctypes.get_errno(), "cannot become a child subreaper")

    def seconds(self, command, folder, env):
        """The time from starting the command to its exit."""
        started = time.perf_counter()
        self._run(command, folder, env, "run", RUN_SECONDS, lambda _: None)
        return time.perf_counter() - started

    def peak_bytes(self, command, folder, env):
        """The highest sampled sum of the proportional set sizes of its processes."""
        samples = [0]
        self._run(command, folder, env, "run", SAMPLE_SECONDS, lambda _: samples.append(sum(map(_pss, self._tree()))))
        return max(samples)

    def stop_daemons(self, command, folder, env):
        """Runs the command that stops them, if there is one, and makes sure that none is left for the next run."""
        try:
            if command:
                # It may be waiting for a daemon's process to go, which a zombie of ours never would.
                self._run(command, folder, env, "stop", SAMPLE_SECONDS, lambda pid: self._reap(besides=pid))
                deadline = time.monotonic() + EXIT_SECONDS
                while self._reap():
                    if time.monotonic() > deadline:
                        raise Failure(f"processes {self._tree()} were still running {EXIT_SECONDS} s after the stop")
                    time.sleep(SAMPLE_SECONDS)
        finally:
            while self._reap():
                for pid in self._tree():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                time.sleep(SAMPLE_SECONDS)

    def _run(self, command, folder, env, name, interval, tick):
        """Runs a command with its output in NAME.out and NAME.err, calling tick(pid) after each interval."""
        errors = folder / f"{name}.err"
        with (folder / f"{name}.out").open("wb") as out, errors.open("wb") as err:
            words, env = list(map(str, command)), _environment(env)
            process = subprocess.Popen(words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        deadline = time.monotonic() + RUN_SECONDS
        exited = os.pidfd_open(process.pid)  # Popen.wait() with a timeout polls, which would blur short times.
        try:
            while not select.select([exited], [], [], interval)[0]:
                if time.monotonic() > deadline:
                    raise Failure(f"{command[0]} was still running after {RUN_SECONDS} s")
                tick(process.pid)
        finally:
            os.close(exited)
            process.kill()
            process.wait()
        if process.returncode != 0:
            said = errors.read_text(errors="replace").strip()[:1500]
            raise Failure(f"{command[0]} exited with {process.returncode}: {said}")

    def _reap(self, besides=None):
        """Collects the daemons that have exited, and returns the processes that remain."""
        for pid in set(_children(os.getpid())) - self.spared - {besides}:
            os.waitpid(pid, os.WNOHANG)
        return self._tree()

    def _tree(self):
        found = [pid for pid in _children(os.getpid()) if pid not in self.spared]
        for pid in found:
            found.extend(_children(pid))
        return found


def _environment(extra):
    """Ours, less anything that would point Batchyard at a real cluster or change the JVM's options."""
    unwanted = ("BATCH_", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)} | extra


def _children(pid):
    found = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(FileNotFoundError, ProcessLookupError):
                found += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return found


def _pss(pid):
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    except PermissionError:
        raise Failure(f"the memory of process {pid} can be read only by root") from None
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))
