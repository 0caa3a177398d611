# From more clusters than were asked for to the right number.
#
# Cooling pulls clusters towards equal sizes. With clusters to spare, a small theme gets
# one of its own while a large theme is cut in parts, which merging joins again.
# Merged clusters form a *group*, which goes by the number of its first, its *head*.
#
# The *gap* between two groups is by how much the rows of each prefer it to the other,
# added up. It estimates their symmetric divergence, and acts as a squared distance.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi, cluster/schedule/jury.pxi
# Provides: Pair, Merger, open_merger, start_merger, heed_jury, dissolve,
#     share_of_group, pair_rows, unseen_gap, borne_out, judged_share, cheapest_pair,
#     join, merge_down_to

cdef enum:
    N_GAP_TABLES = 4  # see Merger

# A gap is given the benefit of this many of the jury's standard errors. With fewer,
# weak themes are merged by the jury's noise. The number is empirical.
cdef double BENEFIT_OF_DOUBT = 4


cdef struct Pair:
    # The heads of two groups. The first is the lower.
    int first
    int second


cdef struct Merger:
    int k
    int n_groups
    int32_t* head  # [k] of each cluster's group
    double* own_rows  # [k] each cluster's rows, counting by weight; 0 if dissolved
    double* rows  # [k] each group's, at its head; 0 elsewhere

    # Squared distances between heads, in one array that starts at `gaps`. All but the
    # first are zeros unless the jury is heeded.
    double* gaps  # [k x k] as fitted
    double* unseen_gaps  # [k x k] in the jury's unseen scores
    double* seen_gaps  # [k x k] in its seen scores
    double* noise  # [k x k] the variance of a row's part in an unseen gap
    double standard  # how much the jury surely bears out of the best gap, from 0 to 1


cdef void open_merger(
    Merger* merger,  # OUT
    State* state,    # IN/OUT: its arena owns the arrays; the caller tests it
) noexcept nogil:
    """Allocate a merger for the state's clusters."""
    cdef Arena* arena = &state.arena
    cdef int64_t k = state.k
    merger.k = state.k
    merger.head = <int32_t*>allocate(arena, k, sizeof(int32_t))
    merger.own_rows = <double*>allocate(arena, k, sizeof(double))
    merger.rows = <double*>allocate(arena, k, sizeof(double))
    merger.gaps = <double*>allocate(arena, N_GAP_TABLES * k * k, sizeof(double))
    if not arena.failed:
        merger.unseen_gaps = merger.gaps + k * k
        merger.seen_gaps = merger.gaps + 2 * k * k
        merger.noise = merger.gaps + 3 * k * k


cdef void measure_gaps(
    const float* means,  # IN [k x width] the mean scores of each cluster's rows
    int k,
    int width,
    double* gaps,        # OUT [k x k]
) noexcept nogil:
    """Work out the gap between every two clusters."""
    cdef const float* of_a
    cdef const float* of_b
    cdef int a, b
    for a in range(k):
        for b in range(k):
            of_a, of_b = means + a * width, means + b * width
            gaps[a * k + b] = (of_a[a] - of_a[b]) + (of_b[b] - of_b[a])


cdef void start_merger(
    Merger* merger,        # IN/OUT
    const Sample* sample,  # IN: `average_clusters` must have seen all its rows
    int width,
) noexcept nogil:
    """Make each cluster a group of its own, with the jury not heeded."""
    cdef int k = merger.k
    cdef int c
    merger.n_groups = k
    merger.standard = 0
    for c in range(k):
        merger.head[c] = c
        merger.rows[c] = merger.own_rows[c] = sample.cluster_rows[c]
    memset(merger.gaps, 0, N_GAP_TABLES * k * k * sizeof(double))
    measure_gaps(sample.cluster_means, k, width, merger.gaps)


cdef inline void dissolve(
    Merger* merger,  # IN/OUT: has merged nothing yet
    int cluster,
) noexcept nogil:
    """Empty a cluster, so that it is merged first and changes nothing by that."""
    merger.rows[cluster] = merger.own_rows[cluster] = 0


cdef inline double share_of_group(
    const Merger* merger,  # IN
    int cluster,
) noexcept nogil:
    """Return a cluster's share of the rows of its group."""
    return merger.own_rows[cluster] / max(merger.rows[merger.head[cluster]], TINY)


cdef inline double pair_rows(
    const Merger* merger,  # IN
    Pair pair,
) noexcept nogil:
    """Return the rows that a difference between two groups' means is worth."""
    cdef double first_rows = merger.rows[pair.first]
    cdef double second_rows = merger.rows[pair.second]
    return first_rows * second_rows / max(first_rows + second_rows, TINY)


cdef inline double unseen_gap(
    const Merger* merger,  # IN
    Pair pair,
    double n_errors,
) noexcept nogil:
    """Return the jury's gap between two groups, plus some of its standard errors."""
    cdef int place = pair.first * merger.k + pair.second
    cdef double noise = max(merger.noise[place], 0.0)
    cdef double error = sqrt(noise / max(pair_rows(merger, pair), TINY))
    return merger.unseen_gaps[place] + n_errors * error


