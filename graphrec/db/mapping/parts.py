"""The nodes and hops that a mapping names, and the Cypher that each yields.

Methods take the names of Cypher variables, and return fragments in which every label, type and
property is quoted.
"""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from graphrec.data.conditions import Condition, parse_conditions
from graphrec.db.client.cypher import quote
from graphrec.db.client.literals import literal
from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.where import Where, all_of, on_property

Name = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Direction = Literal["out", "in", "both"]
Behavior = Literal["view", "favorite", "cart", "buy"]


class Table(BaseModel):
    """A table of graphrec.toml. A misspelt key is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def value_of(variable: str, name: str | None) -> str:
    """A property, or null where the mapping names none."""
    return f"{variable}.{quote(name)}" if name else "null"


def as_text(value: str) -> str:
    """A value as text. A whole number is its digits, even if it is stored as a float."""
    return (
        f"CASE WHEN {value} IS :: FLOAT AND {value} = round({value}) "
        f"THEN toString(toInteger({value})) ELSE toStringOrNull({value}) END"
    )


def id_keys(ids: Iterable[str]) -> list[str | int]:
    """The values that these ids may be stored as: `7` as text or an integer, `007` as text."""
    keys: list[str | int] = list(ids)
    digits = [key for key in map(str, keys) if key.removeprefix("-").isdecimal() and len(key) < 21]
    return keys + [int(key) for key in digits if str(int(key)) == key and abs(int(key)) < 2**63]


class Filtered(Table):
    where: Where = ()
    """What fails one of these conditions is read as if it were not in the graph."""

    def conditions(self) -> tuple[Condition, ...]:
        return parse_conditions(self.where)

    def holds(self, variable: str) -> str:
        """`where`, all read as properties. It needs `Schema.parameters`."""
        return all_of(*(on_property(condition, variable) for condition in self.conditions()))


class Node(Filtered):
    label: Name
    id: Name = "id"

    def pattern(self, node: str = "") -> str:
        return f"({node}:{quote(self.label)})"

    def key(self, node: str) -> str:
        """The id as stored. `key IN $keys`, with `id_keys`, needs one scan without an index."""
        return value_of(node, self.id)

    def text_id(self, node: str) -> str:
        return as_text(self.key(node))

    def has_id(self, node: str, text: str) -> str:
        """A condition that an index can answer, whether ids are stored as text or as integers."""
        number = f"toIntegerOrNull({text})"
        return (
            f"{self.key(node)} IN [{text}, CASE {text} WHEN toString({number}) THEN {number} END]"
        )

    def index_statement(self) -> str:
        return f"CREATE INDEX IF NOT EXISTS FOR {self.pattern('n')} ON ({self.key('n')})"


class User(Node):
    label: Name = "User"
    opt_out: Name = "opted_out"
    """Keeps a person out of audiences and published lists."""
    attributes: tuple[Name, ...] = ()

    def opted_out(self, node: str) -> str:
        """Any value but a plain no counts, so that an unforeseen spelling errs to privacy."""
        noes = literal(["false", "0", "0.0", "no", "n", "f", ""])
        value = value_of(node, self.opt_out)
        said = f"coalesce(toLower(trim(toStringOrNull({value}))), 'yes')"
        return f"({value} IS NOT NULL AND NOT {said} IN {noes})"


class Poi(Node):
    label: Name = "POI"
    name: Name = "name"
    location: Name | tuple[Name, Name] = "location"
    """A point, or the latitude and the longitude."""
    hours: Name = "hours"
    attributes: tuple[Name, ...] = ()

    def name_text(self, node: str) -> str:
        return f"coalesce(toStringOrNull({value_of(node, self.name)}), '')"

    def coordinates(self, node: str) -> tuple[str, str]:
        """The latitude and the longitude, or nulls. A point's y and x are those."""
        if isinstance(self.location, str):
            point = value_of(node, self.location)
            lat, lon = (f"CASE WHEN {point} IS :: POINT THEN {point}.{axis} END" for axis in "yx")
        else:
            lat, lon = (f"toFloatOrNull({value_of(node, name)})" for name in self.location)
        return lat, lon


class Through(Table):
    """The node in the middle of a hop, such as a review, and the relationship after it."""

    label: Name
    type: Name
    direction: Direction = "out"
    through: "Through | None" = None
    """A further node on the way, such as the line of an order."""


class Hop(Filtered):
    """One relationship, or several with nodes between them, of which the first has properties."""

    type: Name
    direction: Direction = "out"
    through: Through | None = None

    def pattern(self, source: str, link: str, target: str) -> str:
        """The hop between two node patterns. `link` is bound to what holds its properties."""
        if not self.through:
            return f"{source}{_arrow(self, link)}{target}"
        onward = "".join(
            f"({link if step is self.through else ''}:{quote(step.label)}){_arrow(step)}"
            for step in self.steps()
        )
        return f"{source}{_arrow(self)}{onward}{target}"

    def steps(self) -> list[Through]:
        """The nodes that it passes through, in order."""
        steps = [self.through] if self.through else []
        while steps and (further := steps[-1].through):
            steps.append(further)
        return steps

    def degree(self, source: str) -> str:
        """At most how many hops leave a node. Neo4j knows this without walking them."""
        return f"COUNT {{ ({source}){_arrow(self)}() }}"

    def types(self) -> list[str]:
        return [self.type, *(step.type for step in self.steps())]


