"""The five privacy rules, and the places that they single out.

The rules bind all that end users see (lists, reasons, similar places, vectors, forecasts), all
that is written into the graph, and audiences. Analysts' scores stay exact: homes and people who
opted out are only left out of their results.

1. No one person shows through. Walks and factors use only places with `CROWD` visitors. A friends'
   signal, a published link between two places and a sentence about others each need `CROWD` people
   behind them. `signals` follows only `shared_links`, and asks `needs_a_crowd` of each path.
   `pipeline` applies the same number to reasons and to published links.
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
   `lifecycle.forgetting`, by the record that `data.erasures` keeps.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from graphrec.data.categories import SUBCATEGORY_MARK, below, short_name, under
from graphrec.data.derived import FROM_VISITS
from graphrec.data.relations import CATEGORY, IN_CATEGORY, POI, USER, Relation
from graphrec.data.snapshot import VISITED, Links, Snapshot
from graphrec.data.vocabulary import Vocabulary, WordClass, built_in
from graphrec.kernels.arrays import Bools

CROWD = 3
"""The fewest people who may stand behind anything that is shown about others."""
HOUSEHOLD, RETURNS = 2, 5
"""A home's pattern: at most so many visitors, who came at least so many times each on average."""
_MOST_STARS = 5
_GENRE_SHARE = 0.25

# A code, not a name: `298`, `category 7`, or a hexadecimal id.
_NUMBERED = re.compile(r"[^\W\d]*[\W_]*\d[\d\W_a-fA-F]*|[a-fA-F]+\d[\da-fA-F-]*")
_SET_ASIDE = (
    "Homes, which are shown to nobody else",
    "Places taken for homes, since very few people visit them and return often",
    "Sensitive places, which are listed only on request and never cited or published",
    "Everyday places, which are left out of lists of new places",
)
_PATTERN_ALONE = (
    "Most places have numbered categories or none, so only the pattern of visits protects homes, "
    "and nothing marks sensitive places. Map categories that have names, or list the numbers as "
    "`homes` and `sensitive` under [privacy] in graphrec.toml."
)
_UNRECOGNISED = (
    "Places whose category is not recognised: {}. Any of them could be a home or a clinic, so no "
    "reason cites a place and no audience is given. Add a [privacy] table to graphrec.toml with "
    "your words for `homes` and `sensitive`, or an empty one if there are no such places."
)


class WordLists(Protocol):
    """A mapping's `[privacy]` table. A list replaces the built-in words of its class."""

    @property
    def homes(self) -> Sequence[str] | None: ...
    @property
    def sensitive(self) -> Sequence[str] | None: ...
    @property
    def everyday(self) -> Sequence[str] | None: ...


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
    def of(cls, snapshot: Snapshot, words: WordLists | None = None) -> "Privacy":
        """`words` is None where the mapping has no `[privacy]` table."""
        names = _CategoryNames(snapshot)
        own = (words.homes, words.sensitive, words.everyday) if words else (None, None, None)
        home_categories = names.homes(own[0])
        sensitive_categories = home_categories | names.marked(WordClass.SENSITIVE, own[1])
        labelled = under(snapshot, home_categories)
        home = labelled | (names.located & homes_by_pattern(snapshot))
        sensitive = home | under(snapshot, sensitive_categories)
        everyday_categories, everyday = names.everyday(own[2])
        is_off = own[2] is None and _most(everyday, np.ones_like(everyday))
        everyday &= ~sensitive & (not is_off)
        everyday_categories &= ~sensitive_categories & (not is_off)
        unknown = names.named & ~names.known
        unrecognised = words is None and _most(unknown, names.located & names.named)

        counted = [labelled, home & ~labelled, sensitive & ~home, everyday]
        remarks = [
            f"{what}: {_count(snapshot, places)}."
            for what, places in zip(_SET_ASIDE, counted, strict=True)
            if places.any()
        ]
        if is_off:
            remarks.append("Everyday places stay in the lists, since they are most of this graph.")
        if not own[0] and _most(~names.named, names.located):
            remarks.append(_PATTERN_ALONE)
        if unrecognised:
            remarks.append(_UNRECOGNISED.format(_count(snapshot, unknown)))
        categories = sensitive_categories, everyday_categories
        return cls(home, sensitive, everyday, *categories, unrecognised, tuple(remarks))

    def notes(self) -> list[str]:
        """What `train` and `publish` tell their user about the places that were set aside."""
        return list(self.remarks)


