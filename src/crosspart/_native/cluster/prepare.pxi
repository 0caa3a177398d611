# From a Matrix and its subsets to a Problem: read, choose features, weight, normalise, transpose.

cdef enum:
    SLICE_ROWS = 256      # few enough to add up in float32


cdef struct Loading:
    Problem* problem
    const Matrix* matrix
    const double* weights
    Reader* readers
    int64_t task_rows
    Vocabulary vocabulary


cdef void load_rows(void* job, int64_t index, int thread) noexcept nogil:
    cdef Loading* work = <Loading*>job
    cdef Reader* reader = work.readers + thread
    cdef Runs rows = work.problem.rows
    cdef int64_t first = index * work.task_rows, place = offset_of(work.matrix, first), row, length
    for row in range(first, min(first + work.task_rows, work.matrix.n_rows)):
        length = read_row(reader, row)
        if work.weights != NULL and not <float>work.weights[row] > 0:
            length = 0
        if length:
            memcpy(rows.ids + place, reader.columns, length * sizeof(int32_t))
            damp_counts(reader, length, work.problem.log_idf, rows.weights + place)
        rows.starts[row], rows.ends[row] = place, place + length
        place += length


cdef void weigh_rows(void* job, int64_t index, int thread) noexcept nogil:
    cdef Loading* work = <Loading*>job
    cdef Runs rows = work.problem.rows
    cdef int64_t first = index * work.task_rows, row, start
    for row in range(first, min(first + work.task_rows, work.problem.n_rows)):
        start = rows.starts[row]
        rows.ends[row] = start + weigh_row(
            &work.vocabulary, rows.ids + start, rows.ends[row] - start, rows.ids + start, rows.weights + start)
        if rows.ends[row] == start:
            work.problem.row_weight[row] = 0


cdef Runs allocate_runs(Arena* arena, int64_t n_runs, int64_t n_entries) noexcept nogil:
    cdef Runs runs
    runs.starts = <int64_t*>allocate(arena, 2 * n_runs, sizeof(int64_t))
    runs.ids = <int32_t*>allocate(arena, 2 * n_entries, sizeof(int32_t))
    if not arena.failed:
        runs.ends, runs.weights = runs.starts + n_runs, <float*>(runs.ids + n_entries)
    return runs


cdef inline int64_t first_share(const Partition* partition, int64_t row) noexcept nogil:
    return row if partition == NULL or partition.offsets == NULL else partition.offsets[row]


cdef inline int32_t subset_at(const Partition* partition, int64_t place) noexcept nogil:
    return 0 if partition == NULL else partition.subsets[place]


cdef inline float share_at(const Partition* partition, int64_t place) noexcept nogil:
    return 1 if partition == NULL or partition.shares == NULL else partition.shares[place]


cdef bint partition_fits(const Partition* partition, int64_t n_rows) noexcept nogil:
    cdef int64_t row, place
    if partition == NULL:
        return True
    for row in range(n_rows):
        if not 0 <= first_share(partition, row) < first_share(partition, row + 1):
            return False
        for place in range(first_share(partition, row), first_share(partition, row + 1)):
            if not (0 <= partition.subsets[place] < partition.n_subsets and 0 < share_at(partition, place) <= 1):
                return False
    return partition.n_subsets > 0


cdef void keep_used_rows(Problem* problem, const Partition* partition, const double* weights) noexcept nogil:
    """Close up the empty and weightless rows, so that they cannot affect the others."""
    cdef int64_t n_input = problem.n_input_rows, row, place, kept = 0, n_shares = 0
    cdef Runs rows = problem.rows
    problem.input_row = <int32_t*>allocate(&problem.arena, n_input, sizeof(int32_t))
    problem.row_weight = <float*>allocate(&problem.arena, n_input, sizeof(float))
    problem.subsets = allocate_runs(&problem.arena, n_input, first_share(partition, n_input))
    if problem.arena.failed:
        return
    for row in range(n_input):
        if rows.ends[row] == rows.starts[row]:
            continue
        rows.starts[kept], rows.ends[kept] = rows.starts[row], rows.ends[row]
        problem.input_row[kept] = <int32_t>row
        problem.row_weight[kept] = 1 if weights == NULL else <float>weights[row]
        problem.subsets.starts[kept] = n_shares
        for place in range(first_share(partition, row), first_share(partition, row + 1)):
            problem.subsets.ids[n_shares] = subset_at(partition, place)
            problem.subsets.weights[n_shares] = share_at(partition, place)
            n_shares += 1
        problem.subsets.ends[kept] = n_shares
        kept += 1
    problem.n_rows = kept


