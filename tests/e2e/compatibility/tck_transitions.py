"""The compatibility kit's tests of the way through a job: transitions, flows, splits, decisions and restarts."""

from jobxml import listeners, lua, step

from .parts import (
    FOUR_STEPS,
    SCRIPTED,
    SIGNS,
    TRAILS,
    chain,
    decision,
    flow,
    listening,
    numbers,
    on,
    parameter,
    reader,
    script,
    split,
    two_by_two,
)
from .runner import COMPLETED, FAILED, REFUSED, STOPPED, Case, Run

ALL_FINE = {"*": {"batchStatus": COMPLETED, "exitStatus": "fine"}}
OUT_OF_ORDER = step(SIGNS, id="a", next="b") + step(SIGNS, id="b", next="d") + step(SIGNS, id="c")
OUT_OF_ORDER += step(SIGNS, id="d", next="c")
FLOW_THEN_STEP = flow("f", chain(TRAILS, "a b c"), next="d") + step(TRAILS, id="d")


def ending_with(action, **attributes):
    return step(SIGNS, on("other", "next", to="b"), on("fine", action, **attributes), id="a") + step(SIGNS, id="b")


def deciding_on(count, result):
    """Demands that many steps, all completed."""
    return f"""assert(#steps == {count})
        for _, each in ipairs(steps) do assert(each.batchStatus == "COMPLETED") end
        return {result}"""


SEQUENCES = [
    Case("ExecutionTests.testInvokeJobWithOneBatchletStep", step(SIGNS), Run(COMPLETED, "s")),
    Case("ExecutionTests.testInvokeJobWithTwoStepSequenceOfBatchlets", chain(SIGNS, "a b"), Run(COMPLETED, "a,b")),
    Case("ExecutionTests.testInvokeJobWithFourStepSequenceOfBatchlets", OUT_OF_ORDER, Run(COMPLETED, "a,b,d,c")),
    Case(
        "ExecutionTests.testInvokeJobWithNextElement",
        step(SIGNS, on(COMPLETED, "next", to="b"), on(FAILED, "fail"), on("ENDED", "end"), on(STOPPED, "stop"), id="a")
        + step(SIGNS, id="b"),
        Run(COMPLETED, ran="a"),
    ),
    Case("ExecutionTests.testInvokeJobWithStopElement", ending_with("stop"), Run(STOPPED)),
    Case("ExecutionTests.testInvokeJobWithEndElement", ending_with("end", exit_status="over"), Run(COMPLETED, "over")),
    Case(
        "ExecutionTests.testInvokeJobSimpleChunk",
        step(SIGNS, id="a", next="s") + step(numbers(source=reader(9), item_count=1)),
        Run(COMPLETED, ran="a s", steps={"s": {"writeCount": 9, "commitCount": 10}}),
    ),
    Case(
        "ExecutionTests.testInvokeJobChunkWithFullAttributes",
        step(
            numbers(
                source=reader(9), checkpoint_policy="item", item_count=4, time_limit=60, skip_limit=5, retry_limit=5
            )
        ),
        Run(COMPLETED, lines={"write": "1-4; 5-8; 9"}),
    ),
    Case(
        "ExecutionTests.testSimpleFlow",
        flow("f", chain(SIGNS, "a b"), next="g") + flow("g", chain(SIGNS, "c d")),
        Run(COMPLETED, "a,b,c,d"),
    ),
    Case(
        "JobExecutableSequenceTests.testJobExecutableSequenceToUnknown",
        chain(SIGNS, "a b", then="nowhere"),
        Run(REFUSED, error='"nowhere"'),
    ),
]

STEP_EXECUTIONS = [
    Case("StepExecutionTests.testOneStepExecutionStatus", step(SIGNS), Run(COMPLETED, ran="s", steps=ALL_FINE)),
    Case("StepExecutionTests.testFourStepExecutionStatus", OUT_OF_ORDER, Run(COMPLETED, ran="a b d c", steps=ALL_FINE)),
    Case(
        "StepExecutionTests.testFailedStepExecutionStatus",
        ending_with("fail", exit_status="bad"),
        Run(FAILED, "bad", ran="a"),
    ),
    Case("StepExecutionTests.testStoppedStepExecutionStatus", ending_with("stop"), Run(STOPPED, ran="a")),
    Case(
        "StepExecutionTests.testStepExecutionExitStatus",
        ending_with("fail", exit_status="bad"),
        Run(FAILED, "bad", ran="a", steps=ALL_FINE),
    ),
    Case(
        "StepExecutionTests.testStepInFlowStepExecution",
        FLOW_THEN_STEP,
        Run(COMPLETED, "a,b,c,d", ran="a b c d", steps=ALL_FINE),
    ),
    Case(
        "StepExecutionTests.testStepInFlowInSplitStepExecution",
        two_by_two(TRAILS),
        Run(COMPLETED, COMPLETED, ran=FOUR_STEPS, steps=ALL_FINE),
    ),
]

