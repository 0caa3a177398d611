# How words are used: their habits, their phrases, and the words around them.

cpdef enum Statistic:
    COUNT
    CAPITALISED           # of the occurrences that no punctuation precedes
    INSIDE                # the occurrences that no punctuation precedes
    BEFORE_MARK
    BEFORE_NUMBER
    AFTER_COMMONEST
    BLOCKS                # the blocks of text that have the word
    EXPECTED_BLOCKS       # and how many would, were it spread at random over each row
    MOST_IN_A_ROW
    N_STATISTICS

cpdef enum Role:
    COMMONEST = 1
    NUMBER = 2


def count_usage(tokens, starts, ends, column_of, const uint8_t[::1] role not None,
                   int64_t n_columns, int64_t block):
    """For each column, a row of Statistic totals over these rows of tokens."""
    cdef Stream stream = view_stream(tokens, starts, ends, column_of)
    habits = np.zeros((n_columns + 1, N_STATISTICS))
    cdef double[:, ::1] totals = habits
    cdef int32_t[:, ::1] tallies = np.zeros((n_columns + 1, N_STATISTICS), np.int32)
    cdef int64_t[::1] last_block = np.zeros(n_columns + 1, np.int64), touched = np.zeros(n_columns + 2, np.int64)
    cdef int64_t row, start, end, place, n_touched, column, i, n_blocks, part, blocks_seen = 0
    cdef int32_t token, following, before, after
    cdef int32_t* counts
    cdef int habit
    with nogil:
        for row in range(stream.n_rows):
            start, end, n_touched, before = stream.starts[row], stream.ends[row], 0, 0
            n_blocks = max((end - start) // block, 1)
            for part in range(n_blocks):
                blocks_seen += 1
                for place in range(start + (end - start) * part // n_blocks,
                                   start + (end - start) * (part + 1) // n_blocks):
                    token = stream.tokens[place]
                    following = stream.tokens[place + 1] if place + 1 < end else SENTENCE_START
                    column = stream.column_of[token & ID_MASK] + 1
                    counts, after = &tallies[column, 0], role[following & ID_MASK]
                    touched[n_touched] = column
                    n_touched += counts[<int>COUNT] == 0
                    counts[<int>COUNT] += 1
                    counts[<int>INSIDE] += not token & BREAK
                    counts[<int>CAPITALISED] += token & (BREAK | CAPITAL) == CAPITAL
                    counts[<int>BEFORE_MARK] += following & BREAK != 0
                    counts[<int>BEFORE_NUMBER] += after & NUMBER != 0
                    counts[<int>AFTER_COMMONEST] += before & COMMONEST & (not token & BREAK)
                    counts[<int>BLOCKS] += last_block[column] != blocks_seen
                    last_block[column], before = blocks_seen, role[token & ID_MASK]
            for i in range(n_touched):
                column = touched[i]
                totals[column, <int>EXPECTED_BLOCKS] += (
                    1 if tallies[column, <int>COUNT] == 1
                    else n_blocks * (1 - pow(1 - 1.0 / n_blocks, tallies[column, <int>COUNT])))
                totals[column, <int>MOST_IN_A_ROW] = max(totals[column, <int>MOST_IN_A_ROW],
                                                         tallies[column, <int>COUNT])
                for habit in range(<int>BLOCKS + 1):
                    totals[column, habit] += tallies[column, habit]
                    tallies[column, habit] = 0
    return habits[1:]


def list_phrases(tokens, starts, ends, column_of, const uint8_t[::1] is_content not None):
    """Every unbroken pair of content words, alone or around one other word, as three 21-bit columns plus one."""
    cdef Stream stream = view_stream(tokens, starts, ends, column_of)
    phrases = np.empty(int((ends - starts).sum()) + 1, np.int64)
    cdef int64_t[::1] found = phrases
    cdef int64_t row, place, count = 0, last, middle, first
    cdef int32_t token
    with nogil:
        for row in range(stream.n_rows):
            middle = last = 0
            for place in range(stream.starts[row], stream.ends[row]):
                token = stream.tokens[place]
                first, middle = middle * (not token & BREAK), last * (not token & BREAK)
                last = stream.column_of[token & ID_MASK] + 1
                found[count] = middle << 42 | last if is_content[middle] else first << 42 | middle << 21 | last
                count += is_content[last] & (is_content[middle] | is_content[first] & (middle > 0))
    return phrases[:count]


def find_terms(tokens, starts, ends, first_term, const int32_t[::1] next_term not None,
               const int64_t[::1] word_bounds not None, const int32_t[::1] words not None, int64_t size=0):
    """Where each term occurs, as (terms, places). `first_term` and `next_term` chain the terms of a first word."""
    cdef Stream stream = view_stream(tokens, starts, ends, first_term)
    size = size or (ends - starts).sum() + 1
    terms, places = np.empty(size, np.int32), np.empty(size, np.int64)
    cdef int32_t[::1] term_view = terms
    cdef int64_t[::1] place_view = places
    cdef int64_t row, place, count = 0, length, i
    cdef int32_t term, token
    with nogil:
        for row in range(stream.n_rows):
            for place in range(stream.starts[row], stream.ends[row]):
                term = stream.column_of[stream.tokens[place] & ID_MASK]
                while term >= 0:
                    length = word_bounds[term + 1] - word_bounds[term]
                    for i in range(1, length):
                        token = stream.tokens[place + i] if place + i < stream.ends[row] else SENTENCE_START
                        if token & (ID_MASK | SENTENCE_START) != words[word_bounds[term] + i]:
                            break
                    else:
                        if count < size:
                            term_view[count], place_view[count] = term, place
                        count += 1
                    term = next_term[term]
    if count > size:  # several terms can start at one token
        return find_terms(tokens, starts, ends, first_term, next_term, word_bounds, words, count)
    return terms[:count], places[:count]


cdef struct Windows:
    Stream stream         # a row's bounds are among `places`
    const int64_t* places
    const int64_t* term_lengths
    int reach


cdef void count_window_row(void* job, int64_t row, Counter* counter) noexcept nogil:
    cdef Windows windows = (<Windows*>job)[0]
    cdef const int32_t* tokens = windows.stream.tokens
    cdef Counter local = counter[0]
    cdef int64_t occurrence, place, left, right
    cdef int32_t column
    for occurrence in range(windows.stream.starts[row], windows.stream.ends[row]):
        left = windows.places[occurrence]
        right = left + windows.term_lengths[row]
        prefetch(tokens + windows.places[min(occurrence + 8, windows.stream.ends[row] - 1)])
        for place in range(left - 1, max(left - 1 - windows.reach, -1), -1):
            if tokens[place + 1] & SENTENCE_START:
                break
            column = windows.stream.column_of[tokens[place] & ID_MASK]
            if column >= 0:
                tally(&local, column)
        for place in range(right, min(right + windows.reach, windows.stream.n_tokens)):
            if tokens[place] & SENTENCE_START:
                break
            column = windows.stream.column_of[tokens[place] & ID_MASK]
            if column >= 0:
                tally(&local, column)
    counter.n_touched = local.n_touched


def count_windows(const int32_t[::1] tokens not None, places, const int64_t[::1] bounds not None, term_lengths,
                  const int32_t[::1] column_of not None, int64_t n_columns, int reach, int n_threads):
    """For each term, count the words within `reach` of its `places` and in the same sentence."""
    cdef Windows windows = Windows(
        Stream(&tokens[0], tokens.shape[0], &bounds[0], &bounds[0] + 1, bounds.shape[0] - 1, &column_of[0]),
        <int64_t*>checked_data(places, INT64, "places"), <int64_t*>checked_data(term_lengths, INT64, "term_lengths"),
        reach)
    cdef RowCounter rows = counter_for(&windows.stream, 2 * reach, n_columns, n_threads)
    rows.clear(NULL, 0)
    rows.count(count_window_row, &windows)
    return rows.to_csr(False)
