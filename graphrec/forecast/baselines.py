"""The paper's four classifiers, with its settings, and two rules of thumb."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from graphrec.forecast.index import AsOfView
from graphrec.forecast.log import HOURS
from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.runtime.parallel import thread_count

DecisionFunction: TypeAlias = Callable[[Floats], Floats]

RULES = "rules"
_SVM_EXAMPLES = 20_000
"""An RBF machine's training time grows at least with the square of its examples."""
_GBDT_NEGATIVES = 10
"""For each positive. With more, its leaves overshoot: it did far worse on validation days."""
_GAMMA = 0.005


def logistic_regression(rows: Floats, bought: Bools, seed: int) -> DecisionFunction:
    scorer: DecisionFunction = (
        LogisticRegression(C=0.1, max_iter=1000).fit(rows, bought).decision_function
    )
    return scorer


def support_vectors(rows: Floats, bought: Bools, seed: int) -> DecisionFunction:
    kept = _thinned(bought, _SVM_EXAMPLES, seed)
    machine = SVC(kernel="rbf", gamma=_GAMMA, cache_size=500).fit(rows[kept], bought[kept])
    vectors = machine.support_vectors_.astype(np.float32)
    weights, lengths = machine.dual_coef_[0].astype(np.float32), (vectors**2).sum(axis=1)

    def decide(block: Floats) -> Floats:  # `decision_function` as a matrix product: far quicker
        distance = (block**2).sum(axis=1)[:, None] - 2 * block @ vectors.T + lengths
        return np.asarray(np.exp(-_GAMMA * distance) @ weights + machine.intercept_)

    return lambda rows: np.concatenate(
        [decide(block) for block in np.array_split(rows, len(rows) // 512 + 1)]
    )


def random_forest(rows: Floats, bought: Bools, seed: int) -> DecisionFunction:
    forest = RandomForestClassifier(
        200, criterion="entropy", max_features=0.5, random_state=seed, n_jobs=thread_count()
    )
    forest.fit(rows, bought).set_params(n_jobs=1)  # threads would add the votes in any order
    return lambda rows: np.asarray(forest.predict_proba(rows)[:, 1])


def boosted_trees(rows: Floats, bought: Bools, seed: int) -> DecisionFunction:
    trees = GradientBoostingClassifier(
        n_estimators=100, learning_rate=0.1, max_depth=3, random_state=seed
    )
    kept = _thinned(bought, (1 + _GBDT_NEGATIVES) * int(bought.sum()), seed)
    scorer: DecisionFunction = trees.fit(rows[kept], bought[kept]).decision_function
    return scorer


def _thinned(bought: Bools, limit: int, seed: int) -> Ints:
    """At most `limit` rows. Negatives go first, since the positives are rare."""
    order = np.random.default_rng(seed).permutation(len(bought))
    positives = order[bought[order]][: limit // 2]
    return np.append(positives, order[~bought[order]][: limit - len(positives)])


CLASSIFIERS = {
    "LR": logistic_regression,
    "SVM": support_vectors,
    "random forest": random_forest,
    "GBDT": boosted_trees,
}


def rule_lists(view: AsOfView, pairs: Ints) -> dict[str, Bools]:
    """The pairs that each rule names. Without carts, the second becomes "visited yesterday"."""
    log, last = view.index.log, view.last_hours(pairs)
    yesterday = last >= view.cutoff - HOURS
    named = {"last 8 hours": last.max(axis=1) >= view.cutoff - 8}
    if "cart" not in log.behaviors:
        return named | {"visited yesterday": yesterday[:, log.goal]}
    carted = yesterday[:, log.behaviors.index("cart")]
    return named | {"carted yesterday": carted & ~yesterday[:, log.goal]}
