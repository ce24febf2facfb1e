"""sqlWriter and batch.sql, each on SQLite and on PostgreSQL."""

import os
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from database import error_of, only_postgres, only_sqlite
from jobxml import auto_mapper, batchlet, chunk, classes, lua, ref, step
from servers import free_port
from yard import descendants, signal_all, wait_for

# Item counts that take the two paths into a table: statements and a bulk load.
SIZES = [10, 200]
GROUPED = '<property name="group-by" value="lot"/><property name="file" value="in.csv">'


def ids(count):
    return "id\n" + "".join(f"{number}\n" for number in range(1, count + 1))


# Values


@pytest.mark.parametrize("size", SIZES)
def test_values_survive(yard, db, size):
    rows = [
        ("9223372036854775807", "12345678901234567890.10", "2027-02-28", "0.1", "tab\t\\N 'é' \\."),
        ("-9223372036854775808", "-0.000050", "0001-01-01", "-2.5", ""),
        ("0", "", "", "", "two\nlines"),
    ]
    lines = "".join(f'{n},{",".join(row[:4])},"{row[4]}"\n' for n in range(70) for row in rows)
    columns = "n:int, big:int, amount:decimal, day:date, ratio:float, note"
    db.load("n,big,amount,day,ratio,note\n" + lines, columns, size=size, table="t", create=True)
    yard.run()
    assert db.sql("SELECT DISTINCT big, amount, day, ratio, note FROM t ORDER BY big") == [rows[1], rows[2], rows[0]]
    assert db.sql("SELECT count(*), count(amount), count(note) FROM t") == [("210", "140", "210")]


@pytest.mark.parametrize("size", SIZES)
def test_text_goes_into_typed_columns(yard, db, size):
    db.sql("CREATE TABLE t (id integer, day date, note text, extra text DEFAULT 'kept')")
    db.load("note,day,id\n" + '"a\\b\t\r\nc",2027-01-02,7\n' * 200, size=size, table="t")
    yard.run()
    assert db.sql("SELECT DISTINCT * FROM t") == [("7", "2027-01-02", "a\\b\t\r\nc", "kept")]


def test_awkward_names_stay_names(yard, db):
    db.load('select,"a ""b""",x); --,?\n1,2,3,4\n', table='"my.table"', create=True)
    yard.run()
    assert db.sql('SELECT "select", "a ""b""", "x); --", "?" FROM "my.table"') == [("1", "2", "3", "4")]


@pytest.mark.parametrize("size", SIZES)
def test_later_fields_and_values_shape_a_created_table(yard, db, size):
    script = """
        local item = {id = row.id, late = batch.null}
        if row.id > 450 then item.late = row.id end
        if row.id % 500 == 0 then item.rare = batch.decimal("1.50") end
        return item"""
    db.load(ids(1000), "id:int", script=script, size=size, parts=3, table="t", create=True)
    yard.run()
    db.assert_each_id_once(1000)
    assert db.sql("SELECT min(late), max(late), count(rare), max(rare) FROM t") == [("451", "1000", "2", "1.50")]


def test_a_table_of_the_user_is_never_altered(yard, db):
    db.sql("CREATE TABLE t (id integer, name text)")
    db.load("id,nmae\n1,Ada\n", skip=True, table="t", create=True)
    error = error_of(yard.run(code=1))
    assert error["class"] == "batch.sql"
    assert 'table "t" has no column "nmae"\nhint: Did you mean "name"?' in error["message"]


def test_digits_are_never_dropped(yard, db):
    db.sql("CREATE TABLE t (amount decimal(20, 2))")
    db.load("amount\n1.2500\n12345678901234567.891\n", "amount:decimal", skip=True, table="t")
    yard.run()
    assert db.column("SELECT amount FROM t") == ["1.25"]
    assert 'column "amount": 12345678901234567.891 has more' in db.rejects()[0]["message"]


