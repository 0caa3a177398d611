"""Cluster a dense table from another package's compiled code, without the GIL."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from crosspart cimport _core
from crosspart._types cimport (
    FLOAT64, OK, Matrix, Partition, Preparation, Result, Settings, Status,
)


cdef Status label_rows(
    const Matrix* matrix,      # IN
    const Partition* subsets,  # IN
    int k,
    int32_t* labels,           # OUT [rows]
) noexcept nogil:
    """Prepare the matrix, fit k clusters with the defaults, and write the labels."""
    cdef Preparation how = _core.default_preparation()
    cdef Settings settings = _core.default_settings(k)
    cdef int n_threads = 0  # OpenMP's default
    cdef _core.Prepared prepared
    cdef int64_t bad_row
    cdef Status status = _core.prepare_matrix(
        &prepared, matrix, subsets, NULL, &how, n_threads, &bad_row
    )
    if status != OK:
        return status

    cdef Result result
    memset(&result, 0, sizeof(result))  # an output that is left NULL is not written
    result.labels = labels
    status = _core.fit_clusters(prepared, &settings, &result, n_threads)
    _core.free_prepared(prepared)
    return status


def cluster(
    const double[:, ::1] counts,  # IN [rows x columns]
    const int32_t[::1] subsets,   # IN [rows] numbered from 0
    int k,
    int32_t[::1] labels,          # OUT [rows]
):
    """Find k clusters that cut across the subsets, and write each row's to `labels`."""
    if not counts.shape[0] == subsets.shape[0] == labels.shape[0]:
        raise ValueError("give one subset and one label a row")
    cdef Matrix matrix
    memset(&matrix, 0, sizeof(matrix))  # without offsets, a matrix is dense
    matrix.n_rows, matrix.n_columns = counts.shape[0], counts.shape[1]
    matrix.values = &counts[0, 0]
    matrix.value_type = FLOAT64
    matrix.row_step, matrix.column_step = counts.shape[1], 1
    cdef Partition partition = Partition(
        n_subsets=max(subsets) + 1, subsets=&subsets[0], offsets=NULL, shares=NULL
    )
    cdef int32_t* out = &labels[0]
    cdef Status status
    with nogil:
        status = label_rows(&matrix, &partition, k, out)
    if status != OK:
        raise ValueError(f"crosspart returned status {<int>status}")


def instruction_set():
    """Return the name of the instruction set that crosspart chose."""
    return _core.instruction_set().decode()
