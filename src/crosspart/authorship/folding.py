"""Spelling alike the letters and marks in which editions of one text differ."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from crosspart import _scan
from crosspart.text.spelling import latin_foldings
from crosspart.text.tokens import ID_MASK, Tokens

N_SPELLINGS_KEPT = 3000  # the words that a verdict shows are nearly all among so many commonest
SAMPLED_TOKENS = 200_000  # enough to find those


class Folding:
    """Replacements of single characters, each by another or by nothing."""

    def __init__(self, *replacements: Mapping[str, str]) -> None:
        """Each key lists the characters that become its value."""
        new_by_code = {
            ord(old): new.encode()
            for table in replacements
            for olds, new in table.items()
            for old in olds
        }
        n_codes = max(new_by_code, default=-1) + 1
        self._spellings = np.zeros(n_codes, np.uint32)
        self._sizes = np.full(n_codes, -1, np.int32)
        for code, new in new_by_code.items():
            self._spellings[code] = int.from_bytes(new, "little")
            self._sizes[code] = len(new)

    def apply(self, tokens: Tokens) -> Tokens:
        """Respell the tokens. Words that become alike share an id."""
        lexicon, new_id = _scan.translate_lexicon(tokens.lexicon, self._spellings, self._sizes)
        if len(lexicon) == len(tokens.lexicon):  # every word has kept its id
            return replace(tokens, lexicon=lexicon)
        return replace(tokens, tokens=_scan.renumber_tokens(tokens.tokens, new_id), lexicon=lexicon)


# The short vowels, tanwin, shadda, sukun and the dagger alef.
_VOWEL_SIGNS = {"\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652\u0670": ""}
# A Persian keyboard's kaf and yeh, which look like the Arabic ones inside a word.
_PERSIAN_LETTERS = {"\u06a9": "ك", "\u06cc": "ي"}
# Printers add or omit a hamza on alef, and the dots of a final yeh or teh marbuta.
_OPTIONAL_SIGNS = {"أإآٱ": "ا", "ى": "ي", "ة": "ه"}
_DIGITS = {chr(0x660 + digit) + chr(0x6F0 + digit): str(digit) for digit in range(10)}
_MARKS = {"«»‹›‚`": '"', "‐‒–—―−": "-", "…۔": ".", "،": ",", "؛": ";", "؟": "?"}

VOWEL_SIGNS = Folding(_VOWEL_SIGNS)
PERSIAN_LETTERS = Folding(_PERSIAN_LETTERS)
# A stemmer needs the optional signs, so only these go before it.
VOWELS_AND_PERSIAN = Folding(_VOWEL_SIGNS, _PERSIAN_LETTERS)


@cache
def all_variants() -> Folding:
    """Return the default method's folding, which also drops the accents of Latin letters."""
    arabic = _VOWEL_SIGNS, _PERSIAN_LETTERS, _OPTIONAL_SIGNS, _DIGITS
    return Folding(*arabic, _MARKS, latin_foldings(), {"ё": "е", "ß": "ss", "œ": "oe", "æ": "ae"})


def usual_spellings(written: Tokens, folded: Tokens) -> dict[str, str]:
    """Map the commonest folded words to how they are mostly written, where that differs."""
    sample = slice(None, None, len(written.tokens) // SAMPLED_TOKENS + 1)
    written_ids = written.tokens[sample] & ID_MASK
    folded_id = np.zeros(len(written.lexicon), np.int32)
    folded_id[written_ids] = folded.tokens[sample] & ID_MASK
    counts = np.bincount(written_ids)
    used = np.flatnonzero(counts)
    rarest_first = used[np.argsort(counts[used], kind="stable")[-N_SPELLINGS_KEPT:]]
    keys = folded.lexicon.strings(folded_id[rarest_first])
    usual = dict(zip(keys, written.lexicon.strings(rarest_first), strict=True))
    return {key: spelling for key, spelling in usual.items() if key != spelling}