def shared_links(links: Links, relation: Relation, crowded: Bools, opted_out: Bools) -> Links:
    """Of visits, those at `crowded` places. Of other links, those of people who consent."""
    kind, allowed = (POI, crowded) if relation.name in FROM_VISITS else (USER, ~opted_out)
    kept = np.ones(len(links.source), dtype=bool)
    for end, rows in ((relation.source, links.source), (relation.target, links.target)):
        if end == kind:
            kept &= allowed[rows]
    if kept.all():
        return links
    attributes = {name: codes[kept] for name, codes in links.attributes.items()}
    return Links(links.source[kept], links.target[kept], links.weight[kept], attributes)


def needs_a_crowd(arrival: Relation, departure: Relation) -> bool:
    """Whether a path that passes through people must find `CROWD` of them behind each next node.

    Anyone can befriend one person, or join their group. The visitors of a place are a crowd
    already, since only crowded places are shared.
    """
    return not {arrival.name, departure.name} <= FROM_VISITS


def homes_by_pattern(snapshot: Snapshot) -> Bools:
    """The places that have very few visitors, who return often."""
    visits, shape = snapshot.visits, (len(snapshot.users), len(snapshot.pois))
    if np.any(visits.means != VISITED):
        visits = visits.take(visits.means == VISITED)
    if not len(visits):
        return np.zeros(shape[1], bool)
    # Where a count is really a sum of stars, the commonest count is what one visit weighs.
    weights, rows = np.unique(visits.weight, return_counts=True)
    times = np.maximum(visits.weight / np.clip(weights[rows.argmax()], 1, _MOST_STARS), 1)
    pairs = csr_array((times, (visits.user, visits.poi)), shape=shape)
    visitors = np.bincount(pairs.indices, minlength=shape[1])
    total = np.bincount(pairs.indices, pairs.data, minlength=shape[1])
    return (visitors > 0) & (visitors <= HOUSEHOLD) & (total >= RETURNS * visitors)


class _CategoryNames:
    """What the names of a snapshot's categories say. Its attributes are by place."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._names = snapshot, snapshot.nodes[CATEGORY].values.tolist()
        self._classes = np.array([built_in().classes(name) for name in self._names], np.int64)
        in_words = [not _NUMBERED.fullmatch(short_name(name)) for name in self._names]
        self.located = np.isfinite(snapshot.places.lat)
        self.known = under(snapshot, self._classes != 0)
        self.named = self.known | under(snapshot, np.array(in_words, bool))
        # Without coordinates the items may be films or products, and `Home` or `Travel` a genre.
        genres = under(snapshot, self.marked(WordClass.GENRE)).sum()
        self._has_genres = not self.located.any() and genres > _GENRE_SHARE * self.named.sum()

    def marked(self, wanted: WordClass, own: Sequence[str] | None = None) -> Bools:
        """The categories of a class, by the built-in words or by a user's own."""
        if own is None:
            return below(self._snapshot, (self._classes & wanted.value) != 0)
        classes = Vocabulary({wanted: own}).classes
        # A user may name a category with its parent, as in `Food > Bar`.
        found = [classes(it) or classes(it.replace(SUBCATEGORY_MARK, " ")) for it in self._names]
        return below(self._snapshot, np.array(found, bool))

    def homes(self, own: Sequence[str] | None) -> Bools:
        return self.marked(WordClass.HOME, () if own is None and self._has_genres else own)

    def everyday(self, own: Sequence[str] | None) -> tuple[Bools, Bools]:
        """By category, and by place."""
        are_places = self.located.any() or (_most(self.known, self.named) and not self._has_genres)
        marked = self.marked(WordClass.EVERYDAY, () if own is None and not are_places else own)
        spared = self.marked(WordClass.OUTING, None if own is None else ())
        return marked & ~spared, under(self._snapshot, marked) & ~under(self._snapshot, spared)


def _most(these: Bools, among: Bools) -> bool:
    return bool(2 * np.count_nonzero(these & among) > np.count_nonzero(among))


def _count(snapshot: Snapshot, places: Bools) -> str:
    """The number of these places, with their commonest categories."""
    links, names = snapshot.links[IN_CATEGORY.name], snapshot.nodes[CATEGORY].values
    counts = np.bincount(links.target[places[links.source]])
    top = np.argsort(-counts, kind="stable")[:3]
    commonest = ", ".join(f"{short_name(names[it])} {counts[it]:,}" for it in top if counts[it])
    return f"{np.count_nonzero(places):,}" + (f" ({commonest})" if commonest else "")
