"""The warning for a function whose name is almost one that the engine calls."""

import re

from jobxml import chunk, listeners, lua, step


def test_only_near_misses_are_named(sharing_yard):
    def defining(role, *names):
        return lua(role, " ".join(f"function {name}() end" for name in names))

    sharing_yard.job(
        step(
            listeners(defining("listener", "beforeStep", "afterstep", "beforeJob")),
            chunk(
                defining("reader", "read", "checkPointInfo", "clone"),
                defining("processor", "processitem"),
                defining("writer", "writeItems", "writeItem"),
            ),
        )
    )
    log = "\n".join(sharing_yard.log(sharing_yard.run()))
    assert re.findall(r"warning: job.xml:1: the script defines (\w+),.* did you mean (\w+)\?", log) == [
        ("afterstep", "afterStep"),
        ("read", "readItem"),
        ("checkPointInfo", "checkpointInfo"),
        ("processitem", "processItem"),
    ]
