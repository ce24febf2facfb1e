"""The limits of docs/limits.md: at each, things work, and past it there is a refusal that names it.

Every process has a cap on its memory and on its processor time, which a loaded machine does not use up."""

import json
import os
import subprocess

import pytest
from jobxml import auto_mapper, batchlet, chunk, element, job, lua, properties, ref, step
from yard import BIN

MIB = 2**20
SANITIZED = b"__asan_init" in (BIN / "batchctl").read_bytes()
NOTHING = step(batchlet(""))
NO_WRITER = lua("writer", "function writeItems() end")

slow = pytest.mark.skipif("SLOW" not in os.environ, reason="takes minutes or gigabytes; set SLOW=1")


def cap(yard, mebibytes=400, seconds=5, slots=2):
    """Local mode inherits the caps. ASan reserves more address space than any cap would allow."""
    caps = [f"--cpu={10 * seconds}"] if SANITIZED else [f"--cpu={seconds}", f"--data={mebibytes * MIB}"]
    uncapped = yard.command
    yard.command = lambda *words: ["prlimit", *caps, *uncapped("--slots", slots, *words)]


def refusal(yard, *words):
    return yard.ctl("run", "job.xml", *words, code=2).stderr


def failure(yard, *words):
    return yard.run(*words, code=1)["steps"][0]["error"]["message"]


def padded(size):
    whole = job(NOTHING)
    return whole + f"<!--{'x' * (size - len(whole) - len('<!---->'))}-->"


def nested(depth):
    flows = depth - len(["job", "step", "batchlet", "script"])
    return job(*(f'<flow id="f{number}">' for number in range(flows)), NOTHING, "</flow>" * flows)


def with_attributes(count):
    own = len(["id", "xmlns", "version"])
    return job(NOTHING, **{f"xmlns:n{number}": "urn:n" for number in range(count - own)})


def with_parameters(count):
    return job(element("parameters", *(element("parameter", name=f"p{number}") for number in range(count))), NOTHING)


def doubling(times):
    """The properties come to 2^times MiB, less one."""
    twice = {f"p{number}": f"#{{jobProperties['p{number - 1}']}}" * 2 for number in range(1, times)}
    return job(properties({"p0": "x" * MIB, **twice}), NOTHING)


DOCUMENTS = {
    "size": (padded, 16 * MIB, 16 * MIB + 1, "larger than 16 MiB"),
    "nesting": (nested, 100, 100_000, "nested more than 100 deep"),
    "attributes": (with_attributes, 100, 200_000, "more than 100 attributes"),
    "parameters": (with_parameters, 1000, 100_000, "at most 1000 parameters"),
    "substitution": (doubling, 5, 60, "more than 32 MiB"),
}


@pytest.mark.parametrize("make, limit, far_past, message", DOCUMENTS.values(), ids=DOCUMENTS)
def test_the_job_file(yard, make, limit, far_past, message):
    cap(yard)
    for size in {limit + 1, far_past}:
        yard.write("job.xml", make(size))
        assert message in refusal(yard)
    yard.write("job.xml", make(limit))
    yard.run()


def test_attributes_are_counted_in_tags_only_and_in_utf16_too(yard):
    cap(yard)
    lookalike = "a<b " + '"c" ' * 200
    yard.job(f"<!-- {lookalike} -->", step(batchlet(f"-- {lookalike}")))
    yard.ctl("validate", "job.xml")
    yard.write("job.xml", ("\n" + with_attributes(200_000)).encode("utf-16"))
    assert "job.xml:2: an element has more than 100 attributes" in refusal(yard)


@pytest.mark.parametrize("words", [["job.xml"], ["small.xml", "--params", "job.xml"]], ids=["job", "params"])
def test_a_huge_file_is_not_read(yard, words):
    cap(yard)
    yard.write("small.xml", job(NOTHING))
    os.truncate(yard.write("job.xml", ""), 2**36)
    assert "larger than 16 MiB" in yard.ctl("run", *words, code=2).stderr


def test_the_files_that_travel(yard):
    cap(yard)
    yard.job(properties({"batch.files": "table.bin"}), NOTHING)
    os.truncate(yard.write("table.bin", ""), 128 * MIB)
    assert "limit of 128 MiB" in refusal(yard)


@slow
def test_the_largest_files_do_travel(yard):
    cap(yard, 2000, 20)
    measure = "return tostring(io.open(os.getenv('BATCH_JOB_DIR') .. '/table.bin'):seek('end'))"
    yard.job(properties({"batch.files": "table.bin"}), step(batchlet(measure)))
    os.truncate(yard.write("table.bin", ""), 127 * MIB)
    assert yard.run()["steps"][0]["exitStatus"] == str(127 * MIB)


