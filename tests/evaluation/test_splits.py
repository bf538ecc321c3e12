import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from graphrec.data.building import build_snapshot
from graphrec.data.snapshot import SAVED, VISITED
from graphrec.errors import InputError
from graphrec.evaluation.baselines import RP3beta, strongest_product
from graphrec.evaluation.splits import Split
from graphrec.evaluation.tasks import NextVisits
from graphrec.runtime.progress import LOGGED


def checkins(text):
    """`a1@5` is user a at POI 1 in hour 5, and `!` marks a dislike."""
    rows = [
        {"user": word[0], "poi": word[1], "liked": "!" not in word}
        | {"time": np.datetime64("2024-01-01T00") + int(word[3:].strip("!"))}
        for word in text.split()
    ]
    return pd.DataFrame(rows)


def spelt(split, visits):
    users, pois = split.train.users.values, np.append(split.train.pois.values, ["?"] * 5)
    return " ".join(users[visits.user] + pois[visits.poi])


SNAPSHOT = build_snapshot(checkins("a1@0 a2@1 a3@2 a4@3 a5@4 b1@5 b2@6 b3@7 b4@8 b5@9"))


@pytest.mark.parametrize(("by", "held"), [(None, "b4 b5"), ("time", "b4 b5"), ("user", "a5 b5")])
def test_a_fifth_is_held_out(by, held):
    split = Split.of(SNAPSHOT, by)
    assert spelt(split, split.test) == held
    assert len(split.train.visits) == 8


@pytest.mark.parametrize("by", ["time", "user"])
def test_visits_at_one_time_stay_together(by):
    assert not len(Split.of(build_snapshot(checkins("a1@0 a2@1 a3@2 a4@3 a5@3")), by).test)


def test_without_times_whole_pairs_are_held_out_and_a_time_split_is_refused():
    snapshot = build_snapshot({"user": list("aaaaabbbbb") * 2, "poi": list("12345") * 4})
    split = Split.of(snapshot)
    assert split.test.weight.tolist() == [2, 2]
    with pytest.raises(InputError, match="--split random"):
        Split.of(snapshot, "time")
    with pytest.raises(InputError, match="time, user, random"):
        Split.of(snapshot, "weekly")


def test_the_default_split_has_enough_cases_and_another_names_it(caplog):
    user = np.repeat(np.arange(30), 5)  # one user after another, so nobody spans a cut in time
    visits = {"user": user.astype(str), "poi": list("12345") * 30}
    snapshot = build_snapshot(visits | {"time": np.datetime64("2024-01-01T00") + np.arange(150)})
    assert len(Split.chosen(snapshot, None, 0, LOGGED).new_places[0]) == 30
    assert "so --split user is used" in caplog.text
    assert not len(Split.chosen(snapshot, "time", 0, LOGGED).new_places[0])
    assert "--split user has 30" in caplog.text


def test_a_saved_place_is_still_a_new_one():
    train = build_snapshot(checkins("a1@0 a2@1").assign(means=[VISITED, SAVED]))
    assert Split.against(train, checkins("a1@5 a2@6")).new_places[1].indices.tolist() == [1]


def test_new_places_are_liked_and_unvisited_and_unknown_places_are_misses():
    train = build_snapshot(checkins("a1@0 a2@1! b1@0 c3@0"), users=["d"])
    split = Split.against(train, checkins("a2@5 a3@6 a9@7 b1@5 c1@5! d1@5 z1@5"))
    users, truth = split.new_places
    assert train.users.values[users].tolist() == ["a"]
    assert truth.indices.tolist() == [train.pois.row("3"), len(train.pois)]


def test_a_next_visit_follows_another_within_a_day_and_sees_only_earlier_ones():
    train = build_snapshot(checkins("a1@0 a2@1 a3@2 a4@3 b1@0 c1@50"))
    split = Split.against(train, checkins("a1@10 a2@12 a3@12 a4@36 b2@30 b9@31 b3@32 c2@40"))
    task = NextVisits.of(split, 100, 0)
    assert spelt(split, split.test.take(task.rows)) == "a1 a2 a3 b? b3"
    histories = []

    def score(own):
        histories.extend(own.toarray().tolist())
        return own.toarray()

    task.by_baseline(score, np.zeros(4, bool), 1)
    assert histories == [[1, 1, 1, 1], [2, 1, 1, 1], [2, 1, 1, 1], [1, 1, 0, 0], [1, 1, 0, 0]]


def test_rp3beta_is_the_damped_walk_of_three_steps():
    visited = np.random.default_rng(0).random((15, 12)) < 0.55
    counts = csr_array(3 * visited.astype(np.float32))
    out, back = (visited.T / visited.sum(axis=0)[:, None]), visited / visited.sum(axis=1)[:, None]
    expected = visited @ out**0.6 @ back**0.6 / visited.sum(axis=0) ** 0.3
    assert RP3beta(0.6, 0.3)(counts)(counts) == pytest.approx(expected, rel=1e-4)


def test_a_product_keeps_each_rows_largest_cells_across_blocks():
    rng = np.random.default_rng(0)
    left, right = (rng.random(it) * (rng.random(it) < 0.2) for it in [(2500, 20), (20, 30)])
    whole = left @ right
    expected = np.where(whole >= np.sort(whole)[:, [-5]], whole, 0)
    found = strongest_product(csr_array(left), csr_array(right), 5)
    np.testing.assert_allclose(found.toarray(), expected, rtol=1e-5)
