"""Proximal SVRG++ (Allen-Zhu and Yuan, 2016), which fits the group-lasso FM to any `Problem`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from threadpoolctl import threadpool_limits

from graphrec.arrays import Floats, Ints
from graphrec.errors import ModelError
from graphrec.models.fm import FM, contracted, expanded
from graphrec.models.lasso import GroupLasso

_START_SCALE = 0.3
_LEAST_SPREAD = 0.5
_MOST_BACK_OFFS = 12


class FMSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rank: int = Field(default=8, ge=0, le=512)
    """The length of each feature's vector v. At 0 the model is linear."""
    lambda_w: float = Field(default=0.002, ge=0)
    """The penalty on each whitened group's ‖W‖, beside the mean loss."""
    lambda_v: float = Field(default=0.002, ge=0)
    """The same for ‖V‖."""
    step: float = Field(default=0.1, gt=0)
    """The first step length. It is halved whenever an epoch raises the objective."""
    epochs: int = Field(default=5, ge=1, le=20)
    """Each is twice as long as the one before."""
    first_epoch: float = Field(default=0.25, gt=0)
    """The first epoch's length, in passes over the data."""
    tolerance: float = Field(default=1e-4, ge=0)
    """Stop once an epoch lowers the objective by less than this part of it."""
    damping: float = Field(default=0.05, gt=0)
    """Whitening adds this part to each feature's mean square, so that it magnifies no noise."""
    seed: int = Field(default=0, ge=0)


class Anchor(NamedTuple):
    """One full pass, at SVRG's snapshot of the weights."""

    loss: float
    gradient: Floats
    bias: float
    memory: Any
    """Whatever spares `Problem.change` a second forward pass."""


class Problem(Protocol):
    """A mean loss over units of data. Weights and gradients have the rows of `fm.expanded`."""

    @property
    def groups(self) -> Ints: ...

    @property
    def batch_size(self) -> int: ...

    @property
    def units(self) -> Ints: ...

    @property
    def moments(self) -> Floats:
        """[features, features]: the mean of xᵀx over the rows that matter."""

    def anchor(self, weights: Floats) -> Anchor: ...

    def change(self, weights: Floats, units: Ints, anchor: Anchor) -> Floats:
        """Estimate, from some units, how far the gradient has moved since the anchor."""


class Epoch(NamedTuple):
    passes: float
    """The work so far, in passes over the data, full gradients included."""
    objective: float
    loss: float
    step: float


class Fit(NamedTuple):
    fm: FM
    trace: list[Epoch]
    """The starting point, then each epoch that lowered the objective."""


def fit_fm(problem: Problem, settings: FMSettings, start: FM | None = None) -> Fit:
    """Minimise the problem's mean loss plus the group lasso.

    Along a path of penalties, go from small to large, and `start` each fit from the one before.
    """
    with threadpool_limits(1), np.errstate(over="ignore", invalid="ignore"):
        if not len(problem.units):
            raise ModelError("Nothing was chosen or visited, so the FM has nothing to learn from.")
        if not np.isfinite(problem.moments).all():
            raise ModelError("A feature is NaN or infinite, so the FM cannot be trained.")
        solver = Solver(problem, settings)
        if start is None:
            # V = 0 is a local minimum under any penalty, so let V grow before it is charged for.
            point, _ = solver.descend(solver.random_point(), (settings.lambda_w, 0.0), epochs=2)
        else:
            point = solver.point(solver.lasso.phi(np.vstack([start.w, start.v.T])))
        point, trace = solver.descend(
            point, (settings.lambda_w, settings.lambda_v), settings.epochs
        )
        theta = solver.lasso.theta(point.phi)
    return Fit(FM(point.anchor.bias, theta[0], theta[1:].T.copy(), problem.groups), trace)


@dataclass(frozen=True)
class Point:
    phi: Floats
    anchor: Anchor


class Solver:
    """What lasts from epoch to epoch: the step length, the stream of batches, the work done."""

    def __init__(self, problem: Problem, settings: FMSettings) -> None:
        self.problem, self.settings = problem, settings
        self.lasso = GroupLasso(problem.moments, problem.groups, settings.damping)
        self.step = settings.step
        self.passes = 0.0
        self._random = np.random.default_rng(settings.seed)
        self._batches_per_pass = -(-len(problem.units) // problem.batch_size)
        self.batches = self._shuffled_batches()

    def random_point(self) -> Point:
        features = len(self.problem.groups)
        phi = self._random.normal(
            0, _START_SCALE / features**0.5, (1 + self.settings.rank, features)
        )
        phi[0] = 0
        return self.point(phi.astype(np.float32))

    def point(self, phi: Floats) -> Point:
        self.passes += 1
        return Point(phi, self.problem.anchor(expanded(self.lasso.theta(phi))))

    def objective(self, point: Point, penalties: tuple[float, float]) -> float:
        w, v = self.lasso.norms(point.phi)
        return float(point.anchor.loss + penalties[0] * w.sum() + penalties[1] * v.sum())

    def descend(
        self, best: Point, penalties: tuple[float, float], epochs: int
    ) -> tuple[Point, list[Epoch]]:
        trace = [Epoch(self.passes, self.objective(best, penalties), best.anchor.loss, self.step)]
        if not np.isfinite(trace[0].objective):
            raise ModelError("A feature or target is NaN or infinite, so the FM cannot be trained.")
        # On little data a pass is a step or two, too few to get anywhere.
        first = max(round(self.settings.first_epoch * self._batches_per_pass), 8)
        phi, back_offs = best.phi.copy(), 0
        while len(trace) <= epochs and back_offs < _MOST_BACK_OFFS:
            point = self.point(self._epoch(phi, best, penalties, first << (len(trace) - 1)))
            objective = self.objective(point, penalties)
            gain = trace[-1].objective - objective
            if gain >= 0:
                best = point
                trace.append(Epoch(self.passes, objective, point.anchor.loss, self.step))
            else:  # NaN lands here too
                phi, back_offs, self.step = best.phi.copy(), back_offs + 1, self.step / 2
            if abs(gain) <= self.settings.tolerance * objective < np.inf:
                break
        return best, trace

    def _epoch(self, phi: Floats, at: Point, penalties: tuple[float, float], steps: int) -> Floats:
        """Advance `phi` by variance-reduced proximal steps, and return their mean."""
        rates = self.step, self.step / (_LEAST_SPREAD + self.lasso.spread(at.phi))
        total = np.zeros(phi.shape)
        for batch in islice(self.batches, steps):
            theta = self.lasso.theta(phi)
            gradient = at.anchor.gradient + self.problem.change(expanded(theta), batch, at.anchor)
            self.lasso.step(phi, contracted(gradient, theta), rates, penalties)
            total += phi
            self.passes += 1 / self._batches_per_pass
            if not np.isfinite(phi[0, 0]):
                break
        # A mean is never sparse by itself: drop from it what the last step dropped.
        return np.where(phi == 0, 0, total / steps).astype(np.float32)

    def _shuffled_batches(self) -> Iterator[Ints]:
        while True:
            units = self._random.permutation(self.problem.units)
            yield from np.array_split(units, self._batches_per_pass)
