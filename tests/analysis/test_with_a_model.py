"""What analysts do with a model, and where `latent-fm`'s counts come from."""

import numpy as np
import pytest

import graphrec
from graphrec.analysis import plot_map, plot_paths, plot_weights, vectors
from graphrec.db.mapping.schema import Schema
from graphrec.db.read import halves
from graphrec.demo import generate_city
from graphrec.errors import InputError, UnavailableError
from graphrec.graph import Graph
from graphrec.signals.network import Network
from graphrec.training import latent_fm
from tests.conftest import empty

QUICK = {"cases": 300, "candidates": 30, "context": False}


@pytest.fixture(scope="module")
def city(shared_runner, tmp_path_factory):
    empty(shared_runner)
    graph = Graph(shared_runner, Schema(), tmp_path_factory.mktemp("home"))
    graph.load(*generate_city(seed=0, users=100, places=120, days=21))
    shared_runner.write(
        "MATCH (u:User {id: 'user-0003'}) SET u.opted_out = true WITH u "
        "MATCH (p:POI {id: 'place-0007'}) CREATE (u)-[:CHECKED_IN {count: 2}]->(p), "
        "(u)-[:CHECKED_IN {at: localdatetime('2099-01-01T12:00')}]->(p)"
    )
    return graph


@pytest.fixture(scope="module")
def model(city):
    return graphrec.train(city, **QUICK)


def test_cyphers_half_paths_equal_the_sparse_counters_under_the_privacy_rules(city):
    snapshot = city.snapshot()
    counted = latent_fm.count_half_paths(city, snapshot)
    assert len(counted) == 4  # U-P, U-[slot=t]-P, U-U and P-C
    by_cypher, sparse = Network(snapshot, counted=counted), Network(snapshot)
    for path in map(sparse.path, latent_fm.PATHS.values()):
        for index in range(len(path.steps)):
            ours, theirs = (it.hop(path, index, "log") for it in (by_cypher, sparse))
            assert ours.nnz and (ours != theirs).nnz == 0
    visits = next(iter(counted.values()))
    assert not sparse.crowded[visits.target].all()
    assert by_cypher.crowded[by_cypher.visited().indices].all()


def test_latent_fms_matrices_come_from_the_path_queries(city, monkeypatch):
    """With one place's counts taken out of Cypher's answer, no matrix leads there."""
    visits, count_atomic, fitted = city.snapshot().visits, halves.count_atomic, []
    busiest = np.bincount(visits.poi).argmax()
    busiest_id = city.snapshot().pois.values[busiest]

    def without_the_busiest(*arguments):
        [table] = count_atomic(*arguments)
        return [{name: column[table["target"] != busiest_id] for name, column in table.items()}]

    def only_the_walks(network, paths, settings, progress=None):
        spec = latent_fm.path_matrix_spec("peers", "U-P-U-P")
        sparse = Network(network.snapshot)
        fitted.extend(latent_fm.PathMatrix.fit(it, spec, 50).walk for it in (network, sparse))
        raise InterruptedError

    monkeypatch.setattr(halves, "count_atomic", without_the_busiest)
    monkeypatch.setattr(latent_fm, "factor_paths", only_the_walks)
    with pytest.raises(InterruptedError):
        graphrec.train(city, "latent-fm")
    assert [busiest in walk.last.links.columns for walk in fitted] == [False, True]


def test_vectors(model):
    users, places = vectors(model)
    ids, published = model.place_vectors()
    assert places.index.tolist() == ids and (places.to_numpy() == published).all()
    assert "user-0003" not in users.index and len(users) > 90
    world, affinity = model.snapshot, users @ places.T
    pairs = zip(
        world.users.values[world.visits.user], world.pois.values[world.visits.poi], strict=True
    )
    visited = affinity.stack().reindex(list(set(pairs))).dropna()
    assert visited.mean() > affinity.stack().quantile(0.7)
    with pytest.raises(UnavailableError):
        vectors(model.using(None))


def test_pictures_and_displays(model):
    advice = model.recommend("user-0007", explain=True)
    figures = plot_map(model, "user-0007"), plot_paths(model, "user-0007"), plot_weights(model)
    _, listed = figures[0].axes[0].collections[1:]
    assert len(listed.get_offsets()) == len(advice)
    assert advice["name"][0] in figures[0].axes[1].texts[0].get_text()
    drawn = {text.get_text() for text in figures[1].axes[0].texts}
    assert {it["path"] for it in advice["instances"][0]} <= drawn
    assert all(figure._repr_png_().startswith(b"\x89PNG") for figure in figures)
    assert model.id in model._repr_html_()


def test_settings_are_compared_on_the_same_cases(city, model, monkeypatch):
    monkeypatch.setattr("graphrec.evaluation.run.MOST_NEXT_VISITS", 20)
    contenders = {"served": model, "the same": QUICK, "narrow": QUICK | {"candidates": 10}}
    evaluation = graphrec.evaluate(city, contenders)
    rows = evaluation.comparison().query("task == 'new places'").set_index("model")
    assert rows.loc["the same", ["gap", "gap_low", "gap_high"]].tolist() == [0, 0, 0]
    assert rows["gap"].tolist() == pytest.approx((rows["recall"] - rows["recall"].iloc[0]).tolist())
    assert evaluation.reports["narrow"].settings["candidates"] == 10
    assert "the same cannot be told apart from served" in evaluation._repr_html_()
    with pytest.raises(InputError, match="needs an open graph"):
        graphrec.evaluate(model.using(None))
    with pytest.raises(InputError, match="no settings"):
        graphrec.evaluate(city, {"penalty": 5})
