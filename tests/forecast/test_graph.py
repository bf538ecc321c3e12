import io
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.db.mapping.schema import Schema
from graphrec.db.read import events as event_reading
from graphrec.db.read.events import read_events
from graphrec.db.read.path_reader import PathReader
from graphrec.errors import InputError, MappingError, ModelError
from graphrec.forecast import api, forecast
from graphrec.forecast.log import date_text
from graphrec.runtime.progress import Progress
from tests.forecast.shop import FIRST_DAY, QUICK, planted_order, random_events

TOMORROW = date_text(FIRST_DAY + 8)
PUBLISHED = """
MATCH (user)-[link:FORECAST]->(item)
RETURN user.id AS user, item.id AS item, link.probability AS probability, link.day AS day
"""
THEIR_MAPPING = """
timezone = "Asia/Shanghai"
user = {label = "Client", id = "no", opt_out = "quiet"}
item = {label = "Article de luxe", id = "sku", categories = {property = "shelf"}}
[[events]]
type = "DID"
behavior = "what"
behaviors = {pv = "view"}
time = "when"
[[events]]
type = "PLACED"
through = {label = "Order", type = "OF"}
means = "buy"
time = "when"
count = "pieces"
"""


class Notes(Progress):
    def __init__(self):
        self.text = ""

    def note(self, message):
        self.text += message


def as_input(events):
    time = pd.to_datetime(events["hour"] * 3600 + 60, unit="s")
    return events.drop(columns="hour").assign(time=time)


def rows(events, columns):
    return sorted(events[columns.split()].itertuples(index=False, name=None))


def run(*arguments):
    return CliRunner().invoke(build_app(), ["forecast", *arguments])


@pytest.fixture
def shop(graph):
    events = planted_order(days=8, per_day=20)
    graph.load(events=as_input(events))
    return events


def test_cypher_sums_events_by_the_hour_in_pages(graph, monkeypatch):
    monkeypatch.setattr(event_reading, "PAGE_LINKS", 100)
    events = random_events(0, size=600, users=9, items=4, days=1).drop(columns=["count", "geohash"])
    given = as_input(events)
    given["time"] += pd.to_timedelta(given.index % 3 * 1000, unit="s")
    graph.load(events=given)
    expected = events.value_counts().reset_index()
    assert expected["count"].max() > 1
    columns = "user item behavior hour count"
    assert rows(read_events(graph).events, columns) == rows(expected, columns)


@pytest.mark.parametrize(
    ("time", "timezone", "hour"),
    [
        ("2022-01-08 23:30", None, 23),
        ("2022-01-08", None, 23),
        ("2022-01-08T00:30:00+05:30", None, 0),
        ("2022-01-07T17:00:00Z", "Asia/Shanghai", 1),
    ],
)
def test_hours_are_on_the_local_clock(graph, time, timezone, hour):
    event = {"user": ["007"], "item": "1", "behavior": "buy", "time": time, "geohash": "95jn"}
    graph.load(events=pd.DataFrame(event), timezone=timezone)
    found = rows(read_events(graph).events, "user hour geohash")
    assert found == [("007", FIRST_DAY * 24 + hour, "95jn")]


def test_only_past_events_that_meet_the_conditions_are_read(bare_runner, home):
    bare_runner.write("""
        CREATE (c:Client {no: 7}), (bot:Client {no: 8, role: 'bot'}),
          (a:`Article de luxe` {sku: 'x', shelf: 'Bags'}),
          (c)-[:DID {what: 'pv', when: 1641571200}]->(a),
          (bot)-[:DID {what: 'pv', when: 1641571200}]->(a),
          (c)-[:DID {what: 'cart', when: 1641571200, undone: true}]->(a),
          (c)-[:PLACED]->(:Order {when: datetime() + duration('PT3H'), pieces: 3})-[:OF]->(a)
    """)
    mapping = THEIR_MAPPING.replace('"quiet"', '"quiet", where = ["role is null"]')
    mapping = mapping.replace('"DID"', '"DID"\nwhere = ["undone is null"]')
    events, _ = read_events(PathReader(bare_runner, Schema.parse(mapping), home))
    assert rows(events, "user behavior") == [("7", "view")]


