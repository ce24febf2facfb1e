"""The rules of partitioned steps that the compatibility kit leaves untested."""

from jobxml import listeners, lua, step

from .parts import (
    KIT,
    REDUCING,
    SIGNS,
    await_arrivals,
    copies,
    decision,
    listening,
    numbers,
    on,
    parameter,
    partition,
    partition_statuses,
    plan,
    planned,
    reader,
    script,
    tracer,
)
from .runner import COMPLETED, FAILED, STOPPED, Case, Run

BEGIN, COMPLETE, ROLLBACK, AFTER = REDUCING.split()
FAULT = parameter("fault")
# Each partition is named for the parameter "label" and its number.
MAPPER = lua(
    "mapper",
    KIT
    + """function mapPartitions()
      print("map")
      kit.trip("map")
      local given, each = job.parameters, {}
      for i = 1, tonumber(given.named or 0) do each[i] = {name = given.label .. i - 1} end
      return {
        partitions = tonumber(given.count or 1), threads = tonumber(given.threads or 1),
        properties = each, override = given.override == "true",
      }
    end""",
    faults=FAULT,
)
WORKS = lua(
    "batchlet",
    KIT
    + """function process()
      step.persistent = (step.persistent or 0) + 1
      print("part " .. step.partition .. " " .. tostring(properties.name) .. " run " .. step.persistent)
      assert(not kit.lists(job.parameters.failing, step.partition), "marked to fail")
    end""",
    name=planned("name"),
)
REDUCER = tracer(REDUCING, "reducer", faults=FAULT)
STEP_CALLS = listeners(tracer("beforeStep afterStep", faults=FAULT))
MAPPED = step(STEP_CALLS, WORKS, partition(MAPPER, REDUCER))
ONE_PART = "part 0 nil run 1"


def failing_in(name, method, calls):
    log = f"beforeStep; {calls}afterStep; failed: fault at {method} (app)"
    return Case(name, MAPPED, Run(FAILED, given=f"fault={method}", log=log))


ROLLS_BACK = f"{ROLLBACK}; {AFTER} ROLLBACK; "
CALLS = [
    failing_in("a-failed-before-step-calls-no-reducer", "beforeStep", ""),
    failing_in("a-failed-begin-rolls-back", BEGIN, f"{BEGIN}; {ROLLS_BACK}"),
    failing_in("a-failed-mapper-rolls-back", "map", f"{BEGIN}; map; {ROLLS_BACK}"),
    failing_in("a-failed-completion-rolls-back", COMPLETE, f"{BEGIN}; map; {ONE_PART}; {COMPLETE}; {ROLLS_BACK}"),
    failing_in(
        "an-error-after-completion-does-not-roll-back", AFTER, f"{BEGIN}; map; {ONE_PART}; {COMPLETE}; {AFTER} COMMIT; "
    ),
    Case(
        "a-failed-rollback-is-not-repeated",
        MAPPED,
        Run(FAILED, given=f"fault={ROLLBACK} failing=0", error="marked", lines={ROLLBACK: {""}, AFTER: "ROLLBACK"}),
    ),
    Case(
        "an-analyzer-hears-everything-after-its-error",
        step(WORKS, copies(3, tracer("analyzeStatus", "analyzer", faults="analyzeStatus"), REDUCER, threads=1)),
        Run(FAILED, lines={"analyzeStatus": "; ".join(["COMPLETED COMPLETED"] * 3), AFTER: "ROLLBACK"}),
    ),
    Case(
        "a-collectors-error-fails-its-partition",
        step(
            WORKS,
            copies(
                1,
                tracer("collectPartitionData", "collector", faults="collectPartitionData"),
                tracer("analyzeStatus", "analyzer"),
            ),
        ),
        Run(FAILED, lines={"analyzeStatus": "FAILED FAILED"}),
    ),
    Case(
        "the-collector-is-called-before-its-chunk-commits",
        step(
            numbers(),
            copies(
                1, lua("collector", "function collectPartitionData() print('after ' .. step.metrics.commitCount) end")
            ),
        ),
        Run(COMPLETED, lines={"after": "0; 1; 2; 3"}),
    ),
    Case(
        "step-listeners-are-called-once-and-chunk-listeners-in-each-partition",
        step(
            listening(
                """function afterChunk() print("chunk " .. step.partition .. " " .. step.metrics.readCount) end
                function afterStep() kit.sign(tostring(step.partition) .. " " .. step.metrics.readCount) end"""
            ),
            numbers(source=reader(3), item_count=2),
            copies(2, threads=1),
        ),
        Run(COMPLETED, "nil 6", lines={"chunk": "0 0; 0 2; 1 0; 1 2"}),
    ),
]


def hold_to_two(yard, execution_id):
    await_arrivals(yard, 2)
    assert partition_statuses(yard, execution_id) == ["STARTED", "STARTED", "STARTING", "STARTING"]
    yard.write("go", "")


