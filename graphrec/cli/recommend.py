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
    ScreensKOption,
    open_graph,
    using_cluster,
    with_list_options,
)
from graphrec.cli.output import Format, print_rows
from graphrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

commands = typer.Typer()


@commands.command()
@with_list_options
def recommend(
    users: Annotated[list[str] | None, typer.Argument(metavar="USER...")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="List places for every user.")] = False,
    k: ScreensKOption = None,
    *,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use the model's own histories, and no database.")
    ] = False,
    format: FormatOption = Format.TABLE,
    cluster: ClusterOption = None,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
    **options: Any,
) -> None:
    """List the best places for some users, or for all."""
    needs_no_user = any(options[name] for name in ("like", "taste", "screen"))
    if everyone == bool(users) and (everyone or not needs_no_user):
        raise InputError("Name one or more users, or pass --all, --like or --taste.")
    with using_cluster(cluster), _served(offline, env_file, mapping) as model:
        pages = (
            model.recommend_all(k, **options)
            if everyone
            else [model.recommend(users or None, k, **options)]
        )
        is_cut = options["explain"] and format == Format.TABLE
        print_rows(map(readable, pages) if is_cut else pages, format)


@commands.command()
def audience(
    poi: str,
    k: KOption = 100,
    slot: Annotated[str | None, typer.Option(help="Such as weekend_evening.")] = None,
    holdout: Annotated[
        float, typer.Option(metavar="PART", help="Mark this part, such as 0.1, as a control group.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Chooses the control group.")] = 0,
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """List the users most likely to visit a place for the first time."""
    with _served(False, env_file, mapping) as model:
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
        yield graphrec.load_model(path, mapping=mapping)
    else:
        with open_graph(env_file, mapping) as graph:
            yield graphrec.load_model(path, graph)
