"""Places like a given one, by their visitors, category, attributes and distance."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphrec.data.ids import UNKNOWN
from graphrec.data.privacy import CROWD, Privacy
from graphrec.kernels import pairs
from graphrec.kernels.arrays import Bools, Floats, Ints, kernel
from graphrec.kernels.rows import Rows, scratch, strongest
from graphrec.pipeline.adjustments import share, term_of
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.retrieval import AllowedItems, union
from graphrec.pipeline.scorers import Term
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.traits import as_matrix
from graphrec.signals.walk import Transition

_CATEGORY = share("the same category", "category")
_ATTRIBUTES = share("the same attributes", "attributes")
_VISITORS = share("the same visitors", "together")
_DISTANCE = share("close by", "nearby")
_FAME = share("well known", "popular")
_WEIGHTS = {_CATEGORY: 5.0, _ATTRIBUTES: 2.0, _VISITORS: 3.0, _DISTANCE: 0.9, _FAME: 0.25}
_CLOSE_KM, _UNKNOWN_KM = 1.0, 10.0
_SEARCHED_TRAITS = 6


@dataclass(frozen=True, eq=False)
class Likeness:
    """Both a retriever and a scorer. Whatever rests on visitors needs `CROWD` of them."""

    kinds: Rows
    traits: Rows
    visitors: Rows
    peers: Transition
    """From visitors on to their places."""
    points: Floats
    fame: Floats
    searched: Rows
    """By POI: the rows of `members` to look in."""
    members: Rows
    """The POIs of each kind and trait, and last all POIs, each in the order of `position`."""
    position: Ints
    """Places that are close on the map are mostly close in this order."""
    width: int
    """The most columns in `kinds`, `traits` or `visitors`."""
    seeds: Ints | None = None
    """The places to match. None takes each user's history."""
    reach_km: float = np.inf

    @classmethod
    def of(cls, catalogue: Catalogue, privacy: Privacy) -> "Likeness":
        network = catalogue.network
        visitors = catalogue.visitors.where(~privacy.sensitive[catalogue.visitors.owners])
        users, loops = len(network.snapshot.users), visitors.sums(visitors.values**2)
        peers = replace(Transition.of(visitors.matrix(users).T, 1, loops), least=CROWD)
        fame = np.log1p(network.visitors * network.crowded)
        order = _map_order(network.points, fame)
        kinds, traits = catalogue.kinds, catalogue.traits
        everything = sparse.csr_array(np.ones((len(order), 1)))
        searched = [as_matrix(strongest(it, _SEARCHED_TRAITS)) for it in (kinds, traits)]
        held = [
            as_matrix(it)[:, : cut.shape[1]]
            for it, cut in zip((kinds, traits), searched, strict=True)
        ]
        members = Rows.of(sparse.hstack([*held, everything], format="csr")[order].T)
        return cls(
            kinds,
            traits,
            visitors,
            peers,
            network.points,
            fame,
            Rows.of(sparse.hstack([*searched, everything])),
            members._replace(columns=order[members.columns]),
            np.argsort(order).astype(np.int32),
            1 + max(users, *(int(it.columns.max(initial=0)) for it in (kinds, traits))),
        )

    def depth(self, k: int, scorers: int) -> int:
        return k

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        seeds, own = self._seeds(query), query.revisitable
        located = ~np.isnan(self.points[seeds.columns, 0])
        # A place with no position starts where the best known of those are.
        starts = np.where(located, self.position[seeds.columns], -1)
        searched = self.searched.take(seeds.columns)
        close = _around(starts, searched, self.members, self.position, allowed.new, 2 * size)
        shared = self.peers.take(
            self.visitors.take(seeds.columns), seeds.columns, size, allowed.new
        )
        found = union([it._replace(starts=it.starts[seeds.starts]) for it in (close, shared)])
        found = found.where(~found.within(query.seen))
        if allowed.again is not None:
            found = union([found, own.where(allowed.again[own.columns])])
        km = pairs.distances(seeds, found, self.points)
        in_reach = ((km <= self.reach_km) | (km >= pairs.FAR_KM)).astype(np.float32)
        found = found.where(pairs.summed(in_reach, seeds, found) > 0)
        return found.only(found.holding(self.score({}, query, found).scores).best(size))

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        seeds, nobody = self._seeds(query), np.full(len(query), UNKNOWN, np.int32)
        heads = scratch(self.width, np.int32)
        kinds, traits, people = (
            pairs.overlaps(seeds, candidates, rows, nobody, 0, heads)
            for rows in (self.kinds, self.traits, self.visitors)
        )
        people *= people >= CROWD
        pairs.as_pathsim(people, seeds, candidates, self.peers.loops)
        km = pairs.distances(seeds, candidates, self.points)
        closeness = -np.log1p(np.where(km < pairs.FAR_KM, km, _UNKNOWN_KM) / np.float32(_CLOSE_KM))
        compared = {
            _CATEGORY: kinds,
            _ATTRIBUTES: traits,
            _VISITORS: np.sqrt(people),
            _DISTANCE: closeness,
        }
        parts = {spec: pairs.summed(it, seeds, candidates) for spec, it in compared.items()}
        parts[_DISTANCE] += np.log1p(np.float32(_UNKNOWN_KM / _CLOSE_KM))
        parts[_FAME] = self.fame[candidates.columns]
        return term_of({spec: _WEIGHTS[spec] * part for spec, part in parts.items()})

    def _seeds(self, query: Query) -> Rows:
        return query.history() if self.seeds is None else for_each(self.seeds, len(query))


def for_each(pois: Ints, users: int) -> Rows:
    """The same POIs in each row, with weights that add up to 1."""
    weights = np.full(users * len(pois), 1 / max(len(pois), 1), np.float32)
    return Rows(np.arange(users + 1) * len(pois), np.tile(pois, users).astype(np.int32), weights)


def _map_order(points: Floats, fame: Floats) -> Ints:
    """The places with no position, the best known first, and then the leaves of a k-d tree."""
    from scipy.spatial import KDTree

    lost, located = (np.flatnonzero(np.isnan(points[:, 0]) == it) for it in (True, False))
    leaves = located[KDTree(points[located]).indices] if len(located) else located
    return np.append(lost[np.argsort(-fame[lost], kind="stable")], leaves).astype(np.int32)


@kernel
def _around(
    starts: Ints, searched: Rows, members: Rows, position: Ints, allowed: Bools, size: int
) -> Rows:
    """For each start, the `size` allowed members that stand closest to it in each searched row."""
    bound = 0
    for row in searched.columns:
        bound += min(size, members.starts[row + 1] - members.starts[row])
    ends, found, count = np.zeros(len(starts) + 1, np.int64), np.empty(bound, np.int32), 0
    for seed in range(len(starts)):
        for row in searched.columns[searched.starts[seed] : searched.starts[seed + 1]]:
            pois = members.columns[members.starts[row] : members.starts[row + 1]]
            low, high = 0, len(pois)
            while low < high:
                if position[pois[(low + high) // 2]] < starts[seed]:
                    low = (low + high) // 2 + 1
                else:
                    high = (low + high) // 2
            stop, middle = count + size, low
            while count < stop and (low > 0 or high < len(pois)):
                if low == 0 or (high < len(pois) and high - middle <= middle - low):
                    poi, high = pois[high], high + 1
                else:
                    poi, low = pois[low - 1], low - 1
                if allowed[poi]:
                    found[count] = poi
                    count += 1
        ends[seed + 1] = count
    return Rows(ends, found[:count], np.ones(count, np.float32))
