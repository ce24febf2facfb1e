"""Hosts in network namespaces of their own, on a switch in another. The machine's own network is not touched."""

import shutil
import subprocess
import uuid

HOSTS = (1, 2, 3)
SWITCH = 254


def obstacle():
    """Why there can be no Network here, or None."""
    for program in ("ip", "nft"):
        if not shutil.which(program):
            return f"there is no {program} on the PATH"
    try:
        with Network() as network:
            network.cut(1)
    except subprocess.CalledProcessError as refusal:
        return f"network namespaces cannot be set up here: {refusal.stderr.strip()}"
    return None


def _run(*words, given=""):
    subprocess.run(words, input=given, capture_output=True, text=True, check=True)


class Network:
    """From `with` to the end of the block. What runs on the switch always reaches every host."""

    def __init__(self):
        self._prefix = f"batchyard-{uuid.uuid4().hex[:8]}"
        self._made = []
        self.addresses = {host: f"192.0.2.{host}" for host in (*HOSTS, SWITCH)}

    def __enter__(self):
        try:
            self._add(SWITCH, "link add name eth0 type bridge")
            for host in HOSTS:
                self._add(host, f"link add name eth0 type veth peer name port{host} netns {self._name(SWITCH)}")
                self._configure(SWITCH, f"link set port{host} master eth0 up")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in self._made:
            _run("ip", "netns", "delete", name)

    def wrapper(self, host):
        """The words that have a command run there."""
        return ["ip", "netns", "exec", self._name(host)]

    def cut(self, host, spared_ports=()):
        """Silently drops what passes between this host and the other hosts."""
        others = ", ".join(self.addresses[other] for other in HOSTS if other != host)
        spared = "".join(f"tcp sport {port} accept; tcp dport {port} accept; " for port in spared_ports)
        rules = f"""table ip cut {{
            chain arriving {{ type filter hook input priority 0; {spared} ip saddr {{ {others} }} drop; }}
            chain leaving {{ type filter hook output priority 0; {spared} ip daddr {{ {others} }} drop; }}
        }}\n"""
        _run(*self.wrapper(host), "nft", "-f", "-", given=rules)

    def heal(self, host):
        _run(*self.wrapper(host), "nft", "delete", "table", "ip", "cut")

    def _name(self, host):
        return f"{self._prefix}-{host}"

    def _configure(self, host, *commands):
        _run("ip", "-netns", self._name(host), "-batch", "-", given="".join(f"{line}\n" for line in commands))

    def _add(self, host, making_eth0):
        _run("ip", "netns", "add", self._name(host))
        self._made.append(self._name(host))
        address = f"address add {self.addresses[host]}/24 dev eth0"
        self._configure(host, making_eth0, address, "link set eth0 up", "link set lo up")
