# From a Matrix and its subsets to a Problem. `fill_problem` lists the steps.
#
# Needs: common/platform.pxi, common/runs.pxi, common/rows.pxi, cluster/structs.pxi,
#     cluster/weighting.pxi, cluster/subsets.pxi, cluster/folds.pxi,
#     cluster/feature_choice.pxi, cluster/blocks.pxi, cluster/panels.pxi,
#     cluster/smoothing.pxi
# Provides: finish_problem, prepare_problem, free_problem

cdef struct Loading:
    # What the tasks of `load_rows` share.
    Problem* problem
    const Matrix* matrix
    const double* weights  # [input rows], or NULL
    Reader* readers        # [threads]
    int64_t task_rows      # input rows in a task


cdef void load_rows_task(
    void* job,  # IN/OUT: a Loading
    int64_t index,
    int thread,
) noexcept nogil:
    """Copy one task's input rows."""
    cdef Loading* work = <Loading*>job
    cdef Reader* reader = work.readers + thread
    cdef Runs rows = work.problem.rows
    cdef int64_t first = index * work.task_rows
    cdef int64_t end = min(first + work.task_rows, work.matrix.n_rows)
    # Reading never lengthens a row, so each task can start where its input does.
    cdef int64_t place = offset_of(work.matrix, first)
    cdef int64_t row, length
    for row in range(first, end):
        length = read_row(reader, row)
        if work.weights != NULL and not <float>work.weights[row] > 0:
            length = 0
        if length:
            memcpy(rows.ids + place, reader.columns, length * sizeof(int32_t))
            damp_counts(reader, length, work.problem.damping, rows.weights + place)
        rows.starts[row], rows.ends[row] = place, place + length
        place += length


cdef Status load_rows(
    Problem* problem,  # IN/OUT: `rows` gets each input row's columns and damped counts
    const Matrix* matrix,  # IN
    const double* weights,  # IN [input rows], or NULL
    int64_t task_rows,
    int n_threads,
    int64_t* bad_row,  # OUT, on BAD_ROW
) noexcept nogil:
    """Check and copy the matrix. A row without weight is checked, but left empty."""
    problem.rows = allocate_runs(&problem.arena, matrix.n_rows, count_stored(matrix))
    if problem.arena.failed:
        return NO_MEMORY
    cdef Loading work = Loading(
        problem=problem,
        matrix=matrix,
        weights=weights,
        readers=open_readers(matrix, CANONICAL, n_threads),
        task_rows=task_rows,
    )
    if work.readers != NULL:
        run_tasks(load_rows_task, &work, ceil_div(matrix.n_rows, task_rows), n_threads)
    return close_readers(work.readers, n_threads, bad_row)


cdef Status keep_used_rows(
    Problem* problem,  # IN/OUT: sets `n_rows`, `input_row`, `row_weight` and `subsets`
    const Partition* partition,  # IN, or NULL
    const double* weights,  # IN [input rows], or NULL
) noexcept nogil:
    """Number the rows that are not empty, so that the others cannot affect them."""
    cdef Arena* arena = &problem.arena
    cdef int64_t n_input = problem.n_input_rows
    problem.input_row = <int32_t*>allocate(arena, n_input, sizeof(int32_t))
    problem.row_weight = <float*>allocate(arena, n_input, sizeof(float))
    problem.precision = <float*>allocate(arena, n_input, sizeof(float))
    problem.subsets = allocate_runs(arena, n_input, first_share(partition, n_input))
    if arena.failed:
        return NO_MEMORY

    cdef Runs rows = problem.rows
    cdef Runs subsets = problem.subsets
    cdef int64_t kept = 0
    cdef int64_t n_shares = 0
    cdef int64_t row, start, end, place
    for row in range(n_input):
        if rows.ends[row] == rows.starts[row]:
            continue
        rows.starts[kept], rows.ends[kept] = rows.starts[row], rows.ends[row]
        problem.input_row[kept] = <int32_t>row
        problem.row_weight[kept] = 1 if weights == NULL else <float>weights[row]
        subsets.starts[kept] = n_shares
        start, end = first_share(partition, row), first_share(partition, row + 1)
        for place in range(start, end):
            subsets.ids[n_shares] = subset_at(partition, place)
            subsets.weights[n_shares] = share_at(partition, place)
            n_shares += 1
        subsets.ends[kept] = n_shares
        kept += 1
    problem.n_rows = kept
    return OK


