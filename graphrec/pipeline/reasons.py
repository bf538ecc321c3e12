"""Choose each listed place's sentence from the true ones.

A personal topic comes before an impersonal one, a topic that added more to the score before one
that added less, and a fresh topic or cited place before one that the list has used already.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from graphrec.data.relations import AREA, CATEGORY, FRIEND, NEAR, NEXT, POI, SLOT, USER, VISIT
from graphrec.kernels.arranging import WINDOW
from graphrec.kernels.arrays import Floats, Ints, kernel
from graphrec.paths.shape import is_symmetric
from graphrec.paths.terms import MetaPath
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.reranking import Ranked
from graphrec.pipeline.topics import Facts, Topics
from graphrec.pipeline.wording import with_article
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec

_WEIGHTS = {
    "saved": 1e3,
    "habit": 1e2,
    "taste": 10.0,
    "friends": 2.5,
    "here": 2.0,
    "attributes": 1.5,
    "together": 1.0,
    "category": 1.2,
    "after": 1.0,
    "nearby": 0.6,
    "peers": 0.6,
    "slot": 0.2,
    "hour": 0.2,
    "standing": 2e-9,
    "trend": 1e-9,
    "popular": 5e-10,
}
_OF_PLACES = ("together", "category", "attributes", "nearby")
_FOR_EVERYONE = ("hour", "trend", "popular")
"""All that is said of a sensitive place."""
_LEAST_SHARE = 0.4
_SAME_TOPIC, _SAME_PLACE = 0.55, 0.35
"""What each earlier use, within a run of `WINDOW` ranks, leaves of a sentence's weight."""
_SAME_SENTENCE = 0.03
"""The same for both at once. After a few repeats, even an impersonal sentence is better."""

Topic = str | MetaPath | SignalSpec


def topic_of(spec: SignalSpec, network: Network) -> Topic:
    """A method of `Topics`, a path through a circle of users, or the signal with its own reason."""
    if spec.topic == "peers" or (spec.topic is None and not spec.path):
        return spec
    if spec.topic is not None:
        return spec.topic
    path = network.path(spec.path or "")
    relations = {step.relation.name for step in path.steps}
    passed = {step.target for step in path.steps}
    if passed - {USER, POI, CATEGORY, AREA, SLOT}:
        *head, last = path.steps
        is_plain = last.relation.name == VISIT.name and not any(it.constraints for it in path.steps)
        is_circle = is_plain and len(head) == 2 and is_symmetric(MetaPath(tuple(head)))
        return path if is_circle else "attributes"
    topics = {
        "friends": FRIEND.name in relations,
        "after": NEXT.name in relations,
        "nearby": NEAR.name in relations or AREA in passed,
        "category": CATEGORY in passed,
    }
    return next((topic for topic, fits in topics.items() if fits), "together")


def reasons(
    evidence: Evidence,
    signals: Mapping[str, Signal],
    query: Query,
    ranked: Ranked,
    seeds: Ints | None = None,
    tastes: Sequence[str] = (),
) -> list[str]:
    assert ranked.shares is not None
    network, lists = evidence.network, ranked.lists
    of_spec = evidence.catalogue.kept(
        ("topics", ranked.specs), lambda: [topic_of(spec, network) for spec in ranked.specs]
    )
    topics = _worth_checking(evidence, query, of_spec, seeds is not None, bool(tastes))
    member = np.array([[own == topic for topic in topics] for own in of_spec], dtype=np.float32)
    shares = np.maximum((ranked.shares[:, :, None] * member).sum(axis=1), 0)
    teller = Topics(evidence, query, lists, seeds, tastes)
    facts = [_facts(teller, topic, signals, lists.columns) for topic in topics]

    weights = _LEAST_SHARE + shares / (shares.sum(axis=1, keepdims=True) + 1e-6)
    weights *= np.column_stack([it.strength for it in facts])
    weights *= np.array([_WEIGHTS.get(it, 1) if isinstance(it, str) else 1 for it in topics])
    # Only a signal's own sentence is unchecked here, so that signal must have helped.
    weights *= (shares > 0) | [not isinstance(it, SignalSpec) for it in topics]
    weights *= ~evidence.privacy.sensitive[lists.columns, None] | [
        it in _FOR_EVERYONE for it in topics
    ]
    nothing = np.full(len(lists.columns), -1, np.int32)
    cited = np.column_stack(
        [it.cited if seeds is None and it.cited is not None else nothing for it in facts]
    )
    chosen = _varied(weights.astype(np.float64), cited.astype(np.int32), lists.positions)
    last_resort = f"{with_article(evidence.wording.words.item).capitalize()} to try"
    return [
        last_resort if it < 0 else facts[it].sentence(at) for at, it in enumerate(chosen.tolist())
    ]


def _worth_checking(
    evidence: Evidence, query: Query, scored: list[Topic], is_like: bool, has_tastes: bool
) -> list[Topic]:
    """The scorers' topics, and any other that could have something true to say."""
    has_history = len(query.history().columns) > 0
    topics: list[Topic] = ["standing", "popular", *(["taste"] * has_tastes)]
    topics += _OF_PLACES if has_history or is_like else ()
    topics += ["saved"] * bool(query.visits.means.any()) + ["friends"] * len(
        query.friends.columns[:1]
    )
    topics += [it for it in scored if not isinstance(it, str) or it in _WEIGHTS]
    topics += ["here"] * (not np.isnan(query.context.position).all())
    useless = {"attributes"} if not len(evidence.values.rows.columns) else set()
    useless |= {"after", "slot"} if is_like else set()
    return sorted(
        (it for it in dict.fromkeys(topics) if it not in useless),
        key=lambda it: it if isinstance(it, str) else "~",
    )


def _facts(teller: Topics, topic: Topic, signals: Mapping[str, Signal], pois: Ints) -> Facts:
    if isinstance(topic, MetaPath):
        return teller.circle(topic)
    if isinstance(topic, str):
        found: Facts = getattr(teller, topic)()
        return found
    if topic.topic:
        return teller.peers(signals, topic.key)
    told = [signals[topic.key].reason(poi) or "" for poi in pois.tolist()]
    return Facts(np.array([*map(bool, told)], dtype=bool), told.__getitem__)


@kernel
def _varied(weights: Floats, cited: Ints, positions: Ints) -> Ints:
    """The topic of each cell, or -1."""
    chosen = np.empty(len(weights), np.int64)
    for cell in range(len(weights)):
        chosen[cell], best = -1, 0.0
        for topic in range(weights.shape[1]):
            weight = weights[cell, topic]
            for earlier in range(cell - positions[cell] % WINDOW, cell):
                if chosen[earlier] == topic:
                    weight *= _SAME_TOPIC
                if (
                    chosen[earlier] >= 0
                    and 0 <= cited[cell, topic] == cited[earlier, chosen[earlier]]
                ):
                    weight *= _SAME_SENTENCE if chosen[earlier] == topic else _SAME_PLACE
            if weight > best:
                chosen[cell], best = topic, weight
    return chosen
