# Counting ids into the rows of a CSR matrix. A row's columns come in order of first appearance.

cdef struct Counted:
    int32_t id
    int32_t count


cdef struct Counter:
    # One thread's scratch.
    int32_t* counts       # by id; zeros between rows
    int32_t* touched
    int64_t n_touched
    int64_t capacity
    const int32_t* column_of   # set before the rows are written out; NULL if ids are columns
    Interner grams        # the rest serves n-grams
    int32_t* shorter      # each n-gram without its last unit, or -1
    uint8_t* text
    int64_t text_capacity
    int64_t* starts
    int64_t starts_capacity
    bint failed
    char own_cache_line[64]


cdef struct Batch:
    # The rows of one task.
    int64_t first_row
    int64_t end_row
    Counted* entries
    int64_t size
    int64_t capacity
    int thread
    char own_cache_line[64]


ctypedef void (*CountRow)(void* job, int64_t row, Counter* counter) noexcept nogil


cdef struct Counting:
    CountRow count_row
    void* job
    Counter* counters
    Batch* batches
    int64_t* offsets
    bint binary
    int32_t* columns
    int64_t* values


cdef inline void tally(Counter* counter, int32_t id) noexcept nogil:
    cdef int32_t seen = counter.counts[id]
    counter.counts[id], counter.touched[counter.n_touched] = seen + 1, id
    counter.n_touched += seen == 0


cdef bint widen(Counter* counter, int64_t n_ids) noexcept nogil:
    """Make room for more ids. Their counts are left for the caller to clear."""
    cdef int32_t* block = <int32_t*>malloc((3 * n_ids + 1) * sizeof(int32_t))
    if block == NULL:
        counter.failed = True
        return False
    if counter.capacity:
        memcpy(block, counter.counts, counter.capacity * sizeof(int32_t))
        memcpy(block + n_ids, counter.shorter, counter.capacity * sizeof(int32_t))
        memcpy(block + 2 * n_ids, counter.touched, counter.n_touched * sizeof(int32_t))
    free(counter.counts)
    counter.counts, counter.shorter, counter.touched = block, block + n_ids, block + 2 * n_ids
    counter.capacity = n_ids
    return True


cdef void count_batch(void* job, int64_t index, int thread) noexcept nogil:
    cdef Counting* work = <Counting*>job
    cdef Batch* batch = work.batches + index
    cdef Counter* counter = work.counters + thread
    cdef Counted* out
    cdef int64_t row, i
    cdef int32_t id
    batch.thread = thread
    for row in range(batch.first_row, batch.end_row):
        counter.n_touched = 0
        if not counter.failed:
            work.count_row(work.job, row, counter)
        if counter.failed or not reserve(<void**>&batch.entries, &batch.capacity, batch.size + counter.n_touched,
                                         sizeof(Counted)):
            counter.failed = True
            return
        out = batch.entries + batch.size
        for i in range(counter.n_touched):
            id = counter.touched[i]
            out[i] = Counted(id, counter.counts[id])
            counter.counts[id] = 0
        batch.size += counter.n_touched
        work.offsets[row + 1] = counter.n_touched


cdef void relabel_batch(void* job, int64_t index, int thread) noexcept nogil:
    """Turn a thread's own ids into columns, dropping those that have none."""
    cdef Counting* work = <Counting*>job
    cdef Batch* batch = work.batches + index
    cdef const int32_t* column_of = work.counters[batch.thread].column_of
    cdef Counted* entries = batch.entries
    cdef int64_t row, i, read = 0, kept = 0, before
    cdef int32_t column
    for row in range(batch.first_row, batch.end_row):
        before = kept
        for i in range(read, read + work.offsets[row + 1]):
            column = column_of[entries[i].id]
            entries[kept] = Counted(column, entries[i].count)
            kept += column >= 0
        read, work.offsets[row + 1] = read + work.offsets[row + 1], kept - before
    batch.size = kept


cdef void write_batch(void* job, int64_t index, int thread) noexcept nogil:
    cdef Counting* work = <Counting*>job
    cdef Batch* batch = work.batches + index
    cdef int32_t* columns = work.columns + work.offsets[batch.first_row]
    cdef int64_t* values = work.values + work.offsets[batch.first_row]
    cdef const Counted* entries = batch.entries
    cdef bint binary = work.binary
    cdef int64_t i
    for i in range(batch.size):
        columns[i], values[i] = entries[i].id, 1 if binary else entries[i].count
    free(batch.entries)
    batch.entries = NULL


