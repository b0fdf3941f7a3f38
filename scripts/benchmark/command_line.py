"""Measures Mayfly, Valkey and Redis in turn and prints one Markdown table."""

import argparse
import os
import re
import shlex
import signal
import sys
from pathlib import Path

from benchmark import (caf_suite, collections_suite, cores_suite, durability_suite, feeds_suite,
                       keys_suite, memory_suite, page_suite, standard_suite, streams_suite,
                       tls_suite, width_suite)
from benchmark.chart import draw
from benchmark.server import PROGRAMS, Failure, script
from benchmark.table import markdown
from benchmark.trial import Results, Settings

SUITES = {"keys": keys_suite.trials, "collections": collections_suite.trials,
          "streams": streams_suite.trials, "caf": caf_suite.trials,
          "durability": durability_suite.trials, "memory": memory_suite.trials,
          "feeds": feeds_suite.trials, "standard": standard_suite.trials,
          "width": width_suite.trials, "page": page_suite.trials, "tls": tls_suite.trials,
          "cores": cores_suite.trials}
SERVERS = ("mayfly", "valkey", "redis")


def server_names(text: str) -> list[str]:
    if not set(text.split(",")) <= set(SERVERS):
        raise argparse.ArgumentTypeError(f"choose from {','.join(SERVERS)}")
    return [name for name in SERVERS if name in text.split(",")]


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=SUITES, default="keys", help="the rows to measure (default: keys)")
    add("--only", type=pattern, default="", metavar="REGEX", help="only rows whose name matches")
    add("--list", action="store_true", help="print the rows' names and measure nothing")
    add("--servers", type=server_names, default=SERVERS, help=f"some of {','.join(SERVERS)}")
    add("--seconds", type=float, help="length of one throughput run (default: 0.5)")
    add("--repeats", type=int, help="throughput runs to take the median of (default: 3)")
    add("--quick", action="store_true", help="a tenth of the keys, and one run of 0.1 s")
    add("--mayfly-flags", type=shlex.split, default=[], metavar="FLAGS",
        help="more flags for mayfly-server, as in --mayfly-flags='--loglevel debug'")
    add("--chart", type=Path, metavar="FILE.svg", help="also draw the headline rows")
    add("--no-build", action="store_true", help="use the programs in build/bin as they are")
    quick = parser.parse_known_args()[0].quick
    parser.set_defaults(seconds=0.1 if quick else 0.5, repeats=1 if quick else 3)
    arguments = parser.parse_args()
    if arguments.seconds <= 0 or arguments.repeats <= 0:
        parser.error("--seconds and --repeats must be positive")
    return arguments


def run(arguments: argparse.Namespace) -> int:
    settings = Settings(arguments.seconds, arguments.repeats, 10**5 if arguments.quick else 10**6)
    chosen = [(trial, rows) for trial in SUITES[arguments.suite](settings)
              if (rows := [row for row in trial.rows if arguments.only.search(row.name)])]
    all_rows = [row for _, rows in chosen for row in rows]
    if not all_rows:
        raise Failure("no row matches --only; --list shows their names")
    if arguments.list:
        print(*(row.name for row in all_rows), sep="\n")
        return 0
    if len(os.sched_getaffinity(0)) < 2:
        raise Failure("the server and the client need a core each")

    with_mayfly = "mayfly" in arguments.servers
    if not arguments.no_build:
        script("build", "mayfly-bench", *(["mayfly-server"] if with_mayfly else []),
               *(["mayfly-caf-bench"] if any(trial.with_caf for trial, _ in chosen) else []),
               *([cores_suite.ORDER_BENCH] if arguments.suite == "cores" else []))
    commands = {name: [str(PROGRAMS / "mayfly-server"), *arguments.mayfly_flags]
                if name == "mayfly" else [script("peers", name)] for name in arguments.servers}
    results = Results()
    for number, (trial, rows) in enumerate(chosen, 1):
        print(f"[{number}/{len(chosen)}] {rows[0].name}", file=sys.stderr)
        results.add(trial, rows, commands)
    print(markdown(all_rows, arguments.servers, results))
    if arguments.chart:
        draw(all_rows, arguments.servers, results, arguments.chart)
    return 1 if results.failed else 0


def main() -> int:
    # Unwinding is what stops the servers.
    for stop in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        return run(parse_arguments())
    except Failure as failure:
        print(f"scripts/bench: {failure}", file=sys.stderr)
        return 1
