"""`graphrec doctor`."""

import typer

from graphrec.cli.formats import plain
from graphrec.cli.options import EnvFileOption, MappingOption

commands = typer.Typer()


@commands.command()
def doctor(env_file: EnvFileOption = None, mapping: MappingOption = None) -> None:
    """Check the installation, the server, the graph and the model."""
    from graphrec.lifecycle.diagnosis import diagnose

    findings = diagnose(env_file, mapping)
    for check, ok, detail in findings.itertuples(index=False):
        typer.echo(plain(f"{'ok' if ok else 'FAILED':8}{check:10}{detail}"))
    raise typer.Exit(0 if findings["ok"].all() else 1)