@only_sqlite
@pytest.mark.parametrize("size", SIZES)
def test_sqlite_refuses_values_by_column(yard, db, size):
    db.sql("CREATE TABLE t (id integer, amount numeric, ratio real, paid boolean, more text)")
    script = """
        row.amount = batch.decimal(row.id == 7 and "1234567890123456.78" or "1.50")
        row.ratio = row.id == 300 and 0 / 0 or 0.5
        row.paid, row.more = true, {1}"""
    db.load(ids(400), "id:int", script=script, size=size, skip=True, table="t")
    yard.run()
    assert db.sql("SELECT count(*), amount, ratio, paid, more FROM t GROUP BY 2, 3, 4, 5") == [
        ("398", "1.5", "0.5", "1", "[1]")
    ]
    for reject, column in zip(db.rejects(), ["amount", "ratio"], strict=True):
        assert reject["class"] == "batch.data.value" and f'table "t", column "{column}": ' in reject["message"]


@only_sqlite
def test_a_commit_larger_than_the_cache_is_sound(yard, db):
    script = "row.k = row.id * 7919 % 3000; row.text = ('x'):rep(2000)"
    db.load(ids(6000), "id:int", script=script, size=6000, table="t", create=True, upsert_key="k")
    yard.run()
    assert db.sql("SELECT count(*), min(id) FROM t") == [("3000", "3001")]
    assert db.column("PRAGMA integrity_check") == ["ok"]


def test_a_stored_decimal_equals_its_literal(yard, db):
    amounts = ["0.1", "-1234567890123.45", "19.9901", "0.123456789", "7.00"]
    db.sql("CREATE TABLE t (amount numeric)")
    db.load("amount\n" + "\n".join(amounts), "amount:decimal", table="t")
    yard.run()
    assert db.column(f"SELECT count(*) FROM t WHERE amount IN ({', '.join(amounts)})") == ["5"]


@only_postgres
@pytest.mark.parametrize("size", SIZES)
def test_postgres_refuses_values_by_column(yard, db, size):
    db.sql("CREATE TABLE t (id smallint, code varchar(3), data bytea)")
    script = r"""
        row.code = ({"a\0b", "\255", "long"})[row.id] or "äöü"
        row.data = "\0\\x\255"
        if row.id == 4 then row.id = 40000 end"""
    db.load(ids(200), "id:int", script=script, size=size, skip=True, table="t")
    yard.run()
    assert db.sql("SELECT count(*), code, data FROM t GROUP BY 2, 3") == [("196", "äöü", r"\x005c78ff")]
    for reject, column in zip(db.rejects(), ["code", "code", "code", "id"], strict=True):
        assert reject["class"] == "batch.data.value"
        assert f'table "t", column "{column}": ' in reject["message"]


@only_postgres
def test_the_checkpoint_goes_in_the_schema_of_the_table(yard, db):
    db.sql("CREATE SCHEMA pay")
    db.load(ids(3), table="pay.t", create=True)
    yard.run()
    assert db.sql("SELECT (SELECT count(*) FROM pay.t), finished FROM pay.batch_checkpoint") == [("3", "t")]


@only_postgres
def test_a_role_needs_no_right_to_create(yard, db):
    db.load(ids(1), "id:int", table="t", create=True)
    yard.run()
    db.sql("CREATE ROLE clerk LOGIN; GRANT USAGE ON SCHEMA public TO clerk")
    db.sql("GRANT INSERT ON t TO clerk; GRANT SELECT, INSERT, UPDATE, DELETE ON batch_checkpoint TO clerk")
    db.url = db.url.replace("postgres@", "clerk@")
    db.load("id\n2\n", "id:int", table="t", create=True)
    yard.run("--new")
    db.assert_each_id_once(2)


@only_postgres
def test_a_view_takes_large_chunks(yard, db):
    db.sql("CREATE TABLE t (id bigint); CREATE VIEW v AS SELECT * FROM t")
    db.load(ids(200), "id:int", size=200, table="v")
    yard.run()
    db.assert_each_id_once(200)


# Upserts, statements and routes


def test_an_upsert_keeps_the_last_of_each_key(yard, db):
    text = "k,v\na,1\nb,2\na,3\n,4\nb,5\nc,6\n"
    db.load(
        text, script="if row.k == '' then row.k = nil end", size=4, skip=True, table="t", create=True, upsert_key="k"
    )
    yard.run()
    assert db.sql("SELECT * FROM t ORDER BY k") == [("a", "3"), ("b", "5"), ("c", "6")]
    assert [(reject["line"], reject["class"]) for reject in db.rejects()] == [(5, "batch.data.constraint")]


