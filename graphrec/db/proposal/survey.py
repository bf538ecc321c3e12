"""What a graph holds: its labels, what joins them, and samples of their properties."""

from dataclasses import dataclass
from typing import Any

from graphrec.db.client import marks
from graphrec.db.client.cypher import quote, template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Direction, Hop, Node, Through

Samples = dict[str, list[Any]]
"""Some values of each property."""


@dataclass(frozen=True)
class Route:
    """A way from one label to another."""

    source: str
    hop: Hop
    target: str
    links: int

    def pattern(self, link: str = "") -> str:
        return self.hop.pattern(f"(:{quote(self.source)})", link, f"(:{quote(self.target)})")

    def names(self) -> str:
        """All that the route is called."""
        return " ".join([*self.hop.types(), self.hop.through.label if self.hop.through else ""])

    def __str__(self) -> str:
        return self.pattern().replace("`", "")


class Survey:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._samples: dict[str, Samples] = {}
        [(labels, self.types)] = runner.read(template("read/names"))
        self.sizes: dict[str, int] = {
            label: self._value("read/node_count", node=Node(label=label).pattern())
            for label in sorted(set(labels) - set(marks.LABELS))
        }
        self.direct = [
            Route(start, Hop(type=name, direction=direction), end, links)
            for name in sorted(self.types)
            for source, target, links in runner.read(template("survey/joins", type=quote(name)))
            for start, direction, end in _both_ways(source, target)
            if source in self.sizes and target in self.sizes
        ]
        """Each relationship type between two labels, from either end."""

    def routes(self) -> list[Route]:
        """The direct routes, and those through a node that is one event, such as a review."""
        single = [route for route in self.direct if self._is_single(route)]
        return self.direct + [
            Route(back.target, _through(back, on), on.target, min(back.links, on.links))
            for back in single
            for on in single
            if back.source == on.source and len({back.source, back.target, on.target}) == 3
        ]

    def of_nodes(self, label: str) -> Samples:
        return self._sample(Node(label=label).pattern("it"))

    def of_links(self, route: Route) -> Samples:
        return self._sample(route.pattern("it"))

    def is_id(self, label: str, name: str) -> bool:
        node = Node(label=label, id=name)
        return bool(self._value("survey/is_id", node=node.pattern("it"), id=node.text_id("it")))

    def property_names(self, label: str) -> list[str]:
        """From every node, since a flag such as an opt-out may be on very few."""
        query = template("read/all_properties", node=Node(label=label).pattern("it"))
        return [name for (name,) in self._runner.read(query)]

    def _is_single(self, route: Route) -> bool:
        """Whether no source has two such links."""
        if route.links > self.sizes[route.source]:
            return False
        links = route.hop.pattern("(it)", "", Node(label=route.target).pattern())
        pattern, condition = Node(label=route.source).pattern("it"), f"COUNT {{ {links} }} > 1"
        return not self._value("read/any", pattern=pattern, condition=condition)

    def _sample(self, pattern: str) -> Samples:
        if pattern not in self._samples:
            records = self._runner.read(template("survey/samples", pattern=pattern))
            self._samples[pattern] = {record["name"]: record["values"] for record in records}
        return self._samples[pattern]

    def _value(self, name: str, **fragments: str) -> Any:
        return self._runner.read(template(name, **fragments))[0][0]


def _both_ways(source: str, target: str) -> list[tuple[str, Direction, str]]:
    ways: list[tuple[str, Direction, str]] = [(source, "out", target), (target, "in", source)]
    return ways[:1] if source == target else ways


def _through(back: Route, on: Route) -> Hop:
    """Join two routes that leave the same middle node."""
    return Hop(
        type=back.hop.type,
        direction="in" if back.hop.direction == "out" else "out",
        through=Through(label=on.source, type=on.hop.type, direction=on.hop.direction),
    )
