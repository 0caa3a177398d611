# The working tables of one fit, and its first memberships.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/rows.pxi, cluster/structs.pxi
# Provides: BATCH, PADDING_IN_PRIOR, State, open_state, new_table, new_zero_table,
#     new_double_table, batch_scratch_of, row_scratch_of, rows_in_task, start_membership

cdef enum:
    BATCH = 64  # cells or rows that are handled together while they are in cache

    # How work is shared out. These four are empirical.
    # With fewer multiply-adds of vectors than this in a pass, another thread is not
    # worth waking.
    WORK_PER_THREAD = 25000
    ROW_COST = 30  # a row's own steps take about as long as this many entries
    MIN_TASK_ROWS = 16
    # With fewer tasks, one thread would often wait out another's last.
    MIN_ROW_TASKS = 24

# Log probabilities for the padding of a row. They are far below any real one, so the
# padding never wins, and yet the sums that they enter stay finite.
cdef float PADDING_IN_TABLE = -1e6  # is multiplied by beta
cdef float PADDING_IN_PRIOR = -1e36  # is added to beta * score


cdef struct State:
    Arena arena          # owns every array
    const Problem* problem
    int k                # the number of clusters
    int width            # k, padded to whole vectors
    int n_threads        # no more than the problem can keep busy
    int64_t task_rows    # rows in a task of the row pass
    int64_t n_row_tasks  # how many such tasks there are

    # Written by the row pass.
    float* scores  # [rows x width] -KL to each centroid, up to a constant for each row
    float* membership  # [rows x width] p(c|x)
    Totals* task_totals  # [n_row_tasks] each task's part of `totals`
    Totals totals  # of the last row pass

    # Written from p(c|x) by subset_weights.pxi. A pooled problem uses only row 0 of
    # `inverse_share` and `exponent`.
    float* slice_sums  # [slices x width] each slice's part of `joint`
    double* joint  # [subsets x width] the mass of p(c, w)
    double* cluster_share  # [width] p(c)
    float* inverse_share  # [subsets x width] 1 / p(c|w)
    float* exponent  # [subsets x width] of p(y|c,w) in the geometric mean of step 3
    float* feature_prior  # [width] the log prior of step 3, or zeros
    float* log_prior  # [width] the log prior of step 1, or zeros
    bint has_side  # side information is in use
    float* side  # [subsets x width] what it adds to the scores of a subset's rows

    # Written by the feature pass.
    float* carried_sums  # [features x width] see `carry_sums`; NULL if not needed
    float* table  # [features x width] log p*(c|y), shifted so each row's largest is 0
    double* block_shares  # [blocks x width] each block's part of p*(c)
    double* centroid_share  # [width] p*(c)
    float* offset  # [width] -log p*(c)

    # Set by the schedule. Apart from beta, each does nothing while it is zero or NULL.
    double beta  # the inverse temperature of step 1
    float* bias_correction  # [subsets x width] is added to `table`, times p(w|y)
    float* discriminant  # [(k + 1) x width] as in Centroids
    float* fold_sums  # [N_FOLDS x long cells x width] step 2 for each fold's entries
    int held_fold  # with `fold_sums`: the fold that step 2 leaves out, or -1
    bint[N_FOLDS] is_summed  # with `fold_sums`: whether a fold's are up to date

    # Scratch.
    float* batch_scratch     # BATCH x width for each thread; use `batch_scratch_of`
    float* row_scratch       # one row for each thread; use `row_scratch_of`
    double* block_log_norms  # [blocks] for `export_centroids`


