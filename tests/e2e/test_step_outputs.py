"""A step's files mean the same from its first chunk until they are published."""

from jobxml import batchlet, chunk, classes, listeners, lua, processor, ref, step

READER = ref("reader", "csvReader", file="in.csv", columns="n:int")
WRITER = ref("writer", "csvWriter", file="out.csv")
NUMBERS = "n\n" + "".join(f"{number}\n" for number in range(100))


def after_step(body):
    return listeners(lua("listener", f"function afterStep() {body} end"))


def test_a_file_is_published_under_the_name_that_it_was_written_for(yard):
    yard.write("in.csv", NUMBERS)
    writer = ref("writer", "csvWriter", file="out-#{jobContext['n']}.csv")
    first = step(batchlet("job.persistent.n = 1"), id="first", next="s")
    yard.job(first, step(after_step("job.persistent.n = 2"), chunk(READER, writer)))
    yard.run()
    assert yard.read("out-1.csv") == NUMBERS
    assert yard.hidden_files() == []


def test_computing_a_step_again_does_not_double_the_jobs_data(yard):
    yard.write("in.csv", NUMBERS)
    damage = after_step("if not io.open('done') then os.execute('touch done; rm .out.csv.*') end")
    count = processor("job.persistent.rows = (job.persistent.rows or 0) + 1")
    report = step(batchlet("return job.persistent.rows"), id="report")
    yard.job(step(damage, chunk(READER, count, WRITER), next="report"), report)
    assert yard.run()["steps"][1]["exitStatus"] == "100"
    assert yard.read("out.csv") == NUMBERS


def test_a_restart_may_not_drop_rejects_that_are_committed(yard):
    yard.write("in.csv", NUMBERS.replace("\n5\n", "\nfive\n"))
    work = chunk(
        READER, processor("assert(row.n ~= 50 or io.open('gate'))"), WRITER, classes("skippable", "batch.data")
    )
    yard.job(step(listeners(ref("listener", "rejectListener", file="rejects.jsonl")), work))
    yard.run(code=1)
    yard.write("gate", "")
    yard.job(step(work))
    assert "rejects.jsonl" in yard.run(code=1)["error"]["message"]
