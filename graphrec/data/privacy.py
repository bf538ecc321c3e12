"""The five privacy rules, and the places that they single out.

The rules bind all that end users see (lists, reasons, similar places, vectors, forecasts), all
that is written into the graph, and audiences. Analysts' scores stay exact: homes and people who
opted out are only left out of their results.

1. No one person shows through. Walks and factors use only places with `CROWD` visitors. A friends'
   signal, a published link between two places and a sentence about others each need `CROWD` people
   behind them. Enforced in `signals`, in the reasons of `pipeline`, and in publishing.
2. Consent. Friendship is mutual, and a blocked pair are not friends. People who opted out inform
   no friend, are named nowhere and get impersonal lists. Enforced where `db.read` reads links and
   opt-outs, and in `signals`, `pipeline` and `forecast`.
3. Sensitive places are never inferred. They are never cited, get no audience and are never
   published. Someone who has not been to one sees it only by asking for it or for its category,
   and never sees another's home. `Privacy.sensitive` marks them, for `pipeline` and `forecast`.
4. Fail closed. A home is also known by its pattern, which `homes_by_pattern` finds. While
   `Privacy.unrecognised` holds, `pipeline` cites no place and gives no audience. An answer that
   lists people is refused when today's opt-outs cannot be read.
5. Forgotten stays forgotten, whatever runs at the time and whatever is loaded again. Enforced in
   `db.write` for the graph, and in `store` for the kept models.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.categories import short_name, under
from graphrec.data.relations import CATEGORY, IN_CATEGORY, SUBCATEGORY
from graphrec.data.snapshot import Snapshot
from graphrec.data.vocabulary import Vocabulary, WordClass, built_in
from graphrec.kernels.arrays import Bools

CROWD = 3
"""The fewest people who may stand behind anything that is shown about others."""
HOUSEHOLD, RETURNS = 2, 5
"""A home's pattern: at most so many visitors, who came at least so many times each on average."""
MOST_STARS = 5

# A code, not a name: `298`, `category 7`, or a hexadecimal id.
_NUMBERED = re.compile(r"[^\W\d]*[\W_]*\d[\d\W_a-fA-F]*|[a-fA-F]+\d[\da-fA-F-]*")


class Words(Protocol):
    """A mapping's `[privacy]` table. A list replaces the built-in words of its class."""

    @property
    def homes(self) -> Sequence[str] | None: ...
    @property
    def sensitive(self) -> Sequence[str] | None: ...


