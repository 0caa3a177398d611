"""Optional respellings of words: without diacritics, in normal Arabic spelling, or as stems."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Literal, TypeAlias, get_args

from crosspart._utils import checks
from crosspart._utils.extras import import_extra

StemmerName: TypeAlias = Literal["isri", "snowball"]

# Only marks on a Latin letter are dropped: in other scripts, such as Cyrillic, they make letters.
_MARKS_ON_LATIN = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
# Unicode does not take these letters apart into a plain letter and a mark.
_UNDECOMPOSED = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")
_LATIN_BLOCKS = (
    range(0x0000, 0x0250),  # from Basic Latin to Latin Extended-B
    range(0x1E00, 0x1F00),  # Latin Extended Additional
)

_VOWEL = "[\u064b-\u0652\u0670]"  # the short vowels, tanwin, shadda, sukun and the dagger alef
ARABIC_VOWELS = re.compile(_VOWEL)
_AT_END_OF_WORD = rf"(?!{_VOWEL}*+\w)"
_FINAL_ALEF_MAQSURA = re.compile("ى" + _AT_END_OF_WORD)
_FINAL_TEH_MARBUTA = re.compile("ة" + _AT_END_OF_WORD)


def _without_marks(word: str) -> str:
    decomposed = unicodedata.normalize("NFD", word)
    bare = _MARKS_ON_LATIN.sub("", decomposed)
    return unicodedata.normalize("NFC", bare).translate(_UNDECOMPOSED)


@cache
def _plain_latin_letters() -> list[str]:
    """Return a table for `str.translate`, which leaves alone the characters past its end."""
    table = [chr(code) for code in range(_LATIN_BLOCKS[-1].stop)]
    for block in _LATIN_BLOCKS:
        for code in block:
            table[code] = _without_marks(table[code])
    return table


def fold_latin(word: str) -> str:
    """Drop the accents and other diacritics of Latin letters.

    Parameters
    ----------
    word : str
        A word, or a longer text. Letters of other scripts keep their marks.

    Returns
    -------
    str
        The word in plain Latin letters, in its original case.

    Examples
    --------
    >>> from crosspart.text import fold_latin
    >>> fold_latin("Qurán"), fold_latin("Łódź")
    ('Quran', 'Lodz')
    """
    if word.isascii():
        return word
    # The table settles most words. The rest have separate marks, or letters of another script.
    plain = word.translate(_plain_latin_letters())
    return plain if plain.isascii() else _without_marks(word)


def normalize_arabic(text: str) -> str:
    """Spell alike the Arabic letters that writers use interchangeably.

    These are the usual four rules: أ, إ and آ become ا; ىء becomes ئ; a final ى becomes ي; and a
    final ة becomes ه.

    Parameters
    ----------
    text : str
        A word or a whole text. Vowel marks and other scripts are left as they are.

    Returns
    -------
    str
        The text, respelled.

    Examples
    --------
    >>> from crosspart.text import normalize_arabic
    >>> normalize_arabic("إلى مدرسة")
    'الي مدرسه'
    """
    text = text.replace("أ", "ا").replace("إ", "ا").replace("آ", "ا")
    text = text.replace("ىء", "ئ")
    text = _FINAL_ALEF_MAQSURA.sub("ي", text)
    return _FINAL_TEH_MARBUTA.sub("ه", text)


def arabic_stemmer(name: StemmerName = "isri") -> Callable[[str], str]:
    """Return a function that reduces an Arabic word to its root or stem.

    The stemmers are NLTK's, which crosspart's ``[stem]`` extra installs. They stand in for Khoja's
    stemmer, which the authorship paper used.

    Parameters
    ----------
    name : {"isri", "snowball"}, default="isri"
        "isri" looks for the root, usually of three letters. "snowball" is a light stemmer, which
        removes only prefixes and suffixes.

    Returns
    -------
    callable
        A function from one word to its root or stem.

    Examples
    --------
    >>> from crosspart.text import arabic_stemmer
    >>> stem = arabic_stemmer("isri")
    >>> stem("الكتاب")
    'كتب'
    """
    checks.one_of("stemmer", name, get_args(StemmerName))
    if name == "isri":
        return import_extra("nltk.stem.isri", "stem").ISRIStemmer().stem
    # This stemmer keeps flags from one word to the next, so each word gets its own.
    stemmer_class = import_extra("nltk.stem.snowball", "stem").ArabicStemmer
    return lambda word: stemmer_class().stem(word)
