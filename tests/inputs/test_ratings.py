import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import read_tables


def rated(ratings, column="rating"):
    return pd.DataFrame(
        {"user": "u", "poi": [f"{n:03}" for n in range(len(ratings))], column: ratings}
    )


def liked(ratings, **options):
    return read_tables(rated(ratings), **options).checkins["liked"].tolist()


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ([0, 0.49], [0.5, 1]),
        ([0], [1, 2]),
        ([0.5, 1, 2.5], [3, 5, None]),
        (["1 star", "2,5"], ["4 stars", "N/A"]),
        ([1, 5], [6, 10]),
        ([0, 59], [60, 100]),
        ([-1], [1]),
        ([False], [True]),
        (["Down", "thumbs_down", "\N{THUMBS DOWN SIGN}"], ["up", "Like"]),
    ],
    ids=str,
)
def test_each_usual_scale_tells_likings_from_the_rest(low, high):
    assert liked(low + high) == [False] * len(low) + [True] * len(high)


@pytest.mark.parametrize(
    ("ratings", "known"),
    [
        ([1, 2], []),
        ([-7, 9], []),
        ([4] * 9 + [44], []),
        ([2, 9], ["0-5"]),
        ([1, 3, 5] * 10, ["0-10"]),
        ([4], ["0-5", "0-10"]),
    ],
)
def test_a_doubtful_scale_is_asked_for(ratings, known):
    with pytest.raises(InputError, match="--rating-scale"):
        liked(ratings, known_scales=known)


def test_a_named_or_known_scale_holds_for_low_ratings():
    assert liked([1, 4], known_scales=["0-10"]) == liked([1, 2], rating_scale="1-5") == [False] * 2
    assert liked([-7, 9], rating_scale="-10..10") == [False, True]
    with pytest.raises(InputError, match="row 2, column 'rating': '7' is outside the scale"):
        liked([1, 7], rating_scale="1-5")


def test_files_on_two_scales_are_not_read_as_one():
    with pytest.raises(InputError, match="frame 1: the ratings run from 1 to 5"):
        read_tables([rated([1, 3, 5] * 10), rated([2, 8, 10] * 10)])


@pytest.mark.parametrize(
    ("column", "cells"),
    [("interaction_weight", ["0.35", "2.5"]), ("weight", ["1.125"]), ("count", ["0,5", "1,125"])],
)
def test_a_weight_may_be_a_fraction(column, cells):
    weights = read_tables(rated(cells, column)).checkins["count"].tolist()
    assert weights == [float(cell.replace(",", ".")) for cell in cells]


@pytest.mark.parametrize("cells", ["1,250;0.5", "1.250;0,5", "1 250;0.5", "1.250,000;0,5"])
def test_other_numbers_show_which_mark_is_for_thousands(saved, cells):
    first, second = cells.split(";")
    path = saved(f"user;poi;count\nu;a;{first}\nu;b;{second}\n")
    assert read_tables(path).checkins["count"].tolist() == [1250, 0.5]
