# Which columns become features, and what each of them weighs.
#
# Needs: common/platform.pxi, cluster/structs.pxi
# Provides: idf, weigh_column, choose_features

cdef inline double idf(double n_rows, double rows_with_feature) noexcept nogil:
    """Return the inverse document frequency, smoothed as scikit-learn smooths it."""
    return 1 + log((1 + n_rows) / (1 + rows_with_feature))


cdef inline float weigh_column(
    double n_rows,
    double rows_with_feature,
    int32_t n_subsets,  # how many subsets have the column
    int32_t min_subsets,
    bint log_idf,
) noexcept nogil:
    """Return a column's weight, or 0 to drop it."""
    if n_subsets < max(min_subsets, 1):
        return 0
    return <float>idf(n_rows, rows_with_feature) if log_idf else 1


cdef Status weigh_counted_columns(
    const Problem* problem,  # IN: reads each panel's `counts`
    const Preparation* how,  # IN
    float* out,              # OUT [columns]
) noexcept nogil:
    """Find how many rows and subsets have each column, and write its weight."""
    cdef Arena arena = new_arena()
    cdef int64_t n_columns = problem.n_columns
    cdef double* presence = <double*>allocate_zeros(&arena, n_columns, sizeof(double))
    cdef int32_t* n_subsets = <int32_t*>allocate_zeros(
        &arena, n_columns, sizeof(int32_t)
    )
    # 1 + the last subset that was seen to have the column, or 0. A subset's panels are
    # consecutive, so this is enough to count each subset once.
    cdef int32_t* last_seen = <int32_t*>allocate_zeros(
        &arena, n_columns, sizeof(int32_t)
    )
    cdef const Panel* panel
    cdef int64_t index, cell, column
    if arena.failed:
        free_arena(&arena)
        return NO_MEMORY

    for index in range(problem.n_panels):
        panel = problem.panels + index
        for cell in range(panel.counts.n_cells):
            column = panel.counts.column[cell]
            presence[column] += panel.counts.presence[cell]
            n_subsets[column] += last_seen[column] != panel.subset + 1  # no branch
            last_seen[column] = panel.subset + 1
    for column in range(n_columns):
        out[column] = weigh_column(
            n_rows=problem.n_rows,
            rows_with_feature=presence[column],
            n_subsets=n_subsets[column],
            min_subsets=how.min_subsets,
            log_idf=how.log_idf,
        )
    free_arena(&arena)
    return OK


cdef Status choose_features(
    Problem* problem,  # IN/OUT: sets `column_weight`, `feature_of` and `n_features`
    const Preparation* how,  # IN
) noexcept nogil:
    """Weigh the columns, and number those that weigh anything as the features."""
    cdef Arena* arena = &problem.arena
    cdef int64_t n_columns = problem.n_columns
    cdef int64_t column
    problem.column_weight = <float*>allocate(arena, n_columns, sizeof(float))
    problem.feature_of = <int32_t*>allocate(arena, n_columns, sizeof(int32_t))
    if arena.failed:
        return NO_MEMORY
    if how.column_weights != NULL:
        memcpy(problem.column_weight, how.column_weights, n_columns * sizeof(float))
    elif weigh_counted_columns(problem, how, problem.column_weight) != OK:
        return NO_MEMORY

    cdef int32_t n_features = 0
    cdef bint is_kept
    for column in range(n_columns):
        # Without a branch, as kept and dropped columns are mixed unpredictably.
        is_kept = problem.column_weight[column] > 0
        problem.feature_of[column] = n_features if is_kept else -1
        n_features += is_kept
    problem.n_features = n_features
    return OK if n_features else NO_FEATURES
