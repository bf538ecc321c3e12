"""graphrec recommends places from a graph in Neo4j, and says why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphrec.errors import GraphrecError
    from graphrec.evaluation.run import evaluate
    from graphrec.graph import Graph, connect
    from graphrec.model import Model, load_model
    from graphrec.runtime.cluster import on_cluster
    from graphrec.store.kept import rollback
    from graphrec.training.train import train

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
    "Graph": "graph",
    "GraphrecError": "errors",
    "Model": "model",
    "connect": "graph",
    "evaluate": "evaluation.run",
    "load_model": "model",
    "on_cluster": "runtime.cluster",
    "rollback": "store.kept",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `graphrec --help` need not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'graphrec' has no attribute {name!r}")
    return getattr(import_module(f"graphrec.{_MODULES[name]}"), name)
