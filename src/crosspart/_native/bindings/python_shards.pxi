# Python's way into a fit over shards, which cluster/shards.pxi explains.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi, cluster/shards.pxi, kernels.pxi, bindings/builds.pxi,
#     bindings/python_checks.pxi, bindings/python_views.pxi, bindings/python_cluster.pxi
# Provides: sampled_ranks, take_cells, ShardState

def sampled_ranks(int64_t n_rows, int64_t most):
    """Return up to `most` of `n_rows` rows, evenly spread and in ascending order.

    A *rank* is a row's number among the rows that have entries and weight.
    """
    cdef int64_t size = min(n_rows, most)
    cdef int64_t index
    return [sampled_row(index, size, n_rows) for index in range(size)]


def take_cells(
    PreparedMatrix prepared not None,        # IN/OUT: made from the sampled rows
    const int32_t[::1] subset not None,      # IN [cells] ascending
    const int32_t[::1] column not None,      # IN [cells]
    const float[::1] presence not None,      # IN [cells] summed over the shards
    const float[::1] mass not None,          # IN [cells] summed over the shards
    const double[::1] subset_mass not None,  # IN [subsets] summed over the shards
    double smoothing,
):
    """Make the prepared sample the coordinator of a matrix that has these cells.

    The cells are put in another order, which `prepared.describe_cells` gives.
    """
    cdef Problem* problem = prepared.problem
    cdef int64_t n_cells = subset.shape[0]
    cdef int64_t cell
    require_shape(
        0 < n_cells == column.shape[0] == presence.shape[0] == mass.shape[0]
        and subset_mass.shape[0] == problem.n_subsets,
        "cells",
    )
    require_within(subset, 0, problem.n_subsets, "cells")
    require_within(column, 0, problem.n_columns, "cells")
    for cell in range(1, n_cells):
        require_shape(subset[cell - 1] <= subset[cell], "cells")
    cdef MergedCells cells = MergedCells(
        n_cells=n_cells,
        subset=&subset[0],
        column=&column[0],
        presence=&presence[0],
        mass=&mass[0],
    )
    prepared.is_coordinator = True
    cdef Status status = adopt_cells(problem, &cells, &subset_mass[0], smoothing)
    raise_for_status(status, bad_row=0)


cdef class ShardState:
    """The memberships of one shard, kept between iterations.

    `options` is a `kernels.Settings`. `first_rank` is how many rows with entries and
    weight the earlier shards have; it is noted in `prepared`, for random starts.
    """

    cdef State state
    cdef PreparedMatrix prepared
    cdef object options
    cdef const Build* build  # the state's padding suits only the build that made it

    def __cinit__(self, PreparedMatrix prepared not None, options, int64_t first_rank):
        self.prepared = prepared
        self.options = options
        self.build = build
        prepared.problem.first_rank = first_rank

    def __dealloc__(self):
        free_arena(&self.state.arena)

    def advance(
        self,
        CentroidsView centroids,  # IN, or None to begin from `start` or `seed`
        const double[:, ::1] start,  # IN [input rows x k] p(c|x), or None to draw it
        uint64_t seed,
        int n_threads,
        float[:, ::1] sums=None,  # IN/OUT [any x k] the sums of step 2 are added here
        const int32_t[::1] places=None,  # IN [cells] each cell's row of `sums`
        double[:, ::1] joint=None,  # OUT [subsets x k] p(c, w), not normalised
        double[:, ::1] membership=None,  # OUT [input rows x k]
        int32_t[::1] labels=None,  # OUT [input rows]
    ):
        """Take new memberships, and write the outputs that are given.

        `sums`, `places` and `joint` go together, and `labels` needs `membership`.

        Return the tuple (change, peak, score) for the last step 1, or zeros before the
        first. Each is a sum over the rows, times their weights: of how much of p(c|x)
        moved, of its largest value, and of the score under it.
        """
        cdef const Problem* problem = self.prepared.problem
        cdef Settings settings = self.prepared.read_settings(self.options, start, seed)
        cdef int k = settings.n_clusters
        cdef ShardOutput out = ShardOutput(
            sums=NULL,
            places=NULL,
            joint=table_pointer(joint, problem.n_subsets, k, "joint"),
            membership=table_pointer(membership, problem.n_input_rows, k, "membership"),
            labels=labels_pointer(labels, problem.n_input_rows),
        )
        cdef const Centroids* given = NULL
        cdef Status status
        if centroids is not None:
            given = self.prepared.centroids_pointer(centroids, k)
        if sums is not None:
            require_shape(
                joint is not None
                and places.shape[0] == problem.n_cells
                and sums.shape[1] == k,
                "sums",
            )
            require_within(places, 0, sums.shape[0], "sums")
            out.sums = &sums[0, 0]
            if problem.n_cells:
                out.places = &places[0]
        with nogil:
            status = self.build.advance_shard(
                &self.state, problem, &settings, given, &out, n_threads
            )
        raise_for_status(status, bad_row=0)
        cdef Totals totals = self.state.totals
        return totals.change, totals.peak, totals.score
