# N-grams of words or characters. Each text is first spelled out in its normal form; an n-gram is a slice of that.

cdef struct Grams:
    int shortest
    int longest
    int gap               # bytes between units: 1 for the space after a word
    Stream stream         # words
    const Interner* words
    const Text* texts     # characters
    bint lowercase
    bint within_words
    int64_t long_word_text


cdef int32_t add_gram(const Grams* grams, Counter* counter, const int64_t* starts, int n) noexcept nogil:
    """The id of the n units from `starts`. A new n-gram is linked to its prefix, which spares most look-ups."""
    cdef int64_t known = counter.grams.size
    cdef int32_t id = intern(&counter.grams, counter.text + starts[0], starts[n] - starts[0] - grams.gap), prefix
    if id == known:
        if id >= counter.capacity and not widen(counter, 2 * counter.capacity):
            return 0
        counter.counts[id] = 0
        prefix = add_gram(grams, counter, starts, n - 1) if n > grams.shortest else -1
        counter.shorter[id] = prefix
    counter.failed |= counter.grams.failed
    return id


cdef inline void count_grams(const Grams* grams, Counter* counter, const int64_t* starts,
                             int64_t n_units) noexcept nogil:
    cdef int64_t first
    cdef int32_t id
    cdef int n
    for first in range(n_units - grams.shortest + 1):
        n = <int>min(<int64_t>grams.longest, n_units - first)
        id = <int32_t>slot_for(&counter.grams, counter.text + starts[first],
                               starts[first + n] - starts[first] - grams.gap)[0] - 1
        if id < 0:
            id = add_gram(grams, counter, starts + first, n)
            if counter.failed:
                return
        while id >= 0:
            tally(counter, id)
            id = counter.shorter[id]


cdef inline bint reserve_spelling(Counter* counter, int64_t n_bytes, int64_t n_units) noexcept nogil:
    if not (reserve(<void**>&counter.text, &counter.text_capacity, n_bytes + 2 * KEY_SLACK, 1)
            and reserve(<void**>&counter.starts, &counter.starts_capacity, n_units + 4, sizeof(int64_t))):
        counter.failed = True
    return not counter.failed


cdef void count_word_grams(void* job, int64_t row, Counter* counter) noexcept nogil:
    cdef const Grams* grams = <Grams*>job
    cdef const uint8_t* word
    cdef int64_t place, length, size = 0, n_units = 0
    cdef int32_t id
    for place in range(grams.stream.starts[row], grams.stream.ends[row]):
        id = grams.stream.tokens[place] & ID_MASK
        if grams.stream.column_of[id] >= 0:
            word = string_of(grams.words, id, &length)
            if not reserve_spelling(counter, size + length, n_units):
                return
            memcpy(counter.text + size, word, 16)
            if length > 16:
                memcpy(counter.text + size, word, length)
            counter.starts[n_units], counter.text[size + length] = size, 32
            size, n_units = size + length + 1, n_units + 1
    if n_units:
        counter.starts[n_units] = size
        count_grams(grams, counter, counter.starts, n_units)


cdef int64_t spell_out(const Grams* grams, Counter* counter, const unit* text, int64_t length,
                       uint32_t* seen) noexcept nogil:
    """Write the folded characters, each run of white space as one, and return how many there are."""
    if not reserve_spelling(counter, 4 * length + 2, length):
        return 0
    cdef uint8_t* start = counter.text
    cdef uint8_t* out = start
    cdef int64_t* starts = counter.starts
    cdef int64_t place, n_units = 0, marks = 0
    cdef uint64_t entry
    cdef uint32_t traits, in_space = 0, all_traits = 0
    cdef bint kept
    if grams.within_words:
        out[0], starts[0], out, n_units, in_space = 32, 0, out + 1, 1, SPACE
    for place in range(length):
        entry = entry_for(text[place], grams.lowercase)
        traits = <uint32_t>(entry >> TRAITS)
        if traits & IGNORED:
            continue
        marks = marks + 1 if traits & UNSTABLE else 0
        all_traits |= traits | (marks > MAX_WORD) * IGNORED
        kept, in_space = not traits & in_space, traits & SPACE
        starts[n_units] = out - start
        out, n_units = append(out, entry * kept), n_units + kept
    if grams.within_words and not in_space:
        out[0], starts[n_units], out, n_units = 32, out - start, out + 1, n_units + 1
    starts[n_units], seen[0] = out - start, all_traits
    return n_units


