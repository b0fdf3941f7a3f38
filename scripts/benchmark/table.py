"""The results as Markdown: the median of each row's samples for each server."""

from collections.abc import Sequence
from statistics import geometric_mean, median

from tabulate import tabulate

from benchmark.trial import Results, Row


def figures_of(row: Row, servers: Sequence[str], results: Results) -> dict[str, float]:
    if row.mean_of:
        parts = [figures_of(part, servers, results) for part in row.mean_of]
        return {name: geometric_mean(part[name] for part in parts) for name in servers
                if all(name in part for part in parts)}
    return {name: median(sample.value for sample in taken) for name in servers
            if (taken := results.samples[row, name])}


def peer_figures(row: Row, servers: Sequence[str], results: Results) -> dict[str, float]:
    """A mean is held against that of whichever peer did best in each of its rows."""
    peers = [name for name in servers if name != "mayfly"]
    parts = [figures_of(part, peers, results) for part in row.mean_of]
    if parts and all(parts):
        return {"best": geometric_mean(max(part.values()) for part in parts)}
    return figures_of(row, peers, results)


def cells(row: Row, servers: Sequence[str], results: Results) -> list[str]:
    samples = {name: results.samples[row, name] for name in servers}
    figures = figures_of(row, servers, results)
    shown = [row.unit.format(figures[name]) if name in figures
             else "" if row.mayfly_only and name != "mayfly" else "failed" for name in servers]
    shares = [[sample.client_cpu for sample in taken if sample.client_cpu is not None]
              for taken in samples.values()]
    client_cpu = " / ".join(f"{median(share):.0%}" for share in shares if share)

    mayfly, peers = figures.get("mayfly"), peer_figures(row, servers, results)
    ratio = None if mayfly is None else row.target.ratio(mayfly, peers)
    verdict = "" if mayfly is None else row.target.verdict(mayfly, peers)
    return [row.name, *shown, "" if ratio is None else f"{ratio:.3g}x", row.target.text, verdict,
            client_cpu]


def markdown(rows: Sequence[Row], servers: Sequence[str], results: Results) -> str:
    headers = ["Work", *map(str.capitalize, servers), "Ratio", "Target", "Result", "Client CPU"]
    lines = [cells(row, servers, results) for row in rows]
    missed = [line[:-2] for line in lines if "MISSED" in line]
    text = tabulate(lines, headers, tablefmt="github", disable_numparse=True)
    if missed:
        text += f"\n\n{len(missed)} of {len(lines)} rows missed their targets:\n\n"
        text += tabulate(missed, headers[:-2], tablefmt="github", disable_numparse=True)
    return text
