# What a jury makes of the clusters: whether they are real, and how far to trust them.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi, cluster/schedule/jury.pxi,
#     cluster/schedule/merging.pxi
# Provides: LEAST_EVIDENCE, measure_evidence, measure_trust, dissolve_unsupported,
#     join_refuted

# In standard errors. Noise gives about a standard normal number, a little wider.
cdef double LEAST_EVIDENCE = 3.5
# A cluster's *support* is its gap from all the rows in the jury, over that in the fit.
# It is dissolved if it has under this share of the clearest cluster's support,
cdef double LEAST_SUPPORT = 0.25
# and yet over this share of that cluster's fitted gap. Both numbers are empirical.
cdef double STANDING_OUT = 0.5
# A gap is real if the jury finds it this many standard errors wide, or bears out this
# share of it. Narrower gaps are cuts if the real ones are this many times as wide.
cdef double REAL_GAP_ERRORS = 5
cdef double REAL_GAP_SHARE = 0.75
cdef double CLEARER_BY = 3
cdef double LEAST_JUDGED = 0.5  # of a gap, for the jury to be able to call it a cut


cdef struct Agreement:
    # How far some scores favour the rows' own groups.
    double signal
    double variance  # of the signal


cdef void score_groups(
    const float* scores,   # IN [sampled rows x width]
    Jury* jury,            # IN/OUT: writes `merged` and `group`
    const Merger* merger,  # IN
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN
) noexcept nogil:
    """Give each group the mean of its clusters' scores, and each row its group.

    The rows of dissolved clusters go to an extra group, number k.
    """
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef int64_t width = state.width
    cdef float* shares = row_scratch_of(state, 0)
    cdef float* merged
    cdef int64_t index
    cdef int c
    for c in range(state.k):
        shares[c] = <float>share_of_group(merger, c)
    memset(jury.merged, 0, n_rows * width * sizeof(float))
    for index in range(n_rows):
        merged = jury.merged + index * width
        for c in range(state.k):
            merged[merger.head[c]] += shares[c] * scores[index * width + c]
        c = sample.labels[sample.rows[index]]
        jury.group[index] = merger.head[c] if merger.own_rows[c] > 0 else state.k


cdef Agreement measure_agreement(
    const float* scores,   # IN [sampled rows x width]
    Jury* jury,            # IN, apart from its scratch
    const Merger* merger,  # IN
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN
) noexcept nogil:
    """Add up by how much each row's own group outscores one drawn by size."""
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef int width = state.width
    cdef Agreement result = Agreement(signal=0, variance=TINY)
    cdef float* sizes = batch_scratch_of(state, 0)  # each group's share of the rows
    cdef float* squares = sizes + width
    cdef double total_rows = TINY
    cdef float* row
    cdef float mean, weight
    cdef int64_t index
    cdef int c
    score_groups(scores, jury, merger, state, sample)
    for c in range(state.k):
        total_rows += merger.rows[c]
    for c in range(width):
        sizes[c] = <float>(merger.rows[c] / total_rows) if c < state.k else 0
    for index in range(n_rows):
        row = jury.merged + index * width
        mean = dot_rows(row, sizes, width)
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(row + c, f_sub(f_load(row + c), f_splat(mean)))
        if jury.group[index] < state.k:
            result.signal += jury.weight[index] * row[jury.group[index]]
    centre_in_groups(jury.merged, n_rows, width, jury, state.k + 1)
    for index in range(n_rows):
        row = jury.merged + index * width
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(squares + c, f_mul(f_load(row + c), f_load(row + c)))
        weight = jury.weight[index] * (jury.group[index] < state.k)
        result.variance += <double>weight * weight * (
            dot_rows(squares, sizes, width) + LEAST_VARIANCE
        )
    # Each group's mean has used up one row.
    result.variance *= total_rows / max(total_rows - merger.n_groups, 1.0)
    return result


cdef double measure_evidence(
    Jury* jury,            # IN, apart from its scratch
    const Merger* merger,  # IN: if it has heeded the jury, the answer is too high
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN
) noexcept nogil:
    """Return the jury's agreement with the groups, in standard errors."""
    cdef Agreement unseen = measure_agreement(jury.unseen, jury, merger, state, sample)
    return unseen.signal / sqrt(unseen.variance)


