"""`graphrec db`: the local Neo4j."""

from typing import Annotated

import typer

from graphrec.cli.output import TerminalProgress, tell

commands = typer.Typer()
db = typer.Typer(help="Start, inspect or stop the local Neo4j.", no_args_is_help=True)
commands.add_typer(db, name="db")

NOT_RUNNING = 3  # as an init script's status


@db.command()
def start(
    browser: Annotated[
        bool, typer.Option("--browser", help="Also serve Neo4j Browser, on loopback.")
    ] = False,
) -> None:
    """Start the local Neo4j, unless it is running."""
    from graphrec.db.local.options import ServerOptions
    from graphrec.db.local.server import LocalServer

    LocalServer(options=ServerOptions(browser=browser)).start(TerminalProgress())
    status()


@db.command()
def status() -> None:
    """Say whether the local Neo4j answers, and how to connect to it."""
    import os

    import psutil

    from graphrec.db.local.server import LocalServer

    server = LocalServer()
    if os.environ.get("NEO4J_URI"):
        tell("NEO4J_URI is set, so other commands use that server, and not the local one.")
    running = server.status()
    if not running:
        typer.echo(f"The local Neo4j in {server.folder} is not running.")
        raise typer.Exit(NOT_RUNNING)
    server.check(psutil.Process(running.pid))
    typer.echo(f"Neo4j {running.version} is running in {server.folder}, as process {running.pid}.")
    typer.echo(f"  Address:   {running.login.uri}")
    typer.echo(f"  User:      {running.login.username}")
    typer.echo(f"  Password:  in {running.password_file}")
    typer.echo(f"  Browser:   {running.browser_url or 'off (graphrec db start --browser)'}")


@db.command()
def stop() -> None:
    """Stop the local Neo4j. Its data stays."""
    from graphrec.db.local.server import LocalServer

    tell("Stopped the local Neo4j." if LocalServer().stop() else "The local Neo4j was not running.")
