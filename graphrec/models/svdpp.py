"""SVD++ (Koren, 2008): r̂ = μ + bᵤ + bⱼ + qⱼ·(pᵤ + Σᵢ yᵢ / √|Nᵤ|), over the cells Nᵤ of u's row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array

from graphrec.arrays import Floats, Ints, kernel
from graphrec.errors import ModelError
from graphrec.models.fold_in import gram_of, implicit_sum, implicit_sums, ridge_users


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
    if not np.isfinite(cells[2]).all():
        raise ModelError("SVD++ was given a value that is NaN or infinite.")
    mean = float(cells[2].sum(dtype=np.float64) / max(matrix.nnz * (1 + settings.zeros), 1))
    rate = settings.rate
    while True:
        random = np.random.default_rng(settings.seed)
        user_count, poi_count = matrix.shape
        p, q, y = (
            random.standard_normal((count, settings.factors), np.float32) * settings.spread
            for count in (user_count, poi_count, poi_count)
        )
        # A POI without a stored cell would keep its random start, and rank by it.
        unseen = np.bincount(cells[1], minlength=poi_count) == 0
        q[unseen] = y[unseen] = 0
        user_bias, bias = np.zeros(user_count, np.float32), np.zeros(poi_count, np.float32)
        for _ in range(settings.epochs):
            order = random.permutation(user_count)
            lessons = with_zeros(*cells, poi_count, settings.zeros, int(random.integers(1 << 62)))
            run_epoch(
                order, *lessons, *cells[:2], mean, user_bias, bias, p, q, y, rate, settings.penalty
            )
        if all(np.abs(part).max(initial=0) < 1e15 for part in (p, q, y, bias, user_bias)):
            break
        rate /= 4
    users = np.column_stack([p + implicit_sums(*cells[:2], y), user_bias])
    return SVDpp(mean, bias, q, y, settings.zeros, settings.penalty), users


def _cells(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


@kernel
def with_zeros(
    starts: Ints, pois: Ints, values: Floats, poi_count: int, zeros: int, seed: int
) -> tuple[Ints, Ints, Floats]:
    """The same rows, with `zeros` random cells after each. A draw of a stored cell is dropped."""
    if zeros == 0:
        return starts, pois, values
    new_starts = np.zeros_like(starts)
    new_pois = np.empty(len(pois) * (1 + zeros), np.int32)
    new_values = np.zeros(len(new_pois), np.float32)
    visitor = np.full(poi_count, -1, np.int32)
    state, size = np.uint64(seed), 0
    for user in range(len(starts) - 1):
        for cell in range(starts[user], starts[user + 1]):
            visitor[pois[cell]] = user
        for cell in range(starts[user], starts[user + 1]):
            new_pois[size], new_values[size] = pois[cell], values[cell]
            size += 1
            for _ in range(zeros):
                state = state * np.uint64(6364136223846793005) + np.uint64(1)  # Knuth's LCG
                drawn = (state >> np.uint64(32)) * np.uint64(poi_count) >> np.uint64(32)
                new_pois[size] = drawn
                size += visitor[drawn] != user
        new_starts[user + 1] = size
    return new_starts, new_pois[:size], new_values[:size]


@kernel
def run_epoch(
    order: Ints,
    starts: Ints,
    pois: Ints,
    values: Floats,
    own_starts: Ints,
    own_pois: Ints,
    mean: float,
    user_bias: Floats,
    bias: Floats,
    p: Floats,
    q: Floats,
    y: Floats,
    rate: float,
    penalty: float,
) -> None:
    """Plain SGD, a user at a time, at a cost linear in the cells.

    Each step decays pᵤ and all of u's y alike, and pushes them the same way. So it is enough to
    follow their sum, and hand the total push out once, after the user's last cell.
    """
    factors = p.shape[1]
    step, decay = np.float32(rate), np.float32(1 - rate * penalty)
    first, vector = np.empty(factors, np.float32), np.empty(factors, np.float32)
    for user in order:
        own = own_pois[own_starts[user] : own_starts[user + 1]]
        implicit_sum(own, y, first)
        for f in range(factors):
            first[f] += p[user, f]
            vector[f] = first[f]
        own_bias = user_bias[user]
        for cell in range(starts[user], starts[user + 1]):
            poi = np.uint32(pois[cell])
            guess = np.float32(0)
            for f in range(factors):
                guess += q[poi, f] * vector[f]
            push = step * (values[cell] - np.float32(mean) - own_bias - bias[poi] - guess)
            own_bias = decay * own_bias + push
            bias[poi] = decay * bias[poi] + push
            for f in range(factors):
                old = q[poi, f]
                q[poi, f] = decay * old + push * vector[f]
                vector[f] = decay * vector[f] + (push + push) * old
        user_bias[user] = own_bias
        kept = np.float32(decay ** (starts[user + 1] - starts[user]))
        for f in range(factors):
            vector[f] = (vector[f] - kept * first[f]) * np.float32(0.5)
            p[user, f] = kept * p[user, f] + vector[f]
        share = np.float32(1 / np.sqrt(len(own)))
        for poi in own:
            for f in range(factors):
                y[poi, f] = kept * y[poi, f] + share * vector[f]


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
