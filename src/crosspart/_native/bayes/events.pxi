# Naive Bayes: reading a row as the events that a model counts or scores.
#
# Counting and scoring both get their rows from `read_events`. Scoring has shortcuts
# past it for plain COUNTS: `add_likelihoods_together` in score.pxi, which goes by
# `needs_of`, and `_suits_blas` in kernels/bayes/scoring.py.
#
# A new `Event` goes last in the enum of _types.pxd, as other packages are compiled with
# its numbers. Name it also in the cimport of kernels.pxi, in `EVENTS` of
# bindings/python_bayes.pxi, in _core.pyi and in kernels/bayes/reading.py. If it refuses
# negative values, tell `explain_bad_row` there.
#
# Needs: common/rows.pxi
# Provides: reading_matches, needs_of, read_events

cdef inline bint reading_matches(
    const Reading* reading,  # IN
    const Matrix* matrix,    # IN
) noexcept nogil:
    """Whether a reading that takes every column has a feature for each."""
    return reading.feature_of != NULL or reading.n_features == matrix.n_columns


cdef inline int needs_of(
    const Reading* reading,  # IN
) noexcept nogil:
    """Return what a reading needs from a Reader."""
    # Plain counts enter linearly, so their order and repeats do not matter.
    if reading.event == COUNTS and reading.feature_of == NULL:
        return ANY_ORDER
    # Any other reading has the repeats of a column summed first. Counts in some columns
    # may lie beside signed values in others, so `read_events` checks their signs.
    return ORDERED | NEGATIVE_OK


cdef inline int64_t keep_features(
    Reader* reader,             # IN/OUT: replaces `columns` and `values`
    const int32_t* feature_of,  # IN [columns]
    int64_t length,
) noexcept nogil:
    """Turn the columns of the row just read into features. Return how many are left."""
    cdef const int32_t* columns = reader.columns
    cdef const double* values = reader.values
    cdef int32_t* kept_features = reader.own_columns
    cdef double* kept_values = reader.own_values
    cdef int64_t kept = 0
    cdef int32_t feature
    cdef int64_t i
    for i in range(length):
        # Without a branch: a column that is not a feature is written over.
        feature = feature_of[columns[i]]
        kept_features[kept], kept_values[kept] = feature, values[i]
        kept += feature >= 0
    reader.columns, reader.values = kept_features, kept_values
    return kept


cdef inline bint any_negative(
    const double* values,  # IN [length]
    int64_t length,
) noexcept nogil:
    """Whether any value is below zero."""
    cdef double lowest = 0
    cdef int64_t i
    for i in range(length):
        lowest = min(lowest, values[i])
    return lowest < 0


cdef inline void binarize(
    Reader* reader,  # IN/OUT: replaces `values`
    int64_t length,
    double threshold,
) noexcept nogil:
    """Turn the values of the row just read into 1 above the threshold, or else 0."""
    cdef const double* values = reader.values
    cdef double* out = reader.own_values
    cdef int64_t i
    for i in range(length):
        out[i] = 1 if values[i] > threshold else 0
    reader.values = out


cdef int64_t read_events(
    Reader* reader,  # IN/OUT: `columns` gets the features, and `values` their values
    const Reading* reading,  # IN
    int64_t row,
    bint skip_zeros,  # only for an event in which a zero adds nothing
) noexcept nogil:
    """Read a row as `reading` says, and return how many entries it has."""
    reader.needs = needs_of(reading)
    if skip_zeros:
        reader.needs |= NO_ZEROS
    cdef int64_t length = read_row(reader, row)
    if reading.feature_of != NULL:
        length = keep_features(reader, reading.feature_of, length)
        if reading.event == COUNTS and any_negative(reader.values, length):
            refuse_row(reader, row, BAD_ROW)
            return 0
    if reading.event == PRESENCE:
        binarize(reader, length, reading.threshold)
    return length
