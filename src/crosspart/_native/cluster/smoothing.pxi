# p(y), and the constants that each cell brings to step 3.
#
# Step 3 shrinks a subset's evidence about a feature towards "no preference":
#
#     ratio = (1 - lambda) p(y|c,w) / p(y|w) + lambda
#     lambda = smoothing / (smoothing + the rows of w that have y)
#
# A cell's entries times p(c|x) sum to the mass of p(c, y, w). So the feature pass gets
#
#     ratio = sum * gain / p(c|w) + shrinkage
#
# with shrinkage = lambda, and gain = (1 - lambda) / the mass of p(y, w). A feature that
# a subset lacks has a ratio of 1, and needs no cell.
#
# A subset with several panels can have several cells for one feature. The last of them
# stands for them all, and the earlier ones only pass their sums on to it.
#
# Needs: common/platform.pxi, cluster/structs.pxi
# Provides: set_feature_masses, smooth_cells, passes_sum_on

cdef enum:
    PASSES_SUM_ON = -1  # in place of a shrinkage, which is never negative


cdef struct FeatureTotals:
    # Sums over cells. The two for one subset are all zeros between subsets.
    double* overall_mass  # [features] in all the subsets
    double* mass          # [features] in one subset
    double* presence      # [features] in one subset


cdef inline bint passes_sum_on(float shrinkage) noexcept nogil:
    """Whether a later panel of the subset has this cell's feature too."""
    return shrinkage < 0


cdef void set_feature_masses(
    Problem* problem,    # IN/OUT: fills `feature_mass`
    const double* mass,  # IN [features] the mass of p(y)
) noexcept nogil:
    """Normalise p(y), and keep it above zero."""
    cdef double lowest = TINY
    cdef int64_t feature
    for feature in range(problem.n_features):
        problem.feature_mass[feature] = <float>max(
            mass[feature] / problem.total_mass, lowest
        )


cdef void sum_feature_masses(
    Problem* problem,      # IN/OUT: fills `feature_mass`
    double* overall_mass,  # IN/OUT [features] zeros, and then the mass of p(y)
) noexcept nogil:
    """Work out p(y)."""
    cdef const Panel* panel
    cdef int64_t index, cell
    for index in range(problem.n_panels):
        panel = problem.panels + index
        for cell in range(panel.n_cells):
            overall_mass[panel.feature[cell]] += panel.mass[cell]
    set_feature_masses(problem, overall_mass)


cdef void smooth_subset(
    Panel* panels,  # IN/OUT [n_panels] fills `shrinkage`, `gain` and `subset_share`
    int64_t n_panels,
    double smoothing,
    FeatureTotals totals,  # IN/OUT
) noexcept nogil:
    """Work out the constants for all the panels of one subset."""
    cdef Panel* panel
    cdef int64_t index, cell, feature
    cdef double mass, presence, shrinkage
    for index in range(n_panels):
        panel = panels + index
        for cell in range(panel.n_cells):
            totals.mass[panel.feature[cell]] += panel.mass[cell]
            totals.presence[panel.feature[cell]] += panel.presence[cell]

    # Backwards, so that a feature's last cell takes its totals and clears them.
    for index in range(n_panels - 1, -1, -1):
        panel = panels + index
        for cell in range(panel.n_cells):
            feature = panel.feature[cell]
            mass = totals.mass[feature]
            presence = totals.presence[feature]
            totals.mass[feature] = 0
            totals.presence[feature] = 0
            if presence != 0 and mass > TINY:
                shrinkage = smoothing / (smoothing + presence)
                panel.shrinkage[cell] = <float>shrinkage
                panel.gain[cell] = <float>((1 - shrinkage) / mass)
                panel.subset_share[cell] = <float>(mass / totals.overall_mass[feature])
            else:
                # A later cell took the totals; or else the mass is too small to divide
                # by, and the subset is taken to lack the feature.
                panel.shrinkage[cell] = PASSES_SUM_ON if presence == 0 else 1
                panel.gain[cell] = 0
                panel.subset_share[cell] = 0


cdef Status smooth_cells(
    Problem* problem,  # IN/OUT: sets `feature_mass` and the panels' constants
    double smoothing,
) noexcept nogil:
    """Finish a problem whose cells have their `presence` and `mass`."""
    cdef Arena arena = new_arena()
    cdef int64_t n_features = problem.n_features
    cdef Panel* panels = problem.panels
    cdef FeatureTotals totals
    totals.overall_mass = <double*>allocate_zeros(&arena, n_features, sizeof(double))
    totals.mass = <double*>allocate_zeros(&arena, n_features, sizeof(double))
    totals.presence = <double*>allocate_zeros(&arena, n_features, sizeof(double))
    problem.feature_mass = <float*>allocate(&problem.arena, n_features, sizeof(float))
    if arena.failed or problem.arena.failed:
        free_arena(&arena)
        return NO_MEMORY

    sum_feature_masses(problem, totals.overall_mass)
    cdef int64_t first = 0
    cdef int64_t end
    for end in range(1, problem.n_panels + 1):
        if end == problem.n_panels or panels[end].subset != panels[first].subset:
            smooth_subset(panels + first, end - first, smoothing, totals)
            first = end
    free_arena(&arena)
    return OK
