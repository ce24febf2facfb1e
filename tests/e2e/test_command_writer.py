"""commandWriter: what a failure, a restart or a second partition may cost."""

import json
import os
import subprocess

import pytest
from commandjobs import PYTHON, command, error_of, numbers, run
from jobxml import auto_mapper, chunk, classes, element, processor, properties, ref, step

ALL = list(range(1, 21))
MAY_BE_LOST = "may not have saved all the 10 items"
FAIL = "assert(row.n < 11 or io.open('mended'))"
# As when the host dies: neither the program nor its executor can say anything more.
CRASH = "if row.n == 11 and not io.open('mended') then os.execute('kill -9 -$(cat pid) $PPID') end"


@pytest.fixture
def yard(sharing_yard):
    return sharing_yard


def loop(body, mode="a"):
    return f"{PYTHON} -c \"import os, sys\nout = open('out', '{mode}')\nfor line in sys.stdin: {body}\""


def inserter(journal, commits):
    return f"""{PYTHON} -c "import sqlite3, sys
db = sqlite3.connect('out.db')
db.executescript('PRAGMA journal_mode = {journal}; CREATE TABLE IF NOT EXISTS t (line)')
for line in sys.stdin: db.execute('INSERT INTO t VALUES (?)', [line]); {commits} and db.commit()" """


def twenty(yard, program, mishap="", *rules, item_count=5, **more):
    writer = command("writer", f"echo $$ >|pid; {program}", **more)
    yard.job(step(chunk(numbers(yard, 20), processor(mishap), writer, *rules, item_count=item_count)))


def saved(yard):
    return [json.loads(line)["n"] for line in yard.read("out").split()]


def fail_and_mend(yard):
    failed = run(yard, code=1)
    yard.write("mended", "")
    return failed


@pytest.mark.parametrize("count", [0, 25])
def test_a_writer_gets_every_item_and_is_waited_for(yard, count):
    yard.job(step(chunk(numbers(yard, count), command("writer", "tac >out; echo done"))))
    assert "done" in yard.log(run(yard))
    assert yard.read("out") == "".join(f'{{"n":{n}}}\n' for n in range(count, 0, -1))


def test_a_restarted_writer_does_not_wipe_out_what_it_wrote(yard):
    fail = processor("assert(row.n < 3 or io.open('mended'))")
    yard.job(step(chunk(numbers(yard, 3), fail, command("writer", "cat >out"), item_count=2)))
    run(yard, code=1)
    yard.write("mended", "")
    assert "would start again and write over" in error_of(yard.run(code=1))[1]
    assert yard.read("out") == '{"n":1}\n{"n":2}\n'


def test_a_program_that_overwrites_its_file_is_not_run_again_while_that_is_there(yard):
    fail = processor("assert(row.n < 3 or io.open('mended'))")
    yard.job(step(chunk(numbers(yard, 3), fail, command("writer", "tee out"), item_count=2)))
    run(yard, code=1)
    yard.write("mended", "")
    assert f'write over "{yard.dir}/out"' in error_of(yard.run(code=1))[1]
    (yard.dir / "out").rename(yard.dir / "first")
    yard.run()
    assert (yard.read("first"), yard.read("out")) == ('{"n":1}\n{"n":2}\n', '{"n":3}\n')


def test_a_writer_runs_on_through_a_rollback(yard):
    flaky = processor("if row.n > 2 and seen ~= row.n then seen = row.n batch.raise('flaky', 'again') end")
    rules = classes("retryable", "flaky")
    yard.job(step(chunk(numbers(yard, 3), flaky, command("writer", "tac >out"), rules, item_count=2)))
    assert run(yard)["steps"][0]["metrics"]["rollbackCount"] == 1
    assert yard.read("out") == '{"n":3}\n{"n":2}\n{"n":1}\n'


def test_a_restart_does_not_hide_that_a_writer_failed_at_its_end(yard):
    yard.job(step(chunk(numbers(yard, 5), command("writer", "all=$(cat); test -e mended"), item_count=2)))
    run(yard, code=1)
    yard.write("mended", "")
    assert "had been given all 5 items" in error_of(yard.run(code=1))[1]


