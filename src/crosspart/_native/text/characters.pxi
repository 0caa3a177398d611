# What each character is, and how it is spelled in normal form.
#
# One look-up in a table answers both. The table starts empty, and `unicodedata` is
# asked about a character the first time that it turns up.
#
# Needs: common/platform.pxi, text/unicode.pxi, text/normal_form.pxi
# Provides: LETTER, SPACELESS, COMBINING, CONTEXTUAL, UPPER, LOWER, WHITE_SPACE,
#     IGNORED, TATWEEL, JOINER, TERMINATOR, CLOSER, MAX_WORD, Entry, traits_in,
#     write_spelling, character_table, entry_for, traits_of, check_characters

# A character's traits.
cdef enum:
    KNOWN = 1 << 0  # set for every character, so that no filled entry is zero
    LETTER = 1 << 1  # letters, digits and combining marks; but not SPACELESS ones
    SPACELESS = 1 << 2  # a letter of a script without spaces, which is a word by itself
    COMBINING = 1 << 3  # a mark on the letter before it
    CONTEXTUAL = 1 << 4  # cannot be normalised by itself, so is spelled as it stands
    UPPER = 1 << 5
    LOWER = 1 << 6
    WHITE_SPACE = 1 << 7  # spelled as a plain space
    IGNORED = 1 << 8  # spelled as nothing, and does not end a word
    TATWEEL = 1 << 9  # the stroke that stretches an Arabic word; also IGNORED
    JOINER = 1 << 10  # part of a word when letters are on both sides
    TERMINATOR = 1 << 11  # may end a sentence
    CLOSER = 1 << 12  # may follow the end of a sentence, as a closing bracket does

cdef enum:
    # The most characters in a word, or CONTEXTUAL characters in a row. It lets a word's
    # buffer have a fixed size, and bounds the time that `unicodedata` can take.
    MAX_WORD = 10_000

# All that is known of a character, or 0 if it has not been met yet:
#
#     bits 0 to 31   its spelling: the UTF-8 of its normal form, padded with zeros
#     bits 32 to 39  the number of bytes in that spelling
#     bits 40 to 63  its traits
ctypedef uint64_t Entry

cdef enum:
    LENGTH_SHIFT = 32
    LENGTH_MASK = 0xFF
    TRAITS_SHIFT = 40


cdef inline Entry make_entry(
    uint32_t spelling, int n_bytes, uint32_t traits
) noexcept nogil:
    """Pack the three parts of an entry."""
    return (
        spelling
        | (<Entry>n_bytes << LENGTH_SHIFT)
        | (<Entry>(traits | KNOWN) << TRAITS_SHIFT)
    )


cdef inline uint32_t traits_in(Entry entry) noexcept nogil:
    """Return an entry's traits, which are none for an unfilled entry."""
    return <uint32_t>(entry >> TRAITS_SHIFT)


cdef inline uint8_t* write_spelling(
    uint8_t* out,  # OUT  [MAX_UTF8_BYTES]
    Entry entry,
) noexcept nogil:
    """Write a character's spelling, and return where it ends.

    All four bytes are stored, which takes no branch. The next character overwrites
    those that are not needed.
    """
    memcpy(out, &entry, MAX_UTF8_BYTES)
    return out + ((entry >> LENGTH_SHIFT) & LENGTH_MASK)


# How the Unicode names of the letters start, in scripts written without spaces.
cdef tuple SPACELESS_SCRIPTS = (
    "CJK ",
    "HIRAGANA",
    "IDEOGRAPHIC",
    "KHMER ",
    "LAO ",
    "MYANMAR ",
    "THAI CHAR",
    "YI SYL",
)
cdef str APOSTROPHES = (
    "'"
    "\N{LEFT SINGLE QUOTATION MARK}"
    "\N{RIGHT SINGLE QUOTATION MARK}"
    "\N{MODIFIER LETTER APOSTROPHE}"
)
cdef str OTHER_JOINERS = "_\N{ZERO WIDTH NON-JOINER}"
cdef str DOUBLE_QUOTES = (
    "\N{LEFT DOUBLE QUOTATION MARK}"
    "\N{RIGHT DOUBLE QUOTATION MARK}"
    "\u201e"  # the low one that opens a German quotation
)
cdef str TERMINATORS = (
    ".!?"
    "\N{HORIZONTAL ELLIPSIS}"
    "\N{ARABIC QUESTION MARK}"
    "\N{ARABIC FULL STOP}"
    "\N{DEVANAGARI DANDA}"
    "\N{DEVANAGARI DOUBLE DANDA}"
    "\N{IDEOGRAPHIC FULL STOP}"
    "\N{ARMENIAN FULL STOP}"
    "\N{ETHIOPIC FULL STOP}"
    "\N{MYANMAR SIGN SECTION}"
    "\N{KHMER SIGN KHAN}"
)


