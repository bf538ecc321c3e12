"""Lists that may be written into the graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from graphrec.errors import InputError
from graphrec.pipeline.criteria import Criteria
from graphrec.pipeline.lists import Pipeline
from graphrec.pipeline.request import ListRequest

_REFUSED = {
    "raw": "which holds sensitive places",
    "explain": "which names people",
    "together": "which is for a group",
}


@dataclass(frozen=True, eq=False)
class PublicLists:
    """No sensitive place is in them, even where the request names one."""

    pipeline: Pipeline
    criteria: Criteria

    @classmethod
    def of(cls, pipeline: Pipeline, request: ListRequest) -> "PublicLists":
        criteria = pipeline.criteria(replace(request, reasons=True))
        for name, why in _REFUSED.items():
            if getattr(criteria.request, name):
                raise InputError(f"`publish` cannot write a list with `{name}`, {why}. Omit it.")
        if criteria.request.offset:
            raise InputError("A published list starts at rank 1. Omit `offset`, and raise k.")
        if criteria.ignored:
            raise InputError(
                f"The model has no place {criteria.ignored[0][:200]!r}. Check `exclude` and `only`."
            )
        allowed = criteria.listing.allowed.narrowed(~pipeline.evidence.privacy.sensitive)
        return cls(pipeline, replace(criteria, listing=replace(criteria.listing, allowed=allowed)))

    @property
    def k(self) -> int:
        return self.criteria.request.length

    def rows(self, users: Sequence[str]) -> pd.DataFrame:
        """`user, poi, score, reason`, and `boosted` if any can be."""
        pipeline = self.pipeline
        table = pipeline.frame(pipeline.answer(*pipeline.asked(self.criteria, users), users), users)
        return table.filter(["user", "poi", "score", "reason", "boosted"])
