# Naive Bayes: a row's log-likelihood under every class, and what follows from it.
#
# Rows are scored a batch at a time, so no rows x classes table is made unless the
# caller asks for one. `Likelihood` in _types.pxd gives the formula. The features that
# it calls *stiff* are called *centred* here, after the way that they are scored.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, common/rows.pxi,
#     bayes/events.pxi
# Provides: STORED_DOUBLES, score_classes

cdef enum:
    STORED_DOUBLES = 4  # the caller's tables are padded for the widest build

    # The rest are empirical.
    # A batch is large enough to share fixed costs, and small enough to stay in cache.
    MAX_BATCH_ROWS = 64
    MAX_BATCH_SCORES = 1024
    # The time that scoring takes, for sharing it out.
    SCORED_ROW_COST = 8    # starting on a row takes about as long as this many entries
    CLASSES_PER_READ = 16  # reading an entry takes as long as scoring this many classes
    # Dropping the zeros of a dense row takes a pass of its own. It pays only when there
    # are more classes than this, and while the row is sparse enough.
    FEW_CLASSES = 4
    SPARSE_PERCENT = 40

# Odds below SMALLEST_ODDS become exactly 0, and never subnormal. The log odds are first
# raised to LOWEST_LOG_ODDS, which is just under its logarithm and safe for `d_exp`.
cdef double SMALLEST_ODDS = 1e-295
cdef double LOWEST_LOG_ODDS = -680


cdef struct ClassScoring:
    # What the tasks of `score_classes` share. The first four are its arguments.
    const Matrix* matrix
    const Likelihood* likelihoods
    int n_likelihoods
    const Scores* out
    Reader* readers         # [threads]
    int width               # the number of classes, padded to whole vectors
    int64_t task_rows       # rows in a task
    int64_t batch_rows      # rows in a batch
    # Scratch for all the threads; see Scorer.
    double* joint           # [threads x batch_stride]
    double* terms           # [threads x batch_stride]
    double* centred_values  # [threads x centred_stride]
    int64_t batch_stride
    int64_t centred_stride


cdef struct Scorer:
    # One thread's part of a ClassScoring.
    Reader* reader
    int width  # as in ClassScoring
    double* joint  # [batch_rows x width] the log-likelihoods so far
    double* terms  # [batch_rows x width] a term on its way to `joint`, or a row's odds
    double* centred_values  # [1 + centred features] see `add_centred_terms`


cdef void add_centred_terms(
    const Likelihood* model,  # IN
    const Scorer* scorer,     # IN: its reader holds the row; its scratch is overwritten
    int64_t length,
    double* joint,            # IN/OUT [width]
) noexcept nogil:
    """Add curvature * (value - centre)^2 for each measurement that is far from zero.

    The square is not expanded for these features, so their zeros must be scored too.
    """
    cdef const Reader* reader = scorer.reader
    cdef int64_t n_centred = model.n_stiff
    cdef int64_t stride = padded(model.n_classes, STORED_DOUBLES)
    # Every other feature has the place -1, and lands on a slot that is never read.
    cdef double* values = scorer.centred_values + 1
    cdef const double* centres
    cdef const double* curvatures
    cdef lanes total, deviation
    cdef int64_t i
    cdef int c
    memset(values, 0, n_centred * sizeof(double))
    for i in range(length):
        values[model.stiff_of[reader.columns[i]]] = reader.values[i]
    for c from 0 <= c < scorer.width by DOUBLE_LANES:
        total = f_load(joint + c)
        for i in range(n_centred):
            centres = model.stiff + 2 * i * stride
            curvatures = centres + stride
            deviation = d_sub(d_splat(values[i]), f_load(centres + c))
            total = d_fma(d_mul(deviation, deviation), f_load(curvatures + c), total)
        f_store(joint + c, total)


cdef inline double exposure_of(
    const Likelihood* model,  # IN
    int64_t row,
    const double* values,     # IN [length] the row's values
    int64_t length,
) noexcept nogil:
    """Return the exposure that the caller gave a row, or else the row's total."""
    cdef double total = 0
    cdef int64_t i
    if model.exposure != NULL:
        return model.exposure[row]
    for i in range(length):
        total += values[i]
    return total


cdef int64_t add_row_likelihood(
    const Likelihood* model,  # IN
    const Scorer* scorer,     # IN: its reader and its scratch are overwritten
    int64_t row,
    bint skip_zeros,
    double* joint,            # IN/OUT [width]
) noexcept nogil:
    """Add one row's log-likelihoods, all but the bias. Return the entries scored."""
    cdef Reader* reader = scorer.reader
    cdef int64_t length = read_events(reader, &model.reading, row, skip_zeros)
    cdef const int32_t* features = reader.columns
    cdef const double* values = reader.values
    cdef double* squares = reader.own_values
    cdef double* term = scorer.terms
    cdef int width = scorer.width
    cdef int64_t table_width = padded(model.n_classes, STORED_DOUBLES)
    # A measurement has two rows of the table: for its value, and for its square.
    cdef bint has_squares = model.reading.event == MEASUREMENTS
    cdef int64_t stride = 2 * table_width if has_squares else table_width
    cdef int64_t i
    sum_one_run(features, values, length, model.table, stride, term, width)
    add_doubles(joint, term, 1, width)
    if model.rate != NULL:
        add_doubles(joint, model.rate, -exposure_of(model, row, values, length), width)
    if has_squares:
        if model.n_stiff:
            add_centred_terms(model, scorer, length, joint)
        for i in range(length):
            squares[i] = values[i] * values[i]  # last, as it may overwrite the values
        sum_one_run[double](
            features, squares, length, model.table + table_width, stride, term, width
        )
        add_doubles(joint, term, 1, width)
    return length


