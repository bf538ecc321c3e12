"""LBCNN's settings, which can be read without importing PyTorch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Device = Literal["auto", "cpu"]


class NetworkSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kernel_sizes: tuple[int, ...] = (2, 3)
    kernels: int = Field(default=32, ge=1)
    """For each size."""
    activation: Literal["tanh", "relu"] = "relu"
    pooling: Literal["max", "position"] = "position"
    dropout: float = Field(default=0.5, ge=0, lt=1)
    side_tasks: float = Field(default=1.0, ge=0)
    """The weight of also learning any action on the day, and a purchase within the week."""
    optimizer: Literal["adadelta", "adamw"] = "adamw"
    learning_rate: float = Field(default=0.001, gt=0)
    weight_decay: float = Field(default=0.3, ge=0)
    averaging: float = Field(default=0.98, ge=0, lt=1)
    """The decay, per step, of the running mean of the weights. 0 keeps the last weights."""
    batch_size: int = Field(default=256, ge=1)
    epochs: int = Field(default=30, ge=1)
    patience: int = Field(default=3, ge=1)
    """Training stops after this many epochs without a better validation loss."""