cdef void plan_tasks(
    State* state,  # IN/OUT: sets `n_threads`, `task_rows` and `n_row_tasks`
    int n_threads,
) noexcept nogil:
    """Decide how many threads are worth using, and cut the rows into tasks."""
    cdef const Problem* problem = state.problem
    cdef int64_t n_rows = problem.n_rows
    cdef int64_t n_vectors = state.width // FLOAT_LANES
    cdef int64_t work = problem.n_entries + CELL_COST * (problem.n_cells + n_rows)
    state.n_threads = <int>clamp(work * n_vectors // WORK_PER_THREAD, 1, n_threads)
    state.task_rows = clamp(
        rows_per_task(n_rows, problem.n_entries + ROW_COST * n_rows),
        lowest=MIN_TASK_ROWS,
        highest=n_rows // MIN_ROW_TASKS + MIN_TASK_ROWS,
    )
    state.n_row_tasks = ceil_div(n_rows, state.task_rows)


cdef inline float* new_table(
    State* state,  # IN/OUT: its arena owns the table
    int64_t n_rows,
) noexcept nogil:
    """Allocate n_rows x width floats, which are not filled in."""
    return <float*>allocate(&state.arena, n_rows * state.width, sizeof(float))


cdef inline float* new_zero_table(
    State* state,  # IN/OUT: its arena owns the table
    int64_t n_rows,
) noexcept nogil:
    """Allocate n_rows x width floats, all zero."""
    return <float*>allocate_zeros(&state.arena, n_rows * state.width, sizeof(float))


cdef inline double* new_double_table(
    State* state,  # IN/OUT: its arena owns the table
    int64_t n_rows,
) noexcept nogil:
    """Allocate n_rows x width doubles, all zero."""
    return <double*>allocate_zeros(&state.arena, n_rows * state.width, sizeof(double))


cdef void allocate_tables(
    State* state,  # IN/OUT: the caller must test `arena.failed`
) noexcept nogil:
    """Allocate the state's arrays, all but those that only the schedule uses."""
    cdef const Problem* problem = state.problem
    cdef Arena* arena = &state.arena
    state.scores = new_table(state, problem.n_rows)
    state.membership = new_zero_table(state, problem.n_rows)
    state.task_totals = <Totals*>allocate(arena, state.n_row_tasks, sizeof(Totals))

    state.slice_sums = new_table(state, problem.n_slices)
    state.joint = new_double_table(state, problem.n_subsets)
    state.cluster_share = new_double_table(state, 1)
    state.inverse_share = new_zero_table(state, problem.n_subsets)
    state.exponent = new_zero_table(state, problem.n_subsets)
    state.feature_prior = new_zero_table(state, 1)
    state.log_prior = new_zero_table(state, 1)
    state.side = new_zero_table(state, problem.n_subsets)

    if problem.has_split_subset:
        state.carried_sums = new_zero_table(state, problem.n_features)
    state.table = new_table(state, problem.n_features)
    state.block_shares = new_double_table(state, problem.n_blocks)
    state.centroid_share = new_double_table(state, 1)
    state.offset = new_zero_table(state, 1)

    state.bias_correction = new_zero_table(state, problem.n_subsets)

    cdef int64_t row_stride = thread_stride(state.width, sizeof(float))
    state.batch_scratch = new_table(state, <int64_t>state.n_threads * BATCH)
    state.row_scratch = <float*>allocate(
        arena, state.n_threads * row_stride, sizeof(float)
    )
    state.block_log_norms = <double*>allocate(arena, problem.n_blocks, sizeof(double))


cdef Status open_state(
    State* state,            # OUT: the caller must free its arena, whatever the status
    const Problem* problem,  # IN, for as long as the state is used
    int k,
    int n_threads,
) noexcept nogil:
    """Make the tables for k clusters, with a uniform p*(c) and no memberships yet."""
    cdef int c
    memset(state, 0, sizeof(State))
    if not 1 <= k <= MAX_CLUSTERS:
        return BAD_ARGUMENT
    state.problem = problem
    state.k = k
    state.width = padded(k, FLOAT_LANES)
    plan_tasks(state, n_threads)
    allocate_tables(state)
    if state.arena.failed:
        return NO_MEMORY
    for c in range(k):
        state.centroid_share[c] = 1.0 / k
    for c in range(k, state.width):
        state.feature_prior[c] = PADDING_IN_TABLE
        state.log_prior[c] = PADDING_IN_PRIOR
    return OK


cdef inline float* batch_scratch_of(
    const State* state,  # IN
    int thread,
) noexcept nogil:
    """Return a thread's own BATCH x width floats."""
    return state.batch_scratch + <int64_t>thread * BATCH * state.width


cdef inline float* row_scratch_of(
    const State* state,  # IN
    int thread,
) noexcept nogil:
    """Return a thread's own `width` floats."""
    return state.row_scratch + thread * thread_stride(state.width, sizeof(float))


cdef inline int64_t rows_in_task(
    const State* state,  # IN
    int64_t index,
) noexcept nogil:
    """Return how many rows a task has. They start at index * task_rows."""
    return min(state.task_rows, state.problem.n_rows - index * state.task_rows)


cdef struct Start:
    # What the tasks of `start_membership` share.
    State* state
    const double* given  # [input rows x k], or NULL to draw at random
    uint64_t seed        # the first counter of the random numbers


cdef inline float draw_membership(uint64_t counter) noexcept nogil:
    """Return the cube of a uniform number, which makes a row favour a few clusters."""
    # SplitMix64's step, 2^64 over the golden ratio, sets consecutive counters apart.
    cdef float fraction = random_fraction(counter * 0x9E3779B97F4A7C15ULL)
    return fraction * (fraction * fraction)


cdef void start_rows_task(
    void* job,  # IN/OUT: a Start
    int64_t index,
    int thread,
) noexcept nogil:
    """Write the first p(c|x) of one task's rows."""
    cdef Start* start = <Start*>job
    cdef const State* state = start.state
    cdef const Problem* problem = state.problem
    cdef int64_t first = index * state.task_rows
    cdef int k = state.k
    cdef float lowest = <float>exp(LOWEST_LOG)
    cdef float* membership
    cdef float value, total
    cdef uint64_t counter
    cdef int64_t row
    cdef int c
    for row in range(first, first + rows_in_task(state, index)):
        membership = state.membership + row * state.width
        # A shard draws the same numbers for its rows as the whole matrix would.
        counter = start.seed + <uint64_t>(problem.first_rank + row) * k
        total = 0
        for c in range(k):
            if start.given != NULL:
                value = <float>start.given[<int64_t>problem.input_row[row] * k + c]
            else:
                value = draw_membership(counter + c)
            membership[c] = value if value > lowest else lowest
            total += membership[c]
        for c in range(k):
            membership[c] /= total


cdef void start_membership(
    State* state,         # IN/OUT: fills `membership`
    const double* given,  # IN [input rows x k], not yet normalised; or NULL
    uint64_t seed,
) noexcept nogil:
    """Take the first p(c|x) from `given`, or draw it at random."""
    cdef Start start = Start(state=state, given=given, seed=scramble(seed))
    run_tasks(start_rows_task, &start, state.n_row_tasks, state.n_threads)
