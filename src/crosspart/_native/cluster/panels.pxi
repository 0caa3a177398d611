# Transposing the matrix into panels.
#
# It takes two passes over the rows. `count_cells` finds which columns each panel has,
# which is what the choice of features needs. `fill_cells` then copies the entries.
#
# Needs: common/platform.pxi, common/runs.pxi, cluster/structs.pxi, cluster/subsets.pxi,
#     cluster/folds.pxi, cluster/blocks.pxi
# Provides: Transposition, open_transposition, count_cells, fill_cells, panel_status,
#     free_panels

cdef enum:
    # Few enough rows for their p(c|x) to stay in cache while the feature pass reads it
    # in no order. Smaller panels would repeat more cells. The number is empirical.
    PANEL_ROWS = 16384


cdef struct Tally:
    # One thread's scratch. `cursor` and `presence` are all zeros between counts.
    int64_t* cursor   # [columns] the entries seen; or, by feature, where the next goes
    float* presence   # [columns] p(w|x) summed over those; NULL unless subsets are soft
    int32_t* touched  # [columns + 1] the columns seen, in order of first appearance


cdef struct Transposition:
    # What the tasks of both passes share.
    Arena arena        # owns the arrays below, which are not needed afterwards
    Problem* problem
    int n_threads
    Runs members       # [subsets] rows, weighted p(w|x)
    Tally* tallies     # [n_threads]
    int32_t* block_of  # [features] each one's block


cdef Status open_transposition(
    Transposition* work,  # OUT: the caller must free its arena, whatever the status
    Problem* problem,     # IN/OUT, in the calls that follow
    int n_threads,
) noexcept nogil:
    """Get ready for `count_cells`."""
    memset(work, 0, sizeof(Transposition))
    work.problem = problem
    work.n_threads = n_threads
    work.tallies = <Tally*>allocate_zeros(&work.arena, n_threads, sizeof(Tally))
    return NO_MEMORY if work.arena.failed else OK


cdef void free_panels(
    Problem* problem,  # IN/OUT
) noexcept nogil:
    """Free what the panels own, and leave the problem with none."""
    cdef int64_t index
    for index in range(problem.n_panels):
        free_arena(&problem.panels[index].counts.arena)
        free_arena(&problem.panels[index].arena)
    problem.n_panels = 0


cdef Status panel_status(
    const Problem* problem,  # IN
) noexcept nogil:
    """Return NO_MEMORY if an allocation has failed in any panel."""
    cdef const Panel* panel
    cdef int64_t index
    for index in range(problem.n_panels):
        panel = problem.panels + index
        if panel.arena.failed or panel.counts.arena.failed:
            return NO_MEMORY
    return OK


cdef void mark_stages(
    Problem* problem,  # IN/OUT: sets each panel's `ends_stage`
) noexcept nogil:
    """Group consecutive panels into stages of at most PANEL_ROWS members."""
    cdef int64_t in_stage = 0
    cdef int64_t index
    for index in range(problem.n_panels):
        in_stage += problem.panels[index].n_members
        if in_stage > PANEL_ROWS:
            problem.panels[index - 1].ends_stage = True
            in_stage = problem.panels[index].n_members
    if problem.n_panels:
        problem.panels[problem.n_panels - 1].ends_stage = True


cdef Status lay_out_panels(
    Problem* problem,     # IN/OUT: gets panels that have members but no cells yet
    const Runs* members,  # IN [n_subsets]
    int32_t n_subsets,
) noexcept nogil:
    """Cut each subset into as few equal panels as it can. An empty one gets none."""
    cdef int64_t n_panels = 0
    cdef int64_t size, n_parts, part, start, end
    cdef int32_t subset
    for subset in range(n_subsets):
        n_panels += ceil_div(members.ends[subset] - members.starts[subset], PANEL_ROWS)
    problem.panels = <Panel*>allocate_zeros(&problem.arena, n_panels, sizeof(Panel))
    if problem.arena.failed:
        return NO_MEMORY
    problem.n_panels = n_panels
    problem.has_split_subset = False

    cdef Panel* panel = problem.panels
    for subset in range(n_subsets):
        size = members.ends[subset] - members.starts[subset]
        n_parts = ceil_div(size, PANEL_ROWS)
        if n_parts > 1:
            problem.has_split_subset = True
        for part in range(n_parts):
            start, end = size * part // n_parts, size * (part + 1) // n_parts
            panel.subset = subset
            panel.is_whole_subset = n_parts == 1
            panel.first_member = members.starts[subset] + start
            panel.n_members = end - start
            panel += 1
    mark_stages(problem)
    return OK


