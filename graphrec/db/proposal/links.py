"""Guess the links other than visits: between users, to categories, and to further node types."""

from collections.abc import Sequence

from graphrec.data.derived import BUILT_IN
from graphrec.data.relations import POI
from graphrec.db.mapping.parts import Node
from graphrec.db.proposal import clues, values
from graphrec.db.proposal.clues import says
from graphrec.db.proposal.draft import Proposal, key
from graphrec.db.proposal.filters import OF_LINKS, OF_NODES, propose_where
from graphrec.db.proposal.nodes import id_of, name_of
from graphrec.db.proposal.survey import Route, Survey
from graphrec.paths.parse import LABELS

_SOCIAL = {
    "blocks": "parts two users",
    "follows": "is one way, and two users who follow each other are friends",
    "friends": "is a friendship, stored once or both ways",
}


def write_social(survey: Survey, draft: Proposal, user: str) -> list[Route]:
    routes = [route for route in survey.direct if route.source == route.target == user]
    routes.sort(
        key=lambda it: (not says(it.names(), r"(friend|follow|block)\w*"), -it.links),
    )
    taken: dict[str, Route] = {}
    for route in routes:
        draft.gap()
        if (table := _social_table(survey, route)) is None or table in taken:
            draft.doubt(f"whether {route} is a friendship, a follow or a block.")
            continue
        taken[table] = route
        draft.guess(f"{route} {_SOCIAL[table]}.")
        # Whatever the state of a block is called, it is safer to heed it.
        faults = OF_NODES if table == "blocks" else OF_LINKS
        where = propose_where(survey, draft, route.pattern("it"), faults)
        draft.table(f"[{table}]", {"type": route.hop.type, "where": where or None})
    return list(taken.values())


def _social_table(survey: Survey, route: Route) -> str | None:
    name = route.names()
    if says(name, clues.BLOCKS):
        return "blocks"
    if says(name, clues.FOLLOWS):
        return "follows"
    if says(name, clues.NOT_FRIENDS):
        return None
    if says(name, clues.FRIENDS):
        return "friends"
    # Whatever it is called, a link that is mostly returned is a tie. Only returned ones will count.
    returned = f"EXISTS {{ {route.hop.pattern('(other)', '', '(one)')} }}"
    return "follows" if survey.share(route.pattern("", "one", "other"), returned) > 0.5 else None


def choose_categories(survey: Survey, user: str, poi: str) -> Route | str | None:
    """The route to the places' categories, or else the property that holds them."""
    routes = [it for it in survey.direct if it.source == poi and it.target not in (user, poi)]
    routes = sorted((it for it in routes if survey.of_nodes(it.target)), key=lambda it: -it.links)
    names = values.holding(survey.of_nodes(poi), lambda it: not values.is_flag(it))
    for clue in (clues.MAIN_CATEGORIES, clues.CATEGORIES, clues.TAGS):
        found: list[Route | str] = [it for it in routes if says(it.target, clue)]
        found += [it for it in routes if says(it.names(), clue)]
        found += [it for it in clues.saying(names, clue) if not (routes and says(it, "id"))]
        if found:
            return found[0]
    return None


def write_categories(
    survey: Survey, draft: Proposal, poi: str, found: Route | str | None
) -> list[Route]:
    draft.gap()
    if isinstance(found, Route):
        return _category_nodes(survey, draft, found)
    if found is None:
        draft.doubt("the categories. Without them, graphrec cannot tell a home or a clinic.")
        return []
    texts = [value for value in survey.of_nodes(poi)[found] if values.is_text(value)]
    marks = "|;," if found.endswith("s") else "|;"
    separator = next((mark for mark in marks if any(mark in text for text in texts)), None)
    draft.guess(f"A place's categories are in its {found!r}.")
    draft.table("[categories]", {"property": found, "separator": separator})
    return []


def _category_nodes(survey: Survey, draft: Proposal, route: Route) -> list[Route]:
    label = route.target
    # Names come before ids, since the privacy rules know a home or a clinic by its name.
    name = name_of(survey, label) or id_of(survey, label, f"{clues.CATEGORIES}|label|nom\\w*")
    name = name or next(iter(survey.of_nodes(label)))
    entries = route.entries() | {"label": label, "id": name}
    draft.guess(f"A place's categories are {route}, by their {name!r}.")
    parents = [each for each in survey.direct if each.source == each.target == label][:1]
    if not survey.is_id(label, name):
        draft.guess("Some share a name or lack one, so they are merged by name, without parents.")
        entries["by_name"], parents = True, []
    for parent in parents:
        downward = clues.DOWNWARD.fullmatch(clues.phrase(parent.names()))
        draft.guess(f"{parent} points to the {'narrower' if downward else 'wider'} category.")
        entries["parent"] = {"type": parent.hop.type, "direction": "in" if downward else "out"}
    draft.table("[categories]", entries)
    return [route, *parents]


def write_further(
    survey: Survey, draft: Proposal, ends: dict[str, str], known: Sequence[Route]
) -> list[Route]:
    """Node types that several users or places share, such as a brand, and links between places."""
    routes = _further_routes(survey, ends, known)
    names, used = {relation.name for relation in BUILT_IN}, []
    for label in sorted({route.target for route in routes}):
        draft.gap()
        kind = ends.get(label) or (f"{label}_" if label in LABELS.values() else label)
        if label in ends:
            draft.guess("Paths may follow the links between places.")
        elif (found := id_of(survey, label, clues.NAMES)) is None:
            draft.doubt(f"the id of the {label!r} nodes, so no path can use them.")
            continue
        else:
            draft.guess(f"Paths may pass through the {label!r} nodes.")
            where = propose_where(survey, draft, Node(label=label).pattern("it"), OF_NODES) or None
            draft.table(f"[nodes.{key(kind)}]", {"label": label, "id": found, "where": where})
        own = [route for route in routes if route.target == label]
        for route in own:
            wishes = [label.lower()] if len(own) == 1 and label not in ends else []
            name = _unused([*wishes, route.hop.type.lower()], names)
            entries = {"source": ends[route.source], "target": kind} | route.entries()
            entries |= {"direction": "both"} if label in ends else {}
            entries["where"] = propose_where(survey, draft, route.pattern("it"), OF_LINKS) or None
            draft.table(f"[relations.{key(name)}]", entries)
            names.add(name)
            used.append(route)
    return used


def _further_routes(survey: Survey, ends: dict[str, str], known: Sequence[Route]) -> list[Route]:
    spoken_for = {*ends, *(label for it in known for label in (it.target, *it.middles()))}
    routes = [it for it in survey.direct if it.source == it.target and ends.get(it.source) == POI]
    # Of two labels at the far end of the same links, the rarer says more.
    for route in sorted(survey.direct, key=lambda it: (-it.links, survey.sizes[it.target])):
        twins = [it.target for it in routes if (it.source, it.hop) == (route.source, route.hop)]
        if (
            route.source in ends
            and all(survey.are_apart(route.target, label) for label in (*spoken_for, *twins))
            and (ends[route.source] == POI or not says(route.target, clues.INTIMATE))
            and survey.is_shared(route)
        ):
            routes.append(route)
    return routes


def _unused(wishes: Sequence[str], taken: set[str]) -> str:
    numbered = [f"{wishes[-1]}_{number}" for number in range(2, len(taken) + 3)]
    return next(name for name in (*wishes, *numbered) if name not in taken)
