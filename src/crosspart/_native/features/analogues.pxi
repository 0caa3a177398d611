# The context words that do most to make two elements alike.
#
# The likeness of two rows is the dot product of their differences from their subsets'
# means. Each column's term in that sum is its *contribution*.
#
# Needs: common/platform.pxi, common/arrays.pxi
# Provides: nothing


cdef inline void insert_ranked(
    float contribution,  # above the last of `contributions`
    int32_t column,
    float* contributions,  # IN/OUT  [n_best]  largest first
    int32_t* columns,  # IN/OUT  [n_best]  the column of each
    int n_best,
) noexcept nogil:
    """Put a column in its place among the best so far, after any that it ties with."""
    cdef int rank = n_best - 1
    while rank > 0 and contribution > contributions[rank - 1]:
        contributions[rank] = contributions[rank - 1]
        columns[rank] = columns[rank - 1]
        rank -= 1
    contributions[rank] = contribution
    columns[rank] = column


def rank_shared_words(
    const float[:, ::1] queries not None,  # IN  [n_queries, n_columns]  centred
    const int64_t[:, ::1] neighbours not None,  # IN  [n_queries, n_neighbours]  rows
    rows,  # IN  float32 CSR [n_rows, n_columns]  not centred
    const float[:, ::1] means not None,  # IN  [n_subsets, n_columns]
    const int32_t[::1] subset_of not None,  # IN  [n_rows]
    int n_best,
):
    """Return the best columns of each pair, as [n_queries, n_neighbours, n_best].

    A column qualifies if the query and its neighbour both have more of it than their
    subsets' means. Where too few do, the rest are -1.
    """
    cdef const float[::1] values = rows.data
    cdef const int32_t[::1] columns = rows.indices.astype(INT32, copy=False)
    cdef const int64_t[::1] offsets = rows.indptr.astype(INT64)
    ranked = np.full((neighbours.shape[0], neighbours.shape[1], n_best), -1, INT32)
    cdef int32_t[:, :, ::1] best_columns = ranked
    cdef float[::1] best_contributions = np.empty(n_best, np.float32)
    cdef int64_t query, neighbour, row, entry
    cdef int32_t column
    cdef float excess, contribution
    with nogil:
        for query in range(neighbours.shape[0]):
            for neighbour in range(neighbours.shape[1]):
                row = neighbours[query, neighbour]
                best_contributions[:] = 0
                for entry in range(offsets[row], offsets[row + 1]):
                    column = columns[entry]
                    excess = values[entry] - means[subset_of[row], column]
                    contribution = max(queries[query, column], 0) * excess
                    if contribution > best_contributions[n_best - 1]:
                        insert_ranked(
                            contribution,
                            column,
                            &best_contributions[0],
                            &best_columns[query, neighbour, 0],
                            n_best,
                        )
    return ranked
