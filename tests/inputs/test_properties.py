"""Seeded property tests: any table survives any way of writing it, and no bytes crash a reader."""

import csv
import datetime
import io
from collections import Counter
from contextlib import suppress
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphrec.errors import InputError
from graphrec.inputs import delimited, read_history, read_position, read_tables, read_time

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

ids = st.sampled_from(["007", "7", "NA", "null", "1e5", "-5"]) | st.text(
    "ab0é東,;|\"' =", min_size=1, max_size=5
).map(str.strip).filter(bool)
moments = st.datetimes(datetime.datetime(1975, 1, 1), datetime.datetime(2024, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0, second=moment.second or 1)
)
SPELLINGS = [
    *("%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S", "%d/%m/%y %I:%M:%S %p"),
    *("%a %b %d %H:%M:%S %Y", "%B %d, %Y %I:%M:%S %p", "%Y%m%d%H%M%S"),
]


def seconds(moment):
    return int(moment.replace(tzinfo=datetime.UTC).timestamp())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "input.csv"


@seeded
@given(
    visits=st.lists(st.tuples(ids, ids, moments, st.sampled_from(SPELLINGS)), max_size=8),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block=st.sampled_from([1, 60, 10_000]),
)
def test_a_table_survives_any_dialect(path, visits, separator, ending, quoting, encoding, block):
    visits = visits + visits[::2]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerow(["user", "poi", "time"])
    writer.writerows((user, poi, moment.strftime(form)) for user, poi, moment, form in visits)
    path.write_bytes(text.getvalue().encode(encoding))
    with patch.object(delimited, "BLOCK_CHARACTERS", block):
        checkins = read_tables(path, day_first=True).checkins
    expected = Counter((user, poi, seconds(moment)) for user, poi, moment, _ in visits)
    assert checkins[["user", "poi", "seconds", "count"]].to_numpy().tolist() == sorted(
        [*key, count] for key, count in expected.items()
    )


@seeded
@given(moment=moments, quarters=st.integers(-48, 56))
def test_an_offset_names_the_instant(moment, quarters):
    zone = datetime.timezone(datetime.timedelta(minutes=15 * quarters))
    text = moment.replace(tzinfo=zone).isoformat()
    expected = [3, seconds(moment) - 900 * quarters, 900 * quarters]
    history = read_history(pd.DataFrame({"poi": ["a"], "time": [text]}))
    assert history[["kind", "seconds", "offset"]].iloc[0].tolist() == expected
    assert list(read_time(text)) == expected


PIECES = [
    *',,,;\t"\n\n\r-:/. T{}',
    "1",
    "12",
    "2024",
    "1e999",
    "pm",
    "mar",
    "٣",
    "²",
    "\0",
    "\ufeff",
]
noise = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@seeded
@given(
    start=st.sampled_from(["", "user,poi,time,count,lat,lon\n", "user,poi,time\n1,2,", '{"user":']),
    rest=noise.map(str.encode) | st.binary(max_size=30),
)
def test_any_bytes_give_visits_or_a_message(path, start, rest):
    path.write_bytes(start.encode() + rest)
    with suppress(InputError):
        checkins = read_tables(path).checkins
        assert (checkins["user"] != "").all() and (checkins["count"] > 0).all()


@seeded
@given(text=noise)
def test_any_argument_gives_a_value_or_a_message(text):
    with suppress(InputError):
        assert read_time(text)[0] > 0
    with suppress(InputError):
        assert abs(read_position(text)[0]) <= 90
