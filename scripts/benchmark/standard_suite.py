"""The tests of valkey-benchmark, as a check on the figures of mayfly-bench."""

import csv
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmark.server import LOOPBACK, Failure, Server, pinned, script
from benchmark.targets import AHEAD, times_faster_peer
from benchmark.trial import Row, Sample, Settings, Trial

#: In its own order, in which each pop follows the test that adds.
TESTS = "INCR LPUSH RPOP SADD HSET SPOP ZADD ZPOPMIN MSET XADD".split()


def rate(server: Server, test: str, requests: int) -> float:
    program = Path(script("peers", "valkey")).with_name("valkey-benchmark")
    command = [str(program), "-h", LOOPBACK, "-p", str(server.port), "-P", "32", "-r", "500000",
               "-n", str(requests), "-t", test, "--csv"]
    result = subprocess.run(pinned(server.client_cores, command), capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(result.stderr.strip())
    return float(next(csv.DictReader(result.stdout.splitlines()))["rps"])


def trials(settings: Settings) -> list[Trial]:
    title = "valkey-benchmark -P 32 -r 500000"
    rows = {test: Row(f"{title}: {test}", "{:.3f} M/s", AHEAD) for test in TESTS}
    mean = Row(f"{title}: geometric mean", "{:.3f} M/s", times_faster_peer(1.5),
               mean_of=tuple(rows.values()))

    def measure(server: Server, wanted: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        for _ in range(settings.repeats):
            server.ask("FLUSHALL SYNC")
            for test, row in rows.items():
                if row in wanted or mean in wanted:
                    requests = settings.million // (10 if test == "MSET" else 2)
                    yield [Sample(row, rate(server, test, requests) / 1e6)]

    return [Trial([*rows.values(), mean], measure)]
