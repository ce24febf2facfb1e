"""What an operator's stop does to each kind of step."""

from jobxml import chunk, listeners, lua, processor, properties, ref, step

from .parts import (
    KIT,
    REDUCING,
    SIGNS,
    WRITER,
    chain,
    copies,
    decision,
    error_classes,
    listening,
    numbers,
    on,
    reader,
    script,
    stop_after_arrivals,
    tracer,
    two_by_two,
)
from .runner import COMPLETED, FAILED, STOPPED, Case, Run

PATIENT = ref("batchlet", "patient")
STOP = stop_after_arrivals()
ALL_STOPPED = {"*": {"batchStatus": STOPPED}}
TELLS_STATUSES = listening(
    "function afterStep() print('afterStep ' .. step.batchStatus) end "
    "function afterJob() print('afterJob ' .. job.batchStatus) end"
)
HOLDS_AT_13 = chunk(
    reader(), processor(KIT + "if row == 13 and not job.parameters.free then kit.holdUntilStop() end"), WRITER
)

CASES = [
    Case(
        "a-stop-reaches-a-batchlet-and-tries-no-transition",
        TELLS_STATUSES
        + step(TELLS_STATUSES, PATIENT, on("*", "end"), on("*", "stop", restart="b"), id="a")
        + step(SIGNS, id="b"),
        Run(
            STOPPED,
            given="wait=a",
            meanwhile=STOP,
            log="stop a; afterStep STOPPING; afterJob STOPPING",
            steps={"a": {"batchStatus": STOPPED, "exitStatus": "interrupted"}},
        ),
        Run(COMPLETED, given="wait=", ran="a"),
    ),
    Case(
        "a-batchlet-that-ignores-a-stop-still-ends-stopped",
        chain(script("kit.holdUntilStop() return 'done'"), "a b"),
        Run(STOPPED, meanwhile=STOP, ran="a", steps={"a": {"batchStatus": STOPPED, "exitStatus": "done"}}),
    ),
    Case(
        "a-stop-during-before-step-leaves-process-uncalled",
        step(listening("beforeStep = kit.holdUntilStop function afterStep() print('afterStep') end"), SIGNS),
        Run(STOPPED, STOPPED, meanwhile=STOP, log="afterStep", steps=ALL_STOPPED),
    ),
    Case(
        "a-stop-during-after-step-keeps-the-finished-step",
        step(listening("afterStep = kit.holdUntilStop"), SIGNS, id="a", next="b") + step(SIGNS, id="b"),
        Run(STOPPED, meanwhile=STOP, ran="a", steps={"a": {"batchStatus": COMPLETED}}),
        Run(COMPLETED, ran="b"),
    ),
    Case(
        "a-stop-during-before-job-starts-no-step",
        listening("beforeJob = kit.holdUntilGo function afterJob() print('afterJob') end") + step(SIGNS),
        Run(STOPPED, meanwhile=stop_after_arrivals(then_go=True), ran="", log="afterJob"),
    ),
    Case(
        "a-stop-during-a-decision-follows-none-of-its-transitions",
        step(SIGNS, next="d") + decision("d", "kit.holdUntilGo() return 'x'", on("*", "end")),
        Run(STOPPED, meanwhile=stop_after_arrivals(then_go=True)),
        Run(COMPLETED, ran=""),
    ),
    Case(
        "an-error-while-stopping-fails-the-job",
        step(script("kit.holdUntilStop() error('too late')"), on("*", "end")),
        Run(FAILED, meanwhile=STOP, error="too late", steps={"s": {"batchStatus": FAILED}}),
    ),
    Case(
        "an-error-in-a-batchlets-stop-is-only-logged",
        step(lua("batchlet", KIT + "process = kit.holdUntilStop function stop() batch.raise('app', 'no') end")),
        Run(STOPPED, meanwhile=STOP, steps=ALL_STOPPED),
    ),
    Case(
        "a-stopped-chunk-commits-its-item-and-resumes-after-it",
        step(listeners(tracer("afterChunk afterStep")), HOLDS_AT_13),
        Run(
            STOPPED,
            meanwhile=STOP,
            log="reader.open nil; writer.open nil; write 1-10; afterChunk; write 11-13; afterChunk; "
            "writer.close; reader.close; afterStep",
            steps={"s": {"batchStatus": STOPPED, "writeCount": 13, "commitCount": 2}},
        ),
        Run(COMPLETED, given="free=yes", lines={"write": "14-23; 24-30"}),
    ),
    Case(
        "a-stop-cuts-a-retrys-wait-short",
        step(
            properties({"batch.retry-delay": "2h"}),
            listening("onRetryProcessException = kit.arrive"),
            numbers(error_classes("retryable", "app")),
        ),
        Run(STOPPED, given="process=13", meanwhile=STOP, lines={"write": "1-10"}),
        Run(COMPLETED, given="process=", lines={"write": "11-20; 21-30"}),
    ),
    Case(
        "a-stop-reaches-every-flow-of-a-split",
        two_by_two(PATIENT, next="s") + step(SIGNS),
        Run(
            STOPPED,
            given="wait=a1,b2",
            meanwhile=stop_after_arrivals(2),
            ran={"a1", "b1", "b2"},
            lines={"stop": {"a1", "b2"}},
        ),
        Run(COMPLETED, given="wait=", ran={"a1", "a2", "b2", "s"}),
    ),
    Case(
        "a-stop-starts-no-waiting-partition-and-rolls-back",
        step(PATIENT, copies(5, tracer("analyzeStatus", "analyzer"), tracer(REDUCING, "reducer"), threads=2)),
        Run(
            STOPPED,
            given="wait=s",
            meanwhile=stop_after_arrivals(2),
            lines={
                "stop": {"s0", "s1"},
                "analyzeStatus": "STOPPED interrupted; STOPPED interrupted",
                "afterPartitionedStepCompletion": "ROLLBACK",
            },
            steps=ALL_STOPPED,
        ),
        Run(COMPLETED, given="wait=", lines={"analyzeStatus": "; ".join(["COMPLETED COMPLETED"] * 5)}),
    ),
    Case(
        "stopped-chunk-partitions-each-resume-where-they-were",
        step(HOLDS_AT_13, copies(3, threads=2)),
        Run(STOPPED, meanwhile=stop_after_arrivals(2), steps={"s": {"writeCount": 26}}),
        Run(COMPLETED, given="free=yes", steps={"s": {"writeCount": 64}}),
    ),
    Case(
        "a-failed-partition-outweighs-a-stopped-one",
        step(script("assert(step.partition > 0, 'the first') kit.holdUntilStop()"), copies(2, threads=1)),
        Run(FAILED, meanwhile=STOP, error="the first"),
    ),
    Case(
        "a-forced-stop-kills-a-deaf-step-and-keeps-its-checkpoint",
        step(
            chunk(
                reader(), processor(KIT + "if row == 13 and not job.parameters.free then kit.holdUntilGo() end"), WRITER
            )
        ),
        Run(
            STOPPED,
            meanwhile=stop_after_arrivals(1, "--force"),
            steps={"s": {"batchStatus": STOPPED, "writeCount": 10}},
        ),
        Run(COMPLETED, given="free=yes", lines={"write": "11-20; 21-30"}),
    ),
    Case(
        "a-forced-stop-kills-a-deaf-job-listener",
        listening("beforeJob = kit.holdUntilGo") + step(SIGNS),
        Run(STOPPED, meanwhile=stop_after_arrivals(1, "--force"), ran=""),
    ),
]
