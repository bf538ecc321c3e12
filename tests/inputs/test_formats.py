"""One table, saved in every way, reads the same."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import os
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import delimited, read_tables

CLEAN = (
    "user,poi,time,lat,lon,category\n"
    "007,p1,2024-03-09T18:30:15,40.5,-74.25,Food > Café\n"
    "NA,1e5,2024-03-25T00:00:00,,,\n"
    "null,12345678901234567890,2024-04-02T07:05:00,-33.75,151.5,Park\n"
)
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False).assign(
    time=lambda frame: pd.to_datetime(frame["time"]),
    lat=[40.5, None, -33.75],
    lon=[-74.25, None, 151.5],
)


def assert_clean(tables):
    assert tables.checkins.to_numpy().tolist() == [
        ["007", "p1", 2, 1710009015, 0, 1],
        ["NA", "1e5", 2, 1711324800, 0, 1],
        ["null", "12345678901234567890", 2, 1712041500, 0, 1],
    ]
    assert tables.pois.fillna(-1).to_numpy().tolist() == [
        ["12345678901234567890", "", -33.75, 151.5, ("Park",)],
        ["1e5", "", -1, -1, ()],
        ["p1", "", 40.5, -74.25, ("Food > Café",)],
    ]


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Visits by user, poi\nExported 2024-05-01\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "comments": CLEAN.replace("\n", "\n# checked, twice\n"),
    "spaces": CLEAN.replace(",", " ,\xa0"),
    "space before quotes": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short rows": CLEAN.replace(",,,\n", "\n"),
    "joined exports": CLEAN.replace("\nNA", "\n\ufeffuser,poi,time,lat,lon,category\nNA"),
    "other names": "UserID,venue_id,Created At,Latitude (deg),lng,Category" + CLEAN[30:],
    "null words": CLEAN.replace(",,,\n", ",NULL,N/A,\\N\n"),
    "null island": CLEAN.replace(",,,\n", ",0,0.0,\n"),
    "compass": CLEAN.replace("-74.25", "74.25° W").replace("-33.75", "\N{MINUS SIGN}33.75"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped("a/visits.csv", "__MACOSX/a"),
    "Parquet": FRAME.astype({"user": "category"}).to_parquet(),
    "JSON Lines": FRAME.to_json(orient="records", lines=True, date_format="iso"),
    "JSON array": FRAME.to_json(orient="records", indent=2, date_format="iso"),
    "xlsx": workbook(Notes=pd.DataFrame({"note": ["hello"]}), Visits=FRAME),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(saved, form):
    assert_clean(read_tables(saved(FORMS[form])))


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.astype(object), FRAME.convert_dtypes(), FRAME.set_index(["user", "time"])[::-1]],
)
def test_frames_read_like_the_file(frame):
    assert_clean(read_tables(frame))


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, CLEAN.encode())
    os.close(writing)
    assert_clean(read_tables(f"/dev/fd/{reading}"))
    os.close(reading)


def test_a_legacy_encoding_is_asked_for(saved):
    path = saved(CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match=r"Caf.*--encoding cp1252"):
        read_tables(path)
    assert_clean(read_tables(path, encoding="cp1252"))


def test_numbers_become_ids_without_a_decimal_point(saved):
    frame = pd.DataFrame({"user": [7.0, 12345678901.0], "poi": [2**63 + 1, 5]})
    expected = [["12345678901", "5"], ["7", "9223372036854775809"]]
    lines = "\n".join(json.dumps(row) for row in frame.to_dict("records"))
    for source in (frame, saved(lines), saved(frame.to_parquet(), "a.parquet")):
        assert read_tables(source).checkins[["user", "poi"]].to_numpy().tolist() == expected


def test_a_workbook_holds_several_inputs_and_bare_dates(saved):
    visits = pd.DataFrame({"user": [1], "poi": [2], "date": [datetime.date(1970, 1, 2)]})
    path = saved(workbook(Checkins=visits, POIs=pd.DataFrame({"poi": [2], "name": ["Luna"]})))
    tables = read_tables(path, path)
    assert tables.checkins.to_numpy().tolist() == [["1", "2", 1, 86400, 0, 1]]
    assert tables.pois["name"].tolist() == ["Luna"]


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    frame = pd.DataFrame({"category": ["Bar", "Bar"], "poi": ["a", "b"], "name": ["A", "B"]})
    frame.set_index(["category", "poi"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert read_tables(pois=tmp_path / "a.xlsx").pois["categories"].tolist() == [("Bar",)] * 2


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_a_workbook_that_libreoffice_saved(suffix):
    """Its first sheet is `FRAME`. Its second has a title, blank rows and two merged categories."""
    path = Path(__file__).with_name(f"libreoffice.{suffix}")
    assert_clean(read_tables(path))
    assert read_tables(pois=path).pois[["poi", "categories"]].to_numpy().tolist() == [
        *([poi, ("Bar",)] for poi in "ab"),
        ["c", ()],
        *([poi, ("Clinic",)] for poi in "def"),
    ]


def test_a_json_key_may_first_appear_late(saved):
    path = saved('{"poi": "a"}\n' * 500 + '{"poi": "b", "categories": ["Bar, Grill", "Pub"]}')
    assert read_tables(pois=path).pois["categories"].tolist() == [(), ("Bar, Grill", "Pub")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (FRAME.to_parquet()[:-20], "cut short"),
        (zipped("a.csv", "b.csv"), "Unpack it"),
        (workbook(A=FRAME, B=FRAME), "which sheet"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "Cannot read the workbook"),
        ('[{"user": 1,]', "not valid JSON"),
        ('{"type": "FeatureCollection", "features": [],}', "not valid JSON"),
        ("user,poi\n" + "x" * (delimited.MAX_LINE + 1), "a line of over"),
        ("user,poi\n" + "x" * 200_000 + '"\n', "unclosed quote"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",  # archives hold the time
)
def test_an_unusable_file_is_explained(saved, content, words):
    with pytest.raises(InputError, match=words):
        read_tables(saved(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=f"Cannot read {tmp_path}/absent"):
        read_tables(tmp_path / "absent.csv")


def features():
    outline = {"type": "Polygon", "coordinates": [[[10, 50], [12, 50], [12, 52], [10, 50]]]}
    point = {"type": "Point", "coordinates": ["13.5", 47.5, 420]}
    return [
        {
            "type": "Feature",
            "id": "n/1",
            "properties": {"name": "Luna", "amenity": "bar"},
            "geometry": point,
        },
        {"type": "Feature", "properties": {"id": "w/2", "leisure": "park"}, "geometry": outline},
        {"type": "Feature", "id": 3, "properties": None, "geometry": None},
    ]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"type": "FeatureCollection", "features": features()}),
        json.dumps({"type": "FeatureCollection", "features": features()}, indent=1),
        json.dumps(features()),
        "\n".join(map(json.dumps, features())),
        "".join(f"\x1e{json.dumps(feature)}\r\n" for feature in features()),
    ],
    ids=["one line", "indented", "array", "a feature a line", "sequence"],
)
def test_geojson(saved, text):
    assert read_tables(pois=saved(text)).pois.fillna(-1).to_numpy().tolist() == [
        ["3", "", -1, -1, ()],
        ["n/1", "Luna", 47.5, 13.5, ("bar",)],
        ["w/2", "", 51, 11, ("park",)],
    ]


def test_a_place_may_have_features_of_its_own(saved):
    path = saved('{"poi": "a", "features": ["wifi"]}\n{"poi": "b", "features": []}')
    assert read_tables(pois=path, attributes=["features"]).pois["features"].tolist() == [
        ["wifi"],
        [],
    ]


def test_nested_json_names_a_cure_that_works(saved):
    venue = {"id": "v", "location": {"lat": 1, "lng": 2}, "categories": [{"name": "Bar"}]}
    rows = [{"id": n, "createdAt": 1262304009 + n, "venue": venue} for n in range(2)]
    with pytest.raises(InputError, match=r"nested in the list 'data\.items'.* jq "):
        read_tables(saved(json.dumps({"data": {"count": 2, "items": rows}}, indent=1)))
    with pytest.raises(InputError, match="--value user="):
        read_tables(saved(json.dumps(rows)))
    tables = read_tables(saved(json.dumps(rows)), values={"user": "me"})
    assert tables.checkins["user"].tolist() == ["me", "me"]
    assert tables.pois.to_numpy().tolist() == [["v", "", 1, 2, ("Bar",)]]


def test_an_encoding_that_failed_is_named_and_not_suggested(saved):
    with pytest.raises(InputError, match="is not cp1252 text") as raised:
        read_tables(saved(b"user,poi\na,\x9d\n"), encoding="cp1252")
    assert "--encoding" not in str(raised.value)
