"""What the clustering models share: fitting, predicting and describing, over `crosspart.kernels`."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from crosspart import kernels
from crosspart._utils import checks
from crosspart._utils.extras import import_extra
from crosspart._utils.subsets import as_subsets
from crosspart.base import Model, draw_seed, warn_of_convergence
from crosspart.cluster import sharing
from crosspart.kernels.clustering import Progress

_RESTART_STRIDE = 0x9E3779B97F4A7C15


def _print_progress(iteration: int, beta: float, change: float) -> None:
    print(f"iteration {iteration}: beta {beta:.4g}, change {change:.2e}", file=sys.stderr)


class Clusterer(Model):
    _pooled: bool
    subset_table_: NDArray[Any]
    n_clusters: int
    beta: float | Literal["auto"]
    weighting: str
    smoothing: float
    min_subsets: int | Literal["all"]
    init: Any
    n_init: int
    max_iter: int
    tol: float
    random_state: Any
    n_threads: int | None
    verbose: int

    def _settings(self) -> kernels.Settings:
        raise NotImplementedError

    def _check_subsets(self, subsets: Any) -> None:
        raise NotImplementedError

    def _preparation(self) -> dict[str, Any]:
        return {
            "weighting": self.weighting,
            "smoothing": self.smoothing,
            "min_subsets": self.min_subsets,
            "pooled": self._pooled,
        }

    def _prepare(
        self, X: Any, subsets: Any, sample_weight: Any, n_threads: int | None
    ) -> kernels.Problem:
        self._check_subsets(subsets)
        return kernels.prepare(
            X, subsets, sample_weight=sample_weight, n_threads=n_threads, **self._preparation()
        )

    def fit(self, X: Any, y: Any = None, *, subsets: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `subsets` is one label a row, or an array of p(w|x); `y` is ignored."""
        settings = self._settings()
        if hasattr(X, "__dask_graph__"):
            self._check_subsets(subsets)
            import_extra("crosspart.cluster.distributed", "dask").fit_blocks(
                self, X, subsets, sample_weight
            )
        else:
            self._solve(
                X,
                self._prepare(X, subsets, sample_weight, self.n_threads),
                settings,
                self.n_threads,
            )
        self._warn()
        return self

    def _best_of_starts(
        self, run: Callable[..., kernels.Fit], n_rows: int, k: int, progress: Progress | None = None
    ) -> kernels.Fit:
        n_init = checks.whole("n_init", self.n_init, 1)
        seed, progress = (
            draw_seed(self.random_state),
            progress or (_print_progress if self.verbose else None),
        )
        if not isinstance(self.init, str):
            return run(init=self.init, seed=seed, progress=progress)
        checks.one_of("init", self.init, ["random"])
        if n_rows < k:
            raise ValueError(
                f"n_clusters={k} is more than the rows that have counts (n_samples={n_rows})"
            )
        seeds = ((seed + start * _RESTART_STRIDE) % 2**64 for start in range(n_init))
        return max((run(seed=seed, progress=progress) for seed in seeds), key=lambda fit: fit.score)

    def _solve(
        self,
        X: Any,
        problem: kernels.Problem,
        settings: kernels.Settings,
        n_threads: int | None,
        progress: Progress | None = None,
    ) -> Self:
        run = partial(kernels.fit, problem, settings, n_threads=n_threads)
        fit = self._best_of_starts(run, problem.n_used_rows, settings.n_clusters, progress)
        predict = partial(
            kernels.predict,
            X,
            problem.vocabulary,
            fit.centroids,
            subsets=problem.subsets,
            n_threads=n_threads,
        )
        self._adopt(X, problem, fit, predict)
        return self

    def _adopt(
        self, X: Any, problem: Any, fit: kernels.Fit, predict: Callable[[], NDArray[np.float64]]
    ) -> None:
        if len(problem.weightless_rows):
            # Such rows shaped nothing, but still belong somewhere.
            membership = fit.membership[problem.weightless_rows] = predict()[
                problem.weightless_rows
            ]
            fit.labels[problem.weightless_rows] = membership.argmax(axis=1)
        self._vocabulary, self._centroids = problem.vocabulary, fit.centroids
        self.labels_, self.membership_ = fit.labels, fit.membership
        self.beta_, self.n_iter_, self.converged_ = fit.beta, fit.n_iter, fit.converged
        self.n_distinct_, self.score_ = fit.n_distinct, fit.score
        used = problem.row_weight > 0
        unused = ~used
        unused[problem.weightless_rows] = False
        self.empty_rows_ = np.flatnonzero(unused)
        self._n_blank = problem.shape[0] - problem.n_used_rows - len(problem.weightless_rows)
        k = fit.centroids.n_clusters
        if problem.subsets is None:
            self.subsets_ = np.array(["all"])
            self.subset_table_ = np.bincount(fit.labels, used, k)[:, None]
        else:
            self.subsets_ = problem.subsets.names
            self.subset_table_ = sharing.count_table(fit.labels, used, problem.subsets, k)
        self._remember_columns(X, problem.shape[1])

    def _cautions(self) -> list[str]:
        """What a user should know before trusting this fit."""
        cautions = []
        if not self.converged_ and self.tol > 0:
            cautions.append(
                f"the fit had not converged after {self.n_iter_} iterations; raise max_iter"
            )
        if self.n_distinct_ < self._centroids.n_clusters:
            remedy = (
                "the data may have no more"
                if self.beta == "auto"
                else 'try a higher beta, or "auto"'
            )
            cautions.append(
                f"found only {self.n_distinct_} distinct clusters of the {self.n_clusters} asked for; {remedy}"
            )
        return cautions

    def _warn(self) -> None:
        # With tol=0 the caller asked for a number of steps, not for an answer.
        for caution in self._cautions() if self.tol > 0 else ():
            warn_of_convergence(caution)
        if self._n_blank:
            warnings.warn(
                f"{self._n_blank} rows of X are empty and were given the prior; see empty_rows_",
                stacklevel=3,
            )

    def _answer(self, X: Any, answer: Any, subsets: Any = None) -> NDArray[Any]:
        matrix = self._query(X)
        side = None
        if subsets is not None and self._centroids.side is not None:
            side = as_subsets(subsets, matrix.shape[0]).recoded(self.subsets_)
        return kernels.predict(
            matrix,
            self._vocabulary,
            self._centroids,
            answer=answer,
            subsets=side,
            n_threads=self.n_threads,
        )

    def fit_predict(
        self, X: Any, y: Any = None, *, subsets: Any = None, sample_weight: Any = None
    ) -> NDArray[np.int32]:
        return self.fit(X, y, subsets=subsets, sample_weight=sample_weight).labels_

    def predict(self, X: Any, *, subsets: Any = None) -> NDArray[np.int32]:
        """Each row's best cluster. Only a model with side information (gamma > 0) makes use of `subsets`."""
        return self._answer(X, "labels", subsets)

    def predict_proba(self, X: Any, *, subsets: Any = None) -> NDArray[np.float64]:
        """p(c|x). A row with none of the model's features gets p(c)."""
        return self._answer(X, "membership", subsets)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """KL[p(y|x) ‖ p*(y|c)] for each row and cluster; zeros for a row with none of the model's features."""
        return self._answer(X, "divergence")

    def subset_centers(self, X: Any, subsets: Any) -> NDArray[np.float64]:
        """p(y|c,w) for these rows, as subsets x clusters x features, the subsets in sorted order."""
        matrix = self._query(X)
        problem = kernels.prepare(
            matrix,
            subsets,
            weighting="log-idf" if self._vocabulary.log_counts else "counts",
            min_subsets=1,
            pooled=False,
            column_weights=self._vocabulary.column_weight,
            n_threads=self.n_threads,
        )
        return kernels.subset_centroids(
            problem, self.predict_proba(matrix, subsets=subsets), n_threads=self.n_threads
        )

    @property
    def feature_membership_(self) -> NDArray[np.float64]:
        """p*(c|y), features by clusters. A feature that the fit left out gets p*(c)."""
        self._require_fit()
        share = self._centroids.centroid_share
        membership = np.tile(share / share.sum(), (self.n_features_in_, 1))
        membership[self._vocabulary.columns] = self._centroids.feature_membership()
        return membership

    @property
    def cluster_centers_(self) -> NDArray[np.float64]:
        """p*(y|c), clusters by features. A feature that the fit left out gets 0."""
        self._require_fit()
        joint = self._centroids.feature_membership() * self._vocabulary.feature_mass[:, None]
        centers = np.zeros((self._centroids.n_clusters, self.n_features_in_))
        centers[:, self._vocabulary.columns] = (joint / joint.sum(axis=0)).T
        return centers

    @property
    def evenness_(self) -> NDArray[np.float64]:
        """For each cluster: 1 if it takes the same share of every subset, 0 if it lives in one."""
        self._require_fit()
        return sharing.evenness(self.subset_table_)

    @property
    def presence_(self) -> NDArray[np.bool_]:
        """Clusters by subsets: whether the subset really has the cluster."""
        self._require_fit()
        return sharing.presence(self.subset_table_)

    def typical_features(self, n: int = 10) -> NDArray[np.intp]:
        """For each cluster, the columns that add most to KL[p*(y|c) ‖ p(y)], best first."""
        self._require_fit()
        centroids = self._centroids
        lift = np.subtract(
            centroids.table[:, : centroids.n_clusters].T, centroids.log_norm, order="C"
        )
        lift += centroids.by_cluster[0, :, None].astype(np.float32)  # log p*(y|c) / p(y)
        gain = np.exp(np.clip(lift, -60, 60))
        gain *= lift
        gain *= -self._vocabulary.feature_mass
        n = min(checks.whole("n", n, 1), gain.shape[1])
        best = np.argpartition(gain, n - 1, axis=1)[:, :n]
        best = np.take_along_axis(
            best, np.take_along_axis(gain, best, axis=1).argsort(axis=1), axis=1
        )
        return self._vocabulary.columns[best]
