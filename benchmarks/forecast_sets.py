"""The three data sets of the forecasting benchmarks, as event logs, with no database."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphrec.data.building import build_snapshot
from graphrec.data.clock import TimeKind
from graphrec.db.read.events import LAST_HOUR
from graphrec.forecast.index import EventIndex
from graphrec.forecast.log import EventLog

# The last days that are tested, and how often the models are trained anew during them.
SETS = {"taobao": (3, 3), "tmall": (30, 1), "foursquare-nyc-dense": (30, 1)}


def read_index(folder, name):
    folder = Path(folder) / name
    is_shop = (folder / "events.csv.gz").exists()
    return EventIndex(_shopping(folder) if is_shop else _visits(folder))


def periods(index, name):
    days, fits = SETS[name]
    return [period.tolist() for period in np.array_split(index.days_before()[-days:], fits)]


def _shopping(folder):
    events = pd.read_csv(folder / "events.csv.gz", dtype=str)
    dates_only = events["time"].str.len().max() == len("2013-06-04")
    hour = events["time"].to_numpy("datetime64[h]").astype(int) + LAST_HOUR * dates_only
    events = events.assign(hour=hour, count=1, geohash="", category=events.get("category", ""))
    items = events[["item", "geohash", "category"]].drop_duplicates("item").assign(target=True)
    return EventLog.of_events(events, items)


def _visits(folder):
    visits = pd.concat(pd.read_csv(folder / f"{n}.csv.gz", dtype=str) for n in ("train", "test"))
    seconds = visits.pop("time").str.removesuffix("Z").to_numpy("datetime64[s]").astype(int)
    pois = pd.read_csv(folder / "pois.csv", dtype={"poi": str})
    pois["categories"] = pois["category"].str.split("|")
    visits = visits.assign(kind=TimeKind.ZONED, seconds=seconds)
    return EventLog.of_visits(build_snapshot(visits, pois))
