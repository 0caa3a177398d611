# Cooling, and judging the clusters that it leaves.
#
# A *hearing* cools from a random start with a jury held out, takes the jury's verdict,
# and merges the spare clusters away. One is enough for clear themes. Weak themes get
# more, each with another jury: their evidence adds up, and their errors cancel.
#
# Needs: common/platform.pxi, cluster/structs.pxi, cluster/state.pxi,
#     cluster/schedule/sample.pxi, cluster/schedule/fold_steps.pxi,
#     cluster/schedule/plan.pxi,
#     cluster/schedule/jury.pxi, cluster/schedule/merging.pxi,
#     cluster/schedule/duplicates.pxi, cluster/schedule/evidence.pxi,
#     cluster/schedule/votes.pxi
# Provides: LEAST_TRUST, FIRM_TRUST, cool, hold_hearings

# How far cooling has gone when subset bias is first corrected. Earlier, the clusters
# are too vague to measure it against.
cdef double BIAS_FROM = 0.4
# The trust in clusters that are no better than chance. It leaves the memberships all
# but equal, and yet in the order that gives the labels.
cdef double LEAST_TRUST = 1e-3
# With this much trust, further hearings would change few labels. It is empirical.
cdef double FIRM_TRUST = 0.65
# The correlation between the evidence of two hearings, as measured on noise. Each one's
# jury has helped to shape the other's clusters.
cdef double HEARINGS_CORRELATION = 0.2
# Noise is given up on when two or more hearings together have less evidence than this.
cdef double HOPELESS_EVIDENCE = 1.5
# The jury's advice on merging is taken unless it leaves less than this share of the
# evidence. A dissolved cluster takes a little with it.
cdef double ADVICE_MARGIN = 0.95


cdef struct Court:
    # What the hearings share.
    Jury jury
    Merger merger
    Ballot ballot
    int n_heard
    # Sums over the hearings so far.
    double cooled_evidence  # for the clusters before merging
    double merged_evidence  # and after it, which shows a rare one better
    double trust


cdef Status cool(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT
    Jury* jury,          # IN/OUT: is heard in the last round; or NULL
    int hearing,
) noexcept nogil:
    """Start afresh, and sharpen the memberships step by step."""
    cdef const Settings* settings = schedule.settings
    cdef Sample* sample = &schedule.sample
    cdef int n_folds = schedule.n_folds
    cdef bint holds_out = schedule.discriminates or jury != NULL
    cdef bint has_spares = state.k > settings.n_clusters
    cdef int third = schedule.ramp // 3
    cdef uint64_t seed = settings.seed ^ scramble(hearing)
    cdef double relabelled = 0
    cdef double progress
    cdef int step, fold
    state.beta = FIRST_BETA
    start_membership(state, settings.start, seed)
    forget_fit(state)
    for step in range(schedule.ramp):
        fold = step % n_folds
        progress = <double>step / max(schedule.ramp - 1, 1)
        if has_spares and step > 0 and (step == third or step == 2 * third):
            spread_duplicates(state, sample, seed + step * state.k)
        centroids_for_fold(state, settings, fold, n_folds, holds_out, is_cool=False)
        if jury != NULL and step >= schedule.ramp - n_folds:
            hear_jury(jury, state, sample, fold)
        else:
            if jury != NULL:
                silence_jury(jury, state)
            score_fold(state, fold, n_folds)
        set_entropy(schedule, state, fold, progress)
        if finish_step(schedule, state, fold, progress >= BIAS_FROM, &relabelled) != OK:
            return STOPPED
    return OK


cdef inline double pooled_evidence(
    const Court* court,  # IN
) noexcept nogil:
    """Return the evidence of all the hearings so far, in standard errors."""
    cdef int n = court.n_heard
    cdef double total = max(court.cooled_evidence, court.merged_evidence)
    return total / sqrt(n * (1 + (n - 1) * HEARINGS_CORRELATION))


cdef bint find_ties(
    Schedule* schedule,  # IN/OUT: may write `tied_to` and the result's `n_distinct`
    Court* court,        # IN/OUT: its merger may go on past the clusters asked for
) noexcept nogil:
    """Note the clusters that are parts of one theme. Return whether there are any."""
    cdef Merger* merger = &court.merger
    cdef const int32_t* number = court.ballot.number
    cdef int c
    if not join_refuted(merger):
        return False
    for c in range(merger.k):
        schedule.tied_to[number[c]] = number[merger.head[c]]
    schedule.result.n_distinct = merger.n_groups
    return True


