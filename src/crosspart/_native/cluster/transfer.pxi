# Copying memberships and centroids between a State and the caller's arrays.
#
# The caller's tables are doubles without padding and have a row for each input row.
# Only the centroids' table is floats, and is padded to STORED_LANES.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi
# Provides: copy_to_padded, write_answer, write_prior, export_membership,
#     export_centroids, import_centroids, centroids_match

cdef inline void copy_to_padded(
    const double* source,  # IN [n_rows x k]
    int64_t n_rows,
    int k,
    float* out,            # OUT [n_rows x width]; its padding is left as it is
    int width,
) noexcept nogil:
    """Copy one of the caller's tables into the form that the kernels use."""
    cdef int64_t row
    cdef int c
    for row in range(n_rows):
        for c in range(k):
            out[row * width + c] = <float>source[row * k + c]


cdef inline void copy_from_padded(
    const float* source,  # IN [n_rows x width]
    int64_t n_rows,
    int width,
    double* out,          # OUT [n_rows x k]
    int k,
) noexcept nogil:
    """Copy one of the kernels' tables into the form that the caller uses."""
    cdef int64_t row
    cdef int c
    for row in range(n_rows):
        for c in range(k):
            out[row * k + c] = source[row * width + c]


cdef inline void write_answer(
    const Assignment* out,    # OUT: one row of `labels` and of `membership`
    int64_t input_row,
    const float* membership,  # IN [k]
    int k,
) noexcept nogil:
    """Give the caller a row's label, and its p(c|x) normalised again in float64."""
    cdef double total = 0
    cdef double scale
    cdef int c
    if out.labels != NULL:
        out.labels[input_row] = position_of_largest(membership, k)
    if out.membership != NULL:
        for c in range(k):
            total += membership[c]
        scale = 1 / total
        for c in range(k):
            out.membership[input_row * k + c] = membership[c] * scale


cdef inline void write_prior(
    const Assignment* out,        # OUT: one row of `labels` and of `membership`
    int64_t input_row,
    const double* cluster_share,  # IN [k]
    int k,
) noexcept nogil:
    """Answer with p(c) for a row that has no feature or no weight."""
    if out.labels != NULL:
        out.labels[input_row] = position_of_largest(cluster_share, k)
    if out.membership != NULL:
        memcpy(out.membership + input_row * k, cluster_share, k * sizeof(double))


cdef struct MembershipExport:
    # What the tasks of `export_membership` share.
    const State* state
    Assignment out


cdef void export_rows_task(
    void* job,  # IN/OUT: a MembershipExport
    int64_t index,
    int thread,
) noexcept nogil:
    """Write the answers for one task's rows."""
    cdef MembershipExport* work = <MembershipExport*>job
    cdef const State* state = work.state
    cdef int64_t first = index * state.task_rows
    cdef const float* membership
    cdef int64_t row, input_row
    for row in range(first, first + rows_in_task(state, index)):
        input_row = state.problem.input_row[row]
        if state.problem.row_weight[row] > 0:
            membership = state.membership + row * state.width
            write_answer(&work.out, input_row, membership, state.k)
        else:
            write_prior(&work.out, input_row, state.cluster_share, state.k)


cdef void export_membership(
    const State* state,  # IN
    double* membership,  # OUT [input rows x k], or NULL
    int32_t* labels,     # OUT [input rows], or NULL
) noexcept nogil:
    """Write p(c|x) and the best cluster for every input row."""
    cdef const Problem* problem = state.problem
    cdef Assignment out = Assignment(
        membership, labels, divergence=NULL, log_lift=NULL, known_share=NULL
    )
    cdef MembershipExport work = MembershipExport(state, out)
    run_tasks(export_rows_task, &work, state.n_row_tasks, state.n_threads)

    # The input rows that the problem left out.
    cdef int64_t next_row = 0
    cdef int64_t input_row
    for input_row in range(problem.n_input_rows):
        if next_row < problem.n_rows and problem.input_row[next_row] == input_row:
            next_row += 1
        else:
            write_prior(&out, input_row, state.cluster_share, state.k)


