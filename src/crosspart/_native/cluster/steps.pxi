# One iteration: the feature pass (steps 2 to 4) and the row pass (step 1).

cdef enum:
    SLICES_PER_TASK = 16


cdef void sum_slices(void* job, int64_t index, int thread) noexcept nogil:
    cdef State* state = <State*>job
    cdef int64_t first = index * SLICES_PER_TASK
    sum_rows(&state.problem.slices, first, min(<int64_t>SLICES_PER_TASK, state.problem.n_slices - first),
             <const float*>state.membership, state.width, state.slice_sums + first * state.width, state.width)


cdef void sum_joint(State* state) noexcept nogil:
    """p(c, w), unnormalised."""
    cdef const Problem* problem = state.problem
    cdef int64_t index, width = state.width
    cdef int c
    run_tasks(sum_slices, state, ceil_div(problem.n_slices, SLICES_PER_TASK), state.n_threads)
    memset(state.joint, 0, problem.n_subsets * width * sizeof(double))
    for index in range(problem.n_slices):
        for c in range(state.k):
            state.joint[problem.slice_subset[index] * width + c] += state.slice_sums[index * width + c]


cdef void share_out(State* state) noexcept nogil:
    """p(c), from p(c, w)."""
    cdef int64_t subset
    cdef double total
    cdef int c
    for c in range(state.k):
        total = 0
        for subset in range(state.problem.n_subsets):
            total += state.joint[subset * state.width + c]
        state.share[c] = max(total / state.problem.total_mass, 1e-30)


cdef void weigh_subsets(State* state, const Settings* settings, double prior_weight,
                        bint automatic, bint follow_presence) noexcept nogil:
    """Derive from p(c, w) all that the two passes need about subsets and priors."""
    cdef const Problem* problem = state.problem
    cdef int64_t subset, place, width = state.width
    cdef double mass, joint, total, vote, presence
    cdef int c
    # Side information pushes rows out of the cluster that their subset fills; a full step would overshoot for ever.
    cdef double pace = 1 / (1 + state.beta * settings.gamma / 2) if automatic else 1
    state.has_side = problem.pooled and settings.gamma != 0
    share_out(state)
    for c in range(state.k):
        state.log_prior[c] = <float>(prior_weight * log(state.share[c])) if settings.assignment_prior else 0
        if problem.pooled:
            # With one subset, eta = 1 and p(c) as the feature prior, steps 2 to 4 give the plain centroid.
            state.inverse[c], state.votes[c] = <float>(1 / state.share[c]), 1
            state.feature_prior[c] = <float>log(state.share[c])
            for subset in range(problem.n_subsets if state.has_side else 0):
                joint = state.joint[subset * width + c] / (state.share[c] * problem.total_mass)
                place = subset * width + c
                state.side[place] += <float>(pace * (-settings.gamma * log(max(joint, 1e-30)) - state.side[place]))
            continue
        if settings.feature_prior:
            state.feature_prior[c] = <float>(prior_weight * log(state.centroid_share[c]))
        total = 0
        for subset in range(problem.n_subsets):
            place, mass = subset * width + c, problem.subset_mass[subset]
            joint = max(state.joint[place], 1e-30 * mass)
            state.inverse[place] = <float>(mass / joint) if joint > 0 else 0
            # A subset that hardly has a cluster gets less say in what the cluster is.
            vote = mass / problem.total_mass
            if follow_presence and mass > 0:
                presence = joint / mass / state.share[c]
                presence *= presence * presence
                vote *= presence / (presence + 0.2) + 1e-9
            state.votes[place] = <float>vote
            total += vote
        for subset in range(problem.n_subsets):
            state.votes[subset * width + c] *= <float>(settings.eta / total)


cdef inline void carry_sums(State* state, const Panel* panel, int64_t first, int64_t count,
                            float* sums) noexcept nogil:
    """Pass sums on to the subset's last cell for each feature."""
    cdef int64_t cell
    cdef int c, width = state.width
    cdef float* carried
    cdef lanes total
    for cell in range(first, first + count):
        carried = state.carry + <int64_t>panel.feature[cell] * width
        for c from 0 <= c < width by FLOAT_LANES:
            total = f_add(f_load(carried + c), f_load(sums + c))
            f_store(sums + c, total)
            f_store(carried + c, total if panel.shrink[cell] < 0 else f_splat(0))
        sums += width


