"""The driver's errors as one line each, with the cause and the cure."""

from neo4j import exceptions

from graphrec.errors import DatabaseError, UnavailableError

DriverFailure = (exceptions.Neo4jError, exceptions.DriverError)


class MemoryCapError(DatabaseError):
    """A transaction passed Neo4j's memory cap. A smaller page may fit."""


def explain(error: Exception, server: str) -> DatabaseError:
    """The error to raise in place of one from the driver."""
    code, detail = "", str(error)
    if isinstance(error, exceptions.Neo4jError):
        code, detail = error.code or "", error.message or ""
    line = detail.strip().partition("\n")[0].rstrip(".")

    if "MemoryPoolOutOfMemory" in code or "TransactionMemoryLimit" in code:
        return MemoryCapError(
            f"A query needs more memory than {server} allows a transaction. Ask for less, or raise "
            "its heap and db.memory.transaction.max."
        )
    if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
        return DatabaseError(
            f"{server} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD."
        )
    if "DatabaseNotFound" in code:
        return DatabaseError(f"{server} has no such database ({line}). Check NEO4J_DATABASE.")
    if "No space left on device" in detail or "TransactionLogError" in code:
        return DatabaseError(
            f"{server} cannot write to its disk, which is probably full. Free some space, restart "
            "it and run the command again."
        )
    if is_outage(error):
        return UnavailableError(
            f"Cannot reach {server}. Check that it is running and that the address is right, then "
            "run the command again."
        )
    if "AccessMode" in code:
        return DatabaseError("This query would write to the graph, and only reading is allowed.")
    if isinstance(error, exceptions.Forbidden | exceptions.ForbiddenOnReadOnlyDatabase):
        return DatabaseError(f"{server} forbids this: {line}. Use a login and database that may.")
    return DatabaseError(f"{server} failed a query: {line}.")


def is_outage(error: Exception) -> bool:
    """Whether the server, rather than one transaction, is the trouble."""
    return isinstance(
        error,
        exceptions.ServiceUnavailable
        | exceptions.SessionExpired
        | exceptions.DatabaseUnavailable
        | exceptions.ConnectionAcquisitionTimeoutError,
    )
