"""Pictures of what a model recommends, and why."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from graphrec.analysis import canvas
from graphrec.analysis.canvas import new_figure, short, styled
from graphrec.analysis.names import called, place_name
from graphrec.data.derived import EARTH_KM
from graphrec.data.ids import Id, id_text
from graphrec.data.relations import POI, USER
from graphrec.errors import InputError, NotFoundError
from graphrec.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SIGNALS = 15
_MOST_LABELLED = 20


def plot_weights(model: Model) -> "Figure":
    """What each signal is worth to each of the model's rankers."""
    weights = model.weights()
    if not (rankers := [*weights[weights["kept"]].groupby("ranker", sort=False)]):
        raise InputError("The model serves an untrained rule, so it has no weights to draw.")
    rows = min(max(len(own) for _, own in rankers), _MOST_SIGNALS)
    figure = new_figure("What each signal is worth", 5.5 * len(rankers), 1.4 + 0.24 * rows)
    for at, (ranker, own) in enumerate(rankers, 1):
        own = own.head(_MOST_SIGNALS)
        colours = [canvas.WEIGHT if path else canvas.OTHER for path in own["path"]]
        axes = figure.add_subplot(1, len(rankers), at)
        title, values = ranker.replace("_", " ").capitalize(), own["importance"].tolist()
        canvas.bars(axes, title, own["signal"].tolist(), values, colours, "{:.1%}", rows)
    figure.supxlabel("Green signals follow a meta path.", **styled(color=canvas.QUIET))
    return figure


