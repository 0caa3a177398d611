# The automatic fit, which beta="auto" asks for. docs/methods.md says why it is so.
#
# An iteration is a *step*: one fold is scored by centroids that the other folds made,
# and is assigned. A *round* is a step for each fold. The fit
#
#     cools      more clusters than were asked for, at first without some features;
#     merges     them down to the number asked for;
#     refines    them, assigning by a discriminant;
#     concludes  by assigning every row with the mean of the last round's centroids.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/transfer.pxi, cluster/feature_pass.pxi, cluster/row_pass.pxi,
#     cluster/schedule/sample.pxi, cluster/schedule/fold_steps.pxi,
#     cluster/schedule/cooling.pxi, cluster/schedule/subset_bias.pxi,
#     cluster/schedule/evidence.pxi, cluster/schedule/merging.pxi,
#     cluster/schedule/discriminant.pxi
# Provides: FIRST_BETA, fit_automatically

cdef enum:
    # These are empirical.
    SPARE_CLUSTERS = 3
    LEAST_COOLED_CLUSTERS = 8  # one vector, so fewer would be no quicker
    ROWS_PER_CLUSTER = 6  # with fewer, a cluster cannot spare a fold
    RAMP_CLUSTERS = 8  # more than this cool slower in proportion, or they lag behind
    SLOWEST_RAMP = 3  # times the usual
    LEAST_TESTED_FEATURES = 20
    LEAST_REFINING_ROUNDS = 2

cdef double FIRST_BETA = 50  # where the search for beta starts
cdef double HIGHEST_SOLVED_BETA = 1e5  # at an eta of 1
cdef double FINAL_ENTROPY = 0.25  # as a fraction of log k
# How far cooling has gone when subset bias is first corrected. Earlier, the clusters
# are too vague to measure it against.
cdef double BIAS_FROM = 0.4
# Refining sharpens the log odds, or a large cluster would seep into a small one.
cdef double REFINING_SHARPNESS = 2
# `tol` is a share of membership. Labels flip at the least nudge, so they get more room.
cdef double LABELS_PER_TOL = 10
# Rows on a border never settle. Refining has stalled when a round relabels more than
# this share of what the last did.
cdef double STALLED = 0.8


cdef struct Schedule:
    Arena arena  # owns the arrays that outlive the merging
    const Settings* settings
    Result* result  # its `n_iter` counts the steps
    int n_folds  # N_FOLDS, or 1 if no rows can be held out
    int n_cooled  # the clusters before merging
    int ramp  # the steps in which the entropy falls
    int n_cooling_steps  # those, and up to a round to settle
    bint has_jury  # features are held out
    # There are spare clusters and a discriminant, and rows are held out to the end.
    # Otherwise that ends with the jury's verdict, as it would starve small clusters.
    bint discriminates
    double trust  # see `weigh_evidence`
    double* support  # [n_cooled] see `weigh_evidence`; zeros without a jury
    Sample sample


