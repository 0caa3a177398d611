# Naive Bayes: adding rows to their classes' totals.

cdef enum:
    MOST_PARTS = 16


cdef inline int needs_of(const Reading* reading) noexcept nogil:
    if reading.event == COUNTS:
        return ANY_ORDER if reading.feature_of == NULL else ORDERED | NEGATIVE_OK
    return ORDERED | NEGATIVE_OK


cdef int64_t read_events(Reader* reader, const Reading* reading, int64_t row, bint skip_zeros) noexcept nogil:
    """Read a row, keeping the reading's features and, for PRESENCE, turning values into 0 or 1."""
    cdef int64_t length, i, kept = 0
    cdef int32_t feature
    cdef double value, lowest = 0
    reader.needs = needs_of(reading) | NO_ZEROS * skip_zeros
    length = read_row(reader, row)
    cdef const int32_t* columns = reader.columns
    cdef const double* values = reader.values
    cdef double* out = reader.own_values
    if reading.feature_of != NULL and length:
        for i in range(length):
            feature, value = reading.feature_of[columns[i]], values[i]
            reader.own_columns[kept], out[kept] = feature, value
            kept += feature >= 0
        for i in range(kept if reading.event == COUNTS else 0):
            lowest = min(lowest, out[i])
        if lowest < 0:
            return refuse(reader, row, BAD_ROW)
        reader.columns, reader.values, values, length = reader.own_columns, out, out, kept
    if reading.event == PRESENCE:
        value = reading.threshold
        for i in range(length):
            out[i] = 1 if values[i] > value else 0
        reader.values = out
    return length


cdef struct Part:
    # Some rows of one class. Its first part adds to the caller's tables, and the others to spare ones.
    int32_t label
    int64_t first
    int64_t end
    double* sums
    double* coverage
    bint spare


cdef struct ClassCounting:
    const Matrix* matrix
    const Reading* reading
    const double* weights
    const ClassSums* out
    Reader* readers
    int32_t* rows         # by class
    Part* parts


cdef inline void prefetch_row(const Matrix* matrix, int64_t row) noexcept nogil:
    cdef int64_t start = offset_of(matrix, row), i
    cdef int64_t value_size = 8 if matrix.value_type in (FLOAT64, INT64) else 4
    cdef int64_t index_size = 4 if matrix.index_type == INT32 else 8
    if matrix.offsets != NULL:
        for i in range(0, min(offset_of(matrix, row + 1) - start, 128), 8):
            prefetch(<const char*>matrix.values + (start + i) * value_size)
            prefetch(<const char*>matrix.columns + (start + i) * index_size)


cdef void count_part(void* job, int64_t index, int thread) noexcept nogil:
    cdef ClassCounting* work = <ClassCounting*>job
    cdef Reader* reader = work.readers + thread
    cdef Part part = work.parts[index]
    cdef int64_t n_features = work.reading.n_features, place, row, length, i
    cdef const int32_t* features
    cdef const double* values
    cdef const double* centres = work.out.centres + part.label * n_features if work.out.centres != NULL else NULL
    cdef double* sums = part.sums
    cdef double weight
    cdef bint in_place
    for place in range(part.first, part.end):
        row = work.rows[place]
        prefetch_row(work.matrix, work.rows[min(place + 2, part.end - 1)])
        length = read_events(reader, work.reading, row, False)
        features, values, weight = reader.columns, reader.values, 1 if work.weights == NULL else work.weights[row]
        in_place = work.matrix.offsets == NULL and work.reading.feature_of == NULL
        if sums == NULL:
            continue
        elif centres != NULL and in_place:
            for i in range(length):
                sums[i] += weight * (values[i] - centres[i]) * (values[i] - centres[i])
                part.coverage[i] += weight
        elif centres != NULL:
            for i in range(length):
                sums[features[i]] += weight * (values[i] - centres[features[i]]) * (values[i] - centres[features[i]])
                part.coverage[features[i]] += weight
        elif in_place:
            for i in range(length):
                sums[i] += weight * values[i]
        else:
            for i in range(length):
                sums[features[i]] += weight * values[i]


