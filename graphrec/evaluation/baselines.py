"""The simple recommenders that any model should beat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.dense import best_columns
from graphrec.kernels.hops import spread
from graphrec.kernels.rows import Rows, scratch, strongest
from graphrec.runtime.parallel import side_by_side
from graphrec.signals.network import inverse_power, scaled

Scorer: TypeAlias = Callable[[csr_array], Floats]
"""From some users' visit counts to their scores for all POIs."""

_CELLS_PER_BLOCK = 2_000_000
_LONGEST_HISTORY = 2000
_ROWS_PER_BLOCK = 1024


def once(counts: csr_array) -> csr_array:
    """1 for each visited POI."""
    return csr_array((np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), counts.shape)


def popularity(counts: csr_array) -> Scorer:
    """Places by their number of visitors."""
    visitors = once(counts).sum(axis=0)
    return lambda histories: np.tile(visitors, (histories.shape[0], 1))


def most_visited(counts: csr_array) -> Scorer:
    """The user's own places by their number of visits, then the rest by popularity."""
    visitors = once(counts).sum(axis=0) / np.float32(2 * counts.shape[0])
    return lambda histories: histories.toarray() + visitors


@dataclass(frozen=True)
class RP3beta:
    """A walk of three steps, divided by the end's popularity (Paudel et al., 2016)."""

    alpha: float = 0.6
    """The power of each step's probability."""
    beta: float = 0.0
    """The power of the popularity."""
    neighbours: int = 500

    def __call__(self, counts: csr_array) -> Scorer:
        visited = strongest(Rows.of(once(counts)), _LONGEST_HISTORY).matrix(counts.shape[1])
        visitors = visited.sum(axis=0)
        onward = scaled(
            visited,
            inverse_power(visited.sum(axis=1), self.alpha),
            inverse_power(visitors, self.beta),
        )
        back = scaled(visited.T.tocsr(), inverse_power(visitors, self.alpha))
        similar = strongest_product(back, onward, self.neighbours)
        # Popularity, far too faint to reorder them, ranks the places that no walk reaches.
        tie_break = (visitors * 1e-20).astype(np.float32)
        return lambda histories: (once(histories) @ similar).toarray() + tie_break


def strongest_product(left: csr_array, right: csr_array, limit: int) -> csr_array:
    """Each row's `limit` largest cells of `left @ right`, which is never held whole."""
    front, hop, width = Rows.of(left), Rows.of(right), right.shape[1]
    no_loops, any_column = np.zeros(0, np.float32), np.zeros(0, np.bool_)

    def multiply(start: int) -> Rows:
        rows = np.arange(start, min(start + _ROWS_PER_BLOCK, front.height))
        skip_none = np.full(len(rows), -1)
        return spread(
            front.take(rows), hop, limit, skip_none, 1, no_loops, any_column, 1, scratch(width)
        )

    return Rows.stacked(side_by_side(multiply, range(0, front.height, _ROWS_PER_BLOCK))).matrix(
        width
    )


def top_lists(
    scores_of: Callable[[slice], Floats], barred: csr_array, eligible: Bools, k: int
) -> Ints:
    """A list for each row of `barred`, from scores that are made a block of rows at a time."""
    height, width = barred.shape
    size, closed = max(_CELLS_PER_BLOCK // width, 1), np.flatnonzero(~eligible)

    def rank(start: int) -> Ints:
        block = slice(start, min(start + size, height))
        scores = np.ascontiguousarray(scores_of(block), np.float32)
        scores[:, closed] = -np.inf
        return best_columns(scores, Rows.of(barred[block]), k)

    return np.concatenate(side_by_side(rank, range(0, height, size)))
