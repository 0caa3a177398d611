# Reading one row of any Matrix as int32 columns and float64 values, checked on the way.

ctypedef fused stored:
    double
    float
    int64_t
    int32_t
    int16_t
    int8_t
    uint64_t
    uint32_t
    uint16_t
    uint8_t

ctypedef fused index_t:
    int32_t
    int64_t

cdef enum:
    # What a kernel needs from its rows.
    ANY_ORDER = 0
    ORDERED = 1       # ascending columns, repeats summed
    NO_ZEROS = 2
    CANONICAL = 3
    NEGATIVE_OK = 4


cdef struct Reader:
    const Matrix* matrix
    int needs
    const int32_t* columns    # the row just read
    const double* values
    int32_t* own_columns      # scratch that a kernel may also use; `capacity` more values fit after these
    double* own_values
    int64_t capacity
    double* totals            # by column, for putting a row in order
    uint64_t* marks
    Status status
    int64_t bad_row
    char own_cache_line[64]


cdef inline int64_t offset_of(const Matrix* matrix, int64_t row) noexcept nogil:
    """How many stored values come before a row."""
    if matrix.offsets == NULL:
        return row * matrix.n_columns
    if matrix.index_type == INT32:
        return (<const int32_t*>matrix.offsets)[row]
    return (<const int64_t*>matrix.offsets)[row]


cdef Status check_matrix(const Matrix* matrix, int64_t* bad_row) noexcept nogil:
    cdef int64_t row, previous = 0, offset
    if not (0 <= matrix.n_rows <= MAX_ROWS and 0 <= matrix.n_columns <= MAX_COLUMNS):
        return BAD_ARGUMENT
    if matrix.offsets != NULL:
        for row in range(matrix.n_rows + 1):
            offset = offset_of(matrix, row)
            if offset < previous or offset > matrix.n_entries:
                bad_row[0] = max(row - 1, 0)
                return BAD_ROW
            previous = offset
    return OK


cdef Reader* open_readers(const Matrix* matrix, int needs, int n_threads) noexcept nogil:
    cdef Reader* readers = <Reader*>calloc(n_threads, sizeof(Reader))
    cdef int thread
    if readers != NULL:
        for thread in range(n_threads):
            readers[thread].matrix, readers[thread].needs = matrix, needs
    return readers


cdef Status close_readers(Reader* readers, int n_threads, int64_t* bad_row) noexcept nogil:
    """Free the readers, and report the first row that any of them refused."""
    cdef Status status = OK
    cdef Reader* reader
    cdef int thread
    if readers == NULL:
        return NO_MEMORY
    for thread in range(n_threads):
        reader = readers + thread
        if reader.status != OK and (status == OK or reader.bad_row < bad_row[0]):
            status, bad_row[0] = reader.status, reader.bad_row
        free(reader.own_columns)
        free(reader.own_values)
        free(reader.totals)
        free(reader.marks)
    free(readers)
    return status


cdef int64_t refuse(Reader* reader, int64_t row, Status status) noexcept nogil:
    if reader.status == OK or row < reader.bad_row:
        reader.status, reader.bad_row = status, row
    return 0


cdef bint make_room(Reader* reader, int64_t length) noexcept nogil:
    free(reader.own_columns)
    free(reader.own_values)
    reader.own_columns = <int32_t*>malloc(4 * length * sizeof(int32_t))
    reader.own_values = <double*>malloc(2 * length * sizeof(double))
    reader.capacity = 2 * length if reader.own_columns != NULL and reader.own_values != NULL else 0
    return reader.capacity > 0


