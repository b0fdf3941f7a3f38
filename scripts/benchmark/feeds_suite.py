"""Feeds. The peers have none, so they do the nearest thing that they can."""

from collections.abc import Iterator, Sequence

from benchmark.keys_suite import NOTIFY, fill_keys, plant
from benchmark.server import Failure, Server
from benchmark.targets import NO_TARGET, at_least, at_most, share_of_valkey
from benchmark.throughput import OK, amount, set_with_deadline
from benchmark.trial import Row, Sample, Settings, Trial


def create_feed(server: Server) -> None:
    server.fill(1, "FEED.CREATE due MATCH due:* WITHVALUES", OK, "XGROUP CREATE due bench 0", OK)


def blocked_reader(settings: Settings, durable: bool) -> Trial:
    keys, window_ms = 10_000, 2000
    title = f"{'Durable feed' if durable else 'Feed'}, {amount(keys)} due among " + amount(
        settings.million)
    lag = Row(f"{title}: p99 to a blocked reader", "{:,.2f} ms",
              NO_TARGET if durable else at_most(5), mayfly_only=durable)
    sync = Row("Durable feed, control: p99 of a lone SET", "{:,.2f} ms", NO_TARGET,
               mayfly_only=True)

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        if server.is_mayfly:
            create_feed(server)
        heard = server.bench("listen", *(["--feed=due"] if server.is_mayfly else []), keys=keys,
                             window_ms=window_ms, timeout=1,
                             start_ms=plant(server, keys, window_ms))
        if server.is_mayfly and (heard["announced"] < keys or heard["early"] + heard["repeated"]):
            raise Failure(f"the feed's entries were missing, early or repeated: {heard}")
        yield [Sample(lag, heard["p99_ms"])]
        if durable:
            writes = server.bench("load", "SET lone 1", OK, count=1000, connections=1, pipeline=1)
            yield [Sample(sync, writes["p99_ms"])]

    if durable:
        return Trial([lag, sync], measure, ("--appendonly", "yes"))
    return Trial([lag], measure, NOTIFY)


def mass_expiry(settings: Settings) -> Trial:
    keys = 2 * settings.million
    gone = Row(f"{amount(keys)} due at once, into a feed with values (peers: no events)",
               "{:.3f} s", share_of_valkey(1))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        if server.is_mayfly:
            create_feed(server)
        drained = server.bench("drain", keys=keys, start_ms=plant(server, keys))
        if server.is_mayfly:
            server.fill(1, "XLEN due", rf":{keys}\r\n")
        yield [Sample(gone, drained["gone_s"])]

    return Trial([gone], measure)


def idle_feeds(settings: Settings) -> Trial:
    definitions = {"event": "ON expired", "prefix": "ON set MATCH key:{n:100}:*",
                   "suffix": "ON set MATCH *:{n:100}:cart"}
    rows = {Row(f"SET with 100 feeds for another {what}, against none", "{:.0f} %", at_least(90),
                mayfly_only=True): definition for what, definition in definitions.items()}

    def speed(server: Server) -> float:
        run = server.bench("load", *set_with_deadline(settings.million, "k"), pipeline=64,
                           seconds=settings.seconds)
        return run["operations"] / run["elapsed_s"]

    def measure(server: Server, wanted: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        for row in list(wanted) * settings.repeats:
            without = speed(server)
            server.fill(100, "FEED.CREATE feed:{n:100} " + rows[row], OK)
            share = speed(server) / without * 100
            server.fill(100, "XLEN feed:{n:100}", r":0\r\n", "FEED.DROP feed:{n:100}", r":1\r\n")
            yield [Sample(row, share)]

    return Trial(list(rows), measure)


def trials(settings: Settings) -> list[Trial]:
    return [blocked_reader(settings, durable=False), blocked_reader(settings, durable=True),
            mass_expiry(settings), idle_feeds(settings)]
