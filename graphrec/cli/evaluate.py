"""`graphrec evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from graphrec.cli.options import EnvFileOption, FormatOption, KOption, MappingOption, open_graph
from graphrec.cli.output import Format, print_rows, tell
from graphrec.cli.train import ModelKind

commands = typer.Typer()


class Way(StrEnum):
    TIME = "time"
    USER = "user"
    RANDOM = "random"


@commands.command()
def evaluate(
    model: Annotated[
        list[ModelKind] | None, typer.Option(help="Give it twice for both.  [default: path-fm]")
    ] = None,
    split: Annotated[
        Way | None,
        typer.Option(
            help="Hold out the latest fifth, each user's, or any.  "
            "[default: the first with enough cases]"
        ),
    ] = None,
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Test on these check-ins, which are not in the graph."),
    ] = None,
    rating_scale: Annotated[
        str | None,
        typer.Option(metavar="LOW-HIGH", help="Of the test file.  [default: the graph's]"),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    k: KOption = 10,
    screen: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also measure this screen's lists.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option("--path", metavar="PATH", help="As for train.")
    ] = None,
    discover: Annotated[bool, typer.Option("--discover", help="As for train.")] = False,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Measure the lists on held-out visits, beside simple baselines."""
    from graphrec.evaluation import run
    from graphrec.evaluation.report import readable_lists

    with open_graph(env_file, mapping) as graph:
        evaluation = run.evaluate(
            graph,
            [kind.value for kind in model or ()],
            k=k,
            split=split and split.value,
            test=test,
            rating_scale=rating_scale,
            screen=screen,
            paths=path or None,
            discover=discover or None,
            seed=seed,
        )
    print_rows(evaluation.summary() if format == Format.TABLE else evaluation.table, format)
    if len(evaluation.lists):
        tell("Those figures are for the raw list. These are for the lists that users get:")
        for row in readable_lists(evaluation.lists).to_dict("records"):
            name = f"{row.pop('model')}, {row.pop('list')}"
            tell(f"  {name}: {', '.join(f'{title} {it}' for title, it in row.items())}")
    for sentence in (evaluation.setting(), *evaluation.verdicts()):
        tell(sentence)
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(evaluation.html(), encoding="utf-8")
        tell(f"Wrote {report}.")
