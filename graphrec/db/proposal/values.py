"""What a sample of a property's values suggests."""

import re
import statistics
import time
from collections.abc import Callable
from typing import Any

from neo4j.spatial import Point
from neo4j.time import Date, DateTime

from graphrec.data.attributes import texts_of
from graphrec.db.proposal import clues
from graphrec.db.proposal.clues import saying, says

Samples = dict[str, list[Any]]
"""Some values of each property."""

MOST_STATUSES = 12
_YEAR_1990 = 631_152_000
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_HOURS = re.compile(r"24/7|\b(Mo|Tu|We|Th|Fr|Sa|Su)([a-z]*day)?\b.*\d:\d|^\d\d:\d\d-\d\d:\d\d")
_LIKED_FROM = {1: 0.5, 2: 1, 3: 2, 5: 3, 10: 6, 20: 12, 100: 60}
"""By the top of a rating's scale."""


def holding(samples: Samples, fits: Callable[[Any], object]) -> list[str]:
    """The properties whose values all fit, apart from blanks."""
    filled = {name: [it for it in own if not is_blank(it)] for name, own in samples.items()}
    return [name for name, own in filled.items() if own and all(map(fits, own))]


def number(value: object) -> float | None:
    return float(str(value)) if _NUMBER.fullmatch(str(value)) else None


def is_blank(value: object) -> bool:
    return not texts_of(value) or value == "NULL"


def is_number(value: object) -> bool:
    return number(value) is not None


def is_text(value: object) -> bool:
    return isinstance(value, str)


def is_flag(value: object) -> bool:
    return value in (0, 1) or str(value).lower() in ("true", "false", "yes", "no", "0", "1")


def is_time(value: object) -> bool:
    """An epoch counts if it is in seconds or milliseconds, from 1990 to ten years from now."""
    if isinstance(value, Date | DateTime) or _ISO.fullmatch(str(value)):
        return True
    epoch, latest = number(value) or 0, time.time() + 3.2e8
    return _YEAR_1990 < epoch < latest or _YEAR_1990 < epoch / 1000 < latest


def is_utc(value: object) -> bool:
    """Whether a time says nothing of the local clock."""
    if isinstance(value, DateTime):
        return value.tzinfo is not None and not value.utcoffset()
    return (number(value) or 0) > 21001231 or str(value).endswith(("Z", "UTC", "+00:00"))


def statuses(samples: Samples) -> list[str]:
    """The properties that hold one of a few words."""
    return [name for name in holding(samples, is_text) if len({*samples[name]}) <= MOST_STATUSES]


def location(samples: Samples) -> str | list[str] | None:
    """A point, or a latitude and a longitude."""
    numbers = holding(samples, is_number)
    lat, lon = saying(numbers, "lat|latitude"), saying(numbers, "lon|lng|long|longitude")
    points = holding(samples, lambda value: isinstance(value, Point))
    return points[0] if points else [lat[0], lon[0]] if lat and lon else None


def hours(samples: Samples) -> str | None:
    """The property that mostly holds opening hours."""
    for name in holding(samples, is_text):
        if statistics.mean(bool(_HOURS.search(it)) for it in samples[name] if it) > 0.5:
            return name
    return None


def times(samples: Samples) -> list[str]:
    """The properties that hold a time, the likeliest to be the visit's first."""
    named = saying(holding(samples, lambda value: (number(value) or 0) > 19000000), clues.TIMES)
    shaped = holding(samples, is_time)
    found = {*named, *(name for name in shaped if not says(name, "id|number|no|phone|amount"))}

    def doubts(name: str) -> tuple[object, ...]:
        unlikely = says(name, clues.LATER_TIMES), says(name, clues.EARLIER_TIMES)
        return *unlikely, -len(samples[name]), not says(name, clues.VISITS), name

    return sorted(found, key=doubts)


def rating(samples: Samples) -> tuple[str, float] | None:
    """The property that holds a rating, and the lowest that means liking."""
    numbers = _numbers(samples)
    # Whatever they are called, five stars lean to the top, which amounts do not.
    starred = [
        name
        for name, own in numbers.items()
        if (min(own), max(own)) in ((1, 5), (0.5, 5)) and statistics.mean(own) > 3.3
    ]
    for name in saying(numbers, clues.RATINGS) + starred:
        own = numbers[name]
        scale = min((top for top in _LIKED_FROM if top >= max(own)), default=None)
        if scale and min(own) < max(own):
            # A scale may be used only at its low end. A quarter of the visits are then liked.
            return name, min(_LIKED_FROM[scale], sorted(own)[len(own) * 3 // 4])
    return None


def count(samples: Samples) -> str | None:
    """The property that says how many visits one link stands for."""
    numbers = {name: own for name, own in _numbers(samples).items() if min(own) >= 0 < max(own)}
    for name in numbers:
        if all(re.fullmatch(clues.COUNTS, word) for word in clues.words(name)):
            return name
    # Whatever it is called, a link's only property is a count if it is whole, and mostly small.
    for name, own in numbers.items() if len(samples) == 1 else ():
        is_whole = min(own) == 1 and not any(it % 1 for it in own)
        if is_whole and 2 * statistics.median(own) < max(own) > 5 and not times(samples):
            return None if says(name, f"{clues.RATINGS}|id|rank|order|position") else name
    return None


def describes(values: list[Any]) -> bool:
    """Whether values could tell nodes of one kind from another: not free text, times or points."""
    items = [it for value in values if not is_blank(value) for it in texts_of(value)]
    if not items or any(isinstance(value, Point) for value in values) or all(map(is_time, items)):
        return False
    if all(map(is_number, items)):
        return True
    return len(set(items)) <= max(2, len(items) // 2) and statistics.mean(map(len, items)) < 40


def _numbers(samples: Samples) -> dict[str, list[float]]:
    names = [name for name in holding(samples, is_number) if not says(name, clues.AMOUNTS)]
    return {name: [float(it) for it in samples[name] if not is_blank(it)] for name in names}
