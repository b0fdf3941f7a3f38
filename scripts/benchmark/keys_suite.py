"""String keys and their expiry."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from benchmark.churn import churn
from benchmark.server import Server
from benchmark.targets import NO_TARGET, at_least, at_most, share_of_valkey, times_faster_peer
from benchmark.throughput import (OK, Job, amount, bulk, describe_keys, set_with_deadline,
                                  throughput)
from benchmark.trial import Row, Sample, Settings, Trial

NOTIFY = ("--notify-keyspace-events", "Ex")


def fill_keys(server: Server, count: int) -> None:
    server.fill(count, *set_with_deadline(count, "n"))


def plant(server: Server, keys: int, window_ms: int = 0) -> int:
    return int(server.bench("plant", keys=keys, window_ms=window_ms)["start_ms"])


def get_and_set(settings: Settings) -> Trial:
    key, value = describe_keys(settings.million, "k")
    get = {"GET": (f"GET {key}", bulk(32, value))}
    set_ex = {"SET EX": set_with_deadline(settings.million, "k")}
    targets = [(get, 64, 2.5), (set_ex, 64, 4), (get, 16, 1.6), (set_ex, 16, 2.3), (get, 1, 1.1),
               (set_ex, 1, 1.1)]
    jobs = [Job(operation, depth, times_faster_peer(factor), with_cpu=depth == 1)
            for operation, depth, factor in targets]
    return throughput(settings, lambda server: fill_keys(server, settings.million), jobs)


def at_rest(settings: Settings) -> Trial:
    keys = settings.million
    memory = Row(f"Resident memory a key, {amount(keys)} keys", "{:.1f} B", share_of_valkey(0.8))
    idle = Row(f"Idle with {amount(keys)} keys: share of a core", "{:.2f} %", at_most(0.3))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        empty = server.resident_bytes()
        fill_keys(server, keys)
        time.sleep(1.5)
        cpu, start = server.cpu_seconds(), time.monotonic()
        time.sleep(4 * settings.seconds)
        yield [Sample(idle, (server.cpu_seconds() - cpu) / (time.monotonic() - start) * 100),
               Sample(memory, (server.resident_bytes() - empty) / keys)]

    return Trial([memory, idle], measure)


def overhead(settings: Settings) -> Trial:
    row = Row("Bytes a key beyond its name and value", "{:.1f} B", share_of_valkey(0.5))
    # Evenly apart on a log scale, so that no server's tables are always caught full or empty.
    counts = [int(settings.million * share) for share in (0.5, 0.65, 0.85, 1.1, 1.5, 2)]

    def overheads(server: Server, value_size: int) -> Iterator[float]:
        empty, held = server.resident_bytes(), 0
        key, _ = describe_keys(counts[-1], "n")
        for count in counts:
            server.bench("load", f"SET {key} {'v' * value_size} EX 3600", OK, first=held,
                         count=count - held, connections=4, pipeline=256)
            held = count
            time.sleep(1.2)
            yield (server.resident_bytes() - empty) / count - 16 - value_size

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        figures: list[float] = []
        for value_size in 10, 32, 100, 300:
            with server.twin() as fresh:
                figures += overheads(fresh, value_size)
        yield [Sample(row, mean(figures))]

    return Trial([row], measure)


def few_due(settings: Settings) -> Trial:
    keys, window_ms = 10_000, 2000
    title = f"{amount(keys)} due among {amount(settings.million)}"
    announced = Row(f"{title}: announced", "{:,.0f}", at_least(keys))
    wrong = Row(f"{title}: early or twice", "{:,.0f}", at_most(0))
    lag = Row(f"{title}: p99 lag", "{:,.2f} ms", at_most(5))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        heard = server.bench("listen", keys=keys, window_ms=window_ms, timeout=1,
                             start_ms=plant(server, keys, window_ms))
        yield [Sample(announced, heard["announced"]), Sample(lag, heard["p99_ms"]),
               Sample(wrong, heard["early"] + heard["repeated"])]

    return Trial([announced, wrong, lag], measure, NOTIFY)


def few_due_under_load(settings: Settings) -> Trial:
    keys, window_ms = 10_000, 2000
    title = f"{amount(keys)} due while clients keep the core busy"
    announced = Row(f"{title}: announced", "{:,.0f}", at_least(keys))
    lag = Row(f"{title}: p99 lag", "{:,.2f} ms", at_most(10))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        start_ms = plant(server, keys, window_ms)
        with ThreadPoolExecutor() as pool:
            load = pool.submit(server.bench, "load", *set_with_deadline(settings.million, "k"),
                               pipeline=64, seconds=(start_ms + window_ms) / 1000 - time.time())
            heard = server.bench("listen", keys=keys, window_ms=window_ms, timeout=1,
                                 start_ms=start_ms)
            load.result()
        yield [Sample(announced, heard["announced"]), Sample(lag, heard["p99_ms"])]

    return Trial([announced, lag], measure, NOTIFY)


def mass_expiry(settings: Settings) -> list[Trial]:
    keys = 2 * settings.million
    title = f"{amount(keys)} share a deadline"
    gone = Row(f"{title}: gone after", "{:.3f} s", share_of_valkey(1 / 5))
    cpu = Row(f"{title}: CPU a key", "{:,.0f} ns", share_of_valkey(1 / 3))
    returned = Row(f"{title}: memory given back 3 s later", "{:.0f} %", at_least(80))
    latency = Row(f"{title}: p99 of GET meanwhile", "{:.3f} ms", share_of_valkey(1 / 10))
    delivered = Row(f"{title}: events read at 20 MB/s", "{:,.0f}", at_least(keys))

    def undisturbed(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        empty = server.resident_bytes()
        start_ms = plant(server, keys)
        full, cpu_before = server.resident_bytes(), server.cpu_seconds()
        drained = server.bench("drain", keys=keys, start_ms=start_ms)
        time.sleep(3)
        yield [Sample(gone, drained["gone_s"]),
               Sample(cpu, (server.cpu_seconds() - cpu_before) / keys * 1e9),
               Sample(returned, (full - server.resident_bytes()) / (full - empty) * 100)]

    def with_reader(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        drained = server.bench("drain", keys=keys, start_ms=plant(server, keys),
                               gets_per_second=10_000)
        yield [Sample(latency, drained["p99_ms"])]

    def with_subscriber(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        heard = server.bench("listen", keys=keys, start_ms=plant(server, keys),
                             bytes_per_second=20e6, timeout=20)
        yield [Sample(delivered, heard["announced"])]

    return [Trial([gone, cpu, returned], undisturbed), Trial([latency], with_reader),
            Trial([delivered], with_subscriber, NOTIFY)]


def growth(settings: Settings) -> Trial:
    keys = 10 * settings.million
    growing = Row(f"Growing to {amount(keys)} keys: worst wait", "{:.2f} ms", at_most(5))
    overwriting = Row("Growing, control: worst wait when overwriting them", "{:.2f} ms", NO_TARGET)

    def measure(server: Server, rows: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        for row in (growing, overwriting) if overwriting in rows else (growing,):
            run = server.bench("load", *set_with_deadline(keys, "n"), count=keys, connections=4,
                               pipeline=64)
            yield [Sample(row, run["worst_ms"])]

    return Trial([growing, overwriting], measure)


def trials(settings: Settings) -> list[Trial]:
    return [get_and_set(settings), few_due(settings), few_due_under_load(settings),
            *mass_expiry(settings), churn(settings), at_rest(settings), overhead(settings),
            growth(settings)]
