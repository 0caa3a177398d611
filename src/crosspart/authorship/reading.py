"""From strings to the tokens that are evidence: the author's own, and not the edition's.

Markup goes first, then variant letters are folded, then repeated passages go, and last the marks
and spellings that are an edition's conventions. Known and disputed texts are read alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from crosspart._utils.names import listed
from crosspart._utils.types import Codes, Fields, Indices, Ints64, Mask
from crosspart.authorship import folding
from crosspart.authorship.chunks import ScannedTexts, mark_ranges
from crosspart.authorship.conventions import Conventions
from crosspart.authorship.known import KnownTexts
from crosspart.authorship.options import Options
from crosspart.authorship.repeats import NO_TEXT, Found, Repeats, ShingleIndex, find_repeats
from crosspart.authorship.respelling import respeller
from crosspart.text.markup import PlainText, strip_markup
from crosspart.text.tokens import TokenRanges, Tokens

# A known text is named as very short if it has fewer words than this, and than this share of the
# median. So a stray fragment is named, and tweets are not.
VERY_SHORT_WORDS = 50
VERY_SHORT_SHARE = 0.1
# Each variant reading hides some of a copy. What is left is scraps if it has under this many tokens
# for each break, and under the next multiple of the repeats; or under this share of them.
SCRAP_TOKENS = 250
NEW_PER_REPEATED = 6
SCRAP_SHARE = 0.04


def _scan(
    texts: Sequence[str], options: Options, names: Sequence[str] | None, keep_strings: bool = False
) -> ScannedTexts:
    keep_strings = keep_strings or options.model != "default"
    return ScannedTexts.scan(
        texts, None, keep_strings=keep_strings, n_threads=options.n_threads, names=names
    )


def respell(tokens: Tokens, options: Options, folds_variants: bool = True) -> Tokens:
    """Spell the words as the chosen model does."""
    is_paper = options.model != "default"  # the paper keeps vowel signs and variant letters
    chosen = respeller(normalize=options.normalize, stem=options.stem, roots=options.roots)
    if not folds_variants:
        tokens = tokens if is_paper else folding.VOWEL_SIGNS.apply(tokens)
    elif is_paper:
        tokens = folding.PERSIAN_LETTERS.apply(tokens)
    elif chosen:
        tokens = folding.VOWELS_AND_PERSIAN.apply(tokens)
    if chosen:
        tokens = tokens.respelled(chosen)
    return folding.all_variants().apply(tokens) if folds_variants and not is_paper else tokens


class DisputedTexts(NamedTuple):
    """Disputed texts, before and after what is no evidence was taken out."""

    plain: list[PlainText]  # without their markup
    whole: ScannedTexts  # all of that
    judged: ScannedTexts
    is_judged: Mask  # of each token of `whole`
    repeats: Found | None
    is_known: Mask  # of each text: too little of it is new, so none of its repeats were taken out


@dataclass(frozen=True)
class Reader:
    """What the known texts teach about reading others."""

    shingles: ShingleIndex
    text_names: list[str]  # of the known texts, by their numbers in `shingles`
    text_authors: Codes
    conventions: Conventions | None  # none for the paper's models, or for messages
    spellings: dict[str, str]  # how the known texts mostly write some folded words

    def as_written(self, words: str) -> str:
        """Undo the folding of a word, or of several between spaces."""
        return " ".join([self.spellings.get(word, word) for word in words.split(" ")])

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "shingles": self.shingles.to_fields(),
            "text_names": self.text_names,
            "text_authors": self.text_authors,
            "conventions": self.conventions and self.conventions.to_fields(),
            "spellings": self.spellings,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            shingles=ShingleIndex.from_fields(fields["shingles"]),
            text_names=fields["text_names"],
            text_authors=fields["text_authors"],
            conventions=fields["conventions"] and Conventions.from_fields(fields["conventions"]),
            spellings=fields["spellings"],
        )


def read_disputed(
    reader: Reader | None, texts: Sequence[str], options: Options, names: Sequence[str] | None
) -> DisputedTexts:
    """Read some texts. A model that was saved without a reader takes them as they stand."""
    if reader is None:
        plain = [PlainText(text, []) for text in texts]
        whole = _scan(texts, options, names)
        whole = replace(whole, tokens=respell(whole.tokens, options, folds_variants=False))
        everything = np.ones(len(whole.tokens.tokens), bool)
        return DisputedTexts(plain, whole, whole, everything, None, np.zeros(len(texts), bool))

    plain = [strip_markup(text) for text in texts]
    whole = _scan([one.text for one in plain], options, names)
    whole = replace(whole, tokens=respell(whole.tokens, options))
    found = reader.shingles.find(whole.tokens)
    text, starts, ends = found.passages
    is_known = _are_known(found.passages, np.diff(whole.tokens.bounds))
    is_cut = ~is_known[text]
    cut_out = TokenRanges(text[is_cut], starts[is_cut], ends[is_cut])

    is_judged = ~mark_ranges(cut_out, len(whole.tokens.tokens))
    if reader.conventions is None:
        judged = whole.without(cut_out)
    else:
        is_judged &= reader.conventions.select(whole.tokens)
        judged = whole.only(is_judged)
    return DisputedTexts(plain, whole, judged, is_judged, found, is_known)


def _are_known(repeated: TokenRanges, n_tokens: Ints64) -> Mask:
    """Mark the texts of which only scraps are new, as happens with another edition of one."""
    n_repeated = np.bincount(repeated.text, repeated.ends - repeated.starts, len(n_tokens))
    # A header and a licence are two passages with a new text between them.
    n_breaks = np.maximum(np.bincount(repeated.text, minlength=len(n_tokens)) - 2, 0)
    scraps = np.maximum(VERY_SHORT_WORDS + SCRAP_TOKENS * n_breaks, SCRAP_SHARE * n_repeated)
    most_new = np.minimum(scraps, n_repeated * np.where(n_breaks, NEW_PER_REPEATED, 1))
    return np.asarray(n_tokens - n_repeated < most_new)


class CleanTexts(NamedTuple):
    """The known texts without markup and repeats, sorted by author and then by work."""

    known: KnownTexts  # its `texts` still have them
    scanned: ScannedTexts
    shingles: ShingleIndex
    spellings: dict[str, str]  # of folded words, for showing them
    original: Indices  # of each text that is a copy; otherwise NO_TEXT
    n_words: Ints64  # of each text, with its repeats


def clean_known(
    known: KnownTexts, options: Options, *, keep_strings: bool = False, keep_parts: bool = False
) -> CleanTexts:
    """Take out markup and repeats, make each copy part of its original's work, and note it all."""
    known = known.take(np.lexsort((known.work, known.author)))
    plain = [strip_markup(text) for text in known.texts]
    strings = [one.text for one in plain]
    scanned = _scan(strings, options, known.names, keep_strings)
    tokens = respell(scanned.tokens, options)
    spellings = {} if options.stem else folding.usual_spellings(scanned.tokens, tokens)
    scanned = replace(scanned, tokens=tokens)
    repeats = find_repeats(scanned.tokens, known.author, known.is_background, keep_parts)
    n_words = scanned.uncut().n_words
    notes = [
        *known.notes,
        *_short_text_notes(known.names, n_words),
        *_markup_notes(known.names, [one.removed for one in plain]),
        *_repeat_notes(known.names, repeats, scanned),
    ]
    scanned = scanned.without(repeats.passages)
    known = known._replace(work=_join_copies(known, repeats.original), notes=notes)

    order = np.lexsort((known.work, known.author))
    if (np.diff(order) == 1).all():
        return CleanTexts(known, scanned, repeats.shingles, spellings, repeats.original, n_words)
    new_place = np.argsort(order).astype(np.int32)
    index = replace(repeats.shingles, text=new_place[repeats.shingles.text])
    original = np.where(repeats.original == NO_TEXT, NO_TEXT, new_place[repeats.original])[order]
    return CleanTexts(
        known.take(order), scanned.take(order), index, spellings, original, n_words[order]
    )


