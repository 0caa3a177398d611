# Texts to tokens: one int32 for each word, with its id in the low bits and these flags above.

cpdef enum Flag:
    ID_MASK = (1 << 26) - 1
    SENTENCE_START = 1 << 26
    AFTER_MARK = 1 << 27      # punctuation stands between this word and the last
    CAPITAL = 1 << 28
    ELONGATED = 1 << 29       # stretched with tatweel
    MARK = 1 << 30            # punctuation, when that is asked for

cdef enum:
    BREAK = SENTENCE_START | AFTER_MARK
    PIECE_CHARACTERS = 1 << 16
    ROUND_PIECES = 64


cdef struct Piece:
    # From a place in one text to a place in the same or a later one.
    int64_t first_text
    int64_t first_place
    int64_t last_text
    int64_t last_place
    int64_t first_token
    int64_t n_tokens
    int thread
    int64_t long_word_text


cdef struct Scanner:
    Interner words
    uint8_t* buffer
    const int32_t* final_id
    char own_cache_line[64]


cdef struct Scan:
    const Text* texts
    Piece* pieces
    Scanner* scanners
    int32_t* tokens
    int64_t* places       # NULL, or where each token starts in its text
    int64_t* end_places   # NULL, or where each word ends
    int64_t* bounds       # each text's first token
    bint lowercase
    bint marks


cdef bint ends_sentence(const unit* text, int64_t place, int64_t length) noexcept nogil:
    """Whether the stop at `place` is neither inside a number or address nor after an initial or abbreviation."""
    cdef int64_t after = place + 1, limit = min(length, place + 16)
    if text[place] != 46:
        return True
    while after < limit and traits_of(text[after]) & (CLOSER | IGNORED):
        after += 1
    if after < length and traits_of(text[after]) & (LETTER | STOP):
        return False
    if place and traits_of(text[place - 1]) & UPPER and (place == 1 or not traits_of(text[place - 2]) & LETTER):
        return False
    while after < limit and traits_of(text[after]) & (SPACE | IGNORED):
        after += 1
    # Texts wholly in lower case have sentences too, so only a short word counts as an abbreviation.
    if after < length and traits_of(text[after]) & LOWER and place >= 2:
        return traits_of(text[place - 2]) & LETTER and (place < 3 or traits_of(text[place - 3]) & LETTER)
    return True


cdef inline bint joins(const unit* text, int64_t place, int64_t length) noexcept nogil:
    place += 1
    while place < length and traits_of(text[place]) & IGNORED:
        place += 1
    return place < length and traits_of(text[place]) & LETTER


cdef inline bint leads_to_line_feed(const unit* text, int64_t place, int64_t length) noexcept nogil:
    """For the place after a carriage return. A file converted twice has two of them before each line feed."""
    place += place < length and text[place] == 13
    return place < length and text[place] == 10


