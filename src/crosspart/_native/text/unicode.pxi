# The code points that kernels test for, and the rules of UTF-8.
#
# Needs: common/platform.pxi
# Provides: LINE_FEED, CARRIAGE_RETURN, SPACE, HYPHEN, FULL_STOP, ZERO_WIDTH_NON_JOINER,
#     PARAGRAPH_SEPARATOR, N_CODE_POINTS, MAX_UTF8_BYTES, continues_character,
#     count_characters, read_code_point

cdef enum:
    LINE_FEED = 0x0A
    CARRIAGE_RETURN = 0x0D
    SPACE = 0x20
    HYPHEN = 0x2D
    FULL_STOP = 0x2E
    ZERO_WIDTH_NON_JOINER = 0x200C
    PARAGRAPH_SEPARATOR = 0x2029
    N_CODE_POINTS = 0x110000
    MAX_UTF8_BYTES = 4  # for one character


cdef inline bint continues_character(uint8_t byte) noexcept nogil:
    """Whether a byte of UTF-8 is 10xxxxxx, as all but a character's first are."""
    return (byte & 0b1100_0000) == 0b1000_0000


cdef inline int64_t count_characters(
    const uint8_t* data,  # IN  [length]  UTF-8
    int64_t length,
) noexcept nogil:
    """Return the number of code points."""
    cdef int64_t i
    cdef int64_t n_characters = 0
    for i in range(length):
        n_characters += not continues_character(data[i])
    return n_characters


cdef inline uint32_t read_code_point(
    const uint8_t* data,  # IN  valid UTF-8
    int64_t* place,  # IN/OUT  the character's first byte; then the next character's
) noexcept nogil:
    """Decode one character.

    Its first byte is 0xxxxxxx, 110xxxxx, 1110xxxx or 11110xxx, for none to three more
    bytes. Each of those adds six bits.
    """
    cdef uint32_t code = data[place[0]]
    cdef int i, n_more
    if code < 0b1000_0000:
        n_more = 0
    elif code < 0b1110_0000:
        n_more = 1
    elif code < 0b1111_0000:
        n_more = 2
    else:
        n_more = 3
    code &= 0b0111_1111 >> n_more
    for i in range(1, n_more + 1):
        code = (code << 6) | (data[place[0] + i] & 0b0011_1111)
    place[0] += 1 + n_more
    return code
