# Hashes of runs of words, by which a passage is recognised in another text.
#
# A *shingle* is SHINGLE_WORDS words in a row, without their punctuation. Only a sample
# is kept, chosen by the hash itself, so two copies of a passage keep the same ones.
# Saved models hold these hashes: no number in this file may change.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/interner.pxi, text/lexicon.pxi,
#     text/tokens.pxi
# Provides: nothing

cdef enum:
    SHINGLE_WORDS = 8  # few phrases so long recur by chance; a power of two
    SAMPLED_ONE_IN = 8

cdef uint64_t FNV_START = 0xCBF29CE484222325ULL
cdef uint64_t FNV_PRIME = 0x100000001B3ULL
cdef uint64_t SHINGLE_BASE = 0x9E3779B97F4A7C15ULL  # odd, with bits in no pattern


cdef struct Shingles:
    uint64_t* hashes  # [room]
    int64_t* starts  # [room]  the place of each one's first token
    int64_t* ends  # [room]  and the place after its last
    int64_t size  # found so far


cdef object hash_words(Lexicon lexicon):
    """Return a hash of each string that does not depend on the others (FNV-1a)."""
    hashes = np.empty(lexicon.table.size, np.uint64)
    cdef uint64_t* values = <uint64_t*>data_of(hashes)
    cdef const uint8_t* word
    cdef uint64_t value
    cdef int64_t id, i, length
    with nogil:
        for id in range(lexicon.table.size):
            word = string_of(&lexicon.table, id, &length)
            value = FNV_START
            for i in range(length):
                value = (value ^ word[i]) * FNV_PRIME
            values[id] = (value ^ (value >> 32)) * SHINGLE_BASE
    return hashes


cdef void sample_shingles(
    const int32_t* tokens,  # IN
    int64_t start,
    int64_t end,
    const uint64_t* word_hashes,  # IN  by id
    Shingles* found,  # IN/OUT  has room for one more than the range's tokens
) noexcept nogil:
    """Add a text's sample, and then the whole text as one more, however short it is."""
    cdef uint64_t[SHINGLE_WORDS] recent  # the last words' hashes, in a ring
    cdef int64_t[SHINGLE_WORDS] places  # and their places
    cdef uint64_t oldest_factor = 1
    cdef uint64_t value = 0, whole = 0
    cdef int64_t size = found.size
    cdef int64_t n_words = 0
    cdef int64_t place, slot
    for slot in range(SHINGLE_WORDS):
        recent[slot], places[slot] = 0, start
        oldest_factor *= SHINGLE_BASE
    for place in range(start, end):
        if tokens[place] & MARK:
            continue
        slot = n_words % SHINGLE_WORDS
        value = value * SHINGLE_BASE - recent[slot] * oldest_factor
        recent[slot], places[slot] = word_hashes[id_of(tokens[place])], place
        value += recent[slot]
        whole = whole * FNV_PRIME + recent[slot]
        n_words += 1
        # No branch: each shingle is stored, and overwritten unless it is sampled.
        found.hashes[size] = value
        found.starts[size] = places[n_words % SHINGLE_WORDS]
        found.ends[size] = place + 1
        size += (value <= ~0ULL // SAMPLED_ONE_IN) & (n_words >= SHINGLE_WORDS)
    found.hashes[size], found.starts[size], found.ends[size] = whole, start, end
    found.size = size + 1


def find_shingles(
    tokens,  # IN  int32 [n_tokens]
    starts,  # IN  int64 [n_texts]
    ends,  # IN  int64 [n_texts]
    Lexicon lexicon not None,
):
    """Sample the shingles of each range of tokens.

    Return their hashes, their first tokens, the places after their last, and the bounds
    of each range's shingles among them.
    """
    cdef TokenRows rows = view_token_rows(tokens, starts, ends)
    word_hashes = hash_words(lexicon)
    cdef const uint64_t* by_id = <const uint64_t*>data_of(word_hashes)
    # Pages that are never reached cost nothing.
    room = int((ends - starts).sum()) + rows.n_rows
    arrays = np.empty(room, np.uint64), np.empty(room, INT64), np.empty(room, INT64)
    cdef Shingles found = Shingles(
        hashes=<uint64_t*>data_of(arrays[0]),
        starts=<int64_t*>data_of(arrays[1]),
        ends=<int64_t*>data_of(arrays[2]),
        size=0,
    )
    bounds = np.zeros(rows.n_rows + 1, INT64)
    cdef int64_t* edges = <int64_t*>data_of(bounds)
    cdef int64_t row
    with nogil:
        for row in range(rows.n_rows):
            sample_shingles(
                rows.tokens, rows.starts[row], rows.ends[row], by_id, &found
            )
            edges[row + 1] = found.size
    hashes, firsts, lasts = [array[:found.size].copy() for array in arrays]
    return hashes, firsts, lasts, bounds
