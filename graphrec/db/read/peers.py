"""One node's PathSim peers, counted in Cypher."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import pandas as pd

from graphrec.data.ids import Id, id_text
from graphrec.db.read.compiler import Statement
from graphrec.db.read.counting import MAX_FOLLOWED, Counting
from graphrec.db.read.hub_peers import hub_scores
from graphrec.db.read.naming import LEFT_OUT
from graphrec.db.read.peer_filters import Conditions, Position, close_by, eligibility, meeting
from graphrec.paths.pathsim import check_symmetric
from graphrec.paths.shape import spell

_SPARE = 20
_GROWTH = 8


class PeersOf:
    def __init__(
        self,
        counting: Counting,
        wanted: str,
        limit: float = MAX_FOLLOWED,
    ) -> None:
        check_symmetric(counting.path)
        self.counting, self.naming = counting, counting.naming(counting.first)
        self.source = counting.find(counting.first, wanted)
        counting.check_round_trips(self.source, limit)
        eligible, self.hidden = eligibility(counting)
        self.filter = self.naming.consents("peer") & eligible
        self.asked: list[str] = []
        """The filters that the question added, in words."""

    def narrowed(
        self, where: Conditions, within: float | None, near: Position | None, exclude: Iterable[Id]
    ) -> Self:
        excluded = [id_text(id) for id in ([exclude] if isinstance(exclude, str) else exclude)]
        conditions = meeting(self.counting, where)
        distance = close_by(self.counting, self.source, within, near)
        self.filter &= conditions & distance
        self.hidden += excluded
        given = {
            "the conditions": conditions.text != "true",
            f"the distance of {within} km": within,
            "`exclude`": excluded,
        }
        self.asked = [name for name, is_given in given.items() if is_given]
        return self

    def best(self, k: int) -> pd.DataFrame:
        scores, names = self._finalists(k)
        ids = [id for id in scores if id in names][:k]
        frame = pd.DataFrame(
            {
                "id": pd.array(ids, dtype="str"),
                "rank": np.arange(1, len(ids) + 1),
                "score": np.array([scores[id] for id in ids], dtype=np.float64),
            }
        )
        if self.naming.name:
            frame["name"] = pd.array([names[id] for id in ids], dtype="str")
        return frame if ids else self.counting.explained(frame, self._why_none())

    def pasted(self, k: int) -> Statement:
        """Cypher cannot tell a home, so the query lists those that it would return."""
        scores, names = self._finalists(k)
        self.hidden += [id for id in scores if id not in names]
        return self._query(k)

    def _finalists(self, k: int) -> tuple[dict[str, float], dict[str, str]]:
        """The best scores, until `k` of their nodes may be shown, and the names of those."""
        wanted = k + k // 2 + _SPARE
        while True:
            scores = hub_scores(self.counting, self.source, wanted, self.filter, self.hidden) or {
                row["id"]: row["score"] for row in self.counting.rows(self._query(wanted))
            }
            if None in scores:
                self.counting.pull.list_nodes([self.counting.first])  # says whose ids are missing
            names = self.naming.shown([self.source, *scores])
            if names.pop(self.source, None) is None:
                return scores, {}
            if len(names) >= k or len(scores) < wanted:
                return scores, names
            wanted *= _GROWTH

    def _query(self, k: int) -> Statement:
        compiler = self.counting.compiler(self.source, round_trips=True)
        return compiler.similar(self.counting.path, self.source, k, self.filter, self.hidden)

    def _why_none(self) -> str:
        counting, source, path = self.counting, self.source, self.counting.path
        if not self.naming.shown([source]):
            return f"{source!r} {LEFT_OUT}"
        query = counting.compiler(source).reached(path, source, len(path.steps))
        [(reached, others)] = counting.rows(query)
        if not others:
            alone = f"{spell(path)} leads from {source!r} only back to itself."
            return (None if reached else counting.dead_end(source)) or alone
        causes = [*self.asked, "the rules on homes, opt-outs and eligible places"]
        if len(path.steps) % 2:
            causes.append("the lack of an instance back to either node")
        return (
            f"{spell(path)} leads from {source!r} to {others:,} more, but each is left out by "
            f"{' or '.join(causes)}."
        )
