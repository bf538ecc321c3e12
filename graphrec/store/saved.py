"""All that training leaves behind, and its file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from graphrec.data.privacy import Privacy
from graphrec.data.snapshot import Snapshot
from graphrec.db.mapping.eligibility import with_eligibility
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.tables import PrivacyWords
from graphrec.pipeline.prices import priced
from graphrec.pipeline.ranker import Ranker
from graphrec.signals.network import Network
from graphrec.store import archive, released
from graphrec.store.packing import pack, unpack
from graphrec.store.report import Report
from graphrec.store.tables import TABLES_VERSION, all_tables, stored_tables

KIND, FORMAT = "recommender", 3


@dataclass(frozen=True, eq=False)
class SavedModel:
    report: Report
    snapshot: Snapshot
    privacy: Privacy
    ranker: Ranker
    # A copy with other parts starts without these two, which may no longer hold.
    tables: dict[str, Any] = field(default_factory=dict, init=False)
    """`Network.tables` of the snapshot."""
    cleared: set[str] = field(default_factory=set, init=False)
    """The ids of the erasures that the snapshot is known to obey."""

    def network(self) -> Network:
        return Network(self.snapshot, self.report.seed, tables=self.tables)

    def having(self, derived: Mapping[str, Any], cleared: Iterable[str] = ()) -> "SavedModel":
        """This same model, told what is already known of its snapshot."""
        self.tables.update(derived)
        self.cleared.update(cleared)
        return self

    def save(self, path: str | Path) -> None:
        derived = all_tables(self.network(), self.privacy, self.ranker)
        parts = {"snapshot": self.snapshot, "privacy": self.privacy, "ranker": self.ranker}
        tree, arrays = pack(parts | {"tables": derived})
        metadata = {
            "report": self.report.model_dump(mode="json"),
            "tables": tree.pop("tables"),
            "tables_version": TABLES_VERSION,
            "cleared": sorted(self.cleared),
            "parts": tree,
        }
        archive.save(path, KIND, FORMAT, metadata, arrays)

    @classmethod
    def load(cls, path: str | Path, *, verify: bool = False) -> "SavedModel":
        """`verify` compares the checksums even of a large file, and so reads all of it."""
        stored = archive.load(path, KIND, FORMAT, verify=verify)
        with archive.explained(path):
            report = _report(stored)
            if stored.version > released.LAST_FORMAT:
                model = cls(report, **unpack({"dict": stored.metadata["parts"]}, stored.arrays))
                derived = stored_tables(stored.metadata, stored.arrays)
                return model.having(derived, stored.metadata.get("cleared", ()))
            parts = released.parts(path, stored)
        return cls.fitted(report, *parts)

    @classmethod
    def fitted(cls, report: Report, snapshot: Snapshot, ranker: Ranker) -> "SavedModel":
        """The ranker's weights, with every signal fitted again on this graph."""
        privacy = privacy_under(report.mapping, snapshot)
        network = Network(snapshot, report.seed)
        return cls(report, snapshot, privacy, priced(ranker.refit(network), network, privacy))

    def recounted(self, snapshot: Snapshot) -> "SavedModel":
        return self.fitted(self.report, snapshot, self.ranker)

    def under(self, mapping: Schema) -> "SavedModel":
        """The same model under today's mapping, whose rules may have changed since training."""
        before, now = self.report.mapping or {}, stored_mapping(mapping)
        snapshot, privacy = self.snapshot, self.privacy
        if now.get("eligible") != before.get("eligible"):
            snapshot = with_eligibility(snapshot, mapping.eligible)
        if now.get("privacy") != before.get("privacy"):
            privacy = privacy_under(now, snapshot)
        report = self.report.model_copy(update={"mapping": now})
        changed = replace(self, report=report, snapshot=snapshot, privacy=privacy)
        return changed.having(self.tables, self.cleared)


def read_report(path: str | Path) -> Report:
    stored = archive.load_header(path, KIND, FORMAT)
    with archive.explained(path):
        return _report(stored)


def stored_mapping(mapping: Schema) -> dict[str, Any]:
    return mapping.model_dump(mode="json", exclude_unset=True, by_alias=True)


def privacy_under(mapping: dict[str, Any] | None, snapshot: Snapshot) -> Privacy:
    words = (mapping or {}).get("privacy")
    return Privacy.of(snapshot, None if words is None else PrivacyWords(**words))


def _report(stored: archive.Archive) -> Report:
    is_released = stored.version <= released.LAST_FORMAT
    return (released.report if is_released else Report.model_validate)(stored.metadata["report"])