def test_events_are_read_from_a_graph_under_other_names(bare_runner, home):
    bare_runner.write("""
        CREATE (c:Client {no: 7, quiet: true}), (a:`Article de luxe` {sku: 'x', shelf: 'Bags'}),
          (c)-[:DID {what: 'pv', when: 1641571200}]->(a),
          (c)-[:DID {what: 'pv', when: '2022-01-08 00:59:59'}]->(a),
          (c)-[:DID {what: 'share', when: 1641571200}]->(a),
          (c)-[:DID {what: 'cart'}]->(a),
          (c)-[:PLACED]->(:Order {when: date('2022-01-09'), pieces: 3})-[:OF]->(a)
    """)
    notes = Notes()
    events, items = read_events(PathReader(bare_runner, Schema.parse(THEIR_MAPPING), home, notes))
    assert rows(events, "user item behavior hour count opted_out") == [
        ("7", "x", "buy", FIRST_DAY * 24 + 47, 3, True),
        ("7", "x", "view", FIRST_DAY * 24, 2, True),
    ]
    assert rows(items, "item category target") == [("x", "Bags", False)]
    assert "no time" in notes.text and "'share'" in notes.text
    for old, new, message in (("DID", "DOD", "DID"), ("timezone", "# ", "Set `timezone`")):
        schema = Schema.parse(THEIR_MAPPING.replace(old, new))
        with pytest.raises(MappingError, match=message):
            read_events(PathReader(bare_runner, schema, home))


