# Fitting a matrix that is held in *shards*: ranges of rows, each a Problem of its own.
#
# The *coordinator* is a Problem that has only a sample of the rows, but the cells of
# the whole matrix, without their entries. It runs the plain iteration. In each
# iteration the shards do step 1 with its centroids, and send back the sums of step 2.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/blocks.pxi,
#     cluster/panels.pxi, cluster/smoothing.pxi, cluster/state.pxi,
#     cluster/transfer.pxi, cluster/subset_weights.pxi, cluster/feature_pass.pxi,
#     cluster/steps.pxi
# Provides: MergedCells, ShardOutput, adopt_cells, advance_shard

cdef struct MergedCells:
    # The cells of all the shards: one for each (subset, column) pair that occurs.
    int64_t n_cells        # at least 1
    const int32_t* subset  # [n_cells] ascending
    const int32_t* column  # [n_cells]
    const float* presence  # [n_cells] as in Panel
    const float* mass      # [n_cells] as in Panel


cdef struct ShardOutput:
    # The caller's arrays for `advance_shard`.
    float* sums  # [places x k] step 2 is added here; NULL to skip this and `joint`
    const int32_t* places  # [cells] each cell's row of `sums`
    double* joint  # [subsets x k] the mass of p(c, w)
    double* membership  # [input rows x k] p(c|x); NULL to skip this and `labels`
    int32_t* labels  # [input rows] the most probable cluster, or NULL


cdef void lay_out_merged_panels(
    Problem* problem,          # IN/OUT: `panels` has room, all zeros, for every subset
    const MergedCells* cells,  # IN, until `order_cells` has copied them
    const int32_t* lengths,    # IN [cells] all zeros, as no cell has entries here
) noexcept nogil:
    """Give each subset that has cells a single panel, and put them all in one stage."""
    cdef Panel* panel = NULL
    cdef int64_t cell
    for cell in range(cells.n_cells):
        if panel == NULL or panel.subset != cells.subset[cell]:
            panel = problem.panels + problem.n_panels
            problem.n_panels += 1
            panel.subset = cells.subset[cell]
            panel.is_whole_subset = True
            panel.counts.column = cells.column + cell
            panel.counts.length = lengths + cell
            panel.counts.presence = cells.presence + cell
            panel.counts.mass = cells.mass + cell
        panel.counts.n_cells += 1
    panel.ends_stage = True
    problem.has_split_subset = False


cdef Status adopt_cells(
    Problem* problem,           # IN/OUT: the prepared sample, and then the coordinator
    const MergedCells* cells,   # IN
    const double* subset_mass,  # IN [subsets] of the whole matrix
    double smoothing,
) noexcept nogil:
    """Replace a problem's cells and masses with those of the whole matrix."""
    cdef int64_t index
    problem.total_mass = 0
    for index in range(problem.n_subsets):
        problem.subset_mass[index] = subset_mass[index]
        problem.total_mass += subset_mass[index]

    cdef Arena arena = new_arena()
    cdef int32_t* block_of = <int32_t*>allocate(
        &arena, problem.n_features, sizeof(int32_t)
    )
    cdef int32_t* lengths = <int32_t*>allocate_zeros(
        &arena, cells.n_cells, sizeof(int32_t)
    )
    free_panels(problem)
    problem.panels = <Panel*>allocate_zeros(
        &problem.arena, problem.n_subsets, sizeof(Panel)
    )
    cdef Status status = NO_MEMORY if arena.failed or problem.arena.failed else OK
    if status == OK:
        lay_out_merged_panels(problem, cells, lengths)
        status = cut_blocks(problem, block_of)
    if status == OK:
        for index in range(problem.n_panels):
            order_cells(problem, block_of, problem.panels + index)
        status = panel_status(problem)
    if status == OK:
        status = smooth_cells(problem, smoothing)
    free_arena(&arena)
    return status


cdef void export_joint(
    State* state,  # IN/OUT: brings `joint` up to date
    double* out,   # OUT [subsets x k]
) noexcept nogil:
    """Write the mass of p(c, w)."""
    cdef int64_t subset
    sum_joint(state)
    for subset in range(state.problem.n_subsets):
        memcpy(
            out + subset * state.k,
            state.joint + subset * state.width,
            state.k * sizeof(double),
        )


cdef Status advance_shard(
    State* state,  # IN/OUT: all zeros at first; the caller keeps it and frees its arena
    const Problem* problem,  # IN: the same in every call
    const Settings* settings,  # IN
    const Centroids* centroids,  # IN, or NULL to take the start from `settings`
    const ShardOutput* out,  # OUT: the arrays that it points to
    int n_threads,
) noexcept nogil:
    """Give a shard its next memberships, and write whichever outputs are wanted."""
    cdef Status status
    if problem.lacks_cells:
        return BAD_ARGUMENT
    if state.problem == NULL:
        status = open_state(state, problem, settings.n_clusters, n_threads)
        if status != OK:
            return status
    if state.arena.failed:  # in an earlier call
        return NO_MEMORY

    if centroids == NULL:
        start_membership(state, settings.start, settings.seed)
    elif assign_to_centroids(state, centroids) != OK:
        return NO_MEMORY
    if out.sums != NULL:
        export_joint(state, out.joint)
        export_cell_sums(state, out.sums, out.places)
    if out.membership != NULL:
        export_membership(state, out.membership, out.labels)
    return OK