def test_the_parameters_of_a_launch(yard):
    cap(yard)
    yard.job(step(batchlet("return tostring(#job.parameters.a)")))

    def given(count, size):
        return yard.write("p.properties", "".join(f"p{n}=\n" for n in range(count - 1)) + "a=" + "x" * (size - 1))

    assert "at most 1000 parameters" in refusal(yard, "--params", given(1001, 2))
    assert "at most 1000 settings" in refusal(yard, "-D", f"@{given(500_000, 2)}")
    assert '"a" is larger than 1 MiB' in refusal(yard, "--params", given(1, MIB + 1))
    assert yard.run("--params", given(1000, MIB))["steps"][0]["exitStatus"] == str(MIB - 1)


def partitioned_by(kind, count):
    reading = chunk(ref("reader", "csvReader", file="in.csv"), ref("writer", "csvWriter", file="out.csv"))
    if kind == "autoMapper":
        return step(reading, auto_mapper(count))
    mapper = lua("mapper", f"function mapPartitions() return {{partitions = {count}}} end")
    return step(batchlet(""), element("partition", mapper if kind == "mapper" else element("plan", partitions=count)))


@pytest.mark.parametrize("kind, code", [("plan", 2), ("autoMapper", 1), ("mapper", 1)])
def test_too_many_partitions(yard, kind, code):
    cap(yard)
    yard.write("in.csv", "n\n1\n")
    for count in 100_001, 10**15:
        yard.job(partitioned_by(kind, count))
        assert "100000" in yard.ctl("run", "job.xml", "--new", code=code).stderr.replace(str(count), "")


@slow
@pytest.mark.parametrize("kind", ["plan", "autoMapper", "mapper"])
def test_the_most_partitions(yard, kind):
    """It may take longer than yard.run() waits."""
    cap(yard, 1500, 600, slots=8)
    rows = "n\n" + "".join(f"{number}\n" for number in range(200_000))
    yard.write("in.csv", rows)
    yard.job(partitioned_by(kind, 100_000))
    done = subprocess.run(yard.command("--json", "run", "job.xml"), cwd=yard.dir, env=yard.env, stdout=subprocess.PIPE)
    execution = json.loads(done.stdout)
    assert (execution["batchStatus"], len(execution["steps"][0]["partitions"])) == ("COMPLETED", 100_000)
    assert kind != "autoMapper" or yard.read("out.csv") == rows


def copy_file(yard, *partition):
    reader, writer = ref("reader", "csvReader", file="in.csv"), ref("writer", "csvWriter", file="out.csv")
    yard.job(step(chunk(reader, writer), *partition))


def test_the_length_of_a_row(yard):
    cap(yard, 1200)
    copy_file(yard)
    yard.write("in.csv", f"t\n{'x' * (64 * MIB + 1)}\n")
    assert "limit of 64 MiB" in failure(yard)
    longest = yard.write("in.csv", f"t\n{'x' * (64 * MIB)}\n")
    yard.run()
    assert (yard.dir / "out.csv").read_bytes() == longest.read_bytes()


@pytest.mark.parametrize("partition, size", [("", 2**36), (auto_mapper(2), 200 * MIB)], ids=["whole", "split"])
def test_an_endless_row_is_not_held(yard, partition, size):
    """Dividing a file takes one pass over all of it."""
    cap(yard, 1200)
    copy_file(yard, partition)
    os.truncate(yard.write("in.csv", 't\n1\n"' + "x" * MIB), size)
    assert "limit of 64 MiB" in failure(yard)


def test_the_fields_of_a_row(yard):
    cap(yard)
    copy_file(yard)

    def table(count):
        return ",".join(f"c{number}" for number in range(count)) + "\n" + ",".join("1" * count) + "\n"

    yard.write("in.csv", table(100_001))
    assert "100000" in failure(yard)
    yard.write("in.csv", table(100_000))
    yard.run()
    assert yard.read("out.csv") == table(100_000)


def keeping(data):
    """A reader of one item, which has `data` as its checkpoint."""
    source = f"""function readItem() done = not done; return done or nil end
                 function checkpointInfo() return {data} end"""
    return chunk(lua("reader", source), NO_WRITER)


