import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from graphrec.cli.output import TerminalProgress, print_rows


def printed_cell(capsys, text):
    print_rows(pd.DataFrame({"poi": [text], "rank": [1]}), "csv")
    header, row = csv.reader(io.StringIO(capsys.readouterr().out, newline=""))
    assert header == ["poi", "rank"]
    return row[0]


@pytest.mark.parametrize(
    "text", ["007", "-5", "1e5", "NA", "+4917", "@ann", "--9e1_x-Y", 'a,"b"', "a\rb", "東京"]
)
def test_ordinary_text_comes_out_of_csv_as_it_went_in(capsys, text):
    assert printed_cell(capsys, text) == text


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+cmd|x!A0", "@SUM(1)", " =1", "\t=1"])
def test_a_formula_becomes_text(capsys, text):
    assert printed_cell(capsys, text) == "'" + text


def test_blocks_make_one_document(capsys):
    frame = pd.DataFrame(
        {
            "score": np.array([0.1, np.nan], dtype=np.float32),
            "why": [{"shares": [np.float32(0.5), float("nan")]}, None],
        }
    )
    blocks = [frame[:0], frame[:1], frame[1:]]
    print_rows(iter(blocks), "json")
    assert json.loads(capsys.readouterr().out) == [
        {"score": 0.1, "why": {"shares": [0.5, None]}},
        {"score": None, "why": None},
    ]
    print_rows(iter(blocks), "csv")
    assert capsys.readouterr().out == 'score,why\n0.1,"{""shares"":[0.5,null]}"\n,\n'
    print_rows(frame[:0], "json")
    assert json.loads(capsys.readouterr().out) == []


def test_a_table_aligns_wide_letters_and_obeys_no_codes(capsys):
    print_rows(pd.DataFrame({"name": ["東京", "[b]\x1b[2J\n"], "score": [1.0, 10.25]}))
    assert capsys.readouterr().out.splitlines() == [
        "name            score",
        "東京           1.0000",
        r"[b]\x1b[2J\n  10.2500",
    ]


def test_progress_stays_on_stderr(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    progress = TerminalProgress()
    with progress.task("[/outer]", 2) as advance, TerminalProgress().task("inner"):
        advance(1)
        progress.note("[red]a\x1b]0;b")
        print("row")
    printed = capsys.readouterr()
    assert printed.out == "row\n"
    assert r"[red]a\x1b]0;b" in printed.err
