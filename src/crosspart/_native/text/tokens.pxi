# Tokens, and rows of them as the counting kernels take them.
#
# A token is an int32 that stands for one occurrence of a word or a punctuation mark.
# Its low bits are an id in a lexicon, and the bits above them are flags. A *place*
# among the tokens is an index into the array that holds those of all the texts.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/interner.pxi
# Provides: Flag, BREAK, id_of, with_id, TokenRows, view_token_rows, view_by_id

cpdef enum Flag:
    ID_MASK = (1 << ID_BITS) - 1
    SENTENCE_START = 1 << ID_BITS  # the first word of a text, paragraph or sentence
    AFTER_MARK = 1 << (ID_BITS + 1)  # punctuation stands between this word and the last
    CAPITAL = 1 << (ID_BITS + 2)  # written with a capital first letter
    ELONGATED = 1 << (ID_BITS + 3)  # stretched with tatweel
    MARK = 1 << (ID_BITS + 4)  # punctuation, which has tokens only if that is asked for

cdef enum:
    BREAK = SENTENCE_START | AFTER_MARK  # the word does not run on from the one before


cdef inline int32_t id_of(int32_t token) noexcept nogil:
    """Return a token without its flags."""
    return token & ID_MASK


cdef inline int32_t with_id(int32_t token, int32_t id) noexcept nogil:
    """Return a token with the same flags and another id."""
    return id | (token & ~ID_MASK)


cdef struct TokenRows:
    # Ranges of tokens, such as texts or chunks. They may overlap or leave gaps.
    const int32_t* tokens  # [n_tokens]
    int64_t n_tokens  # in the whole array
    const int64_t* starts  # [n_rows]  the place of each row's first token
    const int64_t* ends  # [n_rows]  the place after its last
    int64_t n_rows  # the number of ranges


cdef TokenRows view_token_rows(tokens, starts, ends) except *:
    """Check and view three arrays, which the caller must keep alive."""
    cdef TokenRows rows
    rows.tokens = <const int32_t*>checked_data(tokens, INT32, "tokens")
    rows.n_tokens = len(tokens)
    rows.starts = <const int64_t*>checked_data(starts, INT64, "starts")
    rows.ends = <const int64_t*>checked_data(ends, INT64, "ends")
    rows.n_rows = len(starts)
    if len(ends) != rows.n_rows:
        raise ValueError("starts and ends differ in length")
    cdef int64_t row
    for row in range(rows.n_rows):
        if not 0 <= rows.starts[row] <= rows.ends[row] <= rows.n_tokens:
            raise ValueError(f"row {row} reaches outside the tokens")
    return rows


cdef const int32_t* view_by_id(table, str name) except? NULL:
    """View an int32 array, trusting that it has an item for every token's id."""
    return <const int32_t*>checked_data(table, INT32, name)
