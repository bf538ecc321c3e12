"""A condition means the same in NumPy and in Cypher."""

import numpy as np
import pytest

from graphrec.data.attributes import Labels
from graphrec.data.building import build_snapshot
from graphrec.data.conditions import parse_conditions
from graphrec.data.hours import opening_hours
from graphrec.data.selection import holds
from graphrec.db.mapping.schema import Schema
from graphrec.db.mapping.where import parameters_of
from graphrec.db.read.reader import GraphReader
from graphrec.errors import InputError, MappingError
from graphrec.store.packing import pack, unpack
from tests.conftest import empty
from tests.paths.worlds import assert_same

STREET = """
CREATE (a:POI {id: 'a', price: 1, open: true, serves: ['Tea', 'a|b'], since: date('2020-05-01'),
               zip: '007', `wi fi`: 'yes', gone: 0.0 / 0.0, hours: '{"Monday": "8:0-0:0"}'}),
  (b:POI {id: 'b', price: '2', open: false, serves: 'tea', since: '2021-01-01 10:00', zip: '7',
          gone: '2024-01-01', hours: '24/7'}),
  (c:POI {id: 'c', price: 2.5, open: true, serves: [], gone: '', `wi fi`: 'no'}),
  (d:POI {id: 'd'}),
  (a)-[:TAGGED]->(vegan:Tag {id: 'Vegan'}), (c)-[:TAGGED]->(vegan), (c)-[:TAGGED]->(:Tag {id: 5}),
  (a)-[:IN_CATEGORY]->(:Category {name: 'Café'})-[:SUBCATEGORY_OF]->(food:Category {name: 'Food'}),
  (b)-[:IN_CATEGORY]->(food), (:User {id: 'u'})-[:CHECKED_IN {status: 'done'}]->(a)
"""
MAPPING = """
poi.attributes = ["price", "open", "serves", "since", "zip", "wi fi", "gone"]
nodes.Tag.label = "Tag"
relations.tag = { source = "P", target = "Tag", type = "TAGGED" }
"""
MEANINGS = {
    "price<=2": "ab",
    "price > 2": "c",
    "price=1|2.0": "ab",
    "price!=1": "bcd",
    "open=true": "ac",
    "open!=TRUE": "bd",
    "serves=tea": "ab",
    "serves='a|b'": "a",
    "serves is null": "cd",
    "since<=2021-01-01": "ab",
    "since>2020-05-01": "b",
    "zip=007": "a",
    "zip=7": "b",
    "wi fi=true": "a",
    "`wi fi`=no": "c",
    "gone is null": "acd",
    "gone IS NOT NULL": "b",
    "Tag=vegan": "ac",
    "Tag!=5": "abd",
    "Tag is null": "bd",
    "category=food": "ab",
    "category!=Café": "bcd",
    "category is null": "cd",
    "id=a|d": "ad",
}


@pytest.fixture(scope="module")
def street(shared_runner):
    empty(shared_runner)
    shared_runner.write(STREET)
    return lambda more="": GraphReader(shared_runner, Schema.parse(MAPPING + more), None)


def test_numpy_and_cypher_agree(street):
    graph = street()
    snapshot, conditions = graph.snapshot(), parse_conditions(MEANINGS)
    tests = ", ".join(graph.schema.meets("P", [it], "p") for it in conditions)
    query = f"MATCH (p:POI) RETURN {f'[{tests}]'} ORDER BY p.id"
    rows = np.array([row for (row,) in graph.runner.read(query, **parameters_of(conditions))])
    for at, (text, expected) in enumerate(MEANINGS.items()):
        assert "".join(snapshot.pois.values[holds(snapshot, "P", text)]) == expected, text
        assert "".join(snapshot.pois.values[rows[:, at]]) == expected, text
    assert holds(snapshot, "P", ["Tag=vegan", "price<2"]).tolist() == [True, False, False, False]


def test_places_are_read_alone_and_survive_saving(street):
    graph = street("eligible.where = ['Tag=vegan']")
    whole, alone = graph.snapshot(), graph.places()
    assert (len(alone.users), len(alone.visits)) == (0, 0)
    assert alone.places.hours.tolist() == ["Mo 08:00-24:00", "24/7", "", ""]
    assert alone.places.eligible.tolist() == graph.servable("abcd").tolist() == [1, 0, 1, 0]
    for part in ("places", "links", "attributes"):
        assert_same(getattr(alone, part), getattr(whole, part))
    tree, arrays = pack({"snapshot": whole})
    assert_same(unpack(tree["snapshot"], arrays), whole)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("price", "not a condition"),
        ("price=", "not one condition"),
        ("price=1 and open=true", "not one condition"),
        ("price<cheap", "needs one number"),
        ("gone=null", "is null"),
        ("prise=1", "did you mean 'price'"),
        ("price=cheap", "can never match"),
        ("serves<2", "can never match"),
        ("gone=true", "gone is null"),
        ("serves=tee", "did you mean 'tea'"),
        ("Tag=vegn", "did you mean 'Vegan'"),
        ("category=Fod", "did you mean 'Food'"),
    ],
)
def test_a_condition_that_cannot_work_says_why(street, text, message):
    with pytest.raises(InputError, match=message):
        holds(street().places(), "P", text)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("eligible.unless.gone = true", "can never match.*'gone is null'"),
        ("eligible.where = ['price=cheap']", "can never match"),
        ("eligible.where = ['Tag=meat']", "meets 'Tag=meat'"),
        ("poi.where = ['gonee is null']", "did you mean 'gone'"),
        ("user.where = ['never_heard_of is null']", "has the property 'never_heard_of'"),
        ("visits = { type = 'CHECKED_IN', where = 'status=dome' }", "did you mean 'done'"),
        ("user.where = ['role']", "user.where: 'role' is not a condition"),
    ],
)
def test_a_mapped_condition_that_cannot_work_says_why(street, mapping, message):
    with pytest.raises(MappingError, match=message):
        street(mapping).snapshot()


def test_attributes_come_from_frames_in_any_order():
    given = {"price": [2, None], "serves": [["b", "a"], float("nan")]}
    snapshot = build_snapshot(
        {"user": ["u"], "poi": ["x"]}, {"poi": ["z", "y"]}, poi_attributes=given
    )
    price, serves = snapshot.attributes["P"].values()
    np.testing.assert_array_equal(price, [np.nan, np.nan, 2])
    assert_same(serves, Labels.of([[], [], ["a", "b"]]))


def test_yelps_hours_become_openstreetmaps():
    table = '{"Friday": "18:30-2:0", "Saturday": "0:0-0:0"}'
    assert opening_hours(table) == "Fr 18:30-02:00, Sa 00:00-24:00"