cdef int64_t scan_stretch(const Scan* scan, Scanner* scanner, const unit* text, int64_t length, int64_t place,
                          int64_t end, int64_t count) noexcept nogil:
    """Add the tokens that start before `end`, and return the new count; -1 for an overlong word."""
    cdef const uint64_t* table = CHARACTERS + scan.lowercase * 0x110000
    cdef uint8_t* buffer = scanner.buffer
    cdef uint8_t* out
    cdef int32_t* tokens = scan.tokens
    cdef uint64_t entry
    cdef uint32_t traits, continues, code
    cdef int32_t flags = SENTENCE_START if place == 0 else 0
    cdef int64_t start, limit
    cdef int line_ends = 0
    while place < end:
        code = text[place]
        entry = entry_for(code, scan.lowercase)
        traits = <uint32_t>(entry >> TRAITS)
        start, place = place, place + 1
        if traits & (LETTER | SOLO):
            out, limit = append(buffer, entry), min(length, start + MAX_WORD + 1)
            flags |= (traits & UPPER != 0) * CAPITAL
            continues = LETTER if traits & LETTER else COMBINING
            while place < limit:
                entry = table[text[place]]
                if not entry >> TRAITS & continues:
                    if entry and not entry >> TRAITS & (IGNORED | JOINER):
                        break
                    entry = entry_for(text[place], scan.lowercase)
                    if entry >> TRAITS & TATWEEL:
                        flags |= ELONGATED
                    elif not (entry >> TRAITS & (continues | IGNORED) or
                              entry >> TRAITS & JOINER and continues == LETTER and joins(text, place, limit)):
                        break
                out = append(out, entry)
                place += 1
            if place - start > MAX_WORD:
                return -1
            if scan.places != NULL:
                scan.places[count] = start
                if scan.end_places != NULL:
                    limit = place
                    while traits_of(text[limit - 1]) & (IGNORED | TATWEEL) == IGNORED:
                        limit -= 1
                    scan.end_places[count] = limit
            tokens[count] = intern(&scanner.words, buffer, out - buffer) | flags
            count, flags, line_ends = count + 1, 0, 0
            place += place < end and text[place] == 32
        elif traits & SPACE:
            line_ends += code == 10 or (code == 13 and not leads_to_line_feed(text, place, length))
            if line_ends > 1 or code == 0x2029:
                flags |= SENTENCE_START
        elif not traits & IGNORED and code != 0x200C:
            line_ends = 0
            flags |= AFTER_MARK
            if traits & STOP and ends_sentence(text, start, length):
                flags |= SENTENCE_START
            if scan.marks:
                if scan.places != NULL:
                    scan.places[count] = start
                tokens[count] = intern(&scanner.words, buffer, append(buffer, entry) - buffer) | MARK
                count += 1
    return count


cdef void scan_piece(void* job, int64_t index, int thread) noexcept nogil:
    cdef Scan* scan = <Scan*>job
    cdef Piece* piece = scan.pieces + index
    cdef Scanner* scanner = scan.scanners + thread
    cdef const Text* text
    cdef int64_t count = piece.first_token, number, start, end
    piece.thread, piece.long_word_text = thread, -1
    for number in range(piece.first_text, piece.last_text + 1):
        text = scan.texts + number
        start = piece.first_place if number == piece.first_text else 0
        end = piece.last_place if number == piece.last_text else text.length
        if start == 0:
            scan.bounds[number] = count - piece.first_token
        if text.kind == 1:
            count = scan_stretch(scan, scanner, <const uint8_t*>text.data, text.length, start, end, count)
        elif text.kind == 2:
            count = scan_stretch(scan, scanner, <const uint16_t*>text.data, text.length, start, end, count)
        else:
            count = scan_stretch(scan, scanner, <const uint32_t*>text.data, text.length, start, end, count)
        if count < 0:
            piece.long_word_text = number
            return
    piece.n_tokens = count - piece.first_token


cdef int64_t next_cut(const Text* text, int64_t place) noexcept nogil:
    """The next place where a scan has nothing to remember: right after a word."""
    cdef uint32_t before, here
    while place < text.length:
        before, here = traits_of(code_at(text, place - 1)), traits_of(code_at(text, place))
        if before & (LETTER | SOLO) and here & (SPACE | SOLO | STOP):
            break
        place += 1
    return place


cdef int64_t cut_pieces(Texts texts, Piece* pieces) noexcept:
    """Cut the texts into pieces of about equal size. `n_tokens` is left as an upper bound."""
    cdef int64_t number = 0, place = 0, n_pieces = 0, size, end
    cdef Piece* piece
    while number < texts.n_texts:
        piece, size = pieces + n_pieces, 0
        piece.first_text, piece.first_place, piece.n_tokens = number, place, 0
        while number < texts.n_texts and size < PIECE_CHARACTERS:
            end = texts.texts[number].length
            if end - place > 2 * PIECE_CHARACTERS:
                end = next_cut(texts.texts + number, place + PIECE_CHARACTERS)
            size += end - place + 1
            piece.last_text, piece.last_place, piece.n_tokens = number, end, piece.n_tokens + end - place
            place = end
            if end == texts.texts[number].length:
                number, place = number + 1, 0
        n_pieces += 1
    return n_pieces


