"""The two clustering models: their parameters, and the kernel settings that follow from them."""

from typing import Any, Literal

import numpy as np

from crosspart import kernels
from crosspart._utils import checks
from crosspart.cluster.clusterer import Clusterer

PRIORS = {
    "none": (False, False),
    "assignments": (True, False),
    "features": (False, True),
    "both": (True, True),
}


class CrossPartition(Clusterer):
    """Clusters that cut across given subsets (Marx, Dagan and Shamir 2005).

    Parameters
    ----------
    n_clusters : int
    beta : "auto" or float
        How sharp the assignment is. "auto" anneals it; a number runs the plain iteration.
    eta : float
        How sharp p*(c|y) is.
    priors : "none", "assignments", "features" or "both"
        CP, CP-I, CP-II or CP-III.
    weighting : "log-idf" or "counts"
    smoothing : float
        A feature seen in this many rows of a subset counts half there.
    min_subsets : int or "all"
        Keep the features that occur in this many subsets.
    init : "random" or array of p(c|x)
    n_init : int
        Random starts; the one with the lowest mean KL is kept.
    max_iter, tol : int, float
        Stop once an iteration moves less than `tol` of the membership that tells the rows apart.
    random_state : None, int or NumPy generator
    n_threads : int or None
        It never changes the result.
    verbose : int

    Attributes
    ----------
    labels_, membership_ : each row's best cluster, and p(c|x)
    cluster_centers_, feature_membership_ : p*(y|c) and p*(c|y)
    subsets_, subset_table_, evenness_, presence_ : how the clusters spread over the subsets
    beta_, n_iter_, converged_, n_distinct_, score_, empty_rows_
    """

    _pooled = False

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        beta: float | Literal["auto"] = "auto",
        eta: float = 0.5,
        priors: str = "none",
        weighting: str = "log-idf",
        smoothing: float = 10.0,
        min_subsets: int | Literal["all"] = 2,
        init: Any = "random",
        n_init: int = 1,
        max_iter: int = kernels.Settings.max_iter,
        tol: float = kernels.Settings.tol,
        random_state: Any = None,
        n_threads: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters, self.beta, self.eta, self.priors = n_clusters, beta, eta, priors
        self.weighting, self.smoothing, self.min_subsets = weighting, smoothing, min_subsets
        self.init, self.n_init, self.max_iter, self.tol = init, n_init, max_iter, tol
        self.random_state, self.n_threads, self.verbose = random_state, n_threads, verbose

    def _settings(self) -> kernels.Settings:
        assignments, features = PRIORS[checks.one_of("priors", self.priors, PRIORS)]
        return kernels.Settings(
            self.n_clusters,
            self.beta,
            self.eta,
            0,
            assignments,
            features,
            self.max_iter,
            self.tol,
            **_schedule(self.init),
        )

    def _check_subsets(self, subsets: Any) -> None:
        if subsets is None:
            raise ValueError(
                "CrossPartition needs each row's source: fit(X, subsets=sources). "
                "To cluster without subsets, use InformationBottleneck."
            )


class InformationBottleneck(Clusterer):
    """The information bottleneck and its relatives, on the same kernels as CrossPartition.

    Parameters
    ----------
    prior : bool
        False gives distributional clustering (Pereira, Tishby and Lee 1993).
    gamma : float
        Above 0, with `subsets`, this is IB with side information (Chechik and Tishby 2003).

    The other parameters and the attributes are those of CrossPartition.
    """

    _pooled = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        prior: bool = True,
        gamma: float = 0.0,
        beta: float | Literal["auto"] = "auto",
        weighting: str = "log-idf",
        smoothing: float = 10.0,
        min_subsets: int | Literal["all"] = 1,
        init: Any = "random",
        n_init: int = 1,
        max_iter: int = kernels.Settings.max_iter,
        tol: float = kernels.Settings.tol,
        random_state: Any = None,
        n_threads: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters, self.prior, self.gamma, self.beta = n_clusters, prior, gamma, beta
        self.weighting, self.smoothing, self.min_subsets = weighting, smoothing, min_subsets
        self.init, self.n_init, self.max_iter, self.tol = init, n_init, max_iter, tol
        self.random_state, self.n_threads, self.verbose = random_state, n_threads, verbose

    def _settings(self) -> kernels.Settings:
        if not isinstance(self.prior, bool | np.bool_):
            raise ValueError(f"prior must be True or False, not {self.prior!r}")
        return kernels.Settings(
            self.n_clusters,
            self.beta,
            1,
            self.gamma,
            bool(self.prior),
            False,
            self.max_iter,
            self.tol,
            **_schedule(self.init),
        )

    def _check_subsets(self, subsets: Any) -> None:
        if subsets is None and self.gamma:
            raise ValueError(
                "gamma > 0 uses the subsets as side information: fit(X, subsets=sources)"
            )


def _schedule(init: Any) -> dict[str, Any]:
    """A given start is refined from a low temperature; a high one would melt it."""
    return {} if isinstance(init, str) else {"start_entropy": 0.35, "ramp": 10}