FLOWS_AND_SPLITS = [
    Case("FlowTransitioningTests.testFlowTransitionToStep", FLOW_THEN_STEP, Run(COMPLETED, "a,b,c,d")),
    Case(
        "FlowTransitioningTests.testFlowTransitionToStepOutOfScope",
        flow("f", chain(TRAILS, "a b", then="outside")) + step(TRAILS, id="outside"),
        Run(REFUSED, error='"outside"'),
    ),
    Case(
        "FlowTransitioningTests.testFlowTransitionToDecision",
        flow("f", chain(SIGNS, "a b c"), next="d")
        + decision(
            "d",
            deciding_on(1, "steps[1].stepName .. '*' .. steps[1].exitStatus"),
            on("c*fine", "end", exit_status="over"),
        ),
        Run(COMPLETED, "over"),
    ),
    Case(
        "FlowTransitioningTests.testFlowTransitionWithinFlow",
        flow(
            "f",
            step(TRAILS, id="a", next="d"),
            decision("d", deciding_on(1, "'any'"), on("*", "next", to="b")),
            chain(TRAILS, "b c"),
        ),
        Run(COMPLETED, "a,b,c"),
    ),
    Case(
        "SplitFlowTransitionLoopTests.testSplitFlowTransitionLoopSplitFlowSplit",
        split(
            "outer",
            flow(
                "f",
                step(SIGNS, id="a", next="inner"),
                split("inner", flow("g", step(SIGNS, id="b")), flow("h", step(SIGNS, id="c")), next="d"),
                step(SIGNS, id="d"),
            ),
            flow("i", chain(SIGNS, "x y")),
        ),
        Run(COMPLETED, ran=set("abcdxy"), steps=ALL_FINE),
    ),
    Case(
        "SplitTransitioningTests.testSplitTransitionToStep",
        two_by_two(TRAILS, next="s") + step(TRAILS),
        Run(COMPLETED, "s", ran=FOUR_STEPS | {"s"}),
    ),
    Case(
        "SplitTransitioningTests.testSplitTransitionToStepOutOfScope",
        split("both", flow("f", step(TRAILS, id="a", next="b"), next="s"), flow("g", step(TRAILS, id="b")))
        + step(TRAILS),
        Run(REFUSED, error='"b"'),
    ),
    Case(
        "SplitTransitioningTests.testSplitTransitionToDecision",
        two_by_two(SIGNS, next="d")
        + decision(
            "d", deciding_on(2, "steps[1].stepName .. '*' .. steps[2].stepName"), on("a2*b2", "end", exit_status="over")
        ),
        Run(COMPLETED, "over"),
    ),
]

# The step keeps the parameter "advice" as its persistent data. The decider takes that, unless the step was special.
ADVISES = script(
    "step.persistent = job.parameters.advice job.transient = (job.transient or 0) + 1 return job.parameters.kind"
)
ADVICE = "steps[1].exitStatus == 'usual' and steps[1].persistent or job.parameters.special"
ADVISED = (
    step(ADVISES, id="a", next="d")
    + step(ADVISES, id="b")
    + decision(
        "d",
        deciding_on(1, f"job.transient .. ':' .. ({ADVICE})"),
        on("?:next*", "next", to="b"),
        on("1:end-usual", "end", exit_status="ended"),
        on("1:end-special", "end", exit_status="ended specially"),
        on("1:stop-us*", "stop", exit_status="stopped"),
        on("1:stop-spec??l", "stop", exit_status="stopped specially"),
        on("1:fail-us*", "fail", exit_status="failed"),
        on("1:fail-spec*", "fail", exit_status="failed specially"),
        on("*", "fail", exit_status="unexpected"),
    )
)
COUNTS_STEPS = listening(
    "function afterJob() job.exitStatus = job.exitStatus .. ' and ' .. job.transient .. ' steps' end"
)


def advised(method, action, kind, status, exit_status, listener=""):
    given = f"advice={action}-usual special={action}-special kind={kind}"
    return Case(f"DeciderTests.{method}", listener + ADVISED, Run(status, exit_status, given=given))


