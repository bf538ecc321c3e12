"""All that one load is to write."""

from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.building import build_snapshot, category_links
from graphrec.data.clock import TimeKind, zones_at
from graphrec.data.privacy import Privacy
from graphrec.data.relations import IN_CATEGORY, SUBCATEGORY
from graphrec.db.client import marks
from graphrec.db.client.batches import in_batches
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Categories, Node
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading import summaries
from graphrec.db.write.loading.links import End, LinkKind, NewLinks
from graphrec.db.write.loading.nodes import merge_nodes
from graphrec.db.write.loading.places import move_places, stored_positions
from graphrec.db.write.loading.report import LoadReport, Private, Tally
from graphrec.db.write.loading.timed import TimedLinks, event_links, visit_links
from graphrec.errors import InputError
from graphrec.inputs.tables import Tables
from graphrec.runtime.progress import Progress

REPORTED = ("check-ins", "friendships", "events")


class LoadPlan:
    """The nodes and links of some tables. Making one only reads the graph."""

    def __init__(self, runner: Runner, schema: Schema, tables: Tables, progress: Progress) -> None:
        self.runner, self.schema, self.tables, self.progress = runner, schema, tables, progress
        self.links: dict[str, NewLinks] = {}
        self.relocated: list[str] = []
        """The places that had check-ins when they got a new position."""
        self._plan_places()
        self.private = _count_private(tables, schema)
        if (friends := tables.friends) is not None:
            kind = LinkKind(schema.user, schema.friends, schema.user)
            ends = End.of(friends["user"]), End.of(friends["friend"])
            self.links["friendships"] = NewLinks(kind, *ends)
        if tables.events is not None:
            self.links["events"] = event_links(tables.events, schema, tables.timezone)
        if (items := tables.items) is not None:
            names = [(name,) if name else () for name in items["category"]]
            self._plan_categories("item", schema.item, schema.item.categories, items["item"], names)
        self.items = self._ids_of(schema.item, () if items is None else items["item"])
        self.items_present = self._count_present(schema.item, self.items)

    def _plan_places(self) -> None:
        schema, checkins, pois = self.schema, self.tables.checkins, self.tables.pois
        visited = End.of([] if checkins is None else checkins["poi"])
        self.pois = sorted({*visited.ids, *(() if pois is None else pois["poi"].tolist())})
        self.stored = stored_positions(self.runner, schema, self.pois)
        if (
            self.tables.mismatch
            and len(visited.ids)
            and not self.stored.index.isin(visited.ids).any()
        ):
            raise InputError(
                f"{self.tables.mismatch} The graph has none of them either. Choose columns that "
                "hold the same ids, with --column checkins.poi=NAME or --column pois.poi=NAME."
            )
        self.moved = self.stored.iloc[:0]
        if pois is not None:
            given = pois.set_index("poi")[["lat", "lon"]].dropna().sort_index()
            self.moved = given[(given != self.stored.reindex(given.index)).any(axis=1)]
            self._plan_categories(
                "place", schema.poi, schema.categories, pois["poi"], pois["categories"]
            )
        self.slotted_at = self.stored.iloc[:0]
        """The positions by which zoned times get their slots."""
        if checkins is not None:
            zones = np.full(len(visited.ids), "", dtype=object)
            if (checkins["kind"] == TimeKind.ZONED).any():
                self.slotted_at = at = self.moved.combine_first(self.stored).reindex(visited.ids)
                zones = zones_at(at["lat"].to_numpy(), at["lon"].to_numpy())
            self.links["check-ins"] = visit_links(self.tables, visited, zones, schema)

    def _plan_categories(
        self, name: str, owner: Node, hop: Categories, ids: Any, names: Iterable[Iterable[str]]
    ) -> None:
        category, pairs = hop.node(), category_links(ids.tolist(), names)
        for title, relation, kind in (
            (f"{name} categories", IN_CATEGORY, LinkKind(owner, hop, category)),
            (f"{name} subcategories", SUBCATEGORY, LinkKind(category, hop.parent, category)),
        ):
            if sources := pairs[relation]["source"]:
                self.links[title] = NewLinks(
                    kind, End.of(sources), End.of(pairs[relation]["target"])
                )

    def _ids_of(self, node: Node, listed: Iterable[str] = ()) -> list[str]:
        ids = set(listed)
        for links in self.links.values():
            for kind, end in (links.kind.source, links.source), (links.kind.target, links.target):
                if kind == node:
                    ids.update(end.ids)
        return sorted(ids)

    def _count_present(self, node: Node, ids: list[str]) -> int:
        query = template("load/count_present", node=node.pattern("node"), key=node.key("node"))
        return sum(in_batches(lambda rows: self.runner.read(query, ids=ids[rows])[0][0], len(ids)))

    def node_types(self) -> list[Node]:
        schema, summaries = self.schema, self.schema.summaries
        nodes: list[Node] = [schema.user, Node(label=marks.LAYOUT_LABEL)]
        nodes += [schema.poi, summaries.area, summaries.slot] if self.pois else []
        nodes += [schema.item] if self.items else []
        return list(dict.fromkeys(nodes + [links.kind.target for links in self.links.values()]))

    def write_nodes(self, indexed: Container[Node]) -> None:
        """The `indexed` nodes have no constraint."""
        runner, schema, pois, items = self.runner, self.schema, self.tables.pois, self.tables.items

        def merge(node: Node, ids: list[str], properties: dict[str, list[Any]]) -> None:
            merge_nodes(runner, node, ids, properties, unique=node not in indexed)

        with self.progress.task("Writing nodes"):
            for node in {schema.user, schema.categories.node(), schema.item.categories.node()}:
                merge(node, self._ids_of(node), {})
            columns = {name: name for name in self.tables.attributes}
            columns |= {schema.poi.name: "name", schema.poi.hours: "hours"}
            merge(schema.poi, self.pois, _given(pois, "poi", self.pois, columns))
            self.relocated = move_places(runner, schema, self.moved)
            if items is not None:  # a target stays one
                items = items.assign(target=np.where(items["target"], np.array(True, object), ""))
            columns = {schema.item.geohash: "geohash", schema.item.target: "target"}
            merge(schema.item, self.items, _given(items, "item", self.items, columns))

    def write_links(self, *, dry_run: bool) -> dict[str, int]:
        added = {}
        for name, links in self.links.items():
            title = f"{'Comparing' if dry_run else 'Writing'} {name}"
            with self.progress.task(title, len(links.changed)) as advance:
                added[name] = links.write(self.runner, advance, dry_run=dry_run)
        return added

    def refresh_summaries(self) -> None:
        # Another load may have moved a place while we wrote check-ins at it.
        used = self.slotted_at
        now = stored_positions(self.runner, self.schema, used.index.tolist()).reindex(used.index)
        moved = {*used.index[(now.fillna(0) != used.fillna(0)).any(axis=1)]}
        moved.update(self.relocated)
        users, pois = [], []
        if visits := self.links.get("check-ins"):
            changed = np.flatnonzero(visits.changed & (visits.columns["kind"] >= TimeKind.LOCAL))
            users, pois = (end.take(changed).ids.tolist() for end in (visits.source, visits.target))
        summaries.refresh(
            self.runner, self.schema, self.progress, users=users, pois=pois, moved=moved
        )

    def report(self, added: dict[str, int], *, dry_run: bool) -> LoadReport:
        tallies = {
            name: Tally(added[name], self.links[name].total - added[name])
            for name in REPORTED
            if name in self.links
        }
        for name, ids, present in (
            ("places", self.pois, len(self.stored)),
            ("items", self.items, self.items_present),
        ):
            if ids:
                tallies[name] = Tally(len(ids) - present, present)
        timed = (links for links in self.links.values() if isinstance(links, TimedLinks))
        days = [day for links in timed for day in links.date_range()]
        first, last = min(days, default=None), max(days, default=None)
        return LoadReport(tallies, first, last, self.tables.readings, dry_run, self.private)


def _count_private(tables: Tables, schema: Schema) -> Private | None:
    """By these tables alone, whatever else the graph holds."""
    if tables.checkins is None and tables.pois is None:
        return None
    checkins = {"user": [], "poi": []} if tables.checkins is None else tables.checkins
    privacy = Privacy.of(build_snapshot(checkins, tables.pois), schema.privacy)
    return Private(int(privacy.home.sum()), int((privacy.sensitive & ~privacy.home).sum()))


def _given(
    table: pd.DataFrame | None, key: str, ids: list[str], columns: dict[str, str]
) -> dict[str, list[Any]]:
    """For each property, its column's value at each id. What is empty erases nothing."""
    if table is None:
        return {}
    rows = table.set_index(key).astype(object).reindex(ids, fill_value="")
    return {
        name: [None if value == "" else value for value in rows[column]]
        for name, column in columns.items()
        if column in rows
    }
