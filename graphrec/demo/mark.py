"""A mark on a home folder that holds the synthetic city, so that whatever shows it can say so."""

from pathlib import Path

_MARK = "synthetic"


def mark_synthetic(home: Path) -> None:
    (home / _MARK).write_text("The city in this folder is made up: `graphrec demo` generated it.\n")


def is_synthetic(home: Path) -> bool:
    return (home / _MARK).exists()
