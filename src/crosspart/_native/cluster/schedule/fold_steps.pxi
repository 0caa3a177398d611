# The parts of a step: centroids from the other folds, and one fold scored and assigned.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/subset_weights.pxi, cluster/feature_pass.pxi, cluster/row_pass.pxi,
#     cluster/schedule/sample.pxi
# Provides: open_fold_state, forget_fit, centroids_for_fold, score_fold, assign_fold

cdef enum:
    # With more clusters than this, the sums of each fold would outweigh the matrix.
    WIDEST_FOLD_SUMS = 64


cdef struct FoldPass:
    # What the tasks of `score_fold` and `assign_fold` share.
    State* state
    const int32_t* rows  # [n_rows] those of the fold
    int64_t n_rows
    int32_t* labels      # [all rows], or NULL if only scoring


cdef Status open_fold_state(
    State* state,            # OUT: the caller must free its arena, whatever the status
    const Problem* problem,  # IN
    int k,
    int n_folds,
    int n_threads,
) noexcept nogil:
    """Open a state whose feature pass keeps each fold's sums, if that pays."""
    cdef Status status = open_state(state, problem, k, n_threads)
    if status == OK and n_folds > 1 and k <= WIDEST_FOLD_SUMS:
        state.fold_sums = new_table(state, N_FOLDS * problem.n_long)
    return NO_MEMORY if state.arena.failed else status


cdef void forget_fit(
    State* state,  # IN/OUT
) noexcept nogil:
    """Clear what earlier steps have left, for a state with new memberships."""
    cdef int64_t size = <int64_t>state.problem.n_subsets * state.width
    memset(state.bias_correction, 0, size * sizeof(float))
    memset(state.is_summed, 0, sizeof(state.is_summed))


cdef void centroids_for_fold(
    State* state,              # IN/OUT: may zero the fold's p(c|x)
    const Settings* settings,  # IN
    int fold,
    int n_folds,
    bint holds_out,
    bint is_cool,
) noexcept nogil:
    """Do steps 2 to 4 for the fold that is to be assigned: without it, if `holds_out`.

    Priors wait until it `is_cool`; earlier they would leave only one cluster. So does
    scaling by presence, which would let a cluster split into a copy for each subset.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t place, row
    cdef int other, c
    if holds_out:
        for place in range(problem.fold_starts[fold], problem.fold_starts[fold + 1]):
            row = problem.fold_rows[place]
            for c from 0 <= c < state.width by FLOAT_LANES:
                f_store(state.membership + row * state.width + c, f_splat(0))
    state.held_fold = fold if holds_out else -1
    sum_joint(state)
    weigh_subsets(
        state, settings, prior_weight=is_cool, damp_side=True, scale_by_presence=is_cool
    )
    update_centroids(state, given_sums=NULL)
    for other in range(N_FOLDS):
        state.is_summed[other] = other != fold


cdef int64_t run_on_fold(
    Task task,
    State* state,     # IN/OUT
    int fold,
    int n_folds,
    int32_t* labels,  # IN/OUT [rows], or NULL
) noexcept nogil:
    """Run a task for each stretch of a fold's rows, and return how many there were."""
    cdef int64_t first = fold_start(state.problem, fold, n_folds)
    cdef int64_t n_rows = fold_start(state.problem, fold + 1, n_folds) - first
    cdef const int32_t* rows = state.problem.fold_rows + first
    cdef FoldPass work = FoldPass(state, rows, n_rows, labels)
    cdef int64_t n_tasks = ceil_div(n_rows, state.task_rows)
    run_tasks(task, &work, n_tasks, state.n_threads)
    return n_tasks


cdef void score_fold_task(
    void* job,  # IN/OUT: a FoldPass
    int64_t index,
    int thread,
) noexcept nogil:
    """Score one task's rows."""
    cdef FoldPass* work = <FoldPass*>job
    cdef int64_t first = index * work.state.task_rows
    cdef int64_t place
    for place in range(first, min(first + work.state.task_rows, work.n_rows)):
        score_stretch(work.state, work.rows[place], 1)


cdef void score_fold(
    State* state,  # IN/OUT: writes the fold's `scores`
    int fold,
    int n_folds,
) noexcept nogil:
    """Score a fold's rows against every centroid."""
    run_on_fold(score_fold_task, state, fold, n_folds, NULL)


cdef void assign_fold_task(
    void* job,  # IN/OUT: a FoldPass
    int64_t index,
    int thread,
) noexcept nogil:
    """Assign one task's rows. Its total `change` is the weight of those relabelled."""
    cdef FoldPass* work = <FoldPass*>job
    cdef State* state = work.state
    cdef int64_t first = index * state.task_rows
    cdef Totals unused = Totals(change=0, peak=0, score=0)
    cdef double relabelled = 0
    cdef int64_t place, row
    cdef int label
    for place in range(first, min(first + state.task_rows, work.n_rows)):
        row = work.rows[place]
        assign_batch(state, row, 1, batch_scratch_of(state, thread), &unused)
        label = position_of_largest(state.membership + row * state.width, state.k)
        relabelled += (label != work.labels[row]) * state.problem.row_weight[row]
        work.labels[row] = label
    state.task_totals[index].change = relabelled


cdef double assign_fold(
    State* state,    # IN/OUT: writes the fold's `membership`
    Sample* sample,  # IN/OUT: changes the fold's `labels`
    int fold,
) noexcept nogil:
    """Turn a fold's scores into p(c|x). Return the share of all rows relabelled."""
    cdef double relabelled = 0
    cdef int64_t index
    cdef int64_t n_tasks = run_on_fold(
        assign_fold_task, state, fold, sample.n_folds, sample.labels
    )
    for index in range(n_tasks):
        relabelled += state.task_totals[index].change
    return relabelled / state.problem.total_mass
