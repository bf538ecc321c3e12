"""Propose a whole mapping."""

from graphrec.data.relations import POI, USER
from graphrec.db.client.marks import read_marks
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.tables import Published
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.ends import choose_ends
from graphrec.db.proposal.links import (
    choose_categories,
    write_categories,
    write_further,
    write_social,
)
from graphrec.db.proposal.nodes import write_poi, write_user, write_words
from graphrec.db.proposal.survey import Survey
from graphrec.db.proposal.visits import meanings, write_time_zone, write_visits


def propose_mapping(runner: Runner) -> Proposal:
    draft = Proposal()
    if read_marks(runner).owned:
        draft.guess("graphrec loaded this graph itself, so it needs no mapping.")
        return draft
    survey = Survey(runner)
    routes = choose_ends(survey, draft)
    taken = meanings(survey, routes)
    main = max((route for route in taken if taken[route] == "visited"), key=lambda it: it.links)
    user, poi = main.source, main.target
    categories = choose_categories(survey, user, poi)
    write_time_zone(survey, draft, main)
    write_words(survey, draft, main)
    write_user(survey, draft, user)
    write_poi(survey, draft, poi, categories if isinstance(categories, str) else None)
    write_visits(survey, draft, routes, taken)
    used = [*taken, *write_social(survey, draft, user)]
    used += write_categories(survey, draft, poi, categories)
    used += write_further(survey, draft, {user: USER, poi: POI}, used)
    _publish(draft, {name for route in used for name in route.hop.types()})
    return draft


def _publish(draft: Proposal, read: set[str]) -> None:
    clashes = {role: f"GRAPHREC_{name}" for role, name in Published() if name in read}
    if clashes:
        draft.gap()
        draft.guess("graphrec reads the types that it would publish under, so it uses others.")
        draft.table("[publish]", clashes)
