# Counting ids into the rows of a CSR matrix, on several threads.
#
# A kernel supplies a `CountRow` function, which calls `tally` for each thing that a row
# has. The rest is done here. A row's columns come in order of first appearance, so the
# threads cannot change a result.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/growth.pxi
# Provides: Tally, tally, reserve_ids, CountRow, RowCounter, counter_for_ranges

from libc.stdint cimport INT32_MAX

cdef enum:
    # The work in one task, in tokens or characters. Empirical: smaller batches share
    # the work more evenly, and larger ones spend less on handing it out.
    BATCH_WORK = 1 << 16
    # Ctrl-C is heard only between rounds, but threads wait at the end of each.
    ROUND_BATCHES_PER_THREAD = 128
    # Clearing one count by its id costs about a cache line's worth of `memset`.
    COUNTS_PER_CACHE_LINE = CACHE_LINE // 4


cdef struct Tally:
    # The counts of the row that one thread is working on.
    int32_t* counts  # [counts_capacity]  by id; zeros between rows
    int32_t* touched  # [touched_capacity]  the ids whose counts are above zero
    int64_t n_touched  # how many those are
    int64_t counts_capacity  # for `reserve`
    int64_t touched_capacity  # for `reserve`
    bint failed  # memory ran out


cdef inline void tally(
    Tally* row,  # IN/OUT
    int32_t id,
) noexcept nogil:
    """Count one occurrence.

    Hot loops tally into a local copy of the struct, and copy `n_touched` back at the
    end. The compiler can then keep it in registers.
    """
    cdef int32_t count = row.counts[id]
    row.counts[id] = count + 1
    # Whether an id is new cannot be predicted. So it is always stored, with no branch,
    # and is kept only if it is new. That takes one spare item in `touched`.
    row.touched[row.n_touched] = id
    row.n_touched += count == 0


cdef inline bint reserve_ids(
    Tally* row,  # IN/OUT
    int64_t n_ids,
    int64_t most_touched,  # the most distinct ids that a row can have
) noexcept nogil:
    """Make room for the ids below `n_ids`; or set `failed` and return False.

    The caller must clear each new count before it is tallied.
    """
    cdef size_t size = sizeof(int32_t)
    if not reserve(<void**>&row.counts, &row.counts_capacity, n_ids + 1, size):
        row.failed = True
    if not reserve(<void**>&row.touched, &row.touched_capacity, most_touched + 1, size):
        row.failed = True
    return not row.failed


# Tally one row into `counts`. `job` points to the kernel's own struct.
ctypedef void (*CountRow)(
    void* job, int64_t row, Tally* counts, int thread
) noexcept nogil


cdef struct CountingThread:
    Tally row  # its scratch
    const int32_t* column_of  # by this thread's own ids; set only by `relabel`
    char padding[CACHE_LINE]  # keeps the next thread's writes off this cache line


cdef struct Count:
    int32_t id  # a column; or until `relabel`, perhaps a thread's own id
    int32_t count  # above zero


cdef struct Batch:
    # The rows of one task, and their counts until the matrix can be allocated.
    int64_t first_row  # the number of its first row
    int64_t end_row  # and of the row after its last
    Count* entries  # [capacity]  row after row
    int64_t n_entries  # those in use
    int64_t capacity  # for `reserve`
    int thread  # the one that counted it
    char padding[CACHE_LINE]  # keeps the next batch's writes off this cache line


cdef struct CountingJob:
    CountRow count_row  # the kernel
    void* kernel_job  # and its first argument
    CountingThread* threads  # [n_threads]
    Batch* batches  # those that the tasks are to work on
    int64_t* row_sizes  # [n_rows]  the number of entries in each row
    # These are set only by `to_csr`.
    bint binary  # whether to write 1 in place of each count
    const int64_t* offsets  # [n_rows + 1]  the matrix's indptr
    int32_t* columns  # [n_entries]  its indices
    int64_t* values  # [n_entries]  its data


cdef inline bint flush_row(
    Tally* row,  # IN/OUT  left empty
    Batch* batch,  # IN/OUT
) noexcept nogil:
    """Move a row's counts to the end of a batch. Return False if memory is short."""
    cdef int64_t n_touched = row.n_touched
    cdef int64_t needed = batch.n_entries + n_touched
    if not reserve(<void**>&batch.entries, &batch.capacity, needed, sizeof(Count)):
        return False
    cdef Count* out = batch.entries + batch.n_entries
    cdef int32_t* counts = row.counts
    cdef const int32_t* touched = row.touched
    cdef int64_t i
    cdef int32_t id
    for i in range(n_touched):
        id = touched[i]
        out[i] = Count(id=id, count=counts[id])
        counts[id] = 0
    batch.n_entries = needed
    row.n_touched = 0
    return True


