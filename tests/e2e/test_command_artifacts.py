"""commandBatchlet, commandReader and commandProcessor."""

import json
import os
import signal
from pathlib import Path

import pytest
from commandjobs import PYTHON, command, error_of, numbers, run
from jobxml import chunk, classes, element, lua, processor, properties, ref, step
from yard import ROOT, wait_for

CSV_OUT = ref("writer", "csvWriter", file="out.csv")
# One child stays in the command's process group, one leaves its session, and one is orphaned.
SPREAD = "sleep 600 & echo $! >>pids; setsid sleep 600 & echo $! >>pids; (sleep 600 & echo $! >>pids); echo $$ >>pids"


@pytest.fixture
def yard(sharing_yard):
    return sharing_yard


def python(yard, body):
    """A processor that runs `body` for each `line`, whose item is `n`. It never flushes."""
    yard.write("p.py", f"import os, sys\nfor line in sys.stdin:\n n = int(line[5:-2])\n {body}\n")
    return command("processor", f"{PYTHON} p.py")


def written(yard):
    return [int(n) for n in yard.read("out.csv").split()[1:]]


def spread_pids(yard):
    wait_for(lambda: yard.exists("pids") and yard.read("pids").count("\n") == 4, "the command's children")
    return yard.read("pids").split()


def alive(pids):
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


def test_a_batchlet_logs_its_output_and_finds_the_jobs_files(yard):
    yard.write("note.txt", "travelled\n")
    batchlet = command("batchlet", 'cat "$BATCH_JOB_DIR/note.txt" -; pwd >&2; printf unended')
    yard.job(properties({"batch.files": "note.txt"}), step(batchlet))
    assert {"travelled", str(yard.dir), "unended"} <= set(yard.log(run(yard)))


def test_values_of_every_source_and_size_are_data(yard):
    value = 'a  b\'; touch made; "$(touch made)" *' * 5000
    yard.write("p.properties", f"v={value}")
    text = "printf '[%s]' #{jobParameters['v']} '#{jobProperties['p']}' #{systemProperties['s']} #{jobParameters['no']}"
    yard.job(properties({"p": "$HOME"}), step(command("batchlet", text + " >out")))
    run(yard, "--params", "p.properties", "-D", "s=;")
    assert (yard.read("out"), yard.exists("made")) == (f"[{value}][$HOME][;][]", False)


def test_a_secret_is_in_no_command_line_environment_or_log(yard):
    text = "cat /proc/$$/cmdline /proc/self/environ >seen; echo #{jobParameters['key']} | tee got >&2; exit 1"
    declared = element("parameters", element("parameter", name="key", secret="true"))
    yard.job(declared, step(command("batchlet", text)))
    execution = run(yard, "key=sesame" + "42", code=1)
    assert yard.read("got") == "sesame42\n"
    assert "sesame42" not in yard.read("seen") + json.dumps([execution, yard.log(execution)])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("echo sorry >&2; exit 3", ("batch.command", "the command exited with code 3: sorry")),
        (
            "seq 99 >&2; false",
            ("batch.command", "\n".join(["the command exited with code 1", *map(str, range(90, 100))])),
        ),
        ("kill 0", ("batch.command", "the command was killed by SIGTERM (Terminated)")),
        ("eval #{jobContext['name']}", ("batch.config", "substituted value number 1 of the command stands where")),
    ],
)
def test_how_a_batchlet_fails(yard, text, error):
    yard.job(step(command("batchlet", text)))
    error_class, message = error_of(run(yard, code=1))
    assert (error_class, message[: len(error[1])]) == error


def test_what_a_command_leaves_behind_is_ended(yard):
    yard.job(step(command("batchlet", SPREAD)))
    assert any("left processes behind" in line for line in yard.log(run(yard)))
    assert not alive(spread_pids(yard))


