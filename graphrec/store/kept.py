"""The last few models of a home folder, and which of them is served."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from graphrec.data import erasure_file
from graphrec.data.erasures import Erasures
from graphrec.errors import ModelError
from graphrec.runtime.home import home as find_home
from graphrec.runtime.progress import SILENT, Progress
from graphrec.store.report import Report

if TYPE_CHECKING:  # `SavedModel` brings in the whole pipeline, which a load need not wait for
    from graphrec.db.read.reader import GraphReader
    from graphrec.store.saved import SavedModel

KEPT = 5
COLLAPSE = 0.5
"""A figure below this part of the last model's has collapsed."""
SUFFIX = ".graphrec"
_FEWEST_VALIDATION_CASES = 200
_MODELS, _SETTLED = "models", "erasures-applied"

Home = str | Path | None


class CollapseError(ModelError):
    """A new model, or its data, is far worse than the last."""

    def __init__(self, fallen: list[str], report: Report) -> None:
        super().__init__(
            f"The new model was not promoted: {'; '.join(fallen)}. Check the data's feed, or "
            "train with --force to accept it."
        )
        self.report = report


class Settled(NamedTuple):
    changed: int
    """How many models held someone."""
    failures: list[str]
    """Why some models, though not damaged, could not be opened or saved."""


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(3)}"


def saved(home: Home = None) -> list[Path]:
    """The models' files, oldest first. The last is served, so a rename alone promotes one."""
    return sorted(_folder(home).glob(f"[0-9]*{SUFFIX}"))


def current(home: Home = None) -> Path:
    if not (models := saved(home)):
        raise ModelError(f"There is no model in {_folder(home)}. Run: graphrec train")
    return models[-1]


def promote(trained: "SavedModel", home: Home = None, *, force: bool = False) -> Path:
    """Save a model as the one to serve, unless it has collapsed against the last of its kind."""
    with _lock(home):
        _settle(home, SILENT)
        # Someone may have been forgotten while this one was trained.
        trained = without_erased(trained, erasure_file.read(_folder(home).parent))
        models = saved(home)
        if not force and (last := _last_like(trained.report, models)):
            _check_health(trained.report, last)
        # A number orders the files, since the clock may step back.
        number = int(models[-1].name.partition("-")[0]) + 1 if models else 1
        path = _folder(home) / f"{number:08}-{trained.report.id}{SUFFIX}"
        trained.save(path)
        for old in saved(home)[:-KEPT]:
            old.unlink()
        return path


def rollback(home: Home = None) -> str:
    """Delete the served model, so that the one before it serves. Returns that one's id."""
    from graphrec.store.saved import SavedModel

    with _lock(home):
        latest, earlier = current(home), saved(home)[:-1]
        if not earlier:
            raise ModelError("There is no earlier model to go back to. Train again instead.")
        restored: str = SavedModel.load(
            earlier[-1], verify=True
        ).report.id  # never go back to a damaged one
        latest.unlink()
        return restored


def latest_report(home: Home, database: str | None = None) -> Report | None:
    """The report of the latest model that can be read, and is of this database if one is given."""
    reports = _reports(saved(home))
    return next((it for it in reports if database in (None, it.database)), None)


def load(source: Home, graph: "GraphReader | None" = None, *, verify: bool = False) -> "SavedModel":
    """The model in a file, or the one that a home serves, without anyone who was forgotten."""
    from graphrec.store.saved import SavedModel

    erasures = graph.erasures.current() if graph else Erasures()
    own_home: Home = graph.home if graph else None
    if source and (Path(source).is_file() or Path(source).suffix == SUFFIX):
        path = Path(source).resolve()
        home = path.parents[1] if path.parent.name == _MODELS else own_home
    else:
        home = source or own_home
        with suppress(OSError):  # the home is read-only, or another process is at it
            settle(home, wait=False)
        path = current(home)
    trained = SavedModel.load(path, verify=verify)
    return without_erased(trained, erasures | erasure_file.read(find_home(home, create=False)))


def without_erased(trained: "SavedModel", erasures: Erasures) -> "SavedModel":
    """The same model if it holds nothing that was erased, and otherwise one counted again."""
    if not (unchecked := erasures.other_than(trained.cleared)):
        return trained
    trained_at = datetime.fromisoformat(trained.report.trained_at).timestamp()
    snapshot = unchecked.applied(trained.snapshot, now=trained_at)
    cleared = trained if snapshot is trained.snapshot else trained.recounted(snapshot)
    return cleared.having({}, [*trained.cleared, *erasures.ids])


def erasures_stamp(home: Home) -> int:
    """Changes when someone is forgotten, even if no model's file has been rewritten yet."""
    return erasure_file.stamp(find_home(home, create=False))


def settle(home: Home, progress: Progress = SILENT, *, wait: bool = True) -> Settled:
    """Take all who were forgotten out of every saved model, unless that has been done."""
    if not _folder(home).is_dir() or _is_settled(home):
        return Settled(0, [])
    with _lock(home).acquire(timeout=-1 if wait else 0):
        return _settle(home, progress)


def _settle(home: Home, progress: Progress) -> Settled:
    from graphrec.store.saved import SavedModel

    if _is_settled(home):
        return Settled(0, [])
    stamp, erasures = erasures_stamp(home), erasure_file.read(_folder(home).parent)
    for draft in _folder(home).glob(".*-draft"):  # nobody is saving, since we hold the lock
        draft.unlink()
    changed, failures, paths = 0, [], saved(home)
    with progress.task("Counting the saved models again", len(paths)) as advance:
        for path in reversed(paths):
            try:
                trained = SavedModel.load(path, verify=True)
                if (cleared := without_erased(trained, erasures)) is not trained:
                    cleared.save(path)
                    changed += 1
            except Exception as error:  # no fault of one model may spare the others
                if isinstance(error, ModelError) and "is damaged" in str(error):
                    path.unlink()
                    progress.note(f"Deleted {path}, which was damaged and may have held them.")
                else:
                    failures.append(f"{path.name}: {error}")
            advance(1)
    if not failures:
        (_folder(home) / _SETTLED).write_bytes(b"%d\n" % stamp)
    return Settled(changed, failures)


def _is_settled(home: Home) -> bool:
    stamp, note = erasures_stamp(home), _folder(home) / _SETTLED
    return not stamp or (note.exists() and note.read_bytes() == b"%d\n" % stamp)


def _reports(models: list[Path]) -> Iterator[Report]:
    """Newest first."""
    for path in reversed(models):
        from graphrec.store.saved import read_report

        with suppress(ModelError):  # training again is the cure for a damaged model
            yield read_report(path)


def _last_like(report: Report, models: list[Path]) -> Report | None:
    kind = report.model, report.database
    return next((it for it in _reports(models) if (it.model, it.database) == kind), None)


def _check_health(report: Report, last: Report) -> None:
    figures = {name: (count, getattr(last.data, name)) for name, count in report.data}
    if last.validation and last.validation.cases >= _FEWEST_VALIDATION_CASES:
        recall = report.validation.recall if report.validation else 0.0
        figures["validation recall"] = round(recall, 4), round(last.validation.recall, 4)
    fallen = [
        f"{name.replace('_', ' ')} fell from {before:,} to {now:,}"
        for name, (now, before) in figures.items()
        if now < COLLAPSE * before
    ]
    if fallen:
        raise CollapseError(fallen, report)


def _folder(home: Home) -> Path:
    return find_home(home, create=False) / _MODELS


def _lock(home: Home) -> FileLock:
    find_home(home)
    _folder(home).mkdir(mode=0o700, exist_ok=True)
    return FileLock(_folder(home) / "lock")