cdef inline double borne_out(
    const Merger* merger,  # IN
    Pair pair,
    double n_errors,       # as in `unseen_gap`
) noexcept nogil:
    """Return the jury's gap over what it would be if the fitted gap were all real."""
    cdef int place = pair.first * merger.k + pair.second
    cdef double expected = merger.seen_gaps[place] / (JURY_ONE_IN - 1)
    return unseen_gap(merger, pair, n_errors) / expected if expected > 0 else 1


cdef inline double judged_share(
    const Merger* merger,  # IN
    Pair pair,
) noexcept nogil:
    """Return how much of a gap the jury can judge: it is blind to subset and length."""
    cdef int place = pair.first * merger.k + pair.second
    return max(min(merger.seen_gaps[place] / max(merger.gaps[place], TINY), 1.0), 0.0)


cdef void measure_noise(
    Merger* merger,  # IN/OUT: writes `noise`
    Jury* jury,      # IN/OUT: `merged` has the unseen scores, centred in each cluster
    int64_t n_rows,
    int width,
) noexcept nogil:
    """Take the gaps of the covariance matrix: they are the variances of differences."""
    cdef float* covariance = jury.group_means
    cdef double total_weight = TINY
    cdef const float* residual
    cdef float weight
    cdef int64_t index
    cdef int c
    for c in range(merger.k):
        total_weight += jury.group_mass[c]
    memset(covariance, 0, merger.k * width * sizeof(float))
    for index in range(n_rows):
        residual = jury.merged + index * width
        weight = <float>(jury.weight[index] / total_weight)
        weight *= weight * n_rows
        for c in range(merger.k):
            add_row(covariance + c * width, residual, weight * residual[c], width)
    measure_gaps(covariance, merger.k, width, merger.noise)


cdef void heed_jury(
    Merger* merger,        # IN/OUT: has merged nothing yet
    Jury* jury,            # IN, apart from its scratch
    const Sample* sample,  # IN
    int width,
) noexcept nogil:
    """Measure the gaps in the jury's scores, so that they count in the costs."""
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef double at_least
    cdef int64_t index
    cdef int first, second
    for index in range(n_rows):
        jury.group[index] = sample.labels[sample.rows[index]]
    average_groups(jury.seen, n_rows, width, jury, merger.k)
    measure_gaps(jury.group_means, merger.k, width, merger.seen_gaps)
    memcpy(jury.merged, jury.unseen, n_rows * width * sizeof(float))
    centre_in_groups(jury.merged, n_rows, width, jury, merger.k)
    measure_gaps(jury.group_means, merger.k, width, merger.unseen_gaps)
    measure_noise(merger, jury, n_rows, width)
    for second in range(merger.k):
        for first in range(second):
            if pair_rows(merger, Pair(first, second)) > 0:
                at_least = borne_out(merger, Pair(first, second), -BENEFIT_OF_DOUBT)
                merger.standard = max(merger.standard, min(at_least, 1.0))


cdef inline double merging_cost(
    const Merger* merger,  # IN
    Pair pair,
) noexcept nogil:
    """Return Ward's cost, cut down if the jury bears out less than its standard.

    Cutting a large theme at random leaves a gap too, which could outweigh a rare theme.
    """
    cdef double n_rows = pair_rows(merger, pair)
    if n_rows == 0:
        return -INFINITY
    cdef double cost = n_rows * merger.gaps[pair.first * merger.k + pair.second]
    cdef double at_most = max(borne_out(merger, pair, BENEFIT_OF_DOUBT), 0.0)
    if at_most < merger.standard:
        cost *= 1 - judged_share(merger, pair) * (1 - at_most / merger.standard)
    return cost


cdef Pair cheapest_pair(
    const Merger* merger,  # IN: has at least two groups
) noexcept nogil:
    """Return the two groups that cost least to merge."""
    cdef Pair best = Pair(0, 0)
    cdef double lowest = INFINITY
    cdef double cost
    cdef int first, second
    for first in range(merger.k):
        for second in range(first + 1, merger.k):
            if merger.head[first] == first and merger.head[second] == second:
                cost = merging_cost(merger, Pair(first, second))
                if not cost >= lowest:
                    lowest, best = cost, Pair(first, second)
    return best


cdef void join(
    Merger* merger,  # IN/OUT
    Pair pair,
) noexcept nogil:
    """Merge two groups. The new gaps follow from the old (Lance and Williams 1967)."""
    cdef int k = merger.k
    cdef int kept = pair.first, lost = pair.second
    cdef double n_rows = merger.rows[kept] + merger.rows[lost]
    cdef double share = merger.rows[lost] / max(n_rows, TINY)
    cdef double* gaps
    cdef double within, gap
    cdef int kind, c
    for kind in range(N_GAP_TABLES):
        gaps = merger.gaps + kind * k * k
        within = share * (1 - share) * gaps[kept * k + lost]
        for c in range(k):
            if c != kept:
                gap = (1 - share) * gaps[kept * k + c] + share * gaps[lost * k + c]
                gaps[kept * k + c] = gaps[c * k + kept] = gap - within
    for c in range(k):
        if merger.head[c] == lost:
            merger.head[c] = kept
    merger.rows[kept], merger.rows[lost] = n_rows, 0
    merger.n_groups -= 1


cdef void merge_down_to(
    Merger* merger,  # IN/OUT
    int n_wanted,
) noexcept nogil:
    """Merge the cheapest pair of groups until `n_wanted` are left."""
    while merger.n_groups > n_wanted:
        join(merger, cheapest_pair(merger))
