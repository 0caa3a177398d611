# Arithmetic on rows of dense tables. Rows are padded to whole vectors.

cdef extern from "primitives.h" nogil:
    ctypedef struct lanes:
        pass
    const char* LANE_NAME
    enum:
        FLOAT_LANES
        DOUBLE_LANES
    lanes f_load(const void* source)
    void f_store(void* target, lanes a)
    lanes f_splat(float x)
    lanes f_splat_of_four(const float* four, int which)
    lanes f_add(lanes a, lanes b)
    lanes f_sub(lanes a, lanes b)
    lanes f_mul(lanes a, lanes b)
    lanes f_div(lanes a, lanes b)
    lanes f_max(lanes a, lanes b)
    lanes f_fma(lanes a, lanes b, lanes c)
    lanes f_exp(lanes a)
    lanes f_log(lanes a)
    float f_total(lanes a)
    float f_largest(lanes a)
    lanes d_splat(double x)
    lanes d_add(lanes a, lanes b)
    lanes d_sub(lanes a, lanes b)
    lanes d_mul(lanes a, lanes b)
    lanes d_max(lanes a, lanes b)
    lanes d_fma(lanes a, lanes b, lanes c)
    lanes d_exp(lanes a)

cdef enum:
    # Probabilities stop at e^-50, so that their products stay clear of slow subnormal numbers.
    LOWEST_LOG = -50
    WIDEST_TILE = 8
    AHEAD = 256       # entries; the gathers keep the processor from seeing these streams itself
    ROWS_AHEAD = 24   # a wide row takes so many instructions that few loads would be under way at once

ctypedef fused real:
    float
    double

# Types whose size is a count of vectors. Each makes Cython write a copy of the loop with that count
# fixed, which is what keeps the sums in registers.
cdef struct One:
    char size[1]
cdef struct Two:
    char size[2]
cdef struct Three:
    char size[3]
cdef struct Four:
    char size[4]
cdef struct Five:
    char size[5]
cdef struct Six:
    char size[6]
cdef struct Seven:
    char size[7]
cdef struct Eight:
    char size[8]

ctypedef fused Tile:
    One
    Two
    Three
    Four
    Five
    Six
    Seven
    Eight


cdef inline int padded(int count, int lane_count) noexcept nogil:
    return (count + lane_count - 1) // lane_count * lane_count


cdef inline void add_scaled(lanes* total, lanes weight, const real* row, int vectors) noexcept nogil:
    cdef int v
    for v in range(vectors):
        if real is float:
            total[v] = f_fma(weight, f_load(row + v * FLOAT_LANES), total[v])
        else:
            total[v] = d_fma(weight, f_load(row + v * DOUBLE_LANES), total[v])


cdef void sum_tile(Tile* tile, const Runs* runs, int64_t first, int64_t count,
                   const real* table, int64_t stride, real* sums, int64_t width) noexcept nogil:
    cdef:
        int vectors = sizeof(Tile)
        int step = sizeof(lanes) // sizeof(real)
        # Narrow tiles keep several sums going, or each multiply-add would wait for the last.
        int chains = 4 if vectors == 1 else 2 if vectors <= 3 else 1
        const int32_t* ids = runs.ids
        const real* weights = <const real*>runs.weights
        const real* row
        lanes total[WIDEST_TILE]
        lanes weight
        int64_t run, entry, end, last = runs.ends[first + count - 1] if count else 0
        int chain, i, v
    for run in range(first, first + count):
        entry, end = runs.starts[run], runs.ends[run]
        for v in range(vectors * chains):
            total[v] = f_splat(0)
        while entry + 4 <= end:
            prefetch(ids + entry + AHEAD)
            prefetch(weights + entry + AHEAD)
            if vectors > 3 and entry + ROWS_AHEAD + 4 <= last:
                for i in range(4):
                    row = table + ids[entry + ROWS_AHEAD + i] * stride
                    prefetch(row)
                    prefetch(row + vectors * step - 1)
            for i in range(4):
                if real is float:
                    weight = f_splat_of_four(weights + entry, i)
                else:
                    weight = d_splat(weights[entry + i])
                add_scaled(total + i % chains * vectors, weight, table + ids[entry + i] * stride, vectors)
            entry += 4
        for i in range(3):
            if entry + i >= end:
                break
            weight = f_splat(<float>weights[entry + i]) if real is float else d_splat(weights[entry + i])
            add_scaled(total + i % chains * vectors, weight, table + ids[entry + i] * stride, vectors)
        for v in range(vectors):
            for chain in range(1, chains):
                if real is float:
                    total[v] = f_add(total[v], total[chain * vectors + v])
                else:
                    total[v] = d_add(total[v], total[chain * vectors + v])
            f_store(sums + v * step, total[v])
        sums += width


