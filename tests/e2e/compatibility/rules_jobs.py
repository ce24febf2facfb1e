"""The rules of statuses, transitions, splits, contexts and restarts that the compatibility kit leaves untested."""

from jobxml import element, listeners, lua, properties, step

from .parts import (
    SCRIPTED,
    SIGNS,
    chain,
    copies,
    decision,
    flow,
    listening,
    numbers,
    on,
    parameter,
    script,
    split,
    tracer,
    two_by_two,
)
from .runner import COMPLETED, FAILED, REFUSED, STOPPED, Case, Run

NAMES_STEPS = "local names = {} for i, each in ipairs(steps) do names[i] = each.stepName end return table.concat(names)"
TELLS_STATUSES = listening(
    """function beforeJob() print("job " .. job.batchStatus) end
    function beforeStep() print("step " .. step.batchStatus) end
    afterJob, afterStep = beforeJob, beforeStep"""
)


def two_tracers(methods):
    """The first raises in the method that the parameter "listener" names."""
    second = lua("listener", "".join(f"function {name}() print('second {name}') end " for name in methods.split()))
    return listeners(tracer(methods, faults=parameter("listener")), second)


STATUSES = [
    Case(
        "listeners-see-started-until-something-fails",
        TELLS_STATUSES + step(TELLS_STATUSES, SCRIPTED),
        Run(FAILED, given="s=raise", lines={"job": "STARTED; FAILED", "step": "STARTED; FAILED"}),
        Run(COMPLETED, given="s=", lines={"job": "STARTED; STARTED", "step": "STARTED; STARTED"}),
    ),
    Case(
        "a-failed-before-job-skips-the-rest-but-not-after-job",
        two_tracers("beforeJob afterJob") + step(SIGNS),
        Run(FAILED, given="listener=beforeJob", ran="", log="beforeJob; afterJob; second afterJob"),
        Run(FAILED, given="listener=afterJob", ran="s", lines={"second": "beforeJob; afterJob"}),
        Run(COMPLETED, given="listener=", ran=""),
    ),
    Case(
        "a-failed-before-step-skips-the-rest-but-not-after-step",
        step(two_tracers("beforeStep afterStep"), SIGNS),
        Run(FAILED, FAILED, given="listener=beforeStep", lines={"second": "afterStep"}),
        Run(FAILED, "s", given="listener=afterStep", lines={"second": "beforeStep; afterStep"}),
    ),
    Case(
        "an-error-in-after-job-turns-a-stop-into-a-failure",
        listeners(tracer("afterJob", faults="afterJob")) + step(SIGNS, on("*", "stop")),
        Run(FAILED, error="fault at afterJob"),
    ),
    Case(
        "a-set-exit-status-beats-the-returned-one",
        step(script("step.exitStatus = 'set' return 'returned'")),
        Run(COMPLETED, COMPLETED, steps={"s": {"exitStatus": "set"}}),
    ),
    Case(
        "nil-brings-the-default-exit-status-back",
        listening("function afterJob() job.exitStatus = nil end")
        + step(listening("function afterStep() print(step.exitStatus) step.exitStatus = nil end"), SIGNS),
        Run(COMPLETED, COMPLETED, log="fine", steps={"s": {"exitStatus": COMPLETED}}),
    ),
    Case(
        "returning-the-word-failed-fails-nothing",
        chain(SCRIPTED, "a b"),
        Run(COMPLETED, given="a=FAILED", ran="a b", steps={"a": {"batchStatus": COMPLETED}}),
    ),
]


def matching(name, pattern, matched, *unmatched):
    runs = [Run(COMPLETED, given=f"s={text}", new=True) for text in unmatched]
    return Case(name, step(SCRIPTED, on(pattern, "stop")), Run(STOPPED, given=f"s={matched}"), *runs)


