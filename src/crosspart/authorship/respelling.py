"""The optional changes to the spelling of Arabic words, as one function of a word."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeAlias

from crosspart.authorship.options import Roots, Stem
from crosspart.text.spelling import StemmerName, arabic_stemmer, normalize_arabic

Respell: TypeAlias = Callable[[str], str]

TATWEEL = "\u0640"  # stretches a word without changing it
# Stemming is slow, and each fold and each new text meets the same words. This bounds the memory.
MAX_CACHED_STEMS = 2**19


@cache
def _named_stemmer(name: StemmerName) -> Respell:
    return lru_cache(maxsize=MAX_CACHED_STEMS)(arabic_stemmer(name))


def respeller(*, normalize: bool, stem: Stem, roots: Roots = None) -> Respell | None:
    """Chain the chosen steps into one function, or return None if there are none."""
    steps: list[Respell] = []
    if roots is not None and stem != "khoja":
        raise ValueError("roots are for the khoja stemmer, which stem does not name")
    if stem == "khoja":  # it needs the hamzas and endings that normalising hides
        steps.append(arabic_stemmer("khoja", roots=roots))
    if normalize:
        steps.append(normalize_arabic)
    if stem is not None and stem != "khoja":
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
