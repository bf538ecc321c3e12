"""The signals that `path-fm` tries on every graph, and those for paths that a user adds."""

from graphrec.data.relations import NEAR, NEXT, POI, USER
from graphrec.data.snapshot import SAVED
from graphrec.errors import PathError
from graphrec.paths.shape import spell
from graphrec.paths.terms import MetaPath
from graphrec.signals import attributes, context, statistics
from graphrec.signals.geography import GeographicDensity
from graphrec.signals.imputed_svd import ImputedSVD
from graphrec.signals.item_knn import ItemKNN
from graphrec.signals.network import Network
from graphrec.signals.saves import Saved
from graphrec.signals.sequence import Sequence
from graphrec.signals.signal import SignalSpec
from graphrec.signals.svd import TruncatedSVD
from graphrec.signals.svdpp import SVDppScore
from graphrec.signals.walk import Walk

walk, knn, svd = Walk.spec, ItemKNN.spec, TruncatedSVD.spec

CO_VISITS = walk(
    "co_visits", "co-visit walk", "U-P-U-P", vote=1, pathsim=False, damping=0.6, last_damping=0.6
)
CO_VISITS_LOG = walk(
    "co_visits_log",
    "co-visit walk, log counts",
    "U-P-U-P",
    counts="log",
    pathsim=False,
    damping=1,
    last_damping=0.3,
)
FRIENDS = walk("friends", "friends", "U-U-P", vote=0.3, last_damping=0.3)
POPULARITY = statistics.Popularity.spec()
DISTANCE = context.Distance.spec(vote=2)
HOUR_LIFT = context.HourLift.spec()
REPEAT_VISITS = context.RepeatVisits.spec()

NEW_PLACES = (
    walk("peers", "user PathSim", "U-P-U-P", vote=1),
    CO_VISITS,
    CO_VISITS_LOG,
    walk("co_visits_long", "long co-visit walk", "U-P-U-P-U-P", pathsim=False, damping=0.7),
    walk("slot_peers", "user PathSim by slot", "U-[slot=t]-P-[slot=t]-U-P"),
    knn("item_knn", "item kNN", "U-P-U-P", counts="recent", measure="cosine", damping=0.3),
    svd(),
    svd("svd_64", "truncated SVD, rank 64", rank=64),
    svd("svd_log", "truncated SVD, log counts", view="log"),
    SVDppScore.spec(),
    FRIENDS,
    walk("friends_of_friends", "friends of friends", "U-U-U-P", last_damping=0.3),
    walk("category", "category", "U-P-C-P", last_damping=1),
    knn("category_knn", "item kNN by category", "U-P-C-P", counts="log", damping=0.3),
    walk("sibling_categories", "sibling categories", "U-P-C->C<-C-P", last_damping=0),
    walk("category_peers", "user PathSim by category", "U-P-C-P-U-P"),
    walk("nearby", "nearby", "U-P-[near]-P", vote=0.2, counts="log"),
    GeographicDensity.spec(),
    walk("area_peers", "user PathSim by area", "U-P-A-P-U-P", vote=0.3),
    svd(
        "svd_neighbours",
        "truncated SVD of neighbours",
        topic="nearby",
        needs=(NEAR,),
        rank=128,
        view="neighbours",
    ),
    walk("next", "next place", "U-P-[next]->P", vote=0.3, counts="recent"),
    walk("second_next", "second next place", "U-P-[next]->P-[next]->P", counts="log"),
    Sequence.spec(vote=1),
    svd("svd_latest", "truncated SVD of the latest places", needs=(NEXT,), counts="latest"),
    statistics.SlotLift.spec(),
    POPULARITY,
    statistics.Trend.spec(),
    statistics.Age.spec(),
    statistics.Density.spec(),
    statistics.CategoryPopularity.spec(),
    statistics.UserActivity.spec(),
)
_CHEAP = {
    *("peers", "co_visits", "item_knn", "svd_64", "friends", "category", "geographic_density"),
    *("popularity", "trend", "age", "density", "category_popularity", "user_activity"),
}
HERE_AND_NOW = (
    *(spec for spec in NEW_PLACES if spec.key in _CHEAP),
    DISTANCE,
    HOUR_LIFT,
    REPEAT_VISITS,
    context.TimeGap.spec(),
    walk(
        "after_last", "after the last place", "U-P-[next]->P", vote=1, counts="last", last_damping=1
    ),
    walk("before_last", "before the last place", "U-P<-[next]-P", counts="last", last_damping=1),
    walk(
        "soon_after_last",
        "soon after the last place",
        "U-P-[next]->P-[next]->P",
        vote=0.5,
        counts="last",
    ),
    walk(
        "after_last_category",
        "after the last category",
        "U-P-C-P-[next]->P-C-P",
        counts="last",
        damping=1,
        last_damping=1,
    ),
    svd(
        "svd_last",
        "truncated SVD of the last place",
        topic="after",
        needs=(NEXT,),
        counts="last",
        rank=64,
    ),
)

_WITHOUT_HISTORY = {"friends", "friends_of_friends", "popularity", "trend", "category_popularity"}
NEWCOMERS = tuple(spec for spec in NEW_PLACES if spec.key in _WITHOUT_HISTORY)

_OF_OWN_VISITS = {"popularity", "trend", "age", "slot_lift", "user_activity"}
OF_OWN_VISITS = tuple(spec for spec in NEW_PLACES if spec.key in _OF_OWN_VISITS)
"""They cannot tell one place without visits from another."""
IMPUTED = (
    ImputedSVD.spec("imputed_traits", "imputed SVD by traits", topic="category", donors="traits"),
    ImputedSVD.spec(
        "imputed_neighbours",
        "imputed SVD by neighbours",
        topic="nearby",
        needs=(NEAR,),
        donors="neighbours",
    ),
)

RULES = {
    CO_VISITS.key: (1.0, 1e-6),
    FRIENDS.key: (2.0, 1e-4),
    POPULARITY.key: (0.5, 1.0),
    DISTANCE.key: (1.5, 1e-6),
    HOUR_LIFT.key: (1.0, 0.05),
    REPEAT_VISITS.key: (2.0, 0.1),
}
"""The weight and unit of each signal that serves untrained, where no scorer could be learnt."""


def for_graph(network: Network) -> list[SignalSpec]:
    """The signals for what only some graphs have: attributes, opening hours and saves."""
    specs = [*attributes.place_specs(network), *attributes.user_specs(network)]
    has_saves = (network.snapshot.visits.means == SAVED).any()
    return [*specs, Saved.spec(vote=0.5)] if has_saves else specs


def path_spec(path: MetaPath, vote: float = 0.5) -> SignalSpec:
    """The spec for a path that a user gave, or that discovery found."""
    text = spell(path)
    if (path.steps[0].source, path.steps[-1].target) != (USER, POI) or len(path.steps) < 2:
        raise PathError(
            f"{text} cannot rank places. Give a path of two or more steps from a user to "
            "a place, such as U-P-C-P."
        )
    return walk(text, text, text, vote=vote, counts="log")
