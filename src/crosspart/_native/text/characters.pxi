# What each character is, asked of `unicodedata` the first time it turns up; and strings, read in place.

cdef extern from "Python.h":
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    int PyUnicode_READY(object text) except -1

ctypedef fused unit:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    # A character's entry has its folded UTF-8 in bits 0 to 31, their count in bits 32 to 34, and these above.
    TRAITS = 40
    KNOWN = 1
    LETTER = 1 << 1       # letters, digits and combining marks
    SOLO = 1 << 2         # a letter of a script without spaces, which is a word by itself
    COMBINING = 1 << 3
    UNSTABLE = 1 << 4     # cannot be normalised one character at a time
    UPPER = 1 << 5
    LOWER = 1 << 6
    SPACE = 1 << 7
    IGNORED = 1 << 8
    TATWEEL = 1 << 9
    JOINER = 1 << 10      # part of a word when letters are on both sides
    STOP = 1 << 11        # ends a sentence
    CLOSER = 1 << 12      # may follow the end of a sentence
    MAX_WORD = 10000
    FOLDED_AT_ONCE = 2000

cdef uint64_t* CHARACTERS = <uint64_t*>calloc(2 * 0x110000, sizeof(uint64_t))

SPACELESS = ("CJK ", "HIRAGANA", "THAI CHAR", "LAO ", "KHMER ", "MYANMAR ", "IDEOGRAPHIC", "YI SYL")
APOSTROPHES = "\u2019\u2018\u02bc"


class Decompositions(dict):
    def __missing__(self, character):
        parts = unicodedata.normalize("NFKD", character)
        # Presentation forms of Arabic vowels come on a space or a tatweel, which would split their word.
        carried = "\ufc5e" <= character <= "\ufe7f" and "\u064b" <= parts[1:2] <= "\u0652"
        self[character] = parts.lstrip(" \u0640") if carried else parts
        return self[character]


DECOMPOSITIONS = Decompositions()


cdef str fold(str text, bint lowercase):
    """The normal form of a word or a short text."""
    if not unicodedata.is_normalized("NFKC", text):
        text = unicodedata.normalize("NFKC", "".join(map(DECOMPOSITIONS.__getitem__, text)))
    return unicodedata.normalize("NFC", text.lower()) if lowercase else text


cdef str fold_in_pieces(str text, bint lowercase):
    """`unicodedata` grows its buffer ten places at a time, which is quadratic where realloc copies."""
    cdef Py_ssize_t start = 0, end, length = len(text)
    pieces = []
    while start < length:
        end = text.find(" ", start + FOLDED_AT_ONCE, start + FOLDED_AT_ONCE + MAX_WORD)
        if end < 0:
            end = min(start + FOLDED_AT_ONCE + MAX_WORD, length)
            while end < length and traits_of(<Py_UCS4>text[end]) & UNSTABLE:
                end += 1
        pieces.append(fold(text[start:end], lowercase))
        start = end
    return "".join(pieces)


