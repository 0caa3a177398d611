# Step 1 for new rows, read straight from the caller's matrix.

cdef struct Prediction:
    const Matrix* matrix
    const Partition* partition
    const Vocabulary* vocabulary
    const Centroids* centroids
    const Assignment* out
    Reader* readers
    int64_t task_rows
    int width
    float* offset
    float* log_prior
    float* side
    float* scratch


cdef double row_constant(const Prediction* work, const int32_t* features, const float* weights,
                         int64_t length) noexcept nogil:
    """The part of a row's KL that is the same for every cluster."""
    cdef float[STORED_LANES] ratios
    cdef int64_t first, i, count
    cdef double total = 0
    for first from 0 <= first < length by FLOAT_LANES:
        count = min(<int64_t>FLOAT_LANES, length - first)
        for i in range(FLOAT_LANES):
            ratios[i] = weights[first + i] / work.vocabulary.feature_mass[features[first + i]] if i < count else 1
        f_store(ratios, f_log(f_max(f_load(ratios), f_splat(1e-30))))
        for i in range(count):
            total += weights[first + i] * (ratios[i] + work.centroids.log_norm[features[first + i]])
    return total


cdef void predict_task(void* job, int64_t index, int thread) noexcept nogil:
    cdef Prediction* work = <Prediction*>job
    cdef Reader* reader = work.readers + thread
    cdef const Assignment* out = work.out
    cdef int k = work.centroids.n_clusters, width = work.width, c
    cdef float* scores = work.scratch + thread * (width + 16)
    cdef float* weights = NULL
    cdef int64_t first = index * work.task_rows, row, length, place
    cdef double constant
    cdef float peak
    for row in range(first, min(first + work.task_rows, work.matrix.n_rows)):
        length = read_row(reader, row)
        if length:
            weights = <float*>(reader.own_columns + reader.capacity)
            damp_counts(reader, length, work.vocabulary.log_counts, weights)
            length = weigh_row(work.vocabulary, reader.columns, length, reader.own_columns, weights)
        if length == 0:
            write_prior(out, row, work.centroids.share, k)
            if out.divergence != NULL:
                memset(out.divergence + row * k, 0, k * sizeof(double))
            continue
        sum_one_run(reader.own_columns, <const float*>weights, length, <const float*>work.centroids.table,
                    padded(k, STORED_LANES), scores, width)
        add_row(scores, work.offset, 1, width)
        if out.divergence != NULL:
            constant = row_constant(work, reader.own_columns, weights, length)
            for c in range(k):
                out.divergence[row * k + c] = max(constant - scores[c], 0.0)
        if work.side != NULL:
            for place in range(first_share(work.partition, row), first_share(work.partition, row + 1)):
                add_row(scores, work.side + <int64_t>subset_at(work.partition, place) * width,
                        share_at(work.partition, place), width)
        log_odds(scores, 1, <float>min(work.centroids.beta, HIGHEST_BETA), work.log_prior, scores, width)
        exponentiate(scores, scores, width)
        # The same roundings as in a fit, so that its rows get their own labels back.
        peak = 1 / row_total(scores, width)
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(scores + c, f_mul(f_load(scores + c), f_splat(peak)))
        write_answer(out, row, scores, k)


cdef Status predict_rows(const Matrix* matrix, const Partition* partition, const Vocabulary* vocabulary,
                         const Centroids* centroids, const Assignment* out, int n_threads,
                         int64_t* bad_row) noexcept nogil:
    cdef Status status = check_matrix(matrix, bad_row)
    cdef Arena arena = new_arena()
    cdef Prediction work
    cdef int k = centroids.n_clusters, width = padded(k, FLOAT_LANES), c
    cdef int64_t n_sides = partition.n_subsets if partition != NULL and centroids.side != NULL else 0, subset
    if status != OK:
        return status
    if not partition_fits(partition, matrix.n_rows):
        return BAD_ARGUMENT
    work.offset = <float*>allocate_zeros(&arena, (2 + n_sides + n_threads) * (width + 16), sizeof(float))
    if arena.failed:
        return NO_MEMORY
    work.matrix, work.partition, work.vocabulary, work.centroids = matrix, partition, vocabulary, centroids
    work.out, work.width, work.log_prior = out, width, work.offset + width
    work.side = work.offset + 2 * width if n_sides else NULL
    work.scratch = work.offset + (2 + n_sides) * (width + 16)
    for c in range(k):
        work.offset[c], work.log_prior[c] = <float>centroids.offset[c], <float>centroids.log_prior[c]
        for subset in range(n_sides):
            work.side[subset * width + c] = <float>centroids.side[subset * k + c]
    for c in range(k, width):
        work.log_prior[c] = PADDING_IN_PRIOR
    work.task_rows = rows_per_task(matrix.n_rows, offset_of(matrix, matrix.n_rows))
    work.readers = open_readers(matrix, CANONICAL, n_threads)
    if work.readers != NULL:
        run_tasks(predict_task, &work, ceil_div(matrix.n_rows, work.task_rows), n_threads)
    free_arena(&arena)
    return close_readers(work.readers, n_threads, bad_row)
