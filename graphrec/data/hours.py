"""Opening hours are kept as text, in OpenStreetMap's syntax."""

import re

_YELP_DAY = re.compile(r"(Mo|Tu|We|Th|Fr|Sa|Su)[a-z]*day\W+(\d+):(\d+)\s*-\s*(\d+):(\d+)")


def opening_hours(stored: object) -> str:
    """Hours as stored, or from Yelp's table, `{"Monday": "8:0-22:0"}`. Unknown ones are empty."""
    text = str(stored).strip() if isinstance(stored, str | dict) else ""
    if not text.startswith("{"):
        return text
    # After a semicolon, a day's rule would cancel the small hours of the night before.
    return ", ".join(_day(*found) for found in _YELP_DAY.findall(text))


def _day(day: str, *clock: str) -> str:
    opens, closes = ("{:0>2}:{:0>2}".format(*clock[at : at + 2]) for at in (0, 2))
    return f"{day} {opens}-{'24:00' if closes == '00:00' else closes}"
