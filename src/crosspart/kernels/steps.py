"""The steps of one clustering iteration, for a caller who runs the loop."""

import numpy as np
from numpy.typing import ArrayLike

from crosspart import _core
from crosspart._utils.matrix import output
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Floats
from crosspart.kernels.centroids import Centroids
from crosspart.kernels.clustering import as_membership
from crosspart.kernels.problem import Problem
from crosspart.kernels.settings import Settings

_HIGHEST_BETA = 1e20  # keeps beta * score within float32
_SMALLEST_TOTAL = 1e-300  # a subset that lacks a cluster gets zeros, not NaN


def update_centroids(
    problem: Problem,
    settings: Settings,
    membership: ArrayLike,
    *,
    previous: Centroids | None = None,
    out: Centroids | None = None,
    n_threads: int | None = None,
) -> Centroids:
    """Work out the clusters from the rows' memberships (steps 2 to 4).

    Parameters
    ----------
    problem : Problem
        What `prepare` made.
    settings : Settings
        Its `beta` must be a number.
    membership : array-like of shape (n_rows, n_clusters)
        How much each row belongs to each cluster.
    previous : Centroids, default=None
        The last iteration's, which the feature prior needs. It may be `out`.
    out : Centroids, default=None
        Reuse these arrays.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    Centroids
        What `assign` and `predict` take.

    Examples
    --------
    >>> import numpy as np
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, themes = make_masked(random_state=0)
    >>> problem, settings = kernels.prepare(X, subsets), kernels.Settings(5, beta=100)
    >>> kernels.update_centroids(problem, settings, np.eye(5)[themes]).n_clusters
    5
    """
    if settings.beta == "auto":
        raise ValueError("a single step needs a number for beta")
    membership = as_membership(membership, problem.shape[0], settings.n_clusters, "membership")
    out = out or Centroids.empty(problem, settings)
    out.discriminant = None
    previous_share = None if previous is None else previous.centroid_share
    problem.native.update_centroids(
        settings, membership, previous_share, out.view(writable=True), thread_count(n_threads)
    )
    out.beta = min(settings.beta, _HIGHEST_BETA)
    return out


def assign(
    problem: Problem,
    centroids: Centroids,
    *,
    out: Floats | None = None,
    n_threads: int | None = None,
) -> Floats:
    """Work out the memberships of a problem's own rows from the clusters (step 1).

    Parameters
    ----------
    problem : Problem
        What `prepare` made.
    centroids : Centroids
        From `update_centroids` or `fit`, on the same problem.
    out : ndarray of shape (n_rows, n_clusters), default=None
        Write the memberships here.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    ndarray of shape (n_rows, n_clusters)
        Each row sums to 1.

    Examples
    --------
    >>> import numpy as np
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, themes = make_masked(random_state=0)
    >>> problem, settings = kernels.prepare(X, subsets), kernels.Settings(5, beta=100)
    >>> centroids = kernels.update_centroids(problem, settings, np.eye(5)[themes])
    >>> bool((kernels.assign(problem, centroids).argmax(axis=1) == themes).all())
    True
    """
    out = output(out, (problem.shape[0], centroids.n_clusters))
    problem.native.assign(centroids.view(), out, thread_count(n_threads))
    return out


def subset_centroids(
    problem: Problem,
    membership: ArrayLike,
    *,
    out: Floats | None = None,
    n_threads: int | None = None,
) -> Floats:
    """Work out what each cluster looks like within each subset, p(y|c,w) (step 2 alone).

    A fit never builds this whole array, which can be large.

    Parameters
    ----------
    problem : Problem
        What `prepare` made. If it has several subsets, it must not be pooled.
    membership : array-like of shape (n_rows, n_clusters)
        How much each row belongs to each cluster.
    out : ndarray of shape (n_subsets, n_clusters, n_columns), default=None
        Write the result here.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    ndarray of shape (n_subsets, n_clusters, n_columns)
        Distributions over the columns. The subsets are in sorted order.

    Examples
    --------
    >>> import numpy as np
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, themes = make_masked(random_state=0)
    >>> kernels.subset_centroids(kernels.prepare(X, subsets), np.eye(5)[themes]).shape
    (3, 5, 600)
    """
    if problem.pooled and problem.n_subsets > 1:
        raise ValueError("subset centroids need a problem prepared with pooled=False")
    n_rows, n_columns = problem.shape
    n_clusters = np.shape(membership)[-1]
    membership = as_membership(membership, n_rows, n_clusters, "membership")
    out = output(out, (problem.n_subsets, n_clusters, n_columns))

    # Step 2 alone is just what a shard reports when it starts.
    keys, place_of_cell = np.unique(problem.cell_keys, return_inverse=True)
    sums = np.zeros((max(len(keys), 1), n_clusters), np.float32)
    _core.ShardState(problem.native, Settings(n_clusters), first_rank=0).advance(
        centroids=None,
        start=membership,
        seed=0,
        n_threads=thread_count(n_threads),
        sums=sums,
        places=place_of_cell.astype(np.int32),
        joint=np.empty((problem.n_subsets, n_clusters)),
    )
    subsets, columns = np.divmod(keys, n_columns)
    out[:] = 0
    out[subsets, :, columns] = sums[: len(keys)]
    out /= np.maximum(out.sum(axis=2, keepdims=True), _SMALLEST_TOTAL)
    return out
