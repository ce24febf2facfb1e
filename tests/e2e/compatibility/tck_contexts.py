"""The compatibility kit's tests of what artifacts see: contexts, properties and substitution."""

from jobxml import element, listeners, lua, properties, step

from .parts import (
    FOUR_STEPS,
    SIGNS,
    chain,
    copies,
    flow,
    listening,
    numbers,
    parameter,
    script,
    split,
    tracer,
    two_by_two,
)
from .runner import COMPLETED, FAILED, Case, Run

IDS = "job.name .. ' ' .. job.instanceId .. ' ' .. job.executionId .. ' ' .. step.name .. ' ' .. step.executionId"
JOB_COLOUR, STEP_SHAPE = properties({"colour": "red"}), properties({"shape": "round"})
SEES_BOTH = "assert(job.properties.colour == 'red' and step.properties.shape == 'round') "


def telling(expression):
    return script(f"job.exitStatus = {expression}")


def ids(execution, of_step):
    members = [execution[name] for name in ("jobName", "instanceId", "executionId")]
    return " ".join(map(str, [*members, of_step["stepName"], of_step["stepExecutionId"]]))


def job_tells_ids(times):
    def compare(_, history):
        (only,) = history[-1]["steps"]
        assert history[-1]["exitStatus"].split(",") == [ids(history[-1], only)] * times

    return compare


def steps_tell_ids(_, history):
    for each in history[-1]["steps"]:
        assert each["exitStatus"] == ids(history[-1], each)


EVERYWHERE = listeners(tracer("beforeJob afterJob beforeStep afterStep", signs=True))
RETURNS_IDS = script(f"assert(job.properties.colour == 'red') return {IDS}")
CONTEXTS = [
    Case(
        "ContextAndListenerTests.testExamineJobContextInArtifact",
        step(telling(IDS)),
        Run(COMPLETED, then=job_tells_ids(1)),
    ),
    Case(
        "ContextAndListenerTests.testExamineStepContextInArtifact",
        step(telling(IDS)),
        Run(COMPLETED, then=job_tells_ids(1)),
    ),
    Case(
        "ContextAndListenerTests.testOneArtifactIsJobAndStepListener",
        EVERYWHERE + chain(EVERYWHERE + SIGNS, "a b"),
        Run(COMPLETED, "beforeJob,beforeStep,a,afterStep,beforeStep,b,afterStep,afterJob"),
    ),
    Case(
        "ContextAndListenerTests.testgetException",
        step(listening("function beforeChunk() end function afterStep() kit.sign(step.error.class) end"), numbers()),
        Run(FAILED, "app", given="read=1"),
    ),
    Case(
        "ContextAndListenerTests.testJobContextIsUniqueForMainThreadAndPartitions",
        step(SIGNS, copies(10)),
        Run(COMPLETED, COMPLETED),
    ),
    Case(
        "ContextAndListenerTests.testJobContextIsUniqueForMainThreadAndFlowsInSplits",
        JOB_COLOUR + two_by_two(STEP_SHAPE + script(SEES_BOTH + "kit.sign(step.name)")),
        Run(COMPLETED, COMPLETED, ran=FOUR_STEPS),
    ),
    Case(
        "ContextAndListenerTests.testStepContextIsUniqueForMainThreadAndPartitions",
        step(SIGNS, copies(10)),
        Run(COMPLETED, steps={"s": {"exitStatus": COMPLETED}}),
    ),
    Case("ContextsGetIdTests.testJobContextGetId", step(telling("job.name")), Run(COMPLETED, "testJobContextGetId")),
    Case("ContextsGetIdTests.testStepContextGetId", step(telling("step.name")), Run(COMPLETED, "s")),
    Case(
        "ExecuteTests.testMyStepContextBatchlet",
        step(
            script(
                """assert(step.exitStatus == nil)
                step.exitStatus, step.transient = "set", {kept = "kept"}
                job.exitStatus = step.exitStatus .. " and " .. step.transient.kept"""
            )
        ),
        Run(COMPLETED, "set and kept"),
    ),
    Case(
        "ParallelContextPropagationTests.testPartitionContextPropagation",
        JOB_COLOUR
        + step(
            STEP_SHAPE,
            script(SEES_BOTH),
            copies(
                3,
                lua("collector", f"function collectPartitionData() return {IDS} end"),
                lua("analyzer", "analyzeCollectorData = require('kit').sign"),
            ),
        ),
        Run(COMPLETED, then=job_tells_ids(3)),
    ),
    Case(
        "ParallelContextPropagationTests.testSplitFlowContextPropagation",
        JOB_COLOUR + split("both", flow("f", step(RETURNS_IDS, id="a")), flow("g", step(RETURNS_IDS, id="b"))),
        Run(COMPLETED, ran={"a", "b"}, then=steps_tell_ids),
    ),
]


