"""graphrec recommends places from a graph in Neo4j, and says why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphrec.cluster import on_cluster
    from graphrec.errors import GraphrecError
    from graphrec.evaluation.run import evaluate
    from graphrec.graph.connection import connect
    from graphrec.graph.graph import Graph
    from graphrec.ranking.model import Model, load_model
    from graphrec.ranking.store import rollback
    from graphrec.ranking.training import train

__all__ = [
    "Graph",
    "GraphrecError",
    "Model",
    "connect",
    "evaluate",
    "load_model",
    "on_cluster",
    "rollback",
    "train",
]

_MODULES = {
    "Graph": "graph.graph",
    "GraphrecError": "errors",
    "Model": "ranking.model",
    "connect": "graph.connection",
    "evaluate": "evaluation.run",
    "load_model": "ranking.model",
    "on_cluster": "cluster",
    "rollback": "ranking.store",
    "train": "ranking.training",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `graphrec --help` need not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'graphrec' has no attribute {name!r}")
    return getattr(import_module(f"graphrec.{_MODULES[name]}"), name)
