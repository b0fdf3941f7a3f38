"""Trials of operations a second. An operation is the steps that `mayfly-bench load` takes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmark.server import Figures, Server
from benchmark.targets import Target, lowest
from benchmark.trial import Row, Sample, Settings, Trial

OK = r"+OK\r\n"
#: Pads a 12-digit placeholder to a value of 32 bytes.
PADDING = "v" * 20


def bulk(size: int, text: str = "") -> str:
    """A string reply; without `text`, any of that size."""
    return rf"${size}\r\n{text or '?' * size}\r\n"


def amount(count: int) -> str:
    return f"{count // 10**6}M" if count % 10**6 == 0 else f"{count:,}"


def describe_keys(count: int, order: str) -> tuple[str, str]:
    """A 16-byte name, and a 32-byte value that belongs to that name alone."""
    number = f"{{{order}:{count}}}"
    return f"key:{number}", PADDING + number


def set_with_deadline(count: int, order: str) -> tuple[str, str]:
    return "SET {} {} EX 3600".format(*describe_keys(count, order)), OK


@dataclass(frozen=True)
class Job:
    """Named operations. Several run in alternate short rounds, in which each undoes the last."""

    operations: Mapping[str, Sequence[str]]
    pipeline: int
    target: Target
    with_cpu: bool = False
    #: Mayfly gets them from a CAF actor, and the peers as usual.
    over_caf: bool = False
    in_thousands: bool = False

    def rows(self, name: str) -> list[Row]:
        title = f"{name}, pipeline {self.pipeline}"
        speed = Row(title, "{:,.1f} k/s" if self.in_thousands else "{:.3f} M/s", self.target)
        cpu = Row(f"{title}: server CPU a request", "{:.2f} µs", Target(basis=lowest))
        return [speed, cpu] if self.with_cpu else [speed]

    def all_rows(self) -> list[Row]:
        return [row for name in self.operations for row in self.rows(name)]

    def samples(self, name: str, runs: Sequence[Figures]) -> list[Sample]:
        total = {figure: sum(run[figure] for run in runs) for figure in runs[0]}
        speed, *cpu = self.rows(name)
        unit = 1e3 if self.in_thousands else 1e6
        return [Sample(speed, total["operations"] / total["elapsed_s"] / unit,
                       total["client_cpu_s"] / total["elapsed_s"]),
                *(Sample(row, total["server_cpu_s"] / total["operations"] * 1e6) for row in cpu)]


class Timer:
    """Times jobs on one server, never giving two rounds the same operation numbers."""

    def __init__(self, server: Server, settings: Settings) -> None:
        self.server = server
        self.settings = settings
        self.first = 0

    def time(self, job: Job) -> list[Sample]:
        runs: dict[str, list[Figures]] = {name: [] for name in job.operations}
        length = {"seconds": self.settings.seconds}
        if len(runs) > 1:
            length = {"count": self.settings.million // (10 if job.pipeline > 1 else 50)}
        client = self.server.bench
        if job.over_caf and self.server.caf_port:
            client = self.server.caf_bench
        spent = 0.0
        while spent < self.settings.seconds * len(runs):
            for name, steps in job.operations.items():
                run = client("load", *steps, pipeline=job.pipeline, first=self.first, **length)
                runs[name].append(run)
                spent += run["elapsed_s"]
            self.first += int(run["operations"])
        return [sample for name in runs for sample in job.samples(name, runs[name])]


def throughput(settings: Settings, preload: Callable[[Server], None], jobs: Sequence[Job],
               share_cores: bool = False) -> Trial:
    def measure(server: Server, rows: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        preload(server)
        timer = Timer(server, settings)
        for job in jobs:
            if set(job.all_rows()) & set(rows):
                for _ in range(settings.repeats):
                    yield timer.time(job)

    return Trial([row for job in jobs for row in job.all_rows()], measure, share_cores=share_cores)
