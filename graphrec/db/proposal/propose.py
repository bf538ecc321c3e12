"""Propose a whole mapping."""

from collections.abc import Sequence

from graphrec.data.derived import BUILT_IN
from graphrec.data.relations import POI, USER
from graphrec.db.client.marks import read_marks
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.tables import Published
from graphrec.db.proposal import clues
from graphrec.db.proposal.clues import says
from graphrec.db.proposal.draft import Proposal, key
from graphrec.db.proposal.survey import Route, Survey
from graphrec.db.proposal.visits import choose_ends, write_visits
from graphrec.errors import MappingError
from graphrec.paths.parse import LABELS


def propose_mapping(runner: Runner) -> Proposal:
    draft = Proposal()
    if read_marks(runner).owned:
        draft.guess("graphrec loaded this graph itself, so it needs no mapping.")
        return draft
    survey = Survey(runner)
    routes = choose_ends(survey, draft)
    user, poi = routes[0].source, routes[0].target
    _time_zone(survey, draft, routes[0])
    _user(survey, draft, user)
    _poi(survey, draft, poi)
    used = write_visits(survey, draft, routes)
    used += _friends(survey, draft, user)
    categories = _categories(survey, draft, poi)
    used += categories
    used += _further(survey, draft, {user: USER, poi: POI}, [*routes, *used])
    _eligible(survey, draft, poi)
    _publish(draft, {name for route in used for name in route.hop.types()})
    return draft


def _id_of(survey: Survey, label: str, preferred: str = clues.IDS) -> str | None:
    """The likeliest property that every node has a value of its own in."""
    samples = survey.of_nodes(label)
    names = clues.holding(
        samples, lambda it: type(it) is str or (clues.is_number(it) and not it % 1)
    )
    own = {"id", *(f"{clues.phrase(label)}{gap}id" for gap in ("", " "))}
    names.sort(
        key=lambda it: (
            not says(it, preferred),
            clues.phrase(it) not in own,
            not says(it, clues.IDS),
        )
    )
    return next((name for name in names if survey.is_id(label, name)), None)


def _node(survey: Survey, draft: Proposal, label: str, role: str) -> dict[str, object]:
    names = list(survey.of_nodes(label))
    if (found := _id_of(survey, label)) is None:
        raise MappingError(
            f"The {role} seem to be the {label!r} nodes, but none of their properties "
            f"({', '.join(map(repr, names)) or 'they have none'}) is on all of them and unique. "
            "Give each an id."
        )
    draft.gap()
    draft.guess(f"The {role} are the {survey.sizes[label]:,} {label!r} nodes, by their {found!r}.")
    if not says(found, clues.IDS) and (flawed := clues.saying(names, clues.IDS)):
        draft.doubt(f"whether {flawed[0]!r} is the real id. It is missing or repeated on some.")
    return {"label": label, "id": found}


def _user(survey: Survey, draft: Proposal, label: str) -> None:
    entries, names = _node(survey, draft, label, "users"), survey.property_names(label)
    opt_outs = [name for name in names if clues.OPT_OUTS.search(clues.phrase(name))]
    for name in opt_outs[:1]:
        draft.guess(f"{name!r} keeps a person out of audiences and published lists.")
        entries["opt_out"] = name
    for name in opt_outs[1:] + [it for it in names if clues.CONSENTS.search(clues.phrase(it))]:
        draft.doubt(f"what {name!r} means. graphrec heeds only the property named as `opt_out`.")
    draft.table("[user]", entries)


def _poi(survey: Survey, draft: Proposal, label: str) -> None:
    entries, samples = _node(survey, draft, label, "places"), survey.of_nodes(label)
    entries["name"] = next(
        iter(clues.saying(clues.holding(samples, clues.is_text), clues.NAMES)), None
    )
    entries["location"] = clues.location(samples)
    if not entries["location"]:
        draft.doubt(
            "where the places are. Name a point, or a latitude and a longitude, as `location`."
        )
    draft.table("[poi]", entries)


def _time_zone(survey: Survey, draft: Proposal, visit: Route) -> None:
    samples = survey.of_links(visit)
    is_utc = any(clues.is_utc(samples[name][0]) for name in clues.times(samples)[:1])
    if is_utc and not clues.location(survey.of_nodes(visit.target)):
        draft.gap()
        draft.doubt("the time zone. Times are in UTC, and no place has coordinates to tell it.")
        draft.table("", {"timezone": "Europe/Paris"}, active=False)


