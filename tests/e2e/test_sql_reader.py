"""sqlReader, on SQLite and on PostgreSQL."""

import random
import sys

import pytest
from database import error_of, only_postgres, only_sqlite
from jobxml import auto_mapper, chunk, classes, element, processor, properties, ref, step
from yard import wait_for

CSV = ref("writer", "csvWriter", file="out.csv", header=False)
STUCK_AT_3 = "assert(row.id ~= 3 or io.open('go'), 'stuck')"
# A duplicate that went unnoticed could be read for ever.
BOUNDED = "seen = (seen or 0) + 1; assert(seen < 20, 'endless')"


@pytest.fixture
def yard(sharing_yard):
    return sharing_yard


def fill(db, columns, rows):
    db.sql(f"CREATE TABLE s ({columns})")
    db.sql(f"INSERT INTO s VALUES {rows}")


def fill_numbers(db, count, columns="n AS id"):
    numbers = f"WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {count})"
    db.sql(f"CREATE TABLE s AS {numbers} SELECT {columns} FROM c")


def reading(db, query="SELECT * FROM s", *, script="", writer=CSV, size=1, rule="skippable", partition="", **values):
    """Writes a job whose rule would forgive any error of the reader, if that could be done."""
    values = {"url": db.url, "query": query, "key": "id", "fetch_size": 1} | values
    reader = ref("reader", "sqlReader", **{name: value for name, value in values.items() if value is not None})
    rules = classes(rule, "batch.sql", "batch.data", "batch.config", "passing")
    work = chunk(reader, processor(script) if script else "", writer, rules, item_count=size, skip_limit=9)
    db.yard.job(step(work, partition), id=db.yard.dir.name)


def output(yard):
    yard.run()
    return yard.read("out.csv").splitlines()


def failure(yard):
    execution = yard.run(code=1)
    assert execution["steps"][0]["metrics"]["readSkipCount"] == 0
    return error_of(execution)["message"]


# Queries and values


@pytest.mark.parametrize("fetch_size", [1, 3, 4, 100])
def test_rows_come_in_the_order_of_a_key_of_two_columns(yard, db, fetch_size):
    fill(db, 'a text, "b c" integer', "('y', 1), ('x', 10), ('x', 9), ('y', 0)")
    reading(db, key="a, b c", fetch_size=fetch_size, size=3)
    assert output(yard) == ["x,9", "x,10", "y,0", "y,1"]


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT id FROM s WHERE id = 1 OR id > 2 ORDER BY id DESC; -- the end;", ["1", "3", "4"]),
        ("/* first */ WITH w AS (SELECT id FROM s) SELECT id, ';?:x' AS t FROM w WHERE id < 2 -- last", ["1,;?:x"]),
        ("SELECT id FROM s WHERE id < 0", []),
    ],
)
def test_the_query_is_wrapped_whole(yard, db, query, wanted):
    fill(db, "id integer", "(1), (2), (3), (4)")
    reading(db, query)
    assert output(yard) == wanted


def test_parameters_stay_values(yard, db):
    fill(db, "id integer, t text", "(1, 'o'' OR 1=1'), (2, 'other'), (3, 'o'' OR 1=1'), (10, 'o'' OR 1=1'), (11, '')")
    query = "SELECT id FROM s WHERE t = :t AND id > :least AND id <> :least"
    reading(db, query, **{"param.t": "o' OR 1=1", "param.least": "2"})
    assert output(yard) == ["3", "10"]


def test_an_expression_in_quotes_stays_text(yard, db):
    fill(db, "id integer, t text", "(1, 'x'' OR ''a''=''a'), (2, 'x')")
    reading(db, "SELECT id FROM #{jobParameters['table']} WHERE t = '#{jobParameters['t']}'")
    yard.run("table=s", "t=x' OR 'a'='a")
    assert yard.read("out.csv") == "1\n"


@pytest.mark.parametrize("key", ["id", None])
def test_every_type_comes_back_as_it_was_written(yard, db, key):
    columns = 'id:int, select:decimal, "a ""b"", c":bool, Day:date, at:timestamp, ratio:float, größe'
    text = (
        'id,select,"a ""b"", c",Day,at,ratio,größe\n'
        "-9223372036854775808,-0.000050,false,0001-01-01,1969-12-31T23:59:59.999999,0.30000000000000004,007\n"
        "0,,,,,,\n"
        "9223372036854775807,12345678901234567890.10,true,9999-12-31,2027-01-02T03:04:05,-1e+300,ü\n"
    )
    db.load(text, columns, table="s", create=True)
    yard.run("--new")
    reading(db, key=key, columns=None if db.server else columns, writer=ref("writer", "csvWriter", file="out.csv"))
    assert output(yard) == text.splitlines()


