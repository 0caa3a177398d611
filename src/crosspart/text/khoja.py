"""A root stemmer for Arabic, after Khoja and Garside (1999).

A word is a prefix, a pattern that holds the root's letters (its *radicals*), and a suffix. A root
is accepted only if a list has it. Where several readings give one, Khoja's program takes the first
that it meets; here each step has a cost, and the cheapest reading wins.

The affixes, patterns and particles are model-written, from the standard grammar.
"""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from crosspart._scan import RootFinder
from crosspart._utils.types import Ints64

_ARTICLES = "ال وال فال بال كال لل ولل فلل وبال فبال"
_CONJUNCTIONS = ("", "و", "ف")
_PREPOSITIONS = ("", "ب", "ل", "ك", "س")  # and the mark of the future
_PRONOUNS = "ه ها هم هما هن ك كم كما كن ني نا"
_ENDINGS = "ة ات ان ون ين وا ت تم تما تن ا ن ي ية يات يون يين يا تا تان تين و"
_ENDINGS_BEFORE_PRONOUNS = "ت ات و نا ا ي ون يت"

# ف, ع and ل stand for the radicals. Of two patterns that fit, the earlier is taken.
_PATTERNS = """
فعل فاعل فعال فعيل فعول مفعل ءفعل يفعل تفعل نفعل مفعول مفاعل تفعيل افتعل يفتعل تفتعل نفتعل مفتعل
ءفعال ءفتعل انفعل ينفعل تنفعل منفعل تفاعل يفاعل نفاعل ءفاعل يتفعل تتفعل نتفعل متفعل ءتفعل فواعل
فعاءل فعلاء فعلان مفعال مفعيل فعالى افتعال انفعال ءستفعل يستفعل تستفعل نستفعل مستفعل متفاعل يتفاعل
تتفاعل مفاعيل تفاعيل ءفاعيل ءفعلاء فواعيل استفعال
فعلل مفعلل تفعلل يفعلل فعالل فعلال فعلول فعليل متفعلل يتفعلل فعاليل
فل مفل يفل تفل نفل ءفل افتل يفتل تفتل مفتل استفل يستفل مستفل تستفل يتفل
"""
_RARE_PATTERNS = "فعلى فوعل فيعل فاعول"
_RADICALS = "فعل"

_PARTICLES = """
في من على إلى عن مع حتى منذ لدى أو أم ثم بل لكن إما أما إذ إذا إن أن كأن لأن لو لولا كي لكي لعل ليت
إنما كما لما حيث كلما لا لم لن ما إلا قد لقد سوف هل كيف أين متى لماذا كم أي ماذا يا أنا نحن أنت أنتم
هو هي هما هم هن هذا هذه هذان هؤلاء ذلك تلك أولئك هنا هناك كذلك هكذا كذا الذي التي الذين
"""

# The costs only rank the readings of one word. They were set by how common each step is.
_ARTICLE_COST = -2000  # a word that can have the article nearly always does
_PREPOSITION_COST = 1000
_SUFFIX_COST = 500
_PRONOUN_AFTER_ARTICLE_COST = 2000  # the grammar forbids it
_LONG_PATTERN_COST = 200
_RARE_PATTERN_COST = 1000
_FOUR_RADICALS_COST = 1500
_CHANGED_LETTER_COST = 1000
_MISSING_LETTER_COST = 2000
_PREFIX_LIKE_RADICAL_COST = 600  # if the stem opens with one of the next letters as a radical
_PREFIX_LIKE_LETTERS = "وفءامتين"

# How a weak radical may be written: first those that are usual, then those that count as changed.
_AS_FIRST = {"ء": ("ء", "ا"), "و": ("و", "اي")}
_AS_MIDDLE_OF_BARE_STEM = {"و": ("وا", "يء"), "ي": ("يا", "وء"), "ء": ("ء", "ا")}
_AS_MIDDLE = _AS_MIDDLE_OF_BARE_STEM | {"و": ("واي", "ء")}
_AS_LAST = {"و": ("وى", "ايء"), "ي": ("يى", "اوء"), "ء": ("ء", "ا")}
_LIKELIEST_FIRST = "ويء"  # of the weak letters, in the middle; at the end, the first two swap

_FIRST_LETTER, _LAST_LETTER = 0x621, 0x64A
_HAMZAS = "أإآؤئ"  # all are read as ء
_SIGNS = [0x640, *range(0x64B, 0x653), 0x670]  # tatweel and the vowel signs
_NOT_A_LETTER = 255
_LETTER_BITS = 6
_LONGEST_PATTERN = 10  # as in roots.pxi


def _letter_codes() -> list[int]:
    codes = [_NOT_A_LETTER] * (_SIGNS[-1] + 1)
    for code in range(_FIRST_LETTER, _LAST_LETTER + 1):
        codes[code] = 1 if chr(code) in _HAMZAS else code - _FIRST_LETTER + 1
    for sign in _SIGNS:
        codes[sign] = 0
    return codes


_CODES = _letter_codes()


def _pack(letters: Iterable[str]) -> int:
    return sum(_CODES[ord(one)] << (_LETTER_BITS * place) for place, one in enumerate(letters))


def _prefixes() -> Ints64:
    rows = [(len(prefix), _pack(prefix), _ARTICLE_COST, 1) for prefix in _ARTICLES.split()]
    for conjunction, preposition in product(_CONJUNCTIONS, _PREPOSITIONS):
        prefix = conjunction + preposition
        rows.append((len(prefix), _pack(prefix), _PREPOSITION_COST * len(preposition), 0))
    return np.array(rows, np.int64)


