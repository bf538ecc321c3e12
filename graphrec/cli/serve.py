"""`graphrec serve`."""

import logging
import os
from typing import Annotated

import typer

from graphrec.cli.options import EnvFileOption, MappingOption
from graphrec.cli.output import TerminalProgress, tell

commands = typer.Typer()


class _Told(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def _start_logging() -> logging.Handler:
    log, handler = logging.getLogger("graphrec"), _Told()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    return handler


@commands.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs GRAPHREC_API_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="Processes, which share the model.")
    ] = 1,
    checkins: Annotated[bool, typer.Option("--checkins", help="Accept POST /checkins.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients reach it by.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may call it.")
    ] = None,
    explorer: Annotated[bool, typer.Option(help="Serve the explorer page.")] = True,
    tiles: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Map tiles, as https://HOST/{z}/{x}/{y}.png"),
    ] = None,
    tiles_credit: Annotated[str, typer.Option(metavar="TEXT", help="Whose tiles they are.")] = "",
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Log each request's route, status and time.")
    ] = False,
    env_file: EnvFileOption = None,
    mapping: MappingOption = None,
) -> None:
    """Serve recommendations over HTTP, with an explorer page."""
    from graphrec.service.settings import TOKEN_VARIABLE, Settings

    settings = Settings(
        host=host,
        port=port,
        token=os.environ.get(TOKEN_VARIABLE, "").strip() or None,
        check_ins=checkins,
        allowed_hosts=allow_host or (),
        allowed_origins=allow_origin or (),
        explorer=explorer,
        tiles=tiles,
        tiles_credit=tiles_credit,
        access_log=access_log,
        workers=workers,
    )
    from graphrec.service import server

    handler, progress = _start_logging(), TerminalProgress()
    try:
        server.serve(
            settings, _start_logging, env_file=env_file, mapping=mapping, progress=progress
        )
    finally:
        logging.getLogger("graphrec").removeHandler(handler)
