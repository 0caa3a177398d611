"""Large matrices, many subsets, and Dask."""

import tempfile
from functools import partial
from pathlib import Path

import cluster_peers as peers
import numpy as np
from harness import alone, duration, in_turns, ratio, table
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

from crosspart import CrossPartition
from crosspart.datasets import make_documents

K = 32


def fit_alone(name, X, subsets, folder):
    sparse.save_npz(folder / "X.npz", X, compressed=False)
    np.save(folder / "subsets.npy", subsets)
    setup = "from crosspart import CrossPartition\n"
    setup += f"X, subsets = sparse.load_npz('{folder}/X.npz'), np.load('{folder}/subsets.npy')"
    time, memory = alone(setup, f"CrossPartition({K}, random_state=0).fit(X, subsets=subsets)")
    # A row has two float32 working tables and the float64 result; a feature has four float32.
    tables = 16 * K * sum(X.shape)
    return [
        name,
        f"{X.nnz / 1e6:.0f} million",
        duration(time),
        f"{memory / 1e6:,.0f} MB",
        f"{(memory - tables) / X.nnz:.1f}",
    ]


def against_mini_batches(X, subsets, themes):
    labels = {}

    def run(method):
        labels[method] = method(X, subsets, K, 0)

    methods = [peers.ours, peers.mini_batch_kmeans]
    ours, theirs = in_turns([partial(run, method) for method in methods], rounds=1)
    row = [duration(ours), ratio(theirs, ours), *(ami(themes, labels[one]) for one in methods)]
    header = ["1,000,000 rows", "tf-idf + MiniBatchKMeans", "our AMI", "its AMI"]
    return table(header, [row])


def on_dask(X, subsets):
    import dask.array
    from distributed import Client, LocalCluster, wait

    local, spread = CrossPartition(K, random_state=0), CrossPartition(K, random_state=0)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "memory_limit": 0,
    }
    with LocalCluster(**options) as cluster, Client(cluster):
        blocks = dask.array.from_array(
            X, chunks=(X.shape[0] // 8, -1), asarray=False, name=False
        ).persist()
        wait(blocks)
        local_time, time = in_turns(
            [lambda: local.fit(X, subsets=subsets), lambda: spread.fit(blocks, subsets=subsets)],
            rounds=2,
        )
    row = [
        "1,000,000 rows",
        duration(local_time),
        duration(time),
        f"{time / local_time:.2f}",
        ami(local.labels_, spread.labels_),
    ]
    return table(
        ["Dask", "local, two threads", "two one-thread workers", "ratio", "AMI between the two"],
        [row],
    )


def tables():
    X, subsets, themes = make_documents(1_000_000, 50_000, K, 4, length=107, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        cases = [
            ("100,000 rows", X[:100_000], subsets[:100_000]),
            ("1,000,000 rows", X, subsets),
            (
                "100,000 rows in 1,000 subsets",
                X[:100_000],
                subsets[:100_000] * 250 + np.arange(100_000) % 250,
            ),
        ]
        rows = [fit_alone(*case, Path(folder)) for case in cases]
    yield table(
        [
            "50,000 features, k = 32",
            "entries",
            "whole fit",
            "peak memory added",
            "bytes an entry, without the k-wide tables",
        ],
        rows,
    )
    yield against_mini_batches(X, subsets, themes)
    yield on_dask(X, subsets)
