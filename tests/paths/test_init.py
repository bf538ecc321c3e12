"""`graphrec init`, on graphs as platforms have them."""

import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.data.snapshot import NO_TIME
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.path_reader import PathReader
from graphrec.errors import MappingError
from tests.paths.worlds import World, assert_same, write_own, write_theirs

REVIEW_SITE = """
UNWIND range(0, 5) AS n
CREATE (c:Customer:Person {customerId: n, email: n + '@example.org', city: 'X'})
CREATE (b:Business {business_id: 'b' + n, title: 'Same name', latitude: 40.7, longitude: -74.0 + n,
                    is_open: sign(n), stars: 4})
MERGE (k:Cuisine {code: n % 2, name: ['Thai', 'Sushi'][n % 2]}) CREATE (b)-[:SERVES]->(k)
MERGE (r:Brand {name: 'brand' + n % 2}) CREATE (r)-[:RUNS]->(b)
CREATE (b)-[:HAS_PHOTO]->(:Photo {id: n})
WITH collect(c) AS people, collect(b) AS places
FOREACH (c IN people[..1] | SET c.marketingOptOut = true)
FOREACH (c IN people[1..] | FOREACH (first IN people[..1] | CREATE (c)-[:KNOWS]->(first)))
FOREACH (c IN people[..2] | FOREACH (b IN places[..1] | CREATE (c)-[:OWNS]->(b)))
FOREACH (c IN people | FOREACH (b IN places[..4] |
  CREATE (c)-[:WROTE]->(:Review {stars: 1 + c.customerId % 5, useful_count: 9, text: 'Fine',
                                 postedOn: '2024-01-0' + (1 + c.customerId) + ' 12:00:00'})
         -[:REVIEWS]->(b),
         (c)-[:RECOMMENDED {graphrec: 'model', rank: 1}]->(b)))
"""


def proposed(runner):
    proposal = PathReader(runner, Schema(), None).propose_mapping()
    return proposal, PathReader(runner, Schema.parse(proposal.text), None)


def test_a_review_site(bare_runner):
    bare_runner.write(REVIEW_SITE)
    proposal, graph = proposed(bare_runner)
    schema, snapshot = graph.schema, graph.snapshot()
    [visit] = schema.visits
    assert (schema.user.id, schema.poi.id, schema.poi.name) == (
        "customerId",
        "business_id",
        "title",
    )
    assert (visit.through.label, visit.time, visit.count) == ("Review", "postedOn", None)
    assert (len(snapshot.visits), snapshot.visits.liked.sum()) == (24, 12)
    assert snapshot.opted_out.tolist() == [True] + [False] * 5
    assert snapshot.places.eligible.tolist() == [False] + [True] * 5
    assert snapshot.places.lon.tolist() == [-74, -73, -72, -71, -70, -69]
    assert snapshot.nodes["C"].values.tolist() == ["Sushi", "Thai"]
    assert len(snapshot.links["friend"].source) == 10
    assert list(schema.nodes) == ["Brand"]
    assert graph.similar("b1", "Business-Brand-Business")["id"].tolist() == ["b3", "b5"]
    assert any("OWNS" in remark for remark in proposal.undecided)
    assert "RECOMMENDED" not in proposal.text


SHOP = """
FOREACH (n IN range(0, 7) | CREATE (:Kunde {nr: n})
  CREATE (w:Ware {nr: n, preis: n % 3, discontinued: n = 0})
  MERGE (m:Marke {nr: n % 2}) CREATE (m)-[:MACHT]->(w) CREATE (:Category {title: 'Unrelated'}))
FOREACH (n IN range(0, 39) | MERGE (k:Kunde {nr: n % 8})
  CREATE (k)-[:GAB]->(a:Auftrag {nr: n, am: toString(date('2024-01-01') + duration({days: n}))
                                            + ' 00:00:00.000'})
  FOREACH (step IN [0, 3] | MERGE (w:Ware {nr: (n / 5 + step) % 8}) CREATE LINE))
"""


