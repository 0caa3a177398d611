# Naive Bayes: a row's log-likelihood under every class, and what follows from it.

cdef enum:
    STORED_DOUBLES = 4


cdef struct ClassScoring:
    const Matrix* matrix
    const Likelihood* likelihoods
    int n_likelihoods
    const Scores* out
    Reader* readers
    int64_t task_rows
    int64_t batch_rows
    int n_classes
    int width
    double* scratch
    int64_t scratch_size


cdef inline void add_doubles(double* total, const double* row, double weight, int width) noexcept nogil:
    cdef int c
    for c from 0 <= c < width by DOUBLE_LANES:
        f_store(total + c, d_fma(d_splat(weight), f_load(row + c), f_load(total + c)))


cdef void add_stiff(const Likelihood* model, const Reader* reader, int64_t length, double* total,
                    double* values, int width) noexcept nogil:
    cdef int64_t i, stride = padded(model.n_classes, STORED_DOUBLES)
    cdef lanes gap, sum
    cdef int c
    memset(values, 0, (model.n_stiff + 1) * sizeof(double))
    for i in range(length):
        values[model.stiff_of[reader.columns[i]] + 1] = reader.values[i]
    for c from 0 <= c < width by DOUBLE_LANES:
        sum = f_load(total + c)
        for i in range(model.n_stiff):
            gap = d_sub(d_splat(values[i + 1]), f_load(model.stiff + 2 * i * stride + c))
            sum = d_fma(d_mul(gap, gap), f_load(model.stiff + (2 * i + 1) * stride + c), sum)
        f_store(total + c, sum)


cdef int64_t add_likelihood(const Likelihood* model, Reader* reader, int64_t row, bint skip_zeros, double* total,
                            double* part, int width) noexcept nogil:
    """Return how many entries were scored."""
    cdef int64_t length = read_events(reader, &model.reading, row, skip_zeros), i
    cdef int64_t stride = padded(model.n_classes, STORED_DOUBLES)
    cdef bint squares = model.reading.event == MEASUREMENTS
    cdef const double* values = reader.values
    cdef double* out = reader.own_values
    cdef double exposure = 0
    sum_one_run(reader.columns, values, length, model.table, stride << squares, part, width)
    add_doubles(total, part, 1, width)
    if model.rate != NULL:
        for i in range(length if model.exposure == NULL else 0):
            exposure += values[i]
        add_doubles(total, model.rate, -(exposure if model.exposure == NULL else model.exposure[row]), width)
    if squares:
        if model.n_stiff:
            add_stiff(model, reader, length, total, part, width)
        for i in range(length):
            out[i] = values[i] * values[i]
        sum_one_run(reader.columns, <const double*>out, length, model.table + stride, 2 * stride, part, width)
        add_doubles(total, part, 1, width)
    return length


cdef void add_likelihoods(const Likelihood* model, Reader* reader, int64_t first, int64_t count, double* totals,
                          double* parts, int width) noexcept nogil:
    cdef int64_t[BATCH + 1] bounds
    cdef int64_t row, length
    cdef Runs runs
    for row in range(count):
        add_doubles(totals + row * width, model.bias, 1, width)
    if needs_of(&model.reading) == ANY_ORDER and model.rate == NULL and read_together(reader, first, count, bounds):
        runs = Runs(&bounds[0], &bounds[1], <int32_t*>reader.columns, <float*>reader.values)
        sum_rows(&runs, 0, count, model.table, padded(model.n_classes, STORED_DOUBLES), parts, width)
        add_doubles(totals, parts, 1, <int>(count * width))
        return
    # Dense rows of counts are often mostly zeros, and then it pays to drop them.
    cdef bint skip_zeros = reader.matrix.offsets == NULL and model.reading.event == COUNTS and width > 4
    for row in range(count):
        length = add_likelihood(model, reader, first + row, skip_zeros, totals + row * width, parts, width)
        skip_zeros &= 5 * length < 2 * reader.matrix.n_columns


