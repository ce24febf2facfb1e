"""The compatibility kit's tests of partitioned steps."""

from jobxml import lua, properties, ref, step

from .parts import (
    KIT,
    SCRIPTED,
    SIGNS,
    copies,
    numbers,
    parameter,
    partition,
    plan,
    planned,
    reader,
    stop_after_arrivals,
)
from .runner import COMPLETED, FAILED, STOPPED, Case, Run

MAPPER = lua(
    "mapper",
    """function mapPartitions()
      local given, each = job.parameters, {}
      for i = 1, tonumber(given.count) do each[i] = {faults = tostring(i - 1) == given.failing and "process" or nil} end
      return {partitions = #each, properties = each, override = given.override == "true"}
    end""",
)
MAY_FAIL = lua(
    "batchlet",
    KIT + "function process() assert(job.properties.a and step.properties.b) kit.trip('process') end",
    faults=planned("faults"),
)
# The job's exit status ends as "begin", a dot for each collector's call, and the reducer's other calls.
RECORDERS = (
    lua("collector", "function collectPartitionData() return '.' end")
    + lua(
        "analyzer",
        """local dots, ended = "", 0
        function analyzeCollectorData(dot) dots = dots .. dot end
        function analyzeStatus()
          ended = ended + 1
          assert(#dots >= ended)
          step.exitStatus = dots
        end""",
    )
    + lua(
        "reducer",
        """local start
        function beginPartitionedStep() start = step.exitStatus or "begin" end
        local function close(word) step.exitStatus = start .. (step.exitStatus or "") .. word end
        function beforePartitionedStepCompletion() close("complete") end
        function rollbackPartitionedStep() close("rollback") end
        function afterPartitionedStepCompletion(outcome) job.exitStatus = step.exitStatus .. " " .. outcome end""",
    )
)
MAPPED = properties({"a": 1}) + step(properties({"b": 2}), MAY_FAIL, partition(MAPPER, RECORDERS))
FIRST_FAILS = Run(FAILED, "begin...rollback ROLLBACK", given="count=3 failing=0")
WAITING = step(ref("batchlet", "patient"), copies(4))
STOP_ALL = Run(STOPPED, given="wait=s", meanwhile=stop_after_arrivals(4), lines={"stop": {"s0", "s1", "s2", "s3"}})


def sent_own_id(times):
    def compare(_, history):
        own = history[-1]["steps"][0]["stepExecutionId"]
        assert history[-1]["exitStatus"].split(",") == [str(own)] * times

    return compare


CASES = [
    Case(
        "ParallelExecutionTests.testInvokeJobWithOnePartitionedStep",
        step(SIGNS, copies(10)),
        Run(COMPLETED, steps={"s": {"partitionsCompleted": 10}}),
    ),
    Case(
        "ParallelExecutionTests.testInvokeJobWithOnePartitionedStepExitStatus",
        step(
            SIGNS,
            copies(
                10,
                lua(
                    "analyzer",
                    """local ended = 0
                    function analyzeStatus(_, exitStatus)
                      assert(exitStatus == "fine")
                      ended = ended + 1
                      job.exitStatus, step.exitStatus = "job " .. ended, "step " .. ended
                    end""",
                ),
            ),
        ),
        Run(COMPLETED, "job 10", ran="s", steps={"s": {"batchStatus": COMPLETED, "exitStatus": "step 10"}}),
    ),
    Case("ParallelExecutionTests.testStopRunningPartitionedStep", WAITING, STOP_ALL),
    Case(
        "ParallelExecutionTests.testStopRestartRunningPartitionedStep",
        WAITING,
        STOP_ALL,
        Run(COMPLETED, given="wait=", steps={"s": {"partitionsCompleted": 4}}),
    ),
    Case(
        "ParallelExecutionTests.testPartitionedPlanCollectorAnalyzerReducerComplete",
        MAPPED,
        Run(COMPLETED, "begin...complete COMMIT", given="count=3"),
    ),
    Case("ParallelExecutionTests.testZeroBasedPartitionedPlanCollectorAnalyzerReducerRollback", MAPPED, FIRST_FAILS),
    Case(
        "ParallelExecutionTests.testPartitionedCollectorAnalyzerReducerChunkRestartItemCount10",
        step(
            numbers(source=reader(faults=planned("faults"), spared_run=2), item_count=10),
            partition(plan({}, {"faults": 23}, {"faults": 23}), RECORDERS),
        ),
        Run(FAILED, "begin........rollback ROLLBACK"),
        Run(COMPLETED, "begin....complete COMMIT", lines={"reader.open": "20; 20", "write": "21-30; 21-30"}),
    ),
    Case(
        "ParallelExecutionTests.testPartitionedMapperOverrideFalseOnRestart",
        MAPPED,
        FIRST_FAILS,
        Run(COMPLETED, "begin.complete COMMIT", given="count=7 failing=5 override=false"),
    ),
    Case(
        "ParallelExecutionTests.testPartitionedMapperOverrideTrueSamePartitionNumOnRestart",
        MAPPED,
        FIRST_FAILS,
        Run(FAILED, "begin...rollback ROLLBACK", given="failing=1 override=true"),
    ),
    Case(
        "PartitionRerunTests.testRerunPartitionAndBatchlet",
        step(
            numbers(source=reader(1, faults=planned("faults"))),
            partition(
                plan({}, {"faults": parameter("read")}, {}),
                lua("collector", "function collectPartitionData() return tostring(step.executionId) end"),
                lua("analyzer", "analyzeCollectorData = require('kit').sign"),
            ),
            allow_start_if_complete="true",
            next="b",
        )
        + step(SCRIPTED, id="b"),
        Run(FAILED, given="read=1", ran="s", then=sent_own_id(2)),
        Run(FAILED, given="read= b=raise", ran="s b", then=sent_own_id(1)),
        Run(COMPLETED, given="b=", ran="s b", then=sent_own_id(3)),
    ),
]
