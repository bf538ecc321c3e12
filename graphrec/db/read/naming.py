"""The nodes of one type as an analyst's results name them, and as a question may name them.

Every answer along a path passes through `Naming.shown`, which leaves out homes, and the people who
opted out or were forgotten. Scores are counted before that, so they stay exact.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

from graphrec.data.relations import CATEGORY, POI, USER
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.checks import repeated_id
from graphrec.db.mapping.parts import Node, id_keys, value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.compiler import Filter
from graphrec.db.read.histories import PAGE_IDS, matching
from graphrec.db.read.homes import homes_among
from graphrec.db.read.reader import GraphReader
from graphrec.errors import InputError
from graphrec.runtime.hints import close_names

LEFT_OUT = (
    "is a home, or a person who opted out or was forgotten, and so is left out of every result."
)
_MOST_OFFERED = 5


def property_names(runner: Runner, label: str) -> list[str]:
    query = template("paths/keys", node=f"(node:{quote(label)})")
    return [name for (name,) in runner.read(query)]


def name_property(label: str, properties: Sequence[str]) -> str | None:
    """The property that people would call a node by."""
    spelt = {name.casefold().replace("_", ""): name for name in properties}
    own = label.casefold().replace("_", "")
    likely = ("name", "title", f"{own}name", "displayname", "fullname", "companyname", "label")
    return next((spelt[name] for name in likely if name in spelt), None)


def _id_as(label: Node, node: str) -> str:
    return f"CASE WHEN {node}:{quote(label.label)} THEN {label.text_id(node)} END"


class Naming:
    def __init__(self, graph: GraphReader, schema: Schema, kind: str) -> None:
        self.runner, self.erasures = graph.runner, graph.erasures
        self.schema, self.kind = schema, kind
        self.node = schema.node_types().get(kind)
        """None for a type that the graph does not store, such as a slot."""

    @cached_property
    def name(self) -> str | None:
        """The property that holds the names, if these nodes have any."""
        if not self.node or self.kind == CATEGORY:
            return None
        properties = property_names(self.runner, self.node.label)
        if self.kind != POI:
            return name_property(self.node.label, properties)
        is_mapped = "name" in self.schema.poi.model_fields_set
        return self.schema.poi.name if is_mapped or self.schema.poi.name in properties else None

    def consents(self, node: str) -> Filter:
        """Whether a node meets the mapping's `where`, and has not opted out.

        A person may bear a second label, so an opt-out counts on every node but a place.
        """
        if not self.node:
            return Filter()
        kept = Filter(self.schema.keeps(self.kind, node), self.schema.parameters())
        if self.kind in (POI, CATEGORY):
            return kept
        return kept & Filter(f"NOT {self.schema.user.opted_out(node)}")

    def shown(self, ids: Sequence[str], also: Filter | None = None) -> dict[str, str]:
        """The name of each of these nodes that a result may list. `also` tests `peer`."""
        if not (node := self.node):
            return dict.fromkeys(ids, "")
        test = self.consents("peer") & (also or Filter())
        query = template(
            "paths/shown",
            node=node.pattern("peer"),
            key=node.key("peer"),
            condition=test.text,
            id=node.text_id("peer"),
            name=self._name("peer"),
            place=_id_as(self.schema.poi, "peer"),
            user=_id_as(self.schema.user, "peer"),
        )
        pages = (id_keys(ids[at : at + PAGE_IDS]) for at in range(0, len(ids), PAGE_IDS))
        rows = [
            row
            for keys in pages
            for row in self.runner.read(query, keys=keys, **test.parameters)[0][0]
        ]
        places, users = ([row[at] for row in rows if row[at] is not None] for at in (2, 3))
        homes = homes_among(self.runner, self.schema, places)
        forgotten = set(compress(users, ~self.erasures.reachable(users))) if users else set()
        return {
            id: name for id, name, place, user in rows if not (place in homes or user in forgotten)
        }

    def find(self, wanted: str) -> str | None:
        """The id of the node that has this id or, failing that, this name."""
        assert self.node
        kept = self.schema.keeps(self.kind, "node")
        if found := matching(self.runner, self.node, kept, [wanted], self.schema.parameters()):
            if len(found) > 1:
                raise repeated_id(self.node, wanted)
            return wanted
        if not self.name:
            return None
        rows = self.runner.read(template("paths/named", **self._blanks()), name=wanted.strip())
        named = self.shown([id for id, _ in rows if id is not None])
        ids = sorted([id for id, name in named.items() if name == wanted] or named)
        if len(ids) > 1:
            offered = ", ".join(ids[:_MOST_OFFERED]) + (", ..." if ids[_MOST_OFFERED:] else "")
            raise InputError(
                f"{len(ids):,} {self.node.label!r} nodes have the name {wanted!r}. "
                f"Give the id of one: {offered}"
            )
        return ids[0] if ids else None

    def suggestions(self, wanted: str) -> list[str]:
        """Names that are close to one that was not found. Users' names are not given away."""
        if not self.name or self.kind == USER:
            return []
        [(rows,)] = self.runner.read(template("paths/names", **self._blanks()))
        close = close_names(wanted, {name for _, name in rows}, 0.75)
        shown = self.shown([id for id, name in rows if name in close and id is not None])
        return [name for name in close if name in shown.values()]

    def _name(self, node: str) -> str:
        return f"coalesce(toStringOrNull({value_of(node, self.name)}), '')"

    def _blanks(self) -> dict[str, str]:
        assert self.node
        node = self.node
        return {
            "node": node.pattern("node"),
            "id": node.text_id("node"),
            "name": self._name("node"),
        }
