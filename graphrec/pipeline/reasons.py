"""Choose each listed place's sentence: the true one whose topic added most to the score."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from graphrec.data.relations import AREA, CATEGORY, FRIEND, NEAR, NEXT, POI, SLOT, USER
from graphrec.paths.terms import MetaPath
from graphrec.pipeline.evidence import Evidence, Sentences
from graphrec.pipeline.reranking import Ranked
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec

LAST_RESORT = "A place to try"
_IMPERSONAL = {"popular": 0.3, "trend": 0.3, "hour": 0.6}
"""These say nothing of the user, so they give way to a personal topic of a smaller share."""

Topic = str | MetaPath | SignalSpec


def topic_of(spec: SignalSpec, network: Network) -> Topic:
    """A method of `Evidence`, a path through one of the graph's own node types, or the signal."""
    if spec.topic or not spec.path:
        return spec.topic or spec
    path = network.path(spec.path)
    relations = {step.relation.name for step in path.steps}
    passed = {step.target for step in path.steps}
    if passed - {USER, POI, CATEGORY, AREA, SLOT}:
        return path
    topics = {
        "friends": FRIEND.name in relations,
        "after": NEXT.name in relations,
        "nearby": NEAR.name in relations or AREA in passed,
        "category": CATEGORY in passed,
    }
    return next((topic for topic, fits in topics.items() if fits), "together")


def reasons(
    evidence: Evidence, signals: Mapping[str, Signal], query: Query, ranked: Ranked
) -> list[str]:
    """A sensitive place gets only what is true for everyone."""
    assert ranked.shares is not None
    of_spec = [topic_of(spec, evidence.network) for spec in ranked.specs]
    topics = list(dict.fromkeys(of_spec))
    weights = np.array([[own == topic for topic in topics] for own in of_spec]) * [
        _IMPERSONAL.get(str(topic), 1.0) for topic in topics
    ]
    shares = ranked.shares @ weights

    @cache
    def sentences(topic: Topic) -> Sentences:
        if isinstance(topic, SignalSpec):
            return lambda at: signals[topic.key].reason(int(ranked.lists.columns[at]))
        if isinstance(topic, MetaPath):
            return evidence.shared(topic, query, ranked.lists)
        found: Sentences = getattr(evidence, topic)(query, ranked.lists)
        return found

    def reason(at: int, order: list[int], helped: int, sensitive: bool) -> str:
        allowed = [
            topics[it] for it in order[:helped] if not sensitive or topics[it] in _IMPERSONAL
        ]
        told = (sentences(topic)(at) for topic in (*allowed, "popular"))
        return next(filter(None, told), LAST_RESORT)

    orders = np.argsort(-shares, axis=1, kind="stable").tolist()
    sensitive = evidence.privacy.sensitive[ranked.lists.columns].tolist()
    return list(
        map(reason, range(len(orders)), orders, (shares > 0).sum(axis=1).tolist(), sensitive)
    )
