"""What a clustering fit is asked to do."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from crosspart import _core
from crosspart._utils import checks

Beta: TypeAlias = float | Literal["auto"]

MAX_CLUSTERS = _core.LIMITS["clusters"]
# Beyond these, the exponents of step 3 and the side information leave the range of float32.
_ETA_RANGE = (1e-6, 1000)
_GAMMA_RANGE = (0, 1000)
_ENTROPY_RANGE = (0.01, 0.99)  # no finite beta above 0 gives an entropy of exactly 0 or 1
_MOST_ITERATIONS = 10**9  # the kernels count them in a C int


@dataclass(frozen=True)
class Settings:
    """The settings of a clustering fit. They are checked when the record is made.

    Parameters
    ----------
    n_clusters : int
        From 1 to 4,096.
    beta : "auto" or float, default="auto"
        How sharply a row prefers its nearest cluster. "auto" raises it step by step (annealing). A
        number runs the paper's plain iteration.
    eta : float, default=0.5
        How sharply a feature prefers a cluster. Use 1 with a pooled problem.
    gamma : float, default=0.0
        For a pooled problem with subsets: how hard rows are pushed out of the clusters that their
        own subset fills.
    assignment_prior : bool, default=False
        Whether large clusters attract rows, in step 1.
    feature_prior : bool, default=False
        Whether large clusters attract features, in step 3.
    max_iter : int, default=500
        The most iterations. With ``beta="auto"``, each assigns a quarter of the rows.
    tol : float, default=0.002
        With a number for `beta`, stop once an iteration moves less than this share of the
        membership that tells the rows apart. With "auto", stop once a pass over the rows relabels
        under ten times this share of them, or stalls. With 0, exactly `max_iter` iterations run.
    start_entropy : float, default=0.7
        With ``beta="auto"``, how undecided the memberships are at first: 1 is uniform.
    ramp : int, default=24
        With ``beta="auto"``, the iterations over which they are sharpened. Above 8 clusters they
        grow in proportion, up to twofold.
    length_is_content : bool, default=False
        With ``beta="auto"``, whether clusters that differ as the rows' lengths do count as real.
        Damping alone can make such clusters, so the estimators first check the raw counts.

    Examples
    --------
    >>> from crosspart import kernels
    >>> kernels.Settings(5, beta=40).eta
    0.5
    """

    n_clusters: int
    beta: Beta = "auto"
    eta: float = 0.5
    gamma: float = 0.0
    assignment_prior: bool = False
    feature_prior: bool = False
    max_iter: int = _core.DEFAULTS["max_iter"]
    tol: float = _core.DEFAULTS["tol"]
    start_entropy: float = _core.DEFAULTS["start_entropy"]
    ramp: int = _core.DEFAULTS["ramp"]
    length_is_content: bool = False

    def __post_init__(self) -> None:
        checks.whole("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        if isinstance(self.beta, str):
            checks.one_of("beta", self.beta, ["auto"])
        else:
            checks.number("beta", self.beta, above=True)
        checks.number("eta", self.eta, *_ETA_RANGE)
        checks.number("gamma", self.gamma, *_GAMMA_RANGE)
        checks.whole("max_iter", self.max_iter, 1, _MOST_ITERATIONS)
        checks.number("tol", self.tol)
        checks.number("start_entropy", self.start_entropy, *_ENTROPY_RANGE)
        checks.whole("ramp", self.ramp, 0)
