# Counting n-grams, whether their *units* are words or characters.
#
# Each row is first spelled out in normal form, so that an n-gram is a slice of bytes,
# which a thread numbers in its own interner. Every n-gram is linked to its *prefix*,
# the n-gram without its last unit. So only the longest n-gram that starts at each unit
# has to be looked up, and the links lead to the shorter ones.
#
# Needs: common/platform.pxi, text/growth.pxi, text/interner.pxi, text/lexicon.pxi,
#     text/merging.pxi, text/counting.pxi
# Provides: NgramThread, reserve_spelling, count_ngrams, count_whole, NgramCounter

cdef enum:
    NO_PREFIX = -1  # for an n-gram whose prefix is too short to be counted


cdef struct NgramThread:
    # What one thread needs to count n-grams.
    int shortest  # the fewest units in an n-gram
    int longest  # and the most
    int gap  # the bytes that follow each unit: 1 for the space after a word, or 0
    Interner* ngrams  # those that this thread has met
    int32_t* prefix_of  # [ngrams.size]  by id; another id, or NO_PREFIX
    int64_t prefix_capacity  # for `reserve`
    uint8_t* spelling  # the row that is being counted, in UTF-8
    int64_t spelling_capacity  # for `reserve`
    int64_t* unit_starts  # [n_units + 1]  where each unit starts in it, and its end
    int64_t starts_capacity  # for `reserve`
    char padding[CACHE_LINE]  # keeps the next thread's writes off this cache line


cdef inline bint reserve_spelling(
    NgramThread* own,  # IN/OUT
    int64_t n_bytes,
    int64_t n_units,
) noexcept nogil:
    """Make room to spell out a row. Return False if memory is short."""
    return reserve(
        <void**>&own.spelling, &own.spelling_capacity, n_bytes + KEY_SLACK, 1
    ) and reserve(
        <void**>&own.unit_starts, &own.starts_capacity, n_units + 1, sizeof(int64_t)
    )


cdef inline bint reserve_ngrams(
    NgramThread* own,  # IN/OUT
    Tally* counts,  # IN/OUT
    int64_t n_ids,
) noexcept nogil:
    """Make room for this many counts and links. Return False if memory is short."""
    return reserve_ids(counts, n_ids, n_ids) and reserve(
        <void**>&own.prefix_of, &own.prefix_capacity, n_ids, sizeof(int32_t)
    )


cdef int32_t intern_ngram(
    NgramThread* own,  # IN/OUT
    Tally* counts,  # IN/OUT  gains a zero for each new id
    const int64_t* unit_starts,  # IN  [n + 1]
    int n,
) noexcept nogil:
    """Return the id of some n units, adding them and their prefixes if they are new.

    On failure, set `counts.failed`.
    """
    cdef int64_t next_id = own.ngrams.size
    cdef int64_t n_bytes = unit_starts[n] - unit_starts[0] - own.gap
    cdef int32_t id = intern_string(own.ngrams, own.spelling + unit_starts[0], n_bytes)
    if own.ngrams.failed or not reserve_ngrams(own, counts, own.ngrams.size):
        counts.failed = True
        return 0
    cdef int32_t prefix = NO_PREFIX
    if id == next_id:
        counts.counts[id] = 0
        if n > own.shortest:
            # This call may move `prefix_of`, so its result is stored afterwards.
            prefix = intern_ngram(own, counts, unit_starts, n - 1)
        own.prefix_of[id] = prefix
    return id


cdef inline void count_ngrams(
    NgramThread* own,  # IN/OUT
    Tally* counts,  # IN/OUT
    const int64_t* unit_starts,  # IN  [n_units + 1]  all or part of own.unit_starts
    int64_t n_units,
) noexcept nogil:
    """Tally every n-gram among some units of the spelled-out row."""
    cdef const Interner* ngrams = own.ngrams
    cdef const uint8_t* spelling = own.spelling
    cdef int64_t longest = own.longest
    cdef int gap = own.gap
    cdef int64_t first, n, start
    cdef int32_t id
    for first in range(n_units - own.shortest + 1):
        n = min(longest, n_units - first)
        start = unit_starts[first]
        id = find_id(ngrams, spelling + start, unit_starts[first + n] - start - gap)
        if id < 0:
            id = intern_ngram(own, counts, unit_starts + first, <int>n)
            if counts.failed:
                return
        while id != NO_PREFIX:
            tally(counts, id)
            id = own.prefix_of[id]


cdef inline void count_whole(
    NgramThread* own,  # IN/OUT
    Tally* counts,  # IN/OUT
    const int64_t* unit_starts,  # IN  [n_units + 1]
    int64_t n_units,  # fewer than own.shortest
) noexcept nogil:
    """Tally as one term some units that are too few for an n-gram."""
    cdef int32_t id = intern_ngram(own, counts, unit_starts, <int>n_units)
    if not counts.failed:
        tally(counts, id)


cdef class NgramCounter:
    """Adds to a planned RowCounter what its threads need for n-grams."""

    cdef RowCounter rows
    cdef ThreadInterners ngrams
    cdef NgramThread* threads  # [n_threads]
    cdef int n_threads

    def __cinit__(self, RowCounter rows not None, int shortest, int longest, int gap):
        if not 1 <= shortest <= longest:
            raise ValueError(f"no n-gram has from {shortest} to {longest} units")
        self.rows = rows
        self.ngrams = ThreadInterners(rows.n_threads, 0)
        self.threads = <NgramThread*>calloc(rows.n_threads, sizeof(NgramThread))
        if self.threads == NULL:
            raise MemoryError()
        self.n_threads = rows.n_threads
        cdef int thread
        for thread in range(self.n_threads):
            self.threads[thread].shortest = shortest
            self.threads[thread].longest = longest
            self.threads[thread].gap = gap
            self.threads[thread].ngrams = self.ngrams.of_thread(thread)

    def __dealloc__(self):
        cdef int thread
        for thread in range(self.n_threads):
            free(self.threads[thread].prefix_of)
            free(self.threads[thread].spelling)
            free(self.threads[thread].unit_starts)
        free(self.threads)

    cdef tuple finish(self, Lexicon vocabulary, bint binary):
        """Once the rows are counted, return the CSR arrays and the vocabulary.

        If `vocabulary` is None, it is every n-gram that was met, in code-point order.
        """
        self.ngrams.check()
        if vocabulary is None:
            merged, translations = self.ngrams.merge()
            vocabulary, column_of = merged.in_order()
            translations = [column_of[translation] for translation in translations]
        else:
            translations = self.ngrams.find_in(vocabulary)
        self.rows.relabel(translations)
        return self.rows.to_csr(binary), vocabulary
