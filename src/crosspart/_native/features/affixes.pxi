# The beginnings and endings of words, spelled as "un-" and "-ly".
#
# Needs: common/platform.pxi, common/arrays.pxi, text/unicode.pxi, text/interner.pxi,
#     text/lexicon.pxi
# Provides: nothing

cdef enum:
    MAX_AFFIX = 8  # characters; a limit lets the buffer be on the stack
    AFFIX_BUFFER_BYTES = MAX_AFFIX * MAX_UTF8_BYTES + 1 + KEY_SLACK  # 1 for the hyphen
    SHORTEST_REMAINDER = 2  # characters; a longer affix would be nearly the word itself
    AFFIX_TASK_WORDS = 4096  # enough that handing out a task costs little beside it


cdef struct AffixJob:
    const Interner* words  # whose affixes are wanted
    Interner* affixes  # written only if `learn`
    bint learn  # whether new affixes are added, which only one thread may do
    int longest  # the most characters in an affix
    int32_t* ids  # [n_words, longest, 2]  a beginning and an ending; -1 on entry


cdef inline int32_t affix_id(
    const AffixJob* job,  # IN  its `affixes` may be added to
    const uint8_t* affix,  # IN  [n_bytes + KEY_SLACK]
    int64_t n_bytes,
) noexcept nogil:
    """Return an affix's id, or -1 if it is unknown and is not to be learnt."""
    if job.learn:
        return intern_string(job.affixes, affix, n_bytes)
    return find_id(job.affixes, affix, n_bytes)


cdef inline void find_word_affixes(
    const AffixJob* job,  # IN  its `affixes` may be added to
    const uint8_t* word,  # IN  [length]  UTF-8
    int64_t length,
    int32_t* ids,  # OUT  [longest, 2]  only as far as the word has affixes
) noexcept nogil:
    """Number one word's affixes, from the shortest up."""
    cdef uint8_t[AFFIX_BUFFER_BYTES] affix
    cdef int64_t most_characters = count_characters(word, length) - SHORTEST_REMAINDER
    cdef int64_t n_first = 0  # the bytes of the beginning
    cdef int64_t n_last = 0  # and of the ending
    cdef int64_t n
    for n in range(min(<int64_t>job.longest, most_characters)):
        n_first += 1
        while continues_character(word[n_first]):
            n_first += 1
        memcpy(affix, word, n_first)
        affix[n_first] = HYPHEN
        ids[2 * n] = affix_id(job, affix, n_first + 1)

        n_last += 1
        while continues_character(word[length - n_last]):
            n_last += 1
        affix[0] = HYPHEN
        memcpy(&affix[1], word + length - n_last, n_last)
        ids[2 * n + 1] = affix_id(job, affix, n_last + 1)


cdef void find_some_affixes(
    void* shared,  # IN/OUT  an AffixJob
    int64_t task,
    int thread,
) noexcept nogil:
    """A task that numbers the affixes of a run of words."""
    cdef AffixJob job = (<AffixJob*>shared)[0]
    cdef int64_t first = task * AFFIX_TASK_WORDS
    cdef int64_t id, length
    cdef const uint8_t* word
    for id in range(first, min(first + AFFIX_TASK_WORDS, job.words.size)):
        word = string_of(job.words, id, &length)
        find_word_affixes(&job, word, length, job.ids + 2 * job.longest * id)


def find_affixes(Lexicon words not None, int longest, Lexicon known, int n_threads):
    """Return the ids of each word's affixes, as [n_words, 2 * longest], and a lexicon.

    A row holds the beginning and the ending of one character, then those of two, and so
    on. An id is -1 if the affix would leave under two characters, or is not `known`.
    If `known` is None, all affixes are numbered in a new lexicon, on one thread.
    """
    if not 1 <= longest <= MAX_AFFIX:
        raise ValueError(f"an affix has from 1 to {<int>MAX_AFFIX} characters")
    cdef Lexicon affixes = known
    if known is None:
        affixes = Lexicon()
        n_threads = 1
    ids = np.full((words.table.size, 2 * longest), -1, INT32)
    cdef AffixJob job = AffixJob(
        words=&words.table,
        affixes=&affixes.table,
        learn=known is None,
        longest=longest,
        ids=<int32_t*>data_of(ids),
    )
    cdef int64_t n_tasks = ceil_div(words.table.size, AFFIX_TASK_WORDS)
    with nogil:
        run_tasks(find_some_affixes, &job, n_tasks, n_threads)
    check_interner(&affixes.table)
    return ids, affixes
