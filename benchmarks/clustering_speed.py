"""Whole fits from raw counts, and one iteration."""

from functools import partial
from itertools import product

import cluster_peers as peers
import numpy as np
from harness import MATRICES, duration, in_turns, matrix, ratio, seconds, table
from scipy import sparse
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from crosspart import CrossPartition, _core, kernels
from crosspart.datasets import make_documents


def whole_fit(name, X, subsets, k):
    seeded = [peers.ours, peers.kmeans, peers.mini_batch_kmeans]
    runs = [*product(seeded, range(3)), (peers.sib, 0), (peers.harmony, 0)]
    times = in_turns([partial(method, X, subsets, k, seed) for method, seed in runs], 0.3)
    ours, others = np.mean(times[:3]), [np.mean(times[3:6]), np.mean(times[6:9]), *times[9:]]
    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    iterations = [
        (
            CrossPartition(k, random_state=seed).fit(X, subsets=subsets).n_iter_,
            KMeans(k, n_init=1, random_state=seed).fit(weighted).n_iter_,
        )
        for seed in range(3)
    ]
    return [
        f"{name}, k = {k}",
        duration(ours),
        *(ratio(other, ours) for other in others),
        "{:.0f}, {:.0f}".format(*np.mean(iterations, axis=0)),
    ]


def numpy_iteration(X, subsets, k):
    """Steps 2, 3, 4 and 1 in float64, with all that does not change worked out beforehand."""
    rows = sparse.csr_array(normalize(X.astype(float), "l1"))
    members = [np.flatnonzero(subsets == subset) for subset in np.unique(subsets)]
    parts = [sparse.csr_array(rows[chosen].T) for chosen in members]
    masses = [np.maximum(part.sum(axis=1), 1e-300)[:, None] for part in parts]
    shrinks = [10 / (10 + np.diff(part.indptr))[:, None] for part in parts]
    p_y, membership = (
        rows.mean(axis=0),
        np.random.default_rng(0).dirichlet(np.ones(k), len(subsets)),
    )

    def iterate():
        logs = 0
        for chosen, part, mass, shrink in zip(members, parts, masses, shrinks, strict=True):
            here = membership[chosen]
            ratios = part @ (here / here.mean(axis=0)) * ((1 - shrink) / mass) + shrink
            logs = logs + 0.5 * len(chosen) / len(subsets) * np.log(ratios)
        return softmax(30 * (rows @ logs - np.log(p_y @ softmax(logs, axis=1))), axis=1)

    return iterate


def iteration_time(X, subsets, k, n_threads=2, count=40):
    problem, settings = (
        kernels.prepare(X, subsets),
        kernels.Settings(k, beta=30, max_iter=count, tol=0),
    )
    return seconds(lambda: kernels.fit(problem, settings, n_threads=n_threads), 1.5) / count


def one_iteration():
    X, subsets, _ = matrix("news20")
    plain, rows = seconds(numpy_iteration(X, subsets, 20), 1.5), []
    for build in _core.available_builds():
        _core.select_build(build)
        one, two = (iteration_time(X, subsets, 20, n_threads) for n_threads in (1, 2))
        rows.append(
            [
                build,
                duration(two),
                ratio(plain, two),
                f"{one / two:.2f}",
                f"{one / X.nnz / 2 * 1e9:.2f}",
            ]
        )
    # The same number of entries over tables so small that they stay in the first-level cache.
    cached = sparse.csr_array(np.random.default_rng(0).integers(1, 4, (X.nnz // 300, 300)))
    floor = iteration_time(cached, np.arange(cached.shape[0]) // 300, 20, 1) / cached.nnz / 2
    stream = np.ones(2 * X.nnz, np.int64)
    rows.append(["limit: tables in first-level cache", "", "", "", f"{floor * 1e9:.2f}"])
    rows.append(
        [
            "limit: only reading the entries",
            "",
            "",
            "",
            f"{seconds(stream.max) / len(stream) * 1e9:.2f}",
        ]
    )
    header = [
        f"One iteration, news20 (NumPy: {duration(plain)})",
        "two threads",
        "against NumPy",
        "two threads over one",
        "ns an entry and pass, one thread",
    ]
    return table(header, rows)


def tables():
    cases = [(name, *matrix(name)[:2], int(matrix(name)[2].max()) + 1) for name in MATRICES]
    cases += [("news_sources", *matrix("news_sources")[:2], k) for k in (2, 8, 50, 200)]
    generated = make_documents(5000, 20_000, 10, 4, random_state=0)
    cases.append(("generated", sparse.csr_matrix(generated.X), generated.subsets, 10))
    yield table(
        [
            "Whole fit",
            "crosspart",
            "tf-idf + KMeans",
            "tf-idf + MiniBatchKMeans",
            "sIB",
            "LSA + Harmony + k-means",
            "iterations: ours, KMeans",
        ],
        [whole_fit(*case) for case in cases],
    )
    yield one_iteration()