def test_an_upsert_needs_a_unique_index(yard, db):
    db.sql("CREATE TABLE t (id integer)")
    db.load(ids(1), "id:int", table="t", upsert_key="id")
    assert '"upsert-key" needs a unique index' in error_of(yard.run(code=1))["message"]


def test_a_statement_binds_fields(yard, db):
    db.sql("CREATE TABLE t (id integer, note text)")
    db.sql("INSERT INTO t VALUES (1, 'one'), (2, 'two')")
    statement = """UPDATE t SET note = note || ' :id ' || :"the note" WHERE id = :id -- :nothing"""
    db.load("id,the note\n2,'; DROP TABLE t; --\n", statement=statement)
    yard.run()
    assert db.column("SELECT note FROM t ORDER BY id") == ["one", "two :id '; DROP TABLE t; --"]


def test_a_route_keeps_parents_before_children(yard, db):
    db.sql("CREATE TABLE head (id integer PRIMARY KEY)")
    db.sql("CREATE TABLE line (id integer REFERENCES head, kind text)")
    tables = {"table.H": "head", "table.L": "line"}
    db.load("kind,id\nH,1\nL,1\nH,2\nL,3\nX,2\nL,2\n", "kind, id:int", skip=True, route="kind", **tables)
    yard.run()
    assert db.sql("SELECT * FROM line ORDER BY id") == [("1", "L"), ("2", "L")]
    found = [(reject["line"], reject["class"]) for reject in db.rejects()]
    assert found == [(5, "batch.data.constraint"), (6, "batch.data.value")]


def test_a_group_is_written_whole_or_not_at_all(yard, db):
    db.sql("CREATE TABLE t (lot integer, id integer CHECK (id <> 4))")
    script = "if row[1].lot == 4 then return {row[1], 'text'} elseif row[1].lot == 5 then return {{id = 9}} end"
    text = "lot,id\n1,1\n1,2\n2,3\n2,4\n3,5\n4,6\n5,7\n"
    db.load(text, "lot:int, id:int", script=script, skip=True, table="t")
    yard.write("job.xml", yard.read("job.xml").replace('<property name="file" value="in.csv">', GROUPED))
    assert yard.run()["steps"][0]["metrics"]["writeCount"] == 3
    assert db.column("SELECT id FROM t ORDER BY id") == ["1", "2", "5", "9"]
    assert [reject["line"] for reject in db.rejects()] == [4, 7]
    assert "the item is a list that holds text" in db.rejects()[1]["message"]


# Bad rows and bad settings


@pytest.mark.parametrize("size", SIZES)
def test_a_bad_row_costs_only_itself(yard, db, size):
    db.sql("CREATE TABLE t (id integer PRIMARY KEY CHECK (id % 97 <> 1))")
    script = "if row.id == 50 then row.id = 49 elseif row.id == 200 then return 'text' end"
    db.load(ids(400), "id:int", script=script, size=size, skip=True, table="t")
    metrics = yard.run()["steps"][0]["metrics"]
    bad = [1, 50, 98, 195, 200, 292, 389]
    assert [reject["line"] - 1 for reject in db.rejects()] == bad
    assert db.column("SELECT id FROM t ORDER BY id") == [str(n) for n in range(1, 401) if n not in bad]
    assert (metrics["writeCount"], metrics["writeSkipCount"], metrics["rollbackCount"]) == (393, 7, 0)


@pytest.mark.parametrize("size", SIZES)
def test_a_mended_row_resumes(yard, db, size):
    db.sql("CREATE TABLE t (id integer CONSTRAINT positive CHECK (id > 0))")
    db.load(ids(600).replace("\n405\n", "\n-405\n"), "id:int", size=size, table="t")
    error = error_of(yard.run(code=1))
    assert (error["class"], error["line"]) == ("batch.data.constraint", 406)
    assert 'table "t"' in error["message"] and "positive" in error["message"]
    db.assert_each_id_once(400)
    yard.write("in.csv", ids(600))
    assert yard.run()["steps"][0]["metrics"]["readCount"] == 200
    db.assert_each_id_once(600)