cdef Runs list_members(const Problem* problem, bint pooled, Arena* arena) noexcept nogil:
    """The rows of each subset with their p(w|x); when pooled, all rows as one subset."""
    cdef Runs subsets = problem.subsets
    cdef int64_t n_shares = subsets.ends[problem.n_rows - 1] if problem.n_rows else 0, row, place, subset
    cdef Runs members = allocate_runs(arena, problem.n_subsets, n_shares)
    if arena.failed:
        return members
    if pooled:
        members.starts[0], members.ends[0] = 0, problem.n_rows
        for row in range(problem.n_rows):
            members.ids[row], members.weights[row] = <int32_t>row, 1
        return members
    memset(members.ends, 0, problem.n_subsets * sizeof(int64_t))
    for place in range(n_shares):
        members.ends[subsets.ids[place]] += 1
    place = 0
    for subset in range(problem.n_subsets):
        members.starts[subset] = place
        place += members.ends[subset]
        members.ends[subset] = members.starts[subset]
    for row in range(problem.n_rows):
        for place in range(subsets.starts[row], subsets.ends[row]):
            subset = subsets.ids[place]
            members.ids[members.ends[subset]] = <int32_t>row
            members.weights[members.ends[subset]] = subsets.weights[place]
            members.ends[subset] += 1
    return members


cdef void slice_subsets(Problem* problem) noexcept nogil:
    cdef Runs members = list_members(problem, False, &problem.arena)
    cdef int64_t most = problem.n_subsets + problem.subsets.ends[max(problem.n_rows - 1, 0)] // SLICE_ROWS \
        if problem.n_rows else 0
    cdef int64_t subset, member, start
    problem.slices = allocate_runs(&problem.arena, most, 0)
    problem.slice_subset = <int32_t*>allocate(&problem.arena, most, sizeof(int32_t))
    problem.subset_mass = <double*>allocate_zeros(&problem.arena, problem.n_subsets, sizeof(double))
    if problem.arena.failed:
        return
    problem.slices.ids, problem.slices.weights = members.ids, members.weights
    for subset in range(problem.n_subsets):
        for member in range(members.starts[subset], members.ends[subset]):
            members.weights[member] *= problem.row_weight[members.ids[member]]
            problem.subset_mass[subset] += members.weights[member]
        problem.total_mass += problem.subset_mass[subset]
        for start from members.starts[subset] <= start < members.ends[subset] by SLICE_ROWS:
            problem.slices.starts[problem.n_slices] = start
            problem.slices.ends[problem.n_slices] = min(start + SLICE_ROWS, members.ends[subset])
            problem.slice_subset[problem.n_slices] = <int32_t>subset
            problem.n_slices += 1


cdef void count_cells(Transposition* work, bint pooled, Arena* scratch, int n_threads) noexcept nogil:
    cdef Problem* problem = work.problem
    cdef int thread
    cdef Tally* tally
    free_panels(problem)
    work.members = list_members(problem, pooled, scratch)
    if not scratch.failed:
        lay_out_panels(problem, &work.members, 1 if pooled else problem.n_subsets)
    for thread in range(min(n_threads, problem.n_panels)):
        tally = work.tallies + thread
        if tally.slot == NULL:
            tally.slot = <int64_t*>allocate_zeros(scratch, problem.n_columns, sizeof(int64_t))
            tally.presence = <float*>allocate_zeros(scratch, problem.n_columns * work.soft, sizeof(float))
            tally.touched = <int32_t*>allocate(scratch, problem.n_columns + 1, sizeof(int32_t))
    problem.arena.failed |= scratch.failed
    if not problem.arena.failed:
        run_tasks(count_panel, work, problem.n_panels, n_threads)


cdef void choose_features(Problem* problem, const Preparation* how, double n_rows, Arena* scratch) noexcept nogil:
    cdef int64_t n_columns = problem.n_columns, index, cell, column
    cdef double* presence = <double*>allocate_zeros(scratch, n_columns, sizeof(double))
    cdef int32_t* last_subset = <int32_t*>allocate_zeros(scratch, n_columns, sizeof(int32_t))
    cdef int32_t* n_subsets = <int32_t*>allocate_zeros(&problem.arena, n_columns, sizeof(int32_t))
    cdef Panel* panel
    problem.column_weight = <float*>allocate_zeros(&problem.arena, n_columns, sizeof(float))
    problem.arena.failed |= scratch.failed
    if problem.arena.failed:
        return
    for index in range(problem.n_panels):
        panel = problem.panels + index
        for cell in range(panel.n_cells):
            column = panel.feature[cell]
            presence[column] += panel.presence[cell]
            n_subsets[column] += last_subset[column] != panel.subset + 1
            last_subset[column] = panel.subset + 1
    problem.feature_of = n_subsets
    for column in range(n_columns):
        if how.column_weights != NULL:
            problem.column_weight[column] = how.column_weights[column]
        else:
            problem.column_weight[column] = weigh_column(
                n_rows, presence[column], n_subsets[column], how.min_subsets, how.log_idf)
        problem.feature_of[column] = <int32_t>problem.n_features if problem.column_weight[column] > 0 else -1
        problem.n_features += problem.column_weight[column] > 0


