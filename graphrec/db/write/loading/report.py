"""What a load found and did."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Tally:
    added: int
    already_there: int


@dataclass(frozen=True, repr=False)
class LoadReport:
    tallies: dict[str, Tally]
    """By what was given: `check-ins`, `places`, `friendships`, `events`, `items`."""
    first_day: date | None
    last_day: date | None
    readings: list[str]
    """How each column was read."""
    dry_run: bool

    def __repr__(self) -> str:
        added = "to add" if self.dry_run else "added"
        lines = self.readings + [
            f"{name.capitalize()}: {tally.added:,} {added}, {tally.already_there:,} already there."
            for name, tally in self.tallies.items()
        ]
        if self.first_day:
            lines.append(f"Dates: {self.first_day} to {self.last_day}.")
        if self.dry_run:
            lines.append("This was a dry run: nothing was written.")
        return "\n".join(lines)
