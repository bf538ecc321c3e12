"""Commands that run in a folder without graphrec.toml, as under cron."""

from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import graphrec
from graphrec.cli.app import build_app
from graphrec.db.mapping.schema import Schema
from graphrec.errors import MappingError
from graphrec.graph import Graph
from graphrec.service.server import open_backend
from graphrec.store import kept
from tests.erasure.people import ANN, OTHERS, in_graph, village

MAPPING = """
user.label = "Guest"
visits = {type = "WENT", time = "on", count = "times"}
"""


@pytest.fixture
def trained(runner, home, server_env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = Graph(runner, Schema.parse(MAPPING), home)
    graph.load(**village())
    return graphrec.train(graph).trained


def run(*arguments):
    return CliRunner().invoke(build_app(), arguments)


def test_the_models_mapping_holds_unless_a_file_is_present(trained, runner, caplog):
    with graphrec.connect() as graph:
        assert graph.schema == Schema.parse(MAPPING)
    assert trained.report.id in caplog.text
    backend = open_backend()
    backend.database.graph.close()
    assert backend.schema == backend.database.graph.schema == Schema.parse(MAPPING)
    result = run("forget", ANN)
    assert (result.exit_code, "mapping holds" in result.stderr) == (0, True)
    assert in_graph(runner) == []

    Path("graphrec.toml").write_text(f"timezone = 'UTC'\n{MAPPING}")
    with graphrec.connect() as graph:
        assert graph.schema.timezone == "UTC"
        assert list(graph.snapshot().users.values) == OTHERS


def test_without_the_mapping_each_command_fails_and_says_why(trained, runner, home):
    report = trained.report.model_copy(update={"mapping": None})
    kept.promote(replace(trained, report=report))  # as 0.2.0 saved it
    for arguments in (["forget", ANN], ["recommend", ANN], ["publish"]):
        result = run(*arguments)
        assert (result.exit_code, "--mapping" in result.stderr) == (1, True), arguments
    with pytest.raises(MappingError, match="does not describe"):
        open_backend()

    for path in kept.saved(home):
        path.unlink()
    assert run("forget", ANN).exit_code == 1
    assert in_graph(runner)
