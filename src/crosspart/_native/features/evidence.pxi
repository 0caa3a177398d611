# Splitting the difference between two authors' scores among the words of one text.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/tokens.pxi
# Provides: nothing


def share_among_words(
    const double[::1] by_marker not None,  # IN  [n_markers]
    const int64_t[::1] bounds not None,  # IN  [n_words + 1]  as `list_markers` gives
    const int32_t[::1] markers not None,  # IN  [bounds[n_words] + 1]  and these
    const int32_t[::1] ids not None,  # IN  [n_distinct]  the text's words
    const int64_t[::1] counts not None,  # IN  [n_distinct]  their uses
):
    """Share each marker's value among the words that have it, by their uses."""
    cdef double[::1] uses = np.zeros(by_marker.shape[0])
    by_word = np.zeros(ids.shape[0])
    cdef double[::1] values = by_word
    cdef int64_t word, i
    cdef double total
    with nogil:
        for word in range(ids.shape[0]):
            for i in range(bounds[ids[word]], bounds[ids[word] + 1]):
                uses[markers[i]] += counts[word]
        for i in range(uses.shape[0]):  # it now holds the value of one use
            uses[i] = by_marker[i] / max(uses[i], 1.0)
        for word in range(ids.shape[0]):
            total = 0
            for i in range(bounds[ids[word]], bounds[ids[word] + 1]):
                total += uses[markers[i]]
            values[word] = total * counts[word]
    return by_word


def weigh_words(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_chunks]  of one text
    ends,  # IN  int64 [n_chunks]
    const double[::1] chunk_weights not None,  # IN  [n_chunks]
    int32_t[::1] place_of not None,  # SCRATCH  [n_words]  -1 before and after
):
    """List a text's words: ids, uses, and the weight of the chunks that have each."""
    cdef TokenRows rows = view_token_rows(tokens, starts, ends)
    room = min(int(ends[rows.n_rows - 1] - starts[0]), place_of.shape[0])
    ids, counts, presence = np.empty(room, INT32), np.zeros(room, INT64), np.zeros(room)
    last_chunks = np.zeros(room, INT64)  # each counted from 1
    cdef int32_t* id_at = <int32_t*>data_of(ids)
    cdef int64_t* count_at = <int64_t*>data_of(counts)
    cdef double* presence_at = <double*>data_of(presence)
    cdef int64_t* last_chunk_at = <int64_t*>data_of(last_chunks)
    cdef int64_t chunk, i
    cdef int32_t id, place
    cdef int32_t n_found = 0
    with nogil:
        for chunk in range(rows.n_rows):
            for i in range(rows.starts[chunk], rows.ends[chunk]):
                id = id_of(rows.tokens[i])
                if place_of[id] < 0:
                    place_of[id], id_at[n_found] = n_found, id
                    n_found += 1
                place = place_of[id]
                count_at[place] += 1
                presence_at[place] += chunk_weights[chunk] * (
                    last_chunk_at[place] <= chunk
                )
                last_chunk_at[place] = chunk + 1
        for place in range(n_found):
            place_of[id_at[place]] = -1
    return ids[:n_found], counts[:n_found], presence[:n_found]


def highest_places(const double[::1] values not None, double sign, int64_t most):
    """Return the places of the most positive of `sign` times the values, best first."""
    found = np.empty(most + 1, INT64)
    cdef int64_t* places = <int64_t*>data_of(found)
    cdef int64_t n_found = 0
    cdef int64_t place, rank
    cdef double least = 0
    for place in range(values.shape[0]):
        if sign * values[place] > least:
            rank = n_found
            while rank > 0 and sign * values[places[rank - 1]] < sign * values[place]:
                places[rank] = places[rank - 1]
                rank -= 1
            places[rank] = place
            n_found = min(n_found + 1, most)
            if n_found == most > 0:
                least = sign * values[places[most - 1]]
    return found[:n_found]