HOLDS = script("kit.holdUntilGo()")
PLANS = [
    Case(
        "partitions-run-side-by-side",
        step(script("kit.arrive() kit.awaitFile('arrived-s' .. (step.partition + 1) % 4)"), copies(4, threads=0)),
        Run(COMPLETED),
    ),
    Case(
        "a-plans-threads-bound-its-partitions", step(HOLDS, copies(4, threads=2)), Run(COMPLETED, meanwhile=hold_to_two)
    ),
    Case(
        "a-mappers-threads-bound-its-partitions",
        step(HOLDS, partition(MAPPER)),
        Run(COMPLETED, given="count=4 threads=2", meanwhile=hold_to_two),
    ),
    Case("no-plan-means-one-partition", step(WORKS, partition()), Run(COMPLETED, log=ONE_PART)),
    Case(
        "a-plan-of-no-partitions-completes",
        MAPPED,
        Run(COMPLETED, given="count=0", log=f"beforeStep; {BEGIN}; map; {COMPLETE}; {AFTER} COMMIT; afterStep"),
    ),
    Case(
        "partitions-past-the-list-of-properties-have-none",
        MAPPED,
        Run(COMPLETED, given="count=2 named=1 label=p", lines={"part": "0 p0 run 1; 1 nil run 1"}),
    ),
    Case(
        "a-partitions-properties-reach-the-chunks-attributes",
        step(
            numbers(source=reader(4), item_count=planned("size")), partition(plan({"size": 3}, {"size": 2}, threads=1))
        ),
        Run(COMPLETED, lines={"write": "1-3; 4; 1-2; 3-4"}),
    ),
    Case(
        "a-partition-starts-with-empty-contexts-and-keeps-them-to-itself",
        step(
            listening(
                "function beforeStep() job.transient, step.transient, step.persistent = 'j', 't', 'p' end "
                "function afterStep() print('main ' .. job.transient .. step.transient .. step.persistent) end"
            ),
            script(
                """assert(not (job.transient or job.exitStatus or step.transient or step.persistent or step.exitStatus))
                job.transient, step.transient, step.persistent = 1, 2, 3"""
            ),
            copies(2, threads=1),
            next="d",
        )
        + decision("d", "return steps[1].persistent"),
        Run(COMPLETED, "p", log="main jtp"),
    ),
    Case(
        "the-main-contexts-artifacts-share-transient-data",
        step(
            listening(
                "function beforeStep() step.transient = {} end "
                "function afterStep() kit.sign(table.concat(step.transient)) end"
            ),
            SIGNS,
            copies(
                2,
                lua("analyzer", "function analyzeStatus() table.insert(step.transient, 'a') end"),
                lua("reducer", f"function {COMPLETE}() table.insert(step.transient, 'r') end"),
            ),
        ),
        Run(COMPLETED, "aar"),
    ),
]

RESTARTS = [
    Case(
        "a-restart-pairs-new-properties-with-old-state",
        MAPPED,
        Run(
            FAILED,
            given="count=3 named=3 label=old failing=0,2",
            lines={"part": "0 old0 run 1; 1 old1 run 1; 2 old2 run 1"},
        ),
        Run(COMPLETED, given="label=new failing=", lines={"part": "0 new0 run 2; 2 new2 run 2", ROLLBACK: ""}),
    ),
    Case(
        "a-static-plan-keeps-its-first-count",
        step(WORKS, copies(parameter("count"), threads=1)),
        Run(FAILED, given="count=3 failing=2"),
        Run(FAILED, given="count=5", lines={"part": "2 nil run 2"}),
        Run(COMPLETED, given="count=1 failing=", lines={"part": "2 nil run 3"}),
    ),
    Case(
        "an-override-rolls-back-once-and-its-count-is-remembered",
        MAPPED,
        Run(FAILED, given="count=3 failing=1 override=true", lines={ROLLBACK: {""}}),
        Run(FAILED, given="count=2", lines={"part": "0 nil run 1; 1 nil run 1"}),
        Run(FAILED, given="count=9 override=false", lines={"part": "1 nil run 2"}),
        Run(
            COMPLETED,
            given="count=1 override=true failing=",
            log=f"beforeStep; {BEGIN}; map; {ROLLBACK}; {ONE_PART}; {COMPLETE}; {AFTER} COMMIT; afterStep",
        ),
    ),
    Case(
        "with-no-partition-left-the-reducer-and-listeners-still-run",
        MAPPED,
        Run(FAILED, given="fault=afterStep"),
        Run(COMPLETED, given="fault=", log=f"beforeStep; {BEGIN}; map; {COMPLETE}; {AFTER} COMMIT; afterStep"),
    ),
    Case(
        "a-rerun-starts-every-partition-afresh",
        step(WORKS, partition(MAPPER), on("*", "stop"), allow_start_if_complete="true"),
        Run(STOPPED, given="count=1"),
        Run(STOPPED, given="count=2", lines={"part": "0 nil run 1; 1 nil run 1"}),
    ),
    Case(
        "a-restarts-metrics-count-only-its-own-work",
        step(numbers(source=reader(faults=planned("faults"))), partition(plan({}, {"faults": parameter("read")}))),
        Run(FAILED, given="read=25", steps={"s": {"writeCount": 50, "commitCount": 6, "rollbackCount": 1}}),
        Run(COMPLETED, given="read=", steps={"s": {"writeCount": 10, "commitCount": 2, "rollbackCount": 0}}),
    ),
]

CASES = CALLS + PLANS + RESTARTS
