"""The way in for CAF actors, through the public client library."""

import os
from collections.abc import Iterator, Sequence

from benchmark.keys_suite import fill_keys, plant
from benchmark.server import PROGRAMS, Figures, Server, free_port, listening, pinned
from benchmark.targets import AHEAD, NO_TARGET, Target, at_least, at_most
from benchmark.throughput import amount, bulk, describe_keys, set_with_deadline
from benchmark.trial import Row, Sample, Settings, Trial

PROGRAM = "mayfly-caf-bench"


def over_caf(server: Server, mode: str, port: int | None = None, **options: float) -> Figures:
    return server.measure([PROGRAM, f"--port={port or server.caf_port}", mode], options)


def own_row(name: str, unit: str, target: Target = NO_TARGET) -> Row:
    return Row(f"CAF: {name}", unit, target, mayfly_only=True)


def round_trip(settings: Settings) -> Trial:
    get = own_row("round trip of Get", "{:.1f} µs")
    echo = own_row("round trip of a bare echo actor", "{:.1f} µs")
    ratio = own_row("round trip of Get over the echo's", "{:.2f}x", at_most(1.3))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        port = free_port()
        command = pinned(sorted(os.sched_getaffinity(server.process.pid)),
                         [str(PROGRAMS / PROGRAM), f"--port={port}", "serve-echo"])
        options = {"seconds": settings.seconds, "keys": settings.million}
        with listening(command, port):
            for _repeat in range(settings.repeats):
                ours = over_caf(server, "get", None, **options)["p50_ms"] * 1000
                bare = over_caf(server, "echo", port, **options)["p50_ms"] * 1000
                yield [Sample(get, ours), Sample(echo, bare), Sample(ratio, ours / bare)]

    return Trial([get, echo, ratio], measure, with_caf=True)


def batches(settings: Settings) -> Trial:
    """The peers get the same work as RESP pipelines."""
    key, value = describe_keys(settings.million, "k")
    work = {
        Row("CAF: Get, batches of 64", "{:.3f} M/s", AHEAD):
            ("gets", (f"GET {key}", bulk(32, value))),
        Row("CAF: Set with a lifetime, batches of 64", "{:.3f} M/s", AHEAD):
            ("sets", set_with_deadline(settings.million, "k")),
    }

    def measure(server: Server, rows: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        for row in [*rows] * settings.repeats:
            mode, steps = work[row]
            run = (over_caf(server, mode, seconds=settings.seconds, keys=settings.million)
                   if server.caf_port else
                   server.bench("load", *steps, seconds=settings.seconds, pipeline=64))
            yield [Sample(row, run["operations"] / run["elapsed_s"] / 1e6,
                          run["client_cpu_s"] / run["elapsed_s"])]

    return Trial(list(work), measure, with_caf=True)


def event_rate(settings: Settings) -> Trial:
    keys = 2 * settings.million
    title = f"{amount(keys)} share a deadline"
    told = own_row(f"{title}: events to one subscriber", "{:,.0f}", at_least(keys))
    rate = own_row(f"{title}: events a second", "{:.2f} M/s", at_least(1))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        heard = over_caf(server, "listen", keys=keys, start_ms=plant(server, keys))
        yield [Sample(told, heard["announced"]),
               Sample(rate, heard["announced"] / heard["worst_ms"] / 1000)]

    return Trial([told, rate], measure, with_caf=True)


def expiry_lag(settings: Settings) -> Trial:
    keys, window_ms = 10_000, 2000
    lag = own_row(f"{amount(keys)} due among {amount(settings.million)}: p99 lag", "{:.2f} ms",
                  at_most(5))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        heard = over_caf(server, "listen", keys=keys, window_ms=window_ms, timeout=1,
                         start_ms=plant(server, keys, window_ms))
        yield [Sample(lag, heard["p99_ms"])]

    return Trial([lag], measure, with_caf=True)


def trials(settings: Settings) -> list[Trial]:
    return [round_trip(settings), batches(settings), event_rate(settings), expiry_lag(settings)]
