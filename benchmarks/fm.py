"""`latent-fm`'s FM beside a plain PyTorch FM, and SVRG++ beside proximal SGD.

    python -m benchmarks.fm DATA_FOLDER [--set yelp] [--only torch|sgd]

Each peer gets a grid of step lengths, and is shown at its best.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.datasets import Dataset
from graphrec.models.fm import contracted, expanded
from graphrec.models.svrg import Solver, fit_fm
from graphrec.runtime.parallel import thread_count
from graphrec.runtime.progress import SILENT
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.training.latent_fm import DEFAULTS, factor_paths, training_pairs

BATCH, CHECKS_PER_EPOCH = 4096, 2


def against_torch(problem, patience):
    """No penalty on either side. PyTorch runs until it has our loss, or runs out of patience."""
    settings = DEFAULTS.fm.model_copy(update={"lambda_w": 0, "lambda_v": 0})
    started = time.perf_counter()
    goal = fit_fm(problem, settings).trace[-1].loss
    ours = time.perf_counter() - started
    print(f"graphrec: loss {goal:.5f} in {ours:.1f} s")
    limit = patience * ours
    for rate in (0.001, 0.003, 0.0003):
        seconds, loss = torch_fm(problem, settings.rank, rate, goal, limit)
        outcome = "reached" if loss <= goal else "stopped at"
        print(f"PyTorch, Adam {rate}: {outcome} {loss:.5f} in {seconds:.1f} s", flush=True)
        limit = min(limit, seconds)
    print(f"graphrec is {'at least ' * (limit == patience * ours)}{limit / ours:.1f} times as fast")


def torch_fm(problem, rank, rate, goal, limit):
    """Seconds of training, and the best loss. Measuring the loss is not timed."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(thread_count())
    user_x, poi_x, target = map(torch.tensor, (problem.user_x, problem.poi_x, problem.target))
    user, poi = torch.tensor(problem.user), torch.tensor(problem.poi)
    features = len(problem.groups)
    bias, w = target.mean().requires_grad_(), torch.zeros(features, requires_grad=True)
    v = (0.003 * torch.randn(features, rank)).requires_grad_()
    optimiser, seconds, best = torch.optim.Adam([bias, w, v], rate), 0.0, np.inf
    while True:
        for part in torch.randperm(len(target)).chunk(CHECKS_PER_EPOCH):
            started = time.perf_counter()
            for rows in part.split(BATCH):
                x = torch.cat([user_x[user[rows]], poi_x[poi[rows]]], dim=1)
                pairs = (x @ v).square().sum(dim=1) - x.square() @ v.square().sum(dim=1)
                optimiser.zero_grad()
                (bias + x @ w + pairs / 2 - target[rows]).square().mean().backward()
                optimiser.step()
            seconds += time.perf_counter() - started
            theta = torch.vstack([w, v.T]).detach().numpy()
            best = min(best, problem.anchor(expanded(theta)).loss)
            if best <= goal or seconds > limit:
                return seconds, best


def against_sgd(problem):
    """The objective after equal passes over the data, from the same start."""
    settings = DEFAULTS.fm
    solver = Solver(problem, settings)
    start, penalties = solver.cold_start(), (settings.lambda_w, settings.lambda_v)
    solver.passes = 0
    trace = solver.descend(start, penalties, settings.epochs, fewest_steps=16)[1]
    passes = [epoch.passes for epoch in trace]
    rows = {"passes": passes, "SVRG++": [epoch.objective for epoch in trace]}
    for name, plain in (("proximal SGD, our metric", False), ("plain proximal SGD", True)):
        runs = {step: sgd(problem, start, passes, step, plain) for step in (0.2, 0.05, 0.01, 0.002)}
        step = min(runs, key=lambda step: np.nan_to_num(runs[step][-1], nan=np.inf))
        rows[f"{name}, step {step}"] = runs[step]
    for name, values in rows.items():
        print(f"{name:38}" + "".join(f"{value:10.4f}" for value in values))


def sgd(problem, start, passes, step, plain):
    """The step falls as 1/√passes. The same whitened groups give the same objective."""
    solver, penalties = Solver(problem, DEFAULTS.fm), (DEFAULTS.fm.lambda_w, DEFAULTS.fm.lambda_v)
    if plain:
        solver.w.metric = solver.v.metric = np.eye(len(problem.groups), dtype=np.float32)
    # The change since an anchor that remembers nothing is the batch's own gradient.
    blank = start.anchor._replace(memory=[np.zeros_like(part) for part in start.anchor.memory])
    phi, move, done, per_pass = start.phi.copy(), np.zeros_like(start.phi), 0, len(problem.units)
    objectives = []
    for stop in passes:
        for batch in islice(solver.batches, round(stop * per_pass) - done):
            theta, rate = solver.theta(phi), step / np.sqrt(1 + done / per_pass)
            gradient = contracted(problem.change(expanded(theta), batch, blank), theta)
            solver.w.step(phi[:1], move[:1], gradient[:1], rate, penalties[0])
            solver.v.step(phi[1:], move[1:], gradient[1:], rate, penalties[1])
            done += 1
        objectives.append(solver.objective(solver.point(phi), penalties))
        if not np.isfinite(objectives[-1]):
            return [np.nan] * len(passes)
    return objectives


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="yelp")
    parser.add_argument("--only", choices=("torch", "sgd"))
    parser.add_argument("--patience", type=float, default=15, help="in multiples of our time")
    arguments = parser.parse_args()
    everyone = Query.everyone(Dataset(arguments.data / arguments.set).snapshot)
    factored = factor_paths(Network(everyone.world), (), DEFAULTS, SILENT)
    problem = training_pairs(*factored, everyone, 0, DEFAULTS)[0]
    print(f"{len(problem.user):,} pairs, {len(problem.groups)} features, rank {DEFAULTS.fm.rank}")
    fit_fm(problem, DEFAULTS.fm.model_copy(update={"rank": 1, "epochs": 1}))  # loads the kernels
    if arguments.only != "sgd":
        against_torch(problem, arguments.patience)
    if arguments.only != "torch":
        with threadpool_limits(1), np.errstate(all="ignore"):
            against_sgd(problem)


if __name__ == "__main__":
    main()
