# Holding some features out of the cooling, and noting what they say of each row.
#
# Held-out rows cannot tell structure from noise, because every row's label was fitted.
# Held-out features, the *jury*, can: evidence.pxi asks whether the rows' scores on
# those alone favour the clusters that the other features found.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, cluster/structs.pxi,
#     cluster/folds.pxi, cluster/state.pxi, cluster/schedule/sample.pxi,
#     cluster/schedule/fold_steps.pxi
# Provides: JURY_ONE_IN, Jury, open_jury, draw_jury, silence_jury, hear_jury,
#     average_groups, centre_in_groups, remove_the_known

cdef enum:
    JURY_ONE_IN = 5  # features; fewer give a weak test, and more a worse fit
    BINS_PER_OCTAVE = 4  # of a row's number of features; finer bins remove no more
    LENGTH_BINS = 32 * BINS_PER_OCTAVE  # enough for any row
    LEAST_FOLDED_ROWS = 4 * N_FOLDS  # with fewer, a subset cannot spare four means
    SHARE_SWEEPS = 16  # each removes a part of what soft subsets explain, often half


cdef struct Jury:
    # "Unseen" scores come from the features that are held out, and "seen" scores from
    # the others.
    int64_t size
    int32_t* features   # [size]
    float* unseen       # [sampled rows x width]
    float* seen         # [sampled rows x width]
    float* merged       # [sampled rows x width] scratch: scores for merged clusters
    int32_t* group      # [sampled rows] scratch
    float* weight       # [sampled rows] row weight times precision
    float* group_means  # [groups x width] scratch
    double* group_mass  # [groups] scratch


cdef void open_jury(
    Jury* jury,            # OUT
    State* state,          # IN/OUT: its arena owns the arrays; the caller tests it
    const Sample* sample,  # IN
) noexcept nogil:
    """Allocate a jury."""
    cdef Arena* arena = &state.arena
    cdef int64_t n_sampled = sample.starts[sample.n_folds]
    cdef int64_t n_groups = max(state.k + 1, <int>LENGTH_BINS)
    n_groups = max(n_groups, <int64_t>N_FOLDS * state.problem.n_subsets)
    jury.size = state.problem.n_features // JURY_ONE_IN
    jury.features = <int32_t*>allocate(arena, jury.size, sizeof(int32_t))
    jury.unseen = new_table(state, n_sampled)
    jury.seen = new_table(state, n_sampled)
    jury.merged = new_table(state, n_sampled)
    jury.group = <int32_t*>allocate(arena, n_sampled, sizeof(int32_t))
    jury.weight = <float*>allocate(arena, n_sampled, sizeof(float))
    jury.group_means = new_table(state, n_groups)
    jury.group_mass = <double*>allocate(arena, n_groups, sizeof(double))


cdef void draw_jury(
    Jury* jury,  # IN/OUT: writes `features`
    uint64_t seed,
    int hearing,
) noexcept nogil:
    """Draw one feature from each stretch of JURY_ONE_IN, and another each hearing."""
    cdef int64_t index
    cdef uint64_t first_drawn
    for index in range(jury.size):
        first_drawn = scramble(scramble(~seed) + index) % JURY_ONE_IN
        jury.features[index] = <int32_t>(
            index * JURY_ONE_IN + (first_drawn + hearing) % JURY_ONE_IN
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
    Jury* jury,            # IN/OUT: writes the fold's rows of `unseen` and `seen`
    State* state,          # IN/OUT: the fold is left scored, with the jury silenced
    const Sample* sample,  # IN
    int fold,
) noexcept nogil:
    """Score a fold with the jury and then without, and note the difference."""
    cdef int64_t width = state.width
    cdef const float* scores
    cdef int64_t index
    score_fold(state, fold, sample.n_folds)
    for index in range(sample.starts[fold], sample.starts[fold + 1]):
        scores = state.scores + sample.rows[index] * width
        copy_row(jury.unseen + index * width, scores, state.width)
    silence_jury(jury, state)
    score_fold(state, fold, sample.n_folds)
    for index in range(sample.starts[fold], sample.starts[fold + 1]):
        scores = state.scores + sample.rows[index] * width
        copy_row(jury.seen + index * width, scores, state.width)
        add_row(jury.unseen + index * width, scores, -1, state.width)


