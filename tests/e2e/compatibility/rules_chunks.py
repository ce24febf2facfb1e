"""The rules of the chunk loop that the compatibility kit leaves untested."""

from jobxml import chunk, listeners, lua, properties, ref, step

from .parts import (
    KIT,
    PROCESSOR,
    WRITER,
    error_classes,
    in_place,
    listening,
    numbers,
    parameter,
    partition,
    plan,
    planned,
    reader,
    tracer,
)
from .runner import COMPLETED, FAILED, Case, Run

OPEN, CLOSE = "reader.open nil; writer.open nil", "writer.close; reader.close"
SKIPS_ALL = error_classes("skippable", "java.lang.Exception")
RETRIES_ALL = error_classes("retryable", "java.lang.Throwable")
CHUNK_CALLS = listeners(tracer("beforeChunk afterChunk onError"))

# Ready after every second item.
ALGORITHM = lua(
    "checkpoint-algorithm",
    KIT
    + """local asked
    function checkpointTimeout() print("timeout") return 0 end
    function beginCheckpoint() print("begin") asked = 0 end
    function isReadyToCheckpoint() print("ready?") kit.trip("ready") asked = asked + 1 return asked == 2 end
    function endCheckpoint() print("end after " .. step.metrics.commitCount) kit.trip("end") end""",
    faults=parameter("algorithm"),
)


def custom(count, *rules):
    return numbers(ALGORITHM, *rules, source=reader(count), checkpoint_policy="custom", item_count=1)


CHECKPOINTS = [
    Case(
        "a-custom-algorithm-frames-each-chunk-and-hears-of-the-end",
        step(CHUNK_CALLS, custom(3)),
        Run(
            COMPLETED,
            log=f"{OPEN}; timeout; begin; beforeChunk; ready?; ready?; write 1-2; afterChunk; end after 1; "
            f"timeout; begin; beforeChunk; ready?; ready?; write 3; afterChunk; end after 2; {CLOSE}",
        ),
    ),
    Case(
        "a-custom-algorithm-is-asked-after-filtered-and-skipped-items",
        step(custom(6, SKIPS_ALL)),
        Run(COMPLETED, given="filter=1 read=3 process=6", lines={"write": "2; 4; 5"}),
    ),
    Case(
        "a-custom-algorithm-is-not-asked-while-items-go-one-by-one",
        step(custom(2, RETRIES_ALL)),
        Run(
            COMPLETED,
            given="write=1",
            log=f"{OPEN}; timeout; begin; ready?; ready?; retrying: fault at 1 (app); {CLOSE}; "
            "writer.open nil; reader.open nil; timeout; begin; write 1; end after 1; "
            f"timeout; begin; write 2; end after 2; timeout; begin; ready?; end after 3; {CLOSE}",
        ),
    ),
    Case(
        "an-algorithms-error-is-never-skipped-or-retried",
        step(custom(3, SKIPS_ALL, RETRIES_ALL)),
        Run(FAILED, given="algorithm=ready", error="fault at ready", lines={"write": ""}),
        Run(FAILED, given="algorithm=end", error="fault at end", lines={"write": "1-2"}),
        Run(COMPLETED, given="algorithm=", lines={"write": "3"}),
    ),
    Case(
        "the-item-policy-ignores-an-algorithm",
        step(numbers(ALGORITHM, source=reader(4), item_count=3)),
        Run(COMPLETED, log=f"{OPEN}; write 1-3; write 4; {CLOSE}"),
    ),
    Case(
        "the-count-and-the-clock-start-again-with-each-chunk",
        step(numbers(source=reader(12, slow_at=7), item_count=4, time_limit=1)),
        Run(COMPLETED, lines={"write": "1-4; 5-7; 8-11; 12"}),
    ),
    Case(
        "a-custom-policy-ignores-the-time-limit",
        step(numbers(ALGORITHM, source=reader(2, slow_at=1), checkpoint_policy="custom", time_limit=1)),
        Run(COMPLETED, lines={"write": "1-2"}),
    ),
    Case(
        "a-skipped-read-counts-towards-the-chunk",
        step(numbers(SKIPS_ALL, source=reader(5), item_count=3)),
        Run(COMPLETED, given="read=2", lines={"write": "1,3; 4-5"}, steps={"s": {"readCount": 4}}),
    ),
    Case(
        "a-chunk-of-filtered-items-writes-an-empty-list-and-one-of-bad-reads-none",
        step(numbers(SKIPS_ALL, source=reader(6), item_count=2)),
        Run(COMPLETED, given="filter=1,2 read=3,4", lines={"write": "nothing; 5-6"}, steps={"s": {"commitCount": 4}}),
    ),
    Case(
        "process-listeners-need-a-processor",
        step(listeners(tracer("beforeProcess afterProcess afterRead")), chunk(reader(1), WRITER)),
        Run(COMPLETED, log=f"{OPEN}; afterRead 1; afterRead; write 1; {CLOSE}"),
    ),
    Case(
        "attributes-that-come-out-empty-take-their-defaults",
        step(numbers(item_count=parameter("x"), time_limit=parameter("x"), checkpoint_policy=parameter("x"))),
        Run(COMPLETED, lines={"write": "1-10; 11-20; 21-30"}),
    ),
    Case(
        "a-checkpoint-outlives-runs-that-commit-nothing",
        step(numbers(item_count=parameter("size"))),
        Run(FAILED, given="read=12 size=10"),
        Run(FAILED, given="read=open"),
        Run(FAILED, given="read=11"),
        Run(COMPLETED, given="read= size=15", lines={"write": "11-25; 26-30"}, steps={"s": {"readCount": 20}}),
    ),
    Case(
        "a-chunks-properties-reach-its-reader",
        step(chunk(properties({"count": 2}), ref("reader", "numbers"), WRITER)),
        Run(COMPLETED, lines={"write": "1-2"}),
    ),
]

