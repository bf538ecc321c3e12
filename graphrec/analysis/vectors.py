"""Users' and places' SVD++ vectors as frames, in one space."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from graphrec.kernels.arrays import Floats, Texts
from graphrec.model import Model
from graphrec.pipeline.history import require_consent
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.svdpp import SVDppScore


class Vectors(NamedTuple):
    """Each is indexed by id. The inner product of two rows is high where the user would go."""

    users: pd.DataFrame
    places: pd.DataFrame


def vectors(model: Model) -> Vectors:
    """From the model's own copy of the visits. The places' are those that `publish` stores.

    A sensitive or little-visited place has none and shapes no user's, and nobody who has opted
    out has one. The graph must be open, since it says who has.
    """
    require_consent(histories := model.histories)
    world = model.snapshot
    network = Network(world, model.report.seed)
    factors = SVDppScore.fit(network).model
    public = network.crowded & ~model.trained.privacy.sensitive
    visits = Query.everyone(world).history()
    visits = visits.where(public[visits.columns])
    users = np.flatnonzero(visits.lengths)
    users = users[histories.active(users)]
    pois = np.flatnonzero(public & world.places.eligible & factors.q.any(axis=1))
    pois = pois[histories.listable(pois)]
    tastes = factors.fold_in(visits.take(users).matrix(len(world.pois)))[:, :-1]  # less the bias
    return Vectors(
        _frame(tastes, world.users.values[users], "user"),
        _frame(factors.q[pois], world.pois.values[pois], "poi"),
    )


def _frame(values: Floats, ids: Texts, name: str) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index(ids, dtype="str", name=name)).add_prefix("f")
