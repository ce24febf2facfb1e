"""The pieces that the cases' jobs are made of. The scripts that they name are in scripts/."""

from itertools import pairwise

from jobxml import batchlet, chunk, element, listeners, lua, properties, ref, step
from yard import wait_for

KIT = 'local kit = require("kit") '


def parameter(name):
    return f"#{{jobParameters['{name}']}}"


def planned(name):
    return f"#{{partitionPlan['{name}']}}"


def script(body):
    """A batchlet that may use the kit."""
    return batchlet(KIT + body)


# Adds its step's name to the job's exit status.
SIGNS = script("kit.sign(step.name) return 'fine'")
# The same, but by way of the job's transient data.
TRAILS = script(
    "job.transient = job.transient or {} table.insert(job.transient, step.name) "
    "job.exitStatus = table.concat(job.transient, ',') return 'fine'"
)
SCRIPTED = ref("batchlet", "scripted")
REDUCING = "beginPartitionedStep beforePartitionedStepCompletion rollbackPartitionedStep afterPartitionedStepCompletion"


def on(pattern, action, **attributes):
    return element(action, on=pattern, **attributes)


def chain(body, names, then="", **attributes):
    """Steps with one body, each leading to the next, and the last to `then`."""
    links = pairwise([*names.split(), then])
    return "".join(step(body, id=name, **({"next": to} if to else {}), **attributes) for name, to in links)


def flow(id, *children, **attributes):
    return element("flow", *children, id=id, **attributes)


def split(id, *flows, **attributes):
    return element("split", *flows, id=id, **attributes)


def two_by_two(body, more=None, **attributes):
    """A split of the flows a1, a2 and b1, b2. `more` is attributes for the steps."""
    flows = [flow(name, chain(body, f"{name}1 {name}2", **(more or {}))) for name in "ab"]
    return split("both", *flows, **attributes)


FOUR_STEPS = {"a1", "a2", "b1", "b2"}


def decision(id, body, *transitions):
    source = f"<script><![CDATA[{KIT} function decide(steps) {body}\nend]]></script>"
    return element("decision", source, *transitions, id=id)


def tracer(methods, tag="listener", **values):
    return ref(tag, "tracer", methods=methods, **values)


def listening(source):
    return listeners(lua("listener", KIT + source))


def error_classes(kind, include, exclude=""):
    rules = [f'<include class="{name}"/>' for name in include.split()]
    rules += [f'<exclude class="{name}"/>' for name in exclude.split()]
    return element(f"{kind}-exception-classes", *rules)


def in_place(include, exclude=""):
    return error_classes("retryable", include, exclude) + error_classes("no-rollback", include, exclude)


def reader(count=30, **values):
    return ref("reader", "numbers", **{"count": count, "faults": parameter("read"), **values})


PROCESSOR = ref("processor", "passer", faults=parameter("process"), filters=parameter("filter"))
WRITER = ref("writer", "printer", faults=parameter("write"))


def numbers(*children, source=None, **attributes):
    """A chunk over 1 to 30. The parameters read, process and write list its faults, and filter what it drops."""
    return chunk(source or reader(), PROCESSOR, WRITER, *children, **attributes)


def plan(*values, **attributes):
    """Takes each partition's properties."""
    rows = [properties(each, partition=number) for number, each in enumerate(values)]
    return element("plan", *rows, **{"partitions": len(values), **attributes})


def partition(*children):
    return element("partition", *children)


def copies(count, *others, **attributes):
    return partition(plan(partitions=count, **attributes), *others)


def await_arrivals(yard, count=1):
    """Until that many steps or partitions have called kit.arrive."""
    wait_for(lambda: len(list(yard.dir.glob("arrived-*"))) >= count, f"{count} to arrive")


def partition_statuses(yard, execution_id):
    return [each["batchStatus"] for each in yard.json("status", execution_id)["steps"][-1]["partitions"]]


def stop_after_arrivals(count=1, *options, then_go=False):
    def stop(yard, execution_id):
        await_arrivals(yard, count)
        assert yard.json("stop", execution_id, *options)["batchStatus"] in ("STOPPING", "STOPPED")
        if then_go:
            yard.write("go", "")

    return stop
