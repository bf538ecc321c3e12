"""Peers in a city: filtered, private, and stored."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from graphrec.data.privacy import Privacy
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.homes import homes_among
from graphrec.demo import generate_city
from graphrec.errors import InputError, PathError
from graphrec.graph import Graph
from tests.conftest import empty
from tests.paths.test_pathsim import lists


@pytest.fixture(scope="module")
def city(shared_runner, tmp_path_factory):
    empty(shared_runner)
    graph = Graph(shared_runner, Schema(), tmp_path_factory.mktemp("home"))
    graph.load(*generate_city(seed=0, users=120, places=200, days=21))
    shared_runner.write(
        "MATCH (u:User) WHERE u.id IN ['user-0003', 'user-0004'] SET u.opted_out = true "
        "CREATE (u)-[:CHECKED_IN {count: 30}]->(:POI {id: 'flat of ' + u.id, name: 'Flat', "
        "location: point({latitude: 47.0, longitude: 2.4})})"
    )
    shared_runner.write("MATCH (p:POI) SET p.price = coalesce(toInteger(right(p.id, 1)), 0)")
    return graph


@pytest.fixture(scope="module")
def world(city):
    return city.snapshot()


@pytest.fixture(scope="module")
def homes(world):
    return set(world.pois.values[Privacy.of(world).home])


def test_a_few_places_are_judged_as_the_whole_graph_judges_them(city, world, homes):
    assert len(homes) > 2 and "flat of user-0003" in homes
    for some in np.array_split(world.pois.values, 3):
        assert homes_among(city.runner, city.schema, some.tolist()) == homes & set(some)


def test_one_nodes_peers_are_those_of_all(city, monkeypatch):
    """`similar` skips peers by a bound, and asks again if too many finalists are homes."""
    monkeypatch.setattr("graphrec.db.read.peers._SPARE", 0)
    for path in ("U-P-U", "P-U-P", "P-[slot=t]-U-[slot=t]-P"):
        for id, expected in [*lists(city.pathsim(path, k=3)).items()][::25]:
            found = city.similar(id, path, k=3)
            assert [*zip(found["id"], found["score"], strict=True)] == expected


def test_a_hub_gets_the_same_peers_by_its_own_route(city, monkeypatch):
    city.runner.write(
        "MATCH (u:User {id: 'user-0001'}), (p:POI) WHERE p.id < 'place-0030' "
        "CREATE (u)-[:CHECKED_IN {at: localdatetime('2099-01-01T12:00'), count: 9}]->(p)"
    )
    asked = [(f"user-{n:04}", "U-P-U") for n in (1, 2, 9)]
    asked += [(f"place-{n:04}", "P-U-P") for n in (1, 7, 20, 50)]
    expected = [city.similar(*it, k=3) for it in asked]
    monkeypatch.setattr("graphrec.db.read.peers._SPARE", 0)
    monkeypatch.setattr("graphrec.db.read.hub_peers.HUB_LINKS", 0)
    with monkeypatch.context() as patch:
        patch.delattr("graphrec.db.read.compiler.Compiler.similar")
        assert all(
            city.similar(*it, k=3).equals(own) for it, own in zip(asked, expected, strict=True)
        )
    monkeypatch.setattr("graphrec.db.read.hub_peers._CANDIDATES_PER_PEER", 1)
    assert all(city.similar(*it, k=3).equals(own) for it, own in zip(asked, expected, strict=True))


def test_no_answer_names_a_home_or_one_who_opted_out(city, world, homes):
    hidden = homes | {"user-0003", "user-0004"}
    visits = pd.DataFrame(
        {
            "user": world.users.values[world.visits.user],
            "poi": world.pois.values[world.visits.poi],
        }
    )
    user, home = visits[visits["poi"].isin(homes) & ~visits["user"].isin(hidden)].iloc[0]
    place = next(it for it in visits["poi"][visits["user"] == user] if it not in homes)
    counts = city.path_counts("U-P")
    answers = [
        city.similar(place, "P-U-P", 1000)["id"],
        city.query(city.similar_cypher(place, "P-U-P", 1000))["id"],
        city.similar(user, k=1000)["id"],
        city.path_instances(user, path="U-P")["target"],
        city.path_instances(user, path="U-P-U")["target"],
        [*counts.rows.values, *counts.columns.values],
        *(city.pathsim(it, 1000)[["id", "peer"]].stack() for it in ("U-P-U", "P-U-P")),
    ]
    assert all(len(answer) and hidden.isdisjoint(answer) for answer in answers)
    for nothing in (city.similar(home, "P-U-P"), city.path_instances("user-0003", path="U-P")):
        assert nothing.empty and "left out of every result" in nothing.attrs["why"]


def test_hidden_nodes_still_count_in_the_scores(city, world):
    visits = world.visits
    half = csr_array((visits.weight, (visits.user, visits.poi))).toarray()
    [(id, _, peer, score)] = city.pathsim(k=1).head(1).itertuples(index=False)
    one, other = half[world.users.rows([id, peer])]
    assert score == 2 * one @ other / (one @ one + other @ other)


def test_conditions_and_a_distance(city, world):
    place = world.pois.values[np.bincount(world.visits.poi).argmax()]
    everything = city.similar(place, "P-U-P", 1000)
    cheap = [id for id in everything["id"] if int(id[-1]) <= 2]
    assert city.similar(place, "P-U-P", 5, where="price<=2")["id"].tolist() == cheap[:5]
    assert lists(city.pathsim("P-U-P", 1, where=["price<=2"]))[place][0][0] == cheap[0]
    [(close,)] = city.runner.read(
        "MATCH (a:POI {id: $id}), (b:POI) WHERE point.distance(a.location, b.location) < 901 "
        "RETURN collect(b.id)",
        id=place,
    )
    expected = [id for id in everything["id"] if id in close]
    assert 0 < len(expected) < len(everything)
    assert city.similar(place, "P-U-P", 1000, within=0.9)["id"].tolist() == expected
    assert "the conditions" in city.similar(place, "P-U-P", where="price>99").attrs["why"]
    with pytest.raises(InputError, match="did you mean 'price'"):
        city.similar(place, "P-U-P", where="prize<2")
    with pytest.raises(InputError, match="distance between places"):
        city.similar("user-0001", within=1)


def test_written_peers_obey_the_privacy_rules(city, world):
    returned = city.pathsim("P-[slot=t]-U-[slot=t]-P", k=5, write="PEER")
    stored = city.query(
        "MATCH (a)-[link:PEER]->(b) RETURN a.id AS id, link.rank AS rank, b.id AS peer, "
        "link.score AS score, COUNT { MATCH (a)<-[one:CHECKED_IN]-(u)-[other:CHECKED_IN]->(b) "
        "WHERE one.slot = other.slot AND u.opted_out IS NULL RETURN DISTINCT u } AS people "
        "ORDER BY id, rank"
    )
    assert len(stored) > 50 and lists(stored) == lists(returned)
    assert stored["people"].min() == 3
    sensitive = set(world.pois.values[Privacy.of(world).sensitive])
    assert sensitive.isdisjoint(stored[["id", "peer"]].stack())
    assert city.unpublish().relationships == len(stored)


def test_what_cannot_be_written(city):
    with pytest.raises(InputError, match="already means something else"):
        city.pathsim(write="FRIEND")
    for path in ("P-U-U-P", "P-[next]->P<-[next]-P"):
        with pytest.raises(PathError, match="could show through"):
            city.pathsim(path, write="PEER")