cdef inline bint add_likelihoods_together(
    const Likelihood* model,  # IN
    const Scorer* scorer,     # IN: adds to its `joint`
    int64_t first,
    int64_t count,
) noexcept nogil:
    """Score a batch of short rows of plain counts as one product. False if not such."""
    cdef Reader* reader = scorer.reader
    cdef int64_t[MAX_BATCH_ROWS + 1] bounds
    if needs_of(&model.reading) != ANY_ORDER or model.rate != NULL:
        return False
    if not read_together(reader, first, count, bounds):
        return False
    cdef Runs rows = Runs(
        starts=&bounds[0],
        ends=&bounds[1],
        ids=<int32_t*>reader.columns,
        weights=<float*>reader.values,  # `sum_rows` reads them as doubles
    )
    cdef int64_t stride = padded(model.n_classes, STORED_DOUBLES)
    sum_rows(&rows, 0, count, model.table, stride, scorer.terms, scorer.width)
    add_doubles(scorer.joint, scorer.terms, 1, <int>(count * scorer.width))
    return True


cdef void add_batch_likelihoods(
    const Likelihood* model,  # IN
    const Scorer* scorer,     # IN: adds to its `joint`
    int64_t first,
    int64_t count,
) noexcept nogil:
    """Add one model's log-likelihoods for a batch of rows."""
    cdef const Matrix* matrix = scorer.reader.matrix
    cdef int width = scorer.width
    cdef int64_t i, length
    for i in range(count):
        add_doubles(scorer.joint + i * width, model.bias, 1, width)
    if add_likelihoods_together(model, scorer, first, count):
        return
    # Dense rows of counts are often mostly zeros. They are taken to be so until a row
    # of the batch shows otherwise.
    cdef bint skip_zeros = (
        matrix.offsets == NULL and model.reading.event == COUNTS and width > FEW_CLASSES
    )
    for i in range(count):
        length = add_row_likelihood(
            model, scorer, first + i, skip_zeros, scorer.joint + i * width
        )
        if 100 * length >= SPARSE_PERCENT * matrix.n_columns:
            skip_zeros = False


cdef inline double find_odds(
    const double* joint,  # IN [width]
    double top,           # the largest of them
    double* odds,         # OUT [width]
    int n_classes,
    int width,
) noexcept nogil:
    """Write exp(joint - top), and return its sum over the classes."""
    cdef lanes lowest_log = d_splat(LOWEST_LOG_ODDS)
    cdef lanes smallest = d_splat(SMALLEST_ODDS)
    cdef double total = 0
    cdef lanes logs
    cdef int c
    for c from 0 <= c < width by DOUBLE_LANES:
        logs = d_max(d_sub(f_load(joint + c), d_splat(top)), lowest_log)
        f_store(odds + c, d_max(d_sub(d_exp(logs), smallest), d_splat(0)))
    for c in range(n_classes):
        total += odds[c]
    return total


cdef inline bint answer_row(
    const Scores* out,  # OUT: one row of the arrays that it points to
    int64_t row,
    double* joint,      # IN/OUT [width] the log-likelihoods; the log prior is added
    double* odds,       # SCRATCH [width]
    int width,
) noexcept nogil:
    """Turn a row's log-likelihoods into the answer wanted. False if they overflowed."""
    cdef int n_classes = out.n_classes
    cdef double scale, log_total
    cdef int c
    for c in range(n_classes):
        joint[c] += out.log_prior[c]
    cdef int best = position_of_largest(<const double*>joint, n_classes)
    cdef double top = joint[best]
    if out.labels != NULL:
        out.labels[row] = best
    if out.out == NULL:
        return isfinite(top)

    cdef double* target = out.out + row * n_classes
    if out.answer == JOINT:
        memcpy(target, joint, n_classes * sizeof(double))
    elif out.answer == POSTERIOR:
        scale = 1 / find_odds(joint, top, odds, n_classes, width)
        for c in range(n_classes):
            target[c] = odds[c] * scale
    else:
        log_total = log(find_odds(joint, top, odds, n_classes, width))
        for c in range(n_classes):
            target[c] = joint[c] - top - log_total
    return isfinite(top)