cdef inline Vocabulary vocabulary_of(const Problem* problem) noexcept nogil:
    return Vocabulary(problem.log_idf, problem.feature_of, problem.column_weight, problem.feature_mass)


cdef Status fill_problem(Problem* problem, const Matrix* matrix, const Partition* partition,
                         const double* weights, const Preparation* how, int n_threads, int64_t* bad_row,
                         Arena* scratch) noexcept nogil:
    cdef int64_t n_stored = offset_of(matrix, matrix.n_rows)
    cdef Loading loading
    cdef Transposition work
    cdef Status status
    cdef bint pool_at_once = how.pooled and how.min_subsets <= 1
    n_threads = <int>clamp(n_stored // 20000, 1, n_threads)
    problem.rows = allocate_runs(&problem.arena, matrix.n_rows, n_stored)
    loading.problem, loading.matrix, loading.weights = problem, matrix, weights
    loading.task_rows = rows_per_task(matrix.n_rows, n_stored)
    loading.readers = open_readers(matrix, CANONICAL, n_threads)
    if loading.readers != NULL and not problem.arena.failed:
        run_tasks(load_rows, &loading, ceil_div(matrix.n_rows, loading.task_rows), n_threads)
    status = close_readers(loading.readers, n_threads, bad_row)
    if status != OK:
        return status

    keep_used_rows(problem, partition, weights)
    work.problem, work.soft = problem, partition != NULL and partition.shares != NULL
    work.tallies = <Tally*>allocate_zeros(scratch, n_threads, sizeof(Tally))
    if problem.arena.failed or scratch.failed:
        return NO_MEMORY
    count_cells(&work, pool_at_once, scratch, n_threads)
    if not panels_failed(problem):
        choose_features(problem, how, problem.n_rows, scratch)
    if how.pooled and not pool_at_once and not panels_failed(problem):
        count_cells(&work, True, scratch, n_threads)
    work.block_of = <int32_t*>allocate(scratch, problem.n_features, sizeof(int32_t))
    if scratch.failed or panels_failed(problem):
        return NO_MEMORY
    if problem.n_features == 0:
        return NO_FEATURES

    loading.vocabulary = vocabulary_of(problem)
    run_tasks(weigh_rows, &loading, ceil_div(problem.n_rows, loading.task_rows), n_threads)
    slice_subsets(problem)
    cut_blocks(problem, work.block_of)
    if not problem.arena.failed:
        run_tasks(fill_panel, &work, problem.n_panels, n_threads)
    if not panels_failed(problem):
        smooth_cells(problem, how.smoothing, scratch)
    return NO_MEMORY if panels_failed(problem) else OK


cdef void free_problem(Problem* problem) noexcept nogil:
    if problem != NULL:
        free_panels(problem)
        free_arena(&problem.arena)
        free(problem)


cdef Status prepare_problem(Problem** out, const Matrix* matrix, const Partition* partition,
                            const double* weights, const Preparation* how, int n_threads,
                            int64_t* bad_row) noexcept nogil:
    cdef Arena scratch = new_arena()
    cdef Status status = check_matrix(matrix, bad_row)
    out[0] = NULL
    if status != OK:
        return status
    if not (partition_fits(partition, matrix.n_rows) and 0 <= how.smoothing < INFINITY):
        return BAD_ARGUMENT
    cdef Problem* problem = <Problem*>calloc(1, sizeof(Problem))
    if problem == NULL:
        return NO_MEMORY
    problem.n_input_rows, problem.n_columns = matrix.n_rows, matrix.n_columns
    problem.n_subsets = 1 if partition == NULL else partition.n_subsets
    problem.log_idf, problem.pooled = how.log_idf, how.pooled
    status = fill_problem(problem, matrix, partition, weights, how, n_threads, bad_row, &scratch)
    free_arena(&scratch)
    if status == OK:
        out[0] = problem
    else:
        free_problem(problem)
    return status
