# The automatic fit, which beta="auto" asks for. docs/methods.md says why it is so.
#
# An iteration is a *step*: one fold is scored by centroids that the other folds made,
# and is assigned. A *round* is a step for each fold. The fit
#
#     cools      more clusters than were asked for, without some features;
#     judges     them by those features, and merges them down to the number asked for;
#     repeats    both, if the clusters are in doubt;
#     refines    them, assigning by a discriminant;
#     concludes  by assigning every row with the mean of the last round's centroids.
#
# This file has the steps before refining. stages.pxi says which rows each is done on.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/fold_steps.pxi, cluster/schedule/plan.pxi,
#     cluster/schedule/hearings.pxi
# Provides: find_clusters

cdef enum:
    # With fewer rows than this many clusters need, even clear themes can fail the test.
    LEAST_TESTED_CLUSTERS = 4
    MOST_CLUSTERS_IN_TRIAL = 16  # more would make the test slower and no keener


cdef Status cool_and_merge(
    Schedule* schedule,  # IN/OUT
    State* state,        # OUT: the caller must free its arena, whatever happens
    int n_threads,
) noexcept nogil:
    """Open a state and cool it, in hearings if there is anything to judge or merge."""
    cdef Status status = open_fold_state(
        state, schedule.problem, schedule.n_cooled, schedule.n_folds, n_threads
    )
    if status != OK:
        return status
    if schedule.has_jury or schedule.n_cooled > schedule.settings.n_clusters:
        return hold_hearings(schedule, state, n_threads)
    return cool(schedule, state, NULL, hearing=0)


cdef Status test_fewer_clusters(
    Schedule* schedule,  # IN/OUT: may set `trust` and the result's `evidence`
    int n_threads,
) noexcept nogil:
    """Test as many clusters as the rows allow, if that is fewer than were asked for."""
    cdef Settings fewer = schedule.settings[0]
    cdef int64_t most_clusters = schedule.problem.n_rows // ROWS_PER_CLUSTER
    if not LEAST_TESTED_CLUSTERS <= most_clusters < fewer.n_clusters:
        return OK
    fewer.n_clusters = <int>min(most_clusters, <int64_t>MOST_CLUSTERS_IN_TRIAL)
    fewer.watch = NULL
    cdef Result outcome
    cdef Schedule trial
    cdef State state
    memset(&outcome, 0, sizeof(Result))
    memset(&state, 0, sizeof(State))
    cdef Status status = open_schedule(&trial, schedule.problem, &fewer, &outcome)
    if status == OK and trial.has_jury:
        status = cool_and_merge(&trial, &state, n_threads)
        schedule.trust = trial.trust
        schedule.result.evidence = outcome.evidence
    free_arena(&state.arena)
    free_arena(&trial.arena)
    return status


cdef Status find_clusters(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: holds nothing; the caller must free its arena
    int n_threads,
) noexcept nogil:
    """Do all that comes before `refine_and_conclude`."""
    if test_fewer_clusters(schedule, n_threads) != OK:
        return NO_MEMORY
    return cool_and_merge(schedule, state, n_threads)
