# Changing the letters of a lexicon's strings, and renumbering or choosing tokens.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/unicode.pxi, text/interner.pxi,
#     text/lexicon.pxi, text/tokens.pxi
# Provides: nothing

cdef enum:
    UNCHANGED = -1  # in place of the length of a replacement


cdef int64_t replace_characters(
    const uint8_t* word,  # IN  [length]  UTF-8
    int64_t length,
    const uint32_t[::1] spellings,  # IN  by code point: UTF-8, padded with zeros
    const int32_t[::1] sizes,  # IN  by code point: its bytes, or UNCHANGED
    uint8_t* out,  # OUT  [MAX_UTF8_BYTES * length]
) noexcept nogil:
    """Respell one word, and return its new length in bytes."""
    cdef int64_t place = 0, n_written = 0
    cdef int64_t start
    cdef uint32_t code
    while place < length:
        start = place
        code = read_code_point(word, &place)
        if code < sizes.shape[0] and sizes[code] != UNCHANGED:
            memcpy(out + n_written, &spellings[code], MAX_UTF8_BYTES)
            n_written += sizes[code]
        else:
            memcpy(out + n_written, word + start, MAX_UTF8_BYTES)
            n_written += place - start
    return n_written


def translate_lexicon(
    Lexicon lexicon not None,
    const uint32_t[::1] spellings not None,  # IN  [n_codes]  UTF-8, padded with zeros
    const int32_t[::1] sizes not None,  # IN  [n_codes]  0 to 4 bytes, or -1 to keep it
):
    """Replace characters by code point. Return the new lexicon, and each new id.

    A string that would be left empty stays as it is.
    """
    if spellings.shape[0] != sizes.shape[0]:
        raise ValueError("spellings and sizes differ in length")
    cdef const Interner* words = &lexicon.table
    cdef int64_t id, length, new_length
    cdef int64_t longest = 0
    for id in range(words.size):
        string_of(words, id, &length)
        longest = max(longest, length)
    cdef uint8_t[::1] buffer = np.zeros(MAX_UTF8_BYTES * longest + KEY_SLACK, np.uint8)
    new_id = np.empty(words.size, INT32)
    cdef int32_t* ids = <int32_t*>data_of(new_id)
    cdef Lexicon translated = Lexicon()
    cdef const uint8_t* word
    with nogil:
        if grow_interner(&translated.table, words.size):
            for id in range(words.size):
                word = string_of(words, id, &length)
                new_length = replace_characters(
                    word, length, spellings, sizes, &buffer[0]
                )
                if new_length > 0:
                    word, length = &buffer[0], new_length
                ids[id] = intern_string(&translated.table, word, length)
    check_interner(&translated.table)
    return translated, new_id


def renumber_tokens(
    tokens,  # IN  int32 [n_tokens]
    new_id,  # IN  int32 [n_words]  by id
):
    """Return the tokens with other ids and the same flags."""
    cdef const int32_t* old = <const int32_t*>checked_data(tokens, INT32, "tokens")
    cdef const int32_t* ids = view_by_id(new_id, "new_id")
    cdef int64_t n_tokens = len(tokens)
    renumbered = np.empty(n_tokens, INT32)
    cdef int32_t* new = <int32_t*>data_of(renumbered)
    cdef int64_t place
    with nogil:
        for place in range(n_tokens):
            new[place] = with_id(old[place], ids[id_of(old[place])])
    return renumbered


def find_flagged(
    tokens,  # IN  int32 [n_tokens]
    int32_t flags,
):
    """Return the places of the tokens that have any of these flags."""
    cdef const int32_t* values = <const int32_t*>checked_data(tokens, INT32, "tokens")
    cdef int64_t n_tokens = len(tokens)
    found = np.empty(n_tokens + 1, INT64)  # pages that are never reached cost nothing
    cdef int64_t* places = <int64_t*>data_of(found)
    cdef int64_t place
    cdef int64_t n_found = 0
    with nogil:
        for place in range(n_tokens):
            places[n_found] = place  # no branch: it is overwritten unless it counts
            n_found += (values[place] & flags) != 0
    return found[:n_found]


def select_tokens(
    tokens,  # IN  int32 [n_tokens]
    const int64_t[::1] bounds not None,  # IN  [n_texts + 1]  rising, from 0 to n_tokens
    is_wanted,  # IN  int32 [n_words]  by id: 0 or 1
):
    """Mark the wanted tokens, less any punctuation mark that repeats the one before."""
    cdef TokenRows rows = view_token_rows(
        tokens, np.asarray(bounds[:bounds.shape[0] - 1]), np.asarray(bounds[1:])
    )
    cdef const int32_t* wanted = view_by_id(is_wanted, "is_wanted")
    selected = np.zeros(rows.n_tokens, np.uint8)
    cdef uint8_t* is_selected = <uint8_t*>data_of(selected)
    cdef int64_t row, place
    cdef int32_t token, previous
    with nogil:
        for row in range(rows.n_rows):
            previous = -1
            for place in range(rows.starts[row], rows.ends[row]):
                token = rows.tokens[place]
                is_selected[place] = wanted[id_of(token)] & (
                    (id_of(token) != previous) | ((token & MARK) == 0)
                )
                previous = id_of(token)
    return selected.view(bool)