cdef bint is_white_space(str character, str category) except -1:
    """Control characters and lone surrogates count too, so no word can hold them."""
    return (
        character.isspace()
        or category in ("Cc", "Cs")
        or character == "\N{ZERO WIDTH SPACE}"
    )


cdef bint is_invisible(str character, str category) except -1:
    """Whether the character only guides the display, as a soft hyphen does."""
    return (
        category == "Cf"
        or character == "\N{COMBINING GRAPHEME JOINER}"
        or "VARIATION SEL" in unicodedata.name(character, "")
    )


cdef bint is_contextual(str character, str category, str normal) except -1:
    """Whether an entry cannot hold the normal form that the character has in a word."""
    if len(normal) > 1:
        return True
    # Marks and Hangul jamo may compose with their neighbours.
    if category.startswith("M") or unicodedata.category(normal).startswith("M"):
        return True
    if "\N{HANGUL CHOSEONG KIYEOK}" <= normal <= "\N{HANGUL JONGSEONG SSANGNIEUN}":
        return True
    # Its small form is different at the end of a word.
    return character == "\N{GREEK CAPITAL LETTER SIGMA}"


cdef int classify_visible(str category, str spelling) except -1:
    """Return the traits of a letter, a digit, a mark, punctuation or a symbol."""
    cdef int traits
    if category.startswith("L"):
        if unicodedata.name(spelling, "").startswith(SPACELESS_SCRIPTS):
            traits = SPACELESS
        else:
            traits = LETTER
        if category in ("Lu", "Lt"):  # upper case and title case
            traits |= UPPER
        elif category == "Ll":
            traits |= LOWER
        return traits
    if category.startswith("M"):
        return LETTER | COMBINING
    if category in ("Nd", "Nl"):  # digits, and numerals that are like letters
        return LETTER
    if spelling in TERMINATORS:
        return TERMINATOR
    if category in ("Pe", "Pf") or spelling == '"':  # closing brackets and quotes
        return CLOSER
    return 0


cdef tuple describe(str character, bint lowercase):
    """Return a character's spelling, which is one character or none, and its traits."""
    cdef str category = unicodedata.category(character)
    if is_white_space(character, category):
        return " ", WHITE_SPACE
    if character in APOSTROPHES:
        return "'", JOINER | CLOSER
    if character in OTHER_JOINERS:
        return character, JOINER | CLOSER
    if character == "\N{ARABIC TATWEEL}":
        return "", IGNORED | TATWEEL
    if is_invisible(character, category):
        return "", IGNORED
    normal = '"' if character in DOUBLE_QUOTES else normalise(character, lowercase)
    if is_contextual(character, category, normal):
        return character, CONTEXTUAL | classify_visible(category, character)
    return normal, classify_visible(category, normal)


cdef Entry* new_table() except NULL:
    """Return an empty table. Only the pages of the scripts in use take up memory."""
    cdef Entry* table = <Entry*>calloc(N_CODE_POINTS, sizeof(Entry))
    if table == NULL:
        raise MemoryError()
    return table


# By code point. All threads share them without a lock: an entry is one aligned word,
# it is written while the GIL is held, and it is the same whoever works it out.
cdef Entry* CASED_TABLE = new_table()
cdef Entry* LOWERCASE_TABLE = new_table()
cdef bint learning_failed = False


cdef inline Entry* character_table(bint lowercase) noexcept nogil:
    """Return the entries by code point. Use `entry_for` for any that is still 0."""
    return LOWERCASE_TABLE if lowercase else CASED_TABLE


cdef Entry learn_character(uint32_t code, bint lowercase) noexcept with gil:
    """Fill in a character's entry, and return it."""
    global learning_failed
    cdef Entry entry
    try:
        spelling, traits = describe(chr(code), lowercase)
        encoded = spelling.encode()
        entry = make_entry(int.from_bytes(encoded, "little"), len(encoded), traits)
    except BaseException:
        # Only a want of memory can get here, and a kernel cannot raise. The character
        # counts as a space until `check_characters` is called.
        learning_failed = True
        return make_entry(SPACE, 1, WHITE_SPACE)
    character_table(lowercase)[code] = entry
    return entry


cdef int check_characters() except -1:
    """Raise an error if a kernel has met a character that could not be learnt."""
    global learning_failed
    if learning_failed:
        learning_failed = False
        raise MemoryError("not enough memory to scan these texts")
    return 0


cdef inline Entry entry_for(uint32_t code, bint lowercase) noexcept nogil:
    """Return a character's entry. The first call for a character takes the GIL."""
    cdef Entry entry = character_table(lowercase)[code]
    return entry if entry else learn_character(code, lowercase)


cdef inline uint32_t traits_of(uint32_t code) noexcept nogil:
    """Return a character's traits, for when its spelling is not needed."""
    return traits_in(entry_for(code, True))