cdef Status count_and_choose(
    Transposition* work,     # IN/OUT: its problem gets counted panels and its features
    const Preparation* how,  # IN
) noexcept nogil:
    """Count the columns of each panel, and choose the features from those counts."""
    # `min_subsets` can only be applied to panels that keep the subsets apart. A pooled
    # problem that asks for it is therefore counted twice.
    cdef bint pool_at_once = how.pooled and how.min_subsets <= 1
    cdef Status status = count_cells(work, pooled=pool_at_once)
    if status == OK:
        status = choose_features(work.problem, how)
    if status == OK and how.pooled and not pool_at_once:
        status = count_cells(work, pooled=True)
    return status


cdef struct Weighing:
    # What the tasks of `weigh_rows` share.
    Problem* problem
    Vocabulary vocabulary
    int64_t task_rows  # rows in a task


cdef void weigh_rows_task(
    void* job,  # IN/OUT: a Weighing
    int64_t index,
    int thread,
) noexcept nogil:
    """Weigh one task's rows, in place."""
    cdef Weighing* work = <Weighing*>job
    cdef Runs rows = work.problem.rows
    cdef int64_t first = index * work.task_rows
    cdef int64_t row, start, length
    for row in range(first, min(first + work.task_rows, work.problem.n_rows)):
        start = rows.starts[row]
        length = weigh_row(
            &work.vocabulary,
            columns=rows.ids + start,
            length=rows.ends[row] - start,
            features=rows.ids + start,
            weights=rows.weights + start,
        )
        rows.ends[row] = start + length
        work.problem.precision[row] = row_precision(rows.weights + start, length)
        if length == 0:
            work.problem.row_weight[row] = 0


cdef void weigh_rows(
    Problem* problem,  # IN/OUT: changes `rows` and `row_weight`, fills `precision`
    int64_t task_rows,
    int n_threads,
) noexcept nogil:
    """Turn the rows' columns into features, and their damped counts into p(y|x)."""
    cdef Vocabulary vocabulary = Vocabulary(
        damping=problem.damping,
        feature_of=problem.feature_of,
        column_weight=problem.column_weight,
        feature_mass=NULL,  # not known yet, and not needed
    )
    cdef Weighing work = Weighing(problem, vocabulary, task_rows)
    run_tasks(weigh_rows_task, &work, ceil_div(problem.n_rows, task_rows), n_threads)


cdef double* count_subset_entries(
    Problem* problem,  # IN/OUT: its arena owns the result
) noexcept nogil:
    """Return how many entries each subset's rows now have, or NULL without memory."""
    cdef double* counts = <double*>allocate_zeros(
        &problem.arena, problem.n_subsets, sizeof(double)
    )
    cdef Runs rows = problem.rows
    cdef Runs subsets = problem.subsets
    cdef int64_t row, place
    cdef double length
    if problem.arena.failed:
        return NULL
    for row in range(problem.n_rows):
        length = rows.ends[row] - rows.starts[row]
        for place in range(subsets.starts[row], subsets.ends[row]):
            counts[subsets.ids[place]] += subsets.weights[place] * length
    return counts


cdef Status finish_problem(
    Transposition* work,  # IN/OUT: has counted its problem's cells, and is freed
    Status status,        # of the steps so far; unless it is OK, `work` is only freed
) noexcept nogil:
    """Transpose and smooth a problem whose rows hold p(y|x)."""
    if status == OK:
        status = slice_subsets(work.problem)
    if status == OK:
        status = fill_cells(work)
    free_arena(&work.arena)
    if status == OK:
        status = smooth_cells(work.problem, work.problem.smoothing)
    return status