cdef inline bint answer_row(const Scores* out, int64_t row, double* joint, double* odds, int n_classes,
                            int width) noexcept nogil:
    """Turn log-likelihoods into the answer wanted. False if they overflowed."""
    cdef double* target = out.out + row * n_classes if out.out != NULL else NULL
    cdef double total = 0, top
    cdef int c, best
    for c in range(n_classes):
        joint[c] += out.log_prior[c]
    best = position_of_largest(<const double*>joint, n_classes)
    top = joint[best]
    if out.labels != NULL:
        out.labels[row] = best
    if target == NULL or out.answer == JOINT:
        if target != NULL:
            memcpy(target, joint, n_classes * sizeof(double))
        return isfinite(top)
    for c from 0 <= c < width by DOUBLE_LANES:
        # Odds under 1e-295 become exactly 0, and never subnormal.
        f_store(odds + c, d_max(d_sub(d_exp(d_max(d_sub(f_load(joint + c), d_splat(top)), d_splat(-680))),
                                      d_splat(1e-295)), d_splat(0)))
    for c in range(n_classes):
        total += odds[c]
    total = 1 / total if out.answer == POSTERIOR else log(total)
    for c in range(n_classes):
        target[c] = odds[c] * total if out.answer == POSTERIOR else joint[c] - top - total
    return isfinite(top)


cdef void score_classes_task(void* job, int64_t index, int thread) noexcept nogil:
    cdef ClassScoring* work = <ClassScoring*>job
    cdef Reader* reader = work.readers + thread
    cdef int width = work.width, part
    cdef double* joint = work.scratch + thread * work.scratch_size
    cdef double* spare = joint + work.batch_rows * width
    cdef int64_t start = index * work.task_rows, end = min(start + work.task_rows, work.matrix.n_rows)
    cdef int64_t first, count, row
    for first from start <= first < end by work.batch_rows:
        count = min(work.batch_rows, end - first)
        memset(joint, 0, count * width * sizeof(double))
        for row in range(count if work.out.start != NULL else 0):
            memcpy(joint + row * width, work.out.start + (first + row) * work.n_classes,
                   work.n_classes * sizeof(double))
        for part in range(work.n_likelihoods):
            add_likelihoods(work.likelihoods + part, reader, first, count, joint, spare, width)
        for row in range(count):
            if not answer_row(work.out, first + row, joint + row * width, spare, work.n_classes, width):
                refuse(reader, first + row, BAD_ROW)


cdef Status score_classes(const Matrix* matrix, const Likelihood* likelihoods, int n_likelihoods,
                          const Scores* out, int n_threads, int64_t* bad_row) noexcept nogil:
    """Add up the likelihoods of every row, and write the answer. No rows x classes array is made."""
    cdef Status status = check_matrix(matrix, bad_row)
    cdef ClassScoring work
    cdef int64_t n_stiff = 0, n_tasks
    cdef int part
    if status != OK:
        return status
    if out.n_classes < 1:
        return BAD_ARGUMENT
    for part in range(n_likelihoods):
        n_stiff = max(n_stiff, likelihoods[part].n_stiff)
        if likelihoods[part].n_classes != out.n_classes or (
                likelihoods[part].reading.feature_of == NULL
                and likelihoods[part].reading.n_features != matrix.n_columns):
            return BAD_ARGUMENT
    work.matrix, work.likelihoods, work.n_likelihoods, work.out = matrix, likelihoods, n_likelihoods, out
    work.n_classes, work.width = out.n_classes, padded(out.n_classes, DOUBLE_LANES)
    work.task_rows = rows_per_task(
        matrix.n_rows, (offset_of(matrix, matrix.n_rows) + 8 * matrix.n_rows) * (work.width + 16) // 16)
    n_tasks = ceil_div(matrix.n_rows, work.task_rows)
    n_threads = <int>clamp(n_tasks, 1, n_threads)
    work.batch_rows = clamp(1024 // work.width, 1, BATCH)
    work.scratch_size = (2 * work.batch_rows * work.width + n_stiff + 24) // 8 * 8
    work.scratch = <double*>aligned_new(n_threads * work.scratch_size * sizeof(double))
    if work.scratch == NULL:
        return NO_MEMORY
    work.readers = open_readers(matrix, 0, n_threads)
    run_tasks(score_classes_task, &work, n_tasks * (work.readers != NULL), n_threads)
    aligned_delete(work.scratch)
    return close_readers(work.readers, n_threads, bad_row)