def plot_map(model: Model, user: Id, k: int = 10, **options: Any) -> "Figure":
    """A user's list among their visits, but not their home. The options are `recommend`'s."""
    user, world = id_text(user), model.snapshot
    advice, visits = model.recommend(user, k, **options), model.histories.query([user]).visits
    listed, lat, lon = world.pois.rows(advice["poi"]), world.places.lat, world.places.lon
    if not np.isfinite(lat[listed]).any():
        raise InputError(f"No place in the list of {user!r} has coordinates, so there is no map.")
    middle = listed[np.isfinite(lat[listed])][0]
    east = np.radians((lon - lon[middle] + 180) % 360 - 180) * np.cos(np.radians(lat[middle]))
    km = EARTH_KM * np.column_stack([east, np.radians(lat - lat[middle])])
    times = np.bincount(visits.poi, visits.weight, len(lat)) * ~model.trained.privacy.sensitive
    been = np.flatnonzero(times * np.isfinite(lat) > 0)
    # The frame holds the list and the nearer visits, so that one journey cannot shrink the rest.
    apart = np.linalg.norm(km[been] - np.nanmedian(km[listed], axis=0), axis=1)
    framed = km[[*listed, *been[apart <= 2 * np.median(apart if len(been) else 0)]]]
    low, high = np.nanmin(framed, axis=0), np.nanmax(framed, axis=0)
    centre, reach = (low + high) / 2, max(0.56 * (high - low).max(), 0.3)
    inside = (np.abs(km - centre) <= reach).all(axis=1)

    figure = new_figure(f"The list of {short(user, 40)}", 9.5, 5.8)
    axes, key = figure.subplots(1, 2, width_ratios=[3, 2])
    others = km[inside & ~model.trained.privacy.home]
    axes.scatter(*others[:: len(others) // 20_000 + 1].T, 2, canvas.LINE, lw=0, rasterized=True)
    sizes, outside = 22 * np.sqrt(times[been]), np.count_nonzero(~inside[been])
    label = "visited" + f" ({outside} more off the map)" * bool(outside)
    axes.scatter(*km[been].T, sizes, canvas.VISITED, alpha=0.55, lw=0, label=label)
    axes.scatter(*km[listed].T, 26, canvas.RECOMMENDED, ec="white", lw=0.6, label="recommended")
    bounds = np.add.outer(centre, [-reach, reach])
    axes.set(xlim=bounds[0], ylim=bounds[1], aspect="equal", xlabel="km east", ylabel="km north")
    axes.spines[:].set_color(canvas.LINE)
    axes.tick_params(color=canvas.LINE, labelcolor=canvas.QUIET, labelsize=8)
    taken = [*km[listed]]
    for rank, poi in enumerate(listed[:_MOST_LABELLED], 1):
        key.text(0, -rank, f"{rank:>2}  {short(place_name(world, poi), 44)}", **styled())
        if np.isfinite(lat[poi]):
            taken.append(spot := _free_spot(km[poi], taken, reach / 13))
            line = {"arrowstyle": "-", "color": canvas.RECOMMENDED, "lw": 0.6, "shrinkA": 0}
            badge = {"boxstyle": "circle,pad=0.2", "fc": canvas.RECOMMENDED, "ec": "white"}
            style = styled(color="white", weight="bold", ha="center", va="center", fontsize=8)
            axes.annotate(str(rank), km[poi], spot, arrowprops=line, bbox=badge, **style)
    key.set(ylim=(-_MOST_LABELLED - 3, 0))
    key.set_axis_off()
    key.legend(*axes.get_legend_handles_labels(), loc="lower left", frameon=False, fontsize=9)
    return figure


def plot_paths(model: Model, user: Id, poi: Id | None = None, **options: Any) -> "Figure":
    """The path instances that lead a user to a place of their list, by default the first."""
    user, world = id_text(user), model.snapshot
    options["explain"] = True
    advice = model.recommend(user, **options)
    if poi is not None:
        advice = advice[advice["poi"] == id_text(poi)]
    if advice.empty:
        raise NotFoundError(
            f"The list of {user!r} has no such place. Name one, or give a larger k."
        )
    row, by_path = advice.iloc[0], defaultdict(list)
    for instance in row["instances"]:
        by_path[instance["path"]].append(instance)
    title = f"Why {short(called(world, POI, row['poi']), 50)}: {row['reason']}"
    lines = len(by_path) + 1.5 * len(row["instances"])
    figure = new_figure(short(title, 110), 11, 0.9 + 0.3 * max(lines, 1))
    axes = figure.add_subplot(xlim=(-0.1, 1.1), ylim=(max(lines, 1) - 0.2, -0.3))
    axes.set_axis_off()
    if not by_path:
        axes.text(-0.1, 0.3, "No path that may be shown raises this place's score.", **styled())
    y = 0.0
    for path, instances in by_path.items():
        axes.text(-0.1, y, path, va="center", **styled(color=canvas.QUIET, family="monospace"))
        for instance in instances:
            steps = np.linspace(0, 1, len(instance["nodes"]))
            axes.plot([0, 1], [y + 1.1] * 2, color=canvas.LINE)
            for x, kind, node in zip(steps, instance["types"], instance["nodes"], strict=True):
                colour = {USER: canvas.PERSON, POI: canvas.VISITED}.get(kind, canvas.WEIGHT)
                box = {"boxstyle": "round,pad=0.4", "ec": "none"}
                box["fc"] = canvas.RECOMMENDED if x == 1 else colour
                text = short(called(world, kind, node), 130 // len(steps))
                axes.text(
                    x, y + 1.1, text, ha="center", va="center", **styled(color="white", bbox=box)
                )
            y += 1.5
        y += 1
    return figure


def _free_spot(point: Any, taken: list[Any], gap: float) -> Any:
    """The nearest place for a label that keeps clear of the others."""
    turns = np.arange(200)
    spiral = gap * (1 + turns / 25) * np.exp(2.4j * turns)
    spots = point + np.column_stack([spiral.real, spiral.imag])
    room = np.nanmin(np.linalg.norm(spots[:, None] - np.array(taken), axis=2), axis=1)
    return spots[np.argmax(room >= 0.99 * gap)]
