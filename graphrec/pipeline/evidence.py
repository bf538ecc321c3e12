"""The facts that a reason may cite. Each is checked against the data, and against privacy."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from graphrec.data.categories import short_name
from graphrec.data.merging import merge_rows
from graphrec.data.privacy import CROWD, Privacy
from graphrec.data.relations import CATEGORY, VISIT
from graphrec.data.snapshot import NO_TIME
from graphrec.kernels import pairs
from graphrec.kernels.arrays import Floats, Ints, Texts
from graphrec.kernels.rows import Rows, pair_keys, scratch, strongest
from graphrec.paths.shape import is_symmetric
from graphrec.paths.terms import MetaPath
from graphrec.signals.context import day_hours, position_of
from graphrec.signals.network import VISITS, Network, inverse_power
from graphrec.signals.query import Query
from graphrec.signals.statistics import first_and_last_visits, tally
from graphrec.signals.walk import FAN_OUT

_OFTEN = 3
_NEARBY_KM = 1.5
_HERE_KM = 3.0

Sentences = Callable[[int], str | None]
"""For a cell of the lists, a true sentence, or None if there is none to tell."""


class Evidence:
    """Each public method takes a query and its lists, and is named after a topic."""

    def __init__(self, network: Network, privacy: Privacy) -> None:
        self.network, self.privacy = network, privacy
        self.citable = ~privacy.sensitive & (not privacy.unrecognised)

    @cached_property
    def categories(self) -> Texts:
        """Each POI's categories, by their full names, joined with `|`."""
        names, rows = self.network.snapshot.nodes[CATEGORY].values, Rows.of(self.network.categories)
        own, starts = names[rows.columns].tolist(), rows.starts.tolist()
        return np.array(["|".join(own[a:b]) for a, b in pairwise(starts)], dtype=object)

    @cached_property
    def labels(self) -> tuple[pa.Array, ...]:
        """Each POI's id, name and categories, in the form that a frame holds text in."""
        snapshot = self.network.snapshot
        columns = snapshot.pois.values, snapshot.places.name, self.categories
        return tuple(pa.array(column, pa.large_string()) for column in columns)

    def friends(self, query: Query, lists: Rows) -> Sentences:
        friends = query.friends.take(lists.owners)
        asked = pair_keys(friends.columns, lists.columns[friends.owners])
        counts = friends.sums(self._liked[np.searchsorted(self._liked, asked)] == asked).astype(int)
        return lambda at: f"{counts[at]} of your friends go here" if counts[at] >= CROWD else None

    def together(self, query: Query, lists: Rows) -> Sentences:
        weights = inverse_power(self.network.visitors[query.history().columns], 0.5)
        place, people = self._sharing(query, lists, self._visitors, 1, weights, CROWD)
        return lambda at: (
            f"People who go to {self._name(place[at])} also go here" if people[at] else None
        )

    def category(self, query: Query, lists: Rows) -> Sentences:
        rows = self._category_rows
        place, shared = self._sharing(query, lists, rows, 0, query.history("recent").values)
        names = self.network.snapshot.nodes[CATEGORY].values

        def sentence(at: int) -> str | None:
            if not shared[at]:
                return None
            ours, theirs = (
                rows.columns[rows.span(poi)].tolist() for poi in (lists.columns[at], place[at])
            )
            name = short_name(names[min(set(ours) & set(theirs))])
            return f"In the category {name}, like {self._name(place[at])}"

        return sentence

    def shared(self, path: MetaPath, query: Query, lists: Rows) -> Sentences:
        """For a path such as `U-P-Brand-P`."""
        tail = MetaPath(path.steps[1:])
        if (
            path.steps[0].relation.name != VISIT.name
            or len(tail.steps) != 2
            or not is_symmetric(tail)
        ):
            return lambda at: None
        rows = self.network.current.get(
            ("shared", tail), lambda: Rows.of(self.network.hop(tail, 0, "once"))
        )
        place, shared = self._sharing(query, lists, rows, 0, query.history("recent").values)
        kind = tail.steps[0].target.lower()
        return lambda at: f"The same {kind} as {self._name(place[at])}" if shared[at] else None

    def nearby(self, query: Query, lists: Rows) -> Sentences:
        history = self._citable(query, query.history("log").values)
        closeness = 1 / (0.1 + pairs.distances(history, lists, self.network.points))
        place, best = pairs.closest(
            closeness * (closeness > 1 / (0.1 + _NEARBY_KM)), history, lists
        )
        visits = _visits_to(query, lists.owners, place)

        def sentence(at: int) -> str | None:
            if not best[at]:
                return None
            how = "where you often are" if visits[at] >= _OFTEN else "where you have been"
            how = how if visits[at] else "which you saved"
            return f"{_distance(1 / best[at] - 0.1)} from {self._name(place[at])}, {how}"

        return sentence

    def after(self, query: Query, lists: Rows) -> Sentences:
        last = query.last_poi[lists.owners]
        people = np.diff(
            np.searchsorted(self._steps, pair_keys(last, lists.columns + np.array([[0], [1]]))),
            axis=0,
        )[0]
        known = (people >= CROWD) & self.citable[last]
        return lambda at: f"People come here after {self._name(last[at])}" if known[at] else None

    def here(self, query: Query, lists: Rows) -> Sentences:
        points, owners = self.network.points, lists.owners
        km = np.linalg.norm(points[lists.columns] - position_of(query, points)[owners], axis=1)
        given, last = ~np.isnan(query.context.position[owners, 0]), query.last_poi[owners]
        known = (km <= _HERE_KM) & (given | (self.citable[last] & (last != lists.columns)))

        def sentence(at: int) -> str | None:
            if not known[at]:
                return None
            origin = "you" if given[at] else f"{self._name(last[at])}, your last stop"
            return f"{_distance(km[at])} from {origin}"

        return sentence

    def hour(self, query: Query, lists: Rows) -> Sentences:
        hours = day_hours(query.context.clock)[lists.owners]
        busy = self._by_hour[lists.columns]
        now = busy[np.arange(len(busy)), hours]
        known = (hours >= 0) & (now >= CROWD) & (now > 1.5 * busy.mean(axis=1))
        return lambda at: "Busy at this time of day" if known[at] else None

    def habit(self, query: Query, lists: Rows) -> Sentences:
        visits = _visits_to(query, lists.owners, lists.columns)
        return lambda at: (
            "You often come here"
            if visits[at] >= _OFTEN
            else "You have been here"
            if visits[at]
            else None
        )

    def trend(self, query: Query, lists: Rows) -> Sentences:
        people = self._lately[lists.columns]
        return lambda at: "Popular lately" if people[at] >= CROWD else None

    def popular(self, query: Query, lists: Rows) -> Sentences:
        people = self.network.visitors[lists.columns]
        return lambda at: "Popular with other people" if people[at] >= CROWD else None

    def _sharing(
        self, query: Query, lists: Rows, half: Rows, lift: int, weights: Floats, least: int = 0
    ) -> tuple[Ints, Floats]:
        """The citable place that shares most of `half`'s columns with each listed one."""
        history = self._citable(query, weights)
        heads = scratch(max(map(len, self.network.snapshot.nodes.values())), np.int32)
        counts = pairs.overlaps(history, lists, half, query.own, lift, heads)
        return pairs.closest(counts * (counts >= least), history, lists)

    def _citable(self, query: Query, weights: Floats) -> Rows:
        history = query.history().holding(weights)
        return history.where(self.citable[history.columns])

    def _name(self, poi: int) -> str:
        name: str = self.network.snapshot.places.name[poi]
        kind = short_name(self.categories[poi].partition("|")[0])
        return name or ("a place you know" + (f" ({kind})" if kind else ""))

    @cached_property
    def _visitors(self) -> Rows:
        return strongest(Rows.of(self.network.hop_back(VISITS, 0)), FAN_OUT)

    @cached_property
    def _category_rows(self) -> Rows:
        return Rows.of(self.network.categories)

    @cached_property
    def _liked(self) -> Ints:
        """Sorted keys of a user and a POI, and one past them all."""
        rows = Rows.of(self.network.visited())
        return np.append(np.sort(pair_keys(rows.owners, rows.columns)), np.iinfo(np.int64).max)

    @cached_property
    def _steps(self) -> Ints:
        """Sorted keys of a POI and the next, once for each user who took that step."""
        visits = self.network.snapshot.visits
        timed = visits.instant[:-1] != NO_TIME
        rows = np.flatnonzero(
            timed & (np.diff(visits.user) == 0) & (visits.instant[1:] > visits.instant[:-1])
        )
        steps = pair_keys(visits.poi[rows], visits.poi[rows + 1])
        return np.sort(steps[merge_rows([steps, visits.user[rows]], visits.weight[rows])[0]])

    @cached_property
    def _by_hour(self) -> Floats:
        """How many people come to each POI in each of the `day_hours`."""
        visits = self.network.snapshot.visits
        hours = day_hours(visits.clock)
        rows, _ = merge_rows([visits.poi, hours, visits.user], visits.weight)
        return tally(visits.poi[rows], hours[rows], (len(self.network.snapshot.pois), 48))

    @cached_property
    def _lately(self) -> Ints:
        poi, _, days = first_and_last_visits(self.network)
        return np.bincount(poi[days <= 30], minlength=len(self.network.snapshot.pois))


def _visits_to(query: Query, users: Ints, pois: Ints) -> Floats:
    visits = query.visited.visits
    keys = pair_keys(visits.user, visits.poi)
    order = np.argsort(keys)
    asked = pair_keys(users, pois)
    first, stop = (np.searchsorted(keys[order], asked, side) for side in ("left", "right"))
    totals = np.append(0, np.cumsum(visits.weight[order]))
    found: Floats = totals[stop] - totals[first]
    return found


def _distance(km: float) -> str:
    return f"{max(round(km * 100), 1) * 10} m" if km < 0.995 else f"{km:.1f} km"
