"""Rows, the trials that measure them, and the order in which servers take turns."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from benchmark.server import Failure, Server, running
from benchmark.targets import Target


@dataclass(frozen=True)
class Settings:
    seconds: float
    repeats: int
    #: What stands for a million keys or members.
    million: int


@dataclass(frozen=True)
class Row:
    name: str
    #: A format for one figure, with its unit.
    unit: str
    target: Target
    mayfly_only: bool = False
    #: Rows whose geometric mean it is, in figures and in ratio. It then has no samples.
    mean_of: tuple["Row", ...] = ()


@dataclass(frozen=True)
class Sample:
    row: Row
    value: float
    #: The share of a core that the client used, where it could be the limit.
    client_cpu: float | None = None


@dataclass(frozen=True)
class Trial:
    """Work on a fresh server. At each yield of `measure`, the next server takes its turn."""

    rows: Sequence[Row]
    #: Is given the rows that were asked for, and may leave out the work of the others.
    measure: Callable[[Server, Sequence[Row]], Iterator[Sequence[Sample]]]
    flags: Sequence[str] = ()
    share_cores: bool = False
    #: Whether Mayfly opens its CAF port.
    with_caf: bool = False


@dataclass
class Results:
    samples: dict[tuple[Row, str], list[Sample]] = field(default_factory=lambda: defaultdict(list))
    failed: bool = False

    def add(self, trial: Trial, rows: Sequence[Row], commands: Mapping[str, Sequence[str]]) -> None:
        with ExitStack() as stack:
            turns = {}
            for name, command in commands.items():
                if name != "mayfly" and all(row.mayfly_only for row in rows):
                    continue
                server = stack.enter_context(running([*command, *trial.flags], trial.share_cores,
                                                     trial.with_caf and name == "mayfly"))
                turns[name] = server, trial.measure(server, rows)
            while turns:
                turns = {name: turn for name, turn in turns.items() if self._take(name, *turn)}

    def _take(self, name: str, server: Server, steps: Iterator[Sequence[Sample]]) -> bool:
        """Gives a server one turn, and says whether it wants another."""
        try:
            with server.turn():
                samples = next(steps, None)
        except Failure as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            self.failed = True
            return False
        for sample in samples or ():
            self.samples[sample.row, name].append(sample)
        return samples is not None
