# Bounding the work of an automatic fit, however many rows there are.
#
# Few rows are enough to find clear themes, and more only make their centroids exact. So
# the hearings get an excerpt, which grows while its clusters are in doubt; the clusters
# are refined on a larger one; and any other rows are placed as new rows would be.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/prepare.pxi,
#     cluster/state.pxi, cluster/schedule/fold_steps.pxi, cluster/schedule/plan.pxi,
#     cluster/schedule/votes.pxi, cluster/schedule/hearings.pxi,
#     cluster/schedule/refining.pxi, cluster/schedule/schedule.pxi,
#     cluster/schedule/evidence.pxi, cluster/schedule/kinship.pxi,
#     cluster/schedule/excerpts.pxi
# Provides: fit_automatically

cdef enum:
    # The first excerpt has at least this many rows, so that a cluster of 1% has eighty;
    FIRST_ROWS = 8192
    # and this many for each cluster and for each subset. These two are empirical.
    FIRST_ROWS_PER_CLUSTER = 512
    FIRST_ROWS_PER_SUBSET = 32
    EXCERPT_GROWTH = 4  # so that the excerpts in doubt cost little beside the last


cdef struct Stage:
    # A fit of some or all of the rows. Zeros are a stage that holds nothing.
    Problem* excerpt  # or NULL, for all the rows
    Schedule schedule
    State state


cdef void close_stage(
    Stage* stage,  # IN/OUT: is left holding nothing
) noexcept nogil:
    """Free what a stage holds."""
    free_arena(&stage.state.arena)
    free_arena(&stage.schedule.arena)
    free_problem(stage.excerpt)
    memset(stage, 0, sizeof(Stage))


cdef Status open_stage(
    Stage* stage,              # IN/OUT: holds nothing; the caller must close it
    const Problem* whole,      # IN
    int64_t most_rows,
    const Settings* settings,  # IN
    Result* result,            # IN/OUT, in the calls that follow
    int n_threads,
) noexcept nogil:
    """Plan a fit of up to `most_rows` rows."""
    if whole.n_rows <= most_rows:
        return open_schedule(&stage.schedule, whole, settings, result)
    if take_excerpt(&stage.excerpt, whole, most_rows, n_threads) != OK:
        return NO_MEMORY
    return open_schedule(&stage.schedule, stage.excerpt, settings, result)


cdef Status find_in_excerpt(
    Stage* stage,          # IN/OUT: holds nothing, and stays so unless this succeeds
    const Schedule* plan,  # IN: for the whole problem
    int n_threads,
) noexcept nogil:
    """Fit larger and larger excerpts, until the clusters of one are firm."""
    cdef const Problem* whole = plan.problem
    cdef const Settings* settings = plan.settings
    cdef int64_t n_fitted = min(whole.n_rows, <int64_t>FITTED_ROWS)
    cdef int64_t size = max(
        <int64_t>FIRST_ROWS,
        <int64_t>FIRST_ROWS_PER_CLUSTER * settings.n_clusters,
        <int64_t>FIRST_ROWS_PER_SUBSET * (0 if whole.pooled else whole.n_subsets),
    )
    cdef Status status
    # An excerpt must be small enough to save work, and leave steps for a fit of all.
    while plan.has_jury and 2 * size <= n_fitted and has_room_for(plan, 2):
        status = open_stage(stage, whole, size, settings, plan.result, n_threads)
        stage.schedule.is_provisional = True
        if status == OK:
            status = find_clusters(&stage.schedule, &stage.state, n_threads)
        if status != OK:
            return status
        if stage.schedule.trust >= FIRM_TRUST:
            return refine_and_conclude(&stage.schedule, &stage.state)
        close_stage(stage)
        plan.result.n_distinct = settings.n_clusters
        size *= EXCERPT_GROWTH
    return OK


cdef Status take_over(
    Stage* stage,        # IN/OUT: is newly opened
    const Stage* first,  # IN: a finished fit of fewer rows
    int n_threads,
) noexcept nogil:
    """Get ready to refine the first stage's clusters."""
    cdef Schedule* schedule = &stage.schedule
    cdef State* state = &stage.state
    cdef int k = first.state.k
    cdef Status status = open_fold_state(
        state, schedule.problem, k, schedule.n_folds, n_threads
    )
    if status == OK:
        status = carry_over(state, &first.state)
    if status == OK:
        harden(state, &schedule.sample)
        schedule.trust = first.schedule.trust
        memcpy(schedule.tied_to, first.schedule.tied_to, k * sizeof(int32_t))
        schedule.result.converged = False
    return status


cdef Status fit_stages(
    Stage* last,               # IN/OUT: holds nothing; the caller must close it
    const Problem* whole,      # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT
    int n_threads,
) noexcept nogil:
    """Fit up to FITTED_ROWS rows, from the clusters of fewer if that will do."""
    cdef Schedule whole_plan = plan_schedule(whole, settings, result)
    cdef Stage first
    memset(&first, 0, sizeof(Stage))
    cdef Status status = find_in_excerpt(&first, &whole_plan, n_threads)
    if status == OK:
        status = open_stage(last, whole, FITTED_ROWS, settings, result, n_threads)
    if status == OK and first.excerpt != NULL:
        status = take_over(last, &first, n_threads)
    elif status == OK:
        status = find_clusters(&last.schedule, &last.state, n_threads)
    close_stage(&first)
    return refine_and_conclude(&last.schedule, &last.state) if status == OK else status


cdef Status fit_automatically(
    State* state,              # OUT: the caller must free its arena, whatever happens
    const Problem* problem,    # IN
    const Settings* settings,  # IN
    Result* result,            # IN/OUT: all but `beta`, `score` and the arrays
    int n_threads,
) noexcept nogil:
    """Cluster a problem's rows, and leave the answer in the state."""
    cdef Stage last
    memset(&last, 0, sizeof(Stage))
    memset(state, 0, sizeof(State))
    cdef Status status = fit_stages(&last, problem, settings, result, n_threads)
    if status == OK and result.evidence >= LEAST_EVIDENCE and not problem.pooled:
        result.kinship = measure_kinship(&last.state)
        status = NO_MEMORY if last.state.arena.failed else OK
    if status == OK and last.excerpt == NULL:
        state[0] = last.state
        last.state.arena = new_arena()
    elif status == OK:
        status = open_state(state, problem, settings.n_clusters, n_threads)
        if status == OK:
            status = carry_over(state, &last.state)
    close_stage(&last)
    return status