cdef inline void cast_votes(State* state, const Panel* panel, int64_t first, int64_t count,
                            const float* sums) noexcept nogil:
    """Add each cell's smoothed log p(y|c,w) / p(y|w) to its feature's row of the table."""
    cdef int64_t cell, width = state.width, place
    cdef const int32_t* features = panel.feature
    cdef const float* gains = panel.gain
    cdef const float* shrinks = panel.shrink
    cdef const float* shares = panel.share
    cdef float* table = state.table
    cdef float* target
    cdef lanes ratio, inverse, vote, tilt
    cdef int c
    for c from 0 <= c < width by FLOAT_LANES:
        place = panel.subset * width + c
        inverse, vote, tilt = f_load(state.inverse + place), f_load(state.votes + place), f_load(state.tilt + place)
        for cell in range(first, first + count):
            if shrinks[cell] < 0:
                continue
            ratio = f_mul(f_load(sums + (cell - first) * width + c), f_splat(gains[cell]))
            ratio = f_max(f_fma(ratio, inverse, f_splat(shrinks[cell])), f_splat(1e-30))
            target = table + features[cell] * width + c
            f_store(target, f_fma(f_log(ratio), vote, f_fma(f_splat(shares[cell]), tilt, f_load(target))))


cdef inline void overshoot(float* table, float* last, int64_t size, float momentum) noexcept nogil:
    """Go on in the direction of the last move. Fixed points stay where they are, and come sooner."""
    cdef int64_t i
    cdef lanes new
    for i from 0 <= i < size by FLOAT_LANES:
        new = f_load(table + i)
        if momentum:
            f_store(table + i, f_fma(f_sub(new, f_load(last + i)), f_splat(momentum), new))
        f_store(last + i, new)


cdef void close_block(State* state, int64_t block, float* odds) noexcept nogil:
    """Steady the block's rows of the table, and add up its part of p*(c)."""
    cdef const Problem* problem = state.problem
    cdef int64_t first, feature, count, end = problem.block_starts[block + 1]
    cdef int width = state.width, c
    cdef double* total = state.block_sums + block * width
    cdef float* partial = odds + BATCH * width
    cdef float[BATCH] scale
    cdef int32_t[BATCH] places
    memset(total, 0, width * sizeof(double))
    for feature in range(BATCH):
        places[feature] = <int32_t>feature
    for first from problem.block_starts[block] <= first < end by BATCH:
        count = min(<int64_t>BATCH, end - first)
        if state.last_table != NULL:
            overshoot(state.table + first * width, state.last_table + first * width, count * width,
                      state.momentum)
        lower_to_zero(state.table + first * width, count, width)
        exponentiate(state.table + first * width, odds, count * width)
        for feature in range(count):
            scale[feature] = problem.feature_mass[first + feature] / row_total(odds + feature * width, width)
        sum_one_run(places, <const float*>scale, count, <const float*>odds, width, partial, width)
        for c in range(width):
            total[c] += partial[c]


cdef void pass_over_block(void* job, int64_t block, int thread) noexcept nogil:
    cdef State* state = <State*>job
    cdef const Problem* problem = state.problem
    cdef const Panel* panel
    cdef float* sums = scratch_of(state, thread)
    cdef float* target
    cdef int64_t index, feature, first, count, cell, width = state.width, k = state.k
    cdef int c
    if state.stage_start == 0 and state.wanted_sums == NULL:
        for feature in range(problem.block_starts[block], problem.block_starts[block + 1]):
            for c from 0 <= c < width by FLOAT_LANES:
                f_store(state.table + feature * width + c, f_load(state.feature_prior + c))
    for index in range(state.stage_start, state.stage_end):
        panel = problem.panels + index
        for first from panel.block_starts[block] <= first < panel.block_starts[block + 1] by BATCH:
            count = min(<int64_t>BATCH, panel.block_starts[block + 1] - first)
            if state.given_sums != NULL:
                memset(sums, 0, count * width * sizeof(float))
                for cell in range(count):
                    memcpy(sums + cell * width, state.given_sums + (panel.first_cell + first + cell) * k,
                           k * sizeof(float))
            else:
                sum_rows(&panel.cells, first, count, <const float*>state.membership, width, sums, width)
            if state.wanted_sums != NULL:
                for cell in range(count):
                    target = state.wanted_sums + state.sum_places[panel.first_cell + first + cell] * k
                    for c in range(k):
                        target[c] += sums[cell * width + c]
                continue
            if not panel.whole:
                carry_sums(state, panel, first, count, sums)
            cast_votes(state, panel, first, count, sums)
    if state.stage_end == problem.n_panels and state.wanted_sums == NULL:
        close_block(state, block, sums)


