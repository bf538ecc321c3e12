"""What the histories of a venue's visitors say about them as a group."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphrec.analysis.breakdowns import Rows, banded, commonest, partition
from graphrec.analysis.names import place_name
from graphrec.data.attributes import Attribute, Labels
from graphrec.data.categories import short_name, under
from graphrec.data.clock import HOUR
from graphrec.data.derived import EARTH_KM, on_globe
from graphrec.data.privacy import Privacy
from graphrec.data.relations import CATEGORY, IN_CATEGORY, SUBCATEGORY
from graphrec.data.snapshot import NO_TIME, VISITED, Snapshot
from graphrec.db.read.histories import Histories
from graphrec.kernels.arrays import Bools, Floats

Servable = Callable[[Sequence[str]], Bools]

MOST_ROWS = 10
JUST_BEFORE = 4 * HOUR
_RETURNS, _KM = (1, 4, 19), (1, 3, 10, 50)
"""Where one band ends and the next starts."""


class Visitors:
    def __init__(self, histories: Histories, world: Snapshot, privacy: Privacy, venue: int) -> None:
        self.histories, self.world, self.privacy, self.venue = histories, world, privacy, venue
        visits = histories.visits
        visits = visits.take((visits.means == VISITED) & ~histories.opted_out[visits.user])
        visits = visits.take(np.isin(visits.user, visits.user[visits.poi == venue]))
        columns = {
            name: getattr(visits, name) for name in ("user", "poi", "weight", "instant", "clock")
        }
        self.visits = pd.DataFrame(columns | {"slot": visits.attributes["slot"]})
        self.here = self.visits[visits.poi == venue]
        self.elsewhere = self.visits[(visits.poi != venue) & ~privacy.sensitive[visits.poi]]
        self.count = int(self.here["user"].nunique())
        self.kinds = world.links[IN_CATEGORY.name]
        self.own_kinds = self.kinds.target[self.kinds.source == venue]
        self.categories = world.nodes[CATEGORY].values[self.own_kinds].tolist()

    def loyalty(self) -> Rows:
        returns = self.here.groupby("user")["weight"].transform("sum")
        return banded(self.here, "returns", returns, _RETURNS, _times)

    def attributes(self) -> dict[str, Rows]:
        return {
            name: partition(self.here.assign(value=self.here["user"].map(_single(it))), "value")
            for name, it in self.histories.attributes.items()
        }

    def slots(self) -> Rows:
        names, codes = self.world.values["slot"], self.world.slot_of_hour.tolist()
        slots = self.here["slot"].map(dict(enumerate(names)))
        in_order = [names[code] for code in codes if code >= 0]
        return partition(self.here.assign(slot=slots), "slot", in_order)

    def months(self) -> Rows:
        seconds = self.here["clock"].where(self.here["clock"] != NO_TIME, self.here["instant"])
        times = pd.Series(seconds.to_numpy().view("datetime64[s]"), self.here.index)
        return partition(self.here.assign(month=times.dt.strftime("%Y-%m")), "month")

    def distances(self) -> Rows:
        others = self.elsewhere.drop_duplicates(["user", "poi"])
        middles = (
            pd.DataFrame(self._points(others["poi"])).groupby(others["user"].to_numpy()).median()
        )
        km = self.here["user"].map(pd.Series(self._km(middles.to_numpy()), middles.index))
        return banded(self.here, "distance", km, _KM, _kilometres)

    def tastes(self) -> Rows:
        names = np.array([short_name(it) for it in self.world.nodes[CATEGORY].values], object)
        kinds = pd.DataFrame({"poi": self.kinds.source, "category": names[self.kinds.target]})
        been = self.elsewhere[["user", "poi"]].drop_duplicates().merge(kinds)
        return [
            {"category": name, "visitors": people, "share": people / self.count}
            for name, people in commonest(been["user"], been["category"], self.count, MOST_ROWS)
        ]

    def came_from(self, servable: Servable) -> Rows:
        timed = self.visits[self.visits["clock"] != NO_TIME]
        gap = timed.groupby("user")["instant"].diff(-1).abs()
        leads_here = timed["poi"].shift(-1).eq(self.venue) & gap.between(1, JUST_BEFORE)
        before = timed[leads_here & timed.index.isin(self.elsewhere.index)]
        return self._places(before, servable)

    def competitors(self, servable: Servable) -> Rows:
        """Places of the venue's own categories or, if none shares a crowd, of the ones above."""
        if not len(self.own_kinds):
            return self._places(self.elsewhere, servable)
        tree = self.world.links[SUBCATEGORY.name]
        for kinds in (self.own_kinds, tree.target[np.isin(tree.source, self.own_kinds)]):
            alike = under(self.world, np.isin(np.arange(len(self.world.nodes[CATEGORY])), kinds))
            if rows := self._places(self.elsewhere[alike[self.elsewhere["poi"]]], servable):
                return rows
        return []

    def gaps(self) -> list[str]:
        """What the data lacks, and what the report lacks for that reason."""
        notes = {
            "The visits have no time of day, so the report cannot say when people come.": (
                self.here["clock"] == NO_TIME
            ).all(),
            "The place has no coordinates, so the report has no distances.": np.isnan(
                self.world.places.lat[self.venue]
            ),
            "The place has no category, so its competitors are of any kind.": not self.categories,
            "Most places' categories are not recognised, so no other place is named. Add a "
            "[privacy] table to graphrec.toml, even an empty one.": self.privacy.unrecognised,
        }
        return [note for note, holds in notes.items() if holds]

    def _places(self, visits: pd.DataFrame, servable: Servable) -> Rows:
        places, ids = self.world.places, self.world.pois.values
        visits = visits[places.eligible[visits["poi"]]]
        best = commonest(visits["user"], visits["poi"], self.count, 3 * MOST_ROWS)
        is_open = servable([ids[poi] for poi, _ in best])
        rows = [
            {
                "poi": ids[poi],
                "name": place_name(self.world, poi),
                "visitors": people,
                "share": people / self.count,
                "km": _number(self._km(self._points([poi]))[0].round(2)),
                "lat": _number(places.lat[poi]),
                "lon": _number(places.lon[poi]),
            }
            for (poi, people), kept in zip(best, is_open, strict=True)
            if kept
        ]
        return rows[:MOST_ROWS]

    def _points(self, pois: Any) -> Floats:
        return on_globe(self.world.places.lat[pois], self.world.places.lon[pois])

    def _km(self, points: Floats) -> Floats:
        chords = np.linalg.norm(points - self._points([self.venue]), axis=1)
        return np.asarray(2 * EARTH_KM * np.arcsin(np.minimum(chords / (2 * EARTH_KM), 1)))


def _single(attribute: Attribute) -> pd.Series:
    """Each user's value as text. One who has several has none, since groups may not overlap."""
    if not isinstance(attribute, Labels):
        return pd.Series(attribute).dropna().map("{:g}".format)
    values = pd.Series(attribute.values[attribute.codes], attribute.owners())
    return values[~values.index.duplicated(keep=False)]


def _times(above: float, top: float) -> str:
    if top == np.inf:
        return f"{above + 1:g} times or more" if above else "once or more"
    return "once" if top == 1 else f"{above + 1:g} to {top:g} times"


def _kilometres(above: float, top: float) -> str:
    if top == np.inf:
        return f"over {above:g} km" if above else "any distance"
    return f"{above:g} to {top:g} km" if above else f"up to {top:g} km"


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
