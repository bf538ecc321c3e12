"""The path instances behind a recommendation. They name people, so they are for analysts."""

from functools import cache
from typing import Any

import numpy as np

from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.relations import POI, USER
from graphrec.kernels.arrays import Floats
from graphrec.kernels.rows import Rows
from graphrec.paths.shape import atomic, carried, spell, variables
from graphrec.paths.terms import MetaPath
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.history import HistorySource
from graphrec.pipeline.reranking import Ranked
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.walk import is_live, least_support, live_hop, user_lift

PATHS_PER_PLACE = 3
INSTANCES_PER_PATH = 2


def instances(
    evidence: Evidence, source: HistorySource, query: Query, ranked: Ranked, users: list[str]
) -> list[list[dict[str, Any]]]:
    """For each listed place, a few instances of the paths with the largest positive shares."""
    assert ranked.shares is not None
    network = evidence.network
    of_spec = [network.path(spec.path) if spec.path else None for spec in ranked.specs]
    paths = list(dict.fromkeys(path for path in of_spec if path and len(path.steps) > 1))
    member = [[own == path for path in paths] for own in of_spec]
    shares = ranked.shares @ np.array(member, dtype=float).reshape(len(ranked.specs), len(paths))
    found = []
    for user in range(len(query)):
        walks = cache(lambda path, user=user: _fronts(evidence, query, user, path))
        for cell in range(*ranked.lists.starts[user : user + 2]):
            own: list[dict[str, Any]] = []
            told = 0
            for at in np.argsort(-shares[cell], kind="stable"):
                if shares[cell, at] <= 0 or told == PATHS_PER_PLACE:
                    break
                chains = _chains(network, paths[at], walks(paths[at]), ranked.lists.columns[cell])
                own += [_described(network, paths[at], users[user], chain) for chain in chains]
                told += bool(chains)
            found.append(own)
    return _with_consent(found, source, network.snapshot.users)


def _with_consent(
    found: list[list[dict[str, Any]]], source: HistorySource, users: Ids
) -> list[list[dict[str, Any]]]:
    """Only the instances whose people may be named today."""

    def people(instance: dict[str, Any]) -> set[str]:
        nodes = zip(instance["types"][1:], instance["nodes"][1:], strict=True)
        return {node for kind, node in nodes if kind == USER}

    rows = users.rows({person for own in found for it in own for person in people(it)})
    consenting = set(users.values[rows[source.active(rows)]]) if source.knows_consent else set()
    return [[it for it in own if people(it) <= consenting] for own in found]


def _fronts(evidence: Evidence, query: Query, user: int, path: MetaPath) -> list[Floats]:
    """How strongly the user reaches each node before the last, never by way of themselves."""
    network = evidence.network
    hidden = {POI: ~evidence.citable, USER: network.snapshot.opted_out.copy()}
    hidden[USER][query.blocked.columns[query.blocked.span(user)]] = True

    def shown(front: Floats, position: int) -> Floats:
        if (mask := hidden.get(path.steps[position - 1].target)) is not None and len(mask):
            front.reshape(len(mask), -1)[mask] = 0
        return front

    if is_live(path):
        first = query.once(("instances", path), lambda: live_hop(query, path, "log")).take(
            np.array([user])
        )
    else:
        first = Rows.of(network.hop(path, 0, "log")).take(query.own[[user]])
    front = np.zeros(network.hop(path, 1, "once").shape[0])
    front[first.columns] = first.values
    fronts = [shown(front, 1)]
    for index in range(1, len(path.steps) - 1):
        reached = np.flatnonzero(fronts[-1])
        front = fronts[-1][reached] @ network.hop(path, index, "once")[reached]
        if query.own[user] != UNKNOWN:
            lift = user_lift(network, path, index + 1)
            front[query.own[user] * lift : (query.own[user] + 1) * lift] = 0
        fronts.append(shown(front, index + 1))
    return fronts


def _chains(network: Network, path: MetaPath, fronts: list[Floats], poi: int) -> list[list[int]]:
    """Trace the strongest instances back from the POI. Each lists the nodes after the user."""
    chains = [[int(poi)]]
    for index in range(len(path.steps) - 1, 0, -1):
        back, front = network.hop_back(path, index), fronts[index - 1]
        width = INSTANCES_PER_PATH if index == len(path.steps) - 1 else 1
        longer = []
        for chain in chains:
            before = back.indices[back.indptr[chain[0]] : back.indptr[chain[0] + 1]]
            if np.count_nonzero(front[before]) < least_support(path, index):
                continue
            best = before[np.argsort(-front[before], kind="stable")[:width]]
            longer += [[int(node), *chain] for node in best if front[node] > 0]
        chains = longer
    return chains


def _described(network: Network, path: MetaPath, user: str, chain: list[int]) -> dict[str, Any]:
    snapshot, nodes, chosen = network.snapshot, [user], {}
    for position, node in enumerate(chain, start=1):
        for variable, attribute in reversed(carried(path, position).items()):
            node, code = divmod(node, len(snapshot.values[attribute]))
            chosen[variable] = snapshot.values[attribute][code]
        nodes.append(snapshot.nodes[path.steps[position - 1].target].values[node])
    is_atomic = chosen.keys() == variables(path).keys()
    types = [path.steps[0].source, *(step.target for step in path.steps)]
    return {
        "path": spell(atomic(path, chosen) if is_atomic else path),
        "nodes": nodes,
        "types": types,
    }
