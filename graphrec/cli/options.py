"""Options that several commands share. A command gives the default: `k: KOption = 10`."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import graphrec
from graphrec.cli.output import Format, TerminalProgress
from graphrec.pipeline.request import list_options
from graphrec.runtime.limits import MAX_K

if TYPE_CHECKING:
    from graphrec.graph import Graph

_KEYWORD = inspect.Parameter.KEYWORD_ONLY

FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")
]
K_OPTION = typer.Option("-k", min=1, max=MAX_K, help="The length of each list.")
KOption = Annotated[int, K_OPTION]
ScreensKOption = Annotated[
    int | None, typer.Option("-k", min=1, max=MAX_K, help="The length of each list.  [default: 10]")
]
"""Without it, a screen may give the length."""
EnvFileOption = Annotated[
    Path | None,
    typer.Option(
        "--env-file",
        metavar="FILE",
        help="A file that sets NEO4J_URI and the login, such as Aura's credentials file.",
    ),
]
MappingOption = Annotated[
    Path | None,
    typer.Option(
        "--mapping",
        metavar="FILE",
        help="The mapping of your graph.  [default: graphrec.toml, if present]",
    ),
]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Do the heavy work on this Dask scheduler."),
]


def using_cluster(address: str | None) -> AbstractContextManager[None]:
    return graphrec.on_cluster(address) if address else nullcontext()


def open_graph(env_file: Path | None = None, mapping: Path | None = None) -> "Graph":
    """Connect as the options say, with progress on stderr. Use the result in a `with` block."""
    from graphrec.graph import connect

    return connect(env_file=env_file, mapping=mapping, progress=TerminalProgress())


def with_list_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each option of a `ListRequest`, in place of its `**options`."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    flags = []
    for option in list_options():
        name, kind = f"--{option.name.replace('_', '-')}", option.flag or option.wire
        flag = typer.Option(name, metavar=option.metavar, help=option.help)
        annotation = Annotated[kind if kind is bool else kind | None, flag]  # type: ignore[valid-type]
        flags.append(
            inspect.Parameter(option.name, _KEYWORD, default=option.default, annotation=annotation)
        )
    first = [it for it in own if it.kind != _KEYWORD]
    parameters = [*first, *flags, *own[len(first) :]]
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    command.__annotations__ = {it.name: it.annotation for it in parameters}
    return command
