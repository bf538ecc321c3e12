"""Cypher, sparse matrices and brute force count the same instances, on both layouts."""

import pytest

from graphrec.paths.shape import atomic, spell
from graphrec.paths.sparse import count
from tests.conftest import empty
from tests.models.twins import pathsim
from tests.paths.worlds import LAYOUTS, World, assert_same

SEEDS = range(4)
PATHS = [
    "U-P-U",
    "U-[slot=t]-P-[slot=t]-U",
    "U-[slot=weekend_night|weekday_evening|weekend_morning]-P-C-P",
    "U-U-U-P",
    "U-[slot=t]-P-Brand-P-[slot=t]-U",
    "P-[channel=c, slot=t]-U-[channel=c]-P-[slot=t]-U",
    "U-[channel=`a b`]-P-[near]-P-A",
    "U-P-[next]->P<-[next]-P",
    "T-U-P-T",
    "P-C-[subcategory]->C",
]
SYMMETRIC = [
    ("U-P-U", "7"),
    ("U-[slot=t]-P-[slot=t]-U", "007"),
    ("P-[slot=t]-U-[slot=t]-P", "1"),
    ("P-C-P", "2"),
    ("U-P-[near]-P-U", "alice"),
    ("P-[next]->P<-[next]-P", "1"),
    ("U-[channel=a]-P-[channel=b]-U", "12"),
]


@pytest.fixture(
    scope="module", params=[(layout, seed) for layout in LAYOUTS for seed in SEEDS], ids=str
)
def case(request, shared_runner):
    layout, seed = request.param
    empty(shared_runner)
    world = World.random(seed)
    return world, LAYOUTS[layout](shared_runner, world)


@pytest.fixture(autouse=True)
def no_place_is_taken_for_a_home(monkeypatch):
    """In so small a world, some have a home's pattern by chance."""
    monkeypatch.setattr("graphrec.db.read.naming.homes_among", lambda *_: set())


def cells(matrix, rows, columns):
    return {(rows.values[i], columns.values[j]): n for (i, j), n in matrix.todok().items()}


def test_three_ways_of_counting_agree(case):
    world, graph = case
    snapshot = graph.snapshot()
    for text in PATHS:
        path = graph.parse_path(text)
        expected = world.counts(path)
        assert expected, text
        ends = snapshot.nodes[path.steps[0].source], snapshot.nodes[path.steps[-1].target]
        assert cells(count(snapshot, path), *ends) == expected, text
        counts = graph.path_counts(text)
        assert cells(counts.matrix, counts.rows, counts.columns) == expected, text
        query = graph.counting(text).instances_query(None, None)
        rows = graph.runner.read(query.text, **query.parameters)
        assert {(source, target): n for source, target, n in rows} == expected, text


def test_similar_equals_brute_force_pathsim(case):
    world, graph = case
    snapshot = graph.snapshot()
    for text, node in SYMMETRIC:
        path = graph.parse_path(text)
        expected = world.peers(path, node)
        peers = graph.similar(node, text)
        assert list(zip(peers["id"], peers["score"], strict=True)) == expected, text
        assert peers["rank"].tolist() == list(range(1, len(expected) + 1))
        ids = snapshot.nodes[path.steps[0].source]
        scores = cells(pathsim(count(snapshot, path)), ids, ids)
        assert [scores[node, peer] for peer, _ in expected] == [score for _, score in expected]


def test_instances_are_counted_for_each_atomic_path(case):
    world, graph = case
    path = graph.parse_path("U-[slot=t]-P-[slot=t]-U")
    expected = sorted(
        (source, target, spell(atomic(path, dict(chosen))), instances)
        for (source, target, chosen), instances in world.instances(path).items()
        if source == "7"
    )
    assert [*graph.path_instances(7, path=spell(path)).itertuples(index=False)] == expected
    own = [row for row in expected if row[1] == "7"]
    assert own
    assert [*graph.path_instances(7, 7, path=spell(path)).itertuples(index=False)] == own


def test_histories_equal_the_pull(case, monkeypatch):
    _, graph = case
    snapshot = graph.snapshot()
    monkeypatch.setattr("graphrec.db.read.histories.PAGE_USERS", 4)
    histories = graph.histories(snapshot.users.values, snapshot)
    assert_same(histories.visits, snapshot.visits)
    assert_same(histories.friends, snapshot.links["friend"])


def test_small_pages_give_the_same_snapshot(case, monkeypatch):
    _, graph = case
    whole = graph.snapshot()
    monkeypatch.setattr("graphrec.db.read.paging.PAGE_LINKS", 12)
    for most in (0, 2):  # nodes are streamed, or collected in parts
        monkeypatch.setattr("graphrec.db.read.node_scan.MOST_COLLECTED", most)
        assert_same(graph.snapshot(), whole)
