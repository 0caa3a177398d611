# Pooling the labels of several hearings, and starting the refinement from them.
#
# Needs: common/platform.pxi, common/lanes.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/transfer.pxi, cluster/schedule/sample.pxi, cluster/schedule/merging.pxi
# Provides: Ballot, open_ballot, cast_votes, start_from_votes, harden, label_strays

cdef enum:
    STRAY = -1  # the label of a row that has mostly been in dissolved clusters
    UNMATCHED = -1


cdef struct Ballot:
    int k  # the clusters asked for
    float* votes  # [rows x k] the weight of the hearings that put each row there
    float total_weight  # of all the hearings
    double* bias  # [subsets x k] the last hearing's `bias_correction`, merged
    int32_t* number  # [cooled clusters] what each one's group last voted for
    double* overlap  # [cooled clusters x k] scratch


cdef void open_ballot(
    Ballot* ballot,      # OUT
    Arena* arena,        # IN/OUT: owns the arrays; the caller must test `failed`
    const State* state,  # IN: has the clusters that are cooled
    int k,
) noexcept nogil:
    """Allocate a ballot with no votes."""
    ballot.k = k
    ballot.total_weight = 0
    ballot.votes = <float*>allocate_zeros(
        arena, state.problem.n_rows, k * sizeof(float)
    )
    ballot.bias = <double*>allocate(arena, state.problem.n_subsets, k * sizeof(double))
    ballot.number = <int32_t*>allocate(arena, state.k, sizeof(int32_t))
    ballot.overlap = <double*>allocate(arena, state.k, k * sizeof(double))


cdef void number_groups(
    Ballot* ballot,        # IN/OUT: writes `number`
    const Merger* merger,  # IN: has k groups
    const Sample* sample,  # IN
) noexcept nogil:
    """Match the groups to the clusters of the earlier votes, greatest overlap first.

    With no votes yet, that numbers them in order.
    """
    cdef int k = ballot.k
    cdef double* overlap = ballot.overlap
    cdef int64_t index, row
    cdef int head, c, best
    for head in range(merger.k):
        for c in range(k):
            overlap[head * k + c] = 0 if merger.head[head] == head else UNMATCHED
    for index in range(sample.starts[sample.n_folds]):
        row = sample.rows[index]
        head = merger.head[sample.labels[row]]
        if merger.own_rows[sample.labels[row]] > 0:
            for c in range(k):
                overlap[head * k + c] += ballot.votes[row * k + c]
    for _ in range(k):
        best = position_of_largest(overlap, merger.k * k)
        ballot.number[best // k] = best % k
        for c in range(k):
            overlap[best // k * k + c] = UNMATCHED
        for head in range(merger.k):
            overlap[head * k + best % k] = UNMATCHED
    for c in range(merger.k):
        ballot.number[c] = ballot.number[merger.head[c]]


cdef void cast_votes(
    Ballot* ballot,        # IN/OUT
    const Merger* merger,  # IN: has k groups
    const State* state,    # IN
    const Sample* sample,  # IN
    double weight,         # above 0
) noexcept nogil:
    """Give each row a vote for its group, unless its cluster was dissolved."""
    cdef const Problem* problem = state.problem
    cdef int k = ballot.k
    cdef int64_t row, subset
    cdef int c
    number_groups(ballot, merger, sample)
    ballot.total_weight += <float>weight
    for row in range(problem.n_rows):
        c = sample.labels[row]
        if merger.own_rows[c] > 0:
            ballot.votes[row * k + ballot.number[c]] += <float>weight
    memset(ballot.bias, 0, problem.n_subsets * k * sizeof(double))
    for subset in range(problem.n_subsets):
        for c in range(state.k):
            ballot.bias[subset * k + ballot.number[c]] += (
                state.bias_correction[subset * state.width + c]
                * share_of_group(merger, c)
            )


cdef void start_from_votes(
    State* state,          # IN/OUT: fills `membership` and `bias_correction`
    Sample* sample,        # IN/OUT: fills `labels`
    const Ballot* ballot,  # IN
) noexcept nogil:
    """Divide each row among the clusters by its votes, and equally where it had none.

    Every row leaves a trace in every cluster, so that none is quite empty.
    """
    cdef const Problem* problem = state.problem
    cdef int k = state.k
    cdef float trace = <float>exp(LOWEST_LOG)
    cdef float* membership
    cdef float abstained
    cdef int64_t row
    cdef int c
    for row in range(problem.n_rows):
        membership = state.membership + row * state.width
        for c in range(k):
            membership[c] = ballot.votes[row * k + c] / ballot.total_weight
        abstained = 1 - row_total(membership, state.width)
        sample.labels[row] = position_of_largest(membership, k)
        if abstained > 0.5:
            sample.labels[row] = STRAY
        for c in range(k):
            membership[c] += max(abstained / k, trace)
    copy_to_padded(
        ballot.bias, problem.n_subsets, k, state.bias_correction, state.width
    )


cdef void harden(
    State* state,    # IN/OUT: changes `membership`
    Sample* sample,  # IN/OUT: fills `labels`
) noexcept nogil:
    """Put each row wholly in its most probable cluster, but for a trace."""
    cdef float trace = <float>exp(LOWEST_LOG)
    cdef float* membership
    cdef int64_t row
    cdef int c
    for row in range(state.problem.n_rows):
        membership = state.membership + row * state.width
        sample.labels[row] = position_of_largest(membership, state.k)
        for c in range(state.k):
            membership[c] = trace
        membership[sample.labels[row]] = 1


cdef void label_strays(
    const State* state,  # IN: the fold must have been scored
    Sample* sample,      # IN/OUT: changes `labels`
    int fold,
) noexcept nogil:
    """Give each of a fold's strays the cluster that scores it highest."""
    cdef const Problem* problem = state.problem
    cdef int64_t first = fold_start(problem, fold, sample.n_folds)
    cdef const float* scores
    cdef int64_t place, row
    for place in range(first, fold_start(problem, fold + 1, sample.n_folds)):
        row = problem.fold_rows[place]
        if sample.labels[row] == STRAY:
            scores = state.scores + row * state.width
            sample.labels[row] = position_of_largest(scores, state.k)
