"""A mapping makes another layout the same graph, and reading leaves it as it was."""

import pytest

from tests.conftest import empty
from tests.paths.worlds import (
    LAYOUTS,
    USERS,
    World,
    assert_same,
    everything,
    write_own,
    write_theirs,
)


@pytest.mark.parametrize("seed", range(3))
def test_both_layouts_give_one_snapshot(runner, seed):
    world = World.random(seed)
    own = write_own(runner, world).snapshot()
    empty(runner)
    assert_same(write_theirs(runner, world).snapshot(), own)


def test_reading_changes_nothing(runner):
    graph = write_theirs(runner, World.random(0))
    before = everything(runner)
    graph.propose_mapping()
    graph.histories(["7"], graph.snapshot())
    graph.similar("7")
    graph.path_counts("U-P-U")
    graph.paths()
    assert everything(runner) == before


@pytest.mark.parametrize("layout", LAYOUTS)
def test_printed_queries_run_as_they_stand(runner, layout):
    world, user = World.random(1), USERS[4]
    graph = LAYOUTS[layout](runner, world)
    text = "U-[slot=t]-P-[near]-P-[slot=t]-U"
    rows = runner.read(graph.path_cypher(text))
    assert {(one, other): n for one, other, n in rows} == world.counts(graph.parse_path(text))
    path = graph.parse_path("U-P-U")
    rows = runner.read(graph.path_cypher("U-P-U", user, user))
    assert [tuple(row) for row in rows] == [(user, user, world.counts(path)[user, user])]
    rows = runner.read(graph.similar_cypher(user, "U-P-U", k=2))
    assert [tuple(row) for row in rows] == world.peers(path, user)[:2]
