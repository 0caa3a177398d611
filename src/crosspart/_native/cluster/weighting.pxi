# From a row of counts to p(y|x), alike for the rows of a fit and for new rows.
#
# This takes two calls, `damp_counts` and then `weigh_row`, because a fit has to see all
# its rows before it knows the weights of the columns.
#
# Needs: common/rows.pxi, cluster/structs.pxi
# Provides: damp_counts, weigh_row

cdef enum:
    TABULATED_COUNTS = 256  # most counts are small, and a look-up is faster than log

cdef double[TABULATED_COUNTS] LOG_ONE_PLUS

# Below this, 1 + value would round away too many of the value's digits. Above it, the
# faster log(1 + value) is as good as log1p for a float32 result.
cdef double LOG1P_LIMIT = 1e-4
# The floor under a value, as a fraction of its row's largest. It keeps every entry
# above zero in float32.
cdef double SMALLEST_FRACTION = 1e-20
# The floor under a row's largest value, which keeps its inverse finite.
cdef double SMALLEST_SCALE = 1e-300


cdef void tabulate_logs() noexcept nogil:
    """Fill LOG_ONE_PLUS. This runs once, on import."""
    cdef int count
    for count in range(TABULATED_COUNTS):
        LOG_ONE_PLUS[count] = log1p(count)


tabulate_logs()


cdef inline bint look_up_logs(
    const double* values,  # IN [length]
    int64_t length,
    float* out,            # OUT [length]
) noexcept nogil:
    """Write log(1 + value) from the table. False at a value that is not in it."""
    cdef int64_t i
    cdef int whole
    for i in range(length):
        whole = <int>min(values[i], <double>(TABULATED_COUNTS - 1))
        if whole != values[i]:
            return False
        out[i] = <float>LOG_ONE_PLUS[whole]
    return True


cdef inline void damp_counts(
    Reader* reader,  # IN/OUT: reads `values`, and may overwrite `own_values`
    int64_t length,
    bint take_logs,
    float* out,      # OUT [length]
) noexcept nogil:
    """Write the values of the row just read, or log(1 + value), as float32.

    The row may be rescaled to fit, which does no harm: `weigh_row` normalises it.
    """
    cdef const double* values = reader.values
    cdef double* damped = reader.own_values
    cdef double top = SMALLEST_SCALE
    cdef double lowest = SMALLEST_FRACTION
    cdef double value, scale
    cdef int64_t i
    if take_logs and look_up_logs(values, length, out):
        return
    for i in range(length):
        value = values[i]
        if take_logs:
            value = log1p(value) if value < LOG1P_LIMIT else log(1 + value)
        damped[i] = value
        top = max(top, value)
    scale = 1 / top
    for i in range(length):
        out[i] = <float>max(damped[i] * scale, lowest)


cdef inline int64_t weigh_row(
    const Vocabulary* vocabulary,  # IN
    const int32_t* columns,        # IN [length]
    int64_t length,
    int32_t* features,             # OUT [length], which may be `columns`
    float* weights,                # IN/OUT [length] damped counts, and then p(y|x)
) noexcept nogil:
    """Keep a row's features, weight them and normalise. Return how many are kept."""
    cdef int64_t kept = 0
    cdef double total = 0
    cdef int64_t i
    cdef int32_t column, feature
    cdef float weight, scale
    for i in range(length):
        column = columns[i]
        feature = vocabulary.feature_of[column]
        weight = weights[i] * vocabulary.column_weight[column]
        # Without a branch: a dropped column weighs 0, and is written over.
        features[kept], weights[kept] = feature, weight
        total += weight
        kept += feature >= 0
    if kept:
        scale = <float>(1 / total)
        for i in range(kept):
            weights[i] *= scale
    return kept
