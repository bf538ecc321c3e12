"""What a graph holds: its labels, what joins them and in what shape, and samples of properties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from graphrec.db.client import marks
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Direction, Hop, Node, Through, value_of
from graphrec.db.proposal.values import Samples

STRAY_SHARE = 0.02
"""So few nodes may break a rule of shape, such as that an order has one customer."""


@dataclass(frozen=True)
class Route:
    """A way from one label to another."""

    source: str
    hop: Hop
    target: str
    links: int

    def pattern(self, link: str = "", source: str = "", target: str = "") -> str:
        ends = Node(label=self.source).pattern(source), Node(label=self.target).pattern(target)
        return self.hop.pattern(ends[0], link, ends[1])

    def names(self) -> str:
        """All that the route is called."""
        return " ".join([*self.hop.types(), *self.middles()])

    def middles(self) -> list[str]:
        return [step.label for step in self.hop.steps()]

    def entries(self) -> dict[str, Any]:
        """The hop's keys in a mapping."""
        return self.hop.model_dump(exclude_defaults=True)

    def __str__(self) -> str:
        return self.pattern().replace("`", "")


class Survey:
    """Its patterns bind what they are about to `it`."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._answers: dict[str, list[Any]] = {}
        [(labels, self.types)] = runner.read(template("read/names"))
        self.sizes: dict[str, int] = {
            label: self._value("read/node_count", node=Node(label=label).pattern())
            for label in sorted(set(labels) - set(marks.LABELS))
        }
        self.direct = [
            Route(start, Hop(type=name, direction=direction), end, links)
            for name in sorted(self.types)
            for source, target, links in self._rows("survey/joins", type=quote(name))
            for start, direction, end in _both_ways(source, target)
            if source in self.sizes and target in self.sizes
        ]
        """Each relationship type between two labels, from either end."""
        self._label_sets = [set(names) for (names,) in self._rows("survey/label_sets")]

    def routes(self) -> list[Route]:
        """The direct routes, and those through a node that is one source's own, as an order is."""
        single = [route for route in self.direct if self._is_single(route)]
        routes = [*self.direct, *(it for back in single for it in self._beyond(back, single))]
        return [it for it in routes if self.are_apart(it.source, *it.middles(), it.target)]

    def are_apart(self, *labels: str) -> bool:
        """Whether they are different labels, of which no node has two."""
        distinct = set(labels)
        return len(distinct) == len(labels) and all(
            len(distinct & it) < 2 for it in self._label_sets
        )

    def of_nodes(self, label: str) -> Samples:
        return self.samples(Node(label=label).pattern("it"))

    def of_links(self, route: Route) -> Samples:
        return self.samples(route.pattern("it"))

    def samples(self, pattern: str) -> Samples:
        return dict(self._rows("survey/samples", pattern=pattern))

    def with_rare(self, pattern: str) -> Samples:
        """Samples of every property, since a flag such as an opt-out may be on very few nodes."""
        samples = self.samples(pattern)
        names = [name for (name,) in self._rows("read/all_properties", node=pattern)]
        return {name: samples.get(name) or self.values(pattern, name) for name in names}

    def values(self, pattern: str, name: str) -> list[Any]:
        """Up to a hundred distinct ones."""
        rows = self._rows("survey/values", pattern=pattern, value=value_of("it", name))
        return [value for (value,) in rows]

    def share(self, pattern: str, condition: str, **parameters: object) -> float:
        query = template("survey/share", pattern=pattern, condition=condition)
        return float(self._runner.read(query, **parameters)[0][0] or 0)

    def is_id(self, label: str, name: str) -> bool:
        node = Node(label=label, id=name)
        return bool(self._value("survey/is_id", node=node.pattern("it"), id=node.text_id("it")))

    def fans_out(self, route: Route) -> bool:
        """Whether sources have several targets."""
        return self._spreads(route.source, route.pattern(source="it", target="other"))

    def is_shared(self, route: Route) -> bool:
        """Whether targets have several sources."""
        return self._spreads(route.target, route.pattern(source="other", target="it"))

    def _spreads(self, label: str, pattern: str) -> bool:
        share = self._value("survey/spread", node=Node(label=label).pattern("it"), pattern=pattern)
        return bool(share and share > STRAY_SHARE)

    def _is_single(self, route: Route) -> bool:
        is_few = route.links <= (1 + STRAY_SHARE) * self.sizes[route.source]
        return is_few and self.are_apart(route.source, route.target) and not self.fans_out(route)

    def _beyond(self, back: Route, single: list[Route]) -> Iterator[Route]:
        """From the owner of `back`'s source on through it, and through its own parts, if any."""
        owner, middle = back.target, back.source
        owned = min(back.links / self.sizes[middle], 1)
        for on in self.direct:
            if on.source == middle:
                hop = _reversed(back.hop, _through(on))
                yield Route(owner, hop, on.target, round(on.links * owned))
        for part in (route for route in single if route.target == middle):
            for on in (route for route in single if route.source == part.source):
                inner = _reversed(part.hop, _through(on)).model_dump(exclude_defaults=True)
                hop = _reversed(back.hop, Through(label=middle, **inner))
                yield Route(owner, hop, on.target, round(min(on.links, part.links) * owned))

    def _rows(self, name: str, **fragments: str) -> list[Any]:
        if (query := template(name, **fragments)) not in self._answers:
            self._answers[query] = [tuple(record) for record in self._runner.read(query)]
        return self._answers[query]

    def _value(self, name: str, **fragments: str) -> Any:
        return self._rows(name, **fragments)[0][0]


def _both_ways(source: str, target: str) -> list[tuple[str, Direction, str]]:
    ways: list[tuple[str, Direction, str]] = [(source, "out", target), (target, "in", source)]
    return ways[:1] if source == target else ways


def _through(on: Route) -> Through:
    return Through(label=on.source, type=on.hop.type, direction=on.hop.direction)


def _reversed(hop: Hop, through: Through) -> Hop:
    return Hop(type=hop.type, direction="in" if hop.direction == "out" else "out", through=through)
