# Usage statistics: how each word is used, from which themes/ judges what kind it is.
#
# Needs: common/platform.pxi, text/tokens.pxi
# Provides: nothing

from libc.math cimport pow

# The columns of the result. Those up to BLOCKS are counts, which are summed over rows.
cpdef enum Statistic:
    COUNT  # all the word's occurrences
    CAPITALISED  # those among the INSIDE ones that have a capital
    INSIDE  # those that neither start a sentence nor follow punctuation
    BEFORE_MARK  # those before punctuation, a new sentence or the end of the row
    BEFORE_NUMBER  # those before a NUMBER
    AFTER_COMMONEST  # those among the INSIDE ones that follow a COMMONEST word
    BLOCKS  # the blocks of text that have the word
    EXPECTED_BLOCKS  # and how many would, were it spread at random over each row
    MOST_IN_A_ROW  # the highest COUNT in any one row
    N_STATISTICS

# What the caller knows of a word beforehand, as bits.
cpdef enum Role:
    COMMONEST = 1  # one of the few most frequent words
    NUMBER = 2


cdef inline void count_occurrence(
    int32_t* counts,  # IN/OUT  [N_STATISTICS]  of the token's word
    int32_t token,
    int32_t next_token,
    uint8_t previous_role,
    uint8_t next_role,
) noexcept nogil:
    """Add one token to its word's counts, without branches: none could be predicted."""
    cdef bint is_inside = (token & BREAK) == 0
    counts[<int>COUNT] += 1
    counts[<int>INSIDE] += is_inside
    counts[<int>CAPITALISED] += is_inside & ((token & CAPITAL) != 0)
    counts[<int>BEFORE_MARK] += (next_token & BREAK) != 0
    counts[<int>BEFORE_NUMBER] += (next_role & NUMBER) != 0
    counts[<int>AFTER_COMMONEST] += is_inside & ((previous_role & COMMONEST) != 0)


cdef inline void add_row_counts(
    double* totals,  # IN/OUT  [N_STATISTICS]  of one word
    int32_t* counts,  # IN/OUT  [N_STATISTICS]  its counts in one row; left as zeros
    int64_t n_blocks,  # in that row
) noexcept nogil:
    """Add what one row says of a word to the word's totals."""
    cdef int32_t count = counts[<int>COUNT]
    if count == 1:
        totals[<int>EXPECTED_BLOCKS] += 1  # the usual case, and exact without `pow`
    else:
        # A block has the word unless every occurrence falls in some other block.
        totals[<int>EXPECTED_BLOCKS] += n_blocks * (1 - pow(1 - 1.0 / n_blocks, count))
    totals[<int>MOST_IN_A_ROW] = max(totals[<int>MOST_IN_A_ROW], count)
    cdef int statistic
    for statistic in range(<int>BLOCKS + 1):
        totals[statistic] += counts[statistic]
        counts[statistic] = 0


cdef int64_t count_row_usage(
    const int32_t* tokens,  # IN  [n_tokens]  one row
    int64_t n_tokens,
    const int32_t* column_of,  # IN  [n_words]
    const uint8_t[::1] role,  # IN  [n_words]
    int64_t first_block,  # the number of the row's first block, among those of all rows
    int64_t n_blocks,
    int64_t[::1] last_block,  # IN/OUT  [n_slots]  the last block that had each word
    int32_t[:, ::1] counts,  # IN/OUT  [n_slots, N_STATISTICS]  zeros on entry
    int64_t[::1] touched,  # OUT  [n_slots + 1]  the slots of the row's words
) noexcept nogil:
    """Count one row, cut into equal blocks. Return the number of slots it touched."""
    cdef int64_t n_touched = 0
    cdef uint8_t previous_role = 0
    cdef int64_t part, block, block_start, block_end, place, slot
    cdef int32_t token, next_token
    cdef int32_t* word_counts
    for part in range(n_blocks):
        block = first_block + part
        block_start = n_tokens * part // n_blocks
        block_end = n_tokens * (part + 1) // n_blocks
        for place in range(block_start, block_end):
            token = tokens[place]
            next_token = tokens[place + 1] if place + 1 < n_tokens else SENTENCE_START
            slot = column_of[id_of(token)] + 1
            word_counts = &counts[slot, 0]
            # No branch: the slot is always stored, and is kept only if it is new.
            touched[n_touched] = slot
            n_touched += word_counts[<int>COUNT] == 0
            count_occurrence(
                word_counts, token, next_token, previous_role, role[id_of(next_token)]
            )
            word_counts[<int>BLOCKS] += last_block[slot] != block
            last_block[slot] = block
            previous_role = role[id_of(token)]
    return n_touched


def count_usage(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_rows]
    ends,  # IN  int64 [n_rows]
    column_of,  # IN  int32 [n_words]  by id; a column, or -1
    const uint8_t[::1] role not None,  # IN  [n_words]  by id; bits of Role
    int64_t n_columns,
    int64_t block,
):
    """Total each Statistic over some ranges of tokens, as [n_columns, N_STATISTICS].

    Each range is cut into equal blocks of at least `block` tokens, or else is one.
    """
    cdef TokenRows rows = view_token_rows(tokens, starts, ends)
    cdef const int32_t* columns = view_by_id(column_of, "column_of")
    # A word's slot is its column plus 1. All the words without a column share slot 0,
    # which spares the loop a branch.
    cdef int64_t n_slots = n_columns + 1
    statistics = np.zeros((n_slots, N_STATISTICS))
    cdef double[:, ::1] totals = statistics
    cdef int32_t[:, ::1] counts = np.zeros((n_slots, N_STATISTICS), np.int32)
    cdef int64_t[::1] last_block = np.full(n_slots, -1, np.int64)
    cdef int64_t[::1] touched = np.zeros(n_slots + 1, np.int64)
    cdef int64_t first_block = 0
    cdef int64_t row, n_tokens, n_blocks, n_touched, i
    with nogil:
        for row in range(rows.n_rows):
            n_tokens = rows.ends[row] - rows.starts[row]
            n_blocks = max(n_tokens // block, 1)
            n_touched = count_row_usage(
                tokens=rows.tokens + rows.starts[row],
                n_tokens=n_tokens,
                column_of=columns,
                role=role,
                first_block=first_block,
                n_blocks=n_blocks,
                last_block=last_block,
                counts=counts,
                touched=touched,
            )
            for i in range(n_touched):
                add_row_counts(&totals[touched[i], 0], &counts[touched[i], 0], n_blocks)
            first_block += n_blocks
    return statistics[1:]
