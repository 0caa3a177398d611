"""Folders whose files are not all in one encoding: naming each one's, and noticing a wrong one."""

import codecs
from collections import Counter
from collections.abc import Sequence
from math import sqrt
from pathlib import Path

from crosspart._utils.names import listed

_SAMPLED_CHARACTERS = 1500  # from the middle of each text, past any header
_LEAST_LETTERS = 100  # with fewer, a text's letters say too little
# The cosine between two texts' counts of letters. Two languages in one script have over 0.7, and a
# text that was decoded wrongly has under 0.2 with the real thing.
_LEAST_LIKENESS = 0.35
_NAMES_SHOWN = 10


def encoding_of(path: Path, rules: str | None) -> str:
    """Choose a file's encoding from rules such as ``Jahiz=cp1256,*.old.txt=cp720,utf-8``.

    A pattern may match the file or any folder above it. The first that does so wins; otherwise
    the encoding that has no pattern applies, or UTF-8.
    """
    default = "utf-8"
    for rule in rules.split(",") if rules else ():
        pattern, _, name = map(str.strip, rule.rpartition("="))
        if not pattern:
            default = name
        elif any(one.match(pattern) for one in (path, *path.parents)):
            return name
    return default


def check_one_script(texts: Sequence[str], names: Sequence[str], encoding: str | None) -> None:
    """Refuse a folder that was read in one legacy encoding, if some files' letters are alien.

    Such an encoding accepts any bytes, so a file that is in another comes out garbled.
    """
    if not encoding or "=" in encoding or "," in encoding:
        return
    if codecs.lookup(encoding).name.startswith("utf"):
        return
    letters = dict(zip(names, map(_count_letters, texts), strict=True))
    letters = {name: counts for name, counts in letters.items() if counts.total() >= _LEAST_LETTERS}
    standard = max(letters.values(), key=Counter.total, default=Counter())
    camps: tuple[list[str], list[str]] = [], []
    for name, counts in letters.items():
        camps[_cosine(counts, standard) < _LEAST_LIKENESS].append(name)
    fewer, more = sorted(camps, key=len)
    if fewer:
        raise ValueError(
            f"the letters of {listed(fewer, _NAMES_SHOWN)} are alien to those of "
            f"{listed(more, _NAMES_SHOWN)}, so they may not all be {encoding}; "
            "name the files or folders that are, as in --encoding "
            f"'Ann={encoding},Bo/old*={encoding}', or if all are, '*={encoding}'"
        )


def _count_letters(text: str) -> Counter[str]:
    start = max(len(text) - _SAMPLED_CHARACTERS, 0) // 2
    counts = Counter(text[start : start + _SAMPLED_CHARACTERS].lower())
    return Counter({character: n for character, n in counts.items() if character.isalpha()})


def _cosine(first: Counter[str], second: Counter[str]) -> float:
    def product(left: Counter[str], right: Counter[str]) -> int:
        return sum(count * right[letter] for letter, count in left.items())

    return product(first, second) / sqrt(product(first, first) * product(second, second))
