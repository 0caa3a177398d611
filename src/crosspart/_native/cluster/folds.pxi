# Dealing the rows into folds, so that an automatic fit can score each by the others.
#
# Needs: common/platform.pxi, common/runs.pxi, cluster/structs.pxi
# Provides: main_subset, deal_folds, find_long_cells

cdef enum:
    # From this length, a cell's sums are kept for each fold, so that a step adds up
    # only the fold that changed. A shorter cell is quicker to add up afresh. It must
    # not be above LENGTH_CLASSES - 1, as far as which the cells are sorted.
    LONG_CELL = 16


cdef inline int32_t main_subset(
    const Problem* problem,  # IN
    int64_t row,
) noexcept nogil:
    """Return the subset that has the largest share of a row."""
    cdef const Runs* subsets = &problem.subsets
    cdef int64_t best = subsets.starts[row]
    cdef int64_t place
    for place in range(best + 1, subsets.ends[row]):
        if subsets.weights[place] > subsets.weights[best]:
            best = place
    return subsets.ids[best]


cdef Status deal_folds(
    Problem* problem,  # IN/OUT: sets `fold`, `fold_rows` and `fold_starts`
) noexcept nogil:
    """Give every fold an equal part of every subset.

    Each hand of N_FOLDS rows starts at a random fold, so that themes which alternate
    from row to row do not get a fold each.
    """
    cdef Arena* arena = &problem.arena
    cdef int64_t* turn = <int64_t*>allocate_zeros(
        arena, problem.n_subsets, sizeof(int64_t)
    )
    problem.fold = <uint8_t*>allocate(arena, problem.n_rows, sizeof(uint8_t))
    problem.fold_rows = <int32_t*>allocate(arena, problem.n_rows, sizeof(int32_t))
    if arena.failed:
        return NO_MEMORY

    cdef int64_t[N_FOLDS] next_place
    cdef int64_t row, subset
    cdef int fold
    for row in range(problem.n_rows):
        subset = main_subset(problem, row)
        if turn[subset] == 0:  # or tiny subsets would all start in the same fold
            turn[subset] = N_FOLDS * (row + 1)
        fold = (turn[subset] + scramble(turn[subset] // N_FOLDS) % N_FOLDS) % N_FOLDS
        turn[subset] += 1
        problem.fold[row] = fold
        problem.fold_starts[fold + 1] += 1
    for fold in range(N_FOLDS):
        next_place[fold] = problem.fold_starts[fold]
        problem.fold_starts[fold + 1] += problem.fold_starts[fold]
    for row in range(problem.n_rows):
        problem.fold_rows[next_place[problem.fold[row]]] = <int32_t>row
        next_place[problem.fold[row]] += 1
    return OK


cdef void find_long_cells(
    Panel* panel,  # IN/OUT: sets `n_long` and `long_starts`, and makes `fold_bounds`
    int64_t n_blocks,
) noexcept nogil:
    """Count each block's long cells, which come last. The caller tests `failed`."""
    cdef Arena* arena = &panel.arena
    cdef int64_t block, cell, length
    panel.long_starts = <int64_t*>allocate_zeros(arena, n_blocks + 1, sizeof(int64_t))
    if arena.failed:
        return
    for block in range(n_blocks):
        for cell in range(panel.block_starts[block], panel.block_starts[block + 1]):
            length = panel.cells.ends[cell] - panel.cells.starts[cell]
            panel.n_long += length >= LONG_CELL
        panel.long_starts[block + 1] = panel.n_long
    panel.fold_bounds = <int64_t*>allocate(
        arena, (N_FOLDS + 1) * panel.n_long, sizeof(int64_t)
    )
