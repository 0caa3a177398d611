# The tokenizer: finding the words in a stretch of one text.
#
# A word is a run of LETTER characters, with any JOINER that stands between two of
# them; or one SPACELESS letter with its marks. IGNORED characters do not end it.
#
# Needs: common/platform.pxi, text/unicode.pxi, text/interner.pxi, text/strings.pxi,
#     text/characters.pxi, text/tokens.pxi, text/sentences.pxi
# Provides: WORD_BUFFER_BYTES, WORD_TOO_LONG, LongWord, ScanOutput, Tokenizer,
#     scan_stretch

cdef enum:
    # A word is read to one character past the limit, to see whether it is too long.
    WORD_BUFFER_BYTES = MAX_UTF8_BYTES * (MAX_WORD + 1) + KEY_SLACK
    WORD_TOO_LONG = -1  # in place of a number of tokens


class LongWord(ValueError):
    """A text has a word past the limit. The argument is the text's number or name."""

    def __str__(self):
        return (
            f"text {self.args[0]} has a word of more than {<int>MAX_WORD:,} "
            "characters, which is the limit"
        )


cdef struct ScanOutput:
    # Arrays with an item for each token. Threads write to separate parts of them.
    int32_t* tokens  # with the ids of the thread that found them
    int64_t* start_places  # where each token starts in its text; or NULL
    int64_t* end_places  # where each ends; NULL unless start_places is wanted too


cdef struct Tokenizer:
    # What one thread needs to scan.
    bint lowercase  # whether words are spelled in lower case
    bint marks  # whether punctuation gets tokens
    ScanOutput output  # the same for all threads
    Interner* words  # this thread's own
    uint8_t* spelling  # [WORD_BUFFER_BYTES]  the word that is being read


cdef struct Word:
    int64_t end  # the place after its last character
    int64_t n_bytes  # in its spelling
    int32_t flags  # CAPITAL and ELONGATED, where they apply


cdef inline bint letter_follows(
    const Character* text,  # IN  [limit]
    int64_t limit,
    int64_t place,
) noexcept nogil:
    """Whether the first character after `place` that is not IGNORED is a LETTER."""
    place += 1
    while place < limit and traits_of(text[place]) & IGNORED:
        place += 1
    return place < limit and (traits_of(text[place]) & LETTER) != 0


cdef inline Word read_word(
    const Character* text,  # IN  [length]
    int64_t length,
    int64_t start,
    Entry entry,  # of the character at `start`, a LETTER or a SPACELESS one
    bint lowercase,
    uint8_t* spelling,  # OUT  [WORD_BUFFER_BYTES]
) noexcept nogil:
    """Spell out one word. This loop sees nearly every character of a text."""
    cdef const Entry* table = character_table(lowercase)
    cdef uint32_t traits = traits_in(entry)
    cdef uint32_t continuing = LETTER if traits & LETTER else COMBINING
    cdef int32_t flags = CAPITAL if traits & UPPER else 0
    cdef uint8_t* out = write_spelling(spelling, entry)
    cdef int64_t limit = min(length, start + MAX_WORD + 1)
    cdef int64_t place = start + 1
    while place < limit:
        # An unfilled entry has no traits, so one test passes the usual character.
        entry = table[text[place]]
        if not traits_in(entry) & continuing:
            if entry and not traits_in(entry) & (IGNORED | JOINER):
                break  # the usual end of a word
            entry = entry_for(text[place], lowercase)
            traits = traits_in(entry)
            if traits & TATWEEL:
                flags |= ELONGATED
            elif traits & JOINER:
                if continuing != LETTER or not letter_follows(text, limit, place):
                    break
            elif not traits & (continuing | IGNORED):
                break
        out = write_spelling(out, entry)
        place += 1
    return Word(end=place, n_bytes=out - spelling, flags=flags)


cdef void record_places(
    const ScanOutput* output,  # IN  the arrays of places are written
    int64_t index,  # of the token
    const Character* text,  # IN
    int64_t start,
    int64_t end,
) noexcept nogil:
    """Note where a token starts, and if that is wanted, where it ends."""
    output.start_places[index] = start
    if output.end_places != NULL:
        # A direction mark after a word is no part of it, but a last tatweel is.
        while (traits_of(text[end - 1]) & (IGNORED | TATWEEL)) == IGNORED:
            end -= 1
        output.end_places[index] = end


cdef int64_t scan_stretch(
    const Tokenizer* tokenizer,  # IN  its output, words and spelling are written
    const Character* text,  # IN  [length]  the whole text
    int64_t length,
    int64_t place,  # where to begin: at 0, or right after a word
    int64_t end,
    int64_t index,  # where in the output the first token goes
) noexcept nogil:
    """Write the tokens that start before `end`.

    Return the index after the last of them, or WORD_TOO_LONG.
    """
    cdef bint lowercase = tokenizer.lowercase
    cdef Interner* words = tokenizer.words
    cdef uint8_t* spelling = tokenizer.spelling
    cdef int32_t* tokens = tokenizer.output.tokens
    cdef bint want_places = tokenizer.output.start_places != NULL
    cdef int32_t flags = SENTENCE_START if place == 0 else 0  # for the next word
    cdef int n_line_ends = 0  # since the last word or mark
    cdef Entry entry
    cdef uint32_t traits
    cdef Word word
    cdef int64_t n_bytes
    while place < end:
        entry = entry_for(text[place], lowercase)
        traits = traits_in(entry)
        if traits & (LETTER | SPACELESS):
            word = read_word(text, length, place, entry, lowercase, spelling)
            if word.end - place > MAX_WORD:
                return WORD_TOO_LONG
            if want_places:
                record_places(&tokenizer.output, index, text, place, word.end)
            flags |= word.flags
            tokens[index] = intern_string(words, spelling, word.n_bytes) | flags
            index += 1
            flags = 0
            n_line_ends = 0
            # Most words are followed by a space. Stepping over it here saves a turn.
            place = word.end + (word.end < end and text[word.end] == SPACE)
            continue

        if traits & WHITE_SPACE:
            if ends_line(text, length, place):
                n_line_ends += 1
            # A blank line starts a paragraph, and so a sentence.
            if n_line_ends > 1 or text[place] == <uint32_t>PARAGRAPH_SEPARATOR:
                flags |= SENTENCE_START
        elif not (traits & IGNORED or text[place] == <uint32_t>ZERO_WIDTH_NON_JOINER):
            n_line_ends = 0
            flags |= AFTER_MARK
            if traits & TERMINATOR and ends_sentence(text, length, place):
                flags |= SENTENCE_START
            if tokenizer.marks:
                if want_places:
                    record_places(&tokenizer.output, index, text, place, place + 1)
                n_bytes = write_spelling(spelling, entry) - spelling
                tokens[index] = intern_string(words, spelling, n_bytes) | MARK
                index += 1
        place += 1
    return index
