"""The README's picture: one small bar chart for each headline row."""

import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmark.server import Failure
from benchmark.table import figures_of
from benchmark.trial import Results, Row

#: A pattern for the row's name, and its title in the picture.
HEADLINES = {
    "GET, pipeline 64": "GET, pipeline 64 (more is better)",
    "SET EX, pipeline 64": "SET with a deadline, pipeline 64 (more is better)",
    r"\S+ due among \S+: announced": "10,000 keys fall due: events sent (more is better)",
    r"\S+ share a deadline: gone after": "A mass expiry: time to clear (less is better)",
    r"\S+ share a deadline: p99 of GET meanwhile": "GET during it, p99 (less is better)",
    "Bytes a key beyond its name and value": "Overhead a key (less is better)",
}


def draw(rows: Sequence[Row], servers: Sequence[str], results: Results, path: Path) -> None:
    panels = [(title, row) for pattern, title in HEADLINES.items()
              for row in rows if re.fullmatch(pattern, row.name)]
    if not panels:
        raise Failure("--chart draws rows of the keys suite, and none of them was measured")
    lines = (len(panels) + 1) // 2
    figure = Figure(figsize=(9, 1.35 * lines), layout="constrained")
    for place, (title, row) in enumerate(panels, 1):
        figures = figures_of(row, servers, results)
        axes = figure.add_subplot(lines, 2, place, frameon=False, xticks=[])
        bars = axes.barh([name.capitalize() for name in figures], list(figures.values()),
                         color=["#0b7a75" if name == "mayfly" else "#b8bec6" for name in figures])
        axes.bar_label(bars, [row.unit.format(value) for value in figures.values()], padding=4)
        axes.set_title(title, loc="left", fontsize=11)
        axes.tick_params(length=0)
        axes.margins(x=0.25)
        axes.invert_yaxis()
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mayfly"}):
        figure.savefig(path, metadata={"Date": None})
