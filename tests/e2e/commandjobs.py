"""What the tests of the command artifacts share."""

import sys

from jobxml import ref

PYTHON = f"{sys.executable} -S"


def command(role, text, **more):
    return ref(role, f"command{role.title()}", command=text, **more)


def numbers(yard, count):
    yard.write("in.csv", "n\n" + "".join(f"{n}\n" for n in range(1, count + 1)))
    return ref("reader", "csvReader", file="in.csv", columns="n:int")


def run(yard, *words, code=0):
    return yard.run("--new", *words, code=code)


def error_of(execution):
    error = execution["steps"][0]["error"]
    return error["class"], error["message"]
