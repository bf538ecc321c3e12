import csv

import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import delimited, read_tables

GOOD = 'Visits\n\nuser,poi,time,count,lat,lon,note\n1,a,,,,,"two\nlines"\n\n'


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (",a,,,,,", ", column 'user': '' is empty"),
        ("1,1.23457E+19,,,,,", ", column 'poi': '1.23457E+19' is an id that has lost digits"),
        ("1,#NAME?,,,,,", ", column 'poi': '#NAME?' is a spreadsheet's error"),
        (f"1,{'a' * 1001},,,,,", f", column 'poi': '{'a' * 80}...' is over the limit of 1,000"),
        ("1,a,2023-02-29,,,,", ", column 'time': '2023-02-29' is not a date"),
        ("1,a,45360.5,,,,", ", column 'time': '45360.5' may be a spreadsheet's day number"),
        ("1,a,,0,,,", ", column 'count': '0' is not a number above 0"),
        ("1,a,,1.000,,,", ", column 'count': '1.000' may have a decimal or a thousands mark"),
        ("1,a,,,90.1,0,", ", column 'lat': '90.1' is not a latitude"),
        ("1,a,,,0,east,", ", column 'lon': 'east' is not a longitude"),
        ("1,a,,,40,5,-74,2,", ": '1,a,,,40,5,-74,2,' has 9 cells"),
        ("Exported today", ": 'Exported today' has 1 of 7 cells"),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("block", [1, 1000])
def test_a_bad_row_is_placed_or_set_aside(saved, tmp_path, monkeypatch, row, words, block):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    path, rejects = saved(f"{GOOD}{row}\n2,b,,,90,-180,\n"), tmp_path / "rejects.csv"
    with pytest.raises(InputError) as raised:
        read_tables(path)
    assert str(raised.value).startswith(f"{path}, line 7{words}")

    tables = read_tables(path, rejects=rejects)
    assert tables.checkins["user"].tolist() == ["1", "2"]
    assert tables.pois["poi"].tolist() == ["a", "b"]
    assert "skipped: 1" in tables.readings[-1]
    [listed] = csv.DictReader(rejects.read_text().splitlines())
    assert (listed["file"], listed["line"]) == (str(path), "7")
    assert rejects.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('poi,name\n1,"Luna\n2,"Sol"\n', "line 2: .* quote that is not closed"),
        ('poi,name\n1,"Luna\n2,Sol\n', "line 2: .* quote that is not closed"),
        ("poi,name,lat,lon\n1,a,1,1\n2,b", "line 3: .* cut short"),
        ("poi,lat,lon\n1,1,1\n1,1,1\n1,5,5\n", "line 4, .* at another position"),
        ("poi,lat,lon\n1,1,1\nTotal,1,1\n", "line 3, .* totals"),
        ('{"poi": 1}\n\n{"poi": 2\n', "line 3: .* not a JSON object"),
        ('{"poi": [1, 2]}\n', "line 1, column 'poi'"),
    ],
)
def test_no_row_is_lost_or_made_up_in_silence(saved, text, words):
    with pytest.raises(InputError, match=words):
        read_tables(pois=saved(text))


@pytest.mark.parametrize("user", [None, float("nan"), pd.NA, 1e19])
def test_a_frame_names_its_row(user):
    with pytest.raises(InputError, match="checkins frame, row 2, column 'user'"):
        read_tables(pd.DataFrame({"user": [1, user], "poi": ["a", "b"]}))


def test_half_a_character_is_refused():
    with pytest.raises(InputError, match="not valid Unicode"):
        read_tables(pois=pd.DataFrame({"poi": ["\ud800"]}, dtype=object))


def test_rejects_replace_only_earlier_rejects(saved, tmp_path):
    path, rejects = saved("user,poi\n1,a\n,b\n"), tmp_path / "rejects.csv"
    with pytest.raises(InputError, match="not a list of bad rows"):
        read_tables(path, rejects=path)
    for _ in range(2):
        read_tables(path, rejects=rejects)
        assert len(rejects.read_text().splitlines()) == 2


def test_skipping_every_row_is_an_error(saved, tmp_path):
    with pytest.raises(InputError, match="Every row"):
        read_tables(saved("user,poi,time\n1,a,x\n"), rejects=tmp_path / "rejects.csv")
