"""Decide which Neo4j to use, and open it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import neo4j
from neo4j.auth_management import AuthManager

from graphrec.db.client.login import Auth, login_for, login_in, login_settings
from graphrec.db.client.runner import Runner
from graphrec.db.local.server import LocalServer
from graphrec.errors import InputError
from graphrec.runtime.progress import LOGGED, SILENT, Progress


def open_runner(
    target: Any,
    auth: Auth | None,
    database: str | None,
    env_file: str | Path | None,
    home: Path,
    progress: Progress,
    outage_seconds: float,
) -> Runner:
    """The arguments are those of `graphrec.connect`."""
    settings = login_settings(env_file)
    if database:
        settings["NEO4J_DATABASE"] = database
    if isinstance(target, neo4j.Driver):
        return Runner(target, settings.get("NEO4J_DATABASE"), outage_seconds=outage_seconds)
    login = login_in(settings, env_file) if target is None else login_for(target, settings)
    if auth:
        if not login:
            raise InputError("auth is given, but no server. Give its URI too, or set NEO4J_URI.")
        login = replace(login, credentials=_checked(auth))
    # A server left running in the background is news even to a quiet caller.
    login = login or LocalServer(home).start(LOGGED if progress is SILENT else progress)
    return Runner.open(login, outage_seconds)


def _checked(auth: object) -> Auth:
    match auth:
        case neo4j.Auth() | AuthManager():
            return auth
        case [str(username), str(password)]:
            return username, password
    raise InputError(
        "auth is neither a user name with a password nor one of the driver's logins. "
        "Give a pair of texts, or an object such as neo4j.bearer_auth(token)."
    )
