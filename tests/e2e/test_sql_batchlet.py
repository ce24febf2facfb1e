"""sqlBatchlet, on SQLite and on PostgreSQL."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest
from database import error_of, only_postgres, only_sqlite
from jobxml import batchlet, element, listeners, lua, ref, step
from yard import wait_for

# Once, it tells the executor's process id and waits to be killed.
HANG = """
    if io.open("hung") then return end
    local file = io.open("pid", "w")
    file:write(io.open("/proc/self/stat"):read("*n"))
    file:close()
    os.rename("pid", "hung")
    batch.sleep(100)"""


@pytest.fixture
def yard(sharing_yard):
    return sharing_yard


def running(db, statement, *others, **values):
    """As the property's text, so that it keeps its lines."""
    own = element("property", f"<![CDATA[{statement}]]>", name="statement")
    rows = [element("property", name=name, value=value) for name, value in {"url": db.url, **values}.items()]
    work = element("batchlet", element("properties", own, *rows), ref="sqlBatchlet")
    db.yard.job(step(*others, work), id=db.yard.dir.name)


def test_statements_commit_together_or_not_at_all(yard, db):
    script = "BEGIN; CREATE TABLE t (n integer CHECK (n > 0), note text); -- a; b\nINSERT INTO t VALUES (1, ';');\n"
    running(db, script + "INSERT INTO t VALUES (:n, :note); COMMIT;", **{"param.n": 0, "param.note": "it's"})
    error = error_of(yard.run(code=1))
    assert error["class"] == "batch.data.constraint" and "line 3 of the statement: " in error["message"]
    running(db, script + "INSERT INTO t VALUES (:n, :note); COMMIT;", **{"param.n": 2, "param.note": "it's"})
    yard.run()
    assert db.sql("SELECT * FROM t ORDER BY n") == [("1", ";"), ("2", "it's")]


def test_a_substituted_value_stays_data(yard, db):
    value, v = "x'); DROP TABLE t; -- \" \\ :n", "#{jobParameters['v']}"
    running(
        db,
        f"""CREATE TABLE t_#{{jobParameters['n']}} ("{v}" text, n integer);
        INSERT INTO t_7 VALUES ({v}, 1-#{{jobParameters['minus']}}), ('<{v}>', #{{jobParameters['n']}}) /* {v} */""",
    )
    yard.run(f"v={value}", "n=7", "minus=-1")
    assert db.sql("SELECT * FROM t_7 ORDER BY n") == [(value, "2"), (f"<{value}>", "7")]


def test_it_runs_again_only_after_a_fresh_start(yard, db):
    db.sql("CREATE TABLE t (n integer)")
    running(
        db, "INSERT INTO t VALUES (1)", listeners(lua("listener", "function afterStep() assert(io.open('go')) end"))
    )
    yard.run(code=1)
    yard.write("go", "")
    assert any("already taken effect" in line for line in yard.log(yard.run()))
    assert db.column("SELECT count(*) FROM t") == ["1"]
    yard.run("--new")
    assert db.column("SELECT count(*) FROM t") == ["2"]


def test_a_step_that_starts_if_complete_runs_again(yard, db):
    db.sql("CREATE TABLE t (n integer)")
    work = ref("batchlet", "sqlBatchlet", url=db.url, statement="INSERT INTO t VALUES (1)")
    last = step(batchlet("assert(io.open('go'))"), id="last")
    yard.job(step(work, allow_start_if_complete="true", next="last"), last, id=yard.dir.name)
    yard.run(code=1)
    yard.write("go", "")
    yard.run()
    assert db.column("SELECT count(*) FROM t") == ["2"]


@pytest.mark.parametrize("when", ["beforeStep", "afterStep"])
def test_a_killed_executor_leaves_the_effect_once(yard, db, when):
    db.sql("CREATE TABLE t (n integer)")
    running(db, "INSERT INTO t VALUES (1)", listeners(lua("listener", f"function {when}() {HANG} end")))
    execution = yard.submit()
    wait_for(lambda: yard.exists("hung"), "the listener")
    os.kill(int(yard.read("hung")), signal.SIGKILL)
    yard.ctl("wait", execution)
    assert db.column("SELECT count(*) FROM t") == ["1"]


def is_writing(db):
    if db.server:
        return db.sql("SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'WITH RECURSIVE%'")
    with closing(sqlite3.connect(db.yard.dir / "out.db", timeout=0)) as other:
        try:
            other.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            return "locked" in str(error)
    return False


def test_a_stop_interrupts_and_undoes_it(yard, db):
    db.sql("CREATE TABLE t (n integer)")
    endless = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n % 9 + 1 FROM c) SELECT max(n) FROM c"
    running(db, f"INSERT INTO t VALUES (1); {endless}")
    execution = yard.submit()
    wait_for(lambda: is_writing(db), "the statement")
    yard.ctl("stop", execution)
    yard.ctl("wait", execution, code=3)
    running(db, "INSERT INTO t VALUES (2)")
    yard.run()
    assert db.column("SELECT n FROM t") == ["2"]


@only_postgres
def test_it_outlasts_its_timeout_and_a_lost_session(yard, db):
    db.sql("CREATE TABLE t (n integer); CREATE SEQUENCE tries")
    script = """INSERT INTO t VALUES (1); SET search_path = pg_catalog;
        SELECT CASE nextval('public.tries') WHEN 1 THEN pg_terminate_backend(pg_backend_pid())::text
        ELSE pg_sleep(2.3)::text END"""
    running(db, script, timeout="50ms")
    yard.run()
    assert db.sql("SELECT count(*), nextval('tries') FROM t") == [("1", "3")]


def test_vacuum_follows_the_commit(yard, db):
    running(db, "CREATE TABLE t (n integer); INSERT INTO t VALUES (1); VACUUM")
    yard.run()
    running(db, "vacuum;")
    yard.run("--new")
    assert db.column("SELECT n FROM t") == ["1"]


@only_sqlite
def test_a_dump_of_sqlite_runs(yard, db):
    running(
        db,
        """PRAGMA foreign_keys=OFF; BEGIN TRANSACTION;
        CREATE TABLE line (head REFERENCES head); INSERT INTO line VALUES (1);
        CREATE TABLE head (id PRIMARY KEY);
        CREATE TRIGGER more AFTER INSERT ON head BEGIN INSERT INTO line SELECT CASE WHEN 1 THEN 2 END; END;
        INSERT INTO head VALUES (1); COMMIT;""",
    )
    yard.run()
    assert db.column("SELECT head FROM line") == ["1", "2"]


@only_postgres
@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("CREATE INDEX CONCURRENTLY ON t (n)", "cannot run inside a transaction block\nhint: sqlBatchlet has one"),
        ("DELETE FROM t; COMMIT;\nDELETE FROM t", "line 2 of the statement would be outside"),
        ("DELETE FROM t WHERE n = :n", 'the property "param.n" has no value'),
        ("-- nothing", "holds no SQL"),
    ],
)
def test_what_cannot_run_is_named(yard, db, statement, words):
    db.sql("CREATE TABLE t AS SELECT 1 AS n")
    running(db, statement)
    assert words in error_of(yard.run(code=1))["message"]
    assert db.column("SELECT n FROM t") == ["1"]
