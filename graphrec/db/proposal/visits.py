"""Guess which links from users to places are visits, saves and dismissals, and what they hold."""

from collections.abc import Sequence
from typing import Any

from graphrec.db.mapping import time_expressions
from graphrec.db.mapping.parts import value_of
from graphrec.db.mapping.settling import FEWEST_MIDNIGHTS
from graphrec.db.proposal import clues, values
from graphrec.db.proposal.clues import says
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.filters import OF_LINKS, compared, propose_where
from graphrec.db.proposal.survey import Route, Survey
from graphrec.errors import DatabaseError, UnavailableError

FEW_VISITS = 100
_NOUNS = {"visited": "visit", "saved": "save", "dismissed": "dismissal"}


def meanings(survey: Survey, routes: Sequence[Route]) -> dict[Route, str]:
    """What each route that is taken means. The visits come first, and there is always one."""
    named = {route: _meaning(route.names()) for route in routes}
    visits = [route for route in routes if named[route] == "visited"]
    unknown = [it for it in routes if not named[it] and not says(it.names(), clues.NOT_VISITS)]
    unknown = [route for route in unknown if survey.is_shared(route)] or unknown
    counted = sum(route.links for route in visits)
    for route in sorted(unknown, key=lambda it: not values.times(survey.of_links(it)))[:1]:
        is_timed = values.times(survey.of_links(route))
        if route.links > counted and (is_timed or counted < FEW_VISITS):
            visits.append(route)
    visits = visits or [it for it in routes if named[it] != "dismissed"][:1] or [routes[0]]
    others = {it: means for it, means in named.items() if means and it not in visits}
    return dict.fromkeys(visits, "visited") | others


def write_visits(
    survey: Survey, draft: Proposal, routes: Sequence[Route], taken: dict[Route, str]
) -> None:
    for route, means in taken.items():
        draft.gap()
        draft.guess(f"A {_NOUNS[means]} is {route}: {route.links:,} of them.")
        entries = route.entries() | _properties(survey, draft, route, means)
        where = propose_where(survey, draft, route.pattern("it"), OF_LINKS)
        kinds = _kinds(survey, draft, route) if means == "visited" else {}
        for kind, conditions in (kinds or {means: []}).items():
            said = {
                "where": where + conditions or None,
                "means": None if kind == "visited" else kind,
            }
            draft.table("[[visits]]", entries | said)
    for route in routes:
        if route not in taken:
            draft.gap()
            draft.doubt(f"whether {route} is a visit too. If so, take this and give it a weight.")
            time = next(iter(values.times(survey.of_links(route))), None)
            draft.table("[[visits]]", route.entries() | {"time": time}, active=False)


def write_time_zone(survey: Survey, draft: Proposal, visit: Route) -> None:
    samples = survey.of_links(visit)
    for name in values.times(samples)[:1]:
        is_placed = values.location(survey.of_nodes(visit.target))
        if values.is_utc(samples[name][0]) and not (is_placed or _are_dates(survey, visit, name)):
            draft.gap()
            draft.doubt("the time zone. Times are in UTC, and no place has coordinates to tell it.")
            draft.table("", {"timezone": "Europe/Paris"}, active=False)


def _meaning(name: str) -> str | None:
    if says(name, clues.DISMISSALS):
        return "dismissed"
    if says(name, clues.SAVES):
        return "saved"
    return "visited" if says(name, clues.VISITS) and not says(name, clues.NOT_VISITS) else None


def _kinds(survey: Survey, draft: Proposal, route: Route) -> dict[str, list[str]]:
    """Where a property tells visits from saves or dismissals, the condition for each."""
    for name in values.statuses(survey.of_links(route)):
        found: dict[str | None, list[str]] = {}
        for value in sorted(map(str, survey.values(route.pattern("it"), name))):
            # Under a name such as `status`, "rejected" or "not paid" is no opinion of the place.
            is_fault = says(value, r"reject\w*|not|hidden|block\w*") and says(name, "status|state")
            found.setdefault(None if is_fault else _meaning(value), []).append(value)
        visited = found.pop("visited", None) or found.get(None)
        others = {kind: words for kind, words in found.items() if kind}
        if visited and others and "`" not in name:
            draft.guess(f"Its {name!r} tells a visit from a save or a dismissal.")
            kinds = {"visited": visited} | others
            return {kind: [compared(name, "=", words)] for kind, words in kinds.items()}
    return {}


def _properties(survey: Survey, draft: Proposal, route: Route, means: str) -> dict[str, Any]:
    samples = survey.of_links(route)
    entries: dict[str, Any] = {}
    times = values.times(samples)
    for name in times:
        if (are_dates := _are_dates(survey, route, name)) is None:
            draft.doubt(f"whether {name!r} is its time. Some of its values are no times.")
            continue
        entries = {"time": name, "dates": are_dates or None}
        if are_dates:
            draft.guess(f"Every {name!r} is at midnight, so they are dates, with no time of day.")
        if len(times) > 1:
            draft.doubt(f"which of {', '.join(map(repr, times))} is its time. This takes {name!r}.")
        break
    if means != "visited":
        return entries
    if not entries:
        draft.guess("It has no time, so paths through slots and `next` drop out.")
    if rating := values.rating(samples):
        name, lowest = rating
        entries |= {"rating": name, "liked_from": lowest if lowest % 1 else int(lowest)}
        draft.guess(f"A {name!r} below {lowest:g} is no sign of liking.")
    if (count := values.count(samples)) and count not in entries.values():
        entries["count"] = count
        draft.guess(f"Its {count!r} says how many visits it stands for.")
    return entries


def _are_dates(survey: Survey, route: Route, name: str) -> bool | None:
    """Whether the times are all at midnight. None if some cannot be read."""
    time = time_expressions.temporal(value_of("it", name))
    clock = "time IS :: LOCAL DATETIME NOT NULL | ZONED DATETIME NOT NULL"
    is_midnight = time_expressions.is_midnight("time")

    def share(test: str) -> float:
        condition = f"any(time IN [{time}] WHERE CASE WHEN {clock} THEN {test} END)"
        return survey.share(route.pattern("it"), condition)

    try:
        if share(f"NOT {is_midnight}"):
            return False
        return share(is_midnight) * route.links >= FEWEST_MIDNIGHTS
    except UnavailableError:
        raise
    except DatabaseError:
        return None
