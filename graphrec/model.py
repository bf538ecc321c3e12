"""A trained model, as users call it."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphrec.data.ids import Id, Ids, id_text
from graphrec.data.snapshot import Snapshot
from graphrec.db.mapping.schema import MAPPING_FILE, Schema
from graphrec.errors import ModelError
from graphrec.kernels.arrays import Bools, Floats
from graphrec.pipeline import places
from graphrec.pipeline.allowed import listed
from graphrec.pipeline.audience import AudienceFinder
from graphrec.pipeline.evidence import Evidence
from graphrec.pipeline.history import HistorySource, LiveHistories
from graphrec.pipeline.lists import Pipeline
from graphrec.pipeline.locality import Locality
from graphrec.pipeline.publishing import PublicLists
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.request import ListRequest, Names, list_options
from graphrec.pipeline.search import reranked
from graphrec.runtime.display import Display
from graphrec.runtime.limits import checked_k
from graphrec.runtime.signatures import taking, with_keywords
from graphrec.store import kept
from graphrec.store.report import Report
from graphrec.store.saved import SavedModel
from graphrec.store.served import PlaceFollower

if TYPE_CHECKING:
    from graphrec.db.read.path_reader import PathReader
    from graphrec.inputs import Input


class Model:
    """With an open graph it reads each user's history live. Without, it uses its own copy."""

    def __init__(self, trained: SavedModel, graph: "PathReader | None" = None) -> None:
        self._graph, self._follower = graph, PlaceFollower(trained)
        self._served = self._follower.latest

    def __repr__(self) -> str:
        data, histories = self.report.data, "live" if self.graph else "stored"
        return (
            f"<Model {self.id}: {self.report.model}, {data.users:,} users, {data.places:,} places, "
            f"{histories} histories>"
        )

    def _repr_html_(self) -> str:
        report, weights = self.report, self.weights()
        sentences = [f"It was trained at {report.trained_at}, on {report.data.visits:,} visits."]
        if checked := report.validation:
            sentences.append(
                f"On {checked.cases:,} validation cases, its Recall@10 for new places is "
                f"{checked.recall:.3f}, against {checked.popularity:.3f} for popularity."
            )
        tables = {
            f"The strongest signals of {name}": own[["signal", "path", "importance"]].head(8)
            for name, own in weights[weights["kept"].astype(bool)].groupby("ranker", sort=False)
        }
        return Display(repr(self).strip("<>"), sentences, tables).html()

    @property
    def trained(self) -> SavedModel:
        return self._served.trained

    @property
    def generation(self) -> int:
        """Moves whenever the model takes in new places or changed attributes."""
        return self._follower.latest.generation

    @property
    def report(self) -> Report:
        """The settings, the size of the data and the validation figures."""
        return self.trained.report

    @property
    def id(self) -> str:
        return self.report.id

    @property
    def snapshot(self) -> Snapshot:
        """The graph as it stood at training, with the places that it has gained since."""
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

    @property
    def histories(self) -> HistorySource:
        """The open graph, or else the model's own copy of it."""
        return self._stages[0]

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(*self._stages, (self.report.mapping or {}).get("screens", {}))

    def follow(self, *requests: ListRequest) -> None:
        """Take in the places that have opened. Each question that reads places starts with this."""
        by_attributes = any(map(_picks_places, requests))
        graph, follower = self.graph, self._follower
        self._served = (
            follower.follow(graph, by_attributes=by_attributes) if graph else follower.latest
        )

    def refresh(self) -> None:
        """Read all places, and who has opted out, so that it is known during an outage too."""
        if graph := self.graph:
            self._served = self._follower.read(graph)
        self.histories.active(np.arange(len(self.users)))
        self.histories.listable(np.arange(len(self.snapshot.pois)))

    def using(self, graph: "PathReader | None") -> "Model":
        """The same model over another connection, or over none."""
        other = copy(self)
        other._graph, other._served = graph, self._follower.latest
        return other

    def save(self, path: str | Path) -> None:
        self._follower.trained.save(path)

    @taking(ListRequest)
    def recommend(self, request: ListRequest) -> pd.DataFrame:
        """`user, rank, poi, score, name, category, source`: the `k` best new places of each user.

        user: one id or many. `all=True` means every user who has not opted out.
        history: `poi, time` rows of a visitor, or with `user`, that user's check-ins since
            training. A `rating` column is read as `load` reads it.
        screen: start from the options under `[screens.NAME]` in the mapping.
        at, near: when and where. They change the ranking, and the history ends before `at`.
        within, category, where, open, exclude, only: filters, in km from `near`, by category and
            those below it, by conditions such as `price<=2`, by opening hours, by POIs to leave
            out, and by the POIs (or a file of them) to choose from.
        like, taste: places like this one, or for someone who picked these categories. Neither
            needs a user.
        together: one list for all the users, under the name of the first.
        offset: skip so many ranks. A request has one order, whatever `k` is.
        max_per, boost, rotate: cap each ten ranks, as in `{"Chain": 2}`; multiply some places'
            odds, as in `"sponsored=true:3"`; and vary near ties by a key, such as the date.
        revisits: also list places where the user has been, in the ranker's own order.
        raw: the ranker's own order, with everyday and sensitive places included.
        reasons: add the `reason` to show the user. `explain` adds `shares` and `instances` too.
        """
        pages = list(self._lists(request))
        return pages[0] if len(pages) == 1 else pd.concat(pages, ignore_index=True)

    @with_keywords(ListRequest, without=("user", "all", "history"))
    def recommend_all(self, k: int | None = None, **options: Any) -> Iterator[pd.DataFrame]:
        """`recommend(all=True)` a page at a time, so that memory stays bounded."""
        return self._lists(ListRequest(k=k, all=True, **options))

    def rerank(
        self, user: Id | None, pois: Names, *, history: "Input | None" = None, **options: Any
    ) -> pd.DataFrame:
        """The columns of `recommend`, and `known`: each of these places once, the best first.

        A place that the model does not know, or may not show, comes last and is not `known`.
        The options are `at`, `near`, `boost`, `revisits`, `reasons` and `explain`.
        """
        request = ListRequest("" if user is None else user, history=history, **options)
        self.follow(request)
        return reranked(self.pipeline, request, listed(pois))

    def audience(
        self, poi: Id, k: int = 100, *, slot: str | None = None, holdout: float = 0, seed: int = 0
    ) -> pd.DataFrame:
        """`user, rank, score, reason, group`: who is most likely to come for the first time.

        slot: rank for visits in one time slot.
        holdout: the part of the list to mark as `control`, at random by `seed`.
        """
        if self.report.model != "path-fm":
            raise ModelError("An audience needs chances, which latent-fm lacks. Train path-fm.")
        self.follow()
        finder = AudienceFinder(*self._stages, self._served.stored.everyone)
        return finder.find(id_text(poi), checked_k(k), slot, holdout, seed)

    def public_lists(self, k: int | None = None, /, **options: Any) -> PublicLists:
        """What `graph.publish` writes."""
        self.follow(request := ListRequest(k=k, **options))
        return PublicLists.of(self.pipeline, request)

    def privacy_notes(self) -> list[str]:
        """Sentences on the places that are set aside as homes, sensitive or everyday."""
        return self.trained.privacy.notes()

    def weights(self) -> pd.DataFrame:
        """`ranker, signal, path, kept, importance`: what the lasso kept, and what each is worth."""
        rows = [
            (ranker, name, self.report.paths.get(name, ""), part > 0, part)
            for ranker, report in self.report.rankers.items()
            if report.served
            for name, part in sorted(report.importance.items(), key=lambda it: -it[1])
        ]
        return pd.DataFrame(rows, columns=["ranker", "signal", "path", "kept", "importance"])

    def similar_places(self, k: int = 10) -> pd.DataFrame:
        """`poi, rank, similar, score`: for every place, the list that `like` gives."""
        self.follow()
        _, ranker, evidence, locality = self._stages
        return places.similar(ranker, evidence, locality.reach_km, self._shown(), checked_k(k))

    def place_vectors(self) -> tuple[list[str], Floats]:
        """The ids of the places that have visitors, and their SVD++ factors."""
        return places.vectors(self._served.network, self._shown())

    def _lists(self, request: ListRequest) -> Iterator[pd.DataFrame]:
        self.follow(request)
        return self.pipeline.lists(request)

    def _shown(self) -> Bools:
        shown = self.snapshot.places.eligible & ~self.trained.privacy.sensitive
        shown[shown] = self.histories.listable(np.flatnonzero(shown))
        return shown

    @property
    def _stages(self) -> tuple[HistorySource, Ranker, Evidence, Locality]:
        served, graph = self._served, self.graph
        source = LiveHistories(graph, served.stored) if graph else served.stored
        return source, served.trained.ranker, served.evidence, served.locality


def _picks_places(request: ListRequest) -> bool:
    plain = ("at", "near", "offset", "rotate", "together", "revisits", "raw", "reasons", "explain")
    return any(
        getattr(request, it.name) is not it.default for it in list_options() if it.name not in plain
    )


def load_model(
    source: str | Path | None = None,
    graph: "PathReader | None" = None,
    *,
    mapping: Schema | str | Path | None = None,
    verify: bool = False,
) -> Model:
    """The model trained last in a home folder, or the one in a file.

    With the graph that it was trained on, it serves live histories. It obeys today's mapping:
    the graph's, or else `mapping`, or else graphrec.toml if there is one. `verify` compares
    the checksums even of a file that is too large for that to be quick.
    """
    trained = kept.load(source, graph, verify=verify)
    if graph and graph.database_id() != trained.snapshot.database:
        graph.progress.note(
            "The model was trained on another database, so it uses its own histories."
        )
        graph = None
    if current := (graph.schema if graph else mapping or (MAPPING_FILE.exists() and MAPPING_FILE)):
        trained = trained.under(current if isinstance(current, Schema) else Schema.read(current))
    return Model(trained, graph)
