"""The forecaster's settings, and its two presets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, TypedDict, Unpack

from pydantic import Field, ValidationError, model_validator

from graphrec.errors import InputError
from graphrec.models.lbcnn_settings import NetworkSettings

PresetName = Literal["default", "paper"]
ALL_HISTORY = 1_000_000
"""A window, in hours, that reaches back more than a century."""


class ForecastSettings(NetworkSettings):
    """The defaults were chosen on validation days. `PRESETS["paper"]` holds the paper's."""

    windows: tuple[int, ...] = (3, 8, 24, 72, 168, 672, ALL_HISTORY)
    """Each window is this many hours long, and ends where the forecast day begins."""
    habits: bool = True
    meta_paths: bool = True
    location: bool = True
    """These three each add a family of features that the paper lacks."""
    crawler_views: int = Field(default=1000, ge=1)
    """A user with more views than this for each purchase, plus one, is a crawler."""
    latent_rank: int = Field(default=8, ge=1, le=512)
    latent_penalty: Literal["l1", "l2"] = "l2"

    negatives: float = Field(default=30, gt=0)
    """Negative examples kept for each positive one."""
    favor_recent: bool = True
    """Whether a negative is kept in inverse proportion to the days since its last event."""
    max_days: int = Field(default=120, ge=2)
    max_examples: int = Field(default=100_000, ge=100)
    """Training takes the latest days, until either limit is reached."""

    networks: int = Field(default=3, ge=1)
    """How many networks are trained from different seeds, and averaged."""

    @model_validator(mode="after")
    def _kernels_fit_windows(self) -> "ForecastSettings":
        if any(a >= b for a, b in pairwise((0, *self.windows, ALL_HISTORY + 1))):
            raise ValueError(f"windows must be rising numbers of hours, from 1 to {ALL_HISTORY}")
        sizes = self.kernel_sizes
        if not sizes or min(sizes) < 1 or max(sizes) > len(self.windows):
            raise ValueError("each of kernel_sizes must be from 1 to the number of windows")
        return self


PRESETS = {
    "default": ForecastSettings(),
    "paper": ForecastSettings(
        windows=(24, 48, 72, 120, 168, 336, 672, ALL_HISTORY),
        habits=False,
        meta_paths=False,
        location=False,
        favor_recent=False,
        kernels=200,
        activation="tanh",
        pooling="max",
        dropout=0.5,
        side_tasks=0,
        optimizer="adadelta",
        learning_rate=1.0,
        weight_decay=0,
        averaging=0,
        batch_size=64,
        epochs=10,
        patience=10,
        networks=1,
    ),
}


class SettingChanges(TypedDict, total=False):
    """The fields of `ForecastSettings`, as keywords."""

    windows: Sequence[int]
    habits: bool
    meta_paths: bool
    location: bool
    crawler_views: int
    latent_rank: int
    latent_penalty: Literal["l1", "l2"]
    negatives: float
    favor_recent: bool
    max_days: int
    max_examples: int
    networks: int
    kernel_sizes: Sequence[int]
    kernels: int
    activation: Literal["tanh", "relu"]
    pooling: Literal["max", "position"]
    dropout: float
    side_tasks: float
    optimizer: Literal["adadelta", "adamw"]
    learning_rate: float
    weight_decay: float
    averaging: float
    batch_size: int
    epochs: int
    patience: int


def settings_of(preset: str = "default", **changes: Unpack[SettingChanges]) -> ForecastSettings:
    """A preset, with some of its settings changed."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    try:
        return ForecastSettings.model_validate({**PRESETS[preset].model_dump(), **changes})
    except ValidationError as error:
        fault = error.errors()[0]
        name = f" {fault['loc'][0]!r}" if fault["loc"] else ""
        raise InputError(f"The forecast setting{name} is wrong: {fault['msg']}.") from error
