"""Progress reports. The library is silent; the command line passes in its own bars."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Receives the progress of long steps, and by default shows nothing."""

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Yield a function that advances this step by some amount, from any thread."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Tell the user something that is not a result."""


class _Logged(Progress):
    def note(self, message: str) -> None:
        logging.getLogger("graphrec").warning(message)


SILENT = Progress()
LOGGED = _Logged()
"""For what is news even to a quiet caller."""


def audible(progress: Progress) -> Progress:
    return LOGGED if progress is SILENT else progress
