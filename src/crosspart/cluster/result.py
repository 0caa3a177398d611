"""A fitted clustering, without scikit-learn. The estimators, commands and themes each hold one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from crosspart import kernels
from crosspart._utils import checks
from crosspart._utils.columns import Columns
from crosspart._utils.matrix import as_matrix
from crosspart._utils.saving import Saved
from crosspart._utils.subsets import Subsets, as_subsets
from crosspart._utils.types import Array, Codes, Floats, Floats32, Indices, MatrixLike, SubsetsLike
from crosspart.cluster.options import PARAMETERS, ClusterOptions, Method
from crosspart.cluster.overlap import find_shortfall
from crosspart.kernels.clustering import Answer, match_rows
from crosspart.kernels.problem import Coverage

_LARGEST_LOG_LIFT = 60  # its exponential, times itself, still fits float32
# A centre nearer than this to the whole matrix, as a lone cluster's is, differs only by rounding.
_LEAST_CONTRAST = 1e-4


@dataclass(eq=False)
class Clustering:
    """What a fit found. `CrossPartition` explains the fields, under names that end in "_"."""

    options: ClusterOptions
    columns: Columns
    vocabulary: kernels.Vocabulary
    centroids: kernels.Centroids
    labels: Codes
    membership: Floats
    subset_names: Array
    subset_table: Floats
    empty_rows: Indices
    score: float
    n_iter: int
    n_distinct: int
    converged: bool
    has_structure: bool | None = None
    joins_unrelated: bool = False
    n_blank_rows: int = 0  # of the empty rows, those with no counts at all; not saved
    coverage: Coverage | None = None  # in non-zero counts; older files lack it

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self.centroids.n_clusters

    def cautions(self) -> list[str]:
        """List what a user should know before trusting this fit."""
        cautions = [self.overlap_caution(), self.structure_caution()]
        return [caution for caution in cautions if caution] + self.convergence_cautions()

    def structure_caution(self) -> str | None:
        """Say so if the clusters were tested, and are no better than chance or not shared."""
        if self.joins_unrelated:
            return (
                "the subsets seem to share no theme: each cluster joins rows of different subsets "
                "that have little in common, so its evenness means nothing. To find each subset's "
                "own themes, use InformationBottleneck (--method ib)"
            )
        if self.has_structure is not False:
            return None
        return (
            "the clusters are no better than chance, as far as these rows can show: features that "
            "were held out of the fit do not bear them out, so the memberships are all but equal"
        )

    def overlap_caution(self) -> str | None:
        """Say so if the subsets share too few features to be compared."""
        if self.coverage is None:
            return None
        shortfall = find_shortfall(self.coverage, self.subset_names)
        if shortfall is None:
            return None
        emptied = ""
        if len(self.empty_rows):
            emptied = f", and {len(self.empty_rows):,} of {len(self.labels):,} rows have no feature"
        remedy = "give them the same columns (one language, one naming of genes) or more rows"
        if self.options.min_subsets != 2:
            remedy = f"lower min_subsets, or {remedy}"
        return (
            f"the subsets share too few features to be compared: {shortfall.subset!r} has "
            f"{shortfall.dropped_share:.0%} of its non-zero counts in columns that were dropped "
            f"for occurring in too few subsets ({shortfall.overall_dropped_share:.0%} overall)"
            f"{emptied}; {remedy}"
        )

    def convergence_cautions(self) -> list[str]:
        """List the ways in which the iteration fell short of what was asked."""
        cautions = []
        if not self.converged and self.options.tol > 0:
            cautions.append(
                f"the fit had not converged after {self.n_iter} iterations; raise max_iter"
            )
        if self.n_distinct < self.n_clusters and self.has_structure is not False:
            if self.options.beta == "auto":
                remedy = "the data may have no more"
            else:
                remedy = 'try a higher beta, or "auto"'
            cautions.append(
                f"found only {self.n_distinct} distinct clusters of the {self.n_clusters} "
                f"asked for; {remedy}"
            )
        return cautions

    def predict(
        self,
        X: MatrixLike,
        answer: Answer = "membership",
        *,
        subsets: SubsetsLike | Subsets | None = None,
        n_threads: int | None = None,
    ) -> Array:
        """Answer for new rows as `kernels.predict` does. Only side information uses `subsets`."""
        matrix = as_matrix(X)
        n_rows, n_columns = matrix.shape
        self.columns.check_width(n_columns, self.options.method)
        coded = None
        if subsets is not None and self.centroids.side is not None:
            coded = as_subsets(subsets, n_rows).recoded(self.subset_names)
        return kernels.predict(
            matrix,
            self.vocabulary,
            self.centroids,
            answer=answer,
            subsets=coded,
            n_threads=n_threads,
        )

    def novelty(self, X: MatrixLike, *, n_threads: int | None = None) -> Floats:
        """Score new rows from 0 to 1, as `Clusterer.novelty` explains."""
        matrix = as_matrix(X)
        self.columns.check_width(matrix.shape[1], self.options.method)
        match = match_rows(matrix, self.vocabulary, self.centroids, n_threads)
        likeness = (match.log_lift / self._contrast).max(axis=1)
        logistic = (1 + np.tanh(likeness / 2)) / 2  # in this form it cannot overflow
        return 1 - match.known_share * logistic

    def find_empty(self, membership: Floats) -> Indices:
        """Find the new rows with none of the features: they got exactly the clusters' shares."""
        return np.flatnonzero((membership == self.centroids.cluster_share).all(axis=1))

    def subset_centers(self, X: MatrixLike, subsets: SubsetsLike, n_threads: int | None) -> Floats:
        """Return p(y|c,w) for these rows, as subsets x clusters x columns."""
        problem = kernels.prepare(
            X,
            subsets,
            weighting=self.vocabulary.weighting,
            min_subsets=1,
            pooled=False,
            column_weights=self.vocabulary.column_weight,
            n_threads=n_threads,
        )
        membership = self.predict(X, subsets=subsets, n_threads=n_threads)
        return kernels.subset_centroids(problem, membership, n_threads=n_threads)

    def column_membership(self) -> Floats:
        """Return p*(c|y), columns by clusters. A column that the fit left out gets p*(c)."""
        share = self.centroids.centroid_share
        membership = np.tile(share / share.sum(), (self.columns.n_columns, 1))
        membership[self.vocabulary.columns] = self.centroids.feature_membership()
        return membership

    def centers(self) -> Floats:
        """Return p*(y|c), clusters by columns. A column that the fit left out gets 0."""
        joint = self.centroids.feature_membership() * self.vocabulary.feature_mass[:, None]
        centers = np.zeros((self.n_clusters, self.columns.n_columns))
        centers[:, self.vocabulary.columns] = (joint / joint.sum(axis=0)).T
        return centers

    def _contrast_by_feature(self) -> Floats32:
        """Return each feature's part in KL[p*(y|c) ‖ p(y)], clusters by features."""
        centroids = self.centroids
        # The lift is p*(y|c) / p(y), which equals p*(c|y) / p*(c).
        log_lift = np.subtract(
            centroids.table[:, : self.n_clusters].T, centroids.log_norm, order="C"
        )
        log_lift += centroids.offset[:, None].astype(np.float32)
        # A feature's part in the divergence is p(y) * lift * log lift.
        parts = np.exp(np.clip(log_lift, -_LARGEST_LOG_LIFT, _LARGEST_LOG_LIFT))
        parts *= log_lift
        parts *= self.vocabulary.feature_mass
        return parts

    @cached_property
    def _contrast(self) -> Floats:
        """KL[p*(y|c) ‖ p(y)], which is the mean log lift of each cluster's own centre."""
        divergence = self._contrast_by_feature().sum(axis=1, dtype=np.float64)
        return np.maximum(divergence, _LEAST_CONTRAST)

    def typical_columns(self, n: int) -> Indices:
        """For each cluster, rank the `n` columns that add most to KL[p*(y|c) ‖ p(y)]."""
        order_key = self._contrast_by_feature()
        order_key *= -1  # so that the best are first
        n = min(checks.whole("n", n, 1), order_key.shape[1])
        best = np.argpartition(order_key, n - 1, axis=1)[:, :n]
        ranking = np.take_along_axis(order_key, best, axis=1).argsort(axis=1)
        return self.vocabulary.columns[np.take_along_axis(best, ranking, axis=1)]

    def to_saved(self) -> Saved:
        """Return what a file holds. It loads as the estimator that `options` names."""
        fitted = {
            **self.columns.to_fields(),
            "weighting": self.vocabulary.to_fields(),
            "centroids": self.centroids.to_fields(),
            "labels": self.labels,
            "membership": self.membership,
            "subset_names": self.subset_names,
            "subset_table": self.subset_table,
            "empty_rows": self.empty_rows,
            "score": self.score,
            "n_iterations": self.n_iter,
            "n_distinct": self.n_distinct,
            "converged": self.converged,
            "has_structure": self.has_structure,
            "joins_unrelated": self.joins_unrelated,
            "coverage": None if self.coverage is None else np.array(self.coverage),
        }
        return Saved(self.options.method, self.options.parameters(), fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild from what a file holds."""
        method = cast(Method, checks.one_of("kind", saved.kind, PARAMETERS))
        fitted = saved.fitted
        coverage = fitted.get("coverage")
        return cls(
            options=ClusterOptions.of(method, saved.parameters),
            columns=Columns.from_fields(fitted),
            vocabulary=kernels.Vocabulary.from_fields(fitted["weighting"]),
            centroids=kernels.Centroids.from_fields(fitted["centroids"]),
            labels=fitted["labels"],
            membership=fitted["membership"],
            subset_names=fitted["subset_names"],
            subset_table=fitted["subset_table"],
            empty_rows=fitted["empty_rows"],
            score=fitted["score"],
            n_iter=fitted["n_iterations"],
            n_distinct=fitted["n_distinct"],
            converged=fitted["converged"],
            has_structure=fitted.get("has_structure"),
            joins_unrelated=fitted.get("joins_unrelated", False),
            coverage=None if coverage is None else Coverage(*coverage),
        )
