"""What a mapping can say, and what a wrong one is told."""

from datetime import UTC, datetime

import pytest

from graphrec.data.snapshot import NO_TIME
from graphrec.db.client.literals import literal
from graphrec.db.client.marks import UnfinishedLoadError, marked
from graphrec.db.client.runner import MemoryCapError
from graphrec.db.mapping.checks import check_event_mapping
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.path_reader import PathReader
from graphrec.db.read.pull import Pull
from graphrec.errors import MappingError, NotFoundError, PathError
from tests.paths.worlds import Notes, assert_same

TOWN = """
CREATE (ann:User {id: 'ann'}), (bo:User {id: 'bo', private: 'yes'}),
  (cy:User {id: 'cy', private: 0}),
  (bar:POI {id: 'bar', open: true}), (cafe:POI {id: 'cafe', open: true}),
  (gone:POI {id: 'gone', open: false}), (park:POI {id: 'park', open: true}),
  (bar)-[:IN_CATEGORY]->(food:Category {name: 'Food'}),
  (cafe)-[:IN_CATEGORY]->(:Category {name: 'Coffee'})-[:SUBCATEGORY_OF]->(food),
  (ann)-[:SAVED]->(park), (ann)-[:FRIEND]->(bo)
FOREACH (user IN [ann, bo, cy] |
  FOREACH (poi IN [bar, gone] | CREATE (user)-[:CHECKED_IN]->(poi)))
CREATE (ann)-[:CHECKED_IN {count: 2}]->(cafe), (ann)-[:CHECKED_IN]->(park)
"""


@pytest.fixture
def town(bare_runner):
    bare_runner.write(TOWN)
    return lambda mapping="": PathReader(bare_runner, Schema.parse(mapping), None, Notes())


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("[usr]", r"no key usr \(did you mean 'user'"),
        ("[[visits]]\ntype = 'A'\nthrough = { lable = 'B' }", r"visits.1.through.lable .*'label'"),
        ("[nodes.Brand]\nlabl = 'B'", r"nodes.Brand.labl .*'label'"),
        ("[[visits]]\ntype = 'A'\nweight = 0", "visits.1.weight"),
        ("[[visits]]\ntype = 'RECOMMENDED'", r"another type under \[publish\]"),
        ("[relations.x]\nsource = 'U'\ntarget = 'Tag'\ntype = 'A'", r"'Tag'.*\[nodes\]"),
        ("[nodes.C]\nlabel = 'City'", "'C' is built in"),
        ("[slots]\nday.hours = [6, 20]\nnight.hours = [20, 7]", "'day' and 'night' overlap"),
        ("timezone = 'Europe/Pariss'", "'Europe/Paris'"),
        ("[[events]]\ntype = 'BOUGHT'", "either `behavior`"),
        ("label = User", "not valid TOML.*line 1"),
    ],
)
def test_an_invalid_mapping_names_its_fault(mapping, message):
    with pytest.raises(MappingError, match=message):
        Schema.parse(mapping)


def test_the_file_is_optional_unless_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Schema.read() == Schema()
    with pytest.raises(MappingError, match=r"other\.toml"):
        Schema.read("other.toml")
    (tmp_path / "graphrec.toml").write_bytes("\ufeff[user]\r\nlabel = 'Invité'\r\n".encode())
    assert Schema.read().user.label == "Invité"


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("user.label = 'Users'", r"label 'Users' \(did you mean 'User'"),
        ("visits.type = 'CHECKEDIN'", r"type 'CHECKEDIN' \(did you mean 'CHECKED_IN'"),
        ("visits = { type = 'SAVED', direction = 'in' }", r"\(:User\)<-\[:SAVED\]-\(:POI\)"),
        ("visits = { type = 'CHECKED_IN', count = 'counts' }", r"'counts' \(did you mean 'count'"),
        ("poi.id = 'ID'", r"4 of the 4 'POI' nodes .* 'ID' \(did you mean 'id'"),
        ("friends.type = 'FRIENDS'", "did you mean 'FRIEND'"),
        ("user.opt_out = 'privat'", "did you mean 'private'"),
        ("eligible.where.opne = true", "did you mean 'open'"),
        ("eligible.categories = ['Fod']", "did you mean 'Food'"),
    ],
)
def test_a_mapping_that_matches_nothing_gets_the_near_matches(town, mapping, message):
    with pytest.raises(MappingError, match=message):
        town(mapping).snapshot()


def test_events_are_checked_without_visits(bare_runner):
    bare_runner.write("CREATE (:Buyer {id: 1})-[:BOUGHT {on: date()}]->(:Item {id: 1})")
    mapping = "user.label = 'Buyer'\nevents = { type = 'BOUGHT', means = 'buy', time = '%s' }"
    check_event_mapping(bare_runner, Schema.parse(mapping % "on"), Notes())
    with pytest.raises(MappingError, match=r"'onn' \(did you mean 'on'"):
        check_event_mapping(bare_runner, Schema.parse(mapping % "onn"), Notes())


