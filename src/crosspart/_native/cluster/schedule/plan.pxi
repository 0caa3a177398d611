# What an automatic fit will do, and what all its phases do at each step.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi, cluster/schedule/fold_steps.pxi,
#     cluster/schedule/cooling.pxi, cluster/schedule/subset_bias.pxi,
#     cluster/schedule/discriminant.pxi
# Provides: FIRST_BETA, ROWS_PER_CLUSTER, Schedule, plan_schedule, has_room_for,
#     open_schedule, set_entropy, finish_step

cdef enum:
    # These are empirical.
    SPARE_CLUSTERS = 3
    COOLED_IN_MULTIPLES_OF = 8  # a whole vector, so fewer would be no quicker
    ROWS_PER_CLUSTER = 6  # with fewer, a cluster cannot spare a fold
    RAMP_CLUSTERS = 8  # more than this cool slower in proportion, or they lag behind
    SLOWEST_RAMP = 2  # times the usual
    LEAST_TESTED_FEATURES = 10
    STEPS_TO_REFINE = 6 * N_FOLDS  # few fits take more

cdef double FIRST_BETA = 50  # where the search for beta starts
cdef double HIGHEST_SOLVED_BETA = 1e5  # at an eta of 1
cdef double FINAL_ENTROPY = 0.25  # as a fraction of log k


cdef struct Schedule:
    Arena arena  # owns the arrays that outlive the merging
    const Problem* problem
    const Settings* settings
    Result* result  # its `n_iter` counts the steps
    int n_folds  # N_FOLDS, or 1 if no rows can be held out
    int n_cooled  # the clusters before merging
    int ramp  # the steps in which the entropy falls
    bint has_jury  # features are held out
    # There are spare clusters and a discriminant, and rows are held out to the end.
    # Otherwise that ends with the jury's verdict, as it would starve small clusters.
    bint discriminates
    bint is_provisional  # more rows will follow: one hearing, and the least refining
    Sample sample

    # What the hearings found.
    double trust  # what the log odds of the memberships are to be scaled by
    int32_t* tied_to  # [k] the first cluster that each cannot be told from, or itself


cdef Schedule plan_schedule(
    const Problem* problem,    # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT, in the calls that follow
) noexcept nogil:
    """Decide what the rows, the features and `max_iter` leave room for."""
    cdef Schedule schedule
    memset(&schedule, 0, sizeof(Schedule))
    schedule.problem, schedule.settings, schedule.result = problem, settings, result
    cdef int64_t k = settings.n_clusters
    cdef int64_t most_clusters = problem.n_rows // ROWS_PER_CLUSTER
    # Side information oscillates unless all the rows respond to it at once.
    cdef bint has_side = problem.pooled and settings.gamma != 0
    cdef bint holds_out = (
        k <= most_clusters and settings.max_iter >= 3 * N_FOLDS and not has_side
    )
    cdef int64_t slowness = clamp(k, RAMP_CLUSTERS, SLOWEST_RAMP * RAMP_CLUSTERS)
    cdef int64_t ramp = settings.ramp * slowness // RAMP_CLUSTERS
    schedule.n_folds = N_FOLDS if holds_out else 1
    schedule.ramp = <int>min(ramp, 2 * <int64_t>settings.max_iter // 3)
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
            <int64_t>padded(<int>k + SPARE_CLUSTERS, COOLED_IN_MULTIPLES_OF),
            most_clusters,
        )
    return schedule


cdef inline bint has_room_for(
    const Schedule* schedule,  # IN
    int n_fits,
) noexcept nogil:
    """Whether `max_iter` leaves the steps to cool and refine this many more times."""
    cdef int64_t steps_left = schedule.settings.max_iter - schedule.result.n_iter
    return steps_left >= n_fits * (<int64_t>schedule.ramp + STEPS_TO_REFINE)


cdef Status open_schedule(
    Schedule* schedule,        # OUT: the caller must free its arena, whatever happens
    const Problem* problem,    # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT, in the calls that follow
) noexcept nogil:
    """Plan a fit, and choose its sample."""
    cdef Arena* arena = &schedule.arena
    cdef int c
    schedule[0] = plan_schedule(problem, settings, result)
    open_sample(&schedule.sample, arena, problem, schedule.n_cooled, schedule.n_folds)
    schedule.tied_to = <int32_t*>allocate(arena, settings.n_clusters, sizeof(int32_t))
    if arena.failed:
        return NO_MEMORY
    for c in range(settings.n_clusters):
        schedule.tied_to[c] = c
    return OK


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
