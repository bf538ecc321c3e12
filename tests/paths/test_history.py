"""Who is a friend, and what counts as history, by every way of reading them."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from graphrec.data.derived import next_links
from graphrec.data.snapshot import DISMISSED, NO_VALUE, SAVED, VISITED
from graphrec.data.without import without
from graphrec.db.mapping.schema import Schema
from graphrec.db.read.path_reader import PathReader
from tests.paths.worlds import Notes, assert_same

CIRCLE = """
CREATE (me:User {id: 'me', age: 'young'}), (pal:User {id: 'pal', age: 'old'}),
  (mutual:User {id: 'mutual'}), (idol:User {id: 'idol'}), (fan:User {id: 'fan'}),
  (ex:User {id: 'ex'}), (shy:User {id: 'shy', opted_out: true}), (asked:User {id: 'asked'}),
  (staff:User {id: 'staff', role: 'staff'}), (p:POI {id: 'p'}),
  (me)-[:CHECKED_IN]->(p), (staff)-[:CHECKED_IN]->(p),
  (me)-[:FOLLOWS]->(mutual)-[:FOLLOWS]->(me), (fan)-[:FOLLOWS]->(me)-[:FOLLOWS]->(idol),
  (me)-[:FOLLOWS]->(ex)-[:FOLLOWS]->(me), (me)-[:FOLLOWS]->(pal)-[:FOLLOWS]->(me),
  (ex)-[:BLOCKED]->(me), (me)-[:FRIEND {pending: true}]->(asked)
