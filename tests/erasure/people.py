"""A village with one person to forget, and ways to look for what is left of her."""

import zipfile

import pandas as pd

from graphrec.data import erasure_file
from graphrec.data.erasures import Erasure, Erasures
from graphrec.store import kept
from tests.db.stored import dump

ANN, OTHERS = "ann-lovelace", ["bo", "cy", "di", "ed"]
LAST_YEAR = "2024-03-01T10:00:00+01:00"


def village():
    """Three people, Ann among them, go to the gym and the zoo. All go to the bar and the park."""
    pairs = [(user, poi) for user in (ANN, *OTHERS) for poi in ("bar", "park")]
    pairs += [(user, poi) for user in (ANN, "bo", "cy") for poi in ("gym", "zoo")]
    checkins = pd.DataFrame(pairs, columns=["user", "poi"]).assign(time=LAST_YEAR)
    pois = pd.DataFrame({"poi": ["bar", "park", "gym", "zoo", "inn"], "lat": 35.7, "lon": 139.7})
    friends = pd.DataFrame({"user": [ANN, "bo"], "friend": ["bo", "cy"]})
    return {"checkins": checkins, "pois": pois, "friends": friends}


def forget_in_models(home, user):
    """The part of `forget` that needs no graph. Returns how many models held the user."""
    erasure_file.add(home, Erasures([Erasure.of([user], [], "", Erasures().key())]))
    return kept.settle(home).changed


def in_graph(runner):
    return [line for line in dump(runner) if ANN in line]


def in_files(home):
    return [
        path.name for path in home.rglob("*") if path.is_file() and ANN.encode() in _bytes(path)
    ]


def places_of(snapshot, user=ANN):
    visits = snapshot.visits
    return sorted(snapshot.pois.values[visits.poi[visits.user == snapshot.users.row(user)]])


def disown(runner):
    """Make a loaded graph look like one that the platform itself wrote."""
    runner.write("MATCH (mark:GraphrecLayout) DELETE mark")


def _bytes(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as file:
        return b"".join(file.read(name) for name in file.namelist())
