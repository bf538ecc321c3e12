"""What follows from a meta path alone: its text, its variables and its mirror image."""

import re
from collections.abc import Iterable
from dataclasses import replace

from graphrec.data.relations import ACTIVE, BUSY, FRIEND, VISIT, Relation
from graphrec.paths.terms import Constraint, MetaPath, Step

WORD = re.compile(r"[\w.]+")
VARIABLE = re.compile(r"[a-z][0-9]?")


def is_implied(relation: Relation) -> bool:
    """Whether the two node types alone mean this relation, as `U-P` means a visit."""
    if relation.name in (VISIT.name, FRIEND.name, ACTIVE.name, BUSY.name, "category", "area"):
        return True
    return relation.name.casefold() == relation.target.casefold()


def steps_from(node_type: str, relations: Iterable[Relation]) -> list[Step]:
    """Every step that leaves a node type."""
    steps = (
        Step(relation, forward)
        for relation in relations
        for forward in ((True,) if relation.symmetric else (True, False))
    )
    return [step for step in steps if step.source == node_type]


def spell_name(name: str) -> str:
    return name if WORD.fullmatch(name) else _quoted(name)


def spell(path: MetaPath) -> str:
    """The path's canonical text, which parses back to it."""
    hops = (spell_link(step) + spell_name(step.target) for step in path.steps)
    return spell_name(path.steps[0].source) + "".join(hops)


def spell_link(step: Step) -> str:
    """What stands between a step's two node types."""
    terms = [] if is_implied(step.relation) else [spell_name(step.relation.name)]
    terms += [_spell_constraint(constraint) for constraint in step.constraints]
    link = f"-[{', '.join(terms)}]-" if terms else "-"
    if step.source == step.target and not step.relation.symmetric:
        return f"{link}>" if step.forward else f"<{link}"
    return link


def variables(path: MetaPath) -> dict[str, str]:
    """The attribute of each variable, in order of first use."""
    return {
        constraint.variable: constraint.attribute
        for step in path.steps
        for constraint in step.constraints
        if constraint.variable
    }


def carried(path: MetaPath, position: int) -> dict[str, str]:
    """The variables used both before and after a node, where node 0 starts the path."""
    later = variables(MetaPath(path.steps[position:]))
    earlier = variables(MetaPath(path.steps[:position]))
    return {variable: attribute for variable, attribute in earlier.items() if variable in later}


def reverse(path: MetaPath) -> MetaPath:
    """The same path, walked from its other end."""
    return MetaPath(
        tuple(
            replace(step, forward=step.relation.symmetric or not step.forward)
            for step in reversed(path.steps)
        )
    )


def is_symmetric(path: MetaPath) -> bool:
    """Whether the path reads the same from both ends, whatever its variables are called."""
    mirror = reverse(path)
    renamed = dict(zip(variables(mirror), variables(path), strict=True))
    return path.steps == tuple(
        replace(
            step,
            constraints=tuple(
                replace(term, variable=renamed[term.variable]) if term.variable else term
                for term in step.constraints
            ),
        )
        for step in mirror.steps
    )


def is_mirrored(path: MetaPath) -> bool:
    """Whether the second half retraces the first exactly, so that the counts are H·Hᵀ."""
    middle = len(path.steps) // 2
    return path.steps[:middle] == reverse(path).steps[: len(path.steps) - middle]


def as_counted(step: Step) -> Step:
    """The step whose atomic counts give this one's: forward, with a variable for each attribute."""
    variables = (
        Constraint(it.attribute, variable=f"v{at}") for at, it in enumerate(step.constraints)
    )
    return Step(step.relation, True, tuple(variables))


def atomic(path: MetaPath, chosen: dict[str, str]) -> MetaPath:
    """The atomic path in which each variable takes its chosen value."""
    return MetaPath(
        tuple(
            replace(
                step,
                constraints=tuple(
                    Constraint(term.attribute, (chosen[term.variable],)) if term.variable else term
                    for term in step.constraints
                ),
            )
            for step in path.steps
        )
    )


def _spell_constraint(constraint: Constraint) -> str:
    values = [
        _quoted(value) if VARIABLE.fullmatch(value) else spell_name(value)
        for value in constraint.values
    ]
    return f"{spell_name(constraint.attribute)}={constraint.variable or '|'.join(values)}"


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
