"""Draws how many times faster than Spring Batch each large case is, as SVG."""

from math import ceil

from contenders import OURS

WIDTH, LABELS, ROW, TOP, MARGIN = 720, 170, 22, 44, 56
STYLE = """
  text { font: 12px system-ui, sans-serif; fill: #1f2933 } .title { font-size: 14px; font-weight: 600 }
  .page { fill: #fff } .bar { fill: #2f6fb5 } .grid { stroke: #dde2e8 } .target { stroke: #c2410c; stroke-width: 2 }
  @media (prefers-color-scheme: dark) {
    text { fill: #e4e8ee } .page { fill: #14181d } .bar { fill: #6aa6e8 } .grid { stroke: #333b45 }
    .target { stroke: #fb923c }
  }
"""


def _ratios(outcomes):
    for case, results in outcomes:
        times = {each.contender: each.median for each in results if each.role == "contender" and each.seconds}
        if {OURS, "spring"} <= times.keys() and not case.name.startswith("small-"):
            yield case.name, times["spring"] / times[OURS], case.targets["spring"]


def svg(outcomes):
    """None if no case was run beside Spring Batch."""
    bars = sorted(_ratios(outcomes), key=lambda bar: -bar[1])
    if not bars:
        return None
    most = 5 * ceil(max(max(ratio, target) for _, ratio, target in bars) / 5)
    bottom = TOP + ROW * len(bars)

    def x(ratio):
        return round(LABELS + (WIDTH - LABELS - MARGIN) * ratio / most, 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}" width="{WIDTH}" role="img">',
        f'<style>{STYLE}</style><rect class="page" width="100%" height="100%"/>',
        '<text class="title" x="12" y="24">Times faster than Spring Batch. The orange mark is the target.</text>',
    ]
    for tick in range(0, most + 1, 5):
        parts.append(f'<line class="grid" x1="{x(tick)}" x2="{x(tick)}" y1="{TOP - 4}" y2="{bottom}"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}x</text>')
    for number, (name, ratio, target) in enumerate(bars):
        y = TOP + ROW * number
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 12}" text-anchor="end">{name}</text>',
            f'<rect class="bar" x="{LABELS}" y="{y + 1}" width="{x(ratio) - LABELS:.1f}" height="14" rx="2"/>',
            f'<line class="target" x1="{x(target)}" x2="{x(target)}" y1="{y - 1}" y2="{y + 17}"/>',
            f'<text x="{x(max(ratio, target)) + 6}" y="{y + 12}">{ratio:.1f}x</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