@pytest.mark.parametrize(
    ("values", "error_class", "words"),
    [
        ({"table": "missing"}, "batch.sql", 'table "missing" does not exist'),
        ({"table": "a.b.c"}, "batch.config", "is not a table's name"),
        ({"table": "t", "route": "id"}, "batch.config", "go together"),
        ({"table": "t", "create": True, "upsert_key": "di"}, "batch.config", 'no field "di"'),
        ({"statement": "COMMIT"}, "batch.config", "must begin with"),
        ({"statement": "SELECT :id; COMMIT"}, "batch.sql", "the statement"),
        ({"statement": "SELECT :di"}, "batch.config", 'the field "di"'),
        ({}, "batch.config", '"table" or "statement"'),
    ],
)
def test_a_bad_setting_is_named(yard, db, values, error_class, words):
    db.load(ids(1), **values)
    error = error_of(yard.run(code=1))
    assert error["class"] == error_class and words in error["message"]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://ada:hush-hush@127.0.0.1:PORT/pay", "Connection refused"),
        ("postgresql://ada:x@hush-hush@127.0.0.1:PORT/pay", "malformed"),
        ("postgresql://ada:hush-hush%zz@127.0.0.1:PORT/pay", "any :PASSWORD after the user"),
        ("sqlite:no/folder/out.db", "no/folder/out.db"),
        ("sqlite:in.csv", "not a database"),
    ],
)
@only_sqlite
def test_an_unusable_database_is_named_without_its_password(yard, db, url, words):
    db.url = url.replace("PORT", str(free_port()))
    db.load(ids(100), table="t", create=True)
    done = yard.ctl("run", "job.xml", code=1)
    assert words in done.stderr and "hush" not in done.stderr + done.stdout


# Enough good rows in a row for commits to be deferred. A processor that saw one twice would filter it out.
MANY = 30000
ONCE = "if row.id <= (latest or 0) then return nil end; latest = row.id"


@pytest.mark.parametrize("size", [10, 1000])
def test_a_bad_row_in_a_deferred_commit_costs_only_itself(yard, db, size):
    refused, unread, unprocessed = [9001, 9002, 15000, 20500, MANY], 10500, 16500
    db.sql(f"CREATE TABLE t (id integer CHECK (id NOT IN {tuple(refused)}))")
    script = f"{ONCE}; if row.id == {unprocessed} then batch.raise('batch.data.own', 'no') end"
    db.load(ids(MANY).replace(f"\n{unread}\n", "\nx\n"), "id:int", script=script, size=size, skip=True, table="t")
    metrics = yard.run()["steps"][0]["metrics"]
    assert [reject["line"] - 1 for reject in db.rejects()] == sorted([*refused, unread, unprocessed])
    assert db.rejects()[0]["record"] == "9001"
    assert db.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(str(MANY - 7),) * 2]
    counts = [metrics[f"{name}Count"] for name in ("read", "write", "filter", "writeSkip", "rollback", "commit")]
    assert counts == [MANY - 1, MANY - 7, 0, 5, 0, MANY // size + 1]


def test_a_deferred_commit_that_fails_keeps_every_chunk_before_it(yard, db):
    db.sql("CREATE TABLE t (id integer CHECK (id > 0))")
    db.load(ids(MANY).replace("\n20505\n", "\n-1\n").replace("\n20600\n", "\nx\n"), "id:int", table="t")
    failed = yard.run(code=1)
    assert (error_of(failed)["line"], failed["steps"][0]["metrics"]["writeCount"]) == (20506, 20500)
    db.assert_each_id_once(20500)
    yard.write("in.csv", ids(MANY))
    yard.run()
    db.assert_each_id_once(MANY)


def test_a_late_failure_keeps_the_chunks_after_an_earlier_skip(yard, db):
    db.sql("CREATE TABLE t (id integer CHECK (id NOT IN (20005, 20505)))")
    db.load(ids(MANY), "id:int", skip=True, table="t")
    yard.write("job.xml", yard.read("job.xml").replace("<chunk ", '<chunk skip-limit="1" '))
    metrics = yard.run(code=1)["steps"][0]["metrics"]
    assert [metrics[f"{name}Count"] for name in ("read", "write", "writeSkip", "commit")] == [20500, 20499, 1, 2050]
    assert db.sql("SELECT count(*), max(id) FROM t") == [("20499", "20500")]
    yard.run()
    assert [reject["record"] for reject in db.rejects()] == ["20005", "20505"]
    assert db.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(str(MANY - 2),) * 2]