def test_a_forecast_is_saved_reused_and_published(graph, shop):
    listed = forecast(graph, publish=True, **QUICK)
    last_day = shop[shop["hour"] // 24 == FIRST_DAY + 7]
    due = set(last_day["item"][last_day["behavior"] == "cart"]) & set(
        shop["item"][shop["hour"] < (FIRST_DAY + 7) * 24]
    )
    assert listed.columns.tolist() == ["user", "item", "probability"]
    assert set(listed["item"][:10]) == due and len(listed) <= 12
    published = graph.query(PUBLISHED)
    assert rows(published, "user item probability") == rows(listed, "user item probability")
    assert {str(day)[:10] for day in published["day"]} == {TOMORROW}

    again = forecast(graph, date.fromisoformat(TOMORROW), k=3, reuse=True, publish=True)
    pd.testing.assert_frame_equal(again, listed[:3])
    assert rows(graph.query(PUBLISHED), "user item") == rows(again, "user item")
    assert graph.unpublish().relationships == 3


def test_only_target_items_and_willing_users_are_listed(graph, shop):
    everything = forecast(graph, k=1000, **QUICK)
    quiet, subset = everything["user"][0], everything["item"][:40]
    graph.runner.write("MATCH (user:User {id: $id}) SET user.opted_out = true", id=quiet)
    graph.load(items=subset.to_frame())
    listed = forecast(graph, k=1000, reuse=True)
    expected = everything[:40][everything["user"][:40] != quiet]
    assert rows(listed, "user item") == rows(expected, "user item")


def test_sensitive_items_late_opt_outs_and_future_events_are_left_out(graph, shop):
    everything = forecast(graph, k=1000, **QUICK)
    item, quiet = everything["item"][0], everything["user"][1]
    items = pd.DataFrame({"item": shop["item"].unique()})
    graph.load(items=items.assign(category=np.where(items["item"] == item, "Pharmacy", "")))
    graph.load(events=as_input(shop[:1].assign(hour=47_117 * 24)))  # in 2099

    class OptsOutMeanwhile(Notes):
        def task(self, title, *rest):
            if title == "Scoring":
                graph.runner.write(
                    "MATCH (user:User {id: $id}) SET user.opted_out = true", id=quiet
                )
            return super().task(title, *rest)

    notes = OptsOutMeanwhile()
    listed = forecast(PathReader(graph.runner, graph.schema, graph.home, notes), k=1000, reuse=True)
    expected = everything[(everything["item"] != item) & (everything["user"] != quiet)]
    assert rows(listed, "user item") == rows(expected, "user item")
    assert f"for {TOMORROW}" in notes.text and "1 events are dated in the future" in notes.text


def test_a_person_forgotten_while_a_forecast_runs_is_not_published(graph, shop):
    gone = forecast(graph, k=1000, **QUICK)["user"][0]

    class ForgetsMeanwhile(Progress):
        def task(self, title, *rest):
            if title == "Publishing the forecast":
                graph.forget(gone)
            return super().task(title, *rest)

    reader = PathReader(graph.runner, graph.schema, graph.home, ForgetsMeanwhile())
    forecast(reader, k=1000, reuse=True, publish=True)
    assert len(published := set(graph.query(PUBLISHED)["user"])) > 10 and gone not in published
    graph.load(events=as_input(shop))
    assert gone not in set(read_events(graph).events["user"])


def test_no_forecast_is_given_while_categories_are_not_understood(graph):
    graph.load(
        checkins=pd.DataFrame({"user": ["ann"], "poi": "p", "time": "2022-01-08 09:00"}),
        pois=pd.DataFrame({"poi": ["p"], "lat": 60.2, "lon": 24.9, "category": "Sairaala"}),
    )
    with pytest.raises(MappingError, match=r"\[privacy\]"):
        forecast(graph)


def test_check_ins_alone_forecast_return_visits(graph, runner, home):
    visits = [
        (f"u{user}", f"p{poi}", f"{date_text(FIRST_DAY + day)} 09:00")
        for user in range(10)
        for day in range(8)
        for poi in (user, 10 + (user + day) % 20)  # one haunt, and somewhere new
    ]
    graph.load(checkins=pd.DataFrame(visits, columns=["user", "poi", "time"]))
    graph.load(pois=pd.DataFrame({"poi": ["p9"], "category": ["Medical Clinic"]}))
    runner.write("MATCH (poi:POI {id: 'p0'}) SET poi.closed = true")
    open_only = PathReader(runner, Schema.parse("eligible.unless.closed = true"), home)
    listed = forecast(open_only, k=8, publish=True, **QUICK)
    haunts = [(f"u{n}", f"p{n}") for n in range(1, 9)]
    assert rows(listed, "user item") == rows(graph.query(PUBLISHED), "user item") == haunts

    graph.load(events=as_input(planted_order(days=3, per_day=2)))
    with pytest.raises(ModelError, match="forecasts a 'visit'"):
        forecast(graph, TOMORROW, reuse=True)
    assert forecast(open_only, k=8, reuse=True, visits=True).equals(listed)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ModelError, "no events or check-ins"),
        ({"reuse": True}, ModelError, "no saved model"),
        ({"reuse": True, "preset": "paper"}, InputError, "keeps its settings"),
        ({"day": "19/12/2014"}, InputError, "2014-12-19"),
        ({"k": 0}, InputError, "k is 0"),
        ({"device": "mps"}, InputError, "auto, cpu"),
        ({"seed": -1}, InputError, "seed is -1"),
    ],
)
def test_mistakes_name_their_cure(graph, arguments, error, message):
    with pytest.raises(error, match=message):
        forecast(graph, **arguments)


def test_the_command_lists_and_compares(server_env, shop):
    result = run(
        "--day", TOMORROW, "-k", "4", "--preset", "paper", "--device", "cpu", "--format", "csv"
    )
    assert result.exit_code == 0, result.output
    listed = pd.read_csv(io.StringIO(result.stdout))
    assert listed.columns.tolist() == ["user", "item", "probability"] and len(listed) == 4

    result = run("--compare", "--days", "1", "--preset", "paper", "--format", "csv")
    table = pd.read_csv(io.StringIO(result.stdout), index_col="model")
    assert len(table) == 7 and table.loc["carted yesterday", "precision"] == 0.5
    assert run("--compare", "--publish").exit_code == run("--days", "3").exit_code == 2


def test_without_the_extra_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(api, "find_spec", lambda name: None)
    result = run()
    assert result.exit_code == 1 and 'pip install ".[cnn]"' in result.stderr


def test_nothing_but_a_forecast_imports_torch():
    script = """
import importlib, pkgutil, sys, graphrec
for module in pkgutil.walk_packages(graphrec.__path__, "graphrec."):
    if not module.name.endswith(("models.lbcnn", "__main__")):
        importlib.import_module(module.name)
assert "graphrec.forecast.forecaster" in sys.modules and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
