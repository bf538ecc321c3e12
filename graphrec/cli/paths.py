"""`graphrec similar` and `graphrec paths`."""

from typing import Annotated

import typer

from graphrec.cli.options import EnvFileOption, FormatOption, KOption, MappingOption, open_graph
from graphrec.cli.output import Format, print_rows
from graphrec.errors import InputError

commands = typer.Typer()
paths = typer.Typer(help="List, count and weigh meta paths.", no_args_is_help=True)
commands.add_typer(paths, name="paths")

PathOption = Annotated[
    str, typer.Option("--path", metavar="PATH", help="A meta path, such as U-P-C-P.")
]
TargetArgument = Annotated[
    str | None, typer.Argument(help="The id or the name at the path's end.  [default: every node]")
]


@commands.command()
def similar(
    id: Annotated[
        str | None, typer.Argument(help="The id or the name of the node that the path starts at.")
    ] = None,
    path: Annotated[
        str, typer.Option("--path", metavar="PATH", help="A symmetric meta path.")
    ] = "U-P-U",
    k: KOption = 10,
    everyone: Annotated[bool, typer.Option("--all", help="List the peers of every node.")] = False,
    write: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="With --all, store the peers as relationships."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Only peers that meet it, as in price<=2."),
    ] = None,
    within: Annotated[
        float | None, typer.Option(metavar="KM", help="Only places this close to the one named.")
    ] = None,
    near: Annotated[
        str | None, typer.Option(metavar="LAT,LON", help="Measure --within from here instead.")
    ] = None,
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """List the PathSim peers of one node, or of all. Needs no trained model."""
    if everyone == (id is not None):
        raise InputError("Name one node, or pass --all for every node's peers.")
    if write is not None and not everyone:
        raise InputError("--write stores every node's peers. Pass --all instead of an id.")
    if everyone and (within is not None or near is not None):
        raise InputError("--within and --near apply to one place's peers, and not to --all.")
    with open_graph(env_file, mapping) as graph:
        if id is not None:
            rows = graph.similar(id, path, k, where=where or (), within=within, near=near)
        else:
            rows = graph.pathsim(path, k, where=where or (), write=write)
    if write is None:
        print_rows(rows, format)


@paths.command("list")
def list_paths(
    length: Annotated[int, typer.Option("--length", help="The most steps.")] = 3,
    source: Annotated[
        str | None, typer.Option("--from", metavar="TYPE", help="Only from this node type.")
    ] = None,
    target: Annotated[
        str | None, typer.Option("--to", metavar="TYPE", help="Only to this node type.")
    ] = None,
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """List the graph's paths, with their estimated size and cost."""
    with open_graph(env_file, mapping) as graph:
        print_rows(graph.paths(length, source, target), format)


@paths.command()
def count(
    source: Annotated[str, typer.Argument(help="The id or the name at the path's start.")],
    path: PathOption,
    target: TargetArgument = None,
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Count the instances between two nodes, for each atomic path."""
    with open_graph(env_file, mapping) as graph:
        print_rows(graph.path_instances(source, target, path=path), format)


@paths.command()
def cypher(
    path: PathOption,
    source: Annotated[
        str | None,
        typer.Argument(help="The id or the name at the path's start.  [default: every node]"),
    ] = None,
    target: TargetArgument = None,
    peers: Annotated[
        bool, typer.Option("--similar", help="Print the query behind `similar SOURCE` instead.")
    ] = False,
    k: KOption = 10,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Print a query that counts a path, to paste into Neo4j Browser."""
    if peers and (source is None or target is not None):
        raise InputError("--similar takes one id: the node whose peers are wanted.")
    with open_graph(env_file, mapping) as graph:
        if peers and source is not None:
            query = graph.similar_cypher(source, path, k)
        else:
            query = graph.path_cypher(path, source, target)
    typer.echo(query.encode())
