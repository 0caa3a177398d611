# Python's views of the structs that the clustering kernels take.
#
# Each checks the shapes of some arrays, points a struct at them and keeps them alive.
#
# Needs: common/lanes.pxi, cluster/structs.pxi, cluster/weighting.pxi,
#     bindings/python_checks.pxi, bindings/python_matrix.pxi
# Provides: PartitionView, CentroidsView, VocabularyView, partition_pointer

cdef class PartitionView:
    """The subsets of a matrix's rows: a label for each, or p(w|x) in CSR form."""

    cdef Partition partition
    cdef int64_t n_rows
    cdef tuple arrays

    def __cinit__(
        self,
        int n_subsets,
        const int32_t[::1] subsets not None,  # IN [rows], or with offsets [shares]
        const int64_t[::1] offsets=None,      # IN [rows + 1]
        const float[::1] shares=None,         # IN [shares]
    ):
        self.arrays = (subsets, offsets, shares)
        self.partition = Partition(n_subsets, &subsets[0], offsets=NULL, shares=NULL)
        if offsets is None:
            self.n_rows = subsets.shape[0]
            return
        self.n_rows = offsets.shape[0] - 1
        require_shape(
            offsets[self.n_rows] == subsets.shape[0] == shares.shape[0], "subsets"
        )
        self.partition.offsets = &offsets[0]
        self.partition.shares = &shares[0]


cdef const Partition* partition_pointer(
    PartitionView view,  # IN, or None
    MatrixView matrix,   # IN
) except? NULL:
    """Check that the subsets are for these rows, and return them, or NULL for None."""
    if view is None:
        return NULL
    require_shape(view.n_rows == matrix.matrix.n_rows, "subsets")
    return &view.partition


cdef enum:
    # The rows of `by_cluster`, each named for its field of Centroids.
    OFFSET_ROW = 0
    LOG_PRIOR_ROW = 1
    SHARE_ROW = 2
    BY_CLUSTER_ROWS = 3


cdef class CentroidsView:
    """The arrays of a `Centroids` struct, which _types.pxd explains.

    `by_cluster` has three rows: `offset`, `log_prior` and `share`. Read-only arrays are
    accepted, so whoever passes the view as an output must know them to be writable.
    """

    cdef Centroids centroids
    cdef int64_t n_side_rows  # 0 without side information
    cdef tuple arrays

    def __cinit__(
        self,
        const float[:, ::1] table not None,  # IN or OUT [features x k padded to 8]
        const float[::1] log_norm not None,  # IN or OUT [features]
        const double[:, ::1] by_cluster not None,  # IN or OUT [3 x k]
        const double[:, ::1] side,  # IN or OUT [subsets x k], or None
        double beta,
        const double[:, ::1] discriminant,  # IN or OUT [(k + 1) x k], or None
    ):
        cdef int k = by_cluster.shape[1]
        require_shape(
            1 <= k <= MAX_CLUSTERS
            and by_cluster.shape[0] == BY_CLUSTER_ROWS
            and table.shape[1] == padded(k, STORED_LANES)
            and table.shape[0] == log_norm.shape[0] > 0
            and (side is None or side.shape[1] == k),
            "centroids",
        )
        self.arrays = (table, log_norm, by_cluster, side, discriminant)
        self.n_side_rows = 0 if side is None else side.shape[0]
        self.centroids = Centroids(
            n_clusters=k,
            n_features=table.shape[0],
            table=<float*>&table[0, 0],
            log_norm=<float*>&log_norm[0],
            offset=<double*>&by_cluster[<int>OFFSET_ROW, 0],
            log_prior=<double*>&by_cluster[<int>LOG_PRIOR_ROW, 0],
            share=<double*>&by_cluster[<int>SHARE_ROW, 0],
            side=NULL,
            beta=beta,
            discriminant=<double*>table_pointer(discriminant, k + 1, k, "centroids"),
        )
        if self.n_side_rows:
            self.centroids.side = <double*>&side[0, 0]

    @property
    def has_discriminant(self):
        """Whether there is one. A kernel that writes the centroids may drop it."""
        return self.centroids.discriminant != NULL


cdef class VocabularyView:
    """How a fitted model turns a row of counts into p(y|x)."""

    cdef Vocabulary vocabulary
    cdef int64_t n_columns, n_features
    cdef tuple arrays

    def __cinit__(
        self,
        bint log_counts,
        bint power_counts,
        const int32_t[::1] feature_of not None,   # IN [columns] negative if dropped
        const float[::1] column_weight not None,  # IN [columns]
        const float[::1] feature_mass not None,   # IN [features] p(y)
    ):
        cdef int32_t highest = -1
        cdef int64_t column
        self.n_columns = feature_of.shape[0]
        self.n_features = feature_mass.shape[0]
        for column in range(self.n_columns):
            highest = max(highest, feature_of[column])
        require_shape(
            0 <= highest < self.n_features and column_weight.shape[0] == self.n_columns,
            "the vocabulary",
        )
        self.arrays = (feature_of, column_weight, feature_mass)
        self.vocabulary = Vocabulary(
            damping=damping_of(log_counts or power_counts, power_counts),
            feature_of=&feature_of[0],
            column_weight=&column_weight[0],
            feature_mass=&feature_mass[0],
        )