cdef inline int64_t convert(Reader* reader, const stored* values, int64_t row, int64_t length) noexcept nogil:
    cdef const Matrix* matrix = reader.matrix
    cdef double* out = reader.own_values
    cdef int32_t* columns = reader.own_columns
    cdef int64_t i, kept = 0, step = matrix.column_step
    cdef stored value
    reader.values = out
    if matrix.offsets != NULL:
        values += offset_of(matrix, row)
    else:
        values, reader.columns = values + row * matrix.row_step, columns
        if reader.needs & NO_ZEROS:
            for i in range(length):
                value = values[i * step]
                columns[kept], out[kept] = <int32_t>i, <double>value
                kept += value != 0
            return kept
        for i in range(length):
            columns[i] = <int32_t>i
        if step != 1:
            for i in range(length):
                out[i] = <double>values[i * step]
            return length
    if stored is double:
        reader.values = values
    else:
        for i in range(length):
            out[i] = <double>values[i]
    return length


cdef inline int64_t read_values(Reader* reader, int64_t row, int64_t length) noexcept nogil:
    cdef const void* values = reader.matrix.values
    cdef Number kind = reader.matrix.value_type
    if kind == FLOAT64:
        return convert(reader, <const double*>values, row, length)
    elif kind == FLOAT32:
        return convert(reader, <const float*>values, row, length)
    elif kind == INT64:
        return convert(reader, <const int64_t*>values, row, length)
    elif kind == INT32:
        return convert(reader, <const int32_t*>values, row, length)
    elif kind == INT16:
        return convert(reader, <const int16_t*>values, row, length)
    elif kind == INT8:
        return convert(reader, <const int8_t*>values, row, length)
    elif kind == UINT64:
        return convert(reader, <const uint64_t*>values, row, length)
    elif kind == UINT32:
        return convert(reader, <const uint32_t*>values, row, length)
    elif kind == UINT16:
        return convert(reader, <const uint16_t*>values, row, length)
    return convert(reader, <const uint8_t*>values, row, length)


cdef inline bint read_columns(Reader* reader, const index_t* columns, int64_t length) noexcept nogil:
    """False when a column is out of range: then it, or its distance to the last, has its top bit set."""
    cdef uint64_t wide = 0, last = reader.matrix.n_columns - 1
    cdef uint32_t narrow = 0
    cdef int32_t* out = reader.own_columns
    cdef int64_t i
    if index_t is int32_t:
        for i in range(length):
            narrow |= <uint32_t>columns[i] | (<uint32_t>last - <uint32_t>columns[i])
        reader.columns = columns
    else:
        for i in range(length):
            wide |= <uint64_t>columns[i] | (last - <uint64_t>columns[i])
            out[i] = <int32_t>columns[i]
        reader.columns = out
    return not (narrow >> 31 or wide >> 63)


cdef inline bint ascends(const int32_t* columns, int64_t length) noexcept nogil:
    cdef int32_t signs = 0
    cdef int64_t i
    for i in range(1, length):
        signs |= columns[i] - columns[i - 1] - 1
    return signs >= 0


cdef inline bint all_ordinary(const double* values, int64_t length, int needs) noexcept nogil:
    """Whether every value is finite and meets the needs; on the bits, so that it vectorises."""
    cdef uint64_t flags = 0, bits, mask = 0xFFFFFFFFFFFFFFFFULL >> (needs & NEGATIVE_OK != 0)
    cdef uint64_t least = needs & NO_ZEROS != 0
    cdef int64_t i
    for i in range(length):
        bits = (<const uint64_t*>values)[i] & mask
        flags |= bits | (bits - least) | (bits + (1ULL << 52))
    return not flags >> 63