DECISIONS = [
    advised("testDeciderEndNormal", "end", "usual", COMPLETED, "ended"),
    advised("testDeciderEndSpecial", "end", "special", COMPLETED, "ended specially"),
    advised("testDeciderStopNormal", "stop", "usual", STOPPED, "stopped"),
    advised("testDeciderStopSpecial", "stop", "special", STOPPED, "stopped specially"),
    advised("testDeciderFailSpecial", "fail", "special", FAILED, "failed specially"),
    advised("testDeciderNextNormal", "next", "usual", COMPLETED, "1:next-usual and 2 steps", COUNTS_STEPS),
    advised("testDeciderNextSpecial", "next", "special", COMPLETED, "1:next-special and 2 steps", COUNTS_STEPS),
]


def gate(id, onward):
    """Counts the decisions so far, and passes on a "halt" or "abort" unless the parameter "lenient" is there."""
    body = """job.transient = (job.transient or 0) + 1
        local verdict = steps[#steps].stepName
        for _, each in ipairs(steps) do
          if each.exitStatus ~= "COMPLETED" and not job.parameters.lenient then verdict = each.exitStatus end
        end
        return job.transient .. ":" .. verdict"""
    return decision(id, body, on("*:halt", "stop"), on("*:abort", "fail"), onward, on("*", "fail"))


def gated(with_split=False):
    """A step, a flow, and perhaps a split, with a decision after each and one inside the flow."""
    again = {"allow_start_if_complete": parameter("again")}
    inside = chain(SCRIPTED, "x", "d2", **again) + gate("d2", on("*:x", "next", to="y")) + chain(SCRIPTED, "y", **again)
    job = chain(SCRIPTED, "s", "d1", **again) + gate("d1", on("*:s", "next", to="f")) + flow("f", inside, next="d3")
    if not with_split:
        return job + gate("d3", on("*:y", "end"))
    job += gate("d3", on("*:y", "next", to="both"))
    return job + two_by_two(SCRIPTED, again, next="d4") + gate("d4", on("*:b2", "end"))


DECISIONS_ON_RESTART = [
    Case(
        "DeciderTests.testDeciderExitStatusIsSetOnJobContext",
        gated(),
        Run(FAILED, "1:abort", given="again=true s=abort"),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromStepAndAllowRestart",
        gated(),
        Run(STOPPED, "1:halt", given="again=true s=halt"),
        Run(COMPLETED, "3:y", given="s=", ran="s x y"),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromStepWithinFlowAndAllowRestart",
        gated(),
        Run(STOPPED, "2:halt", given="again=true x=halt"),
        Run(COMPLETED, "3:y", given="x=", ran="s x y"),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromFlowAndAllowRestart",
        gated(),
        Run(STOPPED, "3:halt", given="again=true y=halt"),
        Run(COMPLETED, "3:y", given="y=", ran="s x y"),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromSplitAndAllowRestart",
        gated(with_split=True),
        Run(STOPPED, "4:halt", given="again=true a2=halt b2=halt"),
        Run(COMPLETED, "4:b2", given="a2= b2=", ran=FOUR_STEPS | set("sxy")),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromStepWithinFlowAndAllowRestartFalse",
        gated(),
        Run(STOPPED, "2:halt", given="again=false x=halt"),
        Run(COMPLETED, "3:y", given="x= lenient=yes", ran="y"),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromFlowAndAllowRestartFalse",
        gated(),
        Run(STOPPED, "3:halt", given="again=false y=halt"),
        Run(COMPLETED, "3:y", given="y= lenient=yes", ran=""),
    ),
    Case(
        "DeciderTests.testDeciderTransitionFromSplitAndAllowRestartFalse",
        gated(with_split=True),
        Run(STOPPED, "4:halt", given="again=false a2=halt b2=halt"),
        Run(COMPLETED, "4:b2", given="lenient=yes", ran=""),
    ),
]