cdef Status open_tallies(
    Transposition* work,  # IN/OUT
) noexcept nogil:
    """Give a tally to each thread that can get a panel and has no tally yet."""
    cdef Arena* arena = &work.arena
    cdef int64_t n_columns = work.problem.n_columns
    cdef Tally* tally
    cdef int thread
    for thread in range(min(work.n_threads, work.problem.n_panels)):
        tally = work.tallies + thread
        if tally.cursor != NULL:
            continue
        tally.cursor = <int64_t*>allocate_zeros(arena, n_columns, sizeof(int64_t))
        tally.touched = <int32_t*>allocate(arena, n_columns + 1, sizeof(int32_t))
        if work.problem.soft:
            tally.presence = <float*>allocate_zeros(arena, n_columns, sizeof(float))
    return NO_MEMORY if arena.failed else OK


cdef int64_t tally_columns(
    const Transposition* work,  # IN
    const Panel* panel,         # IN
    Tally tally,                # IN/OUT
) noexcept nogil:
    """Count a panel's entries by column, and return how many columns it has."""
    cdef Runs rows = work.problem.rows
    cdef int64_t n_touched = 0
    cdef int64_t member, row, entry, seen
    cdef int32_t column
    for member in range(panel.first_member, panel.first_member + panel.n_members):
        row = work.members.ids[member]
        for entry in range(rows.starts[row], rows.ends[row]):
            column = rows.ids[entry]
            seen = tally.cursor[column]
            tally.cursor[column] = seen + 1
            # Without a branch: a column that was seen before is written over.
            tally.touched[n_touched] = column
            n_touched += seen == 0
        if work.problem.soft:
            for entry in range(rows.starts[row], rows.ends[row]):
                tally.presence[rows.ids[entry]] += work.members.weights[member]
    return n_touched


cdef void count_panel_task(
    void* job,  # IN/OUT: a Transposition
    int64_t index,
    int thread,
) noexcept nogil:
    """Set one panel's `counts`, and clear the tally for the next."""
    cdef Transposition* work = <Transposition*>job
    cdef Panel* panel = work.problem.panels + index
    cdef Tally tally = work.tallies[thread]
    cdef int64_t n_cells = tally_columns(work, panel, tally)
    cdef Arena* arena = &panel.counts.arena
    cdef int32_t* columns = <int32_t*>allocate(arena, n_cells, sizeof(int32_t))
    cdef int32_t* lengths = <int32_t*>allocate(arena, n_cells, sizeof(int32_t))
    cdef float* presence = <float*>allocate(arena, n_cells, sizeof(float))
    cdef int64_t cell
    cdef int32_t column
    if arena.failed:
        return
    for cell in range(n_cells):
        column = tally.touched[cell]
        columns[cell] = column
        lengths[cell] = <int32_t>tally.cursor[column]
        tally.cursor[column] = 0
        if work.problem.soft:
            presence[cell] = tally.presence[column]
            tally.presence[column] = 0
        else:
            presence[cell] = lengths[cell]
    panel.counts.n_cells = n_cells
    panel.counts.column = columns
    panel.counts.length = lengths
    panel.counts.presence = presence


cdef Status count_cells(
    Transposition* work,  # IN/OUT
    bint pooled,
) noexcept nogil:
    """Lay out the problem's panels afresh, and count the columns of each.

    The problem's rows must still hold columns. `pooled` takes them as one subset.
    """
    cdef Problem* problem = work.problem
    cdef int32_t n_subsets
    free_panels(problem)
    if pooled:
        n_subsets = 1
        work.members = list_pooled_members(problem, &work.arena)
    else:
        n_subsets = problem.n_subsets
        work.members = list_members(problem, &work.arena)
    if (
        work.arena.failed
        or lay_out_panels(problem, &work.members, n_subsets) != OK
        or open_tallies(work) != OK
    ):
        return NO_MEMORY
    run_tasks(count_panel_task, work, problem.n_panels, work.n_threads)
    return panel_status(problem)


