"""Find a table's header, and decide which column plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from graphrec.errors import InputError
from graphrec.inputs.presets import PRESETS, Preset
from graphrec.inputs.roles import Layout, simplify

HEADER_SEARCH_ROWS = 100
ATTRIBUTE = "attribute "
"""Starts the role of a column that is kept as an attribute."""
_MAX_LISTED = 60

Records = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_row: int
    """The position of the first row of data."""
    in_file: bool = True


@dataclass(frozen=True)
class Wanted:
    """What to look for in one input."""

    layout: Layout
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The user's choices by role: a column's name, its number from 1, or empty for none."""
    preset: Preset = field(default_factory=Preset)
    encoding: str | None = None
    constants: Mapping[str, str] = field(default_factory=dict)
    """Further columns by name, each with one value for all rows."""
    attributes: Sequence[str] = ()

    @cached_property
    def _roles_by_name(self) -> dict[str, str]:
        roles = list(self.layout.roles.items())
        usual = {name: role for role, tiers in reversed(roles) for tier in tiers for name in tier}
        named = {role: name for role, name in self.chosen.items() if not name.isdecimal()}
        return usual | {simplify(name) or name: role for role, name in named.items() if name}

    @cached_property
    def _nameless(self) -> set[str | None]:
        """The roles that need no name in the header."""
        numbered = {role for role, name in self.chosen.items() if name.isdecimal()}
        return numbered | {self._roles_by_name.get(simplify(name)) for name in self.constants}

    def likeness(self, row: Sequence[str]) -> tuple[bool, int]:
        """Whether a row names every required column, and how many columns it names."""
        found = {self._roles_by_name.get(simplify(cell) or cell) for cell in row} - {None}
        return bool(found) and (found | self._nameless).issuperset(self.layout.required), len(found)

    def find_header(self, rows: Records) -> Header | None:
        """The row that names the most columns. Whatever is above it is a title."""
        rows = rows[:HEADER_SEARCH_ROWS]
        scores = [self.likeness(row) for row in rows]
        if not any(complete for complete, _ in scores):
            return None
        best = scores.index(max(scores))
        if scores[best][1] == 1 and _may_be_data(rows[best], rows[:best]):
            return None
        return Header([cell.strip() for cell in rows[best]], best + 1)

    def assume_header(self, rows: Records, source: str) -> Header:
        """Name the columns of a table in which `find_header` found nothing."""
        widths = [len(without_empty_end(row)) for row in rows[:HEADER_SEARCH_ROWS]]
        if not any(widths):
            raise InputError(f"{source} is empty. Check the export.")
        width = max(widths)
        first = next(row for row, cells in enumerate(widths) if cells >= min(2, width))
        if self._nameless.issuperset(self.layout.required):
            return Header([f"column {n + 1}" for n in range(width)], first, in_file=False)
        names = self.preset.headers.get(self.layout.kind, "").split()
        if names and max(map(len, rows)) >= len(names) and self.likeness(rows[first])[1] < 2:
            return Header(names, first, in_file=False)
        if self.layout.kind == "list" and width == 1:
            return Header([*self.layout.required], first, in_file=False)
        # Not usable, but `positions` can now show these names in its message.
        best = widths.index(width)
        if self.likeness(rows[best])[0]:
            raise InputError(
                f"{source}: cannot tell whether row {best + 1} is the header. Put the header "
                f"first, or give column numbers, as in --column {self.layout.required[0]}=1."
            )
        return Header([cell.strip() for cell in rows[best]], best + 1)

    def positions(self, names: Sequence[str], source: str, cure: str = "") -> dict[str, int]:
        """The position of each role's column."""
        simple = [simplify(name) for name in names]
        found: dict[str, int] = {}
        for role, choice in self.chosen.items():
            if matches := _chosen_positions(choice, names):
                found[role] = _only(matches, role, names, source)
        for role, tiers in self.layout.roles.items():
            if role not in found and self.chosen.get(role) != "":
                free = [n for n in range(len(names)) if n not in found.values()]
                by_tier = ([n for n in free if simple[n] in tier] for tier in tiers)
                if matches := next(filter(None, by_tier), []):
                    found[role] = _only(matches, role, names, source)
        for name in self.attributes:
            if matches := _chosen_positions(name, names):
                found[ATTRIBUTE + name] = matches[0]
        needed = [*self.layout.required]
        if found.keys() & {"lat", "lon"}:
            needed += ["lat", "lon"]
            found.pop("point", None)
        if self.layout.kind == "events" and "date" not in found:
            needed.append("time")
        for role in needed:
            if role not in found:
                raise InputError(
                    f"{source} has no column for the {role}. Its columns are: {listing(names)}. "
                    + (cure or self._cure(role))
                )
        return found

    def _cure(self, role: str) -> str:
        """What the user has not tried yet."""
        kind, choice = self.layout.kind, self.chosen.get(role)
        if kind in ("history", "list"):
            return f"Name one of them '{role}'."
        if choice:
            cure = f"None of them is {choice!r}: choose one that is, as {kind}.{role}."
            return cure + " If they should be more, save the file as CSV." * choice.isdecimal()
        if any(name.isdecimal() for name in self.chosen.values()):
            return f"Give its number too, with --column {role}=NUMBER."
        cure = f"Name it with --column {role}=NAME"
        if role in ("user", "behavior"):
            example = "buy" if role == "behavior" else "ID"
            cure += f", or give every row the same with --value {role}={example}"
        presets = [n for n, p in PRESETS.items() if kind in p.headers and p != self.preset]
        return f"{cure}. With no header, give each column's number (--column {role}=1)" + (
            f" or --preset {'|'.join(presets)}." if presets else "."
        )


def listing(names: Sequence[str]) -> str:
    """Names for a message, which shows wherever something is left out."""
    shown = [repr(name[:60] + "..." * (len(name) > 60)) for name in names[:_MAX_LISTED]]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return (", ".join(shown) or "none") + more


def _may_be_data(row: Sequence[str], above: Records) -> bool:
    """One familiar word is weak proof of a header: `Shop` is also a category."""
    width = len(without_empty_end(row))
    has_number = any(re.fullmatch(r"[\d.,-]+", cell.strip()) for cell in row)
    return has_number or any(len(without_empty_end(other)) >= width for other in above)


def without_empty_end(cells: Sequence[str]) -> list[str]:
    kept = list(cells)
    while kept and not kept[-1].strip():
        kept.pop()
    return kept


def is_chosen(choice: str, names: Sequence[str]) -> bool:
    return bool(_chosen_positions(choice, names))


def _chosen_positions(choice: str, names: Sequence[str]) -> list[int]:
    if choice.isdecimal():  # before names, since pandas calls unnamed columns 0, 1, ...
        return [int(choice) - 1] if 1 <= int(choice) <= len(names) else []
    exact = [n for n, name in enumerate(names) if name == choice != ""]
    return exact or [n for n, name in enumerate(names) if simplify(name) == simplify(choice) != ""]


def _only(matches: list[int], role: str, names: Sequence[str], source: str) -> int:
    if len(matches) > 1:
        rivals = " or ".join(f"{names[n]!r} (column {n + 1})" for n in matches[:5])
        rivals += f" or {len(matches) - 5:,} more" * (len(matches) > 5)
        raise InputError(
            f"{source}: the {role} could be {rivals}. Choose with --column {role}=NUMBER."
        )
    return matches[0]
