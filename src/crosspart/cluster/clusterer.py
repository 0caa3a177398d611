"""The methods and fitted attributes that the two clustering estimators share."""

import warnings
from typing import ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from crosspart._utils.estimator import MatrixEstimator
from crosspart._utils.extras import import_extra
from crosspart._utils.saving import Saved
from crosspart._utils.sklearn_bases import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from crosspart._utils.types import (
    Array,
    Codes,
    Floats,
    Indices,
    Mask,
    MatrixLike,
    RandomState,
    SubsetsLike,
)
from crosspart.cluster import sharing
from crosspart.cluster.fitting import solve
from crosspart.cluster.options import PARAMETERS, ClusterOptions, Method
from crosspart.cluster.result import Clustering


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, MatrixEstimator):
    """The base of CrossPartition and InformationBottleneck.

    Code that fits on an estimator's behalf, as a batch does, takes its parameters from `to_options`
    and hands the result to `adopt`.
    """

    __metadata_request__fit = {"subsets": True}
    _method: ClassVar[Method]

    n_threads: int | None
    random_state: RandomState

    clustering_: Clustering
    labels_: Codes
    membership_: Floats
    subsets_: Array
    subset_table_: Floats
    empty_rows_: Indices
    beta_: float
    score_: float
    n_iter_: int
    n_distinct_: int
    converged_: bool
    has_structure_: bool | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.clustering_.n_clusters

    def fit(
        self,
        X: MatrixLike,
        y: object = None,
        *,
        subsets: SubsetsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Cluster the rows of a count matrix.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_columns)
            Counts, such as of words in documents or of genes in cells. It is not changed.
        y : ignored
            Present for scikit-learn's sake.
        subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
            The subset (source, batch, condition) of each row; or each row's share in each subset,
            summing to 1. Only an InformationBottleneck with ``gamma=0`` can do without them.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. A row of weight 0 is placed, but shapes nothing.

        Returns
        -------
        self
            The fitted estimator. It warns if the subsets share too few features to be compared, if
            the fit did not converge, if it found fewer distinct clusters than asked for, or if rows
            are empty.
        """
        options = self.to_options()
        settings = options.settings()  # checked before the long work of preparing
        if hasattr(X, "__dask_graph__"):
            options.check_subsets(subsets)
            dask_fit = import_extra("crosspart.cluster.dask_fit", "dask")
            clustering: Clustering = dask_fit.fit_blocks(options, X, subsets, sample_weight)
        else:
            problem = options.prepare(X, subsets, sample_weight, n_threads=self.n_threads)
            clustering = solve(options, X, problem, settings=settings, n_threads=self.n_threads)
        self.adopt(clustering)

        for doubt in filter(None, [clustering.overlap_caution(), clustering.structure_caution()]):
            warnings.warn(doubt, UserWarning, stacklevel=2)
        if options.tol > 0:  # with 0, the caller asked for a number of steps, not for an answer
            for caution in clustering.convergence_cautions():
                warnings.warn(caution, ConvergenceWarning, stacklevel=2)
        if clustering.n_blank_rows:
            warnings.warn(
                f"{clustering.n_blank_rows} rows of X are empty and were given the prior; "
                "see empty_rows_",
                stacklevel=2,
            )
        return self

    def fit_predict(
        self,
        X: MatrixLike,
        y: object = None,
        *,
        subsets: SubsetsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Codes:
        """Cluster the rows of a count matrix, and return their labels.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_columns)
            Counts.
        y : ignored
            Present for scikit-learn's sake.
        subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
            The subset of each row, as in `fit`.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts.

        Returns
        -------
        ndarray of shape (n_rows,)
            Each row's best cluster, numbered from 0.
        """
        return self.fit(X, y, subsets=subsets, sample_weight=sample_weight).labels_

    def predict(self, X: MatrixLike, *, subsets: SubsetsLike | None = None) -> Codes:
        """Find the best cluster for each new row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_columns)
            Counts, with the columns of the fitted matrix.
        subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
            Used only by an InformationBottleneck with ``gamma > 0``.

        Returns
        -------
        ndarray of shape (n_rows,)
            Cluster numbers.
        """
        matrix = self._read_new_rows(X)
        return self.clustering_.predict(matrix, "labels", subsets=subsets, n_threads=self.n_threads)

    def predict_proba(self, X: MatrixLike, *, subsets: SubsetsLike | None = None) -> Floats:
        """Work out how much each new row belongs to each cluster.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_columns)
            Counts, with the columns of the fitted matrix.
        subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
            Used only by an InformationBottleneck with ``gamma > 0``.

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
            Each row sums to 1. One with none of the model's features gets the clusters' sizes.
        """
        matrix = self._read_new_rows(X)
        return self.clustering_.predict(matrix, subsets=subsets, n_threads=self.n_threads)

    def transform(self, X: MatrixLike) -> Floats:
        """Measure how far each row is from each cluster's centre.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_columns)
            Counts, with the columns of the fitted matrix.

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
            Kullback-Leibler divergences; zeros for a row with none of the model's features.
        """
        matrix = self._read_new_rows(X)
        return self.clustering_.predict(matrix, "divergence", n_threads=self.n_threads)

    def novelty(self, X: MatrixLike) -> Floats:
        """Measure how unlike every cluster each new row is.

        The score is ``1 - known * logistic(likeness)``. `known` is the share of the row's counts,
        damped as in the fit, that lies in the model's features. `likeness` says how much better the
        row's best cluster explains those than the whole fitted matrix does: 0 is no better, and 1
        is as much better as for the cluster's own centre. Both are means over the row, so a short
        row's score is noisier than a long one's, but not higher by its shortness alone.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_columns)
            Counts, with the columns of the fitted matrix. It is not changed.

        Returns
        -------
        ndarray of shape (n_rows,)
            From 0 to 1. A row scores 0.5 or more if no cluster explains it better than the whole
            matrix does, or if half of it is in columns that the fit dropped or never saw. It scores
            1 if it has none of the model's features. A new theme in familiar columns usually scores
            less than 0.5: compare it with the scores of familiar rows that were not fitted.

        Examples
        --------
        >>> from crosspart import CrossPartition
        >>> from crosspart.datasets import make_documents
        >>> X, subsets, themes = make_documents(length=200, random_state=0)
        >>> seen = themes > 0
        >>> model = CrossPartition(4, random_state=0).fit(X[seen], subsets=subsets[seen])
        >>> novelty = model.novelty(X)
        >>> bool(novelty[~seen].mean() > 2 * novelty[seen].mean())
        True
        """
        matrix = self._read_new_rows(X)
        return self.clustering_.novelty(matrix, n_threads=self.n_threads)

    def subset_centers(self, X: MatrixLike, subsets: SubsetsLike) -> Floats:
        """Work out what each cluster looks like within each subset.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_columns)
            Counts: the fitted rows, or new ones.
        subsets : array-like of shape (n_rows,) or (n_rows, n_subsets)
            The subset of each row, as in `fit`.

        Returns
        -------
        ndarray of shape (n_subsets, n_clusters, n_columns)
            The mean weighted row, as a distribution over the columns. Subsets are in sorted order.
        """
        matrix = self._read_new_rows(X)
        return self.clustering_.subset_centers(matrix, subsets, self.n_threads)

    def typical_features(self, n: int = 10) -> Indices:
        """Find the columns that most set each cluster apart from the whole matrix.

        Parameters
        ----------
        n : int, default=10
            How many for each cluster.

        Returns
        -------
        ndarray of shape (n_clusters, n)
            Column numbers, the most telling first.
        """
        self._require_fit()
        return self.clustering_.typical_columns(n)

    @property
    def feature_membership_(self) -> Floats:
        """How much each column belongs to each cluster, of shape (n_columns, n_clusters)."""
        self._require_fit()
        return self.clustering_.column_membership()

    @property
    def cluster_centers_(self) -> Floats:
        """Each cluster's distribution over the columns, of shape (n_clusters, n_columns)."""
        self._require_fit()
        return self.clustering_.centers()

    @property
    def evenness_(self) -> Floats:
        """For each cluster: 1 if it takes the same share of every subset, 0 if it lives in one."""
        self._require_fit()
        return sharing.evenness(self.subset_table_)

    @property
    def presence_(self) -> Mask:
        """Whether each subset really has each cluster, of shape (n_clusters, n_subsets)."""
        self._require_fit()
        return sharing.presence(self.subset_table_)

    def to_options(self) -> ClusterOptions:
        """Copy the parameters, for code that fits on this estimator's behalf.

        Returns
        -------
        ClusterOptions
            A plain record that needs no scikit-learn.
        """
        parameters = {name: getattr(self, name) for name in PARAMETERS[self._method]}
        return ClusterOptions(self._method, **parameters)

    def adopt(self, clustering: Clustering) -> Self:
        """Become fitted, with a result that was computed elsewhere.

        Parameters
        ----------
        clustering : Clustering
            Such as another estimator's `clustering_`. Its arrays are shared, not copied.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.clustering_ = clustering
        self.labels_ = clustering.labels
        self.membership_ = clustering.membership
        self.subsets_ = clustering.subset_names
        self.subset_table_ = clustering.subset_table
        self.empty_rows_ = clustering.empty_rows
        self.beta_ = clustering.centroids.beta
        self.score_ = clustering.score
        self.n_iter_ = clustering.n_iter
        self.n_distinct_ = clustering.n_distinct
        self.converged_ = clustering.converged
        self.has_structure_ = clustering.has_structure
        return self._remember_columns(clustering.columns)

    def to_saved(self) -> Saved:
        """Return what `crosspart.save` writes."""
        self._require_fit()
        return self.clustering_.to_saved()._replace(parameters=self.to_options().parameters())

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild from what `crosspart.load` has read."""
        return cls(**saved.parameters).adopt(Clustering.from_saved(saved))
