"""A trained LBCNN. It holds weights and settings, and nothing about any user."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from graphrec.errors import ModelError
from graphrec.forecast.examples import ExampleSplit, PairExamples, best_count
from graphrec.forecast.features import ChannelScaling, PairFeatures, feature_blocks
from graphrec.forecast.index import AsOfView, EventIndex
from graphrec.forecast.log import date_text
from graphrec.forecast.settings import ForecastSettings
from graphrec.kernels.arrays import Floats
from graphrec.models.lbcnn_settings import Device
from graphrec.runtime.parallel import side_by_side
from graphrec.runtime.progress import SILENT, Progress
from graphrec.store import archive

if TYPE_CHECKING:
    from graphrec.models.lbcnn import Dataset, Weights

KIND, VERSION = "forecaster", 1


@dataclass(frozen=True, repr=False)
class Forecaster:
    settings: ForecastSettings
    behaviors: tuple[str, ...]
    trained_before: int
    """The first day that it did not see."""
    scaling: ChannelScaling
    networks: list["Weights"]
    count: int
    """How many pairs a day's forecast lists."""
    device: Device = "auto"
    """Where it runs, which is not saved."""

    def __repr__(self) -> str:
        return f"<Forecaster {self.id}, trained before {date_text(self.trained_before)}>"

    @classmethod
    def fit(
        cls, split: ExampleSplit, seed: int, progress: Progress = SILENT, device: Device = "auto"
    ) -> Self:
        from graphrec.models import lbcnn

        settings = split.settings
        training, validation = _dataset(split.training), _dataset(split.validation)
        seeds = np.random.SeedSequence(seed).generate_state(settings.networks).tolist()
        title = f"Training on the {'CPU' if lbcnn.chosen_device(device).type == 'cpu' else 'GPU'}"
        with progress.task(title, len(seeds) * settings.epochs) as advance, lbcnn.one_thread_each():
            networks = side_by_side(
                lambda seed: lbcnn.fit(training, validation, settings, seed, advance, device), seeds
            )
        model = cls(settings, split.behaviors, split.day, split.scaling, networks, 0, device)
        scores = model.log_odds(split.validation.features)
        return replace(model, count=best_count(scores, split))

    def log_odds(self, scaled: PairFeatures) -> Floats:
        from graphrec.models import lbcnn

        def of_network(weights: "Weights") -> Floats:
            return lbcnn.log_odds(weights, scaled.planes, scaled.steady, self.settings, self.device)

        with lbcnn.one_thread_each():
            return np.asarray(np.mean(side_by_side(of_network, self.networks), axis=0))

    def predict(
        self, index: EventIndex, day: int, k: int | None = None, progress: Progress = SILENT
    ) -> pd.DataFrame:
        """The day's likeliest pairs as `user, item, probability`. Ties go by id."""
        self._check_fits(index, day)
        view, log = AsOfView(index, day, self.settings), index.log
        pairs = view.candidates[index.listable(view.candidates)]
        scores: list[Floats] = [np.zeros(0)]
        with progress.task("Scoring", len(pairs)) as advance:
            for block in feature_blocks(view, pairs):
                scores.append(self.log_odds(self.scaling(block)))
                advance(len(block.planes))
        odds = np.concatenate(scores)
        user, item = index.pair_user[pairs], index.pair_item[pairs]
        best = np.lexsort((item, user, -odds))[: k or self.count]
        return pd.DataFrame(
            {
                "user": pd.array(log.users.values[user[best]], dtype="str"),
                "item": pd.array(log.items.values[item[best]], dtype="str"),
                "probability": expit(odds[best]),
            }
        )

    def _check_fits(self, index: EventIndex, day: int) -> None:
        if index.log.behaviors != self.behaviors:
            raise ModelError(
                f"The saved model forecasts a '{self.behaviors[-1]}', and this graph calls for a "
                f"'{index.log.behaviors[-1]}'. Forecast without --reuse to train a new one."
            )
        if day < self.trained_before:
            raise ModelError(
                f"The saved model learnt from the days before {date_text(self.trained_before)}, so "
                f"it has seen {date_text(day)}. Forecast without --reuse to train a new one."
            )

    @property
    def id(self) -> str:
        """The same for the same weights."""
        content = b"".join(array.tobytes() for net in self.networks for array in net.values())
        return f"lbcnn-{hashlib.sha256(content).hexdigest()[:12]}"

    def save(self, path: str | Path) -> None:
        metadata = {
            "settings": self.settings.model_dump(),
            "behaviors": self.behaviors,
            "trained_before": self.trained_before,
            "count": self.count,
            "channels": self.scaling.channels,
        }
        arrays = {"mean": self.scaling.mean, "spread": self.scaling.spread}
        for number, network in enumerate(self.networks):
            arrays |= {f"{number}.{name}": array for name, array in network.items()}
        archive.save(path, KIND, VERSION, metadata, arrays)

    @classmethod
    def load(cls, path: str | Path, device: Device = "auto") -> Self:
        _, metadata, arrays = archive.load(path, KIND, VERSION, verify=True)
        settings = ForecastSettings(**metadata["settings"])
        scaling = ChannelScaling(
            tuple(metadata["channels"]), arrays.pop("mean"), arrays.pop("spread")
        )
        networks: list[Weights] = [{} for _ in range(settings.networks)]
        for full_name, array in arrays.items():
            number, name = full_name.split(".", 1)
            networks[int(number)][name] = array
        behaviors, day = tuple(metadata["behaviors"]), metadata["trained_before"]
        return cls(settings, behaviors, day, scaling, networks, metadata["count"], device)


def _dataset(examples: PairExamples) -> "Dataset":
    from graphrec.models.lbcnn import Dataset

    features = examples.features
    return Dataset(features.planes, features.steady, examples.labels, examples.rate)
