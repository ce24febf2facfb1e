"""The compatibility kit's tests of chunks: checkpoints, skips, retries, listeners and metrics."""

from jobxml import chunk, listeners, lua, processor, step

from .parts import (
    KIT,
    PROCESSOR,
    WRITER,
    decision,
    error_classes,
    in_place,
    listening,
    numbers,
    on,
    parameter,
    reader,
    tracer,
)
from .runner import COMPLETED, FAILED, Case, Run

# Fails only in its first run, and can tell only if the persistent data was saved.
FAILS_ONCE = reader(spared_run=2)
TELLS_SIZE = lua("writer", "function writeItems(items) job.exitStatus = #items .. ' at once' end")
SKIPS_APP = error_classes("skippable", "app")
ON_SKIP = listeners(tracer("onSkipReadItem onSkipProcessItem onSkipWriteItem", signs=True))
ON_ITEM_ERROR = listeners(tracer("onReadError onProcessError onWriteError", signs=True))
ON_RETRY = tracer("onRetryReadException onRetryProcessException onRetryWriteException", signs=True)


def calls(method, times):
    return ",".join([method] * times)


def resumed(at, writes):
    return {"reader.open": at, "writer.open": at, "write": writes}


def ready_at(*counts):
    """An algorithm that is ready at these calls, counting on from the parameter "counted"."""
    source = """local asked = tonumber(properties.counted or 0)
        function isReadyToCheckpoint() asked = asked + 1 return kit.lists(properties.counts, asked) end"""
    return lua("checkpoint-algorithm", KIT + source, counts=",".join(map(str, counts)), counted=parameter("counted"))


def twins(kind):
    source = f"""local calls = 0
        function before{kind}()
          calls = calls + 1
          job.transient = job.transient or {{}}
          job.transient["{kind}" .. properties.own] = true
        end
        function after{kind}()
          assert(calls == 1 and job.transient["{kind}" .. properties.twin])
          kit.sign("{kind}" .. properties.own)
        end"""
    return lua("listener", KIT + source, own=1, twin=2) + lua("listener", KIT + source, own=2, twin=1)


CHECKPOINTS = [
    Case("ChunkTests.testChunkNoProcessorDefined", step(chunk(reader(), TELLS_SIZE)), Run(COMPLETED, "10 at once")),
    Case(
        "ChunkTests.testChunkDefaultItemCount",
        step(chunk(reader(), PROCESSOR, TELLS_SIZE)),
        Run(COMPLETED, "10 at once"),
    ),
    Case(
        "ChunkTests.testChunkNullCheckpointInfo",
        step(
            chunk(
                lua("reader", KIT + "function open(at) kit.sign('reader ' .. tostring(at)) end"),
                lua("writer", KIT + "function open(at) kit.sign('writer ' .. tostring(at)) end"),
            )
        ),
        Run(COMPLETED, "reader nil,writer nil"),
    ),
    Case(
        "ChunkTests.testChunkArtifactInstanceUniqueness",
        listeners(twins("Job")) + step(listeners(twins("Step"), twins("Chunk")), numbers(source=reader(0))),
        Run(COMPLETED, "Chunk1,Chunk2,Step1,Step2,Job1,Job2"),
    ),
    Case(
        "ChunkTests.testChunkOnErrorListener",
        step(listeners(tracer("onError", signs=True)), numbers(ready_at(10), checkpoint_policy="custom")),
        Run(FAILED, "onError", given="read=5", lines={"write": ""}),
    ),
    Case(
        "ChunkTests.testChunkRestartItemCount10",
        step(numbers(source=FAILS_ONCE, item_count=10)),
        Run(FAILED, FAILED, given="read=12", lines={"write": "1-10"}),
        Run(COMPLETED, COMPLETED, lines=resumed("10", "11-20; 21-30")),
    ),
    Case(
        "ChunkTests.testChunkRestartChunk5",
        step(numbers(source=FAILS_ONCE, item_count=5)),
        Run(FAILED, FAILED, given="read=12", lines={"write": "1-5; 6-10"}),
        Run(COMPLETED, COMPLETED, lines=resumed("10", "11-15; 16-20; 21-25; 26-30")),
    ),
    Case(
        "ChunkTests.testChunkRestartCustomCheckpoint",
        step(
            numbers(ready_at(4, 9, 13, 15, 20, 22, 27, 30), source=FAILS_ONCE, item_count=3, checkpoint_policy="custom")
        ),
        Run(FAILED, FAILED, given="read=12", lines={"write": "1-4; 5-9"}),
        Run(COMPLETED, COMPLETED, given="counted=9", lines=resumed("9", "10-13; 14-15; 16-20; 21-22; 23-27; 28-30")),
    ),
    Case(
        "ChunkTests.testUserDataIsPersistedAfterCheckpoint",
        step(numbers(), on("*", "next", to="look"))
        + decision("look", "return steps[1].batchStatus .. ' with ' .. steps[1].persistent", on("*", "fail")),
        Run(FAILED, "FAILED with 1", given="read=12"),
    ),
]

