"""Check the options of a load. One that would do nothing is an error."""

import io
import zoneinfo
from collections.abc import Sequence

from graphrec.data.clock import TimeKind
from graphrec.errors import InputError
from graphrec.inputs.columns import ATTRIBUTE, is_chosen, listing
from graphrec.inputs.readers import Reader
from graphrec.inputs.roles import LAYOUTS
from graphrec.inputs.rows import Sheet

_POI_COLUMNS = ("poi", "name", "lat", "lon", "categories", "hours")


def choices_by_kind(choices: dict[str, str], kinds: list[str]) -> dict[str, dict[str, str]]:
    """A name holds in each input that has it. A number or a value holds in the first alone."""
    chosen: dict[str, dict[str, str]] = {kind: {} for kind in kinds}
    for key, choice in sorted(choices.items(), key=lambda item: "." in item[0]):
        scope, _, role = key.rpartition(".")
        is_value = choice.startswith("--value ")
        fitting = [kind for kind in kinds if scope in ("", kind) and role in LAYOUTS[kind].roles]
        if not fitting:
            roles = dict.fromkeys(role for kind in kinds for role in LAYOUTS[kind].roles)
            raise InputError(
                f"--{'value' if is_value else 'column'}: {key!r} is not a role here. Choose from "
                f"{', '.join(roles)}, or name the input too, as in {kinds[0]}.{next(iter(roles))}."
            )
        for kind in fitting[:1] if choice.isdecimal() or is_value else fitting:
            chosen[kind][role] = choice
    return chosen


def check_choices_exist(choices: dict[str, str], sheets: list[Sheet]) -> None:
    for key, choice in choices.items():
        asked = [s for s in sheets if s.wanted.chosen.get(key.rpartition(".")[2]) == choice]
        if choice and asked and not any(is_chosen(choice, sheet.header) for sheet in asked):
            raise InputError(
                f"--column {key}={choice}: {asked[0].source.name} has no such column. "
                f"Its columns are: {listing(asked[0].header)}."
            )


def check_roles_exist(sheets: list[Sheet], roles: dict[str, str]) -> None:
    """Refuse each option that lacks the role which it is about."""
    for option, role in roles.items():
        if not any(role in sheet.positions for sheet in sheets):
            cure = f"no column is read as the {role}. Name it with --column {role}=NAME."
            if role.startswith(ATTRIBUTE):
                header = next((sheet.header for sheet in sheets if sheet.kind == "pois"), None)
                cure = "it names a column of --pois" + (
                    f", which has only {listing(header)}." if header else ". Give that file too."
                )
            raise InputError(f"{option} would do nothing: {cure}")


def check_time_options(reader: Reader, timezone: str | None, is_timed: bool) -> None:
    kinds = reader.time_kinds
    if is_timed and not kinds:  # a night without visits
        return
    if reader.utc and TimeKind.LOCAL not in kinds:
        raise InputError("--utc would do nothing: no time of day lacks its zone. Leave it out.")
    if timezone and TimeKind.ZONED not in kinds:
        cure = "Leave it out."
        if TimeKind.LOCAL in kinds:
            cure = "If they are UTC, pass --utc. If they are the clock at the place, leave it out."
        raise InputError(
            f"--timezone would do nothing: it gives UTC and epoch times their local hour, and "
            f"the times here have no zone. {cure}"
        )


def checked_attributes(names: Sequence[str]) -> tuple[str, ...]:
    kept = tuple(dict.fromkeys(n.strip() for n in ([names] if isinstance(names, str) else names)))
    if taken := [name for name in kept if name in _POI_COLUMNS]:
        raise InputError(f"--attribute {taken[0]}: that is a role, and is kept without the option.")
    return kept


def checked_zone(name: str | None) -> str | None:
    if name is None:
        return None
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() not in zones:
        raise InputError(f"--timezone: {name!r} is not a zone. Give one like America/New_York.")
    return zones[name.lower()]


def check_encoding(name: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name or "utf-8")
    except LookupError as error:
        raise InputError(f"--encoding: {name!r} is unknown. Give one like cp1252.") from error
