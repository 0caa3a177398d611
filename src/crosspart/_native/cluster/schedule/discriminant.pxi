# Learning where the borders between clusters lie, from the scores of held-out rows.
#
# A small cluster's centroid is noisy, so it scores its own rows too low, and the
# nearest centroid is a poor rule. This is a linear discriminant: each cluster's scores
# are taken as normal, with one covariance that is divided by the row's precision.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi
# Provides: can_discriminate, Discriminant, open_discriminant, learn_discriminant,
#     use_discriminant

cdef enum:
    # For each number in the covariance. With fewer, clusters are lost to its noise.
    ROWS_PER_COVARIANCE = 2

# Added to the covariance's diagonal, as a share of its mean. The number is empirical.
cdef double RIDGE = 0.1
# Added to each cluster's rows for its prior, so that an empty one can still win a row.
cdef double PRIOR_ROWS = 0.5


cdef struct Discriminant:
    float* weights      # [(k + 1) x width] as `State.discriminant`
    double beta         # at which they give log odds
    double* log_sizes   # [k] the log prior
    float* products     # [k x width] scratch: the covariance
    double* factor      # [k x k] scratch: its Cholesky factor, in the lower triangle
    double* solution    # [k] scratch


cdef inline bint can_discriminate(int64_t n_rows, int64_t k) noexcept nogil:
    """Whether the sample of a problem is large enough to learn k clusters from."""
    return min(n_rows, N_FOLDS * FOLD_SAMPLE_ROWS) >= ROWS_PER_COVARIANCE * k * k


cdef void open_discriminant(
    Discriminant* rule,  # OUT
    State* state,        # IN/OUT: its arena owns the arrays; the caller tests it
) noexcept nogil:
    """Allocate a discriminant, whose weights will be scaled to suit today's beta."""
    rule.beta = state.beta
    rule.weights = new_zero_table(state, state.k + 1)
    rule.log_sizes = new_double_table(state, 1)
    rule.products = new_table(state, state.k)
    rule.factor = new_double_table(state, state.k)
    rule.solution = new_double_table(state, 1)


cdef inline void centre(
    float* row,  # IN/OUT [width]
    int k,
    int width,
) noexcept nogil:
    """Make a row of scores sum to 0, as only their differences mean anything."""
    cdef float mean
    cdef int c
    for c in range(k, width):
        row[c] = 0
    mean = row_total(row, width) / k
    for c in range(k):
        row[c] -= mean


cdef void sum_products(
    Discriminant* rule,    # IN/OUT: writes `products`
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN: its `cluster_means` must be of the same rows
    int64_t n_rows,        # the first of the sample
) noexcept nogil:
    """Work out the covariance of the scores within clusters, at a precision of 1."""
    cdef const Problem* problem = state.problem
    cdef int width = state.width
    cdef float* residual = row_scratch_of(state, 0)
    cdef double scale = 1 / (sample.mean_weight * max(n_rows, 1))
    cdef int64_t index, row
    cdef float weight
    cdef int c
    memset(rule.products, 0, state.k * width * sizeof(float))
    for index in range(n_rows):
        row = sample.rows[index]
        copy_row(residual, state.scores + row * width, width)
        add_row(residual, sample.cluster_means + sample.labels[row] * width, -1, width)
        centre(residual, state.k, width)
        weight = <float>(scale * problem.row_weight[row] * problem.precision[row])
        for c in range(state.k):
            add_row(rule.products + c * width, residual, weight * residual[c], width)


cdef void factorise(
    Discriminant* rule,  # IN/OUT: reads `products`, writes `factor`
    int k,
    int width,
) noexcept nogil:
    """Add the ridge to the covariance, and take its Cholesky factor."""
    cdef double* factor = rule.factor
    cdef double ridge = LEAST_VARIANCE
    cdef double rest
    cdef int i, j, earlier
    for i in range(k):
        ridge += RIDGE * rule.products[i * width + i] / k
    for i in range(k):
        for j in range(i + 1):
            rest = rule.products[i * width + j]
            for earlier in range(j):
                rest -= factor[i * k + earlier] * factor[j * k + earlier]
            if j < i:
                factor[i * k + j] = rest / factor[j * k + j]
            else:
                factor[i * k + i] = sqrt(max(rest + ridge, ridge))


cdef void divide_by_covariance(
    Discriminant* rule,  # IN/OUT: reads `factor`, writes `solution`
    const float* mean,   # IN [k]
    int k,
) noexcept nogil:
    """Solve covariance x solution = mean, forwards and then backwards."""
    cdef const double* factor = rule.factor
    cdef double* solution = rule.solution
    cdef int i, j
    for i in range(k):
        solution[i] = mean[i]
        for j in range(i):
            solution[i] -= factor[i * k + j] * solution[j]
        solution[i] /= factor[i * k + i]
    for i in range(k - 1, -1, -1):
        for j in range(i + 1, k):
            solution[i] -= factor[j * k + i] * solution[j]
        solution[i] /= factor[i * k + i]


cdef void learn_discriminant(
    Discriminant* rule,  # IN/OUT: writes `weights` and `log_sizes`
    const State* state,  # IN, apart from its scratch
    Sample* sample,      # IN/OUT: its scratch is overwritten
    int64_t n_rows,      # the first of the sample, which must have scores
) noexcept nogil:
    """Learn to tell the rows' labels from their scores."""
    cdef int k = state.k
    cdef int width = state.width
    cdef float* mean
    cdef double intercept
    cdef int c, other
    average_clusters(state, sample, 0, n_rows, by_precision=True)
    sum_products(rule, state, sample, n_rows)
    factorise(rule, k, width)
    for c in range(k):
        mean = sample.cluster_means + c * width
        centre(mean, k, width)
        divide_by_covariance(rule, mean, k)
        intercept = 0
        for other in range(k):
            rule.weights[other * width + c] = <float>(rule.solution[other] / rule.beta)
            intercept -= mean[other] * rule.solution[other] / 2
        rule.weights[k * width + c] = <float>(intercept / rule.beta)
        rule.log_sizes[c] = log(
            (sample.cluster_rows[c] + PRIOR_ROWS) / (n_rows + k * PRIOR_ROWS)
        )


cdef void use_discriminant(
    const Discriminant* rule,  # IN
    State* state,              # IN/OUT: sets `discriminant`, `beta` and `log_prior`
    double sharpness,          # what to scale the log odds by
) noexcept nogil:
    """Have the row pass assign by this discriminant."""
    cdef int c
    state.discriminant = rule.weights
    state.beta = sharpness * rule.beta
    for c in range(state.k):
        state.log_prior[c] = <float>(sharpness * rule.log_sizes[c])
