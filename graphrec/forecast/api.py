"""Forecast a day from a graph, and compare the forecaster with the paper's baselines."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Unpack, get_args

import numpy as np
import pandas as pd

from graphrec.data.building import build_snapshot
from graphrec.data.privacy import Privacy
from graphrec.db.read.events import read_events
from graphrec.db.read.reader import GraphReader
from graphrec.db.write.publishing.forecasts import publish_forecast
from graphrec.errors import InputError, MappingError, MissingExtraError, ModelError
from graphrec.forecast.examples import examples_before
from graphrec.forecast.forecaster import Forecaster
from graphrec.forecast.index import EventIndex
from graphrec.forecast.log import EventLog, date_text
from graphrec.forecast.settings import PresetName, SettingChanges, settings_of
from graphrec.lifecycle.forgetting import guarded
from graphrec.models.lbcnn_settings import Device
from graphrec.runtime.limits import checked_k

MODEL_FILE = "forecaster.zip"
_EPOCH = date(1970, 1, 1)
_TEST_DAYS = 7
_FEW_POSITIVES = 100


def forecast(
    graph: GraphReader,
    day: date | str | None = None,
    k: int | None = None,
    *,
    preset: PresetName = "default",
    seed: int = 0,
    visits: bool = False,
    reuse: bool = False,
    model_file: str | Path | None = None,
    publish: bool = False,
    device: Device = "auto",
    **changes: Unpack[SettingChanges],
) -> pd.DataFrame:
    """`user, item, probability`: who buys what on `day`, by default the one after the data ends.

    k: how many pairs to list in all. By default, the number that did best on validation days.
    visits: forecast return visits from the check-ins, even though the graph has events.
    reuse: take the saved model instead of training one.
    model_file: where the model is saved. By default it is in the graph's home.
    publish: also replace the forecast in the graph.
    device: "auto" takes a CUDA GPU where there is one, and "cpu" never does.
    changes: any of `ForecastSettings`, to differ from the preset.
    """
    require_cnn()
    settings, number = settings_of(preset, **changes), _day_number(day)
    _check_run(seed, device)
    k = None if k is None else checked_k(k)
    if reuse and (changes or preset != "default" or seed):
        raise InputError("A saved model keeps its settings and seed. Drop them, or drop --reuse.")
    file, progress = Path(model_file or graph.home / MODEL_FILE), graph.progress
    if reuse and not file.exists():
        raise ModelError(f"There is no saved model at {file}. Forecast once without --reuse.")
    model = Forecaster.load(file, device) if reuse else None
    with guarded(graph) if publish else nullcontext():
        index = _read_index(graph, visits, lists_people=True)
        number = _next_day(index) if number is None else number
        if model is None:
            split = examples_before(index, number, settings, seed, progress)
            if (positives := split.training.bought.sum()) < _FEW_POSITIVES:
                progress.note(f"Positive examples to learn from: only {positives}. Expect little.")
            model = Forecaster.fit(split, seed, progress, device)
            model.save(file)
        pairs = model.predict(index, number, k, progress)
        # Training takes minutes, in which someone may have opted out.
        pairs = pairs[graph.reachable(pairs["user"].tolist())].reset_index(drop=True)
        progress.note(f"Pairs listed for {date_text(number)}: {len(pairs):,}.")
        if (last := _next_day(index, number) - 1) < number - 1:
            progress.note(
                f"The data before it ends on {date_text(last)}, so this forecast is weaker."
            )
        if publish:
            dated = pairs.assign(day=date.fromisoformat(date_text(number)))
            counts = publish_forecast(graph, dated, model.id, of_visits=index.log.of_places)
            progress.note(f"Relationships published: {counts.relationships:,}.")
    return pairs


def compare(
    graph: GraphReader,
    day: date | str | None = None,
    *,
    days: int | None = None,
    seeds: int = 1,
    preset: PresetName = "default",
    seed: int = 0,
    visits: bool = False,
    device: Device = "auto",
    **changes: Unpack[SettingChanges],
) -> pd.DataFrame:
    """LBCNN beside the paper's baselines, on the last `days` days before `day`. Nothing is saved.

    By default those are a third of the days, and at most 7. Figures are means over `seeds` runs.
    """
    require_cnn()
    from graphrec.forecast.comparison import report, trial

    settings, number = settings_of(preset, **changes), _day_number(day)
    _check_run(seed, device)
    _check_whole("seeds", seeds, 1)
    index = _read_index(graph, visits, lists_people=False)
    past = index.days_before(_next_day(index, number)).tolist()
    days = max(min(len(past) // 3, _TEST_DAYS), 1) if days is None else days
    _check_whole("days", days, 1, len(past))
    graph.progress.note(f"Testing on {date_text(past[-days])} to {date_text(past[-1])}.")
    runs = (
        trial(index, past[-days:], settings, each, progress=graph.progress, device=device)
        for each in range(seed, seed + seeds)
    )
    return report([outcome for run in runs for outcome in run])


def _read_index(graph: GraphReader, visits: bool, lists_people: bool) -> EventIndex:
    """Who will be at a clinic tomorrow is an audience by another name, and obeys its rules."""
    if not visits and (tables := read_events(graph)):
        log = EventLog.of_events(*tables)
        items = tables.items.rename(columns={"item": "poi"})
        snapshot = build_snapshot({"user": [], "poi": []}, items[["poi", "categories"]])
    else:
        snapshot = graph.snapshot()
        log = EventLog.of_visits(snapshot)
    privacy = Privacy.of(snapshot, graph.schema.privacy)
    if privacy.unrecognised and lists_people:
        raise MappingError(f"A forecast is an audience, so none is given. {privacy.notes()[-1]}")
    public = ~privacy.sensitive[snapshot.pois.rows(log.items.values)]
    return EventIndex(replace(log, target=log.target & public))


def _next_day(index: EventIndex, before: int | None = None) -> int:
    """The day after the last one with data."""
    if not len(days := index.days_before(before)):
        when = "" if before is None else f" before {date_text(before)}"
        raise ModelError(
            f"The graph has no events or check-ins with a date{when}. Load some with "
            "`graphrec load --events FILE` or `--checkins FILE`."
        )
    return int(days[-1]) + 1


def _day_number(day: date | str | None) -> int | None:
    if day is None:
        return None
    try:
        given = day if isinstance(day, date) else date.fromisoformat(day.strip())
        return ((given.date() if isinstance(given, datetime) else given) - _EPOCH).days
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{day!r} is not a day. Write it like 2014-12-19.") from error


def _check_run(seed: int, device: str) -> None:
    _check_whole("seed", seed, 0)
    if device not in get_args(Device):
        raise InputError(f"device is {device!r}. Choose from: {', '.join(get_args(Device))}.")


def _check_whole(name: str, value: object, least: int, most: int = 2**31) -> None:
    if not isinstance(value, int | np.integer) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")


def require_cnn() -> None:
    if not (find_spec("torch") and find_spec("sklearn")):
        raise MissingExtraError("Forecasting", "cnn")
