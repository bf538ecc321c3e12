"""What `evaluate` returns."""

from dataclasses import dataclass

import pandas as pd

from graphrec.evaluation.metrics import METRICS
from graphrec.store.report import Report

NEW_PLACES, NEXT_VISITS = "new places", "next visits"
EVERYONE = "all"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    table: pd.DataFrame
    """`task, activity, model, cases`, each metric with `_low` and `_high`, `coverage, novelty`."""
    k: int
    trained_visits: int
    held_visits: int
    reports: dict[str, Report]
    """Each model's report on its training."""

    def __repr__(self) -> str:
        return "\n".join(self.verdicts())

    def summary(self) -> pd.DataFrame:
        """The table for reading: each metric is text, with half the width of its 95% interval."""
        table = self.table
        summary = table[["task", "activity", "model", "cases"]].copy()
        for metric in METRICS:
            margins = (table[f"{metric}_high"] - table[f"{metric}_low"]) / 2
            summary[metric] = table[metric].map("{:.4f}".format) + margins.map(" ±{:.4f}".format)
        return summary.join(table[["coverage", "novelty"]])

    def verdicts(self) -> list[str]:
        """A sentence for each model and task, from its paired interval against the baselines."""
        sentences = []
        for task, rows in self.table[self.table["activity"] == EVERYONE].groupby(
            "task", sort=False
        ):
            is_ours = rows["model"].isin(self.reports)
            rival = rows.loc[rows[~is_ours]["recall"].idxmax()]
            for ours in rows[is_ours].itertuples():
                verdict = "cannot be told apart from"
                if ours.gain_low > 0 or ours.gain_high < 0:
                    verdict = "is ahead of" if ours.gain > 0 else "is behind"
                sentences.append(
                    f"On {task}, {ours.model} {verdict} the best baseline, {rival['model']}: "
                    f"Recall@{self.k} {ours.recall:.4f} against {rival['recall']:.4f} "
                    f"(95% interval of the gap: {ours.gain_low:+.4f} to {ours.gain_high:+.4f})."
                )
        return sentences

    def html(self) -> str:
        """One self-contained page with plots. It names no user and no place."""
        from graphrec.evaluation.report import page

        return page(self)
