"""Marks and spellings that belong to an edition, and so must not decide a verdict.

Authors differ by degree in how often they use a common word or mark. One that is on every page of
one author and all but absent from another is a printer's or a typist's: `&` for `and`, a running
head, or the tilde that starts each line. It is taken out of every text.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils.types import Codes, Fields, Floats, Indices, Mask
from crosspart.authorship.grouping import place_in_group, summing_matrix
from crosspart.text.tokens import Tokens

# All the numbers are empirical. Rates are shares of an author's tokens.
LEAST_RATE = 1 / 1000  # anything rarer can decide nothing
# The highest rate must be this many times the lowest. "Upon", the most telling word of the
# Federalist papers, is 30 times as common in Hamilton as in Jay, and must stay.
LEAST_RATIO = 50
# Absence from a short text proves nothing, least of all if there are many texts. So for the lowest
# rate, this many uses are added for each doubling of the authors.
PRIOR_USES = 0.3
# A word, unlike a mark, may be the subject. That comes and goes, so a word must be on most pages.
PAGE_TOKENS = 700
LEAST_SHARE_OF_PAGES = 0.8
SAMPLED_PAGES = 40  # of each author
# If more of an author's tokens than this would go, it is the language that differs, and words stay.
MOST_IGNORED_SHARE = 0.25
QUOTATION_MARKS = ('"', "'")  # never count: one printer's single marks are another's double


@dataclass(frozen=True)
class Conventions:
    """Which tokens a model passes over. It also counts a run of one mark, such as "--", once."""

    ignored: list[str]  # words and marks, the commonest first
    ignores_numbers: bool  # which are mostly those of pages, lines and notes

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon([*self.ignored, *QUOTATION_MARKS])

    @classmethod
    def find(cls, tokens: Tokens, author: Codes, n_threads: int | None) -> Self:
        """Compare the authors' rates. `author` has an item for each text, and is in order."""
        edges = tokens.bounds[np.searchsorted(author, np.arange(author[-1] + 2))]
        counts = tokens.count(edges[:-1], edges[1:], n_threads=n_threads)
        n_tokens = np.maximum(np.diff(edges), 1)[:, None]
        is_number = tokens.lexicon.are_numbers()
        entry_rates = counts.data / np.repeat(n_tokens, np.diff(counts.indptr))
        is_common = (entry_rates >= LEAST_RATE) & (counts.data >= LEAST_RATIO * PRIOR_USES)
        ids = np.unique(counts.indices[is_common])
        ids = ids[~is_number[ids]]

        rates = counts[:, ids].toarray() / n_tokens
        prior_uses = PRIOR_USES * np.log2(len(n_tokens))
        highest, lowest = rates.max(axis=0), (rates + prior_uses / n_tokens).min(axis=0)
        uneven = np.flatnonzero(highest >= LEAST_RATIO * lowest)
        uneven = uneven[np.argsort(-highest[uneven], kind="stable")]
        ids, rates = ids[uneven], rates[:, uneven]

        spellings = tokens.lexicon.strings(ids)
        is_mark = np.array([not spelling[0].isalnum() for spelling in spellings], bool)
        is_ignored = is_mark | (_shares_of_pages(tokens, edges, ids) >= LEAST_SHARE_OF_PAGES)
        if (rates @ is_ignored).max() > MOST_IGNORED_SHARE:
            is_ignored = is_mark
        ignored = [spellings[place] for place in np.flatnonzero(is_ignored)]
        number_shares = counts @ is_number / n_tokens[:, 0]
        return cls(
            ignored=[spelling for spelling in ignored if spelling not in QUOTATION_MARKS],
            ignores_numbers=bool(number_shares.max() <= MOST_IGNORED_SHARE),
        )

    def select(self, tokens: Tokens) -> Mask:
        """Mark the tokens that count."""
        is_wanted = np.ones(len(tokens.lexicon) + 1, np.int32)  # the last is for those it lacks
        is_wanted[tokens.lexicon.find(self._lexicon)] = 0
        if self.ignores_numbers:
            is_wanted[:-1][tokens.lexicon.are_numbers()] = 0
        return _scan.select_tokens(tokens.tokens, tokens.bounds, is_wanted)

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {"ignored": self.ignored, "ignores_numbers": self.ignores_numbers}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(ignored=fields["ignored"], ignores_numbers=fields["ignores_numbers"])


def _shares_of_pages(tokens: Tokens, edges: Indices, ids: Codes) -> Floats:
    """Return for each word the largest share of one author's pages that have it."""
    n_tokens = np.diff(edges)
    n_pages = np.clip(n_tokens // PAGE_TOKENS, 1, SAMPLED_PAGES)
    author = np.repeat(np.arange(len(n_pages)), n_pages)
    starts = edges[author] + place_in_group(author) * n_tokens[author] // n_pages[author]
    ends = np.minimum(starts + PAGE_TOKENS, edges[author + 1])
    column_of = np.full(len(tokens.lexicon), -1, np.int32)
    column_of[ids] = np.arange(len(ids))
    pages = tokens.count(
        starts, ends, column_of=column_of, n_columns=len(ids), binary=True, n_threads=1
    )
    shares = summing_matrix(author, len(n_pages), 1 / n_pages[author]) @ pages
    return np.asarray(shares.toarray().max(axis=0), np.float64)
