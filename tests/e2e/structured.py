"""What the tests of JSON and XML files share."""

import json

from jobxml import auto_mapper, chunk, classes, listeners, ref, step


def copy(yard, reader, writer, *others, skip=False, partitions=None, size=3, code=0):
    """Runs a job of one step, which resumes if it failed before. Returns the step."""
    rejects = listeners(ref("listener", "rejectListener", file="rejects.jsonl")) if skip else ""
    rules = classes("skippable", "java.lang.Exception") if skip else ""
    mapper = auto_mapper(partitions) if partitions else ""
    name = "".join(letter for letter in yard.dir.name if letter.isalnum())
    yard.job(step(rejects, chunk(reader, *others, writer, rules, item_count=size), mapper), id="j" + name)
    return yard.run(code=code)["steps"][0]


def read(yard, reader, **options):
    """The items, as Python's own."""
    copy(yard, reader, ref("writer", "jsonWriter", file="out.jsonl"), **options)
    return json_lines(yard, "out.jsonl")


def read_error(yard, reader, **options):
    """An error that even a rule for all classes does not skip."""
    failed = copy(yard, reader, ref("writer", "jsonWriter", file="out.jsonl"), skip=True, code=1, **options)
    assert not yard.exists("out.jsonl")
    return failed["error"]


def json_lines(yard, name):
    """Decimals stay text, so that their digits show."""
    return [json.loads(line, parse_float=str) for line in yard.read(name).split("\n")[:-1]]


def rejects(yard):
    return [(each["line"], each["class"], each["record"]) for each in json_lines(yard, "rejects.jsonl")]


def write_all(yard, suffix, contents):
    for number, content in enumerate(contents):
        yard.write(f"in{number:02}{suffix}", content)