TRANSITIONS = [
    matching("a-pattern-has-no-other-special-characters", r"a.[b]+\*", r"a.[b]+\c", "axb", "a.[b]+*"),
    matching("a-question-mark-is-one-whole-character", "a?", "aé", "a", "abc", "Ab"),
    Case(
        "a-job-may-not-come-to-a-decision-twice",
        step(SIGNS, next="d") + decision("d", "return 'again'", on("*", "next", to="d")),
        Run(FAILED, error='"d" a second time'),
    ),
    Case(
        "a-job-may-not-come-back-to-a-step-that-it-passed-over",
        step(SIGNS, id="a", next="b") + step(SCRIPTED, on("back", "next", to="a"), id="b"),
        Run(FAILED, given="b=raise"),
        Run(FAILED, given="b=back", ran="b", error='"a" a second time'),
    ),
    Case(
        "a-flows-transitions-match-its-last-element",
        flow("f", chain(SCRIPTED, "a b"), on("two", "end", exit_status="matched")),
        Run(COMPLETED, "matched", given="a=one b=two"),
    ),
    Case(
        "a-flow-that-ends-with-a-split-is-completed",
        flow("f", two_by_two(SIGNS), on(COMPLETED, "end", exit_status="matched")),
        Run(COMPLETED, "matched"),
    ),
    Case(
        "a-flows-transitions-do-not-catch-a-failure-inside-it",
        flow("f", step(SCRIPTED), on("*", "end")),
        Run(FAILED, given="s=raise"),
    ),
    Case(
        "a-steps-transitions-see-its-properties-and-its-attributes-do-not",
        properties({"to": "b"})
        + step(
            properties({"to": "c"}),
            SCRIPTED,
            on("jump", "next", to="#{jobProperties['to']}"),
            id="a",
            next="#{jobProperties['to']}",
        )
        + step(SIGNS, id="b")
        + step(SIGNS, id="c"),
        Run(COMPLETED, ran="a b"),
        Run(COMPLETED, given="a=jump", ran="a c", new=True),
    ),
    Case(
        "a-restart-checks-the-job-again",
        step(SCRIPTED, id="a", next=parameter("to")) + step(SIGNS, id="b"),
        Run(FAILED, given="a=raise to=b"),
        Run(REFUSED, given="a= to=nowhere", error='"nowhere"'),
        Run(COMPLETED, given="a=", ran="a b"),
    ),
    Case(
        "decisions-hand-on-the-steps-of-a-split-at-the-end-of-a-flow",
        flow("f", two_by_two(SIGNS, next="d1"), decision("d1", "return 'unmatched'"), next="d2")
        + decision("d2", "return 'on'", on("*", "next", to="d3"))
        + decision("d3", NAMES_STEPS),
        Run(COMPLETED, "a2b2"),
    ),
    Case(
        "a-decider-sees-metrics-and-has-no-step",
        step(numbers(), next="d") + decision("d", "return steps[1].metrics.writeCount .. ' ' .. tostring(step.name)"),
        Run(COMPLETED, "30 nil"),
    ),
    Case(
        "a-decider-must-return-something",
        step(SIGNS, next="d") + decision("d", "", on("*", "end")),
        Run(FAILED, error="not an exit status"),
    ),
]


def meeting(other):
    return script(f"kit.arrive() kit.awaitFile('arrived-{other}')")


def ending(name):
    endings = [on(action, action, exit_status=f"{name} {action}") for action in ("end", "fail")]
    return flow(f"{name}-flow", step(SCRIPTED, *endings, on("stop", "stop", restart=f"after-{name}"), id=name))


SPLITS = [
    Case(
        "the-flows-of-a-split-run-side-by-side",
        split("all", *(flow(f"f{own}", step(meeting(other), id=own)) for own, other in ("ab", "bc", "ca"))),
        Run(COMPLETED),
    ),
    Case(
        "a-failed-flow-lets-the-others-go-on",
        split(
            "both",
            flow("f", step(listening("afterStep = kit.arrive"), SCRIPTED, id="a")),
            flow("g", step(meeting("a"), id="b", next="c"), step(SIGNS, id="c")),
            next="d",
        )
        + step(SIGNS, id="d"),
        Run(FAILED, FAILED, given="a=raise", ran=set("abc"), steps={"c": {"batchStatus": COMPLETED}}),
        Run(COMPLETED, given="a=", ran="a d"),
    ),
    Case(
        "the-gravest-flow-ends-the-job-and-the-first-wins-a-tie",
        split("both", ending("a"), ending("b")) + step(SIGNS, id="after-a") + step(SIGNS, id="after-b"),
        Run(FAILED, "b fail", given="a=stop b=fail"),
        Run(FAILED, "a fail", given="a=fail b=fail", new=True),
        Run(COMPLETED, "a end", given="a=end b=end", new=True),
        Run(STOPPED, STOPPED, given="a=end b=stop", new=True),
        Run(COMPLETED, ran="after-b"),
    ),
    Case(
        "a-decision-that-ends-a-flow-passes-its-result-out-of-nested-splits",
        split(
            "outer",
            flow("f", split("inner", flow("g", step(SIGNS, next="d"), decision("d", "return 'why'", on("*", "fail"))))),
        ),
        Run(FAILED, "why"),
    ),
    Case(
        "a-flow-starts-with-an-empty-job-context-and-keeps-it-to-itself",
        step(script("job.transient, job.exitStatus = 'main', 'main'"), next="both")
        + two_by_two(
            script(
                """local before = tostring(job.transient) .. " " .. tostring(job.exitStatus)
                job.transient, job.exitStatus = step.name, step.name
                return before"""
            ),
            next="last",
        )
        + step(script("return job.transient"), id="last"),
        Run(
            COMPLETED,
            "main",
            steps={
                name: {"exitStatus": seen}
                for name, seen in {"a1": "nil nil", "a2": "a1 a1", "b2": "b1 b1", "last": "main"}.items()
            },
        ),
    ),
]


