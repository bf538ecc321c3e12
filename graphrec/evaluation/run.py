"""`evaluate`: train without some visits, and see how well the lists foretell them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from graphrec.data.clock import DAY
from graphrec.data.snapshot import NO_TIME
from graphrec.db.mapping.eligibility import with_eligibility
from graphrec.db.mapping.schema import Schema
from graphrec.db.write.loading.memory import RATING_SCALES, remembered
from graphrec.db.write.loading.timed import stored_ratings
from graphrec.errors import InputError, ModelError
from graphrec.evaluation import baselines, metrics
from graphrec.evaluation.contenders import Contenders, graph_and_contenders, named_settings
from graphrec.evaluation.metrics import EVERYONE, NEW_PLACES, NEXT_VISITS
from graphrec.evaluation.results import Evaluation
from graphrec.evaluation.shown import shown_lists
from graphrec.evaluation.splits import FEWEST_USERS, Split
from graphrec.evaluation.tasks import NewPlaces, NextVisits, tuned_rp3beta
from graphrec.inputs import Input, read_tables
from graphrec.kernels.arrays import Bools, Ints
from graphrec.model import Model
from graphrec.pipeline.request import ListRequest
from graphrec.pipeline.screens import resolved
from graphrec.runtime.limits import checked_k
from graphrec.runtime.progress import SILENT, Progress, audible
from graphrec.runtime.signatures import with_keywords
from graphrec.training import tuning
from graphrec.training.fit import fit
from graphrec.training.settings import TrainOptions, TrainSettings
from graphrec.training.train import given_settings

if TYPE_CHECKING:
    from graphrec.db.read.path_reader import PathReader

MOST_USERS, MOST_NEXT_VISITS = 10_000, 1000
_BANDS = 4


@with_keywords(TrainSettings)
def evaluate(
    graph: "PathReader | Model",
    model: Contenders | None = None,
    *,
    k: int = 10,
    split: str | None = None,
    test: "Input | None" = None,
    rating_scale: str | None = None,
    screen: str | None = None,
    **settings: Unpack[TrainOptions],
) -> Evaluation:
    """Measure a model beside simple baselines. Neither the graph nor the saved model changes.

    graph: or a model with an open graph, which is then the one to measure.
    model: `path-fm`, `latent-fm`, a `Model`, or a list of these. A `Model` has seen the visits to
        test on, so its settings are trained anew without them. A dict compares named settings on
        the same cases, as in `{"usual": {}, "strict": {"penalty": 5}}`.
    split: how to hold out a fifth of the visits: by `time`, by `user` or at `random`. The
        default is the first of these that has enough cases.
    test: check-ins that are not in the graph, to test on instead.
    rating_scale: that of the ratings in `test`, such as "1-5". By default, the graph's own.
    screen: also measure the lists of this `[screens.NAME]`, beside the raw and the default ones.
    settings: as for `train`.
    """
    if split is not None and test is not None:
        raise InputError("Give either a split or a test file, not both.")
    if rating_scale is not None and test is None:
        raise InputError("A rating scale describes a test file. Give one, or omit the scale.")
    graph, model = graph_and_contenders(graph, model)
    if resolved(ListRequest(screen=screen), graph.schema.screens).together:
        raise InputError(f"The screen {screen!r} is for a group, and a test has single users.")
    k, checked = checked_k(k), TrainSettings.of(given_settings(graph.schema, settings, graph))
    given = {
        name: given_settings(graph.schema, own, graph)
        for name, own in named_settings(model or checked.model, settings).items()
    }
    models = {name: tuning.saved(graph.home, graph.progress, it) | it for name, it in given.items()}

    checkins = None if test is None else _test_checkins(graph, test, rating_scale)
    snapshot = graph.snapshot()
    parts = (
        Split.chosen(snapshot, split, checked.seed, audible(graph.progress))
        if checkins is None
        else Split.against(snapshot, checkins)
    )
    # A rule on the number of visitors must not count held-out ones.
    parts = replace(parts, train=with_eligibility(parts.train, graph.schema.eligible))
    return evaluate_split(
        parts,
        models,
        k,
        mapping=graph.schema,
        progress=graph.progress,
        screen=screen,
        seed=checked.seed,
    )


def _test_checkins(graph: "PathReader", test: "Input", scale: str | None) -> pd.DataFrame | None:
    """A rating counts as a liking if it would after a load into this graph."""
    known = remembered(graph.runner, RATING_SCALES)
    tables, hop = read_tables(test, rating_scale=scale, known_scales=known), graph.schema.visits[0]
    if tables.checkins is None or "rating" not in tables.checkins or not hop.rating:
        return tables.checkins
    ratings = stored_ratings(tables.checkins["rating"].to_numpy(), tables.rating_scale, hop)
    return tables.checkins.assign(liked=~(ratings < hop.liked_from))


def evaluate_split(
    split: Split,
    models: Sequence[str] | Mapping[str, Mapping[str, Any]] = ("path-fm",),
    k: int = 10,
    *,
    mapping: Schema | None = None,
    progress: Progress = SILENT,
    screen: str | None = None,
    **settings: Any,
) -> Evaluation:
    """The same for a split of a snapshot, with no database. A model may have its own settings."""
    seed = TrainSettings.of(settings).seed
    tasks: dict[str, NewPlaces | NextVisits] = {
        NEW_PLACES: NewPlaces.of(split, MOST_USERS, seed),
        NEXT_VISITS: NextVisits.of(split, MOST_NEXT_VISITS, seed),
    }
    tasks = {name: task for name, task in tasks.items() if len(task.users)}
    if not tasks:
        raise ModelError(
            "There is nothing to test on: no user with earlier visits goes to a new place in the "
            "held-out ones. Load more check-ins, or test on some that the graph does not hold."
        )
    lists: dict[str, dict[str, Ints]] = {name: {} for name in tasks}
    reports, shown = {}, []
    for name in dict.fromkeys(models):
        own: Mapping[str, Any] = models[name] if isinstance(models, Mapping) else {"model": name}
        model = fit(split.train, mapping=mapping, progress=progress, **(settings | dict(own)))
        reports[name], privacy = model.report, model.trained.privacy
        with progress.task(f"Testing {name}", sum(len(t.users) for t in tasks.values())) as advance:
            for question, task in tasks.items():
                lists[question][name] = task.by_model(model, k, advance)
                if isinstance(task, NewPlaces):
                    figures = shown_lists(task, model, lists[question][name], screen)
                    shown += [{"model": name} | row for row in figures]
    with progress.task("Testing the baselines"):
        simple = {
            "RP3beta": tuned_rp3beta(split, privacy.home, k, seed)(split.counts),
            "popularity": baselines.popularity(split.counts),
        }
        habitual = {"most visited": baselines.most_visited(split.counts)}
        for question, task in tasks.items():
            for name, score in (habitual | simple if question == NEXT_VISITS else simple).items():
                lists[question][name] = task.by_baseline(score, privacy.home, k)
    rows = [
        {"task": question} | row
        for question, task in tasks.items()
        for row in _measure(task, lists[question], list(reports), seed)
    ]
    sizes = k, len(split.train.visits), len(split.test)
    return Evaluation(
        pd.DataFrame(rows), *sizes, reports, pd.DataFrame(shown), split.way, _data(split)
    )


def _data(split: Split) -> str:
    train = split.train
    instants = np.append(train.visits.instant, split.test.instant)
    told = f"The data has {len(instants):,} visits by {len(train.users):,} users"
    told += f" to {len(train.pois):,} places"
    if len(timed := instants[instants != NO_TIME]):
        first, last = (np.datetime64(int(it) // DAY, "D") for it in (timed.min(), timed.max()))
        told += f", from {first} to {last}"
    return told + (f", in the database {train.database[:12]}." if train.database else ".")


def _measure(
    task: NewPlaces | NextVisits, lists: dict[str, Ints], ours: list[str], seed: int
) -> Iterator[dict[str, Any]]:
    """A row for each model in each band of activity.

    `gain` is its recall less the best baseline's, and `gap` its recall less the first model's.
    """
    counts, truth = task.split.counts, task.truth
    visitors = baselines.once(counts).sum(axis=0)
    scores = {name: metrics.accuracy(own, truth) for name, own in lists.items()}
    rivals = [score["recall"] for name, score in scores.items() if name not in ours]
    first = scores[ours[0]]["recall"]
    for band, cases in _bands(np.diff(task.split.seen.indptr)[task.users]).items():
        best = rivals[np.argmax([recall[cases].mean() for recall in rivals])]
        for name, score in scores.items():
            columns = score | {"gain": score["recall"] - best, "gap": score["recall"] - first}
            values = np.column_stack(list(columns.values()))[cases]
            row = {"activity": band, "model": name, "cases": len(values)}
            estimates = metrics.bootstrap(values, task.users[cases], seed)
            is_few = len(np.unique(task.users[cases])) < FEWEST_USERS
            for metric, (value, *ends) in zip(columns, estimates, strict=True):
                low, high = (np.nan, np.nan) if is_few else ends
                row |= {metric: value, f"{metric}_low": low, f"{metric}_high": high}
            yield row | {
                "coverage": metrics.coverage(lists[name][cases], counts.shape[1]),
                "novelty": metrics.novelty(lists[name][cases], visitors, counts.shape[0]),
            }


def _bands(places: Ints) -> dict[str, Bools]:
    """All cases, then about a quarter at a time, by how many places the user had been to."""
    tops = np.unique(np.quantile(places, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    bands = {EVERYONE: np.ones(len(places), bool)}
    for band, top in enumerate(tops if len(tops) > 1 else ()):
        cases = np.searchsorted(tops, places) == band
        least = places[cases].min()
        bands[f"{least}-{top} places" if least < top else f"{top} place{'s' * int(top != 1)}"] = (
            cases
        )
    return bands
