"""How to cluster: the estimators' parameters as a plain record, and what follows from them."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from crosspart import kernels
from crosspart._utils import checks
from crosspart._utils.subsets import Subsets
from crosspart._utils.types import Fields, MatrixLike, RandomState, SubsetsLike
from crosspart.kernels.problem import DEFAULT_SMOOTHING, DEFAULT_WEIGHTING, MinSubsets, Weighting
from crosspart.kernels.settings import Beta, Settings

Method: TypeAlias = Literal["CrossPartition", "InformationBottleneck"]
Priors: TypeAlias = Literal["none", "assignments", "features", "both"]
Init: TypeAlias = Literal["random"] | ArrayLike

_PRIORS = ("none", "assignments", "features", "both")
_COMMON_PARAMETERS = (
    "n_clusters",
    "beta",
    "weighting",
    "smoothing",
    "min_subsets",
    "init",
    "n_init",
    "max_iter",
    "tol",
    "random_state",
    "n_threads",
    "verbose",
)
PARAMETERS: dict[Method, tuple[str, ...]] = {
    "CrossPartition": (*_COMMON_PARAMETERS, "eta", "priors"),
    "InformationBottleneck": (*_COMMON_PARAMETERS, "prior", "gamma"),
}
# A given start is refined briefly from a low temperature; the usual high one would melt it.
_REFINING_ENTROPY = 0.35
_REFINING_RAMP = 8
# Side information needs a long, hot start to push the rows out of their subsets' clusters.
_SIDE_ENTROPY = 0.8
_SIDE_RAMP = 30


@dataclass(frozen=True, eq=False)
class ClusterOptions:
    """The parameters of the estimator that `method` names; its docstring explains them."""

    method: Method = "CrossPartition"
    n_clusters: int = 8
    beta: Beta = "auto"
    weighting: Weighting = DEFAULT_WEIGHTING
    smoothing: float = DEFAULT_SMOOTHING
    min_subsets: MinSubsets = 2
    init: Init = "random"
    n_init: int = 1
    max_iter: int = Settings.max_iter
    tol: float = Settings.tol
    random_state: RandomState = None
    n_threads: int | None = None
    verbose: int = 0
    # CrossPartition only.
    eta: float = Settings.eta
    priors: Priors = "none"
    # InformationBottleneck only.
    prior: bool = True
    gamma: float = Settings.gamma

    @classmethod
    def of(cls, method: Method, parameters: Fields) -> Self:
        """Take an estimator's parameters. Those left out get that estimator's defaults."""
        if method == "InformationBottleneck":
            # It needs no subsets, so it cannot ask for two. And only heavy damping keeps a subset's
            # own large counts from outweighing side information.
            parameters = {"min_subsets": 1, "weighting": "log-idf"} | parameters
        return cls(method, **parameters)

    @property
    def pooled(self) -> bool:
        """Whether the centroids ignore the subsets."""
        return self.method == "InformationBottleneck"

    @property
    def needs_subsets(self) -> bool:
        """Whether a fit is impossible without subsets."""
        return not self.pooled or bool(self.gamma)

    def parameters(self) -> Fields:
        """Return the arguments of the estimator's constructor."""
        return {name: getattr(self, name) for name in PARAMETERS[self.method]}

    def settings(self) -> Settings:
        """Check the options that steer the iteration, and put them as the kernels take them."""
        if self.pooled:
            if not isinstance(self.prior, bool | np.bool_):
                raise ValueError(f"prior must be True or False, not {self.prior!r}")
            eta, gamma = 1.0, self.gamma  # with eta = 1, steps 2 to 4 give the plain centroid
            assignment_prior, feature_prior = bool(self.prior), False
        else:
            priors = checks.one_of("priors", self.priors, _PRIORS)
            eta, gamma = self.eta, 0.0
            assignment_prior = priors in ("assignments", "both")
            feature_prior = priors in ("features", "both")
        settings = Settings(
            n_clusters=self.n_clusters,
            beta=self.beta,
            eta=eta,
            gamma=gamma,
            assignment_prior=assignment_prior,
            feature_prior=feature_prior,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        if not isinstance(self.init, str):
            return replace(settings, start_entropy=_REFINING_ENTROPY, ramp=_REFINING_RAMP)
        if gamma:
            return replace(settings, start_entropy=_SIDE_ENTROPY, ramp=_SIDE_RAMP)
        return settings

    def check_subsets(self, subsets: object) -> None:
        """Refuse to go on without subsets, if the method needs them."""
        if subsets is not None or not self.needs_subsets:
            return
        if self.pooled:
            raise ValueError(
                "gamma > 0 uses the subsets as side information: fit(X, subsets=sources)"
            )
        raise ValueError(
            "CrossPartition needs each row's source: fit(X, subsets=sources). "
            "To cluster without subsets, use InformationBottleneck."
        )

    def preparation(self) -> Fields:
        """Return the arguments of `kernels.prepare`. Fits that agree on them share a problem."""
        return {
            "weighting": self.weighting,
            "smoothing": self.smoothing,
            "min_subsets": self.min_subsets,
            "pooled": self.pooled,
            "automatic_only": isinstance(self.beta, str) and self.n_clusters != 1,
        }

    def prepare(
        self,
        X: MatrixLike,
        subsets: SubsetsLike | Subsets | None,
        sample_weight: ArrayLike | None = None,
        *,
        n_threads: int | None,
    ) -> kernels.Problem:
        """Prepare a matrix for fits with these options."""
        self.check_subsets(subsets)
        return kernels.prepare(
            X, subsets, sample_weight=sample_weight, n_threads=n_threads, **self.preparation()
        )
