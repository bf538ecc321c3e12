"""The one door to Neo4j: database choice, routing, retries and errors."""

import logging
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, Self, TypeVar

import neo4j
import pandas as pd

from graphrec.db.client.cypher import template
from graphrec.db.client.failures import DriverFailure, MemoryCapError, explain, may_pass
from graphrec.db.client.login import Login
from graphrec.errors import DatabaseError, InputError, UnavailableError

__all__ = ["MemoryCapError", "Run", "Runner"]

OLDEST_VERSION = (5, 26)
RETRY_SECONDS = 30
QUIET_SECONDS = 2  # an outage that ends sooner is not worth a message
CONNECT_SECONDS = 15
"""To get a working connection. A query has no limit while the server's heartbeats arrive."""

Result = TypeVar("Result")

log = logging.getLogger("graphrec")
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
        outage_seconds: float = RETRY_SECONDS,
    ) -> None:
        """Check that the server answers and is recent enough.

        One that cannot be reached now is an error at once. Later, a query waits `outage_seconds`
        for it to come back, or to have memory to spare.
        """
        self._driver = driver
        self._owns_driver = owns_driver
        self.closed = False
        self.server = f"Neo4j at {uri}" if uri else "Neo4j"
        self.outage_seconds = outage_seconds
        self.database = database
        """As the caller named it, since an alias may be the only way to its target."""
        try:
            self.version = self._supported_version()
            [about] = self.read(template("database"))
        except BaseException:
            self.close()
            raise
        self.database_name: str = about["name"]
        self.database_id: str = about["id"]
        """Differs between databases, but survives emptying one."""

    @classmethod
    def open(cls, login: Login, outage_seconds: float = RETRY_SECONDS) -> Self:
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
                connection_acquisition_timeout=CONNECT_SECONDS,
                liveness_check_timeout=30,  # connections idle during training
            )
        except (ValueError, neo4j.exceptions.ConfigurationError) as error:
            raise InputError(
                f"{login.uri!r} is not a Neo4j URI. Write it like bolt://localhost:7687, "
                "or neo4j+s://HOST for Aura. NEO4J_DATABASE names the database."
            ) from error
        return cls(
            driver, login.database, uri=login.uri, owns_driver=True, outage_seconds=outage_seconds
        )

    def read(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The rows of a query that only reads. It sees all that was committed before the call."""
        return self._read(lambda session: list(session.run(query, parameters)))

    def frame(self, query: str, /, **parameters: Any) -> pd.DataFrame:
        """`read` as a DataFrame, which has its columns even with no rows."""
        return self._read(lambda session: session.run(query, parameters).to_df(parse_dates=True))

    def write(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """The rows of a query that writes, once it is committed."""
        return self._retry(neo4j.WRITE_ACCESS, lambda session: list(session.run(query, parameters)))

    def transaction(self, work: Callable[[Run], Result]) -> Result:
        """Commit all of `work`'s queries or none. It may run twice, so it keeps no state."""

        def attempt(session: neo4j.Session) -> Result:
            with session.begin_transaction() as transaction:
                return work(lambda query, /, **values: list(transaction.run(query, values)))

        return self._retry(neo4j.WRITE_ACCESS, attempt)

    def last_commit(self) -> frozenset[str] | None:
        """The writer's bookmark, which is the same next time only if nothing has been committed.

        Every later read sees at least that state. Any login may ask. It is None where no writer
        answers, as in an election or a read-only database.
        """
        with suppress(*DriverFailure), self._session(neo4j.WRITE_ACCESS) as session:
            session.run("RETURN 1").consume()
            return session.last_bookmarks().raw_values or None
        return None

    def ping(self) -> None:
        """Check that the database answers, and that its name has not passed to another one."""
        [about] = self.read(template("database"))
        if about["id"] != self.database_id:
            raise DatabaseError(f"{self.server} now serves another database. Connect again.")

    def close(self) -> None:
        self.closed = True
        if self._owns_driver:
            self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, attempt: Callable[[neo4j.Session], Result]) -> Result:
        if isinstance(self._driver, neo4j.Neo4jDriver):
            self.last_commit()  # so that no reader of a cluster answers from before it
        return self._retry(neo4j.READ_ACCESS, attempt)

    def _retry(self, access: str, attempt: Callable[[neo4j.Session], Result]) -> Result:
        # The driver's own loop would repeat an oversized page, and has one limit for all failures.
        attempts, failing_since, warned = 0, None, False
        while True:
            attempts += 1
            try:
                with self._session(access) as session:
                    return attempt(session)
            except DriverFailure as error:
                failure = explain(error, self.server)
                failing_since = failing_since or time.monotonic()
                waited = time.monotonic() - failing_since
                is_outage = isinstance(failure, UnavailableError | MemoryCapError)
                limit = self.outage_seconds if is_outage else RETRY_SECONDS
                # The first attempt may only have met a stale connection.
                if not may_pass(error, failure) or (attempts > 1 and waited >= limit):
                    raise failure from error
                if is_outage and waited >= QUIET_SECONDS and not warned:
                    warned = True
                    cause = str(failure).partition(". ")[0]
                    log.warning("%s. Trying again for up to %g s.", cause, limit)
            time.sleep(random.uniform(0, 0.02 * 2 ** min(attempts, 6)))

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
