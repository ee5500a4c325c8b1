"""A target compares one of livechat's figures with the same figure of a peer."""

from collections.abc import Mapping
from dataclasses import dataclass

from bench.figures import Result


@dataclass(frozen=True)
class Target:
    figure: str
    factor: float
    peer: str
    more_is_better: bool = False

    def judge(self, results: Mapping[str, Result]) -> tuple[str, float | None]:
        """The verdict, and livechat's figure as a multiple of the peer's."""
        ours, theirs = results.get("livechat", Result()), results.get(self.peer, Result())
        if ours.error or ours.faults:
            return "missed", None
        mine, other = ours.median.get(self.figure), theirs.median.get(self.figure)
        if mine is None or other is None:
            return "not measured", None
        ratio = mine / other if other else None
        limit = self.factor * other
        if mine >= limit if self.more_is_better else mine <= limit:
            return "met", ratio
        return "undecided" if theirs.cut_short else "missed", ratio
