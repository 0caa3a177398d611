# Sorting an interner's strings, without making Python objects of them.
#
# UTF-8 sorts bytewise in code-point order, and NumPy sorts integers quickly. So the
# strings are sorted by their first eight bytes, read as an integer. Those that tie are
# sorted by their next few bytes, and so on until none tie.
#
# Needs: common/platform.pxi, text/interner.pxi
# Provides: sorted_ids


cdef inline uint64_t reverse_bytes(uint64_t x) noexcept nogil:
    """Swap neighbouring bytes, then pairs of bytes, then the two halves."""
    cdef uint64_t even_bytes = 0x00FF_00FF_00FF_00FFULL
    cdef uint64_t even_pairs = 0x0000_FFFF_0000_FFFFULL
    x = ((x & even_bytes) << 8) | ((x >> 8) & even_bytes)
    x = ((x & even_pairs) << 16) | ((x >> 16) & even_pairs)
    return (x << 32) | (x >> 32)


cdef object sort_keys(
    const Interner* table,  # IN
    const int64_t[::1] ids,  # IN  [n_ids]
    int64_t depth,
):
    """Return 8 bytes of each string from byte `depth` on, the first of them highest."""
    keys = np.empty(ids.shape[0], np.uint64)
    cdef uint64_t[::1] key_view = keys
    cdef int64_t i, length
    cdef const uint8_t* data
    for i in range(ids.shape[0]):
        data = string_of(table, ids[i], &length)
        data += min(depth, length)
        key_view[i] = reverse_bytes(first_bytes(data, length - depth))
    return keys


cdef tuple find_ties(keys):
    """Return which of some sorted keys equal a neighbour, and the group of each such.

    A group is a run of equal keys. The groups are numbered upwards from 1.
    """
    cdef Py_ssize_t n_keys = len(keys)
    starts_run = np.ones(n_keys + 1, bool)
    starts_run[1:n_keys] = keys[1:] != keys[:n_keys - 1]
    is_tied = ~(starts_run[:n_keys] & starts_run[1:])
    return is_tied, np.cumsum(starts_run[:n_keys][is_tied], dtype=np.uint64)


cdef object sorted_ids(
    const Interner* table,  # IN
):
    """Return the ids in the code-point order of their strings."""
    cdef int64_t depth = 0  # the bytes of each string that have been compared
    cdef int n_bytes  # those that this round compares
    order = np.arange(table.size)
    unsettled = np.arange(table.size)  # places in `order`
    groups = None  # for each of those places, its group of ties
    while len(unsettled):
        ids = order[unsettled]
        keys = sort_keys(table, ids, depth)
        if groups is None:
            n_bytes = 8
        else:
            # The group goes in the high bytes, so that one sort serves all groups.
            n_bytes = (64 - int(groups[len(groups) - 1]).bit_length()) // 8
            keys >>= np.uint64(64 - 8 * n_bytes)
            keys |= groups << np.uint64(8 * n_bytes)
        ranking = keys.argsort()
        order[unsettled] = ids[ranking]
        is_tied, groups = find_ties(keys[ranking])
        unsettled = unsettled[is_tied]
        depth += n_bytes
    return order
