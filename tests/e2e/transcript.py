"""Follows a page of the manual: saves the files that it shows, runs its commands, and compares what they print."""

import re
import subprocess

from yard import BIN, PATIENCE

BLOCK = re.compile(r"(?:Save (?:this|it) as `(?P<file>[^`]+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)

# Of a block's last command, by words in the block. Any other must succeed.
EXIT_CODES = {"\nerror in step": 1, "input=short.dat": 1, "month=2024-03": 3, "has already completed": 6}


def bash(yard, script):
    """Stops at the first command that fails, and ends what the script has left running."""
    environment = {name: value for name, value in yard.env.items() if not name.startswith(("MAKE", "MFLAGS", "PG"))}
    environment |= {"PATH": f"{BIN}:{yard.env['PATH']}", "PKG_CONFIG_PATH": str(BIN.parent)}
    environment["no_proxy"] = "127.0.0.1"
    return subprocess.run(
        ["bash", "-ec", f"trap 'jobs -p | xargs -r kill; wait' EXIT\n{script}"],
        cwd=yard.dir,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
    )


def exchanges(language, text):
    """The commands of a block, each with the output that is shown."""
    return re.findall(r"^\$ (.*\n)((?:(?!\$ ).*\n)*)", text, re.M) if language == "console" else [(text, "")]


def _timeless(text):
    """A time's width also moves the heading above it."""
    return re.sub(r" +(TIME|\d+ms|\d+\.\ds)$", " TIME", text, flags=re.MULTILINE)


def run_block(yard, language, text):
    """In one shell. Where output is shown it must be printed, and three dots in it stand for anything."""
    steps = exchanges(language, text)
    done = bash(yard, "".join(f"{{ {command}}} {'2>&1' if shown else '>&2'}\n" for command, shown in steps))
    report = f"{text}\nexited with {done.returncode}, and printed:\n{done.stdout}{done.stderr}"
    assert done.returncode == next((code for words, code in EXIT_CODES.items() if words in text), 0), report
    parts = _timeless("".join(shown for _, shown in steps)).split("...")
    assert re.fullmatch(".*".join(map(re.escape, parts)), _timeless(done.stdout), re.DOTALL), report
    return len(steps)


def follow(yard, page):
    """For a page whose every block is a file or a session. Returns how many commands it ran."""
    count = 0
    for block in BLOCK.finditer(page):
        if block["file"]:
            yard.write(block["file"], block["text"])
        else:
            assert block["kind"] == "console", f"a block is neither a file nor commands: {block['text']}"
            count += run_block(yard, block["kind"], block["text"])
    return count
