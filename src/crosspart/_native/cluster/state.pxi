# The working tables of one fit, and their passage to and from the caller's arrays.

cdef enum:
    BATCH = 64            # cells or rows handled together while they are in cache
    SAMPLE_ROWS = 1024

# Log probabilities for padding lanes: far below any real one, yet finite when multiplied by beta.
cdef float PADDING_IN_TABLE = -1e6
cdef float PADDING_IN_PRIOR = -1e36


cdef struct State:
    Arena arena
    const Problem* problem
    int k
    int width             # k, padded
    int n_threads
    int64_t task_rows
    int64_t n_row_tasks
    float* membership     # rows x width
    float* scores
    float* table          # features x width: log p*(c|y), up to a constant for each feature
    float* last_table     # NULL, or the table that the last iteration arrived at
    float momentum
    float* carry          # cell sums on their way through a subset's panels
    float* slice_sums
    double* joint         # subsets x width: p(c, w), unnormalised
    float* inverse        # 1 / p(c|w)
    float* votes          # the exponent of p(y|c,w) in the geometric mean
    float* tilt
    float* side
    bint has_side
    double* share         # p(c)
    double* centroid_share  # p*(c)
    float* feature_prior  # the three below are logarithms
    float* offset
    float* log_prior
    double* block_sums
    float* scratch        # 2 * BATCH rows for each thread
    Totals* task_totals
    Totals totals
    double beta
    int64_t stage_start   # the panels that the feature pass is working on
    int64_t stage_end
    const float* given_sums   # step 2 done elsewhere: cells x k
    float* wanted_sums        # step 2 alone: each cell's sum is added at its place
    const int32_t* sum_places


