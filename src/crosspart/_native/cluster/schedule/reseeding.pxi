# Finding redundant clusters, which are empty or copy another, and reseeding them.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/state.pxi, cluster/row_pass.pxi,
#     cluster/schedule/sample.pxi
# Provides: Overlap, open_overlap, count_redundant, reseed

cdef struct Overlap:
    float* sums  # [k x width] p(c|x) summed over the rows that prefer each cluster
    uint8_t* redundant  # [k] whether each cluster is


cdef Overlap open_overlap(
    State* state,  # IN/OUT: its arena owns the arrays; the caller must test `failed`
) noexcept nogil:
    """Allocate what `count_redundant` writes."""
    cdef Overlap overlap
    overlap.sums = new_table(state, state.k)
    overlap.redundant = <uint8_t*>allocate(&state.arena, state.k, sizeof(uint8_t))
    return overlap


cdef int count_redundant(
    const State* state,   # IN
    Overlap overlap,      # OUT
    const int32_t* rows,  # IN [n_rows] the rows to judge by, or NULL for the first ones
    int64_t n_rows,
    double likeness,
) noexcept nogil:
    """Mark and count the redundant clusters.

    They are those that no row prefers, or whose rows like an earlier cluster nearly as
    well: more than `likeness` times as well as their own.
    """
    cdef int64_t k = state.k
    cdef int64_t width = state.width
    cdef float* sums = overlap.sums
    cdef int n_redundant = 0
    cdef const float* membership
    cdef float across, within
    cdef int64_t index, row, best, a, b
    memset(sums, 0, k * width * sizeof(float))
    for index in range(n_rows):
        row = index if rows == NULL else rows[index]
        membership = state.membership + row * width
        best = position_of_largest(membership, k)
        add_row(sums + best * width, membership, state.problem.row_weight[row], width)
    for a in range(k):
        overlap.redundant[a] = sums[a * width + a] == 0
        for b in range(a):
            across = sums[a * width + b] + sums[b * width + a]
            within = sums[a * width + a] + sums[b * width + b]
            if not overlap.redundant[b] and across > likeness * within:
                overlap.redundant[a] = True
        n_redundant += overlap.redundant[a]
    return n_redundant


cdef inline float mean_of_kept(
    const float* row,          # IN [k]
    const uint8_t* redundant,  # IN [k]
    int k,
    int n_kept,
) noexcept nogil:
    """Return the mean of a row over the clusters that are not redundant."""
    cdef float total = 0
    cdef int c
    for c in range(k):
        total += 0 if redundant[c] else row[c]
    return total / n_kept


cdef void reseed(
    State* state,  # IN/OUT: changes `table`, `offset`, `log_prior` and `scores`
    const Sample* sample,  # IN
    const uint8_t* redundant,  # IN [k]
    int n_redundant,
    uint64_t seed,
) noexcept nogil:
    """Give each redundant cluster a nearly average centroid.

    Its offset lets it win just the rows that no other cluster explains well.
    """
    cdef int k = state.k
    cdef int width = state.width
    cdef int n_kept = k - n_redundant
    cdef float[SAMPLE_ROWS] margins
    cdef float low = 0
    cdef float high = 0
    cdef float threshold = 0
    cdef const float* scores
    cdef float* row
    cdef float mean, noise
    cdef int64_t index, feature, below
    cdef int c
    for index in range(sample.size):
        scores = state.scores + <int64_t>sample.rows[index] * width
        mean = mean_of_kept(scores, redundant, k, n_kept)
        margins[index] = scores[position_of_largest(scores, k)] - mean
        high = max(high, margins[index])
    for _ in range(16):
        threshold = (low + high) / 2
        below = 0
        for index in range(sample.size):
            below += margins[index] < threshold
        if 2 * k * below < n_redundant * sample.size:
            low = threshold
        else:
            high = threshold
    for feature in range(state.problem.n_features):
        row = state.table + feature * width
        mean = mean_of_kept(row, redundant, k, n_kept)
        for c in range(k):
            if redundant[c]:
                noise = random_fraction(seed + feature * k + c) - 0.5
                row[c] = mean + <float>(10 * noise / state.beta)
    mean = mean_of_kept(state.offset, redundant, k, n_kept)
    for c in range(k):
        if redundant[c]:
            state.offset[c] = mean + threshold
            state.log_prior[c] = mean_of_kept(state.log_prior, redundant, k, n_kept)
    score_rows(state)
