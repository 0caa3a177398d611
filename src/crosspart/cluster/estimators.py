"""The two clustering estimators: their parameters, and what those mean."""

from crosspart._utils.types import RandomState
from crosspart.cluster.clusterer import Clusterer
from crosspart.cluster.options import ClusterOptions, Init, Priors
from crosspart.cluster.result import Clustering
from crosspart.kernels.problem import MinSubsets, Weighting
from crosspart.kernels.settings import Beta


class CrossPartition(Clusterer):
    """Find clusters that cut across the subsets that the rows come from.

    When counts are gathered from several sources, batches or conditions, ordinary clustering mostly
    finds those again. This method is told each row's subset. It lets a column define a cluster only
    as far as it goes with that cluster in every subset, so what is peculiar to one subset fades.

    Parameters
    ----------
    n_clusters : int, default=8
        How many to find. `crosspart.choose_n_clusters` can suggest a number.
    beta : "auto" or float, default="auto"
        How sharply a row prefers its nearest cluster. "auto" sharpens vague memberships step by
        step, finds clusters of any size, and ends as sure as held-out evidence allows. A number
        runs the paper's plain iteration at that sharpness.
    eta : float, default=0.5
        How sharply a column prefers a cluster.
    priors : {"none", "assignments", "features", "both"}, default="none"
        Whether large clusters attract more rows ("assignments"), more columns ("features"), or
        both. In order, these are the paper's CP, CP-I, CP-II and CP-III.
    weighting : {"power-idf", "log-idf", "counts"}, default="power-idf"
        The first two damp common columns, and large counts n as n^0.75 or as log(1 + n). Only the
        power treats long and short rows alike. "counts" takes them as they are.
    smoothing : float, default=10.0
        Distrust of rare columns: one that this many rows of a subset have is trusted half.
    min_subsets : int or "all", default=2
        Keep the columns that occur in at least this many subsets.
    init : "random" or array-like of shape (n_rows, n_clusters), default="random"
        The memberships to start from.
    n_init : int, default=1
        The number of random starts. The fit whose rows are nearest their centres is kept.
    max_iter : int, default=500
        The most iterations. With ``beta="auto"``, each assigns a quarter of the rows.
    tol : float, default=0.002
        With a number for `beta`, stop once an iteration moves less than this share of the
        membership that tells the rows apart. With "auto", stop once a pass over the rows relabels
        under ten times this share of them, or stalls. With 0, exactly `max_iter` iterations run.
    random_state : int, NumPy generator or None, default=None
        A number gives the same result each time.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.
    verbose : int, default=0
        Above 0, print each iteration to standard error.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's best cluster, numbered from 0.
    membership_ : ndarray of shape (n_rows, n_clusters)
        How much each row belongs to each cluster. Each row sums to 1.
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
        Each cluster's distribution over the columns; 0 for a column that was left out.
    feature_membership_ : ndarray of shape (n_columns, n_clusters)
        How much each column belongs to each cluster.
    subsets_ : ndarray of shape (n_subsets,)
        The distinct subsets, sorted.
    subset_table_ : ndarray of shape (n_clusters, n_subsets)
        The number of rows in each cluster and subset.
    evenness_ : ndarray of shape (n_clusters,)
        1 for a cluster that takes the same share of every subset, 0 for one that lives in one.
    presence_ : ndarray of bool, shape (n_clusters, n_subsets)
        Whether the cluster takes, of that subset, at least a fifth of the share that it takes where
        it is strongest.
    empty_rows_ : ndarray of int
        The rows with none of the kept columns. Their memberships are just the clusters' sizes.
    beta_ : float
        The sharpness that the fit ended with.
    score_ : float
        Of two fits to one matrix, the one with the higher score has its rows nearer their centres.
    n_iter_ : int
        The iterations run.
    n_distinct_ : int
        The clusters that are not empty, nor copies of another. With ``beta="auto"``, the parts of
        one theme count once, and a row has equal memberships of them.
    converged_ : bool
        Whether the fit met `tol`.
    has_structure_ : bool or None
        Whether columns that were held out of the fit bear its clusters out. If not, the fit warns
        and the memberships are all but equal. None if this was not tested: with a number for
        `beta`, a given `init`, side information, one cluster, under 24 rows, under 10
        columns kept or a `max_iter` under 18.
    clustering_ : Clustering
        All of the above as one plain record, which `adopt` takes.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The columns' names. Set only if X had names that were all strings.

    See Also
    --------
    InformationBottleneck : The same kind of clustering for rows that have no subsets.

    References
    ----------
    Marx, Dagan and Shamir (2005), "A generalized framework for revealing analogous themes across
    related topics". docs/methods.md gives the equations and where the defaults depart from them.

    Examples
    --------
    Five themes, each with five rows in each of three subsets:

    >>> from crosspart import CrossPartition
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, themes = make_masked(random_state=0)
    >>> model = CrossPartition(5, random_state=0).fit(X, subsets=subsets)
    >>> model.subset_table_.astype(int).tolist()
    [[5, 5, 5], [5, 5, 5], [5, 5, 5], [5, 5, 5], [5, 5, 5]]
    >>> model.predict_proba(X[:2]).shape
    (2, 5)
    """

    _method = "CrossPartition"

    def __init__(
        self,
        n_clusters: int = ClusterOptions.n_clusters,
        *,
        beta: Beta = "auto",
        eta: float = ClusterOptions.eta,
        priors: Priors = "none",
        weighting: Weighting = "power-idf",
        smoothing: float = ClusterOptions.smoothing,
        min_subsets: MinSubsets = 2,
        init: Init = "random",
        n_init: int = 1,
        max_iter: int = ClusterOptions.max_iter,
        tol: float = ClusterOptions.tol,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.eta = eta
        self.priors = priors
        self.weighting = weighting
        self.smoothing = smoothing
        self.min_subsets = min_subsets
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose


class InformationBottleneck(Clusterer):
    """Cluster rows of counts so that the clusters tell as much as possible about the columns.

    It is like a soft k-means for counts, and needs no subsets. It finds the strongest structure,
    which in data from several sources is usually the sources.

    Parameters
    ----------
    n_clusters : int, default=8
        How many to find. `crosspart.choose_n_clusters` can suggest a number.
    prior : bool, default=True
        Whether large clusters attract more rows. False gives the distributional clustering of
        Pereira, Tishby and Lee (1993).
    gamma : float, default=0.0
        Above 0, rows are pushed out of the clusters that their own subset fills, and `fit` needs
        `subsets`. This is the side information of Chechik and Tishby (2003); try 0.2.
    beta : "auto" or float, default="auto"
        How sharply a row prefers its nearest cluster. "auto" sharpens vague memberships step by
        step, finds clusters of any size, and ends as sure as held-out evidence allows. A number
        runs the paper's plain iteration at that sharpness.
    weighting : {"power-idf", "log-idf", "counts"}, default="log-idf"
        The first two damp common columns, and large counts n as n^0.75 or as log(1 + n). The
        logarithm damps more, which side information needs. "counts" takes them as they are.
    smoothing : float, default=10.0
        Distrust of rare columns: one that this many rows have is trusted half.
    min_subsets : int or "all", default=1
        If subsets are given, keep the columns that occur in at least this many.
    init : "random" or array-like of shape (n_rows, n_clusters), default="random"
        The memberships to start from.
    n_init : int, default=1
        The number of random starts. The fit whose rows are nearest their centres is kept.
    max_iter : int, default=500
        The most iterations. With ``beta="auto"``, each assigns a quarter of the rows.
    tol : float, default=0.002
        With a number for `beta`, stop once an iteration moves less than this share of the
        membership that tells the rows apart. With "auto", stop once a pass over the rows relabels
        under ten times this share of them, or stalls. With 0, exactly `max_iter` iterations run.
    random_state : int, NumPy generator or None, default=None
        A number gives the same result each time.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.
    verbose : int, default=0
        Above 0, print each iteration to standard error.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's best cluster, numbered from 0.
    membership_ : ndarray of shape (n_rows, n_clusters)
        How much each row belongs to each cluster. Each row sums to 1.
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
        Each cluster's distribution over the columns; 0 for a column that was left out.
    feature_membership_ : ndarray of shape (n_columns, n_clusters)
        How much each column belongs to each cluster.
    subsets_ : ndarray of shape (n_subsets,)
        The distinct subsets, sorted; just "all" if none were given.
    subset_table_ : ndarray of shape (n_clusters, n_subsets)
        The number of rows in each cluster and subset.
    evenness_ : ndarray of shape (n_clusters,)
        1 for a cluster that takes the same share of every subset, 0 for one that lives in one.
    presence_ : ndarray of bool, shape (n_clusters, n_subsets)
        Whether the cluster takes, of that subset, at least a fifth of the share that it takes where
        it is strongest.
    empty_rows_ : ndarray of int
        The rows with none of the kept columns. Their memberships are just the clusters' sizes.
    beta_ : float
        The sharpness that the fit ended with.
    score_ : float
        Of two fits to one matrix, the one with the higher score has its rows nearer their centres.
    n_iter_ : int
        The iterations run.
    n_distinct_ : int
        The clusters that are not empty, nor copies of another. With ``beta="auto"``, the parts of
        one theme count once, and a row has equal memberships of them.
    converged_ : bool
        Whether the fit met `tol`.
    has_structure_ : bool or None
        Whether columns that were held out of the fit bear its clusters out. If not, the fit warns
        and the memberships are all but equal. None if this was not tested: with a number for
        `beta`, a given `init`, side information, one cluster, under 24 rows, under 10
        columns kept or a `max_iter` under 18.
    clustering_ : Clustering
        All of the above as one plain record, which `adopt` takes.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The columns' names. Set only if X had names that were all strings.

    See Also
    --------
    CrossPartition : Clusters that cut across given subsets.

    Examples
    --------
    >>> from crosspart import InformationBottleneck
    >>> from crosspart.datasets import make_documents
    >>> from crosspart.metrics import matched_accuracy
    >>> X, sources, themes = make_documents(random_state=0)
    >>> labels = InformationBottleneck(3, random_state=0).fit_predict(X)
    >>> matched_accuracy(sources, labels) > 0.95  # the sources, not the themes
    True
    """

    _method = "InformationBottleneck"

    def __init__(
        self,
        n_clusters: int = ClusterOptions.n_clusters,
        *,
        prior: bool = True,
        gamma: float = 0.0,
        beta: Beta = "auto",
        weighting: Weighting = "log-idf",
        smoothing: float = ClusterOptions.smoothing,
        min_subsets: MinSubsets = 1,
        init: Init = "random",
        n_init: int = 1,
        max_iter: int = ClusterOptions.max_iter,
        tol: float = ClusterOptions.tol,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.prior = prior
        self.gamma = gamma
        self.beta = beta
        self.weighting = weighting
        self.smoothing = smoothing
        self.min_subsets = min_subsets
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose


def estimator_for(clustering: Clustering) -> Clusterer:
    """Return the fitted estimator that would have given this result."""
    estimator_class = InformationBottleneck if clustering.options.pooled else CrossPartition
    return estimator_class(**clustering.options.parameters()).adopt(clustering)