cdef void count_batch(
    void* shared,  # IN/OUT  a CountingJob
    int64_t batch_number,
    int thread,
) noexcept nogil:
    """A task that runs the kernel on each row of a batch."""
    cdef CountingJob* job = <CountingJob*>shared
    cdef Batch* batch = job.batches + batch_number
    cdef Tally* counts = &job.threads[thread].row
    cdef int64_t row
    batch.thread = thread
    if counts.failed:
        return
    for row in range(batch.first_row, batch.end_row):
        job.count_row(job.kernel_job, row, counts, thread)
        job.row_sizes[row] = counts.n_touched
        if counts.failed or not flush_row(counts, batch):
            counts.failed = True
            return


cdef void relabel_batch(
    void* shared,  # IN/OUT  a CountingJob
    int64_t batch_number,
    int thread,
) noexcept nogil:
    """A task that turns a thread's own ids into columns, and drops those with none."""
    cdef CountingJob* job = <CountingJob*>shared
    cdef Batch* batch = job.batches + batch_number
    cdef const int32_t* column_of = job.threads[batch.thread].column_of
    cdef Count* entries = batch.entries
    cdef int64_t n_read = 0
    cdef int64_t n_kept = 0
    cdef int64_t row, row_size, kept_before, i
    cdef int32_t column
    for row in range(batch.first_row, batch.end_row):
        row_size = job.row_sizes[row]
        kept_before = n_kept
        for i in range(n_read, n_read + row_size):
            column = column_of[entries[i].id]
            # No branch: an entry without a column is overwritten by the next.
            entries[n_kept] = Count(id=column, count=entries[i].count)
            n_kept += column >= 0
        n_read += row_size
        job.row_sizes[row] = n_kept - kept_before
    batch.n_entries = n_kept


cdef void write_batch(
    void* shared,  # IN/OUT  a CountingJob
    int64_t batch_number,
    int thread,
) noexcept nogil:
    """A task that copies a batch into the matrix, and frees it."""
    cdef CountingJob* job = <CountingJob*>shared
    cdef Batch* batch = job.batches + batch_number
    cdef int32_t* columns = job.columns + job.offsets[batch.first_row]
    cdef int64_t* values = job.values + job.offsets[batch.first_row]
    cdef const Count* entries = batch.entries
    cdef bint binary = job.binary
    cdef int64_t i
    for i in range(batch.n_entries):
        columns[i] = entries[i].id
        values[i] = 1 if binary else entries[i].count
    free(batch.entries)
    batch.entries = NULL