@only_sqlite
def test_columns_convert_and_a_bad_value_costs_its_row(yard, db):
    fill(db, "id integer, amount, other", "(1, 1.5, 0), (2, 'much', 0), (3, '', 0), (4, 7, 0)")
    reading(db, columns="Amount:decimal, id:text", script="row.id = row.id .. type(row.id)")
    assert yard.run()["steps"][0]["metrics"]["readSkipCount"] == 1
    assert yard.read("out.csv") == "1.5,1string\n,3string\n7,4string\n"


@pytest.mark.parametrize("twin", [False, True])
def test_a_key_with_no_index_is_sorted_once(yard, db, twin):
    fill_numbers(db, 1000, "1001 - n AS id, '007' AS code")
    if twin:
        db.sql("INSERT INTO s VALUES (900, '')")
    # Once the rest is spooled, its table can go.
    dropper = db.writer(statement="DELETE FROM s WHERE :id = 500")
    reading(
        db,
        fetch_size=5,
        size=100,
        writer=dropper,
        script="assert(row.code == '007' and row.id == (n or 1)); n = row.id + 1",
    )
    if twin:
        assert 'more than one row has "id" = 900' in failure(yard)
    else:
        assert yard.run()["steps"][0]["metrics"]["readCount"] == 1000


def test_a_plan_passes_its_bounds_as_parameters(yard, db):
    fill(db, "id integer", "(1), (2), (3), (4)")
    shares = [properties({"from": 1 + 2 * number, "to": 2 + 2 * number}, partition=number) for number in (0, 1)]
    bounds = {f"param.{name}": f"#{{partitionPlan['{name}']}}" for name in ("from", "to")}
    plan = element("partition", element("plan", *shares, partitions=2))
    reading(db, "SELECT id FROM s WHERE id BETWEEN :from AND :to", partition=plan, **bounds)
    assert output(yard) == ["1", "2", "3", "4"]


@pytest.mark.parametrize("key", ["big", "amount", "day", "moment", "ratio"])
def test_values_survive_as_keys_and_across_a_restart(yard, db, key):
    rows = [
        f"{n},922337203685477580{n},12345678901234567890.{n}0,2027-02-0{n},2027-01-01T00:00:00.00000{n},0.{n}"
        for n in range(1, 6)
    ]
    decimal, ratio = ("numeric", "real") if db.server else ("text", "double")
    columns = f"id integer, big bigint, amount {decimal}, day date, moment timestamp, ratio {ratio}, absent text"
    fill(db, columns, ", ".join("('" + row.replace(",", "', '") + "', NULL)" for row in rows))
    reading(db, key=key, script=STUCK_AT_3 + "; row.absent = row.absent == nil")
    assert "stuck" in failure(yard)
    yard.write("go", "")
    assert output(yard) == [row + ",true" for row in rows]


# Resuming


@pytest.mark.parametrize("fetch_size", [1, 50])
def test_a_restart_resumes_at_the_key_whatever_was_deleted(yard, db, fetch_size):
    fill(db, "id integer", "(1), (2), (3), (5)")
    reading(db, script=STUCK_AT_3, fetch_size=fetch_size)
    failure(yard)
    db.sql("DELETE FROM s WHERE id < 3")
    db.sql("INSERT INTO s VALUES (4)")
    yard.write("go", "")
    assert output(yard) == ["1", "2", "3", "4", "5"]


def test_a_rollback_reads_its_chunk_again(yard, db):
    fill(db, "id integer", "(1), (2), (3), (4), (5)")
    once = "if row.id == 4 and not raised then raised = true; batch.raise('passing', 'once') end"
    reading(db, script=once, size=2, rule="retryable", fetch_size=3)
    assert output(yard) == ["1", "2", "3", "4", "5"]


