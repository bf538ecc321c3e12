"""Guess who the users and the places are, and what counts as a visit."""

import re
from collections.abc import Sequence

from graphrec.db.proposal import clues
from graphrec.db.proposal.clues import says
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.survey import Route, Samples, Survey
from graphrec.errors import MappingError

LIKED_FROM = {1: 0.5, 5: 3, 10: 6, 100: 60}
"""By the top of a rating's scale."""


def choose_ends(survey: Survey, draft: Proposal) -> list[Route]:
    """Every route from the likeliest users to the likeliest places, the best first."""
    scores = {
        route: _score(survey, route) for route in survey.routes() if route.source != route.target
    }
    if not scores:
        raise MappingError(
            "No relationship joins two labels in this graph, so nothing can be a visit. Check "
            "NEO4J_URI and NEO4J_DATABASE, or fill the graph with `graphrec load`."
        )
    ranked = sorted(scores, key=lambda route: (-scores[route], -route.links))
    best = ranked[0]
    ours = [route for route in ranked if (route.source, route.target) == (best.source, best.target)]
    if rivals := [
        route for route in ranked if route not in ours and scores[route] >= scores[best] - 1
    ]:
        draft.gap()
        draft.doubt(
            f"which nodes are the users and the places. This takes {best}, "
            f"but it could be {' or '.join(map(str, rivals[:3]))}."
        )
    return ours


def write_visits(survey: Survey, draft: Proposal, routes: Sequence[Route]) -> list[Route]:
    """Write each route as a visit, or offer it as one. Returns those that were taken."""
    possible = [route for route in routes if not says(route.names(), clues.NOT_VISITS)]
    taken = [route for route in possible if says(route.names(), clues.VISITS)]
    taken = taken or possible[:1] or list(routes[:1])
    for route in routes:
        draft.gap()
        samples = survey.of_links(route)
        entries = route.hop.model_dump(exclude_unset=True) | _entries(samples)
        if route in taken:
            draft.guess(f"A visit is {route}: {route.links:,} of them.")
            _remark_on(entries, samples, draft)
        else:
            draft.doubt(f"whether {route} is a visit too. If so, take this and give it a weight.")
        draft.table("[[visits]]", entries, active=route in taken)
    return taken


def _score(survey: Survey, route: Route) -> float:
    located = [bool(clues.location(survey.of_nodes(end))) for end in (route.source, route.target)]
    sizes = survey.sizes[route.source], survey.sizes[route.target]
    return (
        3 * (says(route.source, clues.USERS) - says(route.target, clues.USERS))
        + 3 * (says(route.target, clues.PLACES) - says(route.source, clues.PLACES))
        + 2 * (located[1] - located[0])
        + 2 * (says(route.names(), clues.VISITS) - says(route.names(), clues.NOT_VISITS))
        + 2 * bool(clues.times(survey.of_links(route)))
        + 2 * (route.links > max(sizes))  # many to many
        + (route.hop.direction == "out")
    )


def _entries(samples: Samples) -> dict[str, object]:
    numbers = clues.holding(samples, clues.is_number)
    counts = [
        name for name in numbers if all(re.fullmatch(clues.COUNTS, it) for it in clues.words(name))
    ]
    entries: dict[str, object] = {
        "time": next(iter(times := clues.times(samples)), None),
        "count": next(
            (name for name in counts if name not in times and says(name, clues.COUNTS)), None
        ),
    }
    for rating in clues.saying(numbers, clues.RATINGS)[:1]:
        top = max(clues.number(value) or 0 for value in samples[rating])
        if scale := min((scale for scale in LIKED_FROM if scale >= top), default=None):
            entries |= {"rating": rating, "liked_from": LIKED_FROM[scale]}
    return entries


def _remark_on(entries: dict[str, object], samples: Samples, draft: Proposal) -> None:
    times = clues.times(samples)
    if not times:
        draft.guess("It has no time, so paths through slots and `next` drop out.")
    elif len(times) > 1:
        draft.doubt(f"which of {', '.join(map(repr, times))} is its time. This takes the first.")
    if rating := entries.get("rating"):
        draft.guess(f"A {rating!r} below {entries['liked_from']} is no sign of liking.")
    if unused := sorted(samples.keys() - {*times, entries["count"], entries.get("rating")}):
        draft.guess(f"Not used, unless named under `attributes`: {', '.join(map(repr, unused))}.")
