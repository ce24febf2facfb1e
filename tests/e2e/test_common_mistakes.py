"""Mistakes that new users make, and what they are told."""

import re

import pytest
from jobxml import batchlet, chunk, classes, element, listeners, lua, processor, ref, step
from yard import wait_for

TO_CSV = ref("writer", "csvWriter", file="out.csv")


@pytest.fixture
def yard(quick_yard):
    quick_yard.write("in.csv", "id,pay,note\n1,1.50,\n1,2.00,\n")
    return quick_yard


def reading(**more):
    return ref("reader", "csvReader", file="in.csv", columns="id:int, pay:decimal, note:int", **more)


def message_of(yard, *children):
    yard.job(step(*children))
    return yard.run("--new", code=1)["steps"][0]["error"]["message"]


@pytest.mark.parametrize(
    ("slip", "hint"),
    [
        ('("%.2f"):format(row.pay)', "d:round(2)"),
        ("table.concat({row.pay})", "Put tostring(x) in the list"),
        ('row.note .. ""', '(x or "")'),
        ('(" a"):trim()', "batch.text.trim"),
        ('json.decode("1")', "batch.json.decode"),
        ('batch.http.get("")', "batch.http(url)"),
    ],
)
def test_a_habit_from_another_language_gets_a_hint(yard, slip, hint):
    assert hint in message_of(yard, chunk(reading(), processor(f"row.x = {slip}"), TO_CSV)).split("\nhint: ")[1]


def test_a_group_is_not_taken_for_a_row_of_nulls(yard):
    assert "item[1].pay" in message_of(yard, chunk(reading(group_by="id"), processor("return {row.pay}"), TO_CSV))
    passing = processor("assert(row.other == nil and row[3] == nil)")
    yard.job(step(chunk(reading(group_by="id"), passing, ref("writer", "jsonWriter", file="out"))))
    yard.run("--new")
    assert yard.read("out") == '[{"id":1,"pay":1.50,"note":null},{"id":1,"pay":2.00,"note":null}]\n'


def test_a_run_tells_of_a_misnamed_function_and_a_forgotten_return(yard):
    yard.job(step(chunk(reading(), lua("processor", "function process(row) end"), TO_CSV)))
    assert "did you mean processItem?" in yard.ctl("run", "job.xml").stderr
    yard.job(step(chunk(reading(), lua("processor", "function processItem(row) end"), TO_CSV)))
    done = yard.ctl("run", "--new", "job.xml")
    assert ('Step "s" wrote nothing' in done.stdout, done.stderr) == (True, "")


def test_a_file_that_is_delivered_again_is_named_in_the_refusal(yard):
    def refusal():
        return yard.ctl("run", "job.xml", "input=in.csv", code=6).stderr

    yard.job(step(batchlet("batch.sleep(0.002)")))
    yard.run("input=in.csv")
    assert "replaced" not in refusal()
    wait_for(lambda: yard.write("in.csv", "new") and '"in.csv" has been changed or replaced' in refusal())


def test_slips_on_the_command_line(yard):
    assert "name=value, with no dashes" in yard.ctl("run", "job.xml", "--input=x", code=2).stderr
    assert "sqlReader, " in yard.ctl("artifacts", "SQL", code=2).stderr


def test_a_dry_run_shows_pages_as_pages_and_advice_on_what_it_skips(yard):
    yard.write("in.csv", "id,pay,note\n1,n/a,\n2,n/a,\n3,1,\n")
    yard.job(step(chunk(reading(), processor(r'return "a\nb"'), TO_CSV, classes("skippable", "batch.data"))))
    shown = yard.ctl("try", "job.xml").stdout
    assert "--- item 1\na\nb\n---\n" in shown
    assert shown.count("hint for line") == 1 and "hint for line 2: If it stands for a missing value" in shown


@pytest.mark.parametrize(("method", "outcome"), [("beforeStep", "NOT_TRIED"), ("afterStep", "FAILED")])
def test_only_a_listener_that_comes_first_excuses_a_missing_input(yard, method, outcome):
    yard.remove("in.csv")
    source = yard.write("mine.lua", f"function {method}() end").read_text()
    for listener in lua("listener", source), ref("listener", "mine"):
        yard.job(step(listeners(listener), chunk(reading(), TO_CSV)))
        assert yard.json("try", "job.xml", code=None)["steps"][0]["outcome"] == outcome


@pytest.mark.parametrize(
    ("kind", "text", "element", "hint"),
    [
        ("json", '{"n": 1, "data": [], "meta": {}}', "$.data[*]", 'are under "data", "meta"'),
        ("xml", "<r><rows><row/></rows></r>", "rows/row", "with no path"),
    ],
)
def test_an_element_that_is_written_as_a_query(yard, kind, text, element, hint):
    yard.write("in", text)
    assert hint in message_of(yard, chunk(ref("reader", f"{kind}Reader", file="in", element=element), TO_CSV))


