"""Co-visits smoothed by a truncated SVD, which links places that share no visitor."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from graphrec.kernels import pairs
from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.kernels.rows import Rows
from graphrec.runtime.parallel import is_wide
from graphrec.runtime.spill import release_pages, trim_heap
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Counts, Query
from graphrec.signals.signal import Signal

View = Literal["plain", "neighbours", "log"]
"""A POI is described by its visitors, by its neighbours' visitors, or by both, with log counts
and with popular places counting for more."""

_RANK = 256
_SPARE_RANK = 32
_POWER_STEPS = 3
_DAMPING = {"plain": (0.4, 0.4), "neighbours": (0.4, 0.4), "log": (0.3, 0.22)}
"""The powers of a user's and of a POI's degree that divide a visit."""


@dataclass(frozen=True, eq=False)
class TruncatedSVD(Signal):
    tag = "svd"
    label = "truncated SVD"
    topic = "together"
    collaborative = True

    vectors: Ints
    """Only their directions count, so a byte for each dimension is enough."""
    outgoing: Floats
    incoming: Floats
    """With these two weights per POI, the cosines add up to the low-rank walk's score."""
    counts: Counts

    @classmethod
    def fit(
        cls,
        network: Network,
        counts: Counts = "log",
        rank: int = _RANK,
        view: View = "plain",
    ) -> "TruncatedSVD":
        vectors, _, lengths = directions(network, view, rank)
        weights = inverse_power(network.visitors + 1, _DAMPING[view][1])
        return cls(vectors, lengths * weights, lengths / weights, counts)

    @classmethod
    def turn(cls, options: dict[str, Any]) -> int:
        return 0

    @classmethod
    def batch(cls, options: dict[str, Any]) -> Hashable:
        """There are two decompositions. Where the other signals keep all threads busy anyway,
        they take turns, since each needs more memory than anything else."""
        return options.get("view") == "log" and is_wide()

    def features(self, query: Query, candidates: Rows) -> Floats:
        history = query.history(self.counts)
        cosines = pairs.cosines(history, candidates, self.vectors)
        walk = history.holding(history.values * self.outgoing[history.columns])
        score = pairs.summed(cosines, walk, candidates) * self.incoming[candidates.columns]
        pools = pairs.pooled(np.maximum(cosines, 0, out=cosines), history, candidates)
        return np.vstack([np.maximum(score, 0), pools])


class Directions(NamedTuple):
    vectors: Ints
    units: Floats
    """What a 1 stands for in each vector."""
    lengths: Floats

    @classmethod
    def of(cls, vectors: Floats) -> "Directions":
        """This uses up `vectors`, which are too large to copy."""
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        # A vector this short is rounding error, and its direction means nothing.
        lengths[lengths < 1e-5 * lengths.max(initial=0)] = 0
        units = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) * (lengths > 0) / 127
        vectors *= inverse_power(units, 1)[:, None]
        return cls(np.rint(vectors, out=vectors).astype(np.int8), units, lengths)


def directions(network: Network, view: View, rank: int = _RANK) -> Directions:
    def find() -> Floats:
        if view == "neighbours":
            whole, units, _ = directions(network, "plain")
            closeness = scaled(network.neighbours[0], columns=units)
            room = np.empty((len(whole), min(rank, whole.shape[1])), np.float32)
            return _product(Rows.of(closeness), whole, room)
        if rank == _RANK:
            return _decompose(network, view)
        whole, units, _ = directions(network, view)
        return whole[:, :rank] * units[:, None]

    return network.current.get((view, rank), lambda: Directions.of(find()))


def _decompose(network: Network, view: View) -> Floats:
    """POI vectors, the strongest direction first, by randomised subspace iteration."""
    visited = network.visited("log" if view == "log" else "once")
    users = inverse_power(visited.sum(axis=1), _DAMPING[view][0])
    pois = inverse_power(visited.sum(axis=0), _DAMPING[view][1])
    steps = [*([_blur(network)] if view == "log" else []), scaled(visited, users, pois)]
    forth, back = [Rows.of(it) for it in steps], [Rows.of(it.T) for it in reversed(steps)]
    del steps
    # Beyond a small part of the full rank, the SVD would learn the visits by heart.
    rank = int(np.clip(min(np.count_nonzero(users), np.count_nonzero(pois)) // 12, 1, _RANK))
    random = np.random.default_rng(network.seed)
    size = max(len(users), len(pois)) * (rank + _SPARE_RANK)
    turns = cycle([np.empty(size, np.float32) for _ in range(2)])

    def room(height: int, width: int = rank + _SPARE_RANK) -> Floats:
        """Each step reads one of the two arrays and writes the other."""
        taken: Floats = next(turns)[: height * width].reshape(height, width)
        return taken

    release_pages()
    trim_heap()
    basis: Floats = random.standard_normal(dtype=np.float32, out=room(len(users)))
    for _ in range(_POWER_STEPS):
        for matrix in (*back, *forth):
            basis = _product(matrix, basis, room(matrix.height))
        basis = np.matmul(basis, _whitening(basis)[0], out=room(len(users)))
    for matrix in back:
        basis = _product(matrix, basis, room(matrix.height))
    turn, strengths = _whitening(basis)
    weights = strengths[:rank] ** 0.5
    turn = turn[:, :rank] * (weights / weights.max(initial=1e-30))
    return np.matmul(basis, turn, out=room(len(pois), rank))


@kernel
def _product(matrix: Rows, dense: Floats | Ints, result: Floats) -> Floats:
    """`matrix @ dense`, for as many columns as `result` has.

    Fetching four rows at once makes it twice as fast as SciPy's.
    """
    width = result.shape[1]
    columns, values = matrix.columns, matrix.values
    for row in range(len(result)):
        total, last = result[row], matrix.starts[row + 1] - 1
        total[:] = 0
        for i in range(matrix.starts[row], last + 1, 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = values[i], values[j] * (j > i), values[k] * (k > j), values[m] * (m > k)
            w, x, y, z = dense[columns[i]], dense[columns[j]], dense[columns[k]], dense[columns[m]]
            for f in range(width):
                total[f] += a * w[f] + b * x[f] + c * y[f] + d * z[f]
    return result


def _blur(network: Network) -> csr_array:
    """POIs by POIs: a visit counts once for its place, and once more spread over its block."""
    closeness, _ = network.neighbours
    spread = scaled(closeness, inverse_power(closeness.sum(axis=1), 1))
    return spread + eye_array(closeness.shape[0], dtype=np.float32, format="csr")


def _whitening(columns: Floats) -> tuple[Floats, Floats]:
    """The matrix that makes columns orthonormal, and their singular values, largest first."""
    squares, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    squares[squares < 1e-6 * squares[-1]] = 0
    turn = directions * inverse_power(squares, 0.5)
    return turn[:, ::-1].astype(np.float32), np.sqrt(squares[::-1]).astype(np.float32)
