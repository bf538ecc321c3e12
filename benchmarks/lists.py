"""How good the lists are that users get. See docs/screens.md.

python -m benchmarks.lists default FOLDER      variety, reasons and recall on outings
python -m benchmarks.lists newcomers FOLDER    three picked tastes, against popularity
python -m benchmarks.lists tourists FOLDER     a second city, against popularity
python -m benchmarks.lists times               each screen's time over a plain list's
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd

import graphrec
from benchmarks.datasets import Dataset
from graphrec.data.categories import short_name
from graphrec.demo import ATTRIBUTES, generate_city
from graphrec.evaluation import metrics
from graphrec.evaluation.splits import Split
from graphrec.inputs import read_tables
from graphrec.pipeline.locality import Locality
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.training.fit import fit

ERRANDS = re.compile(
    r"^(?:Travel|Professional|Business and|College|Residen|Home \(|Community and|Health|Subway"
    r"|Ferry|Train Station)|States|Bridge|Tunnel|Road|Neighborhood|Office|Pharmacy|Drugstore|Bank"
    r"|Gas Station"
)
"""A yardstick for Foursquare's categories, apart from graphrec's own vocabulary."""
K, TASTES, TOURIST_KM, MOST_CASES = 10, 3, 10, 1000


def default_lists(model, split):
    """Recall is over the users who go on an outing, and the rest over all users."""
    categories = pd.Series(model.pipeline.evidence.categories)
    is_errand = categories.str.contains(ERRANDS).to_numpy()
    is_hotel = categories.str.contains("Hotel").to_numpy()
    users, truth = _outings(split, ~is_errand)
    everyone = np.unique(split.train.visits.user)
    for name, options in {"raw": {"raw": True}, "default": {}}.items():
        ids = model.users.values[everyone].tolist()
        table = model.recommend(ids, K, reasons=True, **options)
        lists = split.lists(table, K, everyone)
        tested = lists[np.searchsorted(everyone, users)]
        yield {
            "list": name,
            "recall on outings": metrics.accuracy(tested, truth)["recall"].mean(),
            "errands": (is_errand & ~is_hotel)[lists[lists >= 0]].mean(),
            "top place": metrics.top_share(lists),
            "of tested users": metrics.top_share(tested),
            "overlap": metrics.overlap(lists),
            "Popular...": table["reason"].str.startswith("Popular").mean(),
        }


def newcomers(model, split):
    """Each user comes back as a stranger who picks the three categories that they go to most."""
    evidence, shown = model.pipeline.evidence, _shown(model)
    kinds = np.array([short_name(it.partition("|")[0]) for it in evidence.categories])
    users, truth = _outings(split, shown)
    found = []
    for user, wanted in zip(users, np.split(truth.indices, truth.indptr[1:-1]), strict=True):
        been = split.seen[[user]].indices
        counts = pd.Series(kinds[been[shown[been] & (kinds[been] != "")]]).value_counts()
        if len(counts) >= TASTES and len(found) < MOST_CASES:
            tastes, new = counts.index[:TASTES].tolist(), shown.copy()
            new[been] = False
            catalogue = evidence.catalogue
            picked = catalogue.under(np.any([*map(catalogue.category, tastes)], axis=0))
            table = model.recommend(taste=tastes, exclude=model.snapshot.pois.values[been])
            lists = {
                "tastes": model.snapshot.pois.rows(table["poi"]),
                "popularity in the same categories": _popular(model, new & picked),
                "popularity": _popular(model, new),
            }
            found.append({name: np.isin(wanted, it).mean() for name, it in lists.items()})
    return _compared(found)


def tourists(model, split, half):
    """A user asks from one of their places abroad, for the others within `TOURIST_KM`."""
    snapshot, points, shown = model.snapshot, model.pipeline.evidence.network.points, _shown(model)
    found = []
    for user in np.unique(split.test.user)[half::2][:MOST_CASES]:
        here, *others = np.unique(split.test.poi[split.test.user == user])
        close = shown & (np.linalg.norm(points - points[here], axis=1) <= TOURIST_KM)
        close[here] = False
        if wanted := [poi for poi in others if close[poi]]:
            near = snapshot.places.lat[here], snapshot.places.lon[here]
            options = {"near": near, "within": TOURIST_KM, "exclude": snapshot.pois.values[here]}
            askers = {"tourist": snapshot.users.values[user], "stranger at the same spot": ""}
            lists = {
                name: snapshot.pois.rows(model.recommend(who, K, **options)["poi"])
                for name, who in askers.items()
            } | {"popularity": _popular(model, close)}
            found.append({name: np.isin(wanted, it).mean() for name, it in lists.items()})
    return _compared(found)


def abroad(snapshot):
    """Hold out each user's visits outside the area in which most of their places are."""
    network, visits = Network(snapshot), snapshot.visits
    locality = Locality(network)
    homes = locality.whereabouts(Query.everyone(snapshot))
    km = np.linalg.norm(network.points[visits.poi] - homes[visits.user], axis=1)
    return Split.holding(snapshot, km > 3 * locality.reach_km)


