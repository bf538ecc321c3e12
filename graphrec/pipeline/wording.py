"""How reasons name things, in the mapping's `[words]`."""

import re
from functools import cached_property

from graphrec.data.categories import short_name
from graphrec.data.relations import CATEGORY
from graphrec.db.mapping.tables import Words
from graphrec.kernels.rows import Rows
from graphrec.signals.network import Network

_CODE = re.compile(r"[^\W\d]*[\W_]*\d[\d\W_a-fA-F]*|\S*\d\S*\d\S*\d\S*\d\S*|Row\d+")
_MAKERS = re.compile("brand|author|director|artist|maker|manufacturer|publisher|supplier|studio")
_QUALITIES = re.compile("tag|cuisine|diet|genre|style|feature|amenit|keyword|topic")


class Wording:
    def __init__(self, network: Network, words: Words) -> None:
        self._network, self.words = network, words
        self.goes = words.verb == Words().verb
        """Whether people "go" to the items, as they do to places."""

    def name(self, poi: int) -> str:
        name: str = self._network.snapshot.places.name[poi]
        return name

    def category(self, category: int) -> str:
        """Empty for a numbered one."""
        return self._categories[category]

    def own_place(self, poi: int, is_saved: bool) -> str:
        """A place in the user's history, by its name or else by what it is."""
        if name := self.name(poi):
            return name
        kinds = map(self.category, self._of_place.columns[self._of_place.span(poi)])
        if kind := next(filter(None, kinds), ""):
            return f"{with_article(kind)} that you {'saved' if is_saved else self.words.verb}"
        return f"one of your {self.words.items}"

    def people(self, who: str, also: bool = False) -> str:
        """Such as "3 of your friends go here", or "3 of your friends watched this"."""
        return f"{who} {'also ' * also}{'go here' if self.goes else f'{self.words.verb} this'}"

    def shared(self, attribute: str, value: str, other: str) -> str:
        """That a listed place has the same value of an attribute or node type as another."""
        kind = in_words(attribute)
        if value == "true":
            return f"{_capital(kind)}, like {other}"
        if not is_word(value):
            return f"The same {kind} as {other}"
        if _MAKERS.search(kind):
            return f"Also by {value}"
        if _QUALITIES.search(kind):
            return f"{_capital(value.replace('_', ' '))}, like {other}"
        return f"The same {kind} as {other}" + (f": {value}" if value not in other else "")

    @cached_property
    def _categories(self) -> list[str]:
        names = map(short_name, self._network.snapshot.nodes[CATEGORY].values)
        return [name if is_word(name) else "" for name in names]

    @cached_property
    def _of_place(self) -> Rows:
        return Rows.of(self._network.categories)


def is_word(text: str) -> bool:
    """Whether it tells a reader anything, as `298` or a hexadecimal id does not."""
    return bool(text) and not _CODE.fullmatch(text)


def in_words(name: str) -> str:
    """`outdoorSeating` and `outdoor_seating` are both "outdoor seating"."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    return re.sub(r"^(is|has) | id$", "", spaced)


def with_article(noun: str) -> str:
    return f"{'an' if re.match('(?i)[aeio]|u(?!ni|s)', noun) else 'a'} {noun}"


def distance(km: float) -> str:
    return f"{max(round(km * 100), 1) * 10} m" if km < 0.995 else f"{km:.1f} km"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
