"""The table of docs/performance.md, which is also where figures are kept between runs, and the chart drawn from it."""

import math
import re
from typing import NamedTuple

from harness import REPOSITORY

PAGE = REPOSITORY / "docs/performance.md"
TABLE = re.compile(r"(?<=<!-- table -->\n)(?:\|.*\n)*")
COLUMNS = {"small": "Small", "django": "Django", "unseen": "Go tools", "linux": "Linux", "tenfold": "Tenfold input"}
CHARTED = [
    "cold index",
    "start to handshake",
    "outline",
    "search",
    "references, first",
    "references, repeated",
    "a saved file shows after",
]


class Figure(NamedTuple):
    # A row named `measure: other` stands below `measure`.
    measure: str
    cell: str
    target: str = ""


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 10 else 1 if value >= 1 else 2}f}"


def duration(ms: float) -> str:
    return f"{ms / 1000:.{2 if ms < 10_000 else 0}f} s" if ms >= 1000 else f"{number(ms)} ms"


def judged(cell: str, is_met: bool) -> str:
    return f"{cell}: {'met' if is_met else '**missed**'}"


def within(measure: str, ms: float, limit: float | None) -> Figure:
    if limit is None:
        return Figure(measure, duration(ms))
    return Figure(measure, judged(duration(ms), ms <= limit), f"{limit:,} ms")


def beside(measure: str, ours: float, theirs: float, factor: float | None = None) -> Figure:
    """Another tool's time, and how many times faster lathe is and should be."""
    cell = f"{duration(theirs)}, {number(theirs / ours)}x"
    if factor is None:
        return Figure(measure, cell)
    return Figure(measure, judged(cell, theirs / ours >= factor), f"{factor:.2g}x" if factor < 10 else f"{factor}x")


class Report:
    def __init__(self, headings: list[str]) -> None:
        self.sections: dict[str, dict[str, dict[str, str]]] = {heading: {} for heading in headings}
        rows: dict[str, dict[str, str]] = {}
        for line in TABLE.findall(PAGE.read_text())[0].splitlines():
            measure, *cells = (cell.strip() for cell in line[1:-1].split("|"))
            if measure.startswith("**"):
                rows = self.sections.get(measure.strip("*"), {})
            else:
                rows[measure] = dict(zip(["target", *COLUMNS], cells, strict=True))

    def put(self, heading: str, corpus: str, figure: Figure) -> None:
        row = self.sections[heading].setdefault(figure.measure, {})
        row[corpus] = figure.cell
        row["target"] = figure.target or row.get("target", "")

    def write(self) -> None:
        lines = [["Measure", "Target", *COLUMNS.values()], ["---", "---", *["--:"] * len(COLUMNS)]]
        for heading, rows in self.sections.items():
            lines.append([f"**{heading}**", *[""] * (1 + len(COLUMNS))])
            groups = [measure.partition(": ")[0] for measure in rows]
            for measure in sorted(rows, key=lambda measure: groups.index(measure.partition(": ")[0])):
                lines.append([measure, *(rows[measure].get(column, "") for column in ["target", *COLUMNS])])
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        PAGE.write_text(TABLE.sub(lambda _: table, PAGE.read_text(), 1))
        PAGE.with_suffix(".svg").write_text(chart(self.sections["Index and queries"]))


def chart(rows: dict[str, dict[str, str]]) -> str:
    """A panel a measure, with each tool's time on Django as a dot on a logarithmic axis."""
    ticks = ["0.1 ms", "1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s"]
    left, step, y, shapes = 180, 85, 44, list[str]()
    for charted in CHARTED:
        y += 26
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{charted}</text>')
        dots = []
        for measure, row in rows.items():
            name, _, tool = measure.partition(": ")
            if name == charted and (time := re.match(r"(over )?([\d,.]+) (m?s)", row.get("django", ""))):
                dots.append((float(time[2].replace(",", "")) * (1 if time[3] == "ms" else 1000), tool, time[0]))
        for ms, tool, label in sorted(dots):
            y += 17
            x = round(left + step * (math.log10(max(ms, 0.1)) + 1))
            colour = "#57606a" if tool else "#0550ae"
            shapes.append(
                f'<g fill="{colour}"><text x="24" y="{y}">{tool or "lathe"}</text>'
                f'<path d="M{left} {y - 4}H{x}" stroke="{colour}" opacity=".3"/>'
                f'<circle cx="{x}" cy="{y - 4}" r="4.5"/><text x="{x + 9}" y="{y}">{label}</text></g>'
            )
    grid = [
        f'<path d="M{x} 54V{y + 8}" stroke="#eaeef2"/><text x="{x}" y="48" text-anchor="middle">{tick}</text>'
        for x, tick in zip(range(left, 1000, step), ticks, strict=False)
    ]
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="790" height="{y + 20}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="22" font-size="14" font-weight="bold">Time on Django, on a logarithmic scale: left is faster</text>',
    ]
    return "\n".join([*head, *grid, *shapes, "</svg>\n"])