# One slow item stands in for a long run of them, so that the chunks' bounds are exact.
TIME_LIMITS = [
    Case(
        "ChunkTests.testChunkTimeBasedTimeLimit0",
        step(numbers(source=reader(slow_at=20), item_count=40, time_limit=0)),
        Run(COMPLETED, lines={"write": "1-30"}),
    ),
    Case(
        "ChunkTests.testChunkTimeBased10Seconds",
        step(numbers(source=reader(slow_at=20), item_count=40, time_limit=1)),
        Run(COMPLETED, lines={"write": "1-20; 21-30"}),
    ),
    Case(
        "ChunkTests.testChunkRestartTimeBasedCheckpoint",
        step(numbers(source=reader(slow_at=20, spared_run=2), item_count=40, time_limit=1)),
        Run(FAILED, given="read=12", lines={"write": ""}),
        Run(COMPLETED, lines=resumed("nil", "1-20; 21-30")),
    ),
    Case(
        "ChunkTests.testChunkRestartTimeBasedDefaultCheckpoint",
        step(numbers(source=reader(slow_at=20, spared_run=2), item_count=40)),
        Run(FAILED, given="read=2", lines={"write": ""}),
        Run(COMPLETED, lines=resumed("nil", "1-30")),
    ),
]

SKIPPING = step(ON_SKIP, numbers(SKIPS_APP, item_count=3))
SKIPPING_ONE = step(ON_SKIP, numbers(SKIPS_APP, item_count=2, skip_limit=1))
SKIPS = [
    Case(
        "ChunkTests.testChunkSkipRead",
        SKIPPING,
        Run(
            COMPLETED,
            calls("onSkipReadItem", 2),
            given="read=2,4:app.child",
            lines={"onSkipReadItem": "app; app.child"},
        ),
    ),
    Case(
        "ChunkTests.testChunkSkipProcess",
        SKIPPING,
        Run(
            COMPLETED, calls("onSkipProcessItem", 2), given="process=8,14", lines={"onSkipProcessItem": "8 app; 14 app"}
        ),
    ),
    Case(
        "ChunkTests.testChunkSkipWrite",
        SKIPPING,
        Run(
            COMPLETED,
            calls("onSkipWriteItem", 3),
            given="write=7,16,25",
            lines={"onSkipWriteItem": "7-9 app; 16-18 app; 25-27 app"},
        ),
    ),
    Case(
        "ChunkTests.testChunkSkipOnError",
        step(ON_ITEM_ERROR, numbers(SKIPS_APP, item_count=3)),
        Run(COMPLETED, calls("onReadError", 2), given="read=2,4:app.child"),
        Run(COMPLETED, calls("onProcessError", 2), given="process=8,14", new=True),
        Run(COMPLETED, calls("onWriteError", 3), given="write=7,16,25", new=True),
    ),
    Case(
        "ChunkTests.testChunkSkipReadExceedSkip",
        SKIPPING_ONE,
        Run(FAILED, "onSkipReadItem", given="read=2,3:app.child", error="fault at 3"),
    ),
    Case(
        "ChunkTests.testChunkSkipProcessExceedSkip",
        SKIPPING_ONE,
        Run(FAILED, "onSkipProcessItem", given="process=6,8", error="fault at 8"),
    ),
    Case(
        "ChunkTests.testChunkSkipWriteExceedSkip",
        SKIPPING_ONE,
        Run(FAILED, "onSkipWriteItem", given="write=5,11,17", error="fault at 11"),
    ),
    Case(
        "ChunkTests.testChunkSkipReadNoSkipChildEx",
        step(ON_SKIP, numbers(error_classes("skippable", "app", "app.child"))),
        Run(FAILED, "onSkipReadItem", given="read=2,3:app.child,4:app.child", error="fault at 3"),
    ),
]


