# Step 1 for new rows, which are read straight from the caller's matrix.
#
# A row goes through the same roundings as in a fit, so that the rows of a fit get their
# own labels back.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, common/rows.pxi,
#     cluster/structs.pxi, cluster/weighting.pxi, cluster/subsets.pxi,
#     cluster/state.pxi, cluster/transfer.pxi, cluster/row_pass.pxi
# Provides: predict_rows

cdef struct Prediction:
    # What the tasks of `predict_rows` share. The first five are its arguments.
    const Matrix* matrix
    const Partition* partition
    const Vocabulary* vocabulary
    const Centroids* centroids
    const Assignment* out
    Reader* readers    # [threads]
    int64_t task_rows  # rows in a task
    int width          # k, padded to whole vectors
    float* offset      # [width] as in State
    float* log_prior   # [width] as in State
    float* side        # [subsets x width] as in State, or NULL
    float* discriminant  # [(k + 1) x width] as in State, or NULL
    float* scores      # scratch: two rows for each thread, `thread_stride` apart


cdef double divergence_constant(
    const Prediction* work,   # IN
    const int32_t* features,  # IN [length]
    const float* weights,     # IN [length] p(y|x)
    int64_t length,
) noexcept nogil:
    """Return the part of a row's KL that is the same for every cluster.

    It is the sum over y of p(y|x) (log(p(y|x) / p(y)) + log_norm[y]).
    """
    cdef const float* feature_mass = work.vocabulary.feature_mass
    cdef const float* log_norm = work.centroids.log_norm
    cdef lanes lowest = f_splat(<float>TINY)
    cdef float[STORED_LANES] ratios, log_ratios  # one vector, in any build
    cdef double total = 0
    cdef int64_t first, count, i
    for first from 0 <= first < length by FLOAT_LANES:
        count = min(<int64_t>FLOAT_LANES, length - first)
        for i in range(FLOAT_LANES):
            if i < count:
                ratios[i] = weights[first + i] / feature_mass[features[first + i]]
            else:
                ratios[i] = 1
        f_store(log_ratios, f_log(f_max(f_load(ratios), lowest)))
        for i in range(count):
            total += weights[first + i] * (
                log_ratios[i] + log_norm[features[first + i]]
            )
    return total


cdef double mean_log_norm(
    const Centroids* centroids,  # IN
    const int32_t* features,     # IN [length]
    const float* weights,        # IN [length] p(y|x)
    int64_t length,
) noexcept nogil:
    """Return what to subtract from a row's scores to get its mean log lifts."""
    cdef double total = 0
    cdef int64_t i
    for i in range(length):
        total += weights[i] * centroids.log_norm[features[i]]
    return total


cdef double share_in_features(
    const Vocabulary* vocabulary,  # IN
    const int32_t* columns,        # IN [length]
    const float* counts,           # IN [length] damped
    int64_t length,
) noexcept nogil:
    """Return the share of a row's damped counts that lies in the features."""
    cdef double total = 0
    cdef double known = 0
    cdef int64_t i
    for i in range(length):
        total += counts[i]
        known += counts[i] * (vocabulary.feature_of[columns[i]] >= 0)  # no branch
    return known / max(total, TINY)


cdef inline int64_t read_distribution(
    Reader* reader,  # IN/OUT: `own_columns` gets the features, `own_weights` p(y|x)
    const Vocabulary* vocabulary,  # IN
    int64_t row,
    double* known_share,  # OUT [input rows] one item, as in Assignment; or NULL
) noexcept nogil:
    """Read a row as p(y|x), and return how many features it has."""
    cdef int64_t length = read_row(reader, row)
    if length:
        damp_counts(reader, length, vocabulary.damping, reader.own_weights)
    if known_share != NULL:
        known_share[row] = share_in_features(
            vocabulary, reader.columns, reader.own_weights, length
        )
    return weigh_row(
        vocabulary, reader.columns, length, reader.own_columns, reader.own_weights
    )


cdef inline void add_side(
    const Prediction* work,  # IN
    int64_t row,
    float* scores,           # IN/OUT [width]
) noexcept nogil:
    """Add to a row's scores the side terms of its subsets, each times p(w|x)."""
    cdef const Partition* partition = work.partition
    cdef const float* side
    cdef int64_t place
    for place in range(first_share(partition, row), first_share(partition, row + 1)):
        side = work.side + <int64_t>subset_at(partition, place) * work.width
        add_row(scores, side, share_at(partition, place), work.width)


