# Arrays that grow, for results whose size is not known until the text has been read.
#
# Needs: common/platform.pxi
# Provides: reserve

from libc.stdint cimport SIZE_MAX


cdef inline bint reserve(
    void** array,  # IN/OUT  NULL at first; the owner frees it with `free`
    int64_t* capacity,  # IN/OUT  in items; 0 at first
    int64_t needed,
    size_t item_size,
) noexcept nogil:
    """Make room for `needed` items, keeping the contents. New items are not cleared.

    If memory is short, change nothing and return False.
    """
    if needed <= capacity[0]:
        return True
    if <size_t>needed > SIZE_MAX // (2 * item_size):
        return False
    # Doubling keeps the total cost of copying in proportion to the final size.
    cdef void* larger = realloc(array[0], 2 * needed * item_size)
    if larger == NULL:
        return False
    array[0] = larger
    capacity[0] = 2 * needed
    return True
