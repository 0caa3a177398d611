# N-grams of characters. A row is a text, with each run of white space as one space.
#
# Needs: common/platform.pxi, text/unicode.pxi, text/lexicon.pxi, text/strings.pxi,
#     text/normal_form.pxi, text/characters.pxi, text/words.pxi, text/counting.pxi,
#     text/ngrams.pxi
# Provides: nothing

cdef enum:
    PADDING_SPACES = 2  # with `within_words`, one at each end of a text
    # `unicodedata` grows its buffer ten places at a time, which is quadratic wherever
    # realloc copies. So it is given a long text in parts of about this many characters.
    NORMALISED_AT_ONCE = 2000


cdef struct CharacterNgramJob:
    const Text* texts  # [n_rows]
    bint lowercase  # whether to spell in lower case
    bint within_words  # whether n-grams stay within one word and the spaces around it
    NgramThread* threads  # [n_threads]
    int64_t long_word_text  # the number of any text with too long a word, or -1


cdef struct SpelledText:
    # What was learnt of a text while it was spelled out.
    int64_t n_units  # the characters that were written
    int64_t longest_contextual_run  # the most CONTEXTUAL characters in a row
    bint failed  # memory ran out, and nothing was written


cdef SpelledText spell_characters(
    const CharacterNgramJob* job,  # IN
    NgramThread* own,  # IN/OUT  its spelling and unit_starts are written
    const Character* text,  # IN  [length]
    int64_t length,
) noexcept nogil:
    """Spell out a text a character at a time."""
    cdef int64_t most_bytes = MAX_UTF8_BYTES * length + PADDING_SPACES
    if not reserve_spelling(own, most_bytes, length + PADDING_SPACES):
        return SpelledText(n_units=0, longest_contextual_run=0, failed=True)
    cdef bint lowercase = job.lowercase
    cdef uint8_t* spelling = own.spelling
    cdef int64_t* unit_starts = own.unit_starts
    cdef uint8_t* out = spelling
    cdef int64_t n_units = 0
    cdef uint32_t after_space = 0  # WHITE_SPACE if the last unit is a space
    if job.within_words:
        unit_starts[0] = 0
        out[0] = SPACE
        out += 1
        n_units = 1
        after_space = WHITE_SPACE

    cdef int64_t run = 0
    cdef int64_t longest_run = 0
    cdef int64_t place
    cdef Entry entry
    cdef uint32_t traits
    cdef bint is_kept
    for place in range(length):
        entry = entry_for(text[place], lowercase)
        traits = traits_in(entry)
        if traits & IGNORED:
            continue
        run = run + 1 if traits & CONTEXTUAL else 0
        longest_run = max(longest_run, run)
        # No branch: a second space is written as an entry of zeros, which has no bytes.
        is_kept = not (traits & after_space)
        unit_starts[n_units] = out - spelling
        out = write_spelling(out, entry * is_kept)
        n_units += is_kept
        after_space = traits & WHITE_SPACE

    if job.within_words and not after_space:
        unit_starts[n_units] = out - spelling
        out[0] = SPACE
        out += 1
        n_units += 1
    unit_starts[n_units] = out - spelling
    return SpelledText(
        n_units=n_units, longest_contextual_run=longest_run, failed=False
    )


cdef SpelledText spell_text(
    const CharacterNgramJob* job,  # IN
    NgramThread* own,  # IN/OUT  its spelling and unit_starts are written
    const Text* text,  # IN
) noexcept nogil:
    """Call the version of `spell_characters` that suits the text's width."""
    if text.width == 1:
        return spell_characters(job, own, <const uint8_t*>text.data, text.length)
    if text.width == 2:
        return spell_characters(job, own, <const uint16_t*>text.data, text.length)
    return spell_characters(job, own, <const uint32_t*>text.data, text.length)


