"""Slow, readable versions of the fast models, straight from their formulas."""

import numpy as np
from scipy.linalg import sqrtm
from scipy.sparse import csr_array
from scipy.special import log_softmax


def fm_score(x, w, v):
    interactions = np.triu(v @ v.T, 1)
    return x @ w + np.einsum("ni,ij,nj->n", x, interactions, x)


def lists_loss(problem, w, v):
    scores = fm_score(problem.x.astype(float), w, v)
    if problem.log_weight is not None:
        scores = scores + problem.log_weight
    lists = np.split(np.arange(len(scores)), problem.offsets[1:-1])
    total = sum(problem.target[rows] @ log_softmax(scores[rows]) for rows in lists if len(rows))
    return -total / problem.target.sum(dtype=float)


def joined(problem):
    return np.hstack([problem.user_x[problem.user], problem.poi_x[problem.poi]]).astype(float)


def pairs_loss(problem, w, v):
    """At the best bias, the mean squared error is the errors' variance."""
    return np.var(fm_score(joined(problem), w, v) - problem.target)


def finite_differences(function, point, step=1e-5):
    gradient = np.zeros(point.shape)
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = step
        gradient[index] = (function(point + nudge) - function(point - nudge)) / (2 * step)
    return gradient


def whitening(problem, damping):
    """For W and for V, the matrix that takes weights to the coordinates that the lasso measures."""
    same_group = problem.groups[:, None] == problem.groups
    floor = damping * np.diag(np.diag(problem.moments[1]))
    return [sqrtm((moments + floor) * same_group) for moments in problem.moments]


def group_norms(phi, groups):
    return np.array([np.linalg.norm(phi[groups == group]) for group in range(groups.max() + 1)])


def svrg_plus_plus(gradient_of, count, groups, penalty, step, first, epochs):
    """The textbook algorithm, on the mean of `count` functions plus a group lasso."""
    random = np.random.default_rng(0)
    point = snapshot = np.zeros(len(groups))
    for epoch in range(epochs):
        full = np.mean([gradient_of(unit, snapshot) for unit in range(count)], axis=0)
        visited = []
        for unit in random.integers(count, size=first * 2**epoch):
            point = point - step * (gradient_of(unit, point) - gradient_of(unit, snapshot) + full)
            norms = np.maximum(group_norms(point, groups), 1e-300)
            point = point * np.maximum(1 - step * penalty / norms, 0)[groups]
            visited.append(point)
        snapshot = np.mean(visited, axis=0)
    return point


def svdpp_error(learnt, mean, user, own, poi, value):
    implicit = learnt.y[own].sum(axis=0) / np.sqrt(len(own))
    guess = learnt.user_bias[user] + learnt.bias[poi] + learnt.q[poi] @ (learnt.p[user] + implicit)
    return value - mean - guess


def svdpp_step(learnt, mean, user, own, poi, value, rate, penalty):
    """Koren's update for one cell, which touches the y of every cell in the user's row."""
    user_bias, bias, p, q, y = learnt
    error = svdpp_error(learnt, mean, user, own, poi, value)
    vector, old_q = p[user] + y[own].sum(axis=0) / np.sqrt(len(own)), q[poi].copy()
    user_bias[user] += rate * (error - penalty * user_bias[user])
    bias[poi] += rate * (error - penalty * bias[poi])
    q[poi] += rate * (error * vector - penalty * q[poi])
    p[user] += rate * (error * old_q - penalty * p[user])
    y[own] += rate * (error * old_q / np.sqrt(len(own)) - penalty * y[own])


def pathsim(counts):
    """From the whole sparse count matrix of a symmetric path."""
    own = counts.diagonal()
    return csr_array(2 * counts.toarray() / np.maximum(own[:, None] + own, 1e-30))
