"""Lists as the service sends them, made for many requests in one pass of the pipeline."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from graphrec.data.ids import UNKNOWN
from graphrec.data.relations import POI
from graphrec.data.snapshot import Snapshot
from graphrec.errors import DatabaseError, GraphrecError
from graphrec.model import Model
from graphrec.pipeline.criteria import Criteria
from graphrec.pipeline.here_and_now import HereAndNow, at_moments
from graphrec.pipeline.lists import Pipeline
from graphrec.pipeline.request import ListRequest
from graphrec.pipeline.screens import resolved
from graphrec.service.replies import Row, encoded, records, rows_of

_MOMENT = ("at", "near")


class Question(NamedTuple):
    """A request for one list. Equal questions have equal answers."""

    user: str | None
    options: tuple[tuple[str, Hashable], ...]
    """Every keyword of `Model.recommend` that the client gave."""
    cost: float

    def request(self) -> ListRequest:
        options: dict[str, Any] = dict(self.options)
        return ListRequest(self.user, **options)


class Grade(NamedTuple):
    """What the metrics tell of a list."""

    source: str
    length: str

    @classmethod
    def of(cls, rows: Sequence[Row], k: int) -> "Grade":
        if not rows:
            return cls("none", "empty")
        return cls(rows[0]["source"], "short" if len(rows) < k else "full")


class Listed(NamedTuple):
    rows: bytes
    """As JSON."""
    places: tuple[str, ...]
    grade: Grade
    reads_clock: bool
    is_first_page: bool


class _Checked(NamedTuple):
    question: Question
    user: str
    criteria: Criteria


def answer_each(model: Model, questions: Iterable[Question]) -> dict[Question, Listed | Exception]:
    """A question's fault is its own outcome, and spoils no other. Neo4j's faults are raised."""
    alike: dict[Hashable, list[Question]] = defaultdict(list)
    for question in questions:
        apart_from_moment = (it[0] if it[0] in _MOMENT else it for it in question.options)
        alike[tuple(apart_from_moment)].append(question)
    model.follow(*(own[0].request() for own in alike.values()))
    pipeline = model.pipeline
    outcomes: dict[Question, Listed | Exception] = {}
    for own in alike.values():
        groups: dict[Hashable, list[_Checked]] = defaultdict(list)
        criteria = None
        for question in own:
            try:
                criteria = _criteria(pipeline, question, criteria)
                [user] = pipeline.users(question.request())
            except GraphrecError as error:
                outcomes[question] = error
            else:
                group = question if criteria.request.stands_alone else criteria.here_and_now.form
                groups[group].append(_Checked(question, user, criteria))
        for checked in groups.values():
            outcomes |= _outcomes(pipeline, checked)
    return outcomes


def all_rows(model: Model, request: ListRequest) -> tuple[list[Row], list[Grade]]:
    """The lists of a request that may name many users, or bring a history."""
    model.follow(request)
    pipeline, by_user = model.pipeline, defaultdict(list)
    rows = [row for page in pipeline.lists(request) for row in records(page)]
    for row in rows:
        by_user[row["user"]].append(row)
    asked = resolved(request, pipeline.screens)
    users = pipeline.users(asked)[: 1 if asked.together else None]
    grades = [Grade.of(by_user[user], asked.length) for user in users]
    return for_drawing(rows, model.snapshot), grades


def for_drawing(rows: list[Row], snapshot: Snapshot) -> list[Row]:
    """Add each place's position, and the names along each path."""
    places, names = snapshot.places, snapshot.places.name
    found = snapshot.pois.rows(row["poi"] for row in rows).tolist()
    for row, place in zip(rows, found, strict=True):
        row["lat"] = places.lat.item(place) if place != UNKNOWN else None
        row["lon"] = places.lon.item(place) if place != UNKNOWN else None
        for instance in row.get("instances") or ():
            instance["names"] = [
                (kind == POI and names[snapshot.pois.row(node)]) or node
                for kind, node in zip(instance["types"], instance["nodes"], strict=True)
            ]
    return rows


def _criteria(pipeline: Pipeline, question: Question, alike: Criteria | None) -> Criteria:
    """`alike` is of a question that differs only in its user and its moment."""
    if alike is None or alike.request.stands_alone:
        return pipeline.criteria(question.request())
    moment: dict[str, Any] = {name: it for name, it in question.options if name in _MOMENT}
    if not moment:
        return alike
    request = replace(alike.request, **moment)
    here_and_now = HereAndNow.of(request, pipeline.evidence.network)
    return replace(alike, request=request, here_and_now=here_and_now)


def _outcomes(pipeline: Pipeline, group: list[_Checked]) -> dict[Question, Listed | Exception]:
    try:
        return dict(zip((it.question for it in group), _lists(pipeline, group), strict=True))
    except DatabaseError:
        raise
    except Exception as error:
        if len(group) == 1:
            return {group[0].question: error}
    return {it.question: _outcomes(pipeline, [it])[it.question] for it in group}


def _lists(pipeline: Pipeline, group: list[_Checked]) -> list[Listed]:
    users = [it.user for it in group]
    query = at_moments(pipeline.source.query(users), [it.criteria.here_and_now for it in group])
    columns = pipeline.answer(group[0].criteria, query, users)
    rows = for_drawing(rows_of(pipeline.plain(columns, users)), query.world)
    starts = columns["user"].searchsorted(range(len(users) + 1)).tolist()
    return [
        _listed(rows[start:stop], it.criteria.request)
        for it, start, stop in zip(group, starts, starts[1:], strict=False)
    ]


def _listed(rows: list[Row], request: ListRequest) -> Listed:
    places = tuple(row["poi"] for row in rows)
    grade = Grade.of(rows, request.length)
    return Listed(encoded(rows), places, grade, request.reads_clock, not request.offset)
