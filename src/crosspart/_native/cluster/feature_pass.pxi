# The feature pass, steps 2 to 4: from p(c|x) to log p*(c|y) and p*(c).
#
# p(y|c,w) is never stored. For each batch of cells, step 2 sums p(c|x) over their
# entries, and step 3 at once adds the logarithms to the table. When a block has been
# through every panel, step 4 adds up its part of p*(c).
#
# Step 3 works with p(y|c,w) / p(y|w). The divisor is the same for every cluster, so it
# cancels when p*(c|y) is normalised.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, cluster/structs.pxi,
#     cluster/smoothing.pxi, cluster/state.pxi
# Provides: LOWEST_CENTROID_SHARE, update_centroids, normalise_table, export_cell_sums

# Keeps the prior of a fading cluster within the range that `exponentiate` resolves.
cdef double LOWEST_CENTROID_SHARE = 1e-12


cdef struct FeaturePass:
    # What the tasks of one stage share.
    State* state
    int64_t first_panel      # the stage is the panels from this one
    int64_t end_panel        # up to this one
    # For `update_centroids`:
    const float* given_sums  # [cells x k] step 2 as shards did it, or NULL
    # For `export_cell_sums`:
    float* exported_sums     # [places x k] each cell's sums are added to one row
    const int32_t* places    # [cells] which row that is


cdef void run_stages(
    Task task,
    FeaturePass* work,  # IN/OUT
) noexcept nogil:
    """Run a task for every block, one stage after another."""
    cdef const Problem* problem = work.state.problem
    cdef int64_t index
    work.first_panel = 0
    for index in range(problem.n_panels):
        if problem.panels[index].ends_stage:
            work.end_panel = index + 1
            run_tasks(task, work, problem.n_blocks, work.state.n_threads)
            work.first_panel = work.end_panel


cdef inline void sum_cells(
    const FeaturePass* work,  # IN
    const Panel* panel,       # IN
    int64_t first,
    int64_t count,
    float* sums,              # OUT [count x width] the mass of p(c, y, w) in each cell
) noexcept nogil:
    """Do step 2 for a batch of cells, or copy its result if shards have done it."""
    cdef const float* membership = work.state.membership
    cdef int64_t width = work.state.width
    cdef int64_t k = work.state.k
    cdef const float* given
    cdef int64_t i
    if work.given_sums == NULL:
        sum_rows(&panel.cells, first, count, membership, width, sums, width)
        return
    given = work.given_sums + (panel.first_cell + first) * k
    memset(sums, 0, count * width * sizeof(float))
    for i in range(count):
        memcpy(sums + i * width, given + i * k, k * sizeof(float))


cdef inline void sum_other_folds(
    State* state,        # IN/OUT: brings these cells' `fold_sums` up to date
    const Panel* panel,  # IN
    int64_t block,
    int64_t first,
    int64_t count,
    float* sums,         # OUT [count x width]
) noexcept nogil:
    """Do as `sum_cells` does, using the sums that are kept for long cells.

    The held fold's p(c|x) must be zero, which is what leaves it out of short cells.
    """
    cdef int64_t width = state.width
    # Long cells end the block, so their places are counted back from its end.
    cdef int64_t to_place = panel.long_starts[block + 1] - panel.block_starts[block + 1]
    cdef int64_t n_short = clamp(panel.long_starts[block] - to_place - first, 0, count)
    cdef int64_t place = first + n_short + to_place
    cdef int64_t n_long = count - n_short
    cdef Runs part = panel.cells
    cdef float* kept
    cdef int fold
    sum_rows(&panel.cells, first, n_short, state.membership, width, sums, width)
    if n_long == 0:
        return
    sums += n_short * width
    memset(sums, 0, n_long * width * sizeof(float))
    for fold in range(N_FOLDS):
        if fold == state.held_fold:
            continue
        kept = state.fold_sums + (
            (fold * state.problem.n_long + panel.first_long + place) * width
        )
        if not state.is_summed[fold]:
            part.starts = panel.fold_bounds + fold * panel.n_long
            part.ends = part.starts + panel.n_long
            sum_rows(&part, place, n_long, state.membership, width, kept, width)
        add_row(sums, kept, 1, <int>(n_long * width))


