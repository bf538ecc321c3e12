"""How a cluster's worker reads the graph. It has its own login, so no password is ever sent."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from graphrec.db.client.login import named_login
from graphrec.db.client.runner import Runner
from graphrec.errors import DatabaseError


@dataclass(frozen=True)
class WorkerRunner:
    """Stands in for the caller's `Runner`, and connects at the first read."""

    database: str | None
    database_id: str

    def read(self, query: str, /, **parameters: Any) -> list[Any]:
        return _opened(self).read(query, **parameters)


@cache
def _opened(wanted: WorkerRunner) -> Runner:
    cure = "Start each worker with the NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD of this graph."
    if (login := named_login()) is None:
        raise DatabaseError(f"A worker has no Neo4j named in its environment. {cure}")
    runner = Runner.open(replace(login, database=wanted.database))
    if runner.database_id != wanted.database_id:
        runner.close()
        raise DatabaseError(f"A worker's environment names another database. {cure}")
    return runner
