"""The third stage: give each candidate a score, with the means to split it into shares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.pipeline.retrieval import Retriever
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec

_SAMPLE_ROWS = 50_000
_CHUNK_ROWS = 4096


class Term(NamedTuple):
    """One scorer's answer."""

    scores: Floats
    """By candidate."""
    specs: tuple[SignalSpec, ...]
    shares: Callable[[Ints], Floats]
    """For some of the candidates, [candidates, specs]. With `base`, a row adds up to its score."""
    base: float = 0.0


class Scoring(Protocol):
    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term: ...


class Scorer(Scoring, Protocol):
    """One that a model stores."""

    @property
    def specs(self) -> tuple[SignalSpec, ...]:
        """One for each of its shares."""

    @property
    def uses(self) -> tuple[SignalSpec, ...]:
        """The signals that the ranker must fit for it."""

    @property
    def retriever(self) -> Retriever | None:
        """Its own way to find candidates. Without one, the signals that it uses vote for them."""

    def refit(self, network: Network) -> "Scorer":
        """The same weights, over another state of the graph."""


def raw_features(
    specs: Sequence[SignalSpec], signals: Mapping[str, Signal], query: Query, candidates: Rows
) -> tuple[Floats, Ints]:
    """[candidates, features], and each feature's group.

    A group ends with its score relative to the user's best candidate, unless all are equal.
    """
    groups = [signals[spec.key].features(query, candidates) for spec in specs]
    relative = [not spec.kind.per_user for spec in specs]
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
        best = np.float32(1e-30)
        for score in own:
            best = max(best, score)
        for cell in range(len(own)):
            out[starts[user] + cell] = own[cell] / best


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
            chunk += 1
            np.log(chunk, out=chunk)  # NumPy's log1p is vectorised only with AVX-512
            chunk -= self.mean
            chunk /= self.spread
        return raw

    def take(self, features: Ints) -> "Scaling":
        return Scaling(self.unit[features], self.mean[features], self.spread[features])


@dataclass(frozen=True, eq=False)
class FMScorer:
    """An FM over the features of some signals: `path-fm`, or an untrained rule."""

    specs: tuple[SignalSpec, ...]
    """One for each of the FM's groups."""
    retrievers: tuple[SignalSpec, ...]
    """The signals that choose the candidates."""
    scaling: Scaling
    fm: FM
    scores_only: bool = False
    """Whether each group is just its signal's own score."""

    retriever = None

    @classmethod
    def rule(cls, spec: SignalSpec, weight: float, unit: float) -> "FMScorer":
        """Untrained: weight·log(1 + score / unit)."""
        one = np.ones(1, np.float32)
        fm = FM(0.0, weight * one, np.zeros((1, 0), np.float32), np.arange(1))
        return cls(
            (spec,), (spec,) if spec.vote else (), Scaling(unit * one, 0 * one, one), fm, True
        )

    @property
    def uses(self) -> tuple[SignalSpec, ...]:
        voting = {spec.key for spec in self.retrievers}
        return (*self.retrievers, *(spec for spec in self.specs if spec.key not in voting))

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        x = self._features(signals, query, candidates)
        return Term(self.fm.score(x), self.specs, lambda cells: self.fm.shares(x[cells]))

    def refit(self, network: Network) -> "FMScorer":
        return self

    def _features(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Floats:
        if not self.scores_only:
            return self.scaling.apply(raw_features(self.specs, signals, query, candidates)[0])
        scores = [signals[spec.key].features(query, candidates)[0] for spec in self.specs]
        return self.scaling.apply(np.column_stack(scores).astype(np.float32))