def _join_copies(known: KnownTexts, original: Indices) -> Codes:
    """Return the works, where all that are linked by copies within an author have become one."""
    copies = np.flatnonzero((original != NO_TEXT) & (known.author[original] == known.author))
    if not len(copies):
        return known.work
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    pairs = known.author.astype(np.int64) * (int(known.work.max()) + 1) + known.work
    works, work = np.unique(pairs, return_inverse=True)
    links = np.ones(len(copies)), (work[copies], work[original[copies]])
    _, joined = csgraph.connected_components(coo_array(links, shape=(len(works), len(works))))
    return np.asarray(joined[work], np.int32)


def _short_text_notes(names: Sequence[str], n_words: Ints64) -> list[str]:
    limit = min(VERY_SHORT_WORDS, VERY_SHORT_SHARE * float(np.median(n_words)))
    short = [
        f"{names[text]} ({n_words[text]} words)"
        for text in np.flatnonzero(n_words < limit).tolist()
    ]
    return [f"too short to teach anything: {listed(short)}"] if short else []


def _markup_notes(names: Sequence[str], removed: list[list[str]]) -> list[str]:
    names_by_kind: dict[str, list[str]] = {}
    for name, kinds in zip(names, removed, strict=True):
        for kind in kinds:
            names_by_kind.setdefault(kind, []).append(name)
    return [f"left out {kind} in {listed(found)}" for kind, found in names_by_kind.items()]


def _repeat_notes(names: Sequence[str], repeats: Repeats, scanned: ScannedTexts) -> list[str]:
    notes = []
    is_copy = repeats.original != NO_TEXT
    if is_copy.any():
        copies = np.flatnonzero(is_copy).tolist()
        pairs = [f"{names[copy]} = {names[repeats.original[copy]]}" for copy in copies]
        notes.append(f"copies count once: {listed(pairs)}")
    passages = repeats.passages
    n_words = np.bincount(passages.text, scanned.ranges(passages).n_words, len(names)) * ~is_copy
    if n_words.any():
        texts = np.argsort(-n_words, kind="stable")[: np.count_nonzero(n_words)]
        amounts = [f"{names[text]} ({n_words[text]:,.0f} words)" for text in texts]
        notes.append(f"left out passages that recur in other texts: {listed(amounts)}")
    return notes
