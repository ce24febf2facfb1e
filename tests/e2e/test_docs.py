"""Holds the manual to the product: its jobs, scripts, commands, sessions and links.

What a block must pass follows from its language. test_tutorial.py follows the tutorial and the examples that go on
from it, and tests/deploy runs the guides' commands on hosts of their own.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from functools import cache
from uuid import uuid4

import pages
import pytest
from jobxml import chunk, element, job, listeners, properties, ref, step
from origin import Origin, answer
from servers import free_port
from transcript import bash, exchanges, run_block
from web import DESCRIPTION, operation_of
from yard import BIN, ROOT

MANUAL = pages.matching("README.md", "docs/*.md", "deploy/**/README.md", "examples/**/README.md")
FOLDERS = ["batchctl", "common", "coordinator", "jsl", "proto", "tests", "worker"]
ALL_PAGES = MANUAL + pages.matching("CHANGELOG.md", *(f"{folder}/**/README.md" for folder in FOLDERS))
BLOCKS = [block for page in MANUAL if page != "docs/tutorial.md" for block in pages.blocks(page)]

CHECKED_LANGUAGES = {"c", "console", "json", "lua", "sh", "xml"}

# By page, heading and language.
UNCHECKED = {
    ("deploy/kubernetes/README.md", "Scaling on the queue", "yaml"): "settings of prometheus-adapter",
    ("deploy/systemd/README.md", "What jobs can reach", "ini"): "settings of systemd",
    ("docs/architecture.md", "Architecture", ""): "a diagram",
    ("docs/operations.md", "Redis", ""): "settings of Redis, which tests/deploy uses",
    ("docs/operations.md", "Sentinel", ""): "settings of Sentinel, which tests/deploy uses",
}

# Samples of input and output, by the same key. Each has a test of its own below.
FIXED_SAMPLE = ("docs/fixed-width.md", "Fixed-width files", "text")
LOG_SAMPLE = ("docs/readers.md", "logWriter and logListener", "text")
XML_SAMPLE = ("docs/json-and-xml.md", "xmlWriter", "xml")


def key(block):
    return block.page, block.heading, block.language


def only(*wanted):
    [block] = [block for block in BLOCKS if key(block) == wanted]
    return block.text


def each_block(*languages):
    chosen = [block for block in BLOCKS if block.language in languages and key(block) != XML_SAMPLE]
    return pytest.mark.parametrize("block", chosen, ids=str)


def test_every_block_is_checked_or_excused():
    others = {key(block) for block in BLOCKS if block.language not in CHECKED_LANGUAGES}
    assert others == {*UNCHECKED, FIXED_SAMPLE, LOG_SAMPLE}


# Links


@pytest.mark.parametrize("page", ALL_PAGES)
def test_links_lead_somewhere(page):
    for link in pages.links(page):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in pages.anchors(target), link


def test_the_index_has_every_page():
    listed = {f"docs/{link.partition('#')[0]}" for link in pages.links("docs/README.md")}
    assert set(pages.matching("docs/*.md")) - listed == {"docs/README.md"}


# Job XML

READER, WRITER = ref("reader", "listReader", items="1"), ref("writer", "logWriter")
STEP = step(chunk(READER, WRITER))
OWN_SCRIPTS = ["monthIsClosed.lua"]

# What stands around a fragment, by its first element.
PLACES = {
    "parameters": lambda xml: xml + STEP,
    "step": lambda xml: xml,
    "batchlet": step,
    "chunk": step,
    "partition": lambda xml: step(chunk(ref("reader", "csvReader", file="#{partitionPlan['file']}?:in;"), WRITER), xml),
    "reader": lambda xml: step(chunk(xml, WRITER)),
    "writer": lambda xml: step(chunk(READER, xml)),
}


@cache
def output_of(program, *words):
    return subprocess.run([BIN / program, *words], capture_output=True, text=True, check=True).stdout


def built_ins():
    return json.loads(output_of("batchctl", "--json", "artifacts"))


def with_their_artifact(xml):
    """Puts bare properties into the last built-in that has the first of them, with all else that it requires."""
    given = re.findall(r'<property name="([^"]+)"', xml)
    first = re.sub(r"\..*", ".*", given[0])
    *_, owner = (each for each in built_ins() if first in [row["name"] for row in each["properties"]])
    lacking = {row["name"]: "sqlite:x" for row in owner["properties"] if row["required"] and row["name"] not in given}
    rows = "".join(element("property", name=name, value=value) for name, value in lacking.items())
    return element(owner["role"], element("properties", rows, xml), ref=owner["ref"])


def in_a_job(xml):
    """A line of dots stands for a reader and a writer."""
    tag = re.search(r"<([\w-]+)", xml)[1]
    if tag == "property":
        return in_a_job(with_their_artifact(xml))
    return job(PLACES[tag](re.sub(r"^ *(…|\.\.\.)$", READER + WRITER, xml, flags=re.M)))


@each_block("xml")
def test_a_job_runs_and_a_fragment_validates(sharing_yard, block):
    yard = sharing_yard
    if block.text.startswith("<job "):
        yard.write("job.xml", block.text)
        yard.write("in.csv", "id,base\n1,3210.50\n")
        yard.run("input=in.csv")
        [output] = set(yard.dir.glob("*.csv")) - {yard.dir / "in.csv"}
        assert output.read_text().splitlines()[1].startswith("1,3210.50,866.84")
        return
    if block.text.startswith("<batch-artifacts>"):
        yard.write("batch.xml", block.text)
        yard.job(STEP)
    else:
        yard.write("job.xml", in_a_job(block.text))
    for script in OWN_SCRIPTS:
        yard.write(script, "")
    yard.ctl("validate", "job.xml")


def test_the_fixed_width_sample_is_read_and_written_as_it_stands(quick_yard):
    reader = only(*FIXED_SAMPLE[:2], "xml")
    writer = reader.replace("reader", "writer").replace("Reader", "Writer").replace("payments.txt", "copy.txt")
    quick_yard.write("payments.txt", only(*FIXED_SAMPLE))
    quick_yard.job(step(chunk(reader, writer)))
    quick_yard.run()
    assert quick_yard.read("copy.txt") == only(*FIXED_SAMPLE)


def test_the_xml_sample_is_what_the_writer_writes(quick_yard):
    quick_yard.write("in.csv", "id,name,base\n1,Zoë & Co,1.50\n")
    quick_yard.job(step(chunk(ref("reader", "csvReader", file="in.csv"), ref("writer", "xmlWriter", file="out.xml"))))
    quick_yard.run()
    assert quick_yard.read("out.xml") == only(*XML_SAMPLE)


def test_the_log_sample_is_that_of_the_job_on_its_page(sharing_yard):
    yard, listening = sharing_yard, listeners(ref("listener", "logListener"))
    yard.write("order-lines.csv", "order,article,amount\n1,a,1.11\n1,b,2.25\n2,a,10\n3,c,0.50\n")
    work = chunk(only("docs/readers.md", "Groups", "xml"), ref("writer", "csvWriter", file="out.csv"))
    yard.job(listening, step(listening, work, id="add"), id="orders")
    assert yard.log(yard.run()) == only(*LOG_SAMPLE).splitlines()
    assert yard.read("out.csv") == "amount,order\n3.36,1\n10,2\n0.50,3\n"


# Lua, C and JSON

ROWS = "id,dept,base,amount,currency\n1,sales,3210.50,12.50,EUR\n"
COLUMNS = "id:int, dept, base:decimal, amount:decimal, currency"


@each_block("lua")
def test_a_script_runs(quick_yard, block):
    """A script takes the role that its functions show. Lines with no function are the body of a processor."""
    yard, source = quick_yard, block.text
    defined = re.findall(r"^function (\w+)", source, re.M)
    yard.write("script.lua", source if defined else f"function processItem(row) {source} return row end")
    yard.write("in.csv", ROWS)
    yard.write("ready.flag", "")
    yard.sqlite("create table rates as select 'sales' as dept, 3 as rate")
    rows = ref("reader", "csvReader", file="in.csv", columns=COLUMNS, sum="amount")
    with Origin() as origin:
        origin.plans["/customers/1?currency=EUR"] = [answer(body=b'{"rating": "A"}')]
        known = properties({"file": "in.csv", "url": "sqlite:out.db", "service": origin.url, "token": "t"})
        if "process" in defined:
            work = element("batchlet", known, ref="script")
        elif "readItem" in defined:
            work = chunk(element("reader", known, ref="script"), WRITER)
        elif "afterStep" in defined:
            work = listeners(ref("listener", "script")) + chunk(rows, WRITER)
        else:
            assert not defined or "processItem" in defined, "give this role its place here"
            work = chunk(rows, element("processor", known, ref="script"), WRITER)
        yard.job(step(work))
        [done] = yard.run("total=12.50")["steps"]
    assert "process" in defined or done["metrics"]["writeCount"] > 0


@each_block("c")
def test_a_plugin_builds_by_the_command_after_it_and_runs(quick_yard, block):
    command = BLOCKS[BLOCKS.index(block) + 1].text
    [name] = re.findall(r"(\w+)\.c\b", command)
    quick_yard.write(f"{name}.c", block.text)
    assert bash(quick_yard, f"{command.strip()} -std=c11 -Wall -Werror -pedantic").returncode == 0
    quick_yard.job(step(ref("batchlet", name, whom="world")))
    assert quick_yard.log(quick_yard.run()) == ["hello, world"]


def members(value, path=""):
    """The path of each member of the objects in a JSON value."""
    if isinstance(value, list):
        return {each for element in value for each in members(element, path)}
    if isinstance(value, dict):
        return {each for name in value for each in {f"{path}.{name}", *members(value[name], f"{path}.{name}")}}
    return set()


@each_block("json")
def test_an_execution_has_the_members_shown(quick_yard, block):
    quick_yard.write("in.csv", "id\nn/a\n")
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int")
    quick_yard.job(step(chunk(reader, WRITER), element("partition", ref("mapper", "autoMapper"))))
    assert members(json.loads(block.text)) - members(quick_yard.run("input=in.csv", code=1)) == set()


# Commands

PROGRAMS = {"batchctl", "batch-coordinator", "batch-worker"}
COMMANDS = re.findall(r"^  ([a-z]+)  +[A-Z]", output_of("batchctl", "--help"), re.M)


def options_of(program, *command):
    rows = re.findall(r"^  (?:(-\w), )?(--[a-z-]+)", output_of(program, *command, "--help"), re.M)
    return {"--help", *(option for row in rows for option in row if option)}


def simple_commands(script):
    """The words of each, with the quotes taken off."""
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " ", True, ""
    command = []
    for word in [*lexer, "\n"]:
        if word and not word.strip("();<>|&\n"):
            yield command
            command = []
        else:
            command.append(word)


def check_program(program, words):
    named = [word for word in words if word in COMMANDS][:1] if program == "batchctl" else []
    if program == "batchctl" and words and not words[0].startswith("-"):
        assert words[0] in [*COMMANDS, "COMMAND"]
    options = {word.partition("=")[0] for word in words if re.match(r"--?\w", word)}
    assert options - options_of(program, *named) == set()


def check_request(path, words):
    method = words[words.index("-X") + 1] if "-X" in words else "POST" if "-d" in words else "GET"
    assert operation_of(method, path), f"{method} {path}"


def check_commands(script):
    """Each use of our programs, make's targets and the routes. `api` is the manual's shorthand for curl."""
    for words in simple_commands(re.sub(r"(^| )# .*", "", script, flags=re.M)):
        for place, word in enumerate(words):
            if (program := word.rpartition("/")[2]) in PROGRAMS and words[0] not in ("man", "source"):
                check_program(program, words[place + 1 :])
            elif route := re.match(r"http://[^/]+(/api/[^$]+|/metrics|/healthz)$", word):
                check_request(route[1], words)
        if words[:1] == ["api"] and words[1:]:
            check_request(f"/api/{words[1]}", words)
        if target := re.match(r"(?:sudo )?make ([a-z-]+)( |$)", " ".join(words)):
            assert re.search(rf"^{target[1]}:", (ROOT / "Makefile").read_text(), re.M), words


@each_block("sh", "console")
def test_the_commands_of_a_block_exist(block):
    script = "".join(command for command, _ in exchanges(block.language, block.text))
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    check_commands(script)


@pytest.mark.parametrize("page", ALL_PAGES)
def test_the_commands_and_routes_in_the_text_exist(page):
    for span in pages.spans(page):
        if route := re.fullmatch(r"(GET|POST) (/\S+)", span):
            assert operation_of(route[1], route[2]) or operation_of(route[1], f"/api{route[2]}"), span
        elif re.search(r"\bbatch(ctl|-coordinator|-worker) |\bmake ", span) and "--complete" not in span:
            check_commands(span)


def test_every_command_option_route_and_built_in_is_in_the_manual():
    """Outside the page of built-ins, which is made from their tables, and so has every property."""
    text = "".join((ROOT / page).read_text() for page in MANUAL if page != "docs/artifacts.md")
    names = {*COMMANDS, *(option for command in COMMANDS for option in options_of("batchctl", command))}
    names |= options_of("batch-coordinator") | options_of("batch-worker")
    names |= {path.rpartition("/")[2] for path in DESCRIPTION["paths"] if not path.endswith("}")}
    names |= {artifact["ref"] for artifact in built_ins()}
    assert {name for name in names if not re.search(rf"[`/ ]{re.escape(name)}[` ./\n]", text)} == set()


# Sessions

EXAMPLES = pages.matching("examples/*/README.md")
FOLLOWED_WITH_THE_TUTORIAL = {"examples/ratings/README.md", "examples/statements/README.md"}

# Each page whose commands are run in order, and the folder that it says to run them from.
SESSIONS = {
    "README.md": ".",
    **{page: os.path.dirname(page) for page in EXAMPLES if page not in FOLLOWED_WITH_THE_TUTORIAL},
    "docs/batchctl.md": "examples/payroll",
    "docs/web.md": "examples/payroll",
}

# By a word in the block.
NOT_RUN = {
    "make demo": "it would run these tests",
    "pause=10": "it waits for Ctrl-C; test_examples.py stops that job",
}


def is_run(block):
    """In the README and the examples, every command is. Elsewhere only a session with its output is."""
    languages = ["console"] if block.page.startswith("docs/") else ["console", "sh"]
    return block.language in languages and not any(word in block.text for word in NOT_RUN)


def localised(script, request):
    """Puts in an id, a free port and a database of the test's own, where a reader would put in theirs."""
    if "postgresql://" in script:
        server, name = request.getfixturevalue("postgres"), f"docs_{uuid4().hex}"
        server.sql(f"CREATE DATABASE {name}")
        script = re.sub(r"postgresql://\S+", server.url.removesuffix("postgres") + name, script)
    return re.sub(r"\b80[08]0\b", str(free_port()), script.replace("restart ID", "restart 1"))


def test_every_session_has_its_folder():
    assert {block.page for block in BLOCKS if block.language == "console"} <= {*SESSIONS, *FOLLOWED_WITH_THE_TUTORIAL}


@pytest.mark.parametrize("page", SESSIONS)
def test_a_session_runs_as_shown(yard, request, page):
    leftovers = shutil.ignore_patterns("*.so", "*.db*", "exports", "archive", "downloads")
    if page == "README.md":
        shutil.copytree(ROOT / "examples", yard.dir / "examples", ignore=leftovers)
        (yard.dir / "build").symlink_to(BIN.parent)
    else:
        shutil.copytree(ROOT / SESSIONS[page], yard.dir, ignore=leftovers, dirs_exist_ok=True)
    session = [block for block in BLOCKS if block.page == page and is_run(block)]
    assert session
    for block in session:
        run_block(yard, block.language, localised(block.text, request))