cdef int64_t close_up(Scan* scan, Piece* piece, int64_t count) noexcept nogil:
    """Move a piece's tokens down to follow the `count` before them."""
    cdef int64_t number
    memmove(scan.tokens + count, scan.tokens + piece.first_token, piece.n_tokens * sizeof(int32_t))
    if scan.places != NULL:
        memmove(scan.places + count, scan.places + piece.first_token, piece.n_tokens * sizeof(int64_t))
    if scan.end_places != NULL:
        memmove(scan.end_places + count, scan.end_places + piece.first_token, piece.n_tokens * sizeof(int64_t))
    for number in range(piece.first_text + (piece.first_place > 0), piece.last_text + 1):
        scan.bounds[number] += count
    piece.first_token = count
    return count + piece.n_tokens


cdef void renumber_piece(void* job, int64_t index, int thread) noexcept nogil:
    cdef Scan* scan = <Scan*>job
    cdef Piece piece = scan.pieces[index]
    cdef const int32_t* final_id = scan.scanners[piece.thread].final_id
    cdef int32_t* tokens = scan.tokens + piece.first_token
    cdef int64_t i
    for i in range(piece.n_tokens):
        tokens[i] = final_id[tokens[i] & ID_MASK] | tokens[i] & ~ID_MASK


cdef bint is_unstable(const Interner* table, int64_t id) noexcept nogil:
    cdef int64_t length, i = 0, more, j
    cdef const uint8_t* data = string_of(table, id, &length)
    cdef uint32_t code, traits = 0
    if not (table.keys[id].head | table.keys[id].tail) & 0x8080808080808080ULL:
        return False
    while i < length:
        code = data[i]
        more = 0 if code < 0x80 else 1 if code < 0xE0 else 2 if code < 0xF0 else 3
        code &= 0x7F >> more
        for j in range(more):
            code = code << 6 | data[i + 1 + j] & 0x3F
        i += 1 + more
        traits |= traits_of(code)
    return traits & UNSTABLE != 0 and traits & (LETTER | SOLO) != 0


cdef tuple normal_words(Lexicon raw, bint lowercase, bint ordered):
    """Normalise, once each, the words that could not be folded a character at a time, and sort them all if asked.

    Return the lexicon and each raw word's id in it, or None if no id changed.
    """
    cdef int64_t id
    unstable = [id for id in range(raw.table.size) if is_unstable(&raw.table, id)]
    if not unstable:
        return raw.in_order() if ordered else (raw, None)
    normal = np.arange(raw.table.size, dtype=np.int32)
    normal[unstable] = [raw.add(fold(decode(&raw.table, id), lowercase)) for id in unstable]
    if not ordered:
        return raw, normal
    used = np.zeros(raw.table.size, bool)
    used[normal] = True
    lexicon, rank = raw.take(np.flatnonzero(used)).in_order()
    return lexicon, rank[np.cumsum(used)[normal] - 1]


