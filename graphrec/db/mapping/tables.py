"""The tables of the mapping that name no node and no hop to read."""

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag, model_validator

from graphrec.data.attributes import texts_of
from graphrec.data.conditions import Condition, parse_conditions
from graphrec.db.mapping.parts import Name, Node, Table
from graphrec.db.mapping.where import Where

Scalar = bool | int | float | str
Values = dict[Name, Scalar | Annotated[list[Scalar], Field(min_length=1)]]
WhereOrValues = Annotated[
    Annotated[Where, Tag("list")] | Annotated[Values, Tag("table")],
    Discriminator(lambda given: "table" if isinstance(given, dict) else "list"),
]


class Eligible(Table):
    """Which places may appear in an output. The others still carry paths."""

    where: WhereOrValues = ()
    """Conditions, or a table of properties, each with the value or the values that it may have."""
    unless: Values = Field(default_factory=dict)
    """Properties, each with the value or the values that it may not have."""
    categories: tuple[str, ...] = ()
    not_categories: tuple[str, ...] = ()
    min_visitors: Annotated[int, Field(ge=0)] = 0

    def conditions(self) -> tuple[Condition, ...]:
        where = self.where
        required = _compared(where, "=") if isinstance(where, dict) else parse_conditions(where)
        return required + self.exclusions()

    def exclusions(self) -> tuple[Condition, ...]:
        return _compared(self.unless, "!=")


class Words(Table):
    """What reasons and messages call a place and a visit."""

    item: Name = "place"
    items: Name = "places"
    """The plural, which follows from `item` unless it is given."""
    verb: Name = "visited"
    """As in "you visited", and "people who visited"."""

    @model_validator(mode="before")
    @classmethod
    def _with_plural(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("item"), str):
            return {"items": plural(given["item"])} | given
        return given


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
    everyday: tuple[str, ...] | None = None


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "z", "ch", "sh")) else "s")


def _compared(table: Values, operator: str) -> tuple[Condition, ...]:
    return tuple(
        Condition(name, operator, tuple(texts_of(values)) or ("",), is_property=True)
        for name, values in table.items()
    )
