"""What a scrape every second and an open page cost the clients."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from benchmark.keys_suite import fill_keys
from benchmark.server import LOOPBACK, Failure, Figures, Server, free_port
from benchmark.targets import NO_TARGET, at_least, at_most
from benchmark.throughput import amount, bulk, describe_keys, set_with_deadline
from benchmark.trial import Row, Sample, Settings, Trial

#: What the page asks every second: as it opens, and with a filter on every change.
PAGE = "/state?match=*&events=expired%2Chexpired%2Cevicted"
PAGE_ON_EVERY_CHANGE = "/state?match=*user%3A42*&events=all"
TURNS_A_SECOND = 8


class Watched:
    """A server with an HTTP port."""

    def __init__(self, server: Server, connection: HTTPConnection) -> None:
        self.server = server
        self.connection = connection

    def fetch(self, path: str) -> bytes:
        self.connection.request("GET", path)
        response = self.connection.getresponse()
        if response.status != 200:
            raise Failure(f"{path} gave {response.status}")
        return response.read()

    def load(self, steps: Sequence[str], paths: Sequence[str], **options: float) -> Figures:
        """Asks for the paths in the middle of the load."""
        with ThreadPoolExecutor() as pool:
            run = pool.submit(self.server.bench, "load", *steps, **options)
            time.sleep(options["seconds"] / 2)
            for path in paths:
                self.fetch(path)
            return run.result()


@contextmanager
def watched_twin(server: Server, keys: int) -> Iterator[Watched]:
    port = free_port()
    with server.twin(["--http-port", str(port)]) as twin:
        fill_keys(twin, keys)
        with closing(HTTPConnection(LOOPBACK, port, timeout=10)) as connection:
            yield Watched(twin, connection)


def get(keys: int) -> tuple[str, str]:
    key, value = describe_keys(keys, "k")
    return f"GET {key}", bulk(32, value)


def rate_when_watched(settings: Settings, name: str, steps: Sequence[str], page: str) -> Trial:
    """A count and a tail outlast the request that began them, so one server cannot alternate.

    It takes short turns with a control instead, first unwatched and then watched. The control
    cancels the machine's drift, and the first half cancels any difference between the two.
    """
    row = Row(f"{name}, with scrapes and the page: share of the rate without", "{:.1f} %",
              at_least(97), mayfly_only=True)

    def against(control: Server, watched: Watched, paths: Sequence[str]) -> float:
        options = {"pipeline": 64, "seconds": 1 / TURNS_A_SECOND}
        rates = [0.0, 0.0]
        for turn in range(round(2 * settings.seconds * settings.repeats * TURNS_A_SECOND) or 1):
            with control.turn():
                without = control.bench("load", *steps, **options)
            with watched.server.turn():
                run = watched.load(steps, () if turn % TURNS_A_SECOND else paths, **options)
            for side, figures in enumerate((without, run)):
                rates[side] += figures["operations"] / figures["elapsed_s"]
        return rates[1] / rates[0]

    def measure(control: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        fill_keys(control, settings.million)
        with watched_twin(control, settings.million) as watched:
            unwatched = against(control, watched, ())
            share = against(control, watched, (page, "/metrics")) / unwatched
        yield [Sample(row, share * 100)]

    return Trial([row], measure)


def forecasting(settings: Settings) -> Trial:
    keys = 10 * settings.million
    title = f"Forecasting {amount(keys)} keys"
    worst = Row(f"{title}: worst wait of GET", "{:.2f} ms", at_most(5), mayfly_only=True)
    control = Row("Forecasting, control: worst wait with no page open", "{:.2f} ms", NO_TARGET,
                  mayfly_only=True)
    took = Row(f"{title}: a count beside busy clients", "{:.0f} s", NO_TARGET, mayfly_only=True)

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        with watched_twin(server, keys) as watched:
            def worst_in_a_second(*paths: str) -> float:
                return watched.load(get(keys), paths, connections=1, pipeline=1,
                                    seconds=1)["worst_ms"]

            unwatched = [worst_in_a_second() for _ in range(settings.repeats)]
            waits = [worst_in_a_second(PAGE, "/metrics")]
            while json.loads(watched.fetch(PAGE))["forecast"]["views"] is None:
                waits.append(worst_in_a_second(PAGE, "/metrics"))
        yield [Sample(worst, max(waits)), Sample(control, max(unwatched)), Sample(took, len(waits))]

    return Trial([worst, control, took], measure)


def trials(settings: Settings) -> list[Trial]:
    set_ex = set_with_deadline(settings.million, "k")
    return [rate_when_watched(settings, "GET", get(settings.million), PAGE),
            rate_when_watched(settings, "SET EX", set_ex, PAGE),
            rate_when_watched(settings, "SET EX, tailing every change", set_ex,
                              PAGE_ON_EVERY_CHANGE),
            forecasting(settings)]
