"""Hosts that are namespaces on a root of layers. When a host's first process ends, nothing of it is left running."""

import os
import signal
import subprocess
from pathlib import Path

from yard import PATIENCE, wait_for

ENTER = Path(__file__).with_name("enter.sh")
IDLE = ["sh", "-c", "while :; do sleep 3600; done"]
SYSTEMD = ["/lib/systemd/systemd", "--unit=multi-user.target"]
ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}
LONGEST_COMMAND = 3600


def run(*words, given=None, code=0):
    """Returns what it printed. Asserts the exit code, unless `code` is None."""
    done = subprocess.run(list(map(str, words)), input=given, capture_output=True, text=True, timeout=LONGEST_COMMAND)
    assert code in (None, done.returncode), (
        f"{words[-1]}\nexited with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    )
    return done


def with_only(environment):
    return ["env", "-i", *(f"{name}={value}" for name, value in environment.items())]


def _own_cgroup():
    mounted = run("findmnt", "--types=cgroup2", "--first-only", "--noheadings", "--output=TARGET").stdout.strip()
    return Path(mounted + Path("/proc/self/cgroup").read_text().partition("0::")[2].strip())


class Host:
    """`mounts` are (source, target, "ro" or "rw"). Only a host that is `online` has the machine's network."""

    def __init__(self, folder, layers, name, init=IDLE, mounts=(), online=False, access="rw"):
        self.folder, self.name, self.pid, self.address = folder, name, None, None
        folder.mkdir(parents=True)
        self._cgroup = _own_cgroup() / f"batchyard-test-{os.getpid()}-{name}" if init is SYSTEMD else None
        namespaces = ["--mount", "--uts", "--ipc", "--pid", "--cgroup", *([] if online else ["--net"])]
        arguments = [folder, ":".join(map(str, layers)), name, access, *(":".join(map(str, each)) for each in mounts)]
        init = [*with_only({**ENVIRONMENT, "container": "test"}), *init]
        self._start(["unshare", *namespaces, "--kill-child", ENTER, *arguments, "--", *init])

    def _start(self, command):
        script = 'exec "$@" 3>&1 >&2'
        if self._cgroup:
            self._cgroup.mkdir()
            script = f"echo $$ >{self._cgroup}/cgroup.procs && export OWN_CGROUP=1 && {script}"
        with (self.folder / "console").open("w") as console:
            self._keeper = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", "sh", "-c", script, "sh", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=console,
            )
        assert self._keeper.stdout.readline(), self.console()
        children = Path(f"/proc/{self._keeper.pid}/task/{self._keeper.pid}/children").read_text()
        self.pid = int(children) if children else None

    def console(self):
        """What its first process has printed."""
        return (self.folder / "console").read_text()

    def call(self, *words, given=None, code=0):
        return run("nsenter", "--all", f"--target={self.pid}", *with_only(ENVIRONMENT), *words, given=given, code=code)

    def sh(self, script, user="root", code=0):
        """Runs the lines in a fresh login, and stops at the first that fails. Returns their stdout."""
        login = [] if user == "root" else ["runuser", "--login", user, "--shell=/bin/bash", "--"]
        words = [*login, "-e", "-o", "pipefail", "-c", script]
        return self.call(*(words if login else ["bash", *words]), given="", code=code).stdout.strip()

    def write(self, path, text):
        self.call("install", "-D", "-m", "644", "/dev/stdin", path, given=text)

    def get(self, port, path):
        """The status of an HTTP request to its own address, or None."""
        request = f"GET {path} HTTP/1.0\\r\\nHost: {self.address}:{port}\\r\\n\\r\\n"
        answer = self.sh(f"exec 3<>/dev/tcp/{self.address}/{port}; printf '{request}' >&3; head -n 1 <&3", code=None)
        return int(answer.split()[1]) if answer else None

    def terminate(self):
        os.kill(self.pid, signal.SIGTERM)

    def wait(self):
        """The exit code of its first process."""
        return self._keeper.wait(5 * PATIENCE)

    def close(self):
        if self._keeper.poll() is None and self.pid:
            os.kill(self.pid, signal.SIGKILL)
        self._keeper.wait()
        self._keeper.stdout.close()
        if self._cgroup and self._cgroup.exists():
            for folder, _, _ in os.walk(self._cgroup, topdown=False):
                os.rmdir(folder)


class Network:
    """Hosts that know each other by name, and reach nothing else."""

    def __init__(self, folder):
        self.folder = folder
        self.hosts = []
        self._names = folder / "names"
        self._names.write_text("127.0.0.1 localhost\n")
        self._switch = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo && read -r _"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._switch.stdout.readline()
        _configure(self._switch.pid, "link add name switch type bridge", "link set switch up")

    def add(self, name, layers, init=IDLE, mounts=(), aliases=(), access="rw"):
        number = len(self.hosts) + 1
        with self._names.open("a") as names:
            names.write(f"192.0.2.{number} {' '.join([name, *aliases])}\n")
        mounts = [(self._names, "/etc/hosts", "ro"), *mounts]
        # Its first process waits for the network, as one does under a real container engine.
        waiting = ["sh", "-c", 'until grep -qs up /sys/class/net/eth0/operstate; do sleep 0.05; done; exec "$@"', "sh"]
        folder = self.folder / f"{number}-{name}"
        host = Host(folder, layers, name, init if init is SYSTEMD else [*waiting, *init], mounts, access=access)
        self.hosts.append(host)
        host.address = f"192.0.2.{number}"
        port = f"port{number}"
        plug = f"link add name {port} type veth peer name eth0 netns {host.pid}"
        _configure(self._switch.pid, plug, f"link set {port} master switch up")
        _configure(host.pid, "link set lo up", f"address add {host.address}/24 dev eth0", "link set eth0 up")
        if init is SYSTEMD:
            wait_for(lambda: host.sh("systemctl is-system-running", code=None) in ("running", "degraded"), "systemd")
        return host

    def close(self):
        for host in self.hosts:
            host.close()
        self._switch.communicate()


def _configure(pid, *commands):
    run("nsenter", "--net", f"--target={pid}", "ip", "-batch", "-", given="\n".join(commands) + "\n")
