# What beta="auto" measures and corrects. It looks only at a fixed sample of the rows.

cdef enum:
    ENTROPY_ROWS = 384

cdef double LEAN_GAIN = 1.5   # each correction is stable for any gain below 2


cdef struct Sample:
    int64_t size
    int32_t* rows
    int64_t n_probed      # the few that beta is solved on
    float* probed_scores
    float* probed_weights
    float* cluster_means  # k x width
    double* cluster_mass
    float* subset_sums
    double* subset_mass
    int32_t* labels


cdef inline int64_t sampled_row(int64_t index, int64_t size, int64_t n_rows) noexcept nogil:
    """One row from each of `size` equal stretches."""
    cdef int64_t start = n_rows * index // size
    return start + <int64_t>(scramble(index + 1) % <uint64_t>(n_rows * (index + 1) // size - start))


cdef Status open_sample(Sample* sample, State* state) noexcept nogil:
    cdef const Problem* problem = state.problem
    cdef Arena* arena = &state.arena
    cdef int64_t index, width = state.width
    sample.size = min(problem.n_rows, <int64_t>SAMPLE_ROWS)
    sample.n_probed = min(sample.size, <int64_t>ENTROPY_ROWS)
    sample.rows = <int32_t*>allocate(arena, 2 * sample.size, sizeof(int32_t))
    sample.probed_scores = <float*>allocate(
        arena, (sample.n_probed + state.k + problem.n_subsets) * width + ENTROPY_ROWS, sizeof(float))
    sample.cluster_mass = <double*>allocate(arena, state.k + problem.n_subsets, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    sample.labels, sample.subset_mass = sample.rows + sample.size, sample.cluster_mass + state.k
    sample.cluster_means = sample.probed_scores + sample.n_probed * width
    sample.subset_sums = sample.cluster_means + state.k * width
    sample.probed_weights = sample.subset_sums + problem.n_subsets * width
    memset(sample.probed_weights, 0, ENTROPY_ROWS * sizeof(float))
    for index in range(sample.size):
        sample.rows[index], sample.labels[index] = <int32_t>sampled_row(index, sample.size, problem.n_rows), -1
    return OK


cdef double mean_entropy(const State* state, const Sample* sample, double beta, double* slope) noexcept nogil:
    """The mean entropy of p(c|x) at this beta, and how fast it falls with log beta."""
    cdef int width = state.width, c
    cdef float* logs = state.scratch
    cdef float* odds = logs + BATCH * width
    cdef float[BATCH] sums, firsts, seconds
    cdef int64_t first, count, row
    cdef lanes z, term, first_moment, second_moment, inverse, mean, weight
    cdef lanes entropy = f_splat(0), variance = f_splat(0), total = f_splat(1e-30)
    for first from 0 <= first < sample.n_probed by BATCH:
        count = min(<int64_t>BATCH, sample.n_probed - first)
        log_odds(sample.probed_scores + first * width, count, <float>beta, state.log_prior, logs, width)
        exponentiate(logs, odds, count * width)
        for row in range(count):
            first_moment = second_moment = f_splat(0)
            for c from 0 <= c < width by FLOAT_LANES:
                z = f_max(f_load(logs + row * width + c), f_splat(LOWEST_LOG))
                term = f_mul(f_load(odds + row * width + c), z)
                first_moment, second_moment = f_add(first_moment, term), f_fma(term, z, second_moment)
            sums[row] = row_total(odds + row * width, width)
            firsts[row], seconds[row] = f_total(first_moment), f_total(second_moment)
        for row in range(count, BATCH):
            sums[row], firsts[row], seconds[row] = 1, 0, 0
        for row from 0 <= row < count by FLOAT_LANES:
            inverse, weight = f_div(f_splat(1), f_load(sums + row)), f_load(sample.probed_weights + first + row)
            mean = f_mul(f_load(firsts + row), inverse)
            entropy = f_fma(f_sub(f_log(f_load(sums + row)), mean), weight, entropy)
            variance = f_fma(f_sub(f_mul(f_load(seconds + row), inverse), f_mul(mean, mean)), weight, variance)
            total = f_add(total, weight)
    slope[0] = f_total(variance) / f_total(total)
    return f_total(entropy) / f_total(total)


cdef void solve_beta(State* state, Sample* sample, double target, double highest) noexcept nogil:
    """Newton's method on log beta, kept inside a bracket, until the entropy is `target` times log k."""
    cdef int64_t index, row, c, width = state.width
    cdef double low = log(highest) - 25, high = log(highest), at = log(state.beta), excess, slope, step
    for index in range(sample.n_probed):
        row = sample.rows[sampled_row(index, sample.n_probed, sample.size)]
        sample.probed_weights[index] = state.problem.row_weight[row]
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(sample.probed_scores + index * width + c, f_load(state.scores + row * width + c))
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


cdef bint relabel(const State* state, Sample* sample) noexcept nogil:
    """Note each sampled row's best cluster, and return whether any changed."""
    cdef int64_t index, changed = 0
    cdef int label
    for index in range(sample.size):
        label = position_of_largest(state.scores + <int64_t>sample.rows[index] * state.width, state.k)
        changed += label != sample.labels[index]
        sample.labels[index] = label
    return changed > 0


cdef void correct_lean(State* state, Sample* sample) noexcept nogil:
    """Tilt the table against each subset's lean.

    A subset's lean is what its rows score beyond the mean of the clusters they are in: a wordy source leans
    to the wordy theme. A subset that merely lacks a theme has none. The tilt acts on the features typical of
    the subset, so new rows need no subset label.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t index, row, place, subset, label, width = state.width
    cdef float weight, share
    cdef float* residual
    cdef double mean_weight = 0
    cdef int c
    memset(sample.cluster_means, 0, (state.k + problem.n_subsets) * width * sizeof(float))
    memset(sample.cluster_mass, 0, (state.k + problem.n_subsets) * sizeof(double))
    for index in range(sample.size):
        row = sample.rows[index]
        label = sample.labels[index]
        add_row(sample.cluster_means + label * width, state.scores + row * width, problem.row_weight[row], width)
        sample.cluster_mass[label] += problem.row_weight[row]
        mean_weight += problem.row_weight[row] / sample.size
    for index in range(sample.size):
        row, label = sample.rows[index], sample.labels[index]
        weight = problem.row_weight[row]
        for place in range(problem.subsets.starts[row], problem.subsets.ends[row] if weight > 0 else 0):
            subset, share = problem.subsets.ids[place], weight * problem.subsets.weights[place]
            residual = sample.subset_sums + subset * width
            add_row(residual, state.scores + row * width, share, width)
            add_row(residual, sample.cluster_means + label * width, <float>(-share / sample.cluster_mass[label]),
                    width)
            sample.subset_mass[subset] += share
    for subset in range(problem.n_subsets if mean_weight > 0 else 0):
        # Ten imaginary rows without a lean keep a small subset's noise out of the table.
        share = <float>(LEAN_GAIN / (sample.subset_mass[subset] + 10 * mean_weight))
        for c in range(state.k):
            state.tilt[subset * width + c] -= share * sample.subset_sums[subset * width + c]