cdef uint64_t describe(uint32_t code, bint lowercase) except 0:
    cdef str character = chr(code), category = unicodedata.category(character), folded
    cdef uint64_t traits = KNOWN
    if character.isspace() or category in ("Cc", "Cs") or character == "\u200b":
        folded, traits = " ", traits | SPACE
    elif character in APOSTROPHES or character in "'_\u200c":
        folded, traits = "'" if character in APOSTROPHES else character, traits | JOINER | CLOSER
    elif category == "Cf" or character in "\u0640\u034f" or "VARIATION SEL" in unicodedata.name(character, ""):
        folded, traits = "", traits | IGNORED | (TATWEEL if character == "\u0640" else 0)
    else:
        folded = '"' if character in "\u201c\u201d\u201e" else fold(character, lowercase)
        # Marks and Hangul jamo may combine with their neighbours, and a capital sigma depends on them.
        if (len(folded) > 1 or "M" in (category[0], unicodedata.category(folded)[0]) or character == "\u03a3"
                or 0x1100 <= ord(folded) <= 0x11FF):
            folded, traits = character, traits | UNSTABLE
        if category[0] in "LM" or category in ("Nd", "Nl"):
            traits |= UPPER if category in ("Lu", "Lt") else LOWER if category == "Ll" else 0
            traits |= COMBINING if category[0] == "M" else 0
            traits |= SOLO if category[0] == "L" and unicodedata.name(folded, "").startswith(SPACELESS) else LETTER
        elif folded in ".!?\u2026\u061f\u06d4\u0964\u0965\u3002\u0589\u1362\u104b\u17d4":
            traits |= STOP
        elif category in ("Pe", "Pf") or folded == '"':
            traits |= CLOSER
    encoded = folded.encode()
    return int.from_bytes(encoded, "little") | <uint64_t>len(encoded) << 32 | traits << TRAITS


cdef uint64_t learn(uint32_t code, bint lowercase) noexcept with gil:
    try:
        CHARACTERS[lowercase * 0x110000 + code] = describe(code, lowercase)
    except BaseException:
        # Only a want of memory can get here. The character counts as a space, and the scan fails later.
        global out_of_memory
        out_of_memory = True
        return 32 | 1ULL << 32 | <uint64_t>(KNOWN | SPACE) << TRAITS
    return CHARACTERS[lowercase * 0x110000 + code]


cdef bint out_of_memory = False


cdef inline uint64_t entry_for(uint32_t code, bint lowercase) noexcept nogil:
    cdef uint64_t entry = CHARACTERS[lowercase * 0x110000 + code]
    return entry if entry else learn(code, lowercase)


cdef inline uint32_t traits_of(uint32_t code) noexcept nogil:
    return <uint32_t>(entry_for(code, True) >> TRAITS)


cdef inline uint8_t* append(uint8_t* out, uint64_t entry) noexcept nogil:
    memcpy(out, &entry, 4)
    return out + (entry >> 32 & 7)


cdef struct Text:
    const void* data
    int64_t length
    int kind              # bytes a character


cdef inline uint32_t code_at(const Text* text, int64_t place) noexcept nogil:
    if text.kind == 1:
        return (<const uint8_t*>text.data)[place]
    return (<const uint16_t*>text.data)[place] if text.kind == 2 else (<const uint32_t*>text.data)[place]


cdef inline Text view_text(str text) except *:
    PyUnicode_READY(text)
    return Text(PyUnicode_DATA(text), PyUnicode_GetLength(text), PyUnicode_KIND(text))


cdef class Texts:
    """Holds strings while the kernels read them without the GIL."""

    cdef tuple strings
    cdef Text* texts
    cdef int64_t n_texts, n_characters

    def __cinit__(self, strings):
        cdef int64_t index
        self.strings = tuple(strings)
        self.n_texts = len(self.strings)
        self.texts = <Text*>aligned_new(self.n_texts * sizeof(Text))
        if self.texts == NULL or CHARACTERS == NULL:
            raise MemoryError()
        for index in range(self.n_texts):
            string = self.strings[index]
            if not isinstance(string, str):
                raise ValueError(f"text {index} is {string!r:.40}, not a string")
            self.texts[index] = view_text(<str>string)
            self.n_characters += self.texts[index].length

    def __dealloc__(self):
        aligned_delete(self.texts)


class LongWord(ValueError):
    """The text whose index is the argument has a word past the limit."""

    def __str__(self):
        return f"text {self.args[0]} has a word of more than {<int>MAX_WORD:,} characters, which is the limit"


cdef int check_scan(int64_t long_word_text) except -1:
    global out_of_memory
    if out_of_memory:
        out_of_memory = False
        raise MemoryError("not enough memory to scan these texts")
    if long_word_text >= 0:
        raise LongWord(long_word_text)
    return 0