cdef void average_groups(
    const float* scores,  # IN [n_rows x width]
    int64_t n_rows,
    int width,
    Jury* jury,           # IN/OUT: reads `group` and `weight`, writes `group_means`
    int64_t n_groups,
) noexcept nogil:
    """Work out the weighted mean of each group's rows."""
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


cdef void centre_in_groups(
    float* scores,  # IN/OUT [n_rows x width]
    int64_t n_rows,
    int width,
    Jury* jury,     # IN/OUT: reads `group` and `weight`
    int64_t n_groups,
) noexcept nogil:
    """Subtract from each row the weighted mean of its group."""
    cdef float* means = jury.group_means
    cdef int64_t index
    average_groups(scores, n_rows, width, jury, n_groups)
    for index in range(n_rows):
        add_row(scores + index * width, means + jury.group[index] * width, -1, width)


cdef void centre_both(
    Jury* jury,  # IN/OUT: changes `unseen` and `seen`
    int64_t n_rows,
    int width,
    int64_t n_groups,
) noexcept nogil:
    """Centre both kinds of score in the same groups."""
    centre_in_groups(jury.unseen, n_rows, width, jury, n_groups)
    centre_in_groups(jury.seen, n_rows, width, jury, n_groups)


cdef void centre_in_shares(
    float* scores,           # IN/OUT [sampled rows x width]
    int width,
    Jury* jury,              # IN: reads `weight`; its scratch is overwritten
    const Problem* problem,  # IN
    const Sample* sample,    # IN
) noexcept nogil:
    """Subtract from each row the means of its subsets, mixed by its shares of them.

    Done again and again, this leaves the residual of a regression on the shares.
    """
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef Runs subsets = problem.subsets
    cdef float* sums = jury.group_means
    cdef int64_t index, row, place, subset
    cdef float weight
    memset(sums, 0, <int64_t>problem.n_subsets * width * sizeof(float))
    memset(jury.group_mass, 0, problem.n_subsets * sizeof(double))
    for index in range(n_rows):
        row = sample.rows[index]
        for place in range(subsets.starts[row], subsets.ends[row]):
            subset = subsets.ids[place]
            weight = jury.weight[index] * subsets.weights[place]
            jury.group_mass[subset] += weight
            add_row(sums + subset * width, scores + index * width, weight, width)
    for index in range(n_rows):
        row = sample.rows[index]
        for place in range(subsets.starts[row], subsets.ends[row]):
            subset = subsets.ids[place]
            weight = subsets.weights[place] / max(jury.group_mass[subset], TINY)
            add_row(scores + index * width, sums + subset * width, -weight, width)


cdef void remove_the_known(
    Jury* jury,            # IN/OUT: changes `unseen` and `seen`, writes `weight`
    const State* state,    # IN
    const Sample* sample,  # IN
    bint by_length,
) noexcept nogil:
    """Take out what subset, length and fold explain: all features share those.

    Each fold has its own centroids, and so its own bias towards each subset.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t n_rows = sample.starts[sample.n_folds]
    cdef double* subset_rows = jury.group_mass
    cdef int64_t index, row, length
    cdef bint is_folded
    memset(subset_rows, 0, problem.n_subsets * sizeof(double))
    for index in range(n_rows):
        row = sample.rows[index]
        jury.weight[index] = problem.precision[row] * <float>(
            problem.row_weight[row] / sample.mean_weight
        )
        jury.group[index] = 0 if problem.pooled else main_subset(problem, row)
        subset_rows[jury.group[index]] += 1
    for index in range(n_rows):
        is_folded = subset_rows[jury.group[index]] >= LEAST_FOLDED_ROWS
        jury.group[index] *= N_FOLDS
        jury.group[index] += is_folded * problem.fold[sample.rows[index]]
    for _ in range(SHARE_SWEEPS if problem.soft and not problem.pooled else 0):
        centre_in_shares(jury.unseen, state.width, jury, problem, sample)
        centre_in_shares(jury.seen, state.width, jury, problem, sample)
    centre_both(jury, n_rows, state.width, <int64_t>N_FOLDS * problem.n_subsets)
    if by_length:
        for index in range(n_rows):
            row = sample.rows[index]
            length = problem.rows.ends[row] - problem.rows.starts[row]
            jury.group[index] = <int32_t>(BINS_PER_OCTAVE * log2(1 + length))
        centre_both(jury, n_rows, state.width, LENGTH_BINS)
    for index in range(n_rows):
        jury.group[index] = problem.fold[sample.rows[index]]
    centre_both(jury, n_rows, state.width, N_FOLDS)