cdef bint centroids_match(
    const Centroids* centroids,  # IN, or NULL
    const Problem* problem,      # IN
    int k,
) noexcept nogil:
    """Whether the caller's centroids, if there are any, have the right shape."""
    if centroids == NULL:
        return True
    return centroids.n_clusters == k and centroids.n_features == problem.n_features


cdef struct CentroidExport:
    # What the tasks of `export_centroids` share.
    const State* state
    Centroids* out  # or NULL


cdef void export_block_task(
    void* job,  # IN/OUT: a CentroidExport
    int64_t block,
    int thread,
) noexcept nogil:
    """Write a block's rows of the table and their normalisers, and sum the latter."""
    cdef CentroidExport* work = <CentroidExport*>job
    cdef const State* state = work.state
    cdef const Problem* problem = state.problem
    cdef int width = state.width
    cdef int stride = padded(state.k, STORED_LANES)
    cdef float* odds = row_scratch_of(state, thread)
    cdef double weighted_sum = 0
    cdef const float* row
    cdef float* stored_row
    cdef float log_norm
    cdef int64_t feature
    cdef int c
    for feature in range(problem.block_starts[block], problem.block_starts[block + 1]):
        row = state.table + feature * width
        exponentiate(row, odds, width)
        # The vector logarithm, of which any one lane is the answer.
        log_norm = f_largest(f_log(f_splat(row_total(odds, width))))
        weighted_sum += <double>problem.feature_mass[feature] * log_norm
        if work.out != NULL:
            work.out.log_norm[feature] = log_norm
            stored_row = work.out.table + feature * stride
            for c from 0 <= c < width by FLOAT_LANES:
                f_store(stored_row + c, f_load(row + c))
            for c in range(state.k, stride):
                stored_row[c] = 0
    state.block_log_norms[block] = weighted_sum


cdef double export_centroids(
    const State* state,  # IN, apart from its scratch
    Centroids* out,      # OUT, or NULL for just the value returned
) noexcept nogil:
    """Write the centroids, and return the mean of their `log_norm` under p(y).

    The rows' scores leave `log_norm` out, so their mean is too high by that much.
    """
    cdef const Problem* problem = state.problem
    cdef CentroidExport work = CentroidExport(state, out)
    cdef int k = state.k
    cdef double mean_log_norm = 0
    cdef int64_t block
    run_tasks(export_block_task, &work, problem.n_blocks, state.n_threads)
    for block in range(problem.n_blocks):
        mean_log_norm += state.block_log_norms[block]
    if out != NULL:
        out.beta = state.beta
        memcpy(out.share, state.cluster_share, k * sizeof(double))
        copy_from_padded(state.offset, 1, state.width, out.offset, k)
        copy_from_padded(state.log_prior, 1, state.width, out.log_prior, k)
        if state.discriminant == NULL:
            out.discriminant = NULL
        elif out.discriminant != NULL:
            copy_from_padded(
                state.discriminant, k + 1, state.width, out.discriminant, k
            )
        if out.side != NULL:
            copy_from_padded(state.side, problem.n_subsets, state.width, out.side, k)
    return mean_log_norm


cdef Status import_centroids(
    State* state,                # IN/OUT: gets all that the row pass reads
    const Centroids* centroids,  # IN
) noexcept nogil:
    """Take the caller's centroids in place of a feature pass."""
    cdef const Problem* problem = state.problem
    cdef int k = state.k
    cdef int width = state.width
    cdef int stride = padded(k, STORED_LANES)
    cdef int64_t feature
    for feature in range(problem.n_features):
        memcpy(
            state.table + feature * width,
            centroids.table + feature * stride,
            width * sizeof(float),
        )
    state.beta = centroids.beta
    memcpy(state.cluster_share, centroids.share, k * sizeof(double))
    copy_to_padded(centroids.offset, 1, k, state.offset, width)
    copy_to_padded(centroids.log_prior, 1, k, state.log_prior, width)
    state.has_side = centroids.side != NULL
    if state.has_side:
        copy_to_padded(centroids.side, problem.n_subsets, k, state.side, width)
    state.discriminant = NULL
    if centroids.discriminant != NULL:
        state.discriminant = new_zero_table(state, k + 1)
        if state.arena.failed:
            return NO_MEMORY
        copy_to_padded(centroids.discriminant, k + 1, k, state.discriminant, width)
    return OK
