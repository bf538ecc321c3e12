"""A picture of a graph's labels and of the relationship types between them."""

from typing import TYPE_CHECKING

import numpy as np

from graphrec.analysis.canvas import QUIET, VISITED, new_figure, short, styled
from graphrec.db.read.path_reader import PathReader
from graphrec.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAPER = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}


def plot_schema(graph: PathReader) -> "Figure":
    """Each label with its number of nodes, and each relationship type with its own."""
    try:
        import networkx as nx
    except ImportError as error:
        raise MissingExtraError("A picture", "analysis") from error
    summary = graph.summary()
    if summary.labels.empty:
        raise InputError("The graph is empty, so it has no schema to draw. Load some data first.")
    arrows = {
        ends: "\n".join(f"{short(it.type, 24)}  {it.relationships:,}" for it in own.itertuples())
        for ends, own in summary.relationships.groupby(["source", "target"])
    }
    joined = nx.Graph()
    joined.add_nodes_from(summary.labels["label"])
    joined.add_edges_from(arrows)
    hops = dict(nx.shortest_path_length(joined))
    apart = {one: {other: hops[one].get(other, 2.5) for other in joined} for one in joined}
    at = nx.kamada_kawai_layout(joined, dist=apart)
    side = 1.5 + 1.7 * len(joined) ** 0.5
    figure = new_figure("Labels and relationship types", 1.7 * side, side)
    axes = figure.add_subplot(xlim=(-1.3, 1.3), ylim=(-1.25, 1.25))
    axes.set_axis_off()
    small = styled(ha="center", va="center", fontsize=8, color=QUIET, bbox=_PAPER)
    box = {"boxstyle": "round,pad=0.6", "facecolor": VISITED, "edgecolor": "none"}
    label_style = styled(ha="center", va="center", color="white", weight="bold", bbox=box)
    boxes = {
        it.label: axes.annotate(f"{short(it.label, 24)}\n{it.nodes:,}", at[it.label], **label_style)
        for it in summary.labels.itertuples()
    }
    for (source, target), text in arrows.items():
        if source == target:
            side = 1 if at[source][1] >= 0 else -1
            loops = "\n".join(f"↻ {line}" for line in text.splitlines())
            style = styled(**small | {"va": "bottom" if side > 0 else "top"})
            axes.annotate(loops, at[source], (0, 23 * side), textcoords="offset points", **style)
            continue
        ends = {"patchA": boxes[source].get_bbox_patch(), "patchB": boxes[target].get_bbox_patch()}
        line = {"arrowstyle": "-|>", "color": QUIET, **ends}
        axes.annotate("", at[target], at[source], arrowprops=line, zorder=4)
        part = 0.33 if (target, source) in arrows else 0.5
        middle = np.average([at[source], at[target]], 0, [1 - part, part])
        axes.annotate(text, tuple(middle), zorder=5, **small)
    return figure
