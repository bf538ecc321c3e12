"""`graphrec init`."""

from pathlib import Path
from typing import Annotated

import typer

from graphrec.cli.options import EnvFileOption
from graphrec.cli.output import TerminalProgress, tell
from graphrec.errors import InputError

commands = typer.Typer()


@commands.command()
def init(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write. - is stdout.")
    ] = Path("graphrec.toml"),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    env_file: EnvFileOption = None,
) -> None:
    """Propose a mapping for a graph that graphrec did not load."""
    from graphrec.db.mapping.schema import Schema
    from graphrec.graph import connect

    if output.exists() and not force:
        raise InputError(f"{output} exists. Replace it with --force, or compare with --output -.")
    with connect(env_file=env_file, mapping=Schema(), progress=TerminalProgress()) as graph:
        proposal = graph.propose_mapping()
    for remark in proposal.guessed:
        tell(f"Guessed: {remark}")
    for remark in proposal.undecided:
        tell(f"Undecided: {remark}")
    if output == Path("-"):
        typer.echo(proposal.text.encode(), nl=False)
    else:
        output.write_text(proposal.text, encoding="utf-8")
        tell(f"Wrote {output}. Check it, then run `graphrec train`.")
