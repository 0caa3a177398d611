# Turning Python's arrays into checked pointers, and a Status into an exception.
#
# The bindings check shapes, and indices that a kernel would trust. The values of
# settings and weights are checked in `crosspart.kernels`.
#
# Needs: nothing
# Provides: BadRow, NoFeatures, raise_for_status, require_shape, require_within,
#     table_pointer, doubles_pointer, labels_pointer

class BadRow(Exception):
    """A kernel refused a row, whose number is the argument."""


class NoFeatures(Exception):
    """No column is in enough subsets to be a feature."""


cdef int raise_for_status(Status status, int64_t bad_row) except -1:
    """Raise the exception that a kernel's failure stands for."""
    if status == NO_MEMORY:
        raise MemoryError("not enough memory for this matrix and these settings")
    if status == BAD_ROW:
        raise BadRow(bad_row)
    if status == NO_FEATURES:
        raise NoFeatures()
    if status == BAD_ARGUMENT:
        raise ValueError("a size or setting is outside the kernels' limits")
    return 0


cdef int require_shape(bint is_right, str name) except -1:
    """Raise a ValueError about the argument called `name`, unless `is_right`."""
    if not is_right:
        raise ValueError(f"{name} has the wrong shape")
    return 0


cdef int require_within(
    const int32_t[::1] indices,  # IN
    int32_t start,
    int64_t end,
    str name,
) except -1:
    """Raise a ValueError unless every index is in range(start, end)."""
    cdef int32_t lowest = start
    cdef int32_t highest = -1
    cdef int64_t i
    for i in range(indices.shape[0]):
        lowest, highest = min(lowest, indices[i]), max(highest, indices[i])
    return require_shape(lowest == start and highest < end, name)


cdef double* table_pointer(
    const double[:, ::1] array,  # IN [n_rows x n_columns], or None
    int64_t n_rows,
    int64_t n_columns,
    str name,
) except? NULL:
    """Check a table's shape and return its start, or NULL for None.

    The pointer may be written through only if the caller's own view is not const.
    """
    if array is None:
        return NULL
    require_shape(array.shape[0] == n_rows and array.shape[1] == n_columns, name)
    return <double*>&array[0, 0]


cdef const double* doubles_pointer(
    const double[::1] array,  # IN [length], or None
    int64_t length,
    str name,
) except? NULL:
    """Check an array's length and return its start, or NULL for None."""
    if array is None:
        return NULL
    require_shape(array.shape[0] == length, name)
    return &array[0]


cdef int32_t* labels_pointer(
    int32_t[::1] labels,  # OUT [n_rows] through the pointer returned, or None
    int64_t n_rows,
) except? NULL:
    """Check that there is room for a label a row, and return it, or NULL for None."""
    if labels is None:
        return NULL
    require_shape(labels.shape[0] == n_rows, "labels")
    return &labels[0]
