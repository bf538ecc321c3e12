"""`latent-fm`: an FM over the user's and the POI's SVD++ factors, for each of several paths."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.ids import UNKNOWN
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.dense import best_columns
from graphrec.kernels.rows import Rows
from graphrec.models.fm import FM, expanded
from graphrec.models.pointwise import pair_scores, project
from graphrec.models.svdpp import SVDpp
from graphrec.pipeline.retrieval import AllowedItems
from graphrec.pipeline.scorers import Term
from graphrec.runtime.parallel import side_by_side
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec
from graphrec.signals.walk import Walk

_CELLS_PER_BLOCK = 2_000_000
_USERS_PER_BLOCK = 1000
_SPARE_CANDIDATES = 2
_CANDIDATES_BESIDE_RULES = 2000
_ODD = 0x9E3779B97F4A7C15


def path_matrix_spec(label: str, path: str) -> SignalSpec:
    return Walk.spec(path, label, path, counts="log")


@dataclass(frozen=True, eq=False)
class PathMatrix:
    """A path's pruned user-by-POI matrix, as the means to count any user's row of it."""

    spec: SignalSpec
    walk: Walk | None
    """None for the user's own visits."""
    cells: int
    """The most POIs in a row."""
    crowded: Bools
    """The POIs that a row may hold."""

    @classmethod
    def fit(cls, network: Network, spec: SignalSpec, cells: int) -> "PathMatrix":
        path = network.path(spec.path or "")
        walk = Walk.fit(network, path, **spec.options) if len(path.steps) > 1 else None
        return cls(spec, walk, cells, network.crowded)

    def rows(self, query: Query) -> csr_array:
        """Values are the square root of a cell over its row's largest, so at most 1."""
        width = len(query.world.pois)
        if self.walk is None:
            return query.history().where(self.crowded[query.history().columns]).matrix(width)
        rows = self.walk.propose(query, self.cells, self.crowded)
        filled = rows.lengths > 0
        largest = np.maximum.reduceat(rows.values, rows.starts[:-1][filled])
        values = np.sqrt(rows.values / np.repeat(largest, rows.lengths[filled]))
        return rows.holding(values).matrix(width)


@dataclass(frozen=True, eq=False)
class Squash:
    """x = asinh((factor - mean) / spread). The asinh keeps hubs from setting the FM's step."""

    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, factors: Floats) -> "Squash":
        mean, spread = factors.mean(axis=0, dtype=float), factors.std(axis=0, dtype=float)
        return cls(mean.astype(np.float32), np.maximum(spread, 1e-6).astype(np.float32))

    def apply(self, factors: Floats) -> Floats:
        return np.asarray(np.arcsinh((factors - self.mean) / self.spread))


def user_factors(
    matrices: tuple[PathMatrix, ...], models: tuple[SVDpp, ...], query: Query
) -> Floats:
    """Each path's factors and bias, side by side."""
    pairs = zip(matrices, models, strict=True)
    return np.hstack([model.fold_in(matrix.rows(query)) for matrix, model in pairs])


def poi_factors(models: tuple[SVDpp, ...]) -> Floats:
    return np.column_stack([part for model in models for part in (model.q, model.bias)])


