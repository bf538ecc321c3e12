"""`graphrec load`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphrec.cli.options import EnvFileOption, MappingOption, open_graph
from graphrec.cli.output import plain, tell
from graphrec.errors import InputError

commands = typer.Typer()


def _file(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=help)


@commands.command()
def load(
    checkins: Annotated[Path | None, _file("--checkins", "user, poi, and time or count.")] = None,
    pois: Annotated[Path | None, _file("--pois", "poi, and name, lat, lon, category.")] = None,
    friends: Annotated[Path | None, _file("--friends", "user, friend.")] = None,
    events: Annotated[Path | None, _file("--events", "user, item, behavior, time.")] = None,
    items: Annotated[Path | None, _file("--items", "The items to forecast for.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=NAME", help="Name or number a column, as in user=uid."),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The layout of a well-known data set.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For zoned times without coordinates.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 03/04/2012.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of files that are not Unicode.")
    ] = None,
    skip_bad_rows: Annotated[
        Path | None, _file("--skip-bad-rows", "Go on past bad rows, and list them here.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and write nothing.")] = False,
    accept_unfinished: Annotated[
        bool,
        typer.Option(
            "--accept-unfinished", help="Keep what a load that was cut short had written."
        ),
    ] = False,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Add check-ins, places, friends or shopping events to the graph."""
    files = (checkins, pois, friends, events, items)
    if accept_unfinished and dry_run:
        raise InputError("--accept-unfinished writes to the graph. Leave out --dry-run.")
    if not any(files) and not accept_unfinished:
        raise InputError(
            "Nothing to load. Give --checkins, --pois, --friends, --events or --items."
        )
    columns = dict(_role_and_name(choice) for choice in column or ())
    with open_graph(env_file, mapping) as graph:
        if accept_unfinished:
            tell(f"Unfinished loads accepted: {graph.accept_unfinished()}.")
        if any(files):
            report = graph.load(
                *files,
                columns=columns,
                preset=preset,
                timezone=timezone,
                day_first=day_first,
                encoding=encoding,
                skip_bad_rows=skip_bad_rows,
                dry_run=dry_run,
            )
            typer.echo(plain(str(report)))


def _role_and_name(choice: str) -> tuple[str, str]:
    role, equals, name = choice.partition("=")
    if not equals:
        raise InputError(f"--column {choice}: write it as ROLE=NAME, such as user=customer_id.")
    return role, name
