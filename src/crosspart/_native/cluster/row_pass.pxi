# The row pass, step 1: from the centroids to p(c|x).
#
# As p*(y|c) = p(y) p*(c|y) / p*(c), the part of -KL[p(y|x) || p*(y|c)] that depends on
# the cluster is the row's *score*:
#
#     sum over y of p(y|x) table[y, c]  +  offset[c]
#
# Scoring and assigning are separate calls, so that the schedule can choose beta from
# the scores in between.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, cluster/structs.pxi,
#     cluster/state.pxi
# Provides: score_stretch, score_rows, log_odds, discriminate, assign_batch, assign_rows

cdef inline void score_stretch(
    State* state,  # IN/OUT: writes these rows of `scores`
    int64_t first,
    int64_t count,
) noexcept nogil:
    """Score consecutive rows."""
    cdef const Runs* subsets = &state.problem.subsets
    cdef const float* table = state.table
    cdef int width = state.width
    cdef float* scores = state.scores + first * width
    cdef const float* side
    cdef int64_t row, place
    sum_rows(&state.problem.rows, first, count, table, width, scores, width)
    for row in range(first, first + count):
        add_row(scores, state.offset, 1, width)
        if state.has_side:
            for place in range(subsets.starts[row], subsets.ends[row]):
                side = state.side + <int64_t>subsets.ids[place] * width
                add_row(scores, side, subsets.weights[place], width)
        scores += width


cdef void score_rows_task(
    void* job,  # IN/OUT: a State, whose `scores` is written
    int64_t index,
    int thread,
) noexcept nogil:
    """Score one task's rows."""
    cdef State* state = <State*>job
    score_stretch(state, index * state.task_rows, rows_in_task(state, index))


cdef void score_rows(
    State* state,  # IN/OUT: reads `table`, `offset` and `side`, writes `scores`
) noexcept nogil:
    """Score every row against every centroid."""
    run_tasks(score_rows_task, state, state.n_row_tasks, state.n_threads)


cdef inline void log_odds(
    const float* scores,     # IN [count x width]
    int64_t count,
    float beta,
    const float* log_prior,  # IN [width]
    float* out,              # OUT [count x width], which may be `scores`
    int width,
) noexcept nogil:
    """Write beta * score + log prior, shifted so that each row's largest is 0."""
    cdef lanes score
    cdef int64_t row
    cdef int c
    for row in range(count):
        for c from 0 <= c < width by FLOAT_LANES:
            score = f_load(scores + row * width + c)
            f_store(
                out + row * width + c,
                f_fma(f_splat(beta), score, f_load(log_prior + c)),
            )
    subtract_largest(out, count, width)


cdef inline void discriminate(
    const float* scores,        # IN [k]
    float precision,
    const float* discriminant,  # IN [(k + 1) x width]
    int k,
    float* out,                 # OUT [width], which may not be `scores`
    int width,
) noexcept nogil:
    """Write the scores that a discriminant makes of a row's own; see Centroids."""
    cdef lanes total, weights
    cdef int c, other
    for c from 0 <= c < width by FLOAT_LANES:
        total = f_load(discriminant + k * width + c)
        for other in range(1, k):
            # Each column sums to 0, so a shift changes only what rounding loses.
            weights = f_load(discriminant + other * width + c)
            total = f_fma(f_splat(scores[other] - scores[0]), weights, total)
        f_store(out + c, f_mul(total, f_splat(precision)))


cdef inline void assign_batch(
    State* state,    # IN/OUT: replaces these rows of `membership`
    int64_t first,
    int64_t count,
    float* odds,     # SCRATCH [count x width]
    Totals* totals,  # IN/OUT, which is added to
) noexcept nogil:
    """Take the softmax of a batch of rows, and measure how far it moved them."""
    cdef int width = state.width
    cdef const float* row_weight = state.problem.row_weight
    cdef const float* scores = state.scores + first * width
    cdef float* membership = state.membership + first * width
    cdef lanes change = f_splat(0)
    cdef lanes score = f_splat(0)
    cdef lanes weight, updated, gained
    cdef float peak
    cdef int64_t row
    cdef int c
    cdef const float* deciding = scores
    if state.discriminant != NULL:
        deciding = odds
        for row in range(count):
            discriminate(
                scores + row * width,
                state.problem.precision[first + row],
                state.discriminant,
                state.k,
                odds + row * width,
                width,
            )
    log_odds(deciding, count, <float>state.beta, state.log_prior, odds, width)
    exponentiate(odds, odds, count * width)
    for row in range(first, first + count):
        # The best cluster's odds are 1, so the normaliser is also the largest p(c|x).
        peak = 1 / row_total(odds, width)
        totals.peak += peak * row_weight[row]
        weight = f_splat(row_weight[row])
        for c from 0 <= c < width by FLOAT_LANES:
            updated = f_mul(f_load(odds + c), f_splat(peak))
            gained = f_max(f_sub(updated, f_load(membership + c)), f_splat(0))
            change = f_fma(gained, weight, change)
            score = f_fma(f_mul(updated, f_load(scores + c)), weight, score)
            f_store(membership + c, updated)
        odds += width
        scores += width
        membership += width
    totals.change += f_total(change)
    totals.score += f_total(score)


cdef void assign_rows_task(
    void* job,  # IN/OUT: a State
    int64_t index,
    int thread,
) noexcept nogil:
    """Assign one task's rows, and write its totals."""
    cdef State* state = <State*>job
    cdef int64_t start = index * state.task_rows
    cdef int64_t end = start + rows_in_task(state, index)
    cdef float* odds = batch_scratch_of(state, thread)
    cdef Totals totals = Totals(change=0, peak=0, score=0)
    cdef int64_t first
    for first from start <= first < end by BATCH:
        assign_batch(state, first, min(<int64_t>BATCH, end - first), odds, &totals)
    state.task_totals[index] = totals


cdef void assign_rows(
    State* state,  # IN/OUT: reads `scores` and `beta`, writes `membership` and `totals`
) noexcept nogil:
    """Turn the scores into p(c|x)."""
    cdef int64_t index
    run_tasks(assign_rows_task, state, state.n_row_tasks, state.n_threads)
    state.totals = Totals(change=0, peak=0, score=0)
    for index in range(state.n_row_tasks):
        state.totals.change += state.task_totals[index].change
        state.totals.peak += state.task_totals[index].peak
        state.totals.score += state.task_totals[index].score
