"""A trained model, as users call it."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphrec.data.ids import Id, Ids, id_text
from graphrec.data.snapshot import Snapshot
from graphrec.errors import InputError
from graphrec.inputs import Input, read_position, read_time
from graphrec.kernels.arrays import Bools, Floats
from graphrec.pipeline import asking, places
from graphrec.pipeline.audience import AudienceFinder
from graphrec.pipeline.candidates import Pool
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.filters import Names, listed, passing
from graphrec.pipeline.lists import Lister
from graphrec.runtime.limits import checked_k
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.store import kept
from graphrec.store.trained import Trained

if TYPE_CHECKING:
    from graphrec.db.read.path_reader import PathReader

_ROWS_PER_PAGE = 50_000


class Model:
    """With an open graph it reads each user's history live. Without, it uses its own copy."""

    def __init__(self, trained: Trained, graph: "PathReader | None" = None) -> None:
        self.trained, self._graph = trained, graph
        snapshot = trained.snapshot
        self._network = Network(snapshot, self.report["settings"]["seed"])
        self._everyone = Query.everyone(snapshot)
        self._evidence = Evidence(self._network, trained.privacy)
        eligible = snapshot.places.eligible
        self._pool = Pool(eligible & ~trained.privacy.home, eligible)

    @property
    def report(self) -> dict[str, Any]:
        """The settings, the size of the data and the validation figures, ready for JSON."""
        return self.trained.report

    @property
    def id(self) -> str:
        return str(self.report["id"])

    @property
    def snapshot(self) -> Snapshot:
        """The graph as it stood at training."""
        return self.trained.snapshot

    @property
    def database(self) -> str:
        return self.snapshot.database

    @property
    def users(self) -> Ids:
        return self.snapshot.users

    @property
    def opted_out(self) -> Bools:
        return self.snapshot.opted_out

    @property
    def graph(self) -> "PathReader | None":
        """The graph that histories are read from, while it is open."""
        return self._graph if self._graph and not self._graph.runner.closed else None

    def using(self, graph: "PathReader | None") -> "Model":
        """The same model over another connection, or over none."""
        other = copy(self)
        other._graph = graph
        return other

    def save(self, path: str | Path) -> None:
        self.trained.save(path)

    def recommend(
        self,
        user: Names | None = None,
        k: int = 10,
        *,
        all: bool = False,
        history: "Input | None" = None,
        at: object = None,
        near: str | tuple[float, float] | None = None,
        within: float | None = None,
        category: Names | None = None,
        exclude: Names = (),
        only: Any = None,
        revisits: bool = False,
        reasons: bool = False,
        explain: bool = False,
    ) -> pd.DataFrame:
        """`user, rank, poi, score, name, category, source`: the `k` best new places of each user.

        user: one id or many. `all=True` means every user who has not opted out.
        history: `poi, time` rows of a visitor, or with `user`, that user's check-ins since
            training. The database is then not asked.
        at, near: when and where. They change the ranking, and the history ends before `at`.
        within, category, exclude, only: filters, in km from `near`, by category and those
            below it, by POIs to leave out, and by the POIs (or a file of them) to choose from.
        revisits: also list places where the user has been.
        reasons: add the `reason` to show the user. `explain` adds `shares` and `instances` too.
        """
        graph = self.graph if history is None else None
        servable = graph.servable if graph else None
        lister = Lister(
            self.trained.engine, self._evidence, servable, checked_k(k), reasons, explain
        )
        users, moment = self._asked(user, all, history), self._moment(at, near)
        pool = self._pool if revisits else Pool(self._pool.new)
        if (
            mask := passing(self._network, moment.position, within, category, exclude, only)
        ) is not None:
            pool = pool.narrowed(mask)
        pages = []
        for some in _pages(users, k):
            query = asking.query(self._everyone, some, graph)
            query = moment.apply(query if history is None else asking.with_history(query, history))
            pages.append(lister.table(query, pool, some))
        return pages[0] if len(pages) == 1 else pd.concat(pages, ignore_index=True)

    def recommend_all(self, k: int = 10, **options: Any) -> Iterator[pd.DataFrame]:
        """`recommend(all=True)` a page at a time, so that memory stays bounded."""
        for users in _pages(self._asked(None, True, None), checked_k(k)):
            yield self.recommend(users, k, **options)

    def audience(
        self, poi: Id, k: int = 100, *, slot: str | None = None, holdout: float = 0, seed: int = 0
    ) -> pd.DataFrame:
        """`user, rank, score, reason, group`: who is most likely to come for the first time.

        slot: rank for visits in one time slot.
        holdout: the part of the list to mark as `control`, at random by `seed`.
        """
        finder = AudienceFinder(
            self.trained.engine, self._evidence, self._everyone, self._pool.new, self.graph
        )
        return finder.find(id_text(poi), checked_k(k), slot, holdout, seed)

    def weights(self) -> pd.DataFrame:
        """`ranker, signal, path, kept, importance`: what the lasso kept, and what each is worth."""
        rows = [
            (ranker, name, self.report["paths"].get(name, ""), part > 0, part)
            for ranker, report in self.report["rankers"].items()
            if report["served"]
            for name, part in sorted(report["importance"].items(), key=lambda it: -it[1])
        ]
        return pd.DataFrame(rows, columns=["ranker", "signal", "path", "kept", "importance"])

    def similar_places(self, k: int = 10) -> pd.DataFrame:
        """`poi, rank, similar, score`: each place's PathSim peers along `P-U-P`."""
        return places.similar(self._network, self._pool.new, checked_k(k))

    def place_vectors(self) -> tuple[list[str], Floats]:
        """The ids of the places that have visitors, and their SVD++ factors."""
        return places.vectors(self._network, self._pool.new)

    def _asked(self, user: Names | None, everyone: bool, history: "Input | None") -> list[str]:
        if everyone:
            if user is not None or history is not None:
                raise InputError("Ask either for all users or for some, not for both.")
            known = self.users.values[~self.opted_out]
            return list(known[self.graph.reachable(list(known))] if self.graph else known)
        if user is None and history is None:
            raise InputError("Name a user, give a history, or ask for all users.")
        users = [""] if user is None else list(dict.fromkeys(listed(user)))
        if history is not None and len(users) != 1:
            raise InputError("A history belongs to one user. Name one, or none for a visitor.")
        return users

    def _moment(self, at: object, near: str | tuple[float, float] | None) -> asking.Moment:
        if at is not None and not self.report["data"]["timed_visits"]:
            raise InputError("The model's visits have no times, so `at` means nothing. Omit it.")
        if near is not None and not self.report["data"]["located_places"]:
            raise InputError("The model's places have no coordinates. Load some, or omit `near`.")
        time = None if at is None else read_time(at)
        position = None if near is None else read_position(near)
        return asking.Moment(time, position, self._network.usual_zone if time else "")


def _pages(users: list[str], k: int) -> list[list[str]]:
    size = _ROWS_PER_PAGE // k
    return [users[start : start + size] for start in range(0, max(len(users), 1), size)]


def load_model(source: str | Path | None = None, graph: "PathReader | None" = None) -> Model:
    """The model trained last in a home folder, or the one in a file.

    With the graph that it was trained on, it serves live histories.
    """
    source = source or (graph.home if graph else None)
    is_file = source is not None and (Path(source).is_file() or Path(source).suffix == kept.SUFFIX)
    trained = Trained.load(source if source and is_file else kept.current(source))
    if graph and graph.database_id() != trained.snapshot.database:
        graph.progress.note(
            "The model was trained on another database, so it uses its own histories."
        )
        return Model(trained)
    return Model(trained, graph)
