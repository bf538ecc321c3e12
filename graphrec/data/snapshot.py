"""The graph as arrays: what one pull from Neo4j returns, and all that training sees."""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from graphrec.data.attributes import Attribute
from graphrec.data.ids import Ids
from graphrec.data.relations import POI, USER, Relation
from graphrec.kernels.arrays import Bools, Floats, Ints, Texts

NO_TIME = np.iinfo(np.int64).min
NO_VALUE = -1

VISITED, SAVED, DISMISSED = range(3)
MEANINGS = ("visited", "saved", "dismissed")
"""What the mapping calls each code of `Visits.means`."""


@dataclass(frozen=True)
class Visits:
    """One row per distinct visit, sorted by user, instant and POI."""

    user: Ints
    poi: Ints
    weight: Floats
    """The visit's count, times the weight of its interaction type."""
    instant: Ints
    """Epoch seconds, or `NO_TIME`. A local time in an unknown zone is read as UTC."""
    clock: Ints
    """The wall clock at the POI as seconds since 1970, or `NO_TIME` without a time of day."""
    liked: Bools
    """False for a low rating: the user was there, but no path follows the visit."""
    attributes: dict[str, Ints] = field(default_factory=dict)
    """Codes into `Snapshot.values`, or `NO_VALUE`. Always holds `slot`."""
    means: Ints = field(default_factory=lambda: np.zeros(0, np.int8))
    """`VISITED` by default. Only a visit has a clock and a slot, and no dismissal is liked."""

    def __post_init__(self) -> None:
        if not len(self.means):
            object.__setattr__(self, "means", np.zeros(len(self), np.int8))

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: Bools | Ints | slice) -> Self:
        columns = {
            column.name: getattr(self, column.name)[rows]
            for column in fields(self)
            if column.name != "attributes"
        }
        attributes = {name: codes[rows] for name, codes in self.attributes.items()}
        return type(self)(**columns, attributes=attributes)

    def history_ends(self) -> Ints:
        """For each visit, the row at which the user's strictly earlier visits end."""
        is_first = np.ones(len(self), dtype=bool)
        is_first[1:] = (np.diff(self.user) != 0) | (self.instant[1:] != self.instant[:-1])
        return np.maximum.accumulate(np.where(is_first, np.arange(len(self)), 0))


@dataclass(frozen=True)
class Links:
    """The links of one relation, sorted by their ends. A symmetric one lists both directions."""

    source: Ints
    target: Ints
    weight: Floats
    attributes: dict[str, Ints] = field(default_factory=dict)

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))


@dataclass(frozen=True)
class Places:
    """What is known of each POI. Unknown text is empty, and an unknown coordinate is NaN."""

    name: Texts
    lat: Floats
    lon: Floats
    zone: Texts
    """The IANA time zone."""
    eligible: Bools
    """Whether the mapping lets the POI appear in an output."""
    hours: Texts = field(default_factory=lambda: np.zeros(0, object))
    """Opening hours, in OpenStreetMap's syntax."""

    def __post_init__(self) -> None:
        if not len(self.hours):
            object.__setattr__(self, "hours", np.full(len(self.name), "", object))


@dataclass(frozen=True)
class Snapshot:
    nodes: dict[str, Ids]
    """By node type. A category's id is its full name, such as `Food > Café`."""
    relations: tuple[Relation, ...]
    """Every relation that a path may use, stored or derived."""
    visits: Visits
    links: dict[str, Links]
    """By relation name: the stored links that depend neither on visits nor on coordinates."""
    values: dict[str, tuple[str, ...]]
    """The values that each attribute takes."""
    slot_of_hour: Ints
    """The slot code of each of the week's 168 hours, from Monday 00:00."""
    places: Places
    opted_out: Bools
    database: str = ""
    """Tells one database from another."""
    blocks: Links = field(default_factory=Links.none)
    """The pairs of users of whom either blocked the other, in both directions."""
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)
    """By node type and name. Users and places are always among the node types."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", {USER: {}, POI: {}} | self.attributes)

    @property
    def users(self) -> Ids:
        return self.nodes[USER]

    @property
    def pois(self) -> Ids:
        return self.nodes[POI]
