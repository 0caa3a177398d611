"""Run both OpenMP runtimes in one process, with scikit-learn imported "first" or "last"."""

import sys
from importlib import import_module

order = ["sklearn.cluster", "crosspart.kernels"]
modules = {
    name: import_module(name) for name in (order if sys.argv[1] == "first" else reversed(order))
}
kernels, sklearn_cluster = modules["crosspart.kernels"], modules["sklearn.cluster"]
X, subsets, _ = import_module("crosspart.datasets").make_documents(3000, random_state=0)
for _ in range(2):
    assert (
        kernels.fit(kernels.prepare(X, subsets), kernels.Settings(5), n_threads=2).n_distinct == 5
    )
    assert sklearn_cluster.KMeans(3, n_init=1).fit(X.astype(float)).n_iter_ > 0
print(f"scikit-learn {sys.argv[1]}: fine, with OpenMP {kernels.build_info()['openmp']}")
