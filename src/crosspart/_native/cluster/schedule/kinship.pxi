# Whether the subsets' parts of a cluster are about the same thing.
#
# Subsets that share no theme are still cut into even clusters, each of which joins
# unrelated themes. A subset's *profile* of a cluster is how its rows there differ from
# its other rows. *Kinship* is the correlation of the subsets' profiles, with the noise
# taken out by comparing two halves of each subset.
#
# Needs: common/platform.pxi, common/lanes.pxi, common/runs.pxi, cluster/structs.pxi,
#     cluster/state.pxi
# Provides: LEAST_KINSHIP, measure_kinship

cdef enum:
    # Rows are skipped as long as this many of them, and of their entries, are left.
    PROFILED_ROWS = 512
    PROFILED_ENTRIES = 65536

# Real themes across very different sources mostly have over 0.35, and unrelated ones
# under 0.2. It is given this many standard errors, so that few rows cannot fail.
cdef double LEAST_KINSHIP = 0.25
cdef double KINSHIP_ERRORS = 2


cdef struct Profiles:
    int64_t stride     # one member in this many is used
    float* halves      # [features x 2 x width] of the current subset; otherwise zeros
    float* earlier     # [features x width] the sum of the earlier subsets' profiles
    int32_t* touched   # [features + 1] those that the current subset has
    uint8_t* is_touched  # [features]
    float* strength    # [width] scratch: the squared length of each of its profiles
    double* lengths    # [width] the sum of the earlier subsets' lengths
    double products    # of two subsets' profiles, summed over pairs and clusters
    double variance    # of that sum
    double if_alike    # what it would be if the profiles were parallel


cdef int64_t add_up_halves(
    Profiles* work,      # IN/OUT: fills `halves` and `touched`
    const State* state,  # IN, apart from its scratch
    int64_t first,       # the subset's members in `slices`, from this one
    int64_t end,         # up to this one
) noexcept nogil:
    """Add up a subset's profiles in two halves. Return how many features they have."""
    cdef const Problem* problem = state.problem
    cdef Runs rows = problem.rows
    cdef int64_t width = state.width
    cdef float* means = batch_scratch_of(state, 0)  # the half's p(c|x), summed
    cdef float* excess = row_scratch_of(state, 0)
    cdef int64_t n_touched = 0
    cdef int64_t half, start, member, row, entry, feature
    cdef float weight, mass
    for half in range(2):
        memset(means, 0, width * sizeof(float))
        mass = <float>TINY
        start = first + half * work.stride
        for member from start <= member < end by 2 * work.stride:
            weight = problem.slices.weights[member]
            row = problem.slices.ids[member]
            add_row(means, state.membership + row * width, weight, state.width)
            mass += weight
        for member from start <= member < end by 2 * work.stride:
            row = problem.slices.ids[member]
            copy_row(excess, state.membership + row * width, state.width)
            add_row(excess, means, -1 / mass, state.width)
            scale_row(excess, problem.slices.weights[member], state.width)
            for entry in range(rows.starts[row], rows.ends[row]):
                feature = rows.ids[entry]
                add_row(
                    work.halves + (2 * feature + half) * width,
                    excess,
                    rows.weights[entry],
                    state.width,
                )
                # Without a branch: a feature that was seen before is written over.
                work.touched[n_touched] = <int32_t>feature
                n_touched += not work.is_touched[feature]
                work.is_touched[feature] = True
    return n_touched


cdef void compare_with_earlier(
    Profiles* work,      # IN/OUT: its `halves` are cleared
    const State* state,  # IN
    int64_t n_touched,
) noexcept nogil:
    """Compare a subset's profiles with the earlier ones, in the chi-square metric."""
    cdef int64_t width = state.width
    cdef lanes first, second, scale, product, earlier, strength
    cdef float* halves
    cdef double term
    cdef int64_t index, feature
    cdef int c
    memset(work.strength, 0, width * sizeof(float))
    for index in range(n_touched):
        feature = work.touched[index]
        work.is_touched[feature] = False
        halves = work.halves + 2 * feature * width
        scale = f_splat(<float>(1 / sqrt(state.problem.feature_mass[feature])))
        product = f_splat(0)
        for c from 0 <= c < width by FLOAT_LANES:
            first = f_mul(f_load(halves + c), scale)
            second = f_mul(f_load(halves + width + c), scale)
            strength = f_fma(first, second, f_load(work.strength + c))
            earlier = f_load(work.earlier + feature * width + c)
            product = f_fma(f_add(first, second), earlier, product)
            f_store(work.strength + c, strength)
            earlier = f_add(earlier, f_add(first, second))
            f_store(work.earlier + feature * width + c, earlier)
            f_store(halves + c, f_splat(0))
            f_store(halves + width + c, f_splat(0))
        term = f_total(product)
        work.products += term
        work.variance += term * term
    for c in range(state.k):
        term = 2 * sqrt(max(work.strength[c], 0.0))  # each half has half the length
        work.if_alike += term * work.lengths[c]
        work.lengths[c] += term


cdef double measure_kinship(
    State* state,  # IN/OUT: its arena owns the scratch; the caller must test `failed`
) noexcept nogil:
    """Return the most that the kinship may be, or NaN if no two subsets have a say."""
    cdef const Problem* problem = state.problem
    cdef int64_t n_features = problem.n_features
    cdef Profiles work
    memset(&work, 0, sizeof(Profiles))
    work.stride = max(
        min(problem.n_rows // PROFILED_ROWS, problem.n_entries // PROFILED_ENTRIES), 1
    )
    work.halves = new_zero_table(state, 2 * n_features)
    work.earlier = new_zero_table(state, n_features)
    work.touched = <int32_t*>allocate(&state.arena, n_features + 1, sizeof(int32_t))
    work.is_touched = <uint8_t*>allocate_zeros(&state.arena, n_features, 1)
    work.strength = new_table(state, 1)
    work.lengths = new_double_table(state, 1)
    if state.arena.failed:
        return NAN

    cdef int64_t first_slice = 0
    cdef int64_t index, n_touched
    for index in range(problem.n_slices):
        if index + 1 < problem.n_slices:
            if problem.slice_subset[index + 1] == problem.slice_subset[index]:
                continue
        n_touched = add_up_halves(
            &work, state, problem.slices.starts[first_slice], problem.slices.ends[index]
        )
        compare_with_earlier(&work, state, n_touched)
        first_slice = index + 1
    if not work.if_alike > 0:
        return NAN
    return (work.products + KINSHIP_ERRORS * sqrt(work.variance)) / work.if_alike