cdef double merge_as_advised(
    Court* court,          # IN/OUT: its merger is started again
    const State* state,    # IN, apart from its scratch
    const Sample* sample,  # IN
    bint may_dissolve,
    double unadvised,      # the evidence for the groups that the jury had no say in
) noexcept nogil:
    """Merge with the jury's advice, or without if that suits it better after all.

    Return the evidence for the groups. The merger is left heeding the jury.
    """
    cdef Merger* merger = &court.merger
    cdef int k = court.ballot.k
    start_merger(merger, sample, state.width)
    heed_jury(merger, &court.jury, sample, state.width)
    if may_dissolve:
        dissolve_unsupported(merger, state, state.k - k)
    merge_down_to(merger, k)
    cdef double evidence = measure_evidence(&court.jury, merger, state, sample)
    if evidence >= ADVICE_MARGIN * unadvised:
        return evidence
    start_merger(merger, sample, state.width)
    heed_jury(merger, &court.jury, sample, state.width)
    merger.standard = 0
    merge_down_to(merger, k)
    return unadvised


cdef void take_verdict(
    Schedule* schedule,  # IN/OUT: sets `trust`, `tied_to` and the result's `evidence`
    Court* court,        # IN/OUT: its jury has just been heard
    const State* state,  # IN, apart from its scratch
) noexcept nogil:
    """Weigh the jury's evidence, merge, and cast the rows' votes."""
    cdef Sample* sample = &schedule.sample
    cdef Jury* jury = &court.jury
    cdef Merger* merger = &court.merger
    remove_the_known(jury, state, sample, not schedule.settings.length_is_content)
    # A jury cannot vouch for merges that it chose, so for the test it has no say.
    start_merger(merger, sample, state.width)
    court.cooled_evidence += measure_evidence(jury, merger, state, sample)
    merge_down_to(merger, court.ballot.k)
    cdef double evidence = measure_evidence(jury, merger, state, sample)
    court.merged_evidence += evidence
    court.trust += measure_trust(jury, merger, state, sample)
    court.n_heard += 1
    schedule.result.evidence = pooled_evidence(court)
    cdef bint is_real = schedule.result.evidence >= LEAST_EVIDENCE
    schedule.trust = max(is_real * court.trust / court.n_heard, LEAST_TRUST)

    evidence = merge_as_advised(court, state, sample, is_real, evidence)
    cast_votes(&court.ballot, merger, state, sample, weight=max(evidence, 1.0))
    if is_real and court.n_heard == 1 and schedule.discriminates:
        if find_ties(schedule, court):
            schedule.trust = measure_trust(jury, merger, state, sample)
            schedule.trust = max(schedule.trust, LEAST_TRUST)


cdef bint needs_another(
    const Schedule* schedule,  # IN
    int n_heard,
) noexcept nogil:
    """Whether another hearing might change the verdict or many labels, and has room."""
    cdef const Result* result = schedule.result
    cdef bint has_ties
    if n_heard == JURY_ONE_IN:  # every feature has been on a jury
        return False
    if schedule.is_provisional or not has_room_for(schedule, 1):
        return False
    if result.evidence >= LEAST_EVIDENCE:
        has_ties = result.n_distinct < schedule.settings.n_clusters
        return schedule.trust < FIRM_TRUST and not has_ties
    return n_heard == 1 or result.evidence >= HOPELESS_EVIDENCE


cdef Status hear_all(
    Schedule* schedule,  # IN/OUT
    Court* court,        # IN/OUT
    State* state,        # IN/OUT
) noexcept nogil:
    """Hold as many hearings as are needed. Without a jury, cool and merge once."""
    cdef Sample* sample = &schedule.sample
    cdef Jury* jury = &court.jury if schedule.has_jury else NULL
    while True:
        if jury != NULL:
            draw_jury(jury, schedule.settings.seed, court.n_heard)
        if cool(schedule, state, jury, court.n_heard) != OK:
            return STOPPED
        average_clusters(state, sample, 0, sample.starts[sample.n_folds], False)
        if jury == NULL:
            start_merger(&court.merger, sample, state.width)
            merge_down_to(&court.merger, court.ballot.k)
            cast_votes(&court.ballot, &court.merger, state, sample, weight=1)
            return OK
        take_verdict(schedule, court, state)
        if not needs_another(schedule, court.n_heard):
            return OK


cdef Status hold_hearings(
    Schedule* schedule,  # IN/OUT
    State* state,        # IN/OUT: is opened again, with the clusters asked for
    int n_threads,
) noexcept nogil:
    """Find the clusters asked for, ready to be refined."""
    cdef int k = schedule.settings.n_clusters
    cdef Court court
    memset(&court, 0, sizeof(Court))
    if schedule.has_jury:
        open_jury(&court.jury, state, &schedule.sample)
    open_merger(&court.merger, state)
    open_ballot(&court.ballot, &schedule.arena, state, k)
    if state.arena.failed or schedule.arena.failed:
        return NO_MEMORY
    if hear_all(schedule, &court, state) != OK:
        return STOPPED

    cdef double beta = state.beta
    free_arena(&state.arena)
    if open_fold_state(state, schedule.problem, k, schedule.n_folds, n_threads) != OK:
        return NO_MEMORY
    state.beta = beta
    start_from_votes(state, &schedule.sample, &court.ballot)
    return OK
