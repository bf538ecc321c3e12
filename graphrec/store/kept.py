"""The last few models of a home folder, and which of them is served."""

import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from graphrec.data.ids import UNKNOWN, Id, id_text
from graphrec.errors import ModelError
from graphrec.runtime.home import home as find_home
from graphrec.store.trained import Trained, read_report

KEPT = 5
COLLAPSE = 0.5
"""A figure below this part of the last model's has collapsed."""
SUFFIX = ".graphrec"
_FEWEST_VALIDATION_CASES = 200

Home = str | Path | None


class CollapseError(ModelError):
    """A new model, or its data, is far worse than the last."""

    def __init__(self, fallen: list[str], report: dict[str, Any]) -> None:
        super().__init__(
            f"The new model was not promoted: {'; '.join(fallen)}. Check the data's feed, or "
            "train with --force to accept it."
        )
        self.report = report


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(3)}"


def saved(home: Home = None) -> list[Path]:
    """The models' files, oldest first. The last is served, so a rename alone promotes one."""
    return sorted(_folder(home).glob(f"[0-9]*{SUFFIX}"))


def current(home: Home = None) -> Path:
    if not (models := saved(home)):
        raise ModelError(f"There is no model in {_folder(home)}. Run: graphrec train")
    return models[-1]


def promote(trained: Trained, home: Home = None, *, force: bool = False) -> Path:
    """Save a model as the one to serve, unless it has collapsed against the last of its kind."""
    with _lock(home):
        models = saved(home)
        if not force and (last := _last_like(trained.report, models)):
            _check_health(trained.report, last)
        # A number orders the files, since the clock may step back.
        number = int(models[-1].name.partition("-")[0]) + 1 if models else 1
        path = _folder(home) / f"{number:08}-{trained.report['id']}{SUFFIX}"
        trained.save(path)
        for old in saved(home)[:-KEPT]:
            old.unlink()
        return path


def rollback(home: Home = None) -> str:
    """Delete the served model, so that the one before it serves. Returns that one's id."""
    with _lock(home):
        latest, earlier = current(home), saved(home)[:-1]
        if not earlier:
            raise ModelError("There is no earlier model to go back to. Train again instead.")
        restored: str = Trained.load(earlier[-1]).report["id"]  # never go back to a damaged one
        latest.unlink()
        return restored


def forget(home: Home, user: Id) -> int:
    """Take a user out of every saved model, and say how many held them."""
    changed = 0
    if saved(home):
        with _lock(home):
            for path in reversed(saved(home)):
                trained = Trained.load(path)
                if (row := trained.snapshot.users.row(id_text(user))) != UNKNOWN:
                    trained.without(row).save(path)
                    changed += 1
    return changed


def _last_like(report: dict[str, Any], models: list[Path]) -> dict[str, Any] | None:
    for path in reversed(models):
        try:
            last = read_report(path)
        except ModelError:  # training again is the cure for a damaged model
            continue
        if (last["model"], last["database"]) == (report["model"], report["database"]):
            return last
    return None


def _check_health(report: dict[str, Any], last: dict[str, Any]) -> None:
    figures = {name: (count, last["data"].get(name, 0)) for name, count in report["data"].items()}
    if last["validation"] and last["validation"]["cases"] >= _FEWEST_VALIDATION_CASES:
        recall = report["validation"]["recall"] if report["validation"] else 0.0
        figures["validation recall"] = round(recall, 4), round(last["validation"]["recall"], 4)
    fallen = [
        f"{name.replace('_', ' ')} fell from {before:,} to {now:,}"
        for name, (now, before) in figures.items()
        if now < COLLAPSE * before
    ]
    if fallen:
        raise CollapseError(fallen, report)


def _folder(home: Home) -> Path:
    return find_home(home, create=False) / "models"


def _lock(home: Home) -> FileLock:
    find_home(home)
    _folder(home).mkdir(mode=0o700, exist_ok=True)
    return FileLock(_folder(home) / "lock")
