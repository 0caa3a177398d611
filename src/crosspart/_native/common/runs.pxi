# Sparse rows, and their product with a dense table.
#
# `sum_rows` is the innermost loop of both passes of a clustering iteration and of naive
# Bayes scoring, so most of the time is spent in this file.
#
# Needs: common/platform.pxi, common/lanes.pxi
# Provides: Runs, allocate_runs, sum_rows, sum_one_run

cdef struct Runs:
    # A sparse matrix like CSR, except that there may be gaps between its rows. Run i is
    # the (id, weight) pairs from starts[i] up to ends[i].
    int64_t* starts  # [runs]
    int64_t* ends    # [runs]
    int32_t* ids     # [entries]
    float* weights   # [entries]; `sum_rows` reads doubles here if its table has doubles

cdef enum:
    # A *tile* is the columns of the table that are summed in one sweep over the runs.
    # Its sums must stay in registers, and x86-64 has 16.
    WIDEST_TILE = 8  # vectors
    # A table just too wide for one tile is cut more evenly, to avoid a narrow last one.
    EVEN_TILE = 6    # vectors
    # Entries are taken four at a time, as `f_splat_of_four` needs.
    UNROLL = 4
    # How far ahead to prefetch, in entries. Both distances are empirical.
    # The ids and weights: among the scattered reads of the table, the processor does
    # not see these streams by itself.
    ENTRIES_AHEAD = 256
    # The table's rows: a wide row takes so many instructions that few loads would be
    # under way at once.
    ROWS_AHEAD = 24

# Types whose size is a count of vectors. Each makes Cython write a copy of `sum_tile`
# with that count fixed, which is what keeps the sums in registers.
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


cdef Runs allocate_runs(
    Arena* arena,  # IN/OUT
    int64_t n_runs,
    int64_t n_entries,
) noexcept nogil:
    """Return runs that are not filled in. The caller must test `arena.failed`."""
    cdef Runs runs
    runs.starts = <int64_t*>allocate(arena, n_runs, sizeof(int64_t))
    runs.ends = <int64_t*>allocate(arena, n_runs, sizeof(int64_t))
    runs.ids = <int32_t*>allocate(arena, n_entries, sizeof(int32_t))
    runs.weights = <float*>allocate(arena, n_entries, sizeof(float))
    return runs


cdef inline void add_to_tile(
    lanes* total,     # IN/OUT [vectors]
    lanes weight,
    const real* row,  # IN [vectors x lanes]
    int vectors,
) noexcept nogil:
    """Add `weight` times part of a table's row to sums that are held in registers."""
    cdef int v
    for v in range(vectors):
        if real is float:
            total[v] = f_fma(weight, f_load(row + v * FLOAT_LANES), total[v])
        else:
            total[v] = d_fma(weight, f_load(row + v * DOUBLE_LANES), total[v])


cdef void sum_tile(
    Tile* tile,         # always NULL; only its type matters
    const Runs* runs,   # IN
    int64_t first,
    int64_t count,
    const real* table,  # IN [ids x stride], from the tile's first column
    int64_t stride,
    real* sums,         # OUT [count x width], from the tile's first column
    int64_t width,
) noexcept nogil:
    """Do the work of `sum_rows` for one tile.

    `vectors` and `chains` are constants to the C compiler, which unrolls their loops.
    """
    cdef:
        int vectors = sizeof(Tile)
        int lane_count = sizeof(lanes) // sizeof(real)
        # A narrow tile deals the entries among several independent sums, or each
        # multiply-add would wait for the last.
        bint is_narrow = vectors <= 3
        int chains = 4 if vectors == 1 else 2 if is_narrow else 1
        lanes total[WIDEST_TILE]  # [chains x vectors]
        const int32_t* ids = runs.ids
        const real* weights = <const real*>runs.weights
        int64_t end_of_all = runs.ends[first + count - 1] if count else 0
        const real* row
        lanes weight
        int64_t run, entry, end
        int chain, i, v
    for run in range(first, first + count):
        entry, end = runs.starts[run], runs.ends[run]
        for v in range(vectors * chains):
            total[v] = f_splat(0)

        while entry + UNROLL <= end:
            prefetch(ids + entry + ENTRIES_AHEAD)
            prefetch(weights + entry + ENTRIES_AHEAD)
            if not is_narrow and entry + ROWS_AHEAD + UNROLL <= end_of_all:
                for i in range(UNROLL):
                    row = table + ids[entry + ROWS_AHEAD + i] * stride
                    prefetch(row)
                    prefetch(row + vectors * lane_count - 1)
            for i in range(UNROLL):
                if real is float:
                    weight = f_splat_of_four(weights + entry, i)
                else:
                    weight = d_splat(weights[entry + i])
                row = table + ids[entry + i] * stride
                add_to_tile(total + i % chains * vectors, weight, row, vectors)
            entry += UNROLL

        # The last few entries. The loop has a fixed length so that it is unrolled too.
        for i in range(UNROLL - 1):
            if entry + i >= end:
                break
            if real is float:
                weight = f_splat(weights[entry + i])
            else:
                weight = d_splat(weights[entry + i])
            row = table + ids[entry + i] * stride
            add_to_tile(total + i % chains * vectors, weight, row, vectors)

        for v in range(vectors):
            for chain in range(1, chains):
                if real is float:
                    total[v] = f_add(total[v], total[chain * vectors + v])
                else:
                    total[v] = d_add(total[v], total[chain * vectors + v])
            f_store(sums + v * lane_count, total[v])
        sums += width


cdef void sum_rows(
    const Runs* runs,   # IN
    int64_t first,
    int64_t count,
    const real* table,  # IN [ids x stride], of which `width` columns are read
    int64_t stride,
    real* sums,         # OUT [count x width]
    int64_t width,
) noexcept nogil:
    """For each of `count` runs, write the weighted sum of the table rows it names.

    In NumPy's terms, sums = runs[first:first + count] @ table[:, :width].
    """
    cdef int lane_count = sizeof(lanes) // sizeof(real)
    cdef int vectors_left = <int>(width // lane_count)
    cdef int vectors
    while vectors_left:
        if vectors_left <= WIDEST_TILE:
            vectors = vectors_left
        elif vectors_left <= 2 * EVEN_TILE:
            vectors = EVEN_TILE
        else:
            vectors = WIDEST_TILE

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
        table += vectors * lane_count
        sums += vectors * lane_count
        vectors_left -= vectors


cdef inline void sum_one_run(
    const int32_t* ids,   # IN [length]
    const real* weights,  # IN [length]
    int64_t length,
    const real* table,    # IN [ids x stride]
    int64_t stride,
    real* sums,           # OUT [width]
    int64_t width,
) noexcept nogil:
    """Do as `sum_rows` does, for a single run that is given as two arrays."""
    cdef int64_t start = 0
    cdef Runs run = Runs(
        starts=&start, ends=&length, ids=<int32_t*>ids, weights=<float*>weights
    )
    sum_rows(&run, 0, 1, table, stride, sums, width)