cdef void plan(
    Schedule* schedule,      # IN/OUT: has only its `settings` and `result` so far
    const Problem* problem,  # IN
) noexcept nogil:
    """Decide what the rows, the features and `max_iter` leave room for."""
    cdef const Settings* settings = schedule.settings
    cdef int64_t k = settings.n_clusters
    cdef int64_t most_clusters = problem.n_rows // ROWS_PER_CLUSTER
    # Side information oscillates unless all the rows respond to it at once.
    cdef bint has_side = problem.pooled and settings.gamma != 0
    cdef bint holds_out = (
        k <= most_clusters and settings.max_iter >= 3 * N_FOLDS and not has_side
    )
    cdef int n_folds = N_FOLDS if holds_out else 1
    cdef int64_t slowness = clamp(k, RAMP_CLUSTERS, SLOWEST_RAMP * RAMP_CLUSTERS)
    cdef int64_t ramp = settings.ramp * slowness // RAMP_CLUSTERS
    schedule.n_folds = n_folds
    schedule.ramp = <int>min(ramp, 2 * <int64_t>settings.max_iter // 3)
    schedule.n_cooling_steps = min(schedule.ramp + n_folds, settings.max_iter - n_folds)
    schedule.trust = 1
    schedule.discriminates = holds_out and can_discriminate(problem.n_rows, k)
    # A start that the caller gave may have been fitted to every feature.
    cdef bint is_fresh = holds_out and settings.start == NULL
    schedule.has_jury = (
        is_fresh
        and schedule.ramp >= 3 * N_FOLDS
        and problem.n_features >= LEAST_TESTED_FEATURES
    )
    schedule.n_cooled = <int>k
    if is_fresh and schedule.discriminates:
        schedule.n_cooled = <int>min(
            max(k + SPARE_CLUSTERS, <int64_t>LEAST_COOLED_CLUSTERS), most_clusters
        )


cdef void set_entropy(
    Schedule* schedule,  # IN/OUT: its scratch is overwritten
    State* state,        # IN/OUT: changes `beta`
    int fold,
    double progress,     # of the cooling, from 0 to 1
) noexcept nogil:
    """Choose beta so that a fold's memberships are as sharp as is now due."""
    cdef const Settings* settings = schedule.settings
    cdef double start = settings.start_entropy
    cdef double eta = 1 if state.problem.pooled else settings.eta
    cdef double target = start + (FINAL_ENTROPY - start) * progress
    solve_beta(state, &schedule.sample, fold, target, HIGHEST_SOLVED_BETA / eta)


cdef Status finish_step(
    Schedule* schedule,  # IN/OUT: counts the step
    State* state,        # IN/OUT
    int fold,
    bint corrects_bias,
    double* relabelled,  # IN/OUT: gains the share of the rows that changed cluster
) noexcept nogil:
    """Assign a scored fold, and report the step."""
    cdef const Settings* settings = schedule.settings
    cdef double change = assign_fold(state, &schedule.sample, fold)
    relabelled[0] += change
    if corrects_bias and not state.problem.pooled:
        correct_subset_bias(state, &schedule.sample, fold)
    schedule.result.n_iter += 1
    if settings.watch != NULL and settings.watch(
        settings.watcher, schedule.result.n_iter, state.beta, change * schedule.n_folds
    ):
        return STOPPED
    return OK


cdef Status cool(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: has its first memberships
) noexcept nogil:
    """Sharpen the memberships step by step, and test the clusters on the way."""
    cdef Sample* sample = &schedule.sample
    cdef int n_folds = schedule.n_folds
    # The jury joins the other features in time to shape the last round of the ramp.
    cdef int verdict_at = schedule.ramp - n_folds if schedule.has_jury else 0
    cdef double relabelled = 0
    cdef double progress
    cdef int step, fold
    cdef Jury jury
    if schedule.has_jury:
        open_jury(&jury, state, sample, schedule.settings.seed)
    keep_fold_sums(state, n_folds)
    if state.arena.failed:
        return NO_MEMORY

    for step in range(schedule.n_cooling_steps):
        fold = step % n_folds
        progress = min(<double>step / max(schedule.ramp - 1, 1), 1.0)
        centroids_for_fold(
            state,
            schedule.settings,
            fold,
            n_folds,
            holds_out=schedule.discriminates or step < verdict_at,
            is_cool=step >= schedule.ramp,
        )
        if step < verdict_at - n_folds:
            silence_jury(&jury, state)
        elif step < verdict_at:
            hear_jury(&jury, state, sample, fold)
        score_fold(state, fold, n_folds)
        set_entropy(schedule, state, fold, progress)
        if finish_step(schedule, state, fold, progress >= BIAS_FROM, &relabelled) != OK:
            return STOPPED
        if step + 1 == verdict_at:
            schedule.result.evidence = weigh_evidence(
                &jury, state, sample, &schedule.trust, schedule.support
            )
    return OK


cdef Status merge(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: is opened again, with the clusters asked for
    int n_threads,
) noexcept nogil:
    """Merge away the spare clusters."""
    cdef const Problem* problem = state.problem
    cdef int k = schedule.settings.n_clusters
    cdef double beta = state.beta
    cdef Arena* arena = &schedule.arena
    cdef int32_t* merged = <int32_t*>allocate(arena, state.k, sizeof(int32_t))
    cdef double* bias = <double*>allocate(arena, problem.n_subsets, k * sizeof(double))
    if arena.failed:
        return NO_MEMORY
    merge_clusters(state, &schedule.sample, k, schedule.support, merged, bias)
    free_arena(&state.arena)
    if open_state(state, problem, k, n_threads) != OK:
        return NO_MEMORY
    state.beta = beta
    copy_to_padded(bias, problem.n_subsets, k, state.bias_correction, state.width)
    start_from_labels(state, schedule.sample.labels)
    keep_fold_sums(state, schedule.n_folds)
    return NO_MEMORY if state.arena.failed else OK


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
            use_discriminant(rule, state, REFINING_SHARPNESS)
        else:
            set_entropy(schedule, state, fold, progress=1)
        if finish_step(schedule, state, fold, True, &relabelled) != OK:
            return STOPPED
        if step % n_folds == 0:
            if settings.tol > 0 and step >= LEAST_REFINING_ROUNDS * n_folds:
                result.converged = (
                    relabelled <= LABELS_PER_TOL * settings.tol
                    or relabelled > STALLED * relabelled_before
                )
            relabelled_before, relabelled = relabelled, 0
    return OK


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


cdef Status fit_automatically(
    State* state,              # OUT: the caller must free its arena, whatever happens
    const Problem* problem,    # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT: `n_iter`, `converged` and `evidence`
    int n_threads,
) noexcept nogil:
    """Cluster a problem's rows, and leave the answer in the state."""
    cdef Schedule schedule
    memset(&schedule, 0, sizeof(Schedule))
    schedule.settings = settings
    schedule.result = result
    plan(&schedule, problem)
    cdef Status status = open_state(state, problem, schedule.n_cooled, n_threads)
    if status == OK:
        open_sample(&schedule.sample, &schedule.arena, state, schedule.n_folds)
        schedule.support = <double*>allocate_zeros(
            &schedule.arena, state.k, sizeof(double)
        )
        status = NO_MEMORY if schedule.arena.failed else OK
    if status == OK:
        state.beta = FIRST_BETA
        start_membership(state, settings.start, settings.seed)
        status = cool(&schedule, state)
    if status == OK and state.k > settings.n_clusters:
        status = merge(&schedule, state, n_threads)
    if status == OK:
        status = refine_and_conclude(&schedule, state)
    free_arena(&schedule.arena)
    return status
