"""The settings of `train`. The `[train]` table of graphrec.toml may give any of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from graphrec.errors import InputError


class TrainOptions(TypedDict, total=False):
    """The fields of `TrainSettings` as keywords, for type checkers. None leaves one unset."""

    paths: str | Sequence[str] | None
    discover: bool | None
    seed: int | None
    candidates: int | None
    cases: int | None
    rank: int | None
    penalty: float | None
    tolerance: float | None
    select: bool | None
    context: bool | None


class TrainSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: Literal["path-fm", "latent-fm"] = "path-fm"
    paths: tuple[str, ...] = ()
    """Meta paths from a user to a place, to use beside the built-in ones."""
    discover: bool = False
    """Also try the schema's other short paths, beside those through each mapped node type."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    candidates: int = Field(default=120, ge=10, le=1000)
    """How many new places are scored for each user."""
    cases: int = Field(default=20_000, ge=100, le=1_000_000)
    """The most held-out cases that each ranker learns from."""
    rank: int = Field(default=8, ge=0, le=64)
    """The length of the FM's interaction vectors. For `latent-fm` the default is 64."""
    penalty: float = Field(default=1.0, gt=0, le=100)
    """Scales every penalty along the lasso's path."""
    tolerance: float = Field(default=0.001, ge=0, le=1)
    """How much validation loss, as a part of it, may be given up for fewer paths."""
    select: bool = True
    """Let the lasso drop signals. Without it, the weakest penalty is the only one tried."""
    context: bool = True
    """Fit the here-and-now rankers, where the data has times."""

    @model_validator(mode="before")
    @classmethod
    def _for_latent_fm(cls, values: Any) -> Any:
        """It has one ranker, with far more features, and no lasso's path to choose along."""
        if values.get("model") != "latent-fm":
            return values
        if values.get("tolerance") is not None:
            raise InputError("latent-fm has no use for `tolerance`. Omit it, or train path-fm.")
        return {"rank": 64, **values, "context": False}

    def in_use(self) -> dict[str, Any]:
        """As JSON, without what the model has no use for."""
        unused = {"tolerance", "select"} if self.model == "latent-fm" else set()
        return self.model_dump(mode="json", exclude=unused)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "TrainSettings":
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                choices = ", ".join(cls.model_fields)
                raise InputError(f"There is no setting {name}. Choose from: {choices}.") from error
            raise InputError(f"The setting {name} is not valid: {problem['msg']}.") from error