def times(rounds=200):
    """CPU time for one list with reasons, on the demo city, with no database."""
    model = graphrec.train(read_tables(*generate_city(), attributes=ATTRIBUTES))
    users, pois = model.users.values, model.snapshot.pois.values[_shown(model)]
    here = {"near": (47.05, 2.45), "at": "2024-07-05 19:30"}

    def asking(**options):
        return lambda n: model.recommend(users[n], reasons=True, **options)

    screens = {
        "plain": asking(),
        "feed, third page": asking(offset=20, rotate="2024-07-05"),
        "open, near, cheap": asking(**here, open=True, within=2, where=["price<=2"]),
        "venue page": lambda n: model.recommend(like=pois[n], reasons=True),
        "because you liked": lambda n: model.recommend(users[n], like=pois[n], reasons=True),
        "newcomer": lambda n: model.recommend(taste=["Café", "Pub", "Arts"], reasons=True),
        "tourist": lambda n: model.recommend(users[n], near=(47.65, 2.45), reasons=True),
        "search results": lambda n: model.rerank(users[n], pois[n : n + 30], reasons=True),
        "three friends": lambda n: model.recommend(users[n : n + 3], together=True, reasons=True),
        "sponsors, chains": asking(boost="sponsored=true:3", max_per="chain=1"),
    }
    spent = np.zeros((rounds, len(screens)))
    for n in range(rounds):
        for column, ask in enumerate(screens.values()):
            started = time.process_time()
            ask(n)
            spent[n, column] = time.process_time() - started
    medians = np.median(spent, axis=0)
    return {"screen": list(screens), "ms": 1000 * medians, "over plain": medians / medians[0]}


def _shown(model):
    return ~(model.trained.privacy.sensitive | model.trained.privacy.everyday)


def _popular(model, among):
    pois = np.flatnonzero(among)
    return pois[np.argsort(-model.pipeline.evidence.network.visitors[pois], kind="stable")[:K]]


def _outings(split, counted):
    users, truth = split.new_places
    counted = np.pad(counted, (0, truth.shape[1] - len(counted)), constant_values=True)
    truth = truth.multiply(counted[None]).tocsr()
    truth.eliminate_zeros()
    cases = np.flatnonzero(np.diff(truth.indptr))
    return users[cases], truth[cases]


def _compared(recalls):
    """The first list's lead over each, with its paired 95% interval."""
    table = pd.DataFrame(recalls)
    gaps = table.to_numpy()[:, :1] - table.to_numpy()
    leads = metrics.bootstrap(gaps, np.arange(len(table)))
    return [
        {"list": name, "cases": len(table), "recall": table[name].mean(), "lead": it.value}
        | {"low": it.low, "high": it.high}
        for name, it in zip(table, leads, strict=True)
    ]


def _measured(arguments):
    if arguments.part == "times":
        return times()
    data = Dataset(arguments.folder)
    if arguments.part == "tourists":
        split = abroad(data.snapshot)
    else:
        split = Split.of(data.snapshot) if arguments.validation else data.test
    if arguments.model and arguments.model.exists():
        model = graphrec.load_model(arguments.model)
    else:
        model = fit(split.train)
        if arguments.model:
            model.save(arguments.model)
    if arguments.part == "tourists":
        return tourists(model, split, int(arguments.validation))
    return (default_lists if arguments.part == "default" else newcomers)(model, split)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["default", "newcomers", "tourists", "times"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--validation", action="store_true", help="for choosing settings")
    parser.add_argument("--model", type=Path, help="keep the model of this split here, to reuse")
    arguments = parser.parse_args()
    if (arguments.part == "times") != (arguments.folder is None):
        parser.error("give a folder for every part but `times`")
    print(pd.DataFrame(_measured(arguments)).to_string(index=False, float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
