import datetime

import numpy as np
import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import TimeKind, delimited, read_tables, read_time

DAY, EVENING = 1711324800, 1711391400  # 2024-03-25, and 18:30 on it
DATES = "2024-03-25|2024/3/25|20240325|25.03.2024|3/25/24|25-Mar-24|March 25th, 2024|2024年3月25日"
LOCAL = (
    "2024-03-25T18:30|2024-03-25 18:30:00.999|20240325183000|202403251830|20240325T183000|"
    "25/03/2024 18:30|3/25/2024 6:30:00 PM|Monday, 25 March 2024 at 6:30 p.m.|25.3.2024 18.30|"
    "Mar 25, 2024, 6:30\u202fPM|25-03-2024 18:30"
)
ZONED = {
    "2024-03-25T18:30:00Z": 0,
    "2024-03-25 18:30:00 UTC": 0,
    "2024-03-25T14:30:00.000-04:00": -14400,
    "2024-03-25 20:30:00+02": 7200,
    "2024-03-26T00:00:00+0530": 19800,
    "2024-03-26T08:30:00+14:00": 50400,
    "2024-03-25T19:30+01:00[Europe/Berlin]": 3600,
    "2024-03-25 21:30 UTC+3": 10800,
    "2024-03-25 2:30 pm EDT": -14400,
    "Mon Mar 25 18:30:00 +0000 2024": 0,
    "Mon, 25 Mar 2024 18:30:00 GMT": 0,
    "Mon Mar 25 2024 14:30:00 GMT-0400 (Eastern Daylight Time)": -14400,
    **{f"{EVENING}{end}": 0 for end in ("", ".75", "999", "000000", "000000000")},
}
SPELLINGS = (
    dict.fromkeys(DATES.split("|"), (TimeKind.DATE, DAY, 0))
    | dict.fromkeys(LOCAL.split("|"), (TimeKind.LOCAL, EVENING, 0))
    | {text: (TimeKind.ZONED, EVENING, offset) for text, offset in ZONED.items()}
    | {"2024-03-25 12:05 AM": (TimeKind.LOCAL, DAY + 300, 0)}
    | {"2024-03-25 12 pm": (TimeKind.LOCAL, DAY + 43200, 0)}
)


def times_of(times, column="time", **options):
    frame = pd.DataFrame(
        {"user": [f"{n:03}" for n in range(len(times))], "poi": "p", column: times}
    )
    checkins = read_tables(frame, **options).checkins
    return [tuple(row) for row in checkins[["kind", "seconds", "offset"]].to_numpy().tolist()]


@pytest.mark.parametrize("text", SPELLINGS)
def test_the_usual_spellings(text):
    assert times_of([text, ""]) == [SPELLINGS[text], (TimeKind.NONE, 0, 0)]
    assert times_of([text]) == [read_time(text)] == [SPELLINGS[text]]


@pytest.mark.parametrize(
    "text",
    [
        *("18:30", "2024", "2024-03", "March 25", "7", "-1", "2014120602", "1.71139E+12"),
        *("2024-03-25 25:00", "2024-03-25 18:60", "2024-03-25 18:30 IST"),
        *("0001-01-01T00:00:00", "2024-02-30T10:00:00", "2024-03-25 18:30:99", "31/31/2024"),
    ],
)
def test_what_is_not_clearly_a_time_is_refused(text):
    with pytest.raises(InputError, match="is not a date or time"):
        times_of([text])
    with pytest.raises(InputError, match="is not a date or time"):
        read_time(text)


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(InputError, match=r"row 2.*'03/04/2024'.*--day-first or --month-first"):
        times_of(["03/03/2024", "03/04/2024"])
    with pytest.raises(InputError, match=r"is day-first, but .* is month-first"):
        times_of(["13/04/2024", "04/13/2024"])
    with pytest.raises(InputError, match="day-first or month-first"):
        read_time("03/04/2024")
    with pytest.raises(InputError, match="year-first"):
        times_of(["25-03-24"])
    assert times_of(["25-03-24"], day_first=True) == times_of(["2024-03-25"])
    assert times_of(["03/04/2024"], day_first=True) == times_of(["2024-04-03"])
    assert times_of(["03/04/2024"], day_first=False) == times_of(["2024-03-04"])
    with pytest.raises(InputError, match="not a date"):
        times_of(["13/04/2024"], day_first=False)


