# Naive Bayes: adding rows to the totals of their classes.
#
# The rows are grouped by class, so that a task adds to a single row of the table, which
# stays in cache. A large class is cut into *parts*. Each but the first has sums of its
# own, and they are merged in a fixed order.
#
# Needs: common/platform.pxi, common/rows.pxi, bayes/events.pxi
# Provides: count_classes

cdef enum:
    # More parts keep more threads busy, but each costs a row of sums to clear and
    # merge. These limits are empirical.
    MAX_PARTS = 16        # in one class
    MIN_PART_ENTRIES = 200000
    MIN_PART_ENTRIES_PER_FEATURE = 16
    COUNTED_ROW_COST = 8  # starting on a row takes about as long as this many entries

    # The rows of a class are scattered, so the processor cannot foresee the next. The
    # distances are empirical.
    PREFETCH_ROWS_AHEAD = 2
    PREFETCH_ENTRIES = 128  # at the start of a row; it follows a longer row by itself


cdef struct Part:
    # Some rows of one class.
    int32_t label      # the class
    int64_t first      # its rows are those of ClassCounting.rows from this place
    int64_t end        # up to this one
    bint has_own_sums  # otherwise the arrays below are rows of the caller's tables
    double* sums       # [features] as in ClassSums, or NULL
    double* coverage   # [features] as in ClassSums, or NULL


cdef struct ClassCounting:
    # What the tasks of `count_classes` share. The first four are its arguments.
    const Matrix* matrix
    const Reading* reading
    const double* weights
    const ClassSums* out
    Arena arena          # owns the next three arrays, and the parts' own sums
    int32_t* rows        # [rows that have a class] in order of class
    int64_t* class_ends  # [classes] the place in `rows` where each class ends
    Part* parts          # [n_parts] in order of class
    int64_t n_parts      # each is a task
    Reader* readers      # [threads]


cdef Status group_rows_by_class(
    ClassCounting* work,    # IN/OUT: sets `rows` and `class_ends`
    const int32_t* labels,  # IN [rows]
) noexcept nogil:
    """Sort the rows by class, leaving out those with a negative label."""
    cdef int64_t n_rows = work.matrix.n_rows
    cdef int64_t n_classes = work.out.n_classes
    cdef int64_t* next_place = <int64_t*>allocate_zeros(
        &work.arena, n_classes + 1, sizeof(int64_t)
    )
    cdef int64_t row, label
    work.rows = <int32_t*>allocate(&work.arena, n_rows, sizeof(int32_t))
    if work.arena.failed:
        return NO_MEMORY

    # A counting sort.
    for row in range(n_rows):
        label = labels[row]
        if label >= n_classes:
            return BAD_ARGUMENT
        if label >= 0:
            next_place[label + 1] += 1
    for label in range(n_classes):
        next_place[label + 1] += next_place[label]
    for row in range(n_rows):
        label = labels[row]
        if label >= 0:
            work.rows[next_place[label]] = <int32_t>row
            next_place[label] += 1
    work.class_ends = next_place
    return OK


cdef void add_part(
    ClassCounting* work,  # IN/OUT: the caller must test `arena.failed`
    int32_t label,
    int64_t first,
    int64_t end,
    bint is_first_of_class,
) noexcept nogil:
    """Append a part, and give it somewhere to add its rows."""
    cdef const ClassSums* out = work.out
    cdef Arena* arena = &work.arena
    cdef int64_t n_features = work.reading.n_features
    cdef Part* part = work.parts + work.n_parts
    work.n_parts += 1
    part[0] = Part(label, first, end, has_own_sums=False, sums=NULL, coverage=NULL)
    if out.sums == NULL:
        return
    if is_first_of_class:
        part.sums = out.sums + label * n_features
        if out.centres != NULL:
            part.coverage = out.coverage + label * n_features
    else:
        part.has_own_sums = True
        part.sums = <double*>allocate_zeros(arena, n_features, sizeof(double))
        if out.centres != NULL:
            part.coverage = <double*>allocate_zeros(arena, n_features, sizeof(double))


