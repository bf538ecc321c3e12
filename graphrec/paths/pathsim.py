"""PathSim(x, y) = 2·M[x,y] / (M[x,x] + M[y,y]), where M counts a symmetric path's instances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphrec.errors import PathError
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.paths.cost import check_size, product_cost
from graphrec.paths.shape import is_mirrored, is_symmetric, reverse, spell
from graphrec.paths.sparse import product
from graphrec.paths.terms import MetaPath
from graphrec.runtime.parallel import side_by_side

_CELLS_PER_BLOCK = 1_000_000
_FEWEST_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class Halves:
    """The instances from each node to a path's middle, walked from either end. M is there·backᵀ."""

    there: csr_array
    back: csr_array
    fewest: int = 1
    """At how many middle nodes two peers must meet."""
    lift: int = 1
    """The columns of one middle node, which `fewest` needs to be side by side."""

    @classmethod
    def of(cls, path: MetaPath, hops: Sequence[csr_array], limit: float) -> "Halves":
        """From the matrices of the path's steps. A half of over `limit` cells is refused."""
        middle = (len(hops) + 1) // 2
        check_size(path, product_cost(hops[:middle])[0], limit, "pairs")
        there = product(hops[:middle])
        return cls(there, there if is_mirrored(path) else product(hops[middle:]).T.tocsr())

    def multiplications(self) -> float:
        there, back = (
            np.bincount(half.indices, minlength=half.shape[1]) for half in (self.there, self.back)
        )
        return float(there.astype(np.float64) @ back)

    def peers(self, nodes: Ints, allowed: Bools, k: int) -> tuple[Ints, Ints, Ints, Floats]:
        """Node, rank, peer and score: the `k` best allowed peers of each node. M is never held."""
        from graphrec.kernels.peers import best_peers

        own = np.asarray(self.there.multiply(self.back).sum(axis=1), np.float64)
        there, back = (
            (it.indptr.astype(np.int64), it.indices.astype(np.int32), it.data.astype(np.float64))
            for it in (self.there.sorted_indices(), self.back.T.tocsr())
        )
        k = max(min(k, len(own)), 1)

        def block(some: Ints) -> tuple[Ints, Ints, Ints, Floats]:
            peers, scores = best_peers(some, there, back, own, allowed, k, self.lift, self.fewest)
            row, rank = np.nonzero(peers >= 0)
            return some[row], rank + 1, peers[row, rank], scores[row, rank]

        count = max(len(nodes) * k // _CELLS_PER_BLOCK, _FEWEST_BLOCKS)
        blocks = side_by_side(block, np.array_split(nodes.astype(np.int32), count))
        node, rank, peer, score = map(np.concatenate, zip(*blocks, strict=True))
        return node, rank, peer, score


def check_symmetric(path: MetaPath) -> None:
    """Refuse a path on which PathSim is not defined."""
    if len(path.steps) == 1 or not is_symmetric(path):
        round_trip = MetaPath(path.steps + reverse(path).steps)
        raise PathError(
            f"PathSim needs a symmetric path, which can lead a node back to itself. "
            f"{spell(path)} is not one. There and back, it is {spell(round_trip)}."
        )


def pathsim_rows(counts: csr_array, row_own: Floats, column_own: Floats) -> csr_array:
    """PathSim for some rows or a pruned matrix, given each row's and each column's M[x,x]."""
    total = np.repeat(row_own, np.diff(counts.indptr)) + column_own[counts.indices]
    scores = np.divide(2 * counts.data, total, out=np.zeros(len(total)), where=total > 0)
    return csr_array((scores, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
