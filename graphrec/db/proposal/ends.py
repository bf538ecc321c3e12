"""Guess who the users and the places are."""

from math import log10

from graphrec.db.proposal import clues, values
from graphrec.db.proposal.clues import says
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.survey import Route, Survey
from graphrec.errors import MappingError

MOST_BY_SHAPE = 8
CLOSE = 1.5
"""A reading that scores within this of the best is named as a rival."""


def choose_ends(survey: Survey, draft: Proposal) -> list[Route]:
    """Every route from the likeliest users to the likeliest places, the best first."""
    routes = [route for route in survey.routes() if route.links]
    if not routes:
        raise MappingError(
            "No relationship joins two labels in this graph, so nothing can be a visit. Check "
            "NEO4J_URI and NEO4J_DATABASE, or fill the graph with `graphrec load`."
        )
    scores = {route: _by_content(survey, route) for route in routes}
    best_score = float("-inf")
    for route in sorted(routes, key=lambda route: -scores[route]):
        if scores[route] + MOST_BY_SHAPE >= best_score - CLOSE:  # or else it cannot matter
            scores[route] += _by_shape(survey, route)
            best_score = max(best_score, scores[route])
    # Of two labels on the same nodes, the rarer says more.
    ranked = sorted(routes, key=lambda it: (-scores[it], survey.sizes[it.source]))
    best = ranked[0]
    ours = [route for route in ranked if (route.source, route.target) == (best.source, best.target)]
    if rivals := [it for it in ranked if it not in ours and scores[it] >= scores[best] - CLOSE]:
        draft.gap()
        draft.doubt(
            f"which nodes are the users and the places. This takes {best}, "
            f"but it could be {' or '.join(map(str, rivals[:3]))}."
        )
    if not survey.is_shared(best):
        draft.gap()
        draft.doubt(f"what to recommend. Hardly any {best.target!r} has more than one user.")
    return ours


def _by_shape(survey: Survey, route: Route) -> int:
    """What has one user is an order or a post, and no item."""
    return 6 * survey.is_shared(route) + 2 * survey.fans_out(route)


def _by_content(survey: Survey, route: Route) -> float:
    source, target, names = route.source, route.target, route.names()
    located = [bool(values.location(survey.of_nodes(end))) for end in (source, target)]
    samples = survey.of_links(route)
    last = route.hop.steps()[-1] if route.hop.through else route.hop
    groups = f"{clues.CATEGORIES}|{clues.TAGS}"
    return (
        2 * (says(source, clues.USERS) - says(target, clues.USERS))
        + 2 * (says(target, clues.ITEMS) - says(source, clues.ITEMS))
        - 2 * (says(source, groups) + says(target, groups))
        + 2 * (says(names, clues.VISITS) - says(names, f"{clues.NOT_VISITS}|{clues.DISMISSALS}"))
        + 2 * (located[1] - located[0])
        + 3 * bool(values.times(samples))
        + 2 * bool(values.rating(samples) or values.count(samples))
        + log10(route.links)
        + sum(min(log10(survey.sizes[end]), 2) for end in (source, target))
        + (last.direction == "out")
        + (route.hop.direction == "out") / 2
        - 1.5 * len(route.middles())
    )
