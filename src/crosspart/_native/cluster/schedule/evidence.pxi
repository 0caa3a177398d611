# Asking features that the fit has not seen whether its clusters are real.
#
# Held-out rows cannot tell structure from noise, because every row's label was fitted.
# So some features sit out most of the cooling. If the rows' scores on those alone
# favour the clusters that the others found, the clusters are more than chance.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, cluster/structs.pxi,
#     cluster/folds.pxi, cluster/state.pxi, cluster/schedule/sample.pxi
# Provides: LEAST_EVIDENCE, Jury, open_jury, hear_jury, silence_jury, weigh_evidence

cdef enum:
    JURY_ONE_IN = 5  # features; fewer give a weak test, and more a worse fit
    BINS_PER_OCTAVE = 4  # of a row's number of features; finer bins remove no more
    LENGTH_BINS = 32 * BINS_PER_OCTAVE  # enough for any row

# In standard errors. Noise gives about a standard normal number, a little wider.
cdef double LEAST_EVIDENCE = 3.5
# The trust in clusters that are no better than chance. It leaves the memberships all
# but equal, and yet in the order that gives the labels.
cdef double LEAST_TRUST = 1e-3


cdef struct Jury:
    # The features that are held out.
    int64_t size
    int32_t* features   # [size]
    float* scores       # [sampled rows x width] each row's scores from those alone
    float* own_scores   # [sampled rows x width] and from the other features
    int32_t* group      # [sampled rows] scratch
    float* weight       # [sampled rows] scratch: row weight times precision
    float* group_means  # [groups x width] scratch
    double* group_mass  # [groups] scratch
    double* signals     # [2 x width] zeros, for the two `Agreement.by_cluster`


cdef struct Agreement:
    # How far some scores favour the rows' own clusters.
    double signal
    double variance  # of the signal
    double* by_cluster  # [k] each cluster's part of the signal


cdef void open_jury(
    Jury* jury,            # OUT
    State* state,          # IN/OUT: its arena owns the arrays; the caller tests it
    const Sample* sample,  # IN
    uint64_t seed,
) noexcept nogil:
    """Draw one feature from each stretch of JURY_ONE_IN."""
    cdef Arena* arena = &state.arena
    cdef int64_t n_sampled = sample.starts[sample.n_folds]
    cdef int64_t n_groups = max(state.problem.n_subsets, state.k, <int>LENGTH_BINS)
    cdef int64_t index
    jury.size = state.problem.n_features // JURY_ONE_IN
    jury.features = <int32_t*>allocate(arena, jury.size, sizeof(int32_t))
    jury.scores = new_table(state, n_sampled)
    jury.own_scores = new_table(state, n_sampled)
    jury.group = <int32_t*>allocate(arena, n_sampled, sizeof(int32_t))
    jury.weight = <float*>allocate(arena, n_sampled, sizeof(float))
    jury.signals = new_double_table(state, 2)
    jury.group_means = new_table(state, n_groups)
    jury.group_mass = <double*>allocate(arena, n_groups, sizeof(double))
    if arena.failed:
        return
    for index in range(jury.size):
        jury.features[index] = <int32_t>(
            index * JURY_ONE_IN + scramble(scramble(~seed) + index) % JURY_ONE_IN
        )


cdef void silence_jury(
    const Jury* jury,  # IN
    State* state,      # IN/OUT: overwrites the jury's rows of `table`
) noexcept nogil:
    """Make the held-out features favour no cluster: p*(c|y) = p*(c)."""
    cdef int64_t width = state.width
    cdef lanes neutral
    cdef int64_t index
    cdef int c
    for index in range(jury.size):
        for c from 0 <= c < width by FLOAT_LANES:
            neutral = f_sub(f_splat(0), f_load(state.offset + c))
            f_store(state.table + jury.features[index] * width + c, neutral)


cdef void hear_jury(
    Jury* jury,            # IN/OUT: writes the fold's rows of both `scores`
    State* state,          # IN/OUT: as in `silence_jury`
    const Sample* sample,  # IN
    int fold,
) noexcept nogil:
    """Note what a fold's sampled rows score on each kind of feature; then silence."""
    cdef const Runs* rows = &state.problem.rows
    cdef int width = state.width
    cdef float* scores
    cdef float* own
    cdef int64_t index
    for index in range(sample.starts[fold], sample.starts[fold + 1]):
        scores = jury.scores + index * width
        sum_rows(rows, sample.rows[index], 1, state.table, width, scores, width)
    silence_jury(jury, state)
    for index in range(sample.starts[fold], sample.starts[fold + 1]):
        own = jury.own_scores + index * width
        sum_rows(rows, sample.rows[index], 1, state.table, width, own, width)
        add_row(jury.scores + index * width, own, -1, width)


