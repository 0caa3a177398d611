"""What the way each word is used says about it. No list of any language's words is consulted."""

import re

import numpy as np
from numpy.typing import NDArray

from crosspart import _scan
from crosspart._scan import Role, Statistic
from crosspart.themes.scanning import ScannedCorpus

BLOCK_WORDS = 500
N_COMMONEST = 6
MAX_WORDS = 2**20
_NUMBER = re.compile(
    r".*\d.*|(?=[ivxlc])c{0,3}(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})|m*(cm|cd|d)c*[lxvi]{2,}"
)


def _ramp(values: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
    return np.clip((values - low) / (high - low), 0, 1)


class Usage:
    """The words that occur more than once: their counts, and how likely each is to name something.

    The words are ranked, commonest first, and the arrays go by rank. `ids` has their ids in the
    lexicon, and `column_of` the rank of each id, or -1.

    - `counts` (sources x words), `totals`, `n_sources`; and `sizes`, the words of each source.
    - `is_debris`: numbers, abbreviations and the like. `is_function`: a function word.
      `is_content`: neither.
    - `can_open`, `can_close`: how well it starts and ends a noun phrase. `nounness`: their product.
    - `breadth`: 1, or less for a word that one text keeps to itself; 0 for a name, unless `names`.
    """

    def __init__(self, scanned: ScannedCorpus, names: bool, n_threads: int | None) -> None:
        tokens = scanned.tokens
        bounds = tokens.bounds[scanned.first_text]
        by_source = tokens.count(bounds[:-1], bounds[1:], n_threads=n_threads)
        totals = by_source.sum(axis=0)
        ids = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals > 1), MAX_WORDS)]
        self.ids, self.words = ids, tokens.lexicon.strings(ids)  # commonest first
        self.column_of = np.full(len(totals), -1, np.int32)
        self.column_of[ids] = np.arange(len(ids))
        self.counts, self.totals, self.sizes = by_source[:, ids], totals[ids], np.diff(bounds)
        self.n_sources = np.bincount(self.counts.indices, minlength=len(ids))

        is_number = np.fromiter(map(bool, map(_NUMBER.fullmatch, self.words)), bool, len(ids))
        self.role = np.zeros(len(totals), np.uint8)
        self.role[ids[:N_COMMONEST]] = Role.COMMONEST
        self.role[ids[is_number]] |= int(Role.NUMBER)
        stretches = [scanned.stretches_of(source) for source in range(len(scanned.sources))]
        starts, ends = (np.concatenate(part) for part in zip(*stretches, strict=True))
        statistics = _scan.count_usage(
            tokens.tokens, starts, ends, self.column_of, self.role, len(ids), BLOCK_WORDS
        )
        fewest_stretches = min(len(starts) for starts, _ in stretches)
        self._judge(statistics, is_number, tokens.lexicon.lengths()[ids], fewest_stretches, names)

    def _judge(
        self,
        statistics: NDArray[np.float64],
        is_number: NDArray[np.bool_],
        lengths: NDArray[np.int32],
        n_stretches: int,
        names: bool,
    ) -> None:
        count = statistics[:, Statistic.COUNT]
        n_tokens = max(count.sum(), 1)

        def lift(statistic: int) -> NDArray[np.float64]:
            """Say how much more often than other words; 1 where the corpus gives no evidence."""
            usual = statistics[:, statistic].sum() / n_tokens
            return (statistics[:, statistic] + 1) / (count * usual + 1)

        share = statistics / np.maximum(count, 1)[:, None]
        capitalised = statistics[:, Statistic.CAPITALISED] / (statistics[:, Statistic.INSIDE] + 1)
        spread = statistics[:, Statistic.BLOCKS] / np.maximum(
            statistics[:, Statistic.EXPECTED_BLOCKS], 1e-9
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

        # A noun follows the commonest words (articles, prepositions), or is a name; it can end a
        # phrase; and it comes in bursts. Pronouns, auxiliaries and conjunctions each fail one test.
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
        # What one work keeps to itself says little of its source, least of all a person's name,
        # which has no article.
        confined = _ramp(share[:, Statistic.MOST_IN_A_ROW], 0.7, 0.95) * (n_stretches >= 3)
        self.breadth = 1 - confined * (0.3 + 0.68 * is_name * (1 - follows))
        if not names:
            self.breadth *= is_name == 0
        n_frequent = min(200, int(np.count_nonzero(count >= 5)) // 25)
        self.is_function = (np.arange(len(count)) < n_frequent) & (introduced * bursty < 0.4)
        self.is_function |= (np.arange(len(count)) < n_frequent // 3) & (self.nounness < 0.25)
        self.is_content = ~(self.is_function | self.is_debris)
