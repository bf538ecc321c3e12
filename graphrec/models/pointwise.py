"""The paper's loss: squared error over (user, POI) pairs, without ever joining their features.

Each feature belongs to the user or to the POI, so a score is a bias for each and one inner product
of the FM's rank. Features are multiplied once per user and once per POI, not once per pair.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.models.lasso import long_rows_first, second_moments
from graphrec.models.svrg import Anchor
from graphrec.runtime.parallel import side_by_side

_MOST_BANDS = 16
_PAIRS_PER_STEP = 1000


@dataclass(frozen=True, eq=False)
class PointwiseLoss:
    """loss = the mean of (score(user_x[user] ⧺ poi_x[poi]) - target)²

    Users and POIs are each dealt into bands, and a step takes the pairs of one band of each.
    """

    user_x: Floats
    poi_x: Floats
    user: Ints
    poi: Ints
    target: Floats
    groups: Ints
    """The group of each feature, the user's first."""
    batch_size: int = 1

    @property
    def units(self) -> Ints:
        return np.arange(self._bands**2 if len(self.user) else 0)

    @cached_property
    def moments(self) -> Floats:
        """Those between a user's feature and a POI's are left at 0."""
        moments = np.zeros((2, len(self.groups), len(self.groups)))
        for x, rows, columns in zip(
            (self.user_x, self.poi_x), (self.user, self.poi), self._columns, strict=True
        ):
            share = np.bincount(rows, minlength=len(x)) / len(rows)
            moments[0, columns, columns] = second_moments(x - share.astype(x.dtype) @ x, share)
            moments[1, columns, columns] = second_moments(x, long_rows_first(x, share))
        return moments

    def anchor(self, weights: Floats) -> Anchor:
        """The bias is not searched for: at any weights, the best one is the mean error."""
        sides = list(zip((self.user_x, self.poi_x), self._columns, strict=True))
        users, pois = side_by_side(lambda side: project(side[0], weights[:, side[1]]), sides)
        errors = pair_scores(users, pois, self.user, self.poi) - self.target.astype(np.float32)
        bias = -float(errors.mean(dtype=np.float64))
        errors += np.float32(bias)
        slopes = _slopes(users, pois, self.user, self.poi, errors)
        parts = side_by_side(lambda i: _pull_back(sides[i][0], slopes[i]), range(2))
        loss = float(np.square(errors).mean(dtype=np.float64))
        gradient = np.hstack(parts) * np.float32(2 / len(errors))
        return Anchor(loss, gradient, bias, (users, pois, errors))

    def change(self, weights: Floats, units: Ints, anchor: Anchor) -> Floats:
        total = np.sum([self._cell_change(weights, cell, anchor) for cell in units], axis=0)
        return np.asarray(total * (2 * self._bands**2 / len(units) / len(self.user)), np.float32)

    def _cell_change(self, weights: Floats, cell: int, anchor: Anchor) -> Floats:
        rows, user, poi, target = self._cells[cell]
        bands = (
            slice(cell // self._bands, None, self._bands),
            slice(cell % self._bands, None, self._bands),
        )
        user_x, poi_x = self.user_x[bands[0]], self.poi_x[bands[1]]
        users = project(user_x, weights[:, self._columns[0]])
        pois = project(poi_x, weights[:, self._columns[1]])
        old_users, old_pois, old_errors = anchor.memory
        old_errors = old_errors[rows]
        errors = pair_scores(users, pois, user, poi) - target
        errors -= (errors - old_errors).sum() / max(len(rows), 1)  # the bias follows
        now = _slopes(users, pois, user, poi, errors)
        then = _slopes(old_users[bands[0]].copy(), old_pois[bands[1]].copy(), user, poi, old_errors)
        return np.hstack(
            [_pull_back(user_x, now[0] - then[0]), _pull_back(poi_x, now[1] - then[1])]
        )

    @cached_property
    def _bands(self) -> int:
        return int(np.clip(np.sqrt(len(self.user) / _PAIRS_PER_STEP), 1, _MOST_BANDS))

    @property
    def _columns(self) -> tuple[slice, slice]:
        return slice(self.user_x.shape[1]), slice(self.user_x.shape[1], None)

    @cached_property
    def _cells(self) -> list[tuple[Ints, Ints, Ints, Floats]]:
        """Each cell's pairs: their positions, their rows within the two bands, their targets."""
        cell = self.user % self._bands * self._bands + self.poi % self._bands
        target = self.target.astype(np.float32)
        order = np.argsort(cell.astype(np.uint16), kind="stable")
        return [
            (rows, self.user[rows] // self._bands, self.poi[rows] // self._bands, target[rows])
            for rows in np.split(order, np.searchsorted(cell[order], self.units[1:]))
        ]


@np.errstate(over="ignore", invalid="ignore")  # the solver takes back a step that was too long
def project(x: Floats, weights: Floats) -> Floats:
    """[rows, 1 + rank]: one side's own score, then its half of the inner product."""
    sums = x @ weights[:-1].T
    sums[:, 0] += np.square(x) @ weights[-1] + 0.5 * np.einsum("ik,ik->i", sums[:, 1:], sums[:, 1:])
    return sums


@np.errstate(over="ignore", invalid="ignore")
def _pull_back(x: Floats, slopes: Floats) -> Floats:
    return np.vstack([slopes.T @ x, np.ascontiguousarray(slopes[:, 0]) @ np.square(x)])


@kernel
def pair_scores(users: Floats, pois: Floats, user: Ints, poi: Ints) -> Floats:
    """The score of each pair, less the bias, from both sides' `project`."""
    scores = np.empty(len(user), np.float32)
    for pair in range(len(user)):
        a, b = users[user[pair]], pois[poi[pair]]
        score = a[0] + b[0]
        for k in range(1, len(a)):
            score += a[k] * b[k]
        scores[pair] = score
    return scores


@kernel
def _slopes(
    users: Floats, pois: Floats, user: Ints, poi: Ints, errors: Floats
) -> tuple[Floats, Floats]:
    """The slope of ½Σerror² in each user's and each POI's w·x and vₖ·x."""
    by_user, by_poi = np.zeros_like(users), np.zeros_like(pois)
    for pair in range(len(user)):
        u, p, error = user[pair], poi[pair], errors[pair]
        by_user[u, 0] += error
        by_poi[p, 0] += error
        for k in range(1, users.shape[1]):
            slope = error * (users[u, k] + pois[p, k])
            by_user[u, k] += slope
            by_poi[p, k] += slope
    return by_user, by_poi
