"""`graphrec forget`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from graphrec.cli.options import EnvFileOption, MappingOption, open_graph
from graphrec.cli.output import tell
from graphrec.errors import InputError

commands = typer.Typer()


@commands.command()
def forget(
    users: Annotated[
        list[str] | None, typer.Argument(metavar="[USER]...", help="The people's ids.")
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Ids, one on each line or in a user column."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a summary as JSON.")] = False,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Remove people from the models and the graph, for good."""
    from graphrec.inputs import read_ids

    if not (users or file):
        raise InputError("Name the people to forget, or a file of their ids with --from.")
    people = list(dict.fromkeys([*(users or ()), *(read_ids(file, "user") if file else ())]))
    with open_graph(env_file, mapping) as graph:
        result = graph.forget(people)
    named = repr(people[0]) if len(people) == 1 else f"{result.found:,} of {len(people):,} people"
    if result.deleted:
        tell(f"Deleted {named} from the graph, with {result.relationships:,} relationships.")
    elif result.found:
        tell(
            f"Deleted {result.relationships:,} relationships that were published for {named}. "
            "graphrec now ignores what they did, but it did not load this graph, so delete them "
            "there yourself."
        )
    if missing := len(people) - result.found:
        absent = f"{named} is" if len(people) == 1 else f"{missing:,} of the ids are"
        tell(f"{absent} not in the graph. Their old rows will be left out of any later load.")
    tell(f"Saved models that held them, and no longer do: {result.models}.")
    if as_json:
        typer.echo(json.dumps(asdict(result)))
