"""Cluster a dense table from another package's compiled code, without the GIL."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from crosspart cimport _core
from crosspart._types cimport FLOAT64, OK, Matrix, Partition, Preparation, Result, Settings, Status


cdef Status label_rows(const Matrix* matrix, const Partition* subsets, int k, int32_t* labels) noexcept nogil:
    cdef Preparation how = _core.default_preparation()
    cdef Settings settings = _core.default_settings(k)
    cdef _core.Prepared prepared
    cdef Result result
    cdef int64_t bad_row
    cdef Status status = _core.prepare_matrix(&prepared, matrix, subsets, NULL, &how, 0, &bad_row)
    if status == OK:
        memset(&result, 0, sizeof(result))
        result.labels = labels
        status = _core.fit_clusters(prepared, &settings, &result, 0)
        _core.free_prepared(prepared)
    return status


def cluster(const double[:, ::1] counts, const int32_t[::1] sources, int k, int32_t[::1] labels):
    if not counts.shape[0] == sources.shape[0] == labels.shape[0]:
        raise ValueError("give one source and one label a row")
    cdef Matrix matrix
    memset(&matrix, 0, sizeof(matrix))
    matrix.n_rows, matrix.n_columns = counts.shape[0], counts.shape[1]
    matrix.values, matrix.value_type = &counts[0, 0], FLOAT64
    matrix.row_step, matrix.column_step = counts.shape[1], 1
    cdef Partition subsets = Partition(n_subsets=max(sources) + 1, subsets=&sources[0], offsets=NULL, shares=NULL)
    cdef Status status
    with nogil:
        status = label_rows(&matrix, &subsets, k, &labels[0])
    if status != OK:
        raise ValueError(f"crosspart returned status {<int>status}")


def instruction_set():
    return _core.instruction_set().decode()
