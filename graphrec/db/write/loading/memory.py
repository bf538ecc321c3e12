"""What a graph remembers of its loads, as lists on the layout node."""

from collections.abc import Sequence

from graphrec.db.client.cypher import quote, template
from graphrec.db.client.marks import LAYOUT_LABEL
from graphrec.db.client.runner import Runner

RATING_SCALES, POI_ATTRIBUTES = "rating_scales", "poi_attributes"


def remembered(runner: Runner, name: str) -> list[str]:
    return list(runner.read(template("load/remembered", layout=LAYOUT_LABEL), name=name)[0][0])


def remember(runner: Runner, name: str, values: Sequence[str]) -> None:
    if values:
        query = template("load/remember", layout=LAYOUT_LABEL, name=quote(name))
        runner.write(query, values=list(values))
