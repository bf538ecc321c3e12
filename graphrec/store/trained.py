"""All that training leaves behind, and its file.

The names of the classes below and of their fields are the file's format. To change one, raise
`FORMAT` and convert older files in `Trained.load`. Format 1 differs only in that a spectrum's
vectors are floats, which score as they are.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphrec.data.attributes import Labels
from graphrec.data.ids import Ids
from graphrec.data.privacy import Privacy
from graphrec.data.relations import Relation
from graphrec.data.snapshot import Links, Places, Snapshot, Visits
from graphrec.data.without import without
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

KIND, FORMAT = "recommender", 2
CLASSES = (
    *(Snapshot, Visits, Links, Places, Ids, MetaPath, Step, Relation, Constraint, Privacy),
    Labels,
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
            return cls(metadata["report"], *unpack(metadata["tree"], arrays, CLASSES))
        except (KeyError, TypeError) as error:
            raise ModelError(f"{path} is damaged. Train again.") from error

    def without(self, user: int) -> "Trained":
        """The same weights, with every matrix counted again as if this user had never been."""
        snapshot = without(self.snapshot, np.arange(len(self.snapshot.users)) == user)
        engine = self.engine.recount(Network(snapshot, self.report["settings"]["seed"]))
        return replace(self, snapshot=snapshot, engine=engine)


def read_report(path: str | Path) -> dict[str, Any]:
    report: dict[str, Any] = archive.load_metadata(path, KIND, FORMAT)["report"]
    return report
