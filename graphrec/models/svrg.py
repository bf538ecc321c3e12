"""Proximal SVRG++ (Allen-Zhu and Yuan, 2016), which fits the group-lasso FM to any `Problem`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from graphrec.errors import ModelError
from graphrec.kernels.arrays import Floats, Ints
from graphrec.models.fm import FM, contracted, expanded
from graphrec.models.lasso import GroupLasso
from graphrec.runtime.parallel import one_blas_thread

_START_SCALE = 0.1
_LEAST_SPREAD = 1.5
"""V steps this many times shorter than W at first, and shorter still as it grows."""
_FEWEST_STEPS, _FEWEST_FREE_STEPS = 16, 64
_MOST_BACK_OFFS = 12


class FMSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rank: int = Field(default=8, ge=0, le=512)
    """The length of each feature's vector v. At 0 the model is linear."""
    lambda_w: float = Field(default=0.005, ge=0)
    """The penalty on each whitened group's ‖W‖, beside the mean loss."""
    lambda_v: float = Field(default=0.02, ge=0)
    """The same for ‖V‖."""
    step: float = Field(default=0.4, gt=0)
    """The first step length. It is halved whenever an epoch raises the objective."""
    epochs: int = Field(default=5, ge=1, le=20)
    """Each is twice as long as the one before."""
    first_epoch: float = Field(default=0.25, gt=0)
    """The first epoch's length, in passes over the data."""
    tolerance: float = Field(default=1e-4, ge=0)
    """Stop once two epochs in a row change the objective by less than this part of it."""
    damping: float = Field(default=0.05, gt=0)
    """Whitening adds this part to each feature's mean square, so that it magnifies no noise."""
    least_square: float = Field(default=0.0, ge=0)
    """Damping takes a mean square to be at least this. Without it, a standardised feature that
    hardly occurs in training is all but free of the penalty, and runs wild where it does occur."""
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
        """[2, features, features]: the mean of xᵀx, as it curves the loss in W and in V."""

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

    Along a path of penalties, `start` each fit from the one before. Go from small to large, since
    once all of V is 0, it stays so.
    """
    with one_blas_thread(), np.errstate(over="ignore", invalid="ignore"):
        if not len(problem.units):
            raise ModelError("Nothing was chosen or visited, so the FM has nothing to learn from.")
        if not np.isfinite(problem.moments).all():
            raise ModelError("A feature is NaN or infinite, so the FM cannot be trained.")
        solver = Solver(problem, settings)
        point = solver.cold_start() if start is None else solver.point(solver.phi(start))
        point, trace = solver.descend(
            point, (settings.lambda_w, settings.lambda_v), settings.epochs, _FEWEST_STEPS
        )
        theta = solver.theta(point.phi)
    v = np.zeros(
        (len(problem.groups), settings.rank if start is None else start.v.shape[1]), np.float32
    )
    v[:, : len(theta) - 1] = theta[1:].T
    return Fit(FM(point.anchor.bias, theta[0], v, problem.groups), trace)


@dataclass(frozen=True)
class Point:
    phi: Floats
    anchor: Anchor


class Solver:
    """What lasts from epoch to epoch: the step length, the stream of batches, the work done."""

    def __init__(self, problem: Problem, settings: FMSettings) -> None:
        self.problem, self.settings = problem, settings
        squares = np.diag(problem.moments[1])
        floor = settings.damping * np.diag(
            np.where(squares > 0, squares, 1).clip(settings.least_square)
        )
        self.w, self.v = (GroupLasso(part + floor, problem.groups) for part in problem.moments)
        self.step = settings.step
        self.passes = 0.0
        self._random = np.random.default_rng(settings.seed)
        self._batches_per_pass = -(-len(problem.units) // problem.batch_size)
        self.batches = self._shuffled_batches()

    def cold_start(self) -> Point:
        """V = 0 is a local minimum under any penalty, so V grows before it is charged for."""
        features = len(self.problem.groups)
        phi = self._random.normal(
            0, _START_SCALE / features**0.5, (1 + self.settings.rank, features)
        )
        phi[0] = 0
        point, free = self.point(phi.astype(np.float32)), (self.settings.lambda_w, 0.0)
        return self.descend(point, free, 2 if self.settings.rank else 0, _FEWEST_FREE_STEPS)[0]

    def phi(self, fm: FM) -> Floats:
        return np.vstack([self.w.phi(fm.w), self.v.phi(fm.v.T)])

    def theta(self, phi: Floats) -> Floats:
        return np.concatenate([self.w.theta(phi[:1]), self.v.theta(phi[1:])])

    def point(self, phi: Floats) -> Point:
        self.passes += 1
        if not phi[1:].any():  # V = 0 has no gradient, so the rest of the fit can be linear
            phi = phi[:1]
        return Point(phi, self.problem.anchor(expanded(self.theta(phi))))

    def objective(self, point: Point, penalties: tuple[float, float]) -> float:
        w, v = self.w.norm(point.phi[:1]), self.v.norm(point.phi[1:])
        return point.anchor.loss + penalties[0] * w + penalties[1] * v

    def descend(
        self, best: Point, penalties: tuple[float, float], epochs: int, fewest_steps: int
    ) -> tuple[Point, list[Epoch]]:
        trace = [Epoch(self.passes, self.objective(best, penalties), best.anchor.loss, self.step)]
        if not np.isfinite(trace[0].objective):
            raise ModelError("A feature or target is NaN or infinite, so the FM cannot be trained.")
        # On little data a pass is a step or two, too few to get anywhere.
        first = max(round(self.settings.first_epoch * self._batches_per_pass), fewest_steps)
        phi, back_offs, calm = best.phi.copy(), 0, 0
        while len(trace) <= epochs and back_offs < _MOST_BACK_OFFS and calm < 2:
            with np.errstate(over="ignore", invalid="ignore"):  # too long a step is taken back
                point = self.point(self._epoch(phi, best, penalties, first << (len(trace) - 1)))
                objective = self.objective(point, penalties)
            gain = trace[-1].objective - objective
            if gain >= 0:
                best, phi = point, phi[: len(point.phi)]
                trace.append(Epoch(self.passes, objective, point.anchor.loss, self.step))
            else:  # NaN lands here too
                phi, back_offs, self.step = best.phi.copy(), back_offs + 1, self.step / 2
            calm = calm + 1 if abs(gain) <= self.settings.tolerance * trace[-1].objective else 0
        return best, trace

    def _epoch(self, phi: Floats, at: Point, penalties: tuple[float, float], steps: int) -> Floats:
        """Advance `phi` by variance-reduced proximal steps, and return their mean."""
        v_step = self.step / (_LEAST_SPREAD + self.v.spread(at.phi[1:]))
        total: Floats = np.zeros(phi.shape)
        move = np.zeros_like(phi)
        for batch in islice(self.batches, steps):
            theta = self.theta(phi)
            change = self.problem.change(expanded(theta), batch, at.anchor)
            gradient = contracted(at.anchor.gradient + change, theta)
            self.w.step(phi[:1], move[:1], gradient[:1], self.step, penalties[0])
            self.v.step(phi[1:], move[1:], gradient[1:], v_step, penalties[1])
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
