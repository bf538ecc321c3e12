"""The check for the `cnn` extra, made before any slow work."""

from importlib.util import find_spec

from graphrec.errors import MissingExtraError


def require_cnn() -> None:
    if not (find_spec("torch") and find_spec("sklearn")):
        raise MissingExtraError("Forecasting", "cnn")
