"""The mapping: what a graph calls its users, places and visits. `Schema()` is graphrec's layout."""

import tomllib
import zoneinfo
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import Field, ValidationError, field_validator, model_validator

from graphrec.data.derived import BUILT_IN
from graphrec.data.relations import (
    CATEGORY,
    FRIEND,
    IN_CATEGORY,
    POI,
    SUBCATEGORY,
    USER,
    VISIT,
    Relation,
)
from graphrec.data.slots import DEFAULT_SLOTS, Slot, slot_table
from graphrec.db.client.literals import literal
from graphrec.db.mapping.parts import (
    Categories,
    EventHop,
    Friends,
    Hop,
    Item,
    Name,
    Node,
    Poi,
    RelationHop,
    Table,
    User,
    VisitHop,
    value_of,
)
from graphrec.errors import MappingError
from graphrec.paths.parse import LABELS
from graphrec.runtime.hints import near_matches

MAPPING_FILE = Path("graphrec.toml")

_COLUMNS = {"slot", "user", "poi", "source", "target", "weight", "count", "liked", "time"}
_COLUMNS |= {"kind", "seconds", "offset", "packed"}

Scalar = bool | int | float | str


class Eligible(Table):
    """Which places may appear in an output. The others still carry paths."""

    where: dict[Name, Scalar | list[Scalar]] = Field(default_factory=dict)
    """Each of these properties has the value, or one of the values."""
    unless: dict[Name, Scalar | list[Scalar]] = Field(default_factory=dict)
    """None of these properties has."""
    categories: tuple[str, ...] = ()
    not_categories: tuple[str, ...] = ()
    min_visitors: Annotated[int, Field(ge=0)] = 0

    def by_properties(self, node: str) -> str:
        tests = [
            f"{negation}coalesce({value_of(node, name)} IN {literal(_listed(values))}, false)"
            for negation, rules in (("", self.where), ("NOT ", self.unless))
            for name, values in rules.items()
        ]
        return f"({' AND '.join(tests)})" if tests else "true"


class Published(Table):
    """What `publish` and `forecast --publish` write."""

    recommended: Name = "RECOMMENDED"
    similar: Name = "SIMILAR_TO"
    forecast: Name = "FORECAST"
    vector: Name = "graphrec_vector"


class Summaries(Table):
    """What `load` stores for analysts. graphrec itself derives these from visits and positions."""

    area: Node = Node(label="Area")
    slot: Node = Node(label="TimeSlot", id="name")
    in_area: Name = "IN_AREA"
    active_in: Name = "ACTIVE_IN"
    busy_in: Name = "BUSY_IN"
    count: Name = "count"


class PrivacyWords(Table):
    """Words that mark categories. None means the built-in list."""

    sensitive: tuple[str, ...] | None = None
    homes: tuple[str, ...] | None = None


