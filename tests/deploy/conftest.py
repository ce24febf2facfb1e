import os
from contextlib import closing

import dockerfile
import pytest
from database_host import DatabaseHost
from hosts import Network, run
from yard import ROOT


@pytest.fixture(scope="session", autouse=True)
def as_root():
    if os.geteuid() != 0:
        pytest.exit("these tests make roots and namespaces, so run them as root", 1)
    os.umask(0o022)


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    """The Dockerfile, built from a clone of what is committed."""
    clone = tmp_path_factory.mktemp("context") / "clone"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    return dockerfile.build(clone / "deploy/docker/Dockerfile", clone)


@pytest.fixture(scope="session")
def image(stages):
    return stages["image"]


@pytest.fixture(scope="session")
def deb(stages):
    """What make deb made in the Dockerfile's first stage."""
    [path] = stages["build"].find("/src/build/batchyard_*.deb")
    return path


@pytest.fixture(scope="session")
def depends(deb):
    return run("dpkg-deb", "--field", deb, "Depends").stdout.strip()


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    with closing(Network(tmp_path_factory.mktemp("network"))) as made:
        yield made


@pytest.fixture(scope="module")
def db(network):
    return DatabaseHost(network)
