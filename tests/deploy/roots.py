"""Debian roots, as lists of overlay layers with the top one first. Each layer is made once, and kept in a cache."""

import hashlib
import os
import platform
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from hosts import Host, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "batchyard-deploy-test"
INSTALL = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends"
# As in Debian's own container image, no package starts its service.
NO_SERVICES = "printf '#!/bin/sh\\nexit 101\\n' | install /dev/stdin /usr/sbin/policy-rc.d"
USE_CCACHE = "export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=/ccache"


def fresh():
    """The smallest root of this machine's release, from the mirror that its apt uses."""
    base = CACHE / "base"
    if not base.exists():
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", f"Release: {release}", "Component: main")
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(dir=CACHE)) / "base"
        run("debootstrap", "--variant=minbase", release, unfinished, mirrors.stdout.split()[0])
        unfinished.rename(base)
    return extend([base], NO_SERVICES)


def extend(layers, script, mounts=(), inputs=""):
    """That root after the script, which has the network. `inputs` stands for what it reads from the mounts."""
    layer = CACHE / hashlib.sha256(repr((layers, script, inputs)).encode()).hexdigest()[:16]
    if not layer.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            mounts = [("/etc/resolv.conf", "/etc/resolv.conf", "ro"), *mounts]
            with closing(Host(Path(scratch, "host"), layers, "builder", mounts=mounts, online=True)) as host:
                host.sh(script)
            (host.folder / "changes").rename(layer)
    return [layer, *layers]


def with_packages(layers, names):
    return extend(layers, f"{INSTALL} {names}")


def digest(*paths):
    """Of the names and contents of those files, or of all in those folders."""
    whole = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                whole.update(bytes(file.relative_to(path)) + file.read_bytes())
    return whole.hexdigest()


def compiler_cache():
    """The mount that spares a root with ccache from compiling what has not changed."""
    (CACHE / "ccache").mkdir(exist_ok=True)
    return (CACHE / "ccache", "/ccache", "rw")


def for_building():
    """A fresh root with git and ccache, and as yet no compiler."""
    return with_packages(fresh(), "git ccache")


def conda_tools():
    """The folder whose bin/ has Kubernetes, etcd and Compose, from conda-forge."""
    folder = CACHE / "conda"
    if not (folder / "bin/kubectl").exists():
        assert shutil.which("micromamba"), "these tests need micromamba, to fetch Kubernetes and Compose"
        packages = ["kubernetes-server", "kubernetes-client", "etcd", "docker-compose"]
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel=conda-forge", *packages)
    return folder
