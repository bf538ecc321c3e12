"""A venue's report: who comes, when, from where, and which places it competes with."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphrec.analysis.breakdowns import Rows
from graphrec.analysis.names import place_name
from graphrec.analysis.report_pictures import plot_venue
from graphrec.analysis.visitors import Visitors
from graphrec.data.ids import UNKNOWN, Id, id_text
from graphrec.data.privacy import CROWD, Privacy
from graphrec.data.relations import POI
from graphrec.data.snapshot import Snapshot
from graphrec.db.read.homes import visitors_of
from graphrec.db.read.path_reader import PathReader
from graphrec.errors import InputError, NotFoundError
from graphrec.runtime.display import Display, Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class VenueReport(Displayed):
    """Plain data. No figure is about fewer than three people, and none names a person."""

    poi: str
    name: str
    categories: list[str]
    notes: list[str]
    """Why a part is missing."""
    visitors: int | None = None
    visits: int | None = None
    loyalty: Rows = field(default_factory=list)
    """`returns, visitors, visits`: how often people come."""
    attributes: dict[str, Rows] = field(default_factory=dict)
    """`value, visitors, visits` for each of the mapping's attributes of users."""
    tastes: Rows = field(default_factory=list)
    """`category, visitors, share`: where else its visitors go."""
    slots: Rows = field(default_factory=list)
    """`slot, visitors, visits`."""
    months: Rows = field(default_factory=list)
    """`month, visitors, visits`."""
    distances: Rows = field(default_factory=list)
    """`distance, visitors, visits`, from the middle of each visitor's other places."""
    came_from: Rows = field(default_factory=list)
    """`poi, name, visitors, share, km, lat, lon`: where people were just before."""
    competitors: Rows = field(default_factory=list)
    """The same columns, for places of its kind where its visitors also go."""

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self)

    def plot(self) -> "Figure":
        return plot_venue(self.to_dict())

    def _display(self) -> Display:
        kinds = f": {', '.join(self.categories)}" if self.categories else ""
        totals = [f"{self.visitors:,} people made {self.visits:,} visits."] if self.visitors else []
        tables = {
            "How often they come": self.loyalty,
            **{f"By {name}": rows for name, rows in self.attributes.items()},
            "When they come": self.slots,
            "How far they come": self.distances,
            "Where they were just before": self.came_from,
            "Where else they go": self.tastes,
            "Competitors": self.competitors,
        }
        frames = {
            caption: pd.DataFrame(rows).drop(columns=["poi", "lat", "lon"], errors="ignore")
            for caption, rows in tables.items()
        }
        return Display(f"{self.name}{kinds}", [*totals, *self.notes], frames)


def venue_report(graph: PathReader, poi: Id, *, places: Snapshot | None = None) -> VenueReport:
    """The report on a place, by its id or its name, from the visits as they are now.

    People who opted out are not counted. A home or a sensitive place has no report.

    places: a model's `snapshot`, which spares reading every place again.
    """
    counting = graph.counting("P-U")
    poi = counting.find(POI, id_text(poi))
    if places is None or places.pois.row(poi) == UNKNOWN:
        places = graph.places()
    if (venue := places.pois.row(poi)) == UNKNOWN:
        raise NotFoundError(f"The place {poi!r} fails the mapping's `where`, so it has no report.")
    privacy = Privacy.of(places, graph.schema.privacy)
    if privacy.sensitive[venue] or not counting.naming(POI).shown([poi]):
        raise InputError(
            f"{poi!r} is a home or a sensitive place, so it has no report. The categories are "
            "under [privacy] in graphrec.toml."
        )
    histories = graph.histories(visitors_of(graph.runner, counting.pull.schema, poi), places)
    people = Visitors(histories, places, privacy, venue)
    report = VenueReport(poi, place_name(places, venue), people.categories, [])
    if people.count < CROWD:
        few = f"Fewer than {CROWD} people have been here, so a figure could give one of them away."
        return replace(report, notes=[few])
    report = replace(
        report,
        visitors=people.count,
        visits=round(people.here["weight"].sum()),
        loyalty=people.loyalty(),
        attributes=people.attributes(),
        slots=people.slots(),
        months=people.months(),
        distances=people.distances(),
        notes=people.gaps(),
    )
    if privacy.unrecognised:
        return report
    return replace(
        report,
        tastes=people.tastes(),
        came_from=people.came_from(graph.servable),
        competitors=people.competitors(graph.servable),
    )
