# Finishing the normal form of words that have CONTEXTUAL characters.
#
# The tokenizer spells such characters as they stand. Each distinct word that has one is
# normalised here, once, after which it may prove to be the same as another word.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/unicode.pxi, text/interner.pxi,
#     text/lexicon.pxi, text/normal_form.pxi, text/characters.pxi
# Provides: normalise_words


cdef bint is_contextual_word(
    const Interner* table,  # IN
    int64_t id,
) noexcept nogil:
    """Whether a string is a word, not punctuation, and has a CONTEXTUAL character."""
    if is_short_ascii(table, id):
        return False
    cdef int64_t length
    cdef const uint8_t* data = string_of(table, id, &length)
    cdef int64_t place = 0
    cdef uint32_t traits = 0
    while place < length:
        traits |= traits_of(read_code_point(data, &place))
    return (traits & CONTEXTUAL) != 0 and (traits & (LETTER | SPACELESS)) != 0


cdef tuple normalise_words(Lexicon words, bint lowercase, bint ordered):
    """Return a lexicon of normal words, and the new id of each old id.

    In place of the new ids, None means that none has changed. With `ordered`, the
    lexicon is sorted and has no unused spellings. `words` may be added to.
    """
    cdef int64_t id
    cdef list contextual = [
        id for id in range(words.table.size) if is_contextual_word(&words.table, id)
    ]
    if not contextual:
        return words.in_order() if ordered else (words, None)

    normal_id = np.arange(words.table.size, dtype=INT32)
    normal_id[contextual] = [
        words.add(normalise(decode(&words.table, id), lowercase)) for id in contextual
    ]
    if not ordered:
        return words, normal_id

    is_used = np.zeros(words.table.size, bool)
    is_used[normal_id] = True
    id_among_used = np.cumsum(is_used) - 1
    lexicon, sorted_id = words.take(np.flatnonzero(is_used)).in_order()
    return lexicon, sorted_id[id_among_used[normal_id]]
