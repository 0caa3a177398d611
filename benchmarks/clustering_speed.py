"""Whole fits from raw counts, and one iteration."""

from functools import partial

import cluster_peers as peers
import numpy as np
from harness import MATRICES, duration, matrix, ratio, seconds, table
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize

from crosspart import _core, kernels
from crosspart.datasets import make_documents


def whole_fit(name, X, subsets, k):
    def time(method, n_seeds):
        return np.mean([seconds(partial(method, X, subsets, k, seed), 0.3, least=2) for seed in range(n_seeds)])

    ours = time(peers.ours, 3)
    others = time(peers.kmeans, 3), time(peers.sib, 1), time(peers.harmony, 1)
    problem = kernels.prepare(X, subsets)
    iterations = np.mean([kernels.fit(problem, kernels.Settings(k), seed=seed).n_iter for seed in range(3)])
    # Each iteration passes twice over the entries, on two threads.
    floor = iterations * problem.n_entries * cached_entry_time(k, problem.n_entries)
    return [
        f"{name}, k = {k}",
        duration(ours),
        *(ratio(other, ours) for other in others),
        f"{iterations:.0f}",
        f"{floor / ours:.0%}",
    ]


def cached_entry_time(k, n_entries):
    """One thread's time for an entry in one pass, over tables of 300 rows, which stay in the nearest caches."""
    side = 300
    cached = sparse.csr_array(np.random.default_rng(0).integers(1, 4, (n_entries // side, side)))
    return iteration_time(cached, np.arange(cached.shape[0]) // side, k, 1, budget=0.4) / cached.nnz / 2


def numpy_iteration(X, subsets, k):
    """Steps 2, 3, 4 and 1 in float64, with all that does not change worked out beforehand."""
    rows = sparse.csr_array(normalize(X.astype(float), "l1"))
    members = [np.flatnonzero(subsets == subset) for subset in np.unique(subsets)]
    parts = [sparse.csr_array(rows[chosen].T) for chosen in members]
    masses = [np.maximum(part.sum(axis=1), 1e-300)[:, None] for part in parts]
    shrinks = [10 / (10 + np.diff(part.indptr))[:, None] for part in parts]
    p_y, membership = rows.mean(axis=0), np.random.default_rng(0).dirichlet(np.ones(k), len(subsets))

    def iterate():
        logs = 0
        for chosen, part, mass, shrink in zip(members, parts, masses, shrinks, strict=True):
            here = membership[chosen]
            ratios = part @ (here / here.mean(axis=0)) * ((1 - shrink) / mass) + shrink
            logs = logs + 0.5 * len(chosen) / len(subsets) * np.log(ratios)
        return softmax(30 * (rows @ logs - np.log(p_y @ softmax(logs, axis=1))), axis=1)

    return iterate


def iteration_time(X, subsets, k, n_threads=2, count=40, budget=1.5):
    problem, settings = kernels.prepare(X, subsets), kernels.Settings(k, beta=30, max_iter=count, tol=0)
    return seconds(lambda: kernels.fit(problem, settings, n_threads=n_threads), budget) / count


def one_iteration():
    X, subsets, _ = matrix("news20")
    plain, rows = seconds(numpy_iteration(X, subsets, 20), 1.5), []
    for build in _core.available_builds():
        _core.select_build(build)
        one, two = (iteration_time(X, subsets, 20, n_threads) for n_threads in (1, 2))
        rows.append([build, duration(two), ratio(plain, two), f"{one / two:.2f}", f"{one / X.nnz / 2 * 1e9:.2f}"])
    floor = cached_entry_time(20, X.nnz)
    stream = np.ones(2 * X.nnz, np.int64)
    rows.append(["limit: tables in first-level cache", "", "", "", f"{floor * 1e9:.2f}"])
    rows.append(["limit: only reading the entries", "", "", "", f"{seconds(stream.max) / len(stream) * 1e9:.2f}"])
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
        ["Whole fit", "crosspart", "tf-idf + KMeans", "sIB", "LSA + Harmony + k-means", "iterations", "floor"],
        [whole_fit(*case) for case in cases],
    )
    yield one_iteration()
