"""Open recommenders of formats 1 and 2, which named each part after its Python class.

Their signals were counted before the privacy rules, so only the graph and the weights are read,
and the caller fits the signals again.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphrec.data.ids import Ids
from graphrec.data.relations import Relation
from graphrec.data.snapshot import Links, Places, Snapshot, Visits
from graphrec.models.fm import FM
from graphrec.models.svdpp import SVDpp
from graphrec.paths.shape import spell
from graphrec.paths.terms import Constraint, MetaPath, Step
from graphrec.pipeline.latent_fm import LatentFM, PathMatrix, Squash, path_matrix_spec
from graphrec.pipeline.ranker import NEW_PLACES, NEXT_ANY, NEXT_NEW, Ranker
from graphrec.pipeline.retrieval import PopularityFallback
from graphrec.pipeline.scorers import FMScorer, Scaling
from graphrec.signals import defaults
from graphrec.signals.signal import BY_TAG, SignalSpec
from graphrec.store import archive
from graphrec.store.report import Report

LAST_FORMAT = 2

_SIGNALS = {
    "like users": ("peers", "user PathSim"),
    "co-visit walk": ("co_visits", "co-visit walk"),
    "regulars' walk": ("co_visits_log", "co-visit walk, log counts"),
    "long walk": ("co_visits_long", "long co-visit walk"),
    "like users by slot": ("slot_peers", "user PathSim by slot"),
    "like places": ("item_knn", "item kNN"),
    "fine spectrum": ("svd", "truncated SVD"),
    "coarse spectrum": ("svd_64", "truncated SVD, rank 64"),
    "regulars' spectrum": ("svd_log", "truncated SVD, log counts"),
    "like categories": ("category_knn", "item kNN by category"),
    "sister categories": ("sibling_categories", "sibling categories"),
    "users of like categories": ("category_peers", "user PathSim by category"),
    "home ground": ("geographic_density", "geographic density"),
    "users of like areas": ("area_peers", "user PathSim by area"),
    "like blocks": ("svd_neighbours", "truncated SVD of neighbours"),
    "next": ("next", "next place"),
    "next but one": ("second_next", "second next place"),
    "rhythm": ("slot_lift", "slot lift"),
    "age": ("age", "place's age"),
    "density": ("density", "neighbourhood density"),
    "category's standing": ("category_popularity", "category popularity"),
    "user's activity": ("user_activity", "user activity"),
    "distance from here": (defaults.DISTANCE.key, "distance from here"),
    "busy at this hour": (defaults.HOUR_LIFT.key, "busy at this hour"),
    "own habits": (defaults.REPEAT_VISITS.key, "repeat visits"),
    "time since the last visit": ("time_gap", "time gap"),
    "like the last place": ("svd_last", "truncated SVD of the last place"),
}
"""The key and the label for each name. Any other name serves as both."""
_TAGS = {
    "likeness": "item_knn",
    "spectrum": "svd",
    "geography": "geographic_density",
    "factors": "svdpp",
    "standing": "category_popularity",
    "activity": "user_activity",
    "rhythm": "slot_lift",
    "pause": "time_gap",
    "hours": "hour_lift",
    "habits": "repeat_visits",
}
_VIEWS = {"regulars": "log", "blocks": "neighbours"}
_TOPICS = {"like blocks": "nearby", "like the last place": "after"}


def report(stored: Mapping[str, Any]) -> Report:
    def relabelled(by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {_names(name)[1]: value for name, value in by_name.items()}

    rankers = {
        question: own | {"importance": relabelled(own["importance"])}
        for question, own in stored["rankers"].items()
    }
    pathless = {it.label for it in (*defaults.NEW_PLACES, *defaults.HERE_AND_NOW) if not it.path}
    paths = {name: it for name, it in relabelled(stored["paths"]).items() if name not in pathless}
    absent = [_names(name)[1] for name in stored["absent"]]
    return Report.model_validate({**stored, "rankers": rankers, "paths": paths, "absent": absent})


def parts(path: str | Path, stored: archive.Archive) -> tuple[Snapshot, Ranker]:
    """The graph, and a ranker that has weights but no signals."""
    arrays = dict(stored.arrays)
    with archive.explained(path), zipfile.ZipFile(path) as file:
        for member in file.namelist():
            if member.startswith("texts/"):
                texts = np.array(json.loads(file.read(member))["values"], dtype=object)
                arrays[member.removeprefix("texts/").removesuffix(".json")] = texts
    snapshot, _, ranker = _built(stored.metadata["tree"], arrays)
    return snapshot, ranker


def _built(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"class": name, "fields": fields}:
            return _CLASSES[name](**_built({"dict": fields}, arrays)) if name in _CLASSES else None
        case {"dict": fields}:
            return {key: _built(part, arrays) for key, part in fields.items()}
        case {"tuple": items}:
            return tuple(_built(items, arrays))
        case list():
            return [_built(item, arrays) for item in node]
    return node


def _names(name: str) -> tuple[str, str]:
    return _SIGNALS.get(name, (name, name))


def _spec(name: str, kind: str, path: MetaPath, options: dict[str, Any], vote: float) -> SignalSpec:
    options = options | ({"view": _VIEWS[options["view"]]} if "view" in options else {})
    text = spell(path) if kind in ("walk", "likeness") else None
    spec = BY_TAG[_TAGS.get(kind, kind)].spec(
        *_names(name), text, vote=vote, topic=_TOPICS.get(name)
    )
    return replace(spec, options=options)


def _scorer(recipes: Any, voters: Any, scaling: Scaling, fm: FM, scores_only: bool) -> FMScorer:
    return FMScorer(recipes, voters, scaling, fm, scores_only)


def _matrix(name: str, path: MetaPath, cells: int, **_: Any) -> PathMatrix:
    return PathMatrix(
        path_matrix_spec(_names(name)[1], spell(path)), None, cells, np.zeros(0, bool)
    )


def _latent(matrices: Any, models: Any, user_squash: Any, poi_squash: Any, fm: FM, **_: Any) -> Any:
    return LatentFM(matrices, models, user_squash, poi_squash, fm)


def _ranker(rules: dict[str, Any], size: int, latent: Any, **learnt: Any) -> Ranker:
    scorers = {_names(name)[0]: rule for name, rule in rules.items()}
    scorers |= {name: learnt[name] for name in (NEW_PLACES, NEXT_NEW, NEXT_ANY) if learnt[name]}
    scorers |= {NEW_PLACES: latent} if latent else {}
    return Ranker({}, scorers, PopularityFallback.of(np.zeros(0)), size)


_CLASSES: dict[str, Callable[..., Any]] = {
    "Snapshot": Snapshot,
    "Visits": Visits,
    "Links": Links,
    "Places": Places,
    "Ids": Ids,
    "Relation": Relation,
    "MetaPath": MetaPath,
    "Step": Step,
    "Constraint": Constraint,
    "FM": FM,
    "SVDpp": SVDpp,
    "Scaling": Scaling,
    "Squash": Squash,
    "Recipe": _spec,
    "Ranker": _scorer,
    "PathMatrix": _matrix,
    "Latent": _latent,
    "Engine": _ranker,
}
