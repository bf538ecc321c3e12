"""Every node's peers are exact, and follow the mapping."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.db.mapping.schema import Schema
from graphrec.graph import Graph
from graphrec.paths.pathsim import Halves
from tests.paths.worlds import LAYOUTS, World

SYMMETRIC = [
    "U-P-U",
    "U-[slot=t]-P-[slot=t]-U",
    "U-[channel=c, slot=t]-P-Brand-P-[channel=c, slot=t]-U",
    "U-P-Brand-P-U",
    "U-[slot=s]-P-[slot=t]-U-[slot=s]-P-[slot=t]-U",
    "P-U-U-P",
    "P-C-P",
    "U-P-[near]-P-U",
]


def lists(frame):
    return {id: [*zip(own["peer"], own["score"], strict=True)] for id, own in frame.groupby("id")}


@pytest.mark.parametrize(("layout", "seed"), [("own", 5), ("theirs", 6)])
def test_pathsim_equals_brute_force(runner, monkeypatch, layout, seed):
    monkeypatch.setattr("graphrec.db.read.paging.PAGE_LINKS", 15)
    monkeypatch.setattr("graphrec.db.read.naming.homes_among", lambda *_: set())
    monkeypatch.setattr(World, "counts", lambda _, path, count=World.counts: known(count, path))
    world, known = World.random(seed), cache(lambda count, path: count(world, path))
    graph = LAYOUTS[layout](runner, world)
    for text in SYMMETRIC:
        path = graph.parse_path(text)
        expected = {node: world.peers(path, node)[:3] for node, _ in world.counts(path)}
        assert any(expected.values()), text
        assert lists(graph.pathsim(text, k=3)) == {k: v for k, v in expected.items() if v}, text


@pytest.mark.parametrize("k", [1, 4, 500])
def test_the_kernel_equals_dense_arithmetic(k):
    random = np.random.default_rng(k)
    half = random.integers(1, 3, (60, 24)) * (random.random((60, 24)) < 0.3) * 1.0
    counts, allowed = half @ half.T, random.random(60) < 0.8
    met = (half.reshape(60, 12, 2)[:, None] * half.reshape(60, 12, 2)).any(axis=3).sum(axis=2)
    scores = 2 * counts / np.add.outer(counts.diagonal(), counts.diagonal())
    scores *= allowed * (met >= 2) * (1 - np.eye(60))
    expected = [
        (node, rank, peer, scores[node, peer])
        for node in range(60)
        for rank, peer in enumerate(np.argsort(-scores[node], kind="stable")[:k], 1)
        if scores[node, peer]
    ]
    halves = Halves(csr_array(half), csr_array(half), fewest=2, lift=2)
    assert [*zip(*halves.peers(np.arange(60), allowed, k), strict=True)] == expected


def test_a_rare_or_sensitive_place_links_nobody_and_forget_unlinks(graph, server_env):
    visits = [(user, "cafe") for user in "abc"] + [(user, "clinic") for user in "def"]
    visits += [("g", "hut"), ("h", "hut")]
    pois = {"poi": ["cafe", "clinic", "hut"], "category": ["Cafe", "Hospital", "Park"]}
    graph.load(pd.DataFrame(visits, columns=["user", "poi"]), pd.DataFrame(pois))
    assert len(graph.pathsim()) == 14

    def stored():
        return sorted(map("".join, graph.runner.read("MATCH (a)-[:PEER]->(b) RETURN a.id, b.id")))

    for _ in range(2):
        result = CliRunner().invoke(build_app(), ["similar", "--all", "--write", "PEER"])
        assert stored() == ["ab", "ac", "ba", "bc", "ca", "cb"]
    assert "3 unchanged" in result.stderr
    graph.load(pd.DataFrame({"user": [*"abc"], "poi": "bar"}))
    assert len(graph.pathsim("P-U-P", write="ALIKE")) == 2
    graph.forget("c")
    assert stored() == ["ab", "ba"]
    assert not graph.runner.read("MATCH ()-[link:ALIKE]->() RETURN link")


def test_paths_honour_the_mappings_where(runner, home):
    runner.write(
        "CREATE (p:POI {id: 'p'}) FOREACH (it IN [['a', 'member', 'done'], ['b', 'member', 'done'],"
        "['c', 'member', 'cancelled'], ['d', 'staff', 'done']] | "
        "CREATE (:User {id: it[0], role: it[1]})-[:BOOKED {status: it[2]}]->(p))"
    )
    mapping = "user.where = ['role=member']\n[[visits]]\ntype = 'BOOKED'\nwhere = ['status=done']"
    graph = Graph(runner, Schema.parse(mapping), home)
    assert lists(graph.pathsim()) == {"a": [("b", 1.0)], "b": [("a", 1.0)]}
    assert graph.similar("a", "User-[BOOKED]-POI-[BOOKED]-User")["id"].tolist() == ["b"]
    assert graph.query(graph.path_cypher("U-P"))["source"].tolist() == ["a", "b"]
