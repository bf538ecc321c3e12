"""Order the places that nobody has visited by what they are.

The usual scorer leans on visits, so it can tell how likely a user is to pick any such place, but
hardly which. A scorer of their own divides that chance among them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.adjustments import share
from graphrec.pipeline.scorers import FMScorer, Scoring, Term
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec

LEAST_CHANCE = 0.1
"""Where all such places together are less likely, their order is not worth the work."""
_LEVEL = share("no visits yet")


@dataclass(frozen=True, eq=False)
class ColdScorer:
    scorer: FMScorer
    unvisited: Bools
    """By POI."""

    retriever = None

    @property
    def specs(self) -> tuple[SignalSpec, ...]:
        return self.scorer.specs

    @property
    def uses(self) -> tuple[SignalSpec, ...]:
        return self.scorer.specs

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        return self.scorer.score(signals, query, candidates)

    def refit(self, network: Network) -> "ColdScorer":
        return replace(self, unvisited=network.visitors == 0)


@dataclass(frozen=True, eq=False)
class WithColdStart:
    usual: Scoring
    cold: ColdScorer

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        usual = self.usual.score(signals, query, candidates)
        scored, is_cold = candidates.holding(usual.scores), self.cold.unvisited[candidates.columns]
        if query.visits.means.any():  # a place that the user has just saved is known to suit them
            is_cold &= ~candidates.within(query.history())
        levels = _log_sums(scored.where(is_cold))
        is_cold &= (levels >= _log_sums(scored) + np.log(LEAST_CHANCE))[candidates.owners]
        rows, scores, own = candidates.where(is_cold), usual.scores.copy(), None
        if len(rows.columns):
            own = self.cold.score(signals, query, rows)
            shifts = levels[rows.owners] - _log_sums(rows.holding(own.scores))[rows.owners]
            scores[is_cold] = own.scores + shifts

        def shares(cells: Ints) -> Floats:
            table = np.zeros((len(cells), len(usual.specs) + len(self.cold.specs) + 1))
            cold = is_cold[cells]
            table[~cold, : len(usual.specs)] = usual.shares(cells[~cold])
            if own:
                among = np.cumsum(is_cold)[cells[cold]] - 1
                parts = own.shares(among), shifts[among] - usual.base
                table[cold, len(usual.specs) :] = np.column_stack(parts)
            return table

        return Term(scores, (*usual.specs, *self.cold.specs, _LEVEL), shares, usual.base)


def _log_sums(scores: Rows) -> Floats:
    """The log of each row's summed odds."""
    odds = np.bincount(scores.owners, np.exp(scores.values, dtype=np.float64), scores.height)
    return np.log(np.maximum(odds, 1e-300))
