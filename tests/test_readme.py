"""Run the examples of the README and of the pages on training and recommending."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.db.mapping.schema import Schema
from graphrec.training.settings import TrainSettings
from scripts import reference
from tests.paths.test_docs import ROOT, blocks
from tests.pipeline.cities import small_city

PAGES = ["../README.md", "recommending.md", "training.md"]


@pytest.fixture
def files(tmp_path, monkeypatch, server_env):
    monkeypatch.chdir(tmp_path)
    for name, frame in small_city()._asdict().items():
        frame.to_csv(f"{name}.csv", index=False)
    Path("graphrec.toml").write_text("[train]\ncases = 500\ncandidates = 30\n")


def test_the_examples_run(files):
    seen = {}
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "graphrec":
                result = CliRunner().invoke(build_app(), arguments)
                assert result.exit_code == 0, (line, result.output)
    for page in PAGES[:2]:
        for example in blocks(page, "python"):
            exec(example, seen)
    assert len(seen["advice"]) == 10


def test_the_tutorial_runs(files, graph):
    make_files, check_in = blocks("tutorial.md", "python")
    exec(make_files, {})
    for line in blocks("tutorial.md", "sh"):
        result = CliRunner().invoke(build_app(), shlex.split(line)[1:])
        assert result.exit_code == 0, (line, result.output)
    exec(check_in, {})
    assert len(graph.query(*blocks("tutorial.md", "cypher"))) == 10


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page()


def test_the_settings_table_gives_every_default():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert TrainSettings.of(Schema.parse(*blocks("training.md", "toml")).train).discover
    rows = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page, re.MULTILINE)
    table = Schema.parse("\n".join(["[train]", *(f"{name} = {value}" for name, value in rows)]))
    assert table.train == TrainSettings().model_dump(mode="json")


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda it: it.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
