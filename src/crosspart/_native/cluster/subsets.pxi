# Which rows are in which subsets: reading a Partition, and listing members and slices.
#
# A NULL Partition stands for a single subset that has every row.
#
# Needs: common/platform.pxi, common/runs.pxi, cluster/structs.pxi
# Provides: first_share, subset_at, share_at, partition_is_valid, list_members,
#     list_pooled_members, slice_subsets

cdef enum:
    SLICE_ROWS = 256  # few enough to add up in float32


cdef inline int64_t first_share(
    const Partition* partition,  # IN, or NULL
    int64_t row,
) noexcept nogil:
    """Return the place of an input row's first (subset, share) pair.

    Its pairs end where those of the next row start.
    """
    if partition == NULL or partition.offsets == NULL:
        return row
    return partition.offsets[row]


cdef inline int32_t subset_at(
    const Partition* partition,  # IN, or NULL
    int64_t place,
) noexcept nogil:
    """Return the subset of the pair at this place."""
    return 0 if partition == NULL else partition.subsets[place]


cdef inline float share_at(
    const Partition* partition,  # IN, or NULL
    int64_t place,
) noexcept nogil:
    """Return the p(w|x) of the pair at this place."""
    if partition == NULL or partition.shares == NULL:
        return 1
    return partition.shares[place]


cdef bint partition_is_valid(
    const Partition* partition,  # IN, or NULL
    int64_t n_rows,
) noexcept nogil:
    """Whether every row has a subset, and every subset and share is in range."""
    cdef int64_t row, start, end, place
    if partition == NULL:
        return True
    for row in range(n_rows):
        start, end = first_share(partition, row), first_share(partition, row + 1)
        if not 0 <= start < end:
            return False
        for place in range(start, end):
            if not 0 <= subset_at(partition, place) < partition.n_subsets:
                return False
            if not 0 < share_at(partition, place) <= 1:
                return False
    return partition.n_subsets > 0


cdef inline int64_t count_members(
    const Problem* problem,  # IN
) noexcept nogil:
    """Return how many members all the subsets have together."""
    return problem.subsets.ends[problem.n_rows - 1] if problem.n_rows else 0


cdef Runs list_members(
    const Problem* problem,  # IN
    Arena* arena,            # IN/OUT: owns the result; the caller must test `failed`
) noexcept nogil:
    """Return a run for each subset: its rows in ascending order, weighted p(w|x)."""
    cdef Runs subsets = problem.subsets
    cdef int64_t n_members = count_members(problem)
    cdef Runs members = allocate_runs(arena, problem.n_subsets, n_members)
    cdef int64_t start = 0
    cdef int64_t row, place, subset, member
    if arena.failed:
        return members

    # A counting sort. `ends` holds first the size of each subset, and then the place of
    # its next member.
    memset(members.ends, 0, problem.n_subsets * sizeof(int64_t))
    for place in range(n_members):
        members.ends[subsets.ids[place]] += 1
    for subset in range(problem.n_subsets):
        members.starts[subset] = start
        start += members.ends[subset]
        members.ends[subset] = members.starts[subset]
    for row in range(problem.n_rows):
        for place in range(subsets.starts[row], subsets.ends[row]):
            subset = subsets.ids[place]
            member = members.ends[subset]
            members.ids[member] = <int32_t>row
            members.weights[member] = subsets.weights[place]
            members.ends[subset] = member + 1
    return members


cdef Runs list_pooled_members(
    const Problem* problem,  # IN
    Arena* arena,            # IN/OUT: owns the result; the caller must test `failed`
) noexcept nogil:
    """Return a single run that has every row, as if they were all in one subset."""
    cdef Runs members = allocate_runs(arena, 1, problem.n_rows)
    cdef int64_t row
    if arena.failed:
        return members
    members.starts[0], members.ends[0] = 0, problem.n_rows
    for row in range(problem.n_rows):
        members.ids[row] = <int32_t>row
        members.weights[row] = 1
    return members


cdef Status slice_subsets(
    Problem* problem,  # IN/OUT: sets the slices, `subset_mass` and `total_mass`
) noexcept nogil:
    """Weight each subset's members by p(x), add them up, and cut them into slices."""
    cdef Arena* arena = &problem.arena
    cdef Runs* slices = &problem.slices
    cdef Runs members = list_members(problem, arena)
    cdef int64_t max_slices = problem.n_subsets + count_members(problem) // SLICE_ROWS
    cdef int64_t subset, member, start, end, first
    slices.starts = <int64_t*>allocate(arena, max_slices, sizeof(int64_t))
    slices.ends = <int64_t*>allocate(arena, max_slices, sizeof(int64_t))
    slices.ids, slices.weights = members.ids, members.weights
    problem.slice_subset = <int32_t*>allocate(arena, max_slices, sizeof(int32_t))
    problem.subset_mass = <double*>allocate_zeros(
        arena, problem.n_subsets, sizeof(double)
    )
    if arena.failed:
        return NO_MEMORY

    for subset in range(problem.n_subsets):
        start, end = members.starts[subset], members.ends[subset]
        for member in range(start, end):
            members.weights[member] *= problem.row_weight[members.ids[member]]
            problem.subset_mass[subset] += members.weights[member]
        problem.total_mass += problem.subset_mass[subset]
        for first from start <= first < end by SLICE_ROWS:
            slices.starts[problem.n_slices] = first
            slices.ends[problem.n_slices] = min(first + SLICE_ROWS, end)
            problem.slice_subset[problem.n_slices] = <int32_t>subset
            problem.n_slices += 1
    return OK
