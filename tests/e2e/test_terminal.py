"""What batchctl shows on a terminal, and how it says why a job is queued."""

import re

import pytest
from foreground import finish, held_step, on_terminal, slow_copy, started
from jobxml import auto_mapper, batchlet, chunk, element, processor, properties, ref, step
from tmux import shell
from yard import wait_for

FIGURES = r" +[█░]+ +\d+% +[\d,]+ rows +\S+/s +\S+ left +"


def test_progress_is_drawn_in_place_and_gives_way_to_the_summary(yard):
    yard.write("in.csv", "id\n" + "".join(f"{number}\n" for number in range(40_000)))
    dawdle = processor("if not os.rename('go', 'go') then batch.sleep(0.005) end")
    copy = chunk(ref("reader", "csvReader", file="in.csv"), dawdle, ref("writer", "csvWriter", file="out.csv"))
    yard.job(step(batchlet(""), id="first", next="給与"), step(copy, auto_mapper(3), id="給与"))
    frame = [
        r"Execution 1 of j: STARTED for \S+",
        r"first +█{20} +100% +\S+ +COMPLETED",
        f"給与{FIGURES}0/3 partitions",
        f"  #0{FIGURES}local",
        f"  #2{FIGURES}local",
    ]
    yard.env["BATCH_SLOTS"] = "2"
    with shell(yard) as terminal:
        terminal.type("seq 30; batchctl run job.xml\n")
        terminal.await_lines(lambda lines: re.fullmatch("\n".join(frame), "\n".join(lines[31:])))
        terminal.tmux("resize-window", "-x", 40, "-y", 24)
        terminal.await_lines(lambda lines: "█" not in "".join(lines[-5:]) and "left" in lines[-1])
        terminal.tmux("resize-window", "-x", 100, "-y", 24)
        yard.write("go", "")
        lines = terminal.await_lines(lambda lines: lines[-1] == ">")[31:]
    assert [line.split(" ")[0] for line in lines] == ["STEP", "first", "給与", "", "Execution", "hint:", ">"]
    assert lines[-2].endswith(": batchctl logs 1")


@pytest.mark.parametrize(("variable", "value", "live"), [("NO_COLOR", "1", True), ("TERM", "dumb", False)])
def test_colour_and_redrawing_can_be_refused(yard, variable, value, live):
    slow_copy(yard, 20_000)
    yard.wrappers["batchctl"] = ["env", f"{variable}={value}"]
    with on_terminal(yard, "run", "job.xml") as screen:
        wait_for(lambda: "rows" in screen.text() if live else yard.hidden_files())
        screen.press_ctrl_c()
        assert screen.exit_code() == 3
        assert not re.search("\x1b\\[\\d*m" if live else "\x1b|\r[^\n]", screen.text())


def test_a_listing_is_cut_to_the_terminal_but_not_in_a_pipe(yard):
    yard.job(step(batchlet("")))
    yard.run("note=" + "給" * 60)
    with on_terminal(yard, "instances", columns=90) as screen:
        assert screen.exit_code() == 0
        row = re.sub("\x1b\\[\\d*m", "", screen.text()).splitlines()[1]
    assert row.endswith("給…") and len(row) + row.count("給") in (89, 90)
    assert "給" * 60 in yard.ctl("instances").stdout


def lines_on_terminal(yard, *arguments):
    with on_terminal(yard, *arguments, columns=80) as screen:
        assert screen.exit_code() == 0
        return re.sub("\x1b\\[\\d*m", "", screen.text()).splitlines()


def test_tables_fit_the_terminal_and_say_what_failed_and_why(yard):
    long = "monthly-" * 9
    failing = batchlet("batch.raise('test.fault', 'the disk is full\\nhint: Empty it.')")
    yard.write("job.xml", element("job", step(failing, id=long + "step"), id=long, version="2.0"))
    yard.run(f"note={long}", code=1)
    for command in ("jobs", "instances", "executions"):
        lines = lines_on_terminal(yard, command)
        assert max(map(len, lines)) == 80 and " FAILED " in lines[1]
    assert lines[2:] == ["    the disk is full"]
    assert re.search(r"^monthly-\S+… +FAILED .{,30}$", "\n".join(lines_on_terminal(yard, "status", 1)), re.MULTILINE)
    assert yard.ctl("executions").stdout.splitlines()[1].endswith(f"note={long}  the disk is full")


def test_a_listing_shows_an_exit_status_that_says_more(yard):
    yard.job(step(batchlet("job.exitStatus = 'OFF BY 12.50'")))
    yard.run()
    assert yard.ctl("executions").stdout.endswith("  OFF BY 12.50\n")


def test_an_empty_log_is_called_so(yard):
    yard.job(step(batchlet("")))
    yard.run()
    assert lines_on_terminal(yard, "logs", 1) == ["Its log is empty."]


def test_status_picks_the_failed_partition_out_of_many(yard):
    failing = batchlet("if step.partition == 68 then batch.raise('test.fault', 'no') end")
    yard.job(step(failing, element("partition", element("plan", partitions=100, threads=1))))
    yard.run(code=1)
    rows = re.findall(r"^ +(\d+) +([A-Z]+) ", yard.ctl("status", 1).stdout, re.MULTILINE)
    assert rows == [("68", "FAILED")]


QUEUES = {
    "concurrency": ([properties({"batch.concurrency": 1}), held_step()], "its turn, since the batch.concurrency"),
    "slots": ([held_step()], "a free slot"),
    "label": ([step(properties({"batch.workers": "gpu"}), batchlet(""))], 'a worker labelled "gpu"'),
}


@pytest.mark.parametrize(("parts", "reason"), QUEUES.values(), ids=QUEUES.keys())
def test_a_queued_execution_says_why(yard, parts, reason):
    yard.env["BATCH_SLOTS"] = "1"
    yard.job(*parts)
    yard.submit("n=1")
    wait_for(lambda: yard.exists("arrived") or "gpu" in reason)
    with on_terminal(yard, "run", "job.xml", "n=2") as screen:
        wait_for(lambda: f"is waiting for {reason}" in screen.text(), "the reason")
        status = yard.ctl("status", 2).stdout
        assert f"is waiting for {reason}" in status and status.endswith(": batchctl wait 2\n")
        screen.press_ctrl_c()
        assert screen.exit_code() == 3


def test_a_piped_run_says_in_a_plain_line_that_there_is_no_worker(yard):
    yard.job(step(batchlet("")))
    yard.start_cluster(workers=0)
    with started(yard, "run", "job.xml") as run:
        assert run.stderr.readline() == 'batchctl: step "s" is waiting for a worker\n'
        yard.start_worker("w1")
        assert "\x1b" not in "".join(finish(run, 0))


def test_a_slip_in_a_jobs_name_is_met_with_a_guess(yard):
    yard.job(step(batchlet("")), id="payroll")
    yard.write("sub/nightly.xml", yard.read("job.xml"))
    yard.write("META-INF/batch-jobs/billing.xml", yard.read("job.xml"))
    yard.ctl("deploy", "sub/nightly.xml")
    for typed, meant in {
        "jbo.xml": "job.xml",
        "sub/nighty.xml": "sub/nightly.xml",
        "nighty": "nightly",
        "biling": "billing",
    }.items():
        assert f'Did you mean "{meant}"?' in yard.ctl("run", typed, code=2).stderr
    yard.run()
    assert 'Did you mean "payroll"?' in yard.ctl("executions", "payrol", code=4).stderr
