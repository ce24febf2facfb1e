"""Reads the project's Markdown: its code blocks, links and headings."""

import re
from dataclasses import dataclass
from functools import cache

from yard import ROOT

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```\n", re.M | re.S)
HEADING = re.compile(r"^#+ (.*)", re.M)


@dataclass(frozen=True)
class Block:
    page: str
    heading: str
    language: str
    text: str
    line: int

    def __str__(self):
        return f"{self.page}:{self.line}"


def matching(*patterns):
    """The pages that match any of these globs, by their paths from the top of the repository."""
    return sorted({str(path.relative_to(ROOT)) for pattern in patterns for path in ROOT.glob(pattern)})


@cache
def prose(page):
    """The page with its code blocks blanked out, and all else in its place."""
    return FENCE.sub(lambda fence: re.sub(".", " ", fence[0]), (ROOT / page).read_text())


def blocks(page):
    text = (ROOT / page).read_text()
    for fence in FENCE.finditer(text):
        heading = HEADING.findall(prose(page), 0, fence.start())[-1]
        yield Block(page, heading, fence[2], fence[3], text.count("\n", 0, fence.start()) + 1)


def spans(page):
    """What stands in backticks."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def links(page):
    """The targets of those that stay in the repository."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in HEADING.findall(prose(page))}
