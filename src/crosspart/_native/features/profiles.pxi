# Style profiles: the fourth roots of a row's marker counts, scaled to sum to 1.
#
# The root makes a marker's first use count for far more than a repeat.
#
# Needs: common/platform.pxi, common/arrays.pxi
# Provides: nothing

from libc.math cimport sqrtf

cdef enum:
    N_TABULATED_ROOTS = 256  # nearly all counts are smaller, and the table stays small


cdef inline float fourth_root(int64_t count) noexcept nogil:
    return sqrtf(sqrtf(count))


def to_profile(
    const int64_t[::1] counts not None,  # IN  [n_entries]  the data of a CSR matrix
    const int32_t[::1] columns not None,  # IN  [n_entries]  its indices
    offsets,  # IN  [n_rows + 1]  its indptr
    int64_t n_dense,
):
    """Return the profiles' CSR data, and their first columns as [n_rows, n_dense]."""
    cdef const int64_t[::1] bounds = offsets.astype(INT64)
    cdef int64_t n_rows = len(offsets) - 1
    data = np.empty(counts.shape[0], np.float32)
    # All later columns are written to one spare column, which spares the loop a branch.
    table = np.zeros((n_rows, n_dense + 1), np.float32)
    cdef float[::1] roots = data
    cdef float[:, ::1] dense = table
    cdef float[N_TABULATED_ROOTS] small_roots
    cdef int64_t row, i
    cdef double total
    cdef float scale
    with nogil:
        for i in range(N_TABULATED_ROOTS):
            small_roots[i] = fourth_root(i)
        for row in range(n_rows):
            total = 0
            for i in range(bounds[row], bounds[row + 1]):
                if counts[i] < N_TABULATED_ROOTS:
                    roots[i] = small_roots[counts[i]]
                else:
                    roots[i] = fourth_root(counts[i])
                total += roots[i]
            scale = <float>(1 / max(total, 1.0))  # only an empty row's total is below 1
            for i in range(bounds[row], bounds[row + 1]):
                roots[i] *= scale
                dense[row, min(<int64_t>columns[i], n_dense)] = roots[i]
    return data, np.ascontiguousarray(table[:, :n_dense])
