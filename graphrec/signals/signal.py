"""What a signal is, and the specs by which a model fits its signals again on any graph."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, ClassVar, Protocol, Self, TypeVar

from graphrec.data.derived import has_links
from graphrec.data.relations import ACTIVE, Relation
from graphrec.kernels.arrays import Bools, Floats
from graphrec.kernels.rows import Rows
from graphrec.paths.shape import variables
from graphrec.runtime.parallel import across
from graphrec.runtime.spill import Spill
from graphrec.signals.network import Network
from graphrec.signals.query import Query

ENTRY_POINTS = "graphrec.signals"
BY_TAG: dict[str, type["Signal"]] = {}
"""Every signal class that has been imported."""

Value = TypeVar("Value")


class Signal(Protocol):
    """One group of features, which the lasso can drop and a reason can name.

    Subclass it as a dataclass whose fields are arrays and plain values. They are what is saved.
    """

    tag: ClassVar[str]
    """Names the class in saved models, so it never changes."""
    version: ClassVar[int] = 1
    """Raise it when the fields or the features change, since saved weights then no longer fit."""
    label: ClassVar[str]
    """What users see in shares and weights. Nothing depends on it."""
    needs: ClassVar[tuple[Relation, ...]] = ()
    """The signal is left out on a graph that lacks any of these."""
    topic: ClassVar[str | None] = None
    """The kind of reason that it supports. None takes it from the path, or from `reason`."""
    per_user: ClassVar[bool] = False
    """Whether all of a user's candidates get the same features, which only interact."""
    collaborative: ClassVar[bool] = False
    """Whether it knows a place only by its visitors, so that a new place needs no new fit."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "tag" in vars(cls):
            BY_TAG[cls.tag] = cls

    @classmethod
    def fit(cls, network: Network, *arguments: Any, **options: Any) -> Self:
        """Count what `features` needs. A spec with a path passes that first."""
        return cls()

    def features(self, query: Query, candidates: Rows) -> Floats:
        """[features, candidates], none negative. The first row is the signal's own score."""

    def reason(self, poi: int) -> str | None:
        """A true sentence about a listed place, for a signal with no `topic` and no path."""
        return None

    @classmethod
    def turn(cls, options: dict[str, Any]) -> int:
        """Lower turns are fitted first, so that the longest work does not end last."""
        return 2

    @classmethod
    def batch(cls, options: dict[str, Any]) -> Hashable | None:
        """Specs that give the same value share their costly part, and so are fitted in one job."""
        return None

    @classmethod
    def spec(
        cls,
        key: str | None = None,
        label: str | None = None,
        path: str | None = None,
        *,
        vote: float = 0.0,
        topic: str | None = None,
        needs: tuple[Relation, ...] = (),
        **options: Any,
    ) -> "SignalSpec":
        """One use of the class, which differs from the others in its path or its options."""
        names = key or cls.tag, label or cls.label
        return SignalSpec(cls, *names, path, options, vote, topic or cls.topic, cls.needs + needs)


class ProposingSignal(Protocol):
    """What a signal must also do if its spec has a vote."""

    def propose(self, query: Query, limit: int, allowed: Bools) -> Rows:
        """Each user's best allowed POIs, with positive scores."""


@dataclass(frozen=True, eq=False)
class SignalSpec:
    kind: type[Signal]
    key: str
    """Tells it from a model's other signals. Unlike the label, it never changes."""
    label: str
    path: str | None = None
    """The meta path that it counts, if it counts one."""
    options: dict[str, Any] = field(default_factory=dict)
    vote: float = 0.0
    """The weight of this signal's best POIs in the choice of candidates."""
    topic: str | None = None
    needs: tuple[Relation, ...] = ()

    def has_data(self, network: Network) -> bool:
        relations = set(self.needs)
        if self.path:
            path = network.path(self.path)
            relations |= {step.relation for step in path.steps}
            relations |= {ACTIVE} if "slot" in variables(path).values() else set()
        return all(has_links(network.snapshot, relation) for relation in relations)

    def fit(self, network: Network) -> Signal:
        path = [network.path(self.path)] if self.path else []
        return self.kind.fit(network, *path, **self.options)


def installed_signals() -> list[type[Signal]]:
    """The classes that other packages offer, as entry points of the group `graphrec.signals`."""
    return [it.load() for it in sorted(entry_points(group=ENTRY_POINTS), key=lambda it: it.name)]


def fit_signals(specs: Iterable[SignalSpec], network: Network) -> dict[str, Signal]:
    """By key. Each goes to disk as soon as it is fitted, so that no process holds them all."""
    return joined(across(fit_batch, [network], batches(specs), keep=Spill().hold))


def batches(specs: Iterable[SignalSpec]) -> list[list[SignalSpec]]:
    """The distinct specs as jobs, in the order in which to start them."""
    distinct = {spec.key: spec for spec in sorted(specs, key=lambda it: it.kind.turn(it.options))}
    jobs: dict[Hashable, list[SignalSpec]] = {}
    for key, spec in distinct.items():
        shared = spec.kind.batch(spec.options)
        jobs.setdefault(key if shared is None else (spec.kind, shared), []).append(spec)
    return list(jobs.values())


def fit_batch(network: Network, batch: Sequence[SignalSpec]) -> dict[str, Signal]:
    return {spec.key: spec.fit(network) for spec in batch}


def joined(parts: Iterable[dict[str, Value]]) -> dict[str, Value]:
    return {key: value for part in parts for key, value in part.items()}
