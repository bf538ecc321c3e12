"""Pull the graph into a Snapshot: list the nodes, then read their links in pages, side by side."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import compress

from graphrec.data.building import Columns, build_snapshot, category_links, make_places
from graphrec.data.clock import TimeKind
from graphrec.data.derived import FROM_VISITS
from graphrec.data.ids import Ids
from graphrec.data.relations import ACTIVE, BLOCK, BUSY, CATEGORY, NEXT, POI, USER, VISIT, Relation
from graphrec.data.slots import slot_table
from graphrec.data.snapshot import Snapshot
from graphrec.db.client.cypher import collect_each, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import value_of
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.node_scan import Indexes, NodeScan, scan_nodes
from graphrec.db.read.paging import Pager, Reading, size_of
from graphrec.db.read.step_rows import hops_of, step_rows, value_names, visit_columns, visit_rows
from graphrec.paths.terms import MetaPath, Step
from graphrec.runtime.parallel import side_by_side
from graphrec.runtime.progress import Progress


class Pull:
    """One reading of the graph. Links to nodes that appear meanwhile are left out."""

    def __init__(
        self, runner: Runner, schema: Schema, indexes: Indexes, progress: Progress
    ) -> None:
        self.runner, self.schema, self.indexes, self.progress = runner, schema, indexes, progress
        self.scans: dict[str, NodeScan] = {}
        self._attribute_names: dict[str, tuple[str, ...]] = {}

    def everything(self) -> Snapshot:
        self._attribute_names = {USER: self.schema.user.attributes, POI: self.schema.poi.attributes}
        relations = [self.schema.visit(), *self.schema.hops(), BLOCK]
        self.list_nodes(self.schema.node_types(), relations)
        return self._snapshot([self._visits(), *(self._counts(each) for each in relations[1:])])

    def places(self) -> Snapshot:
        """All but the users and their links."""
        self._attribute_names = {POI: self.schema.poi.attributes}
        relations = [it for it in self.schema.hops() if USER not in (it.source, it.target)]
        self.list_nodes(self.schema.node_types().keys() - {USER}, relations)
        return self._snapshot([self._counts(relation) for relation in relations])

    def for_path(self, path: MetaPath) -> Snapshot:
        """Only what a path needs. Cypher counts the visits, unless their order matters."""
        names = {step.relation.name for step in path.steps}
        stored = [relation for relation in self.schema.hops() if relation.name in names]
        ends = {end for relation in stored for end in (relation.source, relation.target)}
        visits = [self.schema.visit()] if names & FROM_VISITS else []
        self.list_nodes({USER, POI, *ends}, [*visits, *stored])
        readings = [self._counts(relation) for relation in stored]
        if NEXT.name in names:
            readings.append(self._visits())
        elif visits:
            slotted = names & {ACTIVE.name, BUSY.name} or any(
                term.attribute == "slot" for step in path.steps for term in step.constraints
            )
            readings.append(self._counts(visits[0], with_slot=bool(slotted)))
        return self._snapshot(readings)

    def list_nodes(self, node_types: Collection[str], relations: Collection[Relation] = ()) -> None:
        """Scan the nodes of these types, with the sizes of the relations that will be read."""
        nodes = {
            kind: node for kind, node in self.schema.node_types().items() if kind in node_types
        }
        indexed = dict(
            zip(nodes, self.indexes.cover([*nodes.values()], self.progress), strict=True)
        )

        def listed(kind: str) -> NodeScan:
            facts = self._facts(kind) | {
                size_of(relation): " + ".join(
                    hop.degree("node") for hop in hops_of(self.schema, relation)
                )
                for relation in relations
                if relation.source == kind
            }
            where, parameters = self.schema.keeps(kind, "node"), self.schema.parameters()
            if kind == CATEGORY and self._has_no_categories():
                where = "false"
            return scan_nodes(self.runner, nodes[kind], facts, indexed[kind], where, parameters)

        self.scans |= zip(nodes, side_by_side(listed, nodes), strict=True)

    def slot_parameters(self) -> dict[str, object]:
        """What Cypher needs to compute a slot: each hour's, the usual zone, and the exceptions."""
        pois = self._pois()
        ids = Ids.of(pois["poi"])
        zones = make_places(pois, ids, self.schema.timezone).zone.tolist()
        usual = next(iter(Counter(zones).most_common(1)), ("", 0))[0]
        names, slot_of_hour = slot_table(self.schema.slots)
        return {
            "slots": [*names, None],  # in Cypher too, the code -1 means the last entry
            "slot_of_hour": slot_of_hour.tolist(),
            "zone": usual,
            "zones": {
                poi: zone for poi, zone in zip(ids.values, zones, strict=True) if zone != usual
            },
        }

    def _has_no_categories(self) -> bool:
        """Without [categories], a label that no place points to only shares the default's name."""
        schema, hop = self.schema, self.schema.categories
        pattern = hop.pattern(schema.poi.pattern(), "", hop.node().pattern())
        return not self.runner.read(template("read/any", pattern=pattern, condition="true"))[0][0]

    def _facts(self, kind: str) -> dict[str, str]:
        schema = self.schema
        names = self._attribute_names.get(kind, ())
        facts = {_attribute(name): value_of("node", name) for name in names}
        if kind != POI:
            return facts | {"opted_out": schema.user.opted_out("node")} if kind == USER else {}
        lat, lon = schema.poi.coordinates("node")
        facts |= {"name": schema.poi.name_text("node"), "lat": lat, "lon": lon}
        facts["hours"] = f"toStringOrNull({value_of('node', schema.poi.hours)})"
        facts["eligible"] = schema.meets(POI, schema.eligible.conditions(), "node")
        if not schema.categories.are_nodes():
            facts["names"] = schema.categories.names("node")
        return facts

    def _attributes(self, kind: str) -> Columns:
        names = self._attribute_names.get(kind, ())
        return {name: self.scans[kind].facts[_attribute(name)] for name in names}

    def _pois(self) -> Columns:
        return {"poi": self.scans[POI].ids} | self.scans[POI].facts

    def _visits(self) -> Reading:
        visit, columns = self.schema.visit(), visit_columns(self.schema)
        blanks = self._blanks(visit, columns, visit.attributes[1:])
        query = template("read/visits", rows=visit_rows(self.schema), **blanks)
        return Reading(visit, query, tuple(columns), visit.attributes[1:], self.schema.parameters())

    def _counts(self, relation: Relation, with_slot: bool = False) -> Reading:
        attributes = tuple(name for name in relation.attributes if with_slot or name != "slot")
        is_visit = relation.name == VISIT.name
        numbers = {"count" if is_visit else "weight": "weight"}
        query = template(
            "read/links",
            rows=step_rows(self.schema, Step(relation), attributes, zoned=is_visit),
            groups=", ".join(["there", *value_names(attributes)]),
            **self._blanks(relation, numbers, attributes),
        )
        parameters = self.schema.parameters() | (self.slot_parameters() if is_visit else {})
        return Reading(relation, query, tuple(numbers), attributes, parameters)

    def _blanks(
        self, relation: Relation, numbers: Mapping[str, str], attributes: tuple[str, ...]
    ) -> dict[str, str]:
        source, target = self.scans[relation.source], self.scans[relation.target].node
        columns = [source.node.key("here"), target.key("there"), *numbers.values()]
        columns += [f"coalesce({name}, '')" for name in value_names(attributes)]
        return {
            "here": source.node.pattern("here"),
            "on_page": source.on_page("here"),
            "target": target.key("there"),
            "columns": collect_each(columns),
        }

    def _snapshot(self, readings: list[Reading]) -> Snapshot:
        tables = Pager(self.runner, self.schema, self.scans).read(readings, self.progress)
        visit = self.schema.visit()
        visits = dict(
            tables.pop(visit, {name: [] for name in ("source", "target", *visit.attributes)})
        )
        visits["user"], visits["poi"] = visits.pop("source"), visits.pop("target")
        pois, users = self._pois(), self.scans.get(USER)
        blocks = tables.pop(BLOCK, None)
        if "names" in pois:
            tables |= category_links(pois["poi"], pois["names"])
        snapshot = build_snapshot(
            visits,
            pois,
            links=tables,
            attributes=visit.attributes[1:],
            users=users.ids if users else (),
            opted_out=compress(users.ids, users.facts["opted_out"]) if users else (),
            blocks=blocks,
            poi_attributes=self._attributes(POI),
            user_attributes=self._attributes(USER),
            slots=self.schema.slots,
            timezone=self.schema.timezone,
            database=self.runner.database_id,
            progress=self.progress,
        )
        if "kind" in visits and _are_bare_utc(visits, snapshot):
            self.progress.note(
                "Some times are in UTC at places without coordinates, so their slots follow UTC. "
                "Set `timezone` in graphrec.toml."
            )
        return snapshot


def _attribute(name: str) -> str:
    return f"attribute {name}"


def _are_bare_utc(visits: Columns, snapshot: Snapshot) -> bool:
    """Whether the zoned times at places in no known zone all lack an offset of their own."""
    if not (zoned := visits["kind"] == TimeKind.ZONED).any():
        return False
    unplaced = snapshot.places.zone[snapshot.pois.rows(visits["poi"].categories)] == ""
    offsets = visits["offset"][zoned & unplaced[visits["poi"].codes]]
    return len(offsets) > 0 and not offsets.any()
