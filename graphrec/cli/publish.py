"""`graphrec publish` and `unpublish`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphrec.cli.options import (
    ClusterOption,
    EnvFileOption,
    MappingOption,
    ScreensKOption,
    open_graph,
    using_cluster,
    with_list_options,
)
from graphrec.cli.output import tell

if TYPE_CHECKING:
    from graphrec.db.write.publishing.lists import ListCounts

commands = typer.Typer()

JsonOption = Annotated[bool, typer.Option("--json", help="Print a summary as JSON.")]


@commands.command()
@with_list_options
def publish(
    k: ScreensKOption = None,
    *,
    similar: Annotated[
        bool, typer.Option("--similar", help="Also link each place to those most like it.")
    ] = False,
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Also store place vectors, with a vector index.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and write nothing.")] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Accept another database's model, or another home's lists."),
    ] = False,
    as_json: JsonOption = False,
    cluster: ClusterOption = None,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
    **options: Any,
) -> None:
    """Write each user's recommendations into the graph."""
    import graphrec

    with using_cluster(cluster), open_graph(env_file, mapping) as graph:
        model = graphrec.load_model(graph.home, graph=graph)
        report = graph.publish(
            model, k, similar=similar, vectors=vectors, dry_run=dry_run, force=force, **options
        )
    tell(f"Model {report.model}.")
    _tell_lists(f"Recommendations, as {report.type}", report.recommended)
    if report.similar:
        _tell_lists("Similar places", report.similar)
    if report.vectors is not None:
        tell(f"Vectors: {report.vectors:,}.")
    if dry_run:
        tell("This was a dry run: nothing was written.")
    if as_json:
        typer.echo(json.dumps(asdict(report)))


@commands.command()
def unpublish(
    as_json: JsonOption = False, env_file: EnvFileOption = None, mapping: MappingOption = None
) -> None:
    """Delete all that graphrec published, and nothing else."""
    with open_graph(env_file, mapping) as graph:
        removed = graph.unpublish()
    tell(f"Deleted {removed.relationships:,} relationships and {removed.vectors:,} vectors.")
    if as_json:
        typer.echo(json.dumps(asdict(removed)))


def _tell_lists(title: str, counts: "ListCounts") -> None:
    tell(
        f"{title}: {counts.replaced:,} lists replaced, {counts.unchanged:,} unchanged, "
        f"{counts.removed:,} removed; {counts.relationships:,} relationships in all."
    )
