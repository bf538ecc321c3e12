"""Read all the inputs of one load."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from graphrec.errors import InputError
from graphrec.inputs import options
from graphrec.inputs.categories import Separators
from graphrec.inputs.columns import ATTRIBUTE, Wanted
from graphrec.inputs.matching import count_unmatched
from graphrec.inputs.parts import Input
from graphrec.inputs.places import PlaceRecords
from graphrec.inputs.presets import preset_named
from graphrec.inputs.ratings import THUMBS, Scale
from graphrec.inputs.readers import Reader
from graphrec.inputs.rejects import Rejects
from graphrec.inputs.roles import LAYOUTS
from graphrec.inputs.rows import Sheet, title_of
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
    values: Mapping[str, str | int | float] | None = None,
    attributes: Sequence[str] | None = None,
    preset: str | None = None,
    timezone: str | None = None,
    utc: bool = False,
    day_first: bool | None = None,
    rating_scale: str | None = None,
    category_separator: str | None = None,
    subcategory_separator: str | None = None,
    encoding: str | None = None,
    rejects: str | os.PathLike[str] | None = None,
    known_scales: Sequence[str] = (),
) -> Tables:
    """Read and check files or DataFrames. The first bad row raises an `InputError`.

    Each input is a DataFrame, a file, a folder, a pattern such as `visits/*.csv`, or a list.

    Args:
        columns: By role, a column's name, its number from 1, or "" to leave the role out.
            A role such as `pois.name` speaks of one input alone.
        values: By role, one value for every row.
        attributes: Further columns of the POIs to keep.
        preset: The name of a well-known data set.
        timezone: The zone for zoned times at places without coordinates.
        utc: Times without a zone are UTC, and not the clock at the place.
        day_first: How to read 03/04/2012. By default, other dates in the input must show it.
        rating_scale: Such as "1-5". By default, the ratings must show it.
        category_separator: What stands between a place's categories, or "none".
        subcategory_separator: What stands between a category and the one below it, or "none".
        encoding: Of text files that are not Unicode.
        rejects: Skip bad rows, and list them in this file.
        known_scales: The scales of the ratings that were loaded before.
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
    zone = options.checked_zone(timezone or known.timezone)
    options.check_encoding(encoding)
    kept = options.checked_attributes(attributes or ())
    choices = {role.strip().lower(): str(name).strip() for role, name in (columns or {}).items()}
    constants = {}
    for key, value in (values or {}).items():
        if key.strip().lower() in choices:
            raise InputError(f"--column and --value both give the {key}. Leave one of them out.")
        choices[key.strip().lower()] = name = f"--value {key}={value}"
        constants[name] = str(value).strip()
    sheets = {}
    for kind, chosen in options.choices_by_kind(choices, list(given)).items():
        own = {name: value for name, value in constants.items() if name in chosen.values()}
        wanted = Wanted(LAYOUTS[kind], chosen, known, encoding, own, kept if kind == "pois" else ())
        sheets[kind] = Sheet.open_all(given[kind], wanted)
    every = [sheet for own in sheets.values() for sheet in own]
    options.check_choices_exist(choices, every)
    options.check_roles_exist(
        every,
        {f"--attribute {name}": ATTRIBUTE + name for name in kept}
        | ({"--rating-scale": "rating"} if rating_scale else {})
        | ({"--category-separator": "category"} if category_separator else {})
        | ({"--subcategory-separator": "category"} if subcategory_separator else {}),
    )

    reader = Reader(
        Rejects(rejects, " Mend the row, or pass --skip-bad-rows FILE."),
        day_first,
        utc,
        Scale.parse(rating_scale) if rating_scale else None,
        [Scale.parse(scale) for scale in known_scales if scale != THUMBS],
        PlaceRecords(Separators(category_separator, subcategory_separator)),
        [line for own in sheets.values() for line in _readings(own)],
    )
    read = {kind: getattr(reader, kind)(own) for kind, own in sheets.items()}
    options.check_time_options(
        reader, timezone, is_timed=bool({"checkins", "events"} & read.keys())
    )
    mismatch = _check_references(read, sheets, reader.readings)
    read |= {"pois": reader.places.table(reader.readings), "items": reader.all_items()}
    return Tables(
        **read,
        timezone=zone,
        readings=reader.readings,
        attributes=kept,
        rating_scale=reader.scale,
        mismatch=mismatch,
    )


def _readings(sheets: list[Sheet]) -> list[str]:
    """One line for the files that are read alike."""
    alike = defaultdict(list)
    for sheet in sheets:
        alike[sheet.reading()].append(sheet)
    return [title_of(own) + reading for reading, own in alike.items()]


def _check_references(
    read: dict[str, pd.DataFrame], sheets: dict[str, list[Sheet]], readings: list[str]
) -> str:
    """Say how well the inputs meet on their ids, and return `Tables.mismatch`."""
    mismatch = ""
    for activity, role, other in _REFERENCES:
        if activity not in read or not len(read.get(other, ())):
            continue
        ids, listed = read[activity][role], pd.concat(column for _, column in read[other].items())
        own, theirs = title_of(sheets[activity]), title_of(sheets[other])
        unmatched = count_unmatched(ids, own, listed, theirs)
        if unmatched and unmatched == ids.nunique():
            problem = (
                f"No {'visited place' if role == 'poi' else role} of {own} is in {theirs}: its ids "
                f"are like {ids.iloc[0]!r}, and those are like {listed.iloc[0]!r}."
            )
            readings.append(problem)
            mismatch = problem if role == "poi" else mismatch
        elif unmatched and role == "poi":
            readings.append(f"Visited places that are not in {theirs}: {unmatched:,}.")
    return mismatch
