"""Optional respellings of single words."""

import re
import unicodedata
from collections.abc import Callable

from crosspart._utils import checks
from crosspart._utils.extras import import_extra

_LATIN_MARKS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_STROKED = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")
_AT_END = "(?![\u064b-\u0652\u0670]*+\\w)"
_FINAL_MAQSURA, _FINAL_MARBUTA = re.compile("ى" + _AT_END), re.compile("ة" + _AT_END)
ARABIC_VOWELS = re.compile("[\u064b-\u0652\u0670]")


def _without_marks(word: str) -> str:
    return unicodedata.normalize(
        "NFC", _LATIN_MARKS.sub("", unicodedata.normalize("NFD", word))
    ).translate(_STROKED)


_LATIN_LETTERS = [
    _without_marks(chr(code)) if code < 0x250 or code >= 0x1E00 else code for code in range(0x1F00)
]


def fold_latin(word: str) -> str:
    """Drop the diacritics of Latin letters: Qurán becomes Quran."""
    if word.isascii():
        return word
    letters = word.translate(_LATIN_LETTERS)
    return letters if letters.isascii() else _without_marks(word)


def normalize_arabic(text: str) -> str:
    """The usual four rules: أ إ آ become ا, ىء becomes ئ, and a final ى or ة becomes ي or ه."""
    text = text.replace("أ", "ا").replace("إ", "ا").replace("آ", "ا").replace("ىء", "ئ")
    return _FINAL_MARBUTA.sub("ه", _FINAL_MAQSURA.sub("ي", text))


def arabic_stemmer(name: str = "isri") -> Callable[[str], str]:
    """NLTK's "isri" root extractor or "snowball" light stemmer. They stand in for Khoja's stemmer."""
    if checks.one_of("stemmer", name, ("isri", "snowball")) == "isri":
        return import_extra("nltk.stem.isri", "stem").ISRIStemmer().stem
    # This stemmer keeps flags from one word to the next, so each word gets its own.
    stemmer_class = import_extra("nltk.stem.snowball", "stem").ArabicStemmer
    return lambda word: stemmer_class().stem(word)
