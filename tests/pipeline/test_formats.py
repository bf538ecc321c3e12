"""Saved models: those of earlier releases open, and today's format cannot change unnoticed."""

import json
import zipfile
from pathlib import Path

import pytest

import graphrec
from graphrec.signals import defaults
from graphrec.signals.signal import BY_TAG
from scripts import pin_parts

FIXTURES = Path(__file__).parent / "formats"
RELEASED = ["path-fm-1", "latent-fm-1", "every-signal-1", "every-signal-2"]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_keeps_its_scores_where_privacy_changes_nothing(name, monkeypatch):
    """The scores are those of 0.2.0. Format 1 held the truncated SVDs in floats, not in bytes,
    and latent-fm had factors for places that nobody visits.
    """
    for module in ("signals.network", "signals.walk"):
        monkeypatch.setattr(f"graphrec.{module}.CROWD", 1)
    tolerance = 0.05 if name.endswith("-1") else 0.001
    model = graphrec.load_model(FIXTURES / f"{name}.graphrec")
    for case in json.loads((FIXTURES / f"{name}.json").read_text()):
        for user, scores in case["scores"].items():
            table = model.recommend(
                user, raw=True, **case["request"], k=model.trained.ranker.candidates
            )
            found = dict(zip(table["poi"], table["score"], strict=True))
            shown = {poi: score for poi, score in scores.items() if poi in found}
            assert len(shown) >= len(scores) - 1  # a home may now be known by its pattern
            assert {poi: found[poi] for poi in shown} == pytest.approx(shown, abs=tolerance)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_obeys_the_privacy_rules_and_has_todays_labels(name, tmp_path):
    graphrec.load_model(FIXTURES / f"{name}.graphrec").save(tmp_path / "again.graphrec")
    model = graphrec.load_model(tmp_path / "again.graphrec")
    table = model.recommend(all=True, k=30, explain=True)
    assert not table["category"].str.contains("Home|Clinic").any()
    known = {spec.label for spec in (*defaults.NEW_PLACES, *defaults.HERE_AND_NOW)}
    labels = {*model.weights()["signal"], *table["shares"][0]}
    assert labels <= known | {"own visits", "base", "re-ranking"}
    assert model.trained.ranker.signals["friends"].last.least == 3


def test_no_label_decides_anything(model, tmp_path):
    model.save(file := tmp_path / "model.graphrec")
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(tmp_path / "new.graphrec", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"distance from here", b"how far it is, km "))
    for user in ("user-0007", "stranger"):
        before, after = (
            it.recommend(user, near=(47.05, 2.45), explain=True)
            for it in (model, graphrec.load_model(tmp_path / "new.graphrec"))
        )
        assert "how far it is, km " in after["shares"][0]
        assert before[["poi", "score", "reason"]].equals(after[["poi", "score", "reason"]])


def test_a_part_keeps_its_fields_for_as_long_as_it_keeps_its_version():
    assert pin_parts.layout() == json.loads(pin_parts.FILE.read_text())


def test_a_signal_of_another_version_is_refused(model, tmp_path, monkeypatch):
    model.save(file := tmp_path / "model.graphrec")
    monkeypatch.setattr(BY_TAG["walk"], "version", 99)
    with pytest.raises(graphrec.ModelError, match="version 1 of 'walk'"):
        graphrec.load_model(file)
