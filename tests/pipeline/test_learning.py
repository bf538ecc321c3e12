"""Learning from all of a graph: its shape in time, its own node types, attributes and saves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import graphrec
from graphrec.data.relations import Relation
from graphrec.data.snapshot import DISMISSED, SAVED, VISITED
from graphrec.kernels.rows import Rows
from graphrec.paths.shape import spell
from graphrec.signals import traits
from graphrec.signals.attributes import AttributePeers
from graphrec.signals.network import Network
from graphrec.signals.query import Query, first_visits
from graphrec.training import discovery, folds
from graphrec.training.fit import fit
from graphrec.training.settings import TrainSettings
from tests.pipeline.cities import QUICK, lists, loyal_customers, snapshot_of, visits

START = np.datetime64("2024-01-01T00")


def test_folds_are_by_user_where_users_do_not_return(city):
    assert folds.make_folds(Network(snapshot_of(*city)), TrainSettings())[0].is_in_time
    user = np.repeat(np.arange(100), 10)
    checkins = pd.DataFrame({"user": user, "poi": np.arange(1000) % 37}).astype(str)
    snapshot = snapshot_of(checkins.assign(time=START + np.arange(1000)))
    made, rows = folds.make_folds(Network(snapshot), TrainSettings()), snapshot.visits
    for fold in made:
        assert len(set(rows.user[fold.held])) == 100
        last = pd.Series(rows.instant[fold.earlier]).groupby(rows.user[fold.earlier]).max()
        assert (rows.instant[fold.held] > last[rows.user[fold.held]]).all()
    at_once = snapshot_of(checkins.assign(time=START + user))
    assert not folds.make_folds(Network(at_once), TrainSettings())[0].is_ordered


def test_the_order_of_discoveries_is_learnt():
    random = np.random.default_rng(0)
    user, step = np.indices((200, 12)).reshape(2, -1)
    poi = (random.integers(150, size=200)[user] + step) % 150
    checkins = pd.DataFrame({"user": user, "poi": poi}).astype(str)
    checkins["time"] = START + np.arange(len(user))
    model = fit(snapshot_of(checkins[step < 11]), context=False, **QUICK)
    assert len(model.recommend(all=True, k=2, raw=True).merge(checkins[step == 11])) > 170


def test_paths_lead_through_every_mapped_type_but_no_persons_own():
    def links(sources, targets):
        return {"source": list(sources), "target": list(targets)}

    relations = {
        Relation("brand", "P", "Brand"): links("xy", "kk"),
        Relation("owner", "Brand", "Owner"): links("k", "o"),
        Relation("group", "U", "Group"): links("abc", "ggg"),
        Relation("trip", "U", "Trip"): links("ab", "st"),
        Relation("stop", "Trip", "P"): links("sst", "xyx"),
    }
    snapshot = snapshot_of(visits("a x", "b y", "c x"), links=relations)
    found = [spell(it) for it in discovery.through_own_types(snapshot)]
    assert found[:2] == ["U-P-Brand-P", "U-Group-U-P"]
    assert len(found) == 3 and "Owner" in found[2]


@pytest.mark.parametrize(
    ("cells", "alike"),
    [
        (["a", "a", "b", None], [1]),
        ([["a", "b"], ["c"], ["b", "c"], []], [2]),
        ([1, 3, 2, 1], [2, 3]),
        (["Wood fired pizza", "Fresh raw fish", "Thin PIZZA, to go", "Tea"], [2]),
    ],
)
def test_text_lists_and_numbers_become_traits(cells, alike):
    attributes = pd.DataFrame({"it": cells})
    pois = pd.DataFrame({"poi": list("wxyz")})
    network = Network(snapshot_of(visits("ann w"), pois, poi_attributes=attributes))
    own = traits.as_matrix(traits.place_traits(network, "it")).toarray()
    assert np.flatnonzero(own @ own[0]).tolist() == [0, *alike]


def test_opening_hours_become_traits():
    hours = ["Mo-Fr 07:00-15:00", "Mo-Su 18:00-02:00", "Sa 06:30-14:00", ""]
    network = Network(
        snapshot_of(visits("ann w"), pd.DataFrame({"poi": list("wxyz"), "hours": hours}))
    )
    assert traits.trait_names(network) == [traits.HOURS]
    assert (traits.place_traits(network, traits.HOURS).lengths > 0).tolist() == [1, 0, 1, 0]


def test_a_place_without_visits_is_ranked_by_its_attributes(tmp_path):
    checkins, brands = loyal_customers()
    is_cold = checkins["poi"].astype(int) >= 480
    pois, attributes = pd.DataFrame({"poi": brands["source"]}), "b" + brands[["target"]]
    model = fit(snapshot_of(checkins[~is_cold], pois, poi_attributes=attributes), **QUICK)
    listed = model.recommend(all=True, raw=True)
    assert len(listed.merge(checkins[is_cold])) > 0.7 * is_cold.sum()
    model.save(tmp_path / "model")
    assert graphrec.load_model(tmp_path / "model").recommend(all=True, raw=True).equals(listed)


def test_a_user_without_visits_is_ranked_by_their_attributes():
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(10, 300), 5)
    poi = user % 10 * 12 + random.integers(12, size=len(user))
    people = pd.DataFrame({"user": np.arange(300), "faith": np.arange(300) % 10}).astype(str)
    snapshot = snapshot_of(
        pd.DataFrame({"user": user, "poi": poi}).astype(str),
        users=people["user"],
        user_attributes={"faith": "faith " + people["faith"]},
    )
    listed = fit(snapshot, **QUICK).recommend(["3", "7"], raw=True, explain=True)
    assert {it: {int(poi) // 12 for poi in own} for it, own in lists(listed).items()} == {
        "3": {3},
        "7": {7},
    }
    assert "faith" not in listed.to_json()


def test_a_shared_attribute_needs_three_consenting_people_behind_a_place():
    checkins = visits("a x y z", "b x y z", "c x", "d y", "e y", "f z")
    people = pd.DataFrame({"user": list("abcdefn"), "club": list("gggghgg")})
    snapshot = snapshot_of(
        checkins, users=people.pop("user"), opted_out=["d"], user_attributes=people
    )
    saves = snapshot.visits.user == snapshot.users.row("f")
    means = np.where(saves, SAVED, VISITED).astype(np.int8)
    snapshot = replace(snapshot, visits=replace(snapshot.visits, means=means))
    query = Query.everyone(snapshot).take(snapshot.users.rows(["n", "d"]))
    places = Rows.grouped(np.repeat([0, 1], 3), np.tile([0, 1, 2], 2), np.ones(6), 2)
    found = AttributePeers.fit(Network(snapshot), ("club",)).features(query, places)
    assert (found[0] > 0).tolist() == [1, 0, 0, 0, 0, 0]


def test_a_visit_after_a_save_is_a_first_visit():
    checkins = visits("ann a a a a b").assign(time=START + np.arange(5))
    snapshot = snapshot_of(checkins.assign(means=[SAVED, VISITED, VISITED, SAVED, DISMISSED]))
    assert first_visits(Query.everyone(snapshot)).tolist() == [1, 1, 0, 0, 0]


def test_with_few_cases_the_best_simple_model_is_served_and_announced(caplog):
    checkins, _ = loyal_customers(users=14, places=12, brands=3)
    model = graphrec.train(checkins=checkins)
    assert model.trained.ranker.scorers["new_places"].scores_only
    assert "so a simple model is served" in caplog.text


def test_saves_and_groups_are_learnt_from():
    """Each user keeps to their group's places, and saves each 20 days before they go."""
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(10, 200), 6)
    poi = user % 10 * 30 + random.integers(30, size=len(user))
    checkins = pd.DataFrame({"user": user, "poi": poi}).astype(str)
    checkins["time"] = START + 24 * random.integers(100, size=len(user))
    saves = checkins.assign(time=checkins["time"] - np.timedelta64(20, "D"), means=SAVED)
    both = pd.concat([checkins.assign(means=VISITED), saves])
    both = both[both["time"] < START + 24 * 80].astype({"time": "datetime64[s]"})
    groups = pd.DataFrame({"source": np.arange(200), "target": np.arange(200) % 10}).astype(str)
    model = fit(snapshot_of(both, links={Relation("group", "U", "Group"): groups}), **QUICK)
    later = checkins[checkins["time"] >= START + 24 * 80]
    assert len(model.recommend(all=True, k=3, raw=True).merge(later)) > 0.7 * len(later)
    assert {int(it) // 30 for it in model.recommend("3", 5, raw=True)["poi"]} == {3}