class TimedHop(Hop):
    time: Name | None = None
    count: Name | None = None
    dates: bool | None = None
    """Whether a time at midnight is a date. By default, it is where all the times are."""

    def temporal(self, link: str) -> str:
        """The time as a date, a local or a zoned time, for `time_expressions`."""
        if not self.time:
            return "null"
        time = time_expressions.temporal(value_of(link, self.time))
        return time_expressions.unpadded(time) if self.dates else time

    def repeats(self, link: str) -> str:
        return number_of(link, self.count)


class VisitHop(TimedHop):
    """From the user to the place."""

    means: Literal["visited", "saved", "dismissed"] = "visited"
    weight: Annotated[float, Field(gt=0)] = 1
    rating: Name | None = None
    liked_from: float = 3
    """The lowest rating that is a sign of liking."""
    attributes: dict[Name, Name] = {}
    """Properties that a path may constrain, by the name that it uses."""
    slot: Name | None = None
    """Where `load` stores the slot for analysts. graphrec itself computes it from the time."""

    def strength(self, link: str) -> str:
        repeats = self.repeats(link)
        return repeats if self.weight == 1 else f"{literal(self.weight)} * {repeats}"

    def liked(self, link: str) -> str:
        if not self.rating:
            return "true"
        rating = f"toFloatOrNull({value_of(link, self.rating)})"
        return f"coalesce({rating} >= {literal(self.liked_from)}, true)"


class EventHop(TimedHop):
    """From the user to the item."""

    behavior: Name | None = None
    behaviors: dict[str, Behavior] = {}
    """Other words that the `behavior` property uses, such as `pv = "view"`."""
    means: Behavior | None = None
    """The behaviour of every such hop, where the relationship's type tells it."""
    geohash: Name | None = None

    @model_validator(mode="after")
    def _has_one_behavior(self) -> Self:
        if (self.behavior is None) == (self.means is None):
            raise ValueError("give either `behavior`, a property, or `means`, a fixed behaviour")
        return self

    def behavior_text(self, link: str) -> str:
        if self.means:
            return literal(self.means)
        stored = as_text(value_of(link, self.behavior))
        return f"coalesce({literal(self.behaviors)}[{stored}], {stored})"


class Friends(Hop):
    type: Name = "FRIEND"
    direction: Literal["both"] = "both"
    through: None = None


class Follows(Hop):
    """Two users who follow each other are friends."""

    type: Name = "FOLLOWS"
    direction: Literal["out", "in"] = "out"


class Blocks(Hop):
    """It parts two users, whichever of them wrote it."""

    type: Name = "BLOCKED"
    direction: Literal["both"] = "both"
    through: None = None


class Categories(Hop):
    """From the place or the item to its category: a node, or a property if `property` is set."""

    type: Name = "IN_CATEGORY"
    label: Name = "Category"
    id: Name = "name"
    parent: Hop = Hop(type="SUBCATEGORY_OF")
    property: Name | None = None
    """Holds a name or a list of names."""
    separator: Name | None = None
    """Stands between several names in one text."""
    by_name: bool = False
    """Merges the nodes that share an `id`. Their parents are then not read."""

    def are_nodes(self) -> bool:
        """Whether each category is one node, and not just a name."""
        return not (self.property or self.by_name)

    def node(self) -> Node:
        return Node(label=self.label, id=self.id)

    def names(self, owner: str) -> str:
        """The list of a node's own categories."""
        if not self.property:
            hop = self.pattern(f"({owner})", "listing", self.node().pattern("category"))
            name = self.node().text_id("category")
            return f"[{hop} WHERE {name} <> '' AND {self.holds('listing')} | {name}]"
        value = value_of(owner, self.property)
        several = f"split({value}, {literal(self.separator)})" if self.separator else f"[{value}]"
        items = (
            f"CASE WHEN {value} IS :: LIST<ANY> THEN coalesce({value}, []) "
            f"WHEN {value} IS :: STRING THEN {several} ELSE [{value}] END"
        )
        return f"[name IN [item IN {items} | trim({as_text('item')})] WHERE name <> '']"

    def lineage(self, owner: str) -> str:
        """The list of a node's own categories, and of all that are above them."""
        if not self.are_nodes():
            return self.names(owner)
        own = self.pattern(f"({owner})", "listing", self.node().pattern())
        wider = f"({self.parent.pattern('()', '', '()')})*{self.node().pattern('category')}"
        name = self.node().text_id("category")
        return f"COLLECT {{ MATCH {own}{wider} WHERE {self.holds('listing')} RETURN {name} }}"


class Item(Node):
    label: Name = "Item"
    geohash: Name = "geohash"
    target: Name = "target"
    """True on the subset to forecast."""
    categories: Categories = Categories()


class RelationHop(Hop):
    """A further relation between two node types."""

    source: Name
    target: Name
    weight: Name | None = None
    attributes: dict[Name, Name] = {}

    @model_validator(mode="after")
    def _is_one_way_if_long(self) -> Self:
        if self.through and self.direction == "both":
            raise ValueError("a relation `through` a node needs the direction `out` or `in`")
        return self


def number_of(link: str, name: str | None) -> str:
    """A count or a weight. A link without one counts once."""
    return f"coalesce(toFloatOrNull({value_of(link, name)}), 1.0)" if name else "1.0"


def _arrow(hop: Hop | Through, link: str = "") -> str:
    body = f"-[{link}:{quote(hop.type)}]-"
    return {"out": f"{body}>", "in": f"<{body}", "both": body}[hop.direction]
