"""A batchctl that runs beside the test, on pipes or on a terminal, and jobs that wait for the test."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

from jobxml import batchlet, chunk, lua, processor, ref, step
from yard import PATIENCE, wait_for

ARRIVE = "io.open('arrived', 'w'):close()"
AWAIT_GO = "while not io.open('go') do batch.sleep(0.01) end"


def held_step(**attributes):
    """Makes the file `arrived`, then waits for the file `go` or a stop."""
    source = f"""
        function process() {ARRIVE} while not stopped and not io.open('go') do batch.sleep(0.01) end end
        function stop() stopped = true end"""
    return step(lua("batchlet", source), **attributes)


def stubborn_step():
    """The same, but deaf to a stop."""
    return step(batchlet(f"{ARRIVE} while not io.open('go') do pcall(batch.sleep, 0.01) end"))


def slow_copy(yard, rows):
    """Writes in.csv, and a job that copies it to out.csv, slowly until the file `go` exists."""
    yard.write("in.csv", "id\n" + "".join(f"{number}\n" for number in range(rows)))
    # Opening the file for each row would use up a normal user's descriptors.
    dawdle = processor("if not os.rename('go', 'go') then batch.sleep(0.005) end")
    yard.job(step(chunk(ref("reader", "csvReader", file="in.csv"), dawdle, ref("writer", "csvWriter", file="out.csv"))))


@contextmanager
def started(yard, *words, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen(yard.command(*words), cwd=yard.dir, env=yard.env, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, code):
    """Returns its stdout and stderr."""
    output = process.communicate(timeout=PATIENCE)
    assert process.returncode == code, output
    return output


def local_processes(yard):
    """Local mode's keeper and its three daemons by name, found by the lock that they share."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "fd/3").readlink() == yard.state.resolve() / "local.lock":
                words = (folder / "cmdline").read_text().replace("\0", " ").split(" ")
                found["keeper" if "--keep-local-mode" in words else Path(words[0]).name] = int(folder.name)
    return found


class Screen:
    def __init__(self, descriptor, process):
        self._descriptor, self._process, self._bytes = descriptor, process, b""

    def text(self):
        with suppress(OSError):
            while block := os.read(self._descriptor, 65536):
                self._bytes += block
        return self._bytes.decode(errors="replace")

    def press_ctrl_c(self):
        os.write(self._descriptor, b"\x03")

    def exit_code(self):
        wait_for(lambda: self.text() is not None and self._process.poll() is not None, "batchctl to end")
        return self._process.returncode


@contextmanager
def on_terminal(yard, *words, columns=100):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    yard.env["TERM"] = "xterm"
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    try:
        with started(yard, *words, **streams, preexec_fn=lambda: os.login_tty(0)) as process:
            yield Screen(ours, process)
    finally:
        os.close(ours)
        os.close(theirs)
