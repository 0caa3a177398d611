# Splitting the difference between two authors' scores among the words of a text.
#
# A word's *value* is what it adds by being present, and its share, by its uses, of what
# each of its markers adds. A marker that is a pair of words keeps its own value.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/tokens.pxi
# Provides: nothing

cdef enum:
    NO_ITEM = -1  # an *item* is a word's id, or the number of words plus a pair's


cdef inline void keep_strongest(
    int32_t* items,  # IN/OUT  [most]  strongest first, and then NO_ITEM
    double* strengths,  # IN/OUT  [most]  zeros for NO_ITEM
    int64_t most,
    int32_t item,
    double strength,
) noexcept nogil:
    """Put an item in its place on a short list, if it has one."""
    cdef int64_t rank = most - 1
    if not strength > strengths[rank]:
        return
    while rank > 0 and strengths[rank - 1] < strength:
        items[rank], strengths[rank] = items[rank - 1], strengths[rank - 1]
        rank -= 1
    items[rank], strengths[rank] = item, strength


cdef class Explainer:
    """Some chunks with their words and markers, and the scratch for one text."""

    cdef TokenRows chunks
    cdef object arrays  # that `chunks` points into
    cdef const double[::1] chunk_shares  # [n_chunks]  of its text's words
    cdef const double[::1] word_shares  # [n_chunks]  that over its distinct words
    cdef const float[::1] profile  # the chunks' profiles, as a CSR matrix
    cdef const int32_t[::1] profile_markers
    cdef const int64_t[::1] profile_bounds
    cdef const int32_t[::1] column_of  # [n_words]  in the word weights, or -1
    cdef const int64_t[::1] bounds  # [n_words + 1]  as `list_markers` gives
    cdef const int32_t[::1] markers  # and these
    cdef const int32_t[::1] pairs  # [n_pairs]  the marker of each

    cdef int32_t[::1] found  # [n_words + 1]  the text's distinct words
    cdef int64_t n_found
    cdef int32_t[::1] uses  # [n_words]  zeros between texts
    cdef int32_t[::1] last_chunk  # [n_words]  that had the word, counted from 1
    cdef double[::1] presence  # [n_words]  zeros between texts
    cdef double[::1] text_profile  # [n_markers]
    cdef double[::1] marker_values  # [n_markers]
    cdef int32_t[::1] marker_uses  # [n_markers]

    def __init__(
        self, tokens, starts, ends, chunk_shares, word_shares, profile,
        column_of, bounds, markers, pairs,
    ):
        self.arrays = tokens, starts, ends
        self.chunks = view_token_rows(tokens, starts, ends)
        self.chunk_shares, self.word_shares = chunk_shares, word_shares
        self.profile = profile.data
        self.profile_markers = profile.indices.astype(INT32, copy=False)
        self.profile_bounds = profile.indptr.astype(INT64)
        self.column_of, self.bounds, self.markers = column_of, bounds, markers
        self.pairs = pairs
        n_words, n_markers = len(column_of), profile.shape[1]
        self.found, self.uses, self.last_chunk = np.zeros((3, n_words + 1), INT32)
        self.presence = np.zeros(n_words)
        self.text_profile, self.marker_values = np.zeros((2, n_markers))
        self.marker_uses = np.zeros(n_markers, INT32)

    cdef void count_text(self, int64_t first_chunk, int64_t end_chunk) noexcept nogil:
        """Add up the words, the profile and the markers' uses of some chunks."""
        cdef int64_t chunk, place, i
        cdef int32_t id
        cdef double share
        self.n_found = 0
        self.text_profile[:] = 0
        self.marker_uses[:] = 0
        for chunk in range(first_chunk, end_chunk):
            share = self.word_shares[chunk]
            for place in range(self.chunks.starts[chunk], self.chunks.ends[chunk]):
                # No branch: a word that was seen before is written over.
                id = self.found[self.n_found] = id_of(self.chunks.tokens[place])
                self.n_found += self.uses[id] == 0
                self.uses[id] += 1
                self.presence[id] += share * (self.last_chunk[id] != chunk + 1)
                self.last_chunk[id] = <int32_t>(chunk + 1)
            share = self.chunk_shares[chunk]
            for i in range(self.profile_bounds[chunk], self.profile_bounds[chunk + 1]):
                self.text_profile[self.profile_markers[i]] += share * self.profile[i]
        for place in range(self.n_found):
            id = self.found[place]
            for i in range(self.bounds[id], self.bounds[id + 1]):
                self.marker_uses[self.markers[i]] += self.uses[id]

    cdef inline double marker_share(self, int32_t id) noexcept nogil:
        """Return a word's share of the values of its markers."""
        cdef double total = 0
        cdef int64_t i
        cdef int32_t marker
        for i in range(self.bounds[id], self.bounds[id + 1]):
            marker = self.markers[i]
            total += self.marker_values[marker] / self.marker_uses[marker]
        return total * self.uses[id]

    def explain(
        self,
        const int64_t[:, ::1] contests not None,  # IN  [n_texts, 4]
        const double[:, :] word_weights not None,  # IN  [n_authors, n_columns]
        const double[:, ::1] marker_weights not None,  # IN  [n_authors, n_markers]
        const double[::1] centre not None,  # IN  [n_markers]
        double word_scale,
        double marker_scale,
        int64_t most,
    ):
        """List the strongest items of each text for one author, and for another.

        A contest is a text's first chunk, the one after its last, and the two authors.
        Return the items and their strengths, each as [n_texts, 2, most].
        """
        cdef int64_t n_markers = self.text_profile.shape[0]
        if marker_weights.shape[1] != n_markers or centre.shape[0] != n_markers:
            raise ValueError("the model's weights do not match its markers")
        all_items = np.full((contests.shape[0], 2, most), NO_ITEM, INT32)
        all_strengths = np.zeros(all_items.shape)
        cdef int32_t[:, :, ::1] items = all_items
        cdef double[:, :, ::1] strengths = all_strengths
        cdef int64_t text, first, second, i
        cdef int32_t item, column
        cdef double value
        with nogil:
            for text in range(contests.shape[0]):
                self.count_text(contests[text, 0], contests[text, 1])
                first, second = contests[text, 2], contests[text, 3]
                for i in range(n_markers):
                    value = marker_weights[first, i] - marker_weights[second, i]
                    value *= self.text_profile[i] - centre[i]
                    self.marker_values[i] = marker_scale * value
                for i in range(self.n_found + self.pairs.shape[0]):
                    if i < self.n_found:
                        item = self.found[i]
                        value = self.marker_share(item)
                        column = self.column_of[item]
                        if column >= 0:
                            value += word_scale * self.presence[item] * (
                                word_weights[first, column]
                                - word_weights[second, column]
                            )
                        self.uses[item] = self.last_chunk[item] = 0
                        self.presence[item] = 0
                    else:
                        item = <int32_t>(self.column_of.shape[0] + i - self.n_found)
                        column = self.pairs[i - self.n_found]
                        value = self.marker_values[column]
                        value *= self.text_profile[column] > 0
                    keep_strongest(
                        &items[text, 0, 0], &strengths[text, 0, 0], most, item, value
                    )
                    keep_strongest(
                        &items[text, 1, 0], &strengths[text, 1, 0], most, item, -value
                    )
        return all_items, all_strengths
