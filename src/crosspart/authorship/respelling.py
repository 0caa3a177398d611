"""The optional changes to the spelling of Arabic words, as one function of a word."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import TypeAlias

from crosspart.authorship.options import Stem
from crosspart.text.spelling import ARABIC_VOWELS, StemmerName, arabic_stemmer, normalize_arabic

Respell: TypeAlias = Callable[[str], str]

TATWEEL = "\u0640"  # stretches a word without changing it
# Fatha, damma, kasra, shadda and fathatan. A text that has none of them counts as unvocalised.
COMMON_VOWEL_SIGNS = "\u064e\u064f\u0650\u0651\u064b"
# Stemming is slow, and each fold and each new text meets the same words. This bounds the memory.
MAX_CACHED_STEMS = 2**19


@cache
def _named_stemmer(name: StemmerName) -> Respell:
    return lru_cache(maxsize=MAX_CACHED_STEMS)(arabic_stemmer(name))


def _without_vowel_signs(word: str) -> str:
    return ARABIC_VOWELS.sub("", word)


def any_vocalised(texts: Iterable[object]) -> bool:
    """Tell whether any text has Arabic vowel signs. What is not a string is left to the scanner."""
    return any(
        sign in text
        for text in texts
        if isinstance(text, str) and not text.isascii()
        for sign in COMMON_VOWEL_SIGNS
    )


def respeller(*, normalize: bool, stem: Stem, strip_vowels: bool = False) -> Respell | None:
    """Chain the chosen steps into one function, or return None if there are none."""
    steps: list[Respell] = []
    if strip_vowels:
        steps.append(_without_vowel_signs)
    if normalize:
        steps.append(normalize_arabic)
    if stem is not None:
        steps.append(stem if callable(stem) else _named_stemmer(stem))
    if not steps:
        return None

    def respell(word: str) -> str:
        if not word[:1].isalpha():  # a number or a punctuation mark
            return word
        for step in steps:
            word = step(word) or word  # no step may erase a word
        return word

    return respell
