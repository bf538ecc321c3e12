"""The terms that a meta path is made of."""

from dataclasses import dataclass

USER, POI, CATEGORY, AREA, SLOT = "U", "P", "C", "A", "T"


@dataclass(frozen=True)
class Relation:
    """A kind of link between two node types."""

    name: str
    source: str
    target: str
    symmetric: bool = False
    attributes: tuple[str, ...] = ()


VISIT = Relation("visit", USER, POI, attributes=("slot",))
FRIEND = Relation("friend", USER, USER, symmetric=True)
IN_CATEGORY = Relation("category", POI, CATEGORY)
SUBCATEGORY = Relation("subcategory", CATEGORY, CATEGORY)
IN_AREA = Relation("area", POI, AREA)
ACTIVE = Relation("active", USER, SLOT)
BUSY = Relation("busy", POI, SLOT)
NEAR = Relation("near", POI, POI, symmetric=True)
NEXT = Relation("next", POI, POI)


@dataclass(frozen=True)
class Constraint:
    """An attribute takes one of `values`, or equals every other use of `variable`."""

    attribute: str
    values: tuple[str, ...] = ()
    variable: str | None = None


@dataclass(frozen=True)
class Step:
    """One hop along a relation, or against it."""

    relation: Relation
    forward: bool = True
    constraints: tuple[Constraint, ...] = ()

    @property
    def source(self) -> str:
        return self.relation.source if self.forward else self.relation.target

    @property
    def target(self) -> str:
        return self.relation.target if self.forward else self.relation.source


@dataclass(frozen=True)
class MetaPath:
    steps: tuple[Step, ...]
