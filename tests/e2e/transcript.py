"""Follows a page of the manual: saves the files that it shows, runs its commands, and compares what they print."""

import re
import subprocess

from yard import BIN, PATIENCE

BLOCK = re.compile(r"(?:Save (?:this|it) as `(?P<file>[^`]+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)


def _timeless(text):
    """A time's width also moves the heading above it."""
    return re.sub(r" +(TIME|\d+ms|\d+\.\ds)$", " TIME", text, flags=re.MULTILINE)


def _check(yard, command, shown):
    """In `shown`, three dots stand for anything."""
    env = yard.env | {"PATH": f"{BIN}:{yard.env['PATH']}"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    printed = subprocess.run(command, shell=True, cwd=yard.dir, env=env, text=True, timeout=PATIENCE, **pipes).stdout
    pattern = ".*".join(re.escape(part) for part in _timeless(shown).split("..."))
    assert re.fullmatch(pattern, _timeless(printed), re.DOTALL), f"$ {command}\n{printed}"


def follow(yard, page):
    """Returns how many commands it ran."""
    count = 0
    for block in BLOCK.finditer(page):
        if block["file"]:
            yard.write(block["file"], block["text"])
            continue
        assert block["kind"] == "console", f"a block is neither a file nor commands: {block['text']}"
        for exchange in re.split(r"^\$ ", block["text"], flags=re.MULTILINE)[1:]:
            _check(yard, *exchange.split("\n", 1))
            count += 1
    return count
