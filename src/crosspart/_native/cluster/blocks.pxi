# Cutting the features into blocks of about equal work, and sorting cells by block.
#
# Needs: common/platform.pxi, cluster/structs.pxi
# Provides: cut_blocks, order_cells

cdef enum:
    # More blocks keep the threads evenly busy, but each has a fixed cost in every
    # panel. These three limits are empirical.
    MAX_BLOCKS = 256
    MIN_BLOCK_COST = 30000  # in entries
    MIN_BLOCK_CELLS = 8     # in each panel, on average
    # A feature's cost stops here, so that it fits in an int32.
    MAX_FEATURE_COST = 1 << 30
    # Cells are sorted by length only up to this. The end of a longer loop is too small
    # a part of its time to be worth predicting.
    LENGTH_CLASSES = 32


cdef int64_t measure_features(
    Problem* problem,  # IN/OUT: sets `n_cells`, `n_entries` and each `first_cell`
    int32_t* cost,     # OUT [features] the work that each takes, in entries
) noexcept nogil:
    """Add up the cells of the chosen features, and return the cost of them all."""
    cdef int64_t n_cells = 0
    cdef int64_t n_entries = 0
    cdef int64_t total_cost = 0
    cdef int64_t index, cell, feature, length
    cdef Panel* panel
    for feature in range(problem.n_features):
        cost[feature] = CELL_COST  # for normalising its row of the table
    for index in range(problem.n_panels):
        panel = problem.panels + index
        panel.first_cell = n_cells
        for cell in range(panel.counts.n_cells):
            feature = problem.feature_of[panel.counts.column[cell]]
            if feature >= 0:
                length = panel.counts.length[cell]
                cost[feature] = <int32_t>min(
                    cost[feature] + length + CELL_COST, <int64_t>MAX_FEATURE_COST
                )
                n_entries += length
                n_cells += 1
    problem.n_cells = n_cells
    problem.n_entries = n_entries
    for feature in range(problem.n_features):
        total_cost += cost[feature]
    return total_cost


cdef void share_out_features(
    Problem* problem,     # IN/OUT: sets `n_blocks`, and fills `block_starts`
    const int32_t* cost,  # IN [features]
    int64_t total_cost,
    int64_t n_wanted,
    int32_t* block_of,    # OUT [features]
) noexcept nogil:
    """Start a block whenever another 1 / n_wanted of the cost has been passed."""
    cdef int64_t block = 0
    cdef int64_t cost_so_far = 0
    cdef int64_t feature
    problem.block_starts[0] = 0
    for feature in range(problem.n_features):
        if cost_so_far * n_wanted >= total_cost * (block + 1):
            block += 1
            problem.block_starts[block] = feature
        cost_so_far += cost[feature]
        block_of[feature] = <int32_t>block
    # Very costly features can leave fewer blocks than were wanted.
    problem.n_blocks = block + 1
    problem.block_starts[problem.n_blocks] = problem.n_features


cdef Status cut_blocks(
    Problem* problem,   # IN/OUT: sets the blocks, and what `measure_features` sets
    int32_t* block_of,  # OUT [features]
) noexcept nogil:
    """Cut the features into ranges of about equal work, from the panels' `counts`."""
    cdef Arena arena = new_arena()
    cdef int32_t* cost = <int32_t*>allocate(&arena, problem.n_features, sizeof(int32_t))
    if arena.failed:
        return NO_MEMORY
    cdef int64_t total_cost = measure_features(problem, cost)
    cdef int64_t by_cost = total_cost // MIN_BLOCK_COST
    cdef int64_t by_cells = problem.n_cells // (MIN_BLOCK_CELLS * problem.n_panels + 1)
    cdef int64_t n_wanted = clamp(min(by_cost, by_cells), 1, MAX_BLOCKS)
    problem.block_starts = <int64_t*>allocate(
        &problem.arena, n_wanted + 1, sizeof(int64_t)
    )
    if not problem.arena.failed:
        share_out_features(problem, cost, total_cost, n_wanted, block_of)
    free_arena(&arena)
    return NO_MEMORY if problem.arena.failed else OK


cdef inline int64_t sort_key(int32_t block, int32_t length) noexcept nogil:
    """Return a number that orders cells by block and then by length."""
    return block * LENGTH_CLASSES + min(length, LENGTH_CLASSES - 1)


cdef void allocate_cells(
    Panel* panel,  # IN/OUT: the caller must test `arena.failed`
    int64_t n_cells,
    int64_t n_blocks,
) noexcept nogil:
    """Give a panel its arrays by cell, but not yet those for the cells' entries."""
    cdef Arena* arena = &panel.arena
    panel.n_cells = n_cells
    panel.block_starts = <int64_t*>allocate(arena, n_blocks + 1, sizeof(int64_t))
    panel.cells.starts = <int64_t*>allocate(arena, n_cells + 1, sizeof(int64_t))
    panel.feature = <int32_t*>allocate(arena, n_cells, sizeof(int32_t))
    panel.presence = <float*>allocate(arena, n_cells, sizeof(float))
    panel.mass = <float*>allocate(arena, n_cells, sizeof(float))
    panel.shrinkage = <float*>allocate(arena, n_cells, sizeof(float))
    panel.gain = <float*>allocate(arena, n_cells, sizeof(float))
    panel.subset_share = <float*>allocate(arena, n_cells, sizeof(float))
    if not arena.failed:
        # As in CSR, each cell ends where the next starts.
        panel.cells.ends = panel.cells.starts + 1


cdef void order_cells(
    const Problem* problem,   # IN
    const int32_t* block_of,  # IN [features]
    Panel* panel,             # IN/OUT: the caller must test `arena.failed`
) noexcept nogil:
    """Make a panel's cells from its `counts`, and free those.

    Only the chosen features are kept. Within a block the cells are sorted by length, so
    that the processor can predict where the loop over each will end.
    """
    cdef CellCounts counts = panel.counts
    cdef int64_t n_keys = problem.n_blocks * LENGTH_CLASSES
    cdef int32_t[MAX_BLOCKS * LENGTH_CLASSES + 1] next_place  # for each sort key
    cdef int64_t counted, cell, key, block
    cdef int32_t feature

    # A counting sort.
    memset(next_place, 0, (n_keys + 1) * sizeof(int32_t))
    for counted in range(counts.n_cells):
        feature = problem.feature_of[counts.column[counted]]
        if feature >= 0:
            next_place[sort_key(block_of[feature], counts.length[counted]) + 1] += 1
    for key in range(n_keys):
        next_place[key + 1] += next_place[key]
    allocate_cells(panel, next_place[n_keys], problem.n_blocks)
    if panel.arena.failed:
        return
    for block in range(problem.n_blocks + 1):
        panel.block_starts[block] = next_place[block * LENGTH_CLASSES]
    for counted in range(counts.n_cells):
        feature = problem.feature_of[counts.column[counted]]
        if feature >= 0:
            key = sort_key(block_of[feature], counts.length[counted])
            cell = next_place[key]
            next_place[key] += 1
            panel.feature[cell] = feature
            panel.presence[cell] = counts.presence[counted]
            panel.cells.ends[cell] = counts.length[counted]
            if counts.mass != NULL:
                panel.mass[cell] = counts.mass[counted]

    # Turn the lengths into offsets.
    panel.cells.starts[0] = 0
    for cell in range(panel.n_cells):
        panel.cells.ends[cell] += panel.cells.starts[cell]
    free_arena(&panel.counts.arena)