def _friends(survey: Survey, draft: Proposal, user: str) -> list[Route]:
    routes = [route for route in survey.direct if route.source == route.target == user]
    routes.sort(key=lambda route: (not says(route.names(), r"friend\w*"), -route.links))
    taken: list[Route] = []
    for table, clue, meaning in (
        ("blocks", clues.BLOCKS, "parts two users"),
        ("follows", clues.FOLLOWS, "is one way: those who follow each other are friends"),
        ("friends", clues.FRIENDS, "is a friendship, stored once or both ways"),
    ):
        found = [route for route in routes if says(route.names(), clue)]
        routes = [route for route in routes if route not in found[:1]]
        for route in found[:1]:
            draft.gap()
            draft.guess(f"{route} {meaning}.")
            draft.table(f"[{table}]", {"type": route.hop.type})
            taken.append(route)
    for route in routes:
        draft.gap()
        draft.doubt(f"whether {route} is a friendship, a follow or a block.")
    return taken


def _categories(survey: Survey, draft: Proposal, poi: str) -> list[Route]:
    draft.gap()
    routes = [
        route
        for route in survey.direct
        if route.source == poi != route.target
        and says(f"{route.names()} {route.target}", clues.CATEGORIES)
    ]
    routes.sort(key=lambda route: (not says(route.target, r"categor\w+"), -route.links))
    for route in routes:
        texts = clues.holding(survey.of_nodes(route.target), clues.is_text)
        # Names come before ids, since the privacy rules know a home or a clinic by its name.
        if name := next(iter(clues.saying(texts, clues.NAMES)), None) or _id_of(
            survey, route.target, clues.CATEGORIES
        ):
            return _category_nodes(survey, draft, route, name)
    samples = survey.of_nodes(poi)
    for name in sorted(
        clues.saying(samples, clues.CATEGORIES), key=lambda it: not says(it, r"categor\w+")
    )[:1]:
        texts = [value for value in samples[name] if clues.is_text(value)]
        marks = "|;," if name.endswith("s") else "|;"
        separator = next((mark for mark in marks if any(mark in text for text in texts)), None)
        draft.guess(f"A place's categories are in its {name!r}.")
        draft.table("[categories]", {"property": name, "separator": separator})
        return []
    draft.doubt("the places' categories. Without them, graphrec cannot tell a home or a clinic.")
    return []


def _category_nodes(survey: Survey, draft: Proposal, route: Route, name: str) -> list[Route]:
    label = route.target
    entries = route.hop.model_dump(exclude_unset=True) | {"label": label, "id": name}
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


def _further(
    survey: Survey, draft: Proposal, ends: dict[str, str], known: Sequence[Route]
) -> list[Route]:
    """Node types that several users or places share, such as a brand."""
    spoken_for = {*ends, *(route.target for route in known)}
    # A second label on some of the places must not turn their visits into a further relation.
    visiting = {route.hop.type for route in known if route.target in ends}
    routes = [
        route
        for route in survey.direct
        if route.source in ends
        and route.target not in spoken_for
        and route.hop.type not in visiting
        and route.links > survey.sizes[route.target]
    ]
    names, used = {relation.name for relation in BUILT_IN}, []
    for label in sorted({route.target for route in routes}):
        draft.gap()
        if (found := _id_of(survey, label, clues.NAMES)) is None:
            draft.doubt(f"the id of the {label!r} nodes, so no path can use them.")
            continue
        kind = f"{label}_" if label in LABELS.values() else label
        draft.guess(f"Paths may pass through the {label!r} nodes.")
        draft.table(f"[nodes.{key(kind)}]", {"label": label, "id": found})
        for route in (route for route in routes if route.target == label):
            name = _unused([label.lower(), route.hop.type.lower()], names)
            entries = {"source": ends[route.source], "target": kind}
            draft.table(
                f"[relations.{key(name)}]", entries | route.hop.model_dump(exclude_unset=True)
            )
            names.add(name)
            used.append(route)
    return used


def _unused(wishes: Sequence[str], taken: set[str]) -> str:
    numbered = [f"{wishes[-1]}_{number}" for number in range(2, len(taken) + 3)]
    return next(name for name in (*wishes, *numbered) if name not in taken)


def _eligible(survey: Survey, draft: Proposal, poi: str) -> None:
    samples, unless = survey.of_nodes(poi), {}
    for name in survey.property_names(poi):
        if all(map(clues.is_flag, samples.get(name, []))):
            if clues.CLOSED.fullmatch(clues.phrase(name)):
                unless[name] = [True, 1]
            elif clues.OPEN.fullmatch(clues.phrase(name)):
                unless[name] = [False, 0]
    if unless:
        draft.gap()
        draft.guess(f"Places that are closed by their {', '.join(map(repr, unless))} are kept out.")
        draft.table("[eligible]", {"unless": unless})


def _publish(draft: Proposal, read: set[str]) -> None:
    clashes = {role: f"GRAPHREC_{name}" for role, name in Published() if name in read}
    if clashes:
        draft.gap()
        draft.guess("graphrec reads the types that it would publish under, so it uses others.")
        draft.table("[publish]", clashes)
