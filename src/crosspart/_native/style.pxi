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


def find_affixes(Lexicon words not None, int longest, Lexicon known):
    """Each word's beginnings ("un-") and endings ("-ly") of up to `longest` characters, as ids or -1.

    Without `known` they are numbered anew, and that lexicon is returned too. An affix leaves two characters.
    """
    cdef Lexicon affixes = Lexicon() if known is None else known
    found = np.full((words.table.size, 2 * longest), -1, np.int32)
    cdef int32_t[:, ::1] ids = found
    cdef uint8_t[64] buffer
    cdef const uint8_t* word
    cdef int64_t id, length, n_characters, i, head, tail, size
    cdef int n, side
    cdef bint learn = known is None
    if not 1 <= longest <= 8:
        raise ValueError("an affix has from 1 to 8 characters")
    with nogil:
        for id in range(words.table.size):
            word, n_characters = string_of(&words.table, id, &length), 0
            for i in range(length):
                n_characters += word[i] & 0xC0 != 0x80
            head, tail = 0, length
            for n in range(min(<int64_t>longest, n_characters - 2)):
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
                    if learn:
                        ids[id, 2 * n + side] = intern(&affixes.table, buffer, size + 1)
                    else:
                        ids[id, 2 * n + side] = <int32_t>slot_for(&affixes.table, buffer, size + 1)[0] - 1
    affixes.check()
    return found, affixes
