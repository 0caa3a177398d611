"""The other ways of clustering counts, each from raw counts to labels."""

import numpy as np
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from crosspart import CrossPartition


def ours(X, subsets, k, seed):
    return CrossPartition(k, random_state=seed).fit_predict(X, subsets=subsets)


def kmeans(X, subsets, k, seed):
    return KMeans(k, n_init=1, random_state=seed).fit_predict(
        TfidfTransformer(sublinear_tf=True).fit_transform(X)
    )


def mini_batch_kmeans(X, subsets, k, seed):
    return MiniBatchKMeans(k, n_init=1, random_state=seed).fit_predict(
        TfidfTransformer(sublinear_tf=True).fit_transform(X)
    )


def sib(X, subsets, k, seed, n_init=1):
    from sib import SIB

    return SIB(k, n_init=n_init, random_state=seed, n_jobs=min(n_init, 2)).fit_predict(X)


def _lsa(X, seed):
    return TruncatedSVD(50, random_state=seed).fit_transform(
        TfidfTransformer(sublinear_tf=True).fit_transform(X)
    )


def centred_lsa(X, subsets, k, seed, n_init=1):
    points = _lsa(X, seed)
    for subset in np.unique(subsets):
        points[subsets == subset] -= points[subsets == subset].mean(axis=0)
    return KMeans(k, n_init=n_init, random_state=seed).fit_predict(normalize(points))


def harmony(X, subsets, k, seed, n_init=1):
    import harmonypy
    import pandas as pd

    batches = pd.DataFrame({"subset": subsets.astype(str)})
    points = np.asarray(
        harmonypy.run_harmony(
            _lsa(X, seed), batches, "subset", verbose=False, random_state=seed
        ).Z_corr
    )
    return KMeans(k, n_init=n_init, random_state=seed).fit_predict(normalize(points))
