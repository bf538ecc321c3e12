"""Reasons speak in the mapping's words, name what they can, and tell saves from visits."""

import pandas as pd
import pytest

from graphrec.data.relations import Relation
from graphrec.data.snapshot import SAVED, VISITED
from graphrec.db.mapping.schema import Schema
from graphrec.training.fit import fit
from tests.pipeline.cities import snapshot_of, visits

FILMS = Schema.parse('[words]\nitem = "film"\nverb = "watched"')
FANS = [f"fan{it} a b" for it in range(3)]


def told(model, user="ann"):
    table = model.recommend(user, reasons=True)
    return dict(zip(table["poi"], table["reason"], strict=True))


@pytest.mark.parametrize(
    ("name", "category", "mapping", "reason"),
    [
        ("Alpha", "0", FILMS, "People who watched Alpha also watched this"),
        ("", "0", FILMS, "People who watched one of your films also watched this"),
        ("", "Opera House", None, "People who go to an Opera House that you visited also go here"),
    ],
)
def test_a_sentence_uses_the_mappings_words(name, category, mapping, reason):
    pois = pd.DataFrame(
        {"poi": [*"abcd"], "name": [name, *"BCD"], "category": [category, "Bar", "0", "Pub"]}
    )
    found = told(fit(snapshot_of(visits("ann a", *FANS), pois), mapping=mapping))
    assert found["b"] == reason
    assert found["d"] == ("A film to try" if mapping else "A place to try")
    if category == "0":
        assert found["c"] == f"The same category as {name or 'one of your films'}"


@pytest.mark.parametrize(
    ("attribute", "value", "reason"),
    [
        ("brand", "Acme", "Also by Acme"),
        ("brand", "1047", "The same brand as Alpha"),
        ("diet", "vegetarian", "Vegetarian, like Alpha"),
        ("outdoorSeating", True, "Outdoor seating, like Alpha"),
        ("sponsored", True, "A place to try"),
    ],
)
def test_a_shared_attribute_is_named(attribute, value, reason):
    pois = pd.DataFrame({"poi": [*"abcde"], "name": ["Alpha", *"BCDE"]})
    own = pd.DataFrame({attribute: [value, value, None, None, None]})
    found = told(fit(snapshot_of(visits("ann a"), pois, poi_attributes=own)))
    assert (found["b"], found["c"]) == (reason, "A place to try")


def test_a_linked_node_is_named():
    links = {Relation("made", "P", "Brand"): pd.DataFrame({"source": [*"ab"], "target": "Acme"})}
    assert told(fit(snapshot_of(visits("ann a", "bo b c"), links=links)))["b"] == "Also by Acme"


@pytest.mark.parametrize(("members", "is_told"), [(2, False), (3, True)])
def test_a_group_is_mentioned_only_from_three_and_never_named(members, is_told):
    from graphrec.pipeline.topics import Topics

    people = ["ann", *(f"fan{it}" for it in range(members))]
    links = {Relation("in", "U", "Club"): pd.DataFrame({"source": people, "target": "Chess"})}
    model = fit(snapshot_of(visits("ann c", *FANS), links=links))
    evidence, query = model.pipeline.evidence, model.histories.query(["ann"])
    listed = query.history()._replace(columns=model.snapshot.pois.rows(["b"]))
    facts = Topics(evidence, query, listed).circle(evidence.network.path("U-Club-U-P"))
    assert facts.strength.tolist() == [is_told]
    assert facts.sentence(0) == "People who share your club go here"


@pytest.mark.parametrize(
    ("savers", "reason"),
    [
        (0, "3 of your friends go here"),
        (1, "Popular with other people"),
        (3, "3 of your friends saved this"),
    ],
)
def test_a_friends_save_is_no_visit(savers, reason):
    names = [f"fan{it}" for it in range(3)]
    checkins = visits(*(f"{name} b" for name in names))
    checkins["means"] = [SAVED] * savers + [VISITED] * (3 - savers)
    friends = pd.DataFrame({"user": "ann", "friend": names})
    assert told(fit(snapshot_of(checkins, None, friends))) == {"b": reason}


def test_a_users_own_save_is_no_visit():
    pois = pd.DataFrame({"poi": [*"ab"], "name": ["Alpha", "Beta"], "lat": [50, 50.001], "lon": 8})
    checkins = visits("ann a", "bo b").assign(means=[SAVED, VISITED])
    found = told(fit(snapshot_of(checkins, pois)))
    assert found == {"a": "You saved this", "b": "110 m from Alpha, which you saved"}


def test_a_list_has_personal_and_varied_reasons(model):
    table = model.recommend(all=True, reasons=True)
    assert table["reason"].str.startswith("Popular").mean() < 0.1
    assert table.groupby("user")["reason"].nunique().mean() > 8.5
