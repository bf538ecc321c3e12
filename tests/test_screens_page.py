"""Run the page that builds each screen on the demo city."""

import shlex
from pathlib import Path

from typer.testing import CliRunner

from graphrec.cli.app import build_app
from tests.db.stored import rows
from tests.paths.test_docs import blocks

PAGE = "screens.md"


def run(line):
    return CliRunner().invoke(build_app(), shlex.split(line)[1:])


def test_every_screen_has_a_list(tmp_path, monkeypatch, server_env, runner):
    monkeypatch.chdir(tmp_path)
    quick = "[train]\ncases = 500\ncandidates = 30\n"
    Path("graphrec.toml").write_text("".join([*blocks(PAGE, "toml"), quick]))
    writing, *others = blocks(PAGE, "python")
    exec(writing, {})
    for line in "".join(blocks(PAGE, "sh")).splitlines():
        lists = line.startswith("graphrec recommend")
        result = run(line + " --format csv" * lists)
        assert result.exit_code == 0, (line, result.output)
        if lists:
            assert len(result.stdout.splitlines()) == 1 + (5 if "lunch" in line else 10), line
        if line == "graphrec train":
            assert result.stderr.count("Sample list") == 3
    for example in others:
        exec(example, {})

    assert run("graphrec publish -k 3").exit_code == 0
    query = """MATCH (:User {id: 'user-0007'})-[r]->(p) WHERE r.graphrec IS NOT NULL
        RETURN type(r), r.screen, count(*), max(p.price) ORDER BY type(r)"""
    usual, lunch = rows(runner, query)
    assert (usual[:3], lunch[:3]) == (("RECOMMENDED", None, 3), ("RECOMMENDED_LUNCH", "lunch", 5))
    assert lunch[3] <= 2
    assert "`raw`" in run("graphrec publish --raw").stderr
