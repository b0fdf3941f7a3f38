"""What a row's figure is held against."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass

#: Picks the figure to compare with from those of the peers, or None if one is missing.
Basis = Callable[[Mapping[str, float]], float | None]


def valkey(peers: Mapping[str, float]) -> float | None:
    return peers.get("valkey")


def highest(peers: Mapping[str, float]) -> float | None:
    return max(peers.values(), default=None)


def lowest(peers: Mapping[str, float]) -> float | None:
    return min(peers.values(), default=None)


@dataclass(frozen=True)
class Target:
    text: str = ""
    holds: Callable[[float, float], bool] | None = None
    bound: float = 1
    #: With a basis, the bound is on the ratio to it; without, on the figure itself.
    basis: Basis | None = None

    def ratio(self, figure: float, peers: Mapping[str, float]) -> float | None:
        other = self.basis(peers) if self.basis else None
        return figure / other if other else None

    def verdict(self, figure: float, peers: Mapping[str, float]) -> str:
        judged = self.ratio(figure, peers) if self.basis else figure
        if judged is None or self.holds is None:
            return ""
        return "met" if self.holds(judged, self.bound) else "MISSED"


NO_TARGET = Target()
AHEAD = Target("ahead of both", operator.gt, 1, highest)


def times_faster_peer(factor: float) -> Target:
    return Target(f"≥ {factor:g}x faster peer", operator.ge, factor, highest)


def times_valkey(factor: float) -> Target:
    return Target(f"≥ {factor:g}x Valkey", operator.ge, factor, valkey)


def share_of_valkey(share: float) -> Target:
    return Target(f"≤ {share:.2g}x Valkey", operator.le, share, valkey)


def at_most(bound: float) -> Target:
    return Target(f"≤ {bound:,}", operator.le, bound)


def at_least(bound: float) -> Target:
    return Target(f"≥ {bound:,}", operator.ge, bound)
