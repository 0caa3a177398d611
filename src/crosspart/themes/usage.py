"""A scanned corpus, and what its words' habits say about them. No list of any language's words is used."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crosspart import _scan
from crosspart._scan import Role, Statistic
from crosspart.io.corpus import Corpus
from crosspart.text.spelling import fold_latin
from crosspart.text.tokens import Places, Tokens, scan

BLOCK_WORDS = 500
STRETCH_WORDS = 20_000
N_COMMONEST = 6
MAX_WORDS = 2**20
_NUMBER = re.compile(
    r".*\d.*|(?=[ivxlc])c{0,3}(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})|m*(cm|cd|d)c*[lxvi]{2,}"
)


@dataclass
class Scanned:
    """The tokens of a corpus whose texts are grouped by subset."""

    tokens: Tokens
    subsets: list[str]
    first_text: NDArray[np.intp]  # of each subset, and the end

    def texts_of(self, subset: int) -> tuple[Places, Places]:
        bounds = self.tokens.bounds[self.first_text[subset] : self.first_text[subset + 1] + 1]
        return bounds[:-1], bounds[1:]

    def stretches_of(self, subset: int) -> tuple[Places, Places]:
        """The subset's long texts, and its short ones run together until they are long enough to judge by."""
        starts, ends = self.texts_of(subset)
        opens = (np.diff(starts // STRETCH_WORDS, prepend=-1) > 0) | (
            ends - starts > STRETCH_WORDS // 4
        )
        return starts[opens], np.append(starts[opens][1:], ends[-1])


def grouped(corpus: Corpus) -> Corpus:
    place = {subset: place for place, subset in enumerate(corpus)}
    return Corpus(
        sorted(corpus.documents, key=lambda document: place[document.subset]), corpus.skipped
    )


def scan_corpus(corpus: Corpus, fold_diacritics: bool, n_threads: int | None) -> Scanned:
    tokens = scan(corpus.texts, names=corpus.names, n_threads=n_threads)
    sources = corpus.subsets
    changes = [0, *(i for i in range(1, len(sources)) if sources[i] != sources[i - 1])]
    return Scanned(
        tokens.respelled(fold_latin) if fold_diacritics else tokens,
        [sources[first] for first in changes],
        np.array([*changes, len(sources)]),
    )


def _ramp(values: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
    return np.clip((values - low) / (high - low), 0, 1)


class Usage:
    """For the words that occur more than once: counts by subset, and how likely each is to name something."""

    def __init__(self, scanned: Scanned, names: bool, n_threads: int | None) -> None:
        tokens, self.names = scanned.tokens, names
        bounds = tokens.bounds[scanned.first_text]
        by_subset = tokens.count(bounds[:-1], bounds[1:], n_threads=n_threads)
        totals = by_subset.sum(axis=0)
        ids = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals > 1), MAX_WORDS)]
        self.ids, self.words = ids, tokens.lexicon.strings(ids)  # commonest first
        self.column_of = np.full(len(totals), -1, np.int32)
        self.column_of[ids] = np.arange(len(ids))
        self.counts, self.totals, self.sizes = by_subset[:, ids], totals[ids], np.diff(bounds)
        self.n_subsets = np.bincount(self.counts.indices, minlength=len(ids))

        is_number = np.fromiter(map(bool, map(_NUMBER.fullmatch, self.words)), bool, len(ids))
        self.role = np.zeros(len(totals), np.uint8)
        self.role[ids[:N_COMMONEST]] = Role.COMMONEST
        self.role[ids[is_number]] |= int(Role.NUMBER)
        stretches = [scanned.stretches_of(subset) for subset in range(len(scanned.subsets))]
        starts, ends = (np.concatenate(part) for part in zip(*stretches, strict=True))
        habits = _scan.count_usage(
            tokens.tokens, starts, ends, self.column_of, self.role, len(ids), BLOCK_WORDS
        )
        self._judge(
            habits, is_number, tokens.lexicon.lengths()[ids], min(len(s) for s, _ in stretches)
        )

    def _judge(
        self,
        habits: NDArray[np.float64],
        is_number: NDArray[np.bool_],
        lengths: NDArray[np.int32],
        n_stretches: int,
    ) -> None:
        count = habits[:, Statistic.COUNT]
        n_tokens = max(count.sum(), 1)

        def lift(habit: int) -> NDArray[np.float64]:
            """How much more often than other words; 1 where the corpus gives no evidence."""
            usual = habits[:, habit].sum() / n_tokens
            return (habits[:, habit] + 1) / (count * usual + 1)

        share = habits / np.maximum(count, 1)[:, None]
        capitalised = habits[:, Statistic.CAPITALISED] / (habits[:, Statistic.INSIDE] + 1)
        spread = habits[:, Statistic.BLOCKS] / np.maximum(
            habits[:, Statistic.EXPECTED_BLOCKS], 1e-9
        )
        # A script whose words are mostly one or two characters long has no telltale short words.
        short = (lengths <= 2) & (np.average(lengths, weights=count) > 2.5 if len(count) else False)
        cites = (share[:, Statistic.BEFORE_NUMBER] > 0.25) & (lift(Statistic.BEFORE_NUMBER) > 3)
        abbreviated = (
            (share[:, Statistic.BEFORE_MARK] > 0.88)
            & (count >= 8)
            & (lift(Statistic.BEFORE_MARK) > 2.5)
            & (lengths <= 4)
        )
        self.is_debris = is_number | short | cites | abbreviated

        # A noun follows the commonest words (articles, prepositions), or is a name; it can end a phrase;
        # and it comes in bursts. Pronouns, auxiliaries and conjunctions each fail one of the three.
        is_name = _ramp(capitalised, 0.4, 0.7)
        follows = _ramp(lift(Statistic.AFTER_COMMONEST), 1.1, 1.9)
        introduced = np.maximum(follows, is_name)
        closes = _ramp(lift(Statistic.BEFORE_MARK), 0.8, 1.6)
        bursty = _ramp(spread, 0.95, 0.8)
        self.can_open, self.can_close = (
            0.02 + introduced,
            (0.02 + closes) * (0.05 + bursty) * ~self.is_debris,
        )
        self.nounness = self.can_open * self.can_close
        # What one work keeps to itself says little of its source, least of all a person's name, which has no article.
        confined = _ramp(share[:, Statistic.MOST_IN_A_ROW], 0.7, 0.95) * (n_stretches >= 3)
        self.breadth = 1 - confined * (0.3 + 0.68 * is_name * (1 - follows))
        if not self.names:
            self.breadth *= is_name == 0
        n_frequent = min(200, int(np.count_nonzero(count >= 5)) // 25)
        self.is_function = (np.arange(len(count)) < n_frequent) & (introduced * bursty < 0.4)
        self.is_function |= (np.arange(len(count)) < n_frequent // 3) & (self.nounness < 0.25)
        self.is_content = ~(self.is_function | self.is_debris)
