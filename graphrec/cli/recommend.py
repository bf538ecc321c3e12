"""`graphrec recommend` and `graphrec audience`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import graphrec
from graphrec.cli.options import (
    ClusterOption,
    EnvFileOption,
    FormatOption,
    KOption,
    MappingOption,
    open_graph,
    using_cluster,
)
from graphrec.cli.output import Format, print_rows
from graphrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

commands = typer.Typer()

OfflineOption = Annotated[
    bool, typer.Option("--offline", help="Use the model's own histories, and no database.")
]


@commands.command()
def recommend(
    users: Annotated[list[str] | None, typer.Argument(metavar="USER...")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="List places for every user.")] = False,
    k: KOption = 10,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add a reason, the score's shares and instances.")
    ] = False,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When: a local or zoned time, or now.")
    ] = None,
    near: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Where the user is.")] = None,
    within: Annotated[
        float | None, typer.Option(metavar="KM", help="Only places this close to --near.")
    ] = None,
    category: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this category, or those below it."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="POI", help="Leave out this place.")
    ] = None,
    only: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only the places listed in this file.")
    ] = None,
    revisits: Annotated[
        bool, typer.Option("--revisits", help="Also list places where the user has been.")
    ] = False,
    offline: OfflineOption = False,
    format: FormatOption = Format.TABLE,
    cluster: ClusterOption = None,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """List the best places for some users, or for all."""
    if everyone == bool(users):
        raise InputError("Name one or more users, or pass --all.")
    options: dict[str, Any] = {"at": at, "near": near, "within": within, "category": category}
    options |= {"exclude": exclude or (), "only": only, "revisits": revisits, "explain": explain}
    with using_cluster(cluster), _served(offline, env_file, mapping) as model:
        pages = (
            model.recommend_all(k, **options)
            if everyone
            else [model.recommend(users, k, **options)]
        )
        print_rows(map(readable, pages) if explain and format == Format.TABLE else pages, format)


@commands.command()
def audience(
    poi: str,
    k: KOption = 100,
    slot: Annotated[str | None, typer.Option(help="Such as weekend_evening.")] = None,
    holdout: Annotated[
        float, typer.Option(metavar="PART", help="Mark this part, such as 0.1, as a control group.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Chooses the control group.")] = 0,
    offline: OfflineOption = False,
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """List the users most likely to visit a place for the first time."""
    with _served(offline, env_file, mapping) as model:
        print_rows(model.audience(poi, k, slot=slot, holdout=holdout, seed=seed), format)


def readable(rows: "pd.DataFrame") -> "pd.DataFrame":
    """An explanation cut down to fit a terminal: the largest shares, and one instance."""

    def largest(shares: dict[str, float]) -> str:
        named = list(shares.items())
        named[3:] = [("the rest", sum(share for _, share in named[3:]))] if named[3:] else []
        return ", ".join(f"{name} {share:+.2f}" for name, share in named)

    def first(found: list[dict[str, Any]]) -> str:
        return f"{found[0]['path']}: {' / '.join(found[0]['nodes'])}" if found else ""

    shown = rows.assign(shares=rows["shares"].map(largest), instances=rows["instances"].map(first))
    return shown.drop(columns=["category"])


@contextmanager
def _served(
    offline: bool, env_file: Path | None, mapping: Path | None
) -> Iterator["graphrec.Model"]:
    from graphrec.store.kept import current

    path = current()  # without a model, there is no reason to start a server
    if offline:
        yield graphrec.load_model(path)
    else:
        with open_graph(env_file, mapping) as graph:
            yield graphrec.load_model(path, graph)
