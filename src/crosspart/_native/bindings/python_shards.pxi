# Python's way into a fit over shards.

def sampled_ranks(int64_t n_rows):
    """Which of the rows that have counts a fit takes for its sample."""
    cdef int64_t size = min(n_rows, <int64_t>SAMPLE_ROWS), index
    return [sampled_row(index, size, n_rows) for index in range(size)]


def fill_idf(double n_rows, const double[::1] rows_with_feature not None, double[::1] out not None):
    cdef int64_t column
    require(out.shape[0] == rows_with_feature.shape[0], "out")
    for column in range(out.shape[0]):
        out[column] = idf(n_rows, rows_with_feature[column])


def weigh_columns(
    double n_rows,
    const double[::1] rows_with_feature not None,
    const int32_t[::1] n_subsets not None,
    int min_subsets,
    bint log_idf,
    float[::1] out not None,
):
    cdef int64_t column
    require(out.shape[0] == rows_with_feature.shape[0] == n_subsets.shape[0], "out")
    for column in range(out.shape[0]):
        out[column] = weigh_column(
            n_rows, rows_with_feature[column], n_subsets[column], min_subsets, log_idf
        )


def take_cells(PreparedMatrix prepared not None, const int32_t[::1] subset not None, const int32_t[::1] column not None,
               const float[::1] presence not None, const float[::1] mass not None,
               const double[::1] subset_mass not None, double smoothing):
    """Make the prepared sample the coordinator of a matrix that has these cells."""
    cdef Problem* problem = prepared.problem
    cdef int64_t n_cells = subset.shape[0], cell
    require(0 < n_cells == column.shape[0] == presence.shape[0] == mass.shape[0]
            and subset_mass.shape[0] == problem.n_subsets, "cells")
    for cell in range(n_cells):
        require(0 <= subset[max(cell - 1, 0)] <= subset[cell] < problem.n_subsets
                and 0 <= column[cell] < problem.n_columns, "cells")
    prepared.coordinates = True
    check(adopt_cells(problem, n_cells, &subset[0], &column[0], &presence[0], &mass[0], &subset_mass[0], smoothing), 0)


cdef class ShardState:
    """The memberships of one shard, kept between iterations."""

    cdef State state
    cdef PreparedMatrix prepared
    cdef object options
    cdef const Build* build

    def __cinit__(self, PreparedMatrix prepared not None, options, int64_t first_rank):
        self.prepared, self.options, self.build = prepared, options, build
        prepared.problem.first_rank = first_rank

    def __dealloc__(self):
        free_arena(&self.state.arena)

    def advance(self, CentroidsView centroids, const double[:, ::1] start, uint64_t seed, int n_threads,
                float[:, ::1] sums=None, const int32_t[::1] places=None, double[:, ::1] joint=None,
                double[:, ::1] membership=None, int32_t[::1] labels=None):
        """Returns the totals of change, peak and score."""
        cdef const Problem* problem = self.prepared.problem
        cdef Settings settings = self.prepared.read_settings(self.options, start)
        cdef int k = settings.n_clusters
        cdef const Centroids* given = NULL
        cdef float* cell_sums = NULL
        cdef const int32_t* cell_places = NULL
        cdef double* by_subset = table_of_shape(joint, problem.n_subsets, k, "joint")
        cdef double* by_row = table_of_shape(membership, problem.n_input_rows, k, "membership")
        cdef int32_t* best = one_a_row(labels, problem.n_input_rows)
        cdef Status status
        if centroids is not None:
            given = self.prepared.centroids_for(centroids, k)
        if sums is not None:
            require(joint is not None and places.shape[0] == problem.n_cells and sums.shape[1] == k, "sums")
            require_below(places, sums.shape[0], "sums")
            cell_sums = &sums[0, 0]
            if problem.n_cells:
                cell_places = &places[0]
        settings.seed = seed
        with nogil:
            status = self.build.advance(&self.state, problem, &settings, given, cell_sums, cell_places, by_subset,
                                        by_row, best, n_threads)
        check(status, 0)
        return self.state.totals.change, self.state.totals.peak, self.state.totals.score
