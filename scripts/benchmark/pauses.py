"""How long clients wait while one huge collection is cut down, falls due or is saved."""

import operator
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmark.collections_suite import HASH, LIST, SORTED_SET, VALUE, Collections
from benchmark.durability_suite import SNAPSHOTS_ONLY, await_snapshot
from benchmark.server import Failure, Server
from benchmark.targets import Target, lowest
from benchmark.throughput import OK, amount
from benchmark.trial import Row, Sample, Settings, Trial

SHORTEST = Target("≤ 1x faster peer", operator.le, 1, lowest)
KEY = "col:000000000000"


def worst_wait(server: Server, probe: Sequence[str], work: Callable[[], None]) -> float:
    """The longest round trip of `probe`, repeated on one connection for as long as `work` runs."""
    def work_soon() -> None:
        time.sleep(0.05)
        work()

    worst = 0.0
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work_soon)
        while not working.done():
            worst = max(worst, server.bench("load", *probe, connections=1, seconds=0.3)["worst_ms"])
    working.result()
    return worst


def pause(title: str, measure: Callable[[Server], float]) -> Trial:
    row = Row(title, "{:.1f} ms", SHORTEST)

    def once(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        yield [Sample(row, measure(server))]

    return Trial([row], once, SNAPSHOTS_ONLY)


def cut(title: str, fill: Callable[[Server], None], command: str, reply: str) -> Trial:
    def measure(server: Server) -> float:
        fill(server)
        return server.bench("load", command, reply, connections=1, count=1)["worst_ms"]

    return pause(title, measure)


def cuts(size: int) -> list[Trial]:
    def fill_stream(server: Server) -> None:
        server.fill(size, f"XADD {KEY} * body {VALUE}", "$")

    def fill_group(server: Server) -> None:
        fill_stream(server)
        server.fill(1, f"XGROUP CREATE {KEY} workers 0", OK)
        server.fill(size // 1000,
                    f"XREADGROUP GROUP workers first COUNT 1000 STREAMS {KEY} >", "*1")

    scores, most = Collections(SORTED_SET, 1, size), size * 9 // 10
    of_all = f"of {amount(size)}"
    return [
        *(cut(f"ZREMRANGEBYRANK, {amount(count)} {of_all}", scores.fill,
              f"ZREMRANGEBYRANK {KEY} 1 {count}", f":{count}") for count in (size // 2, most)),
        cut(f"LTRIM, {amount(most)} {of_all}", Collections(LIST, 1, size).fill,
            f"LTRIM {KEY} {most} -1", OK),
        cut(f"XTRIM, {amount(most)} {of_all}", fill_stream, f"XTRIM {KEY} MAXLEN {size - most}",
            f":{most}"),
        cut(f"XGROUP DESTROY, {amount(size)} pending", fill_group, f"XGROUP DESTROY {KEY} workers",
            ":1"),
    ]


def fields_fall_due(size: int) -> Trial:
    def measure(server: Server) -> float:
        deadline = time.time() + 0.5 + 2.5 * size / 1e6
        server.fill(1, f"HSET {KEY} lasting {VALUE}", ":1")
        server.fill(size // 10, f"HSETEX {KEY} PXAT {int(deadline * 1000)} FIELDS 10 "
                    + " ".join(f"{digit}:{{n:{size}}} {VALUE}" for digit in range(10)), ":1")
        if time.time() > deadline - 0.1:
            raise Failure("the fields fell due before all were written")
        time.sleep(deadline - 0.1 - time.time())
        return worst_wait(server, (f"HGET {KEY} lasting", "$32"), lambda: time.sleep(0.5))

    return pause(f"{amount(size)} fields of a hash share a deadline: worst wait of HGET", measure)


def snapshot(size: int) -> Trial:
    def measure(server: Server) -> float:
        def save() -> None:
            server.ask("BGSAVE")
            await_snapshot(server)

        Collections(HASH, 1, size).fill(server)
        return worst_wait(server, ("GET other", "$-1"), save)

    return pause(f"Snapshot of a hash of {amount(size)} fields: worst wait of GET", measure)


def trials(settings: Settings) -> list[Trial]:
    return [*cuts(settings.million), fields_fall_due(settings.million), snapshot(settings.million)]
