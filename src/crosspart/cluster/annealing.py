"""`anneal`, and the Hierarchy of estimators that it returns."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from crosspart._utils.estimator import unfitted_copy
from crosspart._utils.saving import Saved
from crosspart._utils.types import Floats, MatrixLike, SubsetsLike
from crosspart.cluster.clusterer import Clusterer
from crosspart.cluster.estimators import estimator_for
from crosspart.cluster.levels import grow_levels, origin_shares
from crosspart.cluster.result import Clustering


@dataclass(eq=False, repr=False)
class Hierarchy(Mapping[int, Clusterer]):
    """Fitted models by their number of clusters: ``hierarchy[5]`` has five. `anneal` makes one.

    The levels need not nest exactly, since a row may change sides when a cluster is added.

    Attributes
    ----------
    models : dict of int to CrossPartition or InformationBottleneck
        The levels, coarsest first.

    Examples
    --------
    >>> from crosspart import CrossPartition, anneal
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> hierarchy = anneal(CrossPartition(random_state=0), X, subsets=subsets, max_clusters=4)
    >>> list(hierarchy), hierarchy.shares(4).shape
    ([2, 3, 4], (4, 3))
    """

    models: dict[int, Clusterer]

    def __getitem__(self, n_clusters: int) -> Clusterer:
        return self.models[n_clusters]

    def __iter__(self) -> Iterator[int]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    def __repr__(self) -> str:
        return f"Hierarchy({min(self)} to {max(self)} clusters)"

    def shares(self, fine: int, coarse: int | None = None) -> Floats:
        """Work out where the clusters of one level come from.

        Parameters
        ----------
        fine : int
            The level to explain, by its number of clusters.
        coarse : int or None, default=None
            The level to explain it by. None means the one with a cluster fewer.

        Returns
        -------
        ndarray of shape (fine, coarse)
            The share of each fine cluster that lies in each coarse one. Each row sums to 1.
        """
        if coarse is None:
            coarse = fine - 1
        return origin_shares(self[fine].clustering_, self[coarse].clustering_)

    def to_saved(self) -> Saved:
        """Return what `crosspart.save` writes."""
        return Saved(
            "Hierarchy", {}, {"levels": [model.to_saved()._asdict() for model in self.values()]}
        )

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild from what `crosspart.load` has read."""
        levels = (Clustering.from_saved(Saved(**level)) for level in saved.fitted["levels"])
        return cls({level.n_clusters: estimator_for(level) for level in levels})


def anneal(
    estimator: Clusterer,
    X: MatrixLike,
    *,
    subsets: SubsetsLike | None = None,
    max_clusters: int = 16,
    sample_weight: ArrayLike | None = None,
) -> Hierarchy:
    """Fit 2, 3, 4 ... clusters, each level started from the one before.

    This is quicker than separate fits, and shows how broad clusters divide into narrow ones.

    Parameters
    ----------
    estimator : CrossPartition or InformationBottleneck
        It is copied, not fitted. Its `n_clusters` and `init` are not used. Each level anneals its
        own beta, so a numeric `beta` is not used either, and brings a warning. For a fixed beta,
        give `fit_many` an estimator for each number of clusters.
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Counts.
    subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
        The subset of each row, as in the estimator's `fit`.
    max_clusters : int, default=16
        The number of clusters in the last level.
    sample_weight : array-like of shape (n_rows,), default=None
        How much each row counts.

    Returns
    -------
    Hierarchy
        A fitted copy of the estimator for each number of clusters.

    Examples
    --------
    >>> from crosspart import CrossPartition, anneal
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> hierarchy = anneal(CrossPartition(random_state=0), X, subsets=subsets, max_clusters=5)
    >>> hierarchy[3].membership_.shape
    (75, 3)
    """
    if not isinstance(estimator, Clusterer):
        raise TypeError("anneal needs a CrossPartition or an InformationBottleneck")
    options = estimator.to_options()
    if options.beta != "auto":
        warnings.warn(
            f"anneal does not use beta={options.beta!r}: each level anneals its own, which is its "
            'beta_. Pass beta="auto"; or, to keep beta fixed, fit each number of clusters apart, '
            "with fit or fit_many",
            UserWarning,
            stacklevel=2,
        )
    levels = grow_levels(options, X, subsets, max_clusters, sample_weight)
    for doubt in filter(None, [levels[2].overlap_caution(), levels[2].structure_caution()]):
        warnings.warn(doubt, UserWarning, stacklevel=2)
    models = {}
    for n_clusters, level in levels.items():
        model = unfitted_copy(
            estimator,
            n_clusters=n_clusters,
            beta=level.options.beta,
            init=level.options.init,
            random_state=level.options.random_state,
        )
        models[n_clusters] = model.adopt(level)
    return Hierarchy(models)
