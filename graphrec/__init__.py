"""graphrec recommends places from a graph in Neo4j, and says why.

    with graphrec.connect() as graph:
        graph.load(checkins="checkins.csv", pois="pois.csv")
        model = graphrec.train(graph)
        model.recommend("ann", reasons=True)

Every error that it raises on purpose is a `GraphrecError`.
"""

from contextlib import AbstractContextManager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphrec.errors import (
    DatabaseError,
    GraphrecError,
    InputError,
    MappingError,
    MissingExtraError,
    ModelError,
    NotFoundError,
    PathError,
    UnavailableError,
)

if TYPE_CHECKING:
    from graphrec.db.mapping.schema import Schema
    from graphrec.evaluation.results import Evaluation
    from graphrec.evaluation.run import evaluate
    from graphrec.graph import Graph, connect
    from graphrec.model import Model, load_model
    from graphrec.signals.signal import Signal
    from graphrec.store.kept import CollapseError, rollback
    from graphrec.store.report import Report
    from graphrec.training.train import train

__all__ = [
    "CollapseError",
    "DatabaseError",
    "Evaluation",
    "Graph",
    "GraphrecError",
    "InputError",
    "MappingError",
    "MissingExtraError",
    "Model",
    "ModelError",
    "NotFoundError",
    "PathError",
    "Report",
    "Schema",
    "Signal",
    "UnavailableError",
    "connect",
    "evaluate",
    "load_model",
    "on_cluster",
    "rollback",
    "train",
]

_MODULES = {
    "CollapseError": "store.kept",
    "Evaluation": "evaluation.results",
    "Graph": "graph",
    "Model": "model",
    "Report": "store.report",
    "Schema": "db.mapping.schema",
    "Signal": "signals.signal",
    "connect": "graph",
    "evaluate": "evaluation.run",
    "load_model": "model",
    "rollback": "store.kept",
    "train": "training.train",
}


def on_cluster(address: str) -> AbstractContextManager[None]:
    """Within this block, the heavy work runs on a Dask cluster. It needs the `cluster` extra."""
    from graphrec.runtime import cluster

    return cluster.on_cluster(address)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `graphrec --help` need not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'graphrec' has no attribute {name!r}")
    return getattr(import_module(f"graphrec.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
