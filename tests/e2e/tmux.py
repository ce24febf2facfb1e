"""A shell in a real terminal, on a tmux server of the test's own."""

import subprocess
from contextlib import contextmanager

from yard import BIN, wait_for


class Terminal:
    def __init__(self, yard):
        self._yard = yard
        self._env = yard.env | {"PATH": f"{BIN}:{yard.env['PATH']}", "HOME": str(yard.dir), "LC_ALL": "C.UTF-8"}

    def tmux(self, *words):
        command = ["tmux", "-u", "-S", ".tmux", "-f", "/dev/null", *map(str, words)]
        done = subprocess.run(command, cwd=self._yard.dir, env=self._env, capture_output=True, text=True, check=True)
        return done.stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", "--", text)

    def lines(self):
        """All that is on the screen or has scrolled off it."""
        return [line.rstrip() for line in self.tmux("capture-pane", "-p", "-S", "-").rstrip().splitlines()]

    def await_lines(self, condition):
        seen = []

        def look():
            seen[:] = self.lines()
            return seen and condition(seen)

        try:
            wait_for(look, "the screen")
        except AssertionError as failure:
            raise AssertionError("\n".join(["the screen stayed at:", *seen])) from failure
        return seen


@contextmanager
def shell(yard, command="bash --norc", columns=100, rows=24):
    """Its prompt is "> "."""
    terminal = Terminal(yard)
    terminal.tmux("new-session", "-d", "-x", columns, "-y", rows, "env", "PS1=> ", *command.split())
    try:
        terminal.await_lines(lambda lines: lines[-1] == ">")
        yield terminal
    finally:
        terminal.tmux("kill-server")
