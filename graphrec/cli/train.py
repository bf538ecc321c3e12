"""`graphrec train`, `graphrec rollback` and `graphrec paths weights`."""

import json
from enum import StrEnum
from typing import Annotated, Any, cast

import typer

import graphrec
from graphrec.cli.options import (
    ClusterOption,
    EnvFileOption,
    FormatOption,
    MappingOption,
    open_graph,
    using_cluster,
)
from graphrec.cli.output import Format, print_rows, tell
from graphrec.cli.paths import paths
from graphrec.cli.publish import JsonOption

commands = typer.Typer()

_SAMPLES, _SAMPLE_LENGTH = 3, 4


class ModelKind(StrEnum):
    PATH_FM = "path-fm"
    LATENT_FM = "latent-fm"


@commands.command()
def train(
    model: Annotated[ModelKind | None, typer.Option(help="[default: path-fm]")] = None,
    path: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="Add a meta path from a user to a place."),
    ] = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Also try the schema's short paths.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
    tune: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Search settings, and keep the best.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Promote the model even if its figures collapsed.")
    ] = False,
    as_json: JsonOption = False,
    cluster: ClusterOption = None,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Learn from the graph, and save the model to serve."""
    from graphrec.store.kept import CollapseError

    with using_cluster(cluster), open_graph(env_file, mapping) as graph:
        try:
            trained = graphrec.train(
                graph,
                cast(Any, model and model.value),
                tune=tune,
                force=force,
                paths=path or None,
                discover=discover or None,
                seed=seed,
            )
        except CollapseError as collapse:
            if as_json:
                typer.echo(
                    json.dumps(collapse.report.model_dump(mode="json") | {"promoted": False})
                )
            raise
        tell_report(report := trained.report)
        tell_samples(trained)
    if as_json:
        typer.echo(json.dumps(report.model_dump(mode="json") | {"promoted": True}))


@commands.command()
def rollback() -> None:
    """Drop the latest model, and serve the one before it."""
    tell(f"Model {graphrec.rollback()} is served again. To update the graph, run: graphrec publish")


@paths.command()
def weights(format: FormatOption = Format.TABLE) -> None:
    """Show what the group lasso kept, and how much each path matters."""
    table = graphrec.load_model().weights()
    if table.empty:
        tell("This model has no learnt weights: it serves the simple path.")
    print_rows(table, format)


def tell_report(report: "graphrec.Report") -> None:
    data, ranker = report.data, report.rankers.get("new_places")
    tell(
        f"Trained {report.model} on {data.visits:,} visits by {data.users:,} users "
        f"in {report.seconds:.1f} s. It is model {report.id}."
    )
    if ranker is None:
        tell("There are too few visits to validate on.")
        return
    if ranker.served:
        kept = sum(part > 0 for part in ranker.importance.values())
        tell(f"The lasso kept {kept} of {len(ranker.importance)} signals.")
    figures = report.validation or ranker.validation
    tell(
        f"Validation Recall@10: {figures.recall:.4f}, beside popularity's "
        f"{figures.popularity:.4f} ({figures.cases:,} cases)."
    )


def tell_samples(model: "graphrec.Model") -> None:
    """The top of a few lists. A log may keep this, so it names no user and gives no reason."""
    people = model.snapshot.visits.user
    chosen = people[len(people) // (2 * _SAMPLES) :: len(people) // _SAMPLES + 1]
    rows = model.recommend(model.users.values[chosen].tolist(), _SAMPLE_LENGTH)
    for number, (_, own) in enumerate(rows.groupby("user", sort=False), start=1):
        kinds = own["category"].str.replace(r"\|.*|[^|]* > ", "", regex=True)
        named = zip(own["name"].where(own["name"] != "", own["poi"]), kinds, strict=True)
        places = (f"{name} ({kind})" if kind else name for name, kind in named)
        tell(f"Sample list {number}: {', '.join(places)}.")