def test_a_date_in_a_later_block_settles_the_order(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    tables = read_tables(saved("user,poi,time\n1,a,01/03/2024\n2,a,25/03/2024\n"))
    assert tables.checkins["seconds"].tolist() == [DAY - 24 * 86400, DAY]


def test_a_date_and_a_time_column_are_joined(saved):
    tables = read_tables(saved("user,poi,Date,Time\n1,a,25.03.2024,6:30 PM\n2,a,25.03.2024,\n"))
    assert tables.checkins[["kind", "seconds"]].to_numpy().tolist() == [[2, EVENING], [1, DAY]]
    path = saved("user,poi,date,created_at\n1,a,2024-03-25,2024-05-01 10:00\n")
    with pytest.raises(InputError, match="could be 'created_at' or 'date'"):
        read_tables(path)
    assert read_tables(path, columns={"time": "date"}).checkins["seconds"].tolist() == [DAY]


@pytest.mark.parametrize("time", [datetime.time(18, 30), pd.Timedelta("18:30:00")])
def test_a_typed_time_of_day_joins_its_date(time):
    frame = pd.DataFrame({"user": 1, "poi": 1, "date": pd.Timestamp("2024-03-25"), "time": [time]})
    assert read_tables(frame).checkins["seconds"].tolist() == [EVENING]


def test_dates_never_pose_as_night_visits():
    dates = [(TimeKind.DATE, DAY, 0), (TimeKind.DATE, DAY + 86400, 0)]
    assert times_of(pd.to_datetime(["2024-03-25", "2024-03-26"])) == dates
    assert times_of(["2024-03-25 00:00:00", "2024-03-26 00:00:00"]) == dates
    assert times_of(pd.date_range("2024-03-25", periods=20, tz="Europe/Berlin"))[:2] == dates
    assert times_of(["2024-03-25 00:00", "2024-03-25 18:30"])[0] == (TimeKind.LOCAL, DAY, 0)


def test_a_column_that_says_utc_is_utc():
    assert times_of(["2024-03-25 18:30"], "utc_time") == [(TimeKind.ZONED, EVENING, 0)]


def test_both_half_past_ones_of_the_autumn_night_are_kept():
    times = pd.to_datetime(["2024-11-03T05:30Z", "2024-11-03T06:30Z"]).tz_convert(
        "America/New_York"
    )
    expected = [(3, 1730611800, -14400), (3, 1730615400, -18000)]
    assert times_of(times) == times_of(times.astype(object)) == expected
    assert [read_time(time) for time in times] == expected


def test_one_instant_at_two_offsets_is_one_visit():
    times = ["2024-03-25T18:30:00Z", "2024-03-25T19:30:00+01:00"]
    checkins = read_tables(pd.DataFrame({"user": 1, "poi": 2, "time": times})).checkins
    assert checkins[["seconds", "count"]].to_numpy().tolist() == [[EVENING, 2]]


def test_python_values_are_times():
    assert read_time(datetime.date(2024, 3, 25)) == (TimeKind.DATE, DAY, 0)
    assert read_time(datetime.datetime(2024, 3, 25, 18, 30)) == (TimeKind.LOCAL, EVENING, 0)
    assert read_time(np.datetime64("2024-03-25T18:30")) == (TimeKind.LOCAL, EVENING, 0)
    assert read_time(float(EVENING)) == (TimeKind.ZONED, EVENING, 0)
    assert read_time("now")[1] > EVENING


@pytest.mark.parametrize(
    ("column", "options", "kind"),
    [
        *((name, {}, TimeKind.ZONED) for name in ("createdAtUTC", "Time (UTC)", "UTCTIMESTAMP")),
        *((name, {}, TimeKind.LOCAL) for name in ("outcome_time", "Time (UTC+2)")),
        ("time", {"utc": True}, TimeKind.ZONED),
    ],
)
def test_times_without_a_zone_are_utc_only_where_something_says_so(column, options, kind):
    frame = pd.DataFrame({"user": ["u"], "poi": "p", column: "2024-03-25 18:30"})
    assert read_tables(frame, columns={"time": column}, **options).checkins["kind"][0] == kind


@pytest.mark.parametrize(
    ("time", "options", "words"),
    [
        ("2024-03-25 18:30", {"timezone": "UTC"}, "pass --utc"),
        ("2024-03-25 18:30Z", {"utc": True}, "Leave it out"),
        ("2024-03-25", {"rating_scale": "1-5"}, "--column rating="),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(time, options, words):
    with pytest.raises(InputError, match=f"would do nothing.*{words}"):
        read_tables(pd.DataFrame({"user": ["u"], "poi": "p", "time": time}), **options)
