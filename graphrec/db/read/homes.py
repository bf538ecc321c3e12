"""Tell who has been to a place, and which of some places are homes, without pulling the graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphrec.data.building import build_snapshot
from graphrec.data.privacy import HOUSEHOLD, Privacy
from graphrec.data.relations import VISIT
from graphrec.data.snapshot import Snapshot
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import id_keys
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.step_rows import step_rows
from graphrec.paths.terms import Step
from graphrec.runtime.parallel import side_by_side

PAGE_PLACES = 20_000
_ELSEWHERE = ""
"""Stands for the places of the usual visits. It has no position, so it is no home."""


def homes_among(runner: Runner, schema: Schema, pois: Sequence[str]) -> set[str]:
    if not pois:
        return set()
    snapshot = _excerpt(runner, schema, pois)
    return set(snapshot.pois.values[Privacy.of(snapshot, schema.privacy).home]) & set(pois)


def visitors_of(runner: Runner, schema: Schema, poi: str) -> list[str]:
    query = template(
        "paths/visitors",
        here=schema.poi.pattern("here"),
        key=schema.poi.key("here"),
        visitors=step_rows(_every_visit(schema), Step(VISIT, forward=False), []),
        id=schema.user.text_id("there"),
    )
    return sorted(runner.read(query, keys=id_keys([poi]), **schema.parameters())[0][0])


def _every_visit(schema: Schema) -> Schema:
    """The mapping under which a step follows a low rating too, and no saved place."""
    made = [hop for hop in schema.visits if hop.means == "visited"] or schema.visits
    unrated = tuple(hop.model_copy(update={"rating": None}) for hop in made)
    return schema.model_copy(update={"visits": unrated})


def _excerpt(runner: Runner, schema: Schema, pois: Sequence[str]) -> Snapshot:
    """As much of the graph as `Privacy.of` needs to judge these places."""
    schema = _every_visit(schema)
    query = template(
        "paths/place_facts",
        here=schema.poi.pattern("here"),
        key=schema.poi.key("here"),
        id=schema.poi.text_id("here"),
        lat=schema.poi.coordinates("here")[0],
        categories=schema.categories.lineage("here"),
        visitors=step_rows(schema, Step(VISIT, forward=False), []),
    )

    def page(start: int) -> Any:
        keys = id_keys(pois[start : start + PAGE_PLACES])
        return runner.read(query, keys=keys, household=HOUSEHOLD, **schema.parameters())[0][0]

    starts = range(0, len(pois), PAGE_PLACES)
    pages = side_by_side(page, starts) if len(starts) > 1 else [page(0)]
    facts = {poi: rest for rows in pages for poi, *rest in rows}
    visits = [(user, poi, weight) for poi, own in facts.items() for user, weight in own[2]]
    if visits:
        blanks = {"here": schema.user.pattern("here"), "rows": step_rows(schema, Step(VISIT), [])}
        [(usual,)] = runner.read(template("paths/usual_visits", **blanks), **schema.parameters())
        visits += [(_ELSEWHERE, _ELSEWHERE, weight) for weight in usual]
    categories = [set(filter(None, own[1])) for own in facts.values()]
    names = ("user", "poi", "count")
    columns: dict[str, Any] = {name: [row[at] for row in visits] for at, name in enumerate(names)}
    columns["time"] = np.arange(len(visits))  # keeps the visits apart
    snapshot = build_snapshot(columns, {"poi": list(facts), "categories": categories})
    # Set afterwards, since building would look up each position's time zone and area.
    lat = np.array([facts.get(poi, [None])[0] for poi in snapshot.pois.values], np.float64)
    return replace(snapshot, places=replace(snapshot.places, lat=lat))
