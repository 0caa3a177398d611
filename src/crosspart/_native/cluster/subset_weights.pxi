# The start of an iteration: p(c, w), and what the two passes need that follows from it.
#
# Needs: common/platform.pxi, common/runs.pxi, cluster/structs.pxi, cluster/state.pxi
# Provides: sum_joint, sum_cluster_shares, weigh_subsets

cdef enum:
    SLICES_PER_TASK = 16  # one slice is too little work to hand out

# Scaling by presence multiplies a subset's exponent by r^3 / (r^3 + HALF_PRESENCE),
# where r = p(c|w) / p(c). The number is empirical: a higher one takes a subset out of a
# cluster sooner, and a lower one forces more clusters on every subset.
cdef double HALF_PRESENCE = 0.2
# Is added to that factor, so that a cluster's exponents cannot all be zero.
cdef double LEAST_PRESENCE_FACTOR = 1e-9


cdef void sum_slices_task(
    void* job,  # IN/OUT: a State, whose `slice_sums` is written
    int64_t index,
    int thread,
) noexcept nogil:
    """Add up the weighted p(c|x) within each of one task's slices."""
    cdef State* state = <State*>job
    cdef const Problem* problem = state.problem
    cdef const float* membership = state.membership
    cdef int64_t first = index * SLICES_PER_TASK
    cdef int64_t count = min(<int64_t>SLICES_PER_TASK, problem.n_slices - first)
    cdef float* sums = state.slice_sums + first * state.width
    sum_rows(&problem.slices, first, count, membership, state.width, sums, state.width)


cdef void sum_joint(
    State* state,  # IN/OUT: reads `membership`, writes `joint`
) noexcept nogil:
    """Add up the mass of p(c, w): within slices in float32, across them in float64."""
    cdef const Problem* problem = state.problem
    cdef int64_t width = state.width
    cdef int64_t n_tasks = ceil_div(problem.n_slices, SLICES_PER_TASK)
    cdef double* joint
    cdef int64_t index
    cdef int c
    run_tasks(sum_slices_task, state, n_tasks, state.n_threads)
    memset(state.joint, 0, problem.n_subsets * width * sizeof(double))
    for index in range(problem.n_slices):
        joint = state.joint + problem.slice_subset[index] * width
        for c in range(state.k):
            joint[c] += state.slice_sums[index * width + c]


cdef void sum_cluster_shares(
    State* state,  # IN/OUT: reads `joint`, writes `cluster_share`
) noexcept nogil:
    """Work out p(c) from p(c, w)."""
    cdef int64_t subset
    cdef double mass
    cdef int c
    for c in range(state.k):
        mass = 0
        for subset in range(state.problem.n_subsets):
            mass += state.joint[subset * state.width + c]
        state.cluster_share[c] = max(mass / state.problem.total_mass, TINY)


cdef void set_priors(
    State* state,              # IN/OUT: writes `log_prior` and `feature_prior`
    const Settings* settings,  # IN
    double prior_weight,
) noexcept nogil:
    """Set the optional priors: p(c) in step 1, and the last p*(c) in step 3."""
    cdef int c
    for c in range(state.k):
        if settings.assignment_prior:
            state.log_prior[c] = <float>(prior_weight * log(state.cluster_share[c]))
        else:
            state.log_prior[c] = 0
        if settings.feature_prior:
            state.feature_prior[c] = <float>(
                prior_weight * log(state.centroid_share[c])
            )


cdef void set_pooled_weights(
    State* state,  # IN/OUT: writes `inverse_share`, `exponent` and `feature_prior`
) noexcept nogil:
    """Make steps 2 to 4 give the plain centroid p(y|c) of the information bottleneck.

    They do so with one subset, an exponent of 1, and p(c) as the prior of step 3.
    """
    cdef int c
    for c in range(state.k):
        state.inverse_share[c] = <float>(1 / state.cluster_share[c])
        state.exponent[c] = 1
        state.feature_prior[c] = <float>log(state.cluster_share[c])


cdef void update_side(
    State* state,  # IN/OUT: reads `joint` and `cluster_share`, changes `side`
    double gamma,
    bint damped,
) noexcept nogil:
    """Move the side term to -gamma log p(w|c), or if `damped` only part of the way.

    The term pushes rows out of the cluster that their subset fills, so full steps can
    overshoot for ever.
    """
    cdef const Problem* problem = state.problem
    cdef double pace = 1 / (1 + state.beta * gamma / 2) if damped else 1
    cdef double cluster_mass, target
    cdef int64_t subset, place
    cdef int c
    for c in range(state.k):
        cluster_mass = state.cluster_share[c] * problem.total_mass
        for subset in range(problem.n_subsets):
            place = subset * state.width + c
            target = -gamma * log(max(state.joint[place] / cluster_mass, TINY))
            state.side[place] += <float>(pace * (target - state.side[place]))


cdef inline double presence_factor(double ratio) noexcept nogil:
    """Return a factor that is near 0 if a subset lacks a cluster, and otherwise near 1.

    `ratio` is p(c|w) / p(c).
    """
    cdef double cube = ratio * (ratio * ratio)
    return cube / (cube + HALF_PRESENCE) + LEAST_PRESENCE_FACTOR


cdef void set_subset_weights(
    State* state,  # IN/OUT: writes `inverse_share` and `exponent`
    double eta,
    bint scale_by_presence,
) noexcept nogil:
    """Work out 1 / p(c|w), and the exponents eta p(w) of step 3.

    With `scale_by_presence`, a subset that hardly has a cluster gets less say in what
    the cluster is. Either way, the exponents of a cluster sum to eta.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t width = state.width
    cdef double mass, joint, weight, total
    cdef int64_t subset, place
    cdef int c
    for c in range(state.k):
        total = 0
        for subset in range(problem.n_subsets):
            place = subset * width + c
            mass = problem.subset_mass[subset]
            joint = max(state.joint[place], TINY * mass)
            state.inverse_share[place] = <float>(mass / joint) if joint > 0 else 0
            weight = mass / problem.total_mass
            if scale_by_presence and mass > 0:
                weight *= presence_factor(joint / mass / state.cluster_share[c])
            state.exponent[place] = <float>weight
            total += weight
        for subset in range(problem.n_subsets):
            state.exponent[subset * width + c] *= <float>(eta / total)


cdef void weigh_subsets(
    State* state,  # IN/OUT: reads `joint`, and writes what follows it in State
    const Settings* settings,  # IN
    double prior_weight,  # the exponent of the optional priors, from 0 to 1
    bint damp_side,  # see `update_side`
    bint scale_by_presence,  # see `set_subset_weights`
) noexcept nogil:
    """Derive from p(c, w) all that the two passes need about subsets and priors.

    The paper's equations have a `prior_weight` of 1 and neither of the options.
    """
    sum_cluster_shares(state)
    set_priors(state, settings, prior_weight)
    if state.problem.pooled:
        set_pooled_weights(state)
    else:
        set_subset_weights(state, settings.eta, scale_by_presence)
    state.has_side = state.problem.pooled and settings.gamma != 0
    if state.has_side:
        update_side(state, settings.gamma, damp_side)