cdef void copy_fold(
    const Transposition* work,  # IN
    Panel* panel,               # IN/OUT: adds to the ids and weights of `cells`
    int fold,
    int64_t* cursor,            # IN/OUT [features] where each one's next entry goes
) noexcept nogil:
    """Deal the entries of a panel's rows in one fold out to its cells."""
    cdef Runs rows = work.problem.rows
    cdef Runs cells = panel.cells
    cdef int64_t member, entry, place
    cdef int32_t row, feature
    cdef float member_weight
    for member in range(panel.first_member, panel.first_member + panel.n_members):
        row = work.members.ids[member]
        if work.problem.fold[row] != fold:
            continue
        member_weight = work.members.weights[member] * work.problem.row_weight[row]
        for entry in range(rows.starts[row], rows.ends[row]):
            feature = rows.ids[entry]
            place = cursor[feature]
            cursor[feature] = place + 1
            cells.ids[place] = row
            cells.weights[place] = member_weight * rows.weights[entry]


cdef void copy_entries(
    const Transposition* work,  # IN
    Panel* panel,  # IN/OUT: fills `fold_bounds`, and the ids and weights of `cells`
    int64_t* cursor,  # SCRATCH [features]
) noexcept nogil:
    """Fill a panel's cells fold by fold, noting where the folds of long cells meet."""
    cdef int64_t* bound = panel.fold_bounds
    cdef int64_t block, cell, end, n_long
    cdef int fold
    for cell in range(panel.n_cells):
        cursor[panel.feature[cell]] = panel.cells.starts[cell]
    for fold in range(N_FOLDS + 1):
        for block in range(work.problem.n_blocks):
            end = panel.block_starts[block + 1]
            n_long = panel.long_starts[block + 1] - panel.long_starts[block]
            for cell in range(end - n_long, end):
                bound[0] = cursor[panel.feature[cell]]
                bound += 1
        if fold < N_FOLDS:
            copy_fold(work, panel, fold, cursor)


cdef void sum_cell_masses(
    Panel* panel,  # IN/OUT: fills `mass`
) noexcept nogil:
    """Add up the weights of each cell."""
    cdef Runs cells = panel.cells
    cdef int64_t cell, entry
    cdef double mass
    for cell in range(panel.n_cells):
        mass = 0
        for entry in range(cells.starts[cell], cells.ends[cell]):
            mass += cells.weights[entry]
        panel.mass[cell] = <float>mass


cdef void fill_panel_task(
    void* job,  # IN/OUT: a Transposition
    int64_t index,
    int thread,
) noexcept nogil:
    """Make one panel's cells, with their entries and masses."""
    cdef Transposition* work = <Transposition*>job
    cdef Panel* panel = work.problem.panels + index
    order_cells(work.problem, work.block_of, panel)
    if panel.arena.failed:
        return
    cdef int64_t n_entries = panel.cells.starts[panel.n_cells]
    panel.cells.ids = <int32_t*>allocate(&panel.arena, n_entries, sizeof(int32_t))
    panel.cells.weights = <float*>allocate(&panel.arena, n_entries, sizeof(float))
    find_long_cells(panel, work.problem.n_blocks)
    if panel.arena.failed:
        return
    copy_entries(work, panel, work.tallies[thread].cursor)
    sum_cell_masses(panel)


cdef Status fill_cells(
    Transposition* work,  # IN/OUT
) noexcept nogil:
    """Cut the blocks and fill the counted panels. The rows must hold p(y|x) by now."""
    cdef Problem* problem = work.problem
    work.block_of = <int32_t*>allocate(&work.arena, problem.n_features, sizeof(int32_t))
    if work.arena.failed or cut_blocks(problem, work.block_of) != OK:
        return NO_MEMORY
    run_tasks(fill_panel_task, work, problem.n_panels, work.n_threads)
    cdef int64_t index
    for index in range(problem.n_panels):
        problem.panels[index].first_long = problem.n_long
        problem.n_long += problem.panels[index].n_long
    return panel_status(problem)