def test_partitions_may_add_to_one_file(yard):
    yard.job(step(chunk(numbers(yard, 90000), command("writer", "cat >>out"), item_count=30000), auto_mapper(3)))
    run(yard)
    assert sorted(json.loads(line)["n"] for line in yard.read("out").split()) == list(range(1, 90001))


def test_partitions_overwrite_only_files_of_their_own(yard):
    yard.job(step(chunk(numbers(yard, 3000), command("writer", "cat >out")), auto_mapper(3)))
    assert "exists" in run(yard, code=1)["error"]["message"]
    shares = (properties({"n": n}, partition=n) for n in range(2))
    plan = element("partition", element("plan", *shares, partitions=2))
    reader = ref("reader", "listReader", items="#{partitionPlan['n']}")
    yard.write("out1", "old")
    yard.job(step(chunk(reader, command("writer", "cat >out#{partitionPlan['n']}")), plan))
    run(yard)
    assert (yard.read("out0"), yard.read("out1")) == ('"0"\n', '"1"\n')


def test_a_writer_that_fails_on_an_item_gets_its_chunk_again(yard):
    text = "while read -r line; do case $line in *:6*) test -e mended || exit 5;; esac; echo $line >>out; done"
    yard.job(step(chunk(numbers(yard, 8), command("writer", text), item_count=3)))
    assert error_of(run(yard, code=1)) == ("batch.command", "the command exited with code 5")
    yard.write("mended", "")
    yard.run()
    assert [json.loads(line)["n"] for line in yard.read("out").split()] == [1, 2, 3, 4, 5, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("program", "message"),
    [("cat; exit 2", "exited with code 2"), ("read -r one", "exited with code 0 before it had read all items")],
)
def test_a_writer_that_ends_badly_fails_the_step(yard, program, message):
    yard.job(step(chunk(numbers(yard, 3), command("writer", program))))
    assert error_of(run(yard, code=1)) == ("batch.command", f"the command {message}")


@pytest.mark.parametrize(
    "program",
    [
        "cat >>out",
        "grep . | sed s/x/y/ >>out",
        "tee -a copy out >/dev/null",
        "while read -r line; do echo $line >>out; done",
        "while read -r line; do echo $line | sed s/x/y/ >>out; done",
        loop("out.write(line); out.flush(); print(line, file=sys.stderr)") + " 2>>log",
    ],
)
def test_a_program_that_saves_each_item_resumes_after_a_crash(yard, program):
    twenty(yard, program, CRASH)
    fail_and_mend(yard)
    yard.run()
    assert saved(yard) == ALL


@pytest.mark.parametrize(
    "program",
    [
        "cat | tac >>out",
        "while read -r line; do all=$all$(echo $line)' '; done; echo $all >>out",
        loop("out.write(line); print(line, flush=True)"),
        loop("out.write(line); os.write(4, b'got one')") + " 4>>log",
        loop("out.write(line); print(line, file=sys.stderr)") + " 2>/dev/null",
        "while read -r line; do all=$all$line' '; echo got one >&2; done 2>/dev/null; echo $all >>out",
        "while read -r line; do all=$all$line' '; echo got one >&2; done 2>>log; echo $all >>out",
    ],
)
def test_a_program_that_holds_items_does_not_resume_after_a_crash(yard, program):
    twenty(yard, program, CRASH)
    fail_and_mend(yard)
    refused = yard.run(code=1)
    assert MAY_BE_LOST in error_of(refused)[1]
    yard.json("restart", refused["executionId"], "--rerun-step", refused["steps"][0]["stepName"])
    assert sorted(saved(yard)) == ALL


@pytest.mark.parametrize(("journal", "commits"), [("DELETE", True), ("WAL", True), ("WAL", False)])
def test_a_program_that_inserts_resumes_after_a_crash_if_it_commits(yard, journal, commits):
    twenty(yard, inserter(journal, commits), CRASH)
    fail_and_mend(yard)
    if commits:
        yard.run()
        assert [json.loads(line)["n"] for (line,) in yard.sqlite("SELECT line FROM t")] == ALL
    else:
        assert MAY_BE_LOST in error_of(yard.run(code=1))[1]


