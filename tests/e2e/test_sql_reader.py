"""sqlReader, on SQLite and on PostgreSQL."""

import sys

import pytest
from database import error_of, only_postgres, only_sqlite
from jobxml import chunk, classes, element, processor, properties, ref, step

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


def reading(db, query="SELECT * FROM s", *, script="", writer=CSV, size=1, rule="skippable", partition="", **values):
    """Writes a job whose rule would forgive any error of the reader, if that could be done."""
    reader = ref("reader", "sqlReader", **{"url": db.url, "query": query, "key": "id", "fetch_size": 1} | values)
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
    yard.write("lock.py", "import sqlite3\nsqlite3.connect('out.db', timeout=0).execute('BEGIN EXCLUSIVE')\nprint(1)")
    reading(db, script=f"assert(row.id ~= 1 or io.popen([['{sys.executable}' lock.py]]):read() == '1')")
    assert output(yard) == ["1", "2", "3"]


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
    reading(db, key="number")
    message = failure(yard)
    assert 'the key "number"' in message and ("no such column" in message or "does not exist" in message)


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
        ({"fetch_size": 0}, "must be from 1 to"),
        ({"key": "id,"}, "an empty name"),
    ],
)
def test_a_bad_property_is_named(yard, db, values, words):
    reading(db, **values)
    assert words in failure(yard)