cdef void sum_rows(const Runs* runs, int64_t first, int64_t count,
                   const real* table, int64_t stride, real* sums, int64_t width) noexcept nogil:
    """For `count` runs, write the weighted sum of the table rows that each names, `width` wide."""
    cdef int step = sizeof(lanes) // sizeof(real)
    cdef int left = <int>(width // step), vectors
    while left:
        vectors = left if left <= WIDEST_TILE else 6 if left <= 12 else WIDEST_TILE
        if vectors == 1:
            sum_tile(<One*>NULL, runs, first, count, table, stride, sums, width)
        elif vectors == 2:
            sum_tile(<Two*>NULL, runs, first, count, table, stride, sums, width)
        elif vectors == 3:
            sum_tile(<Three*>NULL, runs, first, count, table, stride, sums, width)
        elif vectors == 4:
            sum_tile(<Four*>NULL, runs, first, count, table, stride, sums, width)
        elif vectors == 5:
            sum_tile(<Five*>NULL, runs, first, count, table, stride, sums, width)
        elif vectors == 6:
            sum_tile(<Six*>NULL, runs, first, count, table, stride, sums, width)
        elif vectors == 7:
            sum_tile(<Seven*>NULL, runs, first, count, table, stride, sums, width)
        else:
            sum_tile(<Eight*>NULL, runs, first, count, table, stride, sums, width)
        table += vectors * step
        sums += vectors * step
        left -= vectors


cdef inline void sum_one_run(const int32_t* ids, const real* weights, int64_t length,
                             const real* table, int64_t stride, real* sums, int64_t width) noexcept nogil:
    cdef int64_t start = 0
    cdef Runs run = Runs(&start, &length, <int32_t*>ids, <float*>weights)
    sum_rows(&run, 0, 1, table, stride, sums, width)


cdef inline void add_row(float* total, const float* row, float weight, int width) noexcept nogil:
    cdef int c
    for c from 0 <= c < width by FLOAT_LANES:
        f_store(total + c, f_fma(f_splat(weight), f_load(row + c), f_load(total + c)))


cdef inline float largest(const float* row, int width) noexcept nogil:
    cdef lanes top = f_load(row)
    cdef int c
    for c from FLOAT_LANES <= c < width by FLOAT_LANES:
        top = f_max(top, f_load(row + c))
    return f_largest(top)


cdef inline int position_of_largest(const real* row, int count) noexcept nogil:
    cdef int c, best = 0
    cdef real top = row[0]
    for c in range(1, count):
        best = c if row[c] > top else best
        top = max(row[c], top)
    return best


cdef inline void lower_to_zero(float* rows, int64_t count, int width) noexcept nogil:
    """Subtract each row's largest value from it."""
    cdef lanes top
    cdef int c
    for _ in range(count):
        top = f_splat(largest(rows, width))
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(rows + c, f_sub(f_load(rows + c), top))
        rows += width


cdef inline void exponentiate(const float* logs, float* out, int64_t size) noexcept nogil:
    cdef int64_t i
    for i from 0 <= i < size by FLOAT_LANES:
        f_store(out + i, f_exp(f_max(f_load(logs + i), f_splat(LOWEST_LOG))))


cdef inline float row_total(const float* row, int width) noexcept nogil:
    cdef lanes total = f_load(row)
    cdef int c
    for c from FLOAT_LANES <= c < width by FLOAT_LANES:
        total = f_add(total, f_load(row + c))
    return f_total(total)
