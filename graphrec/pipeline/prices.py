"""A price for each place that would otherwise be in nearly everyone's list.

A default list takes the price off the place's score. Prices are set once, on a sample of users,
so a user's list depends on nobody else's request.
"""

from dataclasses import replace

import numpy as np

from graphrec.data.clock import DAY
from graphrec.data.privacy import Privacy
from graphrec.data.snapshot import NO_TIME
from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.request import DEFAULT_K
from graphrec.pipeline.reranking import Reranker, Scored
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.parallel import side_by_side
from graphrec.signals.network import Network
from graphrec.signals.query import Query

MOST_LISTS = 0.35
"""The share of the lists in its area that a place may be in."""
_SAMPLED_USERS, _USERS_PER_BLOCK = 1024, 64
_FEWEST_USERS = 20
"""In an area with fewer, a share of the lists would say too much of each."""
_ROUNDS, _STEP = 24, 0.6
_HALF_LIFE = 60 * DAY


def priced(ranker: Ranker, network: Network, privacy: Privacy) -> Ranker:
    snapshot = network.snapshot
    everyone = Query.everyone(snapshot)
    users = np.flatnonzero((np.diff(everyone.starts) > 0) & ~snapshot.opted_out)
    query = everyone.take(np.sort(np.random.default_rng(0).permutation(users)[:_SAMPLED_USERS]))
    query = query.take(np.flatnonzero(query.history().lengths > 0))
    if len(query) < _FEWEST_USERS:
        return replace(ranker, prices={})
    shown = AllowedItems(snapshot.places.eligible & ~privacy.sensitive & ~privacy.everyday)
    rows, areas = zip(*Locality(network).groups(query), strict=True)
    query = query.take(np.concatenate(rows))
    weights, start = _weights(query, network.now), 0
    reach, jobs = np.zeros((2, len(shown.new))), []
    for own, area in zip(map(len, rows), areas, strict=True):
        allowed, span = shown if area is None else shown.narrowed(area), start + np.arange(own)
        reach += weights[:, span].sum(axis=1, keepdims=True) * allowed.new
        jobs += [(it, allowed) for it in np.array_split(span, -(-own // _USERS_PER_BLOCK))]
        start += own
    found = side_by_side(lambda it: ranker.rank(query.take(it[0]), it[1], ranker.candidates), jobs)
    quotas = np.where(reach[0] >= _FEWEST_USERS, MOST_LISTS * reach, np.inf)
    reranker = Reranker(variety=Catalogue(network).variety)
    prices = _settled(query, Rows.stacked([it.lists for it in found]), reranker, weights, quotas)
    dear = np.flatnonzero(prices)
    return replace(
        ranker, prices=dict(zip(snapshot.pois.values[dear], prices[dear].tolist(), strict=True))
    )


def price_list(ranker: Ranker, catalogue: Catalogue) -> Floats:
    """By POI, with the catalogue's own costs."""

    def spread() -> Floats:
        prices = catalogue.costs.copy()
        prices[catalogue.snapshot.pois.rows(ranker.prices)] += [*ranker.prices.values()]
        return prices

    return catalogue.network.current.get(("prices", ranker), spread)


def _weights(query: Query, now: int) -> Floats:
    """[2, users]: everyone alike, and by how active they are lately, since those see the lists."""
    instants = np.where(query.visits.instant == NO_TIME, now, query.visits.instant)
    lately = query.interactions.sums(0.5 ** (np.maximum(now - instants, 0) / _HALF_LIFE))
    activity = np.minimum(lately, np.quantile(lately, 0.8)) + 1e-6
    return np.array([np.ones(len(query)), activity / activity.mean()])


def _settled(
    query: Query, candidates: Rows, reranker: Reranker, weights: Floats, quotas: Floats
) -> Floats:
    """Raise the price of each place that is over a quota, and lower the others' towards 0."""
    scored, count = Scored(candidates, np.arange(len(candidates.columns)), ()), quotas.shape[1]
    nothing, prices = candidates.where(scored.cells < 0), np.zeros(count, np.float32)
    for turn in range(_ROUNDS):
        lists = replace(reranker, prices=prices).rerank(query, scored, nothing, DEFAULT_K).lists
        listed = np.array([np.bincount(lists.columns, it[lists.owners], count) for it in weights])
        excess = (listed / (quotas + 1e-9)).max(axis=0, initial=0.5)
        prices += _STEP * (1 - turn / _ROUNDS) * np.log(excess)
        np.maximum(prices, 0, out=prices)
    return prices