def test_a_row_is_refused_whose_parent_is_in_a_later_chunk(yard, db):
    db.sql("CREATE TABLE t (id integer PRIMARY KEY, parent integer REFERENCES t (id))")
    db.load(ids(6000), "id:int", script="row.parent = row.id == 5005 and 5015 or 1", skip=True, table="t")
    yard.run()
    assert [reject["record"] for reject in db.rejects()] == ["5005"]


@pytest.mark.parametrize("target", [{"table": "t"}, {"statement": "INSERT INTO t VALUES (:id, :next)"}])
def test_a_deferred_constraint_is_checked_for_each_chunk(yard, db, target):
    db.sql("CREATE TABLE t (id integer PRIMARY KEY, next integer REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)")
    db.load(ids(6000), "id:int", script="row.next = row.id == 5005 and 5015 or 1", **target)
    assert error_of(yard.run(code=1))["class"] == "batch.data.constraint"
    db.assert_each_id_once(5000)


def test_a_retry_of_a_deferred_chunk_is_one_rollback(yard, db):
    db.sql("CREATE TABLE t (id integer CHECK (id NOT IN (20005, 20505)))")
    db.load(
        ids(MANY),
        "id:int",
        script="step.persistent = (step.persistent or 0) + 1; row.id = step.persistent",
        skip=True,
        table="t",
    )
    yard.write("job.xml", yard.read("job.xml").replace("</chunk>", classes("retryable", "batch.data") + "</chunk>"))
    metrics = yard.run()["steps"][0]["metrics"]
    assert [metrics[f"{name}Count"] for name in ("write", "writeSkip", "rollback", "commit")] == [MANY - 2, 2, 2, 3019]
    assert db.sql("SELECT count(DISTINCT id), max(id) FROM t") == [(str(MANY - 2), str(MANY))]


def test_a_skip_listener_hears_before_the_next_chunk_is_processed(yard, db):
    db.sql("CREATE TABLE t (id integer CHECK (id <> 20005), skips integer)")
    counter = lua("listener", "function onSkipWriteItem() step.transient = 1 end")
    db.load(ids(MANY), "id:int", script="row.skips = step.transient or 0", skip=True, before=counter, table="t")
    yard.run()
    assert db.column("SELECT min(id) FROM t WHERE skips = 1") == ["20011"]


@pytest.mark.parametrize("skip", [True, False])
def test_a_first_lookup_comes_after_an_earlier_bad_row(yard, db, skip):
    db.sql("CREATE TABLE t (id integer CHECK (id <> 20005), seen integer)")
    count = f"batch.sql('{db.url}'):query('SELECT count(*) AS n FROM t')[1].n"
    script = f"{ONCE}; row.seen = row.id == 20011 and select(2, pcall(function() return {count} end)) or 0"
    db.load(ids(MANY), "id:int", script=script, skip=skip, table="t")
    execution = yard.run(code=0 if skip else 1)
    assert db.sql("SELECT count(*), max(seen) FROM t") == [(str(MANY - 1), "20009") if skip else ("20000", "0")]
    assert skip or (error_of(execution)["class"], error_of(execution)["line"]) == ("batch.data.constraint", 20006)


@only_sqlite
def test_a_command_finds_every_earlier_chunk(yard, db):
    db.sql("CREATE TABLE t (id integer CHECK (id <> 20005), seen integer)")
    yard.write(
        "count.py", "import sqlite3; print(*sqlite3.connect('out.db').execute('SELECT count(*) FROM t').fetchone())"
    )
    script = f"row.seen = row.id == 20011 and io.popen('{sys.executable} count.py'):read('*n') or 0"
    db.load(ids(MANY), "id:int", script=script, skip=True, table="t")
    yard.run()
    assert db.column("SELECT max(seen) FROM t") == ["20009"]


