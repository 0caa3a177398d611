# The second copy of the matrix: by subset and feature, in panels of rows.

cdef enum:
    PANEL_ROWS = 16384
    LENGTH_CLASSES = 32
    CELL_COST = 12        # a cell takes about as long as this many entries
    BLOCK_COST = 30000
    MAX_BLOCKS = 256


cdef struct Tally:
    # One thread's scratch, by column. `slot` is all zeros between tasks.
    int64_t* slot
    float* presence
    int32_t* touched


cdef struct Transposition:
    Problem* problem
    Runs members          # the rows of each subset, with p(w|x)
    bint soft
    Tally* tallies
    int32_t* block_of


cdef void lay_out_panels(Problem* problem, const Runs* members, int32_t n_subsets) noexcept nogil:
    cdef int64_t size, parts, part, index = 0, staged = 0
    cdef int32_t subset
    cdef Panel* panel
    for subset in range(n_subsets):
        index += ceil_div(members.ends[subset] - members.starts[subset], PANEL_ROWS)
    problem.panels = <Panel*>allocate_zeros(&problem.arena, index, sizeof(Panel))
    if problem.arena.failed:
        return
    problem.n_panels, problem.carries, index = index, False, 0
    for subset in range(n_subsets):
        size = members.ends[subset] - members.starts[subset]
        parts = ceil_div(size, PANEL_ROWS)
        problem.carries |= parts > 1
        for part in range(parts):
            panel = problem.panels + index
            panel.subset, panel.whole = subset, parts == 1
            panel.first_member = members.starts[subset] + size * part // parts
            panel.n_members = size * (part + 1) // parts - size * part // parts
            staged += panel.n_members
            if staged > PANEL_ROWS:
                problem.panels[index - 1].ends_stage, staged = True, panel.n_members
            index += 1
    if index:
        problem.panels[index - 1].ends_stage = True


cdef void free_panels(Problem* problem) noexcept nogil:
    cdef int64_t index
    for index in range(problem.n_panels):
        free_arena(&problem.panels[index].arena)
    problem.n_panels = 0


cdef bint panels_failed(const Problem* problem) noexcept nogil:
    cdef int64_t index
    for index in range(problem.n_panels):
        if problem.panels[index].arena.failed:
            return True
    return problem.arena.failed


cdef void count_panel(void* job, int64_t index, int thread) noexcept nogil:
    """List the columns that a panel uses, and how often."""
    cdef Transposition* work = <Transposition*>job
    cdef Panel* panel = work.problem.panels + index
    cdef Runs rows = work.problem.rows
    cdef Tally tally = work.tallies[thread]
    cdef int64_t member, row, entry, cell, seen, n_cells = 0
    cdef int32_t column
    for member in range(panel.first_member, panel.first_member + panel.n_members):
        row = work.members.ids[member]
        for entry in range(rows.starts[row], rows.ends[row]):
            column = rows.ids[entry]
            seen = tally.slot[column]
            tally.slot[column], tally.touched[n_cells] = seen + 1, column
            n_cells += seen == 0
        if work.soft:
            for entry in range(rows.starts[row], rows.ends[row]):
                tally.presence[rows.ids[entry]] += work.members.weights[member]
    panel.feature = <int32_t*>allocate(&panel.arena, n_cells, sizeof(int32_t))
    panel.length = <int32_t*>allocate(&panel.arena, n_cells, sizeof(int32_t))
    panel.presence = <float*>allocate(&panel.arena, n_cells, sizeof(float))
    if panel.arena.failed:
        return
    panel.n_cells = n_cells
    for cell in range(n_cells):
        column = tally.touched[cell]
        panel.feature[cell], panel.length[cell] = column, <int32_t>tally.slot[column]
        tally.slot[column] = 0
        if work.soft:
            panel.presence[cell], tally.presence[column] = tally.presence[column], 0
        else:
            panel.presence[cell] = panel.length[cell]