@pytest.mark.parametrize("change", [{"query": "SELECT id FROM s"}, {"key": "other"}, {"param.least": "1"}])
def test_a_restart_must_read_the_same(yard, db, change):
    fill(db, "id integer, other integer", "(1, 3), (2, 2), (3, 1)")
    values = {"query": "SELECT * FROM s WHERE id > :least", "param.least": "0", "script": STUCK_AT_3}
    reading(db, **values)
    failure(yard)
    reading(db, **values | change)
    assert f'the property "{next(iter(change))}" of sqlReader is' in failure(yard)


def test_a_step_may_change_the_rows_that_it_reads(yard, db):
    fill(db, "id integer PRIMARY KEY, done integer", ", ".join(f"({number}, 0)" for number in range(20)))
    writer = db.writer(statement="UPDATE s SET done = done + 1 WHERE id = :id")
    reading(db, "SELECT id FROM s WHERE done = 0", writer=writer, size=2, fetch_size=3)
    yard.run()
    assert db.sql("SELECT done, count(*) FROM s GROUP BY done") == [("1", "20")]


@only_postgres
def test_no_transaction_is_open_between_pages(yard, db):
    fill(db, "id integer", "(1), (2), (3)")
    busy = "SELECT count(*) AS n FROM pg_stat_activity WHERE state LIKE 'idle in%'"
    reading(db, script=f'row.id = batch.sql("{db.url}"):query("{busy}")[1].n')
    assert output(yard) == ["0", "0", "0"]


@only_sqlite
def test_no_lock_is_held_between_pages(yard, db):
    fill(db, "id integer", "(1), (2), (3)")
    yard.write("lock.py", "import sqlite3\nsqlite3.connect('out.db', timeout=30).execute('BEGIN EXCLUSIVE')\nprint(1)")
    reading(db, script=f"assert(row.id ~= 1 or io.popen([['{sys.executable}' lock.py]]):read() == '1')")
    assert output(yard) == ["1", "2", "3"]


@only_sqlite
def test_reading_leaves_no_log_behind(yard, db):
    fill_numbers(db, 1)
    db.sql("PRAGMA journal_mode = WAL")
    reading(db)
    assert output(yard) == ["1"]
    wait_for(lambda: not yard.exists("out.db-wal"), "the file to be closed")


# No key


@pytest.mark.parametrize("fetch_size", [1, 2, 4, 50])
def test_with_no_key_the_query_keeps_its_order_and_its_twins(yard, db, fetch_size):
    fill(db, "id integer", "(1), (2), (2), (3)")
    reading(db, "SELECT id FROM s ORDER BY id DESC", key=None, fetch_size=fetch_size)
    assert output(yard) == ["3", "2", "2", "1"]


@pytest.mark.parametrize(
    "change", ["DELETE FROM s WHERE id = 1", "UPDATE s SET t = NULL WHERE id = 2", "DELETE FROM s"]
)
def test_with_no_key_a_restart_goes_on_only_after_the_same_rows(yard, db, change):
    fill(db, "id integer, t text", "(1, 'a'), (2, ''), (3, 'c')")
    reading(db, "SELECT * FROM s ORDER BY id", key=None, script=STUCK_AT_3)
    failure(yard)
    yard.write("go", "")
    db.sql(change)
    assert "its first 2 rows are not those that the step has committed\nhint: A SELECT with" in failure(yard)
    db.sql("DELETE FROM s")
    db.sql("INSERT INTO s VALUES (1, 'a'), (2, ''), (3, 'new'), (4, 'd')")
    assert output(yard) == ["1,a", "2,", "3,new", "4,d"]


def test_with_no_key_a_step_may_add_to_the_table_that_it_reads(yard, db):
    fill_numbers(db, 50)
    reading(db, key=None, size=3, writer=db.writer(table="s"))
    yard.run()
    assert db.sql("SELECT count(*), count(DISTINCT id) FROM s") == [("100", "50")]


def test_a_stop_interrupts_a_query(yard, db):
    fill_numbers(db, 1)
    endless = "WITH RECURSIVE c (id) AS (SELECT 1 UNION ALL SELECT id % 9 + 1 FROM c) SELECT max(id) AS id FROM c"
    reading(db, endless, key=None)
    execution = yard.submit()
    if db.server:
        wait_for(lambda: db.sql("SELECT 1 FROM pg_stat_activity WHERE query LIKE 'FETCH%'"), "the query")
    wait_for(lambda: yard.json("status", execution)["steps"], "the step")
    yard.ctl("stop", execution)
    yard.ctl("wait", execution, code=3)


