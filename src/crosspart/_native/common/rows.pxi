# Reading the rows of any Matrix as int32 columns and float64 values, checking them.
#
# A kernel calls `check_matrix`, opens a Reader for each thread, calls `read_row` from
# its tasks, and learns from `close_readers` whether any row was refused. A row that is
# already in the form wanted is read in place.
#
# Needs: common/platform.pxi
# Provides: MAX_ROWS, MAX_COLUMNS, ANY_ORDER, ORDERED, NO_ZEROS, CANONICAL, NEGATIVE_OK,
#     Reader, offset_of, count_stored, check_matrix, open_readers, close_readers,
#     refuse_row, read_row, read_together, rows_per_task, threads_for_reading

cdef enum:
    # Rows and columns are numbered in int32, with room to spare.
    MAX_ROWS = 1 << 28
    MAX_COLUMNS = 1 << 26

cdef enum:
    # Flags for what a kernel needs from its rows. Values must always be finite.
    ANY_ORDER = 0  # the entries as they are stored, none negative
    ORDERED = 1    # ascending columns, with the values of a repeated column summed
    NO_ZEROS = 2   # zeros left out
    NEGATIVE_OK = 4
    CANONICAL = ORDERED | NO_ZEROS

cdef enum:
    # These four are empirical.
    # Larger tasks cost less to hand out; smaller ones keep the threads evenly busy.
    WORK_PER_TASK = 30000  # entries, or work that takes as long
    MAX_TASK_ROWS = 4096
    # With fewer entries than this to read, another thread is not worth waking.
    ENTRIES_PER_THREAD = 20000
    # Up to this mean length, the fixed cost of reading a row is worth sharing.
    SHORT_ROW = 64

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


cdef struct Reader:
    # One thread's view of a matrix.
    const Matrix* matrix
    int needs  # the flags above

    # The row just read. These point into the matrix or at the scratch arrays.
    const int32_t* columns  # [length]
    const double* values    # [length]

    # Scratch that grows with the rows. A kernel may use it until it reads again.
    int64_t capacity      # no less than the length of the row just read
    int32_t* own_columns  # [capacity]
    double* own_values    # [capacity]
    float* own_weights    # [capacity] not used by the reader itself

    # Scratch for `put_in_order`: NULL until needed, and all zeros between rows.
    double* totals         # [columns] the sum of each column's values
    uint64_t* column_bits  # a bit for each column that the row has
    uint64_t* word_bits    # a bit for each word of `column_bits` that is not 0

    Status status             # OK, or why `bad_row` was refused
    int64_t bad_row           # the lowest row refused
    char padding[CACHE_LINE]  # keeps the next thread's reader off our cache lines


cdef inline int64_t offset_of(
    const Matrix* matrix,  # IN
    int64_t row,
) noexcept nogil:
    """Return how many stored values come before a row. `row` may be `n_rows`."""
    if matrix.offsets == NULL:
        return row * matrix.n_columns
    if matrix.index_type == INT32:
        return (<const int32_t*>matrix.offsets)[row]
    return (<const int64_t*>matrix.offsets)[row]


cdef inline int64_t count_stored(
    const Matrix* matrix,  # IN
) noexcept nogil:
    """Return how many values the matrix stores, zeros and repeats included."""
    return offset_of(matrix, matrix.n_rows)


cdef Status check_matrix(
    const Matrix* matrix,  # IN
    int64_t* bad_row,      # OUT, on BAD_ROW
) noexcept nogil:
    """Check the shape and the offsets. Entries are checked when they are read."""
    cdef int64_t previous = 0
    cdef int64_t row, offset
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


