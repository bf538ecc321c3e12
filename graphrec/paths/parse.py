"""Read a meta path from text, and check it against the graph's relations.

path    = node (link node)+
link    = ["<"] "-" ["[" term ("," term)* "]" "-"] [">"]
term    = relation | attribute "=" (variable | value ("|" value)* | "{" value ("," value)* "}")
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NoReturn

from graphrec.data.relations import AREA, CATEGORY, POI, SLOT, USER, Relation
from graphrec.errors import PathError
from graphrec.paths.shape import (
    VARIABLE,
    WORD,
    is_implied,
    spell_link,
    spell_name,
    steps_from,
)
from graphrec.paths.terms import Constraint, MetaPath, Step
from graphrec.runtime.hints import close_names

MAX_STEPS = 8
MAX_CHARACTERS = 2000
LABELS = MappingProxyType(
    {"User": USER, "POI": POI, "Category": CATEGORY, "Area": AREA, "TimeSlot": SLOT}
)

_QUOTES = "`'\""
_TOKEN = re.compile(
    "|".join(
        [WORD.pattern, *(f"{mark}(?:[^{mark}]|{mark}{mark})*{mark}" for mark in _QUOTES), r"\S"]
    )
)
_MOST_CHOICES = 12
_NO_ALIASES: Mapping[str, Collection[str]] = MappingProxyType({})


def parse(
    text: str,
    relations: Sequence[Relation],
    values: Mapping[str, Collection[str]],
    labels: Mapping[str, str] = LABELS,
    aliases: Mapping[str, Collection[str]] = _NO_ALIASES,
) -> MetaPath:
    """The path that `text` spells.

    `values` lists what each attribute may be. `labels` gives other names for node types, and
    `aliases` the names of the relations that a relationship type may stand for.
    """
    if len(text) > MAX_CHARACTERS:
        raise PathError(f"A path has at most {MAX_CHARACTERS} characters. This has {len(text)}.")
    return _Parser(text, relations, values, labels, aliases).path()


def names_in(text: str) -> set[str]:
    """The words and the quoted names in a path's text."""
    tokens = (_Token(raw, 0) for raw in _TOKEN.findall(text[:MAX_CHARACTERS]))
    return {token.name for token in tokens if token.name}


def parse_node_type(
    name: str, relations: Sequence[Relation], labels: Mapping[str, str] = LABELS
) -> str:
    """The node type that a short name or a label stands for."""
    return _Parser(spell_name(name), relations, {}, labels, _NO_ALIASES).node()[1]


@dataclass(frozen=True)
class _Token:
    raw: str
    column: int

    @property
    def name(self) -> str | None:
        """The word or the quoted text, or None for punctuation."""
        if len(self.raw) > 1 and (mark := self.raw[0]) in _QUOTES:
            return self.raw[1:-1].replace(mark * 2, mark)
        return self.raw if WORD.fullmatch(self.raw) else None


@dataclass
class _Link:
    """A link as typed. It can be checked only once the node after it is known."""

    start: _Token
    forward: bool | None
    name: _Token | None
    terms: list[tuple[_Token, list[_Token]]]


