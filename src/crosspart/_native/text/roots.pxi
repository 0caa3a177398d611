# The cheapest way to read an Arabic word as prefix, pattern and suffix around a root.
#
# crosspart.text.khoja has the grammar and the costs. Here a letter is a code from 1 to
# 63, and a few of them are *packed* into one integer, the first in the lowest bits.
#
# Needs: common/platform.pxi
# Provides: nothing

cdef enum:
    LETTER_BITS = 6
    LETTER_MASK = (1 << LETTER_BITS) - 1
    MOST_PACKED = 10  # letters in one integer
    LONGEST_STEMMED = 24  # letters; no affixes and pattern make up a longer word
    NOT_A_LETTER = 255  # in place of a code; 0 is for a sign that is passed over

cdef enum:  # the columns of an affix
    AFFIX_LENGTH
    AFFIX_LETTERS
    AFFIX_COST
    # Of a prefix: 1 if it has the article. Of a suffix: its further cost after that.
    AFFIX_ARTICLE

cdef enum:  # the columns of a pattern
    PATTERN_MASK  # has the bits of its own letters; the others are the root's
    PATTERN_LETTERS
    PATTERN_COST


cdef inline int64_t pack_letters(
    const uint8_t* letters,  # IN  [length]
    int64_t length,
) noexcept nogil:
    cdef int64_t packed = 0
    cdef int64_t i
    for i in range(length):
        packed |= <int64_t>letters[i] << (LETTER_BITS * i)
    return packed


cdef inline int64_t radicals_of(
    const uint8_t* stem,  # IN  [length]
    int64_t length,
    int64_t mask,
) noexcept nogil:
    """Pack the letters that a pattern leaves to the root."""
    cdef int64_t packed = 0
    cdef int64_t i
    for i in reversed(range(length)):
        if not (mask >> (LETTER_BITS * i)) & LETTER_MASK:
            packed = (packed << LETTER_BITS) | stem[i]
    return packed


cdef class RootFinder:
    """A function from a word to its root, or to itself if none is found."""

    cdef const uint8_t[::1] codes  # by code point
    cdef const int64_t[:, ::1] prefixes
    cdef const int64_t[:, ::1] suffixes
    cdef const int64_t[:, ::1] patterns  # shortest first
    cdef const int64_t[::1] first_pattern  # [MOST_PACKED + 2]  of each length
    cdef const int64_t[::1] opening_costs  # [LETTER_MASK + 1]  if a radical is first
    # From packed radicals to (cost, root): for a bare stem, and for one in a pattern.
    cdef tuple readings
    cdef frozenset stop_words  # packed
    cdef tuple arguments  # for making a copy

    def __init__(
        self, codes, prefixes, suffixes, patterns, first_pattern, opening_costs,
        tuple readings not None, frozenset stop_words not None,
    ):
        self.codes, self.prefixes, self.suffixes = codes, prefixes, suffixes
        self.patterns, self.first_pattern = patterns, first_pattern
        self.opening_costs = opening_costs
        self.readings, self.stop_words = readings, stop_words
        self.arguments = (
            codes, prefixes, suffixes, patterns, first_pattern, opening_costs,
            readings, stop_words,
        )

    def __reduce__(self):
        return RootFinder, self.arguments

    cdef tuple read_stem(
        self,
        const uint8_t* stem,  # IN  [length]
        int64_t length,
        int64_t affix_cost,
        tuple best,
    ):
        """Return the cheaper of `best` and the stem's best (cost, root)."""
        cdef int64_t packed = pack_letters(stem, length)
        cdef int64_t row, mask, cost
        for row in range(self.first_pattern[length], self.first_pattern[length + 1]):
            mask = self.patterns[row, PATTERN_MASK]
            if packed & mask != self.patterns[row, PATTERN_LETTERS]:
                continue
            reading = self.readings[mask != 0].get(radicals_of(stem, length, mask))
            if reading is None:
                continue
            cost = affix_cost + self.patterns[row, PATTERN_COST] + <int64_t>reading[0]
            if not mask & LETTER_MASK:
                cost += self.opening_costs[stem[0]]
            if best is None or cost < <int64_t>best[0]:
                best = (cost, reading[1])
        return best

    def __call__(self, str word not None):
        cdef uint8_t[LONGEST_STEMMED] letters
        cdef int64_t length = 0
        cdef Py_UCS4 character
        for character in word:
            if <int64_t>character >= self.codes.shape[0] or length == LONGEST_STEMMED:
                return word
            letters[length] = self.codes[<int64_t>character]
            if letters[length] == NOT_A_LETTER:
                return word
            length += letters[length] != 0
        if length <= MOST_PACKED and pack_letters(letters, length) in self.stop_words:
            return word

        # The first and the last letters, packed, for each number of them.
        cdef int64_t[MOST_PACKED + 1] heads
        cdef int64_t[MOST_PACKED + 1] tails
        cdef int64_t n, prefix, suffix, start, end, cost
        for n in range(MOST_PACKED + 1):
            heads[n] = pack_letters(letters, n) if n < length else -1
            tails[n] = pack_letters(letters + length - n, n) if n < length else -1
        cdef tuple best = None
        for prefix in range(self.prefixes.shape[0]):
            start = self.prefixes[prefix, AFFIX_LENGTH]
            if heads[start] != self.prefixes[prefix, AFFIX_LETTERS]:
                continue
            for suffix in range(self.suffixes.shape[0]):
                n = self.suffixes[suffix, AFFIX_LENGTH]
                end = length - n
                if tails[n] != self.suffixes[suffix, AFFIX_LETTERS]:
                    continue
                if not 0 < end - start <= MOST_PACKED:
                    continue
                cost = self.prefixes[prefix, AFFIX_COST]
                cost += self.suffixes[suffix, AFFIX_COST]
                if self.prefixes[prefix, AFFIX_ARTICLE]:
                    cost += self.suffixes[suffix, AFFIX_ARTICLE]
                best = self.read_stem(letters + start, end - start, cost, best)
        return word if best is None else best[1]
