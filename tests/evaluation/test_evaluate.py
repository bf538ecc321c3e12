import io
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.data.building import build_snapshot
from graphrec.db.mapping.schema import Eligible
from graphrec.demo.city import generate_city
from graphrec.errors import InputError, ModelError
from graphrec.evaluation import run
from graphrec.evaluation.metrics import METRICS
from graphrec.evaluation.splits import Split
from graphrec.inputs import read_tables

CITY = generate_city(users=120, places=150, days=30)
QUICK = {"cases": 300, "candidates": 30, "context": False}


def snapshot_of(checkins):
    tables = read_tables(checkins, CITY.pois, CITY.friends)
    return build_snapshot(tables.checkins, tables.pois, tables.friends)


@pytest.fixture(autouse=True, scope="module")
def few_next_visits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "MOST_NEXT_VISITS", 40)
        yield


@pytest.fixture(scope="module")
def evaluation(few_next_visits):
    return run.evaluate_split(Split.of(snapshot_of(CITY.checkins)), **QUICK)


@pytest.fixture
def new_place_lists(monkeypatch):
    """Every model's and baseline's lists by user, and the eligible places, from each run."""
    found, eligible, measure = [], [], run._measure

    def spy(task, lists, *rest):
        if isinstance(task, run.NewPlaces):
            found.append({name: pd.DataFrame(own, task.users) for name, own in lists.items()})
            eligible.append(task.split.train.places.eligible.tolist())
        return measure(task, lists, *rest)

    monkeypatch.setattr(run, "_measure", spy)
    return found, eligible


def test_it_reports_each_model_task_and_band_of_activity(evaluation):
    table = evaluation.table
    overall = table[table["activity"] == "all"].set_index(["task", "model"])
    assert overall.loc["new places"].index.tolist() == ["path-fm", "RP3beta", "popularity"]
    assert "most visited" in overall.loc["next visits"].index
    assert overall["recall"]["new places"].idxmin() == "popularity"
    assert (
        overall["recall"]["next visits"]["path-fm"] > overall["recall"]["next visits"]["popularity"]
    )
    banded = table[table["activity"] != "all"].groupby(["task", "model"])["cases"].sum()
    assert banded.to_dict() == overall["cases"].to_dict()
    for metric in METRICS:
        assert overall[metric].between(overall[f"{metric}_low"], overall[f"{metric}_high"]).all()


def test_it_sets_the_lists_that_users_get_beside_the_raw_ones(evaluation):
    raw, shown = evaluation.lists.to_dict("records")
    assert (raw["list"], shown["list"]) == ("raw", "default")
    assert raw["recall"] == pytest.approx(evaluation.table["recall"][0])
    assert shown["categories"] > raw["categories"]
    page = evaluation.html()
    for told in (
        f"{shown['top_share']:.1%}",
        f"a gap of {evaluation.table['gain'][0]:+.4f}",
        "The split is by time",
        f"{len(CITY.checkins):,} visits",
    ):
        assert told in page


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [(1, 2, "ahead of"), (-2, -1, "behind"), (-1, 2, "told apart")]
)
def test_the_verdict_follows_the_interval(evaluation, low, high, verdict):
    table = evaluation.table.assign(gain=(low + high) / 2, gain_low=low, gain_high=high)
    assert verdict in replace(evaluation, table=table).verdicts()[0]


def test_the_page_has_its_plots_fetches_nothing_and_keeps_names_as_text(evaluation):
    report = evaluation.reports["path-fm"]
    names = {"<script>kept</script>": 0.5, '"><img src=dropped>': 0.0}
    rankers = {"new_places": report.rankers["new_places"].model_copy(update={"importance": names})}
    page = replace(
        evaluation, reports={"path-fm": report.model_copy(update={"rankers": rankers})}
    ).html()
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert tags.count("svg") == 7
    assert not {"script", "img", "link", "src", "href"} & set(tags)
    assert "&lt;script&gt;kept" in page and "nan" not in page


def test_nothing_held_out_reaches_a_list(graph, new_place_lists):
    """Send every held-out visit elsewhere. Paths, counts and the eligible places stay the same."""
    checkins = CITY.checkins.drop_duplicates(["user", "time"])
    is_late = checkins["time"].rank(method="min") > np.floor(0.8 * (len(checkins) - 1)) + 1
    rare = checkins.groupby("poi")["user"].nunique().idxmin()
    moved = checkins.assign(poi=checkins["poi"].mask(is_late, rare))
    graph.schema = graph.schema.model_copy(update={"eligible": Eligible(min_visitors=8)})
    for visits in (checkins, moved):
        graph.runner.write("MATCH (node) DETACH DELETE node")
        graph.load(visits, CITY.pois, CITY.friends)
        run.evaluate(graph, ["path-fm", "latent-fm"], split="time", **QUICK)
    (before, after), eligible = new_place_lists
    assert eligible[0] == eligible[1] and not all(eligible[0])
    assert list(before) == ["path-fm", "latent-fm", "RP3beta", "popularity"]
    for name in before:
        users = before[name].index.intersection(after[name].index)
        assert len(users) > 50
        assert before[name].loc[users].equals(after[name].loc[users])


def test_the_command_tests_on_a_file_and_changes_nothing(graph, server_env, home, tmp_path):
    pairs = CITY.checkins[["user", "poi"]]
    graph.load(pairs[:1500])
    pairs[1500:].to_csv(tmp_path / "test.csv", index=False)
    census = "MATCH (node) RETURN count(node), sum(COUNT { (node)--() }), sum(size(keys(node)))"
    before = graph.runner.read(census), sorted(home.rglob("*"))
    arguments = ["--test", tmp_path / "test.csv", "--report", tmp_path / "new" / "report.html"]
    result = CliRunner().invoke(
        build_app(), ["evaluate", *map(str, arguments), "-k", "5", "--format", "csv"]
    )
    assert result.exit_code == 0, result.output
    assert set(pd.read_csv(io.StringIO(result.stdout))["task"]) == {"new places"}
    assert "Recall@5" in result.stderr
    assert "<svg" in (tmp_path / "new" / "report.html").read_text(encoding="utf-8")
    assert (graph.runner.read(census), sorted(home.rglob("*"))) == before
    with pytest.raises(InputError, match="not both"):
        run.evaluate(graph, split="time", test=pairs)


@pytest.mark.parametrize("visits", [0, 1])
def test_a_graph_with_nothing_to_test_on_is_an_error(visits):
    snapshot = build_snapshot({"user": ["a"] * visits, "poi": ["1"] * visits})
    with pytest.raises(ModelError, match="nothing to test on"):
        run.evaluate_split(Split.of(snapshot))


def test_a_tiny_graph_still_gets_a_page():
    snapshot = build_snapshot({"user": list("aaabbbccc"), "poi": list("123124134")})
    evaluation = run.evaluate_split(Split.of(snapshot), ["path-fm", "latent-fm"])
    assert "<svg" in evaluation.html() and "nan" not in evaluation.html()
    assert "too few users for an interval" in evaluation.verdicts()[0]
    assert "±" not in evaluation.summary().to_string()


def test_a_test_file_is_read_on_the_graphs_rating_scale(graph):
    graph.load(pd.DataFrame({"user": "a", "poi": list("123"), "rating": [9, 10, 7]}))
    test = pd.DataFrame({"user": "a", "poi": list("45"), "rating": [4, 5]})
    assert not run._test_checkins(graph, test, None)["liked"].any()
    assert run._test_checkins(graph, test, "1-5")["liked"].all()
