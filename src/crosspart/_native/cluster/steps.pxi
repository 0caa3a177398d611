# The two halves of an iteration as calls of their own, for a caller who runs the loop.
#
# They follow the plain equations: nothing of the automatic schedule applies.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/transfer.pxi, cluster/subset_weights.pxi, cluster/feature_pass.pxi,
#     cluster/row_pass.pxi
# Provides: settings_are_valid, assign_to_centroids, step_centroids, step_assign

cdef enum:
    # The most that eta and gamma may be. `kernels.Settings` has the same limit.
    MAX_EXPONENT = 1000


cdef bint settings_are_valid(
    const Settings* settings,  # IN
) noexcept nogil:
    """Whether the settings are in range. `open_state` checks the number of clusters."""
    return (
        settings.beta >= 0
        and 0 < settings.eta <= MAX_EXPONENT
        and 0 <= settings.gamma <= MAX_EXPONENT
        and settings.max_iter >= 1
        and settings.ramp >= 0
        and 0 < settings.start_entropy < 1
    )


cdef Status step_centroids(
    const Problem* problem,        # IN
    const Settings* settings,      # IN: `start` holds p(c|x)
    const double* centroid_share,  # IN [k] the last p*(c), or NULL for a uniform one
    Centroids* centroids,          # OUT
    int n_threads,
) noexcept nogil:
    """Do steps 2 to 4."""
    if problem.lacks_cells or not settings_are_valid(settings):
        return BAD_ARGUMENT
    if not centroids_match(centroids, problem, settings.n_clusters):
        return BAD_ARGUMENT
    cdef State state
    cdef Status status = open_state(&state, problem, settings.n_clusters, n_threads)
    cdef int c
    if status == OK:
        if centroid_share != NULL:
            for c in range(state.k):
                state.centroid_share[c] = max(centroid_share[c], LOWEST_CENTROID_SHARE)
        state.beta = min(settings.beta, HIGHEST_BETA)
        start_membership(&state, settings.start, settings.seed)
        sum_joint(&state)
        weigh_subsets(
            &state, settings, prior_weight=1, damp_side=False, scale_by_presence=False
        )
        update_centroids(&state, given_sums=NULL)
        export_centroids(&state, centroids)
    free_arena(&state.arena)
    return status


cdef Status assign_to_centroids(
    State* state,                # IN/OUT: writes `membership` and `totals`
    const Centroids* centroids,  # IN
) noexcept nogil:
    """Do step 1 in an open state, with the caller's centroids."""
    cdef Status status = import_centroids(state, centroids)
    if status == OK:
        score_rows(state)
        assign_rows(state)
    return status


cdef Status step_assign(
    const Problem* problem,      # IN
    const Centroids* centroids,  # IN
    double* membership,          # OUT [input rows x k], or NULL
    int32_t* labels,             # OUT [input rows], or NULL
    int n_threads,
) noexcept nogil:
    """Do step 1."""
    if not centroids_match(centroids, problem, centroids.n_clusters):
        return BAD_ARGUMENT
    cdef State state
    cdef Status status = open_state(&state, problem, centroids.n_clusters, n_threads)
    if status == OK:
        status = assign_to_centroids(&state, centroids)
    if status == OK:
        export_membership(&state, membership, labels)
    free_arena(&state.arena)
    return status
