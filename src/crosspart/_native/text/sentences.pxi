# Where sentences and lines end. These rules know no language's abbreviations.
#
# Needs: common/platform.pxi, text/unicode.pxi, text/strings.pxi, text/characters.pxi
# Provides: ends_sentence, ends_line

cdef enum:
    # How far past a full stop to look for what follows it. Any small number would do;
    # it keeps a long run of spaces or brackets from being read twice.
    LOOKAHEAD = 16


cdef inline bint has_trait(
    const Character* text,  # IN  [length]
    int64_t length,
    int64_t place,
    uint32_t traits,
) noexcept nogil:
    """Whether there is a character at `place`, with any of these traits."""
    return 0 <= place < length and (traits_of(text[place]) & traits) != 0


cdef bint ends_sentence(
    const Character* text,  # IN  [length]
    int64_t length,
    int64_t place,  # of a TERMINATOR
) noexcept nogil:
    """Whether a sentence ends here. Only a plain full stop can have another use."""
    if text[place] != FULL_STOP:
        return True
    cdef int64_t limit = min(length, place + LOOKAHEAD)
    cdef int64_t after = place + 1
    while after < limit and traits_of(text[after]) & (CLOSER | IGNORED):
        after += 1

    # Inside a number or an address, as in "3.50"; or not the last of several stops.
    if has_trait(text, length, after, LETTER | TERMINATOR):
        return False
    # After an initial, as in "J. Smith".
    if has_trait(text, length, place - 1, UPPER):
        if not has_trait(text, length, place - 2, LETTER):
            return False

    while after < limit and traits_of(text[after]) & (WHITE_SPACE | IGNORED):
        after += 1
    # A small letter follows an abbreviation, as in "e.g. today". But texts that are
    # wholly in lower case have sentences too, so only a word of one or two letters
    # is taken for an abbreviation.
    if place >= 2 and has_trait(text, length, after, LOWER):
        if not has_trait(text, length, place - 2, LETTER):
            return False
        return place == 2 or has_trait(text, length, place - 3, LETTER)
    return True


cdef inline bint ends_line(
    const Character* text,  # IN  [length]
    int64_t length,
    int64_t place,
) noexcept nogil:
    """Whether a line ends here: at a line feed, or a carriage return without one."""
    if text[place] != CARRIAGE_RETURN:
        return text[place] == LINE_FEED
    cdef int64_t after = place + 1
    # A file that was converted twice has two carriage returns before each line feed.
    if after < length and text[after] == CARRIAGE_RETURN:
        after += 1
    return not (after < length and text[after] == LINE_FEED)
