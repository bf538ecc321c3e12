"""Shares add up, instances exist, and sentences are true and keep secrets."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from graphrec.data.privacy import Privacy
from graphrec.db.mapping.schema import PrivacyWords
from graphrec.paths.parse import parse
from graphrec.paths.sparse import count
from graphrec.paths.terms import MetaPath
from graphrec.training.fit import fit
from tests.pipeline.cities import snapshot_of, visits

CONTEXTS = [{}, {"at": "2024-05-27 09:00", "revisits": True}, {"near": (47.05, 2.45)}]


@pytest.mark.parametrize("context", CONTEXTS)
def test_shares_add_up_to_the_score(any_model, context):
    users = ["user-0003", "nobody", "user-0007"]
    table = any_model.recommend(users, explain=True, **context)
    totals = [sum(shares.values()) for shares in table["shares"]]
    assert totals == pytest.approx(table["score"].tolist(), abs=1e-3)
    assert table["score"].equals(any_model.recommend(users, **context)["score"])


def test_every_hop_of_an_instance_is_in_the_graph(any_model):
    snapshot, hops = any_model.snapshot, {}
    table = any_model.recommend(list(snapshot.users.values[:12]), explain=True)
    assert table["instances"].map(len).gt(0).mean() > (
        0.3 if any_model.report.model == "latent-fm" else 0.9
    )
    for user, poi, found in table[["user", "poi", "instances"]].to_numpy():
        for instance in found:
            nodes, path = (
                instance["nodes"],
                parse(instance["path"], snapshot.relations, snapshot.values),
            )
            assert (nodes[0], nodes[-1]) == (user, poi)
            assert user not in nodes[1:]
            for step, (start, end) in zip(path.steps, pairwise(nodes), strict=True):
                if step not in hops:
                    hops[step] = count(snapshot, MetaPath((step,)))
                cell = snapshot.nodes[step.source].row(start), snapshot.nodes[step.target].row(end)
                assert hops[step][cell] > 0


@pytest.mark.parametrize("context", CONTEXTS)
def test_sentences_are_true_and_private(model, city, context):
    checkins, pois, friends = city
    table = model.recommend(all=True, k=20, reasons=True, raw=True, **context)
    secret = pois[pois["category"].str.contains("Home|Clinic")]
    assert (
        not table["reason"].str.contains("|".join(map(re.escape, [*secret["name"], "user-"]))).any()
    )
    at_secret = table["reason"][table["poi"].isin(secret["poi"])]
    assert at_secret.str.fullmatch("Popular.*|Busy.*|A place to try").all()

    been = checkins.groupby("user")["poi"].apply(set).to_dict()
    both = pd.concat([friends, friends.rename(columns={"user": "friend", "friend": "user"})])
    known, named = both.groupby("user")["friend"].apply(set), pois.set_index("poi")["name"]
    for user, poi, reason in table[["user", "poi", "reason"]].to_numpy():
        if told := re.fullmatch(r"(\d+) of your friends go here", reason):
            assert 3 <= int(told[1]) == sum(poi in been.get(it, ()) for it in known[user])
        if told := re.search(
            r"(?:go to|like|after|m from) (?!you$)(.+?)(?: also go here|,.*)?$", reason
        ):
            assert told[1] in set(named[list(been[user])])
    assert table["reason"].str[:12].nunique() >= 4


@pytest.mark.parametrize(
    ("friends", "reason"), [(2, "A place to try"), (3, "3 of your friends go here")]
)
def test_friends_are_mentioned_only_from_three(friends, reason):
    names = [f"friend{number}" for number in range(friends)]
    links = pd.DataFrame({"user": "new", "friend": names})
    model = fit(snapshot_of(visits(*(f"{name} bar" for name in names)), None, links))
    assert model.recommend("new", reasons=True)["reason"].tolist() == [reason]


@pytest.mark.parametrize(
    ("category", "home", "sensitive"),
    [
        ("Residence > Home (private)", True, True),
        ("Home", True, True),
        ("Residential Building (Apartment / Condo)", True, True),
        ("Shop > Furniture / Home Store", False, False),
        ("Coffee House", False, False),
        ("Doctor's Office", False, True),
        ("Health > Anything", False, True),
        ("Health Food Store", False, False),
        ("Bar|Gay Bars", False, True),
        ("place_of_worship", False, True),
        ("CHURCHES", False, True),
        ("Hospitality", False, False),
    ],
)
def test_categories_that_are_private(category, home, sensitive):
    snapshot = snapshot_of(visits("ann a"), pd.DataFrame({"poi": ["a"], "category": [category]}))
    privacy = Privacy.of(snapshot)
    assert (privacy.home[0], privacy.sensitive[0]) == (home, sensitive)
    assert not np.any(Privacy.of(snapshot, PrivacyWords(homes=(), sensitive=())).sensitive)
