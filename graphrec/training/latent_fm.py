"""Train `latent-fm`: factor each path's matrix, then teach the FM to restore hidden visits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array, vstack

from graphrec.data.snapshot import Links, Snapshot
from graphrec.db.read.halves import count_steps
from graphrec.db.read.path_reader import PathReader
from graphrec.kernels.arrays import Floats, Ints
from graphrec.models.pointwise import PointwiseLoss
from graphrec.models.svdpp import SVDpp, SVDppSettings, fit_svdpp
from graphrec.models.svrg import Epoch, FMSettings, fit_fm
from graphrec.paths.parse import parse
from graphrec.paths.shape import as_counted
from graphrec.paths.terms import Step
from graphrec.pipeline.latent_fm import (
    LatentFM,
    PathMatrix,
    Squash,
    blocks,
    path_matrix_spec,
    poi_factors,
    user_factors,
)
from graphrec.pipeline.ranker import NEW_PLACES, Ranker
from graphrec.pipeline.retrieval import AllowedItems, PopularityFallback
from graphrec.runtime.parallel import across, side_by_side
from graphrec.runtime.progress import SILENT, Progress
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import SignalSpec
from graphrec.store.report import Recalls, ScorerReport
from graphrec.training import queries
from graphrec.training.folds import at_random, make_folds
from graphrec.training.selection import convergence
from graphrec.training.settings import TrainSettings
from graphrec.training.table import K, recall

PATHS = {
    "own visits": "U-P",
    "friends": "U-U-P",
    "user PathSim": "U-P-U-P",
    "user PathSim by slot": "U-[slot=t]-P-[slot=t]-U-P",
    "category": "U-P-C-P",
    "nearby": "U-P-[near]-P",
    "friends of friends": "U-U-U-P",
}
_MOST_FOLDS = 5
_PAIRS_PER_CASE = 4
_VALIDATION_CASES = 3000
_VISITED = 5.0
"""A visit's target. At 1 the best V would be so small that it would take long to learn."""


class LatentSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cells: int = Field(default=50, ge=1, le=1000)
    """The most POIs in a user's row of a path's matrix."""
    svdpp: SVDppSettings = SVDppSettings(
        factors=32, epochs=6, zeros=12, rate=0.03, spread=0.05, penalty=0.002
    )
    fm: FMSettings = FMSettings(rank=64, lambda_w=3e-4, lambda_v=3e-3, step=0.2)
    negatives: int = Field(default=30, ge=1, le=200)
    """Unvisited pairs drawn for each visited one."""
    examples: int = Field(default=80_000, ge=1)
    """About how many visited pairs the FM learns from."""

    @classmethod
    def of(cls, given: TrainSettings) -> "LatentSettings":
        fm = cls().fm
        fm = fm.model_copy(
            update={
                "rank": given.rank,
                "lambda_w": fm.lambda_w * given.penalty,
                "lambda_v": fm.lambda_v * given.penalty,
            }
        )
        return cls(fm=fm, examples=_PAIRS_PER_CASE * given.cases)


DEFAULTS = LatentSettings()


def count_half_paths(
    graph: PathReader, snapshot: Snapshot, paths: Sequence[str] = ()
) -> dict[Step, Links]:
    """Have Cypher count the atomic half paths that the matrices are multiplied from."""
    if graph.erasures.current().find(snapshot.users.values).erased.any():
        return {}  # someone who was forgotten is back, and only the snapshot lacks their past
    texts = (*PATHS.values(), *paths)
    parsed = (parse(text, snapshot.relations, snapshot.values) for text in texts)
    steps = dict.fromkeys(as_counted(step) for path in parsed for step in path.steps)
    return count_steps(graph.counting("U-P"), steps, snapshot)


