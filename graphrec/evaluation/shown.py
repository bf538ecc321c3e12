"""The lists that users get, beside the ranker's raw order: are they right, and are they varied?"""

from typing import Any

import numpy as np
import pandas as pd

from graphrec.data.ids import UNKNOWN
from graphrec.evaluation import metrics
from graphrec.evaluation.tasks import NewPlaces
from graphrec.kernels.arrays import Ints
from graphrec.model import Model

RAW, DEFAULT = "raw", "default"


def shown_lists(
    task: NewPlaces, model: Model, raw: Ints, screen: str | None = None
) -> list[dict[str, Any]]:
    """A row of figures for the raw lists, the default ones, and those of a screen."""
    users, k = task.split.train.users.values[task.users].tolist(), raw.shape[1]
    lists = {RAW: raw}
    for name, own in {DEFAULT: None, **({f"screen {screen}": screen} if screen else {})}.items():
        ranked = model.recommend(users, k, screen=own, offset=0)
        lists[name] = task.split.lists(ranked, k, task.users)
    return [{"list": name} | _figures(task, model, own) for name, own in lists.items()]


def _figures(task: NewPlaces, model: Model, lists: Ints) -> dict[str, float]:
    privacy, listed = model.trained.privacy, lists != UNKNOWN
    is_outing = np.ones(task.truth.shape[1], dtype=bool)
    is_outing[: len(privacy.everyday)] = ~(privacy.everyday | privacy.sensitive)
    outings = task.truth.multiply(is_outing[None]).tocsr()
    outings.eliminate_zeros()
    cases = np.flatnonzero(np.diff(outings.indptr))
    on_outings = metrics.accuracy(lists[cases], outings[cases])["recall"]
    kinds = pd.factorize(model.pipeline.evidence.categories)[0]
    return {
        "recall": float(metrics.accuracy(lists, task.truth)["recall"].mean()),
        "outings_recall": float(on_outings.mean()) if len(cases) else np.nan,
        "everyday": float(privacy.everyday[lists[listed]].sum() / max(listed.sum(), 1)),
        "overlap": metrics.overlap(lists),
        "coverage": metrics.coverage(lists, len(kinds)),
        "top_share": metrics.top_share(lists),
        "categories": metrics.spread(lists, kinds),
    }