RETRYING_ONE = step(listeners(ON_RETRY), numbers(in_place("app"), item_count=5, retry_limit=1))
RETRYING_THEN_SKIPPING = step(
    listeners(ON_RETRY, tracer("onSkipReadItem onSkipProcessItem onSkipWriteItem", signs=True)),
    numbers(SKIPS_APP, error_classes("retryable", "app"), source=reader(20), item_count=5, retry_limit=2, skip_limit=2),
)
RETRIES = [
    Case(
        "ChunkTests.testChunkRetryMultipleExceptions",
        step(listeners(ON_RETRY), numbers(in_place("app app.child.grandchild", "app.child"))),
        Run(FAILED, calls("onRetryReadException", 2), given="read=2,4:app.child.grandchild,6:app.child", error="at 6"),
    ),
    Case(
        "RetryListenerTests.testRetryReadListener",
        RETRYING_ONE,
        Run(FAILED, "onRetryReadException", given="read=9,14:app.child,23:app.child", error="fault at 14"),
    ),
    Case(
        "RetryListenerTests.testRetryProcessListener",
        RETRYING_ONE,
        Run(FAILED, "onRetryProcessException", given="process=9,13,22", error="fault at 13"),
    ),
    Case(
        "RetryListenerTests.testRetryWriteListener",
        RETRYING_ONE,
        Run(FAILED, "onRetryWriteException", given="write=11,21", error="fault at 21"),
    ),
    Case(
        "TransactionTests.testTranRollbackRetryReadSkipRead",
        RETRYING_THEN_SKIPPING,
        Run(
            COMPLETED,
            "onRetryReadException,onSkipReadItem",
            given="read=8,8",
            lines=resumed("nil; 5", "1-5; 6; 7; 9-13; 14-18; 19-20"),
        ),
    ),
    Case(
        "TransactionTests.testTranRollbackRetryProcessSkipProcess",
        step(
            listeners(tracer("onRetryProcessException onSkipProcessItem")),
            chunk(
                reader(20),
                lua(
                    "processor",
                    KIT + "local calls = 0 function processItem(n) calls = calls + 1 kit.trip(calls) return n end",
                    faults="8,10",
                ),
                WRITER,
                SKIPS_APP,
                error_classes("retryable", "app"),
                item_count=5,
                retry_limit=2,
                skip_limit=2,
            ),
        ),
        Run(
            COMPLETED,
            lines={"onRetryProcessException": "8 app", "onSkipProcessItem": "7 app"}
            | resumed("nil; 5", "1-5; 6; nothing; 8; 9-13; 14-18; 19-20"),
        ),
    ),
    Case(
        "TransactionTests.testTranRollbackRetryWriteSkipWrite",
        RETRYING_THEN_SKIPPING,
        Run(
            COMPLETED,
            "onRetryWriteException,onSkipWriteItem",
            given="write=6,7",
            lines=resumed("nil; 5", "1-5; 6; 8; 9; 10; 11-15; 16-20"),
        ),
    ),
]

