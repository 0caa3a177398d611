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
    cdef int32_t* block = <int32_t*>calloc(3 * n_ids + 1, sizeof(int32_t))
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
    cdef int64_t n_batches
    cdef object offsets

    def __cinit__(self, const int64_t[::1] work_before not None, int64_t n_ids, int n_threads):
        """`work_before` has a running total of each row's work, and the grand total at its end."""
        cdef int64_t n_rows = work_before.shape[0] - 1, row, first = 0, total = work_before[n_rows] - work_before[0]
        cdef int thread
        self.offsets = np.zeros(n_rows + 1, np.int64)
        cdef int64_t[::1] offsets = self.offsets
        n_threads = <int>clamp(min(total // PIECE_CHARACTERS, n_rows), 1, n_threads)
        self.work.offsets = &offsets[0]
        self.work.batches = <Batch*>calloc(max(total, 0) // PIECE_CHARACTERS + 2, sizeof(Batch))
        self.work.counters = <Counter*>calloc(n_threads, sizeof(Counter))
        if self.work.batches == NULL or self.work.counters == NULL:
            raise MemoryError()
        self.n_threads = n_threads
        for thread in range(n_threads):
            if not widen(self.work.counters + thread, n_ids):
                raise MemoryError()
        for row in range(1, n_rows + 1):
            if row == n_rows or work_before[row] - work_before[first] >= PIECE_CHARACTERS:
                self.work.batches[self.n_batches].first_row = first
                self.work.batches[self.n_batches].end_row = first = row
                self.n_batches += 1

    def __dealloc__(self):
        cdef int64_t index
        for index in range(self.n_batches):
            free(self.work.batches[index].entries)
        for index in range(self.n_threads):
            free(self.work.counters[index].counts)
            free(self.work.counters[index].text)
            free(self.work.counters[index].starts)
            free_interner(&self.work.counters[index].grams)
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
        cdef const int32_t[::1] column_of
        cdef int thread
        columns_by_thread = [np.append(columns, np.int32(0)) for columns in columns_by_thread]
        for thread in range(self.n_threads):
            column_of = columns_by_thread[thread]
            self.work.counters[thread].column_of = &column_of[0]
        with nogil:
            run_tasks(relabel_batch, &self.work, self.n_batches, self.n_threads)
        return 0

    cdef tuple to_csr(self, bint binary):
        """The data, indices and indptr."""
        np.cumsum(self.offsets, out=self.offsets)
        size = self.offsets[len(self.offsets) - 1]
        values, columns = np.empty(size, np.int64), np.empty(size, np.int32)
        cdef int64_t[::1] value_view = values
        cdef int32_t[::1] column_view = columns
        if size:
            self.work.binary, self.work.values, self.work.columns = binary, &value_view[0], &column_view[0]
            with nogil:
                run_tasks(write_batch, &self.work, self.n_batches, self.n_threads)
        return values, columns, self.offsets.astype(np.int32) if size < 2**31 else self.offsets


cdef struct Stream:
    # Tokens, cut into rows, and each word's column or -1.
    const int32_t* tokens
    int64_t n_tokens
    const int64_t* starts
    const int64_t* ends
    const int32_t* column_of


cdef Stream view_stream(const int32_t[::1] tokens, const int64_t[::1] starts, const int64_t[::1] ends,
                        const int32_t[::1] column_of) except *:
    cdef Stream stream = Stream(NULL, tokens.shape[0], NULL, NULL, NULL)
    cdef int64_t row
    if starts.shape[0] != ends.shape[0]:
        raise ValueError("starts and ends differ in length")
    for row in range(starts.shape[0]):
        if not 0 <= starts[row] <= ends[row] <= stream.n_tokens:
            raise ValueError(f"row {row} reaches outside the tokens")
    if starts.shape[0]:
        stream.starts, stream.ends = &starts[0], &ends[0]
    if stream.n_tokens:
        stream.tokens, stream.column_of = &tokens[0], &column_of[0]
    return stream


cdef object running_total(sizes):
    total = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=total[1:])
    return total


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
    cdef RowCounter rows = RowCounter(running_total(ends - starts), n_columns, n_threads)
    rows.count(count_word_row, &stream)
    return rows.to_csr(binary)
