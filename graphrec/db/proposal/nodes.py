"""Guess the tables for users and places: their ids, conditions and attributes, and the words."""

from collections.abc import Collection
from typing import Any

from graphrec.data.attributes import texts_of
from graphrec.data.conditions import parse_conditions
from graphrec.db.mapping.parts import Node, value_of
from graphrec.db.proposal import clues, values
from graphrec.db.proposal.clues import says
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.filters import OF_NODES, OF_OFFERS, OF_USERS, propose_where
from graphrec.db.proposal.survey import Route, Survey
from graphrec.errors import MappingError

MOST_ATTRIBUTES = 20


def id_of(survey: Survey, label: str, preferred: str = clues.IDS) -> str | None:
    """The likeliest property that every node has a value of its own in."""
    names = values.holding(
        survey.of_nodes(label), lambda it: type(it) is str or (values.is_number(it) and not it % 1)
    )
    own = {"id", *(f"{clues.phrase(label)}{gap}id" for gap in ("", " "))}
    names.sort(
        key=lambda it: (
            not says(it, preferred),
            clues.phrase(it) not in own,
            not says(it, clues.IDS),
            not says(it, clues.NAMES),
        )
    )
    return next((name for name in names if survey.is_id(label, name)), None)


def name_of(survey: Survey, label: str) -> str | None:
    texts = values.holding(survey.of_nodes(label), values.is_text)
    return next(iter(clues.saying(texts, clues.NAMES)), None)


def write_words(survey: Survey, draft: Proposal, visit: Route) -> None:
    label, names = visit.target, visit.names()
    is_place = says(label, clues.PLACES) or values.location(survey.of_nodes(label))
    own = clues.phrase(visit.hop.type)
    verbs = [verb for clue, verb in clues.VERBS.items() if says(names, clue)]
    verbs += [own] if says(own, r"\w\w+ed|wrote") and not visit.middles() and not is_place else []
    verb = next(iter(verbs), "visited" if is_place else "chose")
    item = "place" if says(label, clues.PLAIN_PLACES) else clues.phrase(label) or "item"
    if (item, verb) != ("place", "visited"):
        draft.gap()
        draft.guess(f'Reasons will speak of "the {item} that you {verb}".')
        draft.table("[words]", {"item": item, "verb": verb})


def write_user(survey: Survey, draft: Proposal, label: str) -> None:
    entries, pattern = _node(survey, draft, label, "users"), Node(label=label).pattern("it")
    names = list(survey.with_rare(pattern))
    opt_outs = [name for name in names if clues.OPT_OUTS.search(clues.phrase(name))]
    for name in opt_outs[:1]:
        draft.guess(f"{name!r} keeps a person out of audiences and published lists.")
        entries["opt_out"] = name
    consents = [name for name in names if clues.CONSENTS.search(clues.phrase(name))]
    for name in opt_outs[1:] + consents:
        draft.doubt(f"what {name!r} means. graphrec heeds only the property named as `opt_out`.")
    entries["where"] = propose_where(survey, draft, pattern, OF_USERS) or None
    found = _attributes(survey, label, {*_used(entries), *opt_outs, *consents})
    entries["attributes"] = _kept(draft, found, clues.INTIMATE, "they say too much about a person")
    draft.table("[user]", entries)


def write_poi(survey: Survey, draft: Proposal, label: str, category: str | None) -> None:
    """`category` is the property that holds the categories, if one does."""
    entries, pattern = _node(survey, draft, label, "places"), Node(label=label).pattern("it")
    samples = survey.with_rare(pattern)
    entries |= {"name": name_of(survey, label), "location": values.location(samples)}
    if not entries["location"] and says(label, clues.PLACES):
        draft.doubt(
            "where the places are. Name a point, or a latitude and a longitude, as `location`."
        )
    if hours := values.hours(samples):
        draft.guess(f"Their opening hours are in {hours!r}.")
    entries |= {"hours": hours, "where": propose_where(survey, draft, pattern, OF_NODES) or None}
    offered = Proposal(lines=[], guessed=draft.guessed, undecided=draft.undecided)
    eligible = {"where": propose_where(survey, offered, pattern, OF_OFFERS)}
    found = _attributes(survey, label, {*_used(entries), *_used(eligible), category})
    entries["attributes"] = _kept(draft, found, clues.TALLIES, "they may sum up later visits")
    draft.table("[poi]", entries)
    if offered.lines:
        draft.gap()
        draft.lines += offered.lines
    if eligible["where"]:
        draft.guess("The other places still teach, but they are never listed.")
        draft.table("[eligible]", eligible)


def _node(survey: Survey, draft: Proposal, label: str, role: str) -> dict[str, Any]:
    names = list(survey.of_nodes(label))
    if (found := id_of(survey, label)) is None:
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


def _used(entries: dict[str, Any]) -> set[str]:
    """The properties that a table names already."""
    names = {condition.name for condition in parse_conditions(entries.get("where") or ())}
    return names | {name for entry in entries.values() for name in texts_of(entry)}


def _attributes(survey: Survey, label: str, used: Collection[str | None]) -> list[str]:
    """The properties that sort nodes into kinds, the commonest first."""
    pattern = Node(label=label).pattern("it")
    samples = survey.with_rare(pattern)

    def varies(name: str) -> bool:
        if len({text.lower() for value in samples[name] for text in texts_of(value)}) > 1:
            return True
        is_set = f"{value_of('it', name)} IS NOT NULL"
        return values.is_flag(samples[name][0]) and survey.share(pattern, is_set) < 1

    names = [
        name
        for name, own in samples.items()
        if name not in used
        and not says(name, f"id|u?uid|key|ref|number|no|{clues.CONTACTS}")
        and values.describes(own)
        and varies(name)
    ]
    return sorted(sorted(names, key=lambda name: -len(samples[name]))[:MOST_ATTRIBUTES])


def _kept(draft: Proposal, names: list[str], clue: str, reason: str) -> list[str] | None:
    left = clues.saying(names, clue)
    if kept := [name for name in names if name not in left]:
        draft.guess(f"Ranking may use their {', '.join(map(repr, kept))}.")
    if left:
        draft.guess(f"Not under `attributes`, since {reason}: {', '.join(map(repr, left))}.")
    return kept or None