cdef inline int64_t rows_per_task(int64_t n_rows, int64_t work) noexcept nogil:
    """Return how many rows to give a task, when all the rows together take `work`.

    It depends on the data alone, so that the thread count cannot change a result.
    """
    return clamp(n_rows * WORK_PER_TASK // (work + 1), 1, MAX_TASK_ROWS)


cdef inline int threads_for_reading(
    const Matrix* matrix,  # IN
    int n_threads,
) noexcept nogil:
    """Return how many of the threads are worth using for one pass over the matrix."""
    return <int>clamp(count_stored(matrix) // ENTRIES_PER_THREAD, 1, n_threads)


cdef Reader* open_readers(
    const Matrix* matrix,  # IN, until the readers are closed
    int needs,
    int n_threads,
) noexcept nogil:
    """Return a reader for each thread, or NULL if memory is short."""
    cdef Reader* readers = <Reader*>calloc(n_threads, sizeof(Reader))
    cdef int thread
    if readers != NULL:
        for thread in range(n_threads):
            readers[thread].matrix = matrix
            readers[thread].needs = needs
    return readers


cdef void free_row_scratch(
    Reader* reader,  # IN/OUT
) noexcept nogil:
    """Free the scratch arrays that grow with the rows."""
    free(reader.own_columns)
    free(reader.own_values)
    free(reader.own_weights)
    reader.capacity = 0


cdef Status close_readers(
    Reader* readers,   # IN/OUT [n_threads]; NULL gives NO_MEMORY
    int n_threads,
    int64_t* bad_row,  # OUT, if a row was refused
) noexcept nogil:
    """Free the readers, and report the lowest row that any of them refused."""
    cdef Status status = OK
    cdef Reader* reader
    cdef int thread
    if readers == NULL:
        return NO_MEMORY
    for thread in range(n_threads):
        reader = readers + thread
        if reader.status != OK and (status == OK or reader.bad_row < bad_row[0]):
            status = reader.status
            bad_row[0] = reader.bad_row
        free_row_scratch(reader)
        free(reader.totals)
        free(reader.column_bits)
        free(reader.word_bits)
    free(readers)
    return status


cdef void refuse_row(
    Reader* reader,  # IN/OUT
    int64_t row,
    Status status,
) noexcept nogil:
    """Note a failure for `close_readers` to report. The tasks go on meanwhile."""
    if reader.status == OK or row < reader.bad_row:
        reader.status = status
        reader.bad_row = row


cdef bint grow_row_scratch(
    Reader* reader,  # IN/OUT
    int64_t length,
) noexcept nogil:
    """Replace the scratch arrays with longer ones. False if memory is short."""
    cdef int64_t capacity = 2 * length  # so that they seldom have to grow again
    free_row_scratch(reader)
    reader.own_columns = <int32_t*>malloc(capacity * sizeof(int32_t))
    reader.own_values = <double*>malloc(capacity * sizeof(double))
    reader.own_weights = <float*>malloc(capacity * sizeof(float))
    if (
        reader.own_columns == NULL
        or reader.own_values == NULL
        or reader.own_weights == NULL
    ):
        return False
    reader.capacity = capacity
    return True


cdef inline void read_contiguous(
    Reader* reader,        # IN/OUT: sets `values`
    const stored* values,  # IN [length]
    int64_t length,
) noexcept nogil:
    """Point the reader at adjacent values, or at a copy if they are not doubles."""
    cdef double* out = reader.own_values
    cdef int64_t i
    if stored is double:
        reader.values = values
    else:
        for i in range(length):
            out[i] = <double>values[i]
        reader.values = out


cdef inline int64_t read_dense(
    Reader* reader,        # IN/OUT: sets `columns` and `values`
    const stored* values,  # IN [length], `column_step` apart
    int64_t length,
) noexcept nogil:
    """Read a row of a dense matrix, and return how many entries it gives."""
    cdef int32_t* columns = reader.own_columns
    cdef double* out = reader.own_values
    cdef int64_t step = reader.matrix.column_step
    cdef int64_t kept = 0
    cdef int64_t i
    cdef stored value
    reader.columns, reader.values = columns, out
    if reader.needs & NO_ZEROS:
        # Without a branch: every entry is written, and a zero is then written over.
        for i in range(length):
            value = values[i * step]
            columns[kept], out[kept] = <int32_t>i, <double>value
            kept += value != 0
        return kept
    for i in range(length):
        columns[i] = <int32_t>i
    if step == 1:
        read_contiguous(reader, values, length)
    else:
        for i in range(length):
            out[i] = <double>values[i * step]
    return length


cdef inline int64_t read_typed(
    Reader* reader,        # IN/OUT
    const stored* values,  # IN: all the values of the matrix
    int64_t row,
    int64_t length,
) noexcept nogil:
    """Do the work of `read_values` for one type of number."""
    cdef const Matrix* matrix = reader.matrix
    if matrix.offsets == NULL:
        return read_dense(reader, values + row * matrix.row_step, length)
    read_contiguous(reader, values + offset_of(matrix, row), length)
    return length


cdef inline int64_t read_values(
    Reader* reader,  # IN/OUT: sets `values`, and for a dense matrix `columns`
    int64_t row,
    int64_t length,
) noexcept nogil:
    """Read `length` values from the start of a row, and return how many were kept."""
    cdef const void* values = reader.matrix.values
    cdef Number kind = reader.matrix.value_type
    if kind == FLOAT64:
        return read_typed(reader, <const double*>values, row, length)
    elif kind == FLOAT32:
        return read_typed(reader, <const float*>values, row, length)
    elif kind == INT64:
        return read_typed(reader, <const int64_t*>values, row, length)
    elif kind == INT32:
        return read_typed(reader, <const int32_t*>values, row, length)
    elif kind == INT16:
        return read_typed(reader, <const int16_t*>values, row, length)
    elif kind == INT8:
        return read_typed(reader, <const int8_t*>values, row, length)
    elif kind == UINT64:
        return read_typed(reader, <const uint64_t*>values, row, length)
    elif kind == UINT32:
        return read_typed(reader, <const uint32_t*>values, row, length)
    elif kind == UINT16:
        return read_typed(reader, <const uint16_t*>values, row, length)
    return read_typed(reader, <const uint8_t*>values, row, length)


cdef inline bint read_columns(
    Reader* reader,          # IN/OUT: sets `columns`
    const index_t* columns,  # IN [length]
    int64_t length,
) noexcept nogil:
    """Read the columns of a sparse row. False if one is out of range.

    Such a column, or its distance to the last column, has its top bit set. Collecting
    the bits in place of comparing lets the loops be vectorised.
    """
    cdef uint64_t last = reader.matrix.n_columns - 1
    cdef uint32_t bits32 = 0
    cdef uint64_t bits64 = 0
    cdef int32_t* out = reader.own_columns
    cdef int64_t i
    if index_t is int32_t:
        for i in range(length):
            bits32 |= <uint32_t>columns[i] | (<uint32_t>last - <uint32_t>columns[i])
        reader.columns = columns
        return (bits32 >> 31) == 0
    else:
        for i in range(length):
            bits64 |= <uint64_t>columns[i] | (last - <uint64_t>columns[i])
            out[i] = <int32_t>columns[i]
        reader.columns = out
        return (bits64 >> 63) == 0


cdef inline Status load_entries(
    Reader* reader,   # IN/OUT: sets `columns` and `values`
    int64_t row,
    int64_t* length,  # IN/OUT: the entries to read, and then those that were kept
) noexcept nogil:
    """Read stored entries from the start of a row, checking only their columns."""
    cdef const Matrix* matrix = reader.matrix
    cdef int64_t start = offset_of(matrix, row)
    cdef int64_t count = length[0]
    cdef bint in_range
    if count > reader.capacity and not grow_row_scratch(reader, count):
        return NO_MEMORY
    if matrix.offsets == NULL:
        in_range = True
    elif matrix.index_type == INT32:
        in_range = read_columns(reader, <const int32_t*>matrix.columns + start, count)
    else:
        in_range = read_columns(reader, <const int64_t*>matrix.columns + start, count)
    length[0] = read_values(reader, row, count)
    return OK if in_range else BAD_ROW


cdef inline bint ascends(
    const int32_t* columns,  # IN [length]
    int64_t length,
) noexcept nogil:
    """Whether each column exceeds the one before; on the sign bits, to vectorise."""
    cdef int32_t signs = 0
    cdef int64_t i
    for i in range(1, length):
        signs |= columns[i] - columns[i - 1] - 1
    return signs >= 0


cdef inline bint all_acceptable(
    const double* values,  # IN [length]
    int64_t length,
    int needs,
) noexcept nogil:
    """Whether the values can be used as they are; on the bits, to vectorise.

    False need not mean that the row is bad: `check_each` has the last word.
    """
    cdef uint64_t sign_bit = 1ULL << 63
    cdef uint64_t exponent_unit = 1ULL << 52
    cdef uint64_t mask = ~sign_bit if needs & NEGATIVE_OK else ~0ULL
    cdef uint64_t least = 1 if needs & NO_ZEROS else 0
    cdef uint64_t flags = 0
    cdef uint64_t bits
    cdef int64_t i
    for i in range(length):
        bits = (<const uint64_t*>values)[i] & mask
        # The sign bit of the first term is set by a negative value; of the second, by a
        # zero; of the third, by infinity or NaN, whose exponent is all ones.
        flags |= bits | (bits - least) | (bits + exponent_unit)
    return (flags & sign_bit) == 0


cdef bint open_sorting_scratch(
    Reader* reader,  # IN/OUT
    int64_t n_words,
    int64_t n_groups,
) noexcept nogil:
    """Allocate what `put_in_order` needs, unless that is done. False if it fails."""
    if reader.totals == NULL:
        reader.totals = <double*>calloc(reader.matrix.n_columns, sizeof(double))
    if reader.column_bits == NULL:
        reader.column_bits = <uint64_t*>calloc(n_words, sizeof(uint64_t))
    if reader.word_bits == NULL:
        reader.word_bits = <uint64_t*>calloc(n_groups, sizeof(uint64_t))
    return (
        reader.totals != NULL
        and reader.column_bits != NULL
        and reader.word_bits != NULL
    )


cdef int64_t put_in_order(
    Reader* reader,  # IN/OUT: replaces `columns` and `values`
    int64_t row,
    int64_t length,
) noexcept nogil:
    """Sort the row just read, sum its repeated columns, and return its new length.

    The columns are marked in a bitmap and read back in order. A second bitmap, with a
    bit for each 64-bit word of the first, lets the empty stretches be skipped.
    """
    cdef int64_t n_words = ceil_div(reader.matrix.n_columns, 64)
    cdef int64_t n_groups = ceil_div(n_words, 64)
    if not open_sorting_scratch(reader, n_words, n_groups):
        refuse_row(reader, row, NO_MEMORY)
        return 0
    cdef uint64_t* column_bits = reader.column_bits
    cdef uint64_t* word_bits = reader.word_bits
    cdef double* totals = reader.totals
    cdef int64_t kept = 0
    cdef int64_t i, column, word, group
    cdef uint64_t words_left, columns_left

    for i in range(length):
        column = reader.columns[i]
        word = column >> 6
        totals[column] += reader.values[i]
        column_bits[word] |= 1ULL << (column & 63)
        word_bits[word >> 6] |= 1ULL << (word & 63)

    for group in range(n_groups):
        words_left = word_bits[group]
        if not words_left:
            continue
        word_bits[group] = 0
        while words_left:
            word = group * 64 + lowest_bit(words_left)
            words_left &= words_left - 1  # clears that bit
            columns_left = column_bits[word]
            column_bits[word] = 0
            while columns_left:
                column = word * 64 + lowest_bit(columns_left)
                columns_left &= columns_left - 1
                reader.own_columns[kept] = <int32_t>column
                reader.own_values[kept] = totals[column]
                totals[column] = 0
                kept += 1
    reader.columns, reader.values = reader.own_columns, reader.own_values
    return kept


cdef int64_t check_each(
    Reader* reader,  # IN/OUT: replaces `columns` and `values`
    int64_t row,
    int64_t length,
) noexcept nogil:
    """Check the row just read value by value, and return its new length.

    A forbidden value refuses the row. Zeros are dropped if the kernel wants none.
    """
    cdef bint keep_zeros = not reader.needs & NO_ZEROS
    cdef int64_t kept = 0
    cdef int64_t i
    cdef double value
    for i in range(length):
        value = reader.values[i]
        if not isfinite(value) or (value < 0 and not reader.needs & NEGATIVE_OK):
            refuse_row(reader, row, BAD_ROW)
            return 0
        # Without a branch: an entry that is not kept is written over.
        reader.own_columns[kept] = reader.columns[i]
        reader.own_values[kept] = value
        kept += keep_zeros or value != 0
    reader.columns, reader.values = reader.own_columns, reader.own_values
    return kept


cdef int64_t read_row(
    Reader* reader,  # IN/OUT: sets `columns` and `values`, unless the row is empty
    int64_t row,
) noexcept nogil:
    """Read a row, and return how many entries it has. A refused row reads as empty."""
    cdef const Matrix* matrix = reader.matrix
    cdef int64_t length = offset_of(matrix, row + 1) - offset_of(matrix, row)
    if length == 0:
        return 0
    cdef Status status = load_entries(reader, row, &length)
    if status != OK:
        refuse_row(reader, row, status)
        return 0
    cdef bint acceptable = all_acceptable(reader.values, length, reader.needs)
    # A negative entry is no fault if its column is repeated and the sum is not
    # negative, so a doubtful row is put in order even when the kernel does not ask.
    cdef bint wants_order = reader.needs & ORDERED or not acceptable
    if matrix.offsets != NULL and wants_order and not ascends(reader.columns, length):
        length = put_in_order(reader, row, length)
        acceptable = False  # the sums are not checked yet
    return length if acceptable else check_each(reader, row, length)


cdef bint read_together(
    Reader* reader,   # IN/OUT: sets `columns` and `values`
    int64_t first,
    int64_t count,
    int64_t* bounds,  # OUT [count + 1] row i is entries bounds[i] up to bounds[i + 1]
) noexcept nogil:
    """Read several short sparse rows of counts at once, as they are stored.

    False if they must be read one by one: they are long, dense or doubtful.
    """
    cdef const Matrix* matrix = reader.matrix
    cdef int64_t start = offset_of(matrix, first)
    cdef int64_t length = offset_of(matrix, first + count) - start
    cdef int64_t row
    if matrix.offsets == NULL or not 0 < length <= SHORT_ROW * count:
        return False
    for row in range(count + 1):
        bounds[row] = offset_of(matrix, first + row) - start
    if load_entries(reader, first, &length) != OK:
        return False
    return all_acceptable(reader.values, length, ANY_ORDER)
