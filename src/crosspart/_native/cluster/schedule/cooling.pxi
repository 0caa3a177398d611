# Choosing beta so that the memberships have a given entropy.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/row_pass.pxi, cluster/schedule/sample.pxi
# Provides: solve_beta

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
    int fold,
    double target,
    double highest,
) noexcept nogil:
    """Set beta so that the mean entropy of a fold's rows is `target` times log k.

    This is Newton's method on log beta, kept inside a bracket.
    """
    cdef int64_t width = state.width
    cdef double low = log(highest) - 25
    cdef double high = log(highest)
    cdef double at = log(state.beta)
    cdef double excess, slope, step
    cdef float* probed
    cdef int64_t index, row
    cdef const int32_t* rows = sample.rows + sample.starts[fold]
    cdef int64_t size = sample.starts[fold + 1] - sample.starts[fold]
    if size == 0:
        return
    sample.n_probed = min(size, <int64_t>ENTROPY_ROWS)
    memset(sample.probed_weights, 0, ENTROPY_ROWS * sizeof(float))
    for index in range(sample.n_probed):
        row = rows[sampled_row(index, sample.n_probed, size)]
        sample.probed_weights[index] = state.problem.row_weight[row]
        probed = sample.probed_scores + index * width
        copy_row(probed, state.scores + row * width, state.width)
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
