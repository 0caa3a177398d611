# Context windows: counting the words around the occurrences of each term.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/tokens.pxi, text/counting.pxi
# Provides: nothing

cdef enum:
    # A term's occurrences are scattered, so each would wait for memory. Empirical: far
    # enough ahead to hide that wait, and near enough for the tokens to stay in cache.
    PREFETCH_OCCURRENCES = 8


cdef struct WindowJob:
    const int32_t* tokens  # [n_tokens]
    int64_t n_tokens  # in all the texts
    const int32_t* column_of  # [n_words]  by id; -1 for a word that is left out
    const int64_t* places  # [n_occurrences]  of first words, grouped by term
    const int64_t* bounds  # [n_terms + 1]  of each term's group in `places`
    const int64_t* term_lengths  # [n_terms]  in words
    int reach  # the most words to count on each side


cdef inline void count_window(
    const WindowJob* job,  # IN
    int64_t start,  # the place of the term's first word
    int64_t end,  # the place after its last
    Tally* counts,  # IN/OUT
) noexcept nogil:
    """Tally outwards from one occurrence, as far as the edges of its sentence."""
    cdef const int32_t* tokens = job.tokens
    cdef int64_t place
    cdef int32_t column
    for place in range(start - 1, max(start - job.reach, 0) - 1, -1):
        if tokens[place + 1] & SENTENCE_START:
            break
        column = job.column_of[id_of(tokens[place])]
        if column >= 0:
            tally(counts, column)
    for place in range(end, min(end + job.reach, job.n_tokens)):
        if tokens[place] & SENTENCE_START:
            break
        column = job.column_of[id_of(tokens[place])]
        if column >= 0:
            tally(counts, column)


cdef void count_window_row(
    void* shared,  # IN  a WindowJob
    int64_t term,
    Tally* counts,  # IN/OUT
    int thread,
) noexcept nogil:
    """Tally the windows of all one term's occurrences."""
    cdef WindowJob job = (<WindowJob*>shared)[0]
    cdef Tally local = counts[0]
    cdef int64_t term_length = job.term_lengths[term]
    cdef int64_t end = job.bounds[term + 1]
    cdef int64_t occurrence, ahead, place
    for occurrence in range(job.bounds[term], end):
        ahead = min(occurrence + PREFETCH_OCCURRENCES, end - 1)
        prefetch(job.tokens + job.places[ahead])
        place = job.places[occurrence]
        count_window(&job, place, place + term_length, &local)
    counts.n_touched = local.n_touched


def count_windows(
    tokens,  # IN  int32 [n_tokens]
    places,  # IN  int64 [n_occurrences]
    bounds,  # IN  int64 [n_terms + 1]
    term_lengths,  # IN  int64 [n_terms]
    column_of,  # IN  int32 [n_words]  by id; a column, or -1
    int64_t n_columns,
    int reach,
    int n_threads,
):
    """Count each term's context words, as a CSR (data, indices, indptr).

    Term t occurs at `places[bounds[t]:bounds[t + 1]]`. Its context is the words that
    are within `reach` of an occurrence and in the same sentence.
    """
    cdef WindowJob job
    job.tokens = <const int32_t*>checked_data(tokens, INT32, "tokens")
    job.n_tokens = len(tokens)
    job.column_of = view_by_id(column_of, "column_of")
    job.places = <const int64_t*>checked_data(places, INT64, "places")
    job.bounds = <const int64_t*>checked_data(bounds, INT64, "bounds")
    job.term_lengths = <const int64_t*>checked_data(term_lengths, INT64, "term_lengths")
    job.reach = reach
    cdef RowCounter counter = counter_for_ranges(
        starts=job.bounds,
        ends=job.bounds + 1,
        n_rows=len(bounds) - 1,
        work_per_item=2 * reach,
        n_threads=n_threads,
    )
    counter.expect_all(n_columns)
    counter.count(count_window_row, &job)
    return counter.to_csr(binary=False)
