"""An FM over the features of some signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.signals.query import Query
from graphrec.signals.recipes import Recipe, Signal

_SAMPLE_ROWS = 50_000
_CHUNK_ROWS = 4096


def raw_features(
    recipes: Sequence[Recipe], signals: Mapping[str, Signal], query: Query, candidates: Rows
) -> tuple[Floats, Ints]:
    """[candidates, features], and each feature's group.

    A group ends with its score relative to the user's best candidate, unless all are equal.
    """
    groups = [signals[recipe.name].features(query, candidates) for recipe in recipes]
    relative = [not recipe.is_per_user for recipe in recipes]
    widths = [len(group) + extra for group, extra in zip(groups, relative, strict=True)]
    table = np.empty((sum(widths), len(candidates.columns)), dtype=np.float32)
    at = 0
    for group, width in zip(groups, widths, strict=True):
        table[at : at + len(group)] = group
        if width > len(group):
            _relative(table[at], candidates.starts, table[at + width - 1])
        at += width
    return np.ascontiguousarray(table.T), np.repeat(np.arange(len(groups)), widths)


@kernel
def _relative(scores: Floats, starts: Ints, out: Floats) -> None:
    for user in range(len(starts) - 1):
        own = scores[starts[user] : starts[user + 1]]
        if len(own):
            out[starts[user] : starts[user + 1]] = own / max(own.max(), np.float32(1e-30))


@dataclass(frozen=True, eq=False)
class Scaling:
    """x = (log(1 + raw / unit) - mean) / spread"""

    unit: Floats
    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, raw: Floats) -> "Scaling":
        """The unit is a feature's median where it is not zero."""
        sample = raw[np.random.default_rng(0).integers(len(raw), size=min(len(raw), _SAMPLE_ROWS))]
        medians = [np.median(column[column > 0]) if column.any() else 1 for column in sample.T]
        unit = np.maximum(np.array(medians, dtype=np.float32), 1e-12)
        logs = np.log1p(sample / unit, dtype=np.float64)
        # The floor keeps a feature that is almost always zero from towering over the others.
        spread = np.maximum(logs.std(axis=0), 0.1)
        return cls(unit, logs.mean(axis=0).astype(np.float32), spread.astype(np.float32))

    def apply(self, raw: Floats) -> Floats:
        """Scale in place."""
        for start in range(0, len(raw), _CHUNK_ROWS):
            chunk = raw[start : start + _CHUNK_ROWS]
            chunk /= self.unit
            np.log1p(chunk, out=chunk)
            chunk -= self.mean
            chunk /= self.spread
        return raw

    def take(self, features: Ints) -> "Scaling":
        return Scaling(self.unit[features], self.mean[features], self.spread[features])


@dataclass(frozen=True, eq=False)
class Ranker:
    recipes: tuple[Recipe, ...]
    """One for each of the FM's groups."""
    voters: tuple[Recipe, ...]
    """The signals that choose the candidates."""
    scaling: Scaling
    fm: FM
    scores_only: bool = False
    """Whether each group is just its signal's own score."""

    @classmethod
    def rule(cls, terms: Sequence[tuple[Recipe, float, float]]) -> "Ranker":
        """Untrained: the sum of weight·log(1 + score / unit) over (recipe, weight, unit)."""
        recipes = tuple(recipe for recipe, _, _ in terms)
        weights, units = np.array([term[1:] for term in terms], dtype=np.float32).T
        scaling = Scaling(units, np.zeros_like(units), np.ones_like(units))
        fm = FM(0.0, weights, np.zeros((len(terms), 0), np.float32), np.arange(len(terms)))
        return cls(recipes, tuple(recipe for recipe in recipes if recipe.vote), scaling, fm, True)

    def features(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Floats:
        if not self.scores_only:
            return self.scaling.apply(raw_features(self.recipes, signals, query, candidates)[0])
        scores = [signals[recipe.name].features(query, candidates)[0] for recipe in self.recipes]
        return self.scaling.apply(np.column_stack(scores).astype(np.float32))
