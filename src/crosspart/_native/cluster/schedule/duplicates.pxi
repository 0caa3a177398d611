# Moving duplicate clusters to where they can be of use.
#
# While it is too hot for a group of rows to split, its clusters are duplicates of one
# another. They gather in the groups near the centre, and a group that has only one
# cluster can never split. So duplicates are moved to the largest clusters.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi, cluster/schedule/merging.pxi
# Provides: spread_duplicates

# Clusters are duplicates if their memberships have a cosine above this; empirical.
cdef double DUPLICATE_COSINE = 0.75
# A pair gives one up only if it is under this share of the largest cluster. Where sizes
# are about even, a duplicate that is left alone may yet close in on a rare theme.
cdef double MOVING_SIZE = 0.55


cdef void measure_likeness(
    const State* state,  # IN
    Sample* sample,      # IN/OUT: `cluster_means` gets the sums of p(a|x) p(b|x), and
                         # `cluster_rows` those of p(c|x)
) noexcept nogil:
    """Add up how far each two clusters have the same rows, and how large each is."""
    cdef int width = state.width
    cdef float* products = sample.cluster_means
    cdef const float* membership
    cdef float weight
    cdef int64_t index, row
    cdef int c
    memset(products, 0, state.k * width * sizeof(float))
    for index in range(sample.starts[sample.n_folds]):
        row = sample.rows[index]
        membership = state.membership + row * width
        weight = <float>(state.problem.row_weight[row] / sample.mean_weight)
        for c in range(state.k):
            add_row(products + c * width, membership, weight * membership[c], width)
    for c in range(state.k):
        sample.cluster_rows[c] = row_total(products + c * width, width)


cdef Pair smallest_duplicates(
    const State* state,    # IN
    const Sample* sample,  # IN: as `measure_likeness` left it
    double most_rows,
) noexcept nogil:
    """Return the smallest duplicates, if they have under `most_rows`; else (0, 0)."""
    cdef const float* products = sample.cluster_means
    cdef int width = state.width
    cdef Pair best = Pair(0, 0)
    cdef double n_rows, norms
    cdef int a, b
    for a in range(state.k):
        for b in range(a + 1, state.k):
            n_rows = sample.cluster_rows[a] + sample.cluster_rows[b]
            norms = sqrt(<double>products[a * width + a] * products[b * width + b])
            if products[a * width + b] > DUPLICATE_COSINE * norms:
                if n_rows < most_rows:
                    most_rows, best = n_rows, Pair(a, b)
    return best


cdef void move_duplicate(
    State* state,  # IN/OUT: changes `membership` and `bias_correction`
    Pair pair,
    int largest,
    uint64_t seed,
) noexcept nogil:
    """Leave a pair's rows to its first, and give its second half of the largest's."""
    cdef int moved = pair.second
    cdef float* values
    cdef float fraction
    cdef int64_t row, subset
    for row in range(state.problem.n_rows):
        values = state.membership + row * state.width
        fraction = random_fraction(scramble(seed + moved) + row)
        values[pair.first] += values[moved]
        values[moved] = values[largest] * fraction
        values[largest] *= 1 - fraction
    for subset in range(state.problem.n_subsets):
        values = state.bias_correction + subset * state.width
        values[moved] = values[largest]
    memset(state.is_summed, 0, sizeof(state.is_summed))


cdef void spread_duplicates(
    State* state,    # IN/OUT
    Sample* sample,  # IN/OUT: its scratch is overwritten
    uint64_t seed,
) noexcept nogil:
    """Move duplicates for as long as that makes the clusters' sizes more even."""
    cdef double* rows = sample.cluster_rows
    cdef float* products = sample.cluster_means
    cdef int largest, c
    cdef Pair pair
    measure_likeness(state, sample)
    while True:
        largest = position_of_largest(rows, state.k)
        pair = smallest_duplicates(state, sample, MOVING_SIZE * rows[largest])
        if pair.second == 0:
            return
        move_duplicate(state, pair, largest, seed)
        rows[pair.first] += rows[pair.second]
        rows[largest] /= 2
        rows[pair.second] = rows[largest]
        for c in range(state.k):  # it is not to be moved again
            if c != pair.second:
                products[min(c, pair.second) * state.width + max(c, pair.second)] = 0
