"""A trained LBCNN. It holds weights and settings, and nothing about any user."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from graphrec.errors import ModelError
from graphrec.forecast.cutoff import best_count
from graphrec.forecast.eve import Eve
from graphrec.forecast.examples import Examples, Lessons
from graphrec.forecast.features import Features, Scaling, feature_blocks
from graphrec.forecast.history import History
from graphrec.forecast.log import date_text
from graphrec.forecast.settings import Settings
from graphrec.kernels.arrays import Floats
from graphrec.runtime.parallel import side_by_side
from graphrec.runtime.progress import SILENT, Progress
from graphrec.store import archive

if TYPE_CHECKING:
    from graphrec.models.lbcnn import Dataset, Weights

KIND, VERSION = "forecaster", 1


@dataclass(frozen=True)
class Forecaster:
    settings: Settings
    behaviors: tuple[str, ...]
    trained_before: int
    """The first day that it did not see."""
    scaling: Scaling
    networks: list["Weights"]
    count: int
    """How many pairs a day's forecast lists."""

    @classmethod
    def fit(cls, lessons: Lessons, seed: int, progress: Progress = SILENT) -> Self:
        from graphrec.models import lbcnn

        settings = lessons.settings
        training, validation = _dataset(lessons.training), _dataset(lessons.validation)
        seeds = np.random.SeedSequence(seed).generate_state(settings.networks).tolist()
        title = f"Training on the {'CPU' if lbcnn.best_device().type == 'cpu' else 'GPU'}"
        with progress.task(title, len(seeds) * settings.epochs) as advance, lbcnn.one_thread_each():
            networks = side_by_side(
                lambda seed: lbcnn.fit(training, validation, settings, seed, advance), seeds
            )
        model = cls(settings, lessons.behaviors, lessons.day, lessons.scaling, networks, count=0)
        scores = model.log_odds(lessons.validation.features)
        return replace(model, count=best_count(scores, lessons))

    def log_odds(self, scaled: Features) -> Floats:
        from graphrec.models import lbcnn

        def of_network(weights: "Weights") -> Floats:
            return lbcnn.log_odds(weights, scaled.planes, scaled.steady, self.settings)

        with lbcnn.one_thread_each():
            return np.asarray(np.mean(side_by_side(of_network, self.networks), axis=0))

    def predict(
        self, history: History, day: int, k: int | None = None, progress: Progress = SILENT
    ) -> pd.DataFrame:
        """The day's likeliest pairs as `user, item, probability`. Ties go by id."""
        self._check_fits(history, day)
        eve, log = Eve(history, day, self.settings), history.log
        pairs = eve.candidates[history.listable(eve.candidates)]
        scores: list[Floats] = [np.zeros(0)]
        with progress.task("Scoring", len(pairs)) as advance:
            for block in feature_blocks(eve, pairs):
                scores.append(self.log_odds(self.scaling(block)))
                advance(len(block.planes))
        odds = np.concatenate(scores)
        user, item = history.pair_user[pairs], history.pair_item[pairs]
        best = np.lexsort((item, user, -odds))[: k or self.count]
        return pd.DataFrame(
            {
                "user": pd.array(log.users.values[user[best]], dtype="str"),
                "item": pd.array(log.items.values[item[best]], dtype="str"),
                "probability": expit(odds[best]),
            }
        )

    def _check_fits(self, history: History, day: int) -> None:
        if history.log.behaviors != self.behaviors:
            raise ModelError(
                f"The saved model forecasts a '{self.behaviors[-1]}', and this graph calls for a "
                f"'{history.log.behaviors[-1]}'. Forecast without --reuse to train a new one."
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
    def load(cls, path: str | Path) -> Self:
        metadata, arrays = archive.load(path, KIND, VERSION)
        settings = Settings(**metadata["settings"])
        scaling = Scaling(tuple(metadata["channels"]), arrays.pop("mean"), arrays.pop("spread"))
        networks: list[Weights] = [{} for _ in range(settings.networks)]
        for full_name, array in arrays.items():
            number, name = full_name.split(".", 1)
            networks[int(number)][name] = array
        behaviors, day = tuple(metadata["behaviors"]), metadata["trained_before"]
        return cls(settings, behaviors, day, scaling, networks, metadata["count"])


def _dataset(examples: Examples) -> "Dataset":
    from graphrec.models.lbcnn import Dataset

    features = examples.features
    return Dataset(features.planes, features.steady, examples.labels, examples.rate)
