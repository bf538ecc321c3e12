"""What a load found and did."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Tally:
    added: int
    already_there: int


@dataclass(frozen=True)
class Private:
    """How many of the given places the privacy rules protect."""

    homes: int
    sensitive: int
    """Other than homes."""


@dataclass(frozen=True, repr=False)
class LoadReport:
    tallies: dict[str, Tally]
    """By what was given: `check-ins`, `places`, `friendships`, `events`, `items`."""
    first_day: date | None
    last_day: date | None
    readings: list[str]
    """How each column was read."""
    dry_run: bool
    private: Private | None = None

    def __repr__(self) -> str:
        added = "to add" if self.dry_run else "added"
        lines = self.readings + [
            f"{name.capitalize()}: {tally.added:,} {added}, {tally.already_there:,} already there."
            for name, tally in self.tallies.items()
        ]
        if private := self.private:
            lines.append(
                f"Homes: {private.homes:,}. Other sensitive places: {private.sensitive:,}."
            )
        if self.first_day:
            lines.append(f"Dates: {self.first_day} to {self.last_day}.")
        if self.dry_run:
            lines.append("This was a dry run: nothing was written.")
        return "\n".join(lines)