FOREACH (other IN [pal, ex, shy, staff] | CREATE (other)-[:FRIEND]->(me))
"""
SOCIAL = """
user = { where = ["role!=staff"], attributes = ["age"] }
friends.where = ["pending!=true"]
follows.type = "FOLLOWS"
"""


def reader(runner, mapping=""):
    return PathReader(runner, Schema.parse(mapping), None, Notes())


def test_only_those_who_both_agree_are_friends(runner):
    runner.write(CIRCLE)
    graph = reader(runner, SOCIAL)
    snapshot = graph.snapshot()
    names, me = snapshot.users.values, snapshot.users.row("me")

    def others(links, source):
        return names[links.target[links.source == source]].tolist()

    assert "staff" not in names
    assert others(snapshot.links["friend"], me) == ["mutual", "pal", "shy"]
    assert others(snapshot.blocks, me) == ["ex"]
    assert others(snapshot.blocks, snapshot.users.row("ex")) == ["me"]
    counts = graph.path_counts("U-U").to_frame().query("source == 'me'")
    assert counts[["target", "instances"]].values.tolist() == [["mutual", 1], ["pal", 1]]
    assert graph.path_instances("me", path="U-U")["target"].tolist() == ["mutual", "pal"]
    assert graph.path_instances("me", path="U-P-U")["target"].tolist() == ["me"]

    live = graph.histories(["me", "fan", "staff", "nobody"], snapshot)
    assert live.friends.source.tolist() == live.blocked.source.tolist() * 2 == [0, 0]
    assert (others(live.friends, 0), others(live.blocked, 0)) == (["mutual", "pal"], ["ex"])
    assert live.excluded.tolist() == [False, False, True, False]
    assert live.visits.user.tolist() == [0]
    age = live.attributes["age"]
    assert (age.owners().tolist(), age.values[age.codes].tolist()) == ([0], ["young"])
    assert graph.reachable(["me", "staff"]).tolist() == [True, False]

    rest = without(snapshot, np.isin(names, ["asked", "pal"]))
    assert rest.users.values[rest.blocks.source].tolist() == ["ex", "me"]
    assert rest.attributes["U"]["age"].values.tolist() == ["young"]


def test_what_has_not_happened_is_not_history(runner):
    now, hour = datetime.now(UTC), timedelta(hours=1)

    def local(time, zone):
        return time.astimezone(ZoneInfo(zone)).replace(tzinfo=None)

    new_york = (40.7, -74.0)
    past = {
        "skewed": (now + hour / 12, None, None),
        "east": (local(now, "Pacific/Auckland"), None, None),
        "today": (local(now, "America/New_York").date(), *new_york),
    }
    future = {
        "soon": (now + hour, None, None),
        "tonight": (local(now + 3 * hour, "America/New_York"), *new_york),
        "next week": ((now + 168 * hour).date(), None, None),
        "far": ("2099-01-01 12:00", None, None),
    }
    runner.write(
        "CREATE (u:User {id: 'u'}) FOREACH (it IN $visits | CREATE (u)-[:CHECKED_IN {at: it[1]}]->"
        "(:POI {id: it[0], location: point({latitude: it[2], longitude: it[3]})}))",
        visits=[[name, *visit] for name, visit in (past | future).items()],
    )
    graph = reader(runner)
    snapshot = graph.snapshot()
    assert set(snapshot.pois.values[snapshot.visits.poi]) == set(past)
    assert any("4 of the visits" in note for note in graph.progress.notes)
    assert_same(graph.histories(["u"], snapshot).visits, snapshot.visits)
    assert set(graph.path_counts("U-P").to_frame()["target"]) == set(past)
    assert set(graph.path_instances("u", path="U-P")["target"]) - {"tonight"} == set(past)


def test_saves_and_dismissals_are_no_visits(runner):
    runner.write(
        "CREATE (u:User {id: 'u'}) FOREACH (it IN $acts | "
        "CREATE (u)-[:DID {what: it[1], at: it[2] + ' 12:00'}]->(:POI {id: it[0]}))",
        acts=[
            ["a", "go", "2024-01-01"],
            ["b", "save", "2024-01-02"],
            ["c", "go", "2024-01-03"],
            ["d", "hide", "2099-01-01"],
            ["e", "cancel", "2024-01-04"],
        ],
    )
    mapping = "".join(
        f"[[visits]]\ntype = 'DID'\ntime = 'at'\nwhere = ['what={what}']\nmeans = '{means}'\n"
        for what, means in [("go", "visited"), ("save", "saved"), ("hide", "dismissed")]
    )
    graph = reader(runner, mapping)
    snapshot = graph.snapshot()
    visits = snapshot.visits
    assert visits.means.tolist() == [DISMISSED, VISITED, SAVED, VISITED]
    assert visits.liked.tolist() == [False, True, True, True]
    assert (visits.attributes["slot"] != NO_VALUE).tolist() == [False, True, False, True]
    assert (next_links(visits).source.tolist(), next_links(visits).target.tolist()) == ([0], [2])
    assert_same(graph.histories(["u"], snapshot).visits, visits)
    assert graph.path_counts("U-P").to_frame()["target"].tolist() == ["a", "b", "c"]
    assert graph.path_counts("U-[slot=t]-P").to_frame()["target"].tolist() == ["a", "c"]


def test_times_that_are_all_midnight_are_dates(runner):
    runner.write(
        "CREATE (u:User {id: 'u'}) FOREACH (day IN range(1, 5) | "
        "CREATE (u)-[:CHECKED_IN {at: 1704067200 + 86400 * day}]->(:POI {id: day}))"
    )
    graph = reader(runner, "timezone = 'America/New_York'")
    snapshot = graph.snapshot()
    assert snapshot.visits.attributes["slot"].tolist() == [NO_VALUE] * 5
    assert snapshot.visits.instant[0] == 1704067200 + 86400 + 5 * 3600
    assert_same(
        reader(runner, "timezone = 'America/New_York'").histories(["u"], snapshot).visits,
        snapshot.visits,
    )
    assert graph.path_instances("u", path="U-[slot=t]-P").empty


def test_an_unrelated_label_is_not_taken_for_categories(runner):
    runner.write("CREATE (:User {id: 1})-[:CHECKED_IN]->(:POI {id: 1}), (:Category {title: 'X'})")
    assert len(reader(runner).snapshot().nodes["C"]) == 0