@pytest.mark.parametrize(
    "line", ["(a)-[:HAT]->(w)", "(a)-[:HAT]->(:Posten {menge: 2})-[:VON]->(w)"]
)
def test_what_has_one_user_is_an_order_and_no_item(bare_runner, line):
    bare_runner.write(SHOP.replace("LINE", line))
    graph = proposed(bare_runner)[1]
    schema, snapshot = graph.schema, graph.snapshot()
    assert (schema.user.label, schema.poi.label, schema.words.items) == ("Kunde", "Ware", "wares")
    assert (schema.poi.attributes, list(schema.nodes)) == (("preis",), ["Marke"])
    assert len(snapshot.visits) == 80
    assert (snapshot.visits.instant != NO_TIME).all()
    assert (snapshot.visits.clock == NO_TIME).all()
    assert snapshot.places.eligible.tolist() == [False] + [True] * 7
    assert len(snapshot.nodes["C"]) == 0


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("{rating: n % 3}", [{"rating": "rating", "liked_from": 1}]),
        ("{x: [5, 4, 5, 1, 4][n % 5]}", [{"rating": "x", "liked_from": 3}]),
        ("{x: [1, 1, 2, 3, 90][n % 5]}", [{"count": "x"}]),
        ("{party_size: 1 + n % 5}", [{}]),
        ("{x: 1700000000 + n}", [{"time": "x"}]),
        ("{x: ['2024-01-01', '2024-13-45'][n % 2]}", [{}]),
        ("{x: ['paid', 'Cancelled by shop'][n % 2]}", [{"where": ("x!='Cancelled by shop'",)}]),
        (
            "{x: ['visit', 'bookmark', 'view'][n % 3]}",
            [{"where": ("x=visit",)}, {"where": ("x=bookmark",), "means": "saved"}],
        ),
    ],
)
def test_values_tell_what_a_property_is(runner, value, expected):
    runner.write(
        "UNWIND range(0, 19) AS n MERGE (a:A {id: n % 5}) MERGE (b:B {id: n % 4}) "
        f"CREATE (a)-[:R {value}]->(b)"
    )
    graph = proposed(runner)[1]
    visits = graph.schema.visits
    assert [hop.model_dump(exclude_unset=True, exclude={"type"}) for hop in visits] == expected
    assert graph.snapshot().visits.liked.any()


def test_a_follow_or_a_request_is_no_friendship(runner):
    runner.write(
        "CREATE (a:User {id: 1})-[:VISITED]->(:Venue {id: 1})<-[:VISITED]-(b:User {id: 2}), "
        "(a)-[:FOLLOWS]->(b), (a)-[:SENT_FRIEND_REQUEST]->(b), (a)-[:MUTED]->(:User {id: 3})"
    )
    graph = proposed(runner)[1]
    assert (graph.schema.follows.type, graph.schema.blocks.type) == ("FOLLOWS", "MUTED")
    assert len(graph.snapshot().links["friend"].source) == 0


def test_the_default_names_are_found_too(bare_runner):
    expected = write_own(bare_runner, World.random(0)).snapshot()
    found = proposed(bare_runner)[1].snapshot()
    assert_same(found.links, expected.links)
    assert_same(found.places, expected.places)
    assert found.visits.weight.sum() == expected.visits.weight.sum()


def test_shape_decides_where_names_say_little(bare_runner):
    expected = write_theirs(bare_runner, World.random(0)).schema
    schema = proposed(bare_runner)[1].schema
    assert (schema.user, schema.poi.label) == (expected.user, expected.poi.label)
    assert schema.poi.location == expected.poi.location
    assert schema.visits[0].pattern("()", "", "()") == expected.visits[0].pattern("()", "", "()")


def test_two_readings_are_said_to_be_two(bare_runner):
    bare_runner.write(
        "CREATE (:A {id: 1})-[:RECOMMENDED]->(:B {id: 1}), (:C {id: 1})-[:Y]->(:D {id: 1})"
    )
    proposal, _ = proposed(bare_runner)
    assert "which nodes are the users" in proposal.undecided[0]
    bare_runner.write("MATCH (n:C|D) DETACH DELETE n")
    assert proposed(bare_runner)[1].schema.publish.recommended == "GRAPHREC_RECOMMENDED"


def test_categories_keep_their_names_when_some_repeat(bare_runner):
    bare_runner.write(
        "UNWIND [1, 2] AS n CREATE (:User {id: n})-[:VISITED]->(:Venue {id: n})"
        "-[:IS]->(:Category {id: n, name: 'Bar'})"
    )
    graph = proposed(bare_runner)[1]
    assert graph.snapshot().nodes["C"].values.tolist() == ["Bar"]
    assert graph.similar(1, "P-C-P")["id"].tolist() == ["2"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("RETURN 1", "nothing can be a visit"),
        ("UNWIND [1, 2] AS n CREATE (:User {id: 1})-[:VISITED]->(:Venue {id: n})", r"'User'.*'id'"),
    ],
)
def test_a_graph_that_cannot_be_mapped(bare_runner, graph, message):
    bare_runner.write(graph)
    with pytest.raises(MappingError, match=message):
        proposed(bare_runner)


def test_the_command_writes_a_mapping_that_others_use(server_env, runner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner.write(REVIEW_SITE)
    cli, app = CliRunner(), build_app()
    result = cli.invoke(app, "init")
    assert "Guessed: The users are" in result.stderr
    assert "Undecided: " in result.stderr
    rows = cli.invoke(app, "similar 2 --path U-P-U -k 1 --format csv").stdout.splitlines()
    assert rows == ["id,rank,score", "3,1,1"]
    (tmp_path / "graphrec.toml").write_text("my edits")
    assert cli.invoke(app, "init").exit_code == 2
    assert (tmp_path / "graphrec.toml").read_text() == "my edits"
    assert cli.invoke(app, "init --force").exit_code == 0
    assert cli.invoke(app, "init -o -").stdout == (tmp_path / "graphrec.toml").read_text()