class Schema(Table):
    timezone: str | None = None
    """The zone of places without coordinates."""
    user: User = User()
    poi: Poi = Poi()
    visits: Annotated[tuple[VisitHop, ...], Field(min_length=1)] = (
        VisitHop(type="CHECKED_IN", time="at", count="count", slot="slot"),
    )
    friends: Friends = Friends()
    categories: Categories = Categories()
    nodes: dict[Name, Node] = Field(default_factory=dict)
    """Further node types, by the name that paths use."""
    relations: dict[Name, RelationHop] = Field(default_factory=dict)
    eligible: Eligible = Eligible()
    slots: Annotated[dict[Name, Slot], Field(min_length=1)] = DEFAULT_SLOTS
    item: Item = Item()
    events: Annotated[tuple[EventHop, ...], Field(min_length=1)] = (
        EventHop(type="ACTED_ON", behavior="behavior", time="at", count="count", geohash="geohash"),
    )
    publish: Published = Published()
    summaries: Summaries = Summaries()
    privacy: PrivacyWords = PrivacyWords()
    train: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def read(cls, file: str | Path | None = None) -> Self:
        """The mapping in a file. With none named: graphrec.toml if present, else the default."""
        if file is None and not MAPPING_FILE.exists():
            return cls()
        file = Path(file or MAPPING_FILE)
        try:
            return cls.parse(file.read_text(encoding="utf-8-sig"), str(file))
        except OSError as error:
            raise MappingError(f"Cannot read the mapping {file}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise MappingError(f"{file} is not UTF-8. Save it as UTF-8.") from error

    @classmethod
    def parse(cls, text: str, source: str = "The mapping") -> Self:
        try:
            return cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise MappingError(f"{source} is not valid TOML: {error}.") from error
        except ValidationError as error:
            # A misspelt key is the cause of whatever else seems to be missing.
            first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise MappingError(f"{source} is invalid: {_explain(first)}.") from error

    def node_types(self) -> dict[str, Node]:
        """The node types that the graph stores, by the name that paths use."""
        category = {CATEGORY: self.categories.node()} if self.categories.are_nodes() else {}
        return {USER: self.user, POI: self.poi} | category | self.nodes

    def labels(self) -> dict[str, str]:
        """The node type that each label stands for in a path."""
        nodes = self.node_types()
        labels = {node.label: name for name, node in nodes.items()}
        return dict(LABELS) | labels | {name: name for name in nodes}

    def visit(self) -> Relation:
        attributes = sorted({name for hop in self.visits for name in hop.attributes})
        return replace(VISIT, attributes=("slot", *attributes))

    def hops(self) -> dict[Relation, Hop]:
        """The stored relations other than the visit, each with its hop from source to target."""
        hops: dict[Relation, Hop] = {FRIEND: self.friends}
        if self.categories.are_nodes():
            hops |= {IN_CATEGORY: self.categories, SUBCATEGORY: self.categories.parent}
        labels = self.labels()
        for name, hop in sorted(self.relations.items()):
            source, target = (labels.get(end, end) for end in (hop.source, hop.target))
            symmetric = source == target and hop.direction == "both"
            hops[Relation(name, source, target, symmetric, tuple(sorted(hop.attributes)))] = hop
        return hops

    def path_relations(self) -> tuple[Relation, ...]:
        """Every relation that a path may use, stored or derived."""
        further = [relation for relation in self.hops() if relation.name in self.relations]
        return (self.visit(), *BUILT_IN[1:], *further)

    @field_validator("visits", "events", mode="before")
    @classmethod
    def _one_or_several(cls, tables: object) -> object:
        return [tables] if isinstance(tables, dict) else tables

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in (zones := zoneinfo.available_timezones()):
            raise ValueError(f"there is no time zone {zone!r}{near_matches(zone, zones)}")
        return zone

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        slot_table(self.slots)
        reserved = {*LABELS.values()} & {*self.nodes}
        reserved |= {relation.name for relation in BUILT_IN} & {*self.relations}
        hops: list[VisitHop | RelationHop] = [*self.visits, *self.relations.values()]
        reserved |= _COLUMNS & {name for hop in hops for name in hop.attributes}
        if reserved:
            raise ValueError(f"the name {min(reserved)!r} is built in: choose another")
        for relation in self.hops():
            if unknown := {relation.source, relation.target} - {*(known := self.node_types())}:
                raise ValueError(
                    f"relations.{relation.name} ends at {min(unknown)!r}, which is none of "
                    f"{', '.join(known)}: add it under [nodes]"
                )
        read = (*self.visits, *self.events, *self.hops().values())
        types = {name for hop in read for name in hop.types()}
        if both := types & {self.publish.recommended, self.publish.similar, self.publish.forecast}:
            raise ValueError(
                f"graphrec would learn from {min(both)!r} and also write it: "
                "name another type under [publish]"
            )
        return self


def _listed(values: Scalar | list[Scalar]) -> list[Scalar]:
    return values if isinstance(values, list) else [values]


def _explain(problem: Any) -> str:
    keys = [key for key in problem["loc"] if key not in ("bool", "constrained-str")]  # of a union
    place = ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
    if problem["type"] == "extra_forbidden":
        return f"there is no key {place}{near_matches(keys[-1], _keys_at(problem['loc']))}"
    message: str = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def _keys_at(place: tuple[str | int, ...]) -> list[str]:
    """The keys that are allowed beside the last one of `place`."""
    table: Any = Schema
    for key in place[:-1]:
        fields = getattr(table, "model_fields", None)
        table = fields[key].annotation if fields else table
        if not fields or get_origin(table) not in (dict, tuple):  # a name or a number comes first
            table = next(
                part for part in (table, *get_args(table)) if hasattr(part, "model_fields")
            )
    return list(table.model_fields)
