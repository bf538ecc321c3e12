"""`graphrec load`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphrec.cli.formats import plain
from graphrec.cli.options import EnvFileOption, MappingOption, open_graph
from graphrec.cli.output import tell
from graphrec.errors import InputError

commands = typer.Typer()


def _files(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=help)


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@commands.command(context_settings={"allow_extra_args": True})
def load(
    context: typer.Context,
    checkins: Annotated[
        list[str] | None, _files("--checkins", "user, poi, and time, count or rating.")
    ] = None,
    pois: Annotated[
        list[str] | None, _files("--pois", "poi, and name, lat, lon, category, hours.")
    ] = None,
    friends: Annotated[list[str] | None, _files("--friends", "user, friend.")] = None,
    events: Annotated[list[str] | None, _files("--events", "user, item, behavior, time.")] = None,
    items: Annotated[list[str] | None, _files("--items", "The items to forecast for.")] = None,
    column: Annotated[
        list[str] | None, _text("ROLE=NAME", "Name or number a column, as in user=uid.")
    ] = None,
    value: Annotated[
        list[str] | None, _text("ROLE=VALUE", "One value for every row, as in behavior=buy.")
    ] = None,
    attribute: Annotated[
        list[str] | None, _text("NAME", "Keep this column of --pois as a property.")
    ] = None,
    preset: Annotated[str | None, _text("NAME", "The layout of a well-known data set.")] = None,
    timezone: Annotated[str | None, _text("ZONE", "For zoned times without coordinates.")] = None,
    utc: Annotated[bool, typer.Option("--utc", help="Times without a zone are UTC.")] = False,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 03/04/2012.")
    ] = None,
    rating_scale: Annotated[str | None, _text("LOW-HIGH", "Such as 1-5, 0-10 or -1..1.")] = None,
    category_separator: Annotated[
        str | None, _text("TEXT", "Between a place's categories, or 'space' or 'none'.")
    ] = None,
    subcategory_separator: Annotated[
        str | None, _text("TEXT", "Between a category and the one below it, or 'none'.")
    ] = None,
    encoding: Annotated[str | None, _text("NAME", "Of files that are not Unicode.")] = None,
    skip_bad_rows: Annotated[
        Path | None, _files("--skip-bad-rows", "Go on past bad rows, and list them here.")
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
    """Add check-ins, places, friends or shopping events to the graph.

    Each FILE may also be a folder or a pattern in quotes, and each option for one may be repeated.
    """
    files = (checkins or None, pois or None, friends or None, events or None, items or None)
    if context.args:
        raise InputError(
            f"{context.args[0]} belongs to no option. Repeat the option for each file, or put a "
            "pattern in quotes, as in --checkins 'visits/*.csv'."
        )
    if accept_unfinished and dry_run:
        raise InputError("--accept-unfinished writes to the graph. Leave out --dry-run.")
    if not any(files) and not accept_unfinished:
        raise InputError(
            "Nothing to load. Give --checkins, --pois, --friends, --events or --items."
        )
    columns = _by_role("--column", column, "ROLE=NAME, such as user=customer_id")
    values = _by_role("--value", value, "ROLE=VALUE, such as behavior=buy")
    with open_graph(env_file, mapping) as graph:
        if accept_unfinished:
            tell(f"Unfinished loads accepted: {graph.accept_unfinished()}.")
        if any(files):
            report = graph.load(
                *files,
                columns=columns,
                values=values,
                attributes=attribute,
                preset=preset,
                timezone=timezone,
                utc=utc,
                day_first=day_first,
                rating_scale=rating_scale,
                category_separator=category_separator,
                subcategory_separator=subcategory_separator,
                encoding=encoding,
                skip_bad_rows=skip_bad_rows,
                dry_run=dry_run,
            )
            typer.echo(plain(str(report)))


def _by_role(flag: str, choices: list[str] | None, form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for choice in choices or ():
        role, equals, text = choice.partition("=")
        if not equals:
            raise InputError(f"{flag} {choice}: write it as {form}.")
        if found.setdefault(role, text) != text:
            raise InputError(f"{flag} gives the {role} twice. Load files that differ one by one.")
    return found
