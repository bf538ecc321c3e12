"""A public data set as frames and as a Snapshot, with no database. See docs/accuracy.md.

A folder holds `train.csv.gz` and `test.csv.gz`, and perhaps `tune.csv.gz`, `pois.csv` and
`friends.csv`.
"""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from benchmarks import generated
from graphrec.data.building import build_snapshot
from graphrec.evaluation.metrics import accuracy
from graphrec.evaluation.splits import Split
from graphrec.inputs import read_tables

PLACE_SETS = ("foursquare-nyc", "foursquare-saopaulo", "gowalla", "yelp")
NEW_PLACES_SETS = (*PLACE_SETS, "movielens", "amazon")
_ROLES = ("poi", "name", "lat", "lon", "category")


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
        """`train`, `pois` and `friends`. Further columns of `pois` are attributes."""
        columns = pd.read_csv(self.file("pois"), nrows=0) if self.file("pois") else ()
        names = [name for name in columns if name not in _ROLES]
        tables = read_tables(*map(self.file, ("train", "pois", "friends")), attributes=names)
        attributes = tables.pois[list(tables.attributes)] if names else None
        return build_snapshot(
            tables.checkins, tables.pois, tables.friends, poi_attributes=attributes
        )

    @cached_property
    def test(self):
        return Split.against(self.snapshot, self._checkins("test"))

    @cached_property
    def validation(self):
        """For choosing settings: `tune` if there is one, else a fifth of `train`."""
        if self.file("tune"):
            return Split.against(self.snapshot, self._checkins("tune"))
        return Split.of(self.snapshot)

    def _checkins(self, name):
        return read_tables(self.file(name)).checkins


def measure(split, lists):
    """The mean of each metric, for lists of POI rows in the order of `split.new_places`."""
    return {name: float(row.mean()) for name, row in accuracy(lists, split.new_places[1]).items()}


def add_source(parser):
    """Let a benchmark run on a data set's folder, or on generated check-ins."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("folder", type=Path, nargs="?")
    source.add_argument("--generated", type=int, metavar="CHECKINS")
    parser.add_argument("--seed", type=int, default=0)


@contextmanager
def chosen_source(arguments):
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or generated.write(scratch, arguments.generated, arguments.seed)
        yield Dataset(folder)