cdef str normalise_long_text(str text, bint lowercase):
    """Normalise a text in parts, cut at spaces or else between plain characters."""
    cdef Py_ssize_t length = len(text)
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t earliest, end
    cdef list parts = []
    while start < length:
        earliest = start + NORMALISED_AT_ONCE
        end = text.find(" ", earliest, earliest + MAX_WORD)
        if end < 0:
            end = min(earliest + MAX_WORD, length)
            while end < length and traits_of(<Py_UCS4>text[end]) & CONTEXTUAL:
                end += 1
        parts.append(normalise(text[start:end], lowercase))
        start = end
    return "".join(parts)


cdef SpelledText respell_normalised(
    const CharacterNgramJob* job,  # IN
    NgramThread* own,  # IN/OUT  its spelling and unit_starts are read and rewritten
    int64_t n_units,
) noexcept with gil:
    """Put a spelled-out text through `unicodedata`, and spell out the result."""
    cdef Text text
    cdef SpelledText spelled
    try:
        rough = (<const char*>own.spelling)[:own.unit_starts[n_units]].decode("utf-8")
        normal = normalise_long_text(rough, job.lowercase)
        text = view_text(normal)
    except BaseException:
        # Only a want of memory can get here, and a kernel cannot raise.
        return SpelledText(n_units=0, longest_contextual_run=0, failed=True)
    with nogil:
        spelled = spell_text(job, own, &text)
    return spelled


cdef inline void count_within_words(
    NgramThread* own,  # IN/OUT
    Tally* counts,  # IN/OUT
    int64_t n_units,
) noexcept nogil:
    """Tally the n-grams of each word of the spelled-out text, with its two spaces."""
    cdef int64_t first = 0  # the space before the word
    cdef int64_t last, n_padded
    for last in range(1, n_units):
        if own.spelling[own.unit_starts[last]] != SPACE:
            continue
        n_padded = last + 1 - first
        if n_padded >= own.shortest:
            count_ngrams(own, counts, own.unit_starts + first, n_padded)
        else:
            # CountVectorizer too counts a short word once.
            count_whole(own, counts, own.unit_starts + first, n_padded)
        if counts.failed:
            return
        first = last


cdef void count_character_ngram_row(
    void* shared,  # IN/OUT  a CharacterNgramJob
    int64_t row,
    Tally* counts,  # IN/OUT
    int thread,
) noexcept nogil:
    """Spell out one text, and tally its n-grams."""
    cdef CharacterNgramJob* job = <CharacterNgramJob*>shared
    cdef NgramThread* own = job.threads + thread
    cdef SpelledText spelled = spell_text(job, own, job.texts + row)
    if spelled.longest_contextual_run > MAX_WORD:
        job.long_word_text = row
        return
    if spelled.longest_contextual_run > 0:
        spelled = respell_normalised(job, own, spelled.n_units)
    if spelled.failed:
        counts.failed = True
    elif job.within_words:
        count_within_words(own, counts, spelled.n_units)
    else:
        count_ngrams(own, counts, own.unit_starts, spelled.n_units)


def count_character_ngrams(
    strings,
    bint lowercase,
    bint within_words,
    int shortest,
    int longest,
    Lexicon vocabulary,
    bint binary,
    int n_threads,
):
    """Count the n-grams of from `shortest` to `longest` characters in each text.

    With `within_words`, they are those of each word with a space on either side; a word
    is then whatever lies between spaces. Return a CSR (data, indices, indptr) and the
    vocabulary. If that is None, it is every n-gram found, in code-point order.
    """
    cdef Texts texts = Texts(strings)
    cdef RowCounter rows = RowCounter(texts.n_texts)
    cdef int64_t row
    for row in range(texts.n_texts):
        rows.row_work[row] = texts.views[row].length
    rows.plan(n_threads)
    cdef NgramCounter counter = NgramCounter(rows, shortest, longest, gap=0)
    cdef CharacterNgramJob job = CharacterNgramJob(
        texts=texts.views,
        lowercase=lowercase,
        within_words=within_words,
        threads=counter.threads,
        long_word_text=-1,
    )
    rows.count(count_character_ngram_row, &job)
    check_characters()
    if job.long_word_text >= 0:
        raise LongWord(job.long_word_text)
    return counter.finish(vocabulary, binary)
