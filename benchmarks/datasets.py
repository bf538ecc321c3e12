"""A public data set as frames and as a Snapshot, with no database. See docs/evaluation.md.

A folder holds `train.csv.gz` and `test.csv.gz`, and perhaps `tune.csv.gz`, `pois.csv` and
`friends.csv`.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphrec.evaluation.metrics import accuracy
from graphrec.evaluation.splits import Split
from graphrec.graph.snapshots import build_snapshot
from graphrec.inputs.tables import TimeKind
from graphrec.snapshot import NO_TIME

NEW_PLACES_SETS = ("foursquare-nyc", "foursquare-saopaulo", "gowalla", "yelp")


@dataclass(frozen=True)
class Dataset:
    folder: Path

    def file(self, name):
        """The path of `train`, `test`, `tune`, `pois` or `friends`, or None."""
        return next(Path(self.folder).glob(f"{name}.csv*"), None)

    def frame(self, name):
        """That file as it stands, with ids as text, or None."""
        text = dict.fromkeys(("user", "poi", "friend", "category"), str)
        return (path := self.file(name)) and pd.read_csv(path, dtype=text)

    @cached_property
    def snapshot(self):
        """`train`, `pois` and `friends`."""
        pois = self.frame("pois")
        if pois is not None and "category" in pois:
            names = pois["category"].fillna("").str.split("|")
            pois["categories"] = [tuple(filter(None, own)) for own in names]
        return build_snapshot(self._checkins("train"), pois, self.frame("friends"))

    @cached_property
    def test(self):
        return Split.against(self.snapshot, self._checkins("test"))

    @cached_property
    def validation(self):
        """For choosing settings: `tune` if there is one, else a fifth of `train`."""
        if self.file("tune"):
            return Split.against(self.snapshot, self._checkins("tune"))
        visits = self.snapshot.visits
        if (visits.instant == NO_TIME).all():
            return Split.holding(self.snapshot, np.random.default_rng(0).random(len(visits)) < 0.2)
        return Split.holding(self.snapshot, visits.instant >= np.quantile(visits.instant, 0.8))

    def _checkins(self, name):
        frame = self.frame(name)
        if "time" in frame:
            times = pd.to_datetime(frame.pop("time"))
            frame["kind"] = TimeKind.LOCAL if times.dt.tz is None else TimeKind.ZONED
            frame["seconds"] = times.dt.as_unit("s").astype(np.int64)
        return frame


def measure(split, lists):
    """The mean of each metric, for lists of POI rows in the order of `split.new_places`."""
    return {name: float(row.mean()) for name, row in accuracy(lists, split.new_places[1]).items()}
