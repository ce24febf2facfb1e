"""The results as Markdown."""

import os
import platform
import re
from pathlib import Path

from cases import MEMORY_NOISE, MOST_COST, MOST_GROWTH
from contenders import CONTENDERS, OURS

COLUMNS = ("Case", "Size", "Contender", "Median, s", "Range, s", "Rows/s", "Peak, MB", "Ratio", "Target")
ALIGNMENT = ("---", "--:", "---", "--:", "--:", "--:", "--:", "--:", "---")


def markdown(outcomes, versions, repeats):
    """`outcomes` pairs each case with its results."""
    rows = [_row(case, result, results) for case, results in outcomes for result in results]
    return "\n".join(
        [
            f"Hardware: {_hardware()}.",
            f"Software: {'; '.join(f'{title} {version}' for title, version in versions.items())}.",
            f"Whole-process wall time, median of {repeats}; peak PSS from a separate run.",
            "Ratio is the line's median (in the memory case, its peak) over that of the case's first line.",
            "For a tenth of the work it is the other way round, and for plain payroll what a byte of the case costs.",
            "",
            *table(COLUMNS, ALIGNMENT, rows),
        ]
    )


def table(columns, alignment, rows):
    widths = [max(map(len, column)) for column in zip(columns, alignment, *rows, strict=True)]
    return [
        "| " + " | ".join(_pad(*cell) for cell in zip(row, widths, alignment, strict=True)) + " |"
        for row in (columns, alignment, *rows)
    ]


def _pad(text, width, alignment):
    return text.rjust(width) if alignment.endswith(":") else text.ljust(width)


def _row(case, result, results):
    work = result.work
    unit = "rows" if work.has_rows else work.kind
    size = f"{work.size:,} {unit.removesuffix('s') if work.size == 1 else unit}"
    head = (case.name, size, "plain payroll" if result.role == "plain" else CONTENDERS[result.contender].title)
    if result.failure:
        return (*head, "", "", "", "", "", "FAILED")
    times = ("", "", "")
    if result.seconds:
        times = (
            f"{result.median:.3f}",
            f"{min(result.seconds):.3f}-{max(result.seconds):.3f}",
            f"{work.size / result.median:,.0f}" if work.has_rows else "",
        )
    return (*head, *times, f"{result.peak_bytes / 1e6:.1f}", *_comparison(case, result, results))


def verdict(goal, met):
    return f"{goal}: {'met' if met else 'MISSED'}"


def _growth(ours, tenth):
    time, memory = ours.median / tenth.median, ours.peak_bytes / max(tenth.peak_bytes, 1)
    said = verdict(f"at most {MOST_GROWTH}x", time <= MOST_GROWTH)
    if ours.work.has_rows:
        said += "; " + verdict(f"same memory ({memory:.2f}x)", memory <= MEMORY_NOISE)
    return f"{time:.2f}x", said


def _comparison(case, result, results):
    """The ratio to Batchyard, and the verdict on the target."""
    ours = next((each for each in results if each.contender == OURS), None)
    if not ours or ours.failure or ours is result:
        return "", ""
    if result.role == "tenth":
        return _growth(ours, result)
    if result.role == "plain":
        cost = (ours.median / ours.bytes_moved) / (result.median / result.bytes_moved)
        return f"{cost:.2f}x", verdict(f"at most {MOST_COST}x a byte", cost <= MOST_COST)
    ratio = result.peak_bytes / ours.peak_bytes if case.compares_memory else result.median / ours.median
    target = case.targets[result.contender]
    return f"{ratio:.2f}x", verdict(f"{target}x", ratio >= target) if target else ""


def _hardware():
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory / 2**30:.0f} GiB, {platform.system()} {platform.release()}"
    )