@pytest.mark.parametrize("role", ["batchlet", "reader", "processor"])
def test_a_stop_ends_all_of_a_command(yard, role):
    stuck = command(role, f"trap 'touch warned; exit' TERM; {SPREAD}; wait")
    reader = numbers(yard, 1) if role == "processor" else ""
    everything = classes("skippable", "java.lang.Exception")
    yard.job(step(stuck if role == "batchlet" else chunk(reader, stuck, CSV_OUT, everything)))
    execution = yard.submit("--new")
    pids = spread_pids(yard)
    yard.ctl("stop", execution)
    stopped = yard.json("wait", execution, code=3)["steps"][0]
    assert (stopped["error"], stopped["metrics"]["processSkipCount"]) == (None, 0)
    assert (alive(pids), yard.exists("warned")) == ([], True)


def test_a_command_dies_with_its_executor(yard):
    yard.job(step(command("batchlet", f"trap '' TERM; cut -d' ' -f4 /proc/$PPID/stat >executor; {SPREAD}; wait")))
    execution = yard.submit("--new")
    pids = spread_pids(yard)
    os.kill(int(yard.read("executor")), signal.SIGKILL)
    yard.ctl("wait", execution, code=1)
    wait_for(lambda: not alive(pids), "the command's end")


@pytest.mark.parametrize("program", ["cat", "sed s/q/y/ | grep .", "perl -pe 1", f"{PYTHON} echo.py"])
def test_items_pass_through_a_program_that_never_flushes(yard, program):
    yard.write("echo.py", "import sys\nfor line in sys.stdin: print(line)")
    rows = "".join(f"9007199254740993,12345678901234567890.10,{'é' * 3000}{n}\n" for n in range(300))
    yard.write("in.csv", "id,sum,text\n" + rows)
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int, sum:decimal, text")
    yard.job(step(chunk(reader, command("processor", program), CSV_OUT, item_count=200)))
    run(yard)
    assert yard.read("out.csv") == yard.read("in.csv")


def test_skips_and_filters_ask_for_no_item_twice(yard):
    bad = """'{"$error": {"class": "my.bad", "message": "no"}}'"""
    program = python(
        yard, f"print(n, file=open('asked', 'a')); print({bad} if n % 7 < 2 else line if n % 5 else 'null')"
    )
    yard.job(step(chunk(numbers(yard, 200), program, CSV_OUT, classes("skippable", "my"), item_count=64)))
    assert "skipped: in.csv:8: no (my.bad)" in yard.log(run(yard))
    assert written(yard) == [n for n in range(1, 201) if n % 7 >= 2 and n % 5]
    assert yard.read("asked").split() == [str(n) for n in range(1, 201)]


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("failure", ["""print('{"$error": "later"}')""", "sys.exit(9)"])
def test_retries_stay_in_step(yard, failure, in_place):
    first = "n % 33 == 0 and not os.path.exists(str(n)) and open(str(n), 'w')"
    body = f"{failure} if {first} else print(line)"
    rules = classes("retryable", "batch.command") + in_place * classes("no-rollback", "batch.command")
    yard.job(step(chunk(numbers(yard, 80), python(yard, body), CSV_OUT, rules, item_count=50)))
    run(yard)
    assert written(yard) == list(range(1, 81))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("n == 3 or print(line)", "waits for more input, but has answered only"),
        ("os.write(1, line.encode()) if n < 3 else 0", "flush its output"),
        ("print(line * 2 if n == 3 else line)", "more answers than"),
        ("n == 5 and print('{}') or n == 5 and sum(range(10**6)); print(line)", "more answers than"),
        ("print('working on it' if n == 3 else line)", "answer number 3, which is in the log, cannot be read"),
    ],
)
def test_answers_out_of_step_are_neither_skipped_nor_written(yard, body, cause):
    everything = classes("skippable", "java.lang.Exception")
    yard.job(step(chunk(numbers(yard, 20), python(yard, body), CSV_OUT, everything, item_count=5)))
    execution = run(yard, code=1)
    assert error_of(execution)[0] == "batch.command" and cause in error_of(execution)[1]
    assert execution["steps"][0]["metrics"]["writeCount"] == 0


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("cat; echo gone >&2; exit 4", "the command exited with code 4: gone"),
        ("sed 2q", "in.csv:4: the command exited with code 0 before it had answered"),
        ("cat; echo 1", "more answers than the 3"),
        ("sleep 600", "within its timeout of 0.1s"),
    ],
)
def test_a_processor_that_ends_badly_or_never(yard, program, message):
    failing = command("processor", program, timeout="100ms" if "timeout" in message else "")
    yard.job(step(chunk(numbers(yard, 3), failing, CSV_OUT)))
    assert message in error_of(run(yard, code=1))[1]


