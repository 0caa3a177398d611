# Cutting texts into pieces of about equal size, which threads can scan independently.
#
# A piece may be many short texts, or part of a long one. The tokens come out the same
# wherever the cuts fall.
#
# Needs: common/platform.pxi, text/strings.pxi, text/characters.pxi
# Provides: PIECE_CHARACTERS, Piece, most_pieces, cut_pieces

cdef enum:
    # Empirical: smaller pieces share the work more evenly, and larger ones spend less
    # on handing it out.
    PIECE_CHARACTERS = 1 << 16


cdef struct Piece:
    # These are set by `cut_pieces`.
    int64_t first_text  # the number of the text in which the piece starts
    int64_t start_place  # and where in that text
    int64_t last_text  # the number of the text in which it ends, perhaps the same one
    int64_t end_place  # and the place there after its last character
    int64_t n_characters  # which is also the most tokens that it can have
    # These are set as it is scanned.
    int64_t first_token  # where its tokens are in the output
    int64_t n_tokens  # how many it has
    int thread  # whose ids its tokens have
    int64_t long_word_text  # the number of a text with too long a word, or -1


cdef int64_t next_cut(
    const Text* text,  # IN
    int64_t place,  # above 0
) noexcept nogil:
    """Return the first place from here on that is surely right after a word.

    There a scan has nothing to remember. Failing that, return the end of the text.
    """
    cdef uint32_t before, here
    while place < text.length:
        before = traits_of(code_at(text, place - 1))
        here = traits_of(code_at(text, place))
        if before & (LETTER | SPACELESS):
            if here & (WHITE_SPACE | SPACELESS | TERMINATOR):
                break
        place += 1
    return place


cdef inline int64_t most_pieces(Texts texts) noexcept:
    """Return how many pieces `cut_pieces` can make. Only the last can be undersized."""
    return (texts.n_characters + texts.n_texts) // PIECE_CHARACTERS + 1


cdef int64_t cut_pieces(
    Texts texts,
    Piece* pieces,  # OUT  [most_pieces(texts)]
) noexcept:
    """Cut up all the texts, and return the number of pieces."""
    cdef int64_t n_pieces = 0
    cdef int64_t number = 0  # the text that has been reached
    cdef int64_t place = 0  # and the place in it
    cdef int64_t size, end
    cdef const Text* text
    cdef Piece* piece
    while number < texts.n_texts:
        piece = pieces + n_pieces
        n_pieces += 1
        piece.first_text = number
        piece.start_place = place
        piece.n_characters = 0
        size = 0
        while number < texts.n_texts and size < PIECE_CHARACTERS:
            text = texts.views + number
            # A text is cut only if what remains of it would fill another piece.
            if text.length - place > 2 * PIECE_CHARACTERS:
                end = next_cut(text, place + PIECE_CHARACTERS)
            else:
                end = text.length
            piece.last_text = number
            piece.end_place = end
            piece.n_characters += end - place
            size += end - place + 1  # even an empty text is some work
            if end == text.length:
                number += 1
                place = 0
            else:
                place = end
    return n_pieces
