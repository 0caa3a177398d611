# The normal form in which texts are compared: NFKC, and lower case if that is asked.
#
# `unicodedata` does the work. It is far too slow to call for every word, so the kernels
# call it once for each distinct character (text/characters.pxi), and again only where
# a character's normal form depends on its neighbours.
#
# Needs: nothing
# Provides: normalise


class Decompositions(dict):
    """Each character's NFKD form, worked out on first use."""

    def __missing__(self, character):
        parts = unicodedata.normalize("NFKD", character)
        # A presentation form of an Arabic vowel is the vowel on a space or a tatweel.
        # The space would split the word.
        is_presentation_form = "\ufc5e" <= character <= "\ufe7f"
        carries_vowel = "\N{ARABIC FATHATAN}" <= parts[1:2] <= "\N{ARABIC SUKUN}"
        if is_presentation_form and carries_vowel:
            parts = parts.lstrip(" \N{ARABIC TATWEEL}")
        self[character] = parts
        return parts


cdef object DECOMPOSITIONS = Decompositions()


cdef str normalise(str text, bint lowercase):
    """Return the normal form of a word or a short text."""
    if not unicodedata.is_normalized("NFKC", text):
        decomposed = "".join(map(DECOMPOSITIONS.__getitem__, text))
        text = unicodedata.normalize("NFKC", decomposed)
    if lowercase:
        # A small letter may compose with a mark where its capital could not.
        text = unicodedata.normalize("NFC", text.lower())
    return text
