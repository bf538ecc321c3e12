"""The columns that each kind of input has, and the names that they usually go by."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

Names: TypeAlias = tuple[frozenset[str], ...]
"""Tiers of names. A later tier counts only where no column has a name from an earlier one."""

_TYPES = (
    "(token|float)(_seq)?|string|char|boolean|byte|short|int|long|double|(local)?(date)?time|date"
)


def simplify(name: str) -> str:
    """A column's name without its case, punctuation, unit, or RecBole's or neo4j-admin's type."""
    name = re.sub(r"\(.*\)|\[.*\]|\{.*\}", "", unicodedata.normalize("NFKC", name[:200])).strip()
    name = re.sub(r".*:(ID|START_ID|END_ID|point)$", r"\1", name)
    name = re.sub(f"(?<=.):({_TYPES})$", "", name, flags=re.IGNORECASE)
    return re.sub(r"[\W_]", "", name.casefold())


def is_sequence(name: str) -> bool:
    """Whether RecBole's type says that a column holds several values, with spaces between."""
    return name.lower().endswith((":token_seq", ":float_seq"))


def _names(*tiers: str) -> Names:
    return tuple(frozenset(tier.split()) for tier in tiers)


def _of_place(*endings: str) -> str:
    places = ("poi", "venue", "business", "place", "location", "loc", "spot", "store", "shop")
    return " ".join(place + ending for place in places for ending in endings)


def _of_position(*names: str) -> str:
    within = [outer + name for outer in ("", "location", "coordinates") for name in names]
    return " ".join([*within, _of_place(*within)])


_USER = "user userid uid customer customerid member memberid visitor visitorid person personid"
_POI = _of_place("id") + " poi venue business place"
_OTHER_POI = "location spot store shop item itemid pid restaurantid gmapid"
_ITEM = "item itemid product productid sku skuid brandid stockcode"
_TIME = _names(
    "time timestamp datetime at ts when localtime localdatetime localtimestamp utctime timeutc "
    "utctimestamp timestamputc datetimeutc utcdatetime checkintime checkinat checkedinat "
    "checkintimestamp checkindatetime visittime visitedat eventtime eventtimestamp occurredat "
    "epoch epochms epochseconds unixtime unixtimestamp timems timestampms dateandtime "
    "createdat created createdtime",
    "timeofday",
)
_DATE = _names("date visitdate checkindate eventdate localdate reviewdate", "day", "invoicedate")
_COUNT = _names(
    "count visits checkins visitcount checkincount numvisits numcheckins freq frequency",
    "weight interactionweight",
)
_RATING = _names(
    "rating ratings stars starrating userrating reviewrating reviewstars placeratings",
    "overall overallrating reviewscore liked thumbs thumbsup",
    "score",
)
HOURS = _names("hours openinghours businesshours openhours")
_PLACE_NAME = _of_place("name")
_PLACE = {
    "lat": _names("geometrylat", _of_position("lat", "latitude")),
    "lon": _names("geometrylon", _of_position("lon", "lng", "long", "longitude")),
    "point": _names("point"),
    "category": _names(
        "category categories categoryname categorylabels fsqcategorylabels "
        + _of_place("category", "categories", "categoryname", "type"),
        "cat categoryid catid categoriesprimary " + _of_place("categoryid"),
        "osmtags",
        "amenity",
        "cuisine cuisines",
    ),
}
_ITEM_CATEGORY = _names("category itemcategory categoryname", "categoryid cateid catid")


@dataclass(frozen=True)
class Layout:
    kind: str
    required: tuple[str, ...]
    roles: Mapping[str, Names]


CHECKINS = Layout(
    "checkins",
    ("user", "poi"),
    {
        "user": _names(_USER, "username", "startid"),
        "poi": _names(_POI, _OTHER_POI, _PLACE_NAME, "endid"),
        "time": _TIME,
        "date": _DATE,
        "count": _COUNT,
        "rating": _RATING,
        "name": _names(_PLACE_NAME),  # a bare `name` here may be the visitor's
        **_PLACE,
    },
)
POIS = Layout(
    "pois",
    ("poi",),
    {
        "poi": _names(_POI, "id", "osmid fsqid fsqplaceid", _OTHER_POI),
        "name": _names("name " + _PLACE_NAME, "title restaurantname namesprimary"),
        "hours": HOURS,
        **_PLACE,
    },
)
FRIENDS = Layout(
    "friends",
    ("user", "friend"),
    {
        "user": _names(_USER + " user1 userid1 user1id usera", "source sourceid src from startid"),
        "friend": _names(
            "friend friendid friends friendids user2 userid2 user2id userb",
            "target targetid dst to endid",
        ),
    },
)
EVENTS = Layout(
    "events",
    ("user", "item", "behavior"),
    {
        "user": _names(_USER, "username", "startid"),
        "item": _names(_ITEM, "endid"),
        "behavior": _names(
            "behavior behaviour behaviortype behaviourtype action actiontype event eventtype",
            "type",
        ),
        "time": _TIME,
        "date": _DATE,
        "count": _names("count"),
        "geohash": _names("geohash usergeohash"),
        "item_geohash": _names("itemgeohash"),
        "category": _ITEM_CATEGORY,
    },
)
ITEMS = Layout(
    "items",
    ("item",),
    {
        "item": _names(_ITEM, "id"),
        "item_geohash": _names("geohash itemgeohash"),
        "category": _ITEM_CATEGORY,
    },
)
HISTORY = Layout(
    "history",
    ("poi",),
    {role: CHECKINS.roles[role] for role in ("poi", "time", "date", "count", "rating")},
)
ID_LISTS = {
    "poi": Layout("list", ("poi",), {"poi": POIS.roles["poi"]}),
    "user": Layout("list", ("user",), {"user": _names(_USER, "id", "username")}),
}

LAYOUTS = {layout.kind: layout for layout in (CHECKINS, EVENTS, POIS, FRIENDS, ITEMS)}
