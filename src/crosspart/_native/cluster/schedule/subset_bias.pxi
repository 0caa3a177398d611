# Correcting the table for what a subset's rows all lean towards.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi
# Provides: correct_subset_bias

# Imaginary rows without bias, which keep a small subset's noise out of the table.
cdef double UNBIASED_ROWS = 10


cdef void correct_subset_bias(
    State* state,    # IN/OUT: reads `scores`, changes `bias_correction`
    Sample* sample,  # IN/OUT: its scratch is overwritten
    int fold,
) noexcept nogil:
    """Correct the table against each subset's bias, as one fold shows it.

    A subset's bias is what its rows score beyond the mean of the clusters they are in:
    a wordy subset is drawn to the wordy cluster. A subset that merely lacks a cluster
    has none. The correction acts on the features typical of the subset, so new rows
    need no subset label.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t width = state.width
    cdef int64_t first = sample.starts[fold]
    cdef int64_t end = sample.starts[fold + 1]
    cdef float* residual
    cdef float weight, share
    cdef double mass
    cdef int64_t index, row, place, subset, label
    cdef int c
    memset(sample.subset_sums, 0, problem.n_subsets * width * sizeof(float))
    memset(sample.subset_mass, 0, problem.n_subsets * sizeof(double))
    average_clusters(state, sample, first, end, by_precision=False)
    for index in range(first, end):
        row = sample.rows[index]
        label = sample.labels[row]
        weight = problem.row_weight[row]
        if not weight > 0:
            continue
        for place in range(problem.subsets.starts[row], problem.subsets.ends[row]):
            subset = problem.subsets.ids[place]
            share = weight * problem.subsets.weights[place]
            residual = sample.subset_sums + subset * width
            add_row(residual, state.scores + row * width, share, width)
            add_row(residual, sample.cluster_means + label * width, -share, width)
            sample.subset_mass[subset] += share
    for subset in range(problem.n_subsets):
        mass = sample.subset_mass[subset] + UNBIASED_ROWS * sample.mean_weight
        residual = sample.subset_sums + subset * width
        for c in range(state.k):
            state.bias_correction[subset * width + c] -= <float>(residual[c] / mass)
