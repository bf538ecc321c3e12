import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.svm import SVC

from graphrec.errors import InputError, ModelError
from graphrec.forecast.baselines import support_vectors
from graphrec.forecast.comparison import LBCNN, Outcome, report, trial
from graphrec.forecast.examples import best_count, examples_before
from graphrec.forecast.forecaster import Forecaster
from graphrec.forecast.index import AsOfView
from graphrec.forecast.settings import ALL_HISTORY, ForecastSettings, SettingChanges, settings_of
from graphrec.models.lbcnn import chosen_device
from tests.forecast.shop import FIRST_DAY, QUICK, index_of, planted_order, random_events

DAY = FIRST_DAY + 11
SAVED = Path(__file__).with_name("forecaster-1.zip")


def fit(index, settings, day=DAY, seed=0):
    return Forecaster.fit(examples_before(index, day, settings, seed), seed)


def precision(model, events, k=30):
    bought = events[(events["behavior"] == "buy") & (events["hour"] // 24 == DAY)]
    return model.predict(index_of(events), DAY, k)["item"].isin(bought["item"]).mean()


@pytest.fixture(scope="module")
def model():
    return fit(index_of(planted_order()), settings_of(**QUICK))


def test_the_cnn_learns_an_order_that_totals_cannot_reveal(model):
    events = planted_order()
    index = index_of(events)
    paper = settings_of("paper", epochs=3)
    totals = settings_of("paper", epochs=3, windows=(ALL_HISTORY,), kernel_sizes=(1,))
    assert precision(fit(index, paper), events) == 1
    assert precision(model, events) == 1
    assert precision(fit(index, totals), events) < 0.7


def test_the_number_of_predictions_comes_from_the_validation_days(model):
    split = examples_before(index_of(planted_order()), DAY, settings_of(), 0)
    assert split.training.day.max() < split.validation.day.min()
    assert split.validation.day.max() == DAY - 1
    assert best_count(split.validation.bought * 1.0, split) == pytest.approx(30, abs=2)
    assert len(model.predict(index_of(planted_order()), DAY)) == pytest.approx(30, abs=2)


@pytest.mark.parametrize("favor_recent", [False, True])
def test_probabilities_are_corrected_for_the_undersampling(favor_recent):
    index = index_of(random_events(0, size=40_000, users=80, items=80, days=12))
    settings = settings_of(negatives=2, favor_recent=favor_recent, **QUICK)
    split = examples_before(index, DAY, settings, 0)
    assert split.training.bought.mean() == pytest.approx(1 / 3, abs=0.03)
    listed = Forecaster.fit(split, 0).predict(index, DAY, k=10**6)
    share = index.pairs_acting(DAY)[AsOfView(index, DAY, settings).candidates].mean()
    assert share < 0.1
    assert listed["probability"].mean() == pytest.approx(share, rel=0.25)


def test_the_model_ignores_the_future_and_the_thread_count(monkeypatch):
    events, settings = random_events(1), settings_of(**QUICK | {"networks": 2, "epochs": 1})
    monkeypatch.setenv("GRAPHREC_THREADS", "1")
    first = fit(index_of(events[events["hour"] < DAY * 24]), settings)
    monkeypatch.setenv("GRAPHREC_THREADS", "3")
    second = fit(index_of(events), settings)
    assert (first.id, first.count) == (second.id, second.count)
    assert fit(index_of(events), settings, seed=1).id != first.id


def test_a_saved_model_gives_the_same_list_and_names_nobody(model, tmp_path):
    index = index_of(planted_order())
    model.save(tmp_path / "model.zip")
    loaded = Forecaster.load(tmp_path / "model.zip")
    pd.testing.assert_frame_equal(loaded.predict(index, DAY), model.predict(index, DAY))
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert all(name.startswith(("arrays/", "header")) for name in archive.namelist())
        assert b'"u1"' not in archive.read("header.json")


def test_a_model_of_the_first_format_still_forecasts():
    assert precision(Forecaster.load(SAVED), planted_order(seed=1)) == 1


def test_every_setting_is_a_typed_keyword():
    assert SettingChanges.__annotations__.keys() == ForecastSettings.model_fields.keys()


def test_only_a_cuda_gpu_is_taken_and_only_if_wanted(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert chosen_device("auto").type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert (chosen_device("auto").type, chosen_device("cpu").type) == ("cuda", "cpu")


def test_a_model_refuses_a_day_that_it_has_seen(model):
    with pytest.raises(ModelError, match="has seen 2022-01-18"):
        model.predict(index_of(planted_order()), DAY - 1)


def test_too_little_history_is_refused():
    with pytest.raises(ModelError, match="too little to learn from before 2022-01-11"):
        examples_before(index_of(planted_order()), FIRST_DAY + 3, settings_of(), 0)


def test_one_user_and_two_items_are_enough():
    hours = [(FIRST_DAY + day) * 24 for day in range(11)]
    events = {"user": "ann", "item": ["i1", *["i2"] * 11], "behavior": "buy", "hour": [0, *hours]}
    index = index_of(events)
    assert fit(index, settings_of(**QUICK)).predict(index, DAY)["item"].tolist() == ["i2"]


@pytest.mark.parametrize(
    "changes", [{"kernals": 3}, {"dropout": 1}, {"windows": (24, 3, 48)}, {"preset": "best"}]
)
def test_wrong_settings_are_named(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        settings_of(**changes)


def test_the_comparison_judges_every_model_against_all_purchases():
    events = planted_order(days=8, per_day=20)
    days = [FIRST_DAY + 6, FIRST_DAY + 7]
    unheralded = events[:10].assign(user="new", item=[f"n{n}" for n in range(10)], behavior="buy")
    events = pd.concat([events, unheralded.assign(hour=days[1] * 24)])
    found = report(trial(index_of(events), days, settings_of(**QUICK), 0)).set_index("model")
    learners = [LBCNN, "LR", "SVM", "random forest", "GBDT"]
    assert found.index.tolist() == [*learners, "last 8 hours", "carted yesterday"]
    np.testing.assert_allclose(found.loc[learners, "average_precision"], 20 / 30, atol=0.03)
    assert (found.loc[learners, "f1"] > 0.7).all()
    carted = found.loc["carted yesterday", ["listed", "precision", "recall"]]
    assert carted.tolist() == pytest.approx([20, 0.5, 20 / 30])
    assert found.loc["last 8 hours", "f1"] == 0  # every event is at noon


def test_the_svm_scores_as_scikit_learn_does():
    rows = np.random.default_rng(0).normal(size=(600, 30)).astype(np.float32)
    bought = rows[:, 0] > 0.5
    expected = SVC(gamma=0.005).fit(rows, bought).decision_function(rows)
    np.testing.assert_allclose(support_vectors(rows, bought, 0)(rows), expected, atol=0.01)


def test_the_report_pools_days_and_averages_seeds():
    users = np.arange(400)
    outcomes = [
        Outcome("m", 0, users[:100], users[:200], users, 0),
        Outcome("m", 0, users[:0], users[:200], users, 0),
        Outcome("m", 1, users[:200], users[:200], users, 0),
        Outcome("m", 1, users[:0], users[:200], users, 0),
    ]
    [row] = report(outcomes).to_dict("records")
    assert [row["precision"], row["recall"], row["f1"]] == pytest.approx([3 / 8, 3 / 16, 1 / 4])
    assert 0.2 < row["f1_low"] < row["f1"] < row["f1_high"] < 0.3
