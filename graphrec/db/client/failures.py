"""The driver's errors as one line each, with the cause and the cure."""

import re
import ssl
from collections.abc import Iterator

from neo4j import exceptions

from graphrec.errors import DatabaseError, UnavailableError

DriverFailure = (exceptions.Neo4jError, exceptions.DriverError)

_OUTAGES = (
    exceptions.ServiceUnavailable,
    exceptions.SessionExpired,
    exceptions.DatabaseUnavailable,
    exceptions.ConnectionAcquisitionTimeoutError,
    exceptions.NotALeader,
)
# The setting that a memory error names, where it is one that all transactions share.
_SHARED_POOL = re.compile(r"memory\.transaction\.(total\.max|global_max_size)")


class MemoryCapError(DatabaseError):
    """A transaction passed Neo4j's memory cap. A smaller page may fit."""


class NoAnswerError(UnavailableError):
    """The server has gone silent, as one that is paused does."""


def explain(error: Exception, server: str) -> DatabaseError:
    """The error to raise in place of one from the driver."""
    code, detail = "", str(error)
    if isinstance(error, exceptions.Neo4jError):
        code, detail = error.code or "", error.message or ""
    line = detail.strip().partition("\n")[0].rstrip(".")

    if "MemoryPoolOutOfMemory" in code or re.search("Transaction(OutOfMemory|MemoryLimit)", code):
        setting = shared[0] if (shared := _SHARED_POOL.search(detail)) else "memory.transaction.max"
        return MemoryCapError(
            f"A query needs more memory than {server} can give it. Ask for less, or raise the "
            f"server's heap and its {setting} setting."
        )
    if isinstance(error, exceptions.TokenExpired):
        return DatabaseError(f"{server} says that the token has expired. Get a new one.")
    if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
        return DatabaseError(
            f"{server} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD, or the token."
        )
    if "DatabaseNotFound" in code:
        return DatabaseError(f"{server} has no such database ({line}). Check NEO4J_DATABASE.")
    if "No space left on device" in detail or "TransactionLogError" in code:
        return DatabaseError(
            f"{server} cannot write to its disk, which is probably full. Free some space, restart "
            "it and run the command again."
        )
    if isinstance(error, _OUTAGES):
        return _unreachable(error, server)
    if "AccessMode" in code:
        return DatabaseError("This query would write to the graph, and only reading is allowed.")
    if isinstance(error, exceptions.Forbidden | exceptions.ForbiddenOnReadOnlyDatabase):
        return DatabaseError(f"{server} forbids this: {line}. Use a login and database that may.")
    return DatabaseError(f"{server} failed a query: {line}.")


def may_pass(error: exceptions.Neo4jError | exceptions.DriverError, failure: DatabaseError) -> bool:
    """Whether the same request may succeed a moment later."""
    if isinstance(failure, MemoryCapError):
        return bool(_SHARED_POOL.search(str(error)))  # other transactions may give theirs back
    if isinstance(error, _OUTAGES):
        return isinstance(failure, UnavailableError)
    return error.is_retryable()


def _unreachable(error: Exception, server: str) -> DatabaseError:
    """The driver gives each of these the same type, and tells them apart only in their causes."""
    causes = list(_causes(error))
    said = " ".join(map(str, causes))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return DatabaseError(
                f"The TLS certificate of {server} is not trusted "
                f"({cause.verify_message.rstrip('.')}). Check the host name, and name your "
                "authority's certificate in SSL_CERT_FILE. For a self-signed one, end the URI's "
                "scheme in +ssc."
            )
    if any(isinstance(cause, TimeoutError) for cause in causes) or isinstance(
        error, exceptions.ConnectionAcquisitionTimeoutError
    ):
        return NoAnswerError(
            f"{server} does not answer. Check whether it is paused, overloaded or behind a "
            "firewall."
        )
    if "encrypted connection" in said:
        return UnavailableError(
            f"The TLS handshake with {server} failed. If the server has no TLS, begin the URI "
            "with bolt:// or neo4j://."
        )
    if "handshake" in said:
        return UnavailableError(
            f"{server} hung up before it greeted graphrec. It may be starting or stopping. If it "
            "requires TLS, the URI must begin with neo4j+s:// or bolt+s://."
        )
    if any(
        isinstance(cause, exceptions.WriteServiceUnavailable | exceptions.NotALeader)
        for cause in causes
    ):
        return UnavailableError(
            f"{server} has no member that accepts writes. Check that the database has a leader and "
            "is not read-only, and that the URI begins with neo4j:// or neo4j+s://."
        )
    return UnavailableError(
        f"Cannot reach {server}. Check that it is running and that the address is right."
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        for member in getattr(error, "exceptions", ()):  # one for each of a cluster's routers
            yield from _causes(member)
        error = error.__cause__ or (error.__context__ if error.__suppress_context__ else None)
