# SIMD vectors, and arithmetic on the rows of dense tables.
#
# A table has a row for each feature, matrix row or subset, and a column for each
# cluster or class. Its `width` is the number of columns, padded to whole vectors, so
# no loop needs a remainder. The functions here work on the padding too.
#
# `for c from 0 <= c < width by FLOAT_LANES` is used in place of `range`, which Cython
# turns into a C loop only when it knows the sign of the step.
#
# Needs: nothing
# Provides: LANE_NAME, FLOAT_LANES, DOUBLE_LANES, LOWEST_LOG, lanes, real, f_load,
#     f_store, f_splat, f_splat_of_four, f_add, f_sub, f_mul, f_div, f_max, f_fma,
#     f_log, f_total, f_largest, d_splat, d_add, d_sub, d_mul, d_max, d_fma, d_exp,
#     padded, add_row, copy_row, add_doubles, scale_row, row_total, dot_rows,
#     position_of_largest, subtract_largest, exponentiate

cdef extern from "primitives.h" nogil:
    # One register. The f_ functions read it as floats and the d_ functions as doubles,
    # except that f_load and f_store serve both.
    ctypedef struct lanes:
        pass
    const char* LANE_NAME  # the instruction set
    enum:
        FLOAT_LANES  # 8 with AVX2, and otherwise 4
        DOUBLE_LANES  # half as many
    lanes f_load(const void* source)  # need not be aligned
    void f_store(void* target, lanes a)
    lanes f_splat(float x)  # x in every lane
    lanes f_splat_of_four(const float* four, int which)  # f_splat(four[which])
    lanes f_add(lanes a, lanes b)
    lanes f_sub(lanes a, lanes b)
    lanes f_mul(lanes a, lanes b)
    lanes f_div(lanes a, lanes b)
    lanes f_max(lanes a, lanes b)
    lanes f_fma(lanes a, lanes b, lanes c)  # a * b + c
    lanes f_exp(lanes a)  # for a in [-87, 88]
    lanes f_log(lanes a)  # for positive a that is not subnormal
    float f_total(lanes a)  # the sum of the lanes
    float f_largest(lanes a)  # the largest lane
    lanes d_splat(double x)
    lanes d_add(lanes a, lanes b)
    lanes d_sub(lanes a, lanes b)
    lanes d_mul(lanes a, lanes b)
    lanes d_max(lanes a, lanes b)
    lanes d_fma(lanes a, lanes b, lanes c)
    lanes d_exp(lanes a)  # for a in [-708, 709]

cdef enum:
    # Probabilities stop at e^-50, so that their products stay clear of subnormal
    # numbers, which are slow.
    LOWEST_LOG = -50

ctypedef fused real:
    float
    double


cdef inline int padded(int count, int lane_count) noexcept nogil:
    """Round `count` up to a multiple of `lane_count`."""
    return (count + lane_count - 1) // lane_count * lane_count


cdef inline void add_row(
    float* total,      # IN/OUT [width]
    const float* row,  # IN [width]
    float weight,
    int width,
) noexcept nogil:
    """Add `weight` times the row to `total`."""
    cdef int c
    for c from 0 <= c < width by FLOAT_LANES:
        f_store(total + c, f_fma(f_splat(weight), f_load(row + c), f_load(total + c)))


cdef inline void copy_row(
    float* target,     # OUT [width]
    const float* row,  # IN [width]
    int width,
) noexcept nogil:
    """Copy a row, without the call that `memcpy` would cost."""
    cdef int c
    for c from 0 <= c < width by FLOAT_LANES:
        f_store(target + c, f_load(row + c))


cdef inline void add_doubles(
    double* total,      # IN/OUT [width]
    const double* row,  # IN [width]
    double weight,
    int width,
) noexcept nogil:
    """Do as `add_row` does, in double precision."""
    cdef int c
    for c from 0 <= c < width by DOUBLE_LANES:
        f_store(total + c, d_fma(d_splat(weight), f_load(row + c), f_load(total + c)))


cdef inline void scale_row(
    float* row,  # IN/OUT [width]
    float factor,
    int width,
) noexcept nogil:
    """Multiply the row by `factor`."""
    cdef int c
    for c from 0 <= c < width by FLOAT_LANES:
        f_store(row + c, f_mul(f_load(row + c), f_splat(factor)))


cdef inline float row_total(
    const float* row,  # IN [width]
    int width,
) noexcept nogil:
    """Return the sum of the row."""
    cdef lanes total = f_load(row)
    cdef int c
    for c from FLOAT_LANES <= c < width by FLOAT_LANES:
        total = f_add(total, f_load(row + c))
    return f_total(total)


cdef inline float dot_rows(
    const float* first,   # IN [width]
    const float* second,  # IN [width]
    int width,
) noexcept nogil:
    """Return the sum of the products of two rows."""
    cdef lanes total = f_splat(0)
    cdef int c
    for c from 0 <= c < width by FLOAT_LANES:
        total = f_fma(f_load(first + c), f_load(second + c), total)
    return f_total(total)


cdef inline float row_largest(
    const float* row,  # IN [width]
    int width,
) noexcept nogil:
    """Return the largest value of the row."""
    cdef lanes top = f_load(row)
    cdef int c
    for c from FLOAT_LANES <= c < width by FLOAT_LANES:
        top = f_max(top, f_load(row + c))
    return f_largest(top)


cdef inline int position_of_largest(
    const real* row,  # IN [count], which needs no padding
    int count,
) noexcept nogil:
    """Return where the largest value is. The first wins a tie."""
    cdef int best = 0
    cdef real top = row[0]
    cdef int c
    for c in range(1, count):
        # Without a branch, which the processor could not predict.
        best = c if row[c] > top else best
        top = max(row[c], top)
    return best


cdef inline void subtract_largest(
    float* rows,  # IN/OUT [count x width]
    int64_t count,
    int width,
) noexcept nogil:
    """Subtract each row's largest value from it, so that `exp` cannot overflow."""
    cdef lanes top
    cdef int c
    for _ in range(count):
        top = f_splat(row_largest(rows, width))
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(rows + c, f_sub(f_load(rows + c), top))
        rows += width


cdef inline void exponentiate(
    const float* logs,  # IN [size], none above 0
    float* out,         # OUT [size], which may be `logs`
    int64_t size,
) noexcept nogil:
    """Write e^log, but no less than e^LOWEST_LOG. `size` must be whole vectors."""
    cdef int64_t i
    for i from 0 <= i < size by FLOAT_LANES:
        f_store(out + i, f_exp(f_max(f_load(logs + i), f_splat(LOWEST_LOG))))
