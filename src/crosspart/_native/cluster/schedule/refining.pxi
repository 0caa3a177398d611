# Refining the merged clusters, and the last assignment of every row.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/feature_pass.pxi, cluster/row_pass.pxi, cluster/schedule/sample.pxi,
#     cluster/schedule/fold_steps.pxi, cluster/schedule/discriminant.pxi,
#     cluster/schedule/plan.pxi, cluster/schedule/votes.pxi,
#     cluster/schedule/evidence.pxi, cluster/schedule/hearings.pxi
# Provides: refine_and_conclude

cdef enum:
    LEAST_REFINING_ROUNDS = 2
    LEAST_SOFT_ROUNDS = 4  # soft memberships move more slowly

# Refining sharpens the log odds, or a large cluster would seep into a small one. With
# less trust it softens them instead, so that rows can still leave a wrong cluster.
cdef double REFINING_SHARPNESS = 2
cdef double SOFTEST_REFINING = 0.5
# `tol` is a share of membership. Labels flip at the least nudge, so they get more room.
cdef double LABELS_PER_TOL = 10
# Rows on a border never settle. Refining has stalled when a round relabels more than
# this share of what the last did.
cdef double STALLED = 0.8


cdef struct MeanCentroids:
    # The running mean of a round's centroids.
    float* table   # [features x width]
    float* offset  # [width]


cdef void add_to_mean(
    float* mean,          # IN/OUT [n_rows x width] of `n_before` tables
    const float* table,   # IN [n_rows x width]
    int64_t size,         # n_rows x width
    int n_before,
) noexcept nogil:
    """Take one more table into a running mean."""
    cdef lanes share = f_splat(<float>1 / (n_before + 1))
    cdef lanes old
    cdef int64_t i
    if n_before == 0:
        memcpy(mean, table, size * sizeof(float))
        return
    for i from 0 <= i < size by FLOAT_LANES:
        old = f_load(mean + i)
        f_store(mean + i, f_fma(f_sub(f_load(table + i), old), share, old))


cdef Status refine(
    Schedule* schedule,  # IN/OUT: sets the result's `converged`
    State* state,        # IN/OUT
    Discriminant* rule,  # IN/OUT, if the schedule `discriminates`
    MeanCentroids mean,  # OUT
) noexcept nogil:
    """Assign the folds in turn until their labels settle, or `max_iter` is reached."""
    cdef const Settings* settings = schedule.settings
    cdef Result* result = schedule.result
    cdef Sample* sample = &schedule.sample
    cdef int n_folds = schedule.n_folds
    cdef int64_t table_size = state.problem.n_features * state.width
    cdef double relabelled = 0, relabelled_before = 0
    cdef double sharpness = max(
        REFINING_SHARPNESS * schedule.trust * schedule.trust, SOFTEST_REFINING
    )
    cdef int least_rounds = LEAST_REFINING_ROUNDS
    if schedule.discriminates and sharpness < 1 and result.evidence >= LEAST_EVIDENCE:
        least_rounds = LEAST_SOFT_ROUNDS
    cdef int step = 0
    cdef int fold
    while result.n_iter < settings.max_iter and not result.converged:
        fold = step % n_folds
        step += 1
        centroids_for_fold(
            state, settings, fold, n_folds, schedule.discriminates, is_cool=True
        )
        add_to_mean(mean.table, state.table, table_size, fold)
        add_to_mean(mean.offset, state.offset, state.width, fold)
        score_fold(state, fold, n_folds)
        if step <= n_folds:
            label_strays(state, sample, fold)
        if schedule.discriminates:
            learn_discriminant(rule, state, sample, sample.starts[min(step, n_folds)])
            use_discriminant(rule, state, sharpness)
        else:
            set_entropy(schedule, state, fold, progress=1)
        if finish_step(schedule, state, fold, True, &relabelled) != OK:
            return STOPPED
        if step % n_folds == 0:
            if schedule.is_provisional and step == least_rounds * n_folds:
                break
            if settings.tol > 0 and step >= least_rounds * n_folds:
                result.converged = (
                    relabelled <= LABELS_PER_TOL * settings.tol
                    or relabelled > STALLED * relabelled_before
                )
            relabelled_before, relabelled = relabelled, 0
    return OK


cdef void level_ties(
    real* row,               # IN/OUT [k] something that adds to each cluster's log odds
    const int32_t* tied_to,  # IN [k] as in Schedule
    int k,
) noexcept nogil:
    """Bring the clusters of each tie to their mean, but for a trace of their order."""
    cdef double total, mean
    cdef int head, c, n_tied
    for head in range(k):
        total, n_tied = 0, 0
        for c in range(k):
            if tied_to[c] == head:
                total += row[c]
                n_tied += 1
        mean = total / max(n_tied, 1)
        for c in range(k):
            if tied_to[c] == head:
                row[c] = <real>(mean + LEAST_TRUST * (row[c] - mean))


cdef void conclude(
    const Schedule* schedule,  # IN
    State* state,              # IN/OUT: gets the final centroids and memberships
    Discriminant* rule,        # IN/OUT, if the schedule `discriminates`
    MeanCentroids mean,        # IN
) noexcept nogil:
    """Assign every row as a new one would be.

    The mean of the folds' centroids has the noise that the discriminant was learnt on.
    Centroids made from all the rows at once have less, and would move its borders.
    """
    cdef int k = state.k
    cdef int width = state.width
    cdef float* intercept = rule.weights + k * width
    cdef float shift
    cdef int c
    state.table = mean.table
    normalise_table(state)
    if schedule.discriminates:
        for c in range(k):  # normalising has moved the offsets
            shift = mean.offset[c] - state.offset[c]
            add_row(intercept, rule.weights + c * width, shift, width)
        for c in range(k + 1):
            level_ties(rule.weights + c * width, schedule.tied_to, k)
        level_ties(rule.log_sizes, schedule.tied_to, k)
        use_discriminant(rule, state, schedule.trust)
    else:
        state.beta *= schedule.trust
        for c in range(k):
            state.log_prior[c] *= <float>schedule.trust
    score_rows(state)
    assign_rows(state)


cdef Status refine_and_conclude(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: has the clusters asked for
) noexcept nogil:
    """Do all that follows the merging."""
    cdef Discriminant rule
    cdef MeanCentroids mean = MeanCentroids(
        table=new_table(state, state.problem.n_features), offset=new_table(state, 1)
    )
    memset(&rule, 0, sizeof(Discriminant))
    if schedule.discriminates:
        open_discriminant(&rule, state)
    if state.arena.failed:
        return NO_MEMORY
    cdef Status status = refine(schedule, state, &rule, mean)
    if status == OK:
        conclude(schedule, state, &rule, mean)
    return status