cdef inline void score_batch(
    const ClassScoring* work,  # IN, apart from these rows of the arrays of `out`
    const Scorer* scorer,      # IN: its reader and its scratch are overwritten
    int64_t first,
    int64_t count,
) noexcept nogil:
    """Add up all the log-likelihoods of a batch of rows, and write their answers."""
    cdef const Scores* out = work.out
    cdef int width = scorer.width
    cdef double* joint = scorer.joint
    cdef int64_t i
    memset(joint, 0, count * width * sizeof(double))
    if out.start != NULL:
        for i in range(count):
            memcpy(
                joint + i * width,
                out.start + (first + i) * out.n_classes,
                out.n_classes * sizeof(double),
            )
    for i in range(work.n_likelihoods):
        add_batch_likelihoods(work.likelihoods + i, scorer, first, count)
    for i in range(count):
        if not answer_row(out, first + i, joint + i * width, scorer.terms, width):
            refuse_row(scorer.reader, first + i, BAD_ROW)


cdef void score_classes_task(
    void* job,  # IN/OUT: a ClassScoring
    int64_t index,
    int thread,
) noexcept nogil:
    """Answer for one task's rows."""
    cdef const ClassScoring* work = <ClassScoring*>job
    cdef Scorer scorer = Scorer(
        reader=work.readers + thread,
        width=work.width,
        joint=work.joint + thread * work.batch_stride,
        terms=work.terms + thread * work.batch_stride,
        centred_values=work.centred_values + thread * work.centred_stride,
    )
    cdef int64_t start = index * work.task_rows
    cdef int64_t end = min(start + work.task_rows, work.matrix.n_rows)
    cdef int64_t first
    for first from start <= first < end by work.batch_rows:
        score_batch(work, &scorer, first, min(work.batch_rows, end - first))


cdef int64_t plan_scoring(
    ClassScoring* work,  # IN/OUT: sets `width`, `task_rows` and `batch_rows`
) noexcept nogil:
    """Cut the rows into tasks and batches, and return the number of tasks."""
    cdef int64_t n_rows = work.matrix.n_rows
    cdef int64_t n_entries = count_stored(work.matrix) + SCORED_ROW_COST * n_rows
    work.width = padded(work.out.n_classes, DOUBLE_LANES)
    work.task_rows = rows_per_task(
        n_rows, n_entries * (work.width + CLASSES_PER_READ) // CLASSES_PER_READ
    )
    work.batch_rows = clamp(MAX_BATCH_SCORES // work.width, 1, MAX_BATCH_ROWS)
    return ceil_div(n_rows, work.task_rows)


cdef Status allocate_scorers(
    ClassScoring* work,  # IN/OUT: sets the scratch and its strides
    Arena* arena,        # IN/OUT: owns the scratch
    int n_threads,
) noexcept nogil:
    """Give each thread room for a batch."""
    cdef int64_t most_centred = 0
    cdef int index
    for index in range(work.n_likelihoods):
        most_centred = max(most_centred, work.likelihoods[index].n_stiff)
    work.batch_stride = thread_stride(work.batch_rows * work.width, sizeof(double))
    work.centred_stride = thread_stride(1 + most_centred, sizeof(double))
    work.joint = <double*>allocate(arena, n_threads * work.batch_stride, sizeof(double))
    work.terms = <double*>allocate(arena, n_threads * work.batch_stride, sizeof(double))
    work.centred_values = <double*>allocate(
        arena, n_threads * work.centred_stride, sizeof(double)
    )
    return NO_MEMORY if arena.failed else OK


cdef Status score_classes(
    const Matrix* matrix,           # IN
    const Likelihood* likelihoods,  # IN [n_likelihoods]
    int n_likelihoods,
    const Scores* out,              # IN, and OUT for its arrays `out` and `labels`
    int n_threads,
    int64_t* bad_row,               # OUT, on BAD_ROW
) noexcept nogil:
    """Add up the log-likelihoods of every row, and write the answer."""
    cdef Status status = check_matrix(matrix, bad_row)
    cdef int index
    if status != OK:
        return status
    if out.n_classes < 1:
        return BAD_ARGUMENT
    for index in range(n_likelihoods):
        if likelihoods[index].n_classes != out.n_classes:
            return BAD_ARGUMENT
        if not reading_matches(&likelihoods[index].reading, matrix):
            return BAD_ARGUMENT

    cdef Arena arena = new_arena()
    cdef ClassScoring work
    work.matrix = matrix
    work.likelihoods = likelihoods
    work.n_likelihoods = n_likelihoods
    work.out = out
    cdef int64_t n_tasks = plan_scoring(&work)
    n_threads = <int>clamp(n_tasks, 1, n_threads)
    status = allocate_scorers(&work, &arena, n_threads)
    if status == OK:
        # `read_events` sets the needs anew for each likelihood.
        work.readers = open_readers(matrix, ANY_ORDER, n_threads)
        if work.readers != NULL:
            run_tasks(score_classes_task, &work, n_tasks, n_threads)
        status = close_readers(work.readers, n_threads, bad_row)
    free_arena(&arena)
    return status
