"""Rank places and users by what they are, which needs no visit of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN
from graphrec.data.privacy import CROWD
from graphrec.data.relations import USER
from graphrec.data.snapshot import VISITED
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.hops import gather
from graphrec.kernels.rows import Rows, scratch
from graphrec.signals import traits
from graphrec.signals.network import Network, inverse_power, scaled
from graphrec.signals.query import Counts, Query
from graphrec.signals.signal import Signal, SignalSpec
from graphrec.signals.statistics import CategoryPopularity, ItemStatistics
from graphrec.signals.walk import Transition

MOST_ATTRIBUTES = 12
"""Of places, and of users. Each costs memory in training."""
_NO_LOOPS = np.zeros(0, np.float32)
_MOST_PROMISING = 10_000
_PRIOR_PLACES, _PRIOR_USERS = 3, 10


@dataclass(frozen=True, eq=False)
class SharedAttribute(Signal):
    """How much a candidate has in common with the user's places, in one attribute."""

    tag = "shared_attribute"
    label = "shared attribute"
    topic = "attributes"

    traits: Transition
    """From each POI to its traits."""

    @classmethod
    def fit(cls, network: Network, name: str) -> Self:
        return cls(_hop(traits.place_traits(network, name)))

    def features(self, query: Query, candidates: Rows) -> Floats:
        lately, ever = (
            gather(self.taste(query, it), self.traits.links, candidates, scratch(self.traits.width))
            for it in ("latest", "log")
        )
        return np.array([ever[0], ever[2], lately[0]])

    def taste(self, query: Query, counts: Counts) -> Rows:
        """Each user's weights on the traits."""
        return query.once(
            (self, counts), lambda: self.traits.take(query.history(counts), query.own)
        )


@dataclass(frozen=True, eq=False)
class SimilarContent(SharedAttribute):
    """The same over all attributes, categories and districts at once.

    It proposes the places that have too few visitors for any walk to reach them.
    """

    tag = "similar_content"
    label = "similar content"

    quiet: Transition
    """From each trait to the places with few visitors that hold it."""

    @classmethod
    def fit(cls, network: Network, name: str = "") -> Self:
        own = traits.combined_traits(network)
        hop, quiet = _hop(own), own.where(~network.crowded[own.owners])
        return cls(hop, Transition.of(quiet.matrix(hop.width).T))

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        found = self.quiet.take(self.taste(query, "log"), query.own, limit, allowed)
        # Squared, the votes fall fast, so that these places take few seats among the candidates.
        return found.holding(found.values**2)


class AttributePopularity(ItemStatistics):
    """For each attribute, how many visitors the other places with the same traits have."""

    tag = "attribute_popularity"
    label = "attribute popularity"

    @classmethod
    def fit(cls, network: Network, names: tuple[str, ...]) -> Self:
        known = network.visitors > 0
        fame = np.log1p(network.visitors)
        usual, columns = fame.sum() / max(known.sum(), 1), []
        for name in names:
            own = traits.place_traits(network, name)
            places = own.owners
            total, count = (
                np.bincount(own.columns, it[places])[own.columns] - it[places]
                for it in (fame, known)
            )
            above = (total - usual * count) / (count + _PRIOR_PLACES)
            columns.append(np.exp(own.sums(above) / np.maximum(own.lengths, 1)))
        return cls.of(*columns)


@dataclass(frozen=True, eq=False)
class Promise(ItemStatistics):
    """How many visitors a place might have, by its category and its surroundings.

    It proposes the promising places that have few visitors, whatever the user's taste.
    """

    tag = "promise"
    label = "promise of the place"

    quiet: Ints
    """The most promising first."""

    @classmethod
    def fit(cls, network: Network) -> Self:
        usual = CategoryPopularity.fit(network).table[0] + 1
        promise = (usual * (network.neighbours[0] @ network.visitors + 5)).astype(np.float32)
        order = np.argsort(-promise, kind="stable").astype(np.int32)
        return cls(promise[None], order[~network.crowded[order]][:_MOST_PROMISING])

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        pois = self.quiet[allowed[self.quiet]][:limit]
        best = Rows.grouped(np.zeros_like(pois), pois, self.table[0, pois] ** 2, 1)
        return best.take(np.zeros(len(query), np.int64))