def test_an_empty_graph_is_no_error_but_an_unmapped_one_is(bare_runner):
    graph = PathReader(bare_runner, Schema(), None)
    assert len(graph.snapshot().users) == len(graph.paths()) == 0
    assert graph.path_counts("U-[slot=t]-P-[slot=t]-U").matrix.shape == (0, 0)
    bare_runner.write("CREATE (:Customer)-[:WENT]->(:Shop)")
    with pytest.raises(MappingError, match=r"'User'.*graphrec init"):
        graph.snapshot()


def test_an_id_stored_as_text_and_as_a_number_is_repeated(town):
    graph = town()
    like = graph.snapshot()
    graph.runner.write("CREATE (:User {id: 7}), (:User {id: '7'})")
    for read in (graph.snapshot, lambda: graph.similar(7), lambda: graph.histories(["7"], like)):
        with pytest.raises(MappingError, match="Several 'User' nodes have '7'"):
            read()


def test_interaction_types_add_up_by_weight(town):
    graph = town("visits = [{ type = 'CHECKED_IN' }, { type = 'SAVED', weight = 0.5 }]")
    assert graph.snapshot().visits.weight[:4].tolist() == [1, 1, 1, 1.5]
    assert graph.path_counts("U-P")["ann", "park"] == 1.5
    assert graph.path_instances("ann", "ann", path="U-P-U")["instances"].tolist() == [5.25]


@pytest.mark.parametrize(
    ("rule", "eligible"),
    [
        ("where.open = true", ["bar", "cafe", "park"]),
        ("unless.id = ['gone', 'park']", ["bar", "cafe"]),
        ("categories = ['food']", ["bar", "cafe"]),
        ("not_categories = ['Coffee']", ["bar", "gone", "park"]),
        ("min_visitors = 2", ["bar", "gone"]),
    ],
)
def test_ineligible_places_are_marked_and_not_similar(town, rule, eligible):
    graph = town(f"[eligible]\n{rule}")
    snapshot = graph.snapshot()
    assert snapshot.pois.values[snapshot.places.eligible].tolist() == eligible
    assert sorted(graph.similar("bar", "P-U-P")["id"]) == eligible[1:]


def test_live_answers_follow_the_graph(town):
    graph = town("user.opt_out = 'private'\neligible.where.open = true")
    like = graph.snapshot()
    assert like.opted_out.tolist() == [False, True, False]
    assert graph.similar("ann")["id"].tolist() == ["cy"]
    graph.runner.write(
        "MATCH (ann:User {id: 'ann'}), (cy:User {id: 'cy'}), (park:POI {id: 'park'}) "
        "CREATE (new:User {id: 5})-[:CHECKED_IN {count: 4}]->(park), (ann)-[:FRIEND]->(new), "
        "(new)-[:CHECKED_IN]->(:POI {id: 'opened'}) DETACH DELETE cy"
    )
    found = graph.histories(["cy", "5", "bo", "5"], like)
    assert found.exists.tolist() == [False, True, True, True]
    assert found.opted_out.tolist() == [False, False, True, False]
    assert found.visits.user.tolist() == [1, 2, 2, 3]
    assert like.pois.values[found.visits.poi].tolist() == ["park", "bar", "gone", "park"]
    assert (found.friends.source.tolist(), found.friends.target.tolist()) == ([1, 2, 3], [0, 0, 0])
    assert len(graph.histories([], like).visits) == 0
    assert graph.reachable(["ann", "bo", "cy", "5"]).tolist() == [True, False, False, True]
    assert graph.servable(["bar", "gone", "never"]).tolist() == [True, False, False]


def test_a_missing_index_is_named_once(town):
    graph = town()
    graph.snapshot()
    graph.snapshot()
    statements = [note.partition(": ")[2] for note in graph.progress.notes]
    assert len(statements) == 3
    for statement in statements:
        graph.runner.write(statement)
    graph.runner.write("CALL db.awaitIndexes()")
    indexed = town()
    assert_same(indexed.snapshot(), graph.snapshot())
    assert indexed.progress.notes == []


