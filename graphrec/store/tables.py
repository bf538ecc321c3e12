"""The tables that answers need beside the signals, as a model's file holds them.

A process that maps them starts at once, and shares them with every other. They follow from the
snapshot, so one that is missing, or of another version, is derived again.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from scipy.sparse import csr_array

from graphrec.data.privacy import Privacy
from graphrec.kernels.arranging import Tags
from graphrec.pipeline.evidence import Evidence, Values
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.ranker import Ranker
from graphrec.runtime.spill import release_pages
from graphrec.signals.network import Network, table_property
from graphrec.store.packing import Arrays, unpack

TABLES_VERSION = 2
"""Raise it when a table comes to hold something else under the same key."""
_TUPLES = {"tags": Tags, "values": Values}


def all_tables(network: Network, privacy: Privacy, ranker: Ranker) -> dict[str, Any]:
    """By name, ready to pack. Those that the network lacks are derived now."""
    evidence = Evidence(network, privacy)
    for owner in (network, evidence, evidence.catalogue, Locality(network)):
        for name, member in vars(type(owner)).items():
            if isinstance(member, table_property):
                getattr(owner, name)
                release_pages()
    _derive_hops(network, (it.path for scorer in ranker.scorers.values() for it in scorer.uses))
    return {name: _plain(table) for name, table in sorted(network.tables.items())}


def stored_tables(metadata: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    if metadata.get("tables_version") != TABLES_VERSION:
        return {}
    return {name: _whole(*it) for name, it in unpack(metadata["tables"], arrays).items()}


def _derive_hops(network: Network, texts: Iterable[str | None]) -> None:
    """The matrices along which an explanation traces its instances."""
    for path in map(network.path, filter(None, texts)):
        for index in range(1, len(path.steps)):
            network.hop_back(path, index)


def _plain(table: Any) -> tuple[str, Any]:
    if isinstance(table, csr_array):
        return "matrix", ((table.data, table.indices, table.indptr), table.shape)
    form = next((name for name, kind in _TUPLES.items() if isinstance(table, kind)), "")
    return form, tuple(table) if form else table


def _whole(form: str, plain: Any) -> Any:
    return (_TUPLES | {"matrix": csr_array})[form](*plain) if form else plain
