"""What is refused before a job runs, and which files it finds."""

import shutil

import pytest
from jobxml import batchlet, chunk, element, job, lua, properties, ref, step

WRITER = ref("writer", "csvWriter", file="out.csv")
MAPPER = lua("mapper", "function mapPartitions() return {partitions = 2} end")


def reading(*more, **values):
    return step(chunk(ref("reader", "csvReader", **values), WRITER), *more)


def plan(*files):
    entries = [properties({"file": file}, partition=number) for number, file in enumerate(files)]
    return element("partition", element("plan", *entries, partitions=len(files)))


def returning(text):
    return f"function process() if io.open('broken') then error('on purpose') end return {text} end"


def exit_statuses(execution):
    return [each["exitStatus"] for each in execution["steps"]]


def test_validate_lists_every_fault_by_line(yard):
    yard.write("tax.lua", "\nreturn +")
    yard.write(
        "job.xml",
        """<job id="j" version="2.0">
             <step id="load" next="reprot"><batchlet ref="tax"/></step>
             <step id="report" start-limt="1">
               <batchlet ref="csvReader"/>
             </step>
           </job>""",
    )

    def places(*words):
        lines = yard.ctl("validate", *words, "job.xml", code=2).stderr.splitlines()
        return [line.split(": ")[0] for line in lines if not line.startswith("hint: ")]

    assert places() == ["job.xml:2", "job.xml:3", "job.xml:4", "tax.lua:2"]
    assert places("--no-refs") == ["job.xml:2", "job.xml:3"]


REFUSALS = {
    "unknown-ref": (step(chunk(ref("reader", "csvRaeder"), WRITER)), 'Did you mean "csvReader"?'),
    "java-ref": (step(chunk(ref("reader", "com.example.Staff"), WRITER)), "see: batchctl artifacts"),
    "wrong-role": (step(ref("batchlet", "csvWriter")), "csvWriter is a writer, so it cannot stand in <batchlet>"),
    "unknown-property": (reading(file="a", delimeter=";"), 'Did you mean "delimiter"?'),
    "missing-property": (reading(), 'csvReader needs the property "file"'),
    "bad-property": (reading(file="a", header="no"), 'must be true or false, not "no"'),
    "hole-in-a-path": (reading(file="#{jobParameters['dir']}/a"), "#{jobParameters['dir']} is empty"),
    "same-input-by-mapper": (reading(element("partition", MAPPER), file="a"), "the same input"),
    "same-input-by-plan": (reading(plan("a", "a"), file="#{partitionPlan['file']}"), "the same input"),
}


@pytest.mark.parametrize(("faulty", "message"), REFUSALS.values(), ids=REFUSALS.keys())
def test_a_fault_in_a_later_step_stops_the_first_from_running(yard, faulty, message):
    yard.job(step(batchlet("io.open('ran', 'w'):close()"), id="first", next="s"), faulty)
    assert message in yard.ctl("run", "job.xml", code=2).stderr
    assert not yard.exists("ran")


def test_a_plan_that_shares_out_the_input_runs(yard):
    yard.write("a", "n\n1\n")
    yard.write("b", "n\n2\n")
    yard.job(reading(plan("a", "b"), file="#{partitionPlan['file']}"))
    yard.run()
    assert yard.read("out.csv") == "n\n1\n2\n"


def test_what_hangs_on_a_parameter_waits_for_the_launch(yard):
    yard.job(step(batchlet(""), next="#{jobParameters['then']}"), step(batchlet(""), id="report"))
    yard.ctl("validate", "job.xml")
    assert '"reprot"' in yard.ctl("run", "job.xml", "then=reprot", code=2).stderr
    assert len(yard.run("then=report")["steps"]) == 2


def test_properties_that_outgrow_their_limit_in_a_partition_fail_the_step(yard):
    values = {"p0": "#{partitionPlan['file']}"} | {f"p{n + 1}": f"#{{jobProperties['p{n}']}}" * 2 for n in range(15)}
    yard.job(step(lua("batchlet", "", **values), plan("x" * 2000)))
    assert "more than 32 MiB" in yard.run(code=1)["error"]["message"]


def test_an_application_is_launched_by_name(yard):
    yard.write(
        "META-INF/batch-jobs/nightly.xml", job(step(ref("batchlet", "a"), next="t"), step(ref("batchlet", "b"), id="t"))
    )
    yard.write("META-INF/batch.xml", '<batch-artifacts><ref id="a" class="src/first.lua"/></batch-artifacts>')
    yard.write("src/first.lua", returning("'first'"))
    yard.write("shared/b.lua", returning("require('words').second"))
    yard.write("shared/words/init.lua", "return {second = 'second'}")
    assert exit_statuses(yard.json("run", "nightly", "--path", "shared")) == ["first", "second"]


def test_a_deployed_job_has_all_that_a_parameter_could_choose(yard):
    yard.write("app/load.xml", job(step(ref("batchlet", "load-#{jobParameters['kind']}"))))
    yard.write("app/load-rules.lua", returning("require('rules.' .. job.parameters.rule)"))
    yard.write("app/rules/eu.lua", "return 'eu'")
    yard.ctl("deploy", "app/load.xml")
    shutil.rmtree(yard.dir / "app")
    assert exit_statuses(yard.json("run", "load", "kind=rules", "rule=eu")) == ["eu"]
    assert 'Did you mean "load-rules"?' in yard.ctl("run", "load", "kind=rule", code=2).stderr


@pytest.mark.parametrize(
    ("gone", "expected"),
    [([], "new new"), (["task.lua"], "old new"), (["word.lua"], "new old"), (["job.xml"], "old old")],
    ids=["nothing", "script", "module", "job"],
)
def test_a_restart_takes_stored_files_for_those_that_are_gone(yard, gone, expected):
    def write_scripts(age):
        yard.write("task.lua", returning(f"'{age} ' .. require('word')"))
        yard.write("word.lua", f"return '{age}'")

    yard.job(step(ref("batchlet", "task")))
    write_scripts("old")
    yard.write("broken", "")
    failed = yard.run(code=1)
    write_scripts("new")
    for name in ("broken", *gone):
        yard.remove(name)
    assert exit_statuses(yard.json("restart", failed["executionId"])) == [expected]
