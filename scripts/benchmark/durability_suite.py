"""The log, snapshots and restarts."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchmark.keys_suite import fill_keys
from benchmark.server import Failure, Figures, Server
from benchmark.targets import NO_TARGET, at_least, at_most, share_of_valkey, times_valkey
from benchmark.throughput import Job, amount, bulk, describe_keys, set_with_deadline, throughput
from benchmark.trial import Row, Sample, Settings, Trial

#: Rules that never fall due, so that the only snapshots are those that a trial asks for.
SNAPSHOTS_ONLY = ("--save", "86400 1")


def logged(policy: str) -> tuple[str, ...]:
    return "--appendonly", "yes", "--appendfsync", policy


def writes(settings: Settings, policy: str, factors: dict[int, float]) -> Trial:
    operation = {f"SET EX, appendfsync {policy}": set_with_deadline(settings.million, "k")}
    jobs = [Job(operation, depth, times_valkey(factor)) for depth, factor in factors.items()]

    def preload(server: Server) -> None:
        fill_keys(server, settings.million)
        await_snapshot(server)

    return replace(throughput(settings, preload, jobs), flags=logged(policy))


def await_snapshot(server: Server) -> None:
    while "_in_progress:1" in server.ask("INFO persistence"):
        time.sleep(0.01)


def reads(settings: Settings) -> Trial:
    share = Row("GET, pipeline 64: speed with the log on, of that with it off", "{:.0f} %",
                at_least(97))
    key, value = describe_keys(settings.million, "k")

    def speed(server: Server) -> float:
        return server.bench("load", f"GET {key}", bulk(32, value), pipeline=64,
                            seconds=settings.seconds / 5)["operations_per_s"]

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        with server.twin(logged("always")) as durable:
            for each in server, durable:
                fill_keys(each, settings.million)
                await_snapshot(each)
            samples = [Sample(share, speed(durable) / speed(server) * 100)
                       for _ in range(3 * settings.repeats)]
        yield samples

    return Trial([share], measure)


def snapshot_and_restart(settings: Settings) -> Trial:
    keys = 5 * settings.million
    title = f"Snapshot of {amount(keys)} keys under writes"
    latency = Row(f"{title}: p99 latency", "{:.2f} ms", share_of_valkey(1))
    worst = Row(f"{title}: worst wait", "{:.1f} ms", NO_TARGET)
    memory = Row(f"{title}: more memory", "{:.1f} %", at_most(10))
    length = Row(f"{title}: done after", "{:.2f} s", NO_TARGET)
    restart = Row(f"Restart with {amount(keys)} keys", "{:.2f} s", share_of_valkey(0.5))

    def watch_snapshot(server: Server) -> tuple[float, int]:
        """Starts one, and returns how long it took and the most memory in use meanwhile."""
        time.sleep(0.05)
        start, most = time.monotonic(), 0
        server.ask("BGSAVE")
        while "rdb_bgsave_in_progress:1" in server.ask("INFO persistence"):
            most = max(most, server.family_bytes())
            time.sleep(0.1)
        return time.monotonic() - start, most

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, keys)
        before = server.family_bytes()
        runs: list[Figures] = []
        with ThreadPoolExecutor() as pool:
            watch = pool.submit(watch_snapshot, server)
            while not watch.done():
                runs.append(server.bench("load", *set_with_deadline(keys, "k"), seconds=0.5,
                                         first=len(runs) * keys))
        seconds, most = watch.result()
        # The last run outlasts the snapshot.
        yield [*(Sample(latency, run["p99_ms"]) for run in runs[:-1] or runs),
               Sample(worst, max(run["worst_ms"] for run in runs)),
               Sample(memory, max(most - before, 0) / before * 100), Sample(length, seconds)]

        server.process.kill()
        server.process.wait()
        start = time.monotonic()
        with server.twin(folder=server.folder) as again:
            while (size := again.ask("DBSIZE")).startswith("-LOADING"):
                time.sleep(0.005)
            seconds = time.monotonic() - start
        if size != f":{keys}":
            raise Failure(f"DBSIZE is {size} after the restart")
        yield [Sample(restart, seconds)]

    return Trial([latency, worst, memory, length, restart], measure, SNAPSHOTS_ONLY)


def trials(settings: Settings) -> list[Trial]:
    return [writes(settings, "always", {1: 1.5, 64: 2}), writes(settings, "everysec", {64: 2}),
            reads(settings), snapshot_and_restart(settings)]