cdef Status open_state(State* state, const Problem* problem, int k, int n_threads) noexcept nogil:
    cdef Arena* arena = &state.arena
    cdef int width = padded(k, FLOAT_LANES), c
    cdef int64_t by_subset = <int64_t>problem.n_subsets * width
    cdef int64_t work = (problem.n_entries + CELL_COST * (problem.n_cells + problem.n_rows))
    memset(state, 0, sizeof(State))
    if not 1 <= k <= MAX_CLUSTERS:
        return BAD_ARGUMENT
    state.problem, state.k, state.width = problem, k, width
    state.n_threads = <int>clamp(work * (width // FLOAT_LANES) // 25000, 1, n_threads)
    # Some dozens of tasks at the least, or one thread would often wait out the other's last.
    state.task_rows = clamp(rows_per_task(problem.n_rows, problem.n_entries + 30 * problem.n_rows), 16,
                            problem.n_rows // 24 + 16)
    state.n_row_tasks = ceil_div(problem.n_rows, state.task_rows)
    state.membership = <float*>allocate_zeros(arena, problem.n_rows * width, sizeof(float))
    state.scores = <float*>allocate(arena, problem.n_rows * width, sizeof(float))
    state.table = <float*>allocate(arena, problem.n_features * width, sizeof(float))
    state.carry = <float*>allocate_zeros(arena, problem.n_features * width * problem.carries, sizeof(float))
    state.slice_sums = <float*>allocate(arena, problem.n_slices * width, sizeof(float))
    state.joint = <double*>allocate_zeros(arena, by_subset + 2 * width, sizeof(double))
    state.inverse = <float*>allocate_zeros(arena, 4 * by_subset + 3 * width, sizeof(float))
    state.block_sums = <double*>allocate(arena, problem.n_blocks * width, sizeof(double))
    state.scratch = <float*>allocate(arena, <int64_t>state.n_threads * 2 * BATCH * width, sizeof(float))
    state.task_totals = <Totals*>allocate(arena, state.n_row_tasks, sizeof(Totals))
    if arena.failed:
        return NO_MEMORY
    state.share, state.centroid_share = state.joint + by_subset, state.joint + by_subset + width
    state.votes, state.tilt = state.inverse + by_subset, state.inverse + 2 * by_subset
    state.side, state.feature_prior = state.inverse + 3 * by_subset, state.inverse + 4 * by_subset
    state.offset, state.log_prior = state.feature_prior + width, state.feature_prior + 2 * width
    for c in range(k):
        state.centroid_share[c] = 1.0 / k
    for c in range(k, width):
        state.feature_prior[c], state.log_prior[c] = PADDING_IN_TABLE, PADDING_IN_PRIOR
    return OK


cdef inline float* scratch_of(const State* state, int thread) noexcept nogil:
    return state.scratch + <int64_t>thread * 2 * BATCH * state.width


cdef inline int64_t rows_in_task(const State* state, int64_t index) noexcept nogil:
    return min(state.task_rows, state.problem.n_rows - index * state.task_rows)


cdef struct Start:
    State* state
    const double* given
    uint64_t seed


cdef void start_rows(void* job, int64_t index, int thread) noexcept nogil:
    cdef Start* start = <Start*>job
    cdef const State* state = start.state
    cdef int64_t first = index * state.task_rows, row
    cdef int k = state.k, c
    cdef uint64_t counter
    cdef float* out
    cdef float draw, total, lowest = <float>exp(LOWEST_LOG)
    for row in range(first, first + rows_in_task(state, index)):
        out, total = state.membership + row * state.width, 0
        counter = start.seed + <uint64_t>(state.problem.first_rank + row) * k
        for c in range(k):
            if start.given != NULL:
                draw = <float>start.given[<int64_t>state.problem.input_row[row] * k + c]
            else:
                draw = <float>(scramble((counter + c) * 0x9E3779B97F4A7C15ULL) >> 40) / (1 << 24)
                draw *= draw * draw
            out[c] = draw if draw > lowest else lowest
            total += out[c]
        for c in range(k):
            out[c] /= total


cdef void start_membership(State* state, const double* given, uint64_t seed) noexcept nogil:
    cdef Start start = Start(state, given, scramble(seed))
    run_tasks(start_rows, &start, state.n_row_tasks, state.n_threads)


cdef inline void write_answer(const Assignment* out, int64_t row, const float* odds, int k) noexcept nogil:
    """Give the caller one row's label, and its memberships summing to 1 in float64."""
    cdef double total = 0
    cdef int c
    if out.labels != NULL:
        out.labels[row] = position_of_largest(odds, k)
    if out.membership != NULL:
        for c in range(k):
            total += odds[c]
        total = 1 / total
        for c in range(k):
            out.membership[row * k + c] = odds[c] * total


cdef inline void write_prior(const Assignment* out, int64_t row, const double* share, int k) noexcept nogil:
    if out.labels != NULL:
        out.labels[row] = position_of_largest(share, k)
    if out.membership != NULL:
        memcpy(out.membership + row * k, share, k * sizeof(double))


cdef struct Export:
    const State* state
    Assignment out
    Centroids* centroids


cdef void export_rows(void* job, int64_t index, int thread) noexcept nogil:
    cdef Export* export = <Export*>job
    cdef const State* state = export.state
    cdef int64_t first = index * state.task_rows, row
    for row in range(first, first + rows_in_task(state, index)):
        if state.problem.row_weight[row] > 0:
            write_answer(&export.out, state.problem.input_row[row], state.membership + row * state.width, state.k)


cdef void export_membership(const State* state, double* membership, int32_t* labels) noexcept nogil:
    cdef const Problem* problem = state.problem
    cdef Export export = Export(state, Assignment(membership, labels, NULL), NULL)
    cdef int64_t row, rank = 0
    run_tasks(export_rows, &export, state.n_row_tasks, state.n_threads)
    for row in range(problem.n_input_rows):
        if rank < problem.n_rows and problem.input_row[rank] == row:
            rank += 1
            if problem.row_weight[rank - 1] > 0:
                continue
        write_prior(&export.out, row, state.share, state.k)


cdef void export_features(void* job, int64_t block, int thread) noexcept nogil:
    cdef Export* export = <Export*>job
    cdef const State* state = export.state
    cdef int width = state.width, stride = padded(state.k, STORED_LANES), c
    cdef float* odds = scratch_of(state, thread)
    cdef float* saved
    cdef const float* row
    cdef int64_t feature
    cdef double mean = 0
    for feature in range(state.problem.block_starts[block], state.problem.block_starts[block + 1]):
        row = state.table + feature * width
        exponentiate(row, odds, width)
        odds[0] = f_largest(f_log(f_splat(row_total(odds, width))))
        mean += <double>state.problem.feature_mass[feature] * odds[0]
        if export.centroids != NULL:
            export.centroids.log_norm[feature] = odds[0]
            saved = export.centroids.table + feature * stride
            for c from 0 <= c < width by FLOAT_LANES:
                f_store(saved + c, f_load(row + c))
            for c in range(state.k, stride):
                saved[c] = 0
    state.block_sums[block] = mean


cdef double export_centroids(const State* state, Centroids* centroids) noexcept nogil:
    """Return the mean `log_norm`, which scores leave out."""
    cdef Export export = Export(state, Assignment(NULL, NULL, NULL), centroids)
    cdef int64_t block, subset
    cdef double mean = 0
    cdef int c
    run_tasks(export_features, &export, state.problem.n_blocks, state.n_threads)
    for block in range(state.problem.n_blocks):
        mean += state.block_sums[block]
    if centroids != NULL:
        centroids.beta = state.beta
        for c in range(state.k):
            centroids.offset[c], centroids.log_prior[c] = state.offset[c], state.log_prior[c]
            centroids.share[c] = state.share[c]
            for subset in range(state.problem.n_subsets if centroids.side != NULL else 0):
                centroids.side[subset * state.k + c] = state.side[subset * state.width + c]
    return mean


cdef void import_centroids(State* state, const Centroids* centroids) noexcept nogil:
    cdef int stride = padded(state.k, STORED_LANES), c
    cdef int64_t feature, subset
    for feature in range(state.problem.n_features):
        memcpy(state.table + feature * state.width, centroids.table + feature * stride,
               state.width * sizeof(float))
    state.beta, state.has_side = centroids.beta, centroids.side != NULL
    for c in range(state.k):
        state.offset[c], state.log_prior[c] = <float>centroids.offset[c], <float>centroids.log_prior[c]
        state.share[c] = centroids.share[c]
        for subset in range(state.problem.n_subsets if state.has_side else 0):
            state.side[subset * state.width + c] = <float>centroids.side[subset * state.k + c]
