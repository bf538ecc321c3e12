"""A meta path's peers, instances and Cypher. Like `/similar`, it keeps to the mapping."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from graphrec.analysis.names import called
from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import POI, USER
from graphrec.db.client.literals import with_literals
from graphrec.db.read.compiler import Statement
from graphrec.db.read.counting import Counting
from graphrec.db.read.flows import flows
from graphrec.db.read.path_reader import PathReader
from graphrec.db.read.peers import PeersOf
from graphrec.model import Model
from graphrec.paths.parse import MAX_CHARACTERS
from graphrec.paths.shape import is_symmetric, spell, spell_link, spell_name
from graphrec.service import requests
from graphrec.service.api import Served
from graphrec.service.explorer.common import MATCHES, Typed, live_graph
from graphrec.service.explorer.places import matching_places
from graphrec.service.explorer.users import matching_users
from graphrec.service.replies import as_json, records

PEERS = 20
NODES_PER_STEP = 6
MOST_ZONES = 5000

PathText = Annotated[str, Query(max_length=MAX_CHARACTERS)]

questions = APIRouter(prefix="/path")


def examples(model: Model) -> dict[str, str]:
    """Paths that this graph has data for, with their meanings."""
    data, world = model.report.data, model.snapshot
    has_slots = (world.visits.attributes["slot"] >= 0).any()
    has_categories = data.category_links and any(it.name == "category" for it in world.relations)
    offered = [
        ("U-P-U", "Users who share places", True),
        ("U-[slot=t]-P-[slot=t]-U", "Users who share places, in the same time slot", has_slots),
        ("U-P-C-P-U", "Users who share categories", has_categories),
        ("U-U-U", "Users who share friends", data.friendships),
        ("U-U-P", "The places of a user's friends", data.friendships),
        ("P-U-P", "Places that share visitors", True),
        ("P-[next]->P", "Where people go next", data.timed_visits),
    ]
    return {path: meaning for path, meaning, has_data in offered if has_data}


@questions.get("/starts")
async def starts(path: PathText, backend: Served, text: Typed = "") -> Response:
    """Some nodes that the path can start from."""

    def ask(model: Model) -> list[dict[str, Any]]:
        kind = _graph(model, path).parse_path(path).steps[0].source
        if kind == USER:
            return [{"id": id, "name": id} for id in matching_users(model, text)]
        if kind == POI:
            return [{"id": it["poi"], **it} for it in matching_places(model, text)]
        ids = (id for id in model.snapshot.nodes[kind].values if text.casefold() in id.casefold())
        return [{"id": id, "name": id} for id in islice(ids, MATCHES)]

    return as_json(await backend.read(ask))


@questions.get("/peers")
async def peers(path: PathText, source: requests.Text, backend: Served) -> Response:
    """PathSim peers or, along a path that is not symmetric, the nodes with most instances."""

    def ask(model: Model) -> dict[str, Any]:
        graph = _graph(model, path)
        counting = graph.counting(path, pasted=True)
        start, symmetric = counting.find(counting.first, source), is_symmetric(counting.path)
        if symmetric:
            found = best = graph.similar(start, path, PEERS)
        else:
            found = graph.path_instances(start, path=path)
            named = {"name": ("name", "first")} if "name" in found else {}
            best = found.groupby("target").agg(score=("instances", "sum"), **named)
            best = best.nlargest(PEERS, "score").reset_index(names="id")
        name = counting.naming(counting.first).shown([start]).get(start)
        return {
            "path": spell(counting.path),
            "symmetric": symmetric,
            "source": _node(model, counting.first, start, name),
            "peers": [
                _node(model, counting.last, it["id"], it.get("name")) | {"score": it["score"]}
                for it in records(best)
            ],
            "why": found.attrs.get("why"),
            "cypher": _shown(_peers_query(counting, start)) if len(best) else None,
        }

    return as_json(await backend.read(ask, slow=True))


@questions.get("/instances")
async def instances(
    path: PathText, source: requests.Text, target: requests.Text, backend: Served
) -> Response:
    """The instances between two nodes: by atomic path, and by the nodes that they pass."""

    def ask(model: Model) -> dict[str, Any]:
        graph = _graph(model, path)
        counting = graph.counting(path, pasted=True)
        ends = counting.find(counting.first, source), counting.find(counting.last, target)
        atomic = counting.atomic_instances(*ends)
        if atomic.empty:
            return {"why": atomic.attrs["why"]}
        layers, links = flows(counting, *ends, atomic["instances"].sum(), NODES_PER_STEP)
        return {
            "atomic": records(atomic[["path", "instances"]]),
            "steps": [spell_link(step) for step in counting.path.steps],
            "layers": [
                {
                    "type": spell_name(layer.kind),
                    "others": layer.others,
                    "nodes": [
                        _node(model, layer.kind, id, name) | {"instances": through}
                        for id, name, through in layer.nodes
                    ],
                }
                for layer in layers
            ],
            "links": links,
            "cypher": _shown(counting.instances_query(*ends)),
        }

    return as_json(await backend.read(ask, slow=True))


def _graph(model: Model, path: str) -> PathReader:
    graph = live_graph(model, "A path")
    graph.parse_path(path)  # refuses the labels and types that the mapping does not name
    return graph


def _node(model: Model, kind: str, id: str, name: str | None) -> dict[str, Any]:
    """Users go by their ids, as on every route."""
    world = model.snapshot
    row = world.pois.row(id) if kind == POI else UNKNOWN
    is_hidden = row != UNKNOWN and model.trained.privacy.home[row]
    if kind == USER or is_hidden or (kind == POI and row == UNKNOWN and not name):
        name = id
    has_page = kind == USER or (row != UNKNOWN and not model.trained.privacy.sensitive[row])
    return {"type": kind, "id": id, "name": name or called(world, kind, id), "page": bool(has_page)}


def _peers_query(counting: Counting, source: str) -> Statement:
    """Unlike `similar_cypher`, it holds no list of the homes that it would have to leave out."""
    if not is_symmetric(counting.path):
        return counting.instances_query(source, None)
    shown = PeersOf(counting, source).filter
    compiler = counting.compiler(source, round_trips=True)
    return compiler.similar(counting.path, source, PEERS, shown, ())


def _shown(query: Statement) -> dict[str, Any]:
    """A table of derived links stays a parameter, since it has those of homes and opt-outs."""
    tables = {
        name
        for name, it in query.parameters.items()
        if isinstance(it, dict) and len(it) > (MOST_ZONES if name == "zones" else 0)
    }
    values = {name: it for name, it in query.parameters.items() if name not in tables}
    text = with_literals(query.text, values)
    return {"text": text, "missing": sorted(name for name in tables if f"${name}" in text)}
