"""An evaluation as one HTML page, with no script and nothing to fetch."""

from html import escape
from importlib.resources import files
from string import Template
from typing import Protocol

import pandas as pd

from graphrec.evaluation import plots
from graphrec.evaluation.metrics import EVERYONE, NEW_PLACES, NEXT_VISITS
from graphrec.store.report import Report, ScorerReport

_QUESTIONS = {
    NEW_PLACES: "From a user's earlier visits, list the places that they will go to for the first "
    "time.",
    NEXT_VISITS: "From a user's earlier visits and the time, say where the next check-in is. It "
    "may be a place where they have been.",
}
_RANKERS = {
    "new_places": NEW_PLACES,
    "next_new": "here and now, new places",
    "next_any": "here and now, any place",
    "newcomers": "users without visits",
    "unvisited_places": "places without visits",
}
_HEADINGS = {"ndcg": "NDCG", "mrr": "MRR", "hit_rate": "hit rate", "novelty": "novelty, bits"}
_LIST_COLUMNS = {
    "recall": ("recall", "{:.4f}"),
    "outings_recall": ("recall on outings", "{:.4f}"),
    "everyday": ("everyday rows", "{:.1%}"),
    "overlap": ("overlap", "{:.2f}"),
    "coverage": ("coverage", "{:.1%}"),
    "top_share": ("top place's share", "{:.1%}"),
    "categories": ("categories a list", "{:.1f}"),
}


class Figures(Protocol):
    """What the page shows of an `Evaluation`."""

    @property
    def table(self) -> pd.DataFrame: ...
    @property
    def lists(self) -> pd.DataFrame: ...
    @property
    def k(self) -> int: ...
    @property
    def trained_visits(self) -> int: ...
    @property
    def held_visits(self) -> int: ...
    @property
    def reports(self) -> dict[str, Report]: ...
    def setting(self) -> str: ...
    def summary(self) -> pd.DataFrame: ...
    def verdicts(self) -> list[str]: ...


def readable_lists(lists: pd.DataFrame) -> pd.DataFrame:
    """`Evaluation.lists` as text, under headings in words."""
    texts = {title: lists[it].map(form.format) for it, (title, form) in _LIST_COLUMNS.items()}
    return lists[["model", "list"]].assign(**texts)


def page(evaluation: Figures) -> str:
    sections = [_task(evaluation, task) for task in evaluation.table["task"].unique()]
    sections[1:1] = [_lists(evaluation.lists)] if len(evaluation.lists) else []
    sections += [
        _ranker(model, ranker, report)
        for model, trained in evaluation.reports.items()
        for ranker, report in trained.rankers.items()
    ]
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return Template(template).substitute(
        trained=f"{evaluation.trained_visits:,}",
        held=f"{evaluation.held_visits:,}",
        k=evaluation.k,
        setting=escape(evaluation.setting()),
        verdicts="".join(f"<li>{escape(line)}</li>" for line in evaluation.verdicts()),
        sections="\n".join(sections),
    )


def _task(evaluation: Figures, task: str) -> str:
    rows, k = evaluation.table.query("task == @task"), evaluation.k
    is_overall = rows["activity"] == EVERYONE
    by_activity = {
        f"Users with {band} ({own['cases'].iloc[0]:,} cases)": _bars(own, "recall")
        for band, own in rows[~is_overall].groupby("activity", sort=False)
    }
    side_by_side = {
        f"{label}@{k}": _bars(rows[is_overall], metric)
        for metric, label in (
            ("recall", "Recall"),
            ("ndcg", "NDCG"),
            ("mrr", "MRR"),
            ("precision", "Precision"),
        )
    }
    figures = [_figure("The models side by side", plots.bars(side_by_side))]
    if by_activity:
        figures.append(_figure(f"Recall@{k} by activity before the test", plots.bars(by_activity)))
    summary = evaluation.summary().loc[rows.index].drop(columns="task").rename(columns=_HEADINGS)
    summary.insert(4, "gap to the best baseline", rows["gain"].map("{:+.4f}".format))
    overall, banded = (
        part.to_html(index=False, border=0, float_format="{:.3f}".format)
        for part in (summary[is_overall].drop(columns="activity"), summary[~is_overall])
    )
    details = f"<details><summary>The figures by activity</summary>{banded}</details>"
    return (
        f"<h2>{task.capitalize()}</h2><p>{_QUESTIONS[task]}</p>{_grid(figures)}"
        f'<div class="tables">{overall}{details * bool(by_activity)}</div>'
    )


def _lists(lists: pd.DataFrame) -> str:
    table = readable_lists(lists).to_html(index=False, border=0)
    return (
        "<h2>The lists that users get</h2><p>The figures above are for the raw list, which is the "
        "ranker's own order. The default list leaves out everyday and sensitive places, so it is "
        "best judged on outings: the visits to all other places. Overlap is the mean number of "
        "places that two users' lists share, and the top place is the one that is in the most "
        f'lists.</p><div class="tables">{table}</div>'
    )


def _ranker(model: str, ranker: str, report: ScorerReport) -> str:
    weights = sorted(report.importance.items(), key=lambda item: -item[1])
    kept = [plots.Bar(name, part, model) for name, part in weights if part > 0]
    left, right = [], []
    if kept:
        note = "Each path's or signal's part in how far a user's scores lie apart."
        if dropped := [name for name, part in weights if part == 0]:
            note += f" The lasso removed: {', '.join(dropped)}."
        left.append(_figure("Path weights", plots.bars({"": kept}, ".1%"), note))
    if path := report.lasso:
        points = [(point.kept, point.recall) for point in path]
        chosen = [point.chosen for point in path].index(True)
        plot = plots.line(points, "paths and signals kept", "validation Recall@10", model, chosen)
        right.append(_figure("The lasso's path", plot, "The ring marks the chosen penalty."))
    epochs = [(epoch.passes, epoch.objective) for epoch in report.convergence]
    plot = plots.line(epochs, "passes over the data", "loss plus penalty", model)
    right.append(_figure("Convergence of SVRG++", plot, "The last fit. Each point is an epoch."))
    unused = "<p>It did not beat the best simple model on validation data, so that was served.</p>"
    return (
        f"<h2>What {model} learnt: {_RANKERS.get(ranker, ranker)}</h2>"
        + unused * (not report.served)
        + _grid([*left, f"<div>{''.join(right)}</div>"])
    )


def _bars(rows: pd.DataFrame, metric: str) -> list[plots.Bar]:
    columns = rows[["model", metric, f"{metric}_low", f"{metric}_high"]].itertuples(index=False)
    return [
        plots.Bar(model, value, model, None if pd.isna(low) else (low, high))
        for model, value, low, high in columns
    ]


def _figure(title: str, plot: str, note: str = "") -> str:
    return f"<figure><figcaption>{escape(title)}</figcaption>{plot}<p>{escape(note)}</p></figure>"


def _grid(figures: list[str]) -> str:
    return f'<div class="figures">{"".join(figures)}</div>'
