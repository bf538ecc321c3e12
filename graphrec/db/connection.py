"""Decide which Neo4j to use, and open it."""

import logging
from pathlib import Path
from typing import Any

import neo4j

from graphrec.db.client.login import login_for, login_in, login_settings
from graphrec.db.client.runner import Runner
from graphrec.db.local.server import LocalServer
from graphrec.runtime.progress import SILENT, Progress


class _LoggedNotes(Progress):
    """A server left running in the background is news even to a quiet caller."""

    def note(self, message: str) -> None:
        logging.getLogger("graphrec").warning(message)


def open_runner(
    target: Any,
    auth: tuple[str, str] | None,
    database: str | None,
    env_file: str | Path | None,
    home: Path,
    progress: Progress,
) -> Runner:
    """The arguments are those of `graphrec.connect`."""
    settings = login_settings(env_file)
    if database:
        settings["NEO4J_DATABASE"] = database
    if auth:
        settings["NEO4J_USERNAME"], settings["NEO4J_PASSWORD"] = auth
    if isinstance(target, neo4j.Driver):
        return Runner(target, settings.get("NEO4J_DATABASE"))
    if target is not None:
        return Runner.open(login_for(target, settings))
    if login := login_in(settings, env_file):
        return Runner.open(login)
    return Runner.open(LocalServer(home).start(_LoggedNotes() if progress is SILENT else progress))
