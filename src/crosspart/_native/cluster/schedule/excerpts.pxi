# A problem made of some of another's rows, and carrying a fit over from it.
#
# An *excerpt* has the features of the whole, so a table fitted to one serves the other.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, cluster/structs.pxi,
#     cluster/folds.pxi, cluster/panels.pxi, cluster/prepare.pxi, cluster/state.pxi,
#     cluster/row_pass.pxi, cluster/schedule/sample.pxi
# Provides: take_excerpt, carry_over

cdef void choose_rows(
    Problem* excerpt,      # IN/OUT: gets its rows; the caller must test `arena.failed`
    const Problem* whole,  # IN: lends its entries
    int64_t most,
) noexcept nogil:
    """Take up to `most` evenly spread rows, from those that have weight."""
    cdef Arena* arena = &excerpt.arena
    cdef int64_t n_weighted = 0, n_shares = 0
    cdef int64_t index, row, place, rank
    for row in range(whole.n_rows):
        n_weighted += whole.row_weight[row] > 0
    cdef int64_t size = min(n_weighted, most)
    cdef int32_t* rows = <int32_t*>allocate(arena, size, sizeof(int32_t))
    if arena.failed:
        return
    row = rank = -1
    for index in range(size):
        while rank < sampled_row(index, size, n_weighted):
            row += 1
            rank += whole.row_weight[row] > 0
        rows[index] = <int32_t>row
        n_shares += whole.subsets.ends[row] - whole.subsets.starts[row]

    excerpt.n_rows = size
    excerpt.rows = allocate_runs(arena, size, 0)
    excerpt.rows.ids, excerpt.rows.weights = whole.rows.ids, whole.rows.weights
    excerpt.subsets = allocate_runs(arena, size, n_shares)
    excerpt.input_row = <int32_t*>allocate(arena, size, sizeof(int32_t))
    excerpt.row_weight = <float*>allocate(arena, size, sizeof(float))
    excerpt.precision = <float*>allocate(arena, size, sizeof(float))
    if arena.failed:
        return
    n_shares = 0
    for index in range(size):
        row = rows[index]
        excerpt.rows.starts[index] = whole.rows.starts[row]
        excerpt.rows.ends[index] = whole.rows.ends[row]
        excerpt.input_row[index] = whole.input_row[row]
        excerpt.row_weight[index] = whole.row_weight[row]
        excerpt.precision[index] = whole.precision[row]
        excerpt.subsets.starts[index] = n_shares
        for place in range(whole.subsets.starts[row], whole.subsets.ends[row]):
            excerpt.subsets.ids[n_shares] = whole.subsets.ids[place]
            excerpt.subsets.weights[n_shares] = whole.subsets.weights[place]
            n_shares += 1
        excerpt.subsets.ends[index] = n_shares


cdef Status take_excerpt(
    Problem** out,         # OUT: for the caller to free, whatever the status
    const Problem* whole,  # IN, for as long as the excerpt is used
    int64_t most,
    int n_threads,
) noexcept nogil:
    """Make a problem of up to `most` rows. Its columns are the whole's features."""
    cdef Problem* excerpt = <Problem*>calloc(1, sizeof(Problem))
    cdef int32_t feature
    out[0] = excerpt
    if excerpt == NULL:
        return NO_MEMORY
    excerpt.pooled = whole.pooled
    excerpt.soft = whole.soft
    excerpt.smoothing = whole.smoothing
    excerpt.n_subsets = whole.n_subsets
    excerpt.n_columns = excerpt.n_features = whole.n_features
    excerpt.feature_of = <int32_t*>allocate(
        &excerpt.arena, whole.n_features, sizeof(int32_t)
    )
    choose_rows(excerpt, whole, most)
    if excerpt.arena.failed:
        return NO_MEMORY
    for feature in range(whole.n_features):
        excerpt.feature_of[feature] = feature

    cdef Transposition transposition
    cdef Status status = open_transposition(&transposition, excerpt, n_threads)
    if status == OK:
        status = deal_folds(excerpt)
    if status == OK:
        status = count_cells(&transposition, excerpt.pooled)
    return finish_problem(&transposition, status)


cdef Status carry_over(
    State* state,         # IN/OUT: is newly opened, and gets scores and memberships
    const State* fitted,  # IN: has the same features, subsets and clusters
) noexcept nogil:
    """Assign a problem's rows as another fit would."""
    cdef const Problem* problem = state.problem
    cdef int64_t row_bytes = state.width * sizeof(float)
    if fitted.discriminant != NULL:
        state.discriminant = new_table(state, state.k + 1)
        if state.arena.failed:
            return NO_MEMORY
        memcpy(state.discriminant, fitted.discriminant, (state.k + 1) * row_bytes)
    state.beta = fitted.beta
    state.has_side = fitted.has_side
    memcpy(state.table, fitted.table, problem.n_features * row_bytes)
    memcpy(state.offset, fitted.offset, row_bytes)
    memcpy(state.log_prior, fitted.log_prior, row_bytes)
    memcpy(state.side, fitted.side, problem.n_subsets * row_bytes)
    memcpy(state.bias_correction, fitted.bias_correction, problem.n_subsets * row_bytes)
    memcpy(state.centroid_share, fitted.centroid_share, state.k * sizeof(double))
    score_rows(state)
    assign_rows(state)
    return OK
