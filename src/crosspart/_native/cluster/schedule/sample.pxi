# The rows from which an automatic fit takes its measurements, and their clusters.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi
# Provides: FOLD_SAMPLE_ROWS, ENTROPY_ROWS, LEAST_VARIANCE, Sample, sampled_row,
#     open_sample, fold_start, average_clusters

cdef enum:
    # The most rows from each fold. In all, a cluster of 1% then has some eighty.
    FOLD_SAMPLE_ROWS = 2048
    ENTROPY_ROWS = 256  # the part of a fold's sample that beta is solved on

# The least variance of a score: any less is float32 rounding.
cdef double LEAST_VARIANCE = 1e-12


cdef struct Sample:
    int n_folds                  # N_FOLDS, or 1 if no rows are held out
    int32_t* rows                # [starts[n_folds]] rows of the problem, by fold
    int64_t[N_FOLDS + 1] starts  # where each fold starts in `rows`
    double mean_weight           # of those rows; above 0
    int32_t* labels              # [all the problem's rows] each one's best cluster

    # Written by `average_clusters`.
    float* cluster_means  # [k x width] the mean scores of each cluster's rows
    double* cluster_mass  # [k] the weight behind each mean
    double* cluster_rows  # [k] how many rows it has, each counting by its weight

    # Scratch for `solve_beta`.
    int64_t n_probed       # at most ENTROPY_ROWS
    float* probed_scores   # [n_probed x width] the scores of those rows
    float* probed_weights  # [ENTROPY_ROWS] their weights, and then zeros
    float* odds            # [BATCH x width] p(c|x) for a batch of them, not normalised

    # Scratch for `correct_subset_bias`.
    float* subset_sums  # [subsets x width] the weighted residuals of each subset's rows
    double* subset_mass  # [subsets] the weight of those rows


cdef inline int64_t sampled_row(
    int64_t index, int64_t size, int64_t n_rows
) noexcept nogil:
    """Return one row from stretch number `index` of `size` equal stretches."""
    cdef int64_t start = n_rows * index // size
    cdef int64_t end = n_rows * (index + 1) // size
    return start + <int64_t>(scramble(index + 1) % <uint64_t>(end - start))


cdef inline int64_t fold_start(
    const Problem* problem,  # IN
    int fold,                # from 0 to `n_folds`
    int n_folds,
) noexcept nogil:
    """Return where a fold starts in `fold_rows`. A single fold is all the rows."""
    return problem.fold_starts[fold * N_FOLDS // n_folds]


cdef void open_sample(
    Sample* sample,          # OUT
    Arena* arena,            # IN/OUT: owns the arrays; the caller must test `failed`
    const Problem* problem,  # IN
    int k,                   # the sample serves any state with no more clusters
    int n_folds,
) noexcept nogil:
    """Choose the rows of the sample."""
    cdef int64_t row_bytes = padded(k, FLOAT_LANES) * sizeof(float)
    cdef int64_t most = min(problem.n_rows, <int64_t>n_folds * FOLD_SAMPLE_ROWS)
    sample.n_folds = n_folds
    sample.rows = <int32_t*>allocate(arena, most, sizeof(int32_t))
    sample.labels = <int32_t*>allocate_zeros(arena, problem.n_rows, sizeof(int32_t))
    sample.cluster_means = <float*>allocate(arena, k, row_bytes)
    sample.cluster_mass = <double*>allocate(arena, k, sizeof(double))
    sample.cluster_rows = <double*>allocate(arena, k, sizeof(double))
    sample.probed_scores = <float*>allocate(arena, ENTROPY_ROWS, row_bytes)
    sample.probed_weights = <float*>allocate(arena, ENTROPY_ROWS, sizeof(float))
    sample.odds = <float*>allocate(arena, BATCH, row_bytes)
    sample.subset_sums = <float*>allocate(arena, problem.n_subsets, row_bytes)
    sample.subset_mass = <double*>allocate(arena, problem.n_subsets, sizeof(double))
    if arena.failed:
        return

    cdef int64_t n_sampled = 0
    cdef double total_weight = TINY
    cdef int64_t first, n_rows, size, index
    cdef int32_t row
    cdef int fold
    sample.starts[0] = 0
    for fold in range(n_folds):
        first = fold_start(problem, fold, n_folds)
        n_rows = fold_start(problem, fold + 1, n_folds) - first
        size = min(n_rows, <int64_t>FOLD_SAMPLE_ROWS)
        for index in range(size):
            row = problem.fold_rows[first + sampled_row(index, size, n_rows)]
            sample.rows[n_sampled] = row
            total_weight += problem.row_weight[row]
            n_sampled += 1
        sample.starts[fold + 1] = n_sampled
    sample.mean_weight = total_weight / n_sampled


cdef void average_clusters(
    const State* state,  # IN
    Sample* sample,      # IN/OUT: writes the three arrays by cluster
    int64_t first,       # the sample's rows from this one
    int64_t end,         # up to this one
    bint by_precision,   # let a long row count for more
) noexcept nogil:
    """Average the scores of each cluster's rows. A cluster with none gets zeros."""
    cdef const Problem* problem = state.problem
    cdef int width = state.width
    cdef float* means = sample.cluster_means
    cdef int64_t index, row, label
    cdef float weight
    memset(means, 0, state.k * width * sizeof(float))
    memset(sample.cluster_mass, 0, state.k * sizeof(double))
    memset(sample.cluster_rows, 0, state.k * sizeof(double))
    for index in range(first, end):
        row = sample.rows[index]
        label = sample.labels[row]
        weight = problem.row_weight[row]
        sample.cluster_rows[label] += weight / sample.mean_weight
        if by_precision:
            weight *= problem.precision[row]
        sample.cluster_mass[label] += weight
        add_row(means + label * width, state.scores + row * width, weight, width)
    for label in range(state.k):
        weight = <float>max(sample.cluster_mass[label], TINY)
        scale_row(means + label * width, 1 / weight, width)
