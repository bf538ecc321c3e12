"""The one door to Neo4j: database choice, routing, retries and errors."""

import logging
import random
import re
import time
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

import neo4j
import pandas as pd

from graphrec.db.client.cypher import template
from graphrec.db.client.failures import DriverFailure, MemoryCapError, explain, is_outage
from graphrec.db.client.login import Login
from graphrec.errors import DatabaseError, InputError, UnavailableError

__all__ = ["MemoryCapError", "Run", "Runner"]

OLDEST_VERSION = (5, 26)
RETRY_SECONDS = 30
OUTAGE_ATTEMPTS = 2  # the first may only have met a stale connection

Result = TypeVar("Result")

# With no handler at all, Python prints the driver's record of each failure that we report anyway.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Run(Protocol):
    """Runs a query inside an open transaction."""

    def __call__(self, query: str, /, **parameters: Any) -> list[neo4j.Record]: ...


class Runner:
    """Runs queries on one database, from any thread. Any query may be tried more than once."""

    def __init__(
        self,
        driver: neo4j.Driver,
        database: str | None = None,
        *,
        uri: str | None = None,
        owns_driver: bool = False,
    ) -> None:
        """Check that the server answers and is recent enough."""
        self._driver = driver
        self._owns_driver = owns_driver
        self.closed = False
        self.server = f"Neo4j at {uri}" if uri else "Neo4j"
        self.database = database
        try:
            self.version = self._supported_version()
            [about] = self.read(template("database"))
        except BaseException:
            self.close()
            raise
        self.database = about["name"]
        self.database_id: str = about["id"]
        """Differs between databases, but survives emptying one."""

    @classmethod
    def open(cls, login: Login) -> Self:
        """A runner with a driver of its own."""
        if "@" in login.uri:
            raise InputError(
                "The Neo4j URI holds a login. Give it as NEO4J_USERNAME and NEO4J_PASSWORD instead."
            )
        try:
            # The driver would take Browser's http address, and ignore a database in the path.
            if not re.fullmatch(r"(bolt|neo4j)(\+s|\+ssc)?://[^/]+/?", login.uri):
                raise ValueError(login.uri)
            driver = neo4j.GraphDatabase.driver(
                login.uri,
                auth=login.auth,
                telemetry_disabled=True,
                connection_timeout=10,
                liveness_check_timeout=30,  # connections idle during training
            )
        except (ValueError, neo4j.exceptions.ConfigurationError) as error:
            raise InputError(
                f"{login.uri!r} is not a Neo4j URI. Write it like bolt://localhost:7687, "
                "or neo4j+s://HOST for Aura. NEO4J_DATABASE names the database."
            ) from error
        return cls(driver, login.database, uri=login.uri, owns_driver=True)

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The rows of a query that only reads. In a cluster it goes to a reader."""
        return self._retry(neo4j.READ_ACCESS, lambda session: list(session.run(query, parameters)))

    def frame(self, query: str, /, **parameters: Any) -> pd.DataFrame:
        """`read` as a DataFrame, which has its columns even with no rows."""
        return self._retry(
            neo4j.READ_ACCESS,
            lambda session: session.run(query, parameters).to_df(parse_dates=True),
        )

    def write(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The rows of a query that writes, once it is committed."""
        return self._retry(neo4j.WRITE_ACCESS, lambda session: list(session.run(query, parameters)))

    def transaction(self, work: Callable[[Run], Result]) -> Result:
        """Commit all of `work`'s queries or none. It may run twice, so it keeps no state."""

        def attempt(session: neo4j.Session) -> Result:
            with session.begin_transaction() as transaction:
                return work(lambda query, /, **values: list(transaction.run(query, values)))

        return self._retry(neo4j.WRITE_ACCESS, attempt)

    def close(self) -> None:
        self.closed = True
        if self._owns_driver:
            self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _retry(self, access: str, attempt: Callable[[neo4j.Session], Result]) -> Result:
        # The driver's own loop would spend 30 s on a stopped server or an oversized page.
        deadline = None
        attempts = 0
        while True:
            attempts += 1
            try:
                with self._session(access) as session:
                    return attempt(session)
            except DriverFailure as error:
                failure = explain(error, self.server)
                deadline = deadline or time.monotonic() + RETRY_SECONDS
                if (
                    not error.is_retryable()
                    or isinstance(failure, MemoryCapError)
                    or (is_outage(error) and attempts >= OUTAGE_ATTEMPTS)
                    or time.monotonic() > deadline
                ):
                    raise failure from error
            time.sleep(random.uniform(0, min(0.02 * 2**attempts, 2)))

    def _session(self, access: str) -> neo4j.Session:
        return self._driver.session(
            database=self.database,
            default_access_mode=access,
            fetch_size=-1,
            notifications_min_severity="OFF",
            bookmark_manager=self._driver.execute_query_bookmark_manager,  # read our own writes
        )

    def _supported_version(self) -> str:
        try:
            agent = self._driver.get_server_info().agent
        except DriverFailure as error:
            raise explain(error, self.server) from error
        except ValueError as error:  # how the driver reports a host name that does not resolve
            raise UnavailableError(f"Cannot reach {self.server}. Check the host name.") from error
        version = agent.partition("/")[2]
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_VERSION:
            raise DatabaseError(
                f"{self.server} is version {version}, and graphrec needs 5.26 or later. "
                "Upgrade it, or unset NEO4J_URI to use a local one."
            )
        return version
