"""Many fits, prediction, model files and import time."""

import subprocess
import sys

import cluster_peers as peers
import numpy as np
from harness import MATRICES, alone, duration, matrix, ratio, seconds, table
from joblib import Parallel, delayed, parallel_config
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

from crosspart import CrossPartition, anneal, fit_many
from crosspart.datasets import make_documents


def throughput(n_rows, n_features, length, theme_share):
    options = {"length": length, "theme_share": theme_share}
    made = (make_documents(n_rows, n_features, **options, random_state=s) for s in range(200))
    problems = [(sparse.csr_matrix(X), subsets) for X, subsets, _ in made]
    ours = seconds(lambda: fit_many(CrossPartition(5, random_state=0), problems), 2)
    with parallel_config("loky", inner_max_num_threads=1), Parallel(2) as pool:
        pool(delayed(peers.kmeans)(*problem, 5, 0) for problem in problems[:8])
        parallel = seconds(
            lambda: pool(delayed(peers.kmeans)(*problem, 5, 0) for problem in problems), 2
        )
    loops = [
        seconds(lambda m=method: [m(*problem, 5, 0) for problem in problems[::4]], 1) * 4
        for method in (peers.kmeans, peers.sib)
    ]
    return [
        f"{n_rows} × {n_features:,}, {theme_share:.0%} of the words from the theme",
        f"{200 / ours:,.0f}",
        *(ratio(time, ours) for time in (loops[0], parallel, loops[1])),
    ]


def streaming(count):
    setup = "from crosspart import *\nfrom crosspart.datasets import *\n"
    setup += "X, subsets, _ = make_documents(60, 100, 3, random_state=0)"
    job = f"problems = ((X.copy(), subsets) for _ in range({count}))\n"
    job += "for model in fit_each(CrossPartition(3), problems): pass"
    time, memory = alone(setup, job)
    return [f"{count:,}", duration(time), f"{memory / 1e6:.1f} MB"]


def annealing():
    def row(name):
        X, subsets, themes = matrix(name)
        ways = [
            lambda seed=0: anneal(CrossPartition(random_state=seed), X, subsets=subsets),
            lambda seed=0: {
                k: CrossPartition(k, random_state=seed).fit(X, subsets=subsets)
                for k in range(2, 17)
            },
        ]
        scores = [
            np.mean([ami(themes, m.labels_) for seed in range(3) for m in way(seed).values()])
            for way in ways
        ]
        return [name, *(duration(seconds(way)) for way in ways), *scores]

    header = ["2 to 16 clusters", "`anneal`", "15 fits", "mean AMI, `anneal`", "mean AMI, 15 fits"]
    return table(header, map(row, MATRICES[:4] + MATRICES[5:6]))


def tables():
    header = [
        "200 problems, k = 5",
        "fits a second",
        "loop of tf-idf + KMeans",
        "that loop under joblib",
        "loop of sIB",
    ]
    cases = [(200, 300, 100, 0.25), (200, 300, 100, 0.5), (400, 7000, 600, 0.25)]
    yield table(header, [throughput(*case) for case in cases])
    yield annealing()
    yield table(
        ["Small problems from a generator", "time", "peak memory added"],
        map(streaming, [1000, 100_000]),
    )
    ours, floor = (
        seconds(lambda n=name: subprocess.run([sys.executable, "-c", f"import {n}"], check=True), 3)
        for name in ("crosspart.kernels", "scipy.sparse")
    )
    yield table(
        ["`import crosspart.kernels`", "`import scipy.sparse`", "ratio"],
        [[duration(ours), duration(floor), f"{ours / floor:.2f}"]],
    )
