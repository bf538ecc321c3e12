"""Train `latent-fm`: factor each path's matrix, then teach the FM to restore hidden visits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array, vstack

from graphrec.data.snapshot import Snapshot
from graphrec.errors import ModelError
from graphrec.kernels.arrays import Floats, Ints
from graphrec.models.pairs import Pairs
from graphrec.models.svdpp import SVDpp, SVDppSettings, fit_svdpp
from graphrec.models.svrg import FMSettings, fit_fm
from graphrec.paths.parse import parse
from graphrec.paths.shape import spell
from graphrec.paths.terms import MetaPath
from graphrec.pipeline.latent import Latent, PathMatrix, Squash, blocks, poi_factors, user_factors
from graphrec.runtime.parallel import across, side_by_side
from graphrec.runtime.progress import SILENT, Progress
from graphrec.signals.catalogue import has_data
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.walk import Walk
from graphrec.training.cuts import at_random
from graphrec.training.settings import TrainSettings

PATHS = {
    "own visits": "U-P",
    "friends": "U-U-P",
    "like users": "U-P-U-P",
    "like users by slot": "U-[slot=t]-P-[slot=t]-U-P",
    "category": "U-P-C-P",
    "nearby": "U-P-[near]-P",
    "friends of friends": "U-U-U-P",
}
_MOST_CUTS = 5
_PAIRS_PER_CASE = 4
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


def fit_latent(
    snapshot: Snapshot,
    paths: Sequence[MetaPath] = (),
    seed: int = 0,
    settings: LatentSettings = DEFAULTS,
    progress: Progress = SILENT,
) -> Latent:
    """Train on those of `PATHS` that have data, and on further user-to-POI `paths`."""
    if not snapshot.visits.liked.any():
        raise ModelError("The graph has no visits to learn from. Load some check-ins first.")
    everyone = Query.everyone(snapshot)
    matrices, models = factor_paths(everyone, paths, seed, settings, progress)
    with progress.task("Training the FM"):
        problem, user_squash, poi_squash = training_pairs(
            matrices, models, everyone, seed, settings
        )
        fm, trace = fit_fm(problem, settings.fm.model_copy(update={"seed": seed}))
        nobody = np.zeros((0, 1 + settings.fm.rank), np.float32), np.zeros(0, np.uint64)
        latent = Latent(matrices, models, user_squash, poi_squash, fm, tuple(trace), *nobody)
        return latent.remembering(everyone)


def factor_paths(
    everyone: Query,
    paths: Sequence[MetaPath],
    seed: int,
    settings: LatentSettings,
    progress: Progress,
) -> tuple[tuple[PathMatrix, ...], tuple[SVDpp, ...]]:
    snapshot, network = everyone.world, Network(everyone.world, seed)
    named = {name: parse(text, snapshot.relations, snapshot.values) for name, text in PATHS.items()}
    named |= {spell(path): path for path in paths if path not in named.values()}
    if absent := [name for name, path in named.items() if not has_data(path, snapshot)]:
        progress.note(f"Left out for lack of data: {', '.join(absent)}.")
    present = [(name, path) for name, path in named.items() if name not in absent]
    with progress.task("Factoring the paths", len(present)) as advance:
        factored = across(_factor, [network, settings], present, lambda _: advance(1))
    matrices, models = zip(*factored, strict=True)
    return matrices, models


def _factor(
    network: Network, settings: LatentSettings, named: tuple[str, MetaPath]
) -> tuple[PathMatrix, SVDpp]:
    name, path = named
    everyone = network.current.get("everyone", lambda: Query.everyone(network.snapshot))
    walk = Walk.count(network, path, "log") if len(path.steps) > 1 else None
    matrix = PathMatrix(name, path, walk, settings.cells, network.crowded)
    rows = vstack([matrix.rows(everyone.take(users)) for users in blocks(everyone)])
    model = fit_svdpp(rows, settings.svdpp.model_copy(update={"seed": network.seed}))
    return matrix, model.only(network.crowded)


def training_pairs(
    matrices: tuple[PathMatrix, ...],
    models: tuple[SVDpp, ...],
    everyone: Query,
    seed: int,
    settings: LatentSettings,
) -> tuple[Pairs, Squash, Squash]:
    """The FM's problem, and how its users' and its POIs' factors were scaled."""
    users, user, poi, visited = _examples(matrices, models, everyone, seed, settings)
    pois = poi_factors(models)
    user_squash, poi_squash = Squash.fit(users), Squash.fit(pois)
    groups = np.repeat(np.arange(2 * len(models)), settings.svdpp.factors + 1)
    sides = user_squash.apply(users), poi_squash.apply(pois)
    return Pairs(*sides, user, poi, visited * np.float32(_VISITED), groups), user_squash, poi_squash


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
    wanted = _MOST_CUTS * settings.examples / seen.nnz  # in cuts, perhaps less than one
    factors, hidden, users = [], [], []
    for cut in at_random(visits, int(np.clip(round(wanted), 1, _MOST_CUTS)), seed):
        held = visits.take(cut.held & visits.liked)
        chosen = np.unique(held.user)
        chosen = np.sort(random.permutation(chosen)[: int(np.ceil(wanted * len(chosen)))])
        query = replace(everyone, visits=visits.take(cut.earlier)).take(chosen)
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
