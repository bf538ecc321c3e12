"""The tables that reasons are checked against. A save counts in none that speaks of visits."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from graphrec.data.attributes import Labels, texts_of
from graphrec.data.merging import merge_rows
from graphrec.data.privacy import CROWD, Privacy
from graphrec.data.relations import CATEGORY, POI, SUBCATEGORY
from graphrec.data.snapshot import NO_TIME, SAVED, VISITED
from graphrec.db.mapping.tables import Words
from graphrec.kernels.arrays import Bools, Floats, Ints, Texts
from graphrec.kernels.rows import Rows, pair_keys
from graphrec.pipeline.catalogue import Catalogue
from graphrec.pipeline.wording import Wording
from graphrec.signals.context import day_hours
from graphrec.signals.network import Network, inverse_power, scaled, table_property
from graphrec.signals.statistics import first_and_last_visits, tally

_COMMERCIAL = re.compile(
    "sponsor|promot|featured|advert|boost|status|active|claimed", re.IGNORECASE
)
_COMMONPLACE, _LONGEST_VALUE = 0.4, 40
_LEADERS, _FEWEST_RIVALS = 3, 10


class Values(NamedTuple):
    """The values of attributes, and the linked nodes, that are worth a mention."""

    rows: Rows
    """By POI. A rarer value weighs more."""
    named: list[tuple[str, str]]
    """Each column's attribute and value."""


class Evidence:
    def __init__(
        self, network: Network, privacy: Privacy, mapping: Mapping[str, Any] | None = None
    ) -> None:
        self.network, self.privacy, self.catalogue = network, privacy, Catalogue(network)
        self.citable = ~privacy.sensitive & (not privacy.unrecognised)
        self.wording = Wording(network, Words(**(mapping or {}).get("words", {})))

    @table_property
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

    @cached_property
    def been(self) -> Network:
        """The graph without its saves."""
        visits = self.network.snapshot.visits
        if not visits.means.any():
            return self.network
        return self.network.having(visits.take(visits.means == VISITED))

    @table_property
    def visitors(self) -> Rows:
        """POIs by a fair sample of the people who have been there."""
        return (self.catalogue if self.been is self.network else Catalogue(self.been)).visitors

    @table_property
    def values(self) -> Values:
        snapshot, catalogue = self.network.snapshot, self.catalogue
        names = [*snapshot.attributes[POI], *catalogue.linked_types]
        parts, named = [sparse.csr_array((len(snapshot.pois), 1))], [("", "")]
        for name in (it for it in names if not _COMMERCIAL.search(it)):
            column, held = catalogue.attribute(name), catalogue.values_of(name)
            texts = column.values if isinstance(column, Labels) else texts_of(np.unique(column))
            if len(texts):
                holders = held.sum(axis=0)
                tells = [it != "false" and len(it) <= _LONGEST_VALUE for it in texts]
                worth = tells & (holders > 1) & (holders <= max(_COMMONPLACE * held.shape[0], 2))
                parts.append(scaled(held, columns=worth * inverse_power(holders, 0.25)))
                named += [(name, text) for text in texts]
        rows = Rows.of(sparse.hstack(parts, format="csr"))
        return Values(rows.where(rows.values > 0), named)

    @table_property
    def leaders(self) -> Ints:
        """By POI: a category in which it is among the most visited, or -1."""
        people, members = self.been.visitors, Rows.of(self.network.categories.T)
        named = np.array([bool(self.wording.category(it)) for it in range(members.height)], bool)
        members = members.where((named & (members.lengths >= _FEWEST_RIVALS))[members.owners])
        best = members.only(members.holding(people[members.columns]).best(_LEADERS))
        best = best.where(people[best.columns] >= CROWD)
        leaders = np.full(len(people), -1)
        leaders[best.columns] = best.owners
        return leaders

    @table_property
    def kinds(self) -> Rows:
        """The catalogue's, less a top heading such as `Retail` wherever a place has a finer one."""
        kinds, tree = self.catalogue.kinds, self.network.snapshot.links[SUBCATEGORY.name]
        is_own = kinds.within(Rows.of(self.network.categories))
        return kinds.where(is_own | np.isin(kinds.columns, tree.source))

    def has(self, users: Ints, pois: Ints, means: int) -> Bools:
        """Whether each user has visited and liked each place, or has saved it."""
        keys, asked = self._pairs[means], pair_keys(users, pois)
        return np.asarray(keys[np.searchsorted(keys, asked)] == asked)

    @table_property
    def steps(self) -> Ints:
        """Sorted keys of a POI and the next, once for each user who took that step."""
        visits = self.been.snapshot.visits
        timed = visits.instant[:-1] != NO_TIME
        rows = np.flatnonzero(
            timed & (np.diff(visits.user) == 0) & (visits.instant[1:] > visits.instant[:-1])
        )
        steps = pair_keys(visits.poi[rows], visits.poi[rows + 1])
        return np.sort(steps[merge_rows([steps, visits.user[rows]], visits.weight[rows])[0]])

    @table_property
    def by_hour(self) -> Floats:
        """How many people come to each POI in each of the `day_hours`."""
        return self._people_by(day_hours(self.network.snapshot.visits.clock), 48)

    @table_property
    def by_slot(self) -> Floats:
        snapshot = self.network.snapshot
        return self._people_by(snapshot.visits.attributes["slot"], len(snapshot.values["slot"]))

    @table_property
    def usual_slots(self) -> Floats:
        return np.asarray(self.by_slot.sum(axis=0) / max(self.by_slot.sum(), 1))

    @table_property
    def lately(self) -> Ints:
        poi, _, days = first_and_last_visits(self.been)
        return np.bincount(poi[days <= 30], minlength=len(self.network.snapshot.pois))

    def _people_by(self, times: Ints, width: int) -> Floats:
        visits = self.network.snapshot.visits
        rows, _ = merge_rows([visits.poi, times, visits.user], visits.weight)
        return tally(visits.poi[rows], times[rows], (len(self.network.snapshot.pois), width))

    @table_property
    def _pairs(self) -> tuple[Ints, ...]:
        """For visits and then saves: sorted keys of a user and a POI, and one past them all."""
        visits, last = self.network.snapshot.visits, np.iinfo(np.int64).max
        keys = pair_keys(visits.user, visits.poi)
        own = (keys[visits.liked & (visits.means == means)] for means in (VISITED, SAVED))
        return tuple(np.append(np.sort(it), last) for it in own)
