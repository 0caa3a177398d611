# The context words that most make two elements alike.

def rank_shared_words(const float[:, ::1] queries not None, const int64_t[:, ::1] neighbours not None, rows,
                      const float[:, ::1] means not None, const int32_t[::1] subset_of not None, int n_best):
    """For each query and each of its neighbours among the CSR `rows`, the best columns; -1 where there are too few."""
    cdef const float[::1] values = rows.data
    cdef const int32_t[::1] columns = rows.indices.astype(INT32, copy=False)
    cdef const int64_t[::1] offsets = rows.indptr.astype(INT64)
    cdef float[::1] parts = np.empty(n_best, np.float32)
    found = np.full((neighbours.shape[0], neighbours.shape[1], n_best), -1, INT32)
    cdef int32_t[:, :, ::1] best = found
    cdef int64_t query, place, row, entry
    cdef int32_t column
    cdef float part
    cdef int rank
    with nogil:
        for query in range(neighbours.shape[0]):
            for place in range(neighbours.shape[1]):
                row = neighbours[query, place]
                parts[:] = 0
                for entry in range(offsets[row], offsets[row + 1]):
                    column, rank = columns[entry], n_best - 1
                    part = max(queries[query, column], 0) * (values[entry] - means[subset_of[row], column])
                    if part > parts[rank]:
                        while rank and part > parts[rank - 1]:
                            parts[rank], best[query, place, rank] = parts[rank - 1], best[query, place, rank - 1]
                            rank -= 1
                        parts[rank], best[query, place, rank] = part, column
    return found