class _Parser:
    def __init__(
        self,
        text: str,
        relations: Sequence[Relation],
        values: Mapping[str, Collection[str]],
        labels: Mapping[str, str],
        aliases: Mapping[str, Collection[str]],
    ) -> None:
        self.text, self.relations, self.values, self.aliases = text, relations, values, aliases
        types = {end: end for relation in relations for end in (relation.source, relation.target)}
        self.types = {label: kind for label, kind in labels.items() if kind in types} | types
        tokens = [_Token(match.group(), match.start()) for match in _TOKEN.finditer(text)]
        self.pending = [_Token("", len(text.rstrip())), *reversed(tokens)]
        self.attribute_of: dict[str, str] = {}

    def path(self) -> MetaPath:
        steps: list[Step] = []
        _, source = self.node()
        while self.pending[-1].raw or not steps:
            if len(steps) == MAX_STEPS:
                self.fail(self.pending[-1], f"A path has at most {MAX_STEPS} steps.")
            link = self.link()
            token, target = self.node()
            steps.append(self.step(source, link, target, token))
            source = target
        return MetaPath(tuple(steps))

    def node(self) -> tuple[_Token, str]:
        token = self.name("a node type", self.types)
        if token.name not in self.types:
            self.fail(token, f"There is no node type {token.name!r}.", self.types)
        return token, self.types[token.name]

    def link(self) -> _Link:
        link = _Link(self.pending[-1], False if self.accept("<") else None, None, [])
        self.expect("-")
        if self.accept("["):
            self.term(link)
            while self.accept(","):
                self.term(link)
            self.expect("]")
            self.expect("-")
        if link.forward is None and self.accept(">"):
            link.forward = True
        return link

    def term(self, link: _Link) -> None:
        token = self.name("a relation, or an attribute as in slot=t")
        if self.accept("="):
            braced = self.accept("{")
            values = [self.name("a value or a variable")]
            while self.accept("," if braced else "|"):
                values.append(self.name("a value"))
            if braced:
                self.expect("}")
            link.terms.append((token, values))
        elif link.name or link.terms:
            self.fail(token, "Expected attribute=value. Write a set of values as a|b.")
        else:
            link.name = token

    def step(self, source: str, link: _Link, target: str, token: _Token) -> Step:
        leaving = steps_from(source, self.relations)
        joining = [step for step in leaving if step.target == target]
        if not joining:
            targets = [step.target for step in leaving]
            self.fail(token, f"Nothing links {source} to {target}.", targets)
        if link.name:
            names = [step.relation.name for step in joining]
            meant = {link.name.name, *self.aliases.get(link.name.name or "", ())}
            if meant.isdisjoint(names):
                problem = f"No relation {link.name.name!r} links {source} to {target}."
                self.fail(link.name, problem, names)
            joining = [step for step in joining if step.relation.name in meant]
        fitting = [
            step
            for step in joining
            if link.forward in (None, step.forward) or step.relation.symmetric
        ]
        if link.name:  # as in Cypher, a type with no arrow goes either way
            preferred = [it for it in fitting if it.relation.symmetric == (link.forward is None)]
        else:
            preferred = [it for it in fitting if is_implied(it.relation)]
        fitting = preferred or fitting
        if len(fitting) != 1:
            problem = "Say which link is meant." if fitting else "No link points that way."
            ways = [spell_name(source) + spell_link(way) + spell_name(target) for way in joining]
            self.fail(link.start, f"{problem} Choose from: {', '.join(ways)}")
        return Step(fitting[0].relation, fitting[0].forward, self.constraints(fitting[0], link))

    def constraints(self, step: Step, link: _Link) -> tuple[Constraint, ...]:
        found: dict[str, Constraint] = {}
        for token, values in link.terms:
            if token.name not in step.relation.attributes:
                problem = f"The relation {step.relation.name!r} has no attribute {token.name!r}."
                self.fail(token, problem, step.relation.attributes)
            if token.name in found:
                self.fail(token, f"{token.name!r} is given twice. Write a set of values as a|b.")
            found[token.name] = self.constraint(token.name, values)
        return tuple(found[attribute] for attribute in sorted(found))

    def constraint(self, attribute: str, tokens: list[_Token]) -> Constraint:
        known, first = self.values[attribute], tokens[0]
        if len(tokens) == 1 and VARIABLE.fullmatch(first.raw) and first.raw not in known:
            if (other := self.attribute_of.setdefault(first.raw, attribute)) != attribute:
                self.fail(first, f"{first.raw} already stands for {other!r}. Use another letter.")
            return Constraint(attribute, variable=first.raw)
        for token in tokens:
            if token.name not in known:
                problem = (
                    f"{token.name!r} is neither a value of {attribute} nor a variable, like t."
                )
                self.fail(token, problem, known)
        return Constraint(attribute, tuple(sorted({token.name or "" for token in tokens})))

    def accept(self, mark: str) -> bool:
        if found := self.pending[-1].raw == mark:
            self.pending.pop()
        return found

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            self.fail(self.pending[-1], f"Expected {mark!r}, as in U-[slot=t]-P-[next]->P.")

    def name(self, what: str, choices: Collection[str] = ()) -> _Token:
        if self.pending[-1].name is None:
            self.fail(self.pending[-1], f"Expected {what}.", choices)
        return self.pending.pop()

    def fail(self, token: _Token, problem: str, choices: Collection[str] = ()) -> NoReturn:
        if names := list(dict.fromkeys(choices)):
            for close in close_names(token.name or "", names)[:1]:
                problem += f" Did you mean {spell_name(close)}?"
            problem += f" Choose from: {', '.join(map(spell_name, names[:_MOST_CHOICES]))}"
            problem += ", ..." if len(names) > _MOST_CHOICES else ""
        shown = "".join(letter if letter.isprintable() else " " for letter in self.text)
        caret = " " * token.column + "^" * max(len(token.raw), 1)
        raise PathError(f"{problem}\n  {shown}\n  {caret}")