def test_a_kill_among_deferred_commits_leaves_each_row_once(yard, db):
    script = """if row.id == 20000 and not io.open("killed") then
        io.open("killed", "w"):close()
        local ffi = require("ffi")
        ffi.cdef("int raise(int);")
        ffi.C.raise(9)
    end"""
    db.load(ids(MANY), "id:int", script=script, table="t", create=True)
    assert yard.run()["steps"][0]["metrics"]["writeCount"] == MANY
    db.assert_each_id_once(MANY)


def test_a_lookup_finds_every_earlier_chunk(yard, db):
    count = f"batch.sql('{db.url}'):query('SELECT count(*) AS n FROM t')[1].n"
    db.load(
        ids(MANY),
        "id:int",
        script=f"assert(row.id % 10000 ~= 1 or row.id == 1 or {count} == row.id - 1)",
        table="t",
        create=True,
    )
    yard.run()


@only_sqlite
def test_the_log_starts_over(yard, db):
    script = "log = log or io.open('out.db-wal'); row.log = log:seek('end'); row.text = ('x'):rep(40000)"
    with closing(sqlite3.connect(yard.dir / "out.db")) as small_pages:
        small_pages.executescript("PRAGMA page_size = 512; CREATE TABLE t (id, text, log)")
    db.load(ids(1000), "id:int", script=script, table="t")
    yard.run()
    db.assert_each_id_once(1000)
    assert int(db.column("SELECT max(log) FROM t")[0]) < 36000 * 512
    assert db.column("PRAGMA integrity_check") == ["ok"]


def test_only_old_finished_checkpoints_are_pruned(yard, db):
    db.load(ids(1), table="t", create=True)
    for run in range(3):
        yard.run(f"run={run}")
    old, unfinished, recent = db.column("SELECT step_key FROM batch_checkpoint")
    db.sql(f"UPDATE batch_checkpoint SET changed_at = 0, finished = step_key = '{old}' WHERE step_key <> '{recent}'")
    yard.run("run=3")
    left = db.column("SELECT step_key FROM batch_checkpoint")
    assert len(left) == 3 and unfinished in left and recent in left


# Crashes

# Once, it stops with the rows 491 to 500 written and not committed, until the file "go" appears.
PAUSE = lua(
    "listener",
    """function afterWrite(items)
      if items[#items].id ~= 500 or io.open("paused") then return end
      local file = io.open("pid", "w")
      file:write(io.open("/proc/self/stat"):read("*n"))
      file:close()
      os.rename("pid", "paused")
      while not io.open("go") do batch.sleep(0.01) end
    end""",
)


def start_and_pause(yard, db):
    """Returns the execution's id, and the executor's process id."""
    db.load(ids(1000), "id:int", before=PAUSE, table="t", create=True)
    execution = yard.submit()
    wait_for(lambda: yard.exists("paused"), "the pause")
    return execution, int(yard.read("paused"))


def finish(yard, db, execution):
    yard.write("go", "")
    assert yard.json("wait", execution)["steps"][0]["metrics"]["writeCount"] == 1000
    db.assert_each_id_once(1000)


def test_a_killed_executor_leaves_each_row_once(yard, db):
    yard.start_cluster(workers=1)
    execution, executor = start_and_pause(yard, db)
    os.kill(executor, signal.SIGKILL)
    finish(yard, db, execution)


@only_postgres
def test_a_terminated_backend_leaves_each_row_once(yard, db):
    execution, _ = start_and_pause(yard, db)
    ours = "pg_stat_activity WHERE application_name = 'batchyard'"
    assert db.column(f"SELECT pg_terminate_backend(pid, 60000) FROM {ours}") == ["t"]
    finish(yard, db, execution)