cdef int64_t put_in_order(Reader* reader, int64_t row, int64_t length) noexcept nogil:
    """Sort and sum the row through a two-level bitmap of its columns."""
    cdef int64_t n_words = ceil_div(reader.matrix.n_columns, 64), n_groups = ceil_div(n_words, 64)
    cdef int64_t i, column, group, word, kept = 0
    cdef uint64_t bits, used
    if reader.totals == NULL:
        reader.totals = <double*>calloc(reader.matrix.n_columns, sizeof(double))
        reader.marks = <uint64_t*>calloc(n_words + n_groups, sizeof(uint64_t))
    if reader.totals == NULL or reader.marks == NULL:
        return refuse(reader, row, NO_MEMORY)
    cdef uint64_t* words = reader.marks
    cdef uint64_t* groups = words + n_words
    cdef double* totals = reader.totals
    for i in range(length):
        column = reader.columns[i]
        totals[column] += reader.values[i]
        words[column >> 6] |= 1ULL << (column & 63)
        groups[column >> 12] |= 1ULL << (column >> 6 & 63)
    for group in range(n_groups):
        used = groups[group]
        if not used:
            continue
        groups[group] = 0
        while used:
            word = group * 64 + lowest_bit(used)
            used &= used - 1
            bits, words[word] = words[word], 0
            while bits:
                column = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                reader.own_columns[kept], reader.own_values[kept] = <int32_t>column, totals[column]
                totals[column] = 0
                kept += 1
    reader.columns, reader.values = reader.own_columns, reader.own_values
    return kept


cdef int64_t check_each(Reader* reader, int64_t row, int64_t length) noexcept nogil:
    cdef int64_t i, kept = 0
    cdef double value
    for i in range(length):
        value = reader.values[i]
        if not isfinite(value) or (value < 0 and not reader.needs & NEGATIVE_OK):
            return refuse(reader, row, BAD_ROW)
        reader.own_columns[kept], reader.own_values[kept] = reader.columns[i], value
        kept += value != 0 or not reader.needs & NO_ZEROS
    reader.columns, reader.values = reader.own_columns, reader.own_values
    return kept


cdef inline Status load_entries(Reader* reader, int64_t row, int64_t* length) noexcept nogil:
    """Point the reader at `length` stored entries from the start of a row, checking only their columns."""
    cdef const Matrix* matrix = reader.matrix
    cdef int64_t start = offset_of(matrix, row)
    cdef bint sound = True
    if length[0] > reader.capacity and not make_room(reader, length[0]):
        return NO_MEMORY
    if matrix.offsets != NULL and matrix.index_type == INT32:
        sound = read_columns(reader, <const int32_t*>matrix.columns + start, length[0])
    elif matrix.offsets != NULL:
        sound = read_columns(reader, <const int64_t*>matrix.columns + start, length[0])
    length[0] = read_values(reader, row, length[0])
    return OK if sound else BAD_ROW


cdef int64_t read_row(Reader* reader, int64_t row) noexcept nogil:
    """Point the reader at a row's entries and return how many there are. A refused row reads as empty."""
    cdef const Matrix* matrix = reader.matrix
    cdef int64_t length = offset_of(matrix, row + 1) - offset_of(matrix, row)
    if length == 0:
        return 0
    cdef Status status = load_entries(reader, row, &length)
    if status != OK:
        return refuse(reader, row, status)
    cdef bint sound = all_ordinary(reader.values, length, reader.needs)
    if matrix.offsets != NULL and (reader.needs & ORDERED or not sound) and not ascends(reader.columns, length):
        length, sound = put_in_order(reader, row, length), False
    return length if sound else check_each(reader, row, length)


cdef bint read_together(Reader* reader, int64_t first, int64_t count, int64_t* bounds) noexcept nogil:
    """Read short sparse rows of counts at once, as they are stored. False if they must be read one by one."""
    cdef int64_t row, start = offset_of(reader.matrix, first), length = offset_of(reader.matrix, first + count) - start
    if reader.matrix.offsets == NULL or not 0 < length <= 64 * count:
        return False
    for row in range(count + 1):
        bounds[row] = offset_of(reader.matrix, first + row) - start
    return load_entries(reader, first, &length) == OK and all_ordinary(reader.values, length, ANY_ORDER)


cdef inline int64_t rows_per_task(int64_t n_rows, int64_t work) noexcept nogil:
    """Rows in a task of about 30,000 units of work. It depends on the data alone, never on the threads."""
    return clamp(n_rows * 30000 // (work + 1), 1, 4096)
