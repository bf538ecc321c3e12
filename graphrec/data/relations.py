"""The built-in node types, and the kinds of link between them."""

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
BLOCK = Relation("(block)", USER, USER, symmetric=True)
"""Read like a relation, but no path follows it."""
IN_CATEGORY = Relation("category", POI, CATEGORY)
SUBCATEGORY = Relation("subcategory", CATEGORY, CATEGORY)
IN_AREA = Relation("area", POI, AREA)
ACTIVE = Relation("active", USER, SLOT)
BUSY = Relation("busy", POI, SLOT)
NEAR = Relation("near", POI, POI, symmetric=True)
NEXT = Relation("next", POI, POI)
