"""The commands of the docs, word for word."""

import re

import pages


def blocks(page, heading, wanted="sh"):
    """The code blocks of that language between that heading and the next."""
    found = [block.text for block in pages.blocks(page) if (block.heading, block.language) == (heading, wanted)]
    assert found, f"{page} has no commands under {heading}"
    return found


def hosts_of(block):
    """From its first line, such as "# On head and node1"."""
    return re.split(r", | and ", block.splitlines()[0].removeprefix("# On "))