def listing(context):
    """Signs with each of the context's properties."""
    source = f"""function process()
          local all = {{}}
          for name, value in pairs({context}.properties) do table.insert(all, name .. "=" .. value) end
          table.sort(all)
          job.exitStatus = table.concat(all, ",")
        end"""
    return lua("batchlet", source, own="x")


THREE = properties({"a": "1", "b": "2", "c": "3"})
PROPERTIES = [
    Case(
        "JobLevelPropertiesTests.testJobLevelPropertiesCount",
        THREE + step(STEP_SHAPE, listing("job")),
        Run(COMPLETED, "a=1,b=2,c=3", given="size=large"),
    ),
    Case(
        "JobLevelPropertiesTests.testJobLevelPropertiesPropertyValue",
        JOB_COLOUR + step(telling("job.properties.colour")),
        Run(COMPLETED, "red"),
    ),
    Case(
        "JobLevelPropertiesTests.testJobLevelPropertiesShouldNotBeAvailableThroughStepContext",
        JOB_COLOUR + step(telling("step.properties.colour")),
        Run(COMPLETED, COMPLETED),
    ),
    Case(
        "StepLevelPropertiesTests.testStepLevelPropertiesCount",
        JOB_COLOUR + step(THREE, listing("step")),
        Run(COMPLETED, "a=1,b=2,c=3"),
    ),
    Case(
        "StepLevelPropertiesTests.testStepLevelPropertiesPropertyValue",
        step(STEP_SHAPE, telling("step.properties.shape")),
        Run(COMPLETED, "round"),
    ),
    Case(
        "StepLevelPropertiesTests.testStepLevelPropertiesShouldNotBeAvailableThroughJobContext",
        step(STEP_SHAPE, telling("job.properties.shape")),
        Run(COMPLETED, COMPLETED),
    ),
]


def substituted(method, value, expected, given=""):
    """The batchlet's property "shown" has that value, and so have the step and the job one of their own."""
    shows = lua("batchlet", "function process() job.exitStatus = properties.shown end", shown=value)
    first = element("step", properties({"shown": "the step's"}), shows, id="a", next="#{jobProperties['second']}")
    job = properties({"second": "b", "shown": "the job's"}) + first + step(script(""), id="b")
    return Case(f"PropertySubstitutionTests.{method}", job, Run(COMPLETED, expected, given=given, ran="a b"))


SLASH = "#{systemProperties['file.separator']}"
SUBSTITUTION = [
    substituted("testBatchArtifactPropertyInjection", "plain", "plain"),
    substituted("testPropertyWithJobParameter", parameter("name"), "march", "name=march"),
    substituted("testPropertyInnerScopePrecedence", "the batchlet's", "the batchlet's"),
    substituted("testPropertyQuestionMarkSimple", parameter("name") + "?:usual.csv;", "usual.csv"),
    substituted("testPropertyWithConcatenation", parameter("name") + ".csv", "march.csv", "name=march"),
    substituted("testJavaSystemProperty", f"{SLASH}in{SLASH}{parameter('name')}.csv", "/in/march.csv", "name=march"),
]

CASES = CONTEXTS + PROPERTIES + SUBSTITUTION