cdef void cut_blocks(Problem* problem, int32_t* block_of) noexcept nogil:
    """Share the features out into ranges of about equal work. `block_of` first holds each one's work."""
    cdef int64_t index, cell, feature, total = 0, done = 0, n_cells = 0, n_entries = 0, block = 0
    cdef Panel* panel
    for feature in range(problem.n_features):
        block_of[feature] = CELL_COST
    for index in range(problem.n_panels):
        panel = problem.panels + index
        panel.first_cell, panel.cells.ids = n_cells, NULL
        for cell in range(panel.n_cells):
            feature = problem.feature_of[panel.feature[cell]]
            if feature >= 0:
                block_of[feature] = <int32_t>min(<int64_t>block_of[feature] + panel.length[cell] + CELL_COST,
                                                 1 << 30)
                n_entries += panel.length[cell]
                n_cells += 1
    for feature in range(problem.n_features):
        total += block_of[feature]
    problem.n_entries, problem.n_cells = n_entries, n_cells
    problem.n_blocks = clamp(min(total // BLOCK_COST, n_cells // (8 * problem.n_panels + 1)), 1, MAX_BLOCKS)
    problem.block_starts = <int64_t*>allocate(&problem.arena, problem.n_blocks + 1, sizeof(int64_t))
    if problem.arena.failed:
        return
    problem.block_starts[0] = 0
    for feature in range(problem.n_features):
        if done * problem.n_blocks >= total * (block + 1):
            block += 1
            problem.block_starts[block] = feature
        done += block_of[feature]
        block_of[feature] = <int32_t>block
    problem.n_blocks = block + 1
    problem.block_starts[block + 1] = problem.n_features


cdef inline int64_t cell_class(const Transposition* work, int32_t feature, int32_t length) noexcept nogil:
    return work.block_of[feature] * LENGTH_CLASSES + min(length, LENGTH_CLASSES - 1)


cdef void order_cells(const Transposition* work, Panel* panel) noexcept nogil:
    """Keep the chosen features' cells, by block and then by length, so that loop lengths are predictable."""
    cdef const Problem* problem = work.problem
    cdef Panel counted = panel[0]
    cdef int64_t n_classes = problem.n_blocks * LENGTH_CLASSES, cell, place, n_cells
    cdef int32_t feature
    cdef int32_t[MAX_BLOCKS * LENGTH_CLASSES + 1] next_place
    memset(next_place, 0, (n_classes + 1) * sizeof(int32_t))
    for cell in range(counted.n_cells):
        feature = problem.feature_of[counted.feature[cell]]
        if feature >= 0:
            next_place[cell_class(work, feature, counted.length[cell]) + 1] += 1
    for place in range(n_classes):
        next_place[place + 1] += next_place[place]
    panel.n_cells = n_cells = next_place[n_classes]
    panel.arena = new_arena()
    panel.block_starts = <int64_t*>allocate(&panel.arena, problem.n_blocks + n_cells + 2, sizeof(int64_t))
    panel.feature = <int32_t*>allocate(&panel.arena, n_cells, sizeof(int32_t))
    panel.presence = <float*>allocate(&panel.arena, 5 * n_cells, sizeof(float))
    if not panel.arena.failed:
        panel.mass, panel.gain = panel.presence + n_cells, panel.presence + 2 * n_cells
        panel.shrink, panel.share = panel.presence + 3 * n_cells, panel.presence + 4 * n_cells
        panel.cells.starts = panel.block_starts + problem.n_blocks + 1
        panel.cells.ends, panel.length = panel.cells.starts + 1, NULL
        for place in range(problem.n_blocks + 1):
            panel.block_starts[place] = next_place[place * LENGTH_CLASSES]
        for cell in range(counted.n_cells):
            feature = problem.feature_of[counted.feature[cell]]
            if feature >= 0:
                place = next_place[cell_class(work, feature, counted.length[cell])]
                next_place[cell_class(work, feature, counted.length[cell])] += 1
                panel.feature[place], panel.presence[place] = feature, counted.presence[cell]
                panel.cells.ends[place] = counted.length[cell]
                panel.mass[place] = counted.mass[cell] if counted.mass != NULL else 0
        panel.cells.starts[0] = 0
        for cell in range(n_cells):
            panel.cells.ends[cell] += panel.cells.starts[cell]
    free_arena(&counted.arena)


cdef void fill_panel(void* job, int64_t index, int thread) noexcept nogil:
    cdef Transposition* work = <Transposition*>job
    cdef Panel* panel = work.problem.panels + index
    cdef Runs rows = work.problem.rows
    cdef int64_t* slot = work.tallies[thread].slot
    cdef int64_t member, entry, cell, place
    cdef int32_t row
    cdef float weight
    cdef double mass
    order_cells(work, panel)
    if panel.arena.failed:
        return
    cdef int64_t n_entries = panel.cells.starts[panel.n_cells]
    cdef int32_t* ids = <int32_t*>allocate(&panel.arena, 2 * n_entries, sizeof(int32_t))
    cdef float* weights = <float*>(ids + n_entries)
    if ids == NULL:
        return
    panel.cells.ids, panel.cells.weights = ids, weights
    for cell in range(panel.n_cells):
        slot[panel.feature[cell]] = panel.cells.starts[cell]
    for member in range(panel.first_member, panel.first_member + panel.n_members):
        row = work.members.ids[member]
        weight = work.members.weights[member] * work.problem.row_weight[row]
        for entry in range(rows.starts[row], rows.ends[row]):
            place = slot[rows.ids[entry]]
            slot[rows.ids[entry]] = place + 1
            ids[place], weights[place] = row, weight * rows.weights[entry]
    for cell in range(panel.n_cells):
        mass = 0
        for entry in range(panel.cells.starts[cell], panel.cells.ends[cell]):
            mass += weights[entry]
        panel.mass[cell] = <float>mass


cdef void smooth_cells(Problem* problem, double smoothing, Arena* scratch) noexcept nogil:
    """Work out p(y) and each cell's constants. A subset's last cell for a feature speaks for them all."""
    cdef int64_t n_features = problem.n_features, first = 0, last, index, cell, feature
    cdef double* mass = <double*>allocate_zeros(scratch, 3 * n_features, sizeof(double))
    cdef double* presence = mass + n_features
    cdef double* overall = mass + 2 * n_features
    cdef double shrink
    cdef Panel* panel
    problem.feature_mass = <float*>allocate(&problem.arena, n_features, sizeof(float))
    if scratch.failed or problem.arena.failed:
        problem.arena.failed = True
        return
    for index in range(problem.n_panels):
        panel = problem.panels + index
        for cell in range(panel.n_cells):
            overall[panel.feature[cell]] += panel.mass[cell]
    for feature in range(n_features):
        problem.feature_mass[feature] = <float>max(overall[feature] / problem.total_mass, 1e-30)
    for last in range(problem.n_panels):
        panel = problem.panels + last
        for cell in range(panel.n_cells):
            mass[panel.feature[cell]] += panel.mass[cell]
            presence[panel.feature[cell]] += panel.presence[cell]
        if last + 1 < problem.n_panels and panel[1].subset == panel.subset:
            continue
        for index in range(last, first - 1, -1):
            panel = problem.panels + index
            for cell in range(panel.n_cells):
                feature = panel.feature[cell]
                panel.gain[cell], panel.shrink[cell], panel.share[cell] = 0, 1, 0
                if presence[feature] == 0:
                    panel.shrink[cell] = -1
                elif mass[feature] > 1e-30:
                    shrink = smoothing / (smoothing + presence[feature])
                    panel.gain[cell], panel.shrink[cell] = <float>((1 - shrink) / mass[feature]), <float>shrink
                    panel.share[cell] = <float>(mass[feature] / overall[feature])
                mass[feature] = presence[feature] = 0
        first = last + 1
