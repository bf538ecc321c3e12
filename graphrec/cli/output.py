"""What the command line shows: rows on stdout, and progress and messages on stderr."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING

from graphrec.cli import formats
from graphrec.runtime.progress import Progress

if TYPE_CHECKING:
    import pandas as pd
    import rich.progress


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tell(message: str) -> None:
    """Print a message that is not a result."""
    print(formats.plain(message), file=sys.stderr, flush=True)


def print_rows(
    rows: "pd.DataFrame | Iterable[pd.DataFrame]", format: Format | str = Format.TABLE
) -> None:
    """Print a frame, or blocks of one as they arrive, in UTF-8."""
    import pandas as pd

    write = {Format.TABLE: formats.as_table, Format.CSV: formats.as_csv}.get(
        Format(format), formats.as_json
    )
    on_terminal = sys.stdout.isatty()
    for text in write([rows] if isinstance(rows, pd.DataFrame) else rows):
        if on_terminal:
            print(formats.plain(text), end="", flush=True)
        else:
            sys.stdout.flush()
            sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


class TerminalProgress(Progress):
    """Shows bars while stderr is a terminal, and notes always."""

    # A terminal has room for one live display, so all instances share it.
    _lock = threading.Lock()
    _bars: "rich.progress.Progress | None" = None

    @contextmanager
    def task(self, description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        with self._lock:
            bars = TerminalProgress._bars = TerminalProgress._bars or _new_bars()
            task = bars.add_task(formats.plain(description), total=total)
            bars.start()
        try:
            yield lambda amount: bars.advance(task, amount)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    TerminalProgress._bars = None

    def note(self, message: str) -> None:
        tell(message)


def _new_bars() -> "rich.progress.Progress":
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True, markup=False, emoji=False, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # piped rows must not be drawn above the bars
    )
