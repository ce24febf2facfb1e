"""Three Redis servers, each with a Sentinel beside it, as the daemons redis1 to redis3 and sentinel1 to sentinel3."""

import subprocess

from servers import free_port
from yard import wait_for

NUMBERS = (1, 2, 3)
PASSWORD = "w0rd"
LOOPBACK = dict.fromkeys(NUMBERS, "127.0.0.1")


class Sentinels:
    """Starts them with redis1 as the primary, and points `yard.redis_url` at them.

    `locked` names the kinds of server, of "redis" and "sentinel", that ask for PASSWORD."""

    def __init__(self, yard, addresses=LOOPBACK, locked=()):
        self._yard, self._locked = yard, tuple(locked)
        self._addresses = {
            f"{kind}{number}": (addresses[number], free_port()) for kind in ("redis", "sentinel") for number in NUMBERS
        }
        for number in NUMBERS:
            self._start_redis(number)
        wait_for(lambda: self.say("redis1", "info", "replication").count("state=online") == 2, "the replicas")
        for number in NUMBERS:
            self._start_sentinel(number)
        for number in NUMBERS:
            wait_for(
                lambda name=f"sentinel{number}": self.say(name, "sentinel", "replicas", "yard").count("\nok\n") == 2
            )
        places = ",".join("{}:{}".format(*self._addresses[f"sentinel{number}"]) for number in NUMBERS)
        yard.redis_url = f"redis+sentinel://{f':{PASSWORD}@' if locked else ''}{places}/yard"

    def say(self, name, *words):
        host, port = self._addresses[name]
        login = {"REDISCLI_AUTH": PASSWORD} if name.startswith(self._locked) else {}
        command = [*self._yard.wrappers.get(name, []), "redis-cli", "-h", host, "-p", str(port), *words]
        return subprocess.run(command, env=self._yard.env | login, capture_output=True, text=True).stdout

    def _place(self, name):
        return "{} {}".format(*self._addresses[name])

    def _start(self, name, settings, *options):
        host, port = self._addresses[name]
        common = [f"bind {host}", f"port {port}", f"dir {self._yard.dir / name}", "protected-mode no"]
        common += [f"requirepass {PASSWORD}"] if name.startswith(self._locked) else []
        file = self._yard.write(f"{name}/redis.conf", "\n".join([*common, *settings]))
        self._yard.start(name, "redis-server", file, *options)

    def _start_redis(self, number):
        settings = ["appendonly yes", "appendfsync always", 'save ""', "repl-diskless-sync-delay 0"]
        settings += [f"masterauth {PASSWORD}"] if "redis" in self._locked else []
        settings += [f"replicaof {self._place('redis1')}"] if number != 1 else []
        self._start(f"redis{number}", settings)

    def _start_sentinel(self, number):
        """It is told of the others, which saves the seconds that finding them takes."""
        settings = [
            f"myid {str(number) * 40}",
            f"monitor yard {self._place('redis1')} 2",
            "down-after-milliseconds yard 2000",
            "failover-timeout yard 3000",
            *([f"auth-pass yard {PASSWORD}"] if "redis" in self._locked else []),
            *(f"known-replica yard {self._place(f'redis{other}')}" for other in NUMBERS[1:]),
            *(f"known-sentinel yard {self._place(f'sentinel{n}')} {str(n) * 40}" for n in NUMBERS if n != number),
        ]
        self._start(f"sentinel{number}", [f"sentinel {setting}" for setting in settings], "--sentinel")
