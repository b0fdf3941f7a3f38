"""New keys that live a few seconds, written as fast as the server takes them."""

import random
import time
from bisect import bisect
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import mean

from benchmark.server import Server
from benchmark.targets import NO_TARGET, at_most
from benchmark.throughput import OK, PADDING
from benchmark.trial import Row, Sample, Settings, Trial

LIFETIMES_MS = random.Random(1).sample(range(1000, 5001, 125), 33)
#: By then keys expire as fast as they are written, and the table has found its size.
WARM_UP_S = 8


@dataclass(frozen=True)
class Census:
    time: float
    held: float
    written: float
    resident: int


def census(server: Server) -> Census:
    text = server.ask("INFO stats keyspace")

    def number(name: str) -> float:
        return float(text.partition(name)[2].partition("\r")[0].partition(",")[0] or 0)

    held = number("db0:keys=")
    return Census(time.monotonic(), held, held + number("\nexpired_keys:"), server.resident_bytes())


def written_by(history: Sequence[Census], moment: float) -> float:
    place = bisect([each.time for each in history], moment)
    before, after = history[place - 1], history[place]
    share = (moment - before.time) / (after.time - before.time)
    return before.written + share * (after.written - before.written)


def percent_due(history: Sequence[Census], now: Census) -> float:
    """No server counts its due keys, so this takes away those that were written too lately."""
    live = now.written - mean(written_by(history, now.time - ms / 1000) for ms in LIFETIMES_MS)
    return max(0, now.held - live) / now.held * 100


def churn(settings: Settings) -> Trial:
    title = "Churn of keys that live 1 to 5 s"
    rate = Row(f"{title}: written", "{:.3f} M/s", NO_TARGET)
    due = Row(f"{title}: most due among those held", "{:.2f} %", at_most(1))
    drift = Row(f"{title}: memory a live key, last third against first", "{:.2f}x", at_most(1.05))
    steps = [step for place, ms in enumerate(LIFETIMES_MS)
             for step in (f"SET k{place:02}:{{n:{10**12}}} {PADDING}{{n:{10**12}}} PX {ms}", OK)]

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        seconds = WARM_UP_S + 24 * settings.seconds
        history = [census(server)]
        with ThreadPoolExecutor() as pool:
            load = pool.submit(server.bench, "load", *steps, pipeline=2, seconds=seconds)
            while history[-1].time < history[0].time + seconds:
                time.sleep(0.02)
                history.append(census(server))
            load.result()
        steady = [each for each in history if each.time > history[0].time + WARM_UP_S]

        def bytes_a_live_key(part: Sequence[Census]) -> float:
            live = max(each.held * (1 - percent_due(history, each) / 100) for each in part)
            return max(each.resident for each in part) / live

        third = len(steady) // 3
        first, last = steady[0], steady[-1]
        yield [Sample(rate, (last.written - first.written) / (last.time - first.time) / 1e6),
               Sample(due, max(percent_due(history, each) for each in steady)),
               Sample(drift, bytes_a_live_key(steady[-third:]) / bytes_a_live_key(steady[:third]))]

    return Trial([rate, due, drift], measure)
