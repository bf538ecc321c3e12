"""Conditions as Cypher. Their values are parameters, named so that any fragments can be joined."""

import hashlib
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from graphrec.data.categories import SUBCATEGORY_MARK
from graphrec.data.conditions import DAY_PATTERN, ORDERINGS, Condition, parse_conditions
from graphrec.db.client.cypher import quote
from graphrec.errors import InputError

ALWAYS = "true"


def _checked(texts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        parse_conditions(texts)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from error
    return texts


Where = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    AfterValidator(_checked),
]


def all_of(*tests: str) -> str:
    real = [test for test in tests if test != ALWAYS]
    return f"({' AND '.join(real)})" if real else ALWAYS


def parameters_of(conditions: Iterable[Condition]) -> dict[str, object]:
    """What the Cypher of these conditions needs."""
    return {_name(it): _value(it) for it in conditions if it.values}


def on_property(condition: Condition, variable: str) -> str:
    """Adding to an empty list makes one of a single value, and leaves a list as it is."""
    return on_list(condition, f"[] + {variable}.{quote(condition.name)}")


def on_list(condition: Condition, items: str) -> str:
    return _any(condition, items, _test(condition))


def on_categories(condition: Condition, names: str) -> str:
    """`Food` matches the name `Food`, and also `Food > Café` and `Shops > Food`."""
    if condition.operator not in ("=", "!="):
        return on_list(condition, names)
    mark = f"'{SUBCATEGORY_MARK}'"
    found = f"{mark} + toLower(item) + {mark} CONTAINS {mark} + toString(wanted) + {mark}"
    return _any(condition, names, f"any(wanted IN ${_name(condition)} WHERE {found})")


def _any(condition: Condition, items: str, test: str) -> str:
    negation = "NOT " if condition.is_negated else ""
    return f"{negation}coalesce(any(item IN {items} WHERE {test}), false)"


def _test(condition: Condition) -> str:
    if not condition.values:
        return "item <> '' AND NOT (item IS :: FLOAT AND isNaN(toFloatOrNull(item)))"
    value, text = f"${_name(condition)}", "toStringOrNull(item)"
    if condition.operator not in ORDERINGS:
        plain = "item IS :: BOOLEAN | INTEGER | FLOAT"
        return f"CASE WHEN {plain} THEN item ELSE toLower({text}) END IN {value}"
    if isinstance(condition.bound, str):
        return f"{text} =~ '{DAY_PATTERN}.*' AND left({text}, 10) {condition.operator} {value}"
    return f"toFloatOrNull(item) {condition.operator} {value}"


def _value(condition: Condition) -> object:
    if condition.operator not in ORDERINGS:
        return condition.accepted()
    return bound[:10] if isinstance(bound := condition.bound, str) else bound


def _name(condition: Condition) -> str:
    return f"where_{hashlib.sha256(ascii(_value(condition)).encode()).hexdigest()[:12]}"
