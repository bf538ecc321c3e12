from contextlib import nullcontext

import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import read_history, read_ids, read_position, read_tables
from graphrec.inputs.values import id_problem


def test_a_history_reads_like_checkins():
    frame = pd.DataFrame({"poi": [7, 7, 8], "time": ["2024-03-25 18:30", "2024-03-25 18:30", None]})
    checkins = read_tables(frame.assign(user="u")).checkins
    pd.testing.assert_frame_equal(read_history(frame), checkins.drop(columns="user"))
    assert checkins["count"].tolist() == [2, 1]


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame(columns=["poi", "time"])])
def test_a_history_may_be_empty(frame):
    assert read_history(frame).shape == (0, 5)


@pytest.mark.parametrize(
    "value",
    [
        "40.5,-74",
        "(40.5, -74)",
        "40,5; -74,0",
        "40.5 -74",
        "40.5°N, 74°W",
        (40.5, -74),
        ["40.5", -74],
    ],
)
def test_positions(value):
    assert read_position(value) == (40.5, -74)


@pytest.mark.parametrize("value", ["", "40.5", "91,0", "1,2,3", "a,b", (1, None), (1, 2, 3), 5])
def test_what_is_not_a_position_is_refused(value):
    with pytest.raises(InputError, match="LAT,LON"):
        read_position(value)


@pytest.mark.parametrize(
    "text",
    [
        "007\nCafé Luna\nNA\n007",
        "\ufeffpoi\r\n007\r\n\r\n Café Luna \r\nNA\r\n",
        "name;venue_id\nx;007\ny;Café Luna\nz;NA\n",
    ],
)
def test_a_list_of_pois(saved, text):
    assert read_ids(saved(text)) == ["007", "Café Luna", "NA"]


def test_a_list_is_not_mistaken_for_a_title(saved):
    assert read_ids(saved("cafe\nstore\npark\n")) == ["cafe", "store", "park"]


@pytest.mark.parametrize("text", ["ann\n007\n", "name,user_id\nA,ann\nB,007\n"])
def test_a_list_of_users(saved, text):
    assert read_ids(saved(text), "user") == ["ann", "007"]


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        *((text, True) for text in ("007", "NA", "1e5", "a b", "é" * 1000)),
        *((text, False) for text in ("", " ", "a\nb", "#NAME?", "1.2E+19", "a" * 1001, "\ud800")),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_one_id_is_judged_as_a_file_would_judge_it(text, valid):
    assert (not id_problem(text)) == valid
    with nullcontext() if valid else pytest.raises(InputError):
        read_tables(pd.DataFrame({"user": [text], "poi": "p"}, dtype=object))


def test_a_historys_ratings_are_out_of_five():
    rows = read_history(pd.DataFrame({"poi": ["a", "b", "c"], "rating": [1, 2, 3]}))
    assert rows["liked"].tolist() == [False, False, True]
