# Pointers into NumPy arrays. A typed memoryview takes longer to set up than a short text takes to scan.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer

cdef object INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64)


cdef void* data_of(array) except? NULL:
    """The start of a contiguous array, which the caller must keep alive."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS)
    cdef void* data = buffer.buf
    PyBuffer_Release(&buffer)
    return data


cdef const void* checked_data(array, dtype, str name) except? NULL:
    if array.dtype != dtype or array.ndim != 1:
        raise ValueError(f"{name} must be a flat array of {dtype}")
    return data_of(array)
