# The style features of authorship attribution: words, their beginnings and endings, and pairs of common words.

cdef struct Style:
    Stream stream         # `column_of` gives each word's class in a pair
    const int64_t* bounds  # a word's columns are columns[bounds[id]:bounds[id + 1]]
    const int32_t* columns
    const int32_t* pair_column
    int64_t n_classes


cdef void count_style_row(void* job, int64_t row, Counter* counter) noexcept nogil:
    cdef Style style = (<Style*>job)[0]
    cdef Counter local = counter[0]
    cdef int64_t place, i, id, last = -1
    cdef int32_t column
    for place in range(style.stream.starts[row], style.stream.ends[row]):
        id = style.stream.tokens[place] & ID_MASK
        for i in range(style.bounds[id], style.bounds[id + 1]):
            tally(&local, style.columns[i])
        column = style.pair_column[last * style.n_classes + style.stream.column_of[id]] if last >= 0 else -1
        if column >= 0:
            tally(&local, column)
        last = style.stream.column_of[id]
    counter.n_touched = local.n_touched


def count_style(tokens, starts, ends, const int64_t[::1] bounds not None, const int32_t[::1] columns not None,
                pair_class, const int32_t[:, ::1] pair_column not None, int64_t n_columns, int n_threads):
    cdef Style style = Style(view_stream(tokens, starts, ends, pair_class), &bounds[0], &columns[0],
                             &pair_column[0, 0], pair_column.shape[0])
    if not (pair_column.shape[0] == pair_column.shape[1] > pair_class.max(initial=0)
            and 0 <= np.min(columns) <= max(np.max(columns), np.max(pair_column)) < n_columns <= MAX_STRINGS):
        raise ValueError("the model's habits are out of range")
    cdef RowCounter rows = counter_for(&style.stream, 4, n_columns, n_threads)
    rows.clear(NULL, 0)
    rows.count(count_style_row, &style)
    return rows.to_csr(False)


def to_profile(const int64_t[::1] counts not None, const int32_t[::1] columns not None, offsets, int64_t n_dense):
    """Each row's fourth roots, summing to 1; and the first `n_dense` columns again, as a dense table."""
    cdef const int64_t[::1] bounds = offsets.astype(INT64)
    values, table = np.empty(counts.shape[0], np.float32), np.zeros((len(offsets) - 1, n_dense + 1), np.float32)
    cdef float[::1] roots = values
    cdef float[:, ::1] dense = table
    cdef float[256] small_roots
    cdef int64_t row, i
    cdef double total
    cdef float scale
    with nogil:
        for i in range(256):
            small_roots[i] = sqrtf(sqrtf(i))
        for row in range(dense.shape[0]):
            total = 0
            for i in range(bounds[row], bounds[row + 1]):
                roots[i] = small_roots[counts[i]] if counts[i] < 256 else sqrtf(sqrtf(counts[i]))
                total += roots[i]
            scale = <float>(1 / max(total, 1.0))
            for i in range(bounds[row], bounds[row + 1]):
                roots[i] *= scale
                dense[row, min(<int64_t>columns[i], n_dense)] = roots[i]
    return values, np.ascontiguousarray(table[:, :n_dense])


def list_markers(const int32_t[::1] column_of not None, const int32_t[::1] word_habit not None,
                const int32_t[:, ::1] affix_ids not None, const int32_t[::1] affix_habit not None):
    """The habits of each word and of its affixes, run together, and each word's bounds among them."""
    edges = np.zeros(column_of.shape[0] + 1, INT64)
    habits = np.zeros(column_of.shape[0] * (affix_ids.shape[1] + 1) + 1, INT32)
    cdef int64_t[::1] bounds = edges
    cdef int32_t[::1] found = habits
    cdef int64_t word, i, count = 0
    for word in range(column_of.shape[0]):
        found[count] = word_habit[column_of[word]] if 0 <= column_of[word] < word_habit.shape[0] else -1
        count += found[count] >= 0
        for i in range(affix_ids.shape[1]):
            found[count] = affix_habit[affix_ids[word, i]] if 0 <= affix_ids[word, i] < affix_habit.shape[0] else -1
            count += found[count] >= 0
        bounds[word + 1] = count
    found[count] = 0
    return edges, habits[:count + 1]


cdef enum:
    AFFIX_TASK_WORDS = 4096


cdef struct Affixing:
    const Interner* words
    Interner* affixes
    bint learn
    int longest
    int32_t* ids


cdef void find_some_affixes(void* job, int64_t index, int thread) noexcept nogil:
    cdef Affixing work = (<Affixing*>job)[0]
    cdef uint8_t[64] buffer
    cdef const uint8_t* word
    cdef int32_t* ids
    cdef int64_t id, length, n_characters, i, head, tail, size
    cdef int n, side
    for id in range(index * AFFIX_TASK_WORDS, min((index + 1) * AFFIX_TASK_WORDS, work.words.size)):
        word, n_characters, ids = string_of(work.words, id, &length), 0, work.ids + 2 * work.longest * id
        for i in range(length):
            n_characters += word[i] & 0xC0 != 0x80
        head, tail = 0, length
        for n in range(min(<int64_t>work.longest, n_characters - 2)):
            head, tail = head + 1, tail - 1
            while word[head] & 0xC0 == 0x80:
                head += 1
            while word[tail] & 0xC0 == 0x80:
                tail -= 1
            for side in range(2):
                size = length - tail if side else head
                for i in range(size):
                    buffer[side + i] = word[side * tail + i]
                buffer[0 if side else size] = 45
                if work.learn:
                    ids[2 * n + side] = intern(work.affixes, buffer, size + 1)
                else:
                    ids[2 * n + side] = <int32_t>slot_for(work.affixes, buffer, size + 1)[0] - 1


def find_affixes(Lexicon words not None, int longest, Lexicon known, int n_threads):
    """Each word's beginnings ("un-") and endings ("-ly") of up to `longest` characters, as ids or -1.

    Without `known` they are numbered anew, and that lexicon is returned too. An affix leaves two characters.
    """
    if not 1 <= longest <= 8:
        raise ValueError("an affix has from 1 to 8 characters")
    cdef Lexicon affixes = Lexicon() if known is None else known
    found = np.full((words.table.size, 2 * longest), -1, INT32)
    cdef Affixing work = Affixing(&words.table, &affixes.table, known is None, longest, <int32_t*>data_of(found))
    with nogil:
        run_tasks(find_some_affixes, &work, ceil_div(work.words.size, AFFIX_TASK_WORDS), 1 if work.learn else n_threads)
    affixes.check()
    return found, affixes
