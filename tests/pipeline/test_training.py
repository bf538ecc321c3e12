"""What training learns, and what it must never see."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from graphrec.data.relations import Relation
from graphrec.errors import InputError, PathError
from graphrec.kernels import pairs
from graphrec.kernels.rows import Rows, strongest
from graphrec.models.listwise import ListwiseLoss
from graphrec.models.svrg import FMSettings, fit_fm
from graphrec.paths.parse import parse
from graphrec.paths.sparse import count
from graphrec.pipeline.ranker import UNVISITED
from graphrec.signals import defaults, svd
from graphrec.signals.item_knn import ItemKNN
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.walk import Walk
from graphrec.training import folds, queries, selection
from graphrec.training.fit import fit
from tests.models.twins import pathsim
from tests.pipeline.cities import QUICK, lists, loyal_customers, snapshot_of, visits

BRAND = Relation("brand", "P", "Brand")


def test_the_model_beats_popularity_and_the_simple_path(model):
    figures = model.report.validation
    assert figures.recall > figures.simple > figures.popularity


def test_dropped_signals_are_not_counted(model):
    weights = model.weights()
    assert weights.groupby("ranker")["importance"].sum().tolist() == pytest.approx([1, 1, 1])
    ranker = model.trained.ranker
    scorers = [it.scorer if name == UNVISITED else it for name, it in ranker.scorers.items()]
    always = {spec.label for it in scorers for spec in it.retrievers}
    always |= {it.specs[0].label for it in scorers if it.scores_only}
    dropped = set(weights["signal"]) - set(weights["signal"][weights["kept"]]) - always
    unused = {
        it.key for it in (*defaults.NEW_PLACES, *defaults.HERE_AND_NOW) if it.label in dropped
    }
    assert unused
    assert not unused & ranker.signals.keys()


@pytest.mark.parametrize(("kind", "fixture"), [("path-fm", "model"), ("latent-fm", "latent_model")])
def test_row_order_and_threads_change_nothing(kind, fixture, request, city, monkeypatch):
    first = request.getfixturevalue(fixture)
    monkeypatch.setenv("GRAPHREC_THREADS", "3")
    shuffled = (frame.sample(frac=1, random_state=1) for frame in city)
    second = fit(snapshot_of(*shuffled), **first.report.settings)
    assert second.report.model == kind
    for options in ({}, {"at": "2024-06-01 12:00", "revisits": True}):
        monkeypatch.setenv("GRAPHREC_THREADS", "1")
        pd.testing.assert_frame_equal(
            first.recommend(all=True, **options),
            second.recommend(all=True, **options),
            check_exact=True,
        )


def test_a_feature_that_training_hardly_saw_does_not_run_wild():
    random = np.random.default_rng(0)
    x = random.standard_normal((6000, 4), np.float32)
    x[:, 3] = -0.002  # a rare flag after standardising, in lists that never raise it
    chosen = (x[:, 0] + random.gumbel(size=len(x))).reshape(-1, 10).argmax(axis=1)
    target = np.eye(10, dtype=np.float32)[chosen].ravel()
    problem = ListwiseLoss(x, np.arange(0, len(x) + 1, 10), target, np.arange(4))
    settings = FMSettings(lambda_v=0.001, least_square=selection._LEAST_SQUARE)
    raised = x[:100].copy()
    raised[:, 3] = 7
    assert np.abs(fit_fm(problem, settings).fm.score(raised)).max() < 15
    unguarded = fit_fm(problem, settings.model_copy(update={"least_square": 0})).fm
    assert np.abs(unguarded.score(raised)).max() > 50


def test_a_tiny_graph_serves_the_simple_path():
    model = fit(snapshot_of(visits("ann a", "bo a c", "cy a c", "di a c", "ed d")))
    assert model.report.validation is None
    assert "friends" in model.report.absent
    table = model.recommend("ann", explain=True)
    assert table["poi"].tolist() == ["c", "d"]
    assert next(iter(table["shares"][0])) == "co-visit walk"


def test_a_planted_brand_loyalty_is_found_by_default():
    checkins, brands = loyal_customers()
    held = checkins.groupby("user").tail(1)
    snapshot = snapshot_of(checkins.drop(held.index), links={BRAND: brands})

    def recall(model):
        return len(model.recommend(all=True).merge(held)) / len(held)

    plain, found = fit(snapshot_of(checkins.drop(held.index)), **QUICK), fit(snapshot, **QUICK)
    assert found.weights()["signal"][0] == "U-P-Brand-P"
    assert recall(found) > recall(plain) + 0.15
    assert found.recommend("0", 1, reasons=True)["reason"][0].startswith("The same brand as")


def test_untimed_low_ratings_beside_timed_visits_train(city):
    low = city.checkins.sample(400, random_state=0).assign(time=pd.NaT, liked=False)
    checkins = pd.concat([city.checkins.assign(liked=True), low]).astype({"time": "datetime64[s]"})
    model = fit(snapshot_of(checkins, city.pois), **QUICK)
    listed = model.recommend(all=True, at="2024-06-01 12:00", revisits=True)
    assert np.isfinite(listed["score"]).all()


def test_a_large_number_of_cases_reserves_only_what_the_data_can_fill():
    checkins, _ = loyal_customers(users=90, places=60, brands=15)
    tracemalloc.start()
    try:
        fit(snapshot_of(checkins), cases=1_000_000, candidates=1000)
        assert tracemalloc.get_traced_memory()[1] < 2**29
    finally:
        tracemalloc.stop()


def test_latent_fm_obeys_its_settings_or_refuses_them(city):
    snapshot = snapshot_of(city.checkins[city.checkins["user"] < "user-0040"])
    plain, strict = (fit(snapshot, model="latent-fm", rank=3, penalty=it) for it in (1, 100))
    assert plain.trained.ranker.scorers["new_places"].fm.v.shape[1] == 3
    assert (
        strict.trained.ranker.scorers["new_places"].fm.kept.sum()
        < plain.trained.ranker.scorers["new_places"].fm.kept.sum()
    )
    assert "tolerance" not in plain.report.settings
    with pytest.raises(InputError, match="no use for `tolerance`"):
        fit(snapshot, model="latent-fm", tolerance=0.1)


def test_bad_settings_are_explained(model):
    with pytest.raises(InputError, match=r"no setting candidate\. Choose from.*candidates"):
        fit(model.snapshot, candidate=5)
    with pytest.raises(PathError, match="from a user to a place"):
        fit(model.snapshot, paths=["U-P-U"])


def test_a_cut_ends_before_what_it_holds_out(model):
    visits = model.snapshot.visits
    windows = folds.in_time(visits, 12)
    assert np.sum([cut.held for cut in windows], axis=0).max() == 1
    for cut in windows:
        assert visits.instant[cut.earlier].max() < visits.instant[cut.held].min()
    pair = visits.user * 10_000 + visits.poi
    for cut in folds.at_random(visits, 5, seed=0):
        assert not set(pair[cut.earlier]) & set(pair[cut.held])


def test_without_times_a_trip_is_held_out_whole():
    home, away = ([f"{name}{number}" for number in range(10)] for name in ("home", "away"))
    pois = pd.DataFrame({"poi": home + away, "lat": [50.0] * 10 + [41.0] * 10, "lon": 8.0})
    snapshot = snapshot_of(visits(f"ann home0 {' '.join(home + away)}"), pois)
    is_away = snapshot.places.lat[snapshot.visits.poi] < 45
    held = list(folds.at_random(snapshot.visits, 5, 0, Network(snapshot).points))
    assert sorted(cut.held[is_away].sum() for cut in held) == [0, 0, 0, 0, 10]
    assert max(cut.held[~is_away].sum() for cut in held) <= 3


def test_a_case_sees_only_strictly_earlier_visits(model):
    visits = model.snapshot.visits
    by_day = replace(visits, instant=visits.instant // 86_400 * 86_400)
    snapshot = replace(model.snapshot, visits=by_day)
    wanted = np.ones(len(visits), dtype=bool)
    asked = queries.next_visits(Network(snapshot), Query.everyone(snapshot), wanted, 500)
    query = asked.query(np.arange(len(asked)))
    timed = query.context.instant > 0
    assert timed.sum() > 400
    assert (query.last_instant < query.context.instant)[timed].all()


@pytest.mark.parametrize(
    ("head", "tail"),
    [("U-P-U", None), ("U-[slot=t]-P-[slot=t]-U", None), ("U-P-C-P-U", None), (None, "P-C-P")],
)
def test_signals_are_pathsim_times_the_remaining_hop(head, tail):
    random = np.random.default_rng(0)
    checkins = pd.DataFrame(random.integers(12, size=(70, 2)), columns=["user", "poi"]).astype(str)
    checkins = checkins.drop_duplicates()
    checkins["time"] = np.datetime64("2024-01-01T00") + random.integers(168, size=len(checkins))
    pois = pd.DataFrame({"poi": [*map(str, range(12))], "category": ["a|b", "b", "c"] * 4})
    checkins = checkins[checkins.groupby("poi")["user"].transform("size") >= 3]
    snapshot = snapshot_of(checkins, pois)

    def path(text):
        return parse(text, snapshot.relations, snapshot.values)

    been, similar = (
        count(snapshot, path("U-P")).toarray(),
        pathsim(count(snapshot, path(head or tail))).toarray(),
    )
    if head:
        np.fill_diagonal(similar, 0)
        signal, expected = Walk.fit(Network(snapshot), path(f"{head}-P"), "log"), similar @ been
    else:
        signal, expected = ItemKNN.fit(Network(snapshot), path(f"U-{tail}")), been @ similar
    if head == "U-P-C-P-U":
        assert expected.max() > 1
    users, places = np.indices(been.shape).reshape(2, -1)
    found = signal.features(
        Query.everyone(snapshot), Rows.grouped(users, places, places, len(been))
    )
    assert found[0] == pytest.approx(expected.ravel(), rel=1e-4)


def test_cosines_at_every_tile_edge():
    random = np.random.default_rng(0)
    stored = random.integers(-127, 128, (20, 37), np.int8)
    stored[3] = 0
    vectors = stored / np.linalg.norm(stored.astype(float), axis=1, keepdims=True).clip(1)
    sizes = [(places, pois) for places in range(4) for pois in range(7)]
    history, candidates = (
        Rows.grouped(owners, random.integers(20, size=len(owners)), owners, len(sizes))
        for owners in (
            np.repeat(np.arange(len(sizes)), lengths) for lengths in zip(*sizes, strict=True)
        )
    )
    expected = [
        (
            vectors[history.columns[history.span(row)]]
            @ vectors[candidates.columns[candidates.span(row)]].T
        ).ravel()
        for row in range(len(sizes))
    ]
    found = pairs.cosines(history, candidates, stored)
    assert found == pytest.approx(np.concatenate(expected), abs=1e-4)


@pytest.mark.parametrize("k", [1, 5, 100])
def test_the_best_cells_are_those_of_a_full_sort(k):
    random = np.random.default_rng(k)
    owners = np.sort(random.integers(1, 30, size=600))
    rows = Rows.grouped(owners, random.permutation(600), random.integers(-4, 4, size=600), 31)
    expected = np.lexsort((rows.columns, -rows.values, owners))[rows.positions < k]
    assert rows.best(k).tolist() == expected.tolist()


@pytest.mark.parametrize(("view", "rank"), [("plain", 256), ("plain", 5), ("neighbours", 7)])
def test_a_truncated_svd_in_bytes_keeps_the_cosines_of_the_exact_vectors(city, view, rank):
    network = Network(snapshot_of(*city))
    exact = svd._decompose(network, "plain")[:, :rank]
    exact = network.neighbours[0] @ exact if view == "neighbours" else exact
    stored = svd.TruncatedSVD.fit(network, rank=rank, view=view).vectors
    assert stored.dtype == np.int8
    visited = network.crowded
    assert pdist(stored[visited], "cosine") == pytest.approx(
        pdist(exact[visited], "cosine"), abs=0.03
    )


def test_walks_share_the_hops_that_they_have_in_common(city):
    snapshot = snapshot_of(*city)
    network = Network(snapshot)
    one, other = (
        Walk.fit(network, parse(text, snapshot.relations, snapshot.values))
        for text in ("U-P-U-P", "U-P-C-P-U-P")
    )
    assert one.last.links is other.last.links
    assert one.back is other.back is one.middle[0].links


def test_a_hub_keeps_its_strongest_links_and_a_fair_sample_of_ties():
    values = np.ones(1000)
    values[[3, 500]] = 2
    kept = strongest(Rows.grouped(np.zeros(1000), np.arange(1000), values, 1), 100).columns
    assert len(kept) == 100
    assert {3, 500} <= set(kept)
    assert 40 <= (kept < 500).sum() <= 60


def test_a_very_long_history_is_cut_for_scoring_but_never_listed():
    places = [f"p{number}" for number in range(700)]
    model = fit(snapshot_of(visits(f"ann {' '.join(places[:690])}", f"bo {' '.join(places[5:])}")))
    assert sorted(lists(model.recommend("ann", 50))["ann"]) == places[690:]
