"""What training tells of a model. `model_dump(mode="json")` gives what `train --json` prints."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class DataSize(_Part):
    users: int
    places: int
    visits: int
    timed_visits: int
    eligible_places: int
    located_places: int
    category_links: int
    friendships: int


class Recalls(_Part):
    """Recall@10 on the cases that were set aside for validation."""

    cases: int
    recall: float
    popularity: float
    simple: float | None = None
    """That of the untrained signal which the scorer must beat to be served."""


class Trial(_Part):
    """One fit along the lasso's path."""

    lambda_w: float
    lambda_v: float
    kept: int
    loss: float
    recall: float
    chosen: bool


class Convergence(_Part):
    passes: float
    objective: float


class ScorerReport(_Part):
    served: bool
    validation: Recalls
    importance: dict[str, float]
    """By signal: its part in how far one user's scores lie apart, or 0 if the lasso dropped it."""
    convergence: list[Convergence]
    cases: int | None = None
    lasso: list[Trial] = []
    interactions: list[Trial] = []


class Report(_Part):
    id: str
    model: str
    trained_at: str
    seconds: float
    database: str
    mapping: dict[str, Any] | None = None
    """The keys that were set in the mapping at training."""
    settings: dict[str, Any]
    data: DataSize
    validation: Recalls | None
    """Of what is served for new places, or None where there were too few visits."""
    absent: list[str]
    """The signals that the graph has no data for."""
    paths: dict[str, str]
    """The meta path of each signal that counts one."""
    rankers: dict[str, ScorerReport]
    """By question: `new_places`, `next_new`, `next_any`, `newcomers` and `unvisited_places`."""

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])