NOON = int(datetime(2024, 7, 1, 12, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("stored", "instant", "slot"),
    [
        ("datetime('2024-07-01T14:00[Europe/Paris]')", NOON, "late"),
        ("'2024-07-01 08:00:00 -0400'", NOON, "late"),
        ("'2024-07-01 12:00:00 UTC'", NOON, "late"),
        (f"'{NOON}'", NOON, "late"),
        (f"{NOON}.5", NOON, "late"),
        (f"{NOON}000000000", NOON, "late"),
        ("' 2024-07-01 21:00 '", NOON, "late"),
        ("localdatetime('2024-07-02T01:00')", NOON + 4 * 3600, "late"),
        ("localdatetime('2024-07-01T01:00')", NOON - 20 * 3600, None),
        ("date('2024-07-01')", NOON - 21 * 3600, None),
        ("datetime('1969-12-31T23:59:59-12:00')", 12 * 3600 - 1, None),
        ("localdatetime('1960-01-01T09:00')", -3653 * 24 * 3600, None),
        ("20240701", NOON - 21 * 3600, None),
        ("''", NO_TIME, None),
    ],
)
def test_times_in_any_form_follow_the_mapped_zone_and_slots(runner, stored, instant, slot):
    runner.write(f"CREATE (:User {{id: 'u'}})-[:CHECKED_IN {{at: {stored}}}]->(:POI {{id: 'p'}})")
    mapping = "timezone = 'Asia/Tokyo'\nslots.late = { days = ['mon'], hours = [21, 2] }"
    graph = PathReader(runner, Schema.parse(mapping), None)
    visits = graph.snapshot().visits
    assert (visits.instant[0], visits.attributes["slot"][0]) == (instant, 0 if slot else -1)
    assert graph.path_counts("U-[slot=late]-P")["u", "p"] == bool(slot)


@pytest.mark.parametrize(("stored", "told"), [(NOON, True), ("2024-07-01T12:00+02:00", False)])
def test_utc_with_no_zone_to_put_it_in_names_the_setting(runner, stored, told):
    runner.write("CREATE (:User {id: 'u'})-[:CHECKED_IN {at: $at}]->(:POI {id: 'p'})", at=stored)
    PathReader(runner, Schema(), None).snapshot(progress := Notes())
    assert any("`timezone`" in note for note in progress.notes) == told


def test_a_time_that_is_no_time_names_the_property(runner):
    runner.write("CREATE (:User {id: 'u'})-[:CHECKED_IN {at: '07/01/2024'}]->(:POI {id: 'p'})")
    with pytest.raises(MappingError, match=r"'at'.*07/01/2024"):
        PathReader(runner, Schema(), None).snapshot()


def test_a_page_too_large_for_the_server_is_halved(town, monkeypatch):
    graph = town()
    whole, read = graph.snapshot(), graph.runner.read

    def capped(query, **parameters):
        if len(parameters.get("keys", ())) > 1:
            raise MemoryCapError
        return read(query, **parameters)

    monkeypatch.setattr(graph.runner, "read", capped)
    assert_same(graph.snapshot(), whole)


def test_writes_during_a_pull_do_not_break_it(town, monkeypatch):
    graph, list_nodes = town(), Pull.list_nodes

    def then_write(*arguments):
        list_nodes(*arguments)
        graph.runner.write("MATCH (cy:User {id: 'cy'}) DETACH DELETE cy")
        graph.runner.write(
            "MATCH (bo:User {id: 'bo'}), (park:POI {id: 'park'}) "
            "CREATE (bo)-[:CHECKED_IN]->(:POI), (bo)-[:CHECKED_IN]->(:POI {id: 'new'}), "
            "(:User {id: 'di'})-[:CHECKED_IN]->(park)"
        )

    monkeypatch.setattr(Pull, "list_nodes", then_write)
    assert graph.snapshot().visits.user.tolist() == [0, 0, 0, 0, 1, 1]


def test_an_unfinished_load_is_not_read(town):
    graph = town()
    with marked(graph.runner, "", owned=False, completes=[]), pytest.raises(UnfinishedLoadError):
        graph.snapshot()


def test_questions_that_cannot_be_answered(town):
    graph = town()
    with pytest.raises(NotFoundError, match="No 'User' node has the id 'bar'"):
        graph.similar("bar")
    with pytest.raises(PathError, match="There and back, it is U-P-C-P-U"):
        graph.similar("ann", "U-P-C")
    with pytest.raises(PathError, match=r"about \d+ pairs, and the limit is 5"):
        graph.path_counts("U-P-U", limit=5)
    with pytest.raises(PathError, match=r"about \d+ steps along links, and the limit is 5"):
        graph.similar("ann", "U-P-U-P-U", limit=5)


def test_a_set_of_values_is_split_into_atomic_paths(runner):
    runner.write(
        "CREATE (u:User {id: 'u'}), (p:POI {id: 'p'}) FOREACH (hour IN [1, 7, 8, 20] | CREATE "
        "(u)-[:CHECKED_IN {at: localdatetime({year: 2024, month: 7, day: 1, hour: hour})}]->(p))"
    )
    graph = PathReader(runner, Schema(), None)
    rows = graph.path_instances("u", "p", path="U-[slot=weekday_night|weekday_morning]-P")
    assert dict(zip(rows["path"], rows["instances"], strict=True)) == {
        "U-[slot=weekday_morning]-P": 2,
        "U-[slot=weekday_night]-P": 1,
    }


def test_literals_stay_values(shared_runner):
    value = {
        "`\\u0060": ["\\", "\\\\u0022", '" + 1 + "', "'\n\t\x00\x1b😀", 1e-7, 1e22, -3, None, True]
    }
    assert shared_runner.read(f"RETURN {literal(value)}")[0][0] == value
