"""The clustering equations on dense float64 arrays, written for reading."""

import numpy as np
from scipy.special import softmax, xlogy


def distributions(X, p_w_x, weighting="counts", min_subsets=1):
    """p(y|x) over the kept columns, and which those are."""
    kept = ((p_w_x.T @ (X > 0)) > 0).sum(axis=0) >= min_subsets
    X = X[:, kept].astype(float)
    if weighting != "counts":
        damped = {"log-idf": np.log1p(X), "power-idf": X**0.75}[weighting]
        X = damped * (1 + np.log((1 + len(X)) / (1 + (X > 0).sum(axis=0))))
    return X / X.sum(axis=1, keepdims=True), kept


def kl(p, q):
    return xlogy(p, p).sum(axis=1, keepdims=True) - p @ np.log(q).T


def subset_centroids(p_y_x, p_x, p_w_x, p_c_x):
    joint = np.einsum("x,xw,xc,xy->wcy", p_x, p_w_x, p_c_x, p_y_x, optimize=True)
    return joint / joint.sum(axis=2, keepdims=True)


def cross_partition(p_y_x, p_x, p_w_x, p_c_x, n_iter, beta, eta, priors, smoothing=0.0):
    """Returns p(c|x), p*(y|c) and p*(c|y)."""
    p_w, p_y = p_x @ p_w_x, p_x @ p_y_x
    p_y_w = ((p_w_x * p_x[:, None]).T @ p_y_x / p_w[:, None])[:, None]
    rows_with = (p_w_x.T @ (p_y_x > 0))[:, None]
    shrink = np.where(rows_with > 0, smoothing / np.maximum(smoothing + rows_with, 1e-300), 1)
    star_c = np.ones(p_c_x.shape[1])
    for _ in range(n_iter):
        ratio = (1 - shrink) * subset_centroids(p_y_x, p_x, p_w_x, p_c_x) / np.maximum(
            p_y_w, 1e-300
        ) + shrink
        logs = eta * np.einsum("w,wcy->yc", p_w, np.log(ratio))
        star_c_y = softmax(logs + np.log(star_c) * (priors in ("features", "both")), axis=1)
        star_c = p_y @ star_c_y
        star_y_c = (p_y[:, None] * star_c_y / star_c).T
        prior = np.log(p_x @ p_c_x) * (priors in ("assignments", "both"))
        p_c_x = softmax(prior - beta * kl(p_y_x, star_y_c), axis=1)
    return p_c_x, star_y_c, star_c_y


def bottleneck(p_y_x, p_x, p_w_x, p_c_x, n_iter, beta, prior, gamma):
    for _ in range(n_iter):
        p_c = p_x @ p_c_x
        p_x_c = (p_c_x * p_x[:, None] / p_c).T
        distance = kl(p_y_x, p_x_c @ p_y_x) - gamma * kl(p_w_x, p_x_c @ p_w_x)
        p_c_x = softmax(np.log(p_c) * prior - beta * distance, axis=1)
    return p_c_x