cdef inline void predict_row(
    const Prediction* work,  # IN, apart from one row of the arrays of `out`
    Reader* reader,          # IN/OUT
    int64_t row,
    float* scores,           # SCRATCH [2 x width]
) noexcept nogil:
    """Read one row, score it, and write the answers that are wanted."""
    cdef const Centroids* centroids = work.centroids
    cdef const Assignment* out = work.out
    cdef int k = centroids.n_clusters
    cdef int width = work.width
    cdef int64_t length = read_distribution(
        reader, work.vocabulary, row, out.known_share
    )
    cdef double constant
    cdef int c
    if length == 0:
        write_prior(out, row, centroids.share, k)
        if out.divergence != NULL:
            memset(out.divergence + row * k, 0, k * sizeof(double))
        if out.log_lift != NULL:
            memset(out.log_lift + row * k, 0, k * sizeof(double))
        return

    cdef const int32_t* features = reader.own_columns
    cdef const float* weights = reader.own_weights
    cdef const float* table = centroids.table
    cdef int stride = padded(k, STORED_LANES)
    sum_one_run(features, weights, length, table, stride, scores, width)
    add_row(scores, work.offset, 1, width)
    if out.divergence != NULL:
        constant = divergence_constant(work, features, weights, length)
        for c in range(k):
            # Rounding can take the difference just below zero.
            out.divergence[row * k + c] = max(constant - scores[c], 0.0)
    if out.log_lift != NULL:
        constant = mean_log_norm(centroids, features, weights, length)
        for c in range(k):
            out.log_lift[row * k + c] = scores[c] - constant
    if work.side != NULL:
        add_side(work, row, scores)
    cdef float precision
    if work.discriminant != NULL:
        precision = row_precision(weights, length)
        discriminate(scores, precision, work.discriminant, k, scores + width, width)
        scores += width

    # The softmax, in place.
    cdef float beta = <float>min(centroids.beta, HIGHEST_BETA)
    log_odds(scores, 1, beta, work.log_prior, scores, width)
    exponentiate(scores, scores, width)
    scale_row(scores, 1 / row_total(scores, width), width)
    write_answer(out, row, scores, k)


cdef void predict_rows_task(
    void* job,  # IN/OUT: a Prediction
    int64_t index,
    int thread,
) noexcept nogil:
    """Answer for one task's rows."""
    cdef const Prediction* work = <Prediction*>job
    cdef int64_t stride = thread_stride(2 * work.width, sizeof(float))
    cdef float* scores = work.scores + thread * stride
    cdef int64_t first = index * work.task_rows
    cdef int64_t row
    for row in range(first, min(first + work.task_rows, work.matrix.n_rows)):
        predict_row(work, work.readers + thread, row, scores)


cdef Status pad_centroids(
    Prediction* work,  # IN/OUT: sets `offset`, `log_prior`, `side` and `discriminant`
    Arena* arena,      # IN/OUT: owns them
) noexcept nogil:
    """Copy the centroids' small arrays into the form that a fit has them in."""
    cdef const Centroids* centroids = work.centroids
    cdef int k = centroids.n_clusters
    cdef int width = work.width
    cdef int64_t n_subsets = 0
    cdef int c
    work.offset = <float*>allocate_zeros(arena, width, sizeof(float))
    work.log_prior = <float*>allocate(arena, width, sizeof(float))
    work.side = work.discriminant = NULL
    if centroids.discriminant != NULL:
        work.discriminant = <float*>allocate_zeros(
            arena, (k + 1) * width, sizeof(float)
        )
    if work.partition != NULL and centroids.side != NULL:
        n_subsets = work.partition.n_subsets
        work.side = <float*>allocate_zeros(arena, n_subsets * width, sizeof(float))
    if arena.failed:
        return NO_MEMORY
    copy_to_padded(centroids.offset, 1, k, work.offset, width)
    copy_to_padded(centroids.log_prior, 1, k, work.log_prior, width)
    for c in range(k, width):
        work.log_prior[c] = PADDING_IN_PRIOR
    if work.discriminant != NULL:
        copy_to_padded(centroids.discriminant, k + 1, k, work.discriminant, width)
    if work.side != NULL:
        copy_to_padded(centroids.side, n_subsets, k, work.side, width)
    return OK


cdef Status predict_rows(
    const Matrix* matrix,          # IN
    const Partition* partition,    # IN, or NULL; used only for side information
    const Vocabulary* vocabulary,  # IN
    const Centroids* centroids,    # IN
    const Assignment* out,         # OUT: the arrays that it points to
    int n_threads,
    int64_t* bad_row,              # OUT, on BAD_ROW
) noexcept nogil:
    """Assign the rows of a matrix to fitted centroids."""
    cdef Status status = check_matrix(matrix, bad_row)
    if status != OK:
        return status
    if not partition_is_valid(partition, matrix.n_rows):
        return BAD_ARGUMENT

    cdef Arena arena = new_arena()
    cdef Prediction work
    work.matrix = matrix
    work.partition = partition
    work.vocabulary = vocabulary
    work.centroids = centroids
    work.out = out
    work.task_rows = rows_per_task(matrix.n_rows, count_stored(matrix))
    work.width = padded(centroids.n_clusters, FLOAT_LANES)
    work.scores = <float*>allocate(
        &arena, n_threads * thread_stride(2 * work.width, sizeof(float)), sizeof(float)
    )
    cdef int64_t n_tasks = ceil_div(matrix.n_rows, work.task_rows)
    status = pad_centroids(&work, &arena)
    if status == OK:
        work.readers = open_readers(matrix, CANONICAL, n_threads)
        if work.readers != NULL:
            run_tasks(predict_rows_task, &work, n_tasks, n_threads)
        status = close_readers(work.readers, n_threads, bad_row)
    free_arena(&arena)
    return status
