"""Roles, presets, and look-alikes of well-known data sets."""

import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import read_tables


def rows(frame):
    return frame.to_numpy().tolist()


def test_rival_columns_are_asked_about(saved):
    path = saved("user,user_id,poi,note\nann,1,p,x\n")
    with pytest.raises(InputError, match=r"'user' .* or 'user_id' .*--column user="):
        read_tables(path)
    tables = read_tables(path, columns={"user": "user_id"})
    assert tables.checkins["user"].tolist() == ["1"]
    assert tables.readings == [f"{path}: user = 'user_id', poi = 'poi'; not used: 'user', 'note'"]


def test_a_choice_holds_in_each_input_that_has_the_column(saved):
    tables = read_tables(
        saved("Besuche\nKunde;Ort;time\n1;a;soon\n"),
        saved("Nr;Ort\na;Bonn\n", "pois.csv"),
        saved("user,friend\n2,1\n1,2\n3,3\n", "friends.csv"),
        columns={"pois.poi": "Nr", "user": "kunde", "poi": "Ort", "time": ""},
    )
    assert rows(tables.checkins) == [["1", "a", 0, 0, 0, 1]]
    assert tables.pois["poi"].tolist() == ["a"]
    assert rows(tables.friends) == [["1", "2"]]


@pytest.mark.parametrize("text", ["x\ta\t1\n", "x a  1\n", "note,venue,uid\nx,a,1\n"])
def test_columns_can_be_numbered(saved, text):
    tables = read_tables(saved(text), columns={"user": 3, "poi": "2"})
    assert rows(tables.checkins[["user", "poi"]]) == [["1", "a"]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": {"time": "Zeit"}}, "no such column"),
        ({"columns": {"usr": "user"}}, "not a role"),
        ({"preset": "foo"}, "tianchi"),
        ({"timezone": "Mars/Base"}, "not a zone"),
        ({"encoding": "nope"}, "unknown"),
    ],
)
def test_a_wrong_option_is_explained(saved, options, words):
    with pytest.raises(InputError, match=words):
        read_tables(saved("user,poi\n1,2\n"), **options)


def test_a_category_is_not_mistaken_for_a_header(saved):
    with pytest.raises(InputError, match="no column for the poi"):
        read_tables(pois=saved("Nr,Art\na,Bar\nb,Shop\nc,Pub\n"))
    tables = read_tables(pois=saved("1,Shop\n2,Pub\n"), columns={"poi": 1, "category": 2})
    assert tables.pois["categories"].tolist() == [("Shop",), ("Pub",)]


def test_a_latitude_needs_a_longitude(saved):
    with pytest.raises(InputError, match="no column for the lon"):
        read_tables(pois=saved("poi,lat,laenge\n1,2,3\n"))


def test_a_name_among_checkins_is_not_given_to_the_place(saved):
    assert read_tables(saved("user,name,poi\n1,Ann Lee,2\n")).pois is None


def test_the_poi_file_outvotes_checkins_and_categories_add_up(saved):
    visits = "user,poi,lat,lon,category\n1,a,1,1,Bar\n2,a,1,1,Bar\n1,b,5,5,\n1,b,6,6,\n2,b,6,6,\n"
    tables = read_tables(saved(visits), saved("id,lat,lon,category\na,2,2,Food>Pub | X\n", "p.csv"))
    assert rows(tables.pois) == [["a", "", 2, 2, ("Bar", "Food > Pub", "X")], ["b", "", 6, 6, ()]]


@pytest.mark.parametrize(("own", "other"), [("007", "7"), ("12", "12.0"), ("é", "e\u0301")])
def test_an_id_respelt_in_one_file_is_caught(own, other):
    visits = pd.DataFrame({"user": ["u"], "poi": [own]})
    with pytest.raises(InputError, match="must match exactly"):
        read_tables(visits, pd.DataFrame({"poi": [other]}))
    assert len(read_tables(visits, pd.DataFrame({"poi": [own, other]})).pois) == 2


def test_gowalla(saved):
    path = saved("5\t2010-01-01T00:00:09Z\t30.5\t-97.5\t88\n")
    with pytest.raises(InputError, match="--preset gowalla"):
        read_tables(path)
    tables = read_tables(path, friends=saved("5\t6\n6\t5\n", "edges.txt"), preset="gowalla")
    assert rows(tables.checkins) == [["5", "88", 3, 1262304009, 0, 1]]
    assert rows(tables.pois) == [["88", "", 30.5, -97.5, ()]]
    assert rows(tables.friends) == [["5", "6"]]


def test_foursquare_with_and_without_its_header(saved):
    header = "userId,venueId,venueCategoryId,venueCategory,latitude,longitude,timezoneOffset,"
    row = "9,4fab,4bcd,Tea Room,35.5,139.5,540,Fri Jan 01 00:00:09 +0000 2010\n"
    for tables in (
        read_tables(saved(f"{header}utcTimestamp\n{row}")),
        read_tables(saved(row.replace(",", "\t")), preset="foursquare"),
    ):
        assert rows(tables.checkins) == [["9", "4fab", 3, 1262304009, 0, 1]]
        assert rows(tables.pois) == [["4fab", "", 35.5, 139.5, ("Tea Room",)]]


def test_recbole(saved):
    tables = read_tables(
        saved("user_id:token\titem_id:token\ttimestamp:float\n0\t1\t1262304009.0\n", "a.inter"),
        saved("venue_id:token\tvenue_category_name:token\n1\tPier\n", "a.item"),
    )
    assert rows(tables.checkins) == [["0", "1", 3, 1262304009, 0, 1]]
    assert tables.pois["categories"].tolist() == [("Pier",)]


