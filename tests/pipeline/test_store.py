"""The nightly job: promotion, rollback and forgetting."""

import gc
import weakref
import zipfile
from dataclasses import replace

import pytest

import graphrec
from graphrec.errors import ModelError
from graphrec.store import kept
from graphrec.training.fit import fit
from tests.erasure.people import forget_in_models
from tests.pipeline.cities import snapshot_of, visits


@pytest.fixture(scope="module")
def tiny():
    return fit(snapshot_of(visits("ann a b", "bo a c", "cy c d", "di a"))).trained


def changed(trained, **report):
    before = trained.report.model_dump()
    report["data"] = before["data"] | report.get("data", {})
    return replace(trained, report=graphrec.Report.model_validate(before | report))


def test_the_last_few_are_kept_and_the_latest_is_served(tiny):
    with pytest.raises(ModelError, match="Run: graphrec train"):
        graphrec.load_model()
    for name in "gfedcba":
        kept.promote(changed(tiny, id=name))
    assert graphrec.load_model().id == "a"
    assert [graphrec.rollback() for _ in range(4)] == list("bcde")
    with pytest.raises(ModelError, match="no earlier model"):
        graphrec.rollback()
    assert graphrec.load_model().id == "e"


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({"data": {"visits": 3}}, "visits fell from 7 to 3"),
        (
            {"validation": {"cases": 900, "recall": 0.04, "popularity": 0}},
            "validation recall fell from 0.1 to 0.04",
        ),
        ({"validation": None}, "validation recall fell"),
    ],
)
def test_a_collapsed_model_is_not_promoted(tiny, broken, message):
    good = changed(tiny, id="good", validation={"cases": 900, "recall": 0.1, "popularity": 0})
    kept.promote(good)
    kept.promote(changed(good, id="other", model="latent-fm", **broken))
    with pytest.raises(kept.CollapseError, match=message):
        kept.promote(changed(good, id="bad", **broken))
    assert graphrec.load_model().id == "other"
    kept.promote(changed(good, id="bad", **broken), force=True)
    assert graphrec.load_model().id == "bad"


def test_training_again_cures_a_damaged_model(tiny):
    path = kept.promote(tiny)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ModelError, match="damaged"):
        graphrec.load_model()
    kept.promote(changed(tiny, id="new"))
    assert graphrec.load_model().id == "new"


def test_a_forgotten_user_leaves_every_saved_model(any_model, tiny, home):
    user = "user-0007"
    kept.promote(tiny)
    path = kept.promote(any_model.trained, force=True)
    assert forget_in_models(home, user) == 1
    with zipfile.ZipFile(path) as file:
        assert not any(user.encode() in file.read(name) for name in file.namelist())
    before, after = any_model, graphrec.load_model()
    gone = before.snapshot.visits.user == before.users.row(user)
    assert len(after.snapshot.visits) == len(gone) - gone.sum()
    assert set(after.recommend(user)["source"]) == {"popular"}
    old, new = before.recommend(all=True), after.recommend(all=True, explain=False)
    assert len(old.merge(new, on=["user", "poi"])) > 0.8 * len(new)
    assert forget_in_models(home, user) == 0


def test_a_replaced_model_is_freed_without_the_garbage_collector(model, tmp_path):
    model.save(tmp_path / "model.graphrec")
    gc.disable()
    try:
        opened = graphrec.load_model(tmp_path / "model.graphrec")
        opened.save(tmp_path / "copy.graphrec")
        visits = weakref.ref(opened.snapshot.visits.poi)
        del opened
        assert visits() is None
    finally:
        gc.enable()