FORGIVING = step(
    listeners(
        tracer("onError"),
        ref("listener", "tracer", methods=parameter("listener"), faults=parameter("listener")),
    ),
    numbers(SKIPS_ALL, RETRIES_ALL, source=reader(1)),
)
ERRORS = [
    Case(
        "a-failed-open-closes-what-was-opened",
        FORGIVING,
        Run(FAILED, given="read=open", log="reader.open nil; reader.close; failed: fault at open (app)"),
        Run(FAILED, given="read= write=open", log=f"{OPEN}; {CLOSE}; failed: fault at open (app)"),
    ),
    Case(
        "a-failed-close-fails-the-step-and-the-other-is-still-closed",
        FORGIVING,
        Run(FAILED, given="write=close", log=f"{OPEN}; write 1; {CLOSE}; failed: fault at close (app)"),
        Run(COMPLETED, given="write=", lines={"reader.open": "1", "write": ""}),
    ),
    Case(
        "a-failed-close-does-not-hide-the-error-before-it",
        step(numbers()),
        Run(FAILED, given="read=3,close write=close", error="fault at 3"),
    ),
    Case(
        "an-error-in-checkpoint-info-rolls-back-and-fails",
        FORGIVING,
        Run(
            FAILED,
            given="read=checkpointInfo",
            lines={"onError": "app"},
            steps={"s": {"rollbackCount": 1, "commitCount": 0, "writeCount": 0}},
        ),
    ),
    *(
        Case(
            f"an-error-in-{method}-is-never-skipped-or-retried",
            FORGIVING,
            Run(FAILED, given=f"listener={method} {fault}", error=f"fault at {method}", lines={"reader.open": "nil"}),
        )
        for method, fault in {
            "beforeChunk": "",
            "beforeRead": "",
            "afterRead": "",
            "beforeProcess": "",
            "afterProcess": "",
            "beforeWrite": "",
            "afterWrite": "",
            "afterChunk": "",
            "onReadError": "read=1",
            "onRetryProcessException": "process=1",
        }.items()
    ),
    Case(
        "a-retry-closes-tells-and-reopens-the-writer-first",
        step(
            listeners(tracer("onProcessError onRetryProcessException onError")), numbers(RETRIES_ALL, source=reader(2))
        ),
        Run(
            COMPLETED,
            given="process=2",
            log=f"{OPEN}; onProcessError 2 app; retrying: fault at 2 (app); onRetryProcessException 2 app; {CLOSE}; "
            f"onError app; writer.open nil; reader.open nil; write 1; write 2; {CLOSE}",
            steps={"s": {"readCount": 2, "writeCount": 2, "commitCount": 3, "rollbackCount": 1}},
        ),
    ),
    Case(
        "a-failed-reopen-closes-only-what-it-opened",
        step(
            chunk(reader(2), PROCESSOR, lua("writer", "function open() assert(not seen) seen = true end"), RETRIES_ALL)
        ),
        Run(FAILED, given="process=1", lines={"reader.open": "nil", "reader.close": {""}}),
    ),
    Case(
        "a-second-rollback-does-not-lengthen-the-run-of-single-items",
        step(numbers(RETRIES_ALL, source=reader(9), item_count=5)),
        Run(COMPLETED, given="process=3,3,3", lines={"write": "1; 2; 3; 4-8; 9"}, steps={"s": {"rollbackCount": 3}}),
    ),
    Case(
        "an-error-that-comes-again-in-place-is-skipped",
        step(numbers(SKIPS_ALL, in_place("app"), source=reader(3))),
        Run(
            COMPLETED,
            given="process=2,2",
            lines={"write": "1,3"},
            steps={"s": {"processSkipCount": 1, "rollbackCount": 0}},
        ),
    ),
    Case(
        "no-rollback-alone-does-not-retry",
        step(numbers(error_classes("no-rollback", "app"))),
        Run(FAILED, given="process=2"),
    ),
    Case(
        "an-exclude-wins-a-tie",
        step(numbers(error_classes("skippable", "app", "app"))),
        Run(FAILED, given="process=2"),
    ),
    Case(
        "a-class-matches-by-whole-parts",
        step(numbers(error_classes("skippable", "app"))),
        Run(FAILED, given="process=2:app.child,3:apple", error="fault at 3"),
    ),
    Case(
        "one-limit-covers-all-three-stages-and-starts-again-on-restart",
        step(numbers(SKIPS_ALL, item_count=5, skip_limit=2)),
        Run(FAILED, given="read=2 process=7 write=11", error="skip-limit of 2"),
        Run(COMPLETED, steps={"s": {"readSkipCount": 0, "writeSkipCount": 1, "writeCount": 15}}),
    ),
    Case(
        "limits-of-zero-allow-nothing",
        step(numbers(SKIPS_ALL, RETRIES_ALL, skip_limit=0, retry_limit=0)),
        Run(FAILED, given="process=2", lines={"reader.open": "nil", "skipped:": ""}),
    ),
    Case(
        "each-planned-partition-has-its-own-limits",
        step(
            numbers(SKIPS_ALL, source=reader(faults=planned("faults")), skip_limit=1),
            partition(plan({"faults": 1}, {"faults": 2}, {"faults": 3})),
        ),
        Run(COMPLETED, steps={"s": {"readSkipCount": 3, "readCount": 87}}),
    ),
    Case(
        "the-last-error-may-be-a-skipped-one",
        step(listening("function afterStep() kit.sign(step.error.message) end"), numbers(SKIPS_ALL)),
        Run(COMPLETED, "fault at 9", given="process=3,9"),
    ),
    Case(
        "a-rollback-leaves-a-script-writers-step-data-alone",
        step(
            listening(
                """function beforeStep() step.transient = 0 end
                function afterRead() step.transient = step.transient + 1 end
                function afterStep() kit.sign(step.transient .. " reads, " .. step.persistent .. " opens") end"""
            ),
            numbers(RETRIES_ALL, source=reader(3)),
        ),
        Run(COMPLETED, "6 reads, 2 opens", given="process=2"),
    ),
]

CASES = CHECKPOINTS + ERRORS