cdef class RowCounter:
    """One count, and the memory that it needs.

    Use it in this order: fill in `row_work`; `plan`; `expect_all` or `expect_only`,
    unless the kernel calls `reserve_ids` itself; `count`; perhaps `relabel`; `to_csr`.
    """

    cdef CountingJob job
    cdef int64_t* row_work  # [n_rows]  the cost of each row, in the units of BATCH_WORK
    cdef int64_t n_rows
    cdef int64_t n_batches
    cdef int n_threads

    def __cinit__(self, int64_t n_rows):
        self.n_rows = n_rows
        # One item more, because `calloc` may return NULL when asked for nothing.
        self.row_work = <int64_t*>calloc(n_rows + 1, sizeof(int64_t))
        self.job.row_sizes = <int64_t*>calloc(n_rows + 1, sizeof(int64_t))
        if self.row_work == NULL or self.job.row_sizes == NULL:
            raise MemoryError()

    def __dealloc__(self):
        cdef int64_t i
        for i in range(self.n_batches):
            free(self.job.batches[i].entries)
        for i in range(self.n_threads):
            free(self.job.threads[i].row.counts)
            free(self.job.threads[i].row.touched)
        free(self.job.batches)
        free(self.job.threads)
        free(self.job.row_sizes)
        free(self.row_work)

    cdef int plan(self, int n_threads) except -1:
        """Cut the rows into batches, and settle how many threads are worth starting."""
        cdef int64_t row
        cdef int64_t total_work = 0
        for row in range(self.n_rows):
            total_work += self.row_work[row]
        cdef int64_t most_full_batches = total_work // BATCH_WORK
        n_threads = <int>clamp(min(most_full_batches, self.n_rows), 1, n_threads)
        self.job.batches = <Batch*>calloc(most_full_batches + 1, sizeof(Batch))
        self.job.threads = <CountingThread*>calloc(n_threads, sizeof(CountingThread))
        if self.job.batches == NULL or self.job.threads == NULL:
            raise MemoryError()
        self.n_threads = n_threads

        cdef int64_t first_row = 0
        cdef int64_t work = 0
        for row in range(self.n_rows):
            work += self.row_work[row]
            if work >= BATCH_WORK or row == self.n_rows - 1:
                self.job.batches[self.n_batches].first_row = first_row
                self.job.batches[self.n_batches].end_row = row + 1
                self.n_batches += 1
                first_row = row + 1
                work = 0
        return 0

    cdef int expect_all(self, int64_t n_columns) except -1:
        """Get ready for a kernel that may tally any column."""
        cdef Tally* row
        cdef int thread
        for thread in range(self.n_threads):
            row = &self.job.threads[thread].row
            if not reserve_ids(row, n_columns, n_columns):
                raise MemoryError()
            memset(row.counts, 0, n_columns * sizeof(int32_t))
        return 0

    cdef int expect_only(
        self,
        int64_t n_columns,
        const int32_t* used,  # IN  [n_used]  columns; any -1 is passed over
        int64_t n_used,
    ) except -1:
        """Get ready for a kernel that tallies only these columns.

        A short text uses so few of a large vocabulary's that clearing them all would
        take longer than counting.
        """
        if COUNTS_PER_CACHE_LINE * n_used > n_columns:
            return self.expect_all(n_columns)
        cdef Tally* row
        cdef int thread
        cdef int64_t i
        for thread in range(self.n_threads):
            row = &self.job.threads[thread].row
            if not reserve_ids(row, n_columns, n_used):
                raise MemoryError()
            for i in range(n_used):
                if used[i] >= 0:
                    row.counts[used[i]] = 0
        return 0

    cdef int count(
        self,
        CountRow count_row,
        void* kernel_job,  # IN/OUT  handed to every call of `count_row`
    ) except -1:
        """Run a kernel on every row."""
        cdef CountingJob job = self.job
        job.count_row = count_row
        job.kernel_job = kernel_job
        cdef int64_t round_size = ROUND_BATCHES_PER_THREAD * self.n_threads
        cdef int64_t first = 0
        cdef int64_t n_batches
        while first < self.n_batches:
            job.batches = self.job.batches + first
            n_batches = min(round_size, self.n_batches - first)
            with nogil:
                run_tasks(count_batch, &job, n_batches, self.n_threads)
            first += n_batches
            PyErr_CheckSignals()
        return 0

    cdef int check(self) except -1:
        """Raise an error if any thread ran out of memory."""
        cdef int thread
        for thread in range(self.n_threads):
            if self.job.threads[thread].row.failed:
                raise MemoryError("not enough memory to count these texts")
        return 0

    cdef int relabel(self, list translations) except -1:
        """Give columns to ids that are each thread's own; -1 drops an id."""
        self.check()
        cdef int thread
        for thread in range(self.n_threads):
            self.job.threads[thread].column_of = <int32_t*>data_of(translations[thread])
        with nogil:
            run_tasks(relabel_batch, &self.job, self.n_batches, self.n_threads)
        return 0

    cdef tuple to_csr(self, bint binary):
        """Return the matrix's data, indices and indptr, as SciPy takes them."""
        self.check()
        indptr = np.empty(self.n_rows + 1, INT64)
        cdef int64_t* offsets = <int64_t*>data_of(indptr)
        cdef int64_t row
        offsets[0] = 0
        for row in range(self.n_rows):
            offsets[row + 1] = offsets[row] + self.job.row_sizes[row]
        cdef int64_t n_entries = offsets[self.n_rows]
        data = np.empty(n_entries, INT64)
        indices = np.empty(n_entries, INT32)
        self.job.binary = binary
        self.job.offsets = offsets
        self.job.values = <int64_t*>data_of(data)
        self.job.columns = <int32_t*>data_of(indices)
        with nogil:
            run_tasks(write_batch, &self.job, self.n_batches, self.n_threads)
        # SciPy wants one type for both arrays of indices.
        if n_entries <= INT32_MAX:
            return data, indices, indptr.astype(INT32)
        return data, indices.astype(INT64), indptr


cdef RowCounter counter_for_ranges(
    const int64_t* starts,  # IN  [n_rows]
    const int64_t* ends,  # IN  [n_rows]
    int64_t n_rows,
    int64_t work_per_item,  # roughly, as a multiple of the work of counting one word
    int n_threads,
):
    """Return a planned counter, for rows whose work goes by the length of a range."""
    cdef RowCounter counter = RowCounter(n_rows)
    cdef int64_t row
    for row in range(n_rows):
        counter.row_work[row] = work_per_item * (ends[row] - starts[row])
    counter.plan(n_threads)
    return counter
