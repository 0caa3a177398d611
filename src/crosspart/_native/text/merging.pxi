# An interner for each thread, and their merging into one lexicon.
#
# Threads that shared a table would need locks. Each numbers the strings that it meets
# in its own way, and those ids are translated at the end. Words and n-grams are both
# numbered so.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/interner.pxi, text/lexicon.pxi
# Provides: ThreadInterners


cdef struct PaddedInterner:
    Interner table  # one thread's strings
    char padding[CACHE_LINE]  # keeps the next thread's writes off this cache line


cdef object move_strings(
    Interner* source,  # IN/OUT  may be left empty
    Interner* target,  # IN/OUT
):
    """Add one table's strings to another, and return the id there of each."""
    if target.size == 0:
        target[0], source[0] = source[0], target[0]
        return np.arange(0, target.size, 1, INT32)
    moved = np.empty(source.size, INT32)
    cdef int32_t* ids = <int32_t*>data_of(moved)
    cdef int64_t id, length
    cdef const uint8_t* data
    with nogil:
        if target.capacity >= source.size or grow_interner(target, source.size):
            for id in range(source.size):
                data = string_of(source, id, &length)
                ids[id] = intern_string(target, data, length)
    check_interner(target)
    return moved


cdef class ThreadInterners:
    """Owns one interner for each thread, each with room for `n_strings` at first."""

    cdef PaddedInterner* padded  # [n_threads]
    cdef int n_threads

    def __cinit__(self, int n_threads, int64_t n_strings):
        cdef int thread
        self.padded = <PaddedInterner*>calloc(n_threads, sizeof(PaddedInterner))
        if self.padded == NULL:
            raise MemoryError()
        self.n_threads = n_threads
        for thread in range(n_threads):
            grow_interner(self.of_thread(thread), n_strings)
        self.check()

    def __dealloc__(self):
        cdef int thread
        for thread in range(self.n_threads):
            free_interner(&self.padded[thread].table)
        free(self.padded)

    cdef Interner* of_thread(self, int thread) noexcept:
        return &self.padded[thread].table

    cdef int check(self) except -1:
        """Raise an error if any thread's table failed."""
        cdef int thread
        for thread in range(self.n_threads):
            check_interner(self.of_thread(thread))
        return 0

    cdef tuple merge(self):
        """Return a lexicon of all the strings, and a list of translations into it.

        Translation t gives the lexicon's id for each id of thread t. The order of the
        lexicon depends on how the work fell to the threads. The tables are used up.
        """
        cdef Lexicon merged = Lexicon()
        cdef int thread
        translations = [
            move_strings(self.of_thread(thread), &merged.table)
            for thread in range(self.n_threads)
        ]
        return merged, translations

    cdef list find_in(self, Lexicon lexicon):
        """Return translations into an existing lexicon, with -1 for what it lacks."""
        cdef int thread
        return [
            lexicon.find_all(self.of_thread(thread)) for thread in range(self.n_threads)
        ]
