"""Search settings with Optuna on validation users, and keep the best for later runs."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from graphrec.errors import InputError, MissingExtraError, ModelError
from graphrec.model import Model
from graphrec.runtime.home import home as find_home
from graphrec.runtime.progress import SILENT, Progress
from graphrec.training.settings import TrainSettings

FILE = "tuned.json"
_SPACE: dict[str, list[Any]] = {
    "candidates": [80, 120, 200],
    "rank": [0, 4, 8, 16],
    "penalty": [0.3, 1.0, 3.0],
    "tolerance": [0.0, 0.001, 0.005],
}


def search(
    attempt: Callable[[dict[str, Any], Progress], Model],
    given: Mapping[str, Any],
    seconds: float,
    home: Path,
    progress: Progress,
) -> None:
    """The defaults go first, so the result is never worse on validation. Given settings stay."""
    try:
        import optuna
    except ImportError as error:
        raise MissingExtraError("train --tune", "tune") from error
    start = TrainSettings.of(given)
    if not seconds > 0 or start.model != "path-fm":
        raise InputError("Tuning needs the model path-fm, and a number of seconds above 0.")
    space = {name: choices for name, choices in _SPACE.items() if name not in given}

    def recall(trial: optuna.Trial) -> float:
        tried = {name: trial.suggest_categorical(name, it) for name, it in space.items()}
        if not (validation := attempt(tried | {"context": False}, SILENT).report.validation):
            raise ModelError("There are too few visits to tune on. Train without --tune.")
        return validation.recall

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    sampler = optuna.samplers.TPESampler(seed=start.seed, n_startup_trials=5)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial({name: getattr(start, name) for name in space})
    with progress.task("Tuning"):
        study.optimize(recall, timeout=seconds)
    (find_home(home) / FILE).write_text(json.dumps(study.best_params), encoding="utf-8")
    progress.note(
        f"Tried {len(study.trials)} settings: validation Recall@10 went from "
        f"{study.trials[0].value:.4f} to {study.best_value:.4f}."
    )


def saved(home: Path, progress: Progress, given: Mapping[str, Any]) -> dict[str, Any]:
    """What the last search chose, if there was one. It is for `path-fm` alone."""
    if given.get("model") == "latent-fm" or not (path := home / FILE).exists():
        return {}
    try:
        settings = dict(json.loads(path.read_text(encoding="utf-8")))
    except (TypeError, ValueError) as error:
        raise ModelError(f"{path} is damaged. Delete it, or tune again.") from error
    progress.note(f"Using the tuned settings in {path}: {json.dumps(settings)}.")
    return settings
