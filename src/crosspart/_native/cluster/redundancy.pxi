# Counting the clusters that are neither empty nor copies of another.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/state.pxi
# Provides: Overlap, open_overlap, count_redundant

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
    cdef int64_t row, best, a, b
    memset(sums, 0, k * width * sizeof(float))
    for row in range(state.problem.n_rows):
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