def test_a_program_that_is_missing_fails_the_step_and_not_each_item(yard):
    missing = command("processor", "#{jobParameters['program']}")
    yard.job(step(chunk(numbers(yard, 3), missing, CSV_OUT, classes("skippable", "batch"))))
    message = error_of(run(yard, "program=cat -u", code=1))[1]
    # The shell's own words for it depend on whether it may read every folder of the PATH.
    assert "code 127 before it had answered: sh: 1: cat -u: " in message
    assert "\nhint: A substituted value is one word" in message


@pytest.mark.parametrize("middle", ["", command("processor", "cat")])
def test_text_that_json_cannot_hold_is_a_bad_item(yard, middle):
    reader = lua("reader", "local items = {'a', '\\255', 'b'} function readItem() return table.remove(items, 1) end")
    yard.job(step(chunk(reader, middle, command("writer", "cat >out"), classes("skippable", "batch.data.value"))))
    run(yard)
    assert yard.read("out") == '"a"\n"b"\n'


def test_a_reader_resumes_only_on_the_same_lines(yard):
    lines = [f'{{"n": {n}}}\r\n\n' for n in range(1, 8)]
    yard.write("lines", "".join(lines[:5]) + '{"n": 6')
    yard.job(step(chunk(command("reader", "cat lines; test -e whole"), CSV_OUT, item_count=2)))
    assert error_of(run(yard, code=1)) == ("batch.command", "the command exited with code 1")
    yard.write("whole", "")
    for changed in (lines[::-1], lines[:1]):
        yard.write("lines", "".join(changed))
        assert "no longer prints the 7 lines" in error_of(yard.run(code=1))[1]
    yard.write("lines", "".join(lines).strip())
    assert yard.run()["steps"][0]["metrics"]["readCount"] == 3
    assert written(yard) == list(range(1, 8))


def test_a_reader_skips_bad_lines_and_groups_across_a_restart(yard):
    yard.write("lines", '\ufeff{"k":1}\n{"k":1}\nnull\n{"k":2}\n{oops\n{"$error":"no"}\n{"k":2}\n{"k":2}\n{"k":3}\n')
    count = processor("assert(row[1].k < 2 or io.open('mended')); return {n = #row}")
    rules = classes("skippable", "batch.data", "batch.command")
    yard.job(step(chunk(command("reader", "cat lines", group_by="k"), count, CSV_OUT, rules, item_count=1)))
    assert "skipped: the command's output:3: null is not an item (batch.data.parse)" in yard.log(run(yard, code=1))
    yard.write("mended", "")
    yard.run()
    assert written(yard) == [2, 3, 1]


def test_the_python_example_does_what_its_readme_says(yard):
    example = ROOT / "examples/python-processor"
    for name in ("shipping.xml", "shipping.py", "orders.csv"):
        yard.write(name, (example / name).read_text())
    assert "tariffs for 3 countries" in yard.log(yard.json("run", "shipping.xml"))
    assert f"$ cat priced.csv\n{yard.read('priced.csv')}```" in (example / "README.md").read_text()
    reject = json.loads(yard.read("rejects.jsonl"))
    assert (reject["line"], reject["class"]) == (5, "shipping.no-tariff")
