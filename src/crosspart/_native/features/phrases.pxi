# Candidate phrases: two content words in a row, or with one other word between them.
#
# A word is known here by its *slot*: its column plus 1, or 0 if it has no column.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/tokens.pxi
# Provides: nothing

cdef enum:
    SLOT_BITS = 21  # so that three slots fit in an int64


cdef inline int64_t pack_phrase(
    int64_t first, int64_t middle, int64_t last
) noexcept nogil:
    """Make one integer of three slots, so that NumPy can sort and count phrases."""
    return (first << (2 * SLOT_BITS)) | (middle << SLOT_BITS) | last


cdef int64_t list_row_phrases(
    const int32_t* tokens,  # IN  [n_tokens]  one row
    int64_t n_tokens,
    const int32_t* column_of,  # IN  [n_words]
    const uint8_t[::1] is_content,  # IN  [n_columns + 1]
    int64_t[::1] phrases,  # OUT  [n_phrases + n_tokens]  from `n_phrases` on
    int64_t n_phrases,
) noexcept nogil:
    """Add a row's phrases to those listed so far, and return the new total."""
    # The slots of the last three words. A break sets those before it to 0.
    cdef int64_t first
    cdef int64_t middle = 0
    cdef int64_t last = 0
    cdef int64_t place
    cdef bint runs_on
    # No test here is predictable. So the loop has no branches: it multiplies by truth
    # values, and stores a phrase at every token but keeps it only if it qualifies.
    for place in range(n_tokens):
        runs_on = (tokens[place] & BREAK) == 0
        first = middle * runs_on
        middle = last * runs_on
        last = column_of[id_of(tokens[place])] + 1
        phrases[n_phrases] = (
            pack_phrase(middle, 0, last)
            if is_content[middle]
            else pack_phrase(first, middle, last)
        )
        n_phrases += is_content[last] & (
            is_content[middle] | (is_content[first] & (middle > 0))
        )
    return n_phrases


def list_phrases(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_rows]
    ends,  # IN  int64 [n_rows]
    column_of,  # IN  int32 [n_words]  by id; a column below 2**21 - 1, or -1
    const uint8_t[::1] is_content not None,  # IN  [n_columns + 1]  by slot; 0 or 1
):
    """List every occurrence of a phrase that no punctuation breaks, each as an int64.

    That holds three fields of 21 bits, with the first word highest. Each is a column
    plus 1. The middle one is 0 for a phrase of two words. `is_content` too goes by
    column plus 1, and its first item must be 0.
    """
    cdef TokenRows rows = view_token_rows(tokens, starts, ends)
    cdef const int32_t* columns = view_by_id(column_of, "column_of")
    phrases = np.empty(int((ends - starts).sum()) + 1, INT64)
    cdef int64_t[::1] phrase_view = phrases
    cdef int64_t n_phrases = 0
    cdef int64_t row
    with nogil:
        for row in range(rows.n_rows):
            n_phrases = list_row_phrases(
                tokens=rows.tokens + rows.starts[row],
                n_tokens=rows.ends[row] - rows.starts[row],
                column_of=columns,
                is_content=is_content,
                phrases=phrase_view,
                n_phrases=n_phrases,
            )
    return phrases[:n_phrases]
