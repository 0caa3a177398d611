# Counting the clusters that are neither empty nor copies of another.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/state.pxi
# Provides: count_distinct

# Two clusters count as one when their rows give the other cluster more than this
# fraction of what they give their own. The number is empirical: a lower one would also
# merge clusters that merely overlap.
cdef double DUPLICATE_LIKENESS = 0.95


cdef int count_distinct(
    State* state,  # IN/OUT: its arena owns the scratch; the caller must test `failed`
    bint finds_copies,
) noexcept nogil:
    """Count the clusters that some row prefers, less any copies of an earlier one."""
    cdef int64_t k = state.k
    cdef int64_t width = state.width
    # p(c|x), summed over the rows that prefer each cluster.
    cdef float* sums = new_zero_table(state, k)
    cdef uint8_t* is_distinct = <uint8_t*>allocate(&state.arena, k, sizeof(uint8_t))
    cdef int n_distinct = 0
    cdef const float* membership
    cdef float across, within
    cdef int64_t row, best, a, b
    if state.arena.failed:
        return 0
    for row in range(state.problem.n_rows):
        membership = state.membership + row * width
        best = position_of_largest(membership, k)
        add_row(sums + best * width, membership, state.problem.row_weight[row], width)
    for a in range(k):
        is_distinct[a] = sums[a * width + a] != 0
        for b in range(a if finds_copies else 0):
            across = sums[a * width + b] + sums[b * width + a]
            within = sums[a * width + a] + sums[b * width + b]
            if is_distinct[b] and across > DUPLICATE_LIKENESS * within:
                is_distinct[a] = False
        n_distinct += is_distinct[a]
    return n_distinct
