"""LBCNN (Yin, Ding and Wang, 2019): convolutions of several widths over time windows.

This is the only module that imports PyTorch.
"""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphrec.errors import ModelError
from graphrec.kernels.arrays import Floats
from graphrec.models.lbcnn_settings import Device, NetworkSettings

Weights: TypeAlias = dict[str, Floats]

TASKS = 3
_SCORING_BATCH = 4096
_LEAST_STEPS = 40
"""A small set is repeated until an epoch has this many steps, so that patience means the same."""


class Dataset(NamedTuple):
    planes: Floats
    """Examples by channels by windows."""
    steady: Floats
    """Examples by the channels that are the same in every window."""
    labels: Floats
    """Examples by tasks, the main one first."""
    rate: Floats
    """The chance that a negative like this one was kept."""


class ConvNet(nn.Module):
    """Gives each task's log-odds."""

    def __init__(self, channels: int, windows: int, steady: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        sizes, kernels = settings.kernel_sizes, settings.kernels
        # As products over unfolded windows, convolutions are repeatable on a GPU too.
        self.convolutions = nn.ModuleList(nn.Linear(size * channels, kernels) for size in sizes)
        # A steady channel adds the same to a kernel at every position, so it is applied once.
        self.steady = nn.Linear(steady, len(sizes) * kernels, bias=False)
        positions = [1 if settings.pooling == "max" else windows - size + 1 for size in sizes]
        self.output = nn.Linear(sum(positions) * kernels, 2 * TASKS)

    def forward(
        self, planes: Tensor, steady: Tensor, dropout: torch.Generator | None = None
    ) -> Tensor:
        settings = self.settings
        shifts = self.steady(steady)[:, None].chunk(len(self.convolutions), dim=2)
        pooled = []
        for size, convolve, shift in zip(
            settings.kernel_sizes, self.convolutions, shifts, strict=True
        ):
            maps = convolve(planes.unfold(2, size, 1).transpose(1, 2).flatten(2)) + shift
            # Both activations rise, so they can follow the pooling, where there is less to do.
            pooled.append(maps.amax(dim=1) if settings.pooling == "max" else maps.flatten(1))
        hidden = torch.cat(pooled, dim=1)
        hidden = hidden.tanh() if settings.activation == "tanh" else hidden.relu()
        if dropout is not None and settings.dropout:
            draws = torch.rand(hidden.shape, generator=dropout, device=hidden.device)
            hidden = hidden * ((draws >= settings.dropout) / (1 - settings.dropout))
        no, yes = self.output(hidden).chunk(2, dim=1)
        log_odds: Tensor = yes - no  # of a softmax over the two classes
        return log_odds


def chosen_device(wanted: Device) -> torch.device:
    """Only a CUDA GPU is taken. Apple's aborts when several threads use it at once."""
    return torch.device("cuda" if wanted == "auto" and torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread_each() -> Iterator[None]:
    """PyTorch splits its sums by its thread count, which would change the last bits."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def fit(
    training: Dataset,
    validation: Dataset,
    settings: NetworkSettings,
    seed: int,
    advance: Callable[[int], None] = lambda epochs: None,
    device: Device = "auto",
) -> Weights:
    """Train one network, and return its weights from the epoch with the least validation loss."""
    random = torch.Generator(chosen_device(device)).manual_seed(seed)
    tensors = [torch.as_tensor(array, device=random.device) for array in training]
    network = _fresh_network(training, settings, random)
    average = copy.deepcopy(network)
    method = torch.optim.Adadelta if settings.optimizer == "adadelta" else torch.optim.AdamW
    optimizer = method(
        network.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay
    )
    best: Weights = {}
    least, best_epoch = math.inf, 0
    for epoch in range(settings.epochs):
        for rows in _batches(len(training.labels), settings.batch_size, random):
            planes, steady, labels, rate = (tensor[rows] for tensor in tensors)
            optimizer.zero_grad()
            loss = _loss(network(planes, steady, random), labels, rate, settings.side_tasks)
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
                mean.data.lerp_(latest.data, 1 - settings.averaging)
        advance(1)
        if (current := _validation_loss(average, validation)) < least:
            least, best_epoch = current, epoch
            best = {name: w.cpu().numpy().copy() for name, w in average.state_dict().items()}
        if epoch - best_epoch >= settings.patience:
            break
    advance(settings.epochs - epoch - 1)
    if not best:
        raise ModelError("The network's training diverged. Lower its learning_rate.")
    return best


def log_odds(
    weights: Weights,
    planes: Floats,
    steady: Floats,
    settings: NetworkSettings,
    device: Device = "auto",
) -> Floats:
    """The log-odds of a purchase, as they are without undersampling."""
    network = ConvNet(planes.shape[1], planes.shape[2], steady.shape[1], settings)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return _score(network.to(chosen_device(device)), planes, steady)


def _fresh_network(
    training: Dataset, settings: NetworkSettings, random: torch.Generator
) -> ConvNet:
    _, channels, windows = training.planes.shape
    network = ConvNet(channels, windows, training.steady.shape[1], settings).to(random.device)
    positive = training.labels[:, 0] == 1
    with torch.no_grad():
        for weights in network.parameters():
            bound = max(weights.shape[-1], 1) ** -0.5 if weights.dim() > 1 else 0
            weights.uniform_(-bound, bound, generator=random)
        network.output.bias[TASKS] = math.log(positive.sum() / (1 / training.rate[~positive]).sum())
    return network


def _batches(examples: int, size: int, random: torch.Generator) -> Sequence[Tensor]:
    rounds = math.ceil(_LEAST_STEPS / math.ceil(examples / size))
    orders = (
        torch.randperm(examples, generator=random, device=random.device) for _ in range(rounds)
    )
    return [batch for order in orders for batch in torch.split(order, size)]


def _loss(odds: Tensor, labels: Tensor, rate: Tensor, side_tasks: float) -> Tensor:
    # Keeping a share of the negatives divides the odds by that share. With that done here, the
    # network itself learns the true odds.
    log_loss = functional.binary_cross_entropy_with_logits
    loss = log_loss(odds[:, 0] - rate.log(), labels[:, 0])
    return loss + side_tasks * log_loss(odds[:, 1:], labels[:, 1:]) if side_tasks else loss


def _validation_loss(network: ConvNet, validation: Dataset) -> float:
    """The log loss on all of the validation days' candidates, estimated from the sample."""
    odds = _score(network, validation.planes, validation.steady)
    positive = validation.labels[:, 0] == 1
    missed = np.logaddexp(0, -odds[positive]).sum()
    return float(missed + (np.logaddexp(0, odds) / validation.rate)[~positive].sum())


@torch.no_grad()
def _score(network: ConvNet, planes: Floats, steady: Floats) -> Floats:
    device = network.output.weight.device
    blocks = zip(
        torch.split(torch.as_tensor(planes), _SCORING_BATCH),
        torch.split(torch.as_tensor(steady), _SCORING_BATCH),
        strict=True,
    )
    odds = torch.cat([network(a.to(device), b.to(device))[:, 0] for a, b in blocks])
    return np.asarray(odds.cpu().numpy(), dtype=np.float64)
