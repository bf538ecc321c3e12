"""What `evaluate` returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graphrec.evaluation.metrics import EVERYONE, METRICS
from graphrec.runtime.display import Display
from graphrec.store.report import Report

_SPLITS = {
    "time": "The split is by time: the latest fifth of all visits was held out.",
    "user": "The split is by user: the latest fifth of each user's visits was held out.",
    "random": "The split is at random: a fifth of the pairs of a user and a place was held out.",
    "": "The visits to test on were given apart from those to learn from.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    table: pd.DataFrame
    """`task, activity, model, cases`, each metric with `_low` and `_high`, `coverage, novelty`."""
    k: int
    trained_visits: int
    held_visits: int
    reports: dict[str, Report]
    """Each model's report on its training."""
    lists: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For new places, the lists that users get beside the raw ones, which `table` measures.

    `model, list, recall, outings_recall, everyday, overlap, coverage, top_share, categories`
    """
    split: str = ""
    """`time`, `user` or `random`, or empty for a test file."""
    data: str = ""
    """A sentence on what the models learnt from."""

    def __repr__(self) -> str:
        return "\n".join(self.verdicts())

    def _repr_html_(self) -> str:
        overall = self.summary()[self.table["activity"] == EVERYONE].drop(columns="activity")
        title = f"Lists of {self.k}, tested on {self.held_visits:,} held-out visits"
        tables = {"All users, with 95% intervals": overall, "The lists that users get": self.lists}
        tables = {name: table for name, table in tables.items() if len(table)}
        return Display(title, [self.setting(), *self.verdicts()], tables).html()

    def setting(self) -> str:
        """The data and the split, in words."""
        return f"{self.data} {_SPLITS[self.split]}".strip()

    def comparison(self) -> pd.DataFrame:
        """`task, model, recall, gap, gap_low, gap_high`: each model's recall less the first's.

        The 95% interval is paired, since every model answers the same cases.
        """
        rows = self.table[
            (self.table["activity"] == EVERYONE) & self.table["model"].isin(self.reports)
        ]
        return rows[["task", "model", "recall", "gap", "gap_low", "gap_high"]].reset_index(
            drop=True
        )

    def summary(self) -> pd.DataFrame:
        """The table for reading: each metric is text, with half the width of its 95% interval."""
        table = self.table
        summary = table[["task", "activity", "model", "cases"]].copy()
        for metric in METRICS:
            margins = (table[f"{metric}_high"] - table[f"{metric}_low"]) / 2
            texts = ["" if pd.isna(it) else f" ±{it:.4f}" for it in margins]
            summary[metric] = table[metric].map("{:.4f}".format) + texts
        return summary.join(table[["coverage", "novelty"]])

    def verdicts(self) -> list[str]:
        """A sentence for each model and task, from its paired intervals against the others."""
        sentences = []
        for task, rows in self.table[self.table["activity"] == EVERYONE].groupby(
            "task", sort=False
        ):
            is_ours = rows["model"].isin(self.reports)
            rival = rows.loc[rows[~is_ours]["recall"].idxmax()]
            for ours in rows[is_ours].itertuples():
                verdict = _verdict(ours.gain_low, ours.gain_high)
                sentences.append(
                    f"On {task}, {ours.model} {verdict} the best baseline, {rival['model']}: "
                    f"Recall@{self.k} {ours.recall:.4f} against {rival['recall']:.4f} "
                    f"({_gap(ours.gain, ours.gain_low, ours.gain_high)})."
                )
            first, *others = rows[is_ours].itertuples()
            sentences += [
                f"On {task}, {it.model} {_verdict(it.gap_low, it.gap_high)} {first.model} "
                f"({_gap(it.gap, it.gap_low, it.gap_high)})."
                for it in others
            ]
        return sentences

    def html(self) -> str:
        """One self-contained page with plots. It names no user and no place."""
        from graphrec.evaluation.report import page

        return page(self)


def _gap(gap: Any, low: Any, high: Any) -> str:
    if pd.isna(low):
        return f"a gap of {gap:+.4f}, with too few users for an interval"
    return f"a gap of {gap:+.4f}; 95% interval: {low:+.4f} to {high:+.4f}"


def _verdict(low: float, high: float) -> str:
    return "is ahead of" if low > 0 else "is behind" if high < 0 else "cannot be told apart from"