def fit_latent_fm(
    network: Network,
    general: Sequence[SignalSpec],
    contextual: Sequence[SignalSpec],
    own: Sequence[SignalSpec],
    allowed: AllowedItems,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[Ranker, dict[str, ScorerReport]]:
    """The ranker, and a report from a second fit, on the latest fold."""
    untrained = Ranker.untrained([*general, *contextual], network, settings.candidates)
    paths, own_settings = [spec.path for spec in own if spec.path], LatentSettings.of(settings)
    latent, trace = fit_latent(network, paths, own_settings, progress)
    ranker = untrained.refit(network).having(NEW_PLACES, latent)
    whole, fold = Query.everyone(network.snapshot), make_folds(network, settings)[0]
    earlier = network.having(whole.visits.take(fold.earlier))
    asked = queries.new_places(earlier, whole, fold, allowed.new, _VALIDATION_CASES)
    if not len(asked):
        return ranker, {}
    with progress.task("Validating"):
        query, new = asked.query(np.arange(len(asked))), AllowedItems(allowed.new)
        rival, _ = fit_latent(earlier, paths, own_settings)
        lists = untrained.having(NEW_PLACES, rival).rank(query, new, K).lists
        popular = PopularityFallback.of(earlier.visitors).retrieve(query, new, K)
        sample = whole.take(asked.users[:300])
        importance = latent.importance(sample, latent.retrieve(sample, new, settings.candidates))
    ours, theirs = (float(recall(it, asked.answers).mean()) for it in (lists, popular))
    report = ScorerReport(
        served=True,
        validation=Recalls(cases=len(asked), recall=ours, popularity=theirs),
        convergence=convergence(trace),
        importance={it.label: part for it, part in zip(latent.specs, importance, strict=True)},
    )
    return ranker, {NEW_PLACES: report}


def fit_latent(
    network: Network,
    paths: Sequence[str] = (),
    settings: LatentSettings = DEFAULTS,
    progress: Progress = SILENT,
) -> tuple[LatentFM, list[Epoch]]:
    """Train on those of `PATHS` that have data, and on further user-to-POI `paths`."""
    everyone, seed = Query.everyone(network.snapshot), network.seed
    matrices, models = factor_paths(network, paths, settings, progress)
    with progress.task("Training the FM"):
        problem, *squashes = training_pairs(matrices, models, everyone, seed, settings)
        fm, trace = fit_fm(problem, settings.fm.model_copy(update={"seed": seed}))
        return LatentFM(matrices, models, squashes[0], squashes[1], fm).remembering(everyone), trace


def factor_paths(
    network: Network, paths: Sequence[str], settings: LatentSettings, progress: Progress
) -> tuple[tuple[PathMatrix, ...], tuple[SVDpp, ...]]:
    labelled = PATHS | {path: path for path in paths if path not in PATHS.values()}
    specs = [path_matrix_spec(label, path) for label, path in labelled.items()]
    if absent := [spec.label for spec in specs if not spec.has_data(network)]:
        progress.note(f"Left out for lack of data: {', '.join(absent)}.")
    present = [spec for spec in specs if spec.label not in absent]
    with progress.task("Factoring the paths", len(present)) as advance:
        factored = across(_factor, [network, settings], present, lambda _: advance(1))
    matrices, models = zip(*factored, strict=True)
    return matrices, models


def _factor(
    network: Network, settings: LatentSettings, spec: SignalSpec
) -> tuple[PathMatrix, SVDpp]:
    everyone = network.current.get("everyone", lambda: Query.everyone(network.snapshot))
    matrix = PathMatrix.fit(network, spec, settings.cells)
    rows = vstack([matrix.rows(everyone.take(users)) for users in blocks(everyone)])
    model = fit_svdpp(rows, settings.svdpp.model_copy(update={"seed": network.seed}))
    return matrix, model.only(network.crowded)


def training_pairs(
    matrices: tuple[PathMatrix, ...],
    models: tuple[SVDpp, ...],
    everyone: Query,
    seed: int,
    settings: LatentSettings,
) -> tuple[PointwiseLoss, Squash, Squash]:
    """The FM's problem, and how its users' and its POIs' factors were scaled."""
    users, user, poi, visited = _examples(matrices, models, everyone, seed, settings)
    pois = poi_factors(models)
    user_squash, poi_squash = Squash.fit(users), Squash.fit(pois)
    groups = np.repeat(np.arange(2 * len(models)), settings.svdpp.factors + 1)
    sides = user_squash.apply(users), poi_squash.apply(pois)
    return (
        PointwiseLoss(*sides, user, poi, visited * np.float32(_VISITED), groups),
        user_squash,
        poi_squash,
    )


def _examples(
    matrices: tuple[PathMatrix, ...],
    models: tuple[SVDpp, ...],
    everyone: Query,
    seed: int,
    settings: LatentSettings,
) -> tuple[Floats, Ints, Ints, Floats]:
    """Users' factors with a fifth of their places hidden, and pairs of those rows with POIs.

    Factors that had seen the label would teach the FM to repeat a history, not to extend it.
    """
    visits, random = everyone.visits, np.random.default_rng(seed)
    shape = len(everyone), len(everyone.world.pois)
    seen = csr_array((np.ones(len(visits), bool), (visits.user, visits.poi)), shape)
    wanted = _MOST_FOLDS * settings.examples / seen.nnz  # in folds, perhaps less than one
    factors, hidden, users = [], [], []
    for fold in at_random(visits, int(np.clip(round(wanted), 1, _MOST_FOLDS)), seed):
        held = visits.take(fold.held & visits.liked)
        chosen = np.unique(held.user)
        chosen = np.sort(random.permutation(chosen)[: int(np.ceil(wanted * len(chosen)))])
        query = replace(everyone, visits=visits.take(fold.earlier)).take(chosen)
        parts = [query.take(block) for block in blocks(query)]
        factors += side_by_side(lambda block: user_factors(matrices, models, block), parts)
        hidden.append(csr_array((held.liked, (held.user, held.poi)), shape)[chosen])
        users.append(chosen)
    labels = vstack(hidden).tocoo()
    user = np.repeat(labels.row.astype(np.int32), 1 + settings.negatives)
    poi = random.integers(shape[1], size=len(user), dtype=np.int32)
    visited = np.arange(len(user)) % (1 + settings.negatives) == 0
    poi[visited] = labels.col
    keep = visited | ~seen[np.concatenate(users)[user], poi]
    return np.concatenate(factors), user[keep], poi[keep], visited[keep].astype(np.float32)