cdef inline void carry_sums(
    State* state,        # IN/OUT: changes `carried_sums`
    const Panel* panel,  # IN
    int64_t first,
    int64_t count,
    float* sums,         # IN/OUT [count x width]
) noexcept nogil:
    """Add to each cell's sums those that the subset's earlier panels passed on.

    A feature's last cell in the subset clears what was carried, ready for the next.
    """
    cdef int width = state.width
    cdef float* carried
    cdef bint passes_on
    cdef lanes total
    cdef int64_t cell
    cdef int c
    for cell in range(first, first + count):
        carried = state.carried_sums + <int64_t>panel.feature[cell] * width
        passes_on = passes_sum_on(panel.shrinkage[cell])
        for c from 0 <= c < width by FLOAT_LANES:
            total = f_add(f_load(carried + c), f_load(sums + c))
            f_store(sums + c, total)
            f_store(carried + c, total if passes_on else f_splat(0))
        sums += width


cdef inline void add_log_ratios(
    State* state,        # IN/OUT: adds to `table`
    const Panel* panel,  # IN
    int64_t first,
    int64_t count,
    const float* sums,   # IN [count x width]
) noexcept nogil:
    """Do step 3 for a batch of cells. Each adds to its feature's row of the table

        exponent * log(ratio) + p(w|y) * bias_correction

    where `ratio` is the smoothed p(y|c,w) / p(y|w) of smoothing.pxi.
    """
    # Local copies, which the C compiler can keep in registers across the stores.
    cdef const int32_t* features = panel.feature
    cdef const float* gain = panel.gain
    cdef const float* shrinkage = panel.shrinkage
    cdef const float* subset_share = panel.subset_share
    cdef float* table = state.table
    cdef int64_t width = state.width
    cdef lanes lowest = f_splat(<float>TINY)
    cdef lanes inverse_share, exponent, correction, ratio, total
    cdef float* target
    cdef int64_t cell, place
    cdef int c
    # Clusters are the outer loop so that the subset's three vectors are loaded once.
    for c from 0 <= c < width by FLOAT_LANES:
        place = panel.subset * width + c
        inverse_share = f_load(state.inverse_share + place)
        exponent = f_load(state.exponent + place)
        correction = f_load(state.bias_correction + place)
        for cell in range(first, first + count):
            if passes_sum_on(shrinkage[cell]):
                continue
            ratio = f_load(sums + (cell - first) * width + c)
            ratio = f_mul(ratio, f_splat(gain[cell]))
            ratio = f_max(f_fma(ratio, inverse_share, f_splat(shrinkage[cell])), lowest)
            target = table + features[cell] * width + c
            total = f_fma(f_splat(subset_share[cell]), correction, f_load(target))
            f_store(target, f_fma(f_log(ratio), exponent, total))


cdef void start_block(
    State* state,  # IN/OUT: writes the block's rows of `table`
    int64_t block,
) noexcept nogil:
    """Set a block's rows of the table to the log prior of step 3."""
    cdef const Problem* problem = state.problem
    cdef const float* prior = state.feature_prior
    cdef float* table = state.table
    cdef int64_t width = state.width
    cdef int64_t feature
    cdef int c
    for feature in range(problem.block_starts[block], problem.block_starts[block + 1]):
        for c from 0 <= c < width by FLOAT_LANES:
            f_store(table + feature * width + c, f_load(prior + c))


cdef void finish_block(
    State* state,  # IN/OUT: the block's rows of `table` and `block_shares`
    int64_t block,
    int thread,
) noexcept nogil:
    """Finish a block's rows of the table, and do step 4 for its features.

    That is the sum of p(y) p*(c|y): within a batch in float32, across them in float64.
    """
    cdef const Problem* problem = state.problem
    cdef int width = state.width
    cdef int64_t end = problem.block_starts[block + 1]
    cdef double* block_share = state.block_shares + block * width
    cdef float* odds = batch_scratch_of(state, thread)  # p*(c|y), not normalised
    cdef float* batch_share = row_scratch_of(state, thread)
    cdef float[BATCH] scale  # for each row of `odds`: p(y) / its total
    cdef int32_t[BATCH] every_row  # 0, 1, 2 and so on
    cdef float* rows
    cdef float total
    cdef int64_t first, count, i
    cdef int c
    memset(block_share, 0, width * sizeof(double))
    for i in range(BATCH):
        every_row[i] = <int32_t>i
    for first from problem.block_starts[block] <= first < end by BATCH:
        count = min(<int64_t>BATCH, end - first)
        rows = state.table + first * width
        subtract_largest(rows, count, width)
        exponentiate(rows, odds, count * width)
        for i in range(count):
            total = row_total(odds + i * width, width)
            scale[i] = problem.feature_mass[first + i] / total
        sum_one_run[float](every_row, scale, count, odds, width, batch_share, width)
        for c in range(width):
            block_share[c] += batch_share[c]


