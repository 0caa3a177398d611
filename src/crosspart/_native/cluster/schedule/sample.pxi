# What beta="auto" measures and corrects. It looks only at a fixed sample of the rows.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/row_pass.pxi
# Provides: SAMPLE_ROWS, Sample, sampled_row, open_sample, solve_beta, relabel,
#     correct_subset_bias

cdef enum:
    SAMPLE_ROWS = 1024
    ENTROPY_ROWS = 384  # the part of the sample that beta is solved on

cdef double BIAS_GAIN = 1.5  # each correction is stable for any gain below 2


cdef struct Sample:
    int64_t size     # at most SAMPLE_ROWS
    int32_t* rows    # [size] which rows of the problem
    int32_t* labels  # [size] the best cluster of each when last looked at, or -1

    # Scratch for `solve_beta`.
    int64_t n_probed       # at most ENTROPY_ROWS
    float* probed_scores   # [n_probed x width] the scores of those rows
    float* probed_weights  # [ENTROPY_ROWS] their weights, and then zeros
    float* odds            # [BATCH x width] p(c|x) for a batch of them, not normalised

    # Scratch for `correct_subset_bias`.
    float* cluster_sums  # [k x width] the weighted scores of each cluster's rows
    double* cluster_mass  # [k] the weight of those rows
    float* subset_sums  # [subsets x width] the weighted residuals of each subset's rows
    double* subset_mass  # [subsets] the weight of those rows


cdef inline int64_t sampled_row(
    int64_t index, int64_t size, int64_t n_rows
) noexcept nogil:
    """Return one row from stretch number `index` of `size` equal stretches."""
    cdef int64_t start = n_rows * index // size
    cdef int64_t end = n_rows * (index + 1) // size
    return start + <int64_t>(scramble(index + 1) % <uint64_t>(end - start))