@pytest.mark.parametrize(("command", "hint"), [("./plain.sh", "chmod +x"), ("./windows.sh", "Windows line ends")])
def test_a_script_that_cannot_start(yard, command, hint):
    yard.write("plain.sh", "#!/bin/sh\n")
    yard.write("windows.sh", "#!/bin/sh\r\n").chmod(0o755)
    assert hint in message_of(yard, ref("batchlet", "commandBatchlet", command=command))


def test_a_command_that_prints_csv(yard):
    reader = ref("reader", "commandReader", command="cat in.csv")
    assert "one whole JSON value" in message_of(yard, chunk(reader, TO_CSV))


@pytest.mark.parametrize("command", ["validate", "try", "run"])
def test_a_forgotten_next_is_told(yard, command):
    yard.job(step(chunk(reading(), TO_CSV)), step(batchlet(""), id="archive"))
    assert 'nothing leads to step "archive", so it never runs' in yard.ctl(command, "job.xml").stderr


def test_every_way_to_an_element_counts(yard):
    def idle(name, *transitions, **attributes):
        return step(batchlet(""), *transitions, id=name, **attributes)

    computed = element("flow", idle("d", next="#{jobParameters['to']}"), idle("e"), id="f")
    reached = [
        idle("a", element("stop", on="X", restart="b"), element("next", on="*", to="both")),
        idle("b"),
        element("split", computed, element("flow", idle("c"), id="g"), id="both"),
    ]
    yard.job(*reached)
    assert yard.ctl("validate", "job.xml").stderr == ""
    yard.job(*reached, element("flow", idle("z"), id="lost"))
    assert 'flow "lost"' in yard.ctl("validate", "job.xml").stderr


def test_groups_of_an_unsorted_input_are_told_once(yard):
    yard.write("in.csv", "id,pay,note\n1,1,\n2,1,\n1,1,\n2,1,\n")
    yard.job(step(chunk(reading(group_by="id"), TO_CSV, item_count=1)))
    (warning,) = yard.ctl("run", "job.xml").stderr.splitlines()
    assert warning.startswith('warning: in.csv:4: a key of "group-by" comes again')


def test_groups_that_are_read_again_after_a_rollback_are_no_repeats(yard):
    yard.write("in.csv", "id,pay,note\n1,1,\n2,1,\n")
    once = processor('if row[1].id == 2 and not raised then raised = true; batch.raise("again", "") end')
    yard.job(step(chunk(reading(group_by="id"), once, TO_CSV, classes("retryable", "again"))))
    assert yard.ctl("run", "job.xml").stderr == ""


@pytest.mark.parametrize("text", ["<html>Not found</html>\n", "id,pa"])
def test_what_is_no_csv_does_not_pass_for_a_closing_line(yard, text):
    yard.write("in.csv", text)
    assert "the header has no column" in message_of(yard, chunk(reading(skip_last_lines=1), TO_CSV))


@pytest.mark.parametrize(
    ("kind", "text", "read"),
    [
        ("date", "02.01.2027", "2027-01-02"),
        ("date", "2-1-27", "2027-01-02"),
        ("timestamp", "02.01.2027 17:06:07", "2027-01-02T17:06:07"),
        ("timestamp", "02/01/2027 5:06 PM", "2027-01-02T17:06:00"),
    ],
)
def test_the_format_that_a_hint_offers_reads_the_date(yard, kind, text, read):
    def copying(column):
        return chunk(ref("reader", "csvReader", file="in.csv", columns=f"day:{column}"), TO_CSV)

    yard.write("in.csv", f"day\n{text}\n")
    yard.job(step(copying(re.search(r"as in (.*?\))", message_of(yard, copying(kind)))[1])))
    yard.run("--new")
    assert yard.read("out.csv") == f"day\n{read}\n"


def test_a_doubtful_whole_number_names_its_remedy(yard):
    yard.write("in.csv", "id;pay;note\n1.200;1;\n")
    assert '"decimal-separator"' in message_of(yard, chunk(reading(), TO_CSV))


def test_endless_retries_do_not_hammer_a_server(yard):
    """Only a least time is asserted, which no load can break: the waits of 10, 20 and 40 ms."""
    down = processor("""
        calls, began = (calls or 0) + 1, began or batch.now()
        if calls <= 13 then batch.raise("batch.transient.http", "down") end
        assert(batch.now() - began >= 0.06)""")
    yard.job(step(chunk(reading(), down, TO_CSV, classes("retryable", "batch.transient"))))
    yard.run()