@dataclass(frozen=True, eq=False)
class AttributePeers(Signal):
    """Where the people go who share an attribute with the user.

    One signal holds all attributes, so that no share or reason names one.
    """

    tag = "attribute_peers"
    label = "users with similar attributes"
    topic = "peers"
    collaborative = True

    edges: dict[str, Floats]
    groups: dict[str, Transition]
    """By attribute: from each value to the places that enough of its users go to."""
    places: dict[str, Rows]
    """The same from the places' side."""

    @classmethod
    def fit(cls, network: Network, names: tuple[str, ...]) -> Self:
        snapshot, visits = network.snapshot, network.snapshot.visits
        # A user's own save must not count among the people behind a place in their list.
        told = visits.liked & (visits.means == VISITED) & ~snapshot.opted_out[visits.user]
        shape = len(snapshot.users), len(snapshot.pois)
        been = csr_array((np.ones(told.sum(), bool), (visits.user[told], visits.poi[told])), shape)
        edges, groups, places = {}, {}, {}
        for name in names:
            column = snapshot.attributes[USER][name]
            edges[name] = traits.range_edges(column)
            members = traits.held(column, edges[name])
            people = csr_array(members.T @ been)
            people.data[people.data < CROWD] = 0
            people.eliminate_zeros()
            shares = scaled(people, inverse_power(members.sum(axis=0) + _PRIOR_USERS, 1))
            groups[name], places[name] = Transition.of(shares), Rows.of(shares.T)
        return cls(edges, groups, places)

    def features(self, query: Query, candidates: Rows) -> Floats:
        each = [
            gather(own, self.places[name], candidates, scratch(self.groups[name].links.height))[0]
            for name, own in self._values(query).items()
        ]
        return np.array([np.sum(each, axis=0), *each[: len(each) * (len(each) > 1)]])

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        found = sum(
            self.groups[name].take(own, query.own, limit, allowed).matrix(len(allowed))
            for name, own in self._values(query).items()
        )
        return Rows.of(found)

    def _values(self, query: Query) -> dict[str, Rows]:
        def find(name: str) -> Rows:
            if query.profiles:
                return Rows.of(traits.held(query.profiles.attributes[name], self.edges[name]))
            stored = query.world.attributes[USER][name][query.own]
            rows = Rows.of(traits.held(stored, self.edges[name]))
            is_known = (query.own != UNKNOWN) & ~query.world.opted_out[query.own]
            return rows.where(is_known[rows.owners])

        return query.once(self, lambda: {name: find(name) for name in self.edges})


def place_specs(network: Network) -> list[SignalSpec]:
    """A signal for each attribute of places."""
    names = tuple(traits.trait_names(network)[:MOST_ATTRIBUTES])
    specs = [SharedAttribute.spec(f"attribute:{it}", f"shared {it}", name=it) for it in names]
    return [*specs, AttributePopularity.spec(names=names)] if names else []


def content_specs(network: Network) -> list[SignalSpec]:
    """The signals that propose places without visits, unless nothing is known of the places."""
    if not len(traits.combined_traits(network).columns):
        return []
    return [SimilarContent.spec(vote=0.25), Promise.spec(vote=0.015)]


def user_specs(network: Network) -> list[SignalSpec]:
    """`AttributePeers`, if some users, but not all, have a value in common."""
    names = []
    for name, column in network.snapshot.attributes[USER].items():
        sizes = traits.held(column, traits.range_edges(column)).sum(axis=0)
        names += [name] * bool(((sizes > CROWD) & (sizes < len(column))).any())
    return [AttributePeers.spec(vote=0.5, names=tuple(names[:MOST_ATTRIBUTES]))] if names else []


def _hop(own: Rows) -> Transition:
    return Transition(own, int(own.columns.max(initial=0)) + 1, 0, _NO_LOOPS)
