"""Inputs of several files."""

import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import read_tables

VISITS = pd.DataFrame({"user": ["a", "b", "c"], "poi": ["p", "p", "q r"]})


def pairs(given):
    return read_tables(given).checkins[["user", "poi", "count"]].to_numpy().tolist()


def test_a_list_a_pattern_and_a_folder_read_alike(saved, tmp_path):
    first = saved("user,poi\na,p\nb,p\n", "[1].csv")
    second = saved("venue_id;uid\nq r;c\n", "2.csv")
    for name, content in {"_SUCCESS": "", ".2.csv.crc": "crc", "3.csv": ""}.items():
        saved(content, name)
    for given in (
        [first, second],
        [VISITS[:2], second],
        tmp_path,
        f"{tmp_path}/*.csv",
        [f"{tmp_path}/**", second],
    ):
        assert pairs(given) == pairs(VISITS)


def test_a_partitioned_folder_gives_its_columns(tmp_path):
    times = "2024-03-09 18:30"
    VISITS.assign(time=times, date=times[:10]).to_parquet(tmp_path, partition_cols=["poi", "date"])
    expected = read_tables(VISITS.assign(time=times)).checkins
    pd.testing.assert_frame_equal(read_tables(tmp_path).checkins, expected)
    assert " and 1 more: user = 'user', poi = 'poi'" in read_tables(tmp_path).readings[0]


def test_one_file_shows_the_order_of_dates_in_all(saved):
    days = [saved(f"user,poi,date\na,p,{day}/01/1970\n", f"{day}.csv") for day in (2, 25)]
    assert read_tables(days).checkins["seconds"].tolist() == [86400, 24 * 86400]


def test_no_input_is_passed_over(saved, tmp_path):
    for given, words in [
        (tmp_path, "holds no file"),
        (tmp_path / "*.csv", "matches no"),
        ([], "empty"),
    ]:
        with pytest.raises(InputError, match=words):
            read_tables(given)
    saved("user,poi\na,p\n")
    saved("Exported on Monday\n", "notes.txt")
    with pytest.raises(InputError, match=r"notes\.txt has no column"):
        read_tables(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="deleted rows"):
        read_tables(tmp_path)
