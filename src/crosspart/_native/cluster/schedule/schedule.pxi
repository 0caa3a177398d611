# When beta="auto" cools, corrects subset bias, reseeds and holds.
#
# With a number for beta, none of it acts. docs/methods.md says what each part is for.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/subset_weights.pxi, cluster/schedule/sample.pxi,
#     cluster/schedule/reseeding.pxi
# Provides: Schedule, open_schedule, before_centroids, before_assignment

cdef enum:
    CALM_SKIP = 6  # steps of cooling that are skipped when no row changes cluster
    MAX_RESEEDINGS = 4
    RESEEDING_ITERATIONS = 6  # how long beta may change again after a reseeding

cdef double RESEEDING_LIKENESS = 0.7  # see `count_redundant`
cdef double FINAL_ENTROPY = 0.15  # as a fraction of log k


cdef struct Schedule:
    const Settings* settings
    bint automatic       # beta is to be chosen, and there is more than one cluster
    int ramp             # the iterations that cooling takes, if none is skipped
    int settled          # the last iteration at which beta may change
    int n_reseedings     # so far
    double lowest_beta   # beta at the last reseeding, or 0
    double highest_beta  # the top of the bracket in which beta is solved
    float* last_table    # [features x width] is lent to the state, for momentum
    Sample sample        # opened only if `automatic`
    Overlap overlap      # opened always


cdef Status open_schedule(
    Schedule* schedule,  # OUT
    State* state,  # IN/OUT: gets its first beta; its arena owns the schedule's arrays
    const Settings* settings,  # IN, for as long as the schedule is used
) noexcept nogil:
    """Get ready for the first iteration."""
    memset(schedule, 0, sizeof(Schedule))
    schedule.settings = settings
    schedule.overlap = open_overlap(state)
    schedule.automatic = settings.beta == 0 and state.k > 1
    state.beta = 50 if settings.beta == 0 else min(settings.beta, HIGHEST_BETA)
    if not schedule.automatic:
        return NO_MEMORY if state.arena.failed else OK
    schedule.settled = schedule.ramp = min(settings.ramp, 2 * settings.max_iter // 3)
    schedule.highest_beta = 1e5 if state.problem.pooled else 1e5 / settings.eta
    schedule.last_table = new_table(state, state.problem.n_features)
    return open_sample(&schedule.sample, state)


cdef void before_centroids(
    const Schedule* schedule,  # IN
    State* state,              # IN/OUT: `joint` must be up to date
    int iteration,
) noexcept nogil:
    """Weigh the subsets and set the momentum, for this iteration's feature pass."""
    # Priors come in late, when there are clusters for them to weigh; earlier they would
    # leave only one. So does scaling by presence; earlier it would let a cluster split
    # into a copy for each subset.
    cdef double unsettled = clamp(schedule.settled - iteration, 0, RESEEDING_ITERATIONS)
    weigh_subsets(
        state,
        schedule.settings,
        prior_weight=1 - unsettled / RESEEDING_ITERATIONS,
        damp_side=schedule.automatic,
        scale_by_presence=schedule.automatic and iteration >= schedule.settled,
    )
    state.last_table = schedule.last_table if not state.has_side else NULL
    # A few clusters keep up with the cooling unaided; many lag behind it.
    cdef bint lagging = state.k > 8 and iteration >= 2 and not schedule.n_reseedings
    state.momentum = 0.8 if iteration > schedule.settled else 0.5 if lagging else 0


cdef void cool(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: changes `beta` and `bias_correction`
    int iteration,
) noexcept nogil:
    """Solve beta for this iteration's entropy target, and correct subset bias."""
    cdef double start = schedule.settings.start_entropy
    cdef double progress = 1
    cdef bint changed
    if schedule.ramp and not schedule.n_reseedings:
        progress -= <double>(schedule.settled - iteration) / schedule.ramp
    cdef double target = start + (FINAL_ENTROPY - start) * progress
    target *= 0.6 ** schedule.n_reseedings
    solve_beta(state, &schedule.sample, target, schedule.highest_beta)
    state.beta = max(state.beta, schedule.lowest_beta)
    if progress < 1:
        changed = relabel(state, &schedule.sample)
        if progress >= 0.4 and not state.problem.pooled:
            correct_subset_bias(state, &schedule.sample)
        # While no row changes cluster, cooling slowly gains nothing.
        if not changed:
            schedule.settled = max(schedule.settled - CALM_SKIP, iteration + 1)


cdef void reseed_redundant(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT
) noexcept nogil:
    """Reseed the redundant clusters, if there are any and there is time to settle."""
    cdef const Settings* settings = schedule.settings
    cdef const Sample* sample = &schedule.sample
    if (
        schedule.n_reseedings == MAX_RESEEDINGS
        or schedule.settled + 2 * RESEEDING_ITERATIONS >= settings.max_iter
        or 8 * state.k > SAMPLE_ROWS
    ):
        return
    cdef int n_redundant = count_redundant(
        state, schedule.overlap, sample.rows, sample.size, RESEEDING_LIKENESS
    )
    cdef uint64_t seed = scramble(settings.seed + schedule.settled)
    if 0 < n_redundant < state.k:
        reseed(state, sample, schedule.overlap.redundant, n_redundant, seed)
        schedule.settled += RESEEDING_ITERATIONS
        schedule.n_reseedings += 1
        schedule.lowest_beta = state.beta


cdef void before_assignment(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: `scores` must be up to date
    int iteration,
) noexcept nogil:
    """Choose beta for this iteration's assignment, and reseed when cooling ends."""
    if schedule.automatic and iteration <= schedule.settled:
        cool(schedule, state, iteration)
        if iteration == schedule.settled > 0:
            reseed_redundant(schedule, state)
