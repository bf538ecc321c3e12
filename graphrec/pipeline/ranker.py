"""Fitted signals and scorers, and which of the scorers answer each kind of question."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from graphrec.data.snapshot import NO_TIME
from graphrec.pipeline.cold_start import ColdScorer, WithColdStart
from graphrec.pipeline.reranking import Ranked, Scored
from graphrec.pipeline.retrieval import AllowedItems, PopularityFallback, Retriever, Voting
from graphrec.pipeline.scorers import FMScorer, Scorer, Scoring
from graphrec.signals import defaults
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec, fit_signals

NEW_PLACES, NEXT_NEW, NEXT_ANY = "new_places", "next_new", "next_any"
"""The questions that a scorer can be learnt for. The last two are asked here and now."""
NEWCOMERS = "newcomers"
"""The question of a user who has no history."""
UNVISITED = "unvisited_places"
"""That of the order among the places that have no visits."""


class Plan(NamedTuple):
    retriever: Retriever
    scorers: Sequence[Scoring]
    """Their scores add up to the answer."""
    question: str = ""
    """That of the learnt scorer among them, if there is one."""


@dataclass(frozen=True, eq=False)
class Ranker:
    signals: dict[str, Signal]
    scorers: dict[str, Scorer]
    """A learnt one by its question, and an untrained rule by the key of its signal."""
    fallback: PopularityFallback
    candidates: int
    prices: dict[str, float] = field(default_factory=dict)
    """By POI id: what a default list takes off its score. See `pipeline.prices`."""

    @classmethod
    def untrained(cls, specs: Sequence[SignalSpec], network: Network, candidates: int) -> "Ranker":
        """Before `refit`, it has no signals."""
        rules = {
            it.key: FMScorer.rule(it, *defaults.RULES[it.key])
            for it in specs
            if it.key in defaults.RULES
        }
        return cls({}, dict(rules), PopularityFallback.of(network.visitors), candidates)

    def having(self, question: str, scorer: Scorer) -> "Ranker":
        return replace(self, scorers=self.scorers | {question: scorer})

    def refit(self, network: Network) -> "Ranker":
        """The same weights over another graph. Signals that no scorer uses are not fitted."""
        scorers = {name: scorer.refit(network) for name, scorer in self.scorers.items()}
        signals = fit_signals((spec for it in scorers.values() for spec in it.uses), network)
        return Ranker(signals, scorers, PopularityFallback.of(network.visitors), self.candidates)

    def rank(self, query: Query, allowed: AllowedItems, k: int, shares: bool = False) -> Ranked:
        """The scorers' own order."""
        scored = self.scored(query, allowed, k)
        return scored.only(scored.lists.best(k)).ranked(shares)

    def scored(self, query: Query, allowed: AllowedItems, k: int) -> Scored:
        """The candidates for a list of `k`, for users who all have a history or all have none."""
        retriever, scorers, _ = self.plan(query, allowed, len(query.history().columns) > 0)
        candidates = retriever.retrieve(query, allowed, retriever.depth(k, len(scorers)))
        return Scored.of(candidates, [it.score(self.signals, query, candidates) for it in scorers])

    def plan(self, query: Query, allowed: AllowedItems, has_history: bool) -> Plan:
        names = [it for it in self._chosen(query, allowed, has_history) if it in self.scorers]
        scorers = [self.scorers[name] for name in names]
        scorers.sort(key=lambda it: it.retriever is not None)
        voting = [spec for scorer in scorers for spec in scorer.uses if spec.vote]
        cold = self.scorers.get(UNVISITED)
        return Plan(
            scorers[-1].retriever or Voting(voting, self.signals, self.fallback, self.candidates),
            [WithColdStart(scorers[0], cold), *scorers[1:]]
            if NEW_PLACES in names and isinstance(cold, ColdScorer)
            else scorers,
            next((name for name in names if name not in defaults.RULES), ""),
        )

    def context_rules(self, query: Query, allowed: AllowedItems) -> list[Scorer]:
        """The untrained rules for what the request says of the time, the position and revisits."""
        return [self.scorers[it] for it in self._rules(query, allowed) if it in self.scorers]

    def _rules(self, query: Query, allowed: AllowedItems) -> list[str]:
        asked = {
            defaults.DISTANCE.key: not np.isnan(query.context.position).all(),
            defaults.HOUR_LIFT.key: bool((query.context.instant != NO_TIME).any()),
            defaults.REPEAT_VISITS.key: allowed.again is not None,
        }
        return [key for key, wanted in asked.items() if wanted]

    def _chosen(self, query: Query, allowed: AllowedItems, has_history: bool) -> list[str]:
        rules = self._rules(query, allowed)
        in_context = NEXT_NEW if allowed.again is None else NEXT_ANY
        if not has_history and NEWCOMERS in self.scorers:
            return [*rules, NEWCOMERS]
        if not has_history:
            return [*rules, defaults.FRIENDS.key, defaults.POPULARITY.key]
        if rules and in_context in self.scorers:
            return [in_context]
        if NEW_PLACES in self.scorers:
            return [NEW_PLACES, *rules]
        return [*rules, defaults.CO_VISITS.key, defaults.POPULARITY.key]
