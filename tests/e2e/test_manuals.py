"""What is made from the tables of commands, options and properties: the reference, manual pages and completion."""

import re
import subprocess

import pytest
from jobxml import batchlet, element, job, step
from servers import free_port
from tmux import shell
from yard import BIN, ROOT, wait_for

SHARE = BIN.parent / "share"

# The built-ins


def test_the_reference_page_is_current(yard):
    current = yard.ctl("artifacts", "--markdown").stdout == (ROOT / "docs/artifacts.md").read_text()
    assert current, "the page is stale; run: build/bin/batchctl artifacts --markdown >docs/artifacts.md"


def test_artifacts_are_listed_and_described_without_a_coordinator(yard):
    listed = {entry["ref"]: entry for entry in yard.json("artifacts")}
    assert listed["csvReader"] == yard.json("artifacts", "csvReader")
    assert listed["autoMapper"]["role"] == "mapper"
    rows = {row["name"]: row for row in listed["csvReader"]["properties"]}
    assert (rows["file"]["required"], rows["header"]["type"], rows["header"]["default"]) == (True, "bool", "true")
    assert set(re.findall(r"^  (\w+) ", yard.ctl("artifacts").stdout, re.MULTILINE)) == set(listed)
    text = yard.ctl("artifacts", "csvReader").stdout
    assert all(f"\n  {name} " in text for name in rows) and '<reader ref="csvReader">' in text
    assert 'Did you mean "csvReader"' in yard.ctl("artifacts", "csvreadr", code=2).stderr
    assert not yard.state.exists()


# Manual pages


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("program", ["batchctl", "batch-coordinator", "batch-worker"])
def test_a_manual_page_has_all_that_the_help_has(program):
    page = SHARE / f"man/man1/{program}.1"
    assert output_of("mandoc", "-T", "lint", "-W", "error", page) == ""
    text = re.sub(".\b", "", output_of("mandoc", "-T", "ascii", page))
    helps = [output_of(BIN / program, "--help")]
    for command in re.findall(r"^  ([a-z]+)  +[A-Z]", helps[0], re.MULTILINE):
        helps.append(output_of(BIN / program, command, "--help"))
    options = set(re.findall(r"--[a-z][a-z-]+", "".join(helps))) - {"--help"}
    examples = re.findall(f"^  ({program} [^[].*)", "".join(helps), re.MULTILINE)
    assert examples and [wanted for wanted in [*options, *examples] if wanted not in text] == []
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", output_of(BIN / program, "--version"))


# Completion

SHELLS = {
    "bash --norc": f"source {SHARE}/bash-completion/completions/batchctl",
    "zsh -f": f"fpath=({SHARE}/zsh/site-functions $fpath); autoload -U compinit; compinit -u -D",
}
COMPLETIONS = {
    "exec": "executions ",
    "--json ar": "--json artifacts ",
    "run --par": "run --params ",
    "run pay": "run payroll.xml ",
    "run my": "run my\\ job.xml ",
    "run su": "run sub/",
    "run bil": "run billing ",
    "run payroll.xml inp": "run payroll.xml input=",
    "run payroll.xml input=mar": "run payroll.xml input=march.csv ",
    "run payroll.xml input=march.csv --params mar": "run payroll.xml input=march.csv --params march.csv ",
    "executions --status F": "executions --status FAILED ",
    "executions --status=F": "executions --status=FAILED ",
    "artifacts csvR": "artifacts csvReader ",
    "keygen su": "keygen sub/",
    "status ": "status ",
}


@pytest.fixture
def yard(yard):
    yard.write("payroll.xml", job(element("parameters", element("parameter", name="input")), step(batchlet(""))))
    for name in ("payroll.txt", "march.csv", "my job.xml", "sub/inner.xml", "META-INF/batch-jobs/billing.xml"):
        yard.write(name, "")
    return yard


@pytest.mark.parametrize(("command", "setup"), SHELLS.items(), ids=["bash", "zsh"])
def test_a_real_shell_completes(yard, command, setup):
    with shell(yard, command, columns=300) as terminal:
        terminal.type(f"{setup}; echo ready\n")
        terminal.await_lines(lambda lines: lines[-2:] == ["ready", ">"])
        for typed, completed in COMPLETIONS.items():
            terminal.type(f"batchctl {typed}\t%")
            line = terminal.await_lines(lambda lines: any(line.endswith("%") for line in lines))
            assert [each for each in line if each.endswith("%")] == [f"> batchctl {completed}%"]
            terminal.press("C-u")
            terminal.await_lines(lambda lines: not any(line.endswith("%") for line in lines))
    assert not yard.state.exists()


def await_offer(yard, words, expected):
    """It may have to be asked again, since on a busy machine completion gives up."""
    command = [BIN / "batchctl", "--complete", *words]

    def offered():
        done = subprocess.run(command, cwd=yard.dir, env=yard.env, capture_output=True, text=True, check=True)
        return [line.split("\t")[0] for line in done.stdout.splitlines()[1:]]

    wait_for(lambda: offered() == expected, f"{expected} after {words}")


def test_completion_asks_the_coordinator_that_the_line_names(yard):
    yard.start_cluster(workers=1)
    yard.ctl("deploy", "payroll.xml")
    yard.ctl("run", "payroll")
    remote = [f"--coordinator={yard.endpoints}", "--key", "keys/operator.key"]
    await_offer(yard, [*remote, "run", ""], ["billing", "payroll"])
    await_offer(yard, ["executions", *remote, ""], ["j"])
    await_offer(yard, [*remote, "logs", "-f", ""], ["1"])
    await_offer(yard, [*remote, "drain", ""], ["w1"])
    await_offer(yard, ["keygen", "keys", "--revoke", "o"], ["operator"])
    remote[0] = f"--coordinator=tcp://127.0.0.1:{free_port()}"
    await_offer(yard, [*remote, "run", ""], ["billing"])


def test_completion_knows_what_local_mode_has_deployed_without_starting_it(yard):
    yard.ctl("deploy", "payroll.xml")
    yard.ctl("down")
    log = yard.read("state/local.log")
    await_offer(yard, ["run", "p"], ["payroll"])
    assert yard.read("state/local.log") == log
