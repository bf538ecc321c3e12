"""The terms that a meta path is made of."""

from dataclasses import dataclass

from graphrec.data.relations import Relation


@dataclass(frozen=True)
class Constraint:
    """An attribute takes one of `values`, or equals every other use of `variable`."""

    attribute: str
    values: tuple[str, ...] = ()
    variable: str | None = None


@dataclass(frozen=True)
class Step:
    """One hop along a relation, or against it."""

    relation: Relation
    forward: bool = True
    constraints: tuple[Constraint, ...] = ()

    @property
    def source(self) -> str:
        return self.relation.source if self.forward else self.relation.target

    @property
    def target(self) -> str:
        return self.relation.target if self.forward else self.relation.source


@dataclass(frozen=True)
class MetaPath:
    steps: tuple[Step, ...]
