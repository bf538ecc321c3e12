"""Fitted signals and scorers, and which of the scorers answer each kind of question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphrec.data.snapshot import NO_TIME
from graphrec.kernels.arrays import Ints
from graphrec.pipeline.reranking import ByScore, Ranked, Reranker, Scored
from graphrec.pipeline.retrieval import AllowedItems, PopularityFallback, Retriever, Voting
from graphrec.pipeline.scorers import FMScorer, Scorer
from graphrec.signals import defaults
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec, fit_signals

NEW_PLACES, NEXT_NEW, NEXT_ANY = "new_places", "next_new", "next_any"
"""The questions that a scorer can be learnt for. The last two are asked here and now."""
_CANDIDATES_PER_BLOCK = 8192


class Plan(NamedTuple):
    retriever: Retriever
    scorers: list[Scorer]
    """Their scores add up to the answer."""


@dataclass(frozen=True, eq=False)
class Ranker:
    signals: dict[str, Signal]
    scorers: dict[str, Scorer]
    """A learnt one by its question, and an untrained rule by the key of its signal."""
    fallback: PopularityFallback
    candidates: int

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

    def blocks(self, query: Query, allowed: AllowedItems, k: int) -> list[Ints]:
        """Split users for `rank`, which takes either users with a history or users without."""
        has_history = query.history().lengths > 0
        blocks: list[Ints] = []
        for kind in (True, False):
            users, plan = np.flatnonzero(has_history == kind), self._plan(query, allowed, kind)
            size = max(_CANDIDATES_PER_BLOCK // plan.retriever.depth(k, len(plan.scorers)), 1)
            blocks += [users[start : start + size] for start in range(0, len(users), size)]
        return blocks

    def rank(
        self,
        query: Query,
        allowed: AllowedItems,
        k: int,
        shares: bool = False,
        rerankers: Sequence[Reranker] = (ByScore(),),
    ) -> Ranked:
        """Retrieve, score and re-rank."""
        retriever, scorers = self._plan(query, allowed, len(query.history().columns) > 0)
        candidates = retriever.retrieve(query, allowed, retriever.depth(k, len(scorers)))
        scored = Scored.of(
            candidates, [it.score(self.signals, query, candidates) for it in scorers]
        )
        for reranker in rerankers:
            scored = reranker.rerank(query, scored, k)
        return scored.ranked(shares)

    def _plan(self, query: Query, allowed: AllowedItems, has_history: bool) -> Plan:
        scorers = [
            self.scorers[name]
            for name in self._chosen(query, allowed, has_history)
            if name in self.scorers
        ]
        scorers.sort(key=lambda it: it.retriever is not None)
        voting = [spec for scorer in scorers for spec in scorer.uses if spec.vote]
        return Plan(
            scorers[-1].retriever or Voting(voting, self.signals, self.fallback, self.candidates),
            scorers,
        )

    def _chosen(self, query: Query, allowed: AllowedItems, has_history: bool) -> list[str]:
        asked = {
            defaults.DISTANCE.key: not np.isnan(query.context.position).all(),
            defaults.HOUR_LIFT.key: bool((query.context.instant != NO_TIME).any()),
            defaults.REPEAT_VISITS.key: allowed.again is not None,
        }
        rules = [key for key, wanted in asked.items() if wanted]
        in_context = NEXT_NEW if allowed.again is None else NEXT_ANY
        if not has_history:
            return [*rules, defaults.FRIENDS.key, defaults.POPULARITY.key]
        if rules and in_context in self.scorers:
            return [in_context]
        if NEW_PLACES in self.scorers:
            return [NEW_PLACES, *rules]
        return [*rules, defaults.CO_VISITS.key, defaults.POPULARITY.key]
