"""Whom a venue should reach.

A user's score is how many first visits they are expected to make to the venue: their rate of
trying new places, times the chance that such a place is this one. The softmax gives the chance,
and the rate makes users comparable.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphrec.data.clock import DAY
from graphrec.data.ids import UNKNOWN
from graphrec.data.snapshot import NO_TIME
from graphrec.errors import InputError, MappingError, NotFoundError
from graphrec.kernels.arrays import Floats, Ints, Texts
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.history import HistorySource, require_consent
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.prospects import rough_chances
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.reasons import reasons
from graphrec.pipeline.reranking import Ranked
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.runtime.parallel import side_by_side
from graphrec.signals.query import Query, first_visits
from graphrec.signals.statistics import smoothed, tally

_FEWEST_SCORED, _SCORED_PER_RANK = 150, 1.5
_MOST_ROUNDS = 4
_BLOCK = 128
_HALF_LIFE_DAYS = 60


class _Block(NamedTuple):
    ids: Texts
    scores: Floats
    query: Query
    venue: Ranked
    """For each user, the venue's score and its shares."""


@dataclass(frozen=True, eq=False)
class AudienceFinder:
    source: HistorySource
    ranker: Ranker
    evidence: Evidence
    locality: Locality
    everyone: Query

    def find(self, venue: str, k: int, slot: str | None, holdout: float, seed: int) -> pd.DataFrame:
        world = self.everyone.world
        poi, slot_code = self._venue(venue), self._slot(slot)
        check_holdout(holdout)
        require_consent(self.source)
        count = max(_FEWEST_SCORED, int(_SCORED_PER_RANK * k))
        likely = world.users.values[self._likely(poi, slot_code)[: _MOST_ROUNDS * count]]
        allowed = AllowedItems(
            world.places.eligible & ~self.evidence.privacy.home,
            required=np.array([poi], dtype=np.int32),
        )
        blocks: list[_Block] = []
        for start in range(0, max(len(likely), 1), count):
            asked = likely[start : start + count]
            # Each block reads its own histories, so that Neo4j works while another is scored.
            blocks += side_by_side(
                lambda users: self._scored(users, allowed, slot_code),
                np.array_split(asked, len(asked) // _BLOCK + 1),
            )
            if sum(len(it.ids) for it in blocks) >= k:  # some may have opted out, or been there
                break
        ids = np.concatenate([block.ids for block in blocks])
        scores = np.concatenate([block.scores for block in blocks])
        best = np.argsort(-scores, kind="stable")[:k]
        told, start = np.empty(len(ids), dtype=object), 0
        for block in blocks:
            own = np.sort(best[(start <= best) & (best < start + len(block.ids))])
            told[own] = self._reasons(block, own - start)
            start += len(block.ids)
        return pd.DataFrame(
            {
                "user": ids[best],
                "rank": np.arange(1, len(best) + 1),
                "score": scores[best],
                "reason": told[best],
                "group": control_groups(list(ids[best]), f"{seed}\n{venue}", holdout),
            }
        )

    def _venue(self, venue: str) -> int:
        poi = self.everyone.world.pois.row(venue)
        if poi == UNKNOWN:
            raise NotFoundError(f"The model has no place {venue!r}. Check the id, or train again.")
        if self.evidence.privacy.unrecognised:
            raise MappingError(
                "Most places have categories that graphrec does not recognise, so it cannot tell "
                "whether this one is sensitive. Add a [privacy] table to graphrec.toml."
            )
        if self.evidence.privacy.sensitive[poi]:
            raise InputError(
                f"{venue!r} is a home or in a sensitive category, so it gets no audience. "
                "The categories are under [privacy] in graphrec.toml."
            )
        if not (
            self.everyone.world.places.eligible[poi] and self.source.listable(np.array([poi]))[0]
        ):
            raise NotFoundError(f"{venue!r} has left the graph, or is not eligible.")
        return poi

    def _slot(self, slot: str | None) -> int | None:
        world = self.everyone.world
        if slot is not None and slot not in world.values["slot"]:
            raise InputError(
                f"There is no slot {slot!r}. Choose from: {', '.join(world.values['slot'])}."
            )
        if slot is not None and world.visits.attributes["slot"].max(initial=-1) < 0:
            raise InputError("The model's visits have no time of day, so omit the slot.")
        return None if slot is None else world.values["slot"].index(slot)

    def _likely(self, poi: int, slot: int | None) -> Ints:
        """The users who had not been there at training, the most promising first."""
        everyone, network = self.everyone, self.evidence.network
        rates = network.current.get(("rates", slot), lambda: self._rates(everyone, slot))
        votes = rates * rough_chances(everyone, network, self.ranker.signals, poi)
        is_possible = ~everyone.world.opted_out & (everyone.history("log").lengths > 0)
        seen = everyone.seen
        is_possible[seen.starts.searchsorted(np.flatnonzero(seen.columns == poi), "right") - 1] = 0
        possible = np.flatnonzero(is_possible)
        return possible[np.argsort(-votes[possible], kind="stable")]

    def _rates(self, query: Query, slot: int | None) -> Floats:
        """New places per month lately, or where visits have no times, in all."""
        visits, now = query.visits, self.evidence.network.now
        timed = visits.instant != NO_TIME
        days = np.maximum(now - np.where(timed, visits.instant, now), 0) / DAY
        per_month = 0.5 ** (days / _HALF_LIFE_DAYS) * 30 * np.log(2) / _HALF_LIFE_DAYS
        weights = np.where(timed, per_month, not timed.any()) * first_visits(query)
        rates = query.interactions.sums(weights) + 0.05
        if slot is None:
            return rates
        habits = tally(
            visits.user, visits.attributes["slot"], (len(query), len(query.world.values["slot"]))
        )
        share: Floats = smoothed(habits, np.full(habits.shape[1], 1 / habits.shape[1]))[:, slot]
        return rates * share

    def _scored(self, ids: Texts, allowed: AllowedItems, slot: int | None) -> _Block:
        """Those of the users who could come for the first time."""
        query, [poi] = self.source.query(ids.tolist()), allowed.required
        strangers = query.seen.sums(query.seen.columns == poi) == 0
        within_reach = self.locality.within_reach(query, poi)
        users = np.flatnonzero(strangers & within_reach & (query.history().lengths > 0))
        query = query.take(users)
        scored = self.ranker.scored(query, allowed, self.ranker.candidates)
        lists, is_venue = scored.lists, scored.lists.columns == poi
        odds = np.exp(lists.values.astype(np.float64) - lists.values[lists.best(1)][lists.owners])
        scores = lists.sums(odds * is_venue) / lists.sums(odds) * self._rates(query, slot)
        venue = scored.only(np.flatnonzero(is_venue)).ranked(shares=True)
        return _Block(ids[users], scores, replace(query), venue)  # without what signals left in it

    def _reasons(self, block: _Block, users: Ints) -> list[str]:
        if not len(users):
            return []
        chosen = block.venue.where(np.isin(block.venue.lists.owners, users))
        chosen = chosen._replace(lists=chosen.lists.take(users))
        return reasons(self.evidence, self.ranker.signals, block.query.take(users), chosen)


def check_holdout(holdout: float) -> None:
    if not 0 <= holdout < 1:
        raise InputError(f"The holdout is {holdout}. Give a part from 0 to below 1, like 0.1.")


def control_groups(users: list[str], salt: str, holdout: float) -> list[str]:
    """The control group is the users with the lowest hashes, so a rerun keeps nearly the same."""
    hashes = [hashlib.sha256(f"{salt}\n{user}".encode()).digest() for user in users]
    control = set(sorted(hashes)[: round(holdout * len(users))])
    return ["control" if own in control else "target" for own in hashes]
