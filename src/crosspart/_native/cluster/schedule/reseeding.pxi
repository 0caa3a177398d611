# Finding clusters that are empty or copies of another, and giving them a second start.

cdef struct Census:
    float* overlap        # k x width: the memberships of the rows that prefer each cluster, summed
    uint8_t* spare


cdef Census open_census(State* state) noexcept nogil:
    return Census(<float*>allocate(&state.arena, <int64_t>state.k * state.width, sizeof(float)),
                  <uint8_t*>allocate(&state.arena, state.k, 1))


cdef int count_spare(const State* state, Census census, const int32_t* rows, int64_t n_rows,
                     double likeness) noexcept nogil:
    """Mark the clusters that no row prefers, or whose rows like an earlier cluster nearly as well."""
    cdef int64_t k = state.k, width = state.width, index, row, a, b
    cdef float* overlap = census.overlap
    cdef const float* membership
    cdef int n_spare = 0
    memset(overlap, 0, k * width * sizeof(float))
    for index in range(n_rows):
        row = index if rows == NULL else rows[index]
        membership = state.membership + row * width
        add_row(overlap + position_of_largest(membership, k) * width, membership, state.problem.row_weight[row],
                width)
    for a in range(k):
        census.spare[a] = overlap[a * width + a] == 0
        for b in range(a):
            if not census.spare[b] and (overlap[a * width + b] + overlap[b * width + a]
                                        > likeness * (overlap[a * width + a] + overlap[b * width + b])):
                census.spare[a] = True
        n_spare += census.spare[a]
    return n_spare


cdef inline float mean_of_live(const float* row, const uint8_t* spare, int k, int n_live) noexcept nogil:
    cdef float total = 0
    cdef int c
    for c in range(k):
        total += 0 if spare[c] else row[c]
    return total / n_live


cdef void revive(State* state, const Sample* sample, const uint8_t* spare, int n_spare, uint64_t seed) noexcept nogil:
    """Make each spare cluster a bland centroid that wins just the rows which no other explains well."""
    cdef int k = state.k, width = state.width, n_live = k - n_spare, c
    cdef float[SAMPLE_ROWS] margins
    cdef const float* scores
    cdef float low = 0, high = 0, threshold = 0, mean, noise
    cdef int64_t index, feature, below
    for index in range(sample.size):
        scores = state.scores + <int64_t>sample.rows[index] * width
        margins[index] = scores[position_of_largest(scores, k)] - mean_of_live(scores, spare, k, n_live)
        high = max(high, margins[index])
    for _ in range(16):
        threshold, below = (low + high) / 2, 0
        for index in range(sample.size):
            below += margins[index] < threshold
        if 2 * k * below < n_spare * sample.size:
            low = threshold
        else:
            high = threshold
    for feature in range(state.problem.n_features):
        mean = mean_of_live(state.table + feature * width, spare, k, n_live)
        for c in range(k):
            if spare[c]:
                noise = <float>(scramble(seed + feature * k + c) >> 40) / (1 << 24) - 0.5
                state.table[feature * width + c] = mean + <float>(10 * noise / state.beta)
    mean = mean_of_live(state.offset, spare, k, n_live)
    for c in range(k):
        if spare[c]:
            state.offset[c] = mean + threshold
            state.log_prior[c] = mean_of_live(state.log_prior, spare, k, n_live)
    score_rows(state)
