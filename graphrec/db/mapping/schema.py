"""The mapping: what a graph calls its users, places and visits. `Schema()` is graphrec's layout."""

import tomllib
import zoneinfo
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import Field, ValidationError, field_validator, model_validator

from graphrec.data.conditions import CATEGORY_NAMES, Condition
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
from graphrec.db.mapping.parts import (
    Blocks,
    Categories,
    EventHop,
    Follows,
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
)
from graphrec.db.mapping.tables import Eligible, PrivacyWords, Published, Summaries, Words
from graphrec.db.mapping.where import all_of, on_categories, on_list, on_property, parameters_of
from graphrec.errors import MappingError
from graphrec.paths.parse import LABELS
from graphrec.runtime.hints import near_matches

MAPPING_FILE = Path("graphrec.toml")

_COLUMNS = {"slot", "user", "poi", "source", "target", "weight", "count", "liked", "time"}
_COLUMNS |= {"kind", "seconds", "offset", "packed", "means"}
_UNION_TAGS = ("bool", "constrained-str", "list", "table")


class Schema(Table):
    timezone: str | None = None
    """The zone of places without coordinates."""
    words: Words = Words()
    user: User = User()
    poi: Poi = Poi()
    visits: Annotated[tuple[VisitHop, ...], Field(min_length=1)] = (
        VisitHop(type="CHECKED_IN", time="at", count="count", slot="slot", rating="rating"),
    )
    friends: Friends = Friends()
    follows: Follows | None = None
    blocks: Blocks = Blocks()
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
    privacy: PrivacyWords | None = None
    """None without a table, which is not the same as an empty one."""
    screens: dict[Name, dict[str, Any]] = Field(default_factory=dict)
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

    def stored_hops(self) -> list[Hop]:
        """Every hop that graphrec reads."""
        social = [self.blocks, self.follows] if self.follows else [self.blocks]
        return [*self.visits, *self.events, self.item.categories, *social, *self.hops().values()]

    def parameters(self) -> dict[str, object]:
        """The values of all its conditions. Pass them with any query that holds its Cypher."""
        tables = [*self.node_types().values(), self.item, self.categories, *self.stored_hops()]
        conditions = [condition for table in tables for condition in table.conditions()]
        return parameters_of([*conditions, *self.eligible.conditions()])

    def keeps(self, kind: str, node: str) -> str:
        """Cypher: whether a node meets its type's `where`."""
        return self.meets(kind, self.node_types()[kind].conditions(), node)

    def servable(self, node: str) -> str:
        """Cypher: whether a place may appear in an output, by the conditions on it."""
        return all_of(self.keeps(POI, node), self.meets(POI, self.eligible.conditions(), node))

    def reachable(self, node: str) -> str:
        """Cypher: whether a user may be named, or be given a published list."""
        return all_of(self.keeps(USER, node), f"NOT {self.user.opted_out(node)}")

    def meets(self, kind: str, conditions: Iterable[Condition], node: str) -> str:
        """Cypher for any conditions on a node. It needs `parameters`, and their `parameters_of`."""
        return all_of(*(self._meets(kind, condition, node) for condition in conditions))

    def linked_type(self, kind: str, condition: Condition) -> str | None:
        """The node type that a condition on a user or a place names, if it names no property."""
        if condition.is_property or kind not in (USER, POI):
            return None
        other = self.labels().get(condition.name)
        if other in self.nodes:
            ends = ({relation.source, relation.target} for relation in self.hops())
            return other if {kind, other} in ends else None
        return CATEGORY if kind == POI and condition.name in CATEGORY_NAMES else None

    def _meets(self, kind: str, condition: Condition, node: str) -> str:
        if (other := self.linked_type(kind, condition)) is None:
            return on_property(condition, node)
        if other == CATEGORY:
            return on_categories(condition, self.categories.lineage(node))
        far, lists = self.nodes[other], []
        for relation, hop in self.hops().items():
            if {relation.source, relation.target} == {kind, other}:
                ends = {kind: f"({node})", other: far.pattern("linked")}
                pattern = hop.pattern(ends[relation.source], "tie", ends[relation.target])
                kept = all_of(hop.holds("tie"), far.holds("linked"))
                lists.append(f"[{pattern} WHERE {kept} | {far.key('linked')}]")
        return on_list(condition, " + ".join(lists))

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
        if all(hop.means == "dismissed" for hop in self.visits):
            raise ValueError("dismissals alone teach nothing: add visits or saves")
        if self.follows and self.follows.type == self.friends.type and not self.friends.where:
            raise ValueError(f"{self.follows.type!r} is under [follows]: take it out of [friends]")
        types = {name for hop in self.stored_hops() for name in hop.types()}
        if both := types & {self.publish.recommended, self.publish.similar, self.publish.forecast}:
            raise ValueError(
                f"graphrec would learn from {min(both)!r} and also write it: "
                "name another type under [publish]"
            )
        return self


def _explain(problem: Any) -> str:
    keys = [key for key in problem["loc"] if key not in _UNION_TAGS]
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