cdef int64_t scan_in_rounds(Scan* work, int64_t n_pieces, int n_threads) except -1:
    """Return the number of tokens. Rounds keep the unused room small, and let Ctrl-C through."""
    cdef Scan this_round
    cdef int64_t first = 0, last, index, count = 0, room
    cdef int thread
    while first < n_pieces:
        last, room, this_round = min(first + ROUND_PIECES * max(n_threads // 8, 1), n_pieces), count, work[0]
        this_round.pieces += first
        for index in range(first, last):
            work.pieces[index].first_token, room = room, room + work.pieces[index].n_tokens
        with nogil:
            run_tasks(scan_piece, &this_round, last - first, n_threads)
        for index in range(first, last):
            check_scan(work.pieces[index].long_word_text)
            count = close_up(work, work.pieces + index, count)
        first = last
        PyErr_CheckSignals()
    for thread in range(n_threads):
        check_interner(&work.scanners[thread].words)
    return count


cdef Lexicon share_ids(Scan* work, int64_t n_pieces, bint ordered, int n_threads):
    """Turn each thread's own ids into those of one lexicon."""
    cdef Lexicon merged = Lexicon()
    cdef int thread
    mappings = [merged.absorb(&work.scanners[thread].words) for thread in range(n_threads)]
    lexicon, rank = normal_words(merged, work.lowercase, ordered)
    if rank is not None:
        mappings = [rank[mapping] for mapping in mappings]
    elif n_threads == 1:
        return lexicon
    for thread in range(n_threads):
        work.scanners[thread].final_id = <int32_t*>data_of(mappings[thread])
    with nogil:
        run_tasks(renumber_piece, work, n_pieces, n_threads)
    return lexicon


def scan(strings, bint lowercase, bint marks, bint want_places, bint ordered, int n_threads):
    """Return the tokens, each text's bounds among them, their places if wanted, and the lexicon.

    Unless `ordered`, the ids depend on the threads, and the lexicon may have spellings that no token has.
    """
    return scan_texts(Texts(strings), lowercase, marks, want_places, NULL, ordered, n_threads)


def find_word_spans(strings, int n_threads):
    """Return where each word starts and ends in its text, and each text's bounds among the words."""
    cdef Texts texts = Texts(strings)
    ends = np.empty(texts.n_characters + 1, INT64)
    _, bounds, starts, _ = scan_texts(texts, False, False, True, <int64_t*>data_of(ends), False, n_threads)
    return np.column_stack([starts, ends[:len(starts)]]), bounds


cdef tuple scan_texts(Texts texts, bint lowercase, bint marks, bint want_places, int64_t* end_places, bint ordered,
                      int n_threads):
    cdef Arena arena = new_arena()
    cdef Scan work
    cdef int64_t n_pieces, count
    cdef int thread
    # Room for a token a character; pages that are never reached cost nothing.
    tokens, bounds = np.empty(texts.n_characters + 1, INT32), np.empty(texts.n_texts + 1, INT64)
    places = np.empty(texts.n_characters + 1, INT64) if want_places else None
    n_threads = <int>clamp(texts.n_characters // PIECE_CHARACTERS, 1, n_threads)
    work.texts, work.lowercase, work.marks = texts.texts, lowercase, marks
    work.tokens, work.bounds = <int32_t*>data_of(tokens), <int64_t*>data_of(bounds)
    work.places = <int64_t*>data_of(places) if want_places else NULL
    work.end_places = end_places
    work.pieces = <Piece*>allocate(&arena, (texts.n_characters + texts.n_texts) // PIECE_CHARACTERS + 1, sizeof(Piece))
    work.scanners = <Scanner*>allocate_zeros(&arena, n_threads, sizeof(Scanner))
    try:
        for thread in range(0 if arena.failed else n_threads):
            work.scanners[thread].buffer = <uint8_t*>allocate(&arena, 4 * MAX_WORD + 2 * KEY_SLACK, 1)
            arena.failed |= not rehash(&work.scanners[thread].words, min(texts.n_characters // 8, 1 << 14))
        if arena.failed:
            raise MemoryError("not enough memory to scan these texts")
        n_pieces = cut_pieces(texts, work.pieces)
        work.bounds[texts.n_texts] = count = scan_in_rounds(&work, n_pieces, n_threads)
        lexicon = share_ids(&work, n_pieces, ordered, n_threads)
    finally:
        for thread in range(n_threads if work.scanners != NULL else 0):
            free_interner(&work.scanners[thread].words)
        free_arena(&arena)
    tokens.resize(count, refcheck=False)
    if want_places:
        places.resize(count, refcheck=False)
    return tokens, bounds, places, lexicon