cdef class RowCounter:
    """Runs a CountRow function over all rows, and gathers what it tallied."""

    cdef Counting work
    cdef int n_threads
    cdef int64_t n_rows, n_batches

    def __cinit__(self, int64_t n_rows):
        self.n_rows, self.work.offsets = n_rows, <int64_t*>calloc(n_rows + 1, sizeof(int64_t))
        if self.work.offsets == NULL:
            raise MemoryError()

    cdef int share_out(self, int64_t n_ids, int n_threads) except -1:
        """Cut the rows into batches by the work of each, which `offsets` holds until it is counted."""
        cdef int64_t row, first = 0, total = 0, size = 0
        cdef int thread
        for row in range(1, self.n_rows + 1):
            total += self.work.offsets[row]
        n_threads = <int>clamp(min(total // PIECE_CHARACTERS, self.n_rows), 1, n_threads)
        self.work.batches = <Batch*>calloc(total // PIECE_CHARACTERS + 1, sizeof(Batch))
        self.work.counters = <Counter*>calloc(n_threads, sizeof(Counter))
        if self.work.batches == NULL or self.work.counters == NULL:
            raise MemoryError()
        self.n_threads = n_threads
        for thread in range(n_threads):
            if not widen(self.work.counters + thread, n_ids):
                raise MemoryError()
        for row in range(1, self.n_rows + 1):
            size += self.work.offsets[row]
            if row == self.n_rows or size >= PIECE_CHARACTERS:
                self.work.batches[self.n_batches].first_row = first
                self.work.batches[self.n_batches].end_row = first = row
                self.n_batches, size = self.n_batches + 1, 0
        return 0

    cdef void clear(self, const int32_t* ids, int64_t n_ids) noexcept:
        """Zero the counts of these ids, or of all if `ids` is NULL. A short text needs few of a large vocabulary's."""
        cdef Counter* counter
        cdef int64_t i
        cdef int thread
        for thread in range(self.n_threads):
            counter = self.work.counters + thread
            if ids == NULL or 16 * n_ids > counter.capacity:
                memset(counter.counts, 0, counter.capacity * sizeof(int32_t))
                continue
            for i in range(n_ids):
                counter.counts[max(ids[i], 0)] = 0

    def __dealloc__(self):
        cdef int64_t index
        for index in range(self.n_batches):
            free(self.work.batches[index].entries)
        for index in range(self.n_threads):
            free(self.work.counters[index].counts)
            free(self.work.counters[index].text)
            free(self.work.counters[index].starts)
            free_interner(&self.work.counters[index].grams)
        free(self.work.offsets)
        free(self.work.batches)
        free(self.work.counters)

    cdef int count(self, CountRow count_row, void* job) except -1:
        cdef Counting this_round = self.work
        cdef int64_t first = 0, size
        cdef int thread
        this_round.count_row, this_round.job = count_row, job
        while first < self.n_batches:
            this_round.batches, size = self.work.batches + first, min(self.n_batches - first, 128 * self.n_threads)
            with nogil:
                run_tasks(count_batch, &this_round, size, self.n_threads)
            first += size
            PyErr_CheckSignals()
        for thread in range(self.n_threads):
            check_interner(&self.work.counters[thread].grams)
            if self.work.counters[thread].failed:
                raise MemoryError("not enough memory to count these texts")
        return 0

    cdef int relabel(self, list columns_by_thread) except -1:
        cdef int thread
        for thread in range(self.n_threads):
            self.work.counters[thread].column_of = <int32_t*>data_of(columns_by_thread[thread])
        with nogil:
            run_tasks(relabel_batch, &self.work, self.n_batches, self.n_threads)
        return 0

    cdef tuple to_csr(self, bint binary):
        """The data, indices and indptr."""
        cdef int64_t* offsets = self.work.offsets
        cdef int64_t row
        for row in range(self.n_rows):
            offsets[row + 1] += offsets[row]
        cdef int64_t size = offsets[self.n_rows]
        values, columns, indptr = np.empty(size, INT64), np.empty(size, INT32), np.empty(self.n_rows + 1, INT64)
        memcpy(data_of(indptr), offsets, (self.n_rows + 1) * sizeof(int64_t))
        self.work.binary = binary
        self.work.values, self.work.columns = <int64_t*>data_of(values), <int32_t*>data_of(columns)
        with nogil:
            run_tasks(write_batch, &self.work, self.n_batches, self.n_threads)
        return (values, columns, indptr.astype(INT32)) if size >> 31 == 0 else (values, columns.astype(INT64), indptr)


cdef struct Stream:
    # Tokens, cut into rows, and each word's column or -1.
    const int32_t* tokens
    int64_t n_tokens
    const int64_t* starts
    const int64_t* ends
    int64_t n_rows
    const int32_t* column_of


cdef Stream view_stream(tokens, starts, ends, column_of) except *:
    cdef Stream stream = Stream(
        <int32_t*>checked_data(tokens, INT32, "tokens"), len(tokens), <int64_t*>checked_data(starts, INT64, "starts"),
        <int64_t*>checked_data(ends, INT64, "ends"), len(starts), <int32_t*>checked_data(column_of, INT32, "column_of"))
    cdef int64_t row
    if len(ends) != stream.n_rows:
        raise ValueError("starts and ends differ in length")
    for row in range(stream.n_rows):
        if not 0 <= stream.starts[row] <= stream.ends[row] <= stream.n_tokens:
            raise ValueError(f"row {row} reaches outside the tokens")
    return stream


cdef RowCounter counter_for(const Stream* stream, int64_t token_work, int64_t n_ids, int n_threads):
    cdef RowCounter rows = RowCounter(stream.n_rows)
    cdef int64_t row
    for row in range(stream.n_rows):
        rows.work.offsets[row + 1] = token_work * (stream.ends[row] - stream.starts[row])
    rows.share_out(n_ids, n_threads)
    return rows


cdef void count_word_row(void* job, int64_t row, Counter* counter) noexcept nogil:
    cdef Stream stream = (<Stream*>job)[0]
    cdef Counter local = counter[0]
    cdef int64_t place
    cdef int32_t column
    for place in range(stream.starts[row], stream.ends[row]):
        column = stream.column_of[stream.tokens[place] & ID_MASK]
        if column >= 0:
            tally(&local, column)
    counter.n_touched = local.n_touched


def count_words(tokens, starts, ends, column_of, int64_t n_columns, bint binary, int n_threads):
    """Count each row's tokens under `column_of`, which must have a place for every id."""
    cdef Stream stream = view_stream(tokens, starts, ends, column_of)
    cdef RowCounter rows = counter_for(&stream, 1, n_columns, n_threads)
    rows.clear(stream.column_of, len(column_of))
    rows.count(count_word_row, &stream)
    return rows.to_csr(binary)
