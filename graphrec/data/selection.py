"""Which of a snapshot's nodes meet some conditions."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphrec.data.attributes import Attribute, Labels, texts_of
from graphrec.data.categories import named, short_name, under
from graphrec.data.conditions import (
    CATEGORY_NAMES,
    DAY_PATTERN,
    ORDERINGS,
    Condition,
    parse_conditions,
)
from graphrec.data.merging import merged_links
from graphrec.data.relations import CATEGORY, IN_CATEGORY, POI, USER
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError, NotFoundError
from graphrec.kernels.arrays import Bools, Floats, Texts
from graphrec.runtime.hints import near_matches


def holds(
    snapshot: Snapshot, node_type: str, conditions: str | Condition | Iterable[str | Condition]
) -> Bools:
    """Whether each node meets them all. An unknown name or label is an error."""
    met = np.ones(len(snapshot.nodes[node_type]), dtype=bool)
    for condition in parse_conditions(conditions):
        met &= _passes(snapshot, node_type, condition) != condition.is_negated
    return met


def attribute_of(
    snapshot: Snapshot, node_type: str, name: str, is_property: bool = False
) -> Attribute:
    """What a name stands for: an attribute, `category`, `id`, `name`, or a linked node type."""
    own, linked = snapshot.attributes.get(node_type, {}), _linked_types(snapshot, node_type)
    if name in linked and not is_property:
        return _links_to(snapshot, node_type, linked[name])
    if name in own:
        return own[name]
    built_in = {"id": snapshot.nodes[node_type].values}
    built_in |= {"name": snapshot.places.name} if node_type == POI else {}
    if name in built_in:
        return Labels.of([texts_of(text) for text in built_in[name]])
    known = sorted({*own, *built_in, *linked} - {*CATEGORY_NAMES[1:]})
    raise NotFoundError(
        f"There is no attribute or node type {name!r}{near_matches(name, known)}. There are "
        f"{', '.join(known)}. Name further properties under `attributes` in graphrec.toml, or "
        "with `load --attribute`."
    )


def _passes(snapshot: Snapshot, node_type: str, condition: Condition) -> Bools:
    """Whether any of each node's values passes the condition's test."""
    name, is_property = condition.name, condition.is_property
    if node_type == POI and name in CATEGORY_NAMES and condition.values and not is_property:
        return under(snapshot, _categories(snapshot, condition))
    attribute = attribute_of(snapshot, node_type, name, is_property)
    if not isinstance(attribute, Labels):
        return _numbers_pass(attribute, condition)
    passing = _labels_pass(attribute.values, condition)[attribute.codes]
    return np.bincount(attribute.owners()[passing], minlength=len(attribute)) > 0


def _numbers_pass(numbers: Floats, condition: Condition) -> Bools:
    present = ~np.isnan(numbers)
    if not condition.values:
        return present
    _check(condition, texts_of(np.unique(numbers[present])[:100]))
    if compare := ORDERINGS.get(condition.operator):
        return present & (present.any() and compare(numbers, condition.bound))
    return np.isin(numbers, [it for it in condition.accepted() if type(it) in (int, float)])


def _labels_pass(labels: Texts, condition: Condition) -> Bools:
    if not condition.values:
        return np.ones(len(labels), dtype=bool)
    if compare := ORDERINGS.get(condition.operator):
        _check(condition, labels)
        if isinstance(bound := condition.bound, str):
            days = (re.match(DAY_PATTERN, label) for label in labels)
            return np.array([bool(day and compare(day[0], bound[:10])) for day in days], bool)
        return np.asarray(compare(pd.to_numeric(labels, errors="coerce"), bound), dtype=bool)
    folded = pd.Index([label.lower() for label in labels], dtype=object)
    for value in condition.values:
        alone = Condition(condition.name, condition.operator, (value,))
        if not folded.isin(alone.accepted()).any():
            _check(alone, labels)
            if value.lower() not in ("true", "false"):  # nothing may be sponsored today
                raise _unknown(condition.name, value, labels)
    return np.asarray(folded.isin(condition.accepted()))


def _categories(snapshot: Snapshot, condition: Condition) -> Bools:
    if condition.operator in ORDERINGS:
        raise InputError(f"In {str(condition)!r}, a category takes = or !=.")
    known = snapshot.nodes[CATEGORY].values
    chosen = np.zeros(len(known), dtype=bool)
    for value in condition.values:
        if not (meant := named(snapshot, value)).any():
            raise _unknown("category", value, {*known, *map(short_name, known)})
        chosen |= meant
    return chosen


def _linked_types(snapshot: Snapshot, node_type: str) -> dict[str, str]:
    ends = [(it.source, it.target) for it in snapshot.relations if it.name in snapshot.links]
    others = {end for pair in ends if node_type in pair for end in pair} - {USER, POI, CATEGORY}
    categories = CATEGORY_NAMES if node_type == IN_CATEGORY.source else ()
    return {other: other for other in others} | dict.fromkeys(categories, CATEGORY)


def _links_to(snapshot: Snapshot, node_type: str, other: str) -> Labels:
    pairs = []
    for relation in snapshot.relations:
        if {relation.source, relation.target} == {node_type, other}:
            links = snapshot.links[relation.name]
            pairs.append([links.source, links.target][:: 1 if relation.target == other else -1])
    source, target = np.hstack(pairs)
    links = merged_links(source, target, np.ones(len(source)))
    starts = np.searchsorted(links.source, np.arange(len(snapshot.nodes[node_type]) + 1))
    return Labels(starts, links.target, snapshot.nodes[other].values)


def _check(condition: Condition, found: Iterable[str]) -> None:
    if objection := condition.objection(found):
        raise InputError(f"{objection}.")


def _unknown(name: str, value: str, known: Iterable[str]) -> NotFoundError:
    known = sorted(known)
    hint = near_matches(value, known) or f" (there are {', '.join(known[:12]) or 'none'})"
    return NotFoundError(f"Nothing has the {name} {value!r}{hint}.")
