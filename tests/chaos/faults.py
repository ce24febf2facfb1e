"""Arms the fault points of the programs that `make chaos` builds."""

import errno
import itertools
import os
import signal
from pathlib import Path

from yard import signal_all, wait_for

FOR_EVER = 10**9


def _state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def is_frozen(pid):
    return _state_of(pid) == "T"


def has_died(pid):
    """For a child of a frozen process, which cannot reap it."""
    return _state_of(pid) == "Z"


class Point:
    def __init__(self, file):
        self._file = file

    def _read(self, suffix):
        file = self._file.with_name(self._file.name + suffix)
        return file.read_text() if file.exists() else ""

    def passages(self):
        return len(self._read(".passages"))

    def victims(self):
        """For each time that it struck, the process and its parent."""
        return [tuple(map(int, line.split())) for line in self._read(".struck").splitlines()]

    def await_strike(self):
        return wait_for(self.victims, f"the fault at {self._file.name}")[0]

    def thaw(self):
        """Wakes the executor alone, which so gets as far as it can before its supervisor could kill it."""
        pid, _ = self.await_strike()
        wait_for(lambda: is_frozen(pid), "the freeze")
        signal_all([pid], signal.SIGCONT)

    def disarm(self):
        self._file.unlink(missing_ok=True)


class Faults:
    def __init__(self, folder):
        self.folder = folder
        (folder / "synced").mkdir(parents=True)

    def arm(self, name, action, nth=1, times=1, error=errno.EIO):
        """Passages count from now on, over all processes.

        The actions are kill, freeze, kill-worker and freeze-worker (an executor with its supervisor), fail (which
        drops a message), and count."""
        for old in (f"{name}.passages", f"{name}.struck"):
            (self.folder / old).unlink(missing_ok=True)
        draft = self.folder / "draft"
        draft.write_text(f"{action} {nth} {nth + times - 1} {error}")
        return Point(draft.rename(self.folder / name))

    def sweep(self, name, action, **details):
        """Arms the point for its first passage, then its second, and so on, until the loop's body has too few."""
        for nth in itertools.count(1):
            print(f"{action} at passage {nth} of {name}")
            point = self.arm(name, action, nth, **details)
            yield point
            if not point.victims():
                assert nth > 1, f"nothing passed {name}"
                point.disarm()
                return

    def cut_power(self, folder, *patterns):
        """Takes from these files, whose writers must be dead, the bytes and the names that were never synced."""

        def synced(path):
            note = self.folder / "synced" / str(path.stat().st_ino)
            return note.read_text() if note.exists() else ""

        entries = synced(folder).splitlines()
        for file in [file for pattern in patterns for file in folder.glob(pattern)]:
            os.truncate(file, min(file.stat().st_size, int(synced(file) or 0)))
            if f"{file.stat().st_ino} {file.name}" not in entries:
                file.unlink()
