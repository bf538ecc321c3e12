"""The peers that run in Python. Each is `fit(split, **settings) -> lists(users, k)`."""

import numpy as np
from scipy import linalg, sparse

from graphrec.data.attributes import Labels
from graphrec.data.derived import links_of
from graphrec.data.relations import IN_CATEGORY, POI
from graphrec.evaluation import baselines
from graphrec.evaluation.baselines import once, top_lists
from graphrec.runtime.parallel import thread_count


def popularity(split):
    score = baselines.popularity(split.counts)
    return _ranker(split, lambda users: score(split.counts[users]))


def rp3beta(split, **settings):
    score = baselines.RP3beta(**settings)(split.counts)
    return _ranker(split, lambda users: score(split.counts[users]))


def ease(split, penalty):
    """EASE (Steck, 2019): X·B = X - X·P / diag(P), where P is the inverse of XᵀX + penalty·I."""
    x = once(split.counts)
    if x.shape[1] <= x.shape[0]:
        inverse = _ridge_inverse(x.T @ x, penalty)
        return _ranker(split, lambda users: -(x[users] @ inverse) / np.diag(inverse))
    # With K the inverse of the smaller XXᵀ + penalty·I, X·P = K·X and P = (I - XᵀKX) / penalty.
    inverse, by_poi = _ridge_inverse(x @ x.T, penalty), x.T.tocsr()
    blocks = (by_poi[start : start + 2000] for start in range(0, x.shape[1], 2000))
    leverage = np.concatenate([block.multiply(block @ inverse).sum(axis=1) for block in blocks])
    return _ranker(split, lambda users: -(inverse[users] @ x) * penalty / (1 - leverage))


def als(split, factors, alpha, penalty):
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    confidence = sparse.csr_matrix(split.counts, copy=True)
    confidence.data = 1 + np.log(confidence.data)
    with threadpool_limits(1, "blas"):  # as implicit asks: it runs threads of its own
        model = AlternatingLeastSquares(
            factors, penalty, alpha, num_threads=thread_count(), random_state=0
        )
        model.fit(confidence, show_progress=False)
    return _ranker(split, lambda users: model.user_factors[users] @ model.item_factors.T)


def lightfm(split, components, epochs, penalty):
    """WARP, with each POI's id, categories, labels and grid cells as features."""
    from lightfm import LightFM

    features = _poi_features(split.train)
    model = LightFM(components, loss="warp", item_alpha=penalty, user_alpha=penalty, random_state=0)
    visited = sparse.coo_matrix(once(split.counts))
    model.fit(visited, item_features=features, epochs=epochs, num_threads=thread_count())
    bias, vectors = model.get_item_representations(features)
    return _ranker(split, lambda users: model.user_embeddings[users] @ vectors.T + bias)


def _ranker(split, score):
    eligible = split.train.places.eligible
    return lambda users, k: top_lists(lambda at: score(users[at]), split.seen[users], eligible, k)


def _ridge_inverse(gram, penalty):
    dense = gram.toarray()
    dense[np.diag_indices_from(dense)] += penalty
    return np.ascontiguousarray(linalg.inv(dense, overwrite_a=True, assume_a="pos"))


def _poi_features(snapshot):
    count, places = len(snapshot.pois), snapshot.places
    links = links_of(snapshot, IN_CATEGORY)
    tags = [(links.source, links.target)]
    columns = snapshot.attributes[POI].values()
    tags += [(it.owners(), it.codes) for it in columns if isinstance(it, Labels)]
    located = np.flatnonzero(~np.isnan(places.lat))
    for degrees in (0.01, 0.1):
        cells = np.column_stack([places.lat, places.lon])[located] // degrees
        tags.append((located, np.unique(cells, axis=0, return_inverse=True)[1]))
    blocks = [sparse.identity(count)]
    for pois, values in tags:
        if len(pois):
            shares = 0.5 / np.bincount(pois)[pois]
            blocks.append(sparse.csr_matrix((shares, (pois, values)), (count, values.max() + 1)))
    return sparse.csr_matrix(sparse.hstack(blocks), dtype=np.float32)
