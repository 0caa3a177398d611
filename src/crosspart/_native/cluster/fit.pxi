# A whole fit, and its steps one at a time.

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


cdef Status iterate(State* state, Schedule* schedule, const Remote* remote, Result* result) noexcept nogil:
    cdef const Problem* problem = state.problem
    cdef const Settings* settings = schedule.settings
    cdef double change, spread
    start_membership(state, settings.start, settings.seed)
    result.converged, result.n_iter = False, 0
    while result.n_iter < settings.max_iter and not result.converged:
        gather_joint(state, remote)
        before_centroids(schedule, state, result.n_iter)
        update_centroids(state)
        score_rows(state)
        before_assignment(schedule, state, result.n_iter)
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
        result.converged = (result.n_iter > schedule.settled and settings.tol > 0
                            and change <= settings.tol * spread + 1e-7)
        if settings.watch != NULL and settings.watch(settings.watcher, result.n_iter, state.beta, change):
            return STOPPED
    return OK


cdef Status fit_problem(const Problem* problem, const Settings* settings, const Remote* remote, Result* result,
                        int n_threads) noexcept nogil:
    cdef State state
    cdef Status status = open_state(&state, problem, settings.n_clusters, n_threads)
    cdef Schedule schedule
    if not (settings_fit(settings) and centroids_fit(result.centroids, problem, settings.n_clusters)):
        status = BAD_ARGUMENT
    if status == OK:
        status = open_schedule(&schedule, &state, settings)
    if status == OK:
        status = iterate(&state, &schedule, remote, result)
    if status == OK:
        gather_joint(&state, remote)
        share_out(&state)
        export_membership(&state, result.membership, result.labels)
        result.score = state.totals.score / problem.total_mass - export_centroids(&state, result.centroids)
        result.beta = state.beta
        result.n_distinct = state.k - count_spare(&state, schedule.census, NULL, problem.n_rows, 0.95)
    free_arena(&state.arena)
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
    free_arena(&state.arena)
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
    free_arena(&state.arena)
    return status


cdef void export_sums(State* state, float* sums, const int32_t* places, double* joint) noexcept nogil:
    cdef int64_t subset
    sum_joint(state)
    for subset in range(state.problem.n_subsets):
        memcpy(joint + subset * state.k, state.joint + subset * state.width, state.k * sizeof(double))
    state.wanted_sums, state.sum_places = sums, places
    pass_over_features(state)
    state.wanted_sums = NULL
