"""Give a function the keywords of the object that it takes, so that they are declared once."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

Fields = ParamSpec("Fields")
Function = TypeVar("Function", bound=Callable[..., object])
Owner = TypeVar("Owner")
Value = TypeVar("Value")
Result = TypeVar("Result")


def taking(
    kind: Callable[Fields, Value],
) -> Callable[[Callable[[Owner, Value], Result]], Callable[Concatenate[Owner, Fields], Result]]:
    """Callers pass the fields of `kind`. Type checkers, editors and `help` all show them."""

    def decorate(
        method: Callable[[Owner, Value], Result],
    ) -> Callable[Concatenate[Owner, Fields], Result]:
        @wraps(method)
        def call(owner: Owner, /, *args: Fields.args, **keywords: Fields.kwargs) -> Result:
            return method(owner, kind(*args, **keywords))

        own = inspect.signature(method)
        parameters = [
            next(iter(own.parameters.values())),
            *inspect.signature(kind).parameters.values(),
        ]
        vars(call)["__signature__"] = own.replace(parameters=parameters)
        return call

    return decorate


def with_keywords(
    kind: Callable[..., object], without: Collection[str] = ()
) -> Callable[[Function], Function]:
    """Show the fields of `kind` in place of a function's `**keywords`, to `help` and notebooks."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        more = [
            field.replace(kind=field.KEYWORD_ONLY)
            for name, field in inspect.signature(kind).parameters.items()
            if name not in (*signature.parameters, *without)
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *more])
        return function

    return decorate
