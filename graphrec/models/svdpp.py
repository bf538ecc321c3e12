"""SVD++ (Koren, 2008): r̂ = μ + bᵤ + bⱼ + qⱼ·(pᵤ + Σᵢ yᵢ / √|Nᵤ|), over the cells Nᵤ of u's row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array

from graphrec.errors import ModelError
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.models.fold_in import gram_of, implicit_sums, ridge_users
from graphrec.models.svdpp_epoch import Cells, Parameters, run_epoch

_OVERFLOW = 1e15


class SVDppSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    factors: int = Field(default=20, ge=1, le=512)
    epochs: int = Field(default=20, ge=1)
    rate: float = Field(default=0.007, gt=0, le=1)
    """The step length. A fit that overflows starts again with a quarter of it."""
    penalty: float = Field(default=0.02, gt=0, le=1)
    """The L2 penalty, charged once per cell."""
    zeros: int = Field(default=0, ge=0, le=100)
    """Empty cells drawn as zeros for each stored cell, afresh in each epoch."""
    spread: float = Field(default=0.1, gt=0)
    """The standard deviation of the first factors."""
    seed: int = Field(default=0, ge=0)


@dataclass(frozen=True, eq=False)
class SVDpp:
    """The frozen POI side. A user is a row of factors and then a bias, as `fold_in` gives."""

    mean: float
    bias: Floats
    q: Floats
    y: Floats
    zeros: int
    penalty: float

    def fold_in(self, rows: csr_array) -> Floats:
        """[rows, factors + 1]: each user at the minimum of the expected training loss.

        A user's result does not depend on the other rows. An empty row gives zeros.
        """
        return ridge_users(*_cells(rows), self._pois, self._gram, self.y, self.zeros, self.penalty)

    def predict(self, users: Floats, user: Ints, poi: Ints) -> Floats:
        """r̂ for each pair of a row of `users` and a POI."""
        return _predict(users, self._pois, user, poi)

    def only(self, kept: Bools) -> "SVDpp":
        """The same model, with nothing that tells the other POIs apart."""
        bias = np.where(kept, self.bias, self.bias[~kept].mean() if not kept.all() else 0)
        q, y = self.q * kept[:, None], self.y * kept[:, None]
        return replace(self, bias=bias.astype(np.float32), q=q, y=y)

    @cached_property
    def _pois(self) -> Floats:
        """Rows (q, 1, μ + b), so that r̂ is their inner product with (factors, bias, 1)."""
        columns = [self.q, np.ones(len(self.q)), self.mean + self.bias]
        return np.ascontiguousarray(np.column_stack(columns), np.float32)

    @cached_property
    def _gram(self) -> Floats:
        return gram_of(self._pois, np.arange(len(self.q), dtype=np.int32))


def fit_svdpp(matrix: csr_array, settings: SVDppSettings) -> SVDpp:
    """Factor a user-by-POI matrix, whose stored cells are the known ones."""
    return fit_with_users(matrix, settings)[0]


def fit_with_users(matrix: csr_array, settings: SVDppSettings) -> tuple[SVDpp, Floats]:
    """The model, and its users as training left them."""
    cells = _cells(matrix)
    if not np.isfinite(cells.values).all():
        raise ModelError("SVD++ was given a value that is NaN or infinite.")
    mean = float(cells.values.sum(dtype=np.float64) / max(matrix.nnz * (1 + settings.zeros), 1))
    rate = settings.rate
    while True:
        learnt = _train(cells, matrix.shape[1], mean, rate, settings)
        if all(np.abs(part).max(initial=0) < _OVERFLOW for part in learnt):
            break
        rate /= 4
    vectors = learnt.p + implicit_sums(cells.starts, cells.pois, learnt.y)
    model = SVDpp(mean, learnt.bias, learnt.q, learnt.y, settings.zeros, settings.penalty)
    return model, np.column_stack([vectors, learnt.user_bias])


def _train(
    cells: Cells, poi_count: int, mean: float, rate: float, settings: SVDppSettings
) -> Parameters:
    random, user_count = np.random.default_rng(settings.seed), len(cells.starts) - 1
    # Factors that start at 0 stay there, and fill the processor's vectors.
    factors, padding = settings.factors, ((0, 0), (0, -settings.factors % 8))
    p, q, y = (
        np.pad(random.standard_normal((count, factors), np.float32) * settings.spread, padding)
        for count in (user_count, poi_count, poi_count)
    )
    # A POI without a stored cell would keep its random start, and rank by it.
    unseen = np.bincount(cells.pois, minlength=poi_count) == 0
    q[unseen] = y[unseen] = 0
    learnt = Parameters(np.zeros(user_count, np.float32), np.zeros(poi_count, np.float32), p, q, y)
    for _ in range(settings.epochs):
        order, seed = random.permutation(user_count), int(random.integers(1 << 62))
        run_epoch(order, cells, learnt, mean, rate, settings.penalty, settings.zeros, seed)
    return Parameters(*learnt[:2], *(np.ascontiguousarray(it[:, :factors]) for it in (p, q, y)))


def _cells(matrix: csr_array) -> Cells:
    return Cells(
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


@kernel
def _predict(users: Floats, table: Floats, user: Ints, poi: Ints) -> Floats:
    width = users.shape[1]
    predictions = np.empty(len(user), np.float32)
    for pair in range(len(user)):
        total = table[poi[pair], width]
        for f in range(width):
            total += users[user[pair], f] * table[poi[pair], f]
        predictions[pair] = total
    return predictions