def _suffixes() -> Ints64:
    pronouns = _PRONOUNS.split()
    joined = map("".join, product(_ENDINGS_BEFORE_PRONOUNS.split(), [*pronouns, "ي"]))
    after_article = dict.fromkeys([*pronouns, *joined], _PRONOUN_AFTER_ARTICLE_COST)
    after_article |= dict.fromkeys(["", *_ENDINGS.split()], 0)
    rows = [
        (len(suffix), _pack(suffix), _SUFFIX_COST * bool(suffix), cost)
        for suffix, cost in after_article.items()
    ]
    return np.array(rows, np.int64)


def _patterns() -> tuple[Ints64, Ints64]:
    """Return the patterns by length, and the first one of each length."""
    rare = _RARE_PATTERNS.split()
    rows = []
    for rank, pattern in enumerate([*_PATTERNS.split(), *rare]):
        cost = (
            rank + _LONG_PATTERN_COST * (len(pattern) > 3) + _RARE_PATTERN_COST * (pattern in rare)
        )
        is_own = [letter not in _RADICALS for letter in pattern]
        mask = sum(
            (2**_LETTER_BITS - 1) << (_LETTER_BITS * place) for place in np.flatnonzero(is_own)
        )
        # A first hamza is often written as a bare alef.
        for spelling in {pattern, "ا" + pattern[1:] if pattern[0] == "ء" else pattern}:
            rows.append((len(pattern), mask, _pack(spelling) & mask, cost))
    table = np.array(sorted(rows), np.int64)
    return table[:, 1:].copy(), np.searchsorted(table[:, 0], np.arange(_LONGEST_PATTERN + 2))


def _spellings(radical: str, ways: dict[str, tuple[str, str]], order: str) -> list[tuple[str, int]]:
    """List the letters that a radical may be written as, each with its cost."""
    if radical not in ways:
        return [(radical, 0)]
    usual, changed = ways[radical]
    rank = order.index(radical)
    return [(one, rank) for one in usual] + [(one, rank + _CHANGED_LETTER_COST) for one in changed]


def _written_forms(root: str, is_bare: bool) -> Iterator[tuple[str, int]]:
    """Yield each way in which a root's radicals may show in a word, with its cost."""
    if len(root) == 4:
        yield root, _FOUR_RADICALS_COST
        return
    first, middle, last = root[0], root[1], root[2]
    for letters in product(
        _spellings(first, _AS_FIRST, "ءو"),
        _spellings(middle, _AS_MIDDLE_OF_BARE_STEM if is_bare else _AS_MIDDLE, _LIKELIEST_FIRST),
        _spellings(last, _AS_LAST, "يوء"),
    ):
        yield "".join(letter for letter, _ in letters), sum(cost for _, cost in letters)
    # A doubled or weak radical may not be written at all.
    for rank, (is_possible, rest) in enumerate(
        [
            (middle == last, first + middle),
            (last == "ي", first + middle),
            (last == "و", first + middle),
            (middle == "و", first + last),
            (first == "و", middle + last),
            (middle == "ي", first + last),
        ]
    ):
        if is_possible:
            yield rest, _MISSING_LETTER_COST + rank


def _readings(roots: list[str], is_bare: bool) -> dict[int, tuple[int, str]]:
    cheapest: dict[str, tuple[int, str]] = {}
    for root in roots:
        for form, cost in _written_forms(root, is_bare):
            cheapest[form] = min(cheapest.get(form, (cost, root)), (cost, root))
    return {_pack(form): reading for form, reading in cheapest.items()}


def _clean_roots(roots: Iterable[str]) -> list[str]:
    """Spell the roots with ء for every hamza and alef. What cannot be a root is passed over."""
    plain = str.maketrans(
        dict.fromkeys("ا" + _HAMZAS, "ء") | {"ى": "ي"} | dict.fromkeys(map(chr, _SIGNS))
    )
    spelled = {"".join(root.translate(plain).split()) for root in roots}
    # Some lists write a doubled radical once.
    spelled = {root + root[1] if len(root) == 2 else root for root in spelled}
    kept = [
        root
        for root in sorted(spelled)
        if len(root) in (3, 4) and all(_FIRST_LETTER <= ord(one) <= _LAST_LETTER for one in root)
    ]
    if not kept:
        raise ValueError("roots has no Arabic root of three or four letters")
    return kept


def khoja_stemmer(roots: Iterable[str]) -> RootFinder:
    """Make the stemmer that accepts these roots."""
    cleaned = _clean_roots(roots)
    opening_costs = np.zeros(2**_LETTER_BITS, np.int64)
    opening_costs[[_pack(letter) for letter in _PREFIX_LIKE_LETTERS]] = _PREFIX_LIKE_RADICAL_COST
    patterns, first_pattern = _patterns()
    return RootFinder(
        codes=np.array(_CODES, np.uint8),
        prefixes=_prefixes(),
        suffixes=_suffixes(),
        patterns=patterns,
        first_pattern=first_pattern.astype(np.int64),
        opening_costs=opening_costs,
        readings=(_readings(cleaned, is_bare=True), _readings(cleaned, is_bare=False)),
        stop_words=frozenset(map(_pack, _PARTICLES.split())),
    )
