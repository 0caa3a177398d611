"""The clusters, in the form that scores a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crosspart import _core
from crosspart._utils.matrix import aligned_table
from crosspart._utils.types import Fields, Floats, Floats32
from crosspart.kernels.problem import Problem
from crosspart.kernels.settings import Settings

_STORED_LANES = 8  # rows of the table are padded for the widest build, so that any can read it
_LOWEST_LOG = -700  # exp of this is still above 0 in float64


def _empty_table(n_features: int, n_clusters: int) -> Floats32:
    width = -(-n_clusters // _STORED_LANES) * _STORED_LANES
    return aligned_table(n_features, width, np.float32)


@dataclass
class Centroids:
    """The clusters, as steps 2 to 4 leave them and step 1 reads them.

    A row's score for cluster c is ``offset[c]`` plus the mean of ``table[:, c]`` over the row's
    weighted features. Its memberships are the softmax of ``beta * score + log_prior``. If there is
    a `discriminant`, the scores are first replaced by ``(scores @ discriminant[:-1] +
    discriminant[-1]) / sum(p(y|x) ** 2)``.

    Attributes
    ----------
    table : ndarray of float32, shape (n_features, n_clusters padded to a multiple of 8)
        How much each feature speaks for each cluster: log p*(c|y), with each row's best at 0.
    log_norm : ndarray of float32, shape (n_features,)
        What to subtract from each row of `table` to get log p*(c|y) itself.
    by_cluster : ndarray of shape (3, n_clusters)
        The storage behind `offset`, `log_prior` and `cluster_share`.
    side : ndarray of shape (n_subsets, n_clusters) or None
        With side information, what being in each subset adds to a row's scores.
    beta : float
        How sharply a row prefers its nearest cluster.
    discriminant : ndarray of shape (n_clusters + 1, n_clusters) or None
        The borders between the clusters, as an automatic fit learnt them.

    Examples
    --------
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> centroids = kernels.fit(kernels.prepare(X, subsets), kernels.Settings(5)).centroids
    >>> centroids.cluster_share.round(1).tolist()
    [0.2, 0.2, 0.2, 0.2, 0.2]
    """

    table: Floats32
    log_norm: Floats32
    by_cluster: Floats
    side: Floats | None = None
    beta: float = 1.0
    discriminant: Floats | None = None

    @classmethod
    def empty(cls, problem: Problem, settings: Settings) -> Self:
        """Set memory aside, to pass as `out` again and again.

        Parameters
        ----------
        problem : Problem
            It gives the number of features.
        settings : Settings
            They give the number of clusters.

        Returns
        -------
        Centroids
            With uninitialised arrays.
        """
        n_clusters = settings.n_clusters
        has_side = problem.pooled and settings.gamma
        return cls(
            table=_empty_table(problem.n_features, n_clusters),
            log_norm=np.empty(problem.n_features, np.float32),
            by_cluster=np.empty((3, n_clusters)),
            side=np.empty((problem.n_subsets, n_clusters)) if has_side else None,
        )

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return int(self.by_cluster.shape[1])

    @property
    def offset(self) -> Floats:
        """What each cluster adds to every row's score: -log p*(c)."""
        return self.by_cluster[0]

    @property
    def log_prior(self) -> Floats:
        """The log prior of step 1; zeros if there is none."""
        return self.by_cluster[1]

    @property
    def cluster_share(self) -> Floats:
        """Each cluster's share of the rows, p(c). It is the membership of an empty row."""
        return self.by_cluster[2]

    @property
    def centroid_share(self) -> Floats:
        """Each cluster's share of the features, p*(c)."""
        return np.exp(-self.offset)

    def feature_membership(self) -> Floats:
        """Work out how much each feature belongs to each cluster, p*(c|y).

        Returns
        -------
        ndarray of shape (n_features, n_clusters)
            Each row sums to 1.
        """
        from scipy.special import softmax  # slow to import, and the commands never need it here

        log_odds = np.maximum(self.table[:, : self.n_clusters], _LOWEST_LOG, dtype=np.float64)
        return softmax(log_odds, axis=1)

    def view(self, *, writable: bool = False) -> _core.CentroidsView:
        """Lend the arrays to the compiled kernels.

        Parameters
        ----------
        writable : bool, default=False
            Whether the kernel will write to them.

        Returns
        -------
        object
            A handle that only the kernels can read.
        """
        arrays = (self.table, self.log_norm, self.by_cluster, self.side)
        if writable and not all(array is None or array.flags.writeable for array in arrays):
            raise ValueError("out must hold writable arrays")
        return _core.CentroidsView(*arrays, self.beta, self.discriminant)

    def to_fields(self) -> Fields:
        """Return the saved fields."""
        return {
            "feature_scores": self.table[:, : self.n_clusters],
            "feature_log_norms": self.log_norm,
            "offsets": self.offset.tolist(),
            "log_priors": self.log_prior.tolist(),
            "cluster_shares": self.cluster_share.tolist(),
            "subset_scores": self.side,
            "beta": self.beta,
            "discriminant": self.discriminant,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild from the saved fields."""
        n_features, n_clusters = fields["feature_scores"].shape
        table = _empty_table(n_features, n_clusters)
        table[:, :n_clusters] = fields["feature_scores"]
        table[:, n_clusters:] = 0
        by_cluster = [fields["offsets"], fields["log_priors"], fields["cluster_shares"]]
        return cls(
            table=table,
            log_norm=fields["feature_log_norms"],
            by_cluster=np.array(by_cluster, np.float64),
            side=fields["subset_scores"],
            beta=fields["beta"],
            discriminant=fields.get("discriminant"),
        )