@only_postgres
def test_a_connection_that_is_lost_while_the_writer_opens_is_replaced(yard, db):
    db.sql("CREATE TABLE t (id integer)")
    db.load(ids(30), "id:int", statement="INSERT INTO t VALUES (:id)")
    waiter = "SELECT pid FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"
    end_waiter = f"""DO $$ BEGIN
      LOCK TABLE t;
      WHILE NOT EXISTS ({waiter}) LOOP PERFORM pg_sleep(0.01); END LOOP;
      PERFORM pg_terminate_backend(({waiter}), 60000);
    END $$"""
    with ThreadPoolExecutor() as pool:
        pool.submit(db.sql, end_waiter)
        wait_for(lambda: db.sql("SELECT 1 FROM pg_locks WHERE relation = 't'::regclass"), "the lock")
        yard.run()
    db.assert_each_id_once(30)


@only_postgres
def test_a_server_crash_leaves_each_row_once(yard, db):
    execution, _ = start_and_pause(yard, db)
    db.server.crash()
    try:
        yard.write("go", "")
        wait_for(lambda: any("trying again" in line for line in yard.log({"executionId": execution})), "a retry")
    finally:
        db.server.start()
    finish(yard, db, execution)


@only_postgres
def test_a_frozen_holder_of_locks_is_ended(yard, db):
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY)")
    yard.start_cluster(workers=2)
    execution, executor = start_and_pause(yard, db)
    (holder,) = (name for name in ("w1", "w2") if executor in descendants(yard.daemons[name].pid))
    frozen = yard.processes(holder)
    signal_all(frozen, signal.SIGSTOP)
    try:
        finish(yard, db, execution)
    finally:
        signal_all(frozen, signal.SIGCONT)


@only_postgres
def test_a_chunk_whose_row_was_taken_is_not_committed(yard, db):
    execution, _ = start_and_pause(yard, db)
    db.sql("UPDATE batch_checkpoint SET attempt = 1")
    finish(yard, db, execution)
    assert any("another attempt has taken" in line for line in yard.log({"executionId": execution}))


@only_postgres
def test_a_silent_server_is_given_up_on(yard, db):
    db.load(ids(1000), "id:int", before=PAUSE, table="t", create=True, timeout="500ms")
    execution = yard.submit()
    wait_for(lambda: yard.exists("paused"), "the pause")
    (backend,) = map(int, db.column("SELECT pid FROM pg_stat_activity WHERE application_name = 'batchyard'"))
    os.kill(backend, signal.SIGSTOP)
    try:
        yard.write("go", "")
        wait_for(lambda: any("was silent" in line for line in yard.log({"executionId": execution})), "the deadline")
    finally:
        os.kill(backend, signal.SIGCONT)
    finish(yard, db, execution)