cdef void centre_in_groups(
    float* scores,  # IN/OUT [n_rows x width]
    int64_t n_rows,
    int width,
    Jury* jury,     # IN/OUT: reads `group` and `weight`
    int64_t n_groups,
) noexcept nogil:
    """Subtract from each row the weighted mean of its group."""
    cdef float* means = jury.group_means
    cdef int64_t index, group
    cdef float share
    memset(means, 0, n_groups * width * sizeof(float))
    memset(jury.group_mass, 0, n_groups * sizeof(double))
    for index in range(n_rows):
        jury.group_mass[jury.group[index]] += jury.weight[index]
    for index in range(n_rows):
        group = jury.group[index]
        share = <float>(jury.weight[index] / max(jury.group_mass[group], TINY))
        add_row(means + group * width, scores + index * width, share, width)
    for index in range(n_rows):
        add_row(scores + index * width, means + jury.group[index] * width, -1, width)


cdef void remove_the_known(
    float* scores,         # IN/OUT [sampled rows x width]
    Jury* jury,            # IN/OUT: its scratch is overwritten
    const State* state,    # IN
    const Sample* sample,  # IN
) noexcept nogil:
    """Take out what subset, length and fold explain: all features share those."""
    cdef const Problem* problem = state.problem
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef int64_t index, row, length
    for index in range(n_rows):
        row = sample.rows[index]
        jury.weight[index] = problem.precision[row] * <float>(
            problem.row_weight[row] / sample.mean_weight
        )
        jury.group[index] = 0 if problem.pooled else main_subset(problem, row)
    centre_in_groups(scores, n_rows, state.width, jury, problem.n_subsets)
    for index in range(n_rows):
        row = sample.rows[index]
        length = problem.rows.ends[row] - problem.rows.starts[row]
        jury.group[index] = <int32_t>(BINS_PER_OCTAVE * log2(1 + length))
    centre_in_groups(scores, n_rows, state.width, jury, LENGTH_BINS)
    for index in range(n_rows):
        jury.group[index] = problem.fold[sample.rows[index]]
    centre_in_groups(scores, n_rows, state.width, jury, N_FOLDS)


cdef Agreement measure_agreement(
    float* scores,         # IN [sampled rows x width], and then overwritten
    Jury* jury,            # IN/OUT: its scratch is overwritten
    const State* state,    # IN
    const Sample* sample,  # IN: `cluster_rows` must be for all its rows
    double* by_cluster,    # IN/OUT [k] zeros, and then as in Agreement
) noexcept nogil:
    """Add up by how much each row's own cluster outscores one drawn by size."""
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef int width = state.width
    cdef Agreement result = Agreement(signal=0, variance=TINY, by_cluster=by_cluster)
    cdef float* row
    cdef double mean, spread
    cdef int64_t index
    cdef int c
    remove_the_known(scores, jury, state, sample)
    for index in range(n_rows):
        row = scores + index * width
        mean = 0
        for c in range(state.k):
            mean += row[c] * sample.cluster_rows[c]
        mean /= n_rows
        for c in range(state.k):
            row[c] -= <float>mean
        jury.group[index] = sample.labels[sample.rows[index]]
        by_cluster[jury.group[index]] += jury.weight[index] * row[jury.group[index]]
    for c in range(state.k):
        result.signal += by_cluster[c]
    centre_in_groups(scores, n_rows, width, jury, state.k)
    for index in range(n_rows):
        row = scores + index * width
        spread = LEAST_VARIANCE * n_rows
        for c in range(state.k):
            spread += row[c] * row[c] * sample.cluster_rows[c]
        result.variance += jury.weight[index] * jury.weight[index] * spread / n_rows
    return result


cdef double weigh_evidence(
    Jury* jury,          # IN/OUT: must have been heard on every fold, and is used up
    const State* state,  # IN
    Sample* sample,      # IN/OUT: its scratch is overwritten
    double* trust,       # OUT: what the log odds of the memberships are to be scaled by
    double* support,     # OUT [k] each cluster's signal from the jury, over its own
) noexcept nogil:
    """Return the jury's agreement with the labels, in standard errors.

    Signal over variance is the factor that turns scores into log odds. The fitted
    features flatter it, so the jury's factor over theirs is how far to trust them.
    """
    average_clusters(state, sample, 0, sample.starts[sample.n_folds], False)
    cdef Agreement unseen = measure_agreement(
        jury.scores, jury, state, sample, jury.signals
    )
    cdef Agreement seen = measure_agreement(
        jury.own_scores, jury, state, sample, jury.signals + state.width
    )
    cdef double evidence = unseen.signal / sqrt(unseen.variance)
    cdef double claimed = max(seen.signal / seen.variance, TINY)
    cdef int c
    trust[0] = LEAST_TRUST
    if evidence >= LEAST_EVIDENCE:
        trust[0] = max(min(unseen.signal / unseen.variance / claimed, 1.0), LEAST_TRUST)
        for c in range(state.k):
            support[c] = unseen.by_cluster[c] / max(seen.by_cluster[c], TINY)
    return evidence