cdef Status finish_untransposed(
    Transposition* work,  # IN/OUT: as in `finish_problem`
    Status status,
) noexcept nogil:
    """Give a problem p(w), p(y) and blocks, but no cells: enough for the row pass."""
    cdef Problem* problem = work.problem
    cdef Runs rows = problem.rows
    cdef int64_t n_features = problem.n_features
    cdef double* mass = <double*>allocate_zeros(&work.arena, n_features, sizeof(double))
    cdef int64_t row, entry
    work.block_of = <int32_t*>allocate(&work.arena, n_features, sizeof(int32_t))
    problem.feature_mass = <float*>allocate(&problem.arena, n_features, sizeof(float))
    if status == OK:
        status = NO_MEMORY if work.arena.failed else slice_subsets(problem)
    if status == OK:
        status = cut_blocks(problem, work.block_of)
    if status == OK:
        for row in range(problem.n_rows):
            for entry in range(rows.starts[row], rows.ends[row]):
                mass[rows.ids[entry]] += problem.row_weight[row] * rows.weights[entry]
        set_feature_masses(problem, mass)
    problem.lacks_cells = True
    free_panels(problem)
    free_arena(&work.arena)
    return status


cdef Status fill_problem(
    Problem* problem,  # IN/OUT: has only its input's sizes and its options so far
    const Matrix* matrix,  # IN
    const Partition* partition,  # IN, or NULL
    const double* weights,  # IN [input rows], or NULL
    const Preparation* how,  # IN
    int n_threads,
    int64_t* bad_row,  # OUT, on BAD_ROW
) noexcept nogil:
    """Read the rows, choose the features, weigh the rows, transpose, and smooth."""
    cdef int64_t task_rows = rows_per_task(matrix.n_rows, count_stored(matrix))
    cdef Transposition transposition
    cdef Status status = open_transposition(&transposition, problem, n_threads)
    if status == OK:
        status = load_rows(problem, matrix, weights, task_rows, n_threads, bad_row)
    if status == OK:
        status = keep_used_rows(problem, partition, weights)
    if status == OK:
        status = deal_folds(problem)
    if status == OK:
        status = count_and_choose(&transposition, how)
    if status == OK:
        problem.entries_read = count_subset_entries(problem)
        weigh_rows(problem, task_rows, n_threads)
        problem.entries_kept = count_subset_entries(problem)
        status = NO_MEMORY if problem.arena.failed else OK
    if how.automatic_only and problem.n_rows > FITTED_ROWS:
        return finish_untransposed(&transposition, status)
    return finish_problem(&transposition, status)


cdef void free_problem(
    Problem* problem,  # IN/OUT, or NULL
) noexcept nogil:
    """Free a problem, whether it is finished or not."""
    if problem != NULL:
        free_panels(problem)
        free_arena(&problem.arena)
        free(problem)


cdef Status prepare_problem(
    Problem** out,  # OUT: a problem for the caller to free, or NULL on failure
    const Matrix* matrix,  # IN
    const Partition* partition,  # IN, or NULL for a single subset
    const double* weights,  # IN [input rows], or NULL for equal weights
    const Preparation* how,  # IN
    int n_threads,
    int64_t* bad_row,  # OUT, on BAD_ROW
) noexcept nogil:
    """Make a problem. It keeps no pointer to any of the arguments."""
    out[0] = NULL
    cdef Status status = check_matrix(matrix, bad_row)
    if status != OK:
        return status
    if not partition_is_valid(partition, matrix.n_rows):
        return BAD_ARGUMENT
    if not 0 <= how.smoothing < INFINITY:
        return BAD_ARGUMENT

    cdef Problem* problem = <Problem*>calloc(1, sizeof(Problem))
    if problem == NULL:
        return NO_MEMORY
    problem.n_input_rows = matrix.n_rows
    problem.n_columns = matrix.n_columns
    problem.n_subsets = 1 if partition == NULL else partition.n_subsets
    problem.damping = damping_of(how.log_idf, how.by_power)
    problem.pooled = how.pooled
    problem.soft = partition != NULL and partition.shares != NULL
    problem.smoothing = how.smoothing
    n_threads = threads_for_reading(matrix, n_threads)
    status = fill_problem(problem, matrix, partition, weights, how, n_threads, bad_row)
    if status == OK:
        out[0] = problem
    else:
        free_problem(problem)
    return status