RESTARTS = [
    Case(
        "JobAttributeRestartTests.testJobAttributeRestartableTrue",
        step(SCRIPTED),
        Run(FAILED, given="s=raise"),
        Run(COMPLETED, given="s="),
        restartable="true",
    ),
    Case(
        "BatchletRestartStateMachineTests.testTransitionElementOnAttrValuesWithRestartJobParamOverrides",
        step(
            SCRIPTED, on(parameter("a-stops"), "stop"), on(parameter("a-goes"), "next", to="b"), on("*", "fail"), id="a"
        )
        + step(
            SCRIPTED,
            on(parameter("b-fails"), "fail", exit_status="as meant"),
            on(parameter("b-goes"), "next", to="c"),
            on("*", "fail"),
            id="b",
        )
        + step(SCRIPTED, on("three", "end"), on("*", "fail"), id="c"),
        Run(STOPPED, STOPPED, given="a=one b=two c=three a-stops=one a-goes=no b-fails=two b-goes=no", ran="a"),
        Run(FAILED, "as meant", given="a-stops=no a-goes=one b-goes=two", ran="b"),
        Run(COMPLETED, COMPLETED, given="b-fails=no", ran="c"),
    ),
    Case(
        "BatchletRestartStateMachineTests.testAllowStartIfCompleteRestartExecution",
        step(
            SCRIPTED,
            on("halt-1", "stop", exit_status="first"),
            on("halt-2", "stop", exit_status="second", restart="b"),
            on("halt-?", "stop", exit_status="fifth", restart="c"),
            on("*", "next", to="b"),
            id="a",
            allow_start_if_complete="true",
        )
        + step(SCRIPTED, on("go", "next", to="c"), on("*", "next", to="d"), id="b")
        + step(
            SCRIPTED,
            on("halt-3", "stop", exit_status="third"),
            on("halt-4", "stop", exit_status="fourth"),
            on("*", "next", to="d"),
            id="c",
            allow_start_if_complete="true",
        )
        + step(SCRIPTED, on("*", "end", exit_status="sixth"), id="d"),
        Run(STOPPED, "first", given="a=halt-1", ran="a"),
        Run(STOPPED, "second", given="a=halt-2", ran="a"),
        Run(STOPPED, "third", given="b=go c=halt-3", ran="b c"),
        Run(STOPPED, "fourth", given="a=go b=wrong c=halt-4", ran="a c"),
        Run(STOPPED, "fifth", given="a=halt-5", ran="a"),
        Run(COMPLETED, "sixth", given="c=go", ran="c d"),
    ),
]


def limited(id, *transitions, again="true", **attributes):
    signer = lua("listener", "function beforeStep() require('kit').sign(job.transient .. step.name) end")
    return step(listeners(signer), SCRIPTED, *transitions, id=id, allow_start_if_complete=again, **attributes)


# Each step that starts signs with the "+" that the job's listener left for it.
LIMITED = (
    listening("function beforeJob() job.transient = '+' end")
    + limited("a", start_limit=0, next="b")
    + limited("b", next="c")
    + limited("c", on(parameter("c-stops") + "?:halt;", "stop"), again="false", start_limit=3, next="d")
    + limited(
        "d", on(parameter("d-stops") + "?:halt;", "stop", restart="c"), on("abort", "fail"), start_limit=3, next="e"
    )
    + limited("e", on("abort", "fail"), on("halt", "stop", restart="e"))
)
C_RAISES = Run(FAILED, "+a,+b,+c", given="c=raise", ran="a b c", steps={"c": {"batchStatus": FAILED}})
ALL_COMPLETED = {"*": {"batchStatus": COMPLETED}}
START_LIMITS = [
    Case(
        "StartLimitTests.testStartLimitVariation1",
        LIMITED,
        *[C_RAISES] * 3,
        Run(FAILED, "+a,+b", ran="a b", error='"c" has used up its start-limit'),
    ),
    Case(
        "StartLimitTests.testStartLimitVariation2",
        LIMITED,
        *[C_RAISES] * 2,
        Run(STOPPED, "+a,+b,+c", given="c=halt", ran="a b c", steps=ALL_COMPLETED),
        Run(STOPPED, "+a,+b,+d", given="c-stops=never d=halt", ran="a b d", steps=ALL_COMPLETED),
        Run(FAILED, "+d", given="d-stops=never d=abort", ran="d", steps=ALL_COMPLETED),
        Run(FAILED, "+a,+b,+d,+e", given="d= e=abort", ran="a b d e", steps=ALL_COMPLETED),
        Run(FAILED, "+a,+b", ran="a b", error='"d" has used up its start-limit'),
    ),
    Case(
        "StartLimitTests.testStartLimitVariation3",
        LIMITED,
        Run(STOPPED, "+a,+b,+c,+d,+e", given="e=halt", ran="a b c d e", steps=ALL_COMPLETED),
        Run(FAILED, "+e", given="e=abort", ran="e", steps=ALL_COMPLETED),
        Run(COMPLETED, "+a,+b,+d,+e", given="e=", ran="a b d e", steps=ALL_COMPLETED),
    ),
]

CASES = SEQUENCES + STEP_EXECUTIONS + FLOWS_AND_SPLITS + DECISIONS + DECISIONS_ON_RESTART + RESTARTS + START_LIMITS
