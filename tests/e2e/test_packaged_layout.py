"""The programs, laid out as in the Debian package."""

import shutil

from yard import BIN


def test_local_mode_finds_the_redis_of_the_package(yard):
    prefix = yard.dir / "usr"
    shutil.copytree(BIN, prefix / "bin")
    (prefix / "lib/batchyard").mkdir(parents=True)
    (prefix / "lib/batchyard/redis-server").symlink_to(shutil.which("redis-server"))
    yard.env["PATH"] = str(prefix / "bin")
    yard.command = lambda *words: ["batchctl", *words]
    assert yard.json("jobs") == []