@only_sqlite
def test_the_wait_for_a_locked_file_ends(yard, db):
    db.load(ids(5), "id:int", table="t", create=True, timeout="100ms")
    with closing(sqlite3.connect(yard.dir / "out.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert error_of(yard.run(code=1))["class"] == "batch.transient.lock"
    yard.run()
    db.assert_each_id_once(5)


# Look-ups


def test_a_lookup_binds_values(yard, db):
    db.sql("CREATE TABLE rate (id bigint, name text, share double precision)")
    db.sql("INSERT INTO rate VALUES (9007199254740993, 'it''s?', 0.5), (2, 'other', NULL)")
    query = "SELECT * FROM rate WHERE name = ? AND id > ? AND name <> '?'"
    script = f"""local rows = batch.sql("{db.url}"):query("{query}", "it's?", 2)
        return #rows .. " " .. rows[1].share .. " " .. tostring(rows[1].id):match("%d+")"""
    yard.job(step(batchlet(script)))
    assert yard.run()["steps"][0]["exitStatus"] == "1 0.5 9007199254740993"


@only_postgres
def test_types_go_from_a_lookup_into_a_created_table(yard, db):
    query = (
        "SELECT 1.50 AS amount, true AS paid, date '2027-02-28' AS day, timestamp '2027-01-02 03:04:05.5' AS at,"
        " timestamptz '2027-01-02 03:04:05+02' AS instant, 0.25::float8 AS share"
    )
    db.load(ids(1), script=f'return batch.sql("{db.url}"):query("{query}")[1]', table="t", create=True)
    yard.run()
    assert db.sql(f"SELECT * FROM t INTERSECT {query}") == db.sql(query)


@pytest.mark.parametrize("query", ["DELETE FROM t", "WITH x AS (SELECT 1) DELETE FROM t", "SELECT 1; DELETE FROM t"])
def test_a_lookup_cannot_write(yard, db, query):
    db.sql("CREATE TABLE t AS SELECT 1 AS id")
    yard.job(step(batchlet(f"batch.sql('{db.url}'):query('{query}')")))
    yard.run(code=1)
    db.assert_each_id_once(1)


def test_a_restart_refuses_to_go_on_without_the_table_that_it_has_written_to(yard, db):
    db.load(ids(30).replace("25", "x"), "id:int", table="t", create="true")
    yard.run(code=1)
    db.sql("DROP TABLE t")
    yard.write("in.csv", ids(30))
    assert "is gone" in error_of(yard.run(code=1))["message"]
    yard.run("--new")
    db.assert_each_id_once(30)


@only_postgres
def test_partitions_pass_a_session_on_and_none_outlasts_the_step(yard, db):
    db.sql("CREATE TABLE t (id integer, session integer DEFAULT pg_backend_pid())")
    yard.write("in.csv", ids(200))
    load = chunk(ref("reader", "csvReader", file="in.csv", columns="id:int"), db.writer(table="t"))
    query = "SELECT 1 FROM pg_stat_activity WHERE pid IN (SELECT session FROM t)"
    wait = batchlet(f"while #batch.sql('{db.url}'):query('{query}') > 0 do batch.sleep(0.01) end")
    yard.job(step(load, auto_mapper(20), next="wait") + step(wait, id="wait"))
    yard.run()
    db.assert_each_id_once(200)
    assert int(db.column("SELECT count(DISTINCT session) FROM t")[0]) < 20


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_run_of_look_ups_holds_up_no_writer_and_misses_no_commit(yard, journal):
    for statement in (f"PRAGMA journal_mode = {journal}", "CREATE TABLE t (id)"):
        yard.sqlite(statement)
    insert = "import sqlite3; sqlite3.connect('out.db', 0, isolation_level=None).execute('INSERT INTO t VALUES (1)')"
    source = f"""
      local function count() return batch.sql("sqlite:out.db"):query("SELECT count(*) AS n FROM t")[1].n end
      local first = count()
      os.execute([[{sys.executable} -c "{insert}"]])
      local second = count()
      io.open("idle", "w"):close()
      while not io.open("written") do end
      local third = count()
      io.open("asking", "w"):close()
      while count() == third do end
      return first .. second .. third .. count()"""
    yard.job(step(batchlet(source)))
    execution = yard.submit()
    for sign in ("idle", "asking"):
        wait_for((yard.dir / sign).exists, sign)
        yard.sqlite("INSERT INTO t VALUES (1)")
        yard.write("written", "")
    assert yard.json("wait", execution)["steps"][0]["exitStatus"] == "0123"


def test_slow_look_ups_make_way_for_a_waiting_writer(yard):
    yard.sqlite("CREATE TABLE t (id)")
    slow = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 200000) SELECT max(n) FROM c"
    source = f"""
      local db = batch.sql("sqlite:out.db")
      local function count() return db:query("SELECT count(*) AS n, ({slow}) AS slow FROM t")[1].n end
      count()
      io.open("asking", "w"):close()
      while not io.open("waiting") and count() == 0 do end
      return count()"""
    yard.job(step(batchlet(source)))
    execution = yard.submit()
    wait_for((yard.dir / "asking").exists, "a look-up")
    with closing(sqlite3.connect(yard.dir / "out.db", timeout=0)) as writer:

        def has_committed():
            """A commit that fails keeps new readers out."""
            with suppress(sqlite3.OperationalError):
                writer.commit()
            yard.write("waiting", "")
            return not writer.in_transaction

        writer.execute("INSERT INTO t VALUES (1)")
        wait_for(has_committed)
    assert yard.json("wait", execution)["steps"][0]["exitStatus"] == "1"