@dataclass(frozen=True, eq=False)
class Privacy:
    home: Bools
    """By place, like the next two."""
    sensitive: Bools
    """Homes are sensitive too."""
    everyday: Bools = field(default_factory=lambda: np.zeros(0, bool))
    """Left out of default lists of new places. No place is both sensitive and everyday."""
    sensitive_categories: Bools = field(default_factory=lambda: np.zeros(0, bool))
    """By category, like the next. Both are empty in a model of format 1 or 2."""
    everyday_categories: Bools = field(default_factory=lambda: np.zeros(0, bool))
    unrecognised: bool = False
    """The categories are not understood, so any place may be a sensitive one."""
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not len(self.everyday):  # Models in formats 1 and 2 do not store it.
            object.__setattr__(self, "everyday", np.zeros_like(self.home))

    @classmethod
    def of(cls, snapshot: Snapshot, words: Words | None = None) -> "Privacy":
        """`words` is None where the mapping has no `[privacy]` table."""
        names = snapshot.nodes[CATEGORY].values.tolist()
        kinds = np.array([built_in().kinds(name) for name in names], np.int64)

        def marked(kind: WordClass, own: Sequence[str] | None = None) -> Bools:
            if own is None:
                return _below(snapshot, (kinds & kind.value) != 0)
            vocabulary = Vocabulary({kind: own})
            return _below(snapshot, np.array([vocabulary.kinds(it) for it in names], bool))

        located = np.isfinite(snapshot.places.lat)
        known = under(snapshot, kinds != 0)
        named = known | under(snapshot, np.array([_is_name(it) for it in names], bool))
        unrecognised = words is None and _most(~known, located & named)
        # Without coordinates the items may be films or products, and `Home` or `Travel` a genre.
        has_genres = (
            not located.any() and 4 * under(snapshot, marked(WordClass.GENRE)).sum() > named.sum()
        )
        are_places = bool(located.any()) or (_most(known, named) and not has_genres)

        own = [getattr(words, it, None) for it in ("homes", "sensitive", "everyday")]
        home_categories = marked(WordClass.HOME, () if has_genres and own[0] is None else own[0])
        sensitive_categories = home_categories | marked(WordClass.SENSITIVE, own[1])
        labelled = under(snapshot, home_categories)
        home = labelled | (located & homes_by_pattern(snapshot))
        sensitive = home | under(snapshot, sensitive_categories)

        everyday_categories = marked(WordClass.EVERYDAY, own[2])
        everyday = under(snapshot, everyday_categories)
        is_off = False
        if own[2] is None:
            outings = marked(WordClass.OUTING)
            everyday &= ~under(snapshot, outings) & are_places
            is_off = _most(everyday & ~sensitive, np.ones_like(everyday))
            everyday_categories &= ~outings & (are_places and not is_off)
        everyday &= ~sensitive & (not is_off)

        remarks = [
            _set_aside(snapshot, labelled, "Homes, which are shown to nobody else"),
            _set_aside(
                snapshot,
                home & ~labelled,
                "Places taken for homes, since very few people visit them and return often",
            ),
            _set_aside(
                snapshot,
                sensitive & ~home,
                "Sensitive places, which are listed only on request and never cited or published",
            ),
            _set_aside(snapshot, everyday, "Everyday places, left out of lists of new places"),
        ]
        if is_off:
            remarks.append("Everyday places stay in the lists, since they are most of this graph.")
        if _most(~named, located):
            remarks.append(
                "Most places have numbered categories or none, so only the pattern of visits "
                "protects homes, and it misses many. Map categories that have names, or list the "
                "numbers as `homes` and `sensitive` under [privacy] in graphrec.toml."
            )
        if unrecognised:
            remarks.append(
                _set_aside(snapshot, named & ~known, "Places whose category is not recognised")
                + " Any of them could be a home or a clinic, so no reason cites a place and no "
                "audience is given. Add a [privacy] table to graphrec.toml with your words for "
                "`homes` and `sensitive`, or an empty one if there are no such places."
            )
        categories = sensitive_categories, everyday_categories & ~sensitive_categories
        return cls(home, sensitive, everyday, *categories, unrecognised, (*filter(None, remarks),))

    def notes(self) -> list[str]:
        """What `train` and `publish` tell their user about the places that were set aside."""
        return list(self.remarks)


def homes_by_pattern(snapshot: Snapshot) -> Bools:
    """The places that have very few visitors, who return often."""
    visits, shape = snapshot.visits, (len(snapshot.users), len(snapshot.pois))
    if not len(visits):
        return np.zeros(shape[1], bool)
    # Where a count is really a sum of stars, the commonest count is what one visit weighs.
    weights, rows = np.unique(visits.weight, return_counts=True)
    times = np.maximum(visits.weight / np.clip(weights[rows.argmax()], 1, MOST_STARS), 1)
    pairs = csr_array((times, (visits.user, visits.poi)), shape=shape)
    visitors = np.bincount(pairs.indices, minlength=shape[1])
    total = np.bincount(pairs.indices, pairs.data, minlength=shape[1])
    return (visitors > 0) & (visitors <= HOUSEHOLD) & (total >= RETURNS * visitors)


def _below(snapshot: Snapshot, categories: Bools) -> Bools:
    """These categories, and all below them."""
    chosen, tree = categories.copy(), snapshot.links[SUBCATEGORY.name]
    while len(below := tree.source[chosen[tree.target] & ~chosen[tree.source]]):
        chosen[below] = True
    return chosen


def _is_name(category: str) -> bool:
    return not _NUMBERED.fullmatch(short_name(category))


def _most(these: Bools, among: Bools) -> bool:
    return bool(2 * np.count_nonzero(these & among) > np.count_nonzero(among))


def _set_aside(snapshot: Snapshot, places: Bools, what: str) -> str:
    """A sentence with the number of these places and their commonest categories, if any."""
    if not places.any():
        return ""
    links, names = snapshot.links[IN_CATEGORY.name], snapshot.nodes[CATEGORY].values
    counts = np.bincount(links.target[places[links.source]])
    top = np.argsort(-counts, kind="stable")[:3]
    commonest = ", ".join(f"{short_name(names[it])} {counts[it]:,}" for it in top if counts[it])
    return f"{what}: {np.count_nonzero(places):,}" + (f" ({commonest})." if commonest else ".")
