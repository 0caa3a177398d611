# Scanning whole texts on several threads.
#
# 1. The texts are cut into pieces. Each gets room in the output for a token a
#    character.
# 2. Threads scan the pieces, and number the words in interners of their own.
# 3. Each piece's tokens are moved down to follow those of the piece before.
# 4. The interners are merged into one lexicon, and the tokens are given its ids.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/lexicon.pxi, text/merging.pxi,
#     text/strings.pxi, text/characters.pxi, text/tokens.pxi, text/words.pxi,
#     text/pieces.pxi, text/contextual_words.pxi
# Provides: ScanOptions, Scanner

cdef enum:
    # Steps 2 and 3 take turns in rounds. That keeps small the part of the output that
    # is touched but not used, and lets Ctrl-C through. A round has enough pieces that
    # threads seldom wait for its last one.
    ROUND_PIECES = 64
    THREADS_PER_ROUND_PIECES = 8  # more threads than this get longer rounds

    # A guess at the number of distinct words spares the interners their first growth.
    CHARACTERS_PER_NEW_WORD = 8
    MOST_WORDS_EXPECTED = 1 << 14


cdef struct ScanOptions:
    bint lowercase  # whether words are spelled in lower case
    bint marks  # whether punctuation gets tokens
    bint want_starts  # whether to record where each token starts
    bint want_ends  # and where it ends; only with want_starts


cdef struct ScanJob:
    const Text* texts  # [n_texts]
    Piece* pieces  # those that the tasks are to work on
    Tokenizer* tokenizers  # [n_threads]
    ScanOutput output  # the tokens and their places
    int64_t* bounds  # [n_texts + 1]  each text's first token; at first, in its piece
    const int32_t** translations  # [n_threads]  from a thread's ids to the lexicon's


cdef inline int64_t scan_text(
    const Tokenizer* tokenizer,  # IN  its output, words and spelling are written
    const Text* text,  # IN
    int64_t start,
    int64_t end,
    int64_t index,
) noexcept nogil:
    """Call the version of `scan_stretch` that suits the text's width."""
    cdef const void* data = text.data
    cdef int64_t length = text.length
    if text.width == 1:
        return scan_stretch(tokenizer, <const uint8_t*>data, length, start, end, index)
    if text.width == 2:
        return scan_stretch(tokenizer, <const uint16_t*>data, length, start, end, index)
    return scan_stretch(tokenizer, <const uint32_t*>data, length, start, end, index)


cdef void scan_piece(
    void* shared,  # IN/OUT  a ScanJob
    int64_t piece_number,
    int thread,
) noexcept nogil:
    """A task that finds the tokens of one piece."""
    cdef ScanJob* job = <ScanJob*>shared
    cdef Piece* piece = job.pieces + piece_number
    cdef int64_t index = piece.first_token
    cdef int64_t number, start, end
    cdef const Text* text
    piece.thread = thread
    piece.long_word_text = -1
    for number in range(piece.first_text, piece.last_text + 1):
        text = job.texts + number
        start = piece.start_place if number == piece.first_text else 0
        end = piece.end_place if number == piece.last_text else text.length
        if start == 0:
            job.bounds[number] = index - piece.first_token
        index = scan_text(job.tokenizers + thread, text, start, end, index)
        if index == WORD_TOO_LONG:
            piece.long_word_text = number
            return
    piece.n_tokens = index - piece.first_token


cdef void move_piece(
    ScanJob* job,  # IN/OUT  its output and bounds
    Piece* piece,  # IN/OUT
    int64_t target,
) noexcept nogil:
    """Move a scanned piece's tokens down, so that the first is at index `target`."""
    cdef ScanOutput output = job.output
    cdef int64_t source = piece.first_token
    cdef size_t token_bytes = piece.n_tokens * sizeof(int32_t)
    cdef size_t place_bytes = piece.n_tokens * sizeof(int64_t)
    memmove(output.tokens + target, output.tokens + source, token_bytes)
    if output.start_places != NULL:
        memmove(output.start_places + target, output.start_places + source, place_bytes)
    if output.end_places != NULL:
        memmove(output.end_places + target, output.end_places + source, place_bytes)
    piece.first_token = target

    # A text's bound belongs to the piece in which the text starts.
    cdef int64_t first_text = piece.first_text
    if piece.start_place > 0:
        first_text += 1
    cdef int64_t number
    for number in range(first_text, piece.last_text + 1):
        job.bounds[number] += target


cdef void translate_piece(
    void* shared,  # IN/OUT  a ScanJob
    int64_t piece_number,
    int thread,
) noexcept nogil:
    """A task that gives one piece's tokens the ids of the merged lexicon."""
    cdef ScanJob* job = <ScanJob*>shared
    cdef Piece piece = job.pieces[piece_number]
    cdef const int32_t* translation = job.translations[piece.thread]
    cdef int32_t* tokens = job.output.tokens + piece.first_token
    cdef int64_t i
    for i in range(piece.n_tokens):
        tokens[i] = with_id(tokens[i], translation[id_of(tokens[i])])


