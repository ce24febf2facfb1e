"""The job's log, which is stored in blocks and read by the line."""

from jobxml import batchlet, step
from web import Web
from yard import wait_for

TEXTS = [f"line {n} " + "x" * (n % 90) if n % 7 else "" for n in range(1, 6001)]
# The pauses make some lines come in small pieces, which are gathered later.
PRINT_THEM = """for n = 1, 6000 do
                  print(n % 7 > 0 and 'line ' .. n .. ' ' .. ('x'):rep(n % 90) or '')
                  if n % 250 == 0 then batch.sleep(0.001) end
                end"""


def test_any_page_has_its_lines(yard):
    yard.job(step(batchlet(PRINT_THEM)))
    assert yard.log(yard.run()) == TEXTS
    with Web(yard) as web:
        for offset, limit in [(0, 1), (6, 1), (249, 2), (700, 2500), (5999, 5), (6000, 1)]:
            answer = web.call("GET", f"/api/executions/1/logs?offset={offset}&limit={limit}")
            assert [line["text"] for line in answer.body] == TEXTS[offset : offset + limit]
            assert answer.headers["X-Total-Count"] == str(len(TEXTS))


def test_a_restart_begins_a_log_of_its_own(yard):
    yard.job(step(batchlet("print('try ' .. job.executionId) assert(job.executionId > 1, 'one\\ntwo')")))
    first, second = yard.run(code=1), yard.run()
    printed, failure = yard.log(first)
    assert printed == "try 1" and "\ntwo" in failure
    assert yard.log(second) == ["try 2"]


def test_a_new_coordinator_goes_on_with_the_log(yard):
    yard.start_cluster(workers=1, lease="10s")
    yard.job(step(batchlet(f"print('before') while not io.open('gate') do batch.sleep(0.005) end {PRINT_THEM}")))
    execution = {"executionId": yard.submit()}
    wait_for(lambda: yard.log(execution), "the first line")
    yard.kill("coordinator")
    yard.start("coordinator")
    yard.write("gate", "")
    lines = yard.log(yard.json("wait", execution["executionId"]))
    assert lines in (["before", *TEXTS], ["before", "before", *TEXTS])