cdef void pass_over_features(State* state) noexcept nogil:
    cdef const Problem* problem = state.problem
    cdef int64_t index
    state.stage_start = 0
    for index in range(problem.n_panels):
        if problem.panels[index].ends_stage:
            state.stage_end = index + 1
            run_tasks(pass_over_block, state, problem.n_blocks, state.n_threads)
            state.stage_start = index + 1


cdef void update_centroids(State* state) noexcept nogil:
    """Steps 2 to 4."""
    cdef int64_t block
    cdef double total
    cdef int c
    pass_over_features(state)
    for c in range(state.k):
        total = 0
        for block in range(state.problem.n_blocks):
            total += state.block_sums[block * state.width + c]
        state.offset[c] = <float>-log(total)
        # The floor keeps a fading cluster's prior within the range that f_exp resolves.
        state.centroid_share[c] = max(total, 1e-12)


cdef void score_task(void* job, int64_t index, int thread) noexcept nogil:
    cdef State* state = <State*>job
    cdef const Runs* subsets = &state.problem.subsets
    cdef int64_t first = index * state.task_rows, count = rows_in_task(state, index), row, place
    cdef int width = state.width
    sum_rows(&state.problem.rows, first, count, <const float*>state.table, width,
             state.scores + first * width, width)
    for row in range(first, first + count):
        add_row(state.scores + row * width, state.offset, 1, width)
        if state.has_side:
            for place in range(subsets.starts[row], subsets.ends[row]):
                add_row(state.scores + row * width, state.side + <int64_t>subsets.ids[place] * width,
                        subsets.weights[place], width)


cdef void score_rows(State* state) noexcept nogil:
    """-KL from every row to every centroid, up to a constant for each row."""
    run_tasks(score_task, state, state.n_row_tasks, state.n_threads)


cdef inline void log_odds(const float* scores, int64_t count, float beta, const float* log_prior,
                          float* out, int width) noexcept nogil:
    """beta * score + log prior, with each row's best at 0."""
    cdef int64_t row
    cdef int c
    for row in range(count):
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(out + row * width + c,
                    f_fma(f_splat(beta), f_load(scores + row * width + c), f_load(log_prior + c)))
    lower_to_zero(out, count, width)


cdef void assign_task(void* job, int64_t index, int thread) noexcept nogil:
    cdef State* state = <State*>job
    cdef int64_t start = index * state.task_rows, end = start + rows_in_task(state, index), first, count, row
    cdef int width = state.width, c
    cdef float* odds = scratch_of(state, thread)
    cdef float* kept
    cdef float peak
    cdef Totals totals = Totals(0, 0, 0)
    cdef lanes new, moved, change, score, weight
    for first from start <= first < end by BATCH:
        count = min(<int64_t>BATCH, end - first)
        log_odds(state.scores + first * width, count, <float>state.beta, state.log_prior, odds, width)
        exponentiate(odds, odds, count * width)
        change = score = f_splat(0)
        for row in range(first, first + count):
            peak, kept = 1 / row_total(odds + (row - first) * width, width), state.membership + row * width
            weight = f_splat(state.problem.row_weight[row])
            totals.peak += peak * state.problem.row_weight[row]
            for c from 0 <= c < width by FLOAT_LANES:
                new = f_mul(f_load(odds + (row - first) * width + c), f_splat(peak))
                moved = f_max(f_sub(new, f_load(kept + c)), f_splat(0))
                change = f_fma(moved, weight, change)
                score = f_fma(f_mul(new, f_load(state.scores + row * width + c)), weight, score)
                f_store(kept + c, new)
        totals.change += f_total(change)
        totals.score += f_total(score)
    state.task_totals[index] = totals


cdef void assign_rows(State* state) noexcept nogil:
    """Step 1, from the scores."""
    cdef int64_t index
    run_tasks(assign_task, state, state.n_row_tasks, state.n_threads)
    state.totals = Totals(0, 0, 0)
    for index in range(state.n_row_tasks):
        state.totals.change += state.task_totals[index].change
        state.totals.peak += state.task_totals[index].peak
        state.totals.score += state.task_totals[index].score
