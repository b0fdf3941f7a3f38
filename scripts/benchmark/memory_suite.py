"""Life at the memory limit."""

from collections.abc import Iterator, Sequence

from benchmark.server import Server
from benchmark.targets import NO_TARGET, at_least, at_most, times_valkey
from benchmark.trial import Row, Sample, Settings, Trial

MEGABYTE = 10**6
LIMIT = 100 * MEGABYTE
OK = r"+OK\r\n"


def limited(limit: int, policy: str) -> tuple[str, ...]:
    return "--maxmemory", str(limit), "--maxmemory-policy", policy


def write(server: Server, prefix: str, value_size: int, total_bytes: int) -> None:
    server.bench("load", f"SET {prefix}:{{n:1000000000}} {'v' * value_size}", OK,
                 count=total_bytes // value_size, connections=16,
                 pipeline=min(64, 1 + 20_000 // value_size))


def capacity() -> Trial:
    held = Row("10 kB values held in 100 MB", "{:.1f} MB", at_least(75))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        count = 0
        while server.ask(f"SET key:{count} {'v' * 10_000}") == "+OK":
            count += 1
        yield [Sample(held, count * 10_000 / MEGABYTE)]

    return Trial([held], measure, limited(LIMIT, "noeviction"))


def resident(title: str, policy: str, sizes: Sequence[int], *flags: str) -> Trial:
    peak = Row(f"Peak resident growth at 100 MB, {title}", "{:.0f} MB", at_most(115))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        empty = server.resident_bytes()
        for phase, size in enumerate(sizes):
            write(server, str(phase), size, LIMIT * (1 if size < 1000 else 3))
        yield [Sample(peak, (server.peak_resident_bytes() - empty) / MEGABYTE)]

    return Trial([peak], measure, (*limited(LIMIT, policy), *flags))


def hit_rate(settings: Settings, policy: str) -> Trial:
    rate = Row(f"Hit rate in 30 MB, Zipf keys, {policy}", "{:.1f} %", times_valkey(1))
    speed = Row(f"Lookups a second meanwhile, {policy}", "{:,.0f}", NO_TARGET)
    key = "key:{zipf:5000000}"
    steps = f"GET {key}", "$", f"SETNX {key} {'v' * 200}", ":"

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        count = 2 * settings.million
        server.bench("load", *steps, count=count, connections=4, pipeline=32)
        server.ask("CONFIG RESETSTAT")
        run = server.bench("load", *steps, first=count, count=count, connections=4, pipeline=32)
        yield [Sample(rate, server.info("keyspace_hits") / count * 100),
               Sample(speed, run["operations_per_s"])]

    return Trial([rate, speed], measure, limited(30 * MEGABYTE, policy))


def trials(settings: Settings) -> list[Trial]:
    shifting = 100, 10_000, 300, 3000
    return [capacity(),
            resident("1 kB values", "allkeys-lru", [1000]),
            resident("shifting sizes", "allkeys-random", shifting),
            resident("shifting sizes, durable", "allkeys-random", shifting,
                     "--appendonly", "yes", "--appendfsync", "always"),
            hit_rate(settings, "allkeys-lru"), hit_rate(settings, "allkeys-lfu")]
