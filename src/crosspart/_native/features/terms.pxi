# Finding the occurrences of given terms, each of one or more words.
#
# The terms that start with the same word form a linked list, so most tokens cost one
# look-up.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/tokens.pxi
# Provides: nothing


cdef inline bint rest_of_term_follows(
    const int32_t* tokens,  # IN  [n_tokens]  from the first word to the row's end
    int64_t n_tokens,
    const int32_t* term_words,  # IN  [term_length]  ids
    int64_t term_length,
) noexcept nogil:
    """Whether a term's other words follow its first, in the same sentence."""
    if term_length > n_tokens:
        return False
    cdef int64_t i
    for i in range(1, term_length):
        # With its flag left on, the start of a sentence equals no id.
        if (tokens[i] & (ID_MASK | SENTENCE_START)) != term_words[i]:
            return False
    return True


cdef int64_t list_occurrences(
    const TokenRows* rows,  # IN
    const int32_t* first_term,  # IN  [n_words]
    const int32_t[::1] next_term,  # IN  [n_terms]
    const int64_t[::1] word_bounds,  # IN  [n_terms + 1]
    const int32_t[::1] words,  # IN  [word_bounds[n_terms]]
    int32_t[::1] terms,  # OUT  [room]
    int64_t[::1] places,  # OUT  [room]
) noexcept nogil:
    """Write as many occurrences as there is room for, and return how many there are."""
    cdef int64_t n_found = 0
    cdef int64_t row, end, place
    cdef int32_t term
    for row in range(rows.n_rows):
        end = rows.ends[row]
        for place in range(rows.starts[row], end):
            term = first_term[id_of(rows.tokens[place])]
            while term >= 0:
                if rest_of_term_follows(
                    tokens=rows.tokens + place,
                    n_tokens=end - place,
                    term_words=&words[word_bounds[term]],
                    term_length=word_bounds[term + 1] - word_bounds[term],
                ):
                    if n_found < terms.shape[0]:
                        terms[n_found] = term
                        places[n_found] = place
                    n_found += 1
                term = next_term[term]
    return n_found


def find_terms(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_rows]
    ends,  # IN  int64 [n_rows]
    first_term,  # IN  int32 [n_words]  by id
    const int32_t[::1] next_term not None,  # IN  [n_terms]
    const int64_t[::1] word_bounds not None,  # IN  [n_terms + 1]
    const int32_t[::1] words not None,  # IN  [word_bounds[n_terms]]
):
    """Return the term and the place of each occurrence in some ranges of tokens.

    Term t has the ids `words[word_bounds[t]:word_bounds[t + 1]]`. `first_term` gives a
    term that starts with each id, and `next_term` gives another that starts as each
    term does. In both, -1 means that there are no more.
    """
    cdef TokenRows rows = view_token_rows(tokens, starts, ends)
    cdef const int32_t* heads = view_by_id(first_term, "first_term")
    cdef int32_t[::1] term_view
    cdef int64_t[::1] place_view
    cdef int64_t n_found
    # Several terms can start at one token, so this may be too little. The first try
    # then tells how much the second needs.
    cdef int64_t room = (ends - starts).sum() + 1
    while True:
        term_view = terms = np.empty(room, INT32)
        place_view = places = np.empty(room, INT64)
        with nogil:
            n_found = list_occurrences(
                &rows, heads, next_term, word_bounds, words, term_view, place_view
            )
        if n_found <= room:
            return terms[:n_found], places[:n_found]
        room = n_found
