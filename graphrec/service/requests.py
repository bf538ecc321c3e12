"""What clients may send. Nothing here can name a file: lists and rows are all that pass."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import pandas as pd
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
    field_validator,
    model_validator,
)

from graphrec.inputs.values import MAX_CELL
from graphrec.paths.parse import MAX_CHARACTERS
from graphrec.pipeline.request import list_options
from graphrec.runtime.limits import MAX_K

MAX_BODY = 2**20
MAX_USERS = 1000
MAX_ROWS = 50_000
MAX_EXPLAINED_ROWS = 1000
MAX_CATEGORIES = 50


def _digits(value: object) -> object:
    return str(value) if type(value) is int else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Text = Annotated[str, Field(min_length=1, max_length=MAX_CELL)]
Id = Annotated[Text, BeforeValidator(_digits, json_schema_input_type=Text | int)]
Time = Id  # text, or an epoch number
K = Annotated[int, Field(ge=1, le=MAX_K), BeforeValidator(_not_a_flag)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


_WIRE: dict[Any, Any] = {
    bool: bool,
    int: Annotated[int, BeforeValidator(_not_a_flag)],
    float: Annotated[float, BeforeValidator(_not_a_flag)],
    str: Id,  # a time may be an epoch number
    list[str]: list[Id],
}


def _list_fields() -> dict[str, Any]:
    return {
        it.name: (
            _WIRE[it.wire] | None if it.default is None else _WIRE[it.wire],
            Field(it.default, description=it.help),
        )
        for it in list_options()
    }


if TYPE_CHECKING:

    class _Options(Request):
        category: list[str] | None
        explain: bool

else:
    _Options = create_model("_Options", __base__=Request, **_list_fields())


class _ListOptions(_Options):
    k: K = 10

    def arguments(self) -> dict[str, Any]:
        """The keywords of `Model.recommend`."""
        return dict(self)

    def _check_rows(self, users: int) -> None:
        if len(self.category or ()) > MAX_CATEGORIES:
            raise ValueError(f"name at most {MAX_CATEGORIES} categories")
        most = MAX_EXPLAINED_ROWS if self.explain else MAX_ROWS
        if users * self.k > most:
            raise ValueError(f"users times k is {users * self.k:,}, and the limit is {most:,}")


class OneList(_ListOptions):
    user: Id

    @field_validator("at")
    @classmethod
    def _with_its_plus(cls, at: str | None) -> str | None:
        """Typed into an address, the + of an offset arrives as a space."""
        return at and re.sub(r"(\dT[\d:.]+) (\d\d(:?\d\d)?)$", r"\1+\2", at)

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        self._check_rows(1)
        return self


class PastVisit(Request):
    poi: Id
    time: Time | None = None


class Lists(_ListOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"users": ["alice", "bob"], "k": 5}]})

    users: list[Id] | None = Field(None, max_length=MAX_USERS)
    history: list[PastVisit] | None = Field(
        None, description="A visitor's check-ins or, with one user, theirs since training."
    )

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.users is None and self.history is None:
            raise ValueError("give `users`, or a visitor's `history`")
        self._check_rows(len(self.users or ()) or 1)
        return self

    def arguments(self) -> dict[str, Any]:
        given = dict(self)
        if self.history is not None:
            rows = [(visit.poi, visit.time) for visit in self.history]
            given["history"] = pd.DataFrame(rows, columns=["poi", "time"], dtype="str")
        return {"user": given.pop("users"), **given}


class Peers(Request):
    id: Id
    path: str = Field("U-P-U", max_length=MAX_CHARACTERS, description="A symmetric meta path.")
    k: K = 10


class Audience(Request):
    poi: Id
    k: K = 100
    slot: Text | None = Field(None, description="Such as `weekend_evening`.")
    holdout: float = Field(0, ge=0, lt=1, description="The part to mark as a control group.")
    seed: int = Field(0, description="Chooses the control group.")
    format: Literal["json", "csv"] = "json"


class CheckIn(Request):
    user: Id
    poi: Id
    time: Time = Field(description="Local, zoned or epoch.", examples=["2024-03-09T19:30:00"])

    @model_validator(mode="after")
    def _repeatable(self) -> Self:
        if self.time.strip().lower() == "now":
            raise ValueError("give the time itself, since with `now` a retry would count twice")
        return self
