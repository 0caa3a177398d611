# A whole fit: the paper's plain iteration or the automatic one, and what it reports.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/transfer.pxi, cluster/subset_weights.pxi, cluster/feature_pass.pxi,
#     cluster/row_pass.pxi, cluster/steps.pxi, cluster/redundancy.pxi,
#     cluster/schedule/plan.pxi, cluster/schedule/stages.pxi
# Provides: fit_problem

# A change this small is float32 rounding, and counts as none.
cdef double NEGLIGIBLE_CHANGE = 1e-7


cdef void find_joint(
    State* state,          # IN/OUT: writes `joint`
    const Remote* remote,  # IN, or NULL
) noexcept nogil:
    """Add up p(c, w), or take it from the shards if there are any."""
    cdef int64_t subset
    if remote == NULL:
        sum_joint(state)
        return
    for subset in range(state.problem.n_subsets):
        memcpy(
            state.joint + subset * state.width,
            remote.joint + subset * state.k,
            state.k * sizeof(double),
        )


cdef void run_iteration(
    State* state,              # IN/OUT
    const Settings* settings,  # IN
    const Remote* remote,      # IN, or NULL
) noexcept nogil:
    """Go from p(c|x) through steps 2, 3, 4 and 1 to the next p(c|x)."""
    find_joint(state, remote)
    weigh_subsets(
        state, settings, prior_weight=1, damp_side=False, scale_by_presence=False
    )
    update_centroids(state, given_sums=NULL if remote == NULL else remote.sums)
    score_rows(state)
    assign_rows(state)


cdef bint is_at_rest(
    const State* state,  # IN
    double change,
    double tol,
) noexcept nogil:
    """Whether the last iteration moved p(c|x) little enough. Never, if `tol` is 0.

    The change is judged against how far the rows are from all having the same p(c|x).
    Near that point, a fit can move very little and still be on its way.
    """
    cdef const double* cluster_share = state.cluster_share
    cdef double mean_peak = state.totals.peak / state.problem.total_mass
    cdef double top_share = cluster_share[position_of_largest(cluster_share, state.k)]
    return tol > 0 and change <= tol * (mean_peak - top_share) + NEGLIGIBLE_CHANGE


cdef Status iterate(
    State* state,  # IN/OUT
    const Settings* settings,  # IN
    const Remote* remote,  # IN, or NULL
    Result* result,  # OUT: `n_iter` and `converged`; with shards, also `centroids`
) noexcept nogil:
    """Iterate plainly until the fit converges, reaches `max_iter` or is stopped."""
    cdef double change
    state.beta = min(settings.beta, HIGHEST_BETA) if settings.beta else FIRST_BETA
    start_membership(state, settings.start, settings.seed)
    while result.n_iter < settings.max_iter and not result.converged:
        run_iteration(state, settings, remote)
        if remote != NULL:
            # The shards repeat step 1 on all the rows. Their totals replace ours.
            export_centroids(state, result.centroids)
            if remote.exchange(remote.peer, state.beta, &state.totals):
                return STOPPED
        result.n_iter += 1
        change = state.totals.change / state.problem.total_mass
        result.converged = is_at_rest(state, change, settings.tol)
        if settings.watch != NULL:
            if settings.watch(settings.watcher, result.n_iter, state.beta, change):
                return STOPPED
    return OK


cdef Status write_result(
    State* state,          # IN/OUT: brings `cluster_share` up to date
    bint automatic,
    const Remote* remote,  # IN, or NULL
    Result* result,        # OUT: all but what the iterations have written
) noexcept nogil:
    """Hand the finished fit to the caller."""
    cdef const Problem* problem = state.problem
    find_joint(state, remote)
    sum_cluster_shares(state)
    export_membership(state, result.membership, result.labels)
    cdef double mean_log_norm = export_centroids(state, result.centroids)
    result.score = state.totals.score / problem.total_mass - mean_log_norm
    result.beta = state.beta
    # After an automatic fit, alike memberships mean doubt and not a copy.
    cdef int n_distinct = count_distinct(state, finds_copies=not automatic)
    result.n_distinct = min(result.n_distinct, n_distinct)
    return NO_MEMORY if state.arena.failed else OK


cdef Status fit_problem(
    const Problem* problem,    # IN
    const Settings* settings,  # IN
    const Remote* remote,      # IN: the shards, if `problem` coordinates any; or NULL
    Result* result,            # IN/OUT: the caller sets its pointers, and gets the rest
    int n_threads,
) noexcept nogil:
    """Cluster a problem's rows, from `settings.start` or from a random start."""
    if not settings_are_valid(settings):
        return BAD_ARGUMENT
    if not centroids_match(result.centroids, problem, settings.n_clusters):
        return BAD_ARGUMENT
    cdef int k = settings.n_clusters
    cdef bint automatic = settings.beta == 0 and k > 1
    if automatic and remote != NULL:
        return BAD_ARGUMENT
    if not automatic and problem.lacks_cells:
        return BAD_ARGUMENT
    if result.centroids != NULL:
        result.centroids.discriminant = settings.discriminant
    result.n_iter = 0
    result.converged = False
    result.evidence = result.kinship = NAN
    result.n_distinct = k

    cdef State state
    cdef Status status
    if automatic:
        status = fit_automatically(&state, problem, settings, result, n_threads)
    else:
        status = open_state(&state, problem, k, n_threads)
        if status == OK:
            status = iterate(&state, settings, remote, result)
    if status == OK:
        status = write_result(&state, automatic, remote, result)
    free_arena(&state.arena)
    return status