def test_yelp(saved):
    review = '{"review_id":"r","user_id":"-u","business_id":"b","date":"2010-01-01 00:00:09"}'
    business = '{"business_id":"b","name":"Luna","latitude":1.5,"longitude":2,"hours":{"a":1},'
    users = '{"user_id":"-u","name":"A","friends":"v, w"}\n{"user_id":"x","friends":"None"}'
    tables = read_tables(
        saved(review, "review.json"),
        saved(business + '"categories":"Bars, Food"}', "business.json"),
        saved(users, "user.json"),
    )
    assert rows(tables.checkins) == [["-u", "b", 2, 1262304009, 0, 1]]
    assert rows(tables.pois) == [["b", "Luna", 1.5, 2, ("Bars", "Food"), '{"a": 1}']]
    assert rows(tables.friends) == [["-u", "v"], ["-u", "w"]]


def test_taobao(saved):
    tables = read_tables(events=saved("1,20,3,pv,1262304009\n" * 2), preset="taobao")
    assert rows(tables.events) == [["1", "20", "view", 3, 1262304009, 0, 2, ""]]
    assert rows(tables.items) == [["20", "", "3", False]]
    assert tables.timezone == "Asia/Shanghai"


def test_tianchi(saved):
    events = saved(
        "user_id,item_id,behavior_type,user_geohash,item_category,time\r\n"
        "1,20,4,,3,2010-01-01 02\r\n1,20,4,9abc,3,2010-01-01 02\r\n1,21,2,,3,2010-01-01 00\r\n"
    )
    items = saved("item_id,item_geohash,item_category\n20,,3\n20,9xyz,3\n22,,4\n", "items.csv")
    with pytest.raises(InputError, match="--preset tianchi"):
        read_tables(events=events)
    tables = read_tables(events=events, items=items, preset="tianchi")
    assert rows(tables.events) == [
        ["1", "20", "buy", 2, 1262311200, 0, 2, "9abc"],
        ["1", "21", "favorite", 2, 1262304000, 0, 1, ""],
    ]
    assert rows(tables.items) == [
        ["20", "9xyz", "3", True],
        ["21", "", "3", False],
        ["22", "", "4", True],
    ]


def test_a_header_alone_gives_empty_tables(saved):
    path = saved("user,poi,friend,item,behavior,time,lat,lon,category\n")
    tables = read_tables(path, path, path, path, path)
    frames = tables.checkins, tables.pois, tables.friends, tables.events, tables.items
    assert [frame.shape for frame in frames] == [(0, 6), (0, 5), (0, 2), (0, 8), (0, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "code:ID(Shop),name:string,latitude:double,longitude:float,categories:string[]\n"
        "a,Luna,1.5,2,Bar;Pub\n",
        ":ID,name,where:point{crs:WGS-84},categories:string[],:LABEL\n"
        'a,Luna,"{latitude:1.5, longitude:2}",Bar;Pub,Shop\n',
        "id,name,point,category\na,Luna,POINT (2 1.5),Bar|Pub\n",
        "id,name,lat,lon,category,,\na,Luna,1.5,2,Bar|Pub,,7\n",
    ],
)
def test_typed_headers_points_and_unnamed_columns(saved, text):
    assert rows(read_tables(pois=saved(text)).pois) == [["a", "Luna", 1.5, 2, ("Bar", "Pub")]]


def test_an_unnamed_column_does_not_hide_a_row_that_is_too_long(saved):
    with pytest.raises(InputError, match="has 5 cells"):
        read_tables(pois=saved("id,lat,lon,\na,40,5,7,\n"))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (":START_ID(User),:END_ID(Shop),:TYPE\nu,a,WENT\nu,b,WENT\n", {}),
        ("USER_ID:TOKEN\tITEM_ID:TOKEN_SEQ\nu\ta b\n", {}),
        ("u::a::x, y\nu::b::z\n", {"columns": {"user": 1, "poi": 2}}),
        ("venue_id\na\nb\n", {"values": {"user": "u"}}),
        ("a\nb\n", {"columns": {"poi": 1}, "values": {"user": "u"}}),
    ],
)
def test_other_shapes_of_checkins(saved, text, options):
    assert rows(read_tables(saved(text), **options).checkins[["user", "poi"]]) == [
        ["u", "a"],
        ["u", "b"],
    ]


def test_friends_in_a_printed_list(saved):
    friends = read_tables(friends=saved("user;friends\na;['b', 'c']\nd;[]\n")).friends
    assert rows(friends) == [["a", "b"], ["a", "c"]]


def test_every_event_can_be_a_purchase(saved):
    path = saved("customer,sku,date\n1,2,1970-01-02\n")
    with pytest.raises(InputError, match="--value behavior=buy"):
        read_tables(events=path)
    assert read_tables(events=path, values={"behavior": "buy"}).events["behavior"][0] == "buy"


@pytest.mark.parametrize(
    ("options", "tried"),
    [
        ({"columns": {"user": 1, "poi": 2}}, "--column poi="),
        ({"columns": {"user": "Kunde"}}, "--column user="),
        ({"preset": "gowalla"}, "gowalla"),
    ],
)
def test_a_message_does_not_suggest_what_was_tried(saved, options, tried):
    with pytest.raises(InputError, match="has no column") as raised:
        read_tables(saved("1~2\n"), **options)
    assert tried not in str(raised.value)


def test_a_long_list_of_columns_says_that_it_is_cut():
    with pytest.raises(InputError, match="'c59' and 10 more"):
        read_tables(pd.DataFrame(columns=[f"c{n}" for n in range(70)]))