PAIRS_CALLS = """local stage, before, after = job.parameters.stage, 0, 0
    getfenv()["before" .. stage] = function() before = before + 1 end
    getfenv()["after" .. stage] = function(subject)
      after = after + 1
      assert(before == after)
      if subject then job.exitStatus = stage .. " " .. after end
    end"""
DOUBLING = step(
    listeners(tracer("onProcessError onWriteError")),
    chunk(
        reader(10),
        processor("if row == tonumber(job.parameters.process) then batch.raise('app', 'no') end return 2 * row"),
        WRITER,
        item_count=5,
    ),
)
ITEM_LISTENERS = [
    Case(
        "ChunkTests.testChunkItemListeners",
        step(listening(PAIRS_CALLS), numbers(item_count=5)),
        Run(COMPLETED, "Read 30", given="stage=Read"),
        Run(COMPLETED, "Process 30", given="stage=Process", new=True),
        Run(COMPLETED, "Write 6", given="stage=Write", new=True),
    ),
    Case(
        "ChunkTests.testChunkItemListenersOnError",
        step(ON_ITEM_ERROR, numbers(source=reader("inf"))),
        Run(FAILED, "onReadError", given="read=1"),
        Run(FAILED, "onProcessError", given="process=1", new=True),
        Run(FAILED, "onWriteError", given="write=1", new=True),
    ),
    Case(
        "ListenerOnErrorTests.testOnWriteErrorItems",
        DOUBLING,
        Run(FAILED, given="write=12 process=0", lines={"onWriteError": "12,14,16,18,20 app"}),
    ),
    Case(
        "ListenerOnErrorTests.testOnProcessErrorItems",
        DOUBLING,
        Run(FAILED, given="process=9", lines={"onProcessError": "9 app"}),
    ),
]


def telling(metric):
    return listening(f"function afterStep() job.exitStatus = tostring(step.metrics.{metric}) end")


def nine(item_count):
    return step(numbers(source=reader(9), item_count=item_count))


METRICS = [
    Case("MetricsTests.testMetricsInApp", step(telling("readCount"), numbers(item_count=7)), Run(COMPLETED, "30")),
    Case(
        "MetricsTests.testMetricsSkipRead",
        step(telling("readSkipCount"), numbers(SKIPS_APP, item_count=30)),
        Run(COMPLETED, "4", given="read=2,4,5,13", steps={"s": {"readSkipCount": 4}}),
    ),
    Case(
        "MetricsTests.testMetricsSkipProcess",
        step(telling("processSkipCount"), numbers(SKIPS_APP, item_count=30)),
        Run(COMPLETED, "2", given="process=8,14", steps={"s": {"processSkipCount": 2}}),
    ),
    Case(
        "MetricsTests.testMetricsSkipWrite",
        step(numbers(SKIPS_APP, item_count=3)),
        Run(COMPLETED, given="write=7,16,25", steps={"s": {"writeSkipCount": 3}}),
    ),
    Case("MetricsTests.testWriteMetric", nine(31), Run(COMPLETED, steps={"s": {"writeCount": 9}})),
    Case(
        "MetricsTests.testMetricsFilterCount",
        nine(31),
        Run(COMPLETED, given="filter=3", steps={"s": {"filterCount": 1}}),
    ),
    Case("MetricsTests.testMetricsCommitCount", nine(3), Run(COMPLETED, steps={"s": {"commitCount": 4}})),
    # The runner checks the order of every execution's times.
    Case("MetricsTests.testMetricsStepTimestamps", nine(3), Run(COMPLETED, ran="s")),
]

CASES = CHECKPOINTS + TIME_LIMITS + SKIPS + RETRIES + ITEM_LISTENERS + METRICS