cdef class Scanner:
    """One scan, and the memory that it needs. Call `find_tokens` once, and first."""

    cdef Texts texts
    cdef ScanOptions options
    cdef int n_threads
    cdef Arena arena
    cdef ThreadInterners words
    cdef ScanJob job
    cdef int64_t n_pieces
    cdef int64_t n_tokens  # found so far; the arrays below have room for more
    # The NumPy arrays that `job` points into. Those of places are None unless wanted.
    cdef object tokens
    cdef object start_places
    cdef object end_places
    cdef object bounds

    def __dealloc__(self):
        free_arena(&self.arena)

    cdef int find_tokens(self, strings, ScanOptions options, int n_threads) except -1:
        """Take steps 1 to 3. The tokens are left with the ids of their threads."""
        self.texts = Texts(strings)
        self.options = options
        self.n_threads = <int>clamp(
            self.texts.n_characters // PIECE_CHARACTERS, 1, n_threads
        )
        self.allocate_output()
        self.allocate_scratch()
        self.job.texts = self.texts.views
        self.n_pieces = cut_pieces(self.texts, self.job.pieces)

        cdef int64_t round_size = ROUND_PIECES * max(
            self.n_threads // THREADS_PER_ROUND_PIECES, 1
        )
        cdef int64_t first = 0
        while first < self.n_pieces:
            self.scan_round(first, min(round_size, self.n_pieces - first))
            first += round_size
            PyErr_CheckSignals()
        self.words.check()
        self.job.bounds[self.texts.n_texts] = self.n_tokens
        return 0

    cdef int allocate_output(self) except -1:
        # A token for every character is the most there can be. Pages that are never
        # reached cost nothing.
        cdef int64_t room = self.texts.n_characters + 1
        self.tokens = np.empty(room, INT32)
        self.job.output.tokens = <int32_t*>data_of(self.tokens)
        self.bounds = np.empty(self.texts.n_texts + 1, INT64)
        self.job.bounds = <int64_t*>data_of(self.bounds)
        if self.options.want_starts:
            self.start_places = np.empty(room, INT64)
            self.job.output.start_places = <int64_t*>data_of(self.start_places)
        if self.options.want_ends:
            self.end_places = np.empty(room, INT64)
            self.job.output.end_places = <int64_t*>data_of(self.end_places)
        return 0

    cdef int allocate_scratch(self) except -1:
        cdef Arena* arena = &self.arena
        cdef int n_threads = self.n_threads
        cdef int64_t n_words = self.texts.n_characters // CHARACTERS_PER_NEW_WORD
        self.words = ThreadInterners(n_threads, clamp(n_words, 0, MOST_WORDS_EXPECTED))
        self.job.pieces = <Piece*>allocate(
            arena, most_pieces(self.texts), sizeof(Piece)
        )
        self.job.tokenizers = <Tokenizer*>allocate(arena, n_threads, sizeof(Tokenizer))
        cdef int thread
        if not arena.failed:
            for thread in range(n_threads):
                self.job.tokenizers[thread] = Tokenizer(
                    lowercase=self.options.lowercase,
                    marks=self.options.marks,
                    output=self.job.output,
                    words=self.words.of_thread(thread),
                    spelling=<uint8_t*>allocate(arena, WORD_BUFFER_BYTES, 1),
                )
        return self.check_arena()

    cdef int check_arena(self) except -1:
        if self.arena.failed:
            raise MemoryError("not enough memory to scan these texts")
        return 0

    cdef int scan_round(self, int64_t first_piece, int64_t n_pieces) except -1:
        """Scan some pieces, and add their tokens to those found so far."""
        cdef ScanJob job = self.job
        job.pieces += first_piece
        cdef int64_t i
        cdef int64_t first_free = self.n_tokens
        for i in range(n_pieces):
            job.pieces[i].first_token = first_free
            first_free += job.pieces[i].n_characters
        with nogil:
            run_tasks(scan_piece, &job, n_pieces, self.n_threads)
        check_characters()
        for i in range(n_pieces):
            if job.pieces[i].long_word_text >= 0:
                raise LongWord(job.pieces[i].long_word_text)
            move_piece(&job, job.pieces + i, self.n_tokens)
            self.n_tokens += job.pieces[i].n_tokens
        return 0

    cdef Lexicon unify_ids(self, bint ordered):
        """Take step 4, and return the lexicon."""
        merged, translations = self.words.merge()
        lexicon, new_id = normalise_words(merged, self.options.lowercase, ordered)
        if new_id is None and self.n_threads == 1:
            return lexicon  # it is the one thread's own table
        if new_id is not None:
            translations = [new_id[translation] for translation in translations]

        self.job.translations = <const int32_t**>allocate(
            &self.arena, self.n_threads, sizeof(int32_t*)
        )
        self.check_arena()
        cdef int thread
        for thread in range(self.n_threads):
            self.job.translations[thread] = <int32_t*>data_of(translations[thread])
        with nogil:
            run_tasks(translate_piece, &self.job, self.n_pieces, self.n_threads)
        return lexicon


def scan(
    strings,
    bint lowercase,
    bint marks,
    bint want_places,
    bint ordered,
    int n_threads,
):
    """Find the words of some texts, and with `marks` their punctuation too.

    Return the tokens of all the texts; the bounds of each text among them; where each
    token starts in its text, or None unless `want_places`; and the lexicon.

    With `ordered`, the lexicon is in code-point order. Otherwise the ids depend on the
    threads, and the lexicon may have spellings that no token has.
    """
    cdef ScanOptions options = ScanOptions(
        lowercase=lowercase, marks=marks, want_starts=want_places, want_ends=False
    )
    cdef Scanner scanner = Scanner()
    scanner.find_tokens(strings, options, n_threads)
    lexicon = scanner.unify_ids(ordered)
    # Give back the unused room. Only the scanner, which is done, points into it.
    scanner.tokens.resize(scanner.n_tokens, refcheck=False)
    if want_places:
        scanner.start_places.resize(scanner.n_tokens, refcheck=False)
    return scanner.tokens, scanner.bounds, scanner.start_places, lexicon
