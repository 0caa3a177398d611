# From a row of counts to p(y|x), alike for the rows of a fit and for new rows.
#
# This takes two calls, `damp_counts` and then `weigh_row`, because a fit has to see all
# its rows before it knows the weights of the columns.
#
# Needs: common/lanes.pxi, common/rows.pxi, cluster/structs.pxi
# Provides: damping_of, damp_counts, weigh_row, row_precision

cdef enum:
    TABULATED_COUNTS = 256  # most counts are small, and a look-up is faster than log

cdef double[TABULATED_COUNTS] LOG_ONE_PLUS
cdef double[TABULATED_COUNTS] POWERS

# Below this, 1 + value would round away too many of the value's digits. Above it, the
# faster log(1 + value) is as good as log1p for a float32 result.
cdef double LOG1P_LIMIT = 1e-4
# The floor under a value, as a fraction of its row's largest. It keeps every entry
# above zero in float32.
cdef double SMALLEST_FRACTION = 1e-20
# The floor under a row's largest value, which keeps its inverse finite.
cdef double SMALLEST_SCALE = 1e-300


cdef inline Damping damping_of(bint log_idf, bint by_power) noexcept nogil:
    """Return the damping that these two fields of a Preparation ask for."""
    if not log_idf:
        return NO_DAMPING
    return POWER_DAMPING if by_power else LOG_DAMPING


cdef inline double damp_by_power(double count) noexcept nogil:
    """Return count^(3/4).

    Any power leaves a row's proportions the same however deeply it was counted, which
    log(1 + n) does not. A lower one gives the noise of single counts too much weight.
    """
    cdef double root = sqrt(count)
    return root * sqrt(root)


cdef void tabulate_damping() noexcept nogil:
    """Fill LOG_ONE_PLUS and POWERS. This runs once, on import."""
    cdef int count
    for count in range(TABULATED_COUNTS):
        LOG_ONE_PLUS[count] = log1p(count)
        POWERS[count] = damp_by_power(count)


tabulate_damping()


cdef inline bint look_up_damped(
    const double* damped,  # IN [TABULATED_COUNTS]
    const double* values,  # IN [length]
    int64_t length,
    float* out,            # OUT [length]
) noexcept nogil:
    """Write each value's entry in the table. False at a value that is not in it."""
    cdef int64_t i
    cdef int whole
    for i in range(length):
        whole = <int>min(values[i], <double>(TABULATED_COUNTS - 1))
        if whole != values[i]:
            return False
        out[i] = <float>damped[whole]
    return True


cdef inline void damp_counts(
    Reader* reader,  # IN/OUT: reads `values`, and may overwrite `own_values`
    int64_t length,
    Damping damping,
    float* out,      # OUT [length]
) noexcept nogil:
    """Write the values of the row just read, damped, as float32.

    The row may be rescaled to fit, which does no harm: `weigh_row` normalises it.
    """
    cdef const double* values = reader.values
    cdef double* damped = reader.own_values
    cdef double top = SMALLEST_SCALE
    cdef double lowest = SMALLEST_FRACTION
    cdef double value, scale
    cdef int64_t i
    cdef const double* table = &POWERS[0]
    if damping == LOG_DAMPING:
        table = &LOG_ONE_PLUS[0]
    if damping != NO_DAMPING and look_up_damped(table, values, length, out):
        return
    for i in range(length):
        value = values[i]
        if damping == POWER_DAMPING:
            value = damp_by_power(value)
        elif damping == LOG_DAMPING:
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


cdef inline float row_precision(
    const float* weights,  # IN [length] p(y|x)
    int64_t length,
) noexcept nogil:
    """Return a row's effective number of features, 1 / sum of p(y|x)^2, or 0 if empty.

    A score is a mean over the features, so its variance falls in proportion to this.
    """
    cdef int64_t in_vectors = length - length % FLOAT_LANES
    cdef lanes squares = f_splat(0)
    cdef int64_t i
    for i from 0 <= i < in_vectors by FLOAT_LANES:
        squares = f_fma(f_load(weights + i), f_load(weights + i), squares)
    cdef float total = f_total(squares)
    for i in range(in_vectors, length):
        total += weights[i] * weights[i]
    return 1 / total if length else 0
