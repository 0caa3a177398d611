# A whole fit, and its steps one at a time.

cdef enum:
    CALM_SKIP = 6
    MAX_REVIVALS = 4
    REVIVAL_ITERATIONS = 6

cdef double TWIN_LIKENESS = 0.7
cdef double FINAL_ENTROPY = 0.15
cdef double HIGHEST_BETA = 1e20   # keeps beta * score within float32


cdef bint settings_fit(const Settings* settings) noexcept nogil:
    return (0 <= settings.beta and 0 < settings.eta <= 1000 and 0 <= settings.gamma <= 1000
            and settings.max_iter >= 1 and settings.ramp >= 0 and 0 < settings.start_entropy < 1)


cdef bint centroids_fit(const Centroids* centroids, const Problem* problem, int k) noexcept nogil:
    return centroids == NULL or (centroids.n_clusters == k and centroids.n_features == problem.n_features)


cdef void gather_joint(State* state, const Remote* remote) noexcept nogil:
    cdef int64_t subset
    if remote == NULL:
        sum_joint(state)
        return
    state.given_sums = remote.sums
    for subset in range(state.problem.n_subsets):
        memcpy(state.joint + subset * state.width, remote.joint + subset * state.k, state.k * sizeof(double))


cdef Status iterate(State* state, Census census, const Settings* settings, const Remote* remote,
                    Result* result) noexcept nogil:
    cdef const Problem* problem = state.problem
    cdef bint automatic = settings.beta == 0 and state.k > 1
    cdef int ramp = min(settings.ramp, 2 * settings.max_iter // 3) if automatic else 0
    cdef int settled = ramp, revivals = 0, n_spare
    cdef bint changed, lagging
    cdef int64_t unsettled
    cdef double progress, change, spread, target, lowest = 0
    cdef double highest = 1e5 if problem.pooled else 1e5 / settings.eta
    cdef float* last_table = NULL
    cdef Sample sample
    if automatic:
        last_table = <float*>take(&state.arena, problem.n_features * state.width, sizeof(float))
        if open_sample(&sample, state) != OK:
            return NO_MEMORY
    state.beta = 50 if settings.beta == 0 else min(settings.beta, HIGHEST_BETA)
    start_membership(state, settings.start, settings.seed)
    result.converged, result.n_iter = False, 0
    while result.n_iter < settings.max_iter and not result.converged:
        progress = 1 - <double>max(settled - result.n_iter, 0) / ramp if ramp and not revivals else 1
        gather_joint(state, remote)
        # Priors come in late, when there are clusters for them to weigh; earlier they would leave only one.
        # So do votes by presence; earlier they would let a theme split into a copy for each subset.
        unsettled = clamp(settled - result.n_iter, 0, REVIVAL_ITERATIONS)
        weigh_subsets(state, settings, 1 - <double>unsettled / REVIVAL_ITERATIONS, automatic,
                      automatic and result.n_iter >= settled)
        state.last_table = last_table if not state.has_side else NULL
        # A few clusters keep up with the cooling unaided; many lag behind it.
        lagging = state.k > 8 and result.n_iter >= 2 and not revivals
        state.momentum = 0.8 if result.n_iter > settled else 0.5 if lagging else 0
        update_centroids(state)
        score_rows(state)
        if automatic and result.n_iter <= settled:
            target = settings.start_entropy + (FINAL_ENTROPY - settings.start_entropy) * progress
            solve_beta(state, &sample, target * 0.6 ** revivals, highest)
            state.beta = max(state.beta, lowest)
            if progress < 1:
                changed = relabel(state, &sample)
                if progress >= 0.4 and not problem.pooled:
                    correct_lean(state, &sample)
                # While no row changes sides, cooling slowly gains nothing.
                if not changed:
                    settled = max(settled - CALM_SKIP, result.n_iter + 1)
            if (result.n_iter == settled > 0 and revivals < MAX_REVIVALS
                    and settled + 2 * REVIVAL_ITERATIONS < settings.max_iter and 8 * state.k <= SAMPLE_ROWS):
                n_spare = count_spare(state, census, sample.rows, sample.size, TWIN_LIKENESS)
                if 0 < n_spare < state.k:
                    revive(state, &sample, census.spare, n_spare, scramble(settings.seed + settled))
                    settled, revivals, lowest = settled + REVIVAL_ITERATIONS, revivals + 1, state.beta
        assign_rows(state)
        if remote != NULL:
            export_centroids(state, result.centroids)
            if remote.exchange(remote.peer, state.beta, &state.totals):
                return STOPPED
        result.n_iter += 1
        # Change is judged against how far the rows are from all agreeing: near that point, a fit can
        # move very little and still be on its way.
        change, spread = state.totals.change / problem.total_mass, state.totals.peak / problem.total_mass
        spread -= state.share[position_of_largest(<const double*>state.share, state.k)]
        result.converged = result.n_iter > settled and settings.tol > 0 and change <= settings.tol * spread + 1e-7
        if settings.watch != NULL and settings.watch(settings.watcher, result.n_iter, state.beta, change):
            return STOPPED
    return OK


cdef Status fit_problem(const Problem* problem, const Settings* settings, const Remote* remote, Result* result,
                        int n_threads) noexcept nogil:
    cdef State state
    cdef Status status = open_state(&state, problem, settings.n_clusters, n_threads)
    cdef Census census
    if status == OK:
        census = open_census(&state)
        status = NO_MEMORY if state.arena.failed else OK
    if not (settings_fit(settings) and centroids_fit(result.centroids, problem, settings.n_clusters)):
        status = BAD_ARGUMENT
    if status == OK:
        status = iterate(&state, census, settings, remote, result)
    if status == OK:
        gather_joint(&state, remote)
        share_out(&state)
        export_membership(&state, result.membership, result.labels)
        result.score = state.totals.score / problem.total_mass - export_centroids(&state, result.centroids)
        result.beta = state.beta
        result.n_distinct = state.k - count_spare(&state, census, NULL, problem.n_rows, 0.95)
    empty_arena(&state.arena)
    return status


cdef Status step_centroids(const Problem* problem, const Settings* settings, const double* centroid_share,
                           Centroids* centroids, int n_threads) noexcept nogil:
    """Steps 2 to 4 from `settings.start`. `centroid_share` is the previous p*(c), or NULL for uniform."""
    cdef State state
    cdef Status status = open_state(&state, problem, settings.n_clusters, n_threads)
    cdef int c
    if not (settings_fit(settings) and centroids_fit(centroids, problem, settings.n_clusters)):
        status = BAD_ARGUMENT
    if status == OK:
        for c in range(state.k if centroid_share != NULL else 0):
            state.centroid_share[c] = max(centroid_share[c], 1e-12)
        state.beta = min(settings.beta, HIGHEST_BETA)
        start_membership(&state, settings.start, settings.seed)
        sum_joint(&state)
        weigh_subsets(&state, settings, 1, False, False)
        update_centroids(&state)
        export_centroids(&state, centroids)
    empty_arena(&state.arena)
    return status


cdef Status step_assign(const Problem* problem, const Centroids* centroids, double* membership,
                        int32_t* labels, int n_threads) noexcept nogil:
    """Step 1."""
    cdef State state
    cdef Status status = open_state(&state, problem, centroids.n_clusters, n_threads)
    if not centroids_fit(centroids, problem, centroids.n_clusters):
        status = BAD_ARGUMENT
    if status == OK:
        import_centroids(&state, centroids)
        score_rows(&state)
        assign_rows(&state)
        export_membership(&state, membership, labels)
    empty_arena(&state.arena)
    return status


cdef void export_sums(State* state, float* sums, const int32_t* places, double* joint) noexcept nogil:
    cdef int64_t subset
    sum_joint(state)
    for subset in range(state.problem.n_subsets):
        memcpy(joint + subset * state.k, state.joint + subset * state.width, state.k * sizeof(double))
    state.wanted_sums, state.sum_places = sums, places
    pass_over_features(state)
    state.wanted_sums = NULL
