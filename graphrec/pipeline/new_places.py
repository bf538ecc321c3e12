"""A ranker for the places as they are now, with no training."""

from dataclasses import replace

from graphrec.data.snapshot import Snapshot
from graphrec.pipeline.latent_fm import LatentFM
from graphrec.pipeline.ranker import Ranker
from graphrec.pipeline.retrieval import PopularityFallback
from graphrec.pipeline.scorers import Scorer
from graphrec.signals.extension import Renumbered, Renumbering, is_collaborative
from graphrec.signals.imputed_svd import ImputedSVD
from graphrec.signals.network import Network
from graphrec.signals.signal import Signal, fit_signals


def extended(ranker: Ranker, trained_on: Snapshot, network: Network) -> Ranker:
    """Signals of category, attributes and position are fitted again, and the others stay."""
    rows = Renumbering.between(trained_on, network.snapshot)
    imputed: dict[str, Signal] = {
        key: it.over(network, rows.earlier)
        for key, it in ranker.signals.items()
        if isinstance(it, ImputedSVD)
    }
    specs = [it for own in ranker.scorers.values() for it in own.uses if it.key not in imputed]
    again = fit_signals((spec for spec in specs if not is_collaborative(spec, network)), network)
    return replace(
        ranker,
        signals={key: Renumbered(it, rows) for key, it in ranker.signals.items()} | imputed | again,
        scorers={name: _scorer(it, rows, network) for name, it in ranker.scorers.items()},
        fallback=PopularityFallback.of(network.visitors),
    )


def _scorer(scorer: Scorer, rows: Renumbering, network: Network) -> Scorer:
    """`latent-fm` treats a new place as it treats any with too few visitors."""
    if not isinstance(scorer, LatentFM):
        return scorer.refit(network)
    # A new place takes the last row for a moment. Fitting again blanks it, since it has no crowd.
    models = tuple(
        replace(it, bias=it.bias[rows.earlier], q=it.q[rows.earlier], y=it.y[rows.earlier])
        for it in scorer.models
    )
    return replace(scorer, models=models).refit(network)
