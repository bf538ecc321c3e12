"""Read all the inputs of one load."""

import io
import os
import zoneinfo
from collections.abc import Mapping

import pandas as pd

from graphrec.errors import InputError
from graphrec.inputs.columns import Wanted, is_chosen
from graphrec.inputs.matching import check_spelling
from graphrec.inputs.presets import preset_named
from graphrec.inputs.readers import Reader
from graphrec.inputs.rejects import Rejects
from graphrec.inputs.roles import LAYOUTS
from graphrec.inputs.rows import Input, Sheet
from graphrec.inputs.tables import Tables

_REFERENCES = (
    ("checkins", "poi", "pois"),
    ("checkins", "user", "friends"),
    ("events", "item", "items"),
)


def read_tables(
    checkins: "Input | None" = None,
    pois: "Input | None" = None,
    friends: "Input | None" = None,
    events: "Input | None" = None,
    items: "Input | None" = None,
    *,
    columns: Mapping[str, str | int] | None = None,
    preset: str | None = None,
    timezone: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    rejects: str | os.PathLike[str] | None = None,
) -> Tables:
    """Read and check files or DataFrames. The first bad row raises an `InputError`.

    Args:
        columns: By role, a column's name, its number from 1, or "" to leave the role out.
            A role such as `pois.name` speaks of one input alone.
        preset: The name of a well-known data set.
        timezone: The zone for zoned times at places without coordinates.
        day_first: How to read 03/04/2012. By default, other dates in the input must show it.
        encoding: Of text files that are not Unicode.
        rejects: Skip bad rows, and list them in this file.
    """
    inputs = {
        "checkins": checkins,
        "events": events,
        "pois": pois,
        "friends": friends,
        "items": items,
    }
    given = {kind: source for kind, source in inputs.items() if source is not None}
    if not given:
        raise InputError(
            "Nothing to read. Give --checkins, --pois, --friends, --events or --items."
        )
    known = preset_named(preset)
    zone = _checked_zone(timezone or known.timezone)
    _check_encoding(encoding)
    choices = {role.strip().lower(): str(name).strip() for role, name in (columns or {}).items()}
    chosen = _choices_by_kind(choices, list(given))
    sheets = {
        kind: Sheet.open(source, Wanted(LAYOUTS[kind], chosen[kind], known, encoding))
        for kind, source in given.items()
    }
    _check_choices_exist(choices, sheets)

    reader = Reader(Rejects(rejects, " Mend the row, or pass --skip-bad-rows FILE."), day_first)
    reader.readings += [sheet.reading() for sheet in sheets.values()]
    read = {kind: getattr(reader, kind)(sheet) for kind, sheet in sheets.items()}
    for activity, role, listing in _REFERENCES:
        if activity in read and listing in read:
            listed = pd.concat(column for _, column in read[listing].items())
            names = sheets[activity].source.name, sheets[listing].source.name
            check_spelling(read[activity][role], names[0], listed, names[1])
    read |= {"pois": reader.all_pois(), "items": reader.all_items()}
    return Tables(**read, timezone=zone, readings=reader.readings)


def _choices_by_kind(choices: dict[str, str], kinds: list[str]) -> dict[str, dict[str, str]]:
    """A name holds in each input that has it. A bare number holds in the first input alone."""
    chosen: dict[str, dict[str, str]] = {kind: {} for kind in kinds}
    for key, choice in sorted(choices.items(), key=lambda item: "." in item[0]):
        scope, _, role = key.rpartition(".")
        fitting = [kind for kind in kinds if scope in ("", kind) and role in LAYOUTS[kind].roles]
        if not fitting:
            roles = dict.fromkeys(role for kind in kinds for role in LAYOUTS[kind].roles)
            raise InputError(
                f"--column: {key!r} is not a role here. Choose from {', '.join(roles)}, "
                f"or name the input too, as in {kinds[0]}.{next(iter(roles))}."
            )
        for kind in fitting[:1] if choice.isdecimal() else fitting:
            chosen[kind][role] = choice
    return chosen


def _check_choices_exist(choices: dict[str, str], sheets: dict[str, Sheet]) -> None:
    for key, choice in choices.items():
        role = key.rpartition(".")[2]
        sources = [s.source for s in sheets.values() if s.wanted.chosen.get(role) == choice]
        if choice and sources and not any(is_chosen(choice, s.header) for s in sources):
            raise InputError(
                f"--column {key}={choice}: {sources[0].name} has no such column. "
                f"Its columns are: {', '.join(map(repr, sources[0].header[:20]))}."
            )


def _checked_zone(name: str | None) -> str | None:
    if name is None:
        return None
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() not in zones:
        raise InputError(f"--timezone: {name!r} is not a zone. Give one like America/New_York.")
    return zones[name.lower()]


def _check_encoding(name: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name or "utf-8")
    except LookupError as error:
        raise InputError(f"--encoding: {name!r} is unknown. Give one like cp1252.") from error
