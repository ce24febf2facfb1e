"""The package and make install, each in a root of its own."""

import json
from contextlib import closing

import guides
import pytest
import roots
from hosts import Host
from yard import ROOT

[TRY_IT] = guides.blocks("docs/install.md", "Installing")
LIST_FILES = "find /usr /etc /opt ! -type d | sort"


def check_payroll(host, prefix):
    host.sh("useradd --create-home ann")
    host.sh(TRY_IT.replace("/usr/", f"{prefix}/"), "ann")
    status = json.loads(host.sh("batchctl --json status 1 && batchctl down >&2", "ann"))
    rows = len((ROOT / "examples/payroll/salaries.csv").read_text().splitlines()) - 1
    assert (status["batchStatus"], status["steps"][0]["metrics"]["writeCount"]) == ("COMPLETED", rows)


@pytest.fixture
def with_package(deb, tmp_path):
    mounts = [(deb, f"/mnt/{deb.name}", "ro")]
    layers = roots.extend(roots.fresh(), f"{roots.INSTALL} /mnt/{deb.name}", mounts, roots.digest(deb))
    with closing(Host(tmp_path / "host", layers, "fresh")) as host:
        yield host


def test_the_package_runs_payroll_for_a_user_who_is_not_root(with_package):
    check_payroll(with_package, "/usr")


def test_the_package_brings_its_user_and_the_libraries_that_are_loaded_later(with_package):
    assert with_package.sh("getent passwd batchyard").endswith(":/var/lib/batchyard:/usr/sbin/nologin")
    libraries = with_package.sh("ldconfig -p")
    for name in ("libpq.so.5", "libcurl.so.4", "libarchive.so.13", "libmicrohttpd.so.12"):
        assert name in libraries
    with_package.sh("test -e /usr/share/man/man1/batchctl.1.gz -a -e /usr/share/bash-completion/completions/batchctl")
    assert with_package.sh("dpkg --verify batchyard") == ""


def test_the_package_is_purged_whole(with_package):
    with_package.sh("dpkg --purge batchyard")
    assert [file for file in with_package.sh(LIST_FILES).split() if "batch" in file] == []


@pytest.fixture
def with_clone(stages, tmp_path):
    """A root with what building needs, and a clone in /src."""
    mounts = [(ROOT, "/mnt/origin", "ro"), roots.compiler_cache()]
    with closing(Host(tmp_path / "host", stages["build"].after_run[0], "fresh", mounts=mounts)) as host:
        host.sh("git config --global safe.directory '*' && rm -r /src && git clone -q file:///mnt/origin /src")
        yield host


def make(host, arguments):
    host.sh(f"{roots.USE_CCACHE}; make -C /src {arguments}")


def test_make_install_needs_no_clone_afterwards(with_clone):
    make(with_clone, "install")
    with_clone.sh("rm -r /src && umount /mnt/origin")
    check_payroll(with_clone, "/usr/local")

    plugin = """cp -r /usr/local/share/batchyard/examples/plugin . && cd plugin
        cc -std=c11 -Wall -Werror -shared -fPIC $(pkg-config --cflags batchyard) iban.c -o iban.so
        batchctl run accounts.xml input=accounts.csv >&2 && batchctl down >&2 && cat checked.csv"""
    assert "4,NL91ABNA0417164300,NL" in with_clone.sh(plugin, "ann")


def test_make_uninstall_removes_what_went_to_a_prefix_and_nothing_else(with_clone):
    where = "DESTDIR='/opt/a stage' PREFIX=/elsewhere"
    with_clone.write("/opt/a stage/elsewhere/bin/another", "")
    before = with_clone.sh(LIST_FILES)
    with_clone.sh("cd /src/examples/payroll && touch payroll.db operator.key")
    make(with_clone, f"install {where}")
    added = set(with_clone.sh(LIST_FILES).splitlines()) - set(before.splitlines())
    assert all(file.startswith("/opt/a stage/elsewhere/") and not file.endswith((".db", ".key")) for file in added)
    settings = with_clone.sh("cd '/opt/a stage/elsewhere/lib' && cat pkgconfig/* systemd/system/*").splitlines()
    assert {"includedir=/elsewhere/include", "ExecStart=/elsewhere/bin/batch-worker"} <= set(settings)
    make(with_clone, "clean")
    make(with_clone, f"uninstall {where}")
    assert with_clone.sh(LIST_FILES) == before
