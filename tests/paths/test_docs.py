"""Run the examples of the pages on mapping and on paths, and the analysts' notebook."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


def run(command):
    return CliRunner().invoke(build_app(), shlex.split(command))


def check_transcripts(page):
    for transcript in "".join(blocks(page, "console")).split("$ graphrec ")[1:]:
        command, _, shown = transcript.partition("\n")
        result = run(command)
        assert (result.stderr if result.exit_code else result.stdout) == shown


def test_the_mapping_page(server_env, runner):
    runner.write(*blocks("mapping.md", "cypher"))
    example, *others = blocks("mapping.md", "toml")
    Path("graphrec.toml").write_text(example, encoding="utf-8")
    check_transcripts("mapping.md")
    assert all(Schema.parse(other) != Schema() for other in others)


def test_the_paths_page(server_env, graph):
    Path("checkins.csv").write_text(*blocks("paths.md", "csv"))
    graph.load("checkins.csv")
    check_transcripts("paths.md")
    exec(*blocks("paths.md", "python"), {})
    page = (ROOT / "docs" / "paths.md").read_text(encoding="utf-8")
    for text in re.findall(r"^\| `(U[\w]*-.*?)` \|", page, re.MULTILINE):
        graph.parse_path(text.replace("\\|", "|"))
    assert graph.query(run("paths cypher ann bo --path U-P-U").stdout)["instances"].tolist() == [3]
    peers = graph.query(run("paths cypher ann --path U-P-U --similar -k 1").stdout)
    assert peers["id"].tolist() == ["bo"]


def test_the_notebook(server, runner, monkeypatch):
    monkeypatch.setattr(LocalServer, "start", lambda *_: server)  # spares a second server
    notebook = json.loads((ROOT / "docs" / "analysts.ipynb").read_text(encoding="utf-8"))
    code = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    seen = {}
    for cell in code:
        exec(cell, seen)
    assert seen["by_hand"].equals(seen["peers"][["id", "score"]])
    assert seen["report"].visits == (seen["checkins"]["poi"] == seen["venue"]).sum()
    assert len(seen["segments"].table) > 1
    assert set(seen["evaluation"].comparison()["model"]) == {"usual", "strict"}
