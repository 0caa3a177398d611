# Threads, memory and integer helpers, shared by every compiled module.
#
# Throughout `_native`, an argument that is a pointer or a view is marked IN (only
# read), OUT (only written), IN/OUT (both) or SCRATCH (overwritten, and of no use to
# the caller). An array's shape follows in brackets. Tables are in row-major order.
#
# Needs: nothing
# Provides: OPENMP_VERSION, CROSSPART_BOUNDSCHECK, CACHE_LINE, openmp_max_threads,
#     aligned_new, aligned_delete, lowest_bit, prefetch, cpu_has_avx2, Task, run_tasks,
#     Arena, new_arena, allocate, allocate_zeros, free_arena, ceil_div, clamp,
#     thread_stride, scramble, random_fraction

# Every included file may use these names without listing a need.
from cython.parallel cimport prange, threadid
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcmp, memcpy, memmove, memset

cdef extern from "primitives.h" nogil:
    const int OPENMP_VERSION  # 0 in a build without OpenMP
    const int CROSSPART_BOUNDSCHECK  # set by setup.py
    enum:
        CACHE_LINE  # bytes
    int openmp_max_threads()
    void* aligned_new(size_t size)  # starts at a cache line; NULL if memory is short
    void aligned_delete(void* block)
    int lowest_bit(uint64_t word)  # the position of the lowest 1; word must not be 0
    void prefetch(const void* address)  # only a hint, so any address is safe
    bint cpu_has_avx2()

# One piece of a parallel job. `job` points to a struct that all the tasks share,
# `index` says which piece this is, and `thread` says whose scratch space to use.
ctypedef void (*Task)(void* job, int64_t index, int thread) noexcept nogil


cdef void run_tasks(
    Task task,
    void* job,  # IN/OUT  handed to every task
    int64_t n_tasks,
    int n_threads,
) noexcept nogil:
    """Call `task` once for each index below `n_tasks`. This is the only parallel loop.

    Tasks write to places of their own, so threads cannot change a result.
    """
    cdef int64_t index
    if n_threads > n_tasks:
        n_threads = <int>n_tasks
    if n_threads <= 1:
        for index in range(n_tasks):
            task(job, index, 0)
        return
    for index in prange(n_tasks, schedule="dynamic", num_threads=n_threads):
        task(job, index, threadid())


cdef enum:
    # Small arrays are cut from a shared block, a *slab*, because a call to the system's
    # allocator for each would show in the time of a small fit. A slab is a multiple of
    # the array that opens it, so an arena of a few tiny arrays stays tiny. Higher
    # numbers save more calls and leave more memory unused; both are empirical.
    SMALL_ARRAY = 512  # bytes
    ARRAYS_PER_SLAB = 4


cdef struct Arena:
    # Arrays that are freed together. Allocate several, and then test `failed` once.
    # A struct of zeros is an empty arena. Only one thread may use an arena at a time.
    void* newest  # the last block, or NULL; each starts with a link to the one before
    char* unused  # the rest of the current slab
    size_t room   # how many bytes that is
    bint failed   # some allocation returned NULL


cdef inline Arena new_arena() noexcept nogil:
    """Return an arena that holds nothing."""
    return Arena(newest=NULL, unused=NULL, room=0, failed=False)


cdef char* add_block(
    Arena* arena,  # IN/OUT
    size_t n_bytes,
) noexcept nogil:
    """Get memory from the system, and link it to the arena. NULL if that fails."""
    cdef char* block = <char*>aligned_new(CACHE_LINE + n_bytes)
    if block == NULL:
        arena.failed = True
        return NULL
    (<void**>block)[0] = arena.newest
    arena.newest = block
    return block + CACHE_LINE


cdef void* allocate(
    Arena* arena,  # IN/OUT
    int64_t count,
    size_t size,
) noexcept nogil:
    """Return room for `count` items of `size` bytes, on cache lines of their own.

    If memory is short, set `arena.failed` and return NULL.
    """
    cdef size_t n_bytes = count * size
    # A checked build gives every array a block, so that a sanitizer sees where it ends.
    if CROSSPART_BOUNDSCHECK or n_bytes > SMALL_ARRAY:
        return add_block(arena, n_bytes)

    cdef char* array = arena.unused
    n_bytes = max(ceil_div(n_bytes, CACHE_LINE), 1) * CACHE_LINE
    if n_bytes > arena.room:
        array = add_block(arena, ARRAYS_PER_SLAB * n_bytes)
        if array == NULL:
            return NULL
        arena.room = ARRAYS_PER_SLAB * n_bytes
    arena.unused = array + n_bytes
    arena.room -= n_bytes
    return array


cdef void* allocate_zeros(
    Arena* arena,  # IN/OUT
    int64_t count,
    size_t size,
) noexcept nogil:
    """Like `allocate`, with every byte set to zero."""
    cdef void* array = allocate(arena, count, size)
    if array != NULL:
        memset(array, 0, count * size)
    return array


cdef void free_arena(
    Arena* arena,  # IN/OUT
) noexcept nogil:
    """Free every array of the arena. It is safe to do so twice."""
    cdef void* block
    while arena.newest != NULL:
        block = arena.newest
        arena.newest = (<void**>block)[0]
        aligned_delete(block)
    arena.room = 0


cdef inline int64_t ceil_div(int64_t a, int64_t b) noexcept nogil:
    """Return a / b rounded up, for a >= 0 and b > 0."""
    return (a + b - 1) // b


cdef inline int64_t clamp(
    int64_t value, int64_t lowest, int64_t highest
) noexcept nogil:
    """Bring `value` within the bounds. If they cross, `lowest` wins."""
    return max(lowest, min(value, highest))


cdef inline int64_t thread_stride(int64_t count, int64_t size) noexcept nogil:
    """Return how many items to set aside for each thread that needs `count` of them.

    The threads' parts are a cache line apart, so that their writes do not collide.
    """
    cdef int64_t per_line = CACHE_LINE // size
    return (ceil_div(count, per_line) + 1) * per_line


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """Spread the bits of x, with the output function of the SplitMix64 generator.

    Random numbers are made from counters, so any thread can make any of them.
    """
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline float random_fraction(uint64_t counter) noexcept nogil:
    """Return a number in [0, 1), made of the 24 random bits that a float can hold."""
    return <float>(scramble(counter) >> 40) / (1 << 24)