cdef Status lay_out_parts(
    ClassCounting* work,  # IN/OUT: sets `parts` and `n_parts`
) noexcept nogil:
    """Give each class one part, or several if it has far more entries than features."""
    cdef int64_t n_rows = work.matrix.n_rows
    cdef int64_t n_classes = work.out.n_classes
    cdef int64_t mean_length = count_stored(work.matrix) // max(n_rows, 1)
    cdef int64_t row_cost = mean_length + COUNTED_ROW_COST
    cdef int64_t part_cost = max(
        MIN_PART_ENTRIES_PER_FEATURE * work.reading.n_features,
        <int64_t>MIN_PART_ENTRIES,
    )
    cdef int64_t max_parts = min(n_classes, n_rows) + n_rows * row_cost // part_cost
    cdef int64_t start = 0
    cdef int64_t label, size, n_parts, part
    work.parts = <Part*>allocate(&work.arena, max_parts, sizeof(Part))
    if work.arena.failed:
        return NO_MEMORY
    for label in range(n_classes):
        size = work.class_ends[label] - start
        n_parts = min(clamp(size * row_cost // part_cost, 1, MAX_PARTS), size)
        for part in range(n_parts):
            add_part(
                work,
                <int32_t>label,
                first=start + size * part // n_parts,
                end=start + size * (part + 1) // n_parts,
                is_first_of_class=part == 0,
            )
        start += size
    return NO_MEMORY if work.arena.failed else OK


cdef inline void prefetch_row(
    const Matrix* matrix,  # IN
    int64_t row,
) noexcept nogil:
    """Ask for the first entries of a sparse row to be brought into cache."""
    if matrix.offsets == NULL:
        return
    cdef int64_t start = offset_of(matrix, row)
    cdef int64_t end = min(offset_of(matrix, row + 1), start + PREFETCH_ENTRIES)
    # The size is wrong for the rarer types of value, which only wastes the hint.
    cdef int64_t value_size = 8 if matrix.value_type in (FLOAT64, INT64) else 4
    cdef int64_t index_size = 4 if matrix.index_type == INT32 else 8
    cdef int64_t entry
    for entry from start <= entry < end by CACHE_LINE // 8:
        prefetch(<const char*>matrix.values + entry * value_size)
        prefetch(<const char*>matrix.columns + entry * index_size)


cdef inline void add_values(
    const int32_t* features,  # IN [length], or NULL for every feature in order
    const double* values,     # IN [length]
    int64_t length,
    double weight,
    double* sums,             # IN/OUT [features]
) noexcept nogil:
    """Add a row's weighted values to the sums."""
    cdef int64_t i
    if features == NULL:  # a loop of its own, which can be vectorised
        for i in range(length):
            sums[i] += weight * values[i]
    else:
        for i in range(length):
            sums[features[i]] += weight * values[i]


cdef inline void add_squared_deviations(
    const int32_t* features,  # IN [length], or NULL for every feature in order
    const double* values,     # IN [length]
    int64_t length,
    double weight,
    const double* centres,    # IN [features]
    double* sums,             # IN/OUT [features]
    double* coverage,         # IN/OUT [features]
) noexcept nogil:
    """Add a row's weighted (value - centre)^2 to the sums, and note its weight."""
    cdef double deviation
    cdef int32_t feature
    cdef int64_t i
    if features == NULL:  # a loop of its own, which can be vectorised
        for i in range(length):
            deviation = values[i] - centres[i]
            sums[i] += weight * deviation * deviation
            coverage[i] += weight
    else:
        for i in range(length):
            feature = features[i]
            deviation = values[i] - centres[feature]
            sums[feature] += weight * deviation * deviation
            coverage[feature] += weight


cdef void count_part_task(
    void* job,  # IN/OUT: a ClassCounting
    int64_t index,
    int thread,
) noexcept nogil:
    """Add up the rows of one part."""
    cdef ClassCounting* work = <ClassCounting*>job
    cdef Reader* reader = work.readers + thread
    cdef Part part = work.parts[index]
    cdef bint has_every_feature = (
        work.matrix.offsets == NULL and work.reading.feature_of == NULL
    )
    cdef const double* centres = NULL
    cdef const int32_t* features
    cdef double weight
    cdef int64_t place, ahead, row, length
    if work.out.centres != NULL:
        centres = work.out.centres + part.label * work.reading.n_features
    for place in range(part.first, part.end):
        ahead = min(place + PREFETCH_ROWS_AHEAD, part.end - 1)
        prefetch_row(work.matrix, work.rows[ahead])
        row = work.rows[place]
        length = read_events(reader, work.reading, row, skip_zeros=False)
        if part.sums == NULL:  # the rows are only being checked
            continue
        features = NULL if has_every_feature else reader.columns
        weight = 1 if work.weights == NULL else work.weights[row]
        if centres == NULL:
            add_values(features, reader.values, length, weight, part.sums)
        else:
            add_squared_deviations(
                features,
                reader.values,
                length,
                weight,
                centres,
                part.sums,
                part.coverage,
            )


cdef void merge_parts(
    const ClassCounting* work,  # IN, apart from the tables of `out`
) noexcept nogil:
    """Add the sums that parts kept for themselves to the caller's tables."""
    cdef const ClassSums* out = work.out
    cdef int64_t n_features = work.reading.n_features
    cdef const Part* part
    cdef int64_t index, start
    for index in range(work.n_parts):
        part = work.parts + index
        if part.has_own_sums:
            start = part.label * n_features
            add_values(NULL, part.sums, n_features, 1, out.sums + start)
            if part.coverage != NULL:
                add_values(NULL, part.coverage, n_features, 1, out.coverage + start)


cdef Status count_classes(
    const Matrix* matrix,    # IN
    const Reading* reading,  # IN
    const int32_t* labels,   # IN [rows] each row's class; a negative one passes it over
    const double* weights,   # IN [rows], or NULL for ones
    const ClassSums* out,    # IN/OUT: the tables that it points to are added to
    int n_threads,
    int64_t* bad_row,        # OUT, on BAD_ROW
) noexcept nogil:
    """Add each row, times its weight, to its class."""
    cdef Status status = check_matrix(matrix, bad_row)
    if status != OK:
        return status
    if not reading_matches(reading, matrix):
        return BAD_ARGUMENT

    cdef ClassCounting work
    memset(&work, 0, sizeof(ClassCounting))
    work.matrix = matrix
    work.reading = reading
    work.weights = weights
    work.out = out
    status = group_rows_by_class(&work, labels)
    if status == OK:
        status = lay_out_parts(&work)
    if status == OK:
        n_threads = threads_for_reading(matrix, n_threads)
        work.readers = open_readers(matrix, needs_of(reading), n_threads)
        if work.readers != NULL:
            run_tasks(count_part_task, &work, work.n_parts, n_threads)
            merge_parts(&work)
        status = close_readers(work.readers, n_threads, bad_row)
    free_arena(&work.arena)
    return status
