# Pointers into NumPy arrays, for calls that must be quick on small inputs.
#
# A typed memoryview takes longer to set up than a short text takes to scan.
#
# Needs: nothing
# Provides: INT32, INT64, data_of, checked_data

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer

# NumPy takes these faster than `np.int32` and `np.int64`, which it must first convert.
cdef object INT32 = np.dtype(np.int32)
cdef object INT64 = np.dtype(np.int64)


cdef void* data_of(array) except? NULL:
    """Return the start of a contiguous array, which the caller must keep alive."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS)
    cdef void* data = buffer.buf
    PyBuffer_Release(&buffer)
    return data


cdef const void* checked_data(array, dtype, str name) except? NULL:
    """Like `data_of`, for an argument that must be a flat array of this type."""
    if array.dtype != dtype or array.ndim != 1:
        raise ValueError(f"{name} must be a flat array of {dtype}")
    return data_of(array)
