"""`graphrec forecast`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from graphrec.cli.options import EnvFileOption, FormatOption, MappingOption, open_graph
from graphrec.cli.output import Format, print_rows
from graphrec.errors import InputError
from graphrec.runtime.limits import MAX_K

commands = typer.Typer()


@commands.command()
def forecast(
    day: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="The day to forecast.  [default: the one after the data]"
        ),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option("-k", min=1, max=MAX_K, help="Pairs in all.  [default: best on validation]"),
    ] = None,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="Our settings, or the paper's.")
    ] = "default",
    seed: Annotated[int, typer.Option(min=0, help="The seed of sampling and training.")] = 0,
    visits: Annotated[
        bool, typer.Option("--visits", help="Use the check-ins even beside events.")
    ] = False,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Use the saved model instead of training.")
    ] = False,
    model_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the model is saved or found.")
    ] = None,
    publish: Annotated[
        bool, typer.Option("--publish", help="Also write the forecast to the graph.")
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Test it against baselines instead.")
    ] = False,
    days: Annotated[int | None, typer.Option(min=1, help="With --compare: days to test.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="With --compare: runs to average.")
    ] = None,
    device: Annotated[
        Literal["auto", "cpu"], typer.Option(help="auto takes a CUDA GPU if any.")
    ] = "auto",
    format: FormatOption = Format.TABLE,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """List who buys, or comes back, tomorrow."""
    from graphrec import forecast as api

    if compare and (k or reuse or model_file or publish):
        raise InputError("--compare takes none of -k, --reuse, --model-file and --publish.")
    if (days or seeds) and not compare:
        raise InputError("--days and --seeds belong to --compare. Add it, or use --day or --seed.")
    api.require_cnn()  # before a local server is started for nothing
    with open_graph(env_file, mapping) as graph:
        if compare:
            rows = api.compare(
                graph,
                day,
                days=days,
                seeds=seeds or 1,
                preset=preset,
                seed=seed,
                visits=visits,
                device=device,
            )
        else:
            rows = api.forecast(
                graph,
                day,
                k,
                preset=preset,
                seed=seed,
                visits=visits,
                reuse=reuse,
                model_file=model_file,
                publish=publish,
                device=device,
            )
    print_rows(rows, format)
