# Python's view of a Matrix. `crosspart.kernels` has already put the arrays in a readable form.

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer

LIMITS = {"clusters": MAX_CLUSTERS, "columns": MAX_COLUMNS, "rows": MAX_ROWS}
NUMBER_TYPES = {
    "f8": FLOAT64, "f4": FLOAT32, "i8": INT64, "i4": INT32, "i2": INT16, "i1": INT8,
    "u8": UINT64, "u4": UINT32, "u2": UINT16, "u1": UINT8, "b1": UINT8,
}


class BadRow(Exception):
    """A kernel refused the row given as the argument."""


class NoFeatures(Exception):
    """No feature is in enough subsets."""


cdef int check(Status status, int64_t bad_row) except -1:
    if status == NO_MEMORY:
        raise MemoryError("not enough memory for this matrix and these settings")
    if status == BAD_ROW:
        raise BadRow(bad_row)
    if status == NO_FEATURES:
        raise NoFeatures()
    if status == BAD_ARGUMENT:
        raise ValueError("a size or setting is outside the kernels' limits")
    return 0


cdef int require(bint condition, str what) except -1:
    if not condition:
        raise ValueError(f"{what} has the wrong shape")
    return 0


cdef class MatrixView:
    """Borrows the arrays of a CSR or dense matrix."""

    cdef Matrix matrix
    cdef Py_buffer[3] buffers
    cdef int n_buffers
    cdef readonly tuple shape
    cdef readonly object values, columns, offsets

    def __cinit__(self, tuple shape, int value_type, values, columns=None, offsets=None):
        cdef Py_buffer* buffers = self.buffers
        self.shape, self.values, self.columns, self.offsets = shape, values, columns, offsets
        for array in (values,) if offsets is None else (values, columns, offsets):
            PyObject_GetBuffer(array, buffers + self.n_buffers, PyBUF_STRIDES)
            self.n_buffers += 1
        self.matrix.n_rows, self.matrix.n_columns = shape
        self.matrix.values, self.matrix.value_type = buffers[0].buf, <Number>value_type
        if offsets is None:
            self.matrix.row_step = buffers[0].strides[0] // buffers[0].itemsize
            self.matrix.column_step = buffers[0].strides[1] // buffers[0].itemsize
            return
        require(buffers[2].shape[0] == self.matrix.n_rows + 1, "X.indptr")
        self.matrix.columns, self.matrix.offsets = buffers[1].buf, buffers[2].buf
        self.matrix.index_type = INT32 if buffers[1].itemsize == 4 else INT64
        self.matrix.n_entries = min(buffers[0].shape[0], buffers[1].shape[0])

    def __dealloc__(self):
        cdef int i
        for i in range(self.n_buffers):
            PyBuffer_Release(self.buffers + i)


def address_of(const uint8_t[::1] memory not None):
    return <size_t>&memory[0]
