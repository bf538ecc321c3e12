"""Choose each listed place's sentence: the true one whose topic added most to the score."""

from functools import cache, partial

import numpy as np

from graphrec.data.relations import AREA, CATEGORY, FRIEND, NEAR, NEXT, POI, SLOT, USER
from graphrec.paths.terms import MetaPath
from graphrec.pipeline.engine import Ranked
from graphrec.pipeline.evidence import Evidence, Sentences
from graphrec.signals.query import Query
from graphrec.signals.recipes import Recipe

LAST_RESORT = "A place to try"
_TOPIC_OF_KIND = {"distance": "here", "hours": "hour", "habits": "habit", "trend": "trend"}
_IMPERSONAL = {"popular": 0.3, "trend": 0.3, "hour": 0.6}
"""These say nothing of the user, so they give way to a personal topic of a smaller share."""

Topic = str | MetaPath


def topic_of(recipe: Recipe) -> Topic:
    """A method of `Evidence`, or a path through one of the graph's own node types."""
    if not recipe.follows_path:
        return _TOPIC_OF_KIND.get(recipe.kind, "popular")
    relations = {step.relation.name for step in recipe.path.steps}
    passed = {step.target for step in recipe.path.steps}
    if passed - {USER, POI, CATEGORY, AREA, SLOT}:
        return recipe.path
    topics = {
        "friends": FRIEND.name in relations,
        "after": NEXT.name in relations,
        "nearby": NEAR.name in relations or AREA in passed,
        "category": CATEGORY in passed,
    }
    return next((topic for topic, fits in topics.items() if fits), "together")


def reasons(evidence: Evidence, query: Query, ranked: Ranked) -> list[str]:
    """A sensitive place gets only what is true for everyone."""
    assert ranked.shares is not None
    of_recipe = [topic_of(recipe) for recipe in ranked.recipes]
    topics = list(dict.fromkeys(of_recipe))
    weights = np.array([[own == topic for topic in topics] for own in of_recipe]) * [
        _IMPERSONAL.get(str(topic), 1.0) for topic in topics
    ]
    shares = ranked.shares @ weights

    @cache
    def sentences(topic: Topic) -> Sentences:
        tell = (
            getattr(evidence, topic) if isinstance(topic, str) else partial(evidence.shared, topic)
        )
        found: Sentences = tell(query, ranked.lists)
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
