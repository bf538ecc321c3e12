"""What needs no database: snapshots from columns, derived links, and estimates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graphrec.data.building import build_snapshot
from graphrec.data.derived import NEAR_COUNT, has_links, links_of, near_links
from graphrec.data.merging import merge_rows
from graphrec.data.relations import ACTIVE, NEXT, Relation
from graphrec.errors import PathError
from graphrec.paths.cost import product_cost
from graphrec.paths.enumerate import list_paths
from graphrec.paths.parse import parse
from graphrec.paths.shape import spell
from graphrec.paths.sparse import count, hop_matrices
from tests.paths.worlds import assert_same


def town(seed=0, size=3000):
    draw = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "user": draw.integers(300, size=size).astype(str),
            "poi": (400 * draw.random(size) ** 3).astype(int).astype(str),
            "time": np.datetime64("2024-01-01T00") + draw.integers(2000, size=size),
        }
    )


def pairs(links):
    return list(zip(links.source.tolist(), links.target.tolist(), strict=True))


def test_row_order_and_repeats_do_not_matter():
    checkins = town()
    twice = pd.concat([checkins, checkins]).sample(frac=1, random_state=0)
    assert_same(build_snapshot(twice), build_snapshot(checkins.assign(count=2)))


def test_rows_too_wide_for_one_word_still_sort():
    columns = np.random.default_rng(0).choice([-(2**40), 0, 2**40], size=(4, 200))
    rows, totals = merge_rows([*columns], np.ones(200))
    distinct, counts = np.unique(columns, axis=1, return_counts=True)
    assert (columns[:, rows] == distinct).all()
    assert (totals == counts).all()


def test_a_cut_changes_what_follows_from_visits():
    days = ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-03", "2024-01-04", "2024-01-05"]
    snapshot = build_snapshot({"user": ["u"] * 6, "poi": [*"abcdef"], "time": days})
    assert pairs(links_of(snapshot, NEXT)) == [(0, 1), (4, 5)]  # c and d have no order
    cut = replace(snapshot, visits=snapshot.visits.take(slice(2)))
    assert pairs(links_of(cut, NEXT)) == [(0, 1)]
    assert links_of(cut, ACTIVE).weight.tolist() == [2]


def test_absent_data_is_told_apart():
    snapshot = build_snapshot({"user": ["u"], "poi": ["p"]}, {"poi": ["p"], "lat": [0], "lon": [0]})
    assert [it.name for it in snapshot.relations if has_links(snapshot, it)] == ["visit"]
    assert all(len(links_of(snapshot, it).weight) == 0 for it in snapshot.relations[1:])


def test_near_crosses_the_date_line_and_the_pole():
    lat = np.array([10, 10, 89.999, 89.999, np.nan, 10.01])
    lon = np.array([179.999, -179.999, 0, 180, np.nan, 180])
    assert pairs(near_links(lat, lon)) == [(0, 1), (1, 0), (2, 3), (3, 2)]


def test_near_is_bounded_at_a_crowded_address():
    links = near_links(np.full(2000, 48.85), np.full(2000, 2.35))
    degrees = np.bincount(links.source, minlength=2000)
    assert degrees.min() >= NEAR_COUNT
    assert degrees.max() <= 2 * NEAR_COUNT
    assert sorted(pair[::-1] for pair in pairs(links)) == pairs(links)


@pytest.mark.parametrize("text", ["U-P-U", "U-[slot=t]-P-[slot=t]-U", "P-U-P-U", "U-P-[next]->P"])
def test_estimates_are_near_the_true_size(text):
    snapshot = build_snapshot(town())
    path = parse(text, snapshot.relations, snapshot.values)
    estimate, _ = product_cost(hop_matrices(snapshot, path))
    assert 0.7 < estimate / count(snapshot, path).nnz < 1.5


def test_listing_offers_the_paths_that_have_data():
    checkins = town().drop(columns="time")
    brands = {Relation("brand", "P", "Brand"): {"source": ["1", "2"], "target": ["b", "b"]}}
    listed = list_paths(build_snapshot(checkins, links=brands))
    assert [spell(it.path) for it in listed] == ["U-P", "U-P-Brand-P", "U-P-U-P"]
    assert listed[0].pairs == len(checkins.drop_duplicates())
    timed = {spell(it.path) for it in list_paths(build_snapshot(town()), 2, "U", "U")}
    assert timed == {"U-P-U", "U-[slot=t]-P-[slot=t]-U", "U-T-U"}


def test_a_variable_with_too_many_values_is_refused():
    ids = np.arange(20_000).astype(str)
    snapshot = build_snapshot({"user": ids, "poi": ids, "receipt": ids}, attributes=["receipt"])
    with pytest.raises(PathError, match="400,000,000"):
        count(snapshot, parse("U-[receipt=r]-P-[receipt=r]-U", snapshot.relations, snapshot.values))
