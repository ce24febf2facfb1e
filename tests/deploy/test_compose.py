"""The Compose file, as docker-compose reads it, with each service run on the Dockerfile's root."""

import json
import os
import re
import shlex
import tempfile

import guides
import pytest
import roots
from hosts import run
from yard import ROOT, wait_for


class Project:
    def __init__(self, network, image):
        self._network, self._image = network, image
        compose = [roots.conda_tools() / "bin/docker-compose", "--file", ROOT / "deploy/docker/compose.yaml"]
        self.services = json.loads(run(*compose, "--profile=*", "config", "--format=json").stdout)["services"]

    def _mount(self, volume):
        """A new volume is a copy of the image's folder."""
        folder = self._network.folder / f"volume-{volume['source']}"
        if not folder.exists():
            run("cp", "-a", *self._image.find(volume["target"]), folder)
        return folder, volume["target"], "ro" if volume.get("read_only") else "rw"

    def _as_container(self, name, command):
        environment = self.services[name].get("environment", {})
        return self._image.as_container(command, {name: value for name, value in environment.items() if value})

    def start(self, name, command=None):
        service = self.services[name]
        command = [*(service.get("entrypoint") or self._image.entrypoint), *(command or service["command"])]
        temporary = tempfile.mkdtemp(dir=self._network.folder)
        os.chmod(temporary, 0o1777)
        mounts = [(temporary, "/tmp", "rw"), *map(self._mount, service["volumes"])]
        hostname = service.get("hostname", f"{name}-{len(self._network.hosts)}")
        command = self._as_container(name, command)
        return self._network.add(hostname, self._image.layers, command, mounts, aliases=[name], access="ro")

    def is_healthy(self, host):
        name = host.name.partition("-")[0]
        check = self.services[name]["healthcheck"]["test"][1:]
        return host.call(*self._as_container(name, check), code=None).returncode == 0


@pytest.fixture(scope="module")
def project(network, image):
    return Project(network, image)


def test_the_services_start_run_payroll_and_stop(project):
    for _ in ("first", "every later start"):
        keys = project.start("keys")
        assert keys.wait() == 0, keys.console()
    daemons = [project.start(name) for name in ("redis", "coordinator", "worker", "worker")]
    for host in daemons:
        wait_for(lambda host=host: project.is_healthy(host), host.name)

    [guide] = guides.blocks("deploy/docker/README.md", "Compose")
    words = shlex.split(re.search("run --rm batchctl (.*)", guide.replace("\\\n", ""))[1])
    batchctl = project.start("batchctl", words)
    assert batchctl.wait() == 0 and "COMPLETED" in batchctl.console(), batchctl.console()

    console = project.start("console")
    wait_for(lambda: "token" in console.console(), "the console's address")
    assert console.get(8080, "/healthz") == 200
    for host in reversed([*daemons, console]):
        host.terminate()
        assert host.wait() == 0, host.console()