cdef double measure_trust(
    Jury* jury,            # IN, apart from its scratch
    const Merger* merger,  # IN
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN
) noexcept nogil:
    """Return what to scale the log odds of the groups by, from 0 to 1.

    Signal over variance is the factor that turns scores into log odds. The fitted
    features flatter it, so the jury's factor over theirs is how far to trust them.
    """
    cdef Agreement unseen = measure_agreement(jury.unseen, jury, merger, state, sample)
    cdef Agreement seen = measure_agreement(jury.seen, jury, merger, state, sample)
    cdef double claimed = max(seen.signal / seen.variance, TINY)
    return max(min(unseen.signal / unseen.variance / claimed, 1.0), 0.0)


cdef void gaps_from_centre(
    const Merger* merger,  # IN: has merged nothing yet
    const double* gaps,    # IN [k x k] one of its tables
    float* out,            # OUT [k]
) noexcept nogil:
    """Work out the gap between each cluster and all the rows together."""
    cdef double n_rows = TINY, spread = 0
    cdef double total
    cdef int c, other
    for c in range(merger.k):
        n_rows += merger.rows[c]
    for c in range(merger.k):
        total = 0
        for other in range(merger.k):
            total += merger.rows[other] * gaps[c * merger.k + other]
        out[c] = <float>(total / n_rows)
        spread += merger.rows[c] / n_rows * out[c] / 2
    for c in range(merger.k):
        out[c] -= <float>spread


cdef void dissolve_unsupported(
    Merger* merger,      # IN/OUT: has heeded the jury, and merged nothing yet
    const State* state,  # IN, apart from its scratch
    int n_spare,
) noexcept nogil:
    """Empty the clusters that stand out in the fit but not to the jury.

    Such a cluster has formed round a few words, and taken the rows of every theme that
    have them. Merging would spoil a theme with it. More such clusters than there are
    spares are another thing: the parts of one large theme.
    """
    cdef int k = merger.k
    cdef float* seen = batch_scratch_of(state, 0)
    cdef float* support = seen + state.width
    cdef int c
    gaps_from_centre(merger, merger.seen_gaps, seen)
    gaps_from_centre(merger, merger.unseen_gaps, support)
    for c in range(k):
        support[c] = support[c] if merger.rows[c] > 0 else 0
    cdef int clearest = position_of_largest(support, k)
    if not (support[clearest] > 0 and seen[clearest] > 0):
        return
    cdef float least_support = LEAST_SUPPORT * support[clearest] / seen[clearest]
    cdef float least_seen = STANDING_OUT * seen[clearest]
    cdef int n_unsupported = 0
    for c in range(k):
        n_unsupported += seen[c] > least_seen and support[c] < least_support * seen[c]
    if n_unsupported > n_spare:
        return
    for c in range(k):
        if seen[c] > least_seen and support[c] < least_support * seen[c]:
            dissolve(merger, c)


cdef bint join_refuted(
    Merger* merger,  # IN/OUT: has heeded the jury
) noexcept nogil:
    """Go on merging while the cheapest pair looks like one theme cut at random.

    Return whether that joined any, and left groups that are far more clearly apart.
    Weak themes look like cuts too, but then so do the groups that are left.
    """
    cdef double widest_cut = 0
    cdef bint is_real
    cdef Pair pair
    while True:
        pair = cheapest_pair(merger)
        if merger.n_groups > 2 and pair_rows(merger, pair) == 0:
            join(merger, pair)
            continue
        is_real = (
            unseen_gap(merger, pair, -REAL_GAP_ERRORS) > 0
            or borne_out(merger, pair, 0) >= REAL_GAP_SHARE
            or judged_share(merger, pair) < LEAST_JUDGED
        )
        if is_real or merger.n_groups == 2:
            return 0 < CLEARER_BY * widest_cut < unseen_gap(merger, pair, 0)
        widest_cut = max(widest_cut, unseen_gap(merger, pair, 1), TINY)
        join(merger, pair)
