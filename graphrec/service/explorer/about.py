"""What the page must know before it asks anything: the model, its data and its options."""

from typing import Any, get_origin

import numpy as np
from fastapi import APIRouter, Request

from graphrec.data.relations import CATEGORY
from graphrec.demo.mark import is_synthetic
from graphrec.model import Model
from graphrec.pipeline.request import Option, list_options
from graphrec.service.api import Served
from graphrec.service.explorer.paths import examples
from graphrec.service.replies import records

questions = APIRouter()


@questions.get("/about")
def about(backend: Served, request: Request) -> dict[str, Any]:
    model, settings = backend.model, request.app.state.settings
    return {
        **model.report.model_dump(include={"id", "model", "trained_at", "data"}),
        "synthetic": is_synthetic(backend.home),
        "tiles": settings.tiles,
        "tiles_credit": settings.tiles_credit,
        "categories": model.snapshot.nodes[CATEGORY].values.tolist(),
        "slots": _slots(model),
        "weights": records(model.weights()),
        "options": [_field(option) for option in list_options()],
        "screens": list(model.pipeline.screens),
        "paths": examples(model),
    }


def _slots(model: Model) -> list[str]:
    """In the order of the week, and none if no visit has a time of day."""
    world = model.snapshot
    if np.all(world.visits.attributes["slot"] < 0):
        return []
    codes = dict.fromkeys(world.slot_of_hour.tolist())
    return [world.values["slot"][code] for code in codes if code >= 0]


def _field(option: Option) -> dict[str, Any]:
    return {
        "name": option.name,
        "help": option.help,
        "type": (get_origin(option.wire) or option.wire).__name__,
        "example": None if option.flag else option.metavar,
    }
