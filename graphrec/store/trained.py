"""All that training leaves behind, and its file.

The names of the classes below and of their fields are the file's format. To change one, raise
`FORMAT` and convert older files in `Trained.load`. Format 1 differs only in that a spectrum's
vectors are floats, which score as they are.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphrec.data.attributes import Labels
from graphrec.data.ids import Ids
from graphrec.data.privacy import Privacy
from graphrec.data.relations import Relation
from graphrec.data.snapshot import Links, Places, Snapshot, Visits
from graphrec.db.mapping.eligibility import with_eligibility
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.tables import PrivacyWords
from graphrec.errors import ModelError
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM
from graphrec.models.svdpp import SVDpp
from graphrec.models.svrg import Epoch
from graphrec.paths.terms import Constraint, MetaPath, Step
from graphrec.pipeline.candidates import Favourites
from graphrec.pipeline.engine import Engine
from graphrec.pipeline.latent import Latent, PathMatrix, Squash
from graphrec.pipeline.ranker import Ranker, Scaling
from graphrec.signals.factors import Factors
from graphrec.signals.likeness import Geography, Likeness
from graphrec.signals.moment import Distance, Habits, Hours, Pause
from graphrec.signals.network import Network
from graphrec.signals.recipes import Recipe
from graphrec.signals.spectrum import Spectrum
from graphrec.signals.traits import Activity, Rhythm, Traits
from graphrec.signals.walk import Hop, Walk
from graphrec.store import archive
from graphrec.store.packing import pack, unpack

KIND, FORMAT = "recommender", 3
CLASSES = (
    *(Snapshot, Visits, Links, Places, Ids, MetaPath, Step, Relation, Constraint, Privacy, Labels),
    *(Engine, Ranker, Recipe, Scaling, Favourites, Rows, FM, SVDpp, Epoch),
    *(Latent, PathMatrix, Squash, Walk, Hop, Likeness, Spectrum, Geography, Factors),
    *(Traits, Activity, Rhythm, Distance, Habits, Hours, Pause),
)


@dataclass(frozen=True, eq=False)
class Trained:
    report: dict[str, Any]
    """As JSON: the id, the settings, the size of the data, and the validation figures."""
    snapshot: Snapshot
    privacy: Privacy
    engine: Engine

    def save(self, path: str | Path) -> None:
        tree, arrays = pack([self.snapshot, self.privacy, self.engine])
        archive.save(path, KIND, FORMAT, {"report": self.report, "tree": tree}, arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Trained":
        metadata, arrays = archive.load(path, KIND, FORMAT)
        try:
            trained = cls(metadata["report"], *unpack(metadata["tree"], arrays, CLASSES))
            # Formats 1 and 2 were counted before the privacy rules.
            return trained if "mapping" in trained.report else trained.recounted(trained.snapshot)
        except (KeyError, TypeError) as error:
            raise ModelError(f"{path} is damaged. Train again.") from error

    def recounted(self, snapshot: Snapshot) -> "Trained":
        """The same weights, with every signal counted again on another state of the graph."""
        engine = self.engine.recount(Network(snapshot, self.report["settings"]["seed"]))
        privacy = privacy_under(self.report.get("mapping"), snapshot)
        return replace(self, snapshot=snapshot, privacy=privacy, engine=engine)

    def under(self, mapping: Schema) -> "Trained":
        """The same model under today's mapping, whose rules may have changed since training."""
        before, now = self.report.get("mapping") or {}, stored_mapping(mapping)
        snapshot, privacy = self.snapshot, self.privacy
        if now.get("eligible") != before.get("eligible"):
            snapshot = with_eligibility(snapshot, mapping.eligible)
        if now.get("privacy") != before.get("privacy"):
            privacy = privacy_under(now, snapshot)
        return replace(self, snapshot=snapshot, privacy=privacy)


def read_report(path: str | Path) -> dict[str, Any]:
    report: dict[str, Any] = archive.load_metadata(path, KIND, FORMAT)["report"]
    return report


def stored_mapping(mapping: Schema) -> dict[str, Any]:
    return mapping.model_dump(mode="json", exclude_unset=True, by_alias=True)


def privacy_under(mapping: dict[str, Any] | None, snapshot: Snapshot) -> Privacy:
    words = (mapping or {}).get("privacy")
    return Privacy.of(snapshot, None if words is None else PrivacyWords(**words))