@dataclass(frozen=True, eq=False)
class LatentFM:
    """A scorer that is its own retriever, since its score is an inner product."""

    matrices: tuple[PathMatrix, ...]
    models: tuple[SVDpp, ...]
    user_squash: Squash
    poi_squash: Squash
    fm: FM
    """Its groups are the user's factors on each path, and then the POI's."""
    known: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """The vectors of the users that training saw."""
    known_marks: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))
    """A hash of what each of those vectors was made from."""

    uses = ()

    @property
    def retriever(self) -> "LatentFM":
        return self

    @property
    def specs(self) -> tuple[SignalSpec, ...]:
        return tuple(matrix.spec for matrix in self.matrices)

    @property
    def kept(self) -> Bools:
        """For each path, whether the lasso kept either side's factors."""
        return np.asarray(self.fm.kept.reshape(2, -1).any(axis=0))

    @cached_property
    def poi_vectors(self) -> Floats:
        """[POIs, 1 + rank]: a bias, then a vector. A score is the biases and an inner product."""
        return self._project(self._poi_features, slice(len(self.user_squash.mean), None))

    def refit(self, network: Network) -> "LatentFM":
        matrices = tuple(PathMatrix.fit(network, it.spec, it.cells) for it in self.matrices)
        models = tuple(model.only(network.crowded) for model in self.models)
        blank = LatentFM(matrices, models, self.user_squash, self.poi_squash, self.fm)
        return blank.remembering(Query.everyone(network.snapshot))

    def remembering(self, everyone: Query) -> "LatentFM":
        """The same model with each user's vector at hand, for as long as their data is the same."""
        vectors = side_by_side(
            lambda users: self.user_vectors(everyone.take(users)), blocks(everyone)
        )
        return replace(self, known=np.concatenate(vectors), known_marks=_marks(everyone))

    def user_vectors(self, query: Query) -> Floats:
        """[users, 1 + rank]: like `poi_vectors`, from the users' histories and friends."""

        def find() -> Floats:
            vectors = np.empty((len(query), 1 + self.fm.v.shape[1]), np.float32)
            same = (query.own >= 0) & (query.own < len(self.known))
            same[same] = self.known_marks[query.own[same]] == _marks(query)[same]
            if same.any():
                vectors[same] = self.known[query.own[same]]
            if not same.all():
                features = self._user_features(query.take(np.flatnonzero(~same)))
                vectors[~same] = self._project(features, slice(features.shape[1]))
            return vectors

        return query.once(self, find)

    def depth(self, k: int, scorers: int) -> int:
        return k if scorers == 1 else max(k, _CANDIDATES_BESIDE_RULES)

    def retrieve(self, query: Query, allowed: AllowedItems, size: int) -> Rows:
        """At least each user's `size` best allowed POIs, in no order."""
        users, seen = self.user_vectors(query).copy(), query.seen
        users[:, 0] = 1
        size = min(size + _SPARE_CANDIDATES, len(allowed.new))
        height = max(_CELLS_PER_BLOCK // len(allowed.new), 1)
        best = np.full((len(query), size), UNKNOWN, np.int32)
        closed = np.flatnonzero(~allowed.new)
        again = np.zeros_like(allowed.new) if allowed.again is None else allowed.again
        for start in range(0, len(query), height):
            scores = users[start : start + height] @ self.poi_vectors.T
            been = seen.take(np.arange(start, start + len(scores)))
            own = query.revisitable.take(np.arange(start, start + len(scores)))
            own = own.where(again[own.columns])
            own_scores = scores[own.owners, own.columns]
            scores[:, closed] = -np.inf
            scores[own.owners, own.columns] = own_scores
            best[start : start + height] = best_columns(scores, been.where(~been.within(own)), size)
        owners, ranks = np.nonzero(best != UNKNOWN)
        return Rows.grouped(owners, best[owners, ranks], ranks.astype(np.float32), len(query))

    def score(self, signals: Mapping[str, Signal], query: Query, candidates: Rows) -> Term:
        """BLAS rounds a score by its place in the block, so the candidates are scored once more."""
        users = self.user_vectors(query)
        scores = pair_scores(users, self.poi_vectors, candidates.owners, candidates.columns)
        return Term(
            scores + np.float32(self.fm.bias),
            self.specs,
            lambda cells: self.shares(query, candidates.only(cells)),
            self.fm.bias,
        )

    def shares(self, query: Query, candidates: Rows) -> Floats:
        """[candidates, paths]: with `fm.bias`, they add up to the score."""
        sides = (
            self._user_features(query)[candidates.owners],
            self._poi_features[candidates.columns],
        )
        shares = self.fm.shares(np.hstack(sides))
        return np.asarray(shares.reshape(len(shares), 2, len(self.models)).sum(axis=1))

    def importance(self, query: Query, candidates: Rows) -> Floats:
        """How far each path's share varies among a user's candidates, as parts of 1."""
        shares, owners = self.shares(query, candidates), candidates.owners
        means = np.column_stack([candidates.sums(share) for share in shares.T])[owners]
        spread = np.linalg.norm(shares - means / candidates.lengths[owners, None], axis=0)
        return np.asarray(spread / (spread.sum() or 1))

    def _user_features(self, query: Query) -> Floats:
        return self.user_squash.apply(user_factors(self.matrices, self.models, query))

    @cached_property
    def _poi_features(self) -> Floats:
        return self.poi_squash.apply(poi_factors(self.models))

    def _project(self, x: Floats, columns: slice) -> Floats:
        # Summed in double precision, a row rounds to the same vector in any block.
        weights = expanded(np.vstack([self.fm.w, self.fm.v.T]))[:, columns].astype(np.float64)
        parts = np.array_split(x, len(x) // 10_000 + 1)
        return np.concatenate([project(part, weights) for part in parts], dtype=np.float32)


def blocks(query: Query) -> list[Ints]:
    return np.array_split(np.arange(len(query)), len(query) // _USERS_PER_BLOCK + 1)


def _marks(query: Query) -> Ints:
    """A hash of each user's visits and friends."""
    visits, friends = query.visits, query.friends
    of_visits = [
        visits.poi,
        visits.weight,
        visits.instant,
        visits.liked,
        *visits.attributes.values(),
    ]
    marks = np.zeros(len(query), np.uint64)
    for starts, columns in ((query.starts, of_visits), (friends.starts, friends[1:])):
        mixed = np.ones(starts[-1], np.uint64)
        for column in columns:
            mixed = (mixed ^ column.astype(np.float64).view(np.uint64)) * np.uint64(_ODD)
            mixed ^= mixed >> np.uint64(32)
        marks += np.diff(np.concatenate([np.zeros(1, np.uint64), mixed.cumsum()])[starts])
    return marks
