"""The `graphrec` command. It mounts the `commands` of every module in this package."""

import atexit
import errno
import gc
import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from graphrec import cli
from graphrec.cli.output import tell
from graphrec.errors import GraphrecError, InputError, UnavailableError

FAILED, BAD_INPUT, UNAVAILABLE, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141

_SECTIONS = {
    "Get started": ("demo", "load", "init", "train", "evaluate"),
    "Ask": ("recommend", "similar", "audience", "forecast", "paths"),
    "Deliver": ("publish", "unpublish", "serve"),
}
_LAST_SECTION = "Maintain"


class _Root(TyperGroup):
    """Lists the commands by purpose, and turns each failure into a message and an exit code."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, left), default=0)
        for title, names in (*_SECTIONS.items(), (_LAST_SECTION, sorted(left))):
            rows = [
                (name.ljust(width), left.pop(name).get_short_help_str(200))
                for name in names
                if name in left
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _failures_explained():  # --help and --version print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _failures_explained():
            return super().invoke(ctx)


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`, which is no fault
        _drop_unwritten_output()
        raise typer.Exit(PIPE_CLOSED) from None
    except (GraphrecError, OSError, MemoryError, KeyboardInterrupt) as failure:
        message, code = _explain(failure)
        tell(f"graphrec: {message}")
        _drop_unwritten_output()
        raise typer.Exit(code) from None


def _explain(failure: BaseException) -> tuple[str, int]:
    match failure:
        case KeyboardInterrupt():
            return "Interrupted. It is safe to run the command again.", INTERRUPTED
        case MemoryError():
            return "Out of memory. Close other programs, or use a larger machine.", FAILED
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "The disk is full. Free some space, and run the command again.", FAILED
        case OSError(filename=name, strerror=reason) if name:
            return f"Cannot use {name}: {reason}. Check the path and its permissions.", FAILED
        case InputError():
            return str(failure), BAD_INPUT
        case UnavailableError():
            return str(failure), UNAVAILABLE
    return str(failure), FAILED


def _drop_unwritten_output() -> None:
    """Python flushes stdout on exit, and would report a failed write once more."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"graphrec {version('graphrec')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Recommend places from a graph in Neo4j, and say why."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_Root,
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,  # markup would swallow the brackets of a meta path
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for found in pkgutil.iter_modules(cli.__path__):
        module = importlib.import_module(f"{cli.__name__}.{found.name}")
        if hasattr(module, "commands"):
            app.add_typer(module.commands)
    return app


def _skip_last_collection() -> None:
    # PyTorch's compiler reports each of its objects that is left uncollected as a leak.
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    # Collecting garbage among the libraries' objects is a third of a short command's time.
    gc.set_threshold(5000)
    atexit.register(_skip_last_collection)
    build_app()(prog_name="graphrec")
