# One matrix in shards. A coordinator runs the usual fit on the sampled rows, taking the sums of step 2 from them.

cdef Status adopt_cells(Problem* problem, int64_t n_cells, const int32_t* subset, const int32_t* column,
                        const float* presence, const float* mass, const double* subset_mass,
                        double smoothing) noexcept nogil:
    """Replace the problem's own cells, which come sorted by subset, with those of the whole matrix."""
    cdef Arena scratch = new_arena()
    cdef Transposition work
    cdef Panel* panel = NULL
    cdef int64_t cell, index
    free_panels(problem)
    problem.panels = <Panel*>allocate_zeros(&problem.arena, problem.n_subsets, sizeof(Panel))
    work.problem, work.block_of = problem, <int32_t*>allocate(&scratch, problem.n_features, sizeof(int32_t))
    cdef int32_t* lengths = <int32_t*>allocate_zeros(&scratch, n_cells, sizeof(int32_t))
    problem.arena.failed |= scratch.failed
    if not problem.arena.failed:
        for cell in range(n_cells):
            if panel == NULL or panel.subset != subset[cell]:
                panel = problem.panels + problem.n_panels
                problem.n_panels += 1
                panel.subset, panel.whole, panel.length = subset[cell], True, lengths + cell
                panel.feature, panel.presence = <int32_t*>column + cell, <float*>presence + cell
                panel.mass = <float*>mass + cell
            panel.n_cells += 1
        panel.ends_stage, problem.carries, problem.total_mass = True, False, 0
        for index in range(problem.n_subsets):
            problem.subset_mass[index] = subset_mass[index]
            problem.total_mass += subset_mass[index]
        cut_blocks(problem, work.block_of)
    for index in range(0 if problem.arena.failed else problem.n_panels):
        order_cells(&work, problem.panels + index)
    if not panels_failed(problem):
        smooth_cells(problem, smoothing, &scratch)
    free_arena(&scratch)
    return NO_MEMORY if panels_failed(problem) else OK


cdef Status advance_shard(State* state, const Problem* problem, const Settings* settings, const Centroids* centroids,
                          float* sums, const int32_t* places, double* joint, double* membership,
                          int32_t* labels, int n_threads) noexcept nogil:
    """Start, or do step 1 with `centroids`; then give whichever outputs are wanted. The state lasts between calls."""
    cdef Status status = OK
    if state.problem == NULL:
        status = open_state(state, problem, settings.n_clusters, n_threads)
    if status != OK or state.arena.failed:
        return NO_MEMORY if status == OK else status
    if centroids == NULL:
        start_membership(state, settings.start, settings.seed)
    else:
        import_centroids(state, centroids)
        score_rows(state)
        assign_rows(state)
    if sums != NULL:
        export_sums(state, sums, places, joint)
    if membership != NULL:
        export_membership(state, membership, labels)
    return OK
