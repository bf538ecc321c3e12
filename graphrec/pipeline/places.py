"""What a model can tell a platform about places alone: their like places and their vectors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import NO_TIME, Visits
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.criteria import like
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.listing import CANDIDATES_PER_BLOCK, Listing
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.reranking import Reranker
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.parallel import side_by_side
from graphrec.signals.network import Network
from graphrec.signals.query import Context, Query
from graphrec.signals.svdpp import SVDppScore


def similar(
    ranker: Ranker, evidence: Evidence, reach_km: float, present: Bools, k: int
) -> pd.DataFrame:
    """For each public place that is `present`, the list that `like` gives with no user."""
    snapshot, privacy = evidence.network.snapshot, evidence.privacy
    public, reranker = (
        snapshot.places.eligible & ~privacy.sensitive,
        Reranker(evidence.catalogue.costs, variety=evidence.catalogue.variety_of_names),
    )
    plain = Listing(AllowedItems(public), k, reranker=reranker, has_history=False, gone=~present)
    any_kind = like(plain, evidence, reach_km, None)
    outings = replace(any_kind, allowed=any_kind.allowed.narrowed(~privacy.everyday))
    jobs = []
    for listing, kind in ((outings, ~privacy.everyday), (any_kind, privacy.everyday)):
        own = np.flatnonzero(public & present & kind).astype(np.int32)
        count = len(own) * ranker.candidates // CANDIDATES_PER_BLOCK + 1
        jobs += [(listing, block) for block in np.array_split(own, count)]
    found = side_by_side(lambda it: it[0].rank(ranker, _visitors_of(evidence, it[1])).lists, jobs)
    seeds = np.concatenate([block for _, block in jobs])
    peers, ids = Rows.stacked(found).take(np.argsort(seeds)), snapshot.pois.values
    return pd.DataFrame(
        {
            "poi": ids[np.sort(seeds)[peers.owners]],
            "rank": peers.positions + 1,
            "similar": ids[peers.columns],
            "score": peers.values.astype(np.float64),
        }
    )


def vectors(network: Network, allowed: Bools) -> tuple[list[str], Floats]:
    factors = SVDppScore.fit(network).model.q
    known = allowed & network.crowded & factors.any(axis=1)
    return list(network.snapshot.pois.values[known]), factors[known]


def _visitors_of(evidence: Evidence, pois: Ints) -> Query:
    """A stranger for each place, who has been there and nowhere else."""
    count = len(pois)
    never, nobody = np.full(count, NO_TIME), np.full(count, UNKNOWN, np.int32)
    visits = Visits(
        np.arange(count, dtype=np.int32), pois, np.ones(count), never, never, np.ones(count, bool)
    )
    friends = Rows.grouped(nobody[:0], nobody[:0], np.zeros(0), count)
    return Query(evidence.network.snapshot, visits, friends, nobody, Context.absent(count))
