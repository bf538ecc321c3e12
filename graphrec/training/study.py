"""Fill the training tables from one fold, with one signal in memory at a time."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from graphrec.kernels.arrays import Bools, Floats, Ints
from graphrec.kernels.rows import Rows
from graphrec.pipeline.retrieval import AllowedItems, PopularityFallback, Voting
from graphrec.pipeline.scorers import raw_features
from graphrec.runtime.parallel import across, side_by_side
from graphrec.runtime.progress import Progress
from graphrec.runtime.spill import Spill, release_pages, trim_heap
from graphrec.signals.network import Network
from graphrec.signals.query import Query
from graphrec.signals.signal import Signal, SignalSpec, batches, fit_batch, joined
from graphrec.training.queries import LabelledQueries
from graphrec.training.table import K, Targets, TrainingTable, recall

_BLOCK = 64
_HEAD = 24
_TAIL_EVERY = 3

Features = dict[str, Floats]
"""By a signal's key, [rows of the table, its features]."""


class FoldCases(NamedTuple):
    """What one fold has for one table."""

    table: TrainingTable
    cases: LabelledQueries
    validates: Bools
    allowed: AllowedItems


class _Asked(NamedTuple):
    """Workers get these as one input, since the queries refer to the network's snapshot."""

    network: Network
    keys: list[set[str]]
    """By table, the signals that it takes."""
    queries: list[list[Query]]
    """By table and block."""


class _Candidates(NamedTuple):
    rows: Rows
    kept: Bools
    """Which of them become rows of the table."""


def study_fold(
    network: Network, parts: Sequence[FoldCases], progress: Progress, description: str
) -> None:
    """The signals that vote choose the candidates. Each other one is fitted, asked and dropped."""
    parts = [part for part in parts if len(part.cases)]
    specs = {spec.key: spec for part in parts for spec in part.table.specs}.values()
    with progress.task(description, len(specs)) as advance:
        asked = _Asked(
            network,
            [{spec.key for spec in part.table.specs} for part in parts],
            [[part.cases.query(block) for block in _blocks(part.cases)] for part in parts],
        )
        voting, others = (batches(it for it in specs if bool(it.vote) == v) for v in (True, False))

        def done(batch: Sequence[SignalSpec]) -> None:
            advance(len(batch))

        signals = joined(across(_fit, [asked], voting, done, Spill().hold))
        retrieved = [
            _retrieve(network, signals, *it) for it in zip(parts, asked.queries, strict=True)
        ]
        del signals
        release_pages()
        trim_heap()

        def keep(found: list[Features]) -> list[Features]:
            return [part.table.spill.hold(it) for part, it in zip(parts, found, strict=True)]

        candidates = [own for own, _, _ in retrieved]
        described = across(_describe, [asked, candidates], others, done, keep)
        for at, (part, (_, labels, features)) in enumerate(zip(parts, retrieved, strict=True)):
            part.table.add(labels, joined([features, *(it[at] for it in described)]))


def _blocks(cases: LabelledQueries) -> list[Ints]:
    return [np.arange(at, min(at + _BLOCK, len(cases))) for at in range(0, len(cases), _BLOCK)]


def _fit(asked: _Asked, batch: Sequence[SignalSpec]) -> dict[str, Signal]:
    return fit_batch(asked.network, batch)


def _retrieve(
    network: Network, signals: Mapping[str, Signal], part: FoldCases, queries: list[Query]
) -> tuple[list[_Candidates], Targets, Features]:
    """Each block's candidates, which of them are right, and the voting signals' features."""
    table, allowed = part.table, part.allowed
    fallback = PopularityFallback.of(network.visitors)
    voting = Voting(table.retrievers, signals, fallback, table.size)

    def study(at: int) -> tuple[_Candidates, Targets, Features]:
        query, answers = queries[at].branch(), part.cases.answers.take(blocks[at])
        popular = fallback.retrieve(query, AllowedItems(allowed.new), K)
        proposed = voting.retrieve(query, allowed, table.size)
        candidates, labels = _labelled(proposed, answers, part.validates[blocks[at]], popular)
        own = {it.key: _features(it, signals[it.key], query, candidates) for it in table.retrievers}
        return candidates, labels, own

    blocks = _blocks(part.cases)
    candidates, labels, features = zip(*side_by_side(study, range(len(blocks))), strict=True)
    whole = {it.key: np.concatenate([own[it.key] for own in features]) for it in table.retrievers}
    return list(candidates), Targets.joined(labels), table.spill.hold(whole)


def _labelled(
    proposed: Rows, answers: Rows, validates: Bools, popular: Rows
) -> tuple[_Candidates, Targets]:
    right = proposed.within(answers)
    answered = (proposed.sums(right) > 0)[proposed.owners]
    candidates, right = proposed.where(answered), right[answered]
    owners = candidates.owners
    # Far down the candidates, a few wrong answers can stand for the rest.
    thinned = ~right & ~validates[owners]
    thinned[candidates.best(_HEAD)] = False
    kept = ~thinned | ((np.arange(len(owners)) + owners) % _TAIL_EVERY == 0)
    return _Candidates(candidates, kept), Targets(
        poi=candidates.columns[kept],
        target=(right / answers.lengths[owners])[kept].astype(np.float32),
        log_weight=(thinned[kept] * np.log(_TAIL_EVERY)).astype(np.float32),
        length=candidates.where(kept).lengths,
        validates=validates,
        popular_recall=recall(popular, answers),
    )


def _describe(
    asked: _Asked, candidates: list[list[_Candidates]], batch: Sequence[SignalSpec]
) -> list[Features]:
    """Each table's features of these signals."""
    found: list[Features] = [{} for _ in asked.keys]
    for spec in batch:
        describe = partial(_features, spec, spec.fit(asked.network))
        release_pages()
        for own, keys, queries, blocks in zip(found, *asked[1:], candidates, strict=True):
            if spec.key in keys:
                own[spec.key] = np.concatenate([*map(describe, map(Query.branch, queries), blocks)])
        del describe
        release_pages()
    return found


def _features(spec: SignalSpec, signal: Signal, query: Query, candidates: _Candidates) -> Floats:
    return raw_features([spec], {spec.key: signal}, query, candidates.rows)[0][candidates.kept]
