# From a row of counts to p(y|x), alike for fitted and new rows.

cdef enum:
    TABULATED_COUNTS = 256

cdef double[TABULATED_COUNTS] LOG_ONE_PLUS


cdef void tabulate_logs() noexcept nogil:
    cdef int count
    for count in range(TABULATED_COUNTS):
        LOG_ONE_PLUS[count] = log1p(count)

tabulate_logs()


cdef inline void damp_counts(Reader* reader, int64_t length, bint take_logs, float* out) noexcept nogil:
    """Write the row's values, or log(1 + value), on a scale that fits float32."""
    cdef const double* values = reader.values
    cdef double* damped = reader.own_values
    cdef double value, top = 1e-300
    cdef int64_t i
    cdef int whole
    if take_logs:
        for i in range(length):
            value = values[i]
            whole = <int>min(value, <double>(TABULATED_COUNTS - 1))
            if whole != value:
                break
            out[i] = <float>LOG_ONE_PLUS[whole]
        else:
            return
    for i in range(length):
        value = values[i]
        if take_logs:
            value = log1p(value) if value < 1e-4 else log(1 + value)
        damped[i] = value
        top = max(top, value)
    top = 1 / top
    for i in range(length):
        out[i] = <float>max(damped[i] * top, 1e-20)


cdef inline int64_t weigh_row(const Vocabulary* vocabulary, const int32_t* columns, int64_t length,
                              int32_t* features, float* weights) noexcept nogil:
    """Drop, weight and normalise damped values in place. `features` may be `columns`."""
    cdef int64_t i, kept = 0
    cdef int32_t column, feature
    cdef float weight, scale
    cdef double total = 0
    for i in range(length):
        column = columns[i]
        feature, weight = vocabulary.feature_of[column], weights[i] * vocabulary.column_weight[column]
        features[kept], weights[kept] = feature, weight
        total += weight
        kept += feature >= 0
    scale = <float>(1 / total) if kept else 0
    for i in range(kept):
        weights[i] *= scale
    return kept


cdef inline double idf(double n_rows, double rows_with_feature) noexcept nogil:
    return 1 + log((1 + n_rows) / (1 + rows_with_feature))


cdef inline float weigh_column(
    double n_rows,
    double rows_with_feature,
    int32_t n_subsets,
    int32_t min_subsets,
    bint log_idf,
) noexcept nogil:
    if n_subsets < max(min_subsets, 1):
        return 0
    return <float>idf(n_rows, rows_with_feature) if log_idf else 1
