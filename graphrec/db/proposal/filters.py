"""Guess the conditions that keep out what is deleted, cancelled, closed or not a real user."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from graphrec.data.conditions import parse_conditions
from graphrec.db.mapping.where import on_property, parameters_of
from graphrec.db.proposal import clues, values
from graphrec.db.proposal.draft import Proposal
from graphrec.db.proposal.survey import Survey

FEWEST_KEPT = 0.2
"""A condition that keeps less has probably been misread."""

_GONE = r"(soft )?deleted|removed|trashed|spam|fake|fraud\w*|test(er|ing)?|duplicate"
_STAGES = "requested|invited|returned|expired"
"""Sound links pass through these too, so the time of one is no fault."""


@dataclass(frozen=True)
class Faults:
    """Patterns for whole phrases."""

    plain: str
    """As the name of a flag or a time, or as the value of any property."""
    as_status: str = "(?!)"
    """As the name of a flag or a time, or as the value of a property that is called a status."""
    virtues: str = "(?!)"
    """As the name of a flag that must not be false."""


OF_NODES = Faults(_GONE, "draft|merged|rejected")
OF_USERS = Faults(
    f"{_GONE}|staff|bot|banned|suspended|deactivated",
    "admin(istrator)?|employee|moderator|internal|system|qa|demo|disabled|blocked|closed|inactive",
    "active|enabled",
)
OF_LINKS = Faults(
    rf"{_GONE}|cancell?ed( \w+)*|cancel(lation)?|no ?show|refunded|failed|"
    "declined|rejected|void(ed)?|abandoned",
    "pending|requested|invited|draft|expired|returned|unpaid|hidden|flagged|unfollowed|unsaved|"
    "revoked|blocked|waitlist(ed)?",
    "active|accepted|confirmed|completed|approved|published",
)
OF_OFFERS = Faults(
    "discontinued|(permanently|temporarily) closed|closed (permanently|temporarily|down)",
    "closed|inactive|archived|hidden|unlisted|unpublished|suspended|disabled|unavailable|pending",
    "open|active|published|visible|listed|available|enabled",
)


def propose_where(survey: Survey, draft: Proposal, pattern: str, faults: Faults) -> list[str]:
    """The conditions for what a pattern binds to `it`."""
    taken: list[str] = []
    for text in _candidates(survey, pattern, faults):
        conditions = parse_conditions([*taken, text])
        test = " AND ".join(on_property(condition, "it") for condition in conditions)
        if survey.share(pattern, test, **parameters_of(conditions)) < FEWEST_KEPT:
            draft.doubt(f"whether to add {text!r} to `where`. Few would be left.")
        else:
            taken.append(text)
    if taken:
        draft.guess(f"Only those with {' and '.join(map(repr, taken))} count.")
    return taken


def compared(name: str, operator: str, wanted: list[str]) -> str:
    """A condition's text."""
    quoted = (it if re.fullmatch(r"(?!(?i:null)$)[\w-]+", it) else _quoted(it) for it in wanted)
    return f"{_subject(name)}{operator}{'|'.join(quoted)}"


def _candidates(survey: Survey, pattern: str, faults: Faults) -> Iterator[str]:
    samples = {name: own for name, own in survey.with_rare(pattern).items() if "`" not in name}
    either = f"{faults.plain}|{faults.as_status}"
    flags, statuses = values.holding(samples, values.is_flag), values.statuses(samples)
    for name, own in samples.items():
        if name in flags:
            if _is_named(name, either):
                yield compared(name, "!=", ["true"])
            elif _is_named(name, faults.virtues):
                yield compared(name, "!=", ["false"])
        elif _is_named(name, f"(?!{_STAGES})({either})") and any(map(values.is_time, own)):
            # Some exports write a word or a zero in place of nothing.
            stand_ins = sorted({str(it) for it in own if it in ("NULL", 0)})
            yield compared(name, "=", stand_ins) if stand_ins else f"{_subject(name)} is null"
        elif name in statuses:
            clue = either if clues.says(name, clues.STATUSES) else faults.plain
            found = map(str, survey.values(pattern, name))
            if bad := sorted(it for it in found if re.fullmatch(clue, clues.phrase(it))):
                yield compared(name, "!=", bad)


def _is_named(name: str, clue: str) -> bool:
    before, after = "(is|was|date|time) ", " (at|on|date|time|ts|flag|account|user)"
    return bool(re.fullmatch(f"({before})?({clue})({after})?", clues.phrase(name)))


def _subject(name: str) -> str:
    return name if re.fullmatch(r"[a-z_]\w*", name) and name != "category" else f"`{name}`"


def _quoted(value: str) -> str:
    return f'"{value}"' if "'" in value else f"'{value}'"
