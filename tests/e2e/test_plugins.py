"""Artifacts in C. Their sources are in plugins/."""

import shutil
import subprocess
from pathlib import Path

import pytest
from jobxml import batchlet, chunk, classes, element, job, listeners, processor, properties, ref, step
from yard import BIN, wait_for

CHUNK_ARTIFACTS = ["numbers", "pricer", "logger", "pairs"]
OTHER_ARTIFACTS = ["reporter", "decider", "validator", "mapper", "collector", "analyzer", "tracer"]
CSV = ref("writer", "csvWriter", file="out.csv")
TRACER = ref("listener", "tracer")


def compile_plugin(source, library):
    strict = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run(["cc", *strict, "-shared", "-fPIC", "-I", BIN.parent / "include", source, "-o", library], check=True)


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for source in Path(__file__).with_name("plugins").glob("*.c"):
        compile_plugin(source, folder / f"{source.stem}.so")
    return folder


@pytest.fixture(autouse=True)
def plugins(yard, libraries):
    """trouble.so is found by its file's name, and the artifacts of lib/roles.so through batch.xml."""
    shutil.copy(libraries / "trouble.so", yard.dir)
    yard.write("lib/roles.so", (libraries / "roles.so").read_bytes())
    names = *CHUNK_ARTIFACTS, *OTHER_ARTIFACTS, "absent"
    entries = (f'<ref id="{name}" class="lib/roles.so:{name}"/>' for name in names)
    yard.write("batch.xml", element("batch-artifacts", *entries))


def trouble(how, tag="batchlet"):
    return ref(tag, "trouble", how=how)


def validation(yard, code):
    done = yard.ctl("validate", "job.xml", code=code)
    return done.stdout + done.stderr


def test_reader_processor_writer_and_checkpoint_algorithm(yard):
    inherited = properties({"rate": "0.125"})
    artifacts = (
        ref("reader", "numbers", last=6, bad=2),
        ref("processor", "pricer", drop=4),
        ref("writer", "logger", refuse=5),
    )
    rest = ref("checkpoint-algorithm", "pairs"), classes("skippable", "roles")
    yard.job(step(chunk(inherited, *artifacts, *rest, checkpoint_policy="custom")))
    done = yard.run()
    assert yard.log(done) == [
        "skipped: numbers:2: a bad number (roles.unreadable)",
        'item 1: {"n":1,"price":0.12}',
        'item 2: {"n":3,"price":0.38}',
        "skipped: numbers:5: an unwanted number (roles.refused)",
        'item 3: {"n":6,"price":0.75}',
    ]
    metrics = done["steps"][0]["metrics"]
    counts = [metrics[f"{name}Count"] for name in ("read", "readSkip", "filter", "write", "writeSkip", "commit")]
    assert counts == [5, 1, 1, 3, 1, 4]


def test_a_restart_gives_back_the_positions(yard):
    reader = ref("reader", "numbers", last=4, bad="#{jobParameters['bad']}")
    yard.job(step(chunk(reader, ref("writer", "logger"), item_count=2)))
    failed = yard.run("bad=4", code=1)
    assert (failed["error"]["class"], failed["error"]["message"]) == ("roles.unreadable", "numbers:4: a bad number")
    assert yard.log(yard.json("restart", failed["executionId"], "bad=9")) == ['item 3: {"n":3}', 'item 4: {"n":4}']


def test_items_pass_between_c_lua_and_built_ins(yard):
    yard.job(step(chunk(ref("reader", "numbers", last=3), processor("row.square = row.n * row.n"), CSV)))
    yard.run()
    assert yard.read("out.csv") == "n,square\n1,1\n2,4\n3,9\n"


def test_job_and_step_listeners(yard):
    body = chunk(ref("reader", "numbers", last=1), ref("processor", "pricer", rate=2), CSV)
    yard.job(listeners(TRACER), step(listeners(TRACER), body))
    read, priced = '{"n":1}', '{"n":1,"price":2.00}'
    assert yard.log(yard.run()) == [
        *("beforeJob()", "beforeStep()", "beforeChunk()"),
        *("beforeRead()", f"afterRead({read})", f"beforeProcess({read})", f"afterProcess({read}, {priced})"),
        *("beforeRead()", "afterRead()"),
        *(f"beforeWrite([{priced}])", f"afterWrite([{priced}])"),
        *("afterChunk()", "afterStep()", "afterJob()"),
    ]


def test_batchlet_decider_and_contexts(yard):
    yard.job(
        properties({"of": "job"}),
        step(properties({"of": "step"}), ref("batchlet", "reporter", own="#{jobParameters['p']}!"), next="d"),
        element("decision", '<next on="42" to="last"/>', id="d", ref="decider"),
        step(batchlet("return job.persistent.from"), id="last"),
    )
    done = yard.run("p=x")
    assert yard.log(done) == ['{"own":"x!"}', "j", "1", '{"p":"x"}', '{"of":"job"}', "s", '{"of":"step"}', "STARTED"]
    assert [each["exitStatus"] for each in (*done["steps"], done)] == ["REPORTED", "C", "42"]


def test_validator(yard):
    yard.job(element("parameters", '<parameter name="colour"/>', ref("validator", "validator")), step(batchlet("")))
    assert "red is not green" in yard.ctl("run", "job.xml", "colour=red", code=2).stderr
    yard.run("colour=green")