# Functions and procedures

ROUTINES = """
CREATE FUNCTION above(low integer) RETURNS SETOF s LANGUAGE sql AS 'SELECT * FROM s WHERE id > low ORDER BY id';
CREATE FUNCTION opened(low integer) RETURNS refcursor LANGUAGE plpgsql AS
  'DECLARE c refcursor; BEGIN OPEN c FOR SELECT * FROM above(low); RETURN c; END';
CREATE PROCEDURE opens(low integer, OUT n integer, INOUT c refcursor) LANGUAGE plpgsql AS
  'BEGIN OPEN c FOR SELECT * FROM above(low); END';
CREATE PROCEDURE silent() LANGUAGE sql AS 'SELECT 1'
"""


@only_postgres
@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("SELECT * FROM above(:low)", None),
        ("SELECT * FROM above(:low)", "id"),
        ("SELECT opened(:low)", None),
        ("SELECT * FROM opened(:low)", "id"),
        ("CALL opens(:low, NULL, NULL);", None),
        ("call opens(:low, NULL, 'a \"name\"')", "id"),
    ],
)
def test_a_routine_is_read_and_resumed(yard, db, query, key):
    fill(db, "id integer, amount numeric", "(1, 1), (2, 2.50), (3, NULL), (4, 4)")
    db.sql(ROUTINES)
    reading(db, query, key=key, script=STUCK_AT_3, **{"param.low": 1})
    assert "stuck" in failure(yard)
    yard.write("go", "")
    assert output(yard) == ["2,2.50", "3,", "4,4"]


@only_postgres
@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("CALL silent()", "the procedure gives no cursor"),
        ("SELECT opened(0), opened(1)", "more than one cursor"),
        ("SELECT opened(id) FROM s", "it gives 2 cursors"),
        ("SELECT NULL::refcursor", "it has opened no cursor"),
        ("SELECT opened(0)", 'more than one row has "id" = 1'),
    ],
)
def test_a_routine_that_cannot_be_read_is_named(yard, db, query, words):
    fill(db, "id integer", "(1), (1)")
    db.sql(ROUTINES)
    reading(db, query)
    assert words in failure(yard)


# Partitions


def counts(execution):
    return [partition["metrics"]["readCount"] for partition in execution["steps"][0]["partitions"]]


@pytest.mark.parametrize("key", ["id", "name", "site, name"])
def test_skewed_keys_are_split_evenly(yard, db, key):
    shuffled = random.Random(5).sample(range(1, 71), 70)
    rows = [(n**9, f"{'é' if n % 9 else 'Z'}{n}", "big" if n > 4 else f"s{n}") for n in shuffled]
    fill(db, "id bigint, name text, site text", ", ".join(map(str, rows)))
    reading(db, key=key, fetch_size=4, size=3)
    whole = output(yard)
    reading(db, key=key, fetch_size=4, size=3, partition=auto_mapper(7))
    assert counts(yard.run("--new")) == [10] * 7
    assert yard.read("out.csv").splitlines() == whole and len(whole) == 70


@pytest.mark.parametrize(
    ("bounds", "wanted"),
    [
        ({"start": 2, "end": 9}, range(3, 10)),
        ({"start": 9}, [10]),
        ({"end": 10}, range(1, 11)),
        ({"start": 10, "end": 50}, []),
    ],
)
def test_partitions_honour_start_and_end(yard, db, bounds, wanted):
    fill_numbers(db, 10)
    reading(db, partition=auto_mapper(3), **bounds)
    assert output(yard) == [str(number) for number in wanted]


@pytest.mark.parametrize("key", ["id", None])
def test_checkpoints_and_partitions_fall_between_groups(yard, db, key):
    fill_numbers(db, 40, "n AS id, CASE WHEN n BETWEEN 4 AND 27 THEN 99 ELSE n / 4 END AS lot")
    script = "assert(row[1].id ~= 32 or io.open('go')); return {first = row[1].id, size = #row}"
    mapper = auto_mapper(5) if key else ""
    reading(db, key=key, group_by="lot", sum="id", start=1, fetch_size=3, script=script, partition=mapper)
    failure(yard)
    yard.write("go", "")
    assert output(yard) == ["2,2", "4,24", "28,4", "32,4", "36,4", "40,1"]


