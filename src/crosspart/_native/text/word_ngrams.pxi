# N-grams of words. A row is spelled out with one space after each word.
#
# Needs: common/platform.pxi, text/unicode.pxi, text/interner.pxi, text/lexicon.pxi,
#     text/tokens.pxi, text/counting.pxi, text/ngrams.pxi
# Provides: nothing

cdef enum:
    WORD_NGRAM_WORK = 4  # for each token; a rough figure, used only to size the batches


cdef struct WordNgramJob:
    TokenRows rows  # what to count
    const Interner* words  # the spelling of each id
    const int32_t* kept  # [n_words]  by id; -1 for a word that is passed over
    NgramThread* threads  # [n_threads]


cdef void count_word_ngram_row(
    void* shared,  # IN/OUT  a WordNgramJob; only its `threads` are written
    int64_t row,
    Tally* counts,  # IN/OUT
    int thread,
) noexcept nogil:
    """Spell out one row's words, and tally their n-grams."""
    cdef WordNgramJob job = (<WordNgramJob*>shared)[0]
    cdef NgramThread* own = job.threads + thread
    cdef int64_t n_bytes = 0
    cdef int64_t n_words = 0
    cdef int64_t place, length
    cdef int32_t id
    cdef const uint8_t* word
    for place in range(job.rows.starts[row], job.rows.ends[row]):
        id = id_of(job.rows.tokens[place])
        if job.kept[id] < 0:
            continue
        word = string_of(job.words, id, &length)
        if not reserve_spelling(own, n_bytes + length + 1, n_words + 1):
            counts.failed = True
            return
        # A copy of fixed size needs no call, and both sides have the slack for it.
        if length <= KEY_BYTES:
            memcpy(own.spelling + n_bytes, word, KEY_BYTES)
        else:
            memcpy(own.spelling + n_bytes, word, length)
        own.spelling[n_bytes + length] = SPACE
        own.unit_starts[n_words] = n_bytes
        n_bytes += length + 1
        n_words += 1
    if n_words:
        own.unit_starts[n_words] = n_bytes
        count_ngrams(own, counts, own.unit_starts, n_words)


def count_word_ngrams(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_rows]
    ends,  # IN  int64 [n_rows]
    kept,  # IN  int32 [len(words)]
    Lexicon words not None,
    int shortest,
    int longest,
    Lexicon vocabulary,
    bint binary,
    int n_threads,
):
    """Count the n-grams of from `shortest` to `longest` words in each range of tokens.

    Words whose `kept` is -1 are dropped first. Return a CSR (data, indices, indptr) and
    the vocabulary. If that is None, it is every n-gram found, in code-point order.
    """
    cdef WordNgramJob job
    job.rows = view_token_rows(tokens, starts, ends)
    job.words = &words.table
    job.kept = view_by_id(kept, "kept")
    cdef RowCounter rows = counter_for_ranges(
        job.rows.starts, job.rows.ends, job.rows.n_rows, WORD_NGRAM_WORK, n_threads
    )
    cdef NgramCounter counter = NgramCounter(rows, shortest, longest, gap=1)
    job.threads = counter.threads
    rows.count(count_word_ngram_row, &job)
    return counter.finish(vocabulary, binary)
