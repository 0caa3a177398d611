# From more clusters than were asked for to the right number.
#
# Cooling pulls clusters towards equal sizes. With clusters to spare, a small theme gets
# one of its own while a large theme is cut in parts, which merging joins again.
# A spare cluster can also form round a few words, and take the rows of every theme that
# have them. Merging would spoil a theme with it, so it is dissolved.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi
# Provides: merge_clusters, start_from_labels, label_strays

cdef enum:
    STRAY = -1  # the label of a row whose cluster was dissolved

# A cluster is dissolved if its support is under this share of the best cluster's.
cdef double LEAST_SUPPORT = 0.25


cdef inline double merging_cost(
    const Sample* sample,  # IN: its arrays by cluster
    int width,
    int first,
    int second,
) noexcept nogil:
    """Return Ward's cost, with the clusters' symmetric divergence as the distance."""
    cdef const float* of_first = sample.cluster_means + first * width
    cdef const float* of_second = sample.cluster_means + second * width
    cdef double first_rows = sample.cluster_rows[first]
    cdef double second_rows = sample.cluster_rows[second]
    cdef double divergence = (
        of_first[first] - of_first[second] + of_second[second] - of_second[first]
    )
    if first_rows == 0 or second_rows == 0:
        return -INFINITY
    return divergence * first_rows * second_rows / (first_rows + second_rows)


cdef void absorb(
    State* state,    # IN/OUT: changes `bias_correction`
    Sample* sample,  # IN/OUT: changes its arrays by cluster
    int kept,
    int lost,
) noexcept nogil:
    """Make one cluster the mean of itself and another, each weighted by its rows."""
    cdef int width = state.width
    cdef double n_rows = sample.cluster_rows[kept] + sample.cluster_rows[lost]
    cdef float share = <float>(sample.cluster_rows[lost] / max(n_rows, TINY))
    cdef float* means = sample.cluster_means
    cdef float* row
    cdef int64_t index
    sample.cluster_rows[kept] = n_rows
    scale_row(means + kept * width, 1 - share, width)
    add_row(means + kept * width, means + lost * width, share, width)
    for index in range(state.k):
        row = means + index * width
        row[kept] += share * (row[lost] - row[kept])
    for index in range(state.problem.n_subsets):
        row = state.bias_correction + index * width
        row[kept] += share * (row[lost] - row[kept])


cdef void dissolve_unsupported(
    const State* state,     # IN
    Sample* sample,         # IN/OUT: changes `labels` and `cluster_rows`
    int n_spare,
    const double* support,  # IN [k]
) noexcept nogil:
    """Empty the clusters that only their own features bear out, the worst first."""
    cdef double least = LEAST_SUPPORT * support[position_of_largest(support, state.k)]
    cdef int64_t row
    cdef int c, other, n_worse
    for c in range(state.k):
        n_worse = 0
        for other in range(state.k):
            if other != c:
                n_worse += support[other] <= support[c]
        if support[c] < least and n_worse < n_spare:
            sample.cluster_rows[c] = 0
    for row in range(state.problem.n_rows):
        if sample.cluster_rows[sample.labels[row]] == 0:
            sample.labels[row] = STRAY


cdef void merge_clusters(
    State* state,     # IN/OUT: is of no more use afterwards
    Sample* sample,   # IN/OUT: `labels` get the numbers of the merged clusters
    int n_wanted,
    const double* support,  # IN [state.k] as `weigh_evidence` gives it
    int32_t* merged,  # SCRATCH [state.k]
    double* bias,     # OUT [subsets x n_wanted] the merged `bias_correction`
) noexcept nogil:
    """Merge the cheapest pair of clusters until `n_wanted` are left."""
    cdef int k = state.k
    cdef int kept = 0, lost = 0, n_left = 0
    cdef int first, second, c
    cdef double cost, lowest
    cdef int64_t row, subset
    average_clusters(state, sample, 0, sample.starts[sample.n_folds], False)
    dissolve_unsupported(state, sample, k - n_wanted, support)
    for c in range(k):
        merged[c] = c  # the cluster that has absorbed it, which is never a later one
    for _ in range(k - n_wanted):
        lowest = INFINITY
        for first in range(k):
            for second in range(first + 1, k):
                if merged[first] == first and merged[second] == second:
                    cost = merging_cost(sample, state.width, first, second)
                    if not cost >= lowest:
                        lowest, kept, lost = cost, first, second
        absorb(state, sample, kept, lost)
        merged[lost] = kept

    for c in range(k):
        if merged[c] != c:
            merged[c] = merged[merged[c]]
            continue
        for subset in range(state.problem.n_subsets):
            bias[subset * n_wanted + n_left] = (
                state.bias_correction[subset * state.width + c]
            )
        merged[c] = n_left
        n_left += 1
    for row in range(state.problem.n_rows):
        if sample.labels[row] != STRAY:
            sample.labels[row] = merged[sample.labels[row]]


cdef void start_from_labels(
    State* state,           # IN/OUT: fills `membership`
    const int32_t* labels,  # IN [rows]
) noexcept nogil:
    """Put each row wholly in its cluster, and a stray equally in all.

    Every row leaves a trace in every cluster, so that none is quite empty.
    """
    cdef float trace = <float>exp(LOWEST_LOG)
    cdef float* membership
    cdef int64_t row
    cdef int c
    for row in range(state.problem.n_rows):
        membership = state.membership + row * state.width
        for c in range(state.k):
            membership[c] = <float>1 / state.k if labels[row] == STRAY else trace
        if labels[row] != STRAY:
            membership[labels[row]] = 1


cdef void label_strays(
    const State* state,  # IN: the fold must have been scored
    Sample* sample,      # IN/OUT: changes `labels`
    int fold,
) noexcept nogil:
    """Give each of a fold's strays the cluster that scores it highest."""
    cdef const Problem* problem = state.problem
    cdef int64_t first = fold_start(problem, fold, sample.n_folds)
    cdef const float* scores
    cdef int64_t place, row
    for place in range(first, fold_start(problem, fold + 1, sample.n_folds)):
        row = problem.fold_rows[place]
        if sample.labels[row] == STRAY:
            scores = state.scores + row * state.width
            sample.labels[row] = position_of_largest(scores, state.k)
