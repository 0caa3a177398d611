"""Optional respellings of single words."""

import re
import unicodedata
from collections.abc import Callable

from crosspart._lazy import optional
from crosspart.kernels import checks

_LATIN_MARKS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_STROKED = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")
_ALEFS = re.compile("[أإآ]")
_FINAL = re.compile("[ىة](?=[\u064b-\u0652\u0670]*(?!\\w|[\u064b-\u0652\u0670]))")
ARABIC_VOWELS = re.compile("[\u064b-\u0652\u0670]")


def fold_latin(word: str) -> str:
    """Drop the diacritics of Latin letters: Qurán becomes Quran."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _LATIN_MARKS.sub("", unicodedata.normalize("NFD", word))).translate(_STROKED)


def normalize_arabic(text: str) -> str:
    """The usual four rules: أ إ آ become ا, ىء becomes ئ, and a final ى or ة becomes ي or ه."""
    text = _ALEFS.sub("ا", text).replace("ىء", "ئ")
    return _FINAL.sub(lambda match: "ي" if match[0] == "ى" else "ه", text)


def arabic_stemmer(name: str = "isri") -> Callable[[str], str]:
    """NLTK's "isri" root extractor or "snowball" light stemmer. They stand in for Khoja's stemmer."""
    if checks.one_of("stemmer", name, ("isri", "snowball")) == "isri":
        return optional("nltk.stem.isri", "stem").ISRIStemmer().stem
    # This stemmer keeps flags from one word to the next, so each word gets its own.
    stemmer_class = optional("nltk.stem.snowball", "stem").ArabicStemmer
    return lambda word: stemmer_class().stem(word)