cdef int64_t lay_out_parts(ClassCounting* work, const int32_t* labels, Arena* arena) noexcept nogil:
    """Group the rows by class, and split the classes that have far more entries than features."""
    cdef const ClassSums* out = work.out
    cdef int64_t n_rows = work.matrix.n_rows, n_features = work.reading.n_features, n_classes = out.n_classes
    cdef int64_t row, label, first = 0, size, n_parts = 0, parts, part
    cdef int64_t row_length = offset_of(work.matrix, n_rows) // max(n_rows, 1) + 8
    cdef int64_t part_size = max(16 * n_features, 200000)
    cdef int64_t* ends = <int64_t*>allocate_zeros(arena, n_classes + 1, sizeof(int64_t))
    cdef Part* made
    work.rows = <int32_t*>allocate(arena, n_rows, sizeof(int32_t))
    work.parts = <Part*>allocate(arena, min(n_classes, n_rows) + n_rows * row_length // part_size, sizeof(Part))
    if arena.failed:
        return 0
    for row in range(n_rows):
        if labels[row] >= n_classes:
            return -1
        if labels[row] >= 0:
            ends[labels[row] + 1] += 1
    for label in range(n_classes):
        ends[label + 1] += ends[label]
    for row in range(n_rows):
        if labels[row] >= 0:
            work.rows[ends[labels[row]]] = <int32_t>row
            ends[labels[row]] += 1
    for label in range(n_classes):
        size = ends[label] - first
        parts = min(clamp(size * row_length // part_size, 1, MOST_PARTS), size)
        for part in range(parts):
            made, n_parts = work.parts + n_parts, n_parts + 1
            made[0] = Part(<int32_t>label, first + size * part // parts, first + size * (part + 1) // parts,
                           NULL, NULL, part > 0 and out.sums != NULL)
            if made.spare:
                made.sums = <double*>allocate_zeros(arena, n_features * (1 + (out.centres != NULL)), sizeof(double))
                made.coverage = made.sums + n_features if made.sums != NULL else NULL
            elif out.sums != NULL:
                made.sums = out.sums + label * n_features
                made.coverage = out.coverage + label * n_features if out.centres != NULL else NULL
        first = ends[label]
    return n_parts


cdef Status count_classes(const Matrix* matrix, const Reading* reading, const int32_t* labels,
                          const double* weights, const ClassSums* out, int n_threads,
                          int64_t* bad_row) noexcept nogil:
    """Add each row, times its weight, to its class. A negative label passes the row over."""
    cdef Status status = check_matrix(matrix, bad_row)
    cdef Arena arena = new_arena()
    cdef ClassCounting work = ClassCounting(matrix, reading, weights, out, NULL, NULL, NULL)
    cdef int64_t n_parts, index, i, start
    if status != OK:
        return status
    if reading.feature_of == NULL and reading.n_features != matrix.n_columns:
        return BAD_ARGUMENT
    n_threads = <int>clamp(offset_of(matrix, matrix.n_rows) // 20000, 1, n_threads)
    n_parts = lay_out_parts(&work, labels, &arena)
    status = BAD_ARGUMENT if n_parts < 0 else NO_MEMORY
    if n_parts >= 0 and not arena.failed:
        work.readers = open_readers(matrix, 0, n_threads)
        run_tasks(count_part, &work, n_parts * (work.readers != NULL), n_threads)
        status = close_readers(work.readers, n_threads, bad_row)
        for index in range(n_parts):
            start = work.parts[index].label * reading.n_features
            for i in range(reading.n_features * work.parts[index].spare):
                out.sums[start + i] += work.parts[index].sums[i]
                if out.centres != NULL:
                    out.coverage[start + i] += work.parts[index].coverage[i]
    free_arena(&arena)
    return status