cdef Status open_sample(
    Sample* sample,  # OUT
    State* state,    # IN/OUT: its arena owns the sample's arrays
) noexcept nogil:
    """Choose the rows of the sample."""
    cdef const Problem* problem = state.problem
    cdef Arena* arena = &state.arena
    cdef int64_t index
    sample.size = min(problem.n_rows, <int64_t>SAMPLE_ROWS)
    sample.n_probed = min(sample.size, <int64_t>ENTROPY_ROWS)
    sample.rows = <int32_t*>allocate(arena, sample.size, sizeof(int32_t))
    sample.labels = <int32_t*>allocate(arena, sample.size, sizeof(int32_t))
    sample.probed_scores = new_table(state, sample.n_probed)
    sample.probed_weights = <float*>allocate_zeros(arena, ENTROPY_ROWS, sizeof(float))
    sample.odds = new_table(state, BATCH)
    sample.cluster_sums = new_table(state, state.k)
    sample.cluster_mass = <double*>allocate(arena, state.k, sizeof(double))
    sample.subset_sums = new_table(state, problem.n_subsets)
    sample.subset_mass = <double*>allocate(arena, problem.n_subsets, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    for index in range(sample.size):
        sample.rows[index] = <int32_t>sampled_row(index, sample.size, problem.n_rows)
        sample.labels[index] = -1
    return OK


cdef double mean_entropy(
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN, apart from `odds`
    double beta,
    double* slope,         # OUT: how fast the entropy falls with log beta
) noexcept nogil:
    """Return the mean entropy of the probed rows' p(c|x) at this beta."""
    cdef int width = state.width
    cdef float* logs = batch_scratch_of(state, 0)
    cdef float* odds = sample.odds
    cdef const float* scores
    cdef float[BATCH] sums, firsts, seconds
    cdef lanes entropy = f_splat(0)
    cdef lanes variance = f_splat(0)
    cdef lanes total = f_splat(<float>TINY)
    cdef lanes z, term, first_moment, second_moment, inverse, mean, spread, weight
    cdef int64_t first, count, row
    cdef int c
    for first from 0 <= first < sample.n_probed by BATCH:
        count = min(<int64_t>BATCH, sample.n_probed - first)
        scores = sample.probed_scores + first * width
        log_odds(scores, count, <float>beta, state.log_prior, logs, width)
        exponentiate(logs, odds, count * width)
        for row in range(count):
            first_moment = second_moment = f_splat(0)
            for c from 0 <= c < width by FLOAT_LANES:
                z = f_max(f_load(logs + row * width + c), f_splat(LOWEST_LOG))
                term = f_mul(f_load(odds + row * width + c), z)
                first_moment = f_add(first_moment, term)
                second_moment = f_fma(term, z, second_moment)
            sums[row] = row_total(odds + row * width, width)
            firsts[row], seconds[row] = f_total(first_moment), f_total(second_moment)
        for row in range(count, BATCH):
            sums[row] = 1
            firsts[row] = seconds[row] = 0
        for row from 0 <= row < count by FLOAT_LANES:
            inverse = f_div(f_splat(1), f_load(sums + row))
            weight = f_load(sample.probed_weights + first + row)
            mean = f_mul(f_load(firsts + row), inverse)
            entropy = f_fma(f_sub(f_log(f_load(sums + row)), mean), weight, entropy)
            spread = f_sub(f_mul(f_load(seconds + row), inverse), f_mul(mean, mean))
            variance = f_fma(spread, weight, variance)
            total = f_add(total, weight)
    slope[0] = f_total(variance) / f_total(total)
    return f_total(entropy) / f_total(total)


cdef void solve_beta(
    State* state,    # IN/OUT: reads `scores`, changes `beta`
    Sample* sample,  # IN/OUT: its scratch is overwritten
    double target,
    double highest,
) noexcept nogil:
    """Set beta so that the mean entropy is `target` times log k.

    This is Newton's method on log beta, kept inside a bracket.
    """
    cdef int64_t width = state.width
    cdef double low = log(highest) - 25
    cdef double high = log(highest)
    cdef double at = log(state.beta)
    cdef double excess, slope, step
    cdef float* probed
    cdef int64_t index, row, c
    for index in range(sample.n_probed):
        row = sample.rows[sampled_row(index, sample.n_probed, sample.size)]
        sample.probed_weights[index] = state.problem.row_weight[row]
        probed = sample.probed_scores + index * width
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(probed + c, f_load(state.scores + row * width + c))
    for _ in range(40):
        excess = mean_entropy(state, sample, exp(at), &slope) - target * log(state.k)
        if excess > 0:
            low = at
        else:
            high = at
        step = max(-1.0, min(excess / max(slope, 1e-12), 1.0))
        at = at + step if low <= at + step <= high else (low + high) / 2
        if fabs(step) < 0.1 or high - low < 0.01:
            break
    state.beta = exp(at)


cdef bint relabel(
    const State* state,  # IN
    Sample* sample,      # IN/OUT: changes `labels`
) noexcept nogil:
    """Note each sampled row's best cluster, and return whether any changed."""
    cdef int64_t changed = 0
    cdef int64_t index, row
    cdef int label
    for index in range(sample.size):
        row = sample.rows[index]
        label = position_of_largest(state.scores + row * state.width, state.k)
        changed += label != sample.labels[index]
        sample.labels[index] = label
    return changed > 0


cdef void correct_subset_bias(
    State* state,    # IN/OUT: reads `scores`, changes `bias_correction`
    Sample* sample,  # IN/OUT: its scratch is overwritten
) noexcept nogil:
    """Correct the table against each subset's bias.

    A subset's bias is what its rows score beyond the mean of the clusters they are in:
    a wordy subset is drawn to the wordy cluster. A subset that merely lacks a cluster
    has none. The correction acts on the features typical of the subset, so new rows
    need no subset label.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t width = state.width
    cdef double mean_weight = 0
    cdef const float* scores
    cdef float* residual
    cdef float weight, share, against
    cdef int64_t index, row, place, subset, label
    cdef int c
    memset(sample.cluster_sums, 0, state.k * width * sizeof(float))
    memset(sample.cluster_mass, 0, state.k * sizeof(double))
    memset(sample.subset_sums, 0, problem.n_subsets * width * sizeof(float))
    memset(sample.subset_mass, 0, problem.n_subsets * sizeof(double))
    for index in range(sample.size):
        row, label = sample.rows[index], sample.labels[index]
        weight = problem.row_weight[row]
        scores = state.scores + row * width
        add_row(sample.cluster_sums + label * width, scores, weight, width)
        sample.cluster_mass[label] += weight
        mean_weight += weight / sample.size
    for index in range(sample.size):
        row, label = sample.rows[index], sample.labels[index]
        weight = problem.row_weight[row]
        if not weight > 0:
            continue
        for place in range(problem.subsets.starts[row], problem.subsets.ends[row]):
            subset = problem.subsets.ids[place]
            share = weight * problem.subsets.weights[place]
            against = <float>(-share / sample.cluster_mass[label])
            residual = sample.subset_sums + subset * width
            add_row(residual, state.scores + row * width, share, width)
            add_row(residual, sample.cluster_sums + label * width, against, width)
            sample.subset_mass[subset] += share
    if not mean_weight > 0:
        return
    for subset in range(problem.n_subsets):
        # Ten imaginary rows without bias keep a small subset's noise out of the table.
        share = <float>(BIAS_GAIN / (sample.subset_mass[subset] + 10 * mean_weight))
        residual = sample.subset_sums + subset * width
        for c in range(state.k):
            state.bias_correction[subset * width + c] -= share * residual[c]