SIZED = "string.rep('x', tonumber(job.parameters.n))"
DEEP = "(function() local t = 1; for _ = 1, tonumber(job.parameters.n) do t = {t} end return t end)()"
COLLECTING = element("partition", lua("collector", f"function collectPartitionData() return {SIZED} end"))
DATA = {
    "checkpoint": (step(keeping(SIZED)), 16 * MIB - 1000, 16 * MIB, "limit of 16 MiB"),
    "persistent": (step(batchlet(f"step.persistent = {SIZED}")), 16 * MIB - 1000, 16 * MIB, "limit of 16 MiB"),
    "collected": (step(batchlet(""), COLLECTING), 16 * MIB - 1000, 16 * MIB, "limit of 16 MiB"),
    "nesting": (step(keeping(DEEP)), 100, 101, "more than 100 deep"),
}


@pytest.mark.parametrize("body, within, past, message", DATA.values(), ids=DATA)
def test_the_data_of_a_script(yard, body, within, past, message):
    cap(yard, 800)
    yard.job(body)
    assert message in failure(yard, f"n={past}")
    yard.run(f"n={within}")


def test_a_long_error_is_cut_short(yard):
    cap(yard)
    yard.job(step(batchlet("batch.raise('mine', string.rep('é', 2^21))")))
    message = failure(yard)
    assert MIB - 4 < len(message.encode()) < MIB + 4 and message.endswith("é...")


MESSAGE = "limit of 256 MiB for a message"


@slow
def test_a_launch_that_is_too_large_for_a_message(yard):
    cap(yard, 2000)
    yard.job(NOTHING)
    files = [
        yard.write(f"{file}.properties", "".join(f"p{file}-{number}={'x' * (MIB - 9)}\n" for number in range(15)))
        for file in range(18)
    ]
    assert MESSAGE in refusal(yard, *(word for file in files for word in ("--params", file)))


def test_a_plan_that_is_too_large_for_a_message(yard):
    cap(yard, 1200)
    source = """function mapPartitions()
                  local sets, set = {}, {text = string.rep('x', 2^20)}
                  for i = 1, 256 do sets[i] = set end
                  return {properties = sets}
                end"""
    yard.job(step(batchlet(""), element("partition", lua("mapper", source))))
    assert f"the partition plan exceeds the {MESSAGE}" in failure(yard)


@slow
def test_a_task_that_is_too_large_for_a_message(yard):
    """A decider is given the persistent data of all the flows of a split."""
    cap(yard, 3000, 60)
    keep = batchlet("step.persistent = string.rep('x', 15 * 2^20)")
    flows = [element("flow", step(keep, id=f"s{number}"), id=f"f{number}") for number in range(18)]
    decision = element("decision", "<script>function decide() return 'ok' end</script>", '<end on="*"/>', id="d")
    yard.job(element("split", *flows, id="all", next="d"), decision)
    assert MESSAGE in yard.run(code=1)["error"]["message"]


@slow
def test_an_answer_that_is_too_large_for_a_message(yard):
    cap(yard, 3000, 60)
    yard.job(step(batchlet("return string.rep('x', 15 * 2^20)"), element("partition", '<plan partitions="18"/>')))
    assert f"the answer exceeds the {MESSAGE}" in yard.ctl("run", "job.xml", code=4).stderr
    assert yard.json("executions")[0]["batchStatus"] == "COMPLETED"


@slow
def test_what_is_collected_for_an_analyzer(yard):
    reader = lua("reader", "function readItem() return 1 end")
    collector = lua("collector", f"function collectPartitionData() return ('x'):rep({4 * MIB}) end")
    analyzer = lua("analyzer", "function analyzeCollectorData() end")
    yard.job(step(chunk(reader, NO_WRITER), element("partition", '<plan partitions="1"/>', collector, analyzer)))
    assert "limit of 512 MiB or 5000000 calls" in failure(yard)


@slow
def test_the_size_of_a_log(yard):
    yard.job(
        step(batchlet("for i = 1, 17000 do print(('x'):rep(16384)) if i % 100 == 0 then batch.sleep(0.1) end end"))
    )
    lines = yard.log(yard.run())
    assert len(lines) == 256 * MIB // 16384 and "limit of size" in lines[-1]


@slow
def test_steps_of_the_most_partitions_are_saved_together(yard):
    waiting = properties({"batch.workers": "none"}), batchlet(""), element("partition", '<plan partitions="100000"/>')
    yard.job(element("split", *(element("flow", step(*waiting, id=f"s{n}"), id=f"f{n}") for n in range(3)), id="x"))
    yard.ctl("submit", "job.xml")
    yard.ctl("stop", "--force", 1)