@pytest.mark.parametrize(
    ("order", "wanted"), [("ORDER BY s.lot", ["5,2", "6,1"]), ("ORDER BY s.id", ["5,1", "6,1", "5,1"])]
)
def test_groups_that_the_query_orders_stay_whole(yard, db, order, wanted):
    fill(db, "id integer, lot integer", "(1, 5), (2, 6), (3, 5)")
    reading(db, f"SELECT * FROM s {order}", group_by="lot", script="return {lot = row[1].lot, size = #row}")
    assert output(yard) == wanted


def test_a_query_with_no_key_cannot_be_split(yard, db):
    fill_numbers(db, 1)
    reading(db, key=None, partition=auto_mapper(2))
    assert 'autoMapper can split only a SELECT that has the property "key"' in failure(yard)


def test_a_restart_keeps_its_ranges(yard, db):
    fill_numbers(db, 8)
    reading(db, script=STUCK_AT_3 + "; assert(row.id ~= 7 or io.open('go'))", partition=auto_mapper(2))
    failure(yard)
    db.sql("DELETE FROM s WHERE id = 4")
    db.sql("INSERT INTO s VALUES (9), (10), (11)")
    yard.write("go", "")
    assert output(yard) == [str(number) for number in range(1, 12) if number != 4]


@pytest.mark.parametrize(("row", "words"), [("NULL", "is null"), ("2", 'has "id" = 2')])
def test_a_bad_key_fails_in_partitions_too(yard, db, row, words):
    fill(db, "id integer", f"(1), (2), ({row}), (3)")
    reading(db, partition=auto_mapper(2))
    assert words in failure(yard)


# Bad keys


@pytest.mark.parametrize("fetch_size", [1, 2, 3, 50])
def test_a_duplicate_key_fails_wherever_the_page_ends(yard, db, fetch_size):
    fill(db, "id integer", "(1), (2), (2), (3)")
    reading(db, script=BOUNDED, fetch_size=fetch_size)
    assert 'more than one row has "id" = 2' in failure(yard)


def test_a_duplicate_of_the_checkpoint_fails_the_restart(yard, db):
    fill(db, "id integer", "(1), (2), (3)")
    reading(db, script=f"{STUCK_AT_3}; {BOUNDED}")
    failure(yard)
    db.sql("INSERT INTO s VALUES (2)")
    yard.write("go", "")
    assert 'more than one row has "id" = 2' in failure(yard)


def test_the_database_decides_what_is_a_duplicate(yard, db):
    if db.server:
        fill(db, "id interval", "('1 hour'), ('1 day'), ('24 hours'), ('2 days')")
    else:
        fill(db, "id text COLLATE NOCASE", "('a'), ('b'), ('B'), ('c')")
    reading(db, script=BOUNDED)
    assert 'more than one row has "id" = ' in failure(yard)


@pytest.mark.parametrize("key", ["part", "id, part"])
def test_a_null_key_fails(yard, db, key):
    fill(db, "id integer, part integer", "(1, 1), (1, 2), (1, 3), (1, NULL), (2, 4)")
    reading(db, key=key)
    assert 'the key column "part" is null' in failure(yard)


# Mistakes


def test_a_missing_key_column_is_named(yard, db):
    db.sql("CREATE TABLE s (id integer)")
    reading(db, key="s.id")
    assert (
        'no column "s.id"\nhint: The key names columns of the result, with no table before them. They are: id.'
        in failure(yard)
    )


def test_a_missing_database_is_named_and_not_made(yard, db):
    reading(db, url=db.url + "_gone")
    assert "_gone" in failure(yard)
    assert not yard.exists("out.db_gone")


@only_sqlite
@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"query": "DELETE FROM s"}, "must be a SELECT"),
        ({"query": "SELECT * FROM s WHERE id = :n"}, 'the property "param.n" has no value'),
        ({"query": "SELECT * FROM s WHERE id = ?", "key": None}, "a placeholder with no name"),
        ({"query": "SELECT id, id FROM s", "key": None}, 'two columns named "id"'),
        ({"url": "jdbc:sqlite:out.db"}, 'with no "jdbc:"'),
        ({"columns": "di"}, 'no column "di"'),
        ({"fetch_size": 0}, "must be from 1 to"),
        ({"key": "id,"}, "an empty name"),
    ],
)
def test_a_bad_property_is_named(yard, db, values, words):
    fill_numbers(db, 1)
    reading(db, **values)
    assert words in failure(yard)
