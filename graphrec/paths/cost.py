"""Estimate what a path costs before anything is counted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphrec.errors import PathError
from graphrec.kernels.arrays import Floats
from graphrec.paths.shape import spell
from graphrec.paths.terms import MetaPath


@dataclass(frozen=True)
class Reach:
    """How far walks from some nodes have got. It assumes that they spread independently."""

    starts: float
    arrivals: Floats
    """For each node, how many of the starts reach it."""
    work: float = 0
    """The links followed so far, where counts are summed between steps."""
    widest: float = 0
    """The most pairs after any step so far."""

    @classmethod
    def of(cls, chosen: Floats) -> "Reach":
        """Before the first step, given the chance that each node is a start."""
        return cls(float(chosen.sum()), chosen)

    @property
    def pairs(self) -> float:
        return float(self.arrivals.sum())

    def after(self, hops: Sequence[csr_array]) -> "Reach":
        reach = self
        for hop in hops:
            linked = csr_array((np.ones(hop.nnz), hop.indices, hop.indptr), shape=hop.shape)
            walks = linked.T @ reach.arrivals
            starts = max(reach.starts, 1)
            # Several walks from one start may arrive at a node, except on the first step.
            arrivals = -starts * np.expm1(-walks / starts) if reach.work else walks
            work, widest = reach.work + walks.sum(), max(reach.widest, arrivals.sum())
            reach = Reach(reach.starts, arrivals, float(work), float(widest))
        return reach


def from_everywhere(hops: Sequence[csr_array]) -> Reach:
    return Reach.of(np.ones(hops[0].shape[0])).after(hops)


def product_cost(hops: Sequence[csr_array]) -> tuple[float, float]:
    """The most pairs that `sparse.product` would hold in a matrix, and its multiplications."""
    middle = (len(hops) + 1) // 2
    left = from_everywhere(hops[:middle])
    if middle == len(hops):
        return left.widest, left.work
    right = from_everywhere([hop.T.tocsr() for hop in reversed(hops[middle:])])
    pairs = max(left.widest, right.widest, left.after(hops[middle:]).pairs)
    return pairs, left.work + right.work + float(left.arrivals @ right.arrivals)


def check_size(path: MetaPath, estimate: float, limit: float, what: str) -> None:
    if estimate > limit:
        raise PathError(
            f"{spell(path)} would take about {float(f'{estimate:.2g}'):,.0f} {what}, and the limit "
            f"is {limit:,.0f}. Shorten the path or fix an attribute, as in [slot=weekend_evening]."
        )
