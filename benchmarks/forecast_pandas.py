"""The paper's window features the plain way: one pandas groupby for each day and window."""

import numpy as np

from graphrec.inputs.tables import BEHAVIORS


def pandas_features(events, pairs, day, windows):
    """What `windows.window_features` gives, for a frame of `user, item` pairs."""
    per_window = [_one_window(events, pairs, day * 24, hours) for hours in windows]
    return {name: np.stack([each[name] for each in per_window], axis=2) for name in per_window[0]}


def _one_window(events, pairs, cutoff, hours):
    inside = events[(events["hour"] < cutoff) & (events["hour"] >= cutoff - hours)]
    inside = inside.assign(day=inside["hour"] // 24)

    def counted(keys, other):
        groups = inside.groupby([*keys, "behavior"], observed=True)
        rows = pairs.set_index(keys).index
        return (
            column.unstack(fill_value=0)
            .reindex(index=rows, columns=BEHAVIORS, fill_value=0)
            .to_numpy(np.float32)
            for column in (groups["count"].sum(), groups[other].nunique())
        )

    count, days = counted(["user", "item"], "day")
    features = {"pair count": np.log1p(count), "pair days": np.log1p(days)}
    for name, other in (("user", "item"), ("item", "user")):
        total, distinct = counted([name], other)
        features[f"{name} count"] = np.log1p(total)
        features[f"{name} distinct"] = np.log1p(distinct)
        features[f"{name} mean"] = np.log1p(total / np.maximum(distinct, 1))
        features[f"share of {name}"] = count / np.maximum(total, 1)
    return features
