# Python's view of a Matrix.
#
# Needs: common/rows.pxi, cluster/structs.pxi, bindings/python_checks.pxi
# Provides: LIMITS, NUMBER_TYPES, MatrixView, address_of

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer

LIMITS = {"clusters": MAX_CLUSTERS, "columns": MAX_COLUMNS, "rows": MAX_ROWS}

# The NumPy types that the kernels read in place, and the `value_type` of each.
NUMBER_TYPES = {
    "f8": FLOAT64,
    "f4": FLOAT32,
    "i8": INT64,
    "i4": INT32,
    "i2": INT16,
    "i1": INT8,
    "u8": UINT64,
    "u4": UINT32,
    "u2": UINT16,
    "u1": UINT8,
    "b1": UINT8,
}


cdef class MatrixView:
    """Borrows the arrays of a CSR or dense matrix.

    Make one with `_utils.matrix.as_matrix`, which sees to the conditions below.

    Parameters
    ----------
    shape : tuple of int
        Rows and columns.
    value_type : int
        The entry of `NUMBER_TYPES` for the type of `values`.
    values : ndarray
        An aligned 2-D array with any strides, or the contiguous data of a CSR matrix.
    columns, offsets : ndarray, optional
        For CSR, its indices and indptr: contiguous, and both int32 or both int64.
    """

    cdef Matrix matrix
    cdef Py_buffer[3] buffers  # held so that the arrays cannot be resized or freed
    cdef int n_buffers
    cdef readonly tuple shape
    cdef readonly object values, columns, offsets

    def __cinit__(
        self, tuple shape, int value_type, values, columns=None, offsets=None
    ):
        self.shape = shape
        self.values = values
        self.columns = columns
        self.offsets = offsets

        cdef Matrix* matrix = &self.matrix
        cdef const Py_buffer* data = self.borrow(values)
        matrix.n_rows, matrix.n_columns = shape
        matrix.values = data.buf
        matrix.value_type = <Number>value_type
        if offsets is None:
            matrix.row_step = data.strides[0] // data.itemsize
            matrix.column_step = data.strides[1] // data.itemsize
            return

        cdef const Py_buffer* indices = self.borrow(columns)
        cdef const Py_buffer* indptr = self.borrow(offsets)
        require_shape(indptr.shape[0] == matrix.n_rows + 1, "X.indptr")
        matrix.columns = indices.buf
        matrix.offsets = indptr.buf
        matrix.index_type = INT32 if indices.itemsize == sizeof(int32_t) else INT64
        matrix.n_entries = min(data.shape[0], indices.shape[0])

    cdef const Py_buffer* borrow(self, array) except NULL:
        """Return the array's buffer, which is held until this view is freed."""
        cdef Py_buffer* buffer = &self.buffers[self.n_buffers]
        PyObject_GetBuffer(array, buffer, PyBUF_STRIDES)
        self.n_buffers += 1
        return buffer

    def __dealloc__(self):
        cdef int i
        for i in range(self.n_buffers):
            PyBuffer_Release(&self.buffers[i])


def address_of(
    const uint8_t[::1] memory not None,  # IN
):
    """Return where an array of bytes starts, so that a table in it can be aligned."""
    return <size_t>&memory[0]
