"""All that a reason may say. Each sentence is checked against the data, and against privacy."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphrec.data.categories import short_name
from graphrec.data.ids import UNKNOWN
from graphrec.data.privacy import CROWD
from graphrec.data.snapshot import SAVED, VISITED
from graphrec.kernels import pairs
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows, pair_keys, scratch
from graphrec.paths.terms import MetaPath
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.likeness import for_each
from graphrec.pipeline.wording import distance, in_words
from graphrec.signals.context import day_hours, position_of
from graphrec.signals.network import inverse_power
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal
from graphrec.signals.statistics import tally

_OFTEN = 3
_STROLL_KM, _NEARBY_KM, _HERE_KM = 0.3, 1.5, 3.0
_USUAL_SLOT = 0.3
_AKIN = 0.15
"""The least likeness of two categories that is worth a mention."""


class Facts(NamedTuple):
    """What one topic can say of each cell of the lists."""

    strength: Floats | Bools
    """Up to 1, and 0 where it has nothing true to say."""
    sentence: Callable[[int], str]
    cited: Ints | None = None
    """The place that each sentence names."""


class Topics:
    """Each public method is named after a topic."""

    def __init__(
        self,
        evidence: Evidence,
        query: Query,
        lists: Rows,
        seeds: Ints | None = None,
        tastes: Sequence[str] = (),
    ) -> None:
        """With `seeds`, sentences compare with those places, and not with the user's own."""
        self._evidence, self._query, self._lists = evidence, query, lists
        self._seeds, self._tastes = seeds, tastes
        self._network, self._wording = evidence.network, evidence.wording
        self._owners, self._pois, self._verb = lists.owners, lists.columns, self._wording.words.verb

    def saved(self) -> Facts:
        saves = self._query.interactions.where(self._query.visits.means == SAVED)
        found = self._lists.within(saves) if len(saves.columns) else self._pois < 0
        return Facts(found, lambda at: "You saved this")

    def habit(self) -> Facts:
        visits = self._visits_to(self._pois)
        once, often = "You have been here", "You often come here"
        if not self._wording.goes:
            once, often = f"You {self._verb} this before", f"You {self._verb} this often"
        return Facts(visits > 0, lambda at: often if visits[at] >= _OFTEN else once)

    def taste(self) -> Facts:
        catalogue, picked = self._evidence.catalogue, np.full(len(self._pois), -1)
        for index, name in enumerate(self._tastes):
            picked[catalogue.under(catalogue.category(name))[self._pois]] = index
        return Facts(picked >= 0, lambda at: f"You picked {short_name(self._tastes[picked[at]])}")

    def friends(self) -> Facts:
        friends = self._query.friends.take(self._owners)
        asked = friends.columns, self._pois[friends.owners]
        went, saved = (
            friends.sums(self._evidence.has(*asked, means)).astype(int)
            for means in (VISITED, SAVED)
        )

        def sentence(at: int) -> str:
            if went[at] >= CROWD:
                return self._wording.people(f"{went[at]} of your friends")
            return f"{saved[at]} of your friends saved this"

        return Facts(np.maximum(went, saved) >= CROWD, sentence)

    def together(self) -> Facts:
        been, anchors = self._evidence.been, self._anchors
        rarity = inverse_power(been.visitors[anchors.columns], 0.7)
        anchors = anchors.holding(np.sqrt(anchors.values) * rarity)
        place, people = self._sharing(anchors, self._evidence.visitors, 1, CROWD)
        who = "People who go to" if self._wording.goes else f"People who {self._verb}"
        name = self._namer(place)
        names = self._network.snapshot.places.name
        is_namesake = (names[place] == names[self._pois]) & (names[place] != "")
        return Facts(
            (people > 0) & ~is_namesake,
            lambda at: self._wording.people(f"{who} {name(at)}", True),
            place,
        )

    def category(self) -> Facts:
        rows, anchors = self._evidence.kinds, self._anchors
        place, shared = self._sharing(anchors.holding(anchors.values**0.5), rows, 0, _AKIN)
        name = self._namer(place)

        def sentence(at: int) -> str:
            kind = self._wording.category(_rarest_shared(rows, self._pois[at], place[at]))
            if self._wording.name(self._pois[at]) == name(at):
                return f"Another {name(at)}"
            if not kind:
                return f"The same category as {name(at)}"
            if self._seeds is None and not self._wording.name(place[at]):
                return f"{kind}, like one of your {self._wording.words.items}"
            return f"{kind}, like {name(at)}"

        return Facts(np.minimum(1.5 * shared, 1) ** 2, sentence, place)

    def attributes(self) -> Facts:
        rows, named = self._evidence.values
        place, shared = self._sharing(self._anchors, rows)
        name = self._namer(place)

        def sentence(at: int) -> str:
            attribute, value = named[_rarest_shared(rows, self._pois[at], place[at])]
            return self._wording.shared(attribute, value, name(at))

        return Facts(np.minimum(4 * shared, 1), sentence, place)

    def nearby(self) -> Facts:
        anchors = self._anchors
        closeness = 1 / (0.1 + pairs.distances(anchors, self._lists, self._network.points))
        closeness *= closeness > 1 / (0.1 + _NEARBY_KM)
        place, best = pairs.closest(closeness, anchors, self._lists)
        km, visits, name = (
            1 / np.maximum(best, 1e-9) - 0.1,
            self._visits_to(place),
            self._namer(place),
        )

        def sentence(at: int) -> str:
            told = f"{distance(km[at])} from {name(at)}"
            if self._seeds is not None or not self._wording.name(place[at]):
                return told
            if not visits[at] or not self._wording.goes:
                return f"{told}, which you {self._verb if visits[at] else 'saved'}"
            return f"{told}, where you {'often are' if visits[at] >= _OFTEN else 'have been'}"

        return Facts((best > 0) * (_STROLL_KM / np.maximum(km, _STROLL_KM)) ** 2, sentence, place)

    def after(self) -> Facts:
        last = self._query.last_poi[self._owners]
        bounds = pair_keys(last, self._pois + np.array([[0], [1]]))
        people = np.diff(np.searchsorted(self._evidence.steps, bounds), axis=0)[0]
        how, name = "come here" if self._wording.goes else f"{self._verb} this", self._namer(last)
        known = (people >= CROWD) & self._telling(last)
        return Facts(known, lambda at: f"People {how} after {name(at)}", last)

    def here(self) -> Facts:
        query, points = self._query, self._network.points
        km = np.linalg.norm(points[self._pois] - position_of(query, points)[self._owners], axis=1)
        given, last = (
            ~np.isnan(query.context.position[self._owners, 0]),
            query.last_poi[self._owners],
        )

        def sentence(at: int) -> str:
            name = self._wording.name(last[at])
            origin = "you" if given[at] else f"{name and f'{name}, '}your last stop"
            return f"{distance(km[at])} from {origin}"

        return Facts(
            (km <= _HERE_KM) & (given | (self._telling(last) & (last != self._pois))), sentence
        )

    def slot(self) -> Facts:
        evidence, visits = self._evidence, self._query.visits
        slots = self._network.snapshot.values["slot"]
        own = tally(visits.user, visits.attributes["slot"], (len(self._query), len(slots)))
        is_usual = (own >= _OFTEN) & (own >= _USUAL_SLOT * own.sum(axis=1, keepdims=True))
        people = evidence.by_slot[self._pois]
        is_busy = people > 1.3 * evidence.usual_slots * people.sum(axis=1, keepdims=True)
        both = people * (is_usual[self._owners] & is_busy & (people >= CROWD))
        when = "Busy when you often go out" if self._wording.goes else "Popular at your usual time"
        return Facts(both.any(axis=1), lambda at: f"{when}: {in_words(slots[both[at].argmax()])}")

    def peers(self, signals: Mapping[str, Signal], key: str) -> Facts:
        """The signal counts only places that a crowd with one of the user's attributes go to."""
        found = signals[key].features(self._query, self._lists)[0] > 0
        return Facts(found, lambda at: self._wording.people("People like you"))

    def circle(self, path: MetaPath) -> Facts:
        """For a path such as `U-Group-U-P`. The group itself is never named."""
        query, head = self._query, MetaPath(path.steps[:2])
        network = self._network
        groups = network.current.get(
            ("circle", head), lambda: Rows.of(network.hop(head, 0, "once"))
        )
        guests = self._evidence.visitors.take(self._pois)
        asker = self._owners[guests.owners]
        theirs = groups.take(guests.columns)
        inside = theirs.sums(theirs.within(groups.take(query.own[asker]))) > 0
        blocked = pair_keys(query.blocked.owners, query.blocked.columns)
        inside &= (guests.columns != query.own[asker]) & ~np.isin(
            pair_keys(asker, guests.columns), blocked
        )
        who = f"People who share your {in_words(head.steps[0].target)}"
        return Facts(guests.sums(inside) >= CROWD, lambda at: self._wording.people(who))

    def hour(self) -> Facts:
        hours = day_hours(self._query.context.clock)[self._owners]
        busy = self._evidence.by_hour[self._pois]
        now = busy[np.arange(len(busy)), hours]
        known = (hours >= 0) & (now >= CROWD) & (now > 1.5 * busy.mean(axis=1))
        return Facts(
            known, lambda at: f"{'Busy' if self._wording.goes else 'Popular'} at this time of day"
        )

    def standing(self) -> Facts:
        kinds, name = self._evidence.leaders[self._pois], self._wording.category
        return Facts(kinds >= 0, lambda at: f"{name(kinds[at])}: among the most {self._verb}")

    def trend(self) -> Facts:
        return Facts(self._evidence.lately[self._pois] >= CROWD, lambda at: "Popular lately")

    def popular(self) -> Facts:
        people = self._network.visitors[self._pois]
        return Facts(people >= CROWD, lambda at: "Popular with other people")

    @cached_property
    def _anchors(self) -> Rows:
        """The places that a sentence may cite. One that has a name is preferred."""
        if self._seeds is not None:
            anchors = for_each(self._seeds, len(self._query))
            return anchors.where(self._evidence.citable[anchors.columns])
        anchors = self._query.history("log")
        anchors = anchors.where(self._telling(anchors.columns))
        nameless = self._network.snapshot.places.name[anchors.columns] == ""
        return anchors.holding(np.sqrt(anchors.values) * np.where(nameless, 0.01, 1))

    def _telling(self, pois: Ints) -> Bools:
        """Whether each may be cited, and says something of a person's taste."""
        evidence = self._evidence
        telling: Bools = evidence.citable[pois] & ~evidence.privacy.everyday[pois]
        return telling & np.greater(pois, UNKNOWN)

    def _sharing(
        self, anchors: Rows, half: Rows, lift: int = 0, least: float = 0
    ) -> tuple[Ints, Floats]:
        """The anchor that shares most of `half`'s columns with each listed place."""
        width = max(
            len(self._evidence.values.named), *map(len, self._network.snapshot.nodes.values())
        )
        heads = scratch(width, np.int32)
        counts = pairs.overlaps(anchors, self._lists, half, self._query.own, lift, heads)
        return pairs.closest(counts * (counts >= least), anchors, self._lists)

    def _namer(self, places: Ints) -> Callable[[int], str]:
        wording = self._wording
        if self._seeds is not None:
            return lambda at: wording.name(places[at]) or f"the {wording.words.item} that you chose"
        saved = self._visits_to(places) == 0
        return lambda at: wording.own_place(places[at], saved[at])

    def _visits_to(self, pois: Ints) -> Floats:
        keys, totals = self._own_visits
        asked = pair_keys(self._owners, pois)
        found: Floats = totals[keys.searchsorted(asked, "right")] - totals[keys.searchsorted(asked)]
        return found

    @cached_property
    def _own_visits(self) -> tuple[Ints, Floats]:
        visits = self._query.visited.visits
        keys = pair_keys(visits.user, visits.poi)
        order = np.argsort(keys)
        return keys[order], np.append(0, np.cumsum(visits.weight[order]))


def _rarest_shared(rows: Rows, poi: int, other: int) -> int:
    own = zip(
        rows.values[rows.span(poi)].tolist(), rows.columns[rows.span(poi)].tolist(), strict=True
    )
    theirs = rows.columns[rows.span(other)].tolist()
    return int(max(it for it in own if it[1] in theirs)[1])
