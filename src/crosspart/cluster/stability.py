"""Choosing the number of clusters by how well fits to different features agree."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from crosspart import kernels
from crosspart._core import MatrixView
from crosspart._utils import checks
from crosspart._utils.matrix import as_matrix
from crosspart._utils.pool import map_in_order
from crosspart._utils.seeds import draw_seed
from crosspart._utils.types import Floats, Floats32, Indices, MatrixLike, SubsetsLike
from crosspart.cluster.fitting import solve
from crosspart.cluster.lengths import content_follows_length, main_subsets, row_lengths
from crosspart.cluster.options import ClusterOptions
from crosspart.cluster.recurrence import Groups, correlations

if TYPE_CHECKING:  # the commands use this module, so it must not import scikit-learn
    from crosspart.cluster.clusterer import Clusterer

DEFAULT_MAX_CLUSTERS = 16
_LEAST_ROWS_PER_CLUSTER = 3
# A fit speaks for coarser levels only if its clusters average this many rows. Smaller ones can
# gather round the divisions of a single subset, which recur but are not themes.
_LEAST_ROWS_PER_WITNESS_CLUSTER = 10
_LOOSE_TOL = 0.02  # only the labels are compared, and they settle before the memberships do

# With many rows, slight distinctions beat chance too, and real data have no end of them. So a
# distinction must also recur this well, both outright and as a share of the strongest.
_LEAST_AGREEMENT = 0.2
_LEAST_SHARE_OF_BEST = 0.5

# Rows of like length are compared in strata. Each stratum costs one row's worth of evidence.
_LEAST_ROWS_PER_STRATUM = 10
_MOST_STRATA = 1000  # besides one for each subset
# Labels follow a row's shares in steps, not in a line, so divided rows are also grouped by their
# shares, rounded to one part in this many.
_SHARE_STEPS = 8
_LEAST_ROWS_WITH_LIKE_SHARES = 4  # smaller groups would use up too much of the evidence


@dataclass(frozen=True)
class Stability:
    """The answer of `choose_n_clusters`, with its evidence.

    Attributes
    ----------
    n_clusters : int
        The number chosen: the finest level that holds up, or 1 if none does.
    agreement : dict of int to float
        For each number from 2 up, how well that many groups are kept apart by both halves of the
        features: near 1 if exactly, and 0 if no better than by chance.
    levels : tuple of int
        The numbers that hold, rising to `n_clusters`. At the others below it, a fit has to merge
        groups, and the two halves merge different ones. Empty if `n_clusters` is 1.

    Examples
    --------
    >>> from crosspart import CrossPartition, choose_n_clusters
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> model = CrossPartition(random_state=0)
    >>> choice = choose_n_clusters(model, X, subsets=subsets, max_clusters=4)
    >>> list(choice.agreement), choice.levels[-1] == choice.n_clusters
    ([2, 3, 4], True)
    """

    n_clusters: int
    agreement: dict[int, float]
    levels: tuple[int, ...] = ()


def choose_n_clusters(
    estimator: "Clusterer",
    X: MatrixLike,
    *,
    subsets: SubsetsLike | None = None,
    max_clusters: int = DEFAULT_MAX_CLUSTERS,
) -> Stability:
    """Suggest a number of clusters: the most that two halves of the features both find.

    The features are split into two halves, and each half is fitted with each number of clusters.
    The halves share no noise, so groups of rows that both keep apart are real. A number holds up if
    that many groups recur better than by chance, with an agreement of at least 0.2 and at least
    half the best. Agreement that comes only from the rows' lengths does not count, nor, for
    `CrossPartition`, from their subsets.

    Parameters
    ----------
    estimator : CrossPartition or InformationBottleneck
        It supplies the settings, and is not fitted.
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Counts.
    subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
        The subset of each row, as in the estimator's `fit`.
    max_clusters : int, default=16
        The most clusters to try. Allow more than you expect: a small cluster may come apart from
        the others only in a finer fit.

    Returns
    -------
    Stability
        The number as `n_clusters`, which is 1 if the rows show no clusters; all the numbers that
        hold as `levels`; and the evidence as `agreement`.

    Examples
    --------
    >>> from crosspart import CrossPartition, choose_n_clusters
    >>> from crosspart.datasets import make_documents
    >>> X, subsets, _ = make_documents(n_themes=4, random_state=0)
    >>> model = CrossPartition(random_state=0)
    >>> choose_n_clusters(model, X, subsets=subsets, max_clusters=8).n_clusters
    4

    Noise has no clusters:

    >>> import numpy as np
    >>> noise = np.random.default_rng(0).poisson(0.3, (600, 200))
    >>> choose_n_clusters(model, noise, subsets=subsets, max_clusters=8).n_clusters
    1
    """
    return measure_stability(estimator.to_options(), X, subsets, max_clusters)


def measure_stability(
    options: ClusterOptions,
    X: MatrixLike,
    subsets: SubsetsLike | None,
    max_clusters: int = DEFAULT_MAX_CLUSTERS,
) -> Stability:
    """Do the work of `choose_n_clusters`."""
    matrix = as_matrix(X)
    whole = options.prepare(matrix, subsets, n_threads=options.n_threads)
    most_possible = max(whole.n_used_rows // _LEAST_ROWS_PER_CLUSTER, 2)
    candidates = range(2, min(checks.whole("max_clusters", max_clusters, 2), most_possible) + 1)
    if whole.n_features < 2:
        raise ValueError("choosing the number of clusters needs at least two features")

    random = np.random.default_rng(first_seed := draw_seed(options.random_state))
    options = replace(
        options,
        n_clusters=2,
        beta="auto",
        init="random",
        n_init=1,
        tol=_LOOSE_TOL,
        random_state=first_seed,
        verbose=0,
    )
    settings = options.settings()
    no_clusters = Stability(1, dict.fromkeys(candidates, 0.0))
    if solve(options, X, whole, n_threads=options.n_threads).has_structure is False:
        return no_clusters

    halves = [
        kernels.prepare(
            matrix,
            whole.subsets,
            column_weights=column_weights,
            n_threads=options.n_threads,
            **options.preparation(),
        )
        for column_weights in _halve_features(whole.vocabulary, random)
    ]
    rows = np.flatnonzero((halves[0].row_weight > 0) & (halves[1].row_weight > 0))
    if not len(rows):
        return no_clusters
    by_subset, strata = _group_rows(matrix, whole, rows, random)
    del whole  # it is as large as the two halves together
    seed = int(random.integers(2**31))

    def correlations_at(n_clusters: int, n_threads: int) -> Floats:
        wanted = replace(settings, n_clusters=n_clusters)
        first, second = (
            kernels.fit(half, wanted, seed=seed + number, n_threads=n_threads).labels[rows]
            for number, half in enumerate(halves)
        )
        return correlations(first, second, n_clusters, by_subset, strata)

    measured = map_in_order(correlations_at, candidates, options.n_threads)
    return _choose(dict(zip(candidates, measured, strict=True)), len(rows))


def _choose(measured: dict[int, Floats], n_rows: int) -> Stability:
    """Decide from the canonical correlations of the fits with each number of clusters."""
    # k groups need k - 1 correlations. A finer fit may show them where the fit with k does not.
    finest_witness = n_rows // _LEAST_ROWS_PER_WITNESS_CLUSTER
    agreement = {
        k: max(
            float(found[k - 2])
            for fitted, found in measured.items()
            if fitted == k or k < fitted <= finest_witness
        )
        for k in measured
    }
    needed = max(_LEAST_AGREEMENT, _LEAST_SHARE_OF_BEST * agreement[2])
    finest = max((k for k in measured if agreement[k] >= needed), default=1)
    if finest == 1:
        return Stability(1, agreement)
    coarser = [k for k in range(2, finest) if measured[k][-1] >= needed]
    return Stability(finest, agreement, (*coarser, finest))


def _halve_features(vocabulary: kernels.Vocabulary, random: np.random.Generator) -> Floats32:
    """Return the column weights of two halves, which part each pair of equally common features."""
    columns = vocabulary.columns[np.argsort(vocabulary.feature_mass, kind="stable")]
    places = np.arange(len(columns))
    half_of = (places + random.integers(2, size=len(columns))[places // 2]) % 2
    weights = np.zeros((2, len(vocabulary.column_weight)), np.float32)
    weights[half_of, columns] = vocabulary.column_weight[columns]
    return weights


def _group_rows(
    matrix: MatrixView, whole: kernels.Problem, rows: Indices, random: np.random.Generator
) -> tuple[Groups, Groups]:
    """Group `rows` by what both halves could agree on without there being any clusters.

    Returns the subsets, and the strata: rows of one subset with like shares and lengths.
    """
    subset_of, shares = main_subsets(whole, rows), None
    if whole.subsets is not None and not whole.pooled and whole.subsets.shares is not None:
        shares = whole.subsets.to_matrix()[rows]
    by_subset = Groups(subset_of, shares)
    if shares is not None:
        subset_of = _group_by_shares(shares, subset_of, random)

    is_feature = whole.vocabulary.feature_of >= 0
    lengths = row_lengths(matrix, is_feature)[rows]
    if content_follows_length(matrix, is_feature, rows, subset_of, lengths, random):
        return by_subset, Groups(subset_of, shares)

    # Ties are broken at random, since the rows may be in the order of their clusters.
    order = np.lexsort((random.random(len(rows)), lengths, subset_of))
    sizes = np.bincount(subset_of)
    n_strata = np.maximum(sizes // max(_LEAST_ROWS_PER_STRATUM, len(rows) // _MOST_STRATA), 1)
    numbered = [
        first + _cut_ranks(size, count)
        for size, count, first in zip(sizes, n_strata, n_strata.cumsum() - n_strata, strict=True)
    ]
    stratum_of = np.empty(len(rows), np.intp)
    stratum_of[order] = np.concatenate(numbered)
    return by_subset, Groups(stratum_of, shares)


def _group_by_shares(
    shares: sparse.csr_array, subset_of: Indices, random: np.random.Generator
) -> Indices:
    """Group the rows that have like shares in every subset, or failing that in their main one."""
    steps = (shares * _SHARE_STEPS).rint()
    by_largest = subset_of * (_SHARE_STEPS + 1) + steps.max(axis=1).toarray().ravel()
    # A random projection is equal only for equal rows, and negated it cannot meet `by_largest`.
    by_all = -1 - steps @ random.random(shares.shape[1])
    _, group_of, sizes = np.unique(by_all, return_inverse=True, return_counts=True)
    keys = np.where(sizes[group_of] >= _LEAST_ROWS_WITH_LIKE_SHARES, by_all, by_largest)
    return np.unique(keys, return_inverse=True)[1]


def _cut_ranks(n_rows: int, n_strata: int) -> Indices:
    """Give sorted rows their strata: narrower at the ends, where lengths lie further apart."""
    quantiles = (np.arange(n_rows) + 0.5) / n_rows
    places: Floats = np.arccos(1 - 2 * quantiles) / np.pi
    return (places * n_strata).astype(np.intp)
