# Counting style markers, the features of authorship attribution.
#
# A marker is a word or punctuation mark, the beginning or ending of a word, or two
# common words in a row. Each has a column. For pairs, words are put in classes: one for
# each common word, and one for all the others.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/interner.pxi, text/tokens.pxi,
#     text/counting.pxi
# Provides: nothing

cdef enum:
    STYLE_WORK = 4  # for each token; a rough figure, used only to size the batches


cdef inline int32_t marker_of(
    const int32_t[::1] markers,  # IN
    int32_t index,
) noexcept nogil:
    """Return `markers[index]`, or -1 if there is no such item."""
    return markers[index] if 0 <= index < markers.shape[0] else -1


def list_markers(
    const int32_t[::1] column_of not None,  # IN  [n_words]  into word_marker, or -1
    const int32_t[::1] word_marker not None,  # IN  [n_known_words]  a marker, or -1
    const int32_t[:, ::1] affix_ids not None,  # IN  [n_words, n_affixes]  or -1
    const int32_t[::1] affix_marker not None,  # IN  [n_known_affixes]  a marker, or -1
):
    """List the markers that each word of a scan counts for: its own and its affixes'.

    Return `bounds` and `markers`. Word i has `markers[bounds[i]:bounds[i + 1]]`. A last
    0, which belongs to no word, keeps `markers` from being empty.
    """
    cdef int64_t n_words = column_of.shape[0]
    cdef int64_t n_affixes = affix_ids.shape[1]
    bounds = np.zeros(n_words + 1, INT64)
    markers = np.zeros(n_words * (1 + n_affixes) + 1, INT32)
    cdef int64_t[::1] bound_view = bounds
    cdef int32_t[::1] marker_view = markers
    cdef int64_t n_markers = 0
    cdef int64_t word, i
    cdef int32_t marker
    # No branch: each marker is stored, and a -1 is overwritten by the next.
    for word in range(n_words):
        marker = marker_of(word_marker, column_of[word])
        marker_view[n_markers] = marker
        n_markers += marker >= 0
        for i in range(n_affixes):
            marker = marker_of(affix_marker, affix_ids[word, i])
            marker_view[n_markers] = marker
            n_markers += marker >= 0
        bound_view[word + 1] = n_markers
    marker_view[n_markers] = 0
    return bounds, markers[:n_markers + 1]


cdef struct StyleJob:
    TokenRows rows  # what to count
    const int64_t* bounds  # [n_words + 1]  of each word's markers in `columns`
    const int32_t* columns  # the markers of every word, run together
    const int32_t* pair_class  # [n_words]  by id
    const int32_t* pair_column  # [n_classes, n_classes]  a pair's marker, or -1
    int64_t n_classes  # of words in pairs


cdef void count_style_row(
    void* shared,  # IN  a StyleJob
    int64_t row,
    Tally* counts,  # IN/OUT
    int thread,
) noexcept nogil:
    """Tally the markers of one row."""
    cdef StyleJob job = (<StyleJob*>shared)[0]
    cdef Tally local = counts[0]
    cdef int64_t previous_class = -1  # none, at the row's first token
    cdef int64_t this_class, place, id, i
    cdef int32_t column
    for place in range(job.rows.starts[row], job.rows.ends[row]):
        id = id_of(job.rows.tokens[place])
        for i in range(job.bounds[id], job.bounds[id + 1]):
            tally(&local, job.columns[i])
        this_class = job.pair_class[id]
        if previous_class >= 0:
            column = job.pair_column[previous_class * job.n_classes + this_class]
            if column >= 0:
                tally(&local, column)
        previous_class = this_class
    counts.n_touched = local.n_touched


cdef int check_markers(columns, pair_class, pair_column, int64_t n_columns) except -1:
    """Refuse tables that would lead outside an array, as a damaged model's might."""
    n_classes = pair_column.shape[0]
    if not (
        pair_column.shape[1] == n_classes
        and pair_class.max(initial=0) < n_classes
        and np.min(columns) >= 0
        and max(np.max(columns), np.max(pair_column)) < n_columns <= MAX_STRINGS
    ):
        raise ValueError("the model's habits are out of range")
    return 0


def count_style(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_rows]
    ends,  # IN  int64 [n_rows]
    const int64_t[::1] bounds not None,  # IN  [n_words + 1]
    const int32_t[::1] columns not None,  # IN  [bounds[n_words] + 1]
    pair_class,  # IN  int32 [n_words]  by id
    const int32_t[:, ::1] pair_column not None,  # IN  [n_classes, n_classes]
    int64_t n_columns,
    int n_threads,
):
    """Count the markers in each range of tokens, as a CSR (data, indices, indptr).

    `bounds` and `columns` are what `list_markers` returns. `pair_column` gives the
    marker, or -1, for a word of each class followed by a word of each class.
    """
    cdef StyleJob job
    job.rows = view_token_rows(tokens, starts, ends)
    job.pair_class = view_by_id(pair_class, "pair_class")
    check_markers(columns, pair_class, pair_column, n_columns)
    job.bounds = &bounds[0]
    job.columns = &columns[0]
    job.pair_column = &pair_column[0, 0]
    job.n_classes = pair_column.shape[0]
    cdef RowCounter counter = counter_for_ranges(
        job.rows.starts, job.rows.ends, job.rows.n_rows, STYLE_WORK, n_threads
    )
    counter.expect_all(n_columns)
    counter.count(count_style_row, &job)
    return counter.to_csr(binary=False)
