# Counting single words.
#
# Needs: common/platform.pxi, text/tokens.pxi, text/counting.pxi
# Provides: nothing


cdef struct WordCountJob:
    TokenRows rows  # what to count
    const int32_t* column_of  # [n_words]  by id; -1 for a word that is left out


cdef void count_word_row(
    void* shared,  # IN  a WordCountJob
    int64_t row,
    Tally* counts,  # IN/OUT
    int thread,
) noexcept nogil:
    """Tally the words of one row."""
    cdef WordCountJob job = (<WordCountJob*>shared)[0]
    cdef Tally local = counts[0]
    cdef int64_t place
    cdef int32_t column
    for place in range(job.rows.starts[row], job.rows.ends[row]):
        column = job.column_of[id_of(job.rows.tokens[place])]
        if column >= 0:
            tally(&local, column)
    counts.n_touched = local.n_touched


def count_words(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_rows]
    ends,  # IN  int64 [n_rows]
    column_of,  # IN  int32 [n_words]
    int64_t n_columns,
    bint binary,
    int n_threads,
):
    """Count the words in each range of tokens, as a CSR (data, indices, indptr).

    `column_of` must give every id a column below `n_columns`, or -1 to leave it out.
    """
    cdef WordCountJob job
    job.rows = view_token_rows(tokens, starts, ends)
    job.column_of = view_by_id(column_of, "column_of")
    cdef RowCounter counter = counter_for_ranges(
        job.rows.starts, job.rows.ends, job.rows.n_rows, 1, n_threads
    )
    counter.expect_only(n_columns, job.column_of, len(column_of))
    counter.count(count_word_row, &job)
    return counter.to_csr(binary)
