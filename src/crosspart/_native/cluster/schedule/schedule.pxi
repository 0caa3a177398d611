# When beta="auto" cools, leans, revives and holds. With a number for beta, none of it acts.

cdef enum:
    CALM_SKIP = 6
    MAX_REVIVALS = 4
    REVIVAL_ITERATIONS = 6

cdef double TWIN_LIKENESS = 0.7
cdef double FINAL_ENTROPY = 0.15
cdef double HIGHEST_BETA = 1e20   # keeps beta * score within float32


cdef struct Schedule:
    const Settings* settings
    bint automatic
    int ramp
    int settled           # the last iteration at which beta may change
    int revivals
    double lowest_beta
    double highest_beta
    float* last_table
    Sample sample
    Census census


cdef Status open_schedule(Schedule* schedule, State* state, const Settings* settings) noexcept nogil:
    memset(schedule, 0, sizeof(Schedule))
    schedule.settings, schedule.census = settings, open_census(state)
    schedule.automatic = settings.beta == 0 and state.k > 1
    state.beta = 50 if settings.beta == 0 else min(settings.beta, HIGHEST_BETA)
    if not schedule.automatic:
        return NO_MEMORY if state.arena.failed else OK
    schedule.settled = schedule.ramp = min(settings.ramp, 2 * settings.max_iter // 3)
    schedule.highest_beta = 1e5 if state.problem.pooled else 1e5 / settings.eta
    schedule.last_table = <float*>allocate(&state.arena, state.problem.n_features * state.width, sizeof(float))
    return open_sample(&schedule.sample, state)


cdef void before_centroids(const Schedule* schedule, State* state, int iteration) noexcept nogil:
    # Priors come in late, when there are clusters for them to weigh; earlier they would leave only one.
    # So do votes by presence; earlier they would let a theme split into a copy for each subset.
    cdef double unsettled = clamp(schedule.settled - iteration, 0, REVIVAL_ITERATIONS)
    weigh_subsets(state, schedule.settings, 1 - unsettled / REVIVAL_ITERATIONS, schedule.automatic,
                  schedule.automatic and iteration >= schedule.settled)
    state.last_table = schedule.last_table if not state.has_side else NULL
    # A few clusters keep up with the cooling unaided; many lag behind it.
    cdef bint lagging = state.k > 8 and iteration >= 2 and not schedule.revivals
    state.momentum = 0.8 if iteration > schedule.settled else 0.5 if lagging else 0


cdef void cool(Schedule* schedule, State* state, int iteration) noexcept nogil:
    cdef double start = schedule.settings.start_entropy, progress = 1
    cdef bint changed
    if schedule.ramp and not schedule.revivals:
        progress -= <double>(schedule.settled - iteration) / schedule.ramp
    solve_beta(state, &schedule.sample, (start + (FINAL_ENTROPY - start) * progress) * 0.6 ** schedule.revivals,
               schedule.highest_beta)
    state.beta = max(state.beta, schedule.lowest_beta)
    if progress < 1:
        changed = relabel(state, &schedule.sample)
        if progress >= 0.4 and not state.problem.pooled:
            correct_lean(state, &schedule.sample)
        # While no row changes sides, cooling slowly gains nothing.
        if not changed:
            schedule.settled = max(schedule.settled - CALM_SKIP, iteration + 1)


cdef void revive_spare(Schedule* schedule, State* state) noexcept nogil:
    cdef const Settings* settings = schedule.settings
    if (schedule.revivals == MAX_REVIVALS or schedule.settled + 2 * REVIVAL_ITERATIONS >= settings.max_iter
            or 8 * state.k > SAMPLE_ROWS):
        return
    cdef int n_spare = count_spare(state, schedule.census, schedule.sample.rows, schedule.sample.size, TWIN_LIKENESS)
    if 0 < n_spare < state.k:
        revive(state, &schedule.sample, schedule.census.spare, n_spare, scramble(settings.seed + schedule.settled))
        schedule.settled += REVIVAL_ITERATIONS
        schedule.revivals += 1
        schedule.lowest_beta = state.beta


cdef void before_assignment(Schedule* schedule, State* state, int iteration) noexcept nogil:
    if schedule.automatic and iteration <= schedule.settled:
        cool(schedule, state, iteration)
        if iteration == schedule.settled > 0:
            revive_spare(schedule, state)
