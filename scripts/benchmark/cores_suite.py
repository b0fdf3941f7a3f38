"""What more threads cost on two cores, and what that suggests for more cores."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmark.collections_suite import QUEUED, RATE_LIMIT, digest, load_scripts
from benchmark.durability_suite import await_snapshot, logged
from benchmark.keys_suite import fill_keys
from benchmark.server import LOOPBACK, PROGRAMS, Failure, Server
from benchmark.targets import NO_TARGET, Target, at_most
from benchmark.throughput import OK, bulk, describe_keys, set_with_deadline
from benchmark.trial import Row, Sample, Settings, Trial

ORDER_BENCH = "mayfly-order-bench"
MANY_CORES = 8, 64
#: Enough to fill a batch at pipeline 64.
CONNECTIONS_A_THREAD = 16
SUBSCRIBERS = 1000

#: A thread's name and its CPU seconds.
Threads = Sequence[tuple[str, float]]


def own_row(name: str, unit: str, target: Target = NO_TARGET) -> Row:
    return Row(name, unit, target, mayfly_only=True)


def with_threads(count: int) -> tuple[str, str]:
    return "--threads", str(count)


def get_and_set(settings: Settings) -> dict[str, Sequence[str]]:
    key, value = describe_keys(settings.million, "k")
    return {"GET": (f"GET {key}", bulk(32, value)),
            "SET EX": set_with_deadline(settings.million, "k")}


def second_thread(settings: Settings) -> Trial:
    cases = {
        (steps, depth): [
            *(own_row(f"{name}, pipeline {depth}: CPU a request, {count}", "{:,.0f} ns")
              for count in ("1 thread", "2 threads")),
            own_row(f"{name}, pipeline {depth}: the second thread adds", "{:.0f} %",
                    at_most(30) if depth == 64 else NO_TARGET)]
        for depth in (1, 16, 64) for name, steps in get_and_set(settings).items()}

    def cost(server: Server, steps: Sequence[str], depth: int) -> float:
        run = server.bench("load", *steps, pipeline=depth, seconds=settings.seconds / 4)
        return run["server_cpu_s"] / run["operations"] * 1e9

    def measure(single: Server, wanted: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        with single.twin(with_threads(2)) as double:
            for server in single, double:
                fill_keys(server, settings.million)
            for case, rows in [*cases.items()] * 2 * settings.repeats:
                if set(rows) & set(wanted):
                    one, two = cost(single, *case), cost(double, *case)
                    yield [*map(Sample, rows, (one, two, (two / one - 1) * 100))]

    return Trial([row for rows in cases.values() for row in rows], measure, with_threads(1),
                 share_cores=True)


def at_rest(settings: Settings, threads: int) -> Trial:
    idle = own_row(f"{threads} threads, idle: share of a core", "{:.2f} %", at_most(threads / 16))
    light = own_row(f"{threads} threads, 1,000 GETs a second: share of a core", "{:.2f} %",
                    at_most(10))

    def share_during(server: Server, activity: Callable[[], None]) -> float:
        cpu, start = server.cpu_seconds(), time.monotonic()
        activity()
        return (server.cpu_seconds() - cpu) / (time.monotonic() - start) * 100

    def trickle(connections: Sequence[socket.socket]) -> None:
        start = time.monotonic()
        for number in range(int(2000 * settings.seconds)):
            connection = connections[number % len(connections)]
            connection.sendall(b"GET key:%012d\r\n" % number)
            connection.recv(4096)
            time.sleep(max(0, start + number / 1000 - time.monotonic()))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(server, settings.million)
        connections = [socket.create_connection((LOOPBACK, server.port)) for _ in range(threads)]
        time.sleep(settings.seconds)
        yield [Sample(idle, share_during(server, lambda: time.sleep(2 * settings.seconds))),
               Sample(light, share_during(server, lambda: trickle(connections)))]

    return Trial([idle, light], measure, with_threads(threads), share_cores=True)


def time_order(name: str) -> float:
    """Seconds for one use of the ticket counter or of a frontier."""
    result = subprocess.run([PROGRAMS / ORDER_BENCH, f"--benchmark_filter=^{name}/",
                             "--benchmark_format=json"], capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(result.stderr.strip())
    return float(json.loads(result.stdout)["benchmarks"][0]["real_time"]) / 1e9


def frontiers(settings: Settings) -> Trial:
    rows = {own_row(f"A look at the frontier of {cores} cores", "{:,.0f} ns"): cores
            for cores in MANY_CORES}

    def measure(_: Server, wanted: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        for row in [*wanted] * settings.repeats:
            # Google Benchmark divides by the number of threads, though each look is timed alone.
            yield [Sample(row, 2 * time_order(f"frontier<{rows[row]}>") * 1e9)]

    return Trial(list(rows), measure)


def threads_of(server: Server) -> Mapping[str, tuple[str, float]]:
    return {task.name: ((task / "comm").read_text().strip(),
                        int((task / "schedstat").read_text().split()[0]) / 1e9)
            for task in Path(f"/proc/{server.process.pid}/task").iterdir()}


@dataclass(frozen=True)
class Work:
    """A load, and the shared part that it leans on most."""

    name: str
    #: Returns how many requests it made.
    run: Callable[[Server], float]
    part: str
    #: The seconds of that part which so many requests took.
    part_seconds: Callable[[Threads, float], float]
    flags: Sequence[str] = ()
    with_caf: bool = False


def works(settings: Settings, cores: int) -> list[Work]:
    def load(depth: int, *steps: str) -> Callable[[Server], float]:
        return lambda server: server.bench(
            "load", *steps, pipeline=depth, connections=CONNECTIONS_A_THREAD * cores,
            seconds=settings.seconds)["operations"]

    def from_peers(depth: int) -> Callable[[Server], float]:
        def run(server: Server) -> float:
            with ThreadPoolExecutor(cores) as pool:
                runs = [pool.submit(server.caf_bench, "load", *get, pipeline=depth,
                                    seconds=settings.seconds) for _ in range(cores)]
            return sum(run.result()["operations"] for run in runs)
        return run

    def publish(server: Server) -> float:
        return SUBSCRIBERS * server.bench(
            "load", "PUBLISH news " + "v" * 32, rf":{SUBSCRIBERS}\r\n",
            "--subscription=SUBSCRIBE news", subscribers=SUBSCRIBERS, connections=1, pipeline=64,
            seconds=settings.seconds)["operations"]

    def tickets(depth: int) -> Callable[[Threads, float], float]:
        # The best of three, since a thread that loses its core stalls the other.
        return lambda _, requests: min(map(time_order, ["ticket"] * 3)) * requests / depth

    def log_writer(threads: Threads, _: float) -> float:
        return dict(threads)["log"]

    def all_threads(threads: Threads, _: float) -> float:
        return sum(seconds for _, seconds in threads)

    def busiest_thread(threads: Threads, _: float) -> float:
        return max(seconds for _, seconds in threads)

    get, set_ex = get_and_set(settings).values()
    payer, payee = (f"acc:{{{name}:{settings.million // 10}}}" for name in "ab")
    transfer = ("MULTI", OK, f"DECRBY {payer} 1", QUEUED, f"INCRBY {payee} 1", QUEUED, "EXEC",
                r"*2\r\n:")
    script = f"EVALSHA {digest(RATE_LIMIT)} 1 {payer} 3600", ":"
    return [
        Work("GET, pipeline 1", load(1, *get), "ticket counter", tickets(1)),
        Work("GET, pipeline 64", load(64, *get), "ticket counter", tickets(64)),
        Work("SET EX, pipeline 64", load(64, *set_ex), "ticket counter", tickets(64)),
        Work("SET EX with the log, pipeline 64", load(64, *set_ex), "log writer", log_writer,
             logged("everysec")),
        Work("MULTI on two keys, pipeline 16", load(16, *transfer), "coordinator", all_threads),
        Work("a script, pipeline 64", load(64, *script), "coordinator", all_threads),
        Work("CAF, single calls", from_peers(1), "gateway", busiest_thread, with_caf=True),
        Work("CAF, batches of 64", from_peers(64), "gateway", busiest_thread, with_caf=True),
        Work(f"deliveries to {SUBSCRIBERS:,} subscribers", publish, "publisher's core",
             busiest_thread),
    ]


def estimate(settings: Settings, cores: int, work: Work) -> Trial:
    """`cores` threads share two cores. With one each they would go as fast as their CPU time
    allows, unless the shared part is slower."""
    rows = [own_row(f"{cores} threads, {work.name}: CPU a request", "{:,.0f} ns"),
            own_row(f"{cores} threads, {work.name}: ceiling of the {work.part}", "{:,.2f} M/s"),
            own_row(f"{cores} cores, {work.name}: ESTIMATE", "{:,.2f} M/s")]

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        load_scripts(server)
        fill_keys(server, settings.million)
        await_snapshot(server)
        before = threads_of(server)
        requests = work.run(server)
        threads = [(name, seconds - before.get(task, (name, 0))[1])
                   for task, (name, seconds) in threads_of(server).items()]
        cost = sum(seconds for _, seconds in threads) / requests
        ceiling = requests / work.part_seconds(threads, requests)
        yield [*map(Sample, rows, (cost * 1e9, ceiling / 1e6, min(cores / cost, ceiling) / 1e6))]

    return Trial(rows, measure, (*with_threads(cores), *work.flags), share_cores=True,
                 with_caf=work.with_caf)


def trials(settings: Settings) -> list[Trial]:
    return [second_thread(settings), *(at_rest(settings, threads) for threads in MANY_CORES),
            frontiers(settings),
            *(estimate(settings, cores, work) for cores in MANY_CORES
              for work in works(settings, cores))]