cdef int64_t spell_text(const Grams* grams, Counter* counter, const Text* text, uint32_t* seen) noexcept nogil:
    if text.kind == 1:
        return spell_out(grams, counter, <const uint8_t*>text.data, text.length, seen)
    if text.kind == 2:
        return spell_out(grams, counter, <const uint16_t*>text.data, text.length, seen)
    return spell_out(grams, counter, <const uint32_t*>text.data, text.length, seen)


cdef int64_t spell_normalised(const Grams* grams, Counter* counter, int64_t n_units) noexcept with gil:
    """Go over the spelled-out text again, after `unicodedata` has composed and expanded it."""
    cdef Text text
    cdef uint32_t seen
    try:
        spelled = (<const char*>counter.text)[:counter.starts[n_units]].decode("utf-8")
        normal = fold_in_pieces(spelled, grams.lowercase)
        text = view_text(normal)
        with nogil:
            n_units = spell_text(grams, counter, &text, &seen)
        return n_units
    except BaseException:
        counter.failed = True
        return 0


cdef void count_character_grams(void* job, int64_t row, Counter* counter) noexcept nogil:
    cdef Grams* grams = <Grams*>job
    cdef uint32_t seen = 0
    cdef int64_t n_units = spell_text(grams, counter, grams.texts + row, &seen), first = 0, last
    cdef int32_t id
    if seen & IGNORED:
        grams.long_word_text = row
        return
    if seen & UNSTABLE:
        n_units = spell_normalised(grams, counter, n_units)
    if not grams.within_words:
        count_grams(grams, counter, counter.starts, n_units)
        return
    for last in range(1, n_units):
        if counter.text[counter.starts[last]] == 32 and not counter.failed:
            if last + 1 - first >= grams.shortest:
                count_grams(grams, counter, counter.starts + first, last + 1 - first)
            else:
                id = add_gram(grams, counter, counter.starts + first, <int>(last + 1 - first))
                if not counter.failed:
                    tally(counter, id)
            first = last


cdef tuple count_all_grams(RowCounter rows, CountRow count_row, Grams* grams, Lexicon vocabulary, bint binary):
    cdef Lexicon merged = Lexicon()
    cdef int thread
    for thread in range(rows.n_threads):
        if not rehash(&rows.work.counters[thread].grams, 0):
            raise MemoryError()
    grams.long_word_text = -1
    rows.count(count_row, grams)
    check_scan(grams.long_word_text)
    if vocabulary is None:
        mappings = [merged.absorb(&rows.work.counters[thread].grams) for thread in range(rows.n_threads)]
        vocabulary, rank = merged.in_order()
        rows.relabel([rank[mapping] for mapping in mappings])
    else:
        rows.relabel([vocabulary.look_up(&rows.work.counters[thread].grams) for thread in range(rows.n_threads)])
    return rows.to_csr(binary), vocabulary


def count_word_ngrams(tokens, starts, ends, kept, Lexicon words not None, int shortest, int longest,
                      Lexicon vocabulary, bint binary, int n_threads):
    """Count n-grams of the words whose `kept` is not -1. Without a vocabulary, also find it."""
    cdef Grams grams
    grams.shortest, grams.longest, grams.gap, grams.words = shortest, longest, 1, &words.table
    grams.stream = view_stream(tokens, starts, ends, kept)
    rows = counter_for(&grams.stream, 4, 64, n_threads)
    return count_all_grams(rows, count_word_grams, &grams, vocabulary, binary)


def count_character_ngrams(strings, bint lowercase, bint within_words, int shortest, int longest,
                           Lexicon vocabulary, bint binary, int n_threads):
    cdef Texts texts = Texts(strings)
    cdef Grams grams
    cdef int64_t row
    cdef RowCounter rows = RowCounter(texts.n_texts)
    for row in range(texts.n_texts):
        rows.work.offsets[row + 1] = texts.texts[row].length
    rows.share_out(64, n_threads)
    grams.shortest, grams.longest, grams.gap = shortest, longest, 0
    grams.texts, grams.lowercase, grams.within_words = texts.texts, lowercase, within_words
    return count_all_grams(rows, count_character_grams, &grams, vocabulary, binary)
