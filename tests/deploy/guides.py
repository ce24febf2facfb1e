"""The commands of the docs, word for word."""

import re

from yard import ROOT


def blocks(page, heading, wanted="sh"):
    """The code blocks of that language between that heading and the next."""
    text = (ROOT / page).read_text()
    pieces = re.split(r"^```(\w*)\n(.*?)^```\n", text[text.index(f"# {heading}\n") :], flags=re.M | re.S)
    found = []
    for prose, language, code in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        if re.search(r"\n#+ ", prose):
            break
        if language == wanted:
            found.append(code)
    assert found, f"{page} has no commands under {heading}"
    return found


def hosts_of(block):
    """From its first line, such as "# On head and node1"."""
    return re.split(r", | and ", block.splitlines()[0].removeprefix("# On "))
