"""Optional respellings of words: without diacritics, in normal Arabic spelling, or as stems."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from crosspart._utils import checks
from crosspart._utils.extras import import_extra

if TYPE_CHECKING:  # the commands read this module to declare their options
    from crosspart._utils.types import PathLike

StemmerName: TypeAlias = Literal["isri", "snowball", "khoja"]

# Only marks on a Latin letter are dropped: in other scripts, such as Cyrillic, they make letters.
_MARKS_ON_LATIN = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
# Unicode does not take these letters apart into a plain letter and a mark.
_UNDECOMPOSED = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")
_LATIN_BLOCKS = (
    range(0x0000, 0x0250),  # from Basic Latin to Latin Extended-B
    range(0x1E00, 0x1F00),  # Latin Extended Additional
)

_VOWEL = "[\u064b-\u0652\u0670]"  # the short vowels, tanwin, shadda, sukun and the dagger alef
_ROOT = re.compile("[\u0621-\u0652]+")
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


def latin_foldings() -> dict[str, str]:
    """Map each Latin letter that has a diacritic to the plain letter."""
    table = _plain_latin_letters()
    codes = (code for block in _LATIN_BLOCKS for code in block)
    return {chr(code): table[code] for code in codes if table[code] != chr(code)}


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


def arabic_stemmer(
    name: StemmerName = "isri", *, roots: "Iterable[str] | PathLike | None" = None
) -> Callable[[str], str]:
    """Return a function that reduces an Arabic word to its root or stem.

    Parameters
    ----------
    name : {"isri", "snowball", "khoja"}, default="isri"
        "khoja" is the stemmer of the authorship paper. It finds a root that is in a list, with ء
        for any hamza, and leaves a particle or a word with no such root as it is. The other two are
        NLTK's, which crosspart's ``[stem]`` extra installs. "isri" guesses a root without a list.
        "snowball" is a light stemmer, which removes only prefixes and suffixes.
    roots : iterable of str, path or None, default=None
        For "khoja": the roots to accept, or a UTF-8 file that has them between spaces, commas or
        lines. None takes those of Tashaphyne (GPL), which the ``[khoja]`` extra installs.

    Returns
    -------
    callable
        A function from one word to its root or stem.

    Examples
    --------
    >>> from crosspart.text import arabic_stemmer
    >>> stem = arabic_stemmer("khoja", roots=["كتب", "قول"])
    >>> stem("والمكتبات"), stem("يقال")
    ('كتب', 'قول')
    """
    checks.one_of("stemmer", name, get_args(StemmerName))
    if name == "khoja":
        return _khoja(None if roots is None else read_roots(roots))
    if roots is not None:
        raise ValueError(f"only the khoja stemmer takes roots, not {name}")
    if name == "isri":
        return import_extra("nltk.stem.isri", "stem").ISRIStemmer().stem
    # This stemmer keeps flags from one word to the next, so each word gets its own.
    stemmer_class = import_extra("nltk.stem.snowball", "stem").ArabicStemmer
    return lambda word: stemmer_class().stem(word)


def read_roots(roots: "Iterable[str] | PathLike") -> tuple[str, ...]:
    """Take some roots, or read them from a file."""
    if not isinstance(roots, str | os.PathLike):
        return tuple(roots)
    try:
        return tuple(_ROOT.findall(Path(roots).read_text("utf-8")))
    except UnicodeDecodeError:
        raise ValueError(f"{roots} is not UTF-8 text; save the roots as that") from None


@lru_cache(maxsize=4)  # its tables take a tenth of a second to build
def _khoja(roots: tuple[str, ...] | None) -> Callable[[str], str]:
    from crosspart.text.khoja import khoja_stemmer  # only this stemmer needs NumPy

    if roots is None:
        return khoja_stemmer(import_extra("tashaphyne.roots_const", "khoja").ROOTS)
    return khoja_stemmer(roots)
