"""The paper's latent-factor model (Eq. 11 and 12), fitted to the pairs before a day."""

from dataclasses import dataclass

import numpy as np

from graphrec.forecast.index import AsOfView
from graphrec.kernels.arrays import Floats, Ints, kernel

_EPOCHS = 5
_STEP = 0.1
_PENALTY = {"l1": 0.002, "l2": 0.02}


@dataclass(frozen=True)
class LatentFactors:
    users: Floats
    items: Floats

    def features(self, user: Ints, item: Ints) -> dict[str, Floats]:
        """The factors rotate from one day's fit to the next. These three numbers do not."""
        p, q = self.users[user], self.items[item]
        return {
            "latent interest": (p * q).sum(axis=1),
            "latent user norm": np.linalg.norm(p, axis=1),
            "latent item norm": np.linalg.norm(q, axis=1),
        }


def fit_factors(view: AsOfView) -> LatentFactors:
    """Learn 1 for each pair with an event, and 0 for as many sampled ones, by gradient descent."""
    matrix, settings = view.pair_matrix, view.settings
    user, item = matrix.tocoo().coords
    # Draw only for ids seen by now: one that first appears later must not shift the draws.
    random = np.random.default_rng(0)
    factors = []
    for rows, size in zip((user, item), matrix.shape, strict=True):
        seen = np.bincount(rows, minlength=size) > 0
        vectors = np.zeros((size, settings.latent_rank), dtype=np.float32)
        vectors[seen] = random.normal(0, 0.1, (seen.sum(), settings.latent_rank))
        factors.append(vectors)
    seen_items = np.flatnonzero(seen)
    penalty, l1 = _PENALTY[settings.latent_penalty], settings.latent_penalty == "l1"
    for _ in range(_EPOCHS):
        negative = seen_items[random.integers(len(seen_items), size=len(user))]
        _descend(user, item, negative, factors[0], factors[1], penalty, l1)
    return LatentFactors(*factors)


@kernel
def _descend(
    user: Ints, item: Ints, negative: Ints, users: Floats, items: Floats, penalty: float, l1: bool
) -> None:
    shrink = _STEP * penalty
    for n in range(len(user)):
        p = users[user[n]]
        for rating in (1, 0):
            q = items[item[n] if rating else negative[n]]
            error = float(rating)
            for f in range(len(p)):
                error -= p[f] * q[f]
            for f in range(len(p)):
                a, b = p[f] + _STEP * error * q[f], q[f] + _STEP * error * p[f]
                if l1:
                    p[f] = a - min(max(a, -shrink), shrink)
                    q[f] = b - min(max(b, -shrink), shrink)
                else:
                    p[f], q[f] = a * (1 - shrink), b * (1 - shrink)