def test_a_program_may_fail_on_its_second_item(yard):
    text = "while read -r line; do case $line in *:2}) test -e mended || exit 5;; esac; echo $line >>out; done"
    twenty(yard, text, item_count=1)
    fail_and_mend(yard)
    yard.run()
    assert saved(yard) == ALL


def test_a_program_that_saved_all_before_a_crash_runs_again_to_its_end(yard):
    note_executor = "if row.n == 1 then os.execute('echo $PPID >executor') end"
    twenty(yard, "cat >>out; test -e mended || kill -9 $(cat executor) $$; echo done >end", note_executor)
    fail_and_mend(yard)
    yard.run()
    assert (saved(yard), yard.read("end")) == (ALL, "done\n")


def test_a_program_that_saved_all_and_then_fails_is_not_taken_for_done(yard):
    twenty(yard, "cat >>out; test -e mended")
    fail_and_mend(yard)
    assert "had been given all 20 items" in error_of(yard.run(code=1))[1]


def test_the_job_may_vouch_for_a_program(yard):
    twenty(yard, "cat >>out 3>>quiet", CRASH)
    fail_and_mend(yard)
    assert MAY_BE_LOST in error_of(yard.run(code=1))[1]
    twenty(yard, "cat >>out 3>>quiet", resumable="true")
    yard.run()
    assert saved(yard) == ALL


def test_a_file_that_lost_its_end_in_a_crash_is_noticed(yard):
    twenty(yard, "cat >>out", CRASH)
    fail_and_mend(yard)
    os.truncate(yard.dir / "out", 8)
    assert "is shorter than it was at the last commit" in error_of(yard.run(code=1))[1]


def test_a_program_that_holds_items_resumes_if_it_ended_well(yard):
    twenty(yard, "gzip >>out.gz", FAIL)
    fail_and_mend(yard)
    yard.run()
    subprocess.run(["gunzip", yard.dir / "out.gz"], check=True)
    assert saved(yard) == ALL


@pytest.mark.parametrize("end", ["sys.exit(3)", "os._exit(3)"])
def test_a_program_that_fails_resumes_only_if_it_emptied_its_buffer(yard, end):
    twenty(yard, loop(f"{end} if ':12' in line and not os.path.exists('mended') else out.write(line)"))
    fail_and_mend(yard)
    if end == "os._exit(3)":
        assert MAY_BE_LOST in error_of(yard.run(code=1))[1]
    else:
        yard.run()
        assert saved(yard) == ALL[:11] + ALL[10:]


@pytest.mark.parametrize(
    ("rule", "fatal", "count"), [("retryable", 12, 10), ("skippable", 12, 10), ("skippable", 20, 15)]
)
def test_no_rule_hides_what_a_program_took_with_it(yard, rule, fatal, count):
    twenty(yard, loop(f"os._exit(3) if ':{fatal}' in line else out.write(line)"), "", classes(rule, "batch"))
    assert f"may not have saved all the {count} items" in error_of(run(yard, code=1))[1]


def test_partitions_that_open_one_file_fail_and_do_not_resume(yard):
    def job(program):
        yard.job(step(chunk(numbers(yard, 3000), command("writer", program), item_count=500), auto_mapper(2)))

    job("tee out >/dev/null")
    assert "write over each other's items" in run(yard, code=1)["error"]["message"]
    yard.remove("out")
    job("cat >>out")
    assert "write over each other's items" in yard.run(code=1)["error"]["message"]


def test_a_program_that_saves_only_at_its_end_runs_once(yard):
    if subprocess.check_output(["stat", "-fc%T", yard.dir]) == b"tmpfs\n":
        pytest.skip("needs a file system on a disk")
    program = "all=$(cat); echo $all | tee out >/dev/null"
    twenty(yard, program, FAIL)
    fail_and_mend(yard)
    assert "only when its input ends" in error_of(yard.run(code=1))[1]
    assert saved(yard) == ALL[:10]
    yard.job(step(chunk(numbers(yard, 3000), command("writer", program), item_count=500), auto_mapper(2)))
    assert "only when its input ends" in run(yard, code=1)["error"]["message"]
