"""The tutorial, and the two examples that go on from it, word for word."""

import re
import shutil
import socket
import sys

from database import only_postgres
from servers import free_port
from transcript import follow
from yard import ROOT, wait_for

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def copy_example(yard, name):
    made = shutil.ignore_patterns("*.db*", "*.txt", "*.jsonl", "rated.csv")
    shutil.copytree(ROOT / "examples" / name, yard.dir, ignore=made, dirs_exist_ok=True)
    return yard.read("README.md")


def test_the_tutorial(yard):
    assert follow(yard, TUTORIAL) == TUTORIAL.count("\n$ ")


@only_postgres
def test_the_tutorial_loads_postgres_too(yard, db):
    follow(yard, re.sub(r"```console.*?```", "", TUTORIAL, flags=re.DOTALL))
    db.sql(re.search(r"'(CREATE TABLE .*)'", TUTORIAL)[1])
    yard.ctl("run", "prices.xml", "input=monday.csv", f"db={db.url}")
    assert db.sql("SELECT sku, cents FROM products ORDER BY 1") == [("A-1", "1250"), ("A-2", "124900"), ("A-5", "2340")]


def test_statements(yard):
    assert follow(yard, copy_example(yard, "statements")) == 5


@only_postgres
def test_statements_from_postgres(yard, db):
    readme = copy_example(yard, "statements")
    db.sql(yard.read("billing.sql"))
    assert yard.json("run", "statements.xml", f"db={db.url}", code=1)["error"]["class"] == "billing.total"
    assert not yard.exists("statements.txt")
    db.sql(re.search(r'"(INSERT .*)"', readme)[1])
    yard.ctl("run", "statements.xml", f"db={db.url}", "--new")
    assert yard.read("statements.txt") in readme


def test_ratings(yard):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    readme, port = copy_example(yard, "ratings"), free_port()
    yard.start("service", sys.executable, yard.dir / "service.py", port)
    wait_for(is_listening)
    assert follow(yard, readme.replace("8000", str(port))) == 3
