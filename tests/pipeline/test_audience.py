import numpy as np
import pytest

from graphrec.errors import InputError, NotFoundError
from graphrec.model import Model
from graphrec.pipeline import audience
from graphrec.training.fit import fit
from tests.pipeline.cities import QUICK, snapshot_of

VENUE = "place-0003"


def test_an_audience_is_ranked_strangers_with_reasons(model, city):
    table = model.audience(VENUE, 30)
    assert table["rank"].tolist() == [*range(1, 31)]
    assert table["score"].is_monotonic_decreasing
    assert not set(table["user"]) & set(city.checkins["user"][city.checkins["poi"] == VENUE])
    assert table["reason"].str.len().gt(0).all()
    assert set(table["group"]) == {"target"}


def test_it_finds_more_newcomers_than_the_most_active_users_hold(city):
    checkins, cut = city.checkins, city.checkins["time"].quantile(0.7)
    earlier = checkins[checkins["time"] < cut]
    model = fit(snapshot_of(earlier, city.pois, city.friends), context=False, **QUICK)
    firsts = checkins.drop_duplicates(["user", "poi"])
    public = city.pois["poi"][~city.pois["category"].str.contains("Home|Clinic")]
    newcomers = firsts[(firsts["time"] >= cut) & firsts["poi"].isin(public)].groupby("poi")["user"]
    ours = theirs = 0
    for poi, users in list(newcomers)[:30]:
        active = earlier["user"].value_counts().drop(earlier["user"][earlier["poi"] == poi])
        ours += users.isin(model.audience(poi, 15)["user"]).sum()
        theirs += users.isin(active.index[:15]).sum()
    assert ours > 1.3 * theirs


def test_the_rough_guess_finds_most_of_those_whom_scoring_everyone_would(model, monkeypatch):
    venues = [f"place-000{it}" for it in (3, 5, 7)]
    exact = [set(model.audience(it, 20)["user"]) for it in venues]
    monkeypatch.setattr(audience, "_FEWEST_SCORED", 0)
    found = [set(model.audience(it, 20)["user"]) for it in venues]
    assert sum(len(ours & theirs) for ours, theirs in zip(found, exact, strict=True)) >= 45


def test_it_stays_full_when_the_likeliest_have_opted_out(model, monkeypatch):
    monkeypatch.setattr(audience, "_FEWEST_SCORED", 0)
    fresh = Model(model.trained)
    first = fresh.audience(VENUE, 20)["user"]
    fresh.histories.withdrawn[fresh.users.rows(first)] = True
    second = fresh.audience(VENUE, 20)["user"]
    assert len(second) == 20 and not set(first) & set(second)


def test_a_slot_favours_those_who_go_out_then(model, city):
    times = city.checkins["time"].dt
    part = ((times.day_of_week >= 5) & (times.hour >= 18)).groupby(city.checkins["user"]).mean()
    anyone, then = (
        model.audience(VENUE, 20, slot=slot)["user"] for slot in (None, "weekend_evening")
    )
    assert part[then].mean() > part[anyone].mean()


def test_the_control_group_is_a_seeded_part_of_the_list(model):
    groups = [model.audience(VENUE, 40, holdout=0.25, seed=seed)["group"] for seed in (1, 1, 2)]
    assert (groups[0] == "control").sum() == 10
    assert groups[0].equals(groups[1])
    assert not groups[0].equals(groups[2])
    assert 5 < np.flatnonzero(groups[0] == "control").mean() < 35


def test_refusals(model, city):
    clinic = city.pois["poi"][city.pois["category"].str.contains("Clinic")].iloc[0]
    with pytest.raises(InputError, match="sensitive"):
        model.audience(clinic)
    with pytest.raises(NotFoundError, match="no place"):
        model.audience("nowhere")
    with pytest.raises(InputError, match="weekend_evening"):
        model.audience(VENUE, slot="brunch")
    with pytest.raises(InputError, match="holdout"):
        model.audience(VENUE, holdout=10)
