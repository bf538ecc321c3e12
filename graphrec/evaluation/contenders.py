"""What `evaluate` is asked to compare, as named settings."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from graphrec.db.read.path_reader import PathReader
from graphrec.errors import InputError
from graphrec.model import Model

Contender: TypeAlias = str | Model | Mapping[str, Any]
Contenders: TypeAlias = str | Model | Sequence[str | Model] | Mapping[str, Contender]

_BASELINES = {"RP3beta", "popularity", "most visited"}
_FORMS = (
    "Give 'path-fm', 'latent-fm', a Model, a list of these, or named settings such as "
    "{'usual': {}, 'strict': {'penalty': 5}}."
)


def graph_and_contenders(
    given: PathReader | Model, contenders: Contenders | None
) -> tuple[PathReader, Contenders | None]:
    if isinstance(given, PathReader):
        return given, contenders
    if isinstance(given, Model) and given.graph and contenders is None:
        return given.graph, given
    raise InputError(
        "evaluate trains anew without some visits, so it needs an open graph. "
        "Call evaluate(graph), or evaluate(graph, model) to measure a model's settings."
    )


def named_settings(contenders: Contenders, shared: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each contender's own settings, over the `shared` ones."""
    named: Mapping[Any, Contender]
    if isinstance(contenders, Mapping):
        named = contenders
    else:
        several: Any = contenders if isinstance(contenders, list | tuple) else [contenders]
        if not all(isinstance(it, str | Model) for it in several):
            raise InputError(f"That is not something to evaluate. {_FORMS}")
        named = {it if isinstance(it, str) else f"{it.report.model} {it.id}": it for it in several}
    if taken := _BASELINES & set(named):
        raise InputError(f"{min(taken)!r} is a baseline, which is always measured. {_FORMS}")
    return {str(name): {**shared, **_settings(name, it)} for name, it in named.items()}


def _settings(name: object, contender: Contender) -> Mapping[str, Any]:
    if isinstance(contender, Model):
        return contender.report.settings
    if isinstance(contender, str):
        return {"model": contender}
    if not isinstance(contender, Mapping):
        raise InputError(f"{name!r} stands for {contender!r}, which is no settings. {_FORMS}")
    return contender
