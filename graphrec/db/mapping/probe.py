"""Ask the graph whether it has what a mapping names, and word the error if it has not."""

from collections.abc import Iterable, Mapping

from graphrec.data.attributes import texts_of
from graphrec.data.conditions import ORDERINGS, Condition
from graphrec.db.client.cypher import template
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.parts import Hop, Node, value_of
from graphrec.db.mapping.where import on_property
from graphrec.errors import MappingError
from graphrec.runtime.hints import near_matches
from graphrec.runtime.progress import Progress

CURE = "Correct graphrec.toml, or let `graphrec init` propose a mapping."


class Probe:
    def __init__(self, runner: Runner, parameters: Mapping[str, object] | None = None) -> None:
        self.runner, self.parameters = runner, parameters or {}

    def names(self) -> tuple[list[str], list[str]]:
        [(labels, types)] = self.runner.read(template("read/names"))
        return labels, types

    def has(self, pattern: str, condition: str = "true") -> bool:
        query = template("read/any", pattern=pattern, condition=condition)
        [(found,)] = self.runner.read(query, **self.parameters)
        return bool(found)

    def has_property(self, pattern: str, name: str) -> bool:
        return self.has(pattern, f"{value_of('it', name)} IS NOT NULL")

    def properties(self, pattern: str) -> list[str]:
        return [name for (name,) in self.runner.read(template("read/properties", pattern=pattern))]

    def lacks_property(self, pattern: str, name: str) -> str:
        hint = hint_for(name, self.properties(pattern))
        return f"No {_readable(pattern)} has the property {name!r}{hint}"

    def need_properties(self, properties: Iterable[tuple[str, str]]) -> None:
        for pattern, name in properties:
            if not self.has_property(pattern, name):
                raise MappingError(f"{self.lacks_property(pattern, name)}. {CURE}")

    def expect_flags(self, node: Node, names: Iterable[str], progress: Progress) -> None:
        """Nobody may have opted out yet, and nothing closed. But a misspelling would show all."""
        pattern = node.pattern("it")
        for name in names:
            if not self.has_property(pattern, name):
                # A flag may be on very few nodes, so a sample of them could miss its right name.
                query = template("read/all_properties", node=pattern)
                if hint := near_matches(name, [key for (key,) in self.runner.read(query)], 0.8):
                    raise MappingError(f"No {node.label!r} has the property {name!r}{hint}. {CURE}")
                progress.note(f"No {node.label!r} has the property {name!r}: it keeps none out.")

    def check_conditions(
        self,
        pattern: str,
        conditions: Iterable[Condition],
        progress: Progress,
        is_needed: bool = True,
    ) -> None:
        """Each names a property, and suits its values. If `is_needed`, something meets it."""
        for condition in conditions:
            name, test = condition.name, on_property(condition, "it")
            query = template("read/some_values", pattern=pattern, value=value_of("it", name))
            found = sorted({text for (it,) in self.runner.read(query) for text in texts_of(it)})
            if not found:
                self._lacking(pattern, condition, progress)
            elif (objection := condition.objection(found)) and not self.has(
                pattern, f"NOT ({test})" if condition.is_negated else test
            ):
                raise MappingError(f"{objection}, as a condition under `where` in graphrec.toml.")
            elif is_needed:
                self.need_match(pattern, condition, test, found)
            elif condition.operator == "=" and not self.has(pattern, test):
                progress.note(f"No {_readable(pattern)} meets {str(condition)!r} yet.")

    def need_match(
        self, pattern: str, condition: Condition, test: str, values: Iterable[str] = ()
    ) -> None:
        if condition.operator in ("=", *ORDERINGS) and not self.has(pattern, test):
            hint = hint_for(condition.values[0], values)
            raise MappingError(f"No {_readable(pattern)} meets {str(condition)!r}{hint}. {CURE}")

    def _lacking(self, pattern: str, condition: Condition, progress: Progress) -> None:
        """Nothing may be deleted just now, but then the database still knows the property."""
        name, keys = condition.name, self.runner.read(template("read/property_keys"))
        is_known = name in (key for (key,) in keys)
        misspelt = near_matches(name, set(self.properties(pattern)) - {name}, 0.85)
        if not (condition.is_negated and is_known) or misspelt:
            raise MappingError(f"{self.lacks_property(pattern, name)}. {CURE}")
        progress.note(f"No {_readable(pattern)} has a value in {name!r}: it keeps none out.")

    def expect_hop(self, source: Node, hop: Hop, target: Node, progress: Progress) -> None:
        """Nobody may have blocked, saved or dismissed yet. But a misspelling would hide it."""
        types = self.names()[1]
        missing = [name for name in hop.types() if name not in types]
        if missing and not near_matches(missing[0], types, 0.8):
            progress.note(f"No relationship has the type {missing[0]!r} yet.")
        else:
            self.need_hop(source, hop, target)

    def need_label(self, label: str) -> None:
        if not self.has(Node(label=label).pattern()):
            hint = hint_for(label, self.names()[0])
            raise MappingError(f"No node has the label {label!r}{hint}. {CURE}")

    def need_hop(self, source: Node, hop: Hop, target: Node) -> None:
        pattern = hop.pattern(source.pattern(), "", target.pattern())
        if self.has(pattern):
            return
        for label in (source.label, target.label, *(step.label for step in hop.steps())):
            self.need_label(label)
        types = self.names()[1]
        for name in hop.types():
            if name not in types:
                hint = hint_for(name, types)
                raise MappingError(f"No relationship has the type {name!r}{hint}. {CURE}")
        raise MappingError(f"Nothing matches {_readable(pattern)}: check each direction. {CURE}")


def _readable(pattern: str) -> str:
    return pattern.replace("(it:", "(:").replace("[it:", "[:").replace("`", "")


def hint_for(name: str, names: Iterable[str]) -> str:
    known = sorted(names)
    listing = f" (the graph has {', '.join(map(repr, known[:12]))})" if known else ""
    return near_matches(name, known) or listing
