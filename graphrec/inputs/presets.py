"""What the files of well-known data sets leave unsaid."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from graphrec.errors import InputError


@dataclass(frozen=True)
class Preset:
    headers: Mapping[str, str] = field(default_factory=dict)
    """By kind of input: the column names of a file that has no header."""
    timezone: str | None = None
    behaviors: Mapping[str, str] = field(default_factory=dict)


_SNAP = Preset({"checkins": "user time lat lon poi", "friends": "user friend"})

PRESETS = {
    "gowalla": _SNAP,
    "brightkite": _SNAP,
    "foursquare": Preset({"checkins": "user poi category_id category lat lon offset time"}),
    "yelp": Preset(),
    "taobao": Preset({"events": "user item category behavior time"}, "Asia/Shanghai"),
    "tianchi": Preset(
        {"events": "user item behavior geohash category time", "items": "item geohash category"},
        "Asia/Shanghai",
        {"1": "view", "2": "favorite", "3": "cart", "4": "buy"},
    ),
}


def preset_named(name: str | None) -> Preset:
    if name is None:
        return Preset()
    if name.lower() not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name.lower()]
