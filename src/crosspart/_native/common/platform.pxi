# Memory and threads, shared by every compiled module.

from cython.parallel cimport prange, threadid
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcmp, memcpy, memmove, memset

cdef extern from "primitives.h" nogil:
    const int OPENMP_VERSION
    const int CROSSPART_BOUNDSCHECK
    int openmp_max_threads()
    void* aligned_new(size_t size)
    void aligned_delete(void* block)
    int lowest_bit(uint64_t word)
    void prefetch(const void* address)
    bint cpu_has_avx2()

ctypedef void (*Task)(void* job, int64_t index, int thread) noexcept nogil


cdef void run_tasks(Task task, void* job, int64_t n_tasks, int n_threads) noexcept nogil:
    """The only parallel loop. Tasks write to places of their own, so threads cannot change a result."""
    cdef int64_t index
    if n_threads > n_tasks:
        n_threads = <int>n_tasks
    if n_threads <= 1:
        for index in range(n_tasks):
            task(job, index, 0)
        return
    for index in prange(n_tasks, schedule="dynamic", num_threads=n_threads):
        task(job, index, threadid())


cdef struct Arena:
    # Blocks that are freed together. Each starts with a link to the one before.
    void* newest
    bint failed


cdef inline Arena new_arena() noexcept nogil:
    return Arena(NULL, False)


cdef void* allocate(Arena* arena, int64_t count, size_t size) noexcept nogil:
    cdef char* block = <char*>aligned_new(count * size + 64)
    if block == NULL:
        arena.failed = True
        return NULL
    (<void**>block)[0] = arena.newest
    arena.newest = block
    return block + 64


cdef void* allocate_zeros(Arena* arena, int64_t count, size_t size) noexcept nogil:
    cdef void* block = allocate(arena, count, size)
    if block != NULL:
        memset(block, 0, count * size)
    return block


cdef void free_arena(Arena* arena) noexcept nogil:
    cdef void* block
    while arena.newest != NULL:
        block = arena.newest
        arena.newest = (<void**>block)[0]
        aligned_delete(block)


cdef inline int64_t ceil_div(int64_t a, int64_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline int64_t clamp(int64_t value, int64_t lowest, int64_t highest) noexcept nogil:
    return max(lowest, min(value, highest))


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """Spread the bits of x. Random numbers are made from counters, so any thread can make any of them."""
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)
