"""Decide which Neo4j to use, and open it."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import neo4j
from dotenv import dotenv_values

from graphrec.errors import InputError
from graphrec.graph.graph import Graph
from graphrec.graph.local.server import LocalServer
from graphrec.graph.login import Login
from graphrec.graph.runner import Runner
from graphrec.graph.schema import Schema
from graphrec.home import home as find_home
from graphrec.progress import SILENT, Progress

VARIABLES = ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE")


class _LoggedNotes(Progress):
    """A server left running in the background is news even to a quiet caller."""

    def note(self, message: str) -> None:
        logging.getLogger("graphrec").warning(message)


def connect(
    target: Any = None,
    *,
    auth: tuple[str, str] | None = None,
    database: str | None = None,
    env_file: str | Path | None = None,
    mapping: Schema | str | Path | None = None,
    home: str | Path | None = None,
    progress: Progress = SILENT,
) -> Graph:
    """Open a graph.

    target: a URI, a `Login`, a `neo4j.Driver` (which stays open) or a `py2neo.Graph`. Without
        one, the server that `NEO4J_URI` names; without that, a local one, started if need be.
    auth, database: replace `NEO4J_USERNAME` with `NEO4J_PASSWORD`, and `NEO4J_DATABASE`.
    env_file: a file of those variables, which wins over the environment.
    mapping: a mapping file or a `Schema`. By default `graphrec.toml`, if there is one.
    home: replaces `GRAPHREC_HOME`.
    """
    schema = mapping if isinstance(mapping, Schema) else Schema.read(mapping)
    folder = find_home(home, create=False)
    settings = _settings(env_file)
    if database:
        settings["NEO4J_DATABASE"] = database
    if auth:
        settings["NEO4J_USERNAME"], settings["NEO4J_PASSWORD"] = auth

    if isinstance(target, neo4j.Driver):
        runner = Runner(target, settings.get("NEO4J_DATABASE"))
    elif target is not None:
        runner = Runner.open(_login_for(target, settings))
    elif login := _named_login(settings, env_file):
        runner = Runner.open(login)
    else:
        runner = Runner.open(
            LocalServer(folder).start(_LoggedNotes() if progress is SILENT else progress)
        )
    return Graph(runner, schema, folder, progress)


def named_login(env_file: str | Path | None = None) -> Login | None:
    """The server that the environment or a file names, if any."""
    return _named_login(_settings(env_file), env_file)


def _named_login(settings: Mapping[str, str], env_file: str | Path | None) -> Login | None:
    if "NEO4J_URI" in settings:
        return _login_for(settings["NEO4J_URI"], settings)
    if env_file:
        raise InputError(f"{env_file} does not set NEO4J_URI. Add a line like NEO4J_URI=bolt://...")
    if settings:
        raise InputError(
            f"{min(settings)} is set, but NEO4J_URI is not. Set it to name your server, "
            "or unset the other NEO4J_ variables to use a local one."
        )
    return None


def _settings(env_file: str | Path | None) -> dict[str, str]:
    values: dict[str, str | None] = dict(os.environ)
    if env_file:
        try:
            with Path(env_file).open(encoding="utf-8-sig") as stream:
                values |= dotenv_values(stream=stream, interpolate=False)  # a password may hold $
        except OSError as error:
            raise InputError(f"Cannot read {env_file}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{env_file} is not UTF-8. Save it as UTF-8.") from error
    return {name: value for name in VARIABLES if (value := values.get(name))}


def _login_for(target: Any, settings: Mapping[str, str]) -> Login:
    if isinstance(target, Login):
        return target
    if isinstance(target, str):
        username, password = settings.get("NEO4J_USERNAME", "neo4j"), settings.get("NEO4J_PASSWORD")
        return Login(target.strip(), username, password, settings.get("NEO4J_DATABASE"))
    if not hasattr(getattr(target, "service", None), "profile"):
        raise InputError(
            f"Cannot connect to a {type(target).__name__}. "
            "Give a URI, a neo4j.Driver or a py2neo.Graph."
        )
    profile = target.service.profile
    if profile.protocol != "bolt":
        raise InputError("This py2neo.Graph uses HTTP. Open it with a bolt:// or neo4j:// URI.")
    scheme = "neo4j" if profile.routing else "bolt"
    security = "" if not profile.secure else "+s" if profile.verify else "+ssc"
    database = target.name or settings.get("NEO4J_DATABASE")
    return Login(
        f"{scheme}{security}://{profile.address}", profile.user, profile.password, database
    )