def test_partition_roles_travel_to_a_cluster(yard):
    yard.start_cluster(lease="10s")
    reader = ref("reader", "numbers", first="#{partitionPlan['first']}", last="#{partitionPlan['last']}")
    roles = ref("mapper", "mapper", each=2), ref("collector", "collector"), ref("analyzer", "analyzer")
    yard.job(step(chunk(reader, CSV), element("partition", *roles, ref("reducer", "tracer"))))
    yard.ctl("deploy", "job.xml")
    for name in ("job.xml", "batch.xml", "lib/roles.so"):
        yard.remove(name)

    done = yard.json("run", "job")
    assert yard.read("out.csv").split() == ["n", "1", "2", "11", "12", "21", "22"]
    assert done["steps"][0]["exitStatus"] == str(0 + 1 + 2)
    assert {partition["worker"] for partition in done["steps"][0]["partitions"]} == {"w1", "w2"}
    assert yard.log(done) == [
        "beginPartitionedStep()",
        *["analyzeStatus(COMPLETED, COMPLETED)"] * 3,
        "beforePartitionedStepCompletion()",
        "afterPartitionedStepCompletion(COMMIT)",
    ]


@pytest.mark.parametrize("how, options", [("spin", []), ("sleep", []), ("hang", ["--force"])])
def test_a_batchlet_is_stopped(yard, how, options):
    yard.job(step(trouble(how)))
    running = yard.json("submit", "job.xml")
    wait_for(lambda: yard.log(running), "the batchlet")
    yard.ctl("stop", running["executionId"], *options)
    stopped = yard.json("wait", running["executionId"], code=3)["steps"][0]
    assert (stopped["batchStatus"], stopped["exitStatus"]) == ("STOPPED", "STOPPED" if options else how)


@pytest.mark.parametrize(
    "body, said",
    [
        (trouble("segv"), "SIGSEGV"),
        (trouble("abort"), "SIGABRT"),
        (trouble("exit"), "exited with code 0"),
        (batchlet("") + element("partition", trouble("segv", "mapper")), "SIGSEGV"),
    ],
    ids=["segv", "abort", "exit", "mapper"],
)
def test_a_crash_fails_its_step_and_harms_no_other_job(yard, body, said):
    yard.env["BATCH_SLOTS"] = "2"
    patient = 'print("waiting") while not io.open("go") do batch.sleep(0.01) end'
    once = element("partition", '<plan partitions="1"/>')
    yard.write("other.xml", job(listeners(TRACER), step(batchlet(patient), once), id="other"))
    other = yard.json("submit", "other.xml")
    wait_for(lambda: "waiting" in yard.log(other), "the other job")

    yard.job(step(body))
    failed = yard.run(code=1)
    error = failed["steps"][0]["error"]
    assert error["class"] == "batch.crash" and said in error["message"]
    assert '"trouble" (trouble.so)' in error["message"]
    assert sum(line.startswith("about to") for line in yard.log(failed)) == 1

    yard.write("go", "")
    assert yard.json("wait", other["executionId"])["steps"][0]["partitions"][0]["attempts"] == 1
    assert yard.log(other) == ["beforeJob()", "waiting", "afterJob()"]


@pytest.mark.parametrize(
    "validator, said",
    [(trouble("segv", "validator"), "SIGSEGV"), (ref("validator", "pricer"), "cannot be a <validator>")],
    ids=["crash", "role"],
)
def test_a_validator_that_cannot_answer_refuses_the_launch(yard, validator, said):
    yard.job(element("parameters", validator), step(batchlet("")))
    assert said in yard.ctl("run", "job.xml", code=2).stderr


@pytest.mark.parametrize(
    "body, said",
    [
        (trouble("fail"), "failed without calling batch_fail"),
        (ref("batchlet", "absent"), 'lib/roles.so has no artifact named "absent"'),
        (ref("batchlet", "pricer"), '"pricer" cannot be a <batchlet>'),
        (batchlet("") + element("partition", ref("mapper", "pricer")), '"pricer" cannot be a <mapper>'),
        (chunk(ref("reader", "numbers"), CSV), '"last"'),
        (chunk(ref("reader", "numbers", last="many"), CSV), '"many"'),
        (chunk(ref("reader", "numbers", last=1, frist=1), CSV), '"frist"'),
    ],
    ids=["silent", "absent", "role", "job-scoped-role", "required", "type", "unknown"],
)
def test_a_misused_plugin_is_explained(yard, body, said):
    yard.job(step(body))
    assert said in yard.run(code=1)["error"]["message"]


@pytest.mark.parametrize(
    "source, said",
    [
        (None, "cannot load the plugin x.so"),
        ("int unrelated;", "does not define batch_plugin_v1"),
        ("void missing(void); void call(void) { missing(); }", "undefined symbol: missing"),
    ],
)
def test_a_library_that_is_no_plugin_is_explained(yard, source, said):
    library = yard.write("x.so", "text")
    if source:
        compile_plugin(yard.write("x.c", source), library)
    yard.job(step(ref("batchlet", "x")))
    assert said in yard.run(code=1)["error"]["message"]
    assert ("does not define batch_plugin_v1" if source else "not a shared library") in validation(yard, code=2)


def test_a_plugin_is_valid(yard):
    yard.job(step(trouble("segv")))
    validation(yard, code=0)