cdef void update_block_task(
    void* job,  # IN/OUT: a FeaturePass
    int64_t block,
    int thread,
) noexcept nogil:
    """Take one block through the panels of one stage."""
    cdef const FeaturePass* work = <FeaturePass*>job
    cdef State* state = work.state
    cdef float* sums = batch_scratch_of(state, thread)
    cdef const Panel* panel
    cdef int64_t index, first, end, count
    if work.first_panel == 0:
        start_block(state, block)
    for index in range(work.first_panel, work.end_panel):
        panel = state.problem.panels + index
        end = panel.block_starts[block + 1]
        for first from panel.block_starts[block] <= first < end by BATCH:
            count = min(<int64_t>BATCH, end - first)
            if state.fold_sums == NULL:
                sum_cells(work, panel, first, count, sums)
            else:
                sum_other_folds(state, panel, block, first, count, sums)
            if not panel.is_whole_subset:
                carry_sums(state, panel, first, count, sums)
            add_log_ratios(state, panel, first, count, sums)
    if work.end_panel == state.problem.n_panels:
        finish_block(state, block, thread)


cdef void sum_centroid_shares(
    State* state,  # IN/OUT: reads `block_shares`, writes `offset` and `centroid_share`
) noexcept nogil:
    """Finish step 4."""
    cdef double share
    cdef int64_t block
    cdef int c
    for c in range(state.k):
        share = 0
        for block in range(state.problem.n_blocks):
            share += state.block_shares[block * state.width + c]
        state.offset[c] = <float>-log(share)
        state.centroid_share[c] = max(share, LOWEST_CENTROID_SHARE)


cdef void update_centroids(
    State* state,             # IN/OUT: writes `table`, `offset` and `centroid_share`
    const float* given_sums,  # IN [cells x k] step 2 as shards did it, or NULL
) noexcept nogil:
    """Do steps 2 to 4. `weigh_subsets` must have seen the same memberships."""
    cdef FeaturePass work
    memset(&work, 0, sizeof(FeaturePass))
    work.state = state
    work.given_sums = given_sums
    run_stages(update_block_task, &work)
    sum_centroid_shares(state)


cdef void finish_block_task(
    void* job,  # IN/OUT: a State
    int64_t block,
    int thread,
) noexcept nogil:
    """Finish one block."""
    finish_block(<State*>job, block, thread)


cdef void normalise_table(
    State* state,  # IN/OUT: shifts `table`, writes `offset` and `centroid_share`
) noexcept nogil:
    """Do step 4 for a table that was made some other way than by steps 2 and 3."""
    run_tasks(finish_block_task, state, state.problem.n_blocks, state.n_threads)
    sum_centroid_shares(state)


cdef void export_sums_task(
    void* job,  # IN/OUT: a FeaturePass
    int64_t block,
    int thread,
) noexcept nogil:
    """Add the sums of one block's cells, in one stage, to the caller's table."""
    cdef const FeaturePass* work = <FeaturePass*>job
    cdef const State* state = work.state
    cdef float* sums = batch_scratch_of(state, thread)
    cdef int64_t width = state.width
    cdef int64_t k = state.k
    cdef const Panel* panel
    cdef const int32_t* places
    cdef float* target
    cdef int64_t index, first, end, count, i, c
    for index in range(work.first_panel, work.end_panel):
        panel = state.problem.panels + index
        places = work.places + panel.first_cell
        end = panel.block_starts[block + 1]
        for first from panel.block_starts[block] <= first < end by BATCH:
            count = min(<int64_t>BATCH, end - first)
            sum_cells(work, panel, first, count, sums)
            for i in range(count):
                target = work.exported_sums + places[first + i] * k
                for c in range(k):
                    target[c] += sums[i * width + c]


cdef void export_cell_sums(
    State* state,           # IN, apart from its scratch
    float* sums,            # IN/OUT [places x k], which is added to
    const int32_t* places,  # IN [cells] each cell's row of `sums`
) noexcept nogil:
    """Do step 2 alone. Cells may share a place only if they share a feature."""
    cdef FeaturePass work
    memset(&work, 0, sizeof(FeaturePass))
    work.state = state
    work.exported_sums = sums
    work.places = places
    run_stages(export_sums_task, &work)
