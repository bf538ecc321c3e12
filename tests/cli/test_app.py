import errno
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from graphrec.cli.app import build_app
from graphrec.cli.options import KOption
from graphrec.errors import InputError, ModelError, UnavailableError


@pytest.mark.parametrize(
    ("failure", "code", "words"),
    [
        (ModelError("No model."), 1, "No model."),
        (InputError("Bad \x1b[2J row."), 2, r"Bad \x1b[2J row."),
        (UnavailableError("No server."), 3, "No server."),
        (OSError(errno.ENOSPC, "No space"), 1, "disk is full"),
        (PermissionError(errno.EACCES, "Permission denied", "a.csv"), 1, "a.csv"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_a_failure_is_one_line_and_an_exit_code(failure, code, words):
    app = build_app()

    @app.command()
    def fail():
        raise failure

    result = CliRunner().invoke(app, ["fail"])
    assert (result.exit_code, result.stdout) == (code, "")
    [line] = result.stderr.splitlines()
    assert words in line


def test_k_has_a_limit():
    app = build_app()

    @app.command()
    def top(k: KOption = 10):
        print(k)

    assert CliRunner().invoke(app, ["top", "-k", "10000"]).stdout == "10000\n"
    assert CliRunner().invoke(app, ["top", "-k", "10001"]).exit_code == 2


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "graphrec", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--install-completion" in result.stdout
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "pandas", "neo4j", "pyarrow", "torch", "pydantic"}


def test_version():
    assert CliRunner().invoke(build_app(), ["--version"]).stdout.startswith("graphrec 0.")


def test_a_closed_pipe_ends_quietly():
    script = (
        "from graphrec.cli.app import build_app\n"
        "app = build_app()\n"
        "app.command('rows')(lambda: [print(n) for n in range(10**6)])\n"
        "app(['rows'])"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141