def showing(value):
    return lua("batchlet", "function process() job.exitStatus = properties.shown end", shown=value)


def context(name):
    return f"#{{jobContext['{name}']}}"


def shows_ids(_, history):
    assert history[-1]["exitStatus"] == "{jobName} {instanceId} {executionId}".format(**history[-1])


JOB_DATA = [
    Case(
        "job-persistent-outlives-a-restart-and-job-transient-does-not",
        step(script("job.persistent.total, job.transient = 12, 'here'"), id="a", next="b")
        + step(
            script("kit.sign(job.persistent.total .. ' ' .. tostring(job.transient)) assert(job.parameters.ok)"), id="b"
        ),
        Run(FAILED, "12 here"),
        Run(COMPLETED, "12 nil", given="ok=yes", ran="b"),
    ),
    Case(
        "a-new-instance-starts-with-no-job-persistent",
        step(script("kit.sign(tostring(job.persistent.seen)) job.persistent.seen = true error('always')")),
        Run(FAILED, "nil"),
        Run(FAILED, "true"),
        Run(FAILED, "nil", new=True),
    ),
    Case(
        "each-flow-of-a-split-adds-to-job-persistent",
        split(
            "both",
            *(
                flow(
                    f"f{own}",
                    step(script(f"job.persistent.{own} = 1 kit.arrive() kit.awaitFile('arrived-{other}')"), id=own),
                )
                for own, other in ("ab", "ba")
            ),
            next="s",
        )
        + step(showing(context("a") + context("b"))),
        Run(COMPLETED, "11"),
    ),
    Case(
        "job-persistent-reaches-attributes-and-partitions",
        listening("function beforeJob() job.persistent.count = 3 end")
        + step(script("job.persistent.to = 'c'"), id="a", next=context("to"))
        + step(SIGNS, id="b")
        + step(script("print('sees ' .. job.persistent.to)"), copies(context("count")), id="c"),
        Run(COMPLETED, ran="a c", lines={"sees": "c; c; c"}),
    ),
    Case(
        "expressions-give-the-jobs-name-and-ids",
        step(
            showing(" ".join(map(context, ["name", "instanceId", "executionId"]))),
            on("*", "stop"),
            allow_start_if_complete="true",
        ),
        Run(STOPPED, then=shows_ids),
        Run(STOPPED, then=shows_ids),
    ),
    Case(
        "a-parameter-is-never-scanned-for-expressions",
        step(showing(parameter("a"))),
        Run(COMPLETED, parameter("b"), given=f"a={parameter('b')} b=no"),
    ),
    Case(
        "job-listeners-keep-their-state-and-share-transient-data-with-steps",
        listening(
            "local own function beforeJob() own = 'own' end function afterJob() kit.sign(own .. job.transient) end"
        )
        + step(script("job.transient = ' and shared'")),
        Run(COMPLETED, "own and shared"),
    ),
]

RESTARTS = [
    Case(
        "a-rerun-reads-from-the-start-even-after-it-fails-early",
        step(
            listening("function beforeStep() kit.sign(tostring(step.persistent)) end"),
            numbers(),
            on(COMPLETED, "stop"),
            allow_start_if_complete="true",
        ),
        Run(STOPPED, "nil"),
        Run(FAILED, "1", given="read=1", lines={"reader.open": "nil", "writer.open": "nil"}),
        Run(STOPPED, "2", given="read=", lines={"write": "1-10; 11-20; 21-30"}),
    ),
    Case(
        "a-failed-step-that-the-job-went-past-runs-again",
        step(SCRIPTED, on("*", "next", to="b"), id="a") + step(SCRIPTED, id="b"),
        Run(FAILED, given="a=raise b=raise", ran="a b"),
        Run(COMPLETED, given="a= b=", ran="a b"),
    ),
    Case(
        "a-used-up-start-limit-tries-no-transition-and-calls-no-listener",
        step(listeners(tracer("beforeStep")), SCRIPTED, on("*", "stop"), start_limit=1),
        Run(STOPPED, given="s=raise"),
        Run(FAILED, ran="", log="", error="start-limit"),
    ),
    Case(
        "a-restart-may-begin-at-a-split",
        step(SIGNS, on("*", "stop", restart="both")) + element("split", flow("f", step(SIGNS, id="a")), id="both"),
        Run(STOPPED),
        Run(COMPLETED, COMPLETED, ran="a"),
    ),
]

CASES = STATUSES + TRANSITIONS + SPLITS + JOB_DATA + RESTARTS
