"""graphrec recommends places from a graph in Neo4j, and says why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphrec.errors import GraphrecError
    from graphrec.graph.connection import connect
    from graphrec.graph.graph import Graph
    from graphrec.ranking.model import Model, load_model
    from graphrec.ranking.store import rollback
    from graphrec.ranking.training import train

__all__ = ["Graph", "GraphrecError", "Model", "connect", "load_model", "rollback", "train"]

_MODULES = {
    "Graph": "graph.graph",
    "GraphrecError": "errors",
    "Model": "ranking.model",
    "connect": "graph.connection",
    "load_model": "ranking.model",
    "rollback": "ranking.store",
    "train": "ranking.training",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `graphrec --help` need not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'graphrec' has no attribute {name!r}")
    return getattr(import_module(f"graphrec.{_MODULES[name]}"), name)
