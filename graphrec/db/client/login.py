"""Where a Neo4j server is, and how to log in to it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import neo4j
from dotenv import dotenv_values
from neo4j.auth_management import AuthManager

from graphrec.errors import InputError

VARIABLES = (
    "NEO4J_URI",
    "NEO4J_USERNAME",
    "NEO4J_PASSWORD",
    "NEO4J_BEARER_TOKEN",
    "NEO4J_DATABASE",
)

Auth: TypeAlias = tuple[str, str] | neo4j.Auth | AuthManager


@dataclass(frozen=True)
class Login:
    uri: str
    username: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    """None for a server that asks for no login."""
    database: str | None = None
    """None for the user's home database."""
    credentials: Auth | None = field(default=None, repr=False)
    """Anything that the driver takes as `auth`, in place of the user name and password."""

    @property
    def auth(self) -> Auth | None:
        if self.credentials is not None:
            return self.credentials
        return None if self.password is None else (self.username, self.password)

    def environment(self) -> dict[str, str]:
        """The variables that name this server, and its password, to another process."""
        values = {
            "NEO4J_URI": self.uri,
            "NEO4J_USERNAME": self.username,
            "NEO4J_PASSWORD": self.password,
            "NEO4J_DATABASE": self.database,
        }
        return {name: value for name, value in values.items() if value is not None}


def named_login(env_file: str | Path | None = None) -> Login | None:
    """The server that the environment or a file names, if any."""
    return login_in(login_settings(env_file), env_file)


def login_in(settings: Mapping[str, str], env_file: str | Path | None) -> Login | None:
    if "NEO4J_URI" in settings:
        return login_for(settings["NEO4J_URI"], settings)
    if env_file:
        raise InputError(f"{env_file} does not set NEO4J_URI. Add a line like NEO4J_URI=bolt://...")
    if settings:
        raise InputError(
            f"{min(settings)} is set, but NEO4J_URI is not. Set it to name your server, "
            "or unset the other NEO4J_ variables to use a local one."
        )
    return None


def login_settings(env_file: str | Path | None) -> dict[str, str]:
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


def login_for(target: Any, settings: Mapping[str, str]) -> Login:
    if isinstance(target, Login):
        return target
    if isinstance(target, str):
        username, password = settings.get("NEO4J_USERNAME", "neo4j"), settings.get("NEO4J_PASSWORD")
        token = settings.get("NEO4J_BEARER_TOKEN")
        bearer = neo4j.bearer_auth(token) if token else None
        return Login(target.strip(), username, password, settings.get("NEO4J_DATABASE"), bearer)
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
