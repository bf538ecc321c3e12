"""Run every file of cypher/, and compare it with what graphrec itself answers."""

import re
from pathlib import Path

import pytest

from graphrec.analysis import cypher
from graphrec.demo import generate_city
from graphrec.errors import NotFoundError
from tests.db.stored import FixedLists

FOLDER = Path(__file__).parents[2] / "cypher"
SAME_SLOT = "U-[slot=t]-P-[slot=t]-U"


def test_every_file_gives_what_graphrec_gives(bare_runner, graph):
    ran, show = {"constraints"}, "SHOW CONSTRAINTS YIELD name WHERE NOT name CONTAINS 'Graphrec'"

    def run(name, **parameters):
        ran.add(name)
        assert re.findall(r"// :param (\w+) =>", cypher(name)) == [*parameters]
        rows = graph.query(cypher(name), **parameters)
        assert len(rows), name
        return rows

    for statement in cypher("constraints").split(";\n")[:-1]:
        bare_runner.write(statement)
    by_hand = bare_runner.read(show)
    checkins, pois, _ = generate_city(seed=0, users=40, places=60, days=14)
    graph.load(checkins, pois)
    assert bare_runner.read(show) == by_hand

    user, venue = (checkins[column].value_counts().index[0] for column in ("user", "poi"))
    assert run("pathsim_peers", user=user).equals(graph.similar(user)[["id", "score"]])
    weighted = graph.similar(user, SAME_SLOT)[["id", "score"]]
    assert run("pathsim_weighted", user=user).equals(weighted)
    atomic = graph.path_instances(user, path=SAME_SLOT)
    assert run("atomic_path", user=user)["instances"].tolist() == atomic["instances"].tolist()
    half = run("atomic_half_path", users=[user])
    assert (half["instances"] ** 2).sum() == atomic["instances"][atomic["target"] == user].sum()
    assert run("busy_slots", poi=venue)["checkins"].sum() == (checkins["poi"] == venue).sum()

    written = graph.pathsim(write="PEER").query("id == @user")
    assert run("stored_peers", user=user)["peer"].tolist() == written["peer"].tolist()
    new = min(set(checkins["poi"]) - set(checkins["poi"][checkins["user"] == user]))
    graph.publish(FixedLists(graph, {user: [new]}))
    assert run("recommendations", user=user)["poi"].tolist() == [new]
    assert run("audience", poi=new)["user"].tolist() == [user]
    assert ran == {file.stem for file in FOLDER.iterdir()}


def test_an_unknown_name_lists_the_files():
    with pytest.raises(NotFoundError, match="Choose from: atomic_half_path"):
        cypher("../pyproject")
