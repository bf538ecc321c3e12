"""A venue that opened this morning."""

import pandas as pd
import pytest

from graphrec.data.updating import with_places
from graphrec.model import Model
from graphrec.store import served
from graphrec.training.fit import fit
from tests.pipeline.cities import snapshot_of, visits

USER, NEW = "user-0007", "place-0100 and a half"


@pytest.fixture
def live(graph, city, any_model):
    graph.load(**city._asdict())
    return Model(any_model.trained, graph)


def test_it_is_served_at_once_and_its_visits_count(graph, live, city):
    before = live.recommend(USER, 20, raw=True)
    assert live.trained is live.using(None).trained
    twin = city.pois[city.pois["poi"] == before["poi"][0]].assign(poi=NEW, name="Opened Today")
    graph.load(pois=twin[["poi", "name", "lat", "lon", "category"]])

    here = {"near": twin[["lat", "lon"]].iloc[0].tolist(), "within": 0.3}
    found = live.recommend(USER, explain=True, category=twin["category"].iloc[0], **here)
    [row] = found[found["poi"] == NEW].itertuples()
    assert row.name == "Opened Today"
    assert sum(row.shares.values()) == pytest.approx(row.score, abs=1e-3)
    after = live.recommend(USER, 20, raw=True)
    assert len(set(after["poi"]) & set(before["poi"])) >= 17
    assert NEW in set(live.using(None).recommend(USER, only=[NEW])["poi"])

    graph.check_in(USER, NEW, "2024-06-03 11:00")
    graph.check_in("newcomer", NEW, "2024-06-03 11:00")
    assert live.recommend(USER, only=[NEW]).empty
    assert set(live.recommend("newcomer", at="2024-06-03 12:00")["source"]) == {"history"}
    graph.runner.write("MATCH (p:POI {id: $id}) DETACH DELETE p", id=NEW)
    assert live.recommend("user-0008", only=[NEW]).empty


def test_a_new_clinic_is_as_private_as_an_old_one_and_a_change_counts_soon(graph, monkeypatch):
    pois = pd.DataFrame({"poi": ["a", "b"], "category": "Café", "name": ["A", "B"]})
    graph.load(visits("ann a", "bo a b"), pois)
    model = Model(fit(graph.snapshot()).trained, graph)
    graph.load(pois=pd.DataFrame({"poi": ["c", "d"], "category": ["Dental Clinic", "Bar"]}))
    assert model.recommend("ann")["poi"].tolist() == ["b", "d"]
    graph.runner.write("MATCH (p:POI {id: 'b'}) SET p.name = 'Renamed'")
    monkeypatch.setattr(served, "STALE_SECONDS", 0)
    assert model.recommend("ann")["name"][0] == "Renamed"


def test_on_a_large_graph_a_plain_list_waits_for_no_reading_before_it_is_due(graph, monkeypatch):
    monkeypatch.setattr(served, "QUICKLY_READ", 0)
    graph.load(visits("ann a", "bo a b"), pd.DataFrame({"poi": ["a", "b"], "category": "Café"}))
    trained = fit(graph.snapshot()).trained
    graph.load(pois=pd.DataFrame({"poi": ["c"], "category": "Café"}))
    assert set(Model(trained, graph).recommend("ann", category="Café")["poi"]) == {"b", "c"}
    model = Model(trained, graph)
    assert set(model.recommend("ann")["poi"]) == {"b"}
    monkeypatch.setattr(served, "STALE_SECONDS", 0)
    with model._follower._lock:  # as while another thread reads
        assert set(model.recommend("ann")["poi"]) == {"b"}
    assert set(model.recommend("ann")["poi"]) == {"b", "c"}


def test_places_merge_with_their_attributes_and_those_that_have_gone_stay():
    def world(checkins, pois, price, tags):
        frame = pd.DataFrame({"poi": [*pois], "category": [f"Kind {it}" for it in pois]})
        return snapshot_of(checkins, frame, poi_attributes={"price": price, "tags": tags})

    old = world(visits("ann b d"), "bd", [1, 2], [["x"], ["y"]])
    assert with_places(old, world(visits(), "b", [1], [["x"]])) is old
    new = with_places(old, world(visits(), "abc", [3, 4, None], [["z", "x"], [], ["y"]]))
    assert new.pois.values[new.visits.poi].tolist() == ["b", "d"]
    assert new.attributes["P"]["price"].tolist() == pytest.approx(
        [3, 4, float("nan"), 2], nan_ok=True
    )
    tags, links = new.attributes["P"]["tags"], new.links["category"]
    assert [*zip(tags.owners(), tags.values[tags.codes], strict=True)] == [
        (0, "x"),
        (0, "z"),
        (2, "y"),
        (3, "y"),
    ]
    assert new.nodes["C"].values[links.target].tolist() == [f"Kind {it}" for it in "abcd"]
